//! Pointers, loads and stores.

use rspirv::spirv::{Capability, Decoration, MemoryAccess, MemorySemantics, Op as S, Scope, StorageClass};
use wavecheck_ir::{
    Aggregate, InstData, Layout, LayoutData, Marks, Op, Pointer, ResourceId, Scalar, Shape, Space, Type,
};

use super::Vulkan;
use super::buffer::{copies_logically, stored};
use super::function::Body;
use super::place::{Handle, Index, Place, Root};
use super::resources::{self, View};
use super::writer::{Ids, MAX_WIDTH};
use crate::binary::Id;

const WORD_PAIR: Type = Type::Num(Scalar::I32, 2);

fn volatile(marks: Marks) -> Option<u32> {
    marks.contains(Marks::VOLATILE).then_some(MemoryAccess::VOLATILE.bits())
}

/// A place that is neither chosen at run time nor in a resource that is.
pub(super) struct Known {
    pub place: Place,
    resource: Option<ResourceId>,
    marks: Marks,
}

impl Body<'_, '_> {
    fn pointer_type(&self, ty: Type) -> Pointer {
        self.e.w.types.as_pointer(ty).unwrap_or(Pointer { space: Space::Local, pointee: ty, layout: None })
    }

    /// The place that an instruction gives, if it is one that makes pointers.
    pub fn address(&mut self, data: &InstData) -> Option<Place> {
        let ty = self.func.ty(*data.results.first()?);
        let Pointer { pointee, layout, .. } = self.e.w.types.as_pointer(ty)?;
        Some(match data.op {
            Op::Var => self.local(pointee),
            Op::GetMeshPayload => Root::Payload(pointee).into(),
            Op::BufferPtr => self.buffer_place(data, layout)?,
            Op::TexelPtr => {
                let (image, at, mut steps) = (self.handle(data.args[0]), self.id(data.args[1]), Vec::new());
                self.e.w.flatten(at, self.func.ty(data.args[1]), &mut steps);
                Place { steps: steps.iter().map(|step| Index::Dynamic(step.0)).collect(), ..Root::Texel(image).into() }
            }
            Op::Access | Op::PointerCast => {
                let (base, from) = (self.place(data.args[0]), self.pointer_type(self.func.ty(data.args[0])));
                let index = data.args.get(1).map(|&index| self.index(index));
                if !matches!(base.root, Root::Chosen(..)) {
                    return Some(self.derive(base, from, index));
                }
                let words = self.each_place(&base, Some(ty), &mut |this, base| {
                    let place = this.derive(base, from, index);
                    this.encode_place(place, ty)
                });
                Root::Chosen(words, ty).into()
            }
            _ => return None,
        })
    }

    fn buffer_place(&mut self, data: &InstData, layout: Option<Layout>) -> Option<Place> {
        let (handle, element) = (self.handle(data.args[0]), self.index(data.args[1]));
        let (kind, mut place) = (self.e.w.types.as_handle(handle.ty)?, Place::from(Root::Buffer(handle)));
        if kind.shape == Shape::Addressed {
            place.root = Root::Address([self.index(data.args[2]), element]);
            place.offset = Some((Index::Const(0), None));
        } else if self.e.resources.is_typed(handle.ty) {
            let path = resources::path(&self.e.w.types, handle.ty, self.func.as_bits(data.args[2]), layout)?;
            place.steps.extend([Index::Const(0), element].into_iter().filter(|_| kind.shape == Shape::Structured));
            place.steps.extend(path.into_iter().map(Index::Const));
        } else {
            let start =
                if kind.shape == Shape::Structured { self.times(element, kind.stride) } else { Index::Const(0) };
            let offset = self.index(data.args[2]);
            place.offset = Some((self.add(start, offset), None));
        }
        Some(place)
    }

    /// A member of what `place` points at, or with no index the same place seen as bytes.
    fn derive(&mut self, mut place: Place, from: Pointer, index: Option<Index>) -> Place {
        match (place.offset, index) {
            (None, Some(index)) => place.steps.push(index),
            (None, None) => place.offset = Some((Index::Const(0), Some(from.pointee))),
            (Some(_), None) => {}
            (Some((offset, base)), Some(index)) => {
                let layout = from.layout.unwrap_or_else(|| self.packed(from.pointee));
                let further = match (self.e.w.types.layout_data(layout), index) {
                    (LayoutData::Struct(members), Index::Const(index)) => Index::Const(members[index as usize].0),
                    (&(LayoutData::Num { stride, .. } | LayoutData::Array { stride, .. }), _) => {
                        self.times(index, stride)
                    }
                    _ => index,
                };
                place.offset = Some((self.add(offset, further), base));
            }
        }
        place
    }

