//! Float ops at any width, worked out in `f64`, with their error bounds.

use std::f64::consts::{FRAC_PI_2, LN_2};

use half::f16;
use wavecheck_ir::{Op, Scalar, Tolerance};

use super::bound::{self, Effect, Freedom, Real, finish};
use super::{Arith, Quirks, Strictness};
use crate::engine::shadow::{Cell, Shadow, Tags};

type Bounded = bound::Bounded<f64>;
type Format = bound::Format<f64>;

const LEAST_NORMAL_HALF: f64 = bound::LEAST_NORMAL_HALF as f64;
/// Well above what nudges add up to, as a share of a value.
const NEARLY: f64 = 1.0 / 32.0;
const HALF: Format = Format {
    ulp: bound::HALF_ULP as f64,
    max: bound::GREATEST_HALF as f64,
    min: 0.0,
    floor: LEAST_NORMAL_HALF,
    tag: Tags::HALF,
};
const DOUBLE: Format =
    Format { ulp: f64::EPSILON, max: f64::MAX, min: f64::MIN_POSITIVE, floor: 0.0, tag: Tags::DOUBLE };

#[inline(always)]
fn format(scalar: Scalar, quirks: Quirks) -> Format {
    match scalar {
        Scalar::F16 => HALF,
        Scalar::F64 => DOUBLE,
        _ if quirks.contains(Quirks::RELAXED) => Format::relaxed(),
        _ => Format::single(),
    }
}

#[inline(always)]
fn flushed(arith: Arith, scalar: Scalar, value: f64) -> f64 {
    let flush = arith.quirks.contains(Quirks::FLUSH_DENORMALS) && scalar == Scalar::F32;
    // What rounds up to the least normal number is not flushed.
    if flush && (value as f32).abs() < f32::MIN_POSITIVE { 0f64.copysign(value) } else { value }
}

#[inline(always)]
fn operand(arith: Arith, cell: Cell) -> Bounded {
    let mut operand = Bounded::new(flushed(arith, arith.from, arith.from.float_value(cell.bits)), cell.shadow);
    let size = operand.value.abs();
    if arith.quirks.contains(Quirks::RELAXED) && arith.from == Scalar::F32 {
        operand = operand.narrowed();
    }
    operand.tags |= may_be_flushed(arith, arith.from, size);
    operand
}

#[inline(always)]
fn may_be_flushed(arith: Arith, scalar: Scalar, size: f64) -> Tags {
    let least = if scalar == Scalar::F16 { LEAST_NORMAL_HALF } else { format(scalar, Quirks::empty()).min };
    (Tags::NOT_FINITE | Tags::APPROXIMATE).when(arith.quirks.contains(Quirks::DEVICE) && size > 0.0 && size < least)
}

#[inline(always)]
pub(super) fn apply(arith: Arith, args: [Cell; 3]) -> Cell {
    match arith.op {
        Op::SToF | Op::UToF | Op::F16BitsToF32 => from_int(arith, args[0]),
        Op::Copy if arith.quirks.contains(Quirks::OPEN_RESULT) => args[0].chosen_by(Tags::OVERFLOW.as_choice()),
        Op::Copy if !arith.quirks.contains(Quirks::RELAXED) => root(args[0], arith.to),
        _ if arith.to.is_float() => arithmetic(arith, args),
        Op::FToS | Op::FToU => to_int(arith, operand(arith, args[0])),
        Op::F32ToF16Bits => to_half_bits(arith, args[0]),
        Op::Frexp => exponent(operand(arith, args[0])),
        _ => test(arith, operand(arith, args[0]), operand(arith, args[1])),
    }
}

/// A value reaches something marked precise, so the ops that fed it were evaluated as written after all.
#[inline(always)]
fn root(cell: Cell, scalar: Scalar) -> Cell {
    let Shadow { tags, .. } = cell.shadow;
    let strict = Tags::STRICT | Tags::width(scalar.bytes());
    let shadow = match tags {
        _ if tags.contains(Tags::FREE) => cell.shadow,
        _ if tags.contains(Tags::APPROXIMATE) => Shadow { tags: tags | strict, ..cell.shadow },
        _ => Shadow::of((tags - (Tags::UNDECIDED | Tags::NOT_FINITE | Tags::INVALID | Tags::EITHER_SIGN)) | strict),
    };
    Cell { shadow, ..cell }
}

