//! Image instructions. By now each reads or writes four channels of its image's own type.

use rspirv::spirv::{Capability, ImageOperands as Mask, Op as S};
use wavecheck_ir::{HandleType, ImageOperands, Imm, InstData, Op, ResourceId, Scalar, Shape, Type, Value};

use super::function::Body;
use super::place::Handle;
use super::resources::View;
use crate::binary::Id;

/// In the order in which SPIR-V lists them.
const OPERANDS: &[(ImageOperands, Mask)] = &[
    (ImageOperands::BIAS, Mask::BIAS),
    (ImageOperands::LOD, Mask::LOD),
    (ImageOperands::GRAD, Mask::GRAD),
    (ImageOperands::OFFSET, Mask::OFFSET),
    (ImageOperands::SAMPLE, Mask::SAMPLE),
    (ImageOperands::MIN_LOD, Mask::MIN_LOD),
];

fn given(data: &InstData) -> ImageOperands {
    if let Imm::Image(given) = data.imm { given } else { ImageOperands::empty() }
}

fn has_mips(image: HandleType) -> bool {
    !image.is_writable()
        && !image.shape.is_multisampled()
        && !matches!(image.shape, Shape::TypedBuffer | Shape::Subpass)
}

impl Body<'_, '_> {
    pub fn image(&mut self, data: &InstData) -> Option<Id> {
        let kind = self.e.w.types.as_handle(self.func.ty(*data.args.first()?)).filter(|kind| kind.shape.is_image())?;
        let (image, result) = (self.handle(data.args[0]), data.results.first().map(|&result| self.func.ty(result)));
        let is_sampled = matches!(data.op, Op::ImageSample | Op::ImageSampleExplicit | Op::ImageGather | Op::ImageLod);
        let sampler = is_sampled.then(|| self.handle(data.args[1]));
        Some(self.each_resource(image, result, &mut |this, resource| match sampler {
            None => {
                let (loaded, _) = this.load_descriptor(image, resource);
                this.unsampled(data, kind, loaded, result)
            }
            Some(sampler) => this.each_resource(sampler, result, &mut |this, sampler_resource| {
                let (loaded, ty) = this.load_descriptor(image, resource);
                let (pair, ty) = (
                    [loaded, this.load_descriptor(sampler, sampler_resource).0],
                    this.e.w.declare(S::TypeSampledImage, &[ty]),
                );
                let both = this.e.w.raw(S::SampledImage, ty, &pair);
                this.mark_non_uniform(both, image, resource);
                this.mark_non_uniform(both, sampler, sampler_resource);
                this.sampled(data, both, result.unwrap_or(Type::F32))
            }),
        }))
    }

    /// An image, a sampler or an acceleration structure, and its type.
    pub fn load_descriptor(&mut self, handle: Handle, resource: ResourceId) -> (Id, Id) {
        let ty = self.e.resource(resource, View::Own).descriptor;
        let pointer = self.descriptor_chain(handle, resource, View::Own, &[], ty);
        let loaded = self.e.w.raw(S::Load, ty, &[pointer]);
        self.mark_non_uniform(loaded, handle, resource);
        (loaded, ty)
    }

    fn optional(&mut self, data: &InstData, operand: ImageOperands) -> Option<Id> {
        given(data).position(operand, data.args.len()).map(|position| self.id(data.args[position]))
    }

    /// Vulkan holds an offset to its limits as a number of its own type.
    fn signed_offset(&mut self, offset: Value) -> Id {
        let width = self.func.ty(offset).width();
        let component = self.e.w.numeric(Scalar::I32, 1, true);
        let ty = self.e.w.numeric(Scalar::I32, width, true);
        let constant = self.func.as_constant(offset);
        let Some(leaves) = (0..width.into()).map(|index| constant?.leaf(index)).collect::<Option<Vec<u64>>>() else {
            let id = self.id(offset);
            return self.e.w.raw(S::Bitcast, ty, &[id]);
        };
        let mut operands = vec![ty];
        operands.extend(leaves.into_iter().map(|bits| self.e.w.declare(S::Constant, &[component, bits as u32])));
        if width == 1 { operands[1] } else { self.e.w.declare(S::ConstantComposite, &operands) }
    }

