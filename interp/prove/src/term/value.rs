//! What each kind of term computes from concrete operands.

use wavecheck_ir::{Op, Scalar};

use super::Kind;

pub(crate) const fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub(super) const fn signed(width: u32, bits: u64) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

pub(crate) const fn float_type(width: u32) -> Scalar {
    match width {
        16 => Scalar::F16,
        32 => Scalar::F32,
        _ => Scalar::F64,
    }
}

/// `from` is the width of the first operand. Inputs, loads and unknown functions are the caller's to supply.
pub(crate) fn compute(kind: Kind, width: u32, from: u32, args: &[u64]) -> u64 {
    let a = args.first().copied().unwrap_or(0);
    let b = args.get(1).copied().unwrap_or(0);
    let sign = |bits| signed(from, bits);
    let fold = |combine: fn(u64, u64) -> u64| args.iter().copied().reduce(combine).unwrap_or(0);
    let bits = match kind {
        Kind::Const(bits) => bits,
        Kind::Input(_) | Kind::Load(_) | Kind::Unknown(_) => 0,
        Kind::Float(op, _) => float(op, width, from, args),
        Kind::Branch | Kind::Mux => args[2 - a as usize],
        Kind::Cases => args.chunks(2).find(|case| case[0] != 0).map_or(args[args.len() - 1], |case| case[1]),
        Kind::Add => fold(u64::wrapping_add),
        Kind::Scale(factor) => a.wrapping_mul(factor),
        Kind::Mul => fold(u64::wrapping_mul),
        Kind::And => fold(|a, b| a & b),
        Kind::Or | Kind::Any => fold(|a, b| a | b),
        Kind::Xor => fold(|a, b| a ^ b),
        Kind::UMin => fold(u64::min),
        Kind::UMax => fold(u64::max),
        Kind::SMin => args.iter().copied().min_by_key(|&bits| sign(bits)).unwrap_or(0),
        Kind::SMax => args.iter().copied().max_by_key(|&bits| sign(bits)).unwrap_or(0),
        Kind::Shl | Kind::LShr if b >= width.into() => 0,
        Kind::Shl => a << b,
        Kind::LShr => a >> b,
        Kind::AShr => (sign(a) >> b.min(63)) as u64,
        Kind::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Kind::URem => a.checked_rem(b).unwrap_or(a),
        Kind::SDiv if b == 0 && sign(a) < 0 => 1,
        Kind::SDiv if b == 0 => u64::MAX,
        Kind::SDiv => sign(a).wrapping_div(sign(b)) as u64,
        Kind::SRem if b == 0 => a,
        Kind::SRem => sign(a).wrapping_rem(sign(b)) as u64,
        Kind::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Kind::SMulHigh => ((i128::from(sign(a)) * i128::from(sign(b))) >> width) as u64,
        Kind::Eq => (a == b).into(),
        Kind::ULt => (a < b).into(),
        Kind::SLt => (sign(a) < sign(b)).into(),
        Kind::Trunc | Kind::ZExt => a,
        Kind::SExt => sign(a) as u64,
        Kind::CountBits => a.count_ones().into(),
        Kind::ReverseBits => a.reverse_bits() >> (64 - width),
        Kind::HighestBit => a.checked_ilog2().map_or(u64::MAX, u64::from),
    };
    bits & mask(width)
}

type Real = fn(f64) -> f64;

const FUNCTIONS: &[(Op, Real)] = &[
    (Op::Floor, f64::floor),
    (Op::Ceil, f64::ceil),
    (Op::FTrunc, f64::trunc),
    (Op::Round, f64::round_ties_even),
    (Op::Frac, |x| x - x.floor()),
    (Op::Modf, |x| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)),
    (Op::Saturate, |x| if x > 0.0 { x.min(1.0) } else { 0.0 }),
    (Op::Sqrt, f64::sqrt),
    (Op::Rsqrt, |x| 1.0 / x.sqrt()),
    (Op::Exp2, f64::exp2),
    (Op::Log2, f64::log2),
    (Op::Sin, f64::sin),
    (Op::Cos, f64::cos),
    (Op::Tan, f64::tan),
    (Op::Asin, f64::asin),
    (Op::Acos, f64::acos),
    (Op::Atan, f64::atan),
    (Op::Sinh, f64::sinh),
    (Op::Cosh, f64::cosh),
    (Op::Tanh, f64::tanh),
];

fn float(op: Op, width: u32, from: u32, args: &[u64]) -> u64 {
    let to = float_type(width);
    let [a, b, c] = [0, 1, 2].map(|at| args.get(at).map_or(0.0, |&bits| float_type(from).float_value(bits)));
    // By way of a double, a 64-bit integer would be rounded twice.
    let whole = |whole: i128| if width == 32 { f64::from(whole as f32) } else { whole as f64 };
    to.float_bits(match op {
        Op::FEq => return (a == b).into(),
        Op::FLt => return (a < b).into(),
        Op::FLe => return (a <= b).into(),
        Op::FToS | Op::FToU => return a as i128 as u64,
        Op::F32ToF16Bits => return wavecheck_interp::image::half_toward_zero(a),
        Op::SToF => whole(signed(from, args[0]).into()),
        Op::UToF => whole(args[0].into()),
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => a % b,
        Op::Fma => a.mul_add(b, c),
        Op::Atan2 => a.atan2(b),
        Op::FMin if a == b => return args[0] | args[1],
        Op::FMax if a == b => return args[0] & args[1],
        Op::FMin => a.min(b),
        Op::FMax => a.max(b),
        _ => FUNCTIONS.iter().find(|row| row.0 == op).map_or(a, |row| row.1(a)),
    })
}

/// Whether no NaN, infinity, denormal or choice between zeros took part in a float op.
pub(super) fn is_ordinary(op: Op, [from, to]: [u32; 2], args: &[u64], result: u64) -> bool {
    let is_usual = |width: u32, bits: u64| {
        let exponent = float_type(width).float_bits(f64::INFINITY);
        bits & (mask(width) >> 1) == 0 || (1..exponent).contains(&(bits & exponent))
    };
    let takes_floats = !matches!(op, Op::SToF | Op::UToF);
    let gives_float = !matches!(op, Op::FEq | Op::FLt | Op::FLe | Op::FToS | Op::FToU);
    let is_of_zeros = matches!(op, Op::FMin | Op::FMax) && args[0] ^ args[1] == 1 << (from - 1);
    (!takes_floats || args.iter().all(|&bits| is_usual(from, bits)))
        && (!gives_float || is_usual(to, result))
        && !is_of_zeros
}
