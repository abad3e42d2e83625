//! `loop-unroll`: replaces a loop with a known trip count by copies of its body, or puts several copies in each
//! iteration of one that is too long for that or is marked `[unroll(n)]`.
//!
//! Legality: each copy keeps its own exits, and sits in a scope where its lanes rejoin as they did between
//! iterations. There is never a remainder loop. `[loop]` and a no-duplicate op in the body forbid it.

use wavecheck_ir::{Inst, Marks, Props};

use super::{append_iteration, open_outer_scope};
use crate::analysis::{Loop, Trips};
use crate::editor::{Edit, Editor};

/// The most instructions that a full unrolling may make: with no hint, and with `[unroll]`.
const MAX_SIZE: usize = 128;
const MAX_HINTED_SIZE: usize = 16_384;
/// The most instructions in a partly unrolled body with no hint.
const MAX_PARTIAL_SIZE: usize = 32;
/// The most instructions that the pass adds to one function.
const MAX_GROWTH: usize = 250_000;

pub(crate) fn run(e: &mut Editor) {
    if super::has_loops(e) {
        let ceiling = e.b.func.inst_bound() + MAX_GROWTH;
        e.rewrite(
            |e, inst| if e.b.func.inst_bound() < ceiling { unroll(e, inst).unwrap_or(Edit::Keep) } else { Edit::Keep },
        );
    }
}

fn unroll(e: &mut Editor, inst: Inst) -> Option<Edit> {
    let marks = e.b.func[inst].marks;
    let limit = if marks.contains(Marks::UNROLL) { MAX_HINTED_SIZE } else { MAX_SIZE };
    let the_loop = Loop::new(e, inst, limit)?;
    if marks.contains(Marks::DONT_UNROLL) || the_loop.props.contains(Props::NO_DUPLICATE) {
        return None;
    }
    let (size, trips) = (the_loop.insts.len(), the_loop.trips(e.b.func));
    if let Some(trips) = trips.as_ref().filter(|trips| (trips.values.len() - 1) * size <= limit) {
        return e.rule("unroll-fully").then(|| fully(e, &the_loop, trips));
    }
    let factor = match e.b.func[inst].index() {
        Some(count) => (count as usize).min(MAX_SIZE * 4 / size),
        None => trips.as_ref().map(|_| MAX_PARTIAL_SIZE / size)?,
    };
    (factor > 1 && e.rule("unroll-partly")).then(|| partly(e, &the_loop, trips.as_ref(), factor))
}

fn fully(e: &mut Editor, the_loop: &Loop, trips: &Trips) -> Edit {
    let outer = open_outer_scope(e, the_loop);
    let mut params = e.args(the_loop.inst);
    for (iteration, &counter) in trips.values.iter().enumerate() {
        params[trips.position] = e.b.func.splat(e.b.func.ty(trips.counter), counter);
        params = append_iteration(e, the_loop, &params, outer, &[trips.decision(iteration)]);
    }
    e.b.unreachable();
    Edit::Remove
}

fn partly(e: &mut Editor, the_loop: &Loop, trips: Option<&Trips>, factor: usize) -> Edit {
    let body = e.b.func.new_region();
    let types = e.types_of(&e.args(the_loop.inst));
    let mut params = types.into_iter().map(|ty| e.b.func.add_param(body, ty)).collect::<wavecheck_ir::Args>();
    e.b.region = body;
    for copy in 0..factor {
        // With a known count, only one of the copies can be the last iteration.
        let stays = trips.filter(|trips| (trips.values.len() - 1) % factor != copy).map(|trips| trips.decision(0));
        params = append_iteration(e, the_loop, &params, the_loop.inst, stays.as_slice());
    }
    e.b.repeat(the_loop.inst, &params);
    let data = &mut e.b.func[the_loop.inst];
    data.regions[0] = body;
    if data.index().is_some() {
        data.imm = wavecheck_ir::Imm::Index(1);
    }
    Edit::Keep
}
