//! What must stay as it was whatever the inputs: the entry point, and the marks on what survives a pass.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Binding, Coherence, Function, InstData, Marks, Module, Op, Origin, Precision, Props};

use super::{Finding, Kind, Rules, Side};

pub(super) fn entry_change(before: &Module, after: &Module) -> Option<Finding> {
    let (old, new) = (&before.entry, &after.entry);
    let message = match () {
        () if old.stage != new.stage => format!("a {} shader has become a {} shader", old.stage, new.stage),
        () if old.threads != new.threads => {
            format!("a group's threads were {:?} and are {:?}", old.threads, new.threads)
        }
        () => return None,
    };
    Some(Finding::new(Kind::Contract, message))
}

/// The marks that an instruction must keep, what a reader calls each, and the instructions to which it applies.
type Rule = (Marks, &'static str, fn(&Function, &InstData) -> bool);

const KEPT: &[Rule] = &[
    (Marks::PRECISE, "precise", |_, data| data.op.has(Props::FLOAT_MATH)),
    // A `select` made from a `[branch]` has flattened it.
    (Marks::BRANCH, "[branch]", |_, data| matches!(data.op, Op::If | Op::Switch | Op::Select)),
    (Marks::FLATTEN, "[flatten]", |_, data| matches!(data.op, Op::If | Op::Switch)),
    (Marks::DONT_UNROLL, "[loop]", |_, data| data.op == Op::Loop),
    (Marks::NON_UNIFORM, "NonUniformResourceIndex", |function, data| {
        matches!(data.op, Op::Handle | Op::HeapHandle) && function.as_constant(data.args[0]).is_none()
    }),
    (Marks::VOLATILE, "volatile", |_, data| matches!(data.op, Op::Load | Op::Store | Op::CopyMemory)),
];

fn for_each_inst(module: &Module, mut visit: impl FnMut(&Function, &InstData)) {
    module
        .functions
        .values()
        .for_each(|function| function.walk(function.body, &mut |inst| visit(function, &function[inst])));
}

pub(super) fn check(before: &Module, after: &Module, rules: Rules) -> Option<Finding> {
    rules.is_own_pass.then(|| lost_mark(before, after)).flatten().or_else(|| lost_coherence(before, after))
}

fn lost_mark(before: &Module, after: &Module) -> Option<Finding> {
    let mut watched: Marks = KEPT.iter().map(|rule| rule.0).collect();
    // A root that is pending may move from one instruction to another.
    watched.set(Marks::PRECISE, before.precision == Precision::Propagated);
    // For each origin: the marks that some copy has, and those that some copy lacks.
    let mut origins = FxHashMap::<Origin, (Marks, Marks)>::default();
    for_each_inst(before, |_, data| {
        if data.origin != Origin::default() && data.marks.intersects(watched) {
            origins.entry(data.origin).or_default();
        }
    });
    if origins.is_empty() {
        return None;
    }
    for_each_inst(before, |function, data| {
        if let Some((has, lacks)) = origins.get_mut(&data.origin) {
            let applying: Marks = KEPT.iter().filter(|rule| rule.2(function, data)).map(|rule| rule.0).collect();
            (*has, *lacks) = (*has | data.marks & applying, *lacks | (applying - data.marks));
        }
    });
    let mut finding = None;
    for_each_inst(after, |function, data| {
        let lost =
            origins.get(&data.origin).map_or(Marks::empty(), |&(has, lacks)| (has & watched) - lacks - data.marks);
        if let Some((mark, name, _)) =
            KEPT.iter().find(|rule| finding.is_none() && lost.contains(rule.0) && rule.2(function, data))
        {
            let kind = if *mark == Marks::PRECISE { Kind::Precision } else { Kind::Contract };
            finding = Some(
                Finding::new(kind, format!("`{}` has lost its {name} mark", data.op.info().name))
                    .at(Side::After, data.loc),
            );
        }
    });
    finding
}

fn lost_coherence(before: &Module, after: &Module) -> Option<Finding> {
    let same_register = |a: Binding, b: Binding| match (a, b) {
        (Binding::Descriptor { register: Some(a), .. }, Binding::Descriptor { register: Some(b), .. }) => a == b,
        _ => false,
    };
    let coherent = before.resources.values().filter(|old| old.coherence != Coherence::Group);
    let mut pairs =
        coherent.flat_map(|old| after.resources.values().filter(move |new| same_register(old.binding, new.binding)));
    let lost = pairs.find(|new| new.coherence == Coherence::Group)?;
    Some(Finding::new(Kind::Contract, format!("{} is no longer globally coherent", lost.name)))
}
