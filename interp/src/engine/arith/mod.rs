//! What each component-wise op computes for one lane, and what is then known about the result.

pub(super) mod bound;
mod float;
mod int;

use wavecheck_ir::{Op, Scalar};

use super::shadow::{Cell, Shadow, Tags};

/// How free an implementation is with a float op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    Fast,
    /// It may feed a precise root, before marks are propagated. Its error counts until the root is reached.
    Feeding,
    Precise,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Quirks: u8 {
        /// May run at 16 bits.
        const RELAXED = 1 << 0;
        /// Signed overflow need not wrap.
        const NO_WRAP = 1 << 1;
        /// Part of a whole whose order or fusing is open even when precise.
        const OPEN = 1 << 2;
        const FLUSH_DENORMALS = 1 << 3;
        /// On a device, which may flush denormals and round conversions either way.
        const DEVICE = 1 << 4;
    }
}

/// One component-wise op at one type. `copy` is a precise root, or a narrowing when relaxed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arith {
    pub op: Op,
    pub from: Scalar,
    pub to: Scalar,
    pub strictness: Strictness,
    pub quirks: Quirks,
}

/// A result, and the undefined behaviour that computing it had.
pub(super) type Computed = (Cell, Option<&'static str>);

impl Arith {
    pub const fn plain(op: Op, scalar: Scalar) -> Self {
        Self { op, from: scalar, to: scalar, strictness: Strictness::Fast, quirks: Quirks::empty() }
    }

    /// Whether [`Arith::apply_to_bits`] may be used.
    pub fn is_plain_integer(self) -> bool {
        !self.from.is_float() && !self.to.is_float() && self.quirks.is_empty()
    }

    /// As [`Arith::apply`] on clean operands, if the result is clean too.
    #[inline(always)]
    pub fn apply_to_bits(self, args: [u64; 3]) -> Option<u64> {
        int::apply_to_bits(self, args)
    }

    /// Operands that the op lacks are clean zeros.
    pub fn apply(self, args: [Cell; 3]) -> Computed {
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
