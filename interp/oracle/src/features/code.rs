//! The flags that instructions need.

use wavecheck_ir::{
    Aggregate, Function, ImageOperands, Imm, InstData, Marks, Module, Op, Scalar, ShaderFlags as Flags, Signature,
    Space, Stage, Type, Value, Version,
};

use super::declarations::of_handle;
use super::{Bracket, flag_if, is_dxil};

/// The flags that an op needs whatever its types.
const OF_OPS: Flags = Flags::MSAD
    .union(Flags::WAVE_OPS)
    .union(Flags::TILED_RESOURCES)
    .union(Flags::MESH_DERIVATIVES)
    .union(Flags::RAYTRACING_1_1);

/// The flags that one instruction certainly needs.
#[inline]
pub(crate) fn needed_by(module: &Module, function: &Function, data: &InstData) -> Flags {
    let info = data.op.info();
    let own = of_op(module, info.flags) & OF_OPS;
    own | match (info.signature, &data.imm, data.op) {
        (Signature::Map(..), ..) => {
            let [from, to] = [data.args[0], data.results[0]].map(|value| function.ty(value));
            if from.is_vector() && module.target.shader_model >= Version(6, 9) {
                return own;
            }
            let of_types = of_scalar(from.scalar(), data.marks) | of_scalar(to.scalar(), data.marks);
            of_types | flag_if(Flags::DOUBLE_EXTENSIONS, of_types.contains(Flags::DOUBLES) && is_extension(data.op))
        }
        (_, &Imm::Image(optional), _) => of_image(module, function, data, optional),
        (.., Op::HeapHandle) => match module.types.as_handle(function.ty(data.results[0])) {
            Some(handle) if handle.shape.is_sampler() => Flags::SAMPLER_HEAP,
            _ => Flags::RESOURCE_HEAP,
        },
        (.., Op::Atomic | Op::CompareExchange) => match wide_atomic(module, function, data) {
            Some(Space::Shared) => Flags::ATOMIC64_GROUPSHARED,
            Some(space) => {
                flag_if(Flags::ATOMIC64_TYPED, space == Space::Texel)
                    | flag_if(Flags::ATOMIC64_HEAP, maker(function, data.args[0]) == Some(Op::HeapHandle))
            }
            None => Flags::empty(),
        },
        (.., Op::Load) => of_whole_scalar(function.ty(data.results[0])),
        (.., Op::Store) if function.as_constant(data.args[1]).is_none() => of_whole_scalar(function.ty(data.args[1])),
        _ => Flags::empty(),
    }
}

/// An op's own flags, and what they come to in the module's stage.
#[inline]
fn of_op(module: &Module, own: Flags) -> Flags {
    let is_mesh_stage = matches!(module.entry.stage, Stage::Mesh | Stage::Amplification);
    own | flag_if(Flags::MESH_DERIVATIVES, is_mesh_stage && own.contains(Flags::USES_DERIVATIVES))
}

fn of_image(module: &Module, function: &Function, data: &InstData, optional: ImageOperands) -> Flags {
    use ImageOperands as O;
    let varies = |operand| {
        let position = optional.position(operand, data.args.len());
        position.is_some_and(|position| function.as_constant(data.args[position]).is_none())
    };
    let is_set = |operand| {
        optional.position(operand, data.args.len()).is_some_and(|at| function.as_bits(data.args[at]) != Some(0))
    };
    let image = module.types.as_handle(function.ty(data.args[0])).filter(|image| image.is_writable());
    let has_channels =
        image.and_then(|image| image.element).is_some_and(|texel| module.types.layout_type(texel).is_vector());
    let stores_sample = data.op == Op::ImageStore && optional.contains(O::SAMPLE);
    let compares = optional.contains(O::COMPARE);
    let is_advanced = varies(O::OFFSET) && data.op != Op::ImageGather || compares && is_set(O::LOD) || stores_sample;
    flag_if(Flags::SAMPLE_CMP_GRADIENT_OR_BIAS, compares && optional.intersects(O::GRAD | O::BIAS))
        | flag_if(Flags::ADVANCED_TEXTURE_OPS, is_advanced)
        | flag_if(Flags::TILED_RESOURCES, is_set(O::MIN_LOD) && module.target.validator >= Version(1, 8))
        | flag_if(Flags::TYPED_UAV_LOAD_FORMATS, data.op == Op::ImageLoad && has_channels)
}

