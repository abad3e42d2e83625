//! Decides what to ask of one thread's tape: goals to meet, and faults to mend.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use wavecheck_interp::engine::{Formula, NodeId, Operation, Role, Source, StepIndex, Visit};
use wavecheck_ir::Scalar;

use super::classes::{Failure, Purpose, domain};
use super::goals::Goal;
use super::invert::{is_comparison, number, plausible};
use super::solver::{Solver, Want};

/// How many values that are in doubt one round tries to settle.
const MOST_SETTLED: usize = 8;

pub(super) enum Attempt {
    Solved,
    Failed,
    /// The thread does not get there, as it ran or after the changes so far.
    Elsewhere,
}

pub(super) struct Steering<'a> {
    pub solver: Solver<'a>,
    visits: FxHashMap<StepIndex, Vec<Visit>>,
    arrivals: FxHashMap<u32, Option<u32>>,
    pub rng: Rng,
}

impl<'a> Steering<'a> {
    pub fn new(mut solver: Solver<'a>, rng: Rng) -> Self {
        let mut visits = FxHashMap::<_, Vec<_>>::default();
        solver.tape.visits.iter().for_each(|visit| visits.entry(visit.step).or_default().push(*visit));
        solver.effort += 2 * solver.tape.visits.len() as u64;
        Self { arrivals: solver.tape.arrivals.iter().copied().collect(), solver, visits, rng }
    }

    /// Each test of a domain that some visit has to pass.
    fn domains(&self) -> impl Iterator<Item = (Failure, Want, &Visit)> {
        self.solver.tape.visits.iter().flat_map(|visit| {
            let tests = domain(visit.role, visit.scalar).into_iter();
            tests.map(move |(failure, test)| (failure, Want::Passes(visit.operands, test), visit))
        })
    }

    /// Has every later solution avoid undefined behaviour where the thread does now.
    pub fn stay_defined(&mut self) {
        let defined = self.domains().filter(|it| it.0 == Failure::UndefinedBehaviour && self.solver.holds(it.1));
        let defined: Vec<Want> = defined.map(|it| it.1).collect();
        self.solver.held.extend(defined);
    }

    /// Has every later solution keep the thread on its way to a segment.
    pub fn stay_in(&mut self, segment: u32) {
        let guards = self.solver.guards(self.arrivals.get(&segment).copied().flatten());
        self.solver.held.extend(guards);
    }

    /// Has every later solution keep the thread on its way to a goal that it meets now.
    pub fn stay_at(&mut self, goal: &Goal, operation: &Operation) {
        let visits = self.visits.get(&goal.probe.step).into_iter().flatten();
        let met = visits
            .map(|visit| (Want::Passes(visit.operands, goal.probe.test), visit.guard))
            .find(|it| self.solver.holds(it.0));
        let guard = met.map(|met| met.1).or(self.arrivals.get(&operation.segment).copied()).flatten();
        let guards = self.solver.guards(guard);
        self.solver.held.extend(guards.into_iter().chain(met.map(|met| met.0)));
    }

    pub fn solve_at(&mut self, want: Want, visit: &Visit) -> Attempt {
        let guards = self.solver.guards(visit.guard);
        match guards.iter().all(|&guard| self.solver.holds(guard)) {
            false => Attempt::Elsewhere,
            true if self.solver.solve(want, &guards) => Attempt::Solved,
            true => Attempt::Failed,
        }
    }

    pub fn meet(&mut self, goal: &Goal, operation: &Operation) -> Attempt {
        if !self.arrivals.contains_key(&operation.segment) {
            return Attempt::Elsewhere;
        }
        if goal.purpose == Purpose::Length {
            return self.lengthen(operation, goal.probe.test.terms[0].add);
        }
        let Some(visits) = self.visits.get(&goal.probe.step) else { return Attempt::Failed };
        // The first visit has the fewest guards.
        let visit = visits[if goal.tries <= 1 { 0 } else { self.rng.u32(..visits.len() as u32) as usize }];
        self.solve_at(Want::Passes(visit.operands, goal.probe.test), &visit)
    }

    /// Has the branch that ended a loop hold out until about so many iterations.
    fn lengthen(&mut self, repeat: &Operation, iterations: u64) -> Attempt {
        let tape = &self.solver.tape;
        let exits = tape.visits.iter().filter(|visit| visit.leaves && repeat.body.contains(&visit.step));
        let ended = exits.take(1 << 10).filter_map(|first| {
            let (visits, went) = (&self.visits[&first.step], |visit: &Visit| tape.value(visit.operands[0]).bits);
            let last = visits.iter().position(|visit| went(visit) != went(&visits[0]))?;
            Some((visits[last - 1], visits[last], last as u64))
        });
        let Some((before, exit, done)) = self.rng.choice(ended.take(4).collect::<Vec<_>>()) else {
            return Attempt::Failed;
        };
        let stride = (self.gap(before.operands[0]) - self.gap(exit.operands[0])).abs().max(1.0);
        self.solver.margin = stride * (iterations.saturating_sub(done) + self.rng.u64(..3)) as f64;
        let attempt =
            self.solve_at(Want::Bits(exit.operands[0], self.solver.tape.value(before.operands[0]).bits), &exit);
        self.solver.margin = 0.0;
        attempt
    }

