//! One shader on its way through a subject's passes: asks the oracle about each step, and gathers the outcome.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wavecheck_interp::engine::Mask;
use wavecheck_ir::{EntryFlags, Language, Loc, Module};
use wavecheck_oracle::{
    self as oracle, Baseline, Extent, Judgement, Latitude, LineState, Plan, Reason, Rules, Side, WAVE_SIZES,
};
use wavecheck_pipeline::{Pipeline, PipelineError};

use super::{constants, pictures};
use crate::finding::{
    Changes, Computation, Finding, Form, Kind, Lanes, Lines, Outcome, Required, Step, Trail, Uncompared, Unreached,
    advice, count,
};
use crate::input::{Case, PipelineFile, Place, Verdict, Warning};
use crate::sys::{Error, Result, bail};

/// For one shader. The search's budget is far less, so that with this limit a verdict does not depend on the machine.
pub(crate) const USUAL_TIME: Duration = Duration::from_secs(60);

pub(crate) struct Trial<'a> {
    case: &'a Case,
    /// The module before the first pass.
    first: Baseline,
    /// The module as the last sound pass left it.
    baseline: Baseline,
    outcome: Outcome,
    extent: Extent,
    /// Which of the baseline's cases shows the findings.
    showing: usize,
    /// What it was doing when time ran out.
    late: Option<String>,
    /// What each sound pass made, for a proof.
    links: Result<Vec<(String, Form)>, &'static str>,
}

/// What a compiler whose output is in one of these languages may do that our passes may not.
pub(crate) fn latitude(languages: impl IntoIterator<Item = Language>) -> Latitude {
    let of = |language| match language {
        Language::Hlsl | Language::Ir => Latitude::empty(),
        Language::Spirv => Latitude::OUTSIDE_COMPILER,
        Language::Dxil => Latitude::OUTSIDE_COMPILER | Latitude::SIGNED_OVERFLOW,
    };
    languages.into_iter().map(of).collect()
}

/// The pipeline that a check of `case` tries first.
pub(crate) fn first_pipeline(case: &Case) -> Result<Arc<Pipeline>> {
    let trial = Trial::start(case, USUAL_TIME, case.shader.load()?, &[], Latitude::empty())?;
    trial.baseline.cases().first().map(|first| first.pipeline.clone()).ok_or(Error::new("there are no inputs"))
}

fn mismatch(case: &Case, error: PipelineError) -> Error {
    match &case.inputs.pipeline {
        Some(file) => file.error(error),
        None => Error::new(format!("{}: cannot invent inputs: {error}", case.shader.path)),
    }
}

impl<'a> Trial<'a> {
    /// Runs `reference`, which is the case's shader. Inputs are sought that tell it from the last of `others`.
    pub fn start(
        case: &'a Case,
        time: Duration,
        reference: Module,
        others: &[&Module],
        latitude: Latitude,
    ) -> Result<Self> {
        let deadline = Instant::now().checked_add(time);
        Self::start_with(
            case,
            reference,
            others,
            Plan { latitude, deadline, is_one_step: !others.is_empty(), ..Plan::default() },
        )
    }

    /// As [`Trial::start`], with `usual` for all that the case does not say.
    pub fn start_with(case: &'a Case, reference: Module, others: &[&Module], usual: Plan) -> Result<Self> {
        let inputs = &case.inputs;
        let allowed =
            |size: &u32| reference.entry.wave_sizes.is_none_or(|range| (range.min..=range.max).contains(size));
        if let Some(size) = inputs.wave_sizes.iter().find(|size| !WAVE_SIZES.contains(size)) {
            bail!("{}: {size} is not a wave size; those are the powers of two from 4 to 128", case.shader.path);
        }
        let (pins, unused_settings) = constants::pins(case, &reference)?;
        let plan = Plan {
            pins,
            pipeline: inputs.pipeline.as_ref().map(PipelineFile::parse).transpose()?.map(Arc::new),
            // A shader that allows none of the sizes asked for is run at its own.
            wave_sizes: inputs.wave_sizes.iter().copied().filter(allowed).collect(),
            seed: inputs.seed,
            inputs: inputs.count.map_or(usual.inputs, |count| count as usize),
            fuel: inputs.fuel,
            ..usual
        };
        let mut baseline = Baseline::new(Arc::new(reference), others, &plan).map_err(|error| mismatch(case, error))?;
        for (file, wave_size) in inputs.solved.iter().filter(|_| inputs.pipeline.is_none()) {
            baseline.add_case(Arc::new(file.parse()?), *wave_size).map_err(|error| mismatch(case, error))?;
        }
        if let Some(why) = baseline.refusal() {
            bail!("{}: {why}", case.shader.path);
        }
        let mut wave_sizes: Vec<u32> = baseline.cases().iter().map(|case| case.wave_size).collect();
        wave_sizes.sort_unstable();
        wave_sizes.dedup();
        let warning = |warning: &oracle::Warning| {
            Warning::new(warning.kind, &warning.message, case.shader.place(baseline.module(), warning.loc))
        };
        let outcome = Outcome {
            searched: baseline.searched(),
            unused_settings,
            warnings: baseline.warnings().iter().map(warning).collect(),
            inputs: baseline.cases().len(),
            wave_sizes,
            instructions: baseline.module().inst_count(),
            ..Outcome::default()
        };
        let late = baseline
            .is_cut_short()
            .then(|| format!("after the search had tried {}", count(baseline.searched().unwrap_or(0) as u64, "input")));
        let links = Ok(Vec::new());
        Ok(Self {
            case,
            late,
            links,
            first: baseline.clone(),
            baseline,
            outcome,
            extent: Extent::default(),
            showing: 0,
        })
    }

