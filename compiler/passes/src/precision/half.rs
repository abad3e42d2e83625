//! `relaxed-to-half`: does relaxed float arithmetic in `f16`, converting on the way in and out.
//!
//! Legality: only an instruction that is itself relaxed, and not precise, may round its operands. A vector is built
//! or taken apart in `f16` only when all its parts are `f16` already, whoever uses it: a relaxed sample relaxes its
//! result, not its coordinate.

use wavecheck_ir::{Args, Function, Inst, Marks, Op, Scalar, Value};

use crate::editor::{Edit, Editor};
use crate::fault::{Fault, wrong};

pub(crate) fn run(e: &mut Editor) {
    if !e.any(|data| data.marks.contains(Marks::RELAXED)) {
        return;
    }
    e.rewrite(|e, inst| {
        let (function, data) = (&*e.b.func, &e.b.func[inst]);
        let moves = matches!(data.op, Op::Construct | Op::Shuffle | Op::Extract)
            && data.results.iter().all(|&result| function.ty(result).scalar() == Some(Scalar::F32))
            && data.args.iter().all(|&arg| widened(function, arg).is_some());
        if moves || data.marks.contains(Marks::RELAXED) && super::relax::is_fast_f32(function, inst) {
            return convert(e, inst);
        }
        if e.fault(Fault::HalfNarrowsImageCoordinate) {
            wrong::narrow_coordinate(e, inst, narrow);
        }
        Edit::Keep
    });
}

/// The `f16` value that an `f32` one was converted from.
fn widened(function: &Function, value: Value) -> Option<Value> {
    let data = &function[function.def_inst(value)?];
    let &source = data.args.first().filter(|_| data.op == Op::FConvert && !data.marks.contains(Marks::PRECISE))?;
    (function.ty(source).scalar() == Some(Scalar::F16)).then_some(source)
}

fn narrow(e: &mut Editor, value: Value) -> Value {
    e.b.marks = Marks::empty();
    widened(e.b.func, value).unwrap_or_else(|| e.b.convert(Op::FConvert, value, Scalar::F16))
}

fn convert(e: &mut Editor, inst: Inst) -> Edit {
    let (op, imm, ty) = (e.b.func[inst].op, e.b.func[inst].imm.clone(), e.b.ty(e.b.func.result(inst)));
    let args: Args = e.args(inst).into_iter().map(|arg| narrow(e, arg)).collect();
    let mut result = e.b.typed(op, imm, &args, if ty.is_float() { ty.with_scalar(Scalar::F16) } else { ty });
    if ty.is_float() {
        result = e.b.convert(Op::FConvert, result, Scalar::F32);
    }
    e.replace_inst(inst, result)
}
