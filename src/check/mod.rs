//! Checking cases against a subject: in this process or in workers, one at a time, from seeds, or a project's worth.

mod batch;
mod checker;
mod dialect;
mod local;
mod programs;
mod prove;
mod solver;
pub(crate) mod worker;

pub(crate) use batch::{Batch, Checked, Standing};
pub use checker::Checker;
pub(crate) use checker::{Checkers, Isolation};
pub use dialect::Dialect;
use local::{Local, Task};
pub(crate) use programs::Programs;
pub use programs::{Generator, Recipe};
pub use prove::Proving;
pub(crate) use solver::OutsideSolver;
