//! The ops that deal with the pipeline and the group: inputs, outputs, `discard`, barriers and meshes.

use wavecheck_ir::{BarrierMode, Imm, Op, Ports, Scalar, Space, Stage, SystemValue, Type, Value};

use super::Call;
use crate::error::Result;
use crate::lower::signature::Side;
use crate::lower::{Body, Lowered};

/// One component of a signature element.
struct Slot {
    pointer: Value,
    /// Whether this is the one meant, where a varying row chooses between globals.
    is_chosen: Option<Value>,
    is_signed: bool,
}

/// The components that `element, row, column` may name, for the vertex or primitive in argument `copy` if there are
/// several. None in a stage that the model cannot run.
fn slots<'a>(body: &mut Body<'a, '_>, call: Call<'a>, side: Side, copy: Option<usize>) -> Result<Vec<Slot>> {
    if !body.unit.entry.stage.runs() {
        return Ok(Vec::new());
    }
    let element = body.unit.signatures.element(side, call.constant(0)?).cloned();
    let element = element.ok_or_else(|| call.bad_argument(0, "is not in the signature"))?;
    let (row, column) = (body.index(call.arg(1)?)?, body.index(call.arg(2)?)?);
    let has_rows = element.globals.len() < element.rows as usize;
    let globals = match (&*element.globals, call.arg(1)?.int()) {
        (&[whole], _) => vec![(whole, None)],
        (rows, Some(_)) => vec![(call.choice(1, rows)?, None)],
        (rows, None) => {
            rows.iter().zip(0..).map(|(&id, at)| (id, Some(body.with_constant(Op::IEq, row, at)))).collect()
        }
    };
    let slot = |(global, is_chosen)| {
        let mut pointer = body.address(global);
        if body.unit.globals[global].interface.as_ref().is_some_and(|interface| interface.rate.is_arrayed()) {
            let copy = match copy {
                Some(copy) if copy < call.args.len() => body.index(call.arg(copy)?)?,
                // A hull shader stores its own control point.
                Some(_) => body.b.op(Op::GroupIndex, &[]),
                None => body.b.i32(0),
            };
            pointer = body.b.op(Op::Access, &[pointer, copy]);
        }
        if has_rows {
            pointer = body.b.op(Op::Access, &[pointer, row]);
        }
        if body.pointer(pointer)?.pointee.is_vector() {
            pointer = body.b.op(Op::Access, &[pointer, column]);
        }
        Ok(Slot { pointer, is_chosen, is_signed: element.is_signed })
    };
    globals.into_iter().map(slot).collect()
}

/// Builds something that runs only in the lanes where `condition`, if there is one, holds.
fn only_if<'a, 'f>(body: &mut Body<'a, 'f>, condition: Option<Value>, build: impl FnOnce(&mut Body<'a, 'f>)) {
    let Some(condition) = condition else { return build(body) };
    let (outside, branch) = (body.b.region, body.b.if_else(condition, &[]));
    body.b.region = body.b.func[branch].regions[0];
    build(body);
    body.b.region = outside;
    for region in 0..2 {
        body.b.within(branch, region, |b| b.exit(branch, &[]));
    }
}

/// A signature may call a boolean what the code moves as an integer, and the other way round.
fn as_type(body: &mut Body<'_, '_>, value: Value, ty: Type) -> Value {
    match (body.b.ty(value), ty) {
        (Type::BOOL, Type::I32) => body.resize(value, Scalar::I32, false),
        (Type::I32, Type::BOOL) => body.with_constant(Op::INe, value, 0),
        _ => body.b.bitcast(value, ty),
    }
}

pub(super) fn load<'a>(body: &mut Body<'a, '_>, call: Call<'a>, side: Side, vertex: Option<usize>) -> Result<Lowered> {
    let mut value = None;
    for slot in slots(body, call, side, vertex)? {
        let loaded = body.op(Op::Load, &[slot.pointer]);
        let choice = slot.is_chosen.zip(value);
        value = Some(choice.map_or(loaded, |(is_chosen, other)| body.b.op(Op::Select, &[is_chosen, loaded, other])));
    }
    let Some(value) = value else { return body.opaque(call) };
    let ty = body.ty(&call.operation.ty)?;
    Ok(as_type(body, value, ty).into())
}

pub(super) fn load_input<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let vertex = (body.unit.entry.stage != Stage::Pixel).then_some(3);
    load(body, call, Side::Input, vertex)
}

pub(super) fn load_at_vertex<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    load(body, call, Side::Input, Some(3))
}

/// `element, row, column, value` and, in a mesh shader, `vertex or primitive`.
pub(super) fn store_output<'a>(body: &mut Body<'a, '_>, call: Call<'a>, side: Side) -> Result<Lowered> {
    let slots = slots(body, call, side, Some(4))?;
    let Some(first) = slots.first() else { return body.opaque(call) };
    let value = body.integer(call.arg(3)?, first.is_signed)?;
    let value = as_type(body, value, body.pointer(first.pointer)?.pointee);
    for slot in slots {
        only_if(body, slot.is_chosen, |body| _ = body.store(slot.pointer, value));
    }
    Ok(Lowered::Nothing)
}

/// `primitive, three vertices`, of which a line has two.
pub(super) fn emit_indices<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let Some(indices) = body.unit.signatures.indices else { return body.opaque(call) };
    let args = [body.address(indices), body.arg(call, 0)?];
    let pointer = body.b.op(Op::Access, &args);
    let corners = body.vector(call, 1, body.pointer(pointer)?.pointee.width())?;
    Ok(body.store(pointer, corners))
}

/// Each of `ops`, on the stream that the call names.
pub(super) fn stream<'a>(body: &mut Body<'a, '_>, call: Call<'a>, ops: &[Op]) -> Result<Lowered> {
    let stream = call.choice(0, &[0, 1, 2, 3])?;
    for &op in ops {
        body.b.effect(op, Imm::Index(stream), &[]);
    }
    Ok(Lowered::Nothing)
}

pub(super) fn domain_location<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let mut ports = Ports { b: &mut body.b, globals: &mut body.unit.globals };
    let location = ports.system_input(SystemValue::DomainLocation, Type::Num(Scalar::F32, 3));
    Ok(body.b.extract(location, call.choice(0, &[0, 1, 2])?).into())
}

pub(super) fn mesh_payload<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let ty = body.ty(&call.operation.ty)?;
    let pointee = body.b.types.as_pointer(ty).ok_or_else(|| body.error("a payload is read through a pointer"))?.pointee;
    let ty = body.b.types.pointer(Space::Payload, pointee);
    Ok(body.b.typed(Op::GetMeshPayload, Imm::None, &[], ty).into())
}

pub(super) fn discard<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [condition] = body.args(call)?;
    only_if(body, Some(condition), |body| _ = body.b.effect(Op::Discard, Imm::None, &[]));
    Ok(Lowered::Nothing)
}

fn emit_barrier(body: &mut Body<'_, '_>, mode: BarrierMode) -> Lowered {
    body.b.effect(Op::Barrier, Imm::Barrier(mode), &[]);
    Lowered::Nothing
}

pub(super) fn barrier<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    Ok(emit_barrier(body, BarrierMode::from_bits_truncate(call.constant(0)? as u8 & 0xF)))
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
