//! Runs ops backwards: what one operand would have to be for an op to give a wanted result.
//!
//! An answer is only a proposal. The solver evaluates it, and tries again if it was wrong.

use std::cmp::Ordering;

use fastrand::Rng;
use wavecheck_interp::engine::Arith;
use wavecheck_ir::{Op, Scalar};

/// An op as it stands, and what is wanted of it.
#[derive(Clone, Copy)]
pub(super) struct Inversion {
    pub arith: Arith,
    /// Whether the operand to change is the first.
    pub is_first: bool,
    /// The other operand is the same node.
    pub is_twice: bool,
    pub own: u64,
    pub other: u64,
    pub result: u64,
    pub wanted: u64,
    /// How far past its threshold a comparison is to go.
    pub margin: f64,
}

/// An everyday number of a type.
pub(super) fn plausible(scalar: Scalar, rng: &mut Rng) -> u64 {
    match scalar {
        Scalar::Bool => rng.bool().into(),
        _ if scalar.is_float() => {
            let size = (0.05 + 0.9 * rng.f64()) * [1.0, 1.0, 0.125, 4.0][rng.u32(..4) as usize];
            scalar.float_bits(if rng.u32(..4) == 0 { -size } else { size })
        }
        _ => {
            let bits = rng.u32(1..7);
            rng.u64(..1 << bits)
        }
    }
}

/// How the first operand must stand to the second for a comparison to hold, and whether they may also be equal.
fn relation(op: Op) -> Option<(Option<Ordering>, bool)> {
    Some(match op {
        Op::IEq | Op::FEq => (None, true),
        Op::INe | Op::FNe | Op::FOrderedNe => (None, false),
        Op::SLt | Op::ULt | Op::FLt => (Some(Ordering::Less), false),
        Op::SLe | Op::ULe | Op::FLe => (Some(Ordering::Less), true),
        _ => return None,
    })
}

pub(super) fn is_comparison(op: Op) -> bool {
    relation(op).is_some()
}

/// An operand of `arith` as a number.
pub(super) fn number(arith: Arith, bits: u64) -> f64 {
    match arith.op {
        _ if arith.from.is_float() => arith.from.float_value(bits),
        Op::ULt | Op::ULe => bits as f64,
        _ => arith.from.signed(bits) as f64,
    }
}

impl Inversion {
    pub fn operand(self, rng: &mut Rng) -> Option<u64> {
        let Arith { op, from, to, .. } = self.arith;
        let bits = match relation(op) {
            Some(relation) => self.compared(relation, rng),
            None if from.is_float() => self.float(rng).map(|value| from.float_bits(value)),
            None if to.is_float() => self.converted(),
            None => self.integer(rng),
        };
        Some(bits? & from.mask())
    }

    fn compared(self, (order, or_equal): (Option<Ordering>, bool), rng: &mut Rng) -> Option<u64> {
        let (scalar, holds) = (self.arith.from, self.wanted != 0);
        let or_equal = or_equal == holds;
        let order = match order {
            None if or_equal => return Some(self.other),
            None if scalar == Scalar::Bool => return Some(self.other ^ 1),
            None if rng.u32(..4) == 0 && self.other != 0 => Ordering::Less,
            None => Ordering::Greater,
            Some(order) if holds == self.is_first => order,
            Some(order) => order.reverse(),
        };
        if scalar.is_float() {
            let (threshold, sign) = (scalar.float_value(self.other), f64::from(order as i8));
            let share = 0.05 + 0.85 * rng.f64();
            // Many values cannot be negative, so half the tries stay on the threshold's side of zero.
            let gap = match rng.u32(..4) {
                0 | 1 if threshold != 0.0 => threshold.abs() * share,
                2 => share / 16.0,
                _ => share,
            };
            return Some(scalar.float_bits(threshold + sign * (gap + self.margin)));
        }
        let is_unsigned = matches!(self.arith.op, Op::ULt | Op::ULe);
        let (threshold, least): (i128, i128) = if is_unsigned {
            (self.other.into(), 0)
        } else {
            (scalar.signed(self.other).into(), -1i128 << (scalar.bits() - 1))
        };
        let (sign, nearest) = (i128::from(order as i8), i128::from(!or_equal));
        let fits = |value: &i128| (least..=least + i128::from(scalar.mask())).contains(value);
        let spare = self.margin as i128 + if rng.bool() { rng.i128(0..4) } else { 0 };
        let [far, near] = [nearest + spare, nearest].map(|gap| threshold + sign * gap);
        // Much code is written only for counts that are powers of two.
        let is_round = sign > 0 && far > 0 && rng.u32(..4) == 0;
        let far = if is_round { (far as u128).next_power_of_two() as i128 } else { far };
        [far, near].into_iter().find(fits).map(|value| value as u64)
    }

