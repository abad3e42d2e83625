//! Textures and typed buffers: loads, stores, sampling, gathering and sizes.

use wavecheck_ir::{self as ir, Args, ImageOperands as Operands, Imm, Op, Shape};

use super::Lowerer;
use super::intrinsic::Call;
use super::place::Place;
use crate::hir::Passing;
use crate::intrinsics::Action;
use crate::types::{ObjectKind, Role, Scalar, Type};

#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub kind: ObjectKind,
    pub image: ir::Value,
    pub at: ir::Value,
    /// The mip level, or the sample.
    pub level: Option<ir::Value>,
    pub offset: Option<ir::Value>,
}

/// Optional operands of an image op, in any order.
type Optional = Vec<(Operands, ir::Value)>;

/// The optional operands among a method's arguments. They follow the object and `fixed` others.
fn optional_operands(call: &Call, fixed: usize) -> Optional {
    let is_cube = call.object.is_some_and(|object| object.kind.shape.is_cube());
    let params = call
        .intrinsic
        .params
        .iter()
        .filter(|param| param.passing == Passing::In && !(is_cube && param.operand == Operands::OFFSET));
    params.map(|param| param.operand).zip(call.inputs[1..].iter().copied()).skip(fixed).collect()
}

impl<'a> Lowerer<'_, 'a> {
    fn image_op(&mut self, op: Op, fixed: &[ir::Value], mut optional: Optional, result: Option<ir::Type>) -> ir::Inst {
        optional.retain(|&(operand, value)| operand != Operands::OFFSET || self.b.func.as_bits(value) != Some(0));
        optional.sort_by_key(|(operand, _)| operand.bits());
        let args: Args = fixed.iter().copied().chain(optional.iter().map(|&(_, value)| value)).collect();
        self.b.inst(
            op,
            Imm::Image(optional.into_iter().map(|(operand, _)| operand).collect()),
            &args,
            result.as_slice(),
        )
    }

    /// The vector that an image op works in for texels of type `ty`.
    fn channels_type(&self, ty: Type) -> Type {
        let (scalar, width) = self.program.types.channels(ty);
        Type::vector(scalar, width)
    }

    /// An image op whose result has type `ty`.
    fn read_image(&mut self, op: Op, fixed: &[ir::Value], optional: Optional, ty: Type) -> ir::Value {
        let channels = self.channels_type(ty);
        let lowered = self.ir_type(channels);
        let inst = self
            .marked(super::types::precision_marks(channels), |this| this.image_op(op, fixed, optional, Some(lowered)));
        self.convert(self.b.func.result(inst), channels, ty)
    }

    fn texel_operands(&mut self, texel: Texel) -> Optional {
        let shape = texel.kind.shape;
        let level = match () {
            _ if shape.is_multisampled() => Some(Operands::SAMPLE),
            _ if shape == Shape::TypedBuffer || shape.is_subpass() || texel.kind.is_writable() => None,
            _ => Some(Operands::LOD),
        };
        let level = level.map(|operand| (operand, texel.level.unwrap_or_else(|| self.b.i32(0))));
        level.into_iter().chain(texel.offset.map(|offset| (Operands::OFFSET, offset))).collect()
    }

    pub(super) fn load_texel(&mut self, texel: Texel, ty: Type) -> ir::Value {
        let optional = self.texel_operands(texel);
        self.read_image(Op::ImageLoad, &[texel.image, texel.at], optional, ty)
    }

    pub(super) fn store_texel(&mut self, texel: Texel, ty: Type, value: ir::Value) {
        let (value, optional) = (self.convert(value, ty, self.channels_type(ty)), self.texel_operands(texel));
        self.image_op(Op::ImageStore, &[texel.image, texel.at, value], optional, None);
    }

    /// The texel that a `Load` names.
    pub(super) fn loaded_texel(&mut self, call: &Call<'a>) -> Place<'a> {
        let Some(kind) = call.object.map(|object| object.kind) else { return Place::Value(call.inputs[0]) };
        let (given, width, optional) = (call.inputs[1], kind.shape.coordinates(), optional_operands(call, 1));
        let find = |wanted| optional.iter().find(|(operand, _)| *operand == wanted).map(|&(_, value)| value);
        let level = (self.b.ty(given).width() > width).then(|| self.b.extract(given, width.into()));
        let at = self.b.swizzle(given, &[0, 1, 2][..width.into()]);
        Place::Texel(Texel {
            kind,
            image: call.inputs[0],
            at,
            level: level.or(find(Operands::SAMPLE)),
            offset: find(Operands::OFFSET),
        })
    }

    pub(super) fn subpass_load(&mut self, call: &Call<'a>) -> ir::Value {
        let Some(object) = call.object else { return call.inputs[0] };
        let at = self.ports().own_texel();
        let texel =
            Texel { kind: object.kind, image: call.inputs[0], at, level: call.inputs.get(1).copied(), offset: None };
        self.load_texel(texel, call.result)
    }

    pub(super) fn sample(&mut self, call: &Call<'a>) -> ir::Value {
        let mut optional = optional_operands(call, 2);
        if let Action::SampleLevelZero = call.intrinsic.action {
            optional.push((Operands::LOD, self.b.float(ir::Type::F32, 0.0)));
        }
        let is_explicit = optional.iter().any(|(operand, _)| operand.intersects(Operands::LOD | Operands::GRAD));
        self.read_image(
            if is_explicit { Op::ImageSampleExplicit } else { Op::ImageSample },
            &call.inputs[..3],
            optional,
            call.result,
        )
    }

    /// With four offsets, each gives one component of a gather of its own.
    pub(super) fn gather(&mut self, call: &Call<'a>, channel: u32) -> ir::Value {
        let (offsets, mut others): (Optional, Optional) =
            optional_operands(call, 2).into_iter().partition(|(operand, _)| *operand == Operands::OFFSET);
        others.extend((channel > 0).then(|| (Operands::CHANNEL, self.b.i32(channel))));
        let gather = |this: &mut Self, offset: &[_]| {
            this.read_image(Op::ImageGather, &call.inputs[..3], [&others[..], offset].concat(), call.result)
        };
        if offsets.len() < 4 {
            return gather(self, &offsets);
        }
        let gathers: Args = offsets.chunks(1).map(|offset| gather(self, offset)).collect();
        // SPIR-V's form for four constant offsets takes the first texel of each footprint, which is a gather's last component.
        let takes_first =
            self.unit.options.spirv && offsets.iter().all(|&(_, offset)| self.b.func.as_constant(offset).is_some());
        let component = |(texels, at)| self.b.extract(texels, if takes_first { 3 } else { at });
        let components: Args = gathers.into_iter().zip(0..).map(component).collect();
        self.numeric_from(call.result, &components)
    }

    /// The outputs of `GetDimensions`.
    pub(super) fn dimensions(&mut self, call: &Call<'a>) -> Args {
        let (handle, level) = (call.inputs[0], call.inputs.get(1).copied());
        let Some(object) = call.object else { return Args::new() };
        let shape = object.kind.addressed_as();
        if shape.is_buffer() {
            let stride = self.b.types.as_handle(self.b.ty(handle)).map_or(0, |handle| handle.stride);
            return Args::from_slice(&[self.b.op(Op::BufferSize, &[handle]), self.b.i32(stride)]);
        }
        let ty = Type::vector(Scalar::U32, shape.size_components());
        let sizes = match object.kind.role {
            Role::Feedback(_) => {
                self.opaque(&Call { result: ty, inputs: call.inputs.clone(), ..*call }, ir::ShaderFlags::empty())[0]
            }
            _ => {
                let level = level.unwrap_or_else(|| self.b.i32(0));
                self.b.op(Op::ImageSize, &[handle, level])
            }
        };
        let mut outputs = self.components(sizes, ty);
        let count = if shape.is_multisampled() { Some(Op::ImageSamples) } else { level.map(|_| Op::ImageLevels) };
        outputs.extend(count.filter(|_| object.kind.shape.is_image()).map(|op| self.b.op(op, &[handle])));
        outputs
    }
}
