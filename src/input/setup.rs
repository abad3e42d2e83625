//! The choice of a subject, as a command line or a finding makes it.

use serde::{Deserialize, Serialize};
use wavecheck_passes::Pass;

use crate::sys::Limits;

/// The name of every subject that is a command template.
pub(crate) const TEMPLATE: &str = "command";

/// Which subject to check, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// A tool's `NAME` or `NAME=PATH`, a preset's `NAME=FILE.toml`, or a command template. Without it, the subject is our
    /// own passes.
    pub against: Option<String>,
    /// The planted fault to switch on in our passes.
    pub fault: Option<String>,
    /// The most ids that our passes may use.
    pub max_id_bound: Option<u32>,
    /// What one pass or one run of a tool may take.
    pub limits: Limits,
}

/// Passes defined outside wavecheck. They run after the usual ones, and may be named in a list of passes.
pub type ExtraPasses = &'static [&'static dyn Pass];