    fn integer(self, rng: &mut Rng) -> Option<u64> {
        let Self { own, other, wanted, is_first, .. } = self;
        let scalar = self.arith.from;
        let [signed_other, signed_wanted] = [other, wanted].map(|bits| scalar.signed(bits));
        let count = (other % u64::from(scalar.bits())) as u32;
        Some(match (self.arith.op, is_first) {
            (Op::IAdd, _) if self.is_twice => (signed_wanted / 2) as u64,
            (Op::IMul, _) if self.is_twice => {
                wanted.isqrt() + u64::from(wanted > self.result && wanted.isqrt().pow(2) < wanted)
            }
            (Op::IAdd, _) => wanted.wrapping_sub(other),
            (Op::ISub, true) => wanted.wrapping_add(other),
            (Op::ISub, false) => other.wrapping_sub(wanted),
            (Op::IMul, _) => self.factor(rng)?,
            (Op::UDiv | Op::SDiv, true) => wanted.wrapping_mul(other),
            (Op::UDiv | Op::SDiv, false) => other.checked_div(wanted).unwrap_or(other.wrapping_add(1)),
            (Op::URem, true) => (own - own.checked_rem(other)?).wrapping_add(wanted),
            (Op::SRem, true) => wanted,
            (Op::URem | Op::SRem, false) if wanted == other => other.wrapping_add(rng.u64(1..9)),
            (Op::URem | Op::SRem, false) => signed_other.wrapping_sub(signed_wanted) as u64,
            // The wanted value may only stand for "not zero".
            (Op::And, _) if wanted != 0 && wanted & other == 0 => own | some_bit(other, rng).unwrap_or(wanted),
            (Op::And, _) => own & !other | wanted & other,
            (Op::Or, _) => wanted & (!other | own),
            (Op::Xor, _) => wanted ^ other,
            (Op::Not, _) => !wanted,
            (Op::INeg, _) => wanted.wrapping_neg(),
            (Op::IAbs, _) if rng.bool() => wanted.wrapping_neg(),
            (Op::Shl, true) => (wanted >> count) + u64::from(wanted > self.result && wanted.trailing_zeros() < count),
            (Op::Shl, false) => wanted.trailing_zeros().checked_sub(other.trailing_zeros())?.into(),
            (Op::LShr | Op::AShr, true) => wanted << count | own & ((1 << count) - 1),
            (Op::LShr | Op::AShr, false) => wanted.leading_zeros().checked_sub(other.leading_zeros())?.into(),
            (Op::Trunc, _) => own & !self.arith.to.mask() | wanted,
            (Op::CountBits, _) => 1u64.checked_shl(wanted as u32).map_or(u64::MAX, |bit| bit - 1),
            (Op::FirstBitLow | Op::FirstBitHigh | Op::FirstBitHighSigned, _) => {
                1u64.checked_shl(wanted as u32).unwrap_or(0)
            }
            (Op::ReverseBits, _) => wanted.reverse_bits() >> (64 - scalar.bits()),
            (Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::IAbs | Op::ZExt | Op::SExt | Op::Copy, _) => wanted,
            _ => return None,
        })
    }

