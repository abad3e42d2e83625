//! Compiles a module to WebAssembly that runs all the waves of one group in step.
//!
//! `lower` expands calls, splits values into 32-bit words and turns control flow into masks. `schedule` cuts that code
//! into phases wherever one lane could observe another. `emit` makes each phase a SIMD loop over the group's quads,
//! and each wave op or atomic a loop over lanes. Since the whole group runs in step, a barrier is only a cut.
//!
//! The module exports [`ENTRY`] and [`MEMORY`], and imports [`HOST`]. Its [`Interface`] says what the host must put in
//! that memory, and what it finds there.

mod code;
mod emit;
mod interface;
mod lower;
mod schedule;

use emit::Selects;
pub use interface::{
    AtomicMark, ENTRY, Field, HOST, ImageRequest, Interface, MATH_OPERANDS, MAX_BUFFER_BYTES, MEMORY, Port, Request,
    Table, Uniform, Varying, words_in,
};
use wavecheck_ir::Module;

/// Why a module cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// A WebAssembly module for any inputs and any wave size.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub bytes: Vec<u8>,
    /// The same, for a runtime that has relaxed SIMD, where a select is one machine instruction and not three.
    pub relaxed_bytes: Vec<u8>,
    pub interface: Interface,
}

/// Compiles a module that has passed the verifier. With `flush`, arithmetic takes 32-bit denormals as zero.
pub fn compile(module: &Module, flush: bool) -> Result<Compiled, Unsupported> {
    let mut lowered = lower::lower(module, flush)?;
    let schedule = schedule::schedule(&mut lowered.code);
    let (bytes, interface) = emit::emit(&lowered, &schedule, Selects::Bits)?;
    let (relaxed_bytes, _) = emit::emit(&lowered, &schedule, Selects::Lanes)?;
    Ok(Compiled { bytes, relaxed_bytes, interface })
}
