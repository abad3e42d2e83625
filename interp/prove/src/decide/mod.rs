//! Settles goals, by the cheapest means that will do: a few sample inputs, then ever larger parts of each formula.

mod evaluation;
mod point;
mod script;
mod slice;
mod solver;
mod sweep;
mod witness;

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use wavecheck_oracle::Side;
use wavecheck_pipeline::Pipeline;

pub use evaluation::Evaluation;
pub use solver::{Solver, SolverError};

use self::point::{Circuit, Point, SAMPLES};
use self::slice::{Depth, Slice};
use self::solver::Reply;
use crate::eval::World;
use crate::goals::{Goal, Problem};
use crate::term::{FALSE, Freedoms, Graph, Kind, TRUE, Term};
use crate::{Answer, Concern, Confirm, Obstacle, Task, Unproved};

/// The share of the time that one question about a small part of a formula may take.
const GLANCE: f64 = 0.1;
/// The share of the time left that may go to a hard goal's parts, before the goal itself.
const HUNT: f64 = 0.6;
/// After so many examples that the interpreter does not bear out, it is no use looking for more.
const MOST_FALSE_LEADS: usize = 3;

pub(crate) struct Prover<'a> {
    task: &'a Task<'a>,
    g: Graph,
    world: &'a World,
    /// By script. The threads of a group mostly ask the same questions.
    replies: FxHashMap<String, solver::Remembered>,
    /// Terms that were like another on every sample but could not be merged, each with when the two differ.
    suspects: Vec<(Term, Term)>,
}

enum Finding {
    Holds,
    /// An input that meets the goal.
    Met(Point),
    /// Only one that no pipeline of ours can give.
    MetElsewhere,
}

impl<'a> Prover<'a> {
    pub fn new(task: &'a Task<'a>, g: Graph, world: &'a World) -> Self {
        Self { task, g, world, replies: FxHashMap::default(), suspects: Vec::new() }
    }

    fn time_left(&self) -> Duration {
        self.world.deadline.saturating_duration_since(Instant::now())
    }

    /// Whether no loop can go past the bound to which it has been unrolled. If so, those goals are struck off.
    pub fn ends_loops(&mut self, problem: &mut Problem) -> Result<bool, Obstacle> {
        let is_loop = |goal: &Goal| matches!(goal.concern, Concern::Loop(_));
        let goals = problem.goals.iter().filter(|goal| is_loop(goal)).cloned().collect();
        let loops = Problem { goals, exclusions: problem.exclusions.clone(), ..*problem };
        if self.sample(&loops).iter().any(Option::is_some) {
            return Ok(false);
        }
        for goal in &loops.goals {
            let inputs = Slice::of_inputs(&self.g, goal.bad, &loops.exclusions[..goal.excluded]);
            if !self.holds_nearby(goal, Depth::NEAR)?
                && self.ask(&inputs, self.task.time.mul_f64(GLANCE))? != Reply::Unsat
            {
                return Ok(false);
            }
        }
        problem.goals.retain(|goal| !is_loop(goal));
        Ok(true)
    }

