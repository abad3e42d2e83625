//! SPIR-V import and emission for wavecheck.
//!
//! [`import`] reads a module, binary or assembly, into the IR, and [`emit`] writes one for Vulkan.
//! `docs/spirv.md` says how the two correspond.

mod assemble;
mod binary;
mod emit;
mod error;
mod import;
mod needs;
mod pieces;
mod respell;
mod tables;
mod whole;

pub use assemble::assemble;
pub use binary::is_spirv;
pub use emit::{Options, Vulkan, emit, emit_all};
pub use error::{Error, Position};
pub use import::{ImportOptions, import, import_all, import_with};
pub use needs::{DeclaredImage, Need, Needs};
pub use respell::{Demand, Spellings};
pub use rspirv::spirv::{Capability, ExecutionMode, StorageClass};
pub use whole::damage;
