//! wavecheck's wave model, pipeline files and oracle.

pub mod bind;
pub mod engine;
pub mod execute;
pub mod image;
pub mod inputs;
pub mod invent;
pub mod oracle;
pub mod pipeline;
mod raster;
#[cfg(feature = "wasm")]
pub mod wasm;
