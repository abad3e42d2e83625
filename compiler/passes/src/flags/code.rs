//! The flags that instructions need: from the op table, from their types, and from their operands.

use wavecheck_ir::{
    Aggregate, BarrierMode, Constant, Def, EntityRef, Function, HandleType, ImageOperands, Imm, InstData, Marks, Op,
    Scalar, ShaderFlags, Space, Type, Types, Value, Version,
};

use super::Collector;
use crate::fault::{Fault, wrong};

impl Collector<'_> {
    pub(super) fn function(&mut self, function: &Function) {
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            self.note_uses(function, data);
            let (own, name) = match &data.imm {
                Imm::Opaque(opaque) => (opaque.flags, opaque.name.as_str()),
                _ => (data.op.info().flags, data.op.info().name),
            };
            let of_types = self.of_types(function, data);
            // An op on whole vectors of doubles needs neither flag for doubles.
            let own = if of_types.contains(ShaderFlags::DOUBLES) { own } else { own - ShaderFlags::DOUBLE_EXTENSIONS };
            let flags = own | of_types | self.of_operands(function, data, of_types);
            if self.fault == Some(Fault::SampleFlagOverwritten) {
                wrong::overwrite_sample_flag(data, &mut self.flags, &mut self.causes);
            }
            self.add(flags, data.loc, || name.into());
        });
    }

    fn note_uses(&mut self, function: &Function, data: &InstData) {
        if let Imm::Resource(id) = data.imm {
            self.resource_uses[id.index()].get_or_insert(data.loc);
        }
        for &arg in &data.args {
            if let Def::Global(id) = function.def(arg) {
                self.global_uses[id.index()].get_or_insert(data.loc);
            }
        }
    }

    /// DXC looks only at scalar types, and from shader model 6.9 most vectors stay whole.
    fn of_types(&self, function: &Function, data: &InstData) -> ShaderFlags {
        let types = &self.module.types;
        let keeps_vectors = self.module.target.shader_model >= Version(6, 9) && !is_always_scalar(data);
        let is_skipped = match data.op {
            Op::Extract | Op::Insert | Op::ExtractDynamic | Op::InsertDynamic => {
                keeps_vectors && function.ty(data.args[0]).is_vector()
            }
            // In imported DXIL, it gathers the scalar operands of one call.
            Op::Construct => keeps_vectors && !self.is_dxil(),
            Op::Store => function.as_constant(data.args[1]) == Some(&Constant::Undef),
            op => op == Op::Call,
        };
        let mut flags = ShaderFlags::empty();
        let mut visit = |scalar| {
            flags |= match scalar {
                Scalar::F64 => ShaderFlags::DOUBLES,
                Scalar::I64 => ShaderFlags::INT64,
                Scalar::F16 | Scalar::I16 => ShaderFlags::LOW_PRECISION,
                _ => ShaderFlags::empty(),
            };
            if data.marks.contains(Marks::RELAXED) {
                flags |= ShaderFlags::LOW_PRECISION;
            }
        };
        let mut is_shared = false;
        for ty in data.args.iter().chain(&data.results).map(|&value| function.ty(value)) {
            match (types.as_pointer(ty), ty, data.op) {
                _ if is_skipped => {}
                (Some(pointer), _, Op::CopyMemory) => scalars(types, pointer.pointee, keeps_vectors, &mut visit),
                (_, Type::Num(..), _) | (_, Type::Aggregate(_), Op::Load | Op::Store) => {
                    scalars(types, ty, keeps_vectors, &mut visit);
                }
                _ => {}
            }
            is_shared |= types.as_pointer(ty).is_some_and(|pointer| pointer.space == Space::Shared);
        }
        flags.set(ShaderFlags::REQUIRES_GROUP, is_shared);
        flags
    }

    fn of_operands(&self, function: &Function, data: &InstData, of_types: ShaderFlags) -> ShaderFlags {
        let handle = |value: Option<&Value>| self.module.types.as_handle(function.ty(*value?));
        let made = handle(data.results.first());
        let mut flags = made.map_or(ShaderFlags::empty(), |made| self.of_handle(made));
        flags |= match (data.op, &data.imm) {
            (Op::FDiv | Op::SToF | Op::UToF | Op::FToS | Op::FToU, _) if of_types.contains(ShaderFlags::DOUBLES) => {
                ShaderFlags::DOUBLE_EXTENSIONS
            }
            (Op::Atomic | Op::CompareExchange, _) if of_types.contains(ShaderFlags::INT64) => {
                self.of_wide_atomic(function, data.args[0])
            }
            (Op::HeapHandle, _) if self.fault == Some(Fault::FlagsSwitchFallthrough) => {
                heap(made) | ShaderFlags::WRITABLE_MSAA | ShaderFlags::ADVANCED_TEXTURE_OPS
            }
            (Op::HeapHandle, _) => heap(made),
            (Op::Load, _) if !self.validator_from(1) && self.reads_uav(function, data.args[0]) => {
                ShaderFlags::TYPED_UAV_LOAD_FORMATS
            }
            (_, &Imm::Barrier(mode)) if mode != BarrierMode::DEVICE_FENCE => ShaderFlags::REQUIRES_GROUP,
            (_, &Imm::Image(optional)) => {
                handle(data.args.first()).map_or(flags, |image| self.of_image(function, data, image, optional))
            }
            _ => ShaderFlags::empty(),
        };
        flags
    }

    fn of_wide_atomic(&self, function: &Function, pointer: Value) -> ShaderFlags {
        let Some((access, handle)) = accessed_handle(function, pointer) else {
            return ShaderFlags::ATOMIC64_GROUPSHARED;
        };
        let mut flags = ShaderFlags::empty();
        flags.set(ShaderFlags::ATOMIC64_TYPED, access == Op::TexelPtr);
        flags.set(ShaderFlags::ATOMIC64_HEAP, function.def_inst(handle).is_none_or(|i| function[i].op != Op::Handle));
        flags
    }

    fn reads_uav(&self, function: &Function, pointer: Value) -> bool {
        let handle = accessed_handle(function, pointer).map(|(_, handle)| function.ty(handle));
        handle.and_then(|ty| self.module.types.as_handle(ty)).is_some_and(HandleType::is_writable)
    }

    fn of_image(
        &self,
        function: &Function,
        data: &InstData,
        image: HandleType,
        optional: ImageOperands,
    ) -> ShaderFlags {
        use ImageOperands as O;
        let operand = |kind| optional.position(kind, data.args.len()).map(|position| data.args[position]);
        let is_nonzero = |kind| operand(kind).is_some_and(|value| function.as_bits(value) != Some(0));
        let channels = image.element.map_or(1, |texel| self.module.types.layout_type(texel).width());
        let compares = optional.contains(O::COMPARE);

        let has_varying_offset = operand(O::OFFSET).is_some_and(|offset| function.as_constant(offset).is_none());
        let stores_sample = data.op == Op::ImageStore && optional.contains(O::SAMPLE);
        let is_advanced =
            has_varying_offset && data.op != Op::ImageGather || compares && is_nonzero(O::LOD) || stores_sample;
        let loads_formats =
            data.op == Op::ImageLoad && image.is_writable() && (channels > 1 || !self.validator_from(1));
        let mut flags = ShaderFlags::empty();
        flags.set(ShaderFlags::ADVANCED_TEXTURE_OPS, is_advanced);
        flags.set(ShaderFlags::WRITABLE_MSAA, stores_sample);
        flags.set(ShaderFlags::TYPED_UAV_LOAD_FORMATS, loads_formats);
        flags.set(ShaderFlags::TILED_RESOURCES, is_nonzero(O::MIN_LOD) && self.validator_from(8));
        flags.set(ShaderFlags::SAMPLE_CMP_GRADIENT_OR_BIAS, compares && optional.intersects(O::GRAD | O::BIAS));
        flags
    }
}

