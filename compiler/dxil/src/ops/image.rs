//! Loads, stores, samples and queries on textures and typed buffers.

use wavecheck_ir::{Args, HandleType, ImageOperands, Imm, Marks, Op, Scalar, Shape, Type, Value};

use super::Call;
use crate::error::Result;
use crate::llvm::{Operand, Val};
use crate::lower::{Body, Lowered};

/// An image op's optional operands, in any order.
#[derive(Default)]
struct Extras(Vec<(ImageOperands, Value)>);

impl Extras {
    fn has(&self, kind: ImageOperands) -> bool {
        self.0.iter().any(|&(given, _)| given == kind)
    }

    /// The immediate and the operands of an op whose other operands are `fixed`.
    fn after(mut self, fixed: &[Value]) -> (Imm, Args) {
        self.0.sort_by_key(|(kind, _)| kind.bits());
        let args = fixed.iter().copied().chain(self.0.iter().map(|&(_, value)| value)).collect();
        (Imm::Image(self.0.iter().map(|&(kind, _)| kind).collect()), args)
    }

    fn add_offset<'a>(&mut self, body: &mut Body<'a, '_>, call: Call<'a>, first: usize, shape: Shape) -> Result<()> {
        let given = call.slice(first..first + usize::from(shape.dimensions()))?;
        if !shape.is_cube() && !given.iter().all(is_nothing) {
            let part =
                |operand: &'a Operand<'a>| if operand.is_undef() { Ok(body.b.i32(0)) } else { body.value(operand) };
            let parts: Args = given.iter().map(part).collect::<Result<_>>()?;
            self.0.push((ImageOperands::OFFSET, body.pack(&parts)));
        }
        Ok(())
    }
}

/// Whether an offset or a clamp has no effect.
fn is_nothing(operand: &Operand<'_>) -> bool {
    matches!(operand.val, Val::Undef | Val::Int(0) | Val::Float(0.0))
}

fn texel_type(body: &Body<'_, '_>, image: HandleType) -> Type {
    image.element.map_or(Type::I32, |texel| body.b.types.layout_type(texel))
}

/// Whether DXIL moves this image's 64-bit channels as pairs of words.
fn is_split(texel: Type, moved_as: Option<Scalar>) -> bool {
    texel.scalar().is_some_and(|scalar| scalar.bits() == 64) && moved_as == Some(Scalar::I32)
}

/// The number of channels up to the last that is read.
fn channels_read(body: &Body<'_, '_>) -> u16 {
    (u32::BITS - (body.used & 0xF | 1).leading_zeros()) as u16
}

fn channels(body: &mut Body<'_, '_>, texel: Value) -> Lowered {
    let channels = body.components(texel);
    body.with_status(channels.into_iter().map(Some))
}

/// `handle, level or sample, three coordinates, three offsets`; for a typed buffer, `handle, index`.
pub(super) fn load<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (handle, image @ HandleType { shape, .. }) = body.handle(call, Shape::is_image)?;
    let mut extras = Extras::default();
    if shape != Shape::TypedBuffer {
        extras.add_offset(body, call, 5, shape)?;
        match call.arg(1)? {
            sample if shape.is_multisampled() && sample.is_undef() => {
                extras.0.push((ImageOperands::SAMPLE, body.b.i32(0)))
            }
            sample if shape.is_multisampled() => extras.0.push((ImageOperands::SAMPLE, body.value(sample)?)),
            level if !level.is_undef() => extras.0.push((ImageOperands::LOD, body.value(level)?)),
            _ => {}
        }
    }
    let place = body.vector(call, if shape == Shape::TypedBuffer { 1 } else { 2 }, shape.coordinates())?;
    let (imm, args) = extras.after(&[handle, place]);
    let (scalar, width, declared) = (body.result_scalar(call)?, channels_read(body), texel_type(body, image));
    let texel = match declared.scalar().filter(|_| is_split(declared, Some(scalar))) {
        Some(wide) => {
            let wide = body.b.typed(Op::ImageLoad, imm, &args, Type::Num(wide, width.div_ceil(2)));
            body.b.bitcast(wide, Type::Num(scalar, width.next_multiple_of(2)))
        }
        None => body.b.typed(Op::ImageLoad, imm, &args, Type::Num(scalar, width)),
    };
    body.marked(texel);
    Ok(channels(body, texel))
}

