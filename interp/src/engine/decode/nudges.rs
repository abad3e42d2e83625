//! Decodes float ops for a model with nudges.

use wavecheck_ir::{Op, Scalar, Tolerance};

use super::{Decoder, cells_in};
use crate::engine::arith::nudge::Nudge;
use crate::engine::arith::{Arith, Quirks};
use crate::engine::registers::{Slot, ZERO};
use crate::engine::steps::Step;

/// The bound of one rounding is two to four times the rounding. Noise in halves soon drowns a result, and a
/// tolerance is wide already.
const FINE_REACH: f32 = 4.0;
const COARSE_REACH: f32 = 1.5;

impl Decoder<'_> {
    /// Minimum precision becomes noise on the operands and the result, and leaves the op itself no bound to add.
    pub(super) fn nudged_map(&mut self, mut arith: Arith, mut args: [Slot; 3]) -> Slot {
        let is_relaxed =
            arith.quirks.contains(Quirks::RELAXED) && (arith.from == Scalar::F32 || arith.to == Scalar::F32);
        arith.quirks -= if is_relaxed { Quirks::RELAXED } else { Quirks::empty() };
        arith.quirks.set(Quirks::NUDGED, matches!(arith.op, Op::FEq | Op::FNe | Op::FOrderedNe | Op::Sin | Op::Cos));
        if is_relaxed && arith.from == Scalar::F32 {
            let narrow = Nudge { scalar: Scalar::F32, is_relaxed, reach: COARSE_REACH };
            args =
                args.map(|arg| if arg == ZERO || self.narrowed.contains(&arg) { arg } else { self.nudge(arg, narrow) });
        }
        // A relaxed copy only narrows.
        let result = if is_relaxed && arith.op == Op::Copy { return args[0] } else { self.plain_map(arith, args) };
        let scalar = if arith.op == Op::F32ToF16Bits { Scalar::F16 } else { arith.to };
        let has_tolerance = matches!(arith.op.info().tolerance, Tolerance::Within { absolute, .. } if absolute > 1e-6);
        let reach = if is_relaxed || scalar == Scalar::F16 || has_tolerance { COARSE_REACH } else { FINE_REACH };
        let nudge = Nudge { scalar, is_relaxed: is_relaxed && scalar == Scalar::F32, reach };
        if scalar.is_float() { self.nudge(result, nudge) } else { result }
    }

    fn nudge(&mut self, from: Slot, nudge: Nudge) -> Slot {
        let to = self.allocate(cells_in(nudge.scalar));
        self.emit(Step::Nudge { to, from, nudge });
        self.narrowed.extend(nudge.is_relaxed.then_some(to));
        to
    }
}
