//! The least and greatest that an op's result can be.

use wavecheck_ir::{Op, Scalar};

use crate::engine::arith::Arith;
use crate::engine::shadow::Cell;

/// Of the bits of a value, read as unsigned.
pub(super) type Bounds = [u64; 2];

pub(super) const ANY_WORD: Bounds = [0, u32::MAX as u64];

pub(super) fn hull(a: Bounds, b: Bounds) -> Bounds {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn decided(always: bool, never: bool) -> Bounds {
    [always.into(), (!never).into()]
}

pub(super) fn apply(arith: Arith, operands: [Bounds; 3]) -> Bounds {
    if operands.iter().all(|bounds| bounds[0] == bounds[1]) {
        return [arith.apply(operands.map(|bounds| Cell::clean(bounds[0]))).0.bits; 2];
    }
    let ([[a, most_a], [b, most_b], _], all) = (operands, [0, arith.to.mask()]);
    if arith.from.is_float() || arith.from == Scalar::I64 {
        return all;
    }
    let is_positive = most_a.max(most_b) <= arith.from.mask() >> 1;
    let op = match arith.op {
        Op::SLt if is_positive => Op::ULt,
        Op::SLe if is_positive => Op::ULe,
        Op::SMin if is_positive => Op::UMin,
        Op::SMax if is_positive => Op::UMax,
        Op::SDiv if is_positive => Op::UDiv,
        Op::SRem if is_positive => Op::URem,
        Op::AShr if is_positive => Op::LShr,
        op => op,
    };
    let is_apart = most_a < b || most_b < a;
    let bounds = match op {
        Op::IAdd => [a + b, most_a + most_b],
        Op::ISub if a >= most_b => [a - most_b, most_a - b],
        Op::IMul => [a * b, most_a * most_b],
        Op::UDiv if b > 0 => [a / most_b, most_a / b],
        Op::URem if b > 0 => [0, most_a.min(most_b - 1)],
        Op::UMin => [a.min(b), most_a.min(most_b)],
        Op::UMax => [a.max(b), most_a.max(most_b)],
        Op::And => [0, most_a.min(most_b)],
        Op::Or => [a.max(b), (most_a.max(most_b) + 1).next_power_of_two() - 1],
        Op::Xor => [0, (most_a.max(most_b) + 1).next_power_of_two() - 1],
        Op::Shl if most_b < 32 => [a << b, most_a << most_b],
        Op::LShr if most_b < 32 => [a >> most_b, most_a >> b],
        Op::ZExt | Op::Trunc | Op::Copy => [a, most_a],
        Op::IEq => decided(false, is_apart),
        Op::INe => decided(is_apart, false),
        Op::ULt => decided(most_a < b, most_b <= a),
        Op::ULe => decided(most_a <= b, most_b < a),
        _ => all,
    };
    if bounds[1] <= all[1] { bounds } else { all }
}
