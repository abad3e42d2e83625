//! Integer and boolean ops at any width.

use wavecheck_ir::{Op, Scalar};

use super::{Arith, Computed, Quirks};
use crate::engine::shadow::{Cell, Tags};

pub(super) fn apply(arith: Arith, args: [Cell; 3]) -> Computed {
    let Arith { op, from, to, quirks, .. } = arith;
    let (a, b, c) = (args[0].bits & from.mask(), args[1].bits & from.mask(), args[2].bits);
    let bits = value(op, from, a, b, c) & to.mask();
    let (first, second, third) = (args[0].shadow.as_bits(), args[1].shadow.as_bits(), args[2].shadow.as_bits());

    let absorbing = match op {
        Op::And | Op::IMul | Op::UMin => Some(0),
        Op::Or | Op::UMax => Some(from.mask()),
        _ => None,
    };
    if first.is_empty() && Some(a) == absorbing || second.is_empty() && Some(b) == absorbing {
        return (Cell::clean(bits), None);
    }

    let mut tags = first | second | third;
    if tags == Tags::UNDEFINED && from.bits().max(to.bits()) <= 32 && from != Scalar::Bool {
        let partly = Cell::partly(bits, super::defined::defined_bits(arith, [args[0], args[1]]));
        return (partly, trap(op, from, a, b));
    }
    tags |= Tags::OVERFLOW.when(quirks.contains(Quirks::OPEN_RESULT));
    tags |= Tags::POISONED.when(tags.is_empty() && is_poison(arith, a, b));
    tags |= Tags::OUT_OF_DOMAIN.when(is_oversized_shift(op, from, b) && second.is_empty());
    tags |= Tags::OVERFLOW.when(quirks.contains(Quirks::NO_WRAP) && overflows(op, from, a, b));
    if quirks.contains(Quirks::RELAXED) {
        let least = if quirks.contains(Quirks::SHORT_UNSIGNED) { 0 } else { -0x8000 };
        let most = if quirks.contains(Quirks::SHORT_SIGNED) { 0x7fff } else { 0xffff };
        let too_wide = |scalar: Scalar, bits| scalar == Scalar::I32 && !(least..=most).contains(&scalar.signed(bits));
        tags |= Tags::OVERFLOW.when(too_wide(from, a) || too_wide(from, b) || too_wide(to, bits));
    }
    (Cell::tagged(bits, tags), trap(op, from, a, b))
}

#[inline(always)]
pub(super) fn apply_to_bits(Arith { op, from, to, .. }: Arith, [a, b, c]: [u64; 3]) -> Option<u64> {
    let (a, b) = (a & from.mask(), b & from.mask());
    let is_defined = !is_oversized_shift(op, from, b) && trap(op, from, a, b).is_none();
    is_defined.then(|| value(op, from, a, b, c) & to.mask())
}

#[inline(always)]
fn is_oversized_shift(op: Op, scalar: Scalar, count: u64) -> bool {
    matches!(op, Op::Shl | Op::LShr | Op::AShr) && count >= scalar.bits().into()
}

#[inline(always)]
fn trap(op: Op, scalar: Scalar, a: u64, b: u64) -> Option<&'static str> {
    match op {
        Op::SDiv | Op::SRem | Op::UDiv | Op::URem if b == 0 => Some("integer division by zero"),
        Op::SDiv | Op::SRem if b == scalar.mask() && a == 1 << (scalar.bits() - 1) => {
            Some("division of the least integer by -1")
        }
        _ => None,
    }
}

fn is_poison(Arith { op, from, quirks, .. }: Arith, a: u64, b: u64) -> bool {
    quirks.contains(Quirks::SIGNED_POISON) && overflows(op, from, a, b)
        || quirks.contains(Quirks::LOSS_POISON) && loses_bits(op, from, a, b)
        || quirks.contains(Quirks::NEGATIVE_POISON) && from.signed(a | b) < 0
}

fn loses_bits(op: Op, scalar: Scalar, a: u64, b: u64) -> bool {
    let (wide, most) = (u128::from(a), u128::from(scalar.mask()));
    match op {
        Op::IAdd => wide + u128::from(b) > most,
        Op::ISub => a < b,
        Op::IMul => wide * u128::from(b) > most,
        Op::Shl => wide << (b & 63) > most,
        Op::LShr | Op::AShr => a & ((1 << (b & 63)) - 1) != 0,
        Op::UDiv => b != 0 && !a.is_multiple_of(b),
        Op::SDiv => scalar.signed(a).checked_rem(scalar.signed(b)).is_some_and(|rest| rest != 0),
        _ => false,
    }
}

fn overflows(op: Op, scalar: Scalar, a: u64, b: u64) -> bool {
    let [a, b] = [a, b].map(|bits| i128::from(scalar.signed(bits)));
    let exact = match op {
        Op::IAdd => a + b,
        Op::ISub => a - b,
        Op::IMul => a * b,
        Op::INeg | Op::IAbs => -a,
        Op::Shl => a << (b & 63),
        _ => 0,
    };
    i128::from(scalar.signed(exact as u64)) != exact
}

/// Where the result is undefined, it is what Direct3D hardware gives.
#[inline(always)]
fn value(op: Op, scalar: Scalar, a: u64, b: u64, c: u64) -> u64 {
    let (x, y) = (scalar.signed(a), scalar.signed(b));
    let count = b & u64::from(scalar.bits() - 1);
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem if b == 0 => u64::MAX,
        Op::SDiv => x.wrapping_div(y) as u64,
        Op::UDiv => a / b,
        Op::SRem => x.wrapping_rem(y) as u64,
        Op::URem => a % b,
        Op::INeg => a.wrapping_neg(),
        Op::IAbs => x.unsigned_abs(),
        Op::SMin => x.min(y) as u64,
        Op::SMax => x.max(y) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMulHigh => ((i128::from(x) * i128::from(y)) >> scalar.bits()) as u64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> scalar.bits()) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::LShr => a >> count,
        Op::AShr => (x >> count) as u64,
        Op::CountBits => a.count_ones().into(),
        Op::ReverseBits => a.reverse_bits() >> (64 - scalar.bits()),
        Op::FirstBitLow => highest(a & a.wrapping_neg()),
        Op::FirstBitHigh => highest(a),
        Op::FirstBitHighSigned => highest((x ^ (x >> 63)) as u64),
        Op::Msad => {
            let bytes = (a as u32).to_le_bytes().into_iter().zip((b as u32).to_le_bytes());
            c + bytes
                .filter(|pair| pair.0 != 0)
                .map(|(reference, source)| u64::from(reference.abs_diff(source)))
                .sum::<u64>()
        }
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::SLt => (x < y).into(),
        Op::SLe => (x <= y).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SExt => x as u64,
        Op::Trunc | Op::ZExt | Op::Copy => a,
        _ => unreachable!("{op:?} is decoded to a step of its own"),
    }
}
