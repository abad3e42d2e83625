//! The variables that stand for resources.
//!
//! A buffer is declared with its own type when every pointer into it finds a part of that type. Otherwise it is an
//! array of words, with further variables on the same binding for narrower or wider accesses.

use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, Op as S, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    Access, Binding, Coherence, HandleType, Imm, Layout, LayoutData, Module, Op, ResourceId, Scalar, Shape, Type,
    Types, VulkanBinding,
};

use super::Emitter;
use super::buffer::{self, LaidOut};
use crate::binary::Id;
use crate::tables::{self, to_spirv};

/// The most that a constant buffer holds, taken for one whose size is not known.
const CONSTANT_BUFFER_BYTES: u32 = 65536;

/// One way to see a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    /// As its handle type says.
    Own,
    /// A buffer as an array of these. A uniform buffer's elements are vectors of four.
    Units(Scalar),
    Counter,
}

/// A variable, and the type of each descriptor in it.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub variable: Id,
    pub class: StorageClass,
    pub descriptor: Id,
    pub is_array: bool,
}

#[derive(Default)]
pub(super) struct Resources {
    pub laid_out: LaidOut,
    /// The resources that a handle of each type may be of.
    candidates: FxHashMap<Type, Vec<ResourceId>>,
    /// The buffer types that are seen as units.
    untyped: FxHashSet<Type>,
    /// The image types that atomics use, and which so need a format.
    atomic: FxHashSet<Type>,
    declared: FxHashMap<(ResourceId, View), Declared>,
    blocks: FxHashMap<(Type, View), Id>,
}

fn has_descriptor(class: StorageClass) -> bool {
    !matches!(class, StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR)
}

fn has_own_type(types: &Types, handle: HandleType) -> bool {
    match (handle.shape, handle.element) {
        (Shape::Structured, Some(element)) => buffer::element_alignment(types, element, handle.stride).is_some(),
        (Shape::Constant, Some(block)) => {
            matches!(types.layout_data(block), LayoutData::Struct(_)) && buffer::alignment(types, block).is_some()
        }
        _ => false,
    }
}

/// The component type of the texels that Vulkan reads and writes.
pub(super) fn sampled_scalar(types: &Types, image: HandleType) -> Scalar {
    match image.element.map(|texel| types.layout_type(texel)) {
        Some(Type::I64) => Scalar::I64,
        Some(Type::Num(Scalar::F16 | Scalar::F32, _)) | None => Scalar::F32,
        Some(_) => Scalar::I32,
    }
}

impl Resources {
    pub fn new(module: &Module) -> Self {
        let (mut this, mut used, types) = (Self::default(), FxHashSet::default(), &module.types);
        let mut casts = false;
        for function in module.functions.values() {
            function.walk(function.body, &mut |inst| {
                let data = &function[inst];
                match (data.op, &data.imm) {
                    (_, &Imm::Resource(id)) => _ = used.insert(id),
                    (Op::TexelPtr, _) => _ = this.atomic.insert(function.ty(data.args[0])),
                    // A buffer of floats must be seen as words to compare them.
                    (Op::CompareExchange, _) => casts |= function.ty(data.results[0]).is_float(),
                    (Op::PointerCast, _) => {
                        casts |= types.as_pointer(function.ty(data.args[0])).is_some_and(|from| from.layout.is_some());
                    }
                    (Op::BufferPtr, _) => {
                        let handle = function.ty(data.args[0]);
                        let wanted = types.as_pointer(function.ty(data.results[0])).and_then(|pointer| pointer.layout);
                        let offset = function.as_bits(data.args[2]);
                        if path(types, handle, offset, wanted).is_none() {
                            this.untyped.insert(handle);
                        }
                    }
                    _ => {}
                }
            });
        }
        for (id, resource) in module.resources.iter() {
            this.candidates.entry(resource.ty).or_default().extend(used.contains(&id).then_some(id));
            if casts || !types.as_handle(resource.ty).is_some_and(|handle| has_own_type(types, handle)) {
                this.untyped.insert(resource.ty);
            }
        }
        this
    }

    pub fn candidates(&self, handle: Type) -> Vec<ResourceId> {
        self.candidates.get(&handle).cloned().unwrap_or_default()
    }

    /// Whether the code takes a handle of a raster-ordered resource.
    pub fn has_ordered(&self, types: &Types) -> bool {
        let is_ordered = |ty| types.as_handle(ty).is_some_and(|handle| handle.access == Access::RasterOrdered);
        self.candidates.iter().any(|(&ty, used)| is_ordered(ty) && !used.is_empty())
    }

    pub fn is_typed(&self, handle: Type) -> bool {
        !self.untyped.contains(&handle)
    }
}

