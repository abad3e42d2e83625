//! Chooses the inputs and wave sizes on which a shader is judged, and runs it on them.

use std::sync::Arc;

use wavecheck_ir::{Marks, Module};

use super::warnings::Warnings;
use super::{Baseline, Latitude, Survey, Trial, compare, defect, has_mark};
use crate::bind::bind;
use crate::engine::{Model, Program, Run, Settings, Unsupported};
use crate::invent::Inventor;
use crate::pipeline::{Pipeline, PipelineError};

/// Every wave size, those that tell the most apart first.
pub const WAVE_SIZES: [u32; 6] = [32, 4, 128, 8, 16, 64];

/// Invented inputs keep counts small, so a shader that needs more than this most likely never ends.
const INVENTED_FUEL: u64 = 1 << 22;
/// While some code has not run, more inputs are tried, up to this much fuel and this many attempts in all.
const SEARCH_FUEL: u64 = 1 << 15;
const SEARCH_ATTEMPTS: usize = 96;
/// The share of its output that makes an invented input worth keeping for its own sake.
const GOOD_SHARE: f64 = 0.95;

/// One pipeline at one wave size.
#[derive(Clone, Debug)]
pub struct Case {
    pub pipeline: Arc<Pipeline>,
    pub wave_size: u32,
    /// For the first module of a chain. Each later one gets far more than its predecessor used.
    pub fuel: u64,
}

/// How to try a shader.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Without one, inputs are invented.
    pub pipeline: Option<Arc<Pipeline>>,
    /// If empty: all that the shader allows, or one if it has no wave op.
    pub wave_sizes: Vec<u32>,
    pub seed: u64,
    /// How many invented inputs to keep. Up to four times as many are tried, and one more is kept for each part of the
    /// shader that only it reaches.
    pub inputs: usize,
    /// The fuel for each run of the first module, if not the usual.
    pub fuel: Option<u64>,
    pub latitude: Latitude,
}

impl Default for Plan {
    fn default() -> Self {
        Self { pipeline: None, wave_sizes: Vec::new(), seed: 0, inputs: 6, fuel: None, latitude: Latitude::empty() }
    }
}

struct Chooser<'a> {
    module: &'a Module,
    program: &'a Result<Arc<Program>, Unsupported>,
    kept: Vec<(Case, Trial)>,
    warnings: Warnings,
}

impl Baseline {
    /// Runs a module that has passed the verifier. Inputs are invented to suit `others` too, if it will be compared
    /// with modules that were not made from it by our passes.
    pub fn new(module: Arc<Module>, others: &[&Module], plan: &Plan) -> Result<Self, PipelineError> {
        let modules: Vec<&Module> = [&*module].into_iter().chain(others.iter().copied()).collect();
        let quad_tiles = modules.iter().any(|module| Model::of(module).quad_tiles);
        let model = Model {
            latitude: plan.latitude,
            quad_tiles,
            digests: has_mark(&module, Marks::PRECISE),
            ..Model::default()
        };
        let program = Program::with_model(&module, model).map(Arc::new);
        let wave_sizes = wave_sizes(&modules, plan);

        let mut chooser =
            Chooser { module: &module, program: &program, kept: Vec::new(), warnings: Warnings::default() };
        match &plan.pipeline {
            Some(pipeline) => {
                for &wave_size in &wave_sizes {
                    let tried = chooser.attempt(Case {
                        pipeline: pipeline.clone(),
                        wave_size,
                        fuel: plan.fuel.unwrap_or(Settings::DEFAULT_FUEL),
                    })?;
                    chooser.kept.push(tried);
                }
            }
            None => chooser.invent(&Inventor::new(&modules), plan, &wave_sizes)?,
        }
        let Chooser { kept, mut warnings, .. } = chooser;
        if let Ok(program) = &program {
            warnings.of_wave_sizes(&module, program, &kept);
        }
        let (cases, trials): (Vec<_>, _) = kept.into_iter().unzip();
        let survey = Survey::of(&module);
        Ok(Self { module, survey, model, program, cases: cases.into(), trials, warnings: warnings.into_list() })
    }
}

fn wave_sizes(modules: &[&Module], plan: &Plan) -> Vec<u32> {
    if !plan.wave_sizes.is_empty() {
        return plan.wave_sizes.clone();
    }
    let is_allowed =
        |size: &u32| modules[0].entry.wave_sizes.is_none_or(|range| (range.min..=range.max).contains(size));
    let uses_waves = |function: &wavecheck_ir::Function| {
        function
            .all_insts()
            .iter()
            .any(|&inst| function[inst].op.info().flags.contains(wavecheck_ir::ShaderFlags::WAVE_OPS))
    };
    let matters = modules.iter().flat_map(|module| module.functions.values()).any(uses_waves);
    WAVE_SIZES.into_iter().filter(is_allowed).take(if matters { WAVE_SIZES.len() } else { 1 }).collect()
}