#[inline(always)]
fn value(op: Op, a: f64, b: f64, c: f64) -> f64 {
    match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => a % b,
        Op::Fma => a.mul_add(b, c),
        Op::FNeg => -a,
        Op::FAbs => a.abs(),
        Op::FMin if a == b => {
            if a.is_sign_negative() {
                a
            } else {
                b
            }
        }
        Op::FMax if a == b => {
            if a.is_sign_negative() {
                b
            } else {
                a
            }
        }
        Op::FMin => a.min(b),
        Op::FMax => a.max(b),
        Op::Saturate => {
            if a > 0.0 {
                a.min(1.0)
            } else {
                0.0
            }
        }
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::FTrunc => a.trunc(),
        Op::Round => a.round_ties_even(),
        Op::Frac => a - a.floor(),
        Op::Modf => if a.is_infinite() { 0.0 } else { a.fract() }.copysign(a),
        Op::Frexp if a == 0.0 || !a.is_finite() => a,
        Op::Frexp => normalised(a).0 / normalised(a).0.binade() / 2.0,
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
        Op::Atan2 => a.atan2(b),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        Op::FConvert | Op::Copy => a,
        _ => unreachable!("{op:?} is decoded to a step of its own"),
    }
}

#[inline(always)]
fn arithmetic(arith: Arith, args: [Cell; 3]) -> Cell {
    let Arith { op, from, to, strictness, quirks } = arith;
    let (a, b) = (operand(arith, args[0]), operand(arith, args[1]));
    let c = if op == Op::Fma { operand(arith, args[2]) } else { b };
    let bits = match op {
        // These keep a NaN's payload.
        Op::FNeg => args[0].bits ^ 1 << (to.bits() - 1),
        Op::FAbs => args[0].bits & to.mask() >> 1,
        _ => to.float_bits(flushed(arith, to, value(op, a.value, b.value, c.value))),
    };
    let result = to.float_value(bits);
    let (source, format) = (format(from, quirks), format(to, quirks));

    let by_scale = op == Op::FDiv && b.is_scale() && b.value != 0.0;
    let mut effect = match op {
        Op::FAdd | Op::FSub => bound::sum(format, a, b, result),
        Op::FMul => bound::product(format, a, b, result),
        Op::FDiv if by_scale => {
            bound::product(format, a, Bounded { value: b.value.recip(), magnitude: b.magnitude.recip(), ..b }, result)
        }
        Op::Fma => {
            let product = bound::product(format, a, b, a.value * b.value);
            let Effect { magnitude, tags, .. } = product;
            let sum = bound::sum(
                format,
                Bounded { value: a.value * b.value, error: product.carried, magnitude, tags },
                c,
                result,
            );
            Effect { rounding: sum.rounding.max(product.rounding) * 2.0, odd: sum.odd | product.odd, ..sum }
        }
        _ => {
            let selects = matches!(op, Op::FMin | Op::FMax | Op::Saturate | Op::FNeg | Op::FAbs);
            let is_odd = |format: Format, value: f64| format.is_odd(value) && !(selects && value.is_infinite());
            let odd = is_odd(source, a.value) || is_odd(source, b.value) || is_odd(format, result);
            let (carried, magnitude) = carry(op, a, b, result);
            let rounding = own_error(op, format, a, b, result);
            let rounding = if quirks.contains(Quirks::NUDGED) { rounding.min(FAR_SINE_ERROR) } else { rounding };
            Effect { carried, rounding, magnitude, tags: a.tags | b.tags, odd }
        }
    };
    let zeros_of_both_signs =
        matches!(op, Op::FMin | Op::FMax) && result == 0.0 && args[0].bits != args[1].bits && a.value == b.value;
    effect.tags |=
        (Tags::EITHER_SIGN | Tags::APPROXIMATE).when(zeros_of_both_signs) | may_be_flushed(arith, to, result.abs());

    let tolerant = matches!(op.info().tolerance, Tolerance::Within { .. }) && !by_scale;
    let either_way = quirks.contains(Quirks::DEVICE) && op == Op::FConvert;
    let approximate = tolerant || either_way || quirks.intersects(Quirks::OPEN | Quirks::RELAXED);
    let rearranged = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem);
    let mut shadow = finish(format, Freedom { strictness, approximate, rearranged }, effect, result);
    if quirks.intersects(SPECIAL_RULES) {
        shadow = with_special_rules(arith, [a, b], effect, result, shadow);
    }
    if shadow.tags.contains(Tags::NOT_FINITE) {
        shadow.tags |= Tags::INVALID.when(is_outside_domain(op, a, b));
        // A power of zero goes by way of the logarithm's pole, and is zero on every target.
        if op == Op::Exp2 && a.value == f64::NEG_INFINITY && a.tags & Tags::TAINT == Tags::NOT_FINITE | Tags::INVALID {
            shadow = Shadow::of(shadow.tags - Tags::TAINT);
        }
    }
    Cell { bits, shadow }
}

