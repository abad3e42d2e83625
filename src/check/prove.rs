//! Follows a check that found nothing with an attempt to prove each of its steps.
//!
//! Whatever input the solver comes up with goes through the same check again, as a pipeline. So a finding is always
//! the interpreter's, and is blamed, told and saved like any other.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wavecheck_ir::Module;
use wavecheck_oracle::{Side, WAVE_SIZES};
use wavecheck_pipeline::Pipeline;
use wavecheck_prove::{Algebra, Answer, Sizes, Subject, Task, Unproved};

use super::OutsideSolver;
use crate::against::constants;
use crate::finding::{Form, Outcome, Proof, ProofStep, Trail};
use crate::input::{Case, PipelineFile, Verdict};
use crate::sys::{Limits, Result, cleanup};

/// How to attempt a proof.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proving {
    /// Z3 or Bitwuzla, or its folder. Without it, they are looked for on PATH.
    pub solver: Option<PathBuf>,
    /// How far to unroll a loop whose count depends on the inputs.
    pub unroll: u32,
    /// For each step at each wave size.
    pub time: Duration,
}

impl Default for Proving {
    fn default() -> Self {
        Self { solver: None, unroll: 16, time: Duration::from_secs(10) }
    }
}

/// Runs a case as the check that is being proved did.
pub(super) type Recheck<'a> = &'a dyn Fn(&Case) -> Result<Outcome>;

struct Attempt<'a> {
    case: &'a Case,
    check: Recheck<'a>,
    wave_sizes: &'a [u32],
    task: Task<'a>,
}

pub(super) fn prove(case: &Case, proving: &Proving, limits: Limits, check: Recheck) -> Result<Outcome> {
    let solver = OutsideSolver::find(proving.solver.as_deref(), limits)?;
    let mut outcome = check(case)?;
    let mut proof = Proof { unroll: proving.unroll, ..Proof::default() };
    let trail = outcome.trail.take();
    let start = trail.as_ref().and_then(|trail| Some((trail, trail.ends[0].cases().first()?)));
    let Some((trail, first)) = start.filter(|_| outcome.findings.is_empty()) else {
        let reason = if outcome.findings.is_empty() { "there is no output to judge" } else { "there is a finding" };
        return Ok(Outcome { proof: Some(Proof { reason: Some(reason.into()), ..proof }), ..outcome });
    };
    let wave_sizes = wave_sizes(case, trail.ends[0].module());
    let task = Task {
        pipeline: &first.pipeline,
        sizes: if case.inputs.pipeline.is_some() { Sizes::Fixed } else { Sizes::Free },
        wave_size: wave_sizes[0],
        unroll: proving.unroll,
        time: proving.time,
        algebra: Algebra::default(),
        solver: &solver,
    };
    let attempt = Attempt { case, check, wave_sizes: &wave_sizes, task };
    proof.wave_sizes.clone_from(&wave_sizes);
    proof.reason = trail.links.as_ref().err().map(|&reason| reason.into());

    let mut before = &Form::of(&trail.ends[0]);
    for (pass, after) in trail.links.iter().flatten() {
        let start = Instant::now();
        let (reason, refutation) = attempt.step(before, after);
        cleanup::ensure_running()?;
        let seconds = start.elapsed().as_secs_f64();
        proof.steps.push(ProofStep { pass: pass.clone(), proved: reason.is_none(), reason, seconds });
        if let Some(refutation) = refutation {
            return Ok(Outcome { proof: Some(proof), ..refutation });
        }
        before = after;
    }
    if proof.is_complete() {
        outcome.verdict = Verdict::Equivalent;
    } else if outcome.searched.is_some() {
        let mut wider = case.clone();
        wider.inputs.solved = attempt.reach(trail);
        proof.solved_inputs = wider.inputs.solved.len();
        outcome = if proof.solved_inputs > 0 { check(&wider)? } else { outcome };
    }
    Ok(Outcome { proof: Some(proof), trail: None, ..outcome })
}

/// Those that the user asks for and the shader allows, or else the least that it allows.
fn wave_sizes(case: &Case, module: &Module) -> Vec<u32> {
    let is_allowed = |size: &u32| module.entry.wave_sizes.is_none_or(|range| (range.min..=range.max).contains(size));
    let asked = Vec::from_iter(case.inputs.wave_sizes.iter().copied().filter(is_allowed));
    let least = WAVE_SIZES.into_iter().filter(is_allowed).min().unwrap_or(4);
    if asked.is_empty() { vec![least] } else { asked }
}

fn is_within_settings(case: &Case, form: &Form, pipeline: &Pipeline) -> bool {
    let pins = constants::pins(case, &form.module);
    pins.is_ok_and(|(pins, _)| pins.iter().all(|pin| pin.holds(&form.module, pipeline)))
}

fn subject(form: &Form) -> Subject<'_> {
    Subject { module: &form.module, model: form.model }
}

impl Attempt<'_> {
    /// Why a step is not proved, if it is not, and the outcome on an input that shows it to be wrong.
    fn step(&self, before: &Form, after: &Form) -> (Option<String>, Option<Outcome>) {
        for &wave_size in self.wave_sizes {
            let mut refutation = None;
            let mut confirm = |pipeline| {
                let mut case = self.case.clone();
                case.inputs.pipeline = Some(PipelineFile::of(&pipeline));
                case.inputs.wave_sizes = vec![wave_size];
                // A pipeline that is given is not held to the settings, so one that breaks them would be a false alarm.
                let outcome =
                    is_within_settings(self.case, before, &pipeline).then(|| (self.check)(&case).ok()).flatten();
                refutation = outcome.filter(|outcome| outcome.verdict == Verdict::Differs);
                refutation.is_some()
            };
            match (Task { wave_size, ..self.task }).prove(subject(before), subject(after), &mut confirm) {
                Answer::Proved => {}
                Answer::Refuted => return (Some("there is a counterexample".into()), refutation),
                Answer::Unproved(unproved) => return (Some(self.explain(unproved, [before, after])), None),
            }
        }
        (None, None)
    }

    fn explain(&self, Unproved { obstacle, place }: Unproved, forms: [&Form; 2]) -> String {
        let place = place.and_then(|(side, loc)| {
            let after = self.case.after.as_ref().filter(|_| side == Side::After);
            after.unwrap_or(&self.case.shader).place(&forms[side as usize].module, loc)
        });
        place.map_or_else(|| obstacle.to_string(), |place| format!("{obstacle} ({place})"))
    }

    /// Inputs that run what no input of the search did, before the first pass or after the last.
    fn reach(&self, trail: &Trail) -> Vec<(PipelineFile, u32)> {
        let mut found = Vec::new();
        for end in &trail.ends {
            let targets = end.unreached();
            if !targets.is_empty() {
                found.extend(self.task.reach(subject(&Form::of(end)), &targets).unwrap_or_default());
            }
        }
        found.retain(|pipeline| is_within_settings(self.case, &Form::of(&trail.ends[0]), pipeline));
        let mut files = Vec::from_iter(found.iter().map(|it| (PipelineFile::of(it), self.task.wave_size)));
        files.dedup_by(|a, b| a.0.text == b.0.text);
        files
    }
}
