//! What each component-wise op computes for one lane, and what is then known about the result.

pub(super) mod bound;
mod defined;
mod float;
mod int;
pub(super) mod nudge;

use wavecheck_ir::{Op, Scalar};

use super::shadow::{Cell, Shadow, Tags};

/// How free an implementation is with a float op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Fast,
    /// It may feed a precise root, before marks are propagated. Its error counts until the root is reached.
    Feeding,
    Precise,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Quirks: u16 {
        /// May run at 16 bits.
        const RELAXED = 1 << 0;
        /// Signed overflow need not wrap.
        const NO_WRAP = 1 << 1;
        /// Part of a whole whose order or fusing is open even when precise.
        const OPEN = 1 << 2;
        const FLUSH_DENORMALS = 1 << 3;
        /// On a device, which may flush denormals and round conversions either way.
        const DEVICE = 1 << 4;
        /// It is part of a nudged run: two operands that are nearly equal might have been equal, and errors are finite.
        const NUDGED = 1 << 5;
        /// Poison comes of signed overflow; of unsigned overflow or of dropping set bits; of a negative operand.
        const SIGNED_POISON = 1 << 6;
        const LOSS_POISON = 1 << 7;
        const NEGATIVE_POISON = 1 << 8;
        /// As [`wavecheck_ir::Marks::OPEN_RESULT`].
        const OPEN_RESULT = 1 << 9;
        /// A fast op that keeps NaNs and infinities, or the sign of zero.
        const KEEPS_NAN = 1 << 10;
        const KEEPS_SIGN = 1 << 11;
        /// A precise op that need not.
        const IGNORES_NAN = 1 << 12;
        const IGNORES_SIGN = 1 << 13;
        /// With `RELAXED`: its integers are known to be signed, or unsigned.
        const SHORT_SIGNED = 1 << 14;
        const SHORT_UNSIGNED = 1 << 15;
    }
}

/// One component-wise op at one type. `copy` is a precise root, or a narrowing when relaxed.
#[derive(Clone, Copy, Debug)]
pub struct Arith {
    pub op: Op,
    pub from: Scalar,
    pub to: Scalar,
    pub strictness: Strictness,
    pub(super) quirks: Quirks,
}

/// A result, and the undefined behaviour that computing it had.
pub(super) type Computed = (Cell, Option<&'static str>);

impl Arith {
    pub(super) const fn plain(op: Op, scalar: Scalar) -> Self {
        Self { op, from: scalar, to: scalar, strictness: Strictness::Fast, quirks: Quirks::empty() }
    }

    /// Whether the target allows it other results than the model's.
    pub fn has_open_result(self) -> bool {
        self.quirks.contains(Quirks::OPEN_RESULT)
    }

    /// Whether NaNs and infinities are ordinary operands of it.
    pub fn keeps_nan(self) -> bool {
        let is_precise = self.strictness == Strictness::Precise && !self.quirks.contains(Quirks::IGNORES_NAN);
        is_precise || self.quirks.contains(Quirks::KEEPS_NAN)
    }

    /// Whether [`Arith::apply_to_bits`] may be used.
    pub(super) fn is_plain_integer(self) -> bool {
        !self.from.is_float() && !self.to.is_float() && self.quirks.is_empty()
    }

    /// As [`Arith::apply`] on clean operands, if the result is clean too.
    #[inline(always)]
    pub(super) fn apply_to_bits(self, args: [u64; 3]) -> Option<u64> {
        int::apply_to_bits(self, args)
    }

    /// As [`Arith::apply`] for a float op, inlined so that a caller which knows the op and the types pays for no others.
    #[inline(always)]
    pub(super) fn apply_float(self, args: [Cell; 3]) -> Cell {
        float::apply(self, args)
    }

    /// Operands that the op lacks are clean zeros.
    pub(super) fn apply(self, args: [Cell; 3]) -> Computed {
        if self.from.is_float() || self.to.is_float() {
            (float::apply(self, args), None)
        } else {
            int::apply(self, args)
        }
    }
}

/// `select`. A condition that cannot be pinned down matters only if the two values differ.
pub(super) fn select(condition: Cell, then: Cell, otherwise: Cell) -> Cell {
    let chosen = if condition.bits != 0 { then } else { otherwise };
    match condition.as_choice() {
        choice if choice.is_empty() => chosen,
        choice if then.bits != otherwise.bits || (then.shadow.tags | otherwise.shadow.tags).is_tainted() => {
            chosen.chosen_by(choice)
        }
        _ => Cell { shadow: then.shadow.either(otherwise.shadow), ..chosen },
    }
}

/// The shadow of a value read as `bytes` bytes, when it may have been written at another width.
pub(super) fn read_as(shadow: Shadow, bytes: u32) -> Shadow {
    let same_width = (shadow.tags & (Tags::WIDTH - Tags::width(bytes))).is_empty();
    if same_width { shadow } else { Shadow::of(shadow.as_bits()) }
}
