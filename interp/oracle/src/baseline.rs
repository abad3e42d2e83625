//! A module with its runs, against which another is judged.

use std::sync::{Arc, OnceLock};

use wavecheck_interp::engine::{Ending, Facts, Memory, Model, Program, Run, Unsupported};
use wavecheck_interp::inputs::Inputs;
use wavecheck_ir::{Marks, Module, Precision, ShaderFlags, Space};
use wavecheck_pipeline::PipelineError;

use crate::bind::bind;
use crate::{Case, Judgement, Kind, Picture, Reason, Warning, compare, contracts, features, marks, mesh, pictures};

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

/// What the static rules need to know about a module, gathered in one walk and kept for the next pass.
#[derive(Default)]
pub(crate) struct Survey {
    marking: marks::Marking,
    needs: ShaderFlags,
}

impl Survey {
    pub fn of(module: &Module) -> Arc<Self> {
        let mut survey = Self::default();
        for id in module.reachable_functions() {
            let function = &module.functions[id];
            function.walk(function.body, &mut |inst| {
                survey.marking.add(&module.types, function, &function[inst]);
                survey.needs |= features::needed_by(module, function, &function[inst]);
            });
        }
        Arc::new(survey)
    }
}

/// One case as one module ran it.
#[derive(Clone)]
pub(crate) struct Trial {
    pub inputs: Arc<Inputs>,
    /// Or why there is no run that proves anything.
    pub run: Result<Arc<Run>, Reason>,
}

/// A module with its runs, ready to be the `before` of any number of judgements.
#[derive(Clone)]
pub struct Baseline {
    pub(crate) module: Arc<Module>,
    pub(crate) survey: Arc<Survey>,
    pub(crate) model: Model,
    pub(crate) program: Result<Arc<Program>, Unsupported>,
    pub(crate) facts: Arc<OnceLock<Facts>>,
    pub(crate) chosen: Arc<Chosen>,
    /// One for each case.
    pub(crate) trials: Vec<Trial>,
}

/// What was settled with the first module of a chain.
pub(crate) struct Chosen {
    pub cases: Vec<Case>,
    pub warnings: Vec<Warning>,
    /// How many inputs the search ran; `None` if they were given.
    pub searched: Option<usize>,
    /// So few were asked for that what they did not show means little.
    pub is_brief: bool,
    /// Whether the search stopped at its deadline, and not at the end of its budget.
    pub is_cut_short: bool,
    /// The least and the greatest.
    pub wave_sizes: [u32; 2],
    pub pins: Vec<crate::Pin>,
}

pub(crate) fn has_mark(module: &Module, mark: Marks) -> bool {
    let in_function = |function: &wavecheck_ir::Function| {
        function.all_insts().iter().any(|&inst| function[inst].marks.contains(mark))
    };
    module.globals.values().any(|global| global.marks.contains(mark)) || module.functions.values().any(in_function)
}

impl Baseline {
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    pub fn cases(&self) -> &[Case] {
        &self.chosen.cases
    }

    /// Whether the shader finishes one case without undefined behaviour.
    pub fn is_defined(&self, case: usize) -> bool {
        self.trials[case].run.is_ok()
    }

    /// The stage or the limit for which the model does not even start the module, on any case.
    pub fn refusal(&self) -> Option<&str> {
        let limit = |trial| match trial {
            &Trial { run: Err(Reason::TooLarge(ref limit)), .. } => Some(limit.as_str()),
            _ => None,
        };
        match &self.program {
            Err(Unsupported(reason)) => Some(reason),
            Ok(_) => self.trials.iter().map(limit).reduce(Option::and)?,
        }
    }

    /// What is wrong with the shader itself.
    pub fn warnings(&self) -> &[Warning] {
        &self.chosen.warnings
    }

    /// How many inputs the search ran, of which the cases are the most telling; `None` if the inputs were given.
    pub fn searched(&self) -> Option<usize> {
        self.chosen.searched
    }

    /// Whether the search was a campaign's, which asks for few inputs.
    pub fn is_brief(&self) -> bool {
        self.chosen.is_brief
    }

    /// Whether the search stopped for lack of time.
    pub fn is_cut_short(&self) -> bool {
        self.chosen.is_cut_short
    }

    /// One side of a case, and its run, if that proves anything.
    pub(crate) fn subject(&self, case: usize) -> Result<(compare::Subject<'_>, &Run), Reason> {
        let program = self.program.as_ref().map_err(|unsupported| Reason::Unsupported(unsupported.0.clone()))?;
        let Trial { inputs, run } = &self.trials[case];
        Ok((compare::Subject { module: &self.module, program, inputs }, run.as_ref().map_err(Reason::clone)?))
    }

    /// The image that is one of a case's memories, as the run left it; or else what a pixel shader drew.
    pub fn picture(&self, case: usize, memory: Option<usize>) -> Option<Picture> {
        let (subject, run) = self.subject(case).ok()?;
        match memory {
            Some(memory) => pictures::of_image(subject.inputs, run, memory),
            None => pictures::of_target(&self.module, run),
        }
    }

