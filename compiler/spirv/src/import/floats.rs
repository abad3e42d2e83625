//! What a module lets a compiler do to each float instruction.

use rspirv::spirv::{Decoration, FPFastMathMode as Fast, Op as S};
use wavecheck_ir::{Marks, Op, Scalar};

use super::Importer;
use crate::binary::Instruction;

impl Importer<'_> {
    /// The marks of `op` on floats of type `scalar`, where it is `inst` or a part of that.
    pub(super) fn float_marks(&self, inst: &Instruction, op: Op, scalar: Scalar) -> Marks {
        let own = self.source.number(inst.id, Decoration::FPFastMathMode).map(Fast::from_bits_retain);
        let mut marks = Marks::empty();
        match own.or_else(|| self.fast_math_defaults.get(&scalar).copied()) {
            Some(mode) => {
                let allows = |flags| mode.intersects(flags | Fast::FAST);
                marks.set(Marks::PRECISE, !allows(Fast::ALLOW_REASSOC));
                marks.set(
                    Marks::FUSABLE,
                    marks.contains(Marks::PRECISE) && allows(Fast::ALLOW_CONTRACT) && matches!(op, Op::FMul | Op::Mad),
                );
                marks.set(Marks::KEEPS_NAN, !allows(Fast::NOT_NAN | Fast::NOT_INF));
                marks.set(Marks::KEEPS_SIGN, !allows(Fast::NSZ));
            }
            // That mode does not reach the extended instructions.
            None => marks.set(
                Marks::KEEPS_NAN | Marks::KEEPS_SIGN,
                self.preserved_widths.contains(&scalar.bits()) && inst.op != S::ExtInst,
            ),
        }
        marks | if self.source.has(inst.id, Decoration::NoContraction) { Marks::PRECISE } else { Marks::empty() }
    }
}
