//! `fuse-mad`: makes one `mad` of a product and the sum that is its only use.
//!
//! Legality: neither is precise. Doubles become `mad` too, never `fma`, which needs a feature of its own.

use wavecheck_ir::{Inst, Marks, Op};

use crate::editor::{Edit, Editor};
use crate::fault::{Fault, wrong};

pub(crate) fn run(e: &mut Editor) {
    if e.any(|data| data.op == Op::FMul) {
        e.keep_use_counts();
        e.rewrite(|e, inst| fuse(e, inst).unwrap_or(Edit::Keep));
    }
}

fn fuse(e: &mut Editor, sum: Inst) -> Option<Edit> {
    let function = &*e.b.func;
    let is_fast = |inst: Inst, op: Op| function[inst].op == op && !function[inst].marks.contains(Marks::PRECISE);
    let (product, addend) = (0..2).filter(|_| is_fast(sum, Op::FAdd)).find_map(|side| {
        let terms = &function[sum].args;
        let product = function.def_inst(terms[side]).filter(|&inst| is_fast(inst, Op::FMul))?;
        (e.use_count(terms[side]) == Some(1)).then_some((product, terms[1 - side]))
    })?;
    let op = if e.fault(Fault::IdiomNeedsMissingFeature) { wrong::fused_op(function.ty(addend)) } else { Op::Mad };
    let factors = e.args(product);
    e.b.marks &= e.b.func[product].marks;
    let fused = e.b.op(op, &[factors[0], factors[1], addend]);
    Some(e.replace_inst(sum, fused))
}
