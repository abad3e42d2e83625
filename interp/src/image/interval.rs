//! Interval arithmetic for the sampler. It works in `f64` on `f32` operands, so its own rounding
//! is covered by the one `f32` step that [`Interval::reach`] adds.

use std::ops::{Add, Div, Mul};

#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ANYTHING: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn point(at: f64) -> Self {
        Self { low: at, high: at }
    }

    /// A lone NaN is a point too.
    pub fn is_point(self) -> bool {
        self.low == self.high || (self.low.is_nan() && self.high.is_nan())
    }

    /// The image under a function that never decreases.
    pub fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { low: rising(self.low), high: rising(self.high) }
    }

    pub fn shift(self, by: f64) -> Self {
        self.map(|at| at + by)
    }

    pub fn scale(self, by: f64) -> Self {
        let Self { low, high } = self.map(|at| at * by);
        if by < 0.0 { Self { low: high, high: low } } else { Self { low, high } }
    }

    pub fn abs(self) -> Self {
        if self.is_point() {
            return self.map(f64::abs);
        }
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.max(other.high) }
    }

    /// The least interval that holds both; anything, if either holds a NaN.
    pub fn hull(self, other: Self) -> Self {
        if [self.low, self.high, other.low, other.high].iter().any(|end| end.is_nan()) {
            return Self::ANYTHING;
        }
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// How far a member can be from `value`, once both are rounded to `f32`.
    pub fn reach(self, value: f64) -> f32 {
        let [low, value, high] = [self.low, value, self.high].map(|at| at as f32);
        if self.is_point() {
            return 0.0;
        }
        let reach = (high.next_up() - value).max(value - low.next_down()).next_up();
        if reach.is_nan() || (high - low).is_nan() { f32::INFINITY } else { reach }
    }

    fn corners(self, other: Self, op: fn(f64, f64) -> f64) -> Self {
        if self.is_point() && other.is_point() {
            return Self::point(op(self.low, other.low));
        }
        let edge = |at| Self::point(op(at, other.low)).hull(Self::point(op(at, other.high)));
        edge(self.low).hull(edge(self.high))
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = Self { low: self.low + other.low, high: self.high + other.high };
        let lost = !(self.is_point() && other.is_point()) && (sum.low.is_nan() || sum.high.is_nan());
        if lost { Self::ANYTHING } else { sum }
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.corners(other, f64::mul)
    }
}

impl Div for Interval {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        if !other.is_point() && other.low <= 0.0 && other.high >= 0.0 {
            return Self::ANYTHING;
        }
        self.corners(other, f64::div)
    }
}
