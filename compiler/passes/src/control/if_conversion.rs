//! `if-conversion`: runs both arms of a small `if` and selects between their results.
//!
//! Legality: nothing in the arms has an effect, reads memory, can trap or is convergent. `[branch]` forbids it, and
//! `[flatten]` allows longer arms.

use wavecheck_ir::{Inst, Marks, Op, Type};

use crate::analysis::is_speculatable;
use crate::editor::{Edit, Editor};

/// The most instructions, selects included, that may come to run on both paths: with no hint, and with `[flatten]`.
const MAX_COST: usize = 8;
const MAX_FLATTENED_COST: usize = 256;

pub(crate) fn run(e: &mut Editor) {
    if e.any(|data| data.op == Op::If && !data.results.is_empty()) {
        e.rewrite(|e, inst| if is_convertible(e, inst) { convert(e, inst) } else { Edit::Keep });
    }
}

fn is_convertible(e: &Editor, branch: Inst) -> bool {
    let function = &*e.b.func;
    let data = &function[branch];
    if data.op != Op::If || data.marks.contains(Marks::BRANCH) {
        return false;
    }
    let limit = if data.marks.contains(Marks::FLATTEN) { MAX_FLATTENED_COST } else { MAX_COST };
    let mut arms = data.regions.iter().filter_map(|&arm| function[arm].insts.split_last());
    data.results.len() + arms.clone().map(|(_, work)| work.len()).sum::<usize>() <= limit
        && data.results.iter().all(|&result| matches!(function.ty(result), Type::Num(..)))
        && arms.all(|(&last, work)| {
            function[last].label() == Some(branch) && work.iter().all(|&inst| is_speculatable(function, inst))
        })
}

fn convert(e: &mut Editor, branch: Inst) -> Edit {
    let mut exits = Vec::new();
    for arm in e.regions(branch) {
        let mut insts = std::mem::take(&mut e.b.func[arm].insts);
        exits.extend(insts.pop());
        insts.into_iter().for_each(|inst| e.b.append(inst));
    }
    // The selects stand for the branch, which is how the oracle sees that a `[branch]` was flattened.
    e.scaffolding(branch);
    e.b.origin = e.b.func[branch].origin;
    for (position, result) in e.results(branch).into_iter().enumerate() {
        let [a, b] = [0, 1].map(|arm| e.b.func[exits[arm]].args[position]);
        let chosen = e.b.op(Op::Select, &[e.b.func[branch].args[0], a, b]);
        e.replace(result, chosen);
    }
    Edit::Remove
}