/// Far from zero no target bounds a sine's error. It is still a function of its operand, which nudged runs can compare.
const FAR_SINE_ERROR: f64 = 0.25;

const SPECIAL_RULES: Quirks = Quirks::OPEN_RESULT
    .union(Quirks::KEEPS_NAN)
    .union(Quirks::KEEPS_SIGN)
    .union(Quirks::IGNORES_NAN)
    .union(Quirks::IGNORES_SIGN);

/// Vulkan says apart from `precise` what becomes of NaNs, infinities and the sign of zero.
#[cold]
fn with_special_rules(
    arith: Arith,
    [a, b]: [Bounded; 2],
    effect: Effect<f64>,
    result: f64,
    mut shadow: Shadow,
) -> Shadow {
    let has = |quirk| arith.quirks.contains(quirk);
    let is_sure = a.error == 0.0 && b.error == 0.0 && !effect.tags.intersects(Tags::TAINT | Tags::EITHER_SIGN);
    // An infinity that comes of overflow may still be regrouped away.
    if has(Quirks::KEEPS_NAN) && is_sure && !(a.value.is_finite() && b.value.is_finite()) && !result.is_normal() {
        shadow = Shadow::of(shadow.tags - Tags::TAINT);
    }
    if has(Quirks::KEEPS_SIGN) && is_sure && shadow.error == 0.0 {
        shadow.tags -= Tags::EITHER_SIGN;
    }
    shadow.tags |= (Tags::NOT_FINITE | Tags::APPROXIMATE)
        .when(has(Quirks::IGNORES_NAN) && [a.value, b.value, result].iter().any(|value| !value.is_finite()));
    shadow.tags |= (Tags::EITHER_SIGN | Tags::APPROXIMATE).when(has(Quirks::IGNORES_SIGN) && result == 0.0);
    if has(Quirks::OPEN_RESULT) {
        shadow.tags |= match arith.op {
            Op::FMin | Op::FMax => Tags::POISONED.when(is_sure && (a.value.is_nan() || b.value.is_nan())),
            Op::Round => Tags::OVERFLOW.when((a.value - result).abs() == 0.5).as_choice(),
            _ => Tags::empty(),
        };
    }
    shadow
}

/// Whether an op gives a NaN or an infinity however its operands were rounded.
#[inline(always)]
fn is_outside_domain(op: Op, a: Bounded, b: Bounded) -> bool {
    let is_zero = |x: Bounded| x.value == 0.0 && x.error == 0.0;
    let is_negative = a.value + 2.0 * a.error < 0.0;
    let is_outside = match op {
        Op::Sqrt => is_negative,
        Op::Rsqrt | Op::Log2 => is_negative || is_zero(a),
        Op::Asin | Op::Acos => a.value.abs() - 2.0 * a.error > 1.0,
        Op::FDiv | Op::FRem => is_zero(b),
        _ => false,
    };
    is_outside && !(a.tags | b.tags).is_tainted() && a.value.is_finite()
}

