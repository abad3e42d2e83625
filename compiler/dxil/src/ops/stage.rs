//! The ops that deal with the pipeline and the group: inputs, outputs, `discard`, barriers and meshes.

use wavecheck_ir::{BarrierMode, Imm, Op, Rate, Scalar, Space, Stage, Type, Value};

use super::Call;
use crate::error::Result;
use crate::lower::signature::Side;
use crate::lower::{Body, Lowered};

/// One component of a signature element.
struct Slot {
    pointer: Value,
    is_signed: bool,
}

/// The component that `element, row, column` name, for the vertex or primitive in argument `copy` if there are
/// several. `None` where the model cannot address it.
fn slot<'a>(body: &mut Body<'a, '_>, call: Call<'a>, side: Side, copy: Option<usize>) -> Result<Option<Slot>> {
    if !matches!(body.unit.stage, Stage::Vertex | Stage::Pixel | Stage::Mesh) {
        return Ok(None);
    }
    let element = body.unit.signatures.element(side, call.constant(0)?).cloned();
    let element = element.ok_or_else(|| call.bad_argument(0, "is not in the signature"))?;
    let (global, has_rows) = match (&*element.globals, call.arg(1)?.int()) {
        (&[whole], _) => (whole, element.rows > 1),
        (rows, Some(_)) => (call.choice(1, rows)?, false),
        (_, None) => return Ok(None),
    };
    let mut pointer = body.address(global);
    let mut path = Vec::new();
    if body.unit.globals[global].interface.as_ref().is_some_and(|interface| interface.rate != Rate::Thread) {
        path.push(if let Some(copy) = copy { body.index(call.arg(copy)?)? } else { body.b.i32(0) });
    }
    if has_rows {
        path.push(body.index(call.arg(1)?)?);
    }
    for index in path {
        pointer = body.b.op(Op::Access, &[pointer, index]);
    }
    if body.pointer(pointer)?.pointee.is_vector() {
        let column = body.index(call.arg(2)?)?;
        pointer = body.b.op(Op::Access, &[pointer, column]);
    }
    Ok(Some(Slot { pointer, is_signed: element.is_signed }))
}

/// A signature may call a boolean what the code moves as an integer, and the other way round.
fn as_type(body: &mut Body<'_, '_>, value: Value, ty: Type) -> Value {
    match (body.b.ty(value), ty) {
        (Type::BOOL, Type::I32) => body.resize(value, Scalar::I32, false),
        (Type::I32, Type::BOOL) => body.with_constant(Op::INe, value, 0),
        _ => body.b.bitcast(value, ty),
    }
}

fn load<'a>(body: &mut Body<'a, '_>, call: Call<'a>, vertex: Option<usize>) -> Result<Lowered> {
    let Some(Slot { pointer, .. }) = slot(body, call, Side::Input, vertex)? else { return body.opaque(call) };
    let (value, ty) = (body.op(Op::Load, &[pointer]), body.ty(&call.operation.ty)?);
    Ok(as_type(body, value, ty).into())
}

pub(super) fn load_input<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    load(body, call, None)
}

pub(super) fn load_at_vertex<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    load(body, call, Some(3))
}

/// `element, row, column, value` and, in a mesh shader, `vertex or primitive`.
pub(super) fn store_output<'a>(body: &mut Body<'a, '_>, call: Call<'a>, side: Side) -> Result<Lowered> {
    let Some(Slot { pointer, is_signed }) = slot(body, call, side, Some(4))? else { return body.opaque(call) };
    let value = body.integer(call.arg(3)?, is_signed)?;
    let value = as_type(body, value, body.pointer(pointer)?.pointee);
    Ok(body.store(pointer, value))
}

/// `primitive, three vertices`, of which a line has two.
pub(super) fn emit_indices<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let Some(indices) = body.unit.signatures.indices else { return body.opaque(call) };
    let args = [body.address(indices), body.arg(call, 0)?];
    let pointer = body.b.op(Op::Access, &args);
    let corners = body.vector(call, 1, body.pointer(pointer)?.pointee.width())?;
    Ok(body.store(pointer, corners))
}

pub(super) fn mesh_payload<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let ty = body.ty(&call.operation.ty)?;
    let pointee = body.b.types.as_pointer(ty).ok_or_else(|| body.error("a payload is read through a pointer"))?.pointee;
    let ty = body.b.types.pointer(Space::Payload, pointee);
    Ok(body.b.typed(Op::GetMeshPayload, Imm::None, &[], ty).into())
}

pub(super) fn discard<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [condition] = body.args(call)?;
    let branch = body.b.if_else(condition, &[]);
    body.b.within(branch, 0, |b| b.effect(Op::Discard, Imm::None, &[]));
    for region in 0..2 {
        body.b.within(branch, region, |b| b.exit(branch, &[]));
    }
    Ok(Lowered::Nothing)
}

fn emit_barrier(body: &mut Body<'_, '_>, mode: BarrierMode) -> Lowered {
    body.b.effect(Op::Barrier, Imm::Barrier(mode), &[]);
    Lowered::Nothing
}

pub(super) fn barrier<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    Ok(emit_barrier(body, BarrierMode::from_bits_truncate(call.constant(0)? as u8)))
}

// The memory types and the semantics of `Barrier()`.
const UAV_MEMORY: u32 = 1;
const GROUPSHARED_MEMORY: u32 = 2;
const GROUP_SYNC: u32 = 1;
const GROUP_SCOPE: u32 = 2;
const DEVICE_SCOPE: u32 = 4;

fn scoped_mode(memory: u32, semantics: u32) -> BarrierMode {
    let mut mode = BarrierMode::empty();
    mode.set(BarrierMode::SYNC, semantics & GROUP_SYNC != 0);
    if memory & UAV_MEMORY != 0 {
        mode.set(BarrierMode::DEVICE_FENCE, semantics & DEVICE_SCOPE != 0);
        mode.set(BarrierMode::GROUP_FENCE, semantics & (GROUP_SCOPE | DEVICE_SCOPE) == GROUP_SCOPE);
    }
    mode.set(
        BarrierMode::SHARED_FENCE,
        memory & GROUPSHARED_MEMORY != 0 && semantics & (GROUP_SCOPE | DEVICE_SCOPE) != 0,
    );
    mode
}

pub(super) fn barrier_by_type<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    Ok(emit_barrier(body, scoped_mode(call.constant(0)?, call.constant(1)?)))
}

/// The model fences all UAVs or none.
pub(super) fn barrier_by_handle<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    Ok(emit_barrier(body, scoped_mode(UAV_MEMORY, call.constant(1)?)))
}
