//! The arithmetic ops that are more than one IR op.

use wavecheck_ir::{Imm, Op, Scalar, Type, Value};

use super::Call;
use crate::error::Result;
use crate::llvm::Ty;
use crate::lower::{Body, Lowered};

pub(super) fn reverse_bits<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [mut value] = body.args(call)?;
    if body.is_relaxed(&call.operation.ty) {
        value = body.with_constant(Op::Shl, value, 16);
    }
    Ok(body.op(Op::ReverseBits, &[value]).into())
}

/// DXIL numbers the highest bit 0, and the IR the lowest.
pub(super) fn first_bit_from_top<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op) -> Result<Lowered> {
    let [value] = body.args(call)?;
    let &Ty::Int(bits @ 1..) = call.arg(0)?.ty.component() else { return Err(call.bad_argument(0, "is no integer")) };
    let from_bottom = body.op(op, &[value]);
    let from_top = body.with_constant(Op::Xor, from_bottom, (bits - 1).into());
    let none = body.with_constant(Op::IEq, from_bottom, u64::MAX);
    Ok(body.b.op(Op::Select, &[none, from_bottom, from_top]).into())
}

pub(super) fn wide_multiply<'a>(body: &mut Body<'a, '_>, call: Call<'a>, high: Op) -> Result<Lowered> {
    let args: [Value; 2] = body.args(call)?;
    Ok([high, Op::IMul].into_iter().map(|op| body.op(op, &args)).collect())
}

/// Unlike the instruction, this is defined for a divisor of zero: both results are all ones.
pub(super) fn divide_with_remainder<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [dividend, divisor] = body.args(call)?;
    let is_zero = body.with_constant(Op::IEq, divisor, 0);
    let (safe, ones) = (body.with_constant(Op::UMax, divisor, 1), body.b.i32(u32::MAX));
    let results = [Op::UDiv, Op::URem].map(|op| body.op(op, &[dividend, safe]));
    Ok(results.into_iter().map(|result| body.b.op(Op::Select, &[is_zero, ones, result])).collect())
}

pub(super) fn add_with_carry<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [a, b] = body.args(call)?;
    let sum = body.op(Op::IAdd, &[a, b]);
    Ok([sum, body.op(Op::ULt, &[sum, a])].into_iter().collect())
}

pub(super) fn subtract_with_borrow<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let args: [Value; 2] = body.args(call)?;
    Ok([Op::ISub, Op::ULt].into_iter().map(|op| body.op(op, &args)).collect())
}

pub(super) fn integer_mad<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [a, b, c] = body.args(call)?;
    let product = body.op(Op::IMul, &[a, b]);
    Ok(body.op(Op::IAdd, &[product, c]).into())
}

/// `width, offset, value`. A field that would pass the top bit stops there.
pub(super) fn extract_bits<'a>(body: &mut Body<'a, '_>, call: Call<'a>, shift_right: Op) -> Result<Lowered> {
    let [width, offset, value] = body.args(call)?;
    let [width, offset] = [width, offset].map(|count| body.with_constant(Op::And, count, 31));
    let lowered = body.b.op(shift_right, &[value, offset]);
    let negated = body.b.op(Op::INeg, &[width]);
    let spare = body.with_constant(Op::And, negated, 31);
    let raised = body.b.op(Op::Shl, &[lowered, spare]);
    let field = body.b.op(shift_right, &[raised, spare]);
    let is_empty = body.with_constant(Op::IEq, width, 0);
    Ok(body.b.op(Op::Select, &[is_empty, width, field]).into())
}

/// `width, offset, value, base`.
pub(super) fn insert_bits<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [width, offset, value, base] = body.args(call)?;
    let [width, offset] = [width, offset].map(|count| body.with_constant(Op::And, count, 31));
    let one = body.b.i32(1);
    let past = body.b.op(Op::Shl, &[one, width]);
    let low_mask = body.b.op(Op::ISub, &[past, one]);
    let [mask, field] = [low_mask, value].map(|bits| body.b.op(Op::Shl, &[bits, offset]));
    let outside = body.b.op(Op::Not, &[mask]);
    let parts = [body.b.op(Op::And, &[field, mask]), body.b.op(Op::And, &[base, outside])];
    Ok(body.b.op(Op::Or, &parts).into())
}

