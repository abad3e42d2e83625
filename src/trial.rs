//! One shader on its way through a subject's passes: asks the oracle about each step, and gathers the outcome.

use std::sync::Arc;

use wavecheck_interp::engine::Mask;
use wavecheck_interp::oracle::{self, Baseline, Judgement, Latitude, Picture, Plan, Rules, Side, WAVE_SIZES};
use wavecheck_interp::pipeline::{Pipeline, PipelineError};
use wavecheck_ir::{EntryFlags, Language, Module};

use crate::error::{Error, Result, bail};
use crate::finding::{Changes, Image, Lanes};
use crate::{Case, Finding, Kind, Outcome, PipelineFile, Step, Verdict, Warning};

/// Pixels along the longer side of an image in a report.
const IMAGE_SIDE: usize = 64;

pub(crate) struct Trial<'a> {
    case: &'a Case,
    /// The module as the last sound pass left it.
    baseline: Baseline,
    outcome: Outcome,
    /// The least share compared in any step so far.
    compared: Option<f64>,
    /// Which of the baseline's cases shows the findings.
    showing: usize,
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
    let trial = Trial::start(case, case.shader.load()?, &[], Latitude::empty())?;
    trial.baseline.cases().first().map(|first| first.pipeline.clone()).ok_or(Error::new("there are no inputs"))
}

fn mismatch(case: &Case, error: PipelineError) -> Error {
    match &case.inputs.pipeline {
        Some(file) => file.error(error),
        None => Error::new(format!("{}: cannot invent inputs: {error}", case.shader.path)),
    }
}

impl<'a> Trial<'a> {
    /// Runs `reference`, which is the case's shader. Inputs are invented to suit `others` too.
    pub fn start(case: &'a Case, reference: Module, others: &[&Module], latitude: Latitude) -> Result<Self> {
        let (inputs, usual) = (&case.inputs, Plan::default());
        let allowed =
            |size: &u32| reference.entry.wave_sizes.is_none_or(|range| (range.min..=range.max).contains(size));
        if let Some(size) = inputs.wave_sizes.iter().find(|size| !WAVE_SIZES.contains(size)) {
            bail!("{}: {size} is not a wave size; those are the powers of two from 4 to 128", case.shader.path);
        }
        let plan = Plan {
            pipeline: inputs.pipeline.as_ref().map(PipelineFile::parse).transpose()?.map(Arc::new),
            // A shader that allows none of the sizes asked for is run at its own.
            wave_sizes: inputs.wave_sizes.iter().copied().filter(allowed).collect(),
            seed: inputs.seed,
            inputs: inputs.count.map_or(usual.inputs, |count| count as usize),
            fuel: inputs.fuel,
            latitude,
        };
        let baseline = Baseline::new(Arc::new(reference), others, &plan).map_err(|error| mismatch(case, error))?;
        if let Some(why) = baseline.refusal() {
            bail!("{}: {why}", case.shader.path);
        }
        let mut wave_sizes: Vec<u32> = baseline.cases().iter().map(|case| case.wave_size).collect();
        wave_sizes.sort_unstable();
        wave_sizes.dedup();
        let warning = |warning: &oracle::Warning| Warning {
            message: warning.message.clone(),
            place: case.shader.place(baseline.module(), warning.loc),
            undefined: warning.undefined,
        };
        let outcome = Outcome {
            coverage: baseline.coverage(),
            warnings: baseline.warnings().iter().map(warning).collect(),
            inputs: baseline.cases().len(),
            wave_sizes,
            instructions: baseline.module().inst_count(),
            ..Outcome::default()
        };
        Ok(Self { case, baseline, outcome, compared: None, showing: 0 })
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
            && self.baseline.judge(Arc::new(after), rules).is_ok_and(|(judgement, _)| judgement.findings.is_empty())
    }

    /// Judges what `pass` made of the current module; it must have passed the verifier. If there are no findings it
    /// becomes the current module. Otherwise they go to [`Trial::convict`].
    pub fn step(&mut self, pass: &str, after: Module, rules: Rules) -> Result<Vec<Finding>> {
        let (judgement, next) =
            self.baseline.judge(Arc::new(after), rules).map_err(|error| mismatch(self.case, error))?;
        let mut findings = self.weigh(pass, judgement, Some(&next));
        if findings.is_empty() {
            self.outcome.steps.push(Step { pass: pass.into(), changed: true });
            self.baseline = next;
        } else {
            let changes = Changes::between(self.current(), next.module());
            findings.iter_mut().for_each(|finding| finding.changes = changes.clone());
        }
        Ok(findings)
    }

