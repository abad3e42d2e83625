//! Merges the terms that the two sides compute in different ways, from the inputs up.
//!
//! Terms that agree on every sample are put to the solver in a small slice. Once they are merged, whatever both sides
//! go on to do with them is one term too, so the solver never has to see through that.

use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::point::{Circuit, Point, SAMPLES};
use super::slice::{Depth, Slice};
use super::solver::Reply;
use super::{GLANCE, Prover};
use crate::goals::{Goal, Problem};
use crate::term::{FALSE, Kind, Node, Term, Terms};
use crate::{Concern, Obstacle};

/// The share of the time left that merging may take.
const SHARE: f64 = 0.4;
/// How many earlier terms one is compared with.
const CANDIDATES: usize = 2;
/// How many suspects are looked into.
const MOST_SUSPECTS: usize = 8;

/// A term, and whether each side uses it.
type Member = (Term, [bool; 2]);

/// What a term gave on all samples.
#[derive(Clone, Copy, Default)]
struct Signature {
    hash: u64,
    first: u64,
    varies: bool,
}

impl Prover<'_> {
    pub(super) fn sweep(&mut self, problem: &mut Problem) -> Result<(), Obstacle> {
        let deadline = Instant::now() + self.time_left().mul_f64(SHARE);
        let users = self.users(problem);
        let of_goals =
            problem.goals.iter().flat_map(|goal| [goal.bad, goal.guard].into_iter().chain(goal.sides.concat()));
        let circuit = Circuit::new(&self.g, of_goals.chain(problem.exclusions.iter().copied()));
        let signatures = self.signatures(&circuit, deadline);
        let mut classes: FxHashMap<(u64, u32), Vec<Member>> = FxHashMap::default();
        let mut merged: FxHashMap<Term, Term> = FxHashMap::default();
        let mut renewed = Vec::with_capacity(circuit.terms.len());
        for (&term, signature) in circuit.terms.iter().zip(signatures) {
            let Node { kind, width, args } = self.g.node(term).clone();
            let operands: Terms = args.iter().map(|&arg| renewed[circuit.position(arg)]).collect();
            let mut new = if operands == args { term } else { self.g.make(kind, width, &operands) };
            new = merged.get(&new).copied().unwrap_or(new);
            let sides = [0, 1].map(|side| users[side].contains(&term));
            let class = classes.entry((signature.hash, width)).or_default();
            let is_known = class.iter().rev().take(64).any(|member| member.0 == new);
            if !is_known && sides != [false; 2] && self.g.kind(new) != Kind::Branch {
                let others = class.iter().rev().take(64).filter(|member| member.1 != sides).map(|member| member.0);
                let candidates = match signature.varies {
                    _ if sides == [true; 2] || self.g.args(new).is_empty() || Instant::now() > deadline => Vec::new(),
                    true => others.take(CANDIDATES).collect(),
                    false => vec![self.g.constant(width, signature.first)],
                };
                match self.first_equal(new, &candidates)? {
                    Some(equal) => new = *merged.entry(new).or_insert(equal),
                    None => class.push((new, sides)),
                }
            }
            renewed.push(new);
            self.world.within_limits(&self.g, 0)?;
        }
        let renew = |term: &mut Term| *term = renewed[circuit.position(*term)];
        problem.exclusions.iter_mut().for_each(renew);
        for goal in &mut problem.goals {
            [&mut goal.bad, &mut goal.guard].into_iter().chain(goal.sides.iter_mut().flatten()).for_each(renew);
        }
        problem.goals.retain(|goal| goal.bad != FALSE);
        Ok(())
    }

    /// The terms that each side uses. New undefined behaviour is compared with all that there was.
    fn users(&self, problem: &Problem) -> [FxHashSet<Term>; 2] {
        let mut roots = [Vec::new(), Vec::new()];
        for goal in &problem.goals {
            (0..2).for_each(|side| roots[side].extend(&goal.sides[side]));
        }
        let is_new_fault = |goal: &&Goal| goal.concern == Concern::UndefinedBehaviour;
        if problem.goals.iter().any(|goal| is_new_fault(&goal)) {
            roots[0].extend(&problem.exclusions[..problem.faults]);
            roots[1].extend(problem.goals.iter().filter(is_new_fault).map(|goal| goal.bad));
        }
        roots.map(|roots| self.g.cone(roots).into_iter().collect())
    }

    fn signatures(&self, circuit: &Circuit, deadline: Instant) -> Vec<Signature> {
        let mut signatures = vec![Signature::default(); circuit.terms.len()];
        for seed in (0..2 * SAMPLES).take_while(|_| Instant::now() < deadline) {
            let mut point = if seed % 3 == 2 { Point::wild(seed) } else { Point::sample(seed) };
            for (signature, value) in signatures.iter_mut().zip(circuit.run(&self.g, self.world, &mut point)) {
                signature.hash = FxBuildHasher.hash_one((signature.hash, value));
                signature.first = if seed == 0 { value } else { signature.first };
                signature.varies |= value != signature.first;
            }
        }
        signatures
    }

    fn first_equal(&mut self, term: Term, candidates: &[Term]) -> Result<Option<Term>, Obstacle> {
        for &candidate in candidates {
            let differs = self.g.ne(term, candidate);
            let is_constant = self.g.value(candidate).is_some();
            let sides = [Terms::from_slice(&[term]), Terms::from_iter((!is_constant).then_some(candidate))];
            for depth in [Depth::SHARED, Depth::NEAR].into_iter().take(if is_constant { 1 } else { 2 }) {
                let slice = Slice::of_difference(&self.g, differs, &sides, depth);
                match self.ask(&slice, self.task.time.mul_f64(GLANCE))? {
                    Reply::Unsat => return Ok(Some(candidate)),
                    Reply::Sat(_) => {}
                    Reply::Unknown => break,
                }
            }
            self.suspects.push((term, differs));
        }
        Ok(None)
    }

    /// Looks for an input on which a term under a goal departs from its samples, and tries the goal on that. Such a
    /// term is often one thread's, and so far easier to solve for than a goal that sums over a wave.
    pub(super) fn hunt(&mut self, goal: &Goal, problem: &Problem, time: Duration) -> Result<Option<Point>, Obstacle> {
        let deadline = Instant::now() + time;
        let cone = self.g.cone([goal.bad]);
        let suspects = self.suspects.extract_if(.., |suspect| cone.binary_search(&suspect.0).is_ok());
        for (_, differs) in Vec::from_iter(suspects.take(MOST_SUSPECTS)) {
            let slice = Slice::of_inputs(&self.g, differs, &problem.exclusions[..goal.excluded]);
            match self.ask(&slice, deadline.saturating_duration_since(Instant::now()))? {
                Reply::Unsat => {}
                Reply::Unknown => break,
                Reply::Sat(model) => {
                    if let Some(point) = self.meets(Point::of(model).sized(self.task.sizes), goal, problem) {
                        return Ok(Some(point));
                    }
                }
            }
        }
        Ok(None)
    }
}
