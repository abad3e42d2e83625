//! Image instructions. A sampled image is a struct of an image and a sampler.

use rspirv::spirv::{ImageOperands as Mask, Op as S};
use wavecheck_ir::{Args, Builder, Constant, ImageOperands, Imm, Marks, Op, Scalar, Shape, Type, Value};

use super::body::Body;
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::pieces::{members, resize};

/// The operands that follow a mask, in its order.
const OPERANDS: &[(Mask, ImageOperands)] = &[
    (Mask::BIAS, ImageOperands::BIAS),
    (Mask::LOD, ImageOperands::LOD),
    (Mask::GRAD, ImageOperands::GRAD),
    (Mask::CONST_OFFSET, ImageOperands::OFFSET),
    (Mask::OFFSET, ImageOperands::OFFSET),
    (Mask::CONST_OFFSETS, ImageOperands::OFFSET),
    (Mask::SAMPLE, ImageOperands::SAMPLE),
    (Mask::MIN_LOD, ImageOperands::MIN_LOD),
    (Mask::MAKE_TEXEL_AVAILABLE, ImageOperands::empty()),
    (Mask::MAKE_TEXEL_VISIBLE, ImageOperands::empty()),
    (Mask::OFFSETS, ImageOperands::OFFSET),
];

/// An image op being put together.
#[derive(Clone, Default)]
struct Call {
    fixed: Args,
    optional: Vec<(ImageOperands, Value)>,
    marks: Marks,
}

impl Call {
    fn parts(mut self) -> (Imm, Args) {
        self.optional.sort_by_key(|(operand, _)| operand.bits());
        self.fixed.extend(self.optional.iter().map(|&(_, value)| value));
        (Imm::Image(self.optional.iter().map(|&(operand, _)| operand).collect()), self.fixed)
    }

    fn build(self, b: &mut Builder, op: Op, ty: Type) -> Value {
        let (imm, args) = self.parts();
        b.typed(op, imm, &args, ty)
    }

    /// With four offsets, a gather takes the last texel of a gather at each.
    fn gather(self, b: &mut Builder, ty: Type) -> Value {
        let is_four = |&(_, value): &(ImageOperands, Value)| matches!(b.ty(value), Type::Aggregate(_));
        let Some(position) = self.optional.iter().position(is_four) else { return self.build(b, Op::ImageGather, ty) };
        let texels = members(b, self.optional[position].1).into_iter().map(|offset| {
            let mut one = self.clone();
            one.optional[position].1 = offset;
            let four = one.build(b, Op::ImageGather, ty);
            b.extract(four, 3)
        });
        let texels: Args = texels.collect();
        b.construct(ty, &texels)
    }
}

/// A coordinate may have spare components.
fn leading(b: &mut Builder, vector: Value, count: u16) -> Value {
    b.swizzle(vector, &[0, 1, 2, 3][..count.clamp(1, 4).into()])
}

impl Body<'_, '_> {
    pub fn image(&mut self, inst: &Instruction, ty: Type) -> Result<Option<Value>> {
        let name = format!("{:?}", inst.op);
        let Some(name) = name.strip_prefix("Image") else { return Ok(None) };
        if let Some(name) = name.strip_prefix("Sparse") {
            let texel = self.b().types.member(ty, 1).ok_or_else(|| inst.invalid("needs a struct for its result"))?;
            let (texel, mapped) = (self.texel(inst, name, texel)?, self.b().i32(1));
            return Ok(texel.map(|texel| self.b().construct(ty, &[mapped, texel])));
        }
        let (op, level) = match inst.op {
            S::Image => return self.split(inst).map(|[image, _]| Some(image)),
            S::ImageQueryLod => {
                let ([image, sampler], at) = (self.split(inst)?, self.operand(inst, 1)?);
                let (shape, b) = (self.image_shape(image)?, &mut self.b());
                let at = leading(b, at, shape.dimensions());
                return Ok(Some(b.op(Op::ImageLod, &[image, sampler, at])));
            }
            S::ImageQuerySize => (Op::ImageSize, Some(self.b().i32(0))),
            S::ImageQuerySizeLod => (Op::ImageSize, Some(self.index(inst.word(1)?)?)),
            S::ImageQueryLevels => (Op::ImageLevels, None),
            S::ImageQuerySamples => (Op::ImageSamples, None),
            _ => return self.texel(inst, name, ty),
        };
        let args: Args = [self.operand(inst, 0)?].into_iter().chain(level).collect();
        Ok(Some(self.b().op(op, &args)))
    }

