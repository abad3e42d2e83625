//! Memory at 64-bit addresses, which is reached scalar by scalar through physical pointers.

use rspirv::spirv::{Capability, MemoryAccess, Op as S, StorageClass};
use wavecheck_ir::{Binding, Coherence, Marks, Scalar, Type};

use super::buffer::stored;
use super::function::Body;
use super::place::{Index, Place, Root};
use crate::binary::Id;

impl Body<'_, '_> {
    /// A pointer to the scalar that lies `further` bytes past a place, if that is at an address.
    pub fn physical_pointer(&mut self, place: &Place, further: u32, ty: Type) -> Option<Id> {
        let Root::Address(halves) = place.root else { return None };
        let halves = halves.map(|half| self.index_id(half));
        let offset = self.add(place.offset?.0, Index::Const(further));
        let w = &mut self.e.w;
        w.need(Capability::PhysicalStorageBufferAddresses);
        match ty.scalar()?.bytes() {
            1 => w.need(Capability::StorageBuffer8BitAccess),
            2 => w.need(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        let pair = w.op(S::CompositeConstruct, Type::Num(Scalar::I32, 2), &halves);
        let base = w.op(S::Bitcast, Type::I64, &[pair]);
        let offset = match offset {
            Index::Const(bytes) => w.splat(Type::I64, bytes.into()),
            Index::Dynamic(bytes) => w.convert(bytes, Type::I32, Type::I64),
        };
        let address = w.op(S::IAdd, Type::I64, &[base, offset]);
        let pointee = w.ty(ty);
        let pointer = w.pointer(StorageClass::PhysicalStorageBuffer, pointee);
        Some(w.raw(S::ConvertUToPtr, pointer, &[address]))
    }

    /// There is no variable to call coherent, so then each access is volatile.
    fn physical_access(&self, scalar: Scalar, marks: Marks) -> [u32; 2] {
        let mut resources = self.e.module.resources.values();
        let is_coherent = resources.any(|it| it.binding == Binding::Addresses && it.coherence != Coherence::Group);
        let mut mask = MemoryAccess::ALIGNED;
        mask.set(MemoryAccess::VOLATILE, is_coherent || marks.contains(Marks::VOLATILE));
        [mask.bits(), scalar.bytes()]
    }

    pub fn load_physical(&mut self, place: &Place, further: u32, scalar: Scalar, marks: Marks) -> Option<Id> {
        let held = stored(scalar.into());
        let pointer = self.physical_pointer(place, further, held)?;
        let [mask, alignment] = self.physical_access(scalar, marks);
        let value = self.e.w.op(S::Load, held, &[pointer, mask, alignment]);
        Some(self.e.w.convert(value, held, scalar.into()))
    }

    /// `None` if the place is not at an address.
    pub fn store_physical(
        &mut self,
        place: &Place,
        further: u32,
        (scalar, value): (Scalar, Id),
        marks: Marks,
    ) -> Option<()> {
        let held = stored(scalar.into());
        let pointer = self.physical_pointer(place, further, held)?;
        let [mask, alignment] = self.physical_access(scalar, marks);
        let value = self.e.w.convert(value, scalar.into(), held);
        self.e.w.effect(S::Store, &[pointer, value, mask, alignment]);
        Some(())
    }
}
