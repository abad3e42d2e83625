//! Variables, access chains, loads and stores.

use rspirv::spirv::{Decoration, MemoryAccess, Op as S, StorageClass};
use wavecheck_ir::{
    Args, Coherence, EntryFlags, Imm, Inst, LayoutData, Marks, Op, ResourceId, Shape, Space, Type, Value,
};

use super::body::{Body, Item};
use super::resources::Descriptors;
use super::source::Subject;
use super::{arithmetic, wave};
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
        use StorageClass::{PushConstant, StorageBuffer, Uniform, UniformConstant};
        let (class, pointee) = self.importer.source.pointer(inst.id)?;
        if matches!(class, UniformConstant | Uniform | StorageBuffer | PushConstant) {
            return self.descriptors(inst.id, pointee, None);
        }
        if let Some(payload) = self.payload.filter(|_| self.importer.payload == Some(inst.id)) {
            return Ok(Item::Value(payload));
        }
        if let Some(built_in) = self.importer.computed(inst.id) {
            return Ok(Item::Computed(built_in, None));
        }
        match self.importer.interface_block(inst.id)? {
            Some(_) => Ok(Item::Block(inst.id, None)),
            None => self.address(inst.id.into()).map(Item::Value),
        }
    }

    fn address(&mut self, subject: Subject) -> Result<Value> {
        let id = self.importer.global(subject)?;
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
            Descriptors::Combined { image, sampler } => {
                let (pair, ty) = ([self.handle(image, index), self.handle(sampler, index)], self.importer.ty(pointee)?);
                Item::Value(self.b().construct(ty, &pair))
            }
        })
    }

    fn handle(&mut self, resource: ResourceId, index: Value) -> Value {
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
            Item::Value(pointer) => Item::Value(self.b().op(Op::Access, &[pointer, index])),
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
            Item::Block(variable, None) if matches!(self.importer.interface_block(variable)?, Some((_, Some(_)))) => {
                Item::Block(variable, Some(index))
            }
            Item::Block(variable, element) => {
                let member =
                    self.func.as_bits(index).ok_or_else(|| Error::invalid("a member's index is not constant"))?;
                let global = self.address(Subject(variable, Some(member as u32)))?;
                Item::Value(element.map_or(global, |element| self.b().op(Op::Access, &[global, element])))
            }
        })
    }

    pub fn shape(&self, handle: Value) -> Option<Shape> {
        self.importer.module.types.as_handle(self.func.ty(handle)).map(|handle| handle.shape)
    }

    fn whole_buffer(&mut self, handle: Value, block: Id) -> Result<Value> {
        let (layout, zero) = (self.importer.layout(block, None)?, self.b().i32(0));
        Ok(self.b().buffer_ptr(handle, zero, zero, layout))
    }

    /// What a pointer operand stands for, a whole buffer being made into a pointer.
    fn place(&mut self, id: Id) -> Result<Item> {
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
        match item {
            Item::Value(pointer) if matches!(self.func.ty(pointer), Type::Pointer(_)) => {
                let value = self.b().load(pointer);
                self.func.def_inst(value).into_iter().for_each(|load| self.mark_access(load, marks));
                Ok(value)
            }
            Item::Value(descriptor) => Ok(descriptor),
            Item::Computed(built_in, component) => {
                let threads = self.importer.module.entry.threads;
                let b = &mut self.b();
                let whole = wave::computed(b, built_in, threads);
                Ok(match component {
                    Some(component) => arithmetic::component(b, whole, component),
                    None if ty == Type::I64 => wave::low_64(b, whole),
                    None => whole,
                })
            }
            Item::Descriptors { .. } | Item::Block(..) => {
                let members = self.members(item, ty)?.into_iter();
                let members = members.map(|(member, ty)| self.load(member, ty, marks)).collect::<Result<Args>>()?;
                Ok(self.b().typed(Op::Construct, Imm::None, &members, ty))
            }
            Item::Counter(_) | Item::Elements { .. } => Err(Error::unsupported("loading a counter or a runtime array")),
        }
    }

    fn store(&mut self, item: Item, value: Value, marks: Marks) -> Result<()> {
        match item {
            Item::Value(pointer) => {
                let store = self.b().store(pointer, value);
                self.mark_access(store, marks);
                Ok(())
            }
            Item::Block(..) => {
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
                let pointee = self.importer.ty(self.importer.source.pointer(inst.id)?.1)?;
                let variable = self.b().var(pointee);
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
                let args = self.values(&[inst.word(0)?, inst.word(5)?, inst.word(4)?])?;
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
