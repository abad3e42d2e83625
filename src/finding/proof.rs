//! What `--prove` showed, and what a check keeps so that it can try.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wavecheck_interp::engine::Model;
use wavecheck_ir::Module;
use wavecheck_oracle::Baseline;

use super::count;

/// The attempt to prove one pass that changed the module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProofStep {
    /// Its name.
    pub pass: String,
    /// Whether its output refines its input on all inputs.
    pub proved: bool,
    /// Why not.
    pub reason: Option<String>,
    /// How long the attempt took.
    pub seconds: f64,
}

/// The attempt to prove a whole check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// The wave sizes that it covers.
    pub wave_sizes: Vec<u32>,
    /// How far a loop whose count depends on the inputs was unrolled. A step is proved only if none can go further.
    pub unroll: u32,
    /// The passes that changed the module, in order.
    pub steps: Vec<ProofStep>,
    /// Why no step was attempted.
    pub reason: Option<String>,
    /// How many inputs the solver added, to run code that the search did not reach.
    pub solved_inputs: usize,
}

impl Proof {
    /// Whether every step was proved.
    pub fn is_complete(&self) -> bool {
        self.reason.is_none() && self.steps.iter().all(|step| step.proved)
    }

    /// Headings and texts: what was proved, and why the rest was not.
    pub(crate) fn lines(&self) -> Vec<(&'static str, String)> {
        let proved = self.steps.iter().filter(|step| step.proved).count();
        let sizes = Vec::from_iter(self.wave_sizes.iter().map(u32::to_string)).join(", ");
        let bounds =
            format!("for all data, on one group at wave size {sizes}, with loops unrolled up to {} times", self.unroll);
        let all = count(self.steps.len() as u64, "step");
        let mut lines = Vec::from_iter(self.reason.clone().map(|reason| ("not proved", reason)));
        match self.steps.len() {
            0 if self.reason.is_none() => lines.push(("proved", "no pass changed it".into())),
            _ if proved == 0 => {}
            1 => lines.push(("proved", bounds)),
            _ if self.is_complete() => lines.push(("proved", format!("all {all}, {bounds}"))),
            _ => lines.push(("partly shown", format!("{proved} of {all} hold {bounds}"))),
        }
        let unproved = self.steps.iter().filter_map(|step| Some(format!("{}: {}", step.pass, step.reason.as_ref()?)));
        lines.extend(unproved.map(|text| ("not proved", text)));
        let solved = count(self.solved_inputs as u64, "input");
        lines
            .extend((self.solved_inputs > 0).then(|| ("solved for", format!("{solved} that the search did not find"))));
        lines
    }
}

/// A module as a check ran it.
#[derive(Clone)]
pub(crate) struct Form {
    pub module: Arc<Module>,
    pub model: Model,
}

/// The modules of a check that found nothing.
#[derive(Clone)]
pub struct Trail {
    /// The first module and the last, with their runs.
    pub(crate) ends: [Baseline; 2],
    /// Each pass that changed the module, with what it made; or why that is not the whole story.
    pub(crate) links: Result<Vec<(String, Form)>, &'static str>,
}

impl Form {
    pub fn of(baseline: &Baseline) -> Self {
        Self { module: baseline.module().clone(), model: baseline.model() }
    }
}

impl fmt::Debug for Trail {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Trail").finish_non_exhaustive()
    }
}
