//! Integer ops on one lane, at any width. Where the result is undefined, it is what Direct3D hardware gives.

use wavecheck_ir::{Op, Scalar};

use super::expr::{Int, Test};

/// A boolean as lane code has it.
pub(super) fn truth(test: Test<'_>) -> Int<'_> {
    test.one_or_zero() * -1
}

pub(super) fn sign_extended(value: Int<'_>, scalar: Scalar) -> Int<'_> {
    let unused = i64::from(64 - scalar.bits());
    if unused == 0 { value } else { (value << unused).shr_signed(unused) }
}

/// The operands are variables, zero-extended. The result may have anything above its own bits.
pub(super) fn apply<'b>(op: Op, scalar: Scalar, args: &[Int<'b>]) -> Int<'b> {
    let (a, b, bits) = (args[0], args[args.len().min(2) - 1], i64::from(scalar.bits()));
    let (x, y, body) = (sign_extended(a, scalar), sign_extended(b, scalar), a.body());
    let negated = |value| body.int(0) - value;
    let top_bit = |value: Int<'b>| body.int(63) - value.leading_zeros();
    match op {
        Op::IAdd => a + b,
        Op::ISub => a - b,
        Op::IMul => a * b,
        Op::INeg => negated(a),
        Op::IAbs => a.unless(x.less(0), negated(a)),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::SMin => a.unless(y.less(x), b),
        Op::SMax => a.unless(x.less(y), b),
        Op::UMin => a.unless(b.below(a), b),
        Op::UMax => a.unless(a.below(b), b),
        Op::UDiv => a.div_unsigned(b.unless(b.is_zero(), 1)).unless(b.is_zero(), -1),
        Op::URem => a.rem_unsigned(b.unless(b.is_zero(), 1)).unless(b.is_zero(), -1),
        Op::SDiv => {
            let quotient = x.div_signed(y.unless((y + 1).below(2), 1));
            quotient.unless(y.equals(-1), negated(x)).unless(b.is_zero(), -1)
        }
        Op::SRem => x.rem_signed(y.unless(b.is_zero(), 1)).unless(b.is_zero(), -1),
        Op::UMulHigh if bits == 64 => high_product(a, b),
        Op::SMulHigh if bits == 64 => high_product(a, b) - (a.shr_signed(63) & b) - (b.shr_signed(63) & a),
        Op::UMulHigh => (a * b) >> bits,
        Op::SMulHigh => (x * y) >> bits,
        Op::Shl => a << (b & (bits - 1)),
        Op::LShr => a >> (b & (bits - 1)),
        Op::AShr => x.shr_signed(b & (bits - 1)),
        Op::CountBits => a.count_ones(),
        Op::ReverseBits => reversed(a) >> (64 - bits),
        Op::FirstBitLow => top_bit(a & negated(a)),
        Op::FirstBitHigh => top_bit(a),
        Op::FirstBitHighSigned => top_bit(x ^ x.shr_signed(63)),
        Op::Msad => [0, 8, 16, 24].into_iter().fold(args[2], |sum, shift| {
            let [reference, source] = [a, b].map(|word| ((word >> shift) & 0xff).keep());
            let distance = (reference - source).unless(reference.below(source), source - reference);
            sum + distance.unless(reference.is_zero(), 0)
        }),
        Op::SLt => truth(x.less(y)),
        Op::SLe => truth(!y.less(x)),
        Op::ULt => truth(a.below(b)),
        Op::ULe => truth(!b.below(a)),
        _ => unreachable!("{op:?} is done with SIMD at every width"),
    }
}

/// Long multiplication in 32-bit digits.
fn high_product<'b>(a: Int<'b>, b: Int<'b>) -> Int<'b> {
    let (low, high) = (|value: Int<'b>| value & 0xffff_ffff, |value: Int<'b>| value >> 32);
    let first = (high(a) * low(b) + high(low(a) * low(b))).keep();
    let second = low(a) * high(b) + low(first);
    high(a) * high(b) + high(first) + high(second)
}

/// Swaps neighbouring bits, then pairs, and so on up to halves.
fn reversed(value: Int<'_>) -> Int<'_> {
    [1, 2, 4, 8, 16, 32].into_iter().fold(value, |value, size: i64| {
        let lower = (u64::MAX / ((1 << size) + 1)) as i64;
        (((value & lower) << size) | ((value >> size) & lower)).keep()
    })
}