    /// The instructions that read texels, told apart by the words in their names.
    fn texel(&mut self, inst: &Instruction, name: &str, ty: Type) -> Result<Option<Value>> {
        if matches!(name, "Fetch" | "Read") {
            let (image, mut call) = (self.operand(inst, 0)?, self.optional(inst.from(2))?);
            call.fixed.extend([image, self.texel_coordinate(image, inst.word(1)?)?]);
            let (marks, texel) = (call.marks, call.build(&mut self.b(), Op::ImageLoad, ty));
            self.func.def_inst(texel).into_iter().for_each(|load| self.mark_access(load, marks));
            return Ok(Some(texel));
        }
        let op = match name {
            "Gather" | "DrefGather" => Op::ImageGather,
            _ if name.ends_with("ImplicitLod") => Op::ImageSample,
            _ if name.ends_with("ExplicitLod") => Op::ImageSampleExplicit,
            _ => return Ok(None),
        };
        let third = match name {
            "Gather" => Some((ImageOperands::CHANNEL, self.operand(inst, 2)?)),
            _ if name.contains("Dref") => Some((ImageOperands::COMPARE, self.operand(inst, 2)?)),
            _ => None,
        };
        let mut call = self.optional(inst.from(2 + usize::from(third.is_some())))?;
        let ([image, sampler], whole) = (self.split(inst)?, self.operand(inst, 1)?);
        let (count, b) = (self.image_shape(image)?.coordinates(), &mut self.b());
        let project = |b: &mut Builder, value| match name.contains("Proj") {
            true => {
                let divisor = b.extract(whole, count.into());
                let divisor = b.broadcast(divisor, b.ty(value).width());
                b.op(Op::FDiv, &[value, divisor])
            }
            false => value,
        };
        let at = leading(b, whole, count);
        call.fixed.extend([image, sampler, project(b, at)]);
        call.optional.extend(third.map(|(operand, value)| (operand, project(b, value))));
        Ok(Some(if op == Op::ImageGather { call.gather(b, ty) } else { call.build(b, op, ty) }))
    }

    pub fn image_write(&mut self, inst: &Instruction) -> Result<()> {
        let (image, mut call) = (self.operand(inst, 0)?, self.optional(inst.from(3))?);
        call.fixed.extend([image, self.texel_coordinate(image, inst.word(1)?)?, self.operand(inst, 2)?]);
        let (marks, (imm, args)) = (call.marks, call.parts());
        let store = self.b().effect(Op::ImageStore, imm, &args);
        self.mark_access(store, marks);
        Ok(())
    }

    pub fn texel_coordinate(&mut self, image: Value, id: Id) -> Result<Value> {
        let (shape, at) = (self.image_shape(image)?, self.value(id)?);
        if shape.is_subpass() {
            // Vulkan wants the coordinate, which is relative to the pixel, to be zero.
            if self.func.as_constant(at) != Some(&Constant::Splat(0)) {
                return Err(Error::unsupported("reading a subpass input at another pixel"));
            }
            return Ok(self.ports(|ports| ports.own_texel()));
        }
        let at = leading(&mut self.b(), at, shape.coordinates());
        Ok(resize(&mut self.b(), at, Scalar::I32, Op::SExt))
    }

    fn image_shape(&self, image: Value) -> Result<Shape> {
        self.shape(image).filter(|shape| shape.is_image()).ok_or_else(|| Error::invalid("expected an image"))
    }

    /// The image and the sampler of the first operand.
    fn split(&mut self, inst: &Instruction) -> Result<[Value; 2]> {
        let pair = self.operand(inst, 0)?;
        let made = self.func.def_inst(pair).map(|made| (self.func[made].op, &*self.func[made].args));
        Ok(match made {
            Some((Op::Construct, &[image, sampler])) => [image, sampler],
            _ => [0, 1].map(|index| self.b().extract(pair, index)),
        })
    }

    fn optional(&mut self, words: &[u32]) -> Result<Call> {
        let (mask, mut ids) = (Mask::from_bits_retain(words.first().copied().unwrap_or(0)), words.iter().skip(1));
        let mut call = Call::default();
        for &(_, operand) in OPERANDS.iter().filter(|(bit, _)| mask.contains(*bit)) {
            for _ in 0..operand.count().max(1) {
                let value = self.value(*ids.next().ok_or_else(|| Error::invalid("an image operand is missing"))?)?;
                call.optional.extend((!operand.is_empty()).then_some((operand, value)));
            }
        }
        call.marks.set(Marks::AVAILABLE, mask.contains(Mask::MAKE_TEXEL_AVAILABLE));
        call.marks.set(Marks::VISIBLE, mask.contains(Mask::MAKE_TEXEL_VISIBLE));
        call.marks.set(Marks::VOLATILE, mask.contains(Mask::VOLATILE_TEXEL));
        if mask.contains(Mask::NON_PRIVATE_TEXEL) {
            call.marks |= self.importer.carried_by_barriers;
        }
        Ok(call)
    }
}
