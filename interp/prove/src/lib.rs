//! Proves that one module refines another on all inputs, or finds an input on which it may not.
//!
//! Both sides run on symbols (`eval`) into one graph of terms (`term`), where what they share is one term. What is
//! left to show is a list of `goals`, which `decide` puts to an SMT solver. The solver is the caller's, and so is
//! the last word on a counterexample.

mod answer;
mod decide;
mod eval;
mod goals;
mod term;

use std::time::{Duration, Instant};

use wavecheck_interp::engine::Model;
use wavecheck_ir::{FuncId, Inst, Module};
use wavecheck_oracle::Side;
use wavecheck_pipeline::Pipeline;

pub use answer::{Answer, Concern, Obstacle, Unproved};
pub use decide::{Evaluation, Solver, SolverError};
pub use term::Algebra;

use decide::Prover;
use eval::{Atomics, World};
use goals::Problem;
use term::Graph;

/// Most loops end within so many iterations, and unrolling them further only makes work.
const FIRST_UNROLL: u32 = 4;

/// A module that has passed the verifier, and the model under which the interpreter runs it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub module: &'a Module,
    pub model: Model,
}

/// What a counterexample may change in the pipeline, besides its data. A proof covers all of it either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizes {
    /// Nothing: they are the user's.
    Fixed,
    /// Buffers may be longer, and there may be other groups.
    Free,
}

/// How far to look.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    /// It says which memory each resource stands for, and is what a counterexample is made from.
    pub pipeline: &'a Pipeline,
    pub sizes: Sizes,
    /// A power of two from 4 to 128.
    pub wave_size: u32,
    /// The most iterations of a loop whose count depends on the inputs.
    pub unroll: u32,
    pub time: Duration,
    pub algebra: Algebra,
    pub solver: &'a dyn Solver,
}

/// Is given a pipeline on which the sides may differ, and says whether they do.
pub type Confirm<'a> = &'a mut dyn FnMut(Pipeline) -> bool;

impl Task<'_> {
    fn world(&self, sides: [Subject; 2]) -> Result<World, Unproved> {
        let now = Instant::now();
        let deadline = now.checked_add(self.time).unwrap_or(now + Duration::from_secs(u32::MAX.into()));
        Ok(World::new(sides, self.pipeline, self.wave_size, deadline)?)
    }

    /// Whether `after` refines `before`. Their declarations are the oracle's to compare.
    pub fn prove(&self, before: Subject, after: Subject, confirm: Confirm) -> Answer {
        let is_same = after.module.has_code_of(before.module) && after.module.precision == before.module.precision;
        if is_same && (before.model.loop_limits || !after.model.loop_limits) {
            return Answer::Proved;
        }
        self.attempt(before, after, confirm).unwrap_or_else(Answer::Unproved)
    }

    fn attempt(&self, before: Subject, after: Subject, confirm: Confirm) -> Result<Answer, Unproved> {
        let mut world = self.world([before, after])?;
        let mut unroll = self.unroll.min(FIRST_UNROLL);
        loop {
            world.restart(unroll);
            let mut graph = Graph::new(self.algebra);
            let new = eval::run(&mut graph, &mut world, after.module, Side::After)?;
            let old = eval::run(&mut graph, &mut world, before.module, Side::Before)?;
            let mut problem = Problem::of(&mut graph, &world, &old, &new)?;
            let mut prover = Prover::new(self, graph, &world);
            if unroll == self.unroll || prover.ends_loops(&mut problem)? {
                return prover.decide(problem, confirm);
            }
            unroll = self.unroll;
        }
    }

    /// Pipelines on which a module runs these instructions, for as many of them as can be found in the time.
    pub fn reach(&self, subject: Subject, targets: &[(FuncId, Inst)]) -> Result<Vec<Pipeline>, Unproved> {
        let mut world = self.world([subject; 2])?;
        world.restart(self.unroll.min(FIRST_UNROLL));
        world.watched = targets.into();
        world.atomics = Atomics::InOrder;
        let mut graph = Graph::new(self.algebra);
        let effects = eval::run(&mut graph, &mut world, subject.module, Side::Before)?;
        let problems = targets.iter().map(|target| Problem::of_reaching(&effects, target));
        Prover::new(self, graph, &world).satisfy(problems.collect())
    }

    /// Runs a module on symbols, and then gives those the pipeline's values: what the first group or wave leaves.
    /// The interpreter must agree.
    pub fn evaluate(&self, subject: Subject) -> Result<Evaluation, Unproved> {
        let mut world = self.world([subject; 2])?;
        world.restart(self.unroll);
        world.atomics = Atomics::InOrder;
        let mut graph = Graph::new(self.algebra);
        // Only `before` takes liberties with floats.
        let effects = eval::run(&mut graph, &mut world, subject.module, Side::After)?;
        Evaluation::of(&graph, &world, &effects)
    }
}
