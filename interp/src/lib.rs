//! wavecheck's machine: the wave model, images and the rasteriser.

pub mod engine;
pub mod image;
pub mod inputs;
pub mod raster;
pub mod signature;
#[cfg(feature = "wasm")]
pub mod wasm;
