//! Error bounds for sums and products, and what every float op does with its bound.
//!
//! A value's error covers its distance from the same expression over the reals. Each rounding is charged against the
//! expression over absolute values rather than the result, so the bound also covers constants that a compiler has
//! regrouped and folded. Two programs that agree over the reals then differ by at most the sum of their errors.
//!
//! The functions have no branches, so that the 32-bit kernels can run them on whole vectors.

use num_traits::Float;

use super::Strictness;
use crate::engine::shadow::{Shadow, Tags};

pub(in crate::engine) const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;
pub(in crate::engine) const GREATEST_HALF: f32 = 65504.0;
pub(in crate::engine) const HALF_ULP: f32 = 1.0 / 1024.0;

/// Whether a size is zero or a normal half.
#[inline(always)]
pub(in crate::engine) fn fits_half(size: f32) -> bool {
    const SPARE_BITS: u32 = (1 << 13) - 1;
    (size.to_bits() & SPARE_BITS == 0) & (size <= GREATEST_HALF) & ((size >= LEAST_NORMAL_HALF) | (size == 0.0))
}

/// The type in which bounds are worked out.
pub(in crate::engine) trait Real: Float + From<f32> {
    /// The greatest power of two that is not above the absolute value.
    fn binade(self) -> Self;
    /// The nearest `f32`, but not zero unless this is.
    fn narrow(self) -> f32;
}

impl Real for f32 {
    #[inline(always)]
    fn binade(self) -> Self {
        Self::from_bits(self.to_bits() & Self::INFINITY.to_bits())
    }

    #[inline(always)]
    fn narrow(self) -> f32 {
        self
    }
}

impl Real for f64 {
    #[inline(always)]
    fn binade(self) -> Self {
        Self::from_bits(self.to_bits() & Self::INFINITY.to_bits())
    }

    #[inline(always)]
    fn narrow(self) -> f32 {
        if self > 0.0 { (self as f32).max(f32::MIN_POSITIVE) } else { self as f32 }
    }
}

/// A float format, as seen from the type `R` that holds its values.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Format<R> {
    /// One unit in the last place of 1.
    pub ulp: R,
    pub max: R,
    /// Smaller results are denormals that fast math leaves open.
    pub min: R,
    /// The error of any rounding near zero.
    pub floor: R,
    pub tag: Tags,
}

impl<R: Real> Format<R> {
    #[inline(always)]
    pub fn single() -> Self {
        let [ulp, max, min] = [f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(<R as From<f32>>::from);
        Self { ulp, max, min, floor: R::zero(), tag: Tags::SINGLE }
    }

    /// Minimum precision, which is held in 32 bits and may have been in 16.
    #[inline(always)]
    pub fn relaxed() -> Self {
        let [ulp, max, floor] = [HALF_ULP, GREATEST_HALF, LEAST_NORMAL_HALF].map(<R as From<f32>>::from);
        Self { ulp, max, min: R::zero(), floor, tag: Tags::SINGLE }
    }

    /// Whether a value is a NaN, an infinity or a denormal.
    #[inline(always)]
    pub fn is_odd(self, value: R) -> bool {
        let size = value.abs();
        !((size <= self.max) & ((size >= self.min) | (size == R::zero())))
    }

    /// Whether `value` has so few low bits that sums up to `magnitude` are exact in any order.
    #[inline(always)]
    pub fn on_grid(self, value: R, magnitude: R) -> bool {
        let shifter = magnitude.binade() * (self.ulp / R::epsilon() * <R as From<f32>>::from(6.0));
        (value + shifter) - shifter == value
    }

    #[inline(always)]
    pub fn rounding(self, magnitude: R, exact: bool) -> R {
        if exact { R::zero() } else { self.ulp * magnitude + self.floor }
    }
}

/// An operand.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Bounded<R> {
    pub value: R,
    pub error: R,
    pub magnitude: R,
    pub tags: Tags,
}

impl<R: Real> Bounded<R> {
    #[inline(always)]
    pub fn new(value: R, shadow: Shadow) -> Self {
        let (size, magnitude) = (value.abs(), <R as From<f32>>::from(shadow.magnitude));
        let magnitude = if magnitude > size { magnitude } else { size };
        Self { value, error: shadow.error.into(), magnitude, tags: shadow.tags }
    }

