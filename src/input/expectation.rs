//! The answers that a check can give, and what a test expects of one.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use wavecheck_oracle::Kind;

use super::Shader;

/// Whether `after` refines `before`. The order is from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// It does, on the inputs tried and as far as they could be compared.
    #[default]
    Equivalent,
    /// Nothing was found, but too little could be compared.
    Inconclusive,
    /// There is a finding.
    Differs,
}

/// What the check of a test should give.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    pub verdict: Verdict,
    /// The shader is refused, with a message that holds this text.
    pub error: Option<String>,
    /// The finding has one of these kinds, if any are given.
    pub kinds: Vec<Kind>,
    pub pass: Option<String>,
    pub fires: Vec<String>,
    pub unchanged: Vec<String>,
    pub same_ir: Vec<Shader>,
    pub warnings: Vec<String>,
}
