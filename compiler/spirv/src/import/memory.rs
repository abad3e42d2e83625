//! Variables, access chains, loads and stores.

use rspirv::spirv::{Decoration, MemoryAccess, Op as S, StorageClass};
use wavecheck_ir::{
    Args, Coherence, EntryFlags, Imm, Inst, LayoutData, Marks, Op, ResourceId, Shape, Space, Type, Value,
};

use super::body::{Body, Item};
use super::resources::Descriptors;
use super::{arithmetic, types, wave};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};

/// The most descriptors that one load may take from an array.
const MAX_LOADED_DESCRIPTORS: u32 = 4096;

/// The marks that a memory-access mask asks for, and the operands after it. An access that is not private also has
/// those that barriers carry.
fn access_marks(operands: &[u32], carried: Marks) -> (Marks, &[u32]) {
    let mask = MemoryAccess::from_bits_retain(operands.first().copied().unwrap_or(0));
    let mut marks = Marks::empty();
    marks.set(Marks::VOLATILE, mask.contains(MemoryAccess::VOLATILE));
    marks.set(Marks::AVAILABLE, mask.contains(MemoryAccess::MAKE_POINTER_AVAILABLE));
    marks.set(Marks::VISIBLE, mask.contains(MemoryAccess::MAKE_POINTER_VISIBLE));
    if mask.contains(MemoryAccess::NON_PRIVATE_POINTER) {
        marks |= carried;
    }
    let with_operand =
        MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    (marks, operands.get(1 + (mask & with_operand).bits().count_ones() as usize..).unwrap_or_default())
}

