//! `loop-peel`: takes a loop's first or last iterations out of it, when that settles a branch in all the others.
//!
//! Legality: as for `loop-unroll`. The last iterations are peeled only with a known trip count, so that all lanes
//! still in the loop leave it for them together.

use wavecheck_ir::{Args, Function, Imm, Inst, Marks, Op, Props};

use super::{Decision, append_iteration, open_outer_scope};
use crate::analysis::{Loop, Trips};
use crate::editor::{Edit, Editor};

const MAX_SIZE: usize = 120;
const MAX_PEELED: usize = 2;

enum Peel {
    /// This many iterations, and the counter's position and bits after them, if known.
    First(usize, Option<(usize, u64)>),
    /// From this iteration on.
    Last(usize, Trips),
}

pub(crate) fn run(e: &mut Editor) {
    if super::has_loops(e) {
        e.rewrite(|e, inst| peel(e, inst).unwrap_or(Edit::Keep));
    }
}

fn peel(e: &mut Editor, inst: Inst) -> Option<Edit> {
    let the_loop = Loop::new(e, inst, MAX_SIZE)?;
    if e.b.func[inst].marks.contains(Marks::DONT_UNROLL) || the_loop.props.contains(Props::NO_DUPLICATE) {
        return None;
    }
    let (peel, (branch, arm)) = match the_loop.trips(e.b.func) {
        Some(trips) => plan_counted(e.b.func, &the_loop, trips)?,
        None => (Peel::First(1, None), first_time_test(e.b.func, &the_loop)?),
    };
    let outer = open_outer_scope(e, &the_loop);
    match peel {
        Peel::First(count, counter) => first(e, &the_loop, outer, count, counter),
        Peel::Last(from, trips) => last(e, &the_loop, outer, from, &trips),
    }
    for &jump in &the_loop.insts {
        if e.b.func[jump].op == Op::Exit && e.b.func[jump].label() == Some(inst) {
            e.b.func[jump].imm = Imm::Label(outer);
        }
    }
    e.make_scope(branch, e.b.func[branch].regions[arm]);
    Some(Edit::Remove)
}

fn branches(function: &Function, the_loop: &Loop) -> impl Iterator<Item = Inst> {
    the_loop.insts.iter().copied().filter(|&inst| matches!(function[inst].op, Op::If | Op::Switch))
}

/// Finds a branch that goes one way in all iterations but a few at one end.
fn plan_counted(function: &Function, the_loop: &Loop, trips: Trips) -> Option<(Peel, Decision)> {
    let count = trips.values.len();
    let plan = |branch: Inst| {
        let arms = trips.values.iter().map(|&counter| trips.arm(function, branch, counter));
        let arms: Vec<usize> = arms.collect::<Option<_>>()?;
        let usual = arms[count / 2];
        let (first, last) = (arms.iter().position(|&arm| arm != usual)?, arms.iter().rposition(|&arm| arm != usual)?);
        // The iteration that the exit test ends is peeled with the last ones, and is not counted among them.
        (last < MAX_PEELED || first + MAX_PEELED + 1 >= count).then_some((first, last, (branch, usual)))
    };
    let mut candidates = branches(function, the_loop).filter(|&it| it != trips.test.branch && count > MAX_PEELED + 1);
    let (first, last, decision) = candidates.find_map(plan)?;
    Some((
        if last < MAX_PEELED {
            Peel::First(last + 1, Some((trips.position, trips.values[last + 1])))
        } else {
            Peel::Last(first, trips)
        },
        decision,
    ))
}

/// Finds a test of whether a counter still has its first value, where it counts up by one while below some bound and
/// so cannot come round again.
fn first_time_test(function: &Function, the_loop: &Loop) -> Option<Decision> {
    let operands = |value, ops: &[Op]| {
        let data = &function[function.def_inst(value)?];
        ops.contains(&data.op).then(|| (data.op, data.args[0], data.args[1]))
    };
    the_loop.exit_tests(function).into_iter().filter(|test| test.stay == 0).find_map(|test| {
        let (_, counter, _) = operands(function[test.branch].args[0], &[Op::SLt, Op::ULt])?;
        let position = function[the_loop.body].params.iter().position(|&param| param == counter)?;
        operands(function[test.repeat].args[position], &[Op::IAdd])
            .filter(|&(_, base, step)| base == counter && function.as_bits(step) == Some(1))?;
        branches(function, the_loop).find_map(|branch| {
            let (op, a, b) = operands(function[branch].args[0], &[Op::IEq, Op::INe])?;
            ((a, b) == (counter, function[the_loop.inst].args[position])).then_some((branch, (op == Op::IEq).into()))
        })
    })
}

fn first(e: &mut Editor, the_loop: &Loop, outer: Inst, count: usize, counter: Option<(usize, u64)>) {
    let mut params = e.args(the_loop.inst);
    for _ in 0..count {
        params = append_iteration(e, the_loop, &params, outer, &[]);
    }
    if let Some((position, bits)) = counter {
        params[position] = e.b.func.splat(e.b.func.ty(params[position]), bits);
    }
    e.b.func[the_loop.inst].args = params;
    e.b.append(the_loop.inst);
    e.b.unreachable();
}

fn last(e: &mut Editor, the_loop: &Loop, outer: Inst, from: usize, trips: &Trips) {
    let carried = e.b.func[the_loop.body].params.clone();
    let mut params: Args = carried.iter().map(|&it| e.b.func.add_result(the_loop.inst, e.b.func.ty(it))).collect();
    e.b.append(the_loop.inst);
    let counter_at = |e: &mut Editor, at: usize| e.b.func.splat(e.b.func.ty(trips.counter), trips.values[at]);
    for iteration in from..trips.values.len() {
        params[trips.position] = counter_at(e, iteration);
        params = append_iteration(e, the_loop, &params, outer, &[trips.decision(iteration)]);
    }
    e.b.unreachable();

    let insts = e.take(the_loop.body);
    let stop = counter_at(e, from);
    let done = e.b.op(Op::IEq, &[trips.counter, stop]);
    let test = e.b.if_else(done, &[]);
    e.b.within(test, 0, |b| b.exit(the_loop.inst, &carried));
    e.b.within(test, 1, |b| b.exit(test, &[]));
    insts.into_iter().for_each(|inst| e.b.append(inst));
    let (branch, arm) = trips.decision(0);
    e.make_scope(branch, e.b.func[branch].regions[arm]);
}
