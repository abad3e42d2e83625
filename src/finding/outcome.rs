//! What a check found, and how far it could look.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Finding, Proof, Trail, advice};
use crate::input::{Case, Setting, Verdict, Warning};

/// One pass that ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Its name.
    pub pass: String,
    /// Whether it changed the module.
    pub changed: bool,
}

/// A place that writes output, and was not compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Uncompared {
    /// The resource or the stage output.
    pub output: String,
    /// The file of the code that writes it, if that is known.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// Why it was not compared.
    pub reason: String,
    /// Whether this alone makes the verdict inconclusive. Otherwise it only lowers [`Outcome::compared`].
    #[serde(rename = "decisive")]
    pub is_decisive: bool,
}

/// Consecutive lines with code that never ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unreached {
    /// Their file.
    pub file: String,
    /// The first line.
    pub first: u32,
    /// The last line.
    pub last: u32,
}

/// What became of the lines of one file that hold code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    /// The file.
    pub file: String,
    /// Those that ran, and on which an output that was compared depends.
    pub compared: Vec<u32>,
    /// Those that only ran.
    pub ran: Vec<u32>,
    /// Those that never ran.
    pub unreached: Vec<u32>,
}

impl fmt::Display for Uncompared {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.file.as_ref().zip(self.line) {
            Some((file, line)) => write!(f, "{} at {file}:{line}: {}", self.output, self.reason),
            None => write!(f, "{}: {}", self.output, self.reason),
        }
    }
}

impl fmt::Display for Unreached {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, first, last } = self;
        if first == last { write!(f, "{file}:{first}") } else { write!(f, "{file}:{first}-{last}") }
    }
}

/// How far a check has to look for its verdict to be "equivalent".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Required {
    /// The least [`Outcome::compared`]. Above 0, every place that writes output has to be compared too.
    pub compared: f64,
    /// The least [`Outcome::coverage`] on inputs that were searched for.
    pub coverage: f64,
}

impl Required {
    /// Anything compared is enough.
    pub const ANYTHING: Self = Self { compared: 0.0, coverage: 0.0 };
}

impl Default for Required {
    fn default() -> Self {
        Self { compared: 0.9, coverage: 0.9 }
    }
}

/// The result of checking one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// What the first guilty pass broke.
    pub findings: Vec<Finding>,
    /// The share of the output that was compared, from 0 to 1, by scalar or by place in the code: the least over all
    /// passes.
    pub compared: f64,
    /// The share of the shader's instructions that ran, before the first pass or after the last: the lesser.
    pub coverage: f64,
    /// Why the rest was not compared.
    pub reasons: Vec<String>,
    /// The outputs that were not compared.
    pub uncompared: Vec<Uncompared>,
    /// The lines that did not run.
    pub unreached: Vec<Unreached>,
    /// What became of each line. A campaign does not work this out.
    pub lines: Vec<Lines>,
    /// The settings that name no constant of this shader.
    pub unused_settings: Vec<Setting>,
    /// Time ran out, so that the verdict depends on the machine.
    pub is_late: bool,
    /// The two sides of a `diff` of folders are the same code, and were not run.
    pub is_unchanged: bool,
    /// What the user can do about an inconclusive verdict.
    pub advice: Vec<String>,
    /// How many inputs the search tried on the way to [`Outcome::inputs`]; `None` with a pipeline file.
    pub searched: Option<usize>,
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
    /// What was proved, if a proof was asked for.
    pub proof: Option<Proof>,
    /// Passed from a subject to the prover, and empty by the time that a caller sees it.
    #[doc(hidden)]
    #[serde(skip)]
    pub trail: Option<Trail>,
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

    /// Whether every step was proved to hold on all inputs.
    pub fn is_proved(&self) -> bool {
        self.findings.is_empty() && self.proof.as_ref().is_some_and(Proof::is_complete)
    }

    /// Makes an equivalent outcome inconclusive if the check did not look so far, and has no proof.
    pub(crate) fn require(&mut self, required: Required) {
        if self.is_proved() {
            return;
        }
        let shortfalls = [
            (self.compared < required.compared)
                .then(|| format!("less than the required {} was compared", percent(required.compared))),
            (self.searched.is_some() && self.coverage < required.coverage)
                .then(|| format!("less than the required {} of the shader ran", percent(required.coverage))),
        ];
        let has_gap = required.compared > 0.0 && self.uncompared.iter().any(|gap| gap.is_decisive);
        if self.verdict == Verdict::Equivalent && (has_gap || shortfalls.iter().any(Option::is_some)) {
            self.verdict = Verdict::Inconclusive;
            self.reasons.extend(shortfalls.into_iter().flatten());
            self.advice.push(advice::ACCEPT.into());
        }
    }

    /// Makes an equivalent outcome inconclusive if less than `share` of the output was compared.
    pub fn require_compared(&mut self, share: f64) {
        self.require(Required { compared: share, ..Required::ANYTHING });
    }

    /// Whether some run of `pass` changed the module.
    pub fn fired(&self, pass: &str) -> bool {
        self.steps.iter().any(|step| step.changed && step.pass == pass)
    }

    /// The findings, told in plain text.
    pub fn story(&self) -> String {
        self.findings.iter().map(|finding| super::plain(&finding.story())).collect::<Vec<_>>().join("\n")
    }

    /// What the check left out and what to do about it, as headings and texts, with up to `most` of each kind.
    pub(crate) fn omissions(&self, most: usize) -> Vec<(&'static str, String)> {
        let first = |all: Vec<String>| {
            let more = (all.len() > most).then(|| format!("and {} more", all.len() - most));
            all.into_iter().take(most).chain(more).collect::<Vec<_>>()
        };
        let gaps = first(self.uncompared.iter().map(Uncompared::to_string).collect());
        let mut lines: Vec<_> = self.reasons.iter().cloned().chain(gaps).map(|text| ("not compared", text)).collect();
        // What the tests left out, a proof has covered.
        if self.is_proved() {
            lines.clear();
        }
        if self.verdict == Verdict::Inconclusive {
            let unreached = first(self.unreached.iter().map(Unreached::to_string).collect()).join(", ");
            lines.extend((!unreached.is_empty()).then_some(("never ran", unreached)));
            lines.extend(self.advice.iter().map(|advice| ("try", advice.clone())));
        }
        lines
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