/// How far the operands' errors can move the result, which is infinite across a jump, and the result's magnitude.
#[inline(always)]
fn carry(op: Op, a: Bounded, b: Bounded, result: f64) -> (f64, f64) {
    let (low, high, size) = (a.value - a.error, a.value + a.error, result.abs());
    let unless_across = |jump: bool, error: f64| if jump { f64::INFINITY } else { error };
    let exact = a.error == 0.0 && b.error == 0.0;
    match op {
        Op::FNeg | Op::FAbs | Op::FConvert | Op::Copy => (a.error, a.magnitude),
        Op::FMin | Op::FMax if (a.value - b.value).abs() > a.error + b.error => {
            if result == a.value {
                (a.error, a.magnitude)
            } else {
                (b.error, b.magnitude)
            }
        }
        Op::FMin | Op::FMax => (a.error.max(b.error), a.magnitude.max(b.magnitude)),
        Op::FDiv if exact => (0.0, a.magnitude / b.value.abs()),
        Op::FDiv => {
            let least = b.value.abs() - b.error;
            (unless_across(least <= 0.0, (a.error + size * b.error) / least), a.magnitude / b.value.abs())
        }
        Op::Atan2 => {
            let reach = a.value.hypot(b.value) - a.error - b.error;
            let on_cut =
                b.value - b.error <= 0.0 && a.value.abs() <= a.error && (!exact || a.tags.contains(Tags::EITHER_SIGN));
            (unless_across(reach <= 0.0 || on_cut, (a.error + b.error) / reach), size)
        }
        Op::FRem if !exact => {
            let error = a.error + b.error * (a.value / b.value).abs();
            (unless_across(size <= error || b.value.abs() - size <= error + b.error, error), a.magnitude)
        }
        _ if exact => (0.0, size),
        Op::Saturate => (if low >= 1.0 || high <= 0.0 { 0.0 } else { a.error }, size),
        Op::Floor | Op::Ceil | Op::FTrunc | Op::Round => {
            (unless_across(value(op, low.next_down(), 0.0, 0.0) != value(op, high.next_up(), 0.0, 0.0), 0.0), size)
        }
        Op::Frac | Op::Modf => (unless_across(low.next_down().floor() != high.floor(), a.error), size),
        Op::Frexp => {
            (unless_across(low.binade() != high.binade() || low * high <= 0.0, a.error * size / a.value.abs()), size)
        }
        Op::Sin | Op::Cos => (a.error, size),
        Op::Tan => (unless_across(a.error >= FRAC_PI_2 || low.tan() > high.tan(), monotonic(op, a, b, size)), size),
        _ => (monotonic(op, a, b, size), size),
    }
}

/// What [`carry`] gives for an op that only rises, or only falls.
#[inline(always)]
fn monotonic(op: Op, a: Bounded, b: Bounded, size: f64) -> f64 {
    let middle = value(op, a.value, b.value, 0.0);
    let down = (value(op, a.value - a.error, b.value, 0.0) - middle).abs();
    let up = (value(op, a.value + a.error, b.value, 0.0) - middle).abs();
    // Not zero merely because `f64` cannot see so small a step.
    if down.is_nan() || up.is_nan() { f64::INFINITY } else { down.max(up).max(size * f64::EPSILON) }
}

/// The op's own rounding, or its tolerance from the op table.
#[inline(always)]
fn own_error(op: Op, format: Format, a: Bounded, b: Bounded, result: f64) -> f64 {
    let size = result.abs();
    let Tolerance::Within { ulps, absolute, range } = op.info().tolerance else {
        let rounds = match op {
            Op::Frac => result != a.value - a.value.floor() || a.error > 0.0,
            Op::FConvert => result != a.value || a.error > 0.0,
            _ => false,
        };
        return format.rounding(size, !rounds);
    };
    // The table is for 32 bits. Halves get the same few units, and an absolute error of their own.
    let is_half = format.ulp == HALF.ulp;
    let ulps = f64::from(if is_half { ulps.min(8.0) } else { ulps });
    let absolute = if is_half && absolute > 0.0 { 1.0 / 128.0 } else { f64::from(absolute) };
    let relative = |ulps: f64, size: f64| format.rounding(ulps * size, false);
    match op {
        _ if a.value.abs() > range.into() => f64::INFINITY,
        Op::FDiv => relative(ulps, a.magnitude / b.value.abs()),
        // Computed through a quotient, which may fall on the other side of a whole number.
        Op::FRem if a.value.abs() < b.value.abs() * 0.99 => relative(ulps, size),
        Op::FRem if b.is_scale() && a.error == 0.0 => 0.0,
        Op::FRem => match relative(ulps, a.value.abs()) {
            error if size <= error || b.value.abs() - size <= error => f64::INFINITY,
            error => error,
        },
        Op::Exp2 => relative(ulps + 2.0 * LN_2 * a.value.abs().min(256.0), size),
        Op::Tan => absolute * (1.0 + size) / (a.value.cos().abs() - absolute).max(0.0),
        _ => absolute + relative(ulps, size),
    }
}