    /// The layout that memory other than a buffer has to a `pointer_cast`.
    fn packed(&mut self, ty: Type) -> Layout {
        let data = match self.e.w.types.as_aggregate(ty).cloned() {
            None => return self.e.w.types.packed(ty.scalar().unwrap_or(Scalar::I32), ty.width()),
            Some(Aggregate::Array(element, len)) => {
                let element = self.packed(element);
                LayoutData::Array { element, len, stride: self.e.w.types.extent(element) }
            }
            Some(Aggregate::Struct(members)) => {
                let mut end = 0;
                let members = members.iter().map(|&member| {
                    let (offset, layout) = (end, self.packed(member));
                    end += self.e.w.types.extent(layout);
                    (offset, layout)
                });
                LayoutData::Struct(members.collect())
            }
        };
        self.e.w.types.layout(data)
    }

    fn each_known(
        &mut self,
        place: &Place,
        marks: Marks,
        result: Option<Type>,
        visit: &mut dyn FnMut(&mut Self, Known) -> Id,
    ) -> Id {
        self.each_place(place, result, &mut |this, place| match place.root {
            Root::Buffer(handle) | Root::Texel(handle) => this.each_resource(handle, result, &mut |this, resource| {
                visit(this, Known { place: place.clone(), resource: Some(resource), marks })
            }),
            _ => visit(this, Known { place, resource: None, marks }),
        })
    }

    pub fn mark_non_uniform(&mut self, id: Id, handle: Handle, resource: ResourceId) {
        use Capability::*;
        let is_array = self.e.module.resources[resource].count != Some(1);
        let Some(kind) = self.e.w.types.as_handle(handle.ty).filter(|_| handle.non_uniform && is_array) else { return };
        self.e.w.need(ShaderNonUniform);
        self.e.w.need(match (kind.shape, kind.is_writable()) {
            (Shape::Scene, _) => ShaderNonUniform,
            (Shape::Subpass | Shape::SubpassMs, _) => InputAttachmentArrayNonUniformIndexing,
            (Shape::Constant, _) => UniformBufferArrayNonUniformIndexing,
            (Shape::Structured | Shape::Raw, _) => StorageBufferArrayNonUniformIndexing,
            (Shape::TypedBuffer, false) => UniformTexelBufferArrayNonUniformIndexing,
            (Shape::TypedBuffer, true) => StorageTexelBufferArrayNonUniformIndexing,
            (_, false) => SampledImageArrayNonUniformIndexing,
            (_, true) => StorageImageArrayNonUniformIndexing,
        });
        self.e.w.decorate(id, Decoration::NonUniform, &[]);
    }

    pub fn chain(&mut self, (base, class): (Id, StorageClass), steps: &[Index], pointee: Id) -> Id {
        if steps.is_empty() {
            return base;
        }
        let operands: Ids = [base].into_iter().chain(steps.iter().map(|&step| self.index_id(step))).collect();
        let ty = self.e.w.pointer(class, pointee);
        self.e.w.raw(S::AccessChain, ty, &operands)
    }

    /// A pointer to one descriptor of a resource, or by `steps` into its block.
    pub fn descriptor_chain(
        &mut self,
        handle: Handle,
        resource: ResourceId,
        view: View,
        steps: &[Index],
        pointee: Id,
    ) -> Id {
        let declared = self.e.resource(resource, view);
        let steps: Vec<Index> =
            declared.is_array.then_some(handle.index).into_iter().chain(steps.iter().copied()).collect();
        let pointer = self.chain((declared.variable, declared.class), &steps, pointee);
        self.mark_non_uniform(pointer, handle, resource);
        pointer
    }

    /// A pointer to where the steps of a place lead, and then `further`.
    pub fn pointer(&mut self, known: &Known, view: View, further: &[Index], pointee: Id) -> Id {
        let steps = [&known.place.steps, further].concat();
        let base = match (known.place.root, known.resource) {
            (Root::Local(id, _), _) => (id, StorageClass::Function),
            (Root::Global(global), _) if self.e.variables.spread.contains_key(&global) => {
                return self.e.w.refuse("a cast of a pointer to this input or output");
            }
            (Root::Global(global), _) => self.e.global(global),
            (Root::Payload(ty), _) => (self.e.payload(ty), StorageClass::TaskPayloadWorkgroupEXT),
            (Root::Buffer(handle), Some(resource)) => {
                return self.descriptor_chain(handle, resource, view, &steps, pointee);
            }
            (Root::Texel(handle), Some(resource)) => {
                let image = self.e.resource(resource, View::Own).descriptor;
                let image = self.descriptor_chain(handle, resource, View::Own, &[], image);
                let mut parts = Ids::from_iter(steps.iter().map(|&step| self.index_id(step))).into_iter();
                let w = &mut self.e.w;
                let at = w.gather(Type::Num(Scalar::I32, steps.len() as u16), &mut |_, _| parts.next().unwrap_or(0));
                let (ty, sample) = (w.pointer(StorageClass::Image, pointee), w.int(0));
                let pointer = w.raw(S::ImageTexelPointer, ty, &[image, at, sample]);
                self.mark_non_uniform(pointer, handle, resource);
                return pointer;
            }
            _ => unreachable!("a known place is a variable or a resource"),
        };
        self.chain(base, &steps, pointee)
    }