    pub fn decide(&mut self, mut problem: Problem, confirm: Confirm) -> Result<Answer, Unproved> {
        let mut open: Vec<(Goal, Obstacle)> = Vec::new();
        let mut leads = 0;
        // Says whether the interpreter bears it out.
        let mut follow = |prover: &Self, goal: &Goal, point: &Point| {
            let is_lead = !(goal.is_escape && goal.place.0 == Side::Before) && leads < MOST_FALSE_LEADS;
            leads += usize::from(is_lead);
            is_lead && confirm(prover.pipeline(point))
        };
        let mut followed = Vec::new();
        for (met, goal) in self.sample(&problem).into_iter().zip(std::mem::take(&mut problem.goals)) {
            let Some(sample) = met else {
                problem.goals.push(goal);
                continue;
            };
            if !followed.contains(&(sample, goal.is_escape)) {
                followed.push((sample, goal.is_escape));
                if follow(self, &goal, &self.filled(Point::sample(sample).sized(self.task.sizes), &goal, &problem)) {
                    return Ok(Answer::Refuted);
                }
            }
            let obstacle = Obstacle::Open(goal.concern);
            open.push((goal, obstacle));
        }

        let mut ending = self.match_sides(&mut problem);
        // A difference is worth more than an edge of the model, so those come first.
        problem.goals.sort_by_key(|goal| goal.is_escape);
        for goal in &problem.goals {
            let known = open.iter().filter(|it| it.0.is_escape == goal.is_escape).count();
            if ending.is_err() || known >= if goal.is_escape { 1 } else { MOST_FALSE_LEADS } {
                continue;
            }
            match self.settle(goal, &problem, self.world.deadline) {
                Ok(Finding::Holds) => {}
                Ok(Finding::Met(point)) if follow(self, goal, &point) => return Ok(Answer::Refuted),
                Ok(Finding::Met(_)) => open.push((goal.clone(), Obstacle::Open(goal.concern))),
                Ok(Finding::MetElsewhere) => open.push((goal.clone(), Obstacle::OtherSizes(goal.concern))),
                Err(obstacle) => ending = Err(obstacle),
            }
        }
        match open.into_iter().min_by_key(|(goal, _)| goal.is_escape) {
            Some((goal, obstacle)) => {
                let obstacle = match obstacle {
                    _ if goal.is_escape && ending.is_ok() && !problem.may_lose_precision => {
                        Obstacle::Beyond(goal.concern)
                    }
                    Obstacle::Open(Concern::Value | Concern::Events) if self.differs_in_fast_math(&goal) => {
                        Obstacle::Open(Concern::FastMath)
                    }
                    other => other,
                };
                Err(Unproved::at(obstacle, goal.place.0, goal.place.1))
            }
            None if problem.may_lose_precision => Err(Obstacle::Open(Concern::Precision).into()),
            None => Ok(ending.and_then(|()| self.refuse_vacuity(&problem)).map(|()| Answer::Proved)?),
        }
    }

    /// For each problem, a pipeline that meets one of its goals, if one is found in its share of the time.
    pub fn satisfy(&mut self, problems: Vec<Problem>) -> Result<Vec<Pipeline>, Unproved> {
        let mut found: Vec<Point> = Vec::new();
        for (done, problem) in problems.iter().enumerate() {
            let circuit = Circuit::new(&self.g, problem.goals.iter().map(|goal| goal.bad));
            let meets = |point: &Point| {
                let values = circuit.run(&self.g, self.world, &mut point.clone());
                problem.goals.iter().any(|goal| values[circuit.position(goal.bad)] != 0)
            };
            if found.iter().any(meets) {
                continue;
            }
            let deadline = Instant::now() + self.time_left() / (problems.len() - done).min(4) as u32;
            for goal in &problem.goals {
                match self.settle(goal, problem, deadline) {
                    Ok(Finding::Holds) => continue,
                    Ok(Finding::Met(point)) => found.push(point),
                    Ok(Finding::MetElsewhere) | Err(Obstacle::OutOfTime) => {}
                    Err(obstacle) => return Err(obstacle.into()),
                }
                break;
            }
        }
        Ok(found.iter().map(|point| self.pipeline(point)).collect())
    }

    /// For each goal, the first sample input that meets it.
    fn sample(&self, problem: &Problem) -> Vec<Option<usize>> {
        let mut met = vec![None; problem.goals.len()];
        if met.is_empty() {
            return met;
        }
        let roots = problem.goals.iter().flat_map(|goal| [goal.bad, goal.guard]);
        let circuit = Circuit::new(&self.g, roots.chain(problem.exclusions.iter().copied()));
        for sample in (0..SAMPLES).take_while(|_| !self.time_left().is_zero()) {
            let values = circuit.run(&self.g, self.world, &mut Point::sample(sample).sized(self.task.sizes));
            let holds = |term| values[circuit.position(term)] != 0;
            let allowed = problem.exclusions.iter().position(|&term| holds(term)).unwrap_or(usize::MAX);
            for (met, goal) in met.iter_mut().zip(&problem.goals) {
                *met = met.or((goal.excluded <= allowed && holds(goal.bad) && holds(goal.guard)).then_some(sample));
            }
        }
        met
    }

