//! wavecheck's wave model, pipeline files and oracle.

pub mod image;
pub mod pipeline;
pub mod inputs;