fn heap(handle: Option<HandleType>) -> ShaderFlags {
    match handle {
        Some(handle) if handle.shape.is_sampler() => ShaderFlags::SAMPLER_HEAP,
        _ => ShaderFlags::RESOURCE_HEAP,
    }
}

/// Whether DXIL has only a form of this op that takes and gives scalars.
fn is_always_scalar(data: &InstData) -> bool {
    matches!(data.imm, Imm::Image(_))
}

/// Visits the scalar types in `ty`, each array's once.
fn scalars(types: &Types, ty: Type, skip_vectors: bool, visit: &mut impl FnMut(Scalar)) {
    match types.as_aggregate(ty) {
        _ if types.leaf_count(ty) == 0 || skip_vectors && ty.is_vector() => {}
        Some(&Aggregate::Array(element, _)) => scalars(types, element, skip_vectors, visit),
        Some(Aggregate::Struct(members)) => members.iter().for_each(|&ty| scalars(types, ty, skip_vectors, visit)),
        None => ty.scalar().into_iter().for_each(visit),
    }
}

/// The handle that a pointer into a resource was made from, and the op that made it.
fn accessed_handle(function: &Function, mut pointer: Value) -> Option<(Op, Value)> {
    loop {
        let data = &function[function.def_inst(pointer)?];
        match data.op {
            Op::Access | Op::PointerCast | Op::Copy => pointer = data.args[0],
            Op::BufferPtr | Op::TexelPtr => return Some((data.op, data.args[0])),
            _ => return None,
        }
    }
}