    /// Strikes off the goals that a look at what differs can settle, and merges what the sides compute alike.
    fn match_sides(&mut self, problem: &mut Problem) -> Result<(), Obstacle> {
        let mut settled = 0;
        while settled < problem.goals.len() && self.holds_nearby(&problem.goals[settled], Depth::SHARED)? {
            settled += 1;
        }
        problem.goals.drain(..settled);
        if problem.goals.is_empty() { Ok(()) } else { self.sweep(problem) }
    }

    /// Whether a goal holds even if all that lies deeper could have any value.
    fn holds_nearby(&mut self, goal: &Goal, depth: Depth) -> Result<bool, Obstacle> {
        let slice = Slice::of_difference(&self.g, goal.bad, &goal.sides, depth);
        Ok(goal.bad == FALSE || self.ask(&slice, self.task.time.mul_f64(GLANCE))? == Reply::Unsat)
    }

    fn settle(&mut self, goal: &Goal, problem: &Problem, deadline: Instant) -> Result<Finding, Obstacle> {
        let exclusions = &problem.exclusions[..goal.excluded];
        if exclusions.contains(&goal.bad)
            || self.holds_nearby(goal, Depth::SHARED)?
            || self.holds_nearby(goal, Depth::NEAR)?
        {
            return Ok(Finding::Holds);
        }
        let whole = self.g.and(goal.bad, goal.guard);
        let mut slice = Slice::of_inputs(&self.g, goal.bad, exclusions);
        if !self.suspects.is_empty()
            && self.ask(&slice, self.task.time.mul_f64(GLANCE))? == Reply::Unknown
            && let Some(point) = self.hunt(goal, problem, self.time_left().mul_f64(HUNT))?
        {
            return Ok(Finding::Met(point));
        }
        // First with each load free, then as it is, and then within each size of pipeline that could be written.
        let limits = [TRUE].into_iter().chain(self.pipeline_limits());
        for (round, limit) in limits.map(Some).chain([None]).enumerate() {
            match self.ask(&slice, deadline.saturating_duration_since(Instant::now()))? {
                Reply::Unsat if round < 2 => return Ok(Finding::Holds),
                Reply::Unsat => {}
                Reply::Unknown => return Err(Obstacle::OutOfTime),
                // Unknown functions may keep it from meeting the goal here, and still the interpreter may differ on it.
                Reply::Sat(model) if round >= 2 => {
                    return Ok(Finding::Met(self.filled(Point::sized_by(model), goal, problem)));
                }
                Reply::Sat(model) => {
                    if let Some(point) = self.meets(Point::of(model).sized(self.task.sizes), goal, problem) {
                        return Ok(Finding::Met(point));
                    }
                }
            }
            let Some(limit) = limit else { break };
            slice = Slice::whole(&self.g, &[whole, limit], exclusions);
        }
        Ok(Finding::MetElsewhere)
    }

    fn refuse_vacuity(&mut self, problem: &Problem) -> Result<(), Obstacle> {
        let faults = &problem.exclusions[..problem.faults];
        let circuit = Circuit::new(&self.g, faults.iter().copied());
        let is_defined = |sample| {
            let values = circuit.run(&self.g, self.world, &mut Point::sample(sample));
            faults.iter().all(|&fault| values[circuit.position(fault)] == 0)
        };
        if (0..SAMPLES).any(is_defined) {
            return Ok(());
        }
        match self.ask(&Slice::whole(&self.g, &[], faults), self.time_left())? {
            Reply::Sat(_) => Ok(()),
            Reply::Unsat => Err(Obstacle::Vacuous),
            Reply::Unknown => Err(Obstacle::OutOfTime),
        }
    }

    fn differs_in_fast_math(&self, goal: &Goal) -> bool {
        let is_fast = |term: &Term| matches!(self.g.kind(*term), Kind::Float(_, it) if it.contains(Freedoms::FAST));
        let [old, new] = goal.sides.clone().map(|side| Vec::from_iter(self.g.cone(side).into_iter().filter(is_fast)));
        old != new
    }
}
