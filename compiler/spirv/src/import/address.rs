//! Physical pointers. As a value, one is a 64-bit address. An access chain on one is an IR pointer, which keeps the
//! layout of the member that it leads to.

use rspirv::spirv::{Decoration, Op as S, StorageClass};
use wavecheck_ir::{Coherence, LayoutData, Op, Resource, Scalar, Type, Value};

use super::body::{Body, Item};
use super::source::Subject;
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::pieces::{resize, with_bits};

impl Body<'_, '_> {
    pub fn is_physical(&self, pointer: Id) -> bool {
        matches!(self.importer.source.pointer(pointer), Ok((StorageClass::PhysicalStorageBuffer, _)))
    }

    /// The IR pointer for a physical one, and the address that its access chains began at.
    pub fn dereference(&mut self, id: Id) -> Result<(Value, Value)> {
        if let Item::Addressed { pointer, base } = self.item(id)? {
            return Ok((pointer, base));
        }
        let base = self.value(id)?;
        Ok((self.pointer_at(base, self.importer.source.pointer(id)?.1)?, base))
    }

    fn pointer_at(&mut self, address: Value, pointee: Id) -> Result<Value> {
        let layout = self.importer.pointee_layout(pointee)?;
        let source = self.importer.source;
        let module = &mut self.importer.module;
        let memory =
            *self.importer.memory.get_or_insert_with(|| module.resources.push(Resource::addressed(&mut module.types)));
        // All addressed memory is one resource, so it is as coherent as its most coherent block.
        let members = 0..source.def(pointee)?.operands.len() as u32;
        let is_coherent = |member| {
            let says = |decoration| source.has(Subject(pointee, Some(member)), decoration);
            says(Decoration::Coherent) || says(Decoration::Volatile)
        };
        if members.into_iter().any(is_coherent) {
            module.resources[memory].coherence = Coherence::Coherent;
        }
        let zero = self.b().i32(0);
        let handle = self.handle(memory, zero);
        Ok(self.b().address_ptr(handle, address, layout))
    }

    /// An access chain on a physical pointer, with or without an element.
    pub fn physical_chain(&mut self, inst: &Instruction) -> Result<Item> {
        let start = inst.word(0)?;
        let has_element = matches!(inst.op, S::PtrAccessChain | S::InBoundsPtrAccessChain);
        let (mut pointer, base) = if has_element {
            let source = self.importer.source;
            let stride = source.number(source.def(start)?.ty, Decoration::ArrayStride);
            let stride = stride.ok_or_else(|| inst.invalid("needs a pointer whose type has an ArrayStride"))?;
            let address = self.value(start)?;
            let element = self.operand(inst, 1)?;
            let base = self.past_elements(address, element, stride);
            (self.pointer_at(base, source.pointer(start)?.1)?, base)
        } else {
            self.dereference(start)?
        };
        for &id in inst.from(1 + usize::from(has_element)) {
            let index = self.index(id)?;
            pointer = self.b().op(Op::Access, &[pointer, index]);
        }
        Ok(Item::Addressed { pointer, base })
    }

    fn past_elements(&mut self, address: Value, count: Value, stride: u32) -> Value {
        let b = &mut self.b();
        let count = resize(b, count, Scalar::I64, Op::SExt);
        let bytes = with_bits(b, Op::IMul, count, stride.into());
        b.op(Op::IAdd, &[address, bytes])
    }

    fn layout_behind(&self, pointer: Value) -> Result<LayoutData> {
        let types = &self.importer.module.types;
        let layout = types.as_pointer(self.func.ty(pointer)).and_then(|pointer| pointer.layout);
        let layout = layout.ok_or_else(|| Error::invalid("an access chain does not fit its physical pointer"))?;
        Ok(types.layout_data(layout).clone())
    }

    /// The address that access chains from `base` have led to.
    pub fn address_of(&mut self, mut pointer: Value, base: Value) -> Result<Value> {
        if matches!(self.layout_behind(pointer)?, LayoutData::Num { scalar, stride, .. } if stride != scalar.bytes()) {
            return Err(Error::unsupported("the address of a column of a row-major matrix"));
        }
        let mut address = base;
        while let Some(access) = self.func.def_inst(pointer).filter(|&inst| self.func[inst].op == Op::Access) {
            let index = self.func[access].args[1];
            pointer = self.func[access].args[0];
            address = match self.layout_behind(pointer)? {
                LayoutData::Num { stride, .. } | LayoutData::Array { stride, .. } => {
                    self.past_elements(address, index, stride)
                }
                LayoutData::Struct(members) => {
                    let member = self.func.as_bits(index).and_then(|index| members.get(index as usize));
                    let offset = member.ok_or_else(|| Error::invalid("a member's index is not constant"))?.0;
                    with_bits(&mut self.b(), Op::IAdd, address, offset.into())
                }
            };
        }
        Ok(address)
    }

    /// Between physical pointers and integers.
    pub fn pointer_conversion(&mut self, inst: &Instruction, ty: Type) -> Result<Option<Value>> {
        let (S::ConvertUToPtr | S::ConvertPtrToU, Type::Num(to, 1)) = (inst.op, ty) else { return Ok(None) };
        let value = self.operand(inst, 0)?;
        Ok(Some(resize(&mut self.b(), value, to, Op::ZExt)))
    }
}
