//! The window: the run of waves that phases and kernels go through. It shrinks to those that a branch or a loop still
//! has lanes in.

use wasm_encoder::InstructionSink;

use super::expr::{Body, Finished, Int};
use super::phase::MAX_QUADS;
use super::{Emitter, at};
use crate::interface::{Uniform, WINDOW};

/// Its start and its end, as byte offsets in a plane.
pub(super) fn bounds(body: &Body) -> [Int<'_>; 2] {
    [WINDOW, WINDOW + 4].map(|address| body.int(0).load(address, false))
}

pub(super) fn open(lanes: u32, sink: &mut InstructionSink<'_>) {
    sink.i32_const(0).i64_const(i64::from(4 * lanes) << 32).i64_store(at(WINDOW));
}

/// Leaves the window on the stack, for [`restore`].
pub(super) fn save(sink: &mut InstructionSink<'_>) {
    sink.i32_const(0).i32_const(0).i64_load(at(WINDOW));
}

pub(super) fn restore(sink: &mut InstructionSink<'_>) {
    sink.i64_store(at(WINDOW));
}

/// A function that says whether the plane at its operand has a lane set in the window, and if so shrinks that.
pub(super) fn narrow(emitter: &Emitter<'_>) -> Finished {
    let body = Body::default();
    let [first, end] = bounds(&body).map(Int::keep);
    let is_empty = |offset| (body.parameter() + offset).load(0, true).is_zero();
    body.repeat(|| {
        let step = (is_empty(first).one_or_zero() * 8).keep();
        first.set(first + step);
        !step.is_zero() & first.below(end)
    });
    body.when(first.below(end), || {
        let last = end.keep();
        body.repeat(|| {
            last.set(last - 8);
            is_empty(last)
        });
        let wave = body.int(0).load(emitter.address_of_uniform(Uniform::WaveSize), false) * 4;
        let within_unit = ((wave - 1) & 0x1ff | i64::from(16 * MAX_QUADS - 1)).keep();
        let past = ((last | within_unit) + 1).keep();
        body.int(0).store(WINDOW, false, first - (first & within_unit));
        body.int(0).store(WINDOW + 4, false, past.unless(end.below(past), end));
        body.give(1);
    });
    body.finish()
}