    /// Appends the mask of those optional operands that are `allowed`, and the operands.
    fn append_optional(&mut self, data: &InstData, allowed: ImageOperands, operands: &mut Vec<u32>) {
        let (mut mask, mut ids) = (Mask::NONE, Vec::new());
        for &(operand, bit) in OPERANDS.iter().filter(|row| allowed.contains(row.0)) {
            let Some(position) = given(data).position(operand, data.args.len()) else { continue };
            match operand {
                ImageOperands::OFFSET => ids.push(self.signed_offset(data.args[position])),
                _ => ids.extend(self.all_ids(&data.args[position..position + operand.count()])),
            }
            mask |= match bit {
                Mask::OFFSET if self.func.as_constant(data.args[position]).is_some_and(|c| c.leaf(0).is_some()) => {
                    Mask::CONST_OFFSET
                }
                _ => bit,
            };
        }
        if mask.contains(Mask::OFFSET) && data.op != Op::ImageGather {
            self.e.w.refuse("sampling with an offset that is not constant");
        }
        let needs = [(Mask::OFFSET, Capability::ImageGatherExtended), (Mask::MIN_LOD, Capability::MinLod)];
        needs.into_iter().filter(|need| mask.contains(need.0)).for_each(|need| self.e.w.need(need.1));
        operands.extend((!mask.is_empty()).then_some(mask.bits()).into_iter().chain(ids));
    }

    fn unsampled(&mut self, data: &InstData, kind: HandleType, image: Id, result: Option<Type>) -> Id {
        let mut operands = vec![image];
        operands.extend(self.all_ids(&data.args[1..data.args.len() - given(data).count()]));
        if kind.shape.is_subpass() && data.op == Op::ImageLoad {
            // Vulkan counts from the pixel's own texel, which is the only one that the IR reads.
            operands[1] = self.e.w.splat(self.func.ty(data.args[1]), 0);
        }
        let mut allowed = ImageOperands::all();
        allowed.set(ImageOperands::LOD, has_mips(kind));
        self.append_optional(data, allowed, &mut operands);
        let (op, operands) = match data.op {
            Op::ImageLoad if kind.is_writable() || kind.shape.is_subpass() => (S::ImageRead, &*operands),
            Op::ImageLoad => (S::ImageFetch, &*operands),
            Op::ImageSize if has_mips(kind) => (S::ImageQuerySizeLod, &*operands),
            Op::ImageSize => (S::ImageQuerySize, &operands[..1]),
            Op::ImageLevels if has_mips(kind) => (S::ImageQueryLevels, &*operands),
            Op::ImageSamples if kind.shape.is_multisampled() => (S::ImageQuerySamples, &*operands),
            Op::ImageLevels | Op::ImageSamples => return self.e.w.int(1),
            _ => (S::ImageWrite, &*operands),
        };
        if !matches!(data.op, Op::ImageLoad | Op::ImageStore) {
            self.e.w.need(Capability::ImageQuery);
        }
        match result {
            Some(ty) => self.e.w.op(op, ty, operands),
            None => {
                self.e.w.effect(op, operands);
                0
            }
        }
    }

    fn sampled(&mut self, data: &InstData, sampled_image: Id, ty: Type) -> Id {
        let reference = self.optional(data, ImageOperands::COMPARE);
        let mut operands = vec![sampled_image, self.id(data.args[2])];
        operands.extend(reference);
        let op = match (data.op, reference) {
            (Op::ImageSample, None) => S::ImageSampleImplicitLod,
            (Op::ImageSample, Some(_)) => S::ImageSampleDrefImplicitLod,
            (Op::ImageSampleExplicit, None) => S::ImageSampleExplicitLod,
            (Op::ImageSampleExplicit, Some(_)) => S::ImageSampleDrefExplicitLod,
            (Op::ImageGather, Some(_)) => S::ImageDrefGather,
            (Op::ImageGather, None) => {
                operands.push(self.optional(data, ImageOperands::CHANNEL).unwrap_or_else(|| self.e.w.int(0)));
                S::ImageGather
            }
            _ => {
                self.e.w.need(Capability::ImageQuery);
                S::ImageQueryLod
            }
        };
        self.append_optional(data, ImageOperands::all(), &mut operands);
        self.e.w.op(op, ty, &operands)
    }
}
