//! The inputs and wave sizes on which a shader is judged.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use wavecheck_interp::engine::{Model, Program, Schedule, Settings, Unsupported};
use wavecheck_ir::{BarrierMode, EntryFlags, Function, Imm, InstData, Marks, Module, ShaderFlags};
use wavecheck_pipeline::{Pipeline, PipelineError};

use crate::baseline::{Chosen, Survey, Trial, has_mark};
use crate::bind::bind;
use crate::invent::invent;
use crate::warnings::Warnings;
use crate::{Baseline, Latitude, Pin, Reason, pins, search};

/// Every wave size, those that tell the most apart first.
pub const WAVE_SIZES: [u32; 6] = [32, 4, 128, 8, 16, 64];

/// One pipeline at one wave size.
#[derive(Clone, Debug)]
pub struct Case {
    pub pipeline: Arc<Pipeline>,
    pub wave_size: u32,
    /// For the first module of a chain. Each later one gets far more than its predecessor used.
    pub fuel: u64,
    pub(crate) deadline: Option<Instant>,
    pub(crate) schedule: Schedule,
}

impl Case {
    pub(crate) fn settings(&self) -> Settings {
        let Self { wave_size, fuel, deadline, schedule, .. } = *self;
        Settings { fuel, stop_at_undefined_behaviour: true, deadline, schedule, ..Settings::new(wave_size) }
    }
}

/// How to try a shader.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Without one, inputs are invented.
    pub pipeline: Option<Arc<Pipeline>>,
    /// If empty: all that the shader allows, or one if it has no wave op.
    pub wave_sizes: Vec<u32>,
    pub seed: u64,
    /// What invented inputs are held to.
    pub pins: Vec<Pin>,
    /// How many invented inputs to keep at least, which also sets the budget of the search. More are kept where only
    /// they reach some code.
    pub inputs: usize,
    /// The fuel for each run of the first module, if not the usual.
    pub fuel: Option<u64>,
    pub latitude: Latitude,
    /// On the way to the last of the other modules, a pass gives up precision on purpose.
    pub may_lower_precision: bool,
    /// The last of the other modules is the only one that will be judged.
    pub is_one_step: bool,
    /// No run goes on past this. The search ends sooner, so that what it has found can be judged.
    pub deadline: Option<Instant>,
}

impl Default for Plan {
    fn default() -> Self {
        let (pipeline, wave_sizes, fuel, latitude, deadline) = Default::default();
        Self {
            pipeline,
            wave_sizes,
            seed: 0,
            pins: Vec::new(),
            inputs: 6,
            fuel,
            latitude,
            may_lower_precision: false,
            is_one_step: false,
            deadline,
        }
    }
}

impl Plan {
    /// Whether the search is a campaign's, which gains more from another program than from another input.
    pub(crate) fn is_brief(&self) -> bool {
        self.pipeline.is_none() && self.inputs <= 2
    }

    pub(crate) fn case(&self, pipeline: Arc<Pipeline>, wave_size: u32, usual_fuel: u64) -> Case {
        Case {
            pipeline,
            wave_size,
            fuel: self.fuel.unwrap_or(usual_fuel),
            deadline: self.deadline,
            schedule: Schedule::default(),
        }
    }

    /// The same plan with half of the time that is left.
    fn for_search(&self) -> Self {
        let halfway = |end: Instant| end - end.saturating_duration_since(Instant::now()) / 2;
        Self { deadline: self.deadline.map(halfway), ..self.clone() }
    }
}

/// The cases of a module with its runs, and what the runs showed of the shader itself.
#[derive(Default)]
pub(crate) struct Choice {
    pub kept: Vec<(Case, Trial)>,
    pub warnings: Warnings,
    pub searched: Option<usize>,
    pub is_cut_short: bool,
}

