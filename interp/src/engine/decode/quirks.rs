//! What the marks on an instruction, its module's target and the model leave open about its arithmetic.

use wavecheck_ir::{Api, Denorm, Inst, InstData, Language, Marks, Op, Precision, Scalar};

use super::{Decoder, Frame};
use crate::engine::Latitude;
use crate::engine::arith::{Arith, Quirks, Strictness};
use crate::engine::precise::Feeds;

impl Decoder<'_> {
    /// How an instruction works on each component.
    #[inline]
    pub(super) fn arith(&self, frame: &Frame<'_>, inst: Inst) -> Arith {
        let data = &frame.function[inst];
        let scalar =
            |values: &[_]| values.first().and_then(|&value| frame.function.ty(value).scalar()).unwrap_or(Scalar::I32);
        let strictness = match self.module.precision {
            Precision::Pending if self.feeding.get(&(frame.id, inst)) == Some(&Feeds::Output) => Strictness::Feeding,
            Precision::Propagated if data.marks.contains(Marks::PRECISE) => Strictness::Precise,
            _ => Strictness::Fast,
        };
        let (from, to, model) = (scalar(&data.args), scalar(&data.results), self.program.model);
        let has_floats = from.is_float() || to.is_float();
        let mut quirks = Quirks::empty();
        quirks.set(Quirks::RELAXED, data.marks.contains(Marks::RELAXED));
        quirks.set(Quirks::OPEN, data.op == Op::Dot);
        let denorm = self.module.target.denorm;
        quirks.set(
            Quirks::FLUSH_DENORMALS,
            has_floats && (denorm == Denorm::Flush || denorm == Denorm::Any && model.flush),
        );
        if model.latitude.contains(Latitude::OUTSIDE_COMPILER) {
            quirks.set(Quirks::OPEN_RESULT, data.marks.contains(Marks::OPEN_RESULT));
            quirks |= if has_floats { self.float_freedoms(data, strictness) } else { self.integer_freedoms(data) };
        }
        Arith { op: data.op, from, to, strictness, quirks }
    }

    fn float_freedoms(&self, data: &InstData, strictness: Strictness) -> Quirks {
        let mut quirks = Quirks::empty();
        quirks.set(Quirks::OPEN, data.op == Op::Mad || data.marks.contains(Marks::FUSABLE));
        quirks.set(Quirks::DEVICE, self.program.model.latitude.contains(Latitude::DEVICE));
        let rules = [
            (Marks::KEEPS_NAN, Quirks::KEEPS_NAN, Quirks::IGNORES_NAN),
            (Marks::KEEPS_SIGN, Quirks::KEEPS_SIGN, Quirks::IGNORES_SIGN),
        ];
        for (mark, keeps, ignores) in rules.into_iter().filter(|_| self.module.target.api == Api::Vulkan) {
            quirks.set(keeps, strictness == Strictness::Fast && data.marks.contains(mark));
            quirks.set(ignores, strictness != Strictness::Fast && !data.marks.contains(mark));
        }
        quirks
    }

    fn integer_freedoms(&self, data: &InstData) -> Quirks {
        let (target, latitude, mut quirks) = (&self.module.target, self.program.model.latitude, Quirks::empty());
        // Minimum precision has no one width to overflow at.
        let is_flagged =
            matches!(target.language, Language::Dxil | Language::Spirv) && !data.marks.contains(Marks::RELAXED);
        let is_signed = data.marks.contains(Marks::SIGNED);
        quirks.set(Quirks::SIGNED_POISON, is_flagged && is_signed);
        quirks.set(Quirks::LOSS_POISON, is_flagged && data.marks.contains(Marks::LOSSLESS));
        quirks.set(Quirks::NO_WRAP, !is_flagged && is_signed && latitude.contains(Latitude::SIGNED_OVERFLOW));
        let is_short = target.language == Language::Hlsl && data.marks.contains(Marks::RELAXED);
        quirks.set(Quirks::SHORT_SIGNED, is_short && is_signed);
        quirks.set(Quirks::SHORT_UNSIGNED, is_short && data.marks.contains(Marks::LOSSLESS));
        let is_on_vulkan = target.api == Api::Vulkan || latitude.contains(Latitude::DEVICE);
        quirks.set(Quirks::NEGATIVE_POISON, data.op == Op::SRem && is_on_vulkan);
        quirks
    }
}
