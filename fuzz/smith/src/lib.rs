//! wavecheck's program generators and reducer.
//!
//! A generator turns bytes into a valid program that terminates and is free of undefined behaviour
//! and races, whatever its inputs and the wave size. The bytes come from libFuzzer or from
//! [`seed_bytes`]. The reducers and mutators work on any shader, and leave the judging to the caller.

mod choices;
mod dense;
mod hlsl;
mod ir;
mod mutate;
mod order;
mod profile;
mod reduce;
mod syntax;

pub use arbitrary::Unstructured;
pub use choices::{RECORD_BYTES, seed_bytes};
pub use dense::generate_arithmetic;
pub use hlsl::{Program, generate_hlsl};
pub use ir::generate_ir;
pub use mutate::{mutate_hlsl, mutate_ir, vary_hlsl};
pub use order::pass_order;
pub use profile::{Features, Profile};
pub use reduce::{ReduceError, reduce_hlsl, reduce_ir};
