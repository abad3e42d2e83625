//! wavecheck's program generators and reducer.
//!
//! A generator turns bytes into a valid program that terminates and is free of undefined behaviour
//! and races, whatever its inputs and the wave size. The bytes come from libFuzzer or from
//! [`seed_bytes`].

mod choices;
mod hlsl;
mod profile;

pub use arbitrary::Unstructured;
pub use choices::seed_bytes;
pub use hlsl::{Program, generate_hlsl};
pub use profile::{Features, Profile};
