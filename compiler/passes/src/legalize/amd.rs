//! `amd-ext-to-khr`: replaces the ops of `SPV_AMD_shader_ballot` by standard wave ops.
//!
//! Legality: each replacement stands where the AMD op stood, so it has the same lanes.

use wavecheck_ir::{Builder, Imm, Marks, Op, Props, Scalar, Type, Value};

use crate::editor::{Edit, Editor};

pub(crate) fn run(e: &mut Editor) {
    e.rewrite(|e, inst| {
        let (op, imm, args) = (e.b.func[inst].op, e.b.func[inst].imm.clone(), e.args(inst));
        let b = &mut e.b;
        let standard = match (op, &imm) {
            (Op::AmdReduce, _) => b.op_with(Op::WaveReduce, imm, &args),
            (Op::AmdPrefix, _) => b.op_with(Op::WavePrefix, imm, &args),
            (Op::AmdInclusivePrefix, &Imm::Reduction(reduction)) => {
                let below = b.op_with(Op::WavePrefix, imm, &args);
                // The last step of the scan must not be merged with the arithmetic around it.
                b.marks.set(Marks::PRECISE, reduction.op().has(Props::FLOAT_MATH));
                b.op(reduction.op(), &[below, args[0]])
            }
            (Op::AmdWriteInvocation, _) => {
                let lane = b.op(Op::LaneIndex, &[]);
                let is_chosen = b.op(Op::IEq, &[lane, args[2]]);
                b.op(Op::Select, &[is_chosen, args[1], args[0]])
            }
            (Op::AmdMbcnt, _) => count_below(b, args[0]),
            _ => return Edit::Keep,
        };
        let loose = e.b.func[inst].marks & Marks::LOOSE;
        e.b.mark(standard, loose);
        e.replace_inst(inst, standard)
    });
}

/// The bits of a 64-bit mask that are set below this lane's. From lane 64 up, that is all of them.
fn count_below(b: &mut Builder, mask: Value) -> Value {
    let lane = b.op(Op::LaneIndex, &[]);
    let lane = b.convert(Op::ZExt, lane, Scalar::I64);
    let [ones, last] = [u64::MAX, 63].map(|bits| b.func.splat(Type::I64, bits));
    let count = b.op(Op::UMin, &[lane, last]);
    let from_here = b.op(Op::Shl, &[ones, count]);
    let below = b.op(Op::Not, &[from_here]);
    let is_past = b.op(Op::ULt, &[last, lane]);
    let below = b.op(Op::Select, &[is_past, ones, below]);
    let counted = b.op(Op::And, &[mask, below]);
    b.op(Op::CountBits, &[counted])
}
