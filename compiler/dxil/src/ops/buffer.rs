//! Loads, stores and atomics on buffers. Those on a typed buffer go on to `image`.

use wavecheck_ir::{AtomicOp, HandleType, Imm, Op, Scalar, Shape, Space, Type, Value};

use super::{Call, image};
use crate::error::Result;
use crate::lower::resources::ROW;
use crate::lower::{Body, Lowered};

/// By DXIL's number for the operation.
const ATOMICS: [AtomicOp; 9] = {
    use AtomicOp::*;
    [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange]
};

fn holds_data(shape: Shape) -> bool {
    shape.is_buffer() || shape.is_image()
}

/// A pointer to a scalar or vector at the address in the two arguments from `first`: an element and an offset in a
/// structured buffer, a row in a constant buffer, an offset in a raw one.
fn address<'a>(body: &mut Body<'a, '_>, call: Call<'a>, first: usize, ty: Type) -> Result<Value> {
    let (handle, HandleType { shape, .. }) = body.handle(call, Shape::is_buffer)?;
    let (position, zero) = (body.arg(call, first)?, body.b.i32(0));
    let (element, offset) = match (shape, call.arg(first)?.int()) {
        (Shape::Structured, _) if call.arg(first + 1)?.is_undef() => (position, zero),
        (Shape::Structured, _) => (position, body.arg(call, first + 1)?),
        (Shape::Constant, Some(row)) => (zero, body.b.i32(row.saturating_mul(ROW))),
        (Shape::Constant, None) => (zero, body.with_constant(Op::IMul, position, ROW.into())),
        _ => (zero, position),
    };
    pointer(body, [handle, element, offset], ty)
}

fn pointer(body: &mut Body<'_, '_>, [handle, element, offset]: [Value; 3], ty: Type) -> Result<Value> {
    let scalar = ty.scalar().ok_or_else(|| body.error("a buffer is read and written as numbers"))?;
    let layout = body.b.types.packed(scalar, ty.width());
    Ok(body.b.buffer_ptr(handle, element, offset, layout))
}

/// The number of components up to the last that `mask` names.
fn span(mask: u32) -> u16 {
    (u32::BITS - mask.leading_zeros()) as u16
}

/// Loads those of the first `count` fields of the result that are read.
fn load_fields<'a>(body: &mut Body<'a, '_>, call: Call<'a>, count: usize) -> Result<Vec<Option<Value>>> {
    let (scalar, wanted) = (body.result_scalar(call)?, body.used & ((1 << count.min(8)) - 1));
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let pointer = address(body, call, 1, Type::Num(scalar, span(wanted)))?;
    if (wanted + 1).is_power_of_two() {
        let whole = body.op(Op::Load, &[pointer]);
        return Ok(body.components(whole).into_iter().map(Some).collect());
    }
    let fields = (0..span(wanted).into()).map(|field: u32| {
        let pointer = (wanted >> field & 1 == 1).then(|| body.b.field(pointer, field))?;
        Some(body.op(Op::Load, &[pointer]))
    });
    Ok(fields.collect())
}

/// `handle, byte offset`.
pub(super) fn load_constant<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let ([handle, offset], ty, zero) = (body.args(call)?, body.ty(&call.operation.ty)?, body.b.i32(0));
    let pointer = pointer(body, [handle, zero, offset], ty)?;
    Ok(body.op(Op::Load, &[pointer]).into())
}

pub(super) fn load_constant_row<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (_, count) = body.result_fields(call)?;
    Ok(Lowered::Fields(load_fields(body, call, count)?.into()))
}

pub(super) fn load<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    if body.handle(call, holds_data)?.1.shape.is_image() {
        return image::load(body, call);
    }
    let fields = load_fields(body, call, 4)?;
    Ok(body.with_status(fields))
}

/// `handle, two of address, mask`. A component that the mask leaves out is undefined.
pub(super) fn load_masked<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (mask, scalar) = (call.constant(3)?, body.result_scalar(call)?);
    let mut loaded = load(body, call)?;
    if let Lowered::Fields(fields) = &mut loaded {
        let unasked = fields.iter_mut().take(4).zip(0..).filter(|(_, field)| mask >> field & 1 == 0);
        unasked.for_each(|(value, _)| *value = value.map(|_| body.b.func.undef(scalar.into())));
    }
    Ok(loaded)
}

/// `handle, two of address, four values, mask`.
pub(super) fn store<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    if body.handle(call, holds_data)?.1.shape.is_image() {
        return image::store(body, call);
    }
    let mask = call.constant(7)? & 0xF;
    let values = body.values(call.slice(3..3 + usize::from(span(mask)))?)?;
    let Some(scalar) = values.first().and_then(|&first| body.b.ty(first).scalar()) else { return Ok(Lowered::Nothing) };
    let pointer = address(body, call, 1, Type::Num(scalar, span(mask)))?;
    if (mask + 1).is_power_of_two() {
        let whole = body.pack(&values);
        return Ok(body.store(pointer, whole));
    }
    for (&value, field) in values.iter().zip(0..).filter(|(_, field)| mask >> field & 1 == 1) {
        let pointer = body.b.field(pointer, field);
        body.store(pointer, value);
    }
    Ok(Lowered::Nothing)
}

pub(super) fn load_vector<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (ty, _) = body.result_fields(call)?;
    let pointer = address(body, call, 1, ty)?;
    Ok([body.op(Op::Load, &[pointer]), body.b.i32(1)].into_iter().collect())
}

pub(super) fn store_vector<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let value = body.arg(call, 3)?;
    let pointer = address(body, call, 1, body.b.ty(value))?;
    Ok(body.store(pointer, value))
}

pub(super) fn update_counter<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let op = if call.constant(1)? == 1 { Op::CounterIncrement } else { Op::CounterDecrement };
    body.args::<1>(call).map(|handle| body.b.op(op, &handle).into())
}

/// The word at the address in the three arguments from `first`.
fn atomic_address<'a>(body: &mut Body<'a, '_>, call: Call<'a>, first: usize) -> Result<Value> {
    let ((handle, HandleType { shape, .. }), ty) = (body.handle(call, holds_data)?, body.ty(&call.operation.ty)?);
    if shape.is_buffer() {
        return address(body, call, first, ty);
    }
    let texel = body.vector(call, first, shape.coordinates())?;
    let pointer = body.b.types.pointer(Space::Texel, ty.scalar().unwrap_or(Scalar::I32).into());
    Ok(body.b.typed(Op::TexelPtr, Imm::None, &[handle, texel], pointer))
}

/// `handle, operation, three of address, value`.
pub(super) fn atomic<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let args = [atomic_address(body, call, 2)?, body.arg(call, 5)?];
    Ok(body.b.op_with(Op::Atomic, Imm::Atomic(call.choice(1, &ATOMICS)?), &args).into())
}

/// `handle, three of address, expected, value`.
pub(super) fn compare_exchange<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let args = [atomic_address(body, call, 1)?, body.arg(call, 4)?, body.arg(call, 5)?];
    Ok(body.b.op(Op::CompareExchange, &args).into())
}
