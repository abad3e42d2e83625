//! Searches for inputs that run all of a shader, and tell its two forms apart.
//!
//! It starts from invented pipelines and keeps each input that meets a new goal on either side (`goals`, `classes`).
//! For a goal that is still open it follows one thread that came close (`steer`), and solves for the inputs that
//! would take it there (`solver`, `invert`). In between it draws the numbers of an input again, keeping its way to the
//! code in which the sides differ. `keep` picks the few inputs on which every pass is then judged.
//!
//! Only `before` can rule an input out. Everything follows from the seed, and the budget is counted in steps.

mod classes;
mod expose;
mod goals;
mod invert;
mod keep;
mod moves;
mod solver;
mod steer;
mod trial;

use std::time::Instant;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use wavecheck_interp::engine::{Event, Facts, Model, Operation, Program, Threads};
use wavecheck_ir::Module;
use wavecheck_pipeline::PipelineError;

use self::classes::Purpose;
use self::goals::{Goal, Goals};
use self::keep::Feature;
use self::trial::Care;
use crate::baseline::Trial;
use crate::cases::Choice;
use crate::invent::{Inventor, STYLE_COUNT, Scale, Style};
use crate::{Case, Judgement, Latitude, Plan, Reason, contracts, pins};

/// The [`wavecheck_interp::engine::Run::effort`] for each input that is asked for: a base, and so much for each step.
const BASE_BUDGET: u64 = 800_000;
const BUDGET_PER_STEP: u64 = 400;
const MOST_BUDGET: u64 = 40_000_000;
/// Where the inputs are not run again after each of many passes, the search has that time too.
const ONE_STEP_FACTOR: u64 = 8;
/// A campaign's, after its first inputs. It is spent only while changed code has not run.
const BRIEF_BUDGET: u64 = 20_000;
/// With every goal met or given up, the search ends after this many fruitless inputs for each one asked for.
const PATIENCE: usize = 10;
/// The budget and the patience grow by these factors where a difference is likely: see [`Search::is_suspicious`].
const SUSPICIOUS_BUDGET: u64 = 3;
const SUSPICIOUS_PATIENCE: usize = 6;
const MOST_SUSPICIOUS_BUDGET: u64 = 56_000_000;

/// What to search for.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    /// `before`, then the others.
    pub modules: &'a [&'a Module],
    /// Those of `before`.
    pub program: &'a Program,
    pub facts: &'a Facts,
    pub model: Model,
    pub plan: &'a Plan,
    /// For the runs of the inputs that are kept.
    pub deadline: Option<Instant>,
    pub wave_sizes: &'a [u32],
    /// The least and the greatest wave size that there can be.
    pub range: [u32; 2],
}

/// One of the two forms of the shader.
struct Form<'a> {
    module: &'a Module,
    program: &'a Program,
    facts: &'a Facts,
    goals: Goals,
    /// Whether any input has run each segment.
    reached: Vec<bool>,
}

/// An input on which `before` is defined, and which showed something new.
struct Input {
    case: Case,
    style: Style,
    /// Its run of `before`, unless that was dropped to save memory.
    trial: Option<Trial>,
    effort: u64,
    /// For each form, some threads that ran each segment.
    visitors: Vec<Vec<Threads>>,
    /// The threads on whose outputs a wrong value could pass unnoticed.
    blurred: FxHashSet<u32>,
    /// A race may have spoiled what any thread wrote.
    is_racy: bool,
    features: Vec<Feature>,
    judgement: Judgement,
    is_start: bool,
}

struct Search<'a> {
    task: Task<'a>,
    inventor: &'a Inventor,
    forms: Vec<Form<'a>>,
    rng: Rng,
    inputs: Vec<Input>,
    features: FxHashSet<Feature>,
    /// The outputs of all inputs so far.
    ledger: Judgement,
    budget: u64,
    spent: u64,
    spent_on_roundings: u64,
    tried: usize,
    /// The input that shows a finding.
    witness: Option<usize>,
    /// The first few inputs that proved nothing, and why.
    failures: Vec<(Case, Trial)>,
    /// What went wrong on inputs that an application might give.
    mishaps: Vec<(Event, Case)>,
    warnings: crate::warnings::Warnings,
    is_cut_short: bool,
}

