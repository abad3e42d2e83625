//! What a check found, and how far it could look.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{Case, Finding, Place};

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

/// One pass that ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Its name.
    pub pass: String,
    /// Whether it changed the module.
    pub changed: bool,
}

/// Something wrong with the shader itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// What is wrong.
    pub message: String,
    /// Where.
    pub place: Option<Place>,
    /// Whether the shader's behaviour is undefined there, and not merely dependent on the device.
    pub undefined: bool,
}

/// The result of checking one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// What the first guilty pass broke.
    pub findings: Vec<Finding>,
    /// The share of written output that was compared, from 0 to 1: the least over all passes.
    pub compared: f64,
    /// The share of the shader's instructions that ran.
    pub coverage: f64,
    /// Why the rest was not compared.
    pub reasons: Vec<String>,
    /// What is wrong with the shader itself.
    pub warnings: Vec<Warning>,
    /// How many runs each side had.
    pub inputs: usize,
    /// The wave sizes of those runs.
    pub wave_sizes: Vec<u32>,
    /// The size of the shader before the first pass.
    pub instructions: usize,
    /// The passes in order, up to the guilty one.
    pub steps: Vec<Step>,
    /// With a finding, a case that needs no other file and shows it again.
    pub witness: Option<Case>,
}

impl Outcome {
    /// The outcome of a check that left nothing behind but this finding.
    pub(crate) fn only(finding: Finding, witness: Case) -> Self {
        Self { verdict: Verdict::Differs, findings: vec![finding], witness: Some(witness), ..Self::default() }
    }

    /// The outcome of a check in which nothing could be compared, as when a tool refuses the shader.
    pub(crate) fn unjudged(reason: impl std::fmt::Display) -> Self {
        Self { verdict: Verdict::Inconclusive, reasons: vec![reason.to_string()], ..Self::default() }
    }

    /// Gives the witness the passes that ran as its list, so that it can be replayed and the list reduced.
    pub(crate) fn with_steps_as_passes(mut self) -> Self {
        let passes = || self.steps.iter().map(|step| step.pass.clone()).collect();
        self.witness.iter_mut().for_each(|witness| witness.passes = Some(passes()));
        self
    }

    /// Makes an equivalent outcome inconclusive if less than `share` of the output was compared.
    pub fn require_compared(&mut self, share: f64) {
        if self.verdict == Verdict::Equivalent && self.compared < share {
            self.verdict = Verdict::Inconclusive;
            self.reasons.push(format!("less than the required {} was compared", percent(share)));
        }
    }

    /// Whether some run of `pass` changed the module.
    pub fn fired(&self, pass: &str) -> bool {
        self.steps.iter().any(|step| step.changed && step.pass == pass)
    }

    /// The findings, told in plain text.
    pub fn story(&self) -> String {
        self.findings.iter().map(|finding| crate::finding::plain(&finding.story())).collect::<Vec<_>>().join("\n")
    }

    /// One sentence on how far the check looked.
    pub(crate) fn extent(&self) -> String {
        let sizes: Vec<String> = self.wave_sizes.iter().map(u32::to_string).collect();
        format!(
            "{} at wave size {}; {} of the output compared; {} of the shader ran",
            count(self.inputs as u64, "input"),
            sizes.join(", "),
            percent(self.compared),
            percent(self.coverage)
        )
    }
}

/// A share as a percentage, rounded down so that 100% means all.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0 + 1e-9).floor() / 10.0)
}

/// "1 input", "2 passes".
pub(crate) fn count(number: u64, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}
