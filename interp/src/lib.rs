//! wavecheck's machine: the wave model, images, rays, the tessellator and the rasteriser.

pub mod engine;
pub mod image;
pub mod inputs;
pub mod raster;
pub mod rays;
pub mod signature;
pub mod tessellator;
#[cfg(feature = "wasm")]
pub mod wasm;
