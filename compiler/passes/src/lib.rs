//! wavecheck's optimiser: the passes, the analyses that they share, shader flags and the planted faults.
//!
//! [`pipeline`] lists the passes of an optimisation level and [`run`] runs a list. Implement [`Pass`] to add one of
//! your own. Each of ours states its legality rule in its module's comment, and a [`Fault`] switches one rule off.

#![warn(missing_docs)]

mod analysis;
mod calls;
mod control;
mod editor;
mod fault;
pub mod flags;
mod fold;
mod legalize;
mod loops;
mod manager;
mod memory;
mod pass;
mod precision;
mod registry;
mod scalar;
mod table;

pub use fault::Fault;
pub use manager::{complete, id_count, run};
pub use pass::{Context, Intent, Pass, PassError};
pub use registry::{all, find, pipeline};
