//! Catches shader compilers changing what a shader does.
//!
//! A [`Checker`] runs a [`Case`] on a GPU wave model before and after each pass of its subject, and gives an
//! [`Outcome`]. It also checks generated programs, and a [`Store`] keeps what they find, reduced and grouped by cause.
//! [`main`] is the whole command line. All three take passes of your own; `examples/custom_pass.rs` shows how.
//!
//! ```
//! use wavecheck::{Case, Checker, Setup, Shader, Verdict};
//!
//! let source = "RWStructuredBuffer<uint> Out;
//!               [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = WavePrefixSum(i * 1); }";
//! let case = Case::new(Shader::from_text("scan.hlsl", source, Vec::new()));
//! let outcome = Checker::new(&Setup::default(), &[])?.check(&case)?;
//! assert_eq!(outcome.verdict, Verdict::Equivalent);
//! # Ok::<(), wavecheck::Error>(())
//! ```

#![warn(missing_docs)]

mod against;
mod campaign;
mod check;
mod cli;
mod finding;
mod input;
mod reduce;
mod report;
mod run;
mod sys;
mod testing;

pub use campaign::{Entry, Store};
pub use check::{Checker, Dialect, Generator, Proving, Recipe};
pub use cli::main;
pub use finding::{
    Cause, Change, Changes, Computation, Finding, Image, Kind, Known, Lanes, Lines, Outcome, Proof, ProofStep,
    Required, Saved, Step, Uncompared, Unreached,
};
pub use input::{
    Case, ExtraPasses, Inputs, PipelineFile, Place, Setting, Setup, Shader, Verdict, Warning, WarningKind,
};
pub use reduce::{Budget, reduce};
pub use sys::{Error, Limits, Result};
pub use {wavecheck_ir as ir, wavecheck_passes as passes};
