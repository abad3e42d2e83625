//! Constants, as the bits of their scalars.

use std::sync::Arc;

use half::f16;

use crate::Scalar;

/// A constant. Bits are zero-extended. A pointer or handle can only be `Undef`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// Every scalar is undefined.
    Undef,
    /// Every scalar has these bits. The only form of a scalar, and of zero in any type.
    Splat(u64),
    /// Each scalar of a vector or aggregate, in order. Made by [`Constant::from_leaves`].
    Leaves(Arc<[u64]>),
}

impl Constant {
    /// The constant with these bits in its scalars, in order.
    pub fn from_leaves(leaves: &[u64]) -> Self {
        let first = leaves.first().copied().unwrap_or(0);
        if leaves.iter().all(|&leaf| leaf == first) { Self::Splat(first) } else { Self::Leaves(leaves.into()) }
    }

    /// The bits of the scalar at `index`, unless undefined.
    #[inline]
    pub fn leaf(&self, index: usize) -> Option<u64> {
        match self {
            Self::Undef => None,
            Self::Splat(bits) => Some(*bits),
            Self::Leaves(leaves) => leaves.get(index).copied(),
        }
    }
}

impl Scalar {
    /// The bits of the float of this type nearest to `value`.
    #[inline]
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16_from_f64(value).into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The value of the float of this type that has these bits.
    #[inline]
    pub fn float_value(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

/// Rounds once, to nearest even. `half` rounds twice, so the step to `f32` is made round-to-odd here.
fn f16_from_f64(value: f64) -> u16 {
    let single = value as f32;
    let mut bits = single.to_bits();
    if single.is_finite() && f64::from(single) != value && bits & 1 == 0 {
        bits = if f64::from(single).abs() > value.abs() { bits - 1 } else { bits + 1 };
    }
    f16::from_f32(f32::from_bits(bits)).to_bits()
}
