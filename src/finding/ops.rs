//! The ops that a pass touched, and whether two such sets point to one bug.

use std::collections::{BTreeMap, BTreeSet};

use wavecheck_ir::{Function, Module, Op, Props, Region, Space};

/// Ops that do more than compute go by their first class here. Which of them a bug meets is mostly chance.
const CLASSES: [(Props, &str); 5] = [
    (Props::CONSTRUCT, "control"),
    (Props::NO_DUPLICATE, "single"),
    (Props::CONVERGENT, "convergent"),
    (Props::WRITES, "write"),
    (Props::READS, "read"),
];

/// Ops that a compiler tends to treat in one piece of code. Each goes by the first of its row.
const FAMILIES: [&[&str]; 4] = [
    &["sdiv", "udiv", "srem", "urem"],
    &["smin", "smax", "umin", "umax"],
    &["iadd", "isub"],
    &[INSERT, "insert_dynamic"],
];
const INSERT: &str = "insert";

/// Named besides their classes. A bug that was seen with one is not taken to explain a finding without it.
const LOOP: &str = "loop";
const SHARED_STORE: &str = "shared-store";
const SIGNS: [&str; 2] = [LOOP, SHARED_STORE];

/// Ops that only bring operands to others.
const PLUMBING: [&str; 8] = ["access", "bitcast", "buffer_ptr", "construct", "copy", "extract", "handle", "texel_ptr"];

/// A reduced program has at most this much arithmetic touched. In a larger one, any likeness may be an accident.
const FEW: usize = 5;

/// The ops that were added, removed, or moved into or out of a loop or a branch. A pass that changed only operands
/// could have misread any of the arithmetic, and with no ops at all its bugs would hide each other.
pub(super) fn touched(before: &Module, after: &Module) -> BTreeSet<String> {
    let ops = unbalanced(&[(before, -1), (after, 1)]);
    if ops.is_empty() { all(before).into_iter().filter(|op| is_arithmetic(op)).collect() } else { ops }
}

pub(super) fn all(module: &Module) -> BTreeSet<String> {
    unbalanced(&[(module, 1)])
}

fn is_effect(op: &str) -> bool {
    ["var", INSERT].contains(&op) || CLASSES.iter().any(|class| class.1 == op)
}

fn is_arithmetic(op: &str) -> bool {
    !is_effect(op) && !SIGNS.contains(&op) && !PLUMBING.contains(&op)
}

/// The ops whose counts, each with its module's sign, do not cancel.
fn unbalanced(modules: &[(&Module, i64)]) -> BTreeSet<String> {
    /// How many of each op stand at each depth of loops and of branches.
    type Census = BTreeMap<(&'static str, u32, u32), i64>;
    fn count(
        module: &Module,
        function: &Function,
        region: Region,
        (loops, branches): (u32, u32),
        sign: i64,
        census: &mut Census,
    ) {
        for data in function[region].insts.iter().map(|&inst| &function[inst]) {
            let inside =
                (loops + u32::from(data.op == Op::Loop), branches + u32::from(matches!(data.op, Op::If | Op::Switch)));
            data.regions.iter().for_each(|&nested| count(module, function, nested, inside, sign, census));
            if !data.op.has(Props::TERMINATOR) {
                let class = CLASSES.iter().find(|class| data.op.has(class.0));
                let space = || module.types.as_pointer(function.ty(data.args[0])).map(|pointer| pointer.space);
                let further = match data.op {
                    Op::Loop => Some(LOOP),
                    Op::Store if space() == Some(Space::Shared) => Some(SHARED_STORE),
                    _ => None,
                };
                for name in [class.map_or(data.op.info().name, |class| class.1)].into_iter().chain(further) {
                    *census.entry((name, loops, branches)).or_default() += sign;
                }
            }
        }
    }
    let mut census = Census::new();
    for &(module, sign) in modules {
        module
            .functions
            .values()
            .for_each(|function| count(module, function, function.body, (0, 0), sign, &mut census));
    }
    census.into_iter().filter(|&(_, change)| change != 0).map(|((name, ..), _)| name.into()).collect()
}

/// What a set of touched ops says about a bug.
pub(super) struct Footprint<'a> {
    signs: BTreeSet<&'a str>,
    /// The classes, and whether variables or their parts were rewritten.
    effects: BTreeSet<&'a str>,
    arithmetic: BTreeSet<&'a str>,
}

impl<'a> Footprint<'a> {
    pub fn of(ops: &'a BTreeSet<String>) -> Self {
        let family =
            |op: &'a String| FAMILIES.iter().find(|row| row.contains(&op.as_str())).map_or(op.as_str(), |row| row[0]);
        let telling = ops.iter().map(family).filter(|op| !PLUMBING.contains(op));
        let (signs, rest): (_, BTreeSet<_>) = telling.partition(|op| SIGNS.contains(op));
        let (effects, arithmetic) = rest.into_iter().partition(|op| is_effect(op));
        Self { signs, effects, arithmetic }
    }

    fn has_ops_of(&self, other: &Self) -> bool {
        (&self.effects, &self.arithmetic) == (&other.effects, &other.arithmetic)
    }

    /// Whether they have anything in common, or both nothing at all.
    pub fn meets(&self, other: &Self) -> bool {
        self.has_ops_of(other)
            || !self.effects.is_disjoint(&other.effects)
            || !self.arithmetic.is_disjoint(&other.arithmetic)
    }

    /// For one pass. Where it moved effects or control flow, the arithmetic that went along is incidental.
    pub fn is_like_in_a_pass(&self, other: &Self) -> bool {
        let is_small = self.arithmetic.len().max(other.arithmetic.len()) <= FEW;
        self.signs.is_subset(&other.signs)
            && self.effects == other.effects
            && (is_small && !self.effects.is_empty() || self.has_arithmetic_of(other))
    }

    /// For a whole compiler, which rewrites the effects of every program.
    pub fn is_like_in_a_compiler(&self, other: &Self) -> bool {
        self.has_ops_of(other) || !self.arithmetic.is_empty() && self.has_arithmetic_of(other)
    }

    /// Whether they have the same arithmetic, or little and at least half of it in common.
    fn has_arithmetic_of(&self, other: &Self) -> bool {
        let all = self.arithmetic.union(&other.arithmetic).count();
        let shared = self.arithmetic.intersection(&other.arithmetic).count();
        shared == all || all <= FEW && 2 * shared >= all
    }
}

#[cfg(test)]
mod tests {
    use crate::finding::Changes;
    use crate::input::Shader;

    #[test]
    fn a_finding_with_no_op_changed_is_known_by_those_of_its_program() {
        let module = |value: &str| {
            let text = format!("RWBuffer<int> B; [numthreads(1, 1, 1)] void main() {{ B[0] = {value}; }}");
            Shader::from_bytes("a.hlsl", text.into()).unwrap().load().unwrap()
        };
        let ops = |changes: Changes| Vec::from_iter(changes.ops).join(" ");
        assert_eq!(ops(Changes::between(&module("min(B[1], 2)"), &module("min(B[1], 3)"))), "smin");
        assert_eq!(ops(Changes::between(&module("B[1] / 2"), &module("B[1] / 3"))), "sdiv");
        assert_eq!(ops(Changes::between(&module("B[1] / 2"), &module("B[1] / 2 ^ 1"))), "xor");
        let whole = Changes::of_a_run(&module("B[1] / 2")).ops;
        assert!(["read", "sdiv", "write"].iter().all(|op| whole.contains(*op)), "{whole:?}");
    }
}
