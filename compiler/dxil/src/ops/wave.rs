//! The wave and quad ops that take a kind as an argument, or give a mask.

use wavecheck_ir::Reduction::{And, FAdd, FMax, FMin, FMul, IAdd, IMul, Or, SMax, SMin, UMax, UMin, Xor};
use wavecheck_ir::{Args, Imm, Op, Reduction, Scalar};

use super::Call;
use crate::error::Result;
use crate::llvm::Ty;
use crate::lower::{Body, Lowered};

/// Combines the first argument across lanes. A sum of booleans counts the true ones.
pub(super) fn combine<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op, reduction: Reduction) -> Result<Lowered> {
    let [mut value] = body.args(call)?;
    if reduction == IAdd && body.b.ty(value).scalar() == Some(Scalar::Bool) {
        value = body.resize(value, Scalar::I32, false);
    }
    let mut args = Args::from_elem(body.extended_for(reduction.op(), value), 1);
    if op == Op::WaveMultiPrefix {
        args.push(body.vector(call, 1, 4)?);
    }
    let combined = body.b.op_with(op, Imm::Reduction(reduction), &args);
    Ok(body.marked(combined).into())
}

fn is_float(call: Call<'_>) -> bool {
    matches!(call.operation.ty.component(), Ty::Float(_))
}

/// `value, kind, is unsigned`.
pub(super) fn arithmetic<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op) -> Result<Lowered> {
    let integers = call.choice(2, &[[IAdd, IMul, SMin, SMax], [IAdd, IMul, UMin, UMax]])?;
    combine(body, call, op, call.choice(1, &if is_float(call) { [FAdd, FMul, FMin, FMax] } else { integers })?)
}

pub(super) fn bitwise<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    combine(body, call, Op::WaveReduce, call.choice(1, &[And, Or, Xor])?)
}

/// `value, four words of mask, kind`.
pub(super) fn multi_prefix<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (sum, product) = if is_float(call) { (FAdd, FMul) } else { (IAdd, IMul) };
    combine(body, call, Op::WaveMultiPrefix, call.choice(5, &[sum, And, Or, Xor, product])?)
}

pub(super) fn quad_vote<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    combine(body, call, Op::QuadReduce, call.choice(1, &[Or, And])?)
}

pub(super) fn quad_swap<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [value] = body.args(call)?;
    let swapped = body.b.op_with(Op::QuadSwap, Imm::Index(call.choice(1, &[1, 2, 3])?), &[value]);
    Ok(body.marked(swapped).into())
}

/// An op that gives a bit for each lane, as four fields.
pub(super) fn lane_mask<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op) -> Result<Lowered> {
    let value = body.integer(call.arg(0)?, false)?;
    let mask = body.b.op(op, &[value]);
    Ok(body.components(mask).into_iter().collect())
}
