//! Which bits of an integer result are defined, when only some bits of the operands are.

use wavecheck_ir::Op;

use super::Arith;
use crate::engine::shadow::Cell;

/// For operands and a result of up to 32 bits. Bits above the result's width count as defined.
pub(super) fn defined_bits(Arith { op, from, to, .. }: Arith, [first, second]: [Cell; 2]) -> u32 {
    let (above, above_result) = (!(from.mask() as u32), !(to.mask() as u32));
    let (a, b) = (first.bits as u32, second.bits as u32);
    let (in_a, in_b) = (first.defined_bits() | above, second.defined_bits() | above);
    let (both, is_count) = (in_a & in_b, in_b == u32::MAX && b < from.bits());
    let shifted_left = |defined: u32, count: u32| !(!defined << count);
    let defined = match op {
        Op::And => both | in_a & !a | in_b & !b,
        Op::Or => both | in_a & a | in_b & b,
        Op::Xor => both,
        // With no bit that could be set on both sides, nothing carries.
        Op::IAdd if (a | !in_a) & (b | !in_b) == 0 => both,
        Op::IMul if in_b == u32::MAX && b.is_power_of_two() => shifted_left(in_a, b.ilog2()),
        Op::IMul if in_a == u32::MAX && a.is_power_of_two() => shifted_left(in_b, a.ilog2()),
        Op::IAdd | Op::ISub | Op::IMul => both & !both.wrapping_add(1),
        Op::Not | Op::Trunc | Op::ZExt | Op::Copy => in_a,
        Op::Shl if is_count => shifted_left(in_a, b),
        Op::LShr if is_count => !(!in_a >> b),
        Op::AShr if is_count => !((from.signed((!in_a).into()) >> b) as u32),
        _ => 0,
    };
    if defined & !above_result == 0 { 0 } else { defined | above_result }
}