pub(crate) fn choose(task: Task) -> Result<Choice, PipelineError> {
    let before = task.modules[0];
    // Our passes keep the interface, so a campaign learns too little from tracing what they leave.
    let is_own_campaign = task.plan.is_brief() && task.plan.latitude.is_empty() && !task.plan.is_one_step;
    let mut inventor = Inventor::new(if is_own_campaign { &task.modules[..1] } else { task.modules });
    if task.plan.latitude.contains(Latitude::DEVICE) {
        inventor.suit_a_device();
    }
    inventor.set_pins(&task.plan.pins);
    let last = task.modules[1..].last().filter(|&last| contracts::entry_change(before, last).is_none());
    let other = last.and_then(|&last| {
        Some((last, Program::with_model(last, Model { loop_limits: task.plan.is_one_step, ..task.model }).ok()?))
    });
    let facts =
        other.as_ref().map(|(module, program)| program.facts(task.range, &pins::limits(&task.plan.pins, module)));
    let other = other.as_ref().zip(facts.as_ref()).map(|((module, program), facts)| (*module, program, facts));
    let mut search = Search::new(task, &inventor, other);
    search.start()?;
    if search.is_brief() {
        search.budget = search.spent + BRIEF_BUDGET;
    }
    search.explore(PATIENCE);
    if search.is_suspicious() {
        let most = MOST_SUSPICIOUS_BUDGET.saturating_mul(task.plan.inputs as u64);
        search.budget = search.budget.saturating_mul(SUSPICIOUS_BUDGET).min(most);
        // There are more inputs to start from by now.
        search.forms.iter_mut().for_each(|form| form.goals.retry_changed());
        search.explore(SUSPICIOUS_PATIENCE * PATIENCE);
    }
    search.conclude()
}

