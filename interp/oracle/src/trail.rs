//! The few ops by which each side gets from values that both have to the one in which they differ.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_interp::engine::{Formula, NodeId, Program, Settings, Tape, Visit, Watch};
use wavecheck_ir::{Loc, Op, Scalar, Signature};

use crate::compare::{Comparison, Subject};

/// On each side: the first ones, at which the sides part, and the last.
const MOST_SHOWN: usize = 4;

/// One op as one thread ran it.
#[derive(Clone, Debug, PartialEq)]
pub struct Computation {
    pub loc: Loc,
    /// Such as `fmul 0.5, 3 = 1.5`.
    pub text: String,
    /// How many ops lie between the one before and this, and are left out.
    pub skipped: usize,
}

impl Comparison<'_> {
    /// `bits` are what `thread` wrote on each side.
    pub(crate) fn trails(&self, settings: &Settings, thread: u32, bits: [u64; 2]) -> [Vec<Computation>; 2] {
        let sides = [self.before, self.after];
        let tapes = sides.map(|Subject { program, inputs, .. }| {
            let watch = Watch { probes: &[], follow: Some(thread), effort: u64::MAX };
            program.watch(inputs, &Settings { trace: true, ..*settings }, watch).1.tape
        });
        [0, 1].map(|side| trail(sides[side].program, &tapes[side], &tapes[1 - side], bits[side]))
    }
}

fn trail(program: &Program, tape: &Tape, other: &Tape, bits: u64) -> Vec<Computation> {
    let visits: FxHashMap<NodeId, &Visit> = tape.visits.iter().map(|visit| (visit.result, visit)).collect();
    let agreed: FxHashSet<u64> = other.nodes.iter().map(|node| node.value.bits).collect();
    let is_root = |node: &NodeId| *node != Tape::ZERO && tape.value(*node).bits == bits;
    let Some(root) = tape.written.iter().copied().rfind(is_root) else { return Vec::new() };
    // Back along one operand at a time, for as long as the other side never had its value.
    let cause = |&node: &NodeId| {
        let formula = tape.nodes[node as usize].formula;
        let operands = match formula {
            Formula::Select([test, then, otherwise]) => &[if tape.value(test).bits != 0 { then } else { otherwise }],
            _ => formula.operands(),
        };
        let is_own = |operand: &NodeId| !agreed.contains(&tape.value(*operand).bits) && !tape.is_fixed(*operand);
        operands.iter().copied().filter(is_own).max()
    };
    let mut chain: Vec<(NodeId, &Visit)> = std::iter::successors(Some(root), cause)
        .filter_map(|node| Some((node, *visits.get(&node)?)))
        .filter(
            |(node, _)| !matches!(tape.nodes[*node as usize].formula, Formula::Apply(arith, _) if arith.op == Op::Copy),
        )
        .collect();
    chain.reverse();
    let skipped = chain.len().saturating_sub(MOST_SHOWN);
    chain.drain((MOST_SHOWN - 1).min(chain.len())..(MOST_SHOWN - 1 + skipped).min(chain.len()));
    let computation = |(at, &(node, visit)): (usize, &(NodeId, &Visit))| Computation {
        loc: program.loc(visit.step),
        text: text(tape, node),
        skipped: if at == MOST_SHOWN - 1 { skipped } else { 0 },
    };
    chain.iter().enumerate().map(computation).collect()
}

fn text(tape: &Tape, node: NodeId) -> String {
    let show = |node: NodeId, scalar: Scalar| scalar.display(tape.value(node).bits).to_string();
    let (op, operands, result) = match tape.nodes[node as usize].formula {
        Formula::Apply(arith, operands) => {
            let count = if let Signature::Map(count, ..) = arith.op.info().signature { count } else { 1 };
            let operands = operands.iter().take(count).map(|&operand| show(operand, arith.from));
            (arith.op, operands.collect(), arith.to)
        }
        formula => {
            // A select moves words of any type, which the op that made one of them knows.
            let &[test, then, otherwise] = formula.operands() else { return String::new() };
            let mut scalars = [then, otherwise].into_iter().map(|arm| tape.nodes[arm as usize].scalar);
            let scalar = scalars.find(|scalar| *scalar == Scalar::F32).unwrap_or(Scalar::I32);
            (Op::Select, vec![show(test, Scalar::Bool), show(then, scalar), show(otherwise, scalar)], scalar)
        }
    };
    format!("{} {} = {}", op.info().name, operands.join(", "), show(node, result))
}