    /// The same, as an operand of minimum precision.
    #[inline(always)]
    pub fn narrowed(mut self) -> Self {
        let (format, size) = (Format::<R>::relaxed(), self.value.abs());
        self.error = self.error + format.rounding(size, fits_half(size.narrow()) & (self.error == R::zero()));
        self.tags |= Tags::APPROXIMATE | Tags::NOT_FINITE.when(size > format.max);
        self
    }

    /// Whether it is exactly a power of two, by which scaling never rounds.
    #[inline(always)]
    pub fn is_scale(self) -> bool {
        (self.error == R::zero()) & (self.magnitude == self.value.binade())
    }
}

/// What an op did to its operands' bounds.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Effect<R> {
    /// The operands' errors, carried through.
    pub carried: R,
    /// The op's own.
    pub rounding: R,
    pub magnitude: R,
    /// The operands' tags, and any that the op adds.
    pub tags: Tags,
    /// Whether an operand or the result is out of the range that fast math promises anything for.
    pub odd: bool,
}

#[inline(always)]
pub(in crate::engine) fn sum<R: Real>(format: Format<R>, a: Bounded<R>, b: Bounded<R>, result: R) -> Effect<R> {
    let (magnitude, carried, zero) = (a.magnitude + b.magnitude, a.error + b.error, R::zero());
    let on_grid = (carried == zero) & format.on_grid(a.value, magnitude) & format.on_grid(b.value, magnitude);
    let rounding = format.rounding(magnitude, on_grid | (a.magnitude == zero) | (b.magnitude == zero));
    let odd = format.is_odd(a.value) | format.is_odd(b.value) | format.is_odd(result);
    Effect { carried, rounding, magnitude, tags: a.tags | b.tags, odd }
}

#[inline(always)]
pub(in crate::engine) fn product<R: Real>(format: Format<R>, a: Bounded<R>, b: Bounded<R>, result: R) -> Effect<R> {
    let (magnitude, zero) = (a.magnitude * b.magnitude, R::zero());
    // An infinity times no error is no error.
    let carry = |error: R, by: R| if error == zero { zero } else { error * by };
    let carried = carry(a.error, b.magnitude + b.error) + carry(b.error, a.magnitude);
    let unrounded = a.value.mul_add(b.value, -result) == zero;
    let on_grid = (carried == zero) & format.on_grid(result, magnitude);
    let rounding = format.rounding(magnitude, unrounded & (on_grid | a.is_scale() | b.is_scale()));
    let vanished = (result == zero) & (a.value != zero) & (b.value != zero) & (format.floor == zero);
    let odd = format.is_odd(a.value) | format.is_odd(b.value) | format.is_odd(result) | vanished;
    Effect { carried, rounding, magnitude, tags: a.tags | b.tags, odd }
}

/// How an op may be carried out.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::engine) struct Freedom {
    pub strictness: Strictness,
    /// It has a tolerance, or an open order, even when precise.
    pub approximate: bool,
    /// It is arithmetic that compilers rearrange unless it is marked.
    pub rearranged: bool,
}

/// The shadow of a float result.
#[inline(always)]
pub(in crate::engine) fn finish<R: Real>(format: Format<R>, freedom: Freedom, effect: Effect<R>, result: R) -> Shadow {
    let zero = R::zero();
    let precise = freedom.strictness == Strictness::Precise;
    let as_written = precise & !freedom.approximate & (effect.carried == zero);
    let error = if as_written { zero } else { effect.carried + effect.rounding }.narrow();
    let magnitude = if as_written & !effect.tags.contains(Tags::FREE) { 0.0 } else { effect.magnitude.narrow() };

    let unbounded = !error.is_finite();
    let mut tags = effect.tags & Tags::INHERITED | format.tag;
    tags |= Tags::FREE.when(freedom.rearranged & (freedom.strictness == Strictness::Fast));
    tags |= Tags::APPROXIMATE.when(freedom.approximate);
    tags |= Tags::NOT_FINITE.when(effect.odd & !as_written);
    tags |= Tags::UNDECIDED.when(unbounded & !effect.odd);
    tags |= Tags::STRICT.when(precise & !tags.contains(Tags::FREE));
    tags |= Tags::ANY_NAN.when(result.is_nan());
    let sign_open = effect.tags.contains(Tags::EITHER_SIGN);
    tags |= Tags::EITHER_SIGN.when((result == zero) & (sign_open | !as_written));
    // Dividing by such a zero gives either infinity.
    tags |= Tags::NOT_FINITE.when(sign_open & effect.odd);
    Shadow { tags, error: if unbounded { 0.0 } else { error }, magnitude }
}