impl<'a> Search<'a> {
    fn new(task: Task<'a>, inventor: &'a Inventor, other: Option<(&'a Module, &'a Program, &'a Facts)>) -> Self {
        let is_brief = task.plan.is_brief();
        let wanted = |goal: &Goal, _: &Operation| {
            !is_brief || goal.purpose == Purpose::Arm && (goal.is_changed || other.is_none())
        };
        let form = |(module, program, facts): (_, _, &'a Facts), theirs| Form {
            module,
            program,
            facts,
            goals: Goals::new(program, facts, theirs, wanted),
            reached: vec![false; facts.live.len()],
        };
        let mut forms = vec![form((task.modules[0], task.program, task.facts), other.map(|other| other.2))];
        forms.extend(other.map(|other| form(other, Some(task.facts))));
        let factor = if task.plan.is_one_step { ONE_STEP_FACTOR } else { 1 };
        let each = (factor * (BASE_BUDGET + BUDGET_PER_STEP * task.program.step_count())).min(MOST_BUDGET);
        let (inputs, features, ledger, failures, mishaps, warnings) = Default::default();
        Self {
            task,
            inventor,
            forms,
            rng: Rng::with_seed(!task.plan.seed),
            inputs,
            features,
            ledger,
            budget: each.saturating_mul(task.plan.inputs.max(1) as u64),
            spent: 0,
            spent_on_roundings: 0,
            tried: 0,
            witness: None,
            failures,
            mishaps,
            warnings,
            is_cut_short: false,
        }
    }

    fn is_brief(&self) -> bool {
        self.task.plan.is_brief()
    }

    fn is_over(&self) -> bool {
        self.witness.is_some() || self.is_cut_short
    }

    /// Tries invented pipelines, one of each style if they are cheap.
    fn start(&mut self) -> Result<(), PipelineError> {
        let Task { plan, wave_sizes, .. } = self.task;
        let wanted = if self.is_brief() { plan.inputs.max(1) } else { plan.inputs.max(STYLE_COUNT as usize) };
        // With fewer inputs than wave sizes, the seed decides which sizes a shader meets.
        let first_size = if wanted < wave_sizes.len() && plan.wave_sizes.is_empty() { plan.seed as usize } else { 0 };
        for attempt in 0..4 * wanted {
            let is_telling = |input: &&Input| !self.is_brief() || input.is_telling();
            let is_enough = self.inputs.iter().filter(is_telling).count() >= wanted
                || !self.inputs.is_empty() && self.spent > self.budget / 3;
            let is_hopeless = self.inputs.is_empty() && self.spent > 2 * self.budget;
            if is_enough || is_hopeless || self.is_over() {
                break;
            }
            // One group says what a run costs. Several may also be more than the shader was written for.
            let is_cheap = self.inputs.first().is_some_and(|first| first.effort < self.budget / 64);
            let scale = if attempt == 1 || is_cheap || self.is_brief() { Scale::Usual } else { Scale::Small };
            let draft = self.inventor.draft(plan.seed.wrapping_add(attempt as u64), scale);
            // A size at which the shader is undefined must not keep the others from being tried.
            let turn = if self.inputs.is_empty() { attempt / 2 } else { attempt };
            self.try_draft(draft, wave_sizes[first_size.wrapping_add(turn) % wave_sizes.len()], Care::Start)?;
        }
        // The shader may only be slow.
        let is_slow = |failure: &(Case, Trial)| matches!(failure.1.run, Err(Reason::OutOfFuel));
        if self.inputs.is_empty() && !self.is_over() && self.failures.iter().any(is_slow) {
            self.try_draft(self.inventor.draft(plan.seed, Scale::Small), wave_sizes[0], Care::Patient)?;
        }
        if !self.is_brief() || !plan.wave_sizes.is_empty() {
            self.try_wave_sizes()?;
        }
        Ok(())
    }

    /// Runs the first input at every size not yet tried, and at one more so that sizes can be compared.
    fn try_wave_sizes(&mut self) -> Result<(), PipelineError> {
        let Some(&Input { case: ref first, style, .. }) = self.inputs.first() else { return Ok(()) };
        let (first, sizes) = (first.clone(), self.task.wave_sizes);
        let second = sizes.iter().find(|&&size| size != first.wave_size);
        for size in sizes {
            if !self.is_over()
                && (Some(size) == second || self.inputs.iter().all(|input| input.case.wave_size != *size))
            {
                let mut case = first.clone();
                case.wave_size = *size;
                self.try_case(case, style, Care::Start)?;
            }
        }
        Ok(())
    }

    /// Whether the only two forms have other code from one front end, as after an edit, or gave bits that could not
    /// be judged.
    fn is_suspicious(&self) -> bool {
        let plan = self.task.plan;
        let is_edited =
            plan.latitude.is_empty() && self.forms.iter().any(|form| !form.goals.changed_segments.is_empty());
        let is_unresolved = self.ledger.outputs.values().any(|output| output.count.is_unresolved());
        plan.is_one_step && !self.is_brief() && self.forms.len() == 2 && (is_edited || is_unresolved)
    }

    fn explore(&mut self, patience: usize) {
        let (mut fruitless, mut shaking) = (0, 0);
        while !self.inputs.is_empty() && !self.is_over() && self.spent < self.budget {
            let (goal, spent, inputs) = (self.next_goal(), self.spent, self.inputs.len());
            match goal {
                // A third of the budget goes to chance, which sees what goals do not.
                Some((form, goal)) if self.is_brief() || shaking > self.spent / 3 => self.pursue(form, goal),
                None if self.is_brief() || fruitless >= patience * self.task.plan.inputs => break,
                _ => {
                    self.shake();
                    shaking += self.spent - spent + 1;
                    fruitless += usize::from(goal.is_none());
                }
            }
            fruitless *= usize::from(self.inputs.len() == inputs);
        }
    }

    /// The form and the index of the goal whose turn it is, among those in code that has run.
    fn next_goal(&mut self) -> Option<(usize, usize)> {
        let turns = self.forms.iter().enumerate().flat_map(|(at, form)| {
            let is_near = |goal: &Goal| form.reached[form.facts.operations[goal.operation].segment as usize];
            form.goals
                .all
                .iter()
                .enumerate()
                .filter_map(move |(index, goal)| Some((goal.turn().filter(|_| is_near(goal))?, at, index)))
        });
        self.spent += self.forms.iter().map(|form| form.goals.all.len() as u64 / 8).sum::<u64>();
        turns.min().map(|(_, form, index)| (form, index))
    }
}

impl Input {
    /// Whether nearly all that it writes can be compared.
    fn is_telling(&self) -> bool {
        let spoiled: u64 = self.judgement.outputs.values().map(|output| output.count.spoiled).sum();
        self.judgement.compared > 0 && 20 * self.judgement.compared >= 19 * (self.judgement.written + spoiled)
    }
}
