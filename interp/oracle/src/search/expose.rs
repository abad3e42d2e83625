//! Clears the way from changed code to the outputs.
//!
//! Running the code in which two forms differ shows nothing while its result is multiplied by zero, clamped away or
//! not selected. So the result is disturbed on the tape, and the inputs are moved wherever the disturbance dies out.

use fastrand::Rng;
use wavecheck_interp::engine::{Cell, Formula, NodeId, StepIndex, Tape, Term, Test, Visit};
use wavecheck_ir::{Op, Scalar};

use super::invert::is_comparison;
use super::solver::{Want, is_sure};
use super::steer::Steering;

/// Each round uncovers the stops behind those that the last one cleared.
const ROUNDS: usize = 4;
const STOPS_IN_A_ROUND: usize = 6;
const MOST_FACTORS: u32 = 5;
/// A disturbance that shrinks to less than this share of what it was has died out.
const FADED: f64 = 1.0 / 32.0;
/// A float is near a threshold when it is off by between these shares of it.
const NEAR: [f64; 2] = [0.01, 0.05];

/// How far a disturbance has moved a value, as a share of it.
fn moved(scalar: Scalar, [old, new]: [Cell; 2]) -> f64 {
    let (x, y) = (scalar.float_value(old.bits), scalar.float_value(new.bits));
    match old.bits == new.bits {
        true => 0.0,
        false if scalar.is_float() && x != y && (x - y).is_finite() => (x - y).abs() / x.abs().max(y.abs()),
        false => f64::from(u8::from(!scalar.is_float() || x != y)),
    }
}

fn disturbed(scalar: Scalar, value: Cell) -> Cell {
    let bits = if scalar.is_float() {
        scalar.float_bits(0.75 * scalar.float_value(value.bits) + 0.01)
    } else {
        value.bits ^ 1
    };
    Cell { bits, ..value }
}

/// What would let a disturbance of one operand through an op.
fn passage(tape: &Tape, visit: &Visit, is_first: bool) -> Option<Want> {
    let Formula::Apply(arith, _) = tape.nodes[visit.result as usize].formula else { return None };
    let (own, other) = if is_first { (Term::FIRST, Term::SECOND) } else { (Term::SECOND, Term::FIRST) };
    let (scalar, others) = (arith.from, tape.value(visit.operands[usize::from(is_first)]).bits);
    let number = |value: f64| Term::constant(scalar.float_bits(value));
    let size = Term { mask: scalar.mask() >> 1, ..other };
    let (op, terms) = match arith.op {
        Op::FMul => (Op::FLt, [number(0.25), other]),
        Op::FAdd | Op::FSub => (Op::FLt, [size, number(scalar.float_value(others).abs() / 16.0)]),
        Op::FMin => (Op::FLt, [own, other]),
        Op::FMax => (Op::FLt, [other, own]),
        Op::Saturate if tape.value(visit.result).bits == 0 => (Op::FLt, [number(0.0), own]),
        Op::Saturate => (Op::FLt, [own, number(1.0)]),
        Op::SMin => (Op::SLt, [own, other]),
        Op::SMax => (Op::SLt, [other, own]),
        Op::UMin => (Op::ULt, [own, other]),
        Op::UMax => (Op::ULt, [other, own]),
        Op::IMul | Op::And => (Op::INe, [other, Term::constant(0)]),
        Op::Or => (Op::IEq, [other, Term::constant(0)]),
        _ => return None,
    };
    Some(Want::Passes(visit.operands, Test { op, scalar, terms }))
}

/// What would bring one side of a comparison so near the other that a small change tips it.
fn brink(tape: &Tape, visit: &Visit, is_first: bool, rng: &mut Rng) -> Option<Want> {
    let Formula::Apply(arith, _) = tape.nodes[visit.result as usize].formula else { return None };
    let (scalar, own) = (arith.from, if is_first { Term::FIRST } else { Term::SECOND });
    let test = if scalar.is_float() {
        let threshold = scalar.float_value(tape.value(visit.operands[usize::from(is_first)]).bits);
        let side = if rng.bool() { 1.0 } else { -1.0 } * if threshold == 0.0 { 0.25 } else { threshold };
        let ends = NEAR.map(|share| scalar.float_bits(threshold + share * side));
        // Read as integers, the floats of one sign are in order.
        let (least, span) = (ends[0].min(ends[1]), ends[0].abs_diff(ends[1]));
        let terms = [Term { add: least.wrapping_neg(), ..own }, Term::constant(span)];
        Test { op: Op::ULt, scalar: Scalar::int(scalar.bits())?, terms }
    } else {
        Test { op: Op::IEq, scalar, terms: [Term::FIRST, Term::SECOND] }
    };
    (is_comparison(arith.op) && scalar != Scalar::Bool).then_some(Want::Passes(visit.operands, test))
}