    fn read(&mut self, known: &Known, view: View, further: &[Index], ty: Id) -> Id {
        let operands: Ids = [self.pointer(known, view, further, ty)].into_iter().chain(volatile(known.marks)).collect();
        self.e.w.raw(S::Load, ty, &operands)
    }

    fn write(&mut self, known: &Known, view: View, further: &[Index], ty: Id, value: Id) {
        let pointer = self.pointer(known, view, further, ty);
        self.e.w.effect(S::Store, &Ids::from_iter([pointer, value].into_iter().chain(volatile(known.marks))));
    }

    /// `ty` is the pointer's type.
    pub fn load(&mut self, place: &Place, ty: Type, marks: Marks) -> Id {
        let pointer = self.pointer_type(ty);
        self.each_known(place, marks, Some(pointer.pointee), &mut |this, known| match (
            known.place.offset,
            pointer.layout,
        ) {
            (Some(_), _) => {
                let scalars = this.scalars(pointer).into_iter();
                let mut leaves =
                    Vec::from_iter(scalars.map(|(at, scalar)| this.load_scalar(&known, at, scalar))).into_iter();
                this.e.w.gather(pointer.pointee, &mut |_, _| leaves.next().unwrap_or(0))
            }
            (None, Some(layout)) => this.load_laid_out(&known, &mut Vec::new(), layout),
            (None, None) => {
                if let Some(spread) = this.spread(&known.place) {
                    return this.load_spread(spread, &known.place.steps, pointer.pointee);
                }
                let ty = this.e.w.ty(pointer.pointee);
                this.read(&known, View::Own, &[], ty)
            }
        })
    }

    pub fn store(&mut self, place: &Place, ty: Type, value: Id, marks: Marks) {
        let pointer = self.pointer_type(ty);
        self.each_known(place, marks, None, &mut |this, known| {
            match (known.place.offset, pointer.layout) {
                (Some(_), _) => {
                    let mut leaves = Vec::new();
                    this.e.w.flatten(value, pointer.pointee, &mut leaves);
                    for ((at, scalar), (leaf, _)) in this.scalars(pointer).into_iter().zip(leaves) {
                        this.store_scalar(&known, at, scalar, leaf);
                    }
                }
                (None, Some(layout)) => this.store_laid_out(&known, &mut Vec::new(), layout, value),
                (None, None) => match this.spread(&known.place) {
                    Some(spread) => this.store_spread(spread, &known.place.steps, pointer.pointee, value),
                    None => {
                        let ty = this.e.w.ty(pointer.pointee);
                        this.write(&known, View::Own, &[], ty, value);
                    }
                },
            }
            0
        });
    }

    /// The layouts of the members of a value that must be moved one at a time, or `None` if it can be moved whole.
    fn parts(&mut self, layout: Layout) -> Option<Vec<Layout>> {
        let types = &mut self.e.w.types;
        match types.layout_data(layout).clone() {
            LayoutData::Num { width: ..=MAX_WIDTH, .. } => None,
            _ if self.e.options.target > Vulkan::V1_1 && copies_logically(types, layout) => None,
            LayoutData::Num { scalar, width, .. } => Some(vec![types.packed(scalar, 1); width.into()]),
            LayoutData::Array { element, len, .. } => Some(vec![element; len as usize]),
            LayoutData::Struct(members) => Some(members.iter().map(|member| member.1).collect()),
        }
    }