    fn factor(self, rng: &mut Rng) -> Option<u64> {
        let [other, wanted, result] = [self.other, self.wanted, self.result].map(|bits| self.arith.from.signed(bits));
        let quotient = wanted.checked_div(other)?;
        Some(match wanted % other {
            0 => quotient as u64,
            // An odd number has an inverse, of which Newton's method doubles the right bits at each step.
            _ if other % 2 != 0 && rng.u32(..3) == 0 => {
                let refine =
                    |inverse: u64, _| inverse.wrapping_mul(2u64.wrapping_sub(self.other.wrapping_mul(inverse)));
                (0..5).fold(self.other, refine).wrapping_mul(self.wanted)
            }
            _ => (quotient + i64::from(wanted > result)) as u64,
        })
    }

    /// An integer that becomes a float.
    fn converted(self) -> Option<u64> {
        let [wanted, result] = [self.wanted, self.result].map(|bits| self.arith.to.float_value(bits));
        let whole = if wanted > result { wanted.ceil() } else { wanted.floor() };
        match self.arith.op {
            Op::SToF => Some(whole as i64 as u64),
            Op::UToF => Some(whole as u64),
            Op::F16BitsToF32 => Some(self.own & !0xffff | Scalar::F16.float_bits(wanted)),
            _ => None,
        }
    }

    fn float(self, rng: &mut Rng) -> Option<f64> {
        let Arith { op, from, to, .. } = self.arith;
        let [own, other] = [self.own, self.other].map(|bits| from.float_value(bits));
        let [wanted, result] = [self.wanted, self.result].map(|bits| match op {
            Op::F32ToF16Bits => Scalar::F16.float_value(bits),
            Op::FToS => to.signed(bits) as f64,
            _ if to.is_float() => to.float_value(bits),
            _ => bits as f64,
        });
        let whole = if wanted > result { wanted.ceil() } else { wanted.floor() };
        let fraction = 0.125 + 0.75 * rng.f64();
        Some(match (op, self.is_first) {
            (Op::FAdd, _) if self.is_twice => wanted / 2.0,
            (Op::FMul, _) if self.is_twice => wanted.max(0.0).sqrt().copysign(own),
            // Of two zero factors, one has to go first.
            (Op::FMul, _) if own == 0.0 && other == 0.0 => fraction.max(wanted.abs().sqrt().min(1.0)),
            (Op::FAdd, _) => wanted - other,
            (Op::FSub, true) => wanted + other,
            (Op::FSub, false) => other - wanted,
            (Op::FMul, _) => wanted / other,
            (Op::FDiv, true) => wanted * other,
            (Op::FDiv, false) => other / wanted,
            (Op::FNeg, _) => -wanted,
            (Op::FAbs, _) => wanted.max(0.0).copysign(own),
            (Op::Floor, _) => whole + fraction,
            (Op::Ceil, _) => whole - fraction,
            (Op::FTrunc | Op::FToS | Op::FToU, _) => whole + fraction.copysign(whole),
            (Op::Round, _) => whole + fraction - 0.5,
            (Op::Frac | Op::Modf, _) => own.floor() + wanted,
            (Op::Sqrt, _) => wanted.max(0.0).powi(2),
            (Op::Rsqrt, _) => wanted.powi(-2),
            (Op::Exp2, _) => wanted.log2(),
            (Op::Log2, _) => wanted.exp2(),
            (Op::Sin, _) => wanted.asin(),
            (Op::Cos, _) => wanted.acos(),
            (Op::Tan, _) => wanted.atan(),
            (Op::Asin, _) => wanted.sin(),
            (Op::Acos, _) => wanted.cos(),
            (Op::Atan, _) => wanted.tan(),
            (Op::FMin | Op::FMax | Op::Saturate | Op::FConvert | Op::Copy | Op::F32ToF16Bits, _) | (Op::FRem, true) => {
                wanted
            }
            _ => return None,
        })
    }
}

fn some_bit(bits: u64, rng: &mut Rng) -> Option<u64> {
    let from = rng.u32(..64);
    (bits != 0).then(|| 1 << ((bits.rotate_right(from).trailing_zeros() + from) % 64))
}