    /// The difference between the sides of the comparison behind a condition.
    fn gap(&self, condition: NodeId) -> f64 {
        let tape = &self.solver.tape;
        match tape.nodes[condition as usize].formula {
            Formula::Apply(arith, [a, b, _]) if is_comparison(arith.op) => {
                number(arith, tape.value(a).bits) - number(arith, tape.value(b).bits)
            }
            Formula::Apply(_, [first, ..]) => self.gap(first),
            _ => 0.0,
        }
    }

    /// Ends, after a few iterations, the loop that the thread spent longest in.
    pub fn shorten(&mut self) {
        let longest =
            self.visits.values().filter(|visits| visits[0].leaves).max_by_key(|visits| (visits.len(), visits[0].step));
        if let Some(visit) = longest.map(|visits| visits[self.rng.u32(..visits.len().min(4) as u32) as usize]) {
            let condition = visit.operands[0];
            self.solve_at(Want::Bits(condition, self.solver.tape.value(condition).bits ^ 1), &visit);
        }
    }

    /// Gives another value to one of the inputs that decide whether the thread gets to a segment.
    pub fn wander(&mut self, segment: u32) {
        let mut inputs = self.deciders(segment);
        inputs.retain(|&node| self.solver.tape.nodes[node as usize].scalar.is_float());
        if !inputs.is_empty() {
            let node = inputs[self.rng.u32(..inputs.len() as u32) as usize];
            let bits = plausible(self.solver.tape.nodes[node as usize].scalar, &mut self.rng);
            self.solver.solve(Want::Bits(node, bits), &[]);
        }
    }

    /// Brings operands inside their ops' domains, as far as `effort` goes.
    pub fn mend(&mut self, failure: Failure, effort: u64) {
        let outside = self.domains().filter(|it| it.0 == failure && !self.solver.holds(it.1));
        let outside: Vec<(Want, Visit)> = outside.map(|(_, want, visit)| (want, *visit)).collect();
        let (limit, mut failed) = (self.solver.effort + effort, Vec::new());
        for (want, visit) in outside {
            let is_worth_trying =
                self.solver.effort < limit && !self.solver.holds(want) && !failed.contains(&visit.step);
            if is_worth_trying && matches!(self.solve_at(want, &visit), Attempt::Failed) {
                failed.push(visit.step);
            }
        }
    }

    /// Moves the thread away from the first places where doubt arises: ties, overflows and poles.
    pub fn settle(&mut self, effort: u64) {
        let (limit, mut tried) = (self.solver.effort + effort, 0);
        for node in 0..self.solver.tape.nodes.len() as NodeId {
            let is_sure = |node: &NodeId| self.solver.holds(Want::Sure(*node));
            let formula = self.solver.tape.nodes[node as usize].formula;
            if matches!(formula, Formula::Apply(..)) && !is_sure(&node) && formula.operands().iter().all(is_sure) {
                self.solver.solve(Want::Sure(node), &[]);
                tried += 1;
            }
            if tried == MOST_SETTLED || self.solver.effort > limit {
                break;
            }
        }
    }

    /// The inputs that decide whether the thread reaches a segment, and what it reads on the way.
    pub fn inputs_leading_to(&mut self, segment: u32) -> Vec<(Source, Scalar)> {
        let nodes = self.deciders(segment).into_iter().map(|node| self.solver.tape.nodes[node as usize]);
        nodes
            .filter_map(
                |node| if let Formula::Input(source) = node.formula { Some((source, node.scalar)) } else { None },
            )
            .collect()
    }

    fn deciders(&mut self, segment: u32) -> Vec<NodeId> {
        let tape = &self.solver.tape;
        let guards = std::iter::successors(self.arrivals.get(&segment).copied().flatten(), |&visit| {
            tape.visits[visit as usize].guard
        });
        let addresses = tape
            .visits
            .iter()
            .filter(|visit| matches!(visit.role, Role::Index | Role::Descriptor | Role::HeapSlot | Role::Address));
        let roots: Vec<NodeId> =
            guards.map(|visit| &tape.visits[visit as usize]).chain(addresses).map(|visit| visit.operands[0]).collect();
        let mut cone = self.solver.cone(roots);
        cone.retain(|&node| matches!(self.solver.tape.nodes[node as usize].formula, Formula::Input(_)));
        cone
    }
}
