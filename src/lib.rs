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
mod batch;
mod bundle;
mod campaign;
mod case;
mod checker;
mod cli;
mod document;
mod error;
mod execute;
mod files;
mod finding;
mod guard;
mod outcome;
mod parallel;
mod platform;
mod process;
mod project;
mod reduce;
mod report;
mod shader;
mod testing;
mod trial;
mod vulkan;
mod worker;

pub use against::{ExtraPasses, Setup};
pub use campaign::{Entry, Generator, Recipe, Store};
pub use case::{Case, Inputs, PipelineFile};
pub use checker::Checker;
pub use cli::main;
pub use error::{Error, Result};
pub use finding::{Cause, Change, Changes, Finding, Image, Kind, Known, Lanes, Place, Saved};
pub use outcome::{Outcome, Step, Verdict, Warning};
pub use process::Limits;
pub use reduce::{Budget, reduce};
pub use shader::Shader;
pub use {wavecheck_ir as ir, wavecheck_passes as passes};
