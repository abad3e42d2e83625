//! The oracle: decides whether one module refines another.
//!
//! `after` may be more defined than `before`, never less. What could not be compared is never counted as equal, and an
//! input on which `before` is undefined proves nothing.

mod cases;
mod cell;
mod compare;
mod explain;
mod features;
mod marks;
mod mesh;
mod outputs;
mod precision;
mod warnings;

use std::collections::BTreeSet;
use std::sync::Arc;

use wavecheck_ir::{Loc, Marks, Module, Precision, ShaderFlags, Space};

pub use cases::{Case, Plan, WAVE_SIZES};
pub use outputs::Picture;
pub use warnings::Warning;

use crate::bind::bind;
pub use crate::engine::Latitude;
use crate::engine::{Ending, Mask, Memory, Model, Program, Run, Settings, Unsupported};
use crate::inputs::Inputs;
use crate::pipeline::PipelineError;

/// What sort of thing a compiler broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// Another defined output, or another side effect.
    Value,
    /// Another result because an op ran with other lanes, or a barrier diverged.
    Convergence,
    /// A precise result has other bits, or is left free to.
    Precision,
    /// A second call site of an op that may have one, or a breach of its dominance rule.
    Duplication,
    /// New undefined behaviour, a new race, or an undefined output.
    Undefined,
    /// It does not finish on far more fuel.
    Termination,
    /// A lost mark, or shader flags that the code contradicts.
    Contract,
    /// It fails the verifier, or an outside validator.
    Invalid,
    /// The pass panicked or hung.
    Crash,
}

/// An op that ran with other lanes than before.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneChange {
    pub op: String,
    /// In `after`.
    pub loc: Loc,
    /// In `before`.
    pub source: Loc,
    pub before: Mask,
    pub after: Mask,
}

/// Which module a source place belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: Kind,
    pub message: String,
    /// The index of the case that shows it; `None` if the code alone does.
    pub case: Option<usize>,
    /// Counted over the whole launch, group after group.
    pub thread: Option<u32>,
    pub lane: Option<u32>,
    pub place: Option<(Side, Loc)>,
    /// Before and after.
    pub values: Option<[String; 2]>,
    pub lanes: Option<LaneChange>,
    /// The lanes of the thread's wave whose outputs differ.
    pub differing: Mask,
}

impl Finding {
    fn new(kind: Kind, message: impl Into<String>) -> Self {
        let (case, thread, lane, place, values, lanes, differing) = Default::default();
        Self { kind, message: message.into(), case, thread, lane, place, values, lanes, differing }
    }

    fn at(self, side: Side, loc: Loc) -> Self {
        Self { place: (loc.line != 0).then_some((side, loc)).or(self.place), ..self }
    }
}

/// What `after` is allowed, and what it is held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// `after` is `before` as a pass left it, so origins match, and marks and features are held to.
    pub is_own_pass: bool,
    /// The pass gives up precision on purpose.
    pub may_lower_precision: bool,
    /// The pass makes the shader need new features on purpose.
    pub may_add_features: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// At most one of each kind, what a run showed first.
    pub findings: Vec<Finding>,
    /// Scalars of output that either side wrote, over all cases. A case that proves nothing counts as one at least.
    pub written: u64,
    pub compared: u64,
    /// Why the rest were not compared.
    pub reasons: BTreeSet<String>,
}

impl Judgement {
    /// The share of the output that was compared: 1 if there was none.
    pub fn share(&self) -> f64 {
        if self.written == 0 { 1.0 } else { self.compared as f64 / self.written as f64 }
    }

    /// Takes in the judgement of another case.
    pub fn extend(&mut self, other: Self) {
        other.findings.into_iter().for_each(|finding| self.add(finding));
        self.written += other.written;
        self.compared += other.compared;
        self.reasons.extend(other.reasons);
    }

    fn add(&mut self, finding: Finding) {
        if self.findings.iter().all(|earlier| earlier.kind != finding.kind) {
            self.findings.push(finding);
        }
    }

    fn skip(&mut self, scalars: u64, reason: String) {
        self.written += scalars.max(1);
        self.reasons.insert(reason);
    }
}

/// What the static rules need to know about a module, gathered in one walk and kept for the next pass.
#[derive(Default)]
struct Survey {
    marking: marks::Marking,
    needs: ShaderFlags,
}

impl Survey {
    fn of(module: &Module) -> Arc<Self> {
        let mut survey = Self::default();
        for id in module.reachable_functions() {
            let function = &module.functions[id];
            function.walk(function.body, &mut |inst| {
                survey.marking.add(function, &function[inst]);
                survey.needs |= features::needed_by(module, function, &function[inst]);
            });
        }
        Arc::new(survey)
    }
}

