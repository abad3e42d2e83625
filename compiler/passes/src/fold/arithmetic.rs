//! The folder's own scalar arithmetic. It shares nothing with the interpreter, so that a mistake cannot cancel out.

use wavecheck_ir::{Op, Scalar};

/// An op on integers or booleans of type `from`. Gives nothing where the result is undefined or the op would trap.
pub(super) fn integer(op: Op, from: Scalar, args: &[u64]) -> Option<u64> {
    let (a, b) = (*args.first()?, args.get(1).copied().unwrap_or(0));
    let (sa, sb, width) = (from.signed(a), from.signed(b), from.bits());
    let signed_quotient_exists = sb != 0 && !(sb == -1 && a == 1 << (width - 1));
    let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SDiv if signed_quotient_exists => (sa / sb) as u64,
        Op::SRem if signed_quotient_exists => (sa % sb) as u64,
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::INeg => a.wrapping_neg(),
        Op::IAbs => sa.unsigned_abs(),
        Op::SMin => sa.min(sb) as u64,
        Op::SMax => sa.max(sb) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMulHigh => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl if b < width.into() => a << b,
        Op::LShr if b < width.into() => a >> b,
        Op::AShr if b < width.into() => (sa >> b) as u64,
        Op::CountBits => a.count_ones().into(),
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::FirstBitLow => highest(a & a.wrapping_neg()),
        Op::FirstBitHigh => highest(a),
        Op::FirstBitHighSigned => highest(sa.max(!sa) as u64),
        Op::IEq => (a == b).into(),
        Op::INe => (a != b).into(),
        Op::SLt => (sa < sb).into(),
        Op::SLe => (sa <= sb).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::Trunc | Op::ZExt => a,
        Op::SExt => sa as u64,
        _ => return None,
    })
}

/// The value of a float, unless it is a NaN or a denormal, which devices treat in more than one way.
pub(super) fn ordinary(scalar: Scalar, bits: u64) -> Option<f64> {
    let least_normal = match scalar {
        Scalar::F16 => 2f64.powi(-14),
        Scalar::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    Some(scalar.float_value(bits)).filter(|value| *value == 0.0 || value.abs() >= least_normal)
}

/// An op that takes or gives floats. One that a device only approximates is evaluated only if `approximate`.
pub(super) fn float(op: Op, from: Scalar, to: Scalar, args: &[u64], approximate: bool) -> Option<u64> {
    if !from.is_float() {
        return integer_to_float(op, from, to, args[0]);
    }
    let operand = |index: usize| args.get(index).map_or(Some(0.0), |&bits| ordinary(from, bits));
    let (a, b, c) = (operand(0)?, operand(1)?, operand(2)?);
    if !to.is_float() {
        return float_to_bits(op, to, a, b);
    }
    // A double holds more than twice the digits of the narrower types, so rounding through it is harmless.
    let exact = match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::Mad => ordinary(to, to.float_bits(a * b))? + c,
        Op::Fma => a.mul_add(b, c),
        Op::FNeg => -a,
        Op::FAbs => a.abs(),
        Op::FMin | Op::FMax if a == 0.0 && b == 0.0 && args[0] != args[1] => return None,
        Op::FMin => a.min(b),
        Op::FMax => a.max(b),
        Op::Saturate if a != 0.0 => a.clamp(0.0, 1.0),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::FTrunc => a.trunc(),
        Op::Round => a.round_ties_even(),
        Op::Frac => a - a.floor(),
        Op::FConvert => a,
        _ if approximate => approximation(op, a, b).filter(|result| result.is_finite())?,
        _ => return None,
    };
    let bits = to.float_bits(exact);
    ordinary(to, bits).map(|_| bits)
}

fn approximation(op: Op, a: f64, b: f64) -> Option<f64> {
    Some(match op {
        Op::FDiv => a / b,
        Op::FRem => a % b,
        Op::Sqrt => a.sqrt(),
        Op::Rsqrt => a.sqrt().recip(),
        Op::Exp2 => a.exp2(),
        Op::Log2 => a.log2(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Atan2 if a != 0.0 => a.atan2(b),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        _ => return None,
    })
}

fn integer_to_float(op: Op, from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    let integer: i128 = match op {
        Op::SToF => from.signed(bits).into(),
        Op::UToF => bits.into(),
        _ => return None,
    };
    Some(to.float_bits(if to == Scalar::F32 { (integer as f32).into() } else { integer as f64 }))
}

fn float_to_bits(op: Op, to: Scalar, a: f64, b: f64) -> Option<u64> {
    let range = 2f64.powi(to.bits() as i32);
    Some(match op {
        Op::FEq => (a == b).into(),
        Op::FNe | Op::FOrderedNe => (a != b).into(),
        Op::FLt => (a < b).into(),
        Op::FLe => (a <= b).into(),
        Op::IsNan => 0,
        Op::IsInf => a.is_infinite().into(),
        Op::IsFinite => a.is_finite().into(),
        Op::IsNormal => (a.is_finite() && a != 0.0).into(),
        Op::FToS if (-range / 2.0..range / 2.0).contains(&a.trunc()) => a as i64 as u64,
        Op::FToU if (0.0..range).contains(&a) => a as u64,
        _ => return None,
    })
}
