//! `reassociate`: regroups each tree of one associative op into a chain, oldest operand first and constants last, so
//! that invariant parts and constants come together and equal sums look equal.
//!
//! Legality: no float op in the tree is precise, and all are relaxed or none is. The inner results have no other use.

use wavecheck_ir::{Function, Inst, Marks, Op, Props, Region, SecondaryMap, Value};

use crate::editor::{Edit, Editor};
use crate::table::dense;

struct Trees {
    /// The order in which values are defined.
    ranks: SecondaryMap<Value, u32>,
    homes: SecondaryMap<Value, Option<Region>>,
    /// The values that only the next level of their tree uses.
    inner: SecondaryMap<Value, bool>,
    now: u32,
}

pub(crate) fn run(e: &mut Editor) {
    e.keep_use_counts();
    let bound = e.b.func.value_bound();
    let mut trees = Trees { ranks: dense(bound, 0), homes: dense(bound, None), inner: dense(bound, false), now: 0 };
    trees.survey(e, e.b.func.body);
    if trees.inner.values().any(|&inner| inner) {
        e.rewrite(|e, inst| trees.regroup(e, inst).unwrap_or(Edit::Keep));
    }
}

fn may_regroup(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    match data.op {
        Op::FAdd | Op::FMul => !data.marks.contains(Marks::PRECISE),
        // Another grouping of relaxed integers could leave the 16 bits that this one stays in.
        op => op.has(Props::ASSOCIATIVE) && !op.has(Props::FLOAT_MATH) && !data.marks.contains(Marks::RELAXED),
    }
}

impl Trees {
    fn define(&mut self, values: &[Value], region: Region) {
        for &value in values {
            self.now += 1;
            (self.ranks[value], self.homes[value]) = (self.now, Some(region));
        }
    }

    fn survey(&mut self, e: &Editor, region: Region) {
        let function: &Function = e.b.func;
        self.define(&function[region].params, region);
        for &inst in &function[region].insts {
            let data = &function[inst];
            data.regions.iter().for_each(|&nested| self.survey(e, nested));
            self.define(&data.results, region);
            let is_alike = |other: Inst| {
                let same_precision = !(function[other].marks ^ data.marks).contains(Marks::RELAXED);
                function[other].op == data.op && same_precision && may_regroup(function, other)
            };
            for &arg in if may_regroup(function, inst) { &data.args[..] } else { &[] } {
                if e.use_count(arg) == Some(1)
                    && self.homes[arg] == Some(region)
                    && function.def_inst(arg).is_some_and(is_alike)
                {
                    self.inner[arg] = true;
                }
            }
        }
    }

    fn regroup(&mut self, e: &mut Editor, root: Inst) -> Option<Edit> {
        let function: &Function = e.b.func;
        let (op, &result) = (function[root].op, function[root].results.first()?);
        if self.inner[result] || !function[root].args.iter().any(|&arg| self.inner[arg]) {
            return None;
        }
        let (mut leaves, mut pending, mut is_chain) = (Vec::new(), vec![result], true);
        while let Some(value) = pending.pop() {
            match function.def_inst(value).filter(|_| value == result || self.inner[value]) {
                Some(inst) => {
                    is_chain &= !self.inner[function[inst].args[1]];
                    pending.extend(function[inst].args.iter().rev());
                }
                None => leaves.push(value),
            }
        }
        let rank = |&leaf: &Value| if function.as_constant(leaf).is_some() { u32::MAX } else { self.ranks[leaf] };
        // The order of the first two makes no difference.
        leaves[..2].sort_by_key(rank);
        if is_chain && leaves.is_sorted_by_key(rank) {
            return None;
        }
        leaves.sort_by_key(rank);
        let chain = leaves.into_iter().reduce(|chain, leaf| e.b.op(op, &[chain, leaf]))?;
        self.ranks[chain] = self.ranks[result];
        Some(e.replace_inst(root, chain))
    }
}