impl<'a> Body<'_, 'a> {
    /// What a module-level variable points at.
    pub fn variable(&mut self, inst: &Instruction) -> Result<Item> {
        let (class, pointee) = self.importer.source.pointer(inst.id)?;
        if types::is_of_resources(class) {
            return self.descriptors(inst.id, pointee, None);
        }
        if let Some(payload) = self.payload.filter(|_| self.importer.payload == Some(inst.id)) {
            return Ok(Item::Value(payload));
        }
        if class == StorageClass::Input && self.importer.module.entry.stage.is_of_rays() {
            return self.ray_variable(inst.id);
        }
        if let Some(built_in) = self.importer.computed(inst.id) {
            return Ok(Item::Computed(built_in, None));
        }
        if self.importer.has_parts(inst.id)? {
            self.parts_of(inst.id)
        } else {
            self.address(inst.id, &[]).map(Item::Value)
        }
    }

    /// The global for a variable, or for the part of one that `path` leads to.
    pub fn address(&mut self, variable: Id, path: &[u32]) -> Result<Value> {
        let id = self.importer.global(variable, path)?;
        let (space, ty) = (self.importer.module.globals[id].space, self.importer.module.globals[id].ty);
        Ok(self.b().global(id, space, ty))
    }

    /// A pointer to one descriptor is its handle.
    fn descriptors(&mut self, variable: Id, pointee: Id, first: Option<Value>) -> Result<Item> {
        let Some(&descriptors) = self.importer.descriptors.get(&variable) else {
            return Err(self.importer.refusal(variable));
        };
        if self.importer.descriptor_count(pointee)?.0 != pointee {
            return Ok(Item::Descriptors { variable, pointee, first });
        }
        let index = first.unwrap_or_else(|| self.b().i32(0));
        Ok(match descriptors {
            Descriptors::Plain(resource) => Item::Value(self.handle(resource, index)),
            Descriptors::CounterOf(resource) => Item::Counter(self.handle(resource, index)),
            Descriptors::Heap(ty, marks) => {
                let handle = self.b().typed(Op::HeapHandle, Imm::None, &[index], ty);
                Item::Value(self.b().mark(handle, marks))
            }
            Descriptors::HeapCounter(ty) => Item::Counter(self.b().typed(Op::HeapHandle, Imm::None, &[index], ty)),
            Descriptors::Combined { image, sampler } => {
                let (pair, ty) = ([self.handle(image, index), self.handle(sampler, index)], self.importer.ty(pointee)?);
                Item::Value(self.b().construct(ty, &pair))
            }
        })
    }

    pub fn handle(&mut self, resource: ResourceId, index: Value) -> Value {
        let ty = self.importer.module.resources[resource].ty;
        self.b().typed(Op::Handle, Imm::Resource(resource), &[index], ty)
    }

    /// The instruction that made the handle that a pointer or handle comes from.
    fn origin_of(&self, mut value: Value) -> Option<Inst> {
        loop {
            let inst = self.func.def_inst(value)?;
            match self.func[inst].op {
                Op::Handle | Op::HeapHandle => return Some(inst),
                Op::Access | Op::BufferPtr | Op::TexelPtr => value = self.func[inst].args[0],
                _ => return None,
            }
        }
    }

    pub fn mark_non_uniform(&mut self, value: Value) {
        let pair = self.func.def_inst(value).filter(|&inst| self.func[inst].op == Op::Construct);
        for part in pair.map_or_else(|| Args::from_slice(&[value]), |pair| self.func[pair].args.clone()) {
            let is_dynamic = |&handle: &Inst| self.func.as_constant(self.func[handle].args[0]).is_none();
            if let Some(handle) = self.origin_of(part).filter(is_dynamic) {
                self.func[handle].marks |= Marks::NON_UNIFORM;
            }
        }
    }

    /// Under Vulkan's memory model, a resource is held to its rules once one access to it asks for them.
    pub fn mark_access(&mut self, access: Inst, marks: Marks) {
        self.func[access].marks |= marks;
        if !self.importer.module.entry.flags.contains(EntryFlags::VULKAN_MEMORY_MODEL)
            || !marks.intersects(Marks::AVAILABLE | Marks::VISIBLE)
        {
            return;
        }
        for handle in self.func[access].args.iter().filter_map(|&arg| self.origin_of(arg)).collect::<Vec<_>>() {
            if let Imm::Resource(resource) = self.func[handle].imm {
                self.importer.module.resources[resource].coherence = Coherence::PerAccess;
            }
        }
    }

    /// Vulkan's memory model has no operand with which to share an output, so a barrier alone orders them.
    fn shared_output_marks(&self, pointer: Value) -> Marks {
        let module = &self.importer.module;
        let is_output = module.types.as_pointer(self.func.ty(pointer)).is_some_and(|it| it.space == Space::Output);
        let is_shared = is_output && module.entry.stage.shares_outputs();
        match is_shared && module.entry.flags.contains(EntryFlags::VULKAN_MEMORY_MODEL) {
            true => Marks::AVAILABLE | Marks::VISIBLE,
            false => Marks::empty(),
        }
    }

    pub fn access_chain(&mut self, inst: &Instruction) -> Result<Item> {
        let base = inst.word(0)?;
        let (mut item, (_, mut block)) = (self.item(base)?, self.importer.source.pointer(base)?);
        block = self.importer.descriptor_count(block)?.0;
        for &id in inst.from(1) {
            let (index, chooses_descriptor) = (self.index(id)?, matches!(item, Item::Descriptors { .. }));
            item = self.step(item, block, index)?;
            let non_uniform = [id, inst.id].iter().any(|&id| self.importer.source.has(id, Decoration::NonUniform));
            if let (Item::Value(handle) | Item::Counter(handle), true) = (item, chooses_descriptor && non_uniform) {
                self.mark_non_uniform(handle);
            }
        }
        Ok(item)
    }

    /// One index of an access chain. `block` is the type of the buffer, should the chain pass through one.
    fn step(&mut self, item: Item, block: Id, index: Value) -> Result<Item> {
        let zero = self.b().i32(0);
        Ok(match item {
            Item::Value(handle) if matches!(self.func.ty(handle), Type::Handle(_)) => {
                match self.importer.elements(block)? {
                    Some((layout, stride)) => Item::Elements { handle, layout, stride },
                    None => {
                        let whole = self.whole_buffer(handle, block)?;
                        self.step(Item::Value(whole), block, index)?
                    }
                }
            }
            Item::Value(pointer) | Item::Addressed { pointer, .. } => {
                Item::Value(self.b().op(Op::Access, &[pointer, index]))
            }
            Item::Elements { handle, layout, stride } => {
                let (structured, b) = (self.shape(handle) == Some(Shape::Structured), &mut self.b());
                let (element, offset) =
                    if structured { (index, zero) } else { (zero, arithmetic::scale(b, index, stride)) };
                Item::Value(b.buffer_ptr(handle, element, offset, layout))
            }
            Item::Descriptors { variable, pointee, first } => {
                let element = self.importer.source.def(pointee)?.word(0)?;
                let each = self.importer.descriptor_count(element)?.1.unwrap_or(1);
                let offset = arithmetic::scale(&mut self.b(), index, each);
                let first = first.map_or(offset, |first| self.b().op(Op::IAdd, &[first, offset]));
                self.descriptors(variable, element, Some(first))?
            }
            Item::Counter(_) => item,
            Item::Computed(built_in, _) => Item::Computed(built_in, Some(index)),
            Item::Parts(path) => self.step_into_parts(path, index)?,
        })
    }

    pub fn shape(&self, handle: Value) -> Option<Shape> {
        self.importer.module.types.as_handle(self.func.ty(handle)).map(|handle| handle.shape)
    }

    fn whole_buffer(&mut self, handle: Value, block: Id) -> Result<Value> {
        let (layout, zero) = (self.importer.layout(block, None)?, self.b().i32(0));
        Ok(self.b().buffer_ptr(handle, zero, zero, layout))
    }

    /// What a pointer operand stands for, a whole buffer or an address being made into a pointer.
    pub fn place(&mut self, id: Id) -> Result<Item> {
        if self.is_physical(id) {
            return Ok(Item::Value(self.dereference(id)?.0));
        }
        match self.item(id)? {
            Item::Value(handle) if self.shape(handle).is_some_and(Shape::is_buffer) => {
                self.whole_buffer(handle, self.importer.source.pointer(id)?.1).map(Item::Value)
            }
            item => Ok(item),
        }
    }

    /// The members of an array of descriptors or of an interface block, with their types.
    fn members(&mut self, item: Item, ty: Type) -> Result<Vec<(Item, Type)>> {
        let count = self.importer.module.types.member_count(ty).unwrap_or(0);
        if self.importer.module.types.leaf_count(ty) > MAX_LOADED_DESCRIPTORS.into() || count > MAX_LOADED_DESCRIPTORS {
            return Err(Error::limit("descriptors or interface scalars moved at once", MAX_LOADED_DESCRIPTORS));
        }
        let member = |index| {
            let (constant, member) = (self.b().i32(index), self.importer.module.types.member(ty, index));
            Ok((self.step(item, 0, constant)?, member.unwrap_or(ty)))
        };
        (0..count).map(member).collect()
    }

    fn load(&mut self, item: Item, ty: Type, marks: Marks) -> Result<Value> {
        if let Item::Parts(path) = item
            && let Some(chosen) =
                self.each_choice(path, &[ty], &mut |this, part| this.load(part, ty, marks).map(Some))?
        {
            return Ok(chosen[0]);
        }
        match item {
            Item::Value(pointer) if matches!(self.func.ty(pointer), Type::Pointer(_)) => {
                let value = self.b().load(pointer);
                let marks = marks | self.shared_output_marks(pointer) & Marks::VISIBLE;
                self.func.def_inst(value).into_iter().for_each(|load| self.mark_access(load, marks));
                Ok(value)
            }
            Item::Value(descriptor) => Ok(descriptor),
            Item::Addressed { pointer, .. } => self.load(Item::Value(pointer), ty, marks),
            Item::Computed(built_in, component) => {
                let threads = self.importer.module.entry.threads;
                let of_ray = self.ray_built_in(built_in);
                let b = &mut self.b();
                let whole = of_ray.unwrap_or_else(|| wave::computed(b, built_in, threads));
                Ok(match component {
                    Some(component) => arithmetic::component(b, whole, component),
                    None if ty == Type::I64 => wave::low_64(b, whole),
                    None => whole,
                })
            }
            Item::Descriptors { .. } | Item::Parts(_) => {
                let members = self.members(item, ty)?.into_iter();
                let members = members.map(|(member, ty)| self.load(member, ty, marks)).collect::<Result<Args>>()?;
                Ok(self.b().typed(Op::Construct, Imm::None, &members, ty))
            }
            Item::Counter(_) | Item::Elements { .. } => Err(Error::unsupported("loading a counter or a runtime array")),
        }
    }

    fn store(&mut self, item: Item, value: Value, marks: Marks) -> Result<()> {
        if let Item::Parts(path) = item
            && self.each_choice(path, &[], &mut |this, part| this.store(part, value, marks).map(|()| None))?.is_some()
        {
            return Ok(());
        }
        match item {
            Item::Value(pointer) => {
                let store = self.b().store(pointer, value);
                self.mark_access(store, marks | self.shared_output_marks(pointer) & Marks::AVAILABLE);
                Ok(())
            }
            Item::Parts(_) => {
                (self.members(item, self.func.ty(value))?.into_iter().zip(0..)).try_for_each(|((member, _), index)| {
                    let part = self.b().extract(value, index);
                    self.store(member, part, marks)
                })
            }
            _ => Err(Error::unsupported("storing to a counter, a descriptor or a built-in input")),
        }
    }

    fn copy(&mut self, inst: &Instruction) -> Result<()> {
        let (to, from) = (self.place(inst.word(0)?)?, self.place(inst.word(1)?)?);
        let (first, rest) = access_marks(inst.from(2), self.importer.carried_by_barriers);
        let marks = first | access_marks(rest, self.importer.carried_by_barriers).0;
        match (to, from) {
            (Item::Value(to), Item::Value(from)) if matches!(self.func.ty(from), Type::Pointer(_)) => {
                let copy = self.b().effect(Op::CopyMemory, Imm::None, &[to, from]);
                self.mark_access(copy, marks);
                Ok(())
            }
            _ => {
                let ty = self.importer.ty(self.importer.source.pointer(inst.word(1)?)?.1)?;
                self.load(from, ty, Marks::empty()).and_then(|value| self.store(to, value, Marks::empty()))
            }
        }
    }

    /// `None` if the instruction is of another family; else its result, if it has one.
    pub fn memory(&mut self, inst: &Instruction<'a>) -> Result<Option<Option<Value>>> {
        Ok(Some(match inst.op {
            S::Variable => {
                let pointee = self.importer.source.pointer(inst.id)?.1;
                let ty = self.importer.ty(pointee)?;
                let variable = self.b().var(ty);
                self.make_queries(variable, pointee)?;
                for initial in self.values(inst.from(1))? {
                    self.b().store(variable, initial);
                }
                Some(variable)
            }
            S::Load => {
                let (place, ty) = (self.place(inst.word(0)?)?, self.importer.ty(inst.ty)?);
                Some(self.load(
                    place,
                    ty,
                    access_marks(inst.from(1), self.importer.carried_by_barriers & Marks::VISIBLE).0,
                )?)
            }
            S::Store => {
                let (place, value) = (self.place(inst.word(0)?)?, self.operand(inst, 1)?);
                self.store(
                    place,
                    value,
                    access_marks(inst.from(2), self.importer.carried_by_barriers & Marks::AVAILABLE).0,
                )
                .map(|()| None)?
            }
            S::CopyMemory => self.copy(inst).map(|()| None)?,
            S::ImageWrite => self.image_write(inst).map(|()| None)?,
            S::ArrayLength => Some(self.array_length(inst)?),
            S::ImageTexelPointer => {
                let (place, texel) = (self.item(inst.word(0)?)?, self.importer.source.pointer(inst.id)?.1);
                let (image, texel) = (self.load(place, Type::I32, Marks::empty())?, self.importer.ty(texel)?);
                let (at, ty) =
                    (self.texel_coordinate(image, inst.word(1)?)?, self.b().types.pointer(Space::Texel, texel));
                Some(self.b().typed(Op::TexelPtr, Imm::None, &[image, at], ty))
            }
            S::ControlBarrier => self.barrier(Some(inst.word(0)?), inst.word(1)?, inst.word(2)?).map(|()| None)?,
            S::MemoryBarrier => self.barrier(None, inst.word(0)?, inst.word(1)?).map(|()| None)?,
            S::AtomicCompareExchange => {
                self.release(inst)?;
                let Item::Value(pointer) = self.place(inst.word(0)?)? else {
                    return Err(Error::unsupported("a compare-exchange on a counter"));
                };
                let args = [pointer, self.operand(inst, 5)?, self.operand(inst, 4)?];
                let (old, scope) = (self.b().op(Op::CompareExchange, &args), self.importer.scope_marks(inst.word(1)?));
                Some(self.b().mark(old, scope))
            }
            _ => return self.atomic(inst),
        }))
    }

    fn array_length(&mut self, inst: &Instruction) -> Result<Value> {
        let handle = self.operand(inst, 0)?;
        let size = self.b().op(Op::BufferSize, &[handle]);
        if self.shape(handle) == Some(Shape::Structured) {
            return Ok(size);
        }
        let block = self.importer.layout(self.importer.source.pointer(inst.word(0)?)?.1, None)?;
        let types = &self.importer.module.types;
        if let LayoutData::Struct(members) = types.layout_data(block)
            && let Some(&(offset, array)) = members.last()
            && let LayoutData::Array { stride: stride @ 1.., .. } = *types.layout_data(array)
        {
            let b = &mut self.b();
            let (offset, stride) = (b.i32(offset), b.i32(stride));
            let end = b.op(Op::UMax, &[size, offset]);
            let bytes = b.op(Op::ISub, &[end, offset]);
            return Ok(b.op(Op::UDiv, &[bytes, stride]));
        }
        Err(inst.invalid("needs a block that ends in a runtime array"))
    }
}
