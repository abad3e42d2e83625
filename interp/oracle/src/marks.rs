//! The marks that must stay on what survives one of our passes, and the one that must stay off.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Function, InstData, Loc, Marks, Module, Op, Origin, Precision, Props, Space, Types};

use super::{Finding, Kind, Rules, Side};

/// The marks that an instruction must keep, and what a reader calls each.
const KEPT: &[(Marks, &str)] = &[
    (Marks::PRECISE, "precise"),
    (Marks::BRANCH, "[branch]"),
    (Marks::FLATTEN, "[flatten]"),
    (Marks::DONT_UNROLL, "[loop]"),
    (Marks::NON_UNIFORM, "NonUniformResourceIndex"),
    (Marks::VOLATILE, "volatile"),
    (Marks::AVAILABLE, "available"),
    (Marks::VISIBLE, "visible"),
];

/// Those of [`KEPT`] that mean something on an instruction, and the one that it must not gain.
#[inline]
fn applying(types: &Types, function: &Function, data: &InstData) -> Marks {
    let is_unshared = |pointer| types.as_pointer(function.ty(pointer)).is_some_and(|it| it.space != Space::Buffer);
    match data.op {
        Op::If | Op::Switch => Marks::BRANCH | Marks::FLATTEN,
        // A `select` made from a `[branch]` has flattened it.
        Op::Select => Marks::BRANCH,
        Op::Loop => Marks::DONT_UNROLL,
        Op::Handle | Op::HeapHandle if function.as_constant(data.args[0]).is_none() => Marks::NON_UNIFORM,
        Op::Load | Op::ImageLoad if !is_unshared(data.args[0]) => Marks::VOLATILE | Marks::VISIBLE,
        Op::Store | Op::ImageStore if !is_unshared(data.args[0]) => Marks::VOLATILE | Marks::AVAILABLE,
        Op::Load | Op::Store | Op::CopyMemory => Marks::VOLATILE,
        _ => Marks::empty(),
    }
    .union(if data.op.has(Props::FLOAT_MATH) { Marks::PRECISE | Marks::RELAXED } else { Marks::empty() })
}

/// Which of the marks that must be kept a module's instructions have, and which they lack.
#[derive(Default)]
pub(super) struct Marking {
    /// For each origin, the marks that some copy has.
    present: FxHashMap<Origin, Marks>,
    /// All of those together.
    any: Marks,
    absent: Vec<(Origin, Marks, Op, Loc)>,
}

impl Marking {
    #[inline]
    pub fn add(&mut self, types: &Types, function: &Function, data: &InstData) {
        let applying = applying(types, function, data);
        if applying.is_empty() || data.origin == Origin::default() {
            return;
        }
        if data.marks.intersects(applying) {
            *self.present.entry(data.origin).or_default() |= data.marks & applying;
            self.any |= data.marks & applying;
        }
        if !data.marks.contains(applying) {
            self.absent.push((data.origin, applying - data.marks, data.op, data.loc));
        }
    }
}

pub(super) fn lost_mark(before: &Module, [old, new]: [&Marking; 2]) -> Option<Finding> {
    // A root that is pending may move from one instruction to another.
    let watched = if before.precision == Precision::Propagated { old.any } else { old.any - Marks::PRECISE };
    let watched = watched - Marks::RELAXED;
    let lost = |&(origin, absent, op, loc): &(Origin, Marks, Op, Loc)| {
        let had = absent.intersects(watched).then(|| old.present.get(&origin))??;
        Some((origin, *had & absent & watched, op, loc)).filter(|lost| !lost.1.is_empty())
    };
    let mut candidates = new.absent.iter().filter_map(lost).peekable();
    candidates.peek()?;
    // Nothing is lost if some copy lacked the mark already.
    let mut lacked = FxHashMap::<Origin, Marks>::default();
    old.absent.iter().for_each(|&(origin, absent, ..)| *lacked.entry(origin).or_default() |= absent);
    candidates.find_map(|(origin, lost, op, loc)| {
        let lost = lost - lacked.get(&origin).copied().unwrap_or_default();
        let &(mark, name) = KEPT.iter().find(|rule| lost.contains(rule.0))?;
        let kind = if mark == Marks::PRECISE { Kind::Precision } else { Kind::Contract };
        Some(Finding::new(kind, format!("`{}` has lost its {name} mark", op.info().name)).at(Side::After, loc))
    })
}

/// The model runs minimum precision at 32 bits, so no value shows that an op has dropped to it.
pub(super) fn newly_relaxed([old, new]: [&Marking; 2], rules: Rules) -> Option<Finding> {
    let is_relaxed = |side: &Marking, origin| side.present.get(origin).is_some_and(|it| it.contains(Marks::RELAXED));
    if !new.any.contains(Marks::RELAXED) {
        return None;
    }
    // One copy of an op may be precise and another fast.
    let fast = old.absent.iter().filter(|it| rules.may_lower_precision && it.1.contains(Marks::PRECISE));
    let may_be_relaxed: FxHashSet<Origin> = fast.map(|it| it.0).collect();
    let mut full = old.absent.iter().filter(|it| !may_be_relaxed.contains(&it.0));
    let (_, _, op, loc) = full.find(|(origin, ..)| is_relaxed(new, origin) && !is_relaxed(old, origin))?;
    let message = format!("`{}` was computed at full precision, and may now be computed at 16 bits", op.info().name);
    Some(Finding::new(Kind::Precision, message).at(Side::Before, *loc))
}