    fn load_laid_out(&mut self, known: &Known, path: &mut Vec<Index>, layout: Layout) -> Id {
        let ty = self.e.w.types.layout_type(layout);
        let Some(parts) = self.parts(layout) else {
            let laid_out = self.laid_out(known, path, layout);
            let value = self.read(known, View::Own, path, laid_out);
            let w = &mut self.e.w;
            return if laid_out == w.ty(stored(ty)) {
                w.convert(value, stored(ty), ty)
            } else {
                w.op(S::CopyLogical, ty, &[value])
            };
        };
        let mut members = Ids::new();
        for (part, index) in parts.into_iter().zip(0..) {
            path.push(Index::Const(index));
            members.push(self.load_laid_out(known, path, part));
            path.pop();
        }
        self.e.w.op(S::CompositeConstruct, ty, &members)
    }

    /// A constant buffer's block has a type of its own.
    fn laid_out(&mut self, known: &Known, path: &[Index], layout: Layout) -> Id {
        match known.resource {
            Some(resource) if known.place.steps.is_empty() && path.is_empty() => {
                self.e.resource(resource, View::Own).descriptor
            }
            _ => self.e.resources.laid_out.ty(&mut self.e.w, layout),
        }
    }

    fn store_laid_out(&mut self, known: &Known, path: &mut Vec<Index>, layout: Layout, value: Id) {
        let ty = self.e.w.types.layout_type(layout);
        let Some(parts) = self.parts(layout) else {
            let (laid_out, w) = (self.laid_out(known, path, layout), &mut self.e.w);
            let value = if laid_out == w.ty(stored(ty)) {
                w.convert(value, ty, stored(ty))
            } else {
                w.raw(S::CopyLogical, laid_out, &[value])
            };
            return self.write(known, View::Own, path, laid_out, value);
        };
        for ((part, (member, _)), index) in parts.into_iter().zip(self.e.w.members(value, ty)).zip(0..) {
            path.push(Index::Const(index));
            self.store_laid_out(known, path, part, member);
            path.pop();
        }
    }

    fn scalars(&mut self, pointer: Pointer) -> Vec<(u32, Scalar)> {
        let (layout, mut scalars) = (pointer.layout.unwrap_or_else(|| self.packed(pointer.pointee)), Vec::new());
        self.e.w.types.for_each_offset(layout, 0, &mut |at, scalar| scalars.push((at, scalar)));
        scalars
    }

    /// For memory seen as bytes: the unit that holds the byte `at` further in, the steps to it, and that byte's offset.
    /// A storage buffer has units of any size.
    pub fn unit(&mut self, known: &Known, at: u32, wanted: Scalar) -> (Scalar, Vec<Index>, Index) {
        let (offset, base) = known.place.offset.unwrap_or((Index::Const(0), None));
        let offset = self.add(offset, Index::Const(at));
        let Some(mut ty) = base else {
            let class = known.resource.map(|resource| self.e.class(resource));
            let unit = if class == Some(StorageClass::StorageBuffer) { wanted } else { Scalar::I32 };
            let index = self.over(offset, unit.bytes());
            let rest = if class == Some(StorageClass::Uniform) {
                vec![self.over(index, 4), self.modulo(index, 4)]
            } else {
                vec![index]
            };
            return (unit, [vec![Index::Const(0)], rest].concat(), offset);
        };
        let (mut steps, mut within) = (Vec::new(), offset);
        while let Some(member) = self.e.w.types.member(ty, 0) {
            if matches!(self.e.w.types.as_aggregate(ty), Some(Aggregate::Struct(_))) {
                self.e.w.refuse("a cast of a pointer to a struct");
            }
            let layout = self.packed(member);
            let size = self.e.w.types.extent(layout);
            steps.push(self.over(within, size));
            (ty, within) = (member, self.modulo(within, size));
        }
        (ty.scalar().unwrap_or(Scalar::I32), steps, offset)
    }

    pub fn reinterpret(&mut self, value: Id, from: Type, to: Type) -> Id {
        let w = &mut self.e.w;
        let value = w.convert(value, from, stored(from));
        let value = if stored(from) == stored(to) { value } else { w.op(S::Bitcast, stored(to), &[value]) };
        w.convert(value, stored(to), to)
    }

    fn load_scalar(&mut self, known: &Known, at: u32, scalar: Scalar) -> Id {
        if let Some(value) = self.load_physical(&known.place, at, scalar, known.marks) {
            return value;
        }
        let bits = Scalar::int(8 * scalar.bytes()).unwrap_or(Scalar::I32);
        let (unit, steps, offset) = self.unit(known, at, bits.min(Scalar::I32));
        if unit.bytes() < scalar.bytes() {
            let halves = [0, 4].map(|half| self.load_scalar(known, at + half, Scalar::I32));
            let pair = self.e.w.op(S::CompositeConstruct, WORD_PAIR, &halves);
            return self.reinterpret(pair, WORD_PAIR, scalar.into());
        }
        let ty = self.e.w.ty(unit.into());
        let value = self.read(known, View::Units(unit), &steps, ty);
        if unit.bytes() == scalar.bytes() {
            return self.reinterpret(value, unit.into(), scalar.into());
        }
        let (whole, within) =
            (Type::from(Scalar::int(8 * unit.bytes()).unwrap_or(unit)), self.modulo(offset, unit.bytes()));
        let shift = self.times(within, 8);
        let operands = [self.reinterpret(value, unit.into(), whole), self.index_id(shift)];
        let shifted = self.e.w.op(S::ShiftRightLogical, whole, &operands);
        let narrow = self.e.w.convert(shifted, whole, bits.into());
        self.reinterpret(narrow, bits.into(), scalar.into())
    }

