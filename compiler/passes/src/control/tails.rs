//! Tail duplication, the last step of `simplify-cfg`.
//!
//! When every exit from a construct passes a constant, and an instruction soon after it takes only constants and
//! such results, the instructions up to that one move onto each path, where `fold` evaluates it.

use smallvec::SmallVec;
use wavecheck_ir::{Args, Def, Inst, Props, Region, Value};

use super::{UNCLONABLE, copy_before_exit};
use crate::Fault;
use crate::analysis::Tree;
use crate::editor::{Editor, is_data};

const MAX_PATHS: usize = 3;
const MAX_TAIL: usize = 3;

pub(super) fn duplicate(e: &mut Editor) {
    let function = &*e.b.func;
    if e.any(|data| data.label().is_some() && data.args.iter().any(|&arg| function.as_bits(arg).is_some())) {
        let tree = Tree::new(function);
        duplicate_in(e, &tree, e.b.func.body);
    }
}

fn duplicate_in(e: &mut Editor, tree: &Tree, region: Region) {
    let insts = std::mem::take(&mut e.b.func[region].insts);
    let mut remaining = &insts[..];
    while let [inst, rest @ ..] = remaining {
        e.b.func[region].insts.push(*inst);
        e.regions(*inst).into_iter().for_each(|nested| duplicate_in(e, tree, nested));
        let moved = if e.b.func[*inst].regions.is_empty() { None } else { absorb_tail(e, tree, *inst, rest) };
        remaining = &rest[moved.unwrap_or(0)..];
    }
}

/// Moves the start of `rest` into the construct, and says how many instructions that was.
fn absorb_tail(e: &mut Editor, tree: &Tree, construct: Inst, rest: &[Inst]) -> Option<usize> {
    let function = &*e.b.func;
    let exits: SmallVec<[Inst; 4]> = tree.exits(function, construct).take(MAX_PATHS + 1).collect();
    if !(2..=MAX_PATHS).contains(&exits.len()) {
        return None;
    }
    let is_constant = |value: Value| function.as_bits(value).is_some();
    let is_chosen = |value: Value| match *function.def(value) {
        Def::Result(inst, index) if inst == construct => {
            exits.iter().all(|&exit| is_constant(function[exit].args[index as usize]))
        }
        _ => false,
    };
    let mut pinned = UNCLONABLE;
    pinned.set(Props::CONVERGENT, !e.fault(Fault::BreakBlockFusedWithMerge));
    let movable = |&&inst: &&Inst| {
        !e.props(inst).intersects(pinned) && function[inst].results.iter().all(|&result| is_data(function.ty(result)))
    };
    let folds = |&inst: &Inst| {
        let args = &function[inst].args;
        args.iter().any(|&arg| is_chosen(arg)) && args.iter().all(|&arg| is_chosen(arg) || is_constant(arg))
    };
    let tail = &rest[..=rest.iter().take(MAX_TAIL).take_while(movable).position(folds)?];
    e.rule("duplicate-tail").then_some(())?;

    let defined: Args = tail.iter().flat_map(|&inst| e.results(inst)).collect();
    let mut results = e.results(construct);
    for exit in exits {
        let copies = copy_before_exit(e, tree.region(exit)?, &results, tail, &defined);
        e.b.func[exit].args.extend(copies);
    }
    results.extend(defined);
    e.b.func.set_results(construct, results);
    Some(tail.len())
}