impl Chooser<'_> {
    fn attempt(&mut self, case: Case) -> Result<(Case, Trial), PipelineError> {
        let earlier = self.kept.iter().find(|(earlier, _)| Arc::ptr_eq(&earlier.pipeline, &case.pipeline));
        let inputs = earlier
            .map_or_else(|| bind(&case.pipeline, self.module).map(Arc::new), |(_, trial)| Ok(trial.inputs.clone()))?;
        let run = self.program.as_ref().map_err(Unsupported::to_string).and_then(|program| {
            let run = program.run(&inputs, &case.settings());
            self.warnings.of_run(&run, case.wave_size);
            defect(&run).map_or(Ok(Arc::new(run)), Err)
        });
        Ok((case, Trial { inputs, run }))
    }

    fn coverage(&self, with: Option<&Run>) -> f64 {
        let runs = self.kept.iter().filter_map(|(_, trial)| trial.run.as_deref().ok()).chain(with);
        self.program.as_ref().map_or(0.0, |program| program.coverage(runs))
    }

    fn invent(&mut self, inventor: &Inventor, plan: &Plan, wave_sizes: &[u32]) -> Result<(), PipelineError> {
        let wanted = plan.inputs.max(1);
        // With fewer inputs than wave sizes, the seed decides which sizes a shader meets.
        let first_size = if wanted < wave_sizes.len() && plan.wave_sizes.is_empty() {
            plan.seed as usize % wave_sizes.len()
        } else {
            0
        };
        let size_of = |kept: usize| wave_sizes[(first_size + kept) % wave_sizes.len()];
        let (mut rejected, mut covered, mut endless) = (Vec::new(), 0.0, 0);
        // A campaign asks for few inputs and would rather have another program.
        let mut spare_fuel = if wanted > 2 { SEARCH_FUEL } else { 0 };
        for attempt in 0..(4 * wanted).max(SEARCH_ATTEMPTS) {
            let is_searching = spare_fuel > 0 && covered < 1.0 && !self.kept.is_empty();
            let is_enough = !is_searching
                && (attempt >= 4 * wanted
                    || self.kept.len() >= wanted && (covered == 1.0 || attempt >= 2 * wanted - 1));
            if is_enough || endless > 2 || self.program.is_err() && attempt > 0 {
                break;
            }
            let pipeline = Arc::new(inventor.pipeline(plan.seed.wrapping_add(attempt as u64)));
            // A size at which the shader is undefined must not keep the others from being tried.
            let wave_size = size_of(if self.kept.is_empty() { attempt / 2 } else { attempt });
            let (case, trial) = self.attempt(Case { pipeline, wave_size, fuel: plan.fuel.unwrap_or(INVENTED_FUEL) })?;
            let Ok(run) = trial.run.as_deref() else {
                endless += usize::from(trial.run.as_ref().is_err_and(|reason| reason == super::OUT_OF_FUEL));
                rejected.push((-1.0, case, trial));
                continue;
            };
            spare_fuel = spare_fuel.saturating_sub(run.fuel_used);
            let (tally, with_it) = (compare::with_itself(self.module, run), self.coverage(Some(run)));
            // An input on which nothing is written tells little, unless it is the only way to reach some code.
            let share = if tally.written == 0 { 0.5 } else { tally.compared as f64 / tally.written as f64 };
            if share >= GOOD_SHARE && self.kept.len() < wanted
                || share >= 0.5 && with_it > covered && !self.kept.is_empty()
            {
                self.kept.push((case, trial));
                covered = with_it;
            } else {
                rejected.push((share, case, trial));
            }
        }
        if self.kept.is_empty() {
            rejected.sort_by(|a, b| b.0.total_cmp(&a.0));
            let best = rejected.first().map_or(0.0, |best| best.0);
            let usable =
                rejected.iter().take(wanted).filter(|other| other.0 >= 0.0 && other.0 >= best * GOOD_SHARE).count();
            self.kept.extend(rejected.into_iter().take(usable.max(1)).map(|(_, case, trial)| (case, trial)));
        }
        // Each further size would burn all its fuel too.
        if self.kept[0].1.run.as_ref().is_err_and(|reason| reason == super::OUT_OF_FUEL) {
            return Ok(());
        }
        self.add_wave_sizes(if wanted > 2 || !plan.wave_sizes.is_empty() { wave_sizes } else { &[] })
    }

    /// Runs the first input at every size not yet tried, and at one more so that sizes can be compared.
    fn add_wave_sizes(&mut self, wave_sizes: &[u32]) -> Result<(), PipelineError> {
        let first = self.kept[0].0.clone();
        let second = wave_sizes.iter().find(|&&size| size != first.wave_size);
        for wave_size in wave_sizes {
            if Some(wave_size) == second || self.kept.iter().all(|(case, _)| case.wave_size != *wave_size) {
                let tried = self.attempt(Case { wave_size: *wave_size, ..first.clone() })?;
                self.kept.extend(tried.1.run.is_ok().then_some(tried));
            }
        }
        Ok(())
    }
}