    fn store_scalar(&mut self, known: &Known, at: u32, scalar: Scalar, value: Id) {
        if self.store_physical(&known.place, at, (scalar, value), known.marks).is_some() {
            return;
        }
        let bits = Scalar::int(8 * scalar.bytes()).unwrap_or(Scalar::I32);
        let (unit, steps, _) = self.unit(known, at, bits.min(Scalar::I32));
        if unit.bytes() == scalar.bytes() {
            let (value, ty) = (self.reinterpret(value, scalar.into(), unit.into()), self.e.w.ty(unit.into()));
            self.write(known, View::Units(unit), &steps, ty, value);
        } else if (unit.bytes(), scalar.bytes()) == (4, 8) {
            let pair = self.reinterpret(value, scalar.into(), WORD_PAIR);
            for ((half, _), further) in self.e.w.members(pair, WORD_PAIR).into_iter().zip([0, 4]) {
                self.store_scalar(known, at + further, Scalar::I32, half);
            }
        } else {
            self.e.w.refuse("a store to part of a scalar");
        }
    }

    pub fn memory(&mut self, data: &InstData) -> Option<Id> {
        let first = *data.args.first()?;
        let ty = self.func.ty(first);
        Some(match data.op {
            Op::Load => {
                let place = self.place(first);
                self.load(&place, ty, data.marks)
            }
            Op::Store => {
                let (place, value) = (self.place(first), self.id(data.args[1]));
                self.store(&place, ty, value, data.marks);
                0
            }
            Op::CopyMemory => {
                let (to, from) = (self.place(first), self.place(data.args[1]));
                let value = self.load(&from, self.func.ty(data.args[1]), data.marks);
                self.store(&to, ty, value, data.marks);
                0
            }
            Op::Atomic | Op::CompareExchange => {
                let (place, values, ty) = (self.place(first), self.all_ids(&data.args[1..]), self.pointee(first));
                self.each_known(&place, data.marks, Some(ty), &mut |this, known| this.atomic(data, &known, &values, ty))
            }
            Op::BufferSize | Op::CounterIncrement | Op::CounterDecrement => {
                let handle = self.handle(first);
                self.each_resource(handle, Some(Type::I32), &mut |this, resource| match data.op {
                    Op::BufferSize => this.buffer_size(handle, resource),
                    _ => this.count(handle, resource, data.op == Op::CounterIncrement),
                })
            }
            _ => return None,
        })
    }

    fn buffer_size(&mut self, handle: Handle, resource: ResourceId) -> Id {
        let Some(kind) = self.e.w.types.as_handle(handle.ty) else { return 0 };
        if kind.shape == Shape::Constant {
            return self.e.w.int(kind.stride);
        }
        let view = if self.e.resources.is_typed(handle.ty) { View::Own } else { View::Units(Scalar::I32) };
        let block = self.e.resource(resource, view).descriptor;
        let block = self.descriptor_chain(handle, resource, view, &[], block);
        let mut size = Index::Dynamic(self.e.w.unsigned_op(S::ArrayLength, Type::I32, &[block, 0]));
        if view != View::Own {
            size = self.times(size, 4);
            size = self.over(size, if kind.shape == Shape::Structured { kind.stride } else { 1 });
        }
        self.index_id(size)
    }

    fn count(&mut self, handle: Handle, resource: ResourceId, up: bool) -> Id {
        let ty = self.e.w.ty(Type::I32);
        let counter = self.descriptor_chain(handle, resource, View::Counter, &[Index::Const(0)], ty);
        let w = &mut self.e.w;
        let operands = [counter, w.uint(Scope::Device as u32), w.uint(MemorySemantics::RELAXED.bits()), w.int(1)];
        let old = w.raw(if up { S::AtomicIAdd } else { S::AtomicISub }, ty, &operands);
        if up { old } else { w.raw(S::ISub, ty, &[old, operands[3]]) }
    }
}
