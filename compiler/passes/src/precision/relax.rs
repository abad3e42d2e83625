//! `relax-float-ops`: marks 32-bit float arithmetic as relaxed, so that a device may do it in 16 bits.
//!
//! Legality: it gives up precision on purpose, but never that of a precise instruction.

use wavecheck_ir::{Function, Inst, Marks, Op, Props, Scalar, Signature};

use crate::editor::Editor;

pub(crate) fn run(e: &mut Editor) {
    for inst in e.b.func.all_insts() {
        if is_fast_f32(e.b.func, inst) && !e.b.func[inst].marks.contains(Marks::RELAXED) {
            e.b.func[inst].marks |= Marks::RELAXED;
            e.changed = true;
        }
    }
}

/// Whether an instruction is arithmetic on, or a comparison of, 32-bit floats, and is not precise.
pub(super) fn is_fast_f32(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    let is_arithmetic =
        data.op == Op::Dot || data.op != Op::FConvert && matches!(data.op.info().signature, Signature::Map(..));
    is_arithmetic
        && data.op.has(Props::FLOAT_MATH)
        && !data.marks.contains(Marks::PRECISE)
        && function.ty(data.args[0]).scalar() == Some(Scalar::F32)
}