/// One case as one module ran it.
#[derive(Clone)]
struct Trial {
    inputs: Arc<Inputs>,
    /// Or why there is no run that proves anything.
    run: Result<Arc<Run>, String>,
}

/// A module with its runs, ready to be the `before` of any number of judgements.
#[derive(Clone)]
pub struct Baseline {
    module: Arc<Module>,
    survey: Arc<Survey>,
    model: Model,
    program: Result<Arc<Program>, Unsupported>,
    cases: Arc<[Case]>,
    /// One for each case.
    trials: Vec<Trial>,
    /// Those of the first module of a chain.
    warnings: Arc<[Warning]>,
}

const OUT_OF_FUEL: &str = "the shader does not finish within its fuel";
const UNMARKED_DIVERGENCE: &str = "lanes of one wave use different resources without NonUniformResourceIndex";

/// Why a run proves nothing, if it does not.
fn defect(run: &Run) -> Option<String> {
    match (run.undefined_behaviour(), &run.ending) {
        (Some(event), _) => Some(format!("the shader has undefined behaviour: {}", event.message)),
        (_, Ending::OutOfFuel) => Some(OUT_OF_FUEL.into()),
        (_, Ending::Unsupported(what)) => Some(what.clone()),
        (_, Ending::Finished | Ending::Stopped) => None,
    }
}

fn has_mark(module: &Module, mark: Marks) -> bool {
    let in_function = |function: &wavecheck_ir::Function| {
        function.all_insts().iter().any(|&inst| function[inst].marks.contains(mark))
    };
    module.globals.values().any(|global| global.marks.contains(mark)) || module.functions.values().any(in_function)
}

impl Case {
    fn settings(&self) -> Settings {
        Settings { wave_size: self.wave_size, fuel: self.fuel, stop_at_undefined_behaviour: true, trace: false }
    }
}

impl Baseline {
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Whether the shader finishes one case without undefined behaviour.
    pub fn is_defined(&self, case: usize) -> bool {
        self.trials[case].run.is_ok()
    }

    /// The stage or the limit for which the model does not even start the module, on any case.
    pub fn refusal(&self) -> Option<&str> {
        let limit = |trial| match trial {
            &Trial { run: Err(ref reason), .. } if Ending::names_a_limit(reason) => Some(reason.as_str()),
            _ => None,
        };
        match &self.program {
            Err(Unsupported(reason)) => Some(reason),
            Ok(_) => self.trials.iter().map(limit).reduce(Option::and)?,
        }
    }

    /// What is wrong with the shader itself.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The share of the module's instructions that some case ran.
    pub fn coverage(&self) -> f64 {
        let runs = self.trials.iter().filter_map(|trial| trial.run.as_deref().ok());
        self.program.as_ref().map_or(0.0, |program| program.coverage(runs))
    }

    /// What a pixel shader drew in one case.
    pub fn picture(&self, case: usize) -> Option<Picture> {
        outputs::picture(&self.module, self.trials.get(case)?.run.as_ref().ok()?)
    }

    /// How much could be compared if nothing changed.
    pub fn judge_unchanged(&self) -> Judgement {
        let mut judgement = Judgement::default();
        for trial in &self.trials {
            match &trial.run {
                Ok(run) => compare::with_itself(&self.module, run).add_to(&mut judgement),
                Err(reason) => judgement.skip(1, reason.clone()),
            }
        }
        judgement
    }

    /// Judges a module that has passed the verifier, and gives it back as the baseline for the next pass.
    pub fn judge(&self, after: Arc<Module>, rules: Rules) -> Result<(Judgement, Self), PipelineError> {
        let (before, mut judgement) = (&*self.module, Judgement::default());
        if rules.is_own_pass && runs_alike(before, &after) {
            let next = Self { module: after, ..self.clone() };
            return Ok((self.with_static_rules(self.judge_unchanged(), &next, rules), next));
        }

        // Until marks are propagated, and across compilers, only what the ops computed can show a lost mark.
        let digests = self.model.digests && (!rules.is_own_pass || before.precision == Precision::Pending);
        let model = Model { digests, ..self.model };
        let program = Program::with_model(&after, model).map(Arc::new);
        let (survey, cases, warnings) = (Survey::of(&after), self.cases.clone(), self.warnings.clone());
        let mut next = Self { module: after, survey, model, program, cases, trials: Vec::new(), warnings };

        let same_interface = rules.is_own_pass && has_same_interface(before, &next.module);
        if let Some(finding) = marks::entry_change(before, &next.module) {
            judgement.add(finding);
            next.trials = self
                .trials
                .iter()
                .map(|trial| Trial { run: Err("the entry points differ".into()), ..trial.clone() })
                .collect();
            return Ok((judgement, next));
        }
        for (index, (case, trial)) in self.cases.iter().zip(&self.trials).enumerate() {
            let inputs =
                if same_interface { trial.inputs.clone() } else { Arc::new(bind(&case.pipeline, &next.module)?) };
            let run = match (&trial.run, &self.program, &next.program) {
                (Ok(run), Ok(old), Ok(new)) => {
                    let before = compare::Subject { module: before, program: old, inputs: &trial.inputs };
                    let after = compare::Subject { module: &next.module, program: new, inputs: &inputs };
                    compare::Comparison { before, after, rules, case, index, model }.judge(run, &mut judgement)
                }
                (Err(reason), ..) | (_, Err(Unsupported(reason)), _) | (.., Err(Unsupported(reason))) => {
                    judgement.skip(1, reason.clone());
                    Err(reason.clone())
                }
            };
            next.trials.push(Trial { inputs, run });
        }
        Ok((self.with_static_rules(judgement, &next, rules), next))
    }