    /// Takes in how much a judgement compared, and gives its findings. `after` is the other side, if that is a module.
    pub fn weigh(&mut self, pass: &str, judgement: Judgement, after: Option<&Baseline>) -> Vec<Finding> {
        let share = judgement.share();
        if self.compared.is_none_or(|least| share < least) {
            self.compared = Some(share);
            self.outcome.reasons = judgement.reasons.into_iter().collect();
        }
        self.showing = judgement.findings.iter().find_map(|finding| finding.case).unwrap_or(self.showing);
        judgement.findings.into_iter().map(|finding| self.describe(pass, finding, after)).collect()
    }

    fn describe(&self, pass: &str, found: oracle::Finding, after: Option<&Baseline>) -> Finding {
        let (case, after_module) = (self.case, after.map_or(self.current(), |after| after.module()));
        let wave_size = found.case.map(|at| self.baseline.cases()[at].wave_size);
        let mask = |mask: Mask| {
            (0..wave_size.unwrap_or(Mask::BITS)).map(|lane| if mask >> lane & 1 == 1 { '1' } else { '0' }).collect()
        };
        let images =
            found.case.zip(after).and_then(|(at, after)| Some([self.baseline.picture(at)?, after.picture(at)?]));
        Finding {
            wave_size,
            thread: found.thread.map(u64::from),
            lane: found.lane,
            place: found.place.and_then(|(side, loc)| match side {
                Side::Before => case.shader.place(self.current(), loc),
                Side::After => case.after.as_ref().unwrap_or(&case.shader).place(after_module, loc),
            }),
            values: found.values,
            lanes: Lanes {
                active: found.lanes.map(|change| (change.op, [mask(change.before), mask(change.after)])),
                differing: (found.differing != 0).then(|| mask(found.differing)),
            },
            images: images.map(|pictures| pictures.map(|picture| image(&picture))),
            notes: if found.kind == Kind::Convergence {
                convergence_notes(self.current(), after_module)
            } else {
                Vec::new()
            },
            ..Finding::new(found.kind, pass, found.message)
        }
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

    /// Ends a trial that found nothing.
    pub fn finish(mut self) -> Outcome {
        if self.compared.is_none() {
            self.weigh("", self.baseline.judge_unchanged(), None);
        }
        let compared = self.compared.unwrap_or(0.0);
        Outcome {
            verdict: if compared > 0.0 { Verdict::Equivalent } else { Verdict::Inconclusive },
            compared,
            ..self.outcome
        }
    }
}

/// What a finding about lanes rests on, where the module itself does not promise it.
fn convergence_notes(before: &Module, after: &Module) -> Vec<String> {
    let unpromised = |module: &Module| {
        module.target.language == Language::Spirv && !module.entry.flags.contains(EntryFlags::MAXIMAL_RECONVERGENCE)
    };
    let inferred = |module: &Module| module.entry.flags.contains(EntryFlags::INFERRED_RECONVERGENCE);
    let notes = [
        (
            unpromised(before) || unpromised(after),
            "the module does not ask for maximal reconvergence, so Vulkan promises it less than this",
        ),
        (
            inferred(before) || inferred(after),
            "DXIL does not say where lanes rejoin, so this rests on wavecheck's choice of where they do",
        ),
    ];
    notes.into_iter().filter(|note| note.0).map(|note| note.1.into()).collect()
}

/// A picture as bytes, thinned to a size that suits a page.
fn image(picture: &Picture) -> Image {
    let width = picture.width.max(1);
    let step = width.max(picture.pixels.len() / width).div_ceil(IMAGE_SIDE);
    let pixels = picture.pixels.chunks_exact(width).step_by(step).flat_map(|row| row.iter().step_by(step));
    let rgb = pixels.flat_map(|pixel| &pixel[..3]).map(|channel| (channel * 255.0).round() as u8).collect();
    Image { width: width.div_ceil(step), rgb }
}
