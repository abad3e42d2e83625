//! The ops that make handles.

use wavecheck_ir::{Imm, Marks, Op, Shape, Value};

use super::Call;
use crate::error::Result;
use crate::llvm::Operand;
use crate::lower::resources::Range;
use crate::lower::{Body, Lowered};

/// In the first word of a resource's properties.
const GLOBALLY_COHERENT: u32 = 1 << 14;

fn uniformity(flag: &Operand<'_>) -> Marks {
    if flag.int() == Some(0) { Marks::empty() } else { Marks::NON_UNIFORM }
}

fn element(body: &mut Body<'_, '_>, range: Range, index: Value, marks: Marks) -> Lowered {
    let handle = body.b.typed(Op::Handle, Imm::Resource(range.id), &[index], range.ty);
    body.b.mark(handle, marks).into()
}

/// The last two arguments are a register, not an index in the range, and whether it varies between lanes.
fn from_register<'a>(body: &mut Body<'a, '_>, call: Call<'a>, range: Option<Range>, first: usize) -> Result<Lowered> {
    let range = range.ok_or_else(|| body.error("`!dx.resources` does not list this resource"))?;
    let index = match (call.arg(first)?.int(), body.arg(call, first)?) {
        (Some(register), _) => body.b.i32(register.wrapping_sub(range.first_register)),
        (None, register) => body.with_constant(Op::ISub, register, range.first_register.into()),
    };
    Ok(element(body, range, index, uniformity(call.arg(first + 1)?)))
}

/// `class, number in the class, register, is not uniform`.
pub(super) fn create<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    from_register(body, call, body.unit.resources.by_number(call.constant(0)?, call.constant(1)?), 2)
}

/// `{first register, last register, space, class}, register, is not uniform`.
pub(super) fn create_from_binding<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let binding = call.arg(0)?;
    let range = || body.unit.resources.by_register(binding.member(3)?, binding.member(2)?, binding.member(0)?);
    from_register(body, call, range(), 1)
}

pub(super) fn create_for_library<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    match body.lowered(call.arg(0)?)? {
        Lowered::Variable { range, index, marks } => Ok(element(body, range, index, marks)),
        _ => body.opaque(call),
    }
}

/// `index, is the sampler heap, is not uniform`.
pub(super) fn create_from_heap<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    Ok(Lowered::Heap { index: body.arg(call, 0)?, marks: uniformity(call.arg(2)?) })
}

/// `handle, properties`. A handle that comes from the resource tables has its type already.
pub(super) fn annotate<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let words = call.arg(1)?.member(0).zip(call.arg(1)?.member(1));
    let words = words.ok_or_else(|| call.bad_argument(1, "must be a constant"))?;
    let annotated = body.unit.annotated_type(body.b.types, words.into());
    if let Lowered::Heap { index, marks } = body.lowered(call.arg(0)?)? {
        let ty = body.b.types.handle(annotated);
        let handle = body.b.typed(Op::HeapHandle, Imm::None, &[index], ty);
        let coherent = if words.0 & GLOBALLY_COHERENT != 0 { Marks::COHERENT } else { Marks::empty() };
        return Ok(body.b.mark(handle, marks | coherent).into());
    }
    let (handle, known) = body.handle(call, |_| true)?;
    if known.shape == annotated.shape || known.shape != Shape::Opaque {
        return Ok(handle.into());
    }
    let ty = body.b.types.handle(annotated);
    Ok(body.unsupported("a handle used as data", &[handle], ty).into())
}
