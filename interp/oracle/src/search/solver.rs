//! Finds inputs on which one thread's tape gives what is wanted, by local search.
//!
//! A move carries a wanted value from a node down to one input, inverting each op on the way, and evaluates again
//! what depends on that input. Whatever the move broke is mended by the next.

use std::collections::BTreeMap;

use fastrand::Rng;
use wavecheck_interp::engine::{Cell, Formula, NodeId, Role, Source, Tape, Term, Test, Visit};
use wavecheck_ir::{Op, Scalar};

use super::invert::{self, Inversion, plausible};

/// For each fresh try at a goal, how many times the wanted value the floats on the way may be. Modest inputs come
/// first, because they keep the rest of the shader well conditioned.
const REACHES: [f64; 4] = [16.0, 64.0, 1e4, 1e30];
/// How many broken constraints one try mends.
const MENDS: usize = 4;
/// For one constraint: moves in all, and moves that get no nearer.
const MOVES: usize = 24;
const SETBACKS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) enum Want {
    Bits(NodeId, u64),
    Passes([NodeId; 2], Test),
    /// A finite value of which nothing is in doubt.
    Sure(NodeId),
}

/// The nearest value that an input can take, if any.
pub(super) type Admit<'a> = &'a dyn Fn(Source, u64) -> Option<u64>;

pub(super) struct Solver<'a> {
    pub tape: Tape,
    admit: Admit<'a>,
    rng: Rng,
    /// What every solution keeps.
    pub held: Vec<Want>,
    /// The branches and addresses of the thread as it ran. Where one changes, the tape after it is only a guess.
    path: Vec<NodeId>,
    /// The bits of each node when the thread ran.
    recorded: Vec<u64>,
    /// Each change of a node's value, with the value that it had.
    journal: Vec<(NodeId, Cell)>,
    /// The last round in which each node was marked.
    marks: Vec<u32>,
    round: u32,
    /// How far past its threshold the goal's comparison is to go.
    pub margin: f64,
    reach: f64,
    pub effort: u64,
}

pub(super) fn is_sure(value: Cell, scalar: Scalar) -> bool {
    !value.shadow.tags.is_tainted() && (!scalar.is_float() || scalar.float_value(value.bits).is_finite())
}

impl<'a> Solver<'a> {
    pub fn new(tape: Tape, admit: Admit<'a>, rng: Rng) -> Self {
        let decides = |visit: &&Visit| !matches!(visit.role, Role::Arithmetic(_) | Role::Select);
        let path = tape.visits.iter().filter(decides).map(|visit| visit.operands[0]);
        let (path, (held, journal, marks)) = (path.collect(), Default::default());
        let recorded = tape.nodes.iter().map(|node| node.value.bits).collect();
        Self { tape, admit, rng, held, path, recorded, journal, marks, round: 0, margin: 0.0, reach: 0.0, effort: 0 }
    }

    /// The inputs that have changed, with their types and new bits.
    pub fn edits(&self) -> BTreeMap<Source, (Scalar, u64)> {
        let nodes = self.journal.iter().map(|&(node, _)| self.tape.nodes[node as usize]);
        let edits = nodes.filter_map(|node| match node.formula {
            Formula::Input(source) => Some((source, (node.scalar, node.value.bits))),
            _ => None,
        });
        edits.collect()
    }

    pub fn holds(&self, want: Want) -> bool {
        match want {
            Want::Bits(node, bits) => self.tape.value(node).bits == bits,
            Want::Passes(operands, test) => test.holds(operands.map(|node| self.tape.value(node).bits)),
            Want::Sure(node) => is_sure(self.tape.value(node), self.tape.nodes[node as usize].scalar),
        }
    }

    /// The branches that lead to a place, as they went when the thread ran.
    pub fn guards(&mut self, innermost: Option<u32>) -> Vec<Want> {
        let visits = std::iter::successors(innermost, |&visit| self.tape.visits[visit as usize].guard);
        let nodes = visits.map(|visit| self.tape.visits[visit as usize].operands[0]);
        let guards: Vec<Want> = nodes.map(|node| Want::Bits(node, self.recorded[node as usize])).collect();
        self.effort += guards.len() as u64;
        guards
    }

    /// Meets `goal` and keeps `guards`, or changes nothing. Later solutions keep them all.
    pub fn solve(&mut self, goal: Want, guards: &[Want]) -> bool {
        let (start, held) = (self.journal.len(), self.held.len());
        self.held.extend(guards);
        self.held.push(goal);
        let end = match goal {
            Want::Bits(node, _) | Want::Sure(node) => node,
            Want::Passes([a, b], _) => a.max(b),
        };
        let earlier = self.path.iter().filter(|&&node| node < end);
        let path = earlier.map(|&node| Want::Bits(node, self.recorded[node as usize]));
        let path: Vec<Want> = path.filter(|&want| self.holds(want)).collect();
        self.effort += self.path.len() as u64 / 4;
        for (attempt, reach) in REACHES.into_iter().enumerate() {
            self.reach = reach;
            if self.attempt(goal, if attempt == 0 { &path } else { &[] }) {
                return true;
            }
            self.undo(start);
        }
        self.held.truncate(held);
        false
    }

