//! Rounds another way: moves a float by about its error bound, and then takes it to be exact.
//!
//! Where a bound says how far a result could be from the real number, many nudged runs show how far it is.

use wavecheck_ir::Scalar;

use super::bound::{GREATEST_HALF, HALF_ULP, LEAST_NORMAL_HALF, fits_half};
use crate::engine::shadow::{Cell, Shadow, Tags};

/// Which way the results of a run are moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    Outward,
    Inward,
    /// Not at all, but for minimum precision, which goes to the nearest half. Noise never gives what that does: whole
    /// numbers above 1,024, and neighbours that become equal.
    Halves,
    /// Each value in a way of its own, which equal values share as they would on any one device.
    Seeded(u32),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::engine) struct Nudge {
    pub scalar: Scalar,
    /// It may be held in 16 bits.
    pub is_relaxed: bool,
    /// How many bounds it moves at most. More than one, so that the rounding of a folded constant is lost in the noise.
    pub reach: f32,
}

impl Rounding {
    /// From -1 to 1.
    #[inline(always)]
    fn share(self, bits: u64) -> f64 {
        let seed = match self {
            Self::Outward => return 1.0,
            Self::Inward => return -1.0,
            Self::Halves => return 0.0,
            Self::Seeded(seed) => seed,
        };
        let mix = |state: u64| (state ^ state >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        f64::from((mix(mix(mix(u64::from(seed) + 1) ^ bits)) >> 32) as i32) / -f64::from(i32::MIN)
    }
}

#[cold]
fn nearest_half(value: f64) -> f64 {
    Scalar::F16.float_value(Scalar::F16.float_bits(value))
}

impl Nudge {
    #[inline(always)]
    pub fn apply(self, cell: Cell, rounding: Rounding) -> Cell {
        let Shadow { mut tags, error, magnitude } = cell.shadow;
        let (value, share) = (self.scalar.float_value(cell.bits), rounding.share(cell.bits));
        let (mut size, mut error) = (value.abs(), f64::from(error));
        let may_be_half = self.is_relaxed || self.scalar == Scalar::F16;
        if self.is_relaxed {
            let fits = fits_half(size as f32) && error == 0.0;
            error += if fits { 0.0 } else { f64::from(HALF_ULP) * size };
            tags |= Tags::APPROXIMATE | Tags::SINGLE | Tags::NOT_FINITE.when(size > GREATEST_HALF.into());
        }
        size += error * f64::from(self.reach) * share;
        if self.is_relaxed && rounding == Rounding::Halves {
            size = nearest_half(size);
        }
        if may_be_half && size.abs() < LEAST_NORMAL_HALF.into() && share < 0.0 {
            size = 0.0;
        }
        let is_flipped = tags.contains(Tags::EITHER_SIGN) && error == 0.0 && share < 0.0;
        let moved = if value.is_sign_negative() != is_flipped { -size } else { size };
        let bits = if value.is_finite() { self.scalar.float_bits(moved) } else { cell.bits };
        Cell { bits, shadow: Shadow { tags: tags - Tags::EITHER_SIGN, error: 0.0, magnitude } }
    }
}