    /// The module as the last sound pass left it.
    pub fn current(&self) -> &Module {
        self.baseline.module()
    }

    /// That module with its runs.
    pub fn baseline(&self) -> &Baseline {
        &self.baseline
    }

    /// Records a pass that changed nothing.
    pub fn idle(&mut self, pass: &str) {
        self.outcome.steps.push(Step { pass: pass.into(), changed: false });
    }

    /// Whether the oracle has nothing against `after`. It records nothing, so it serves for bisection.
    pub fn accepts(&self, after: Module, rules: Rules) -> bool {
        wavecheck_ir::verify(&after).is_ok()
            && self.baseline.judge(Arc::new(after), rules).is_ok_and(|(judgement, _)| {
                judgement.findings.is_empty() && !judgement.reasons.contains(&Reason::OutOfTime)
            })
    }

    /// Judges what `pass` made of the current module; it must have passed the verifier. If there are no findings it
    /// becomes the current module. Otherwise they go to [`Trial::convict`].
    pub fn step(&mut self, pass: &str, after: Module, rules: Rules) -> Result<Vec<Finding>> {
        let (judgement, next) =
            self.baseline.judge(Arc::new(after), rules).map_err(|error| mismatch(self.case, error))?;
        let mut findings = self.weigh(pass, judgement, Some(&next));
        if findings.is_empty() {
            self.outcome.steps.push(Step { pass: pass.into(), changed: true });
            self.links.iter_mut().for_each(|links| links.push((pass.into(), Form::of(&next))));
            self.baseline = next;
        } else {
            let changes = Changes::between(self.current(), next.module());
            findings.iter_mut().for_each(|finding| finding.changes = changes.clone());
        }
        Ok(findings)
    }

    /// Takes in how much a judgement compared, and gives its findings. `after` is the other side, if that is a module.
    pub fn weigh(&mut self, pass: &str, judgement: Judgement, after: Option<&Baseline>) -> Vec<Finding> {
        self.extent.add_step(&judgement);
        if after.is_none() {
            self.links = Err("the subject runs the shader, and gives no code to reason about");
        }
        if self.late.is_none() && judgement.reasons.contains(&Reason::OutOfTime) {
            let done = count(self.outcome.steps.len() as u64, "pass");
            self.late = Some(if self.outcome.steps.is_empty() {
                format!("at {pass}")
            } else {
                format!("at {pass}, after {done}")
            });
        }
        self.showing = judgement.findings.iter().find_map(|finding| finding.case).unwrap_or(self.showing);
        judgement.findings.into_iter().map(|finding| self.describe(pass, finding, after)).collect()
    }

    fn describe(&self, pass: &str, found: oracle::Finding, after: Option<&Baseline>) -> Finding {
        let after_module = after.map_or(self.current(), |after| after.module());
        let wave_size = found.case.map(|at| self.baseline.cases()[at].wave_size);
        let mask = |mask: Mask| {
            (0..wave_size.unwrap_or(Mask::BITS)).map(|lane| if mask >> lane & 1 == 1 { '1' } else { '0' }).collect()
        };
        let picture = |side: &Baseline| side.picture(found.case?, found.memory);
        let pictures = after.and_then(|after| Some([picture(&self.baseline)?, picture(after)?]));
        let (images, difference) = pictures.as_ref().map(pictures::images).unzip();
        let trail = |side: Side| {
            let place = |loc| self.place(side, [self.current(), after_module], loc);
            let ops = found.trails[side as usize].iter();
            ops.map(|op| Computation { place: place(op.loc), text: op.text.clone(), skipped: op.skipped }).collect()
        };
        let trails: [Vec<Computation>; 2] = [Side::Before, Side::After].map(trail);
        // A stage output of SPIR-V has no line of its own.
        let last_op = || trails[Side::Before as usize].iter().rev().find_map(|op| op.place.clone());
        let place = found.place.and_then(|(side, loc)| self.place(side, [self.current(), after_module], loc));
        Finding {
            wave_size,
            thread: found.thread.map(u64::from),
            lane: found.lane,
            place: place.or_else(last_op),
            values: found.values,
            lanes: Lanes {
                active: found.lanes.map(|change| (change.op, [mask(change.before), mask(change.after)])),
                differing: (found.differing != 0).then(|| mask(found.differing)),
            },
            images,
            difference,
            trails,
            changes: if after.is_none() { Changes::of_a_run(self.current()) } else { Changes::default() },
            notes: if found.kind == Kind::Convergence {
                convergence_notes(self.current(), after_module)
            } else {
                Vec::new()
            },
            ..Finding::new(found.kind, pass, found.message)
        }
    }

