//! The choice of a subject, as a command line or a finding makes it.

use serde::{Deserialize, Serialize};
use wavecheck_passes::Pass;

use crate::sys::Limits;

/// The name of every subject that is a command template.
pub(crate) const TEMPLATE: &str = "command";

/// What joins a compiler to the tool that is given its SPIR-V.
pub(crate) const LINK: char = '+';

/// The tool under test, in the name of a subject. The name of a preset has no [`LINK`].
pub(crate) fn last_tool(subject: &str) -> &str {
    subject.rsplit_once(LINK).map_or(subject, |(_, tool)| tool)
}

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