/// Where an atomic works, if it is on 64 bits.
fn wide_atomic(module: &Module, function: &Function, data: &InstData) -> Option<Space> {
    let pointer = module.types.as_pointer(function.ty(data.args[0]))?;
    (pointer.pointee == Type::I64).then_some(pointer.space)
}

/// The op that made the handle behind a pointer.
fn maker(function: &Function, pointer: Value) -> Option<Op> {
    let made = &function[function.def_inst(pointer)?];
    let is_step = matches!(made.op, Op::Access | Op::BufferPtr | Op::TexelPtr | Op::PointerCast);
    if is_step { maker(function, made.args[0]) } else { Some(made.op) }
}

fn of_whole_scalar(ty: Type) -> Flags {
    of_scalar(ty.scalar().filter(|_| !ty.is_vector()), Marks::empty())
}

/// Whether an op on doubles goes beyond what plain support for them promises.
fn is_extension(op: Op) -> bool {
    matches!(op, Op::FDiv | Op::Fma | Op::SToF | Op::UToF | Op::FToS | Op::FToU)
}

#[inline]
fn of_scalar(scalar: Option<Scalar>, marks: Marks) -> Flags {
    let of_type = match scalar {
        Some(Scalar::F64) => Flags::DOUBLES,
        Some(Scalar::I64) => Flags::INT64,
        Some(Scalar::F16 | Scalar::I16) => Flags::LOW_PRECISION,
        _ => Flags::empty(),
    };
    of_type | flag_if(Flags::LOW_PRECISION, marks.contains(Marks::RELAXED))
}

impl Bracket {
    pub(super) fn add_type(&mut self, module: &Module, ty: Type, marks: Marks) {
        let types = &module.types;
        let ty = types.as_pointer(ty).map_or(ty, |pointer| pointer.pointee);
        match types.as_aggregate(ty) {
            Some(Aggregate::Array(element, _)) => self.add_type(module, *element, marks),
            Some(Aggregate::Struct(members)) => members.iter().for_each(|&member| self.add_type(module, member, marks)),
            None => self.possible |= of_scalar(ty.scalar(), marks),
        }
    }

    pub(super) fn add_inst(&mut self, module: &Module, function: &Function, data: &InstData) {
        use ImageOperands as O;
        let mut types = data.args.iter().chain(&data.results).map(|&value| function.ty(value));
        types.clone().for_each(|ty| self.add_type(module, ty, data.marks));
        self.certain |= needed_by(module, function, data);
        let handle = |values: &[_]| values.first().and_then(|&value| module.types.as_handle(function.ty(value)));
        self.possible |= match (&data.imm, data.op) {
            (Imm::Opaque(opaque), _) => of_op(module, opaque.flags),
            // The importer reads a raw gather, a level of zero and a clamp of zero as their plain forms.
            (Imm::Image(optional), op) if is_dxil(module) => {
                let is_advanced = op == Op::ImageGather || optional.intersects(O::OFFSET | O::COMPARE | O::SAMPLE);
                flag_if(Flags::ADVANCED_TEXTURE_OPS, is_advanced)
                    | flag_if(Flags::TILED_RESOURCES, optional.contains(O::MIN_LOD))
            }
            (_, Op::HeapHandle) => {
                handle(&data.results).map_or(Flags::empty(), |made| of_handle(module, made).possible)
            }
            (_, Op::Atomic | Op::CompareExchange) => flag_if(
                Flags::ATOMIC64_HEAP,
                wide_atomic(module, function, data).is_some_and(|space| space != Space::Shared)
                    && (is_dxil(module) || maker(function, data.args[0]) != Some(Op::Handle)),
            ),
            (_, op) => {
                flag_if(Flags::DOUBLE_EXTENSIONS, is_extension(op) && types.any(|ty| ty.scalar() == Some(Scalar::F64)))
            }
        };
    }
}