/// `handle, three coordinates, four values, mask` and perhaps `sample`. A typed buffer has two coordinates.
pub(super) fn store<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (handle, image @ HandleType { shape, .. }) = body.handle(call, Shape::is_image)?;
    let (first, declared) = (if shape == Shape::TypedBuffer { 3 } else { 4 }, texel_type(body, image));
    let place = body.vector(call, 1, shape.coordinates())?;
    // All four values are always given, whatever the declared type has.
    let mut texel = if is_split(declared, body.ty(&call.arg(first)?.ty)?.scalar()) {
        let words = body.vector(call, first, declared.width().min(2) * 2)?;
        body.b.bitcast(words, declared)
    } else {
        body.vector(call, first, declared.width())?
    };
    if body.marks.contains(Marks::RELAXED) {
        let resource = body.b.func.def_inst(handle).map(|inst| &body.b.func[inst].imm);
        let is_unsigned = matches!(resource, Some(&Imm::Resource(id)) if body.unit.resources.has_unsigned_texels(id));
        texel = body.extended(texel, !is_unsigned);
    }
    let mut extras = Extras::default();
    if shape.is_multisampled() {
        let sample = if call.args.len() > 9 { body.arg(call, 9)? } else { body.b.i32(0) };
        extras.0.push((ImageOperands::SAMPLE, sample));
    }
    let (imm, args) = extras.after(&[handle, place, texel]);
    let store = body.b.effect(Op::ImageStore, imm, &args);
    body.b.func[store].marks = body.marks & Marks::RELAXED;
    Ok(Lowered::Nothing)
}

/// `handle, sampler, four coordinates, three offsets` (two for a gather), and then the operands in `order`.
pub(super) fn sample<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op, order: &[ImageOperands]) -> Result<Lowered> {
    let (handle, HandleType { shape, .. }) = body.handle(call, Shape::is_image)?;
    let fixed = [handle, body.arg(call, 1)?, body.vector(call, 2, shape.coordinates())?];
    let mut extras = Extras::default();
    extras.add_offset(body, call, 6, shape)?;
    let mut next = if op == Op::ImageGather { 8 } else { 9 };
    for &kind in order {
        match kind {
            ImageOperands::GRAD => {
                for first in [next, next + 3] {
                    extras.0.push((kind, body.vector(call, first, shape.dimensions())?));
                }
                next += 5;
            }
            ImageOperands::MIN_LOD if is_nothing(call.arg(next)?) => {}
            // A constant level of zero would read as `SampleCmpLevelZero`, which needs no flag.
            ImageOperands::LOD if extras.has(ImageOperands::COMPARE) => {
                let level = body.arg(call, next)?;
                extras.0.push((kind, body.b.op(Op::Copy, &[level])));
            }
            _ => extras.0.push((kind, body.arg(call, next)?)),
        }
        next += 1;
    }
    if op == Op::ImageSampleExplicit && !extras.has(ImageOperands::LOD) && !extras.has(ImageOperands::GRAD) {
        extras.0.push((ImageOperands::LOD, body.b.float(Type::F32, 0.0)));
    }
    let ty = Type::Num(body.result_scalar(call)?, if op == Op::ImageGather { 4 } else { channels_read(body) });
    let (imm, args) = extras.after(&fixed);
    let texel = body.b.typed(op, imm, &args, ty);
    body.marked(texel);
    Ok(channels(body, texel))
}

/// `handle, sampler, three coordinates, is clamped`.
pub(super) fn level_of_detail<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (handle, HandleType { shape, .. }) = body.handle(call, Shape::is_image)?;
    let args = [handle, body.arg(call, 1)?, body.vector(call, 2, shape.dimensions())?];
    let both = body.b.op(Op::ImageLod, &args);
    Ok(body.b.extract(both, call.choice(5, &[1, 0])?).into())
}

/// `handle, level`, to up to three sizes and then the number of levels or samples.
pub(super) fn dimensions<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let (handle, HandleType { shape, .. }) = body.handle(call, |_| true)?;
    let mut fields = if shape.is_buffer() {
        Args::from_elem(body.b.op(Op::BufferSize, &[handle]), 1)
    } else if shape.is_image() {
        let level = if call.arg(1)?.is_undef() { body.b.i32(0) } else { body.arg(call, 1)? };
        let size = body.b.op(Op::ImageSize, &[handle, level]);
        body.components(size)
    } else {
        return body.opaque(call);
    };
    fields.resize(4, body.b.func.undef(Type::I32));
    if shape.is_image() && body.used & 8 != 0 {
        fields[3] = body.b.op(if shape.is_multisampled() { Op::ImageSamples } else { Op::ImageLevels }, &[handle]);
    }
    Ok(fields.into_iter().collect())
}