fn from_int(arith: Arith, arg: Cell) -> Cell {
    let Arith { op, from, to, strictness, quirks } = arith;
    let whole = if op == Op::SToF { i128::from(from.signed(arg.bits)) } else { arg.bits.into() };
    let bits = match op {
        Op::F16BitsToF32 => f16::from_bits(arg.bits as u16).to_f32().to_bits().into(),
        // Straight to `f32`: by way of `f64`, a 64-bit integer would be rounded twice.
        _ if to == Scalar::F32 => (whole as f32).to_bits().into(),
        _ => to.float_bits(whole as f64),
    };
    let (result, format) = (to.float_value(bits), format(to, quirks));
    if op == Op::F16BitsToF32 && arg.shadow.tags.contains(Tags::HALF) {
        return Cell { bits, shadow: Shadow { tags: (arg.shadow.tags - Tags::HALF) | Tags::SINGLE, ..arg.shadow } };
    }
    let narrowed = quirks.contains(Quirks::RELAXED) && result.abs() > 2048.0;
    let exact = op == Op::F16BitsToF32 || result as i128 == whole && !narrowed;
    if exact {
        let nan = (Tags::ANY_NAN | format.tag).when(result.is_nan());
        // A driver may take a negation out of the conversion.
        let is_signless = quirks.contains(Quirks::DEVICE) && !quirks.contains(Quirks::KEEPS_SIGN);
        let sign = (Tags::EITHER_SIGN | format.tag).when(is_signless && op != Op::F16BitsToF32 && whole == 0);
        return Cell::tagged(
            bits,
            arg.shadow.as_bits() | nan | sign | may_be_flushed(arith, Scalar::F16, result.abs()),
        );
    }
    let (magnitude, odd) = (result.abs(), format.is_odd(result));
    let effect = Effect {
        carried: 0.0,
        rounding: format.rounding(magnitude, false),
        magnitude,
        tags: arg.shadow.as_bits(),
        odd,
    };
    let freedom =
        Freedom { strictness, approximate: quirks.intersects(Quirks::DEVICE | Quirks::RELAXED), rearranged: false };
    Cell { bits, shadow: finish(format, freedom, effect, result) }
}

/// An integer or boolean made from floats with these tags.
#[inline(always)]
fn decided(bits: u64, tags: Tags) -> Cell {
    Cell::tagged(bits, Shadow::of(tags & Tags::INHERITED).as_bits())
}

fn to_int(arith: Arith, a: Bounded) -> Cell {
    let width = arith.to.bits();
    let (least, greatest) =
        if arith.op == Op::FToS { (-1i128 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) };
    let whole = a.value as i128;
    let straddles = a.error > 0.0 && (a.value - a.error).next_down() as i128 != (a.value + a.error).next_up() as i128;
    let out_of_range = a.value.is_nan() || !(least..=greatest).contains(&whole);
    let tags = a.tags | Tags::UNDECIDED.when(straddles);
    // Undefined for this value, and so not comparable; but a compiler cannot be blamed for it on a value not pinned down.
    let undefined = Tags::OUT_OF_DOMAIN.when(out_of_range && !tags.intersects(Tags::UNKNOWN));
    decided(whole.clamp(least, greatest) as u64 & arith.to.mask(), tags | undefined)
}