    fn attempt(&mut self, mut pending: Want, path: &[Want]) -> bool {
        let mut margin = self.margin;
        for _ in 0..MENDS {
            let (start, nodes) = (self.journal.len(), self.tape.nodes.len());
            let is_met = self.approach(pending, std::mem::take(&mut margin));
            let changes = self.journal.split_off(start);
            self.journal.extend(changes.into_iter().filter(|change| (change.0 as usize) < nodes));
            self.tape.nodes.truncate(nodes);
            if !is_met {
                return false;
            }
            self.spread_changes(start);
            self.effort += (self.held.len() + path.len()) as u64 / 4;
            match self.held.iter().chain(path).find(|&&want| !self.holds(want)) {
                Some(&broken) => pending = broken,
                None => return true,
            }
        }
        false
    }

    /// Makes one want hold, evaluating only the nodes that it depends on.
    fn approach(&mut self, want: Want, margin: f64) -> bool {
        let (root, bits) = match want {
            Want::Bits(node, bits) => (node, Some(bits)),
            Want::Passes(operands, test) => (self.test_node(operands, test), Some(1)),
            Want::Sure(node) => (node, None),
        };
        let (cone, was_sure) = (self.cone([root]), self.holds(Want::Sure(root)));
        let is_met = |solver: &Self| solver.holds(want) && (!was_sure || solver.holds(Want::Sure(root)));
        let mut distance = bits.map_or(0.0, |bits| self.distance(root, bits, 6));
        let mut setbacks = 0;
        for _ in 0..MOVES {
            if setbacks == SETBACKS {
                break;
            }
            setbacks += 1;
            if is_met(self) {
                return true;
            }
            let Some((input, value)) = self.propose(root, bits, margin) else { continue };
            let start = self.journal.len();
            self.round += 1;
            self.change(input, Cell::clean(value));
            cone[cone.partition_point(|&node| node <= input)..].iter().for_each(|&node| self.refresh(node));
            self.effort += cone.len() as u64 / 4;
            match bits.map(|bits| self.distance(root, bits, 6)) {
                _ if is_met(self) => return true,
                Some(nearer) if nearer < distance => (distance, setbacks) = (nearer, setbacks - 1),
                // It may take several moves to get off a plateau, as of a product with two zeros in it.
                Some(same) if same == distance && self.reach > REACHES[0] => {}
                _ => self.undo(start),
            }
        }
        false
    }

    fn test_node(&mut self, operands: [NodeId; 2], Test { op, scalar, terms }: Test) -> NodeId {
        let (tape, as_bits) = (&mut self.tape, Scalar::int(scalar.bits()).unwrap_or(scalar));
        let sides = terms.map(|Term { operand, mask, add }| {
            let Some(mut node) = operand.map(|at| operands[usize::from(at)]) else { return tape.constant(scalar, add) };
            for (op, bits, neutral) in [(Op::And, mask, u64::MAX), (Op::IAdd, add, 0)] {
                node = if bits == neutral { node } else { tape.apply_constant(op, as_bits, node, bits) };
            }
            node
        });
        tape.apply(op, [scalar, Scalar::Bool], sides)
    }

