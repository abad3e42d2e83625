//! `loop-unswitch`: moves an `if` or `switch` with an invariant condition out of a loop, which each arm gets a copy of.
//!
//! Legality: invariant does not mean the same in every thread. The condition is uniform over the wave, and over the
//! group if the loop can reach a barrier. It is never undefined, or the loop tests it in its first iteration anyway.
//! The loop has no no-duplicate op.

use wavecheck_ir::{Cloner, Function, Inst, Marks, Op, Props, SecondaryMap, Value};

use crate::Fault;
use crate::analysis::{Aliases, Loop, Uniformity, is_defined, uniformity};
use crate::editor::{Edit, Editor, is_data};

/// The most instructions in all the copies of a loop together.
const MAX_SIZE: usize = 200;

pub(crate) fn run(e: &mut Editor) {
    if !super::has_loops(e) {
        return;
    }
    let aliases = Aliases::new(e);
    let levels = uniformity(e, &aliases);
    e.rewrite(|e, inst| {
        let Some(the_loop) = Loop::new(e, inst, MAX_SIZE / 2) else { return Edit::Keep };
        let branch = the_loop.insts.iter().copied().find(|&it| can_unswitch(e, &aliases, &levels, &the_loop, it));
        branch.map_or(Edit::Keep, |branch| unswitch(e, &the_loop, branch))
    });
}

fn can_unswitch(
    e: &Editor,
    aliases: &Aliases,
    levels: &SecondaryMap<Value, Uniformity>,
    the_loop: &Loop,
    branch: Inst,
) -> bool {
    let function: &Function = e.b.func;
    let data = &function[branch];
    if !matches!(data.op, Op::If | Op::Switch) || data.marks.contains(Marks::FLATTEN) {
        return false;
    }
    let condition = data.args[0];
    let is_uniform = || {
        let syncs = the_loop.insts.iter().any(|&inst| matches!(function[inst].op, Op::Barrier | Op::Call | Op::Opaque));
        levels[condition] <= if syncs { Uniformity::Group } else { Uniformity::Wave }
    };
    (2..=MAX_SIZE / the_loop.insts.len()).contains(&data.regions.len())
        && function.as_constant(condition).is_none()
        && !the_loop.props.contains(Props::NO_DUPLICATE)
        && function[the_loop.inst].results.iter().all(|&result| is_data(function.ty(result)))
        && !the_loop.defines(function, condition)
        && (is_uniform() || e.fault(Fault::UnswitchClonesBarrier))
        && (is_defined(e, aliases, condition) || is_reached(function, the_loop, branch))
}

/// Whether the loop's first iteration is certain to reach an instruction.
fn is_reached(function: &Function, the_loop: &Loop, inst: Inst) -> bool {
    let passed = the_loop.trips(function).filter(|trips| trips.values.len() > 1).map(|trips| trips.test);
    let falls_through = |earlier: Inst| match passed.filter(|test| test.branch == earlier) {
        Some(test) => {
            matches!(function[function[earlier].regions[test.stay]].insts[..], [it] if function[it].label() == Some(earlier))
        }
        None => !function[earlier].op.has(Props::CONSTRUCT) && !matches!(function[earlier].op, Op::Call | Op::Opaque),
    };
    function[the_loop.body].insts.iter().find(|&&earlier| earlier == inst || !falls_through(earlier)) == Some(&inst)
}

fn unswitch(e: &mut Editor, the_loop: &Loop, branch: Inst) -> Edit {
    let data = e.b.func[branch].clone();
    let results = e.results(the_loop.inst);
    e.b.rewriting(branch).marks = data.marks;
    let outer = e.b.construct_inst(data.op, data.imm, &data.args, data.regions.len(), &e.types_of(&results));
    e.scaffolding(the_loop.inst);
    for arm in 0..data.regions.len() {
        let mut cloner = Cloner::default();
        let copy = cloner.clone_inst(None, e.b.func, the_loop.inst);
        super::decide(e, &cloner, &[(branch, arm)]);
        let values = e.results(copy);
        e.b.within(outer, arm, |b| {
            b.append(copy);
            b.exit(outer, &values);
        });
    }
    e.replace_all(&results, &e.results(outer));
    Edit::Remove
}