/// The indices that lead from a buffer's declared element to what a `buffer_ptr` points at.
pub(super) fn path(types: &Types, handle: Type, offset: Option<u64>, wanted: Option<Layout>) -> Option<Vec<u32>> {
    buffer::locate(types, types.as_handle(handle)?.element?, offset? as u32, wanted?)
}

impl Emitter<'_> {
    pub(super) fn class(&self, id: ResourceId) -> StorageClass {
        let resource = &self.module.resources[id];
        match (resource.binding, self.w.types.as_handle(resource.ty).map(|handle| handle.shape)) {
            (Binding::PushConstants, _) => StorageClass::PushConstant,
            (Binding::ShaderRecord, _) => StorageClass::ShaderRecordBufferKHR,
            (_, Some(Shape::Constant)) => StorageClass::Uniform,
            (_, Some(Shape::Structured | Shape::Raw)) => StorageClass::StorageBuffer,
            _ => StorageClass::UniformConstant,
        }
    }

    pub(super) fn resource(&mut self, id: ResourceId, view: View) -> Declared {
        if let Some(&declared) = self.resources.declared.get(&(id, view)) {
            return declared;
        }
        let (resource, class) = (&self.module.resources[id], self.class(id));
        let descriptor = match self.w.types.as_handle(resource.ty) {
            Some(handle) if handle.shape.is_buffer() && handle.shape != Shape::Addressed => {
                self.block(resource.ty, handle, view, class)
            }
            Some(handle) if handle.shape.is_image() => self.image_type(resource.ty, handle),
            Some(handle) if handle.shape.is_sampler() => self.w.declare(S::TypeSampler, &[]),
            Some(handle) if handle.shape == Shape::Scene => self.w.declare(S::TypeAccelerationStructureKHR, &[]),
            _ => self.w.refuse(format!("the kind of resource that `{}` is", resource.name)),
        };
        let pointee = match resource.count {
            Some(1) => descriptor,
            Some(count) => {
                let count = self.w.uint(count);
                self.w.declare(S::TypeArray, &[descriptor, count])
            }
            None => {
                self.w.need(Capability::RuntimeDescriptorArray);
                self.w.declare(S::TypeRuntimeArray, &[descriptor])
            }
        };
        let variable = self.w.variable(class, pointee, None);
        let prefix = if view == View::Counter { tables::COUNTER_PREFIX } else { "" };
        self.w.name(variable, &format!("{prefix}{}", resource.name));
        if has_descriptor(class) {
            self.decorate_descriptor(variable, id, view);
        }
        let declared = Declared { variable, class, descriptor, is_array: resource.count != Some(1) };
        self.resources.declared.insert((id, view), declared);
        declared
    }

    fn decorate_descriptor(&mut self, variable: Id, id: ResourceId, view: View) {
        let resource = &self.module.resources[id];
        let VulkanBinding { set, binding, .. } = self.bindings.of(resource);
        let binding = if view == View::Counter { self.bindings.counter_of(resource) } else { binding };
        if self.w.types.as_handle(resource.ty).is_some_and(|handle| handle.shape.is_subpass()) {
            let mut claims = resource.claims.verbatim.iter();
            if let Some(index) = claims.find_map(|claim| claim.strip_prefix("InputAttachmentIndex ")?.parse().ok()) {
                self.w.decorate(variable, Decoration::InputAttachmentIndex, &[index]);
            }
        }
        self.w.decorate(variable, Decoration::DescriptorSet, &[set]);
        self.w.decorate(variable, Decoration::Binding, &[binding]);
        match resource.coherence {
            Coherence::Group => {}
            // Making every access available and visible keeps any promise that some of them made.
            Coherence::Coherent | Coherence::PerAccess => self.w.decorate(variable, Decoration::Coherent, &[]),
            // Consumers differ on whether the first implies the second.
            Coherence::Volatile => {
                [Decoration::Volatile, Decoration::Coherent]
                    .into_iter()
                    .for_each(|it| self.w.decorate(variable, it, &[]));
            }
        }
        for unit in [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64] {
            if let (View::Units(_), Some(other)) = (view, self.resources.declared.get(&(id, View::Units(unit)))) {
                [other.variable, variable].into_iter().for_each(|each| self.w.decorate(each, Decoration::Aliased, &[]));
            }
        }
    }

    fn block(&mut self, ty: Type, handle: HandleType, view: View, class: StorageClass) -> Id {
        let types = &mut self.w.types;
        let mut array = |element, len, stride| vec![(0, types.layout(LayoutData::Array { element, len, stride }))];
        let (members, kind) = match (view, handle.element) {
            (View::Own, Some(element)) if handle.shape == Shape::Structured => {
                (array(element, 0, handle.stride), "StructuredBuffer")
            }
            (View::Own, Some(block)) => match types.layout_data(block) {
                LayoutData::Struct(members) => (members.to_vec(), "ConstantBuffer"),
                _ => (vec![(0, block)], "ConstantBuffer"),
            },
            (View::Units(unit), _) => {
                let bytes = if handle.stride == 0 { CONSTANT_BUFFER_BYTES } else { handle.stride };
                let width = if class == StorageClass::Uniform { 4 } else { 1 };
                let (element, stride) = (types.packed(unit, width), unit.bytes() * u32::from(width));
                let len = if class == StorageClass::StorageBuffer { 0 } else { bytes.div_ceil(stride) };
                let kind = if len == 0 { "ByteAddressBuffer" } else { "ConstantBuffer" };
                (vec![(0, types.layout(LayoutData::Array { element, len, stride }))], kind)
            }
            _ => (vec![(0, types.packed(Scalar::I32, 1))], "ACSBuffer.counter"),
        };
        members.iter().for_each(|member| self.need_storage(member.1, class));
        if let Some(&block) = self.resources.blocks.get(&(ty, view)).filter(|_| has_descriptor(class)) {
            return block;
        }
        let block = self.resources.laid_out.structure(&mut self.w, &members);
        self.w.name(block, &format!("type.{}{kind}", if handle.is_writable() { "RW" } else { "" }));
        self.w.decorate(block, Decoration::Block, &[]);
        if class == StorageClass::StorageBuffer && !handle.is_writable() {
            self.w.decorate_member(block, 0, Decoration::NonWritable, &[]);
        }
        if has_descriptor(class) {
            self.resources.blocks.insert((ty, view), block);
        }
        block
    }

    /// Scalars narrower than a word need a capability for each storage class.
    fn need_storage(&mut self, layout: Layout, class: StorageClass) {
        use Capability::*;
        match self.w.types.layout_data(layout).clone() {
            LayoutData::Num { scalar, .. } => self.w.need(match (scalar.bytes(), class) {
                (1, StorageClass::StorageBuffer | StorageClass::ShaderRecordBufferKHR) => StorageBuffer8BitAccess,
                (1, StorageClass::Uniform) => UniformAndStorageBuffer8BitAccess,
                (1, _) => StoragePushConstant8,
                (2, StorageClass::StorageBuffer | StorageClass::ShaderRecordBufferKHR) => StorageBuffer16BitAccess,
                (2, StorageClass::Uniform) => UniformAndStorageBuffer16BitAccess,
                (2, _) => StoragePushConstant16,
                _ => Shader,
            }),
            LayoutData::Array { element, .. } => self.need_storage(element, class),
            LayoutData::Struct(members) => members.iter().for_each(|member| self.need_storage(member.1, class)),
        }
    }

    fn image_type(&mut self, ty: Type, image: HandleType) -> Id {
        let (dim, arrayed, multisampled) = to_spirv(tables::SHAPES, image.shape).unwrap_or((Dim::Dim2D, false, false));
        let (scalar, storage) = (sampled_scalar(&self.w.types, image), image.is_writable());
        let needs = [
            (dim == Dim::Dim1D, if storage { Capability::Image1D } else { Capability::Sampled1D }),
            (dim == Dim::DimBuffer, if storage { Capability::ImageBuffer } else { Capability::SampledBuffer }),
            (
                dim == Dim::DimCube && arrayed,
                if storage { Capability::ImageCubeArray } else { Capability::SampledCubeArray },
            ),
            (image.shape.is_subpass(), Capability::InputAttachment),
            (storage && multisampled, Capability::StorageImageMultisample),
            (storage && multisampled && arrayed, Capability::ImageMSArray),
            (scalar == Scalar::I64, Capability::Int64ImageEXT),
        ];
        needs.into_iter().filter(|need| need.0).for_each(|need| self.w.need(need.1));
        let format = match (self.resources.atomic.contains(&ty), scalar, self.options.signed_integers) {
            (false, ..) => ImageFormat::Unknown,
            (_, Scalar::F32, _) => ImageFormat::R32f,
            (_, Scalar::I64, true) => ImageFormat::R64i,
            (_, Scalar::I64, false) => ImageFormat::R64ui,
            (_, _, true) => ImageFormat::R32i,
            (_, _, false) => ImageFormat::R32ui,
        };
        if storage && format == ImageFormat::Unknown {
            self.w.need(Capability::StorageImageReadWithoutFormat);
            self.w.need(Capability::StorageImageWriteWithoutFormat);
        }
        let (sampled_type, depth_unknown) = (self.w.ty(scalar.into()), 2);
        let kind =
            [arrayed.into(), multisampled.into(), 1 + u32::from(storage || image.shape.is_subpass()), format as u32];
        self.w.declare(S::TypeImage, &[[sampled_type, dim as u32, depth_unknown].as_slice(), &kind].concat())
    }
}
