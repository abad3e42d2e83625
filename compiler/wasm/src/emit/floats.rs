//! Float ops on one lane, at any width. They work in `f64`, which is so much wider than the others that rounding a sum,
//! product, quotient or root twice does no harm.

use wavecheck_ir::{Op, Scalar};

use super::HOST_FUNCTION;
use super::expr::{Float, Int, Test};
use super::integers::{sign_extended, truth};
use crate::code::ScalarOp;
use crate::interface::MATH_OPERANDS;

const HALF_INFINITY: i64 = 0x7c00;
/// How many more bits a double's fraction has than a half's.
const EXTRA_BITS: i64 = 42;

pub(super) fn is_left_to_host(op: Op) -> bool {
    use Op::*;
    matches!(op, Exp2 | Log2 | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Fma)
}

/// How floats are computed.
#[derive(Clone, Copy)]
pub(super) struct Floats {
    pub flush: bool,
    /// For an op that is left to the host.
    pub request: Option<u32>,
}

impl Floats {
    /// As [`super::integers::apply`], for an op whose operands or result are floats.
    pub fn apply<'b>(self, ScalarOp { op, from, to }: ScalarOp, args: &[Int<'b>]) -> Int<'b> {
        if !from.is_float() {
            return self.pack(converted(op, from, to, args[0]), to);
        }
        let args: Vec<Float<'b>> = args.iter().map(|&bits| self.unpack(bits, from)).collect();
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        match op {
            Op::FToS | Op::FToU => to_int(op, a, to),
            Op::F32ToF16Bits => half_bits(a, Float::trunc, HALF_INFINITY - 1).unless(is_infinite(a), to_half(a)),
            Op::Frexp if to.is_int() => split(a).1,
            _ if to == Scalar::Bool => truth(test(op, from, a, b)),
            _ => self.pack(self.request.map_or_else(|| value(op, a, b), |request| ask_host(request, &args)), to),
        }
    }

    fn unpack(self, bits: Int<'_>, scalar: Scalar) -> Float<'_> {
        match scalar {
            Scalar::F16 => from_half(bits),
            Scalar::F32 => self.flushed(bits).as_single(),
            _ => bits.as_double(),
        }
        .keep()
    }

    fn pack(self, value: Float<'_>, scalar: Scalar) -> Int<'_> {
        match scalar {
            Scalar::F16 => to_half(value.keep()),
            Scalar::F32 => self.flushed(value.single_bits().keep()),
            _ => value.double_bits(),
        }
    }

    fn flushed(self, single: Int<'_>) -> Int<'_> {
        if self.flush { single.unless((single & 0x7f80_0000).is_zero(), single & (1 << 31)) } else { single }
    }
}

fn is_nan(value: Float<'_>) -> Test<'_> {
    !value.equals(value)
}

fn is_infinite(value: Float<'_>) -> Test<'_> {
    value.abs().equals(f64::INFINITY)
}

fn is_finite(value: Float<'_>) -> Test<'_> {
    value.abs().less(f64::INFINITY)
}

/// Of a normal double.
fn exponent(value: Float<'_>) -> Int<'_> {
    (value.abs().double_bits() >> 52) - 1023
}

fn power_of_two(exponent: Int<'_>) -> Float<'_> {
    ((exponent + 1023) << 52).as_double()
}

fn from_half(bits: Int<'_>) -> Float<'_> {
    // In a double's place, the bits mean a value that is too small by the difference of the biases.
    let raised = ((bits & 0x7fff) << EXTRA_BITS).keep();
    let size = (raised.as_double() * 2f64.powi(1023 - 15))
        .unless((bits & HALF_INFINITY).equals(HALF_INFINITY), (raised | (0x7ff << 52)).as_double());
    size.with_sign_of((bits << 48).as_double())
}

fn to_half(value: Float<'_>) -> Int<'_> {
    half_bits(value, Float::nearest, HALF_INFINITY)
}

/// Counts in units of the half's last place. A count that rounds up to the next power of two carries into the exponent.
fn half_bits<'b>(value: Float<'b>, round: fn(Float<'b>) -> Float<'b>, greatest: i64) -> Int<'b> {
    let size = value.abs().min(65536.0).keep();
    let exponent = exponent(size.max(2f64.powi(-14))).keep();
    let units = round(size * power_of_two(exponent * -1 + 10)).signed();
    let bits = (((exponent + 14) << 10) + units).keep();
    let nan = ((value.double_bits() >> EXTRA_BITS) & 0x3ff) | 0x7e00;
    bits.unless(!bits.below(greatest), greatest).unless(is_nan(value), nan) | ((value.double_bits() >> 48) & 0x8000)
}

fn converted(op: Op, from: Scalar, to: Scalar, bits: Int<'_>) -> Float<'_> {
    // By way of a double, a 64-bit integer would be rounded twice on its way to a single.
    match (op, to) {
        (Op::F16BitsToF32, _) => from_half(bits),
        (Op::SToF, Scalar::F32) => sign_extended(bits, from).signed_to_single(),
        (Op::SToF, _) => sign_extended(bits, from).signed_to_double(),
        (_, Scalar::F32) => bits.unsigned_to_single(),
        _ => bits.unsigned_to_double(),
    }
}

/// Saturates, and a NaN gives 0.
fn to_int(op: Op, value: Float<'_>, to: Scalar) -> Int<'_> {
    let greatest = if op == Op::FToS { to.mask() >> 1 } else { to.mask() } as f64;
    if op == Op::FToS { value.min(greatest).max(-greatest - 1.0).signed() } else { value.min(greatest).unsigned() }
}

/// The mantissa and the exponent of `frexp`.
fn split(value: Float<'_>) -> (Float<'_>, Int<'_>) {
    let is_denormal = value.abs().less(f64::MIN_POSITIVE);
    let normal = value.unless(is_denormal, value * 2f64.powi(64)).keep();
    let mantissa = ((normal.double_bits() & !(0x7ff << 52)) | (1022 << 52)).as_double();
    let has_none = value.equals(0.0) | !is_finite(value);
    (mantissa.unless(has_none, value), (exponent(normal) + 1 - is_denormal.one_or_zero() * 64).unless(has_none, 0))
}

/// Long division in binary, in which every step is exact.
fn remainder<'b>(dividend: Float<'b>, divisor: Float<'b>) -> Float<'b> {
    let (body, rest, unit) = (dividend.body(), dividend.abs().keep(), divisor.abs().keep());
    let is_defined = is_finite(dividend) & body.float(0.0).less(unit);
    body.when(is_defined & unit.at_most(rest), || {
        let step = unit.keep();
        body.repeat(|| {
            let fits = (step * 2.0).at_most(rest).one_or_zero().keep();
            step.set((step * 2.0).unless(fits.is_zero(), step));
            !fits.is_zero()
        });
        body.repeat(|| {
            rest.set(rest.unless(step.at_most(rest), rest - step));
            step.set(step * 0.5);
            unit.at_most(step)
        });
    });
    rest.with_sign_of(dividend).unless(!is_defined, f64::NAN)
}

fn ask_host<'b>(request: u32, args: &[Float<'b>]) -> Float<'b> {
    let (body, place) = (args[0].body(), args[0].body().int(MATH_OPERANDS.into()));
    (0..).zip(args).for_each(|(index, arg)| place.store(8 * index, true, arg.double_bits()));
    body.call(HOST_FUNCTION, request);
    place.load(0, true).as_double()
}

fn value<'b>(op: Op, a: Float<'b>, b: Float<'b>) -> Float<'b> {
    let body = a.body();
    match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => remainder(a, b),
        Op::FMin => a.min(b).unless(is_nan(a), b).unless(is_nan(b), a),
        Op::FMax => a.max(b).unless(is_nan(a), b).unless(is_nan(b), a),
        Op::Saturate => a.min(1.0).unless(!body.float(0.0).less(a), 0.0),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::FTrunc => a.trunc(),
        Op::Round => a.nearest(),
        Op::Frac => a - a.floor(),
        Op::Modf => (a - a.trunc()).unless(is_infinite(a), 0.0).with_sign_of(a),
        Op::Frexp => split(a).0,
        Op::Sqrt => a.sqrt(),
        Op::Rsqrt => body.float(1.0) / a.sqrt(),
        Op::FConvert => a,
        _ => unreachable!("{op:?} is done with SIMD at every width"),
    }
}

fn test<'b>(op: Op, scalar: Scalar, a: Float<'b>, b: Float<'b>) -> Test<'b> {
    let least_normal = match scalar {
        Scalar::F16 => 2f64.powi(-14),
        Scalar::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    match op {
        Op::FEq => a.equals(b),
        Op::FNe => !a.equals(b),
        Op::FOrderedNe => a.less(b) | b.less(a),
        Op::FLt => a.less(b),
        Op::FLe => a.at_most(b),
        Op::IsNan => is_nan(a),
        Op::IsInf => is_infinite(a),
        Op::IsFinite => is_finite(a),
        Op::IsNormal => is_finite(a) & !a.abs().less(least_normal),
        _ => unreachable!("{op:?} is not a test"),
    }
}