/// The result stays a bounded half, so that it can be stored or widened again and still be compared.
fn to_half_bits(arith: Arith, arg: Cell) -> Cell {
    let a = operand(arith, arg);
    let bits = crate::image::half_toward_zero(a.value);
    let result = Scalar::F16.float_value(bits);
    let exact = result == a.value && a.error == 0.0;
    if exact && !a.tags.contains(Tags::EITHER_SIGN) {
        return decided(bits, a.tags | may_be_flushed(arith, Scalar::F16, result.abs()));
    }
    let rounding = HALF.rounding(result.abs(), exact);
    let effect = Effect { carried: a.error, rounding, magnitude: a.magnitude, tags: a.tags, odd: HALF.is_odd(a.value) };
    let freedom = Freedom { strictness: arith.strictness, approximate: true, rearranged: false };
    Cell { bits, shadow: finish(HALF, freedom, effect, result) }
}

/// A denormal double times the power of two that makes it normal, and that power.
fn normalised(value: f64) -> (f64, i32) {
    if value.is_subnormal() { (value * 2f64.powi(52), 52) } else { (value, 0) }
}

fn exponent(a: Bounded) -> Cell {
    let of = |value: f64| match normalised(value) {
        (0.0, _) => 0,
        (normal, shift) => (normal.binade().log2() as i32).saturating_add(1 - shift),
    };
    let straddles = a.error > 0.0 && (a.value.abs() <= a.error || of(a.value - a.error) != of(a.value + a.error));
    let bits = if a.value.is_finite() { of(a.value) as u32 } else { 0 };
    decided(bits.into(), a.tags | Tags::UNDECIDED.when(straddles) | Tags::OUT_OF_DOMAIN.when(!a.value.is_finite()))
}

#[inline(always)]
fn test(arith: Arith, a: Bounded, b: Bounded) -> Cell {
    let (x, y, format) = (a.value, b.value, format(arith.from, arith.quirks));
    let least_normal =
        if arith.from == Scalar::F16 { LEAST_NORMAL_HALF } else { self::format(arith.from, Quirks::empty()).min };
    let error = a.error + b.error;
    let was_moved = arith.quirks.contains(Quirks::NUDGED) && (a.tags | b.tags).intersects(Tags::WIDTH) && x != y;
    let close =
        error > 0.0 && (x - y).abs() <= error || was_moved && (x - y).abs() <= NEARLY * a.magnitude.max(b.magnitude);
    // Fast math may assume that there is no NaN. No compiler gets a comparison with an infinity wrong by that.
    let is_odd = |value: f64| format.is_odd(value) && !value.is_infinite();
    let open = match x.is_nan() || y.is_nan() {
        true => !arith.keeps_nan(),
        false => arith.strictness != Strictness::Precise && (is_odd(x) || is_odd(y)),
    };
    // A driver may fold the tests of a class too.
    let folded = Tags::NOT_FINITE.when(arith.quirks.contains(Quirks::DEVICE) && !x.is_finite() && !arith.keeps_nan());
    let compared = Tags::UNDECIDED.when(close) | Tags::NOT_FINITE.when(open);
    let (holds, doubt) = match arith.op {
        Op::FEq => (x == y, compared),
        Op::FNe => (x != y, compared),
        Op::FOrderedNe => (x.partial_cmp(&y).is_some_and(|order| order.is_ne()), compared),
        Op::FLt => (x < y, compared),
        Op::FLe => (x <= y, compared),
        Op::IsNan => (x.is_nan(), folded),
        Op::IsInf => (x.is_infinite(), folded),
        Op::IsFinite => (x.is_finite(), folded),
        Op::IsNormal => (
            x.is_finite() && x.abs() >= least_normal,
            Tags::UNDECIDED.when(error > 0.0 && x.abs() - error < least_normal),
        ),
        op => unreachable!("{op:?} is decoded to a step of its own"),
    };
    decided(holds.into(), a.tags | b.tags | doubt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_device_may_give_a_converted_zero_either_sign() {
        let is_open = |quirks, whole| {
            let arith = Arith { to: Scalar::F32, quirks, ..Arith::plain(Op::SToF, Scalar::I32) };
            from_int(arith, Cell::clean(whole)).shadow.has_open_bits()
        };
        assert!(is_open(Quirks::DEVICE, 0));
        assert!(!is_open(Quirks::DEVICE, 1));
        assert!(!is_open(Quirks::DEVICE | Quirks::KEEPS_SIGN, 0));
        assert!(!is_open(Quirks::empty(), 0));
    }
}
