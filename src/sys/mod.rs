//! What any program needs: errors, files, processes and threads. It knows nothing of shaders.

pub(crate) mod cleanup;
mod crash;
mod error;
pub(crate) mod files;
pub(crate) mod guard;
pub(crate) mod parallel;
pub(crate) mod platform;
pub(crate) mod process;
mod scratch;

pub(crate) use error::{About, bail};
pub use error::{Error, Result};
pub use process::Limits;
pub(crate) use process::{Output, ProcessEnd, Program, clipped};
pub(crate) use scratch::Scratch;
