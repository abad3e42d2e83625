//! Wave ops that core Vulkan lacks, from those that it has.

use wavecheck_ir::{Args, Builder, Imm, InstData, Op, Scalar, Type, Value};

use super::one;
use crate::pieces::{active_lanes, with_bits};

pub(super) fn rewrite(b: &mut Builder, data: &InstData) -> Option<Args> {
    let &x = data.args.first()?;
    one(match (data.op, &data.imm) {
        (Op::QuadReduce, Imm::Reduction(reduction)) => [1, 2].into_iter().fold(x, |so_far, mask| {
            let other = b.op_with(Op::QuadSwap, Imm::Index(mask), &[so_far]);
            b.op(reduction.op(), &[so_far, other])
        }),
        // Before SPIR-V 1.5, the lane of a quad broadcast must be constant.
        (Op::QuadReadLane, _) if b.func.as_bits(data.args[1]).is_none() => {
            let lane = b.op(Op::LaneIndex, &[]);
            let parts = [with_bits(b, Op::And, lane, !3), data.args[1]];
            let source = b.op(Op::Or, &parts);
            b.op(Op::WaveReadLane, &[x, source])
        }
        (Op::WaveMatch, _) => {
            let scalar = b.ty(x).scalar()?;
            let key = b.bitcast(x, b.ty(x).with_scalar(Scalar::int(scalar.bits()).unwrap_or(scalar)));
            among_equals(b, key, b.ty(data.results[0]), active_lanes)
        }
        (Op::WaveMultiPrefix, _) => {
            let active = active_lanes(b);
            let key = b.op(Op::And, &[data.args[1], active]);
            among_equals(b, key, b.ty(x), |b| b.op_with(Op::WavePrefix, data.imm.clone(), &[x]))
        }
        _ => return None,
    })
}

/// Runs `build` with the lanes of each key in turn.
fn among_equals(b: &mut Builder, key: Value, ty: Type, build: impl FnOnce(&mut Builder) -> Value) -> Value {
    let turns = b.loop_with(&[], &[ty]);
    b.within(turns, 0, |b| {
        let first = b.op(Op::WaveReadFirst, &[key]);
        let equal = b.op(Op::IEq, &[key, first]);
        let is_turn = if b.ty(equal).is_vector() { b.op(Op::All, &[equal]) } else { equal };
        let test = b.if_else(is_turn, &[]);
        b.within(test, 0, |b| {
            let result = build(b);
            b.exit(turns, &[result]);
        });
        b.within(test, 1, |b| b.exit(test, &[]));
        b.repeat(turns, &[]);
    });
    b.func.result(turns)
}