impl Baseline {
    /// Runs a module that has passed the verifier. `others` are what it will be compared with, as far as that is known:
    /// invented inputs suit them all, and the search is after one that tells the last of them from the module.
    pub fn new(module: Arc<Module>, others: &[&Module], plan: &Plan) -> Result<Self, PipelineError> {
        let modules: Vec<&Module> = [&*module].into_iter().chain(others.iter().copied()).collect();
        let own: Vec<Model> = modules.iter().map(|module| Model::of(module)).collect();
        let model = Model {
            latitude: plan.latitude,
            quad_tiles: own.iter().any(|model| model.quad_tiles),
            boolean_answers: own.iter().fold(0, |all, model| all | model.boolean_answers),
            digests: has_mark(&module, Marks::PRECISE),
            loop_limits: true,
            // Against a module that does not use Vulkan's model, only the resources that have marks are held to it.
            private_by_default: plan.latitude.contains(Latitude::OUTSIDE_COMPILER)
                && modules.iter().all(|module| module.entry.flags.contains(EntryFlags::VULKAN_MEMORY_MODEL)),
            ..Model::default()
        };
        let (program, sizes) = (Program::with_model(&module, model).map(Arc::new), wave_sizes(&modules, plan));
        let range = possible_wave_sizes(&module, plan);
        let facts = Arc::new(OnceLock::new());
        let Choice { kept, mut warnings, searched, is_cut_short } = match (&plan.pipeline, &program) {
            (None, Ok(program)) => {
                let facts = facts.get_or_init(|| program.facts(range, &pins::limits(&plan.pins, &module)));
                search::choose(search::Task {
                    modules: &modules,
                    program,
                    facts,
                    model,
                    plan: &plan.for_search(),
                    deadline: plan.deadline,
                    wave_sizes: &sizes,
                    range,
                })?
            }
            (None, Err(_)) => given(&module, &program, Arc::new(invent(&modules, plan.seed)), plan, &sizes[..1])?,
            (Some(pipeline), _) => given(&module, &program, pipeline.clone(), plan, &sizes)?,
        };
        if let Ok(program) = &program {
            warnings.of_wave_sizes(&module, program, &kept);
        }
        let (cases, trials) = kept.into_iter().unzip();
        let chosen = Arc::new(Chosen {
            cases,
            warnings: warnings.into_list(),
            searched,
            is_brief: plan.is_brief(),
            is_cut_short,
            wave_sizes: range,
            pins: if plan.pipeline.is_none() { plan.pins.clone() } else { Vec::new() },
        });
        Ok(Self { survey: Survey::of(&module), module, model, program, facts, chosen, trials })
    }
}

/// Runs one pipeline at each wave size.
fn given(
    module: &Module,
    program: &Result<Arc<Program>, Unsupported>,
    pipeline: Arc<Pipeline>,
    plan: &Plan,
    wave_sizes: &[u32],
) -> Result<Choice, PipelineError> {
    let (inputs, mut choice) = (Arc::new(bind(&pipeline, module)?), Choice::default());
    for &wave_size in wave_sizes {
        let case = plan.case(pipeline.clone(), wave_size, Settings::DEFAULT_FUEL);
        let run = program.as_ref().map_err(|why| Reason::Unsupported(why.0.clone())).and_then(|program| {
            let run = program.run(&inputs, &case.settings());
            choice.warnings.of_run(program, &run, wave_size);
            Reason::against(&run).map_or(Ok(Arc::new(run)), Err)
        });
        choice.kept.push((case, Trial { inputs: inputs.clone(), run }));
    }
    Ok(choice)
}

/// The least and the greatest size at which the shader is meant to run.
fn possible_wave_sizes(module: &Module, plan: &Plan) -> [u32; 2] {
    let asked = plan.wave_sizes.iter().min().zip(plan.wave_sizes.iter().max()).map(|(&least, &most)| [least, most]);
    asked.or(module.entry.wave_sizes.map(|range| [range.min, range.max])).unwrap_or([4, 128])
}

fn wave_sizes(modules: &[&Module], plan: &Plan) -> Vec<u32> {
    if !plan.wave_sizes.is_empty() {
        return plan.wave_sizes.clone();
    }
    let is_allowed =
        |size: &u32| modules[0].entry.wave_sizes.is_none_or(|range| (range.min..=range.max).contains(size));
    let depends_on_waves = |data: &InstData| {
        data.op.info().flags.contains(ShaderFlags::WAVE_OPS)
            || data.marks.contains(Marks::WAVE_SCOPE)
            || matches!(data.imm, Imm::Barrier(mode) if mode.contains(BarrierMode::WITHIN_WAVE))
    };
    let uses_waves = |function: &Function| function.all_insts().iter().any(|&inst| depends_on_waves(&function[inst]));
    let matters = modules.iter().flat_map(|module| module.functions.values()).any(uses_waves);
    WAVE_SIZES.into_iter().filter(is_allowed).take(if matters { WAVE_SIZES.len() } else { 1 }).collect()
}