    fn place(&self, side: Side, modules: [&Module; 2], loc: Loc) -> Option<Place> {
        let after = self.case.after.as_ref().filter(|_| side == Side::After);
        let module = modules[side as usize];
        after.unwrap_or(&self.case.shader).place(module, super::lines::last_store(module, loc).unwrap_or(loc))
    }

    /// Ends the trial with the findings against one pass. With none, it ends as [`Trial::finish`] does.
    pub fn convict(mut self, findings: Vec<Finding>) -> Outcome {
        let Some(first) = findings.first() else { return self.finish() };
        self.outcome.steps.push(Step { pass: first.pass.clone(), changed: true });
        let mut witness = self.case.standalone();
        if let Some(showing) = self.baseline.cases().get(self.showing) {
            witness.inputs.pipeline = Some(PipelineFile::of(&showing.pipeline));
            witness.inputs.wave_sizes = vec![showing.wave_size];
        }
        Outcome { verdict: Verdict::Differs, findings, witness: Some(witness), ..self.finish() }
    }

    /// Ends a trial that found nothing. Anything compared is enough here; [`Outcome::require`] asks for more.
    pub fn finish(mut self) -> Outcome {
        self.extent.add_ends([&self.first, &self.baseline]);
        let Extent { compared, coverage, gaps, unreached, reasons } = std::mem::take(&mut self.extent);
        let modules = [self.first.module(), self.baseline.module()].map(|module| &**module);
        // Only the file's name: a campaign cannot afford to look up the text of each line.
        let line =
            |side: Side, loc: Loc| modules[side as usize].named_line(loc).map(|(file, line)| (file.to_owned(), line));
        let mut uncompared: Vec<Uncompared> = gaps
            .into_iter()
            .map(|gap| {
                let (file, line) = line(gap.side, gap.loc).unzip();
                Uncompared {
                    output: gap.output,
                    file,
                    line,
                    reason: gap.why.to_string(),
                    is_decisive: gap.why.is_decisive(),
                }
            })
            .collect();
        uncompared.dedup();
        let lines =
            unreached.iter().filter_map(|lines| Some((line(lines.side, lines.first)?, lines.last - lines.first.line)));
        let mut unreached: Vec<Unreached> =
            lines.map(|((file, first), more)| Unreached { file, first, last: first.saturating_add(more) }).collect();
        unreached.sort();
        unreached.dedup();
        let is_late = reasons.contains(&Reason::OutOfTime);
        let tell = |reason: &Reason| match (reason, &self.late) {
            (Reason::OutOfTime, Some(when)) => format!("{reason} {when}"),
            _ => reason.to_string(),
        };
        let (usual, lines) = (Required::default(), lines_by_file(modules[0], self.first.line_states(&self.baseline)));
        let is_short =
            compared < usual.compared || coverage < usual.coverage || uncompared.iter().any(|gap| gap.is_decisive);
        let wants_settings = is_short && !is_late && self.outcome.searched.is_some() && !self.first.is_brief();
        let to_set = wants_settings.then(|| advice::to_set(&constants::suggestions(self.case, &self.first))).flatten();
        // Out of time, some passes may never have run.
        let links = if is_late { Err("the check ran out of time") } else { self.links };
        Outcome {
            trail: Some(Trail { ends: [self.first.clone(), self.baseline.clone()], links }),
            advice: to_set.into_iter().chain(advice::for_reasons(&reasons, self.outcome.searched.is_some())).collect(),
            lines,
            is_late,
            verdict: if compared > 0.0 && !is_late { Verdict::Equivalent } else { Verdict::Inconclusive },
            reasons: reasons.iter().map(tell).collect(),
            compared,
            coverage,
            uncompared,
            unreached,
            ..self.outcome
        }
    }
}

/// What a finding about lanes rests on, where the module itself does not promise it.
fn convergence_notes(before: &Module, after: &Module) -> Vec<String> {
    let inferred = |module: &Module| module.entry.flags.contains(EntryFlags::INFERRED_RECONVERGENCE);
    let notes = [
        (
            before.may_rejoin_early() || after.may_rejoin_early(),
            "the module does not ask for maximal reconvergence, so Vulkan promises it less than this",
        ),
        (
            inferred(before) || inferred(after),
            "DXIL does not say where lanes rejoin, so this rests on wavecheck's choice of where they do",
        ),
    ];
    notes.into_iter().filter(|note| note.0).map(|note| note.1.into()).collect()
}

/// The states of a module's lines, file by file.
fn lines_by_file(module: &Module, states: BTreeMap<(u16, u32), LineState>) -> Vec<Lines> {
    let mut files = BTreeMap::new();
    for ((file, line), state) in states {
        let Some(file) = module.files.get(usize::from(file)) else { continue };
        let lines = files.entry(file).or_insert_with(|| Lines { file: file.clone(), ..Lines::default() });
        match state {
            LineState::Compared => lines.compared.push(line),
            LineState::Ran => lines.ran.push(line),
            LineState::Unreached => lines.unreached.push(line),
        }
    }
    files.into_values().collect()
}