pub(super) fn dot<'a>(body: &mut Body<'a, '_>, call: Call<'a>, width: u16) -> Result<Lowered> {
    let vectors = [body.vector(call, 0, width)?, body.vector(call, width.into(), width)?];
    Ok(body.op(Op::Dot, &vectors).into())
}

/// `sum, two halves, two halves`, in single precision.
pub(super) fn dot2_add<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let vectors = [body.vector(call, 1, 2)?, body.vector(call, 3, 2)?].map(|vector| {
        let is_single = body.b.ty(vector).scalar() == Some(Scalar::F32);
        let single = if is_single { vector } else { body.b.convert(Op::FConvert, vector, Scalar::F32) };
        if is_single { single } else { body.marked(single) }
    });
    let (product, sum) = (body.op(Op::Dot, &vectors), body.arg(call, 0)?);
    Ok(body.op(Op::FAdd, &[product, sum]).into())
}

/// The four bytes of a word, lowest first, each extended by `shift_right`.
fn bytes(body: &mut Body<'_, '_>, word: Value, shift_right: Op) -> [Value; 4] {
    [24, 16, 8, 0].map(|above| {
        let raised = body.with_constant(Op::Shl, word, above);
        body.with_constant(shift_right, raised, 24)
    })
}

pub(super) fn dot4_add_packed<'a>(body: &mut Body<'a, '_>, call: Call<'a>, shift_right: Op) -> Result<Lowered> {
    let [mut sum, a, b] = body.args(call)?;
    for (a, b) in bytes(body, a, shift_right).into_iter().zip(bytes(body, b, shift_right)) {
        let product = body.b.op(Op::IMul, &[a, b]);
        sum = body.b.op(Op::IAdd, &[sum, product]);
    }
    Ok(sum.into())
}

pub(super) fn unpack_bytes<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (word, scalar) = (body.arg(call, 1)?, body.result_scalar(call)?);
    let bytes = bytes(body, word, call.choice(0, &[Op::LShr, Op::AShr])?);
    Ok(bytes.into_iter().map(|byte| body.resize(byte, scalar, true)).collect())
}

pub(super) fn pack_bytes<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let clamp = call.choice(0, &[None, Some((0i64, 255)), Some((-128, 127))])?;
    let mut word = body.b.i32(0);
    for (operand, shift) in call.slice(1..5)?.iter().zip([0, 8, 16, 24]) {
        let narrow = body.integer(operand, true)?;
        let mut value = body.resize(narrow, Scalar::I32, true);
        if let Some((least, most)) = clamp {
            value = body.with_constant(Op::SMax, value, least as u64);
            value = body.with_constant(Op::SMin, value, most);
        }
        let byte = body.with_constant(Op::And, value, 0xFF);
        let placed = body.with_constant(Op::Shl, byte, shift);
        word = body.b.op(Op::Or, &[word, placed]);
    }
    Ok(word.into())
}

pub(super) fn make_double<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let words = body.vector(call, 0, 2)?;
    Ok(body.b.bitcast(words, Type::F64).into())
}

pub(super) fn split_double<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [double] = body.args(call)?;
    let words = body.b.bitcast(double, Type::Num(Scalar::I32, 2));
    Ok(body.components(words).into_iter().collect())
}

pub(super) fn bitcast<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    convert(body, call, Op::Bitcast)
}

pub(super) fn convert<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op) -> Result<Lowered> {
    let ([value], ty) = (body.args(call)?, body.ty(&call.operation.ty)?);
    let converted = body.b.typed(op, Imm::None, &[value], ty);
    Ok(body.marked(converted).into())
}

/// `and` or `or` of the components of a vector.
pub(super) fn reduce<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op) -> Result<Lowered> {
    let [vector] = body.args(call)?;
    if let Type::Num(Scalar::Bool, 2..) = body.b.ty(vector) {
        return Ok(body.op(if op == Op::And { Op::All } else { Op::Any }, &[vector]).into());
    }
    Ok(body.components(vector).into_iter().reduce(|a, b| body.op(op, &[a, b])).unwrap_or(vector).into())
}