    /// Adds what the code alone shows.
    fn with_static_rules(&self, mut judgement: Judgement, next: &Self, rules: Rules) -> Judgement {
        let (before, after) = (&self.module, &next.module);
        let of_code = [
            mesh::check(before, after),
            marks::check(before, after, [&self.survey.marking, &next.survey.marking], rules),
            features::check(before, after, [self.survey.needs, next.survey.needs], rules),
        ];
        of_code.into_iter().flatten().for_each(|finding| judgement.add(finding));
        judgement
    }

    /// Judges the buffers that a device or another engine left after one case, in the order of [`bind`]'s.
    pub fn judge_buffers(&self, case: usize, buffers: Vec<Vec<u8>>) -> Judgement {
        let mut judgement = Judgement::default();
        if let Some((comparison, run)) = self.with_itself(case, &mut judgement) {
            comparison.judge_memories(run, observed(comparison.before.inputs, buffers), &mut judgement);
        }
        judgement
    }

    /// Has another engine run one case, if that proves anything, and judges its buffers and stage outputs bit for bit.
    /// Fails if it does not finish.
    pub fn judge_engine(&self, case: usize, engine: impl FnOnce(&Inputs) -> Run) -> Result<Judgement, Ending> {
        let mut judgement = Judgement::default();
        if let Some((comparison, run)) = self.with_itself(case, &mut judgement) {
            let mut other = engine(comparison.before.inputs);
            if other.ending != Ending::Finished {
                return Err(other.ending);
            }
            let buffers = other.memories.iter().map(|memory| memory.bytes().to_vec()).collect();
            other.memories = observed(comparison.before.inputs, buffers);
            comparison.judge_exactly(run, &other, &mut judgement);
        }
        Ok(judgement)
    }

    /// One case with this module on both sides, and its run. If there is none, the judgement is told why.
    fn with_itself(&self, index: usize, judgement: &mut Judgement) -> Option<(compare::Comparison<'_>, &Run)> {
        let (trial, case) = (&self.trials[index], &self.cases[index]);
        match (&trial.run, &self.program) {
            (Ok(run), Ok(program)) => {
                let subject = compare::Subject { module: &self.module, program, inputs: &trial.inputs };
                let (rules, model) = (Rules::default(), self.model);
                Some((compare::Comparison { before: subject, after: subject, rules, case, index, model }, run))
            }
            (Err(reason), _) | (_, Err(Unsupported(reason))) => {
                judgement.skip(1, reason.clone());
                None
            }
        }
    }
}

/// The memories of a run that started from `inputs` and left these bytes.
fn observed(inputs: &Inputs, buffers: Vec<Vec<u8>>) -> Vec<Memory> {
    let both = inputs.buffers.iter().zip(buffers);
    both.map(|(buffer, bytes)| Memory::observed(buffer.name.clone(), &buffer.bytes, bytes)).collect()
}

/// Whether what was bound for a module also serves what a pass made of it.
fn has_same_interface(before: &Module, after: &Module) -> bool {
    let is_input = |(_, global): &(_, &wavecheck_ir::Global)| global.space == Space::Input;
    before.resources == after.resources
        && before.globals.iter().filter(is_input).eq(after.globals.iter().filter(is_input))
}

/// Whether two modules differ only in what no run depends on, as after a pass that declares shader flags.
fn runs_alike(before: &Module, after: &Module) -> bool {
    after.has_code_of(before) && (before.precision == after.precision || !has_mark(before, Marks::PRECISE))
}