/// What would make a product that is zero something else: one want for each factor that is zero.
fn factors(tape: &Tape, node: NodeId, depth: u32) -> Vec<(NodeId, Want)> {
    let (scalar, value) = (tape.nodes[node as usize].scalar, tape.value(node).bits);
    match tape.nodes[node as usize].formula {
        _ if !scalar.is_float() || scalar.float_value(value) != 0.0 || tape.is_fixed(node) => Vec::new(),
        Formula::Apply(arith, [a, b, _]) if arith.op == Op::FMul && depth > 0 => {
            [a, b].into_iter().flat_map(|factor| factors(tape, factor, depth - 1)).collect()
        }
        _ => {
            let terms = [Term::constant(scalar.float_bits(0.25)), Term::FIRST];
            vec![(node, Want::Passes([node; 2], Test { op: Op::FLt, scalar, terms }))]
        }
    }
}

impl Steering<'_> {
    /// `changed` are the steps that the other form lacks, in order.
    pub fn expose(&mut self, changed: &[StepIndex], effort: u64) {
        let (limit, mut tried) = (self.solver.effort + effort, Vec::new());
        for _ in 0..ROUNDS {
            let mut stops = self.stops(changed);
            stops.retain(|stop| !tried.contains(&stop.0));
            // The first stops hide the rest, but one far on may be the only one on the way to an output.
            while stops.len() > STOPS_IN_A_ROUND {
                stops.remove(self.rng.u32(1..stops.len() as u32) as usize);
            }
            for (node, want, visit) in stops {
                if self.solver.effort > limit {
                    return;
                }
                tried.push(node);
                self.solve_at(want, &visit);
            }
        }
    }

    /// The nodes at which a disturbance of the changed code dies out, each with what would let it through.
    fn stops(&mut self, changed: &[StepIndex]) -> Vec<(NodeId, Want, Visit)> {
        let (tape, mut stops) = (&self.solver.tape, Vec::new());
        // Comparisons are so many that they would crowd out the other stops.
        let (mut other, tips) = (tape.clone(), self.rng.u32(..3) == 0);
        // Whether each node follows from changed code, however faintly.
        let mut is_downstream = vec![false; tape.nodes.len()];
        let mut visits = tape.visits.iter().filter(|visit| visit.result != Tape::ZERO).peekable();
        let zeros = |&visit: &Visit| {
            let is_product =
                matches!(tape.nodes[visit.result as usize].formula, Formula::Apply(arith, _) if arith.op == Op::FMul);
            let factors = is_product.then(|| factors(tape, visit.result, MOST_FACTORS));
            factors.into_iter().flatten().map(move |(node, want)| (node, want, visit))
        };
        for (id, node) in (0..).zip(&tape.nodes) {
            let (visit, operands) = (visits.next_if(|visit| visit.result == id), node.formula.operands());
            if !operands.iter().any(|&operand| is_downstream[operand as usize]) {
                let root = visit.filter(|visit| changed.binary_search(&visit.step).is_ok());
                if let Some(visit) = root.filter(|_| is_sure(node.value, node.scalar)) {
                    stops.extend(zeros(visit));
                    (other.nodes[id as usize].value, is_downstream[id as usize]) =
                        (disturbed(node.scalar, node.value), true);
                }
                continue;
            }
            (other.nodes[id as usize].value, is_downstream[id as usize]) = (other.evaluate(id), true);
            let shift = |node: NodeId| moved(tape.nodes[node as usize].scalar, [tape.value(node), other.value(node)]);
            let Some(visit) = visit else { continue };
            if let Formula::Select([test, then, otherwise]) = node.formula {
                let is_true = tape.value(test).bits != 0;
                let is_hidden = shift(id) == 0.0 && shift(if is_true { otherwise } else { then }) > 0.0;
                stops.extend(is_hidden.then_some((id, Want::Bits(test, (!is_true).into()), *visit)));
                continue;
            }
            let [first, second] = visit.operands.map(shift);
            // A tiny factor leaves the share as it was, and the disturbance lost in the next sum.
            let is_tiny = node.scalar.is_float() && node.scalar.float_value(node.value.bits).abs() < FADED * FADED;
            let has_faded =
                shift(id) < FADED * first.max(second) || is_tiny && first.min(second) == 0.0 && shift(id) > 0.0;
            let known = stops.len();
            stops.extend(zeros(visit).filter(|stop| has_faded && !is_downstream[stop.0 as usize]));
            let mut tipped = || tips.then(|| brink(tape, visit, first > second, &mut self.rng)).flatten();
            let want =
                (has_faded && stops.len() == known).then(|| passage(tape, visit, first > second).or_else(&mut tipped));
            let want = want.flatten();
            stops.extend(want.filter(|&want| !self.solver.holds(want)).map(|want| (id, want, *visit)));
        }
        self.solver.effort += 2 * tape.nodes.len() as u64;
        stops
    }
}