    /// The nodes that `roots` depend on, in order.
    pub fn cone(&mut self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let mut seen = vec![false; self.tape.nodes.len()];
        let (mut stack, mut cone): (Vec<NodeId>, _) = (roots.into_iter().collect(), Vec::new());
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut seen[node as usize], true) && !self.tape.is_fixed(node) {
                cone.push(node);
                stack.extend(self.tape.nodes[node as usize].formula.operands());
            }
        }
        cone.sort_unstable();
        self.marks.resize(self.marks.len().max(seen.len()), 0);
        self.effort += cone.len() as u64 + 10;
        cone
    }

    fn change(&mut self, node: NodeId, value: Cell) {
        let old = std::mem::replace(&mut self.tape.nodes[node as usize].value, value);
        if old != value {
            self.journal.push((node, old));
            self.marks[node as usize] = self.round;
        }
    }

    /// Evaluates a node again if one of its operands changed in this round.
    #[inline]
    fn refresh(&mut self, node: NodeId) {
        let operands = self.tape.nodes[node as usize].formula.operands();
        if operands.iter().any(|&operand| self.marks[operand as usize] == self.round) {
            self.change(node, self.tape.evaluate(node));
            self.effort += 3;
        }
    }

    /// Carries the changes since `start` to the whole tape.
    fn spread_changes(&mut self, start: usize) {
        self.round += 1;
        self.journal[start..].iter().for_each(|change| self.marks[change.0 as usize] = self.round);
        let (first, end) = (self.journal[start..].iter().map(|change| change.0).min(), self.tape.nodes.len() as NodeId);
        (first.unwrap_or(end)..end).for_each(|node| self.refresh(node));
        self.effort += u64::from(end - first.unwrap_or(end)) / 4;
    }

    fn undo(&mut self, start: usize) {
        self.journal.drain(start..).rev().for_each(|(node, old)| self.tape.nodes[node as usize].value = old);
    }

    /// How far a node is from having these bits; 0 if it has them.
    fn distance(&self, node: NodeId, bits: u64, depth: u32) -> f64 {
        let (value, apart) = (self.tape.value(node).bits, |a: f64, b: f64| 1.0 + (a - b).abs().min(f64::MAX).ln_1p());
        match self.tape.nodes[node as usize].formula {
            _ if value == bits => 0.0,
            Formula::Apply(arith, [a, b, _]) if depth > 0 && arith.from == Scalar::Bool && arith.to == Scalar::Bool => {
                let of = |operand| self.distance(operand, bits, depth - 1);
                match (arith.op, bits) {
                    (Op::And, 1) | (Op::Or, 0) => of(a) + of(b),
                    (Op::And | Op::Or, _) => of(a).min(of(b)),
                    (Op::Not, _) => self.distance(a, bits ^ 1, depth - 1),
                    _ => 1.0,
                }
            }
            Formula::Apply(arith, [a, b, _]) if invert::is_comparison(arith.op) => {
                let [a, b] = [a, b].map(|side| invert::number(arith, self.tape.value(side).bits));
                apart(a, b)
            }
            _ => apart(value as f64, bits as f64),
        }
    }

    /// An input, and bits for it that may give `node` the wanted ones. With none wanted, any others will do.
    fn propose(&mut self, mut node: NodeId, mut wanted: Option<u64>, mut margin: f64) -> Option<(NodeId, u64)> {
        let mut largest = None;
        loop {
            self.effort += 2;
            let (formula, value) = (self.tape.nodes[node as usize].formula, self.tape.value(node).bits);
            match formula {
                Formula::Fixed => return None,
                Formula::Input(source) => {
                    let bits =
                        wanted.unwrap_or_else(|| plausible(self.tape.nodes[node as usize].scalar, &mut self.rng));
                    return (self.admit)(source, bits).filter(|&bits| bits != value).map(|bits| (node, bits));
                }
                Formula::Like(other) => node = other,
                Formula::Select([test, then, otherwise]) => {
                    let is_true = self.tape.value(test).bits != 0;
                    let (chosen, other) = if is_true { (then, otherwise) } else { (otherwise, then) };
                    let is_tempting = Some(self.tape.value(other).bits) == wanted || self.rng.u32(..4) == 0;
                    if self.tape.is_fixed(chosen) || is_tempting && !self.tape.is_fixed(test) {
                        (node, wanted) = (test, Some((!is_true).into()));
                    } else {
                        node = chosen;
                    }
                }
                Formula::Apply(arith, [a, b, _]) => {
                    let turn = self.rng.bool();
                    let choices = [turn, !turn].map(|is_first| if is_first { (true, a, b) } else { (false, b, a) });
                    let (tape, rng) = (&self.tape, &mut self.rng);
                    let mut choices = choices.into_iter().filter(|choice| !tape.is_fixed(choice.1));
                    let inverted = choices.clone().find_map(|(is_first, operand, other)| {
                        let [own, other] = [operand, other].map(|node| tape.value(node).bits);
                        let inversion = Inversion {
                            arith,
                            is_first,
                            is_twice: a == b,
                            own,
                            other,
                            result: value,
                            wanted: wanted?,
                            margin,
                        };
                        let bits = inversion.operand(rng).filter(|&bits| bits != own)?;
                        let size = if arith.from.is_float() {
                            arith.from.float_value(bits).abs()
                        } else {
                            return Some((operand, bits));
                        };
                        let usual =
                            largest.get_or_insert(size.max(1.0)).max(arith.from.float_value(own).abs().min(1e6));
                        (size <= self.reach * usual && size.is_finite()).then_some((operand, bits))
                    });
                    let (operand, bits) = inverted.or_else(|| Some((choices.next()?.1, plausible(arith.from, rng))))?;
                    margin = if arith.from == Scalar::Bool { margin } else { 0.0 };
                    (node, wanted) = (operand, Some(bits));
                }
            }
        }
    }
}