    /// Judges a module that has passed the verifier, and gives it back as the baseline for the next pass.
    pub fn judge(&self, after: Arc<Module>, rules: Rules) -> Result<(Judgement, Self), PipelineError> {
        let (before, mut judgement) = (&*self.module, Judgement::default());
        if rules.is_own_pass && runs_alike(before, &after) {
            let next = Self { module: after, ..self.clone() };
            return Ok((self.with_static_rules(judgement, &next, rules), next));
        }

        // Until marks are propagated, and across compilers, only what the ops computed can show a lost mark.
        let digests = self.model.digests && (!rules.is_own_pass || before.precision == Precision::Pending);
        let model = Model { digests, loop_limits: !rules.is_own_pass, ..self.model };
        let program = Program::with_model(&after, model).map(Arc::new);
        let (survey, chosen, facts) = (Survey::of(&after), self.chosen.clone(), Arc::default());
        let mut next = Self { module: after, survey, model, program, facts, chosen, trials: Vec::new() };

        let same_interface = rules.is_own_pass && has_same_interface(before, &next.module);
        if let Some(finding) = contracts::entry_change(before, &next.module) {
            judgement.add(finding);
            next.trials =
                self.trials.iter().map(|trial| Trial { run: Err(Reason::OtherEntry), ..trial.clone() }).collect();
            return Ok((judgement, next));
        }
        for (index, (case, trial)) in self.cases().iter().zip(&self.trials).enumerate() {
            let inputs =
                if same_interface { trial.inputs.clone() } else { Arc::new(bind(&case.pipeline, &next.module)?) };
            let program = next.program.as_ref().map_err(|unsupported| Reason::Unsupported(unsupported.0.clone()));
            let run = match self.subject(index).and_then(|before| Ok((before, program?))) {
                Ok(((before, run), program)) => {
                    let after = compare::Subject { module: &next.module, program, inputs: &inputs };
                    let comparison =
                        compare::Comparison { before, after, rules, case, index, model, may_round_again: true };
                    let other = program.run(&inputs, &comparison.settings_after(run));
                    comparison.judge(run, &other, &mut judgement).map(|_| Arc::new(other))
                }
                Err(reason) => {
                    judgement.skip(1, reason.clone());
                    Err(reason)
                }
            };
            next.trials.push(Trial { inputs, run });
        }
        Ok((self.with_static_rules(judgement, &next, rules), next))
    }

    /// Adds what the code alone shows.
    fn with_static_rules(&self, mut judgement: Judgement, next: &Self, rules: Rules) -> Judgement {
        let (before, after) = (&self.module, &next.module);
        let markings = [&self.survey.marking, &next.survey.marking];
        let of_code = [
            mesh::check(before, after),
            rules.is_own_pass.then(|| marks::lost_mark(before, markings)).flatten(),
            rules.is_own_pass.then(|| marks::newly_relaxed(markings, rules)).flatten(),
            contracts::check(before, after, rules),
            features::check(before, after, [self.survey.needs, next.survey.needs], rules),
        ];
        let values = judgement.findings.iter_mut().filter(|finding| finding.kind == Kind::Value);
        values.for_each(|finding| {
            finding.message.extend(contracts::other_layout(before, after).map(|layout| format!("; {layout}")))
        });
        of_code.into_iter().flatten().for_each(|finding| judgement.add(finding));
        judgement
    }

    /// Judges the memories and the outputs that a device left after one case.
    pub fn judge_device(&self, case: usize, left: &Run) -> Judgement {
        let mut judgement = Judgement::default();
        if let Some((comparison, run)) = self.with_itself(case, &mut judgement) {
            // A device reports no bound, but its own order of evaluation has one like ours.
            comparison.judge_observed(run, left, |[own, _]| [own, 4.0 * own], &mut judgement);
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
            for (memory, given) in other.memories.iter_mut().zip(&comparison.before.inputs.buffers) {
                *memory = Memory::observed(given.name.clone(), &given.bytes, memory.bytes().to_vec());
            }
            // Another engine evaluates every op as written, so no error bound excuses it.
            comparison.judge_observed(run, &other, |[_, other]| [0.0, other], &mut judgement);
        }
        Ok(judgement)
    }

    /// One case with this module on both sides, and its run. If there is none, the judgement is told why.
    fn with_itself(&self, index: usize, judgement: &mut Judgement) -> Option<(compare::Comparison<'_>, &Run)> {
        let (subject, run) = self.subject(index).map_err(|reason| judgement.skip(1, reason)).ok()?;
        let (rules, case, model) = (Rules::default(), &self.cases()[index], self.model);
        Some((
            compare::Comparison { before: subject, after: subject, rules, case, index, model, may_round_again: false },
            run,
        ))
    }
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
