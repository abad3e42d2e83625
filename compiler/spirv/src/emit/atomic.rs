//! Atomics, on integers and on floats.

use rspirv::spirv::{Capability, MemorySemantics, Op as S, Scope};
use wavecheck_ir::{AtomicOp, Imm, InstData, Scalar, Type};

use super::function::Body;
use super::memory::Known;
use super::place::Root;
use super::resources::View;
use crate::binary::Id;
use crate::tables::{self, to_spirv};

fn capability(op: Option<AtomicOp>, ty: Type) -> Capability {
    match (op, ty) {
        (Some(AtomicOp::FAdd), Type::F64) => Capability::AtomicFloat64AddEXT,
        (Some(AtomicOp::FAdd), _) => Capability::AtomicFloat32AddEXT,
        (Some(AtomicOp::FMin | AtomicOp::FMax), Type::F64) => Capability::AtomicFloat64MinMaxEXT,
        (Some(AtomicOp::FMin | AtomicOp::FMax), _) => Capability::AtomicFloat32MinMaxEXT,
        (_, Type::I64) => Capability::Int64Atomics,
        _ => Capability::Shader,
    }
}

impl Body<'_, '_> {
    /// The pointer for an atomic, and its pointee: `wanted` where the memory is seen as bytes, if it can be.
    fn atomic_pointer(&mut self, known: &Known, ty: Type, wanted: Scalar) -> (Id, Type) {
        if let Some(pointer) = self.physical_pointer(&known.place, 0, wanted.into()) {
            return (pointer, wanted.into());
        }
        let (held, view, steps) = match known.place.offset {
            None => (ty, View::Own, Vec::new()),
            Some(_) => {
                let (unit, steps, _) = self.unit(known, 0, wanted);
                (unit.into(), View::Units(unit), steps)
            }
        };
        let pointee = self.e.w.ty(held);
        (self.pointer(known, view, &steps, pointee), held)
    }

    pub fn atomic(&mut self, data: &InstData, known: &Known, values: &[Id], ty: Type) -> Id {
        let op = if let Imm::Atomic(op) = data.imm { Some(op) } else { None };
        let scalar = ty.scalar().unwrap_or(Scalar::I32);
        let on_floats = op.is_some_and(AtomicOp::is_float);
        let wanted = if on_floats { scalar } else { Scalar::int(scalar.bits()).unwrap_or(scalar) };
        let (pointer, held) = self.atomic_pointer(known, ty, wanted);
        let is_same_size = held.scalar().is_some_and(|held| held.bits() == scalar.bits());
        if !is_same_size || held.is_float() != on_floats && op != Some(AtomicOp::Exchange) {
            return self.e.w.refuse("this atomic on an image or on groupshared memory of another type");
        }
        self.e.w.need(capability(op, held));
        let scope = if matches!(known.place.root, Root::Global(_)) { Scope::Workgroup } else { Scope::Device };
        let relaxed = self.e.w.uint(MemorySemantics::RELAXED.bits());
        let mut operands = vec![pointer, self.e.w.uint(scope as u32), relaxed];
        operands.extend(op.is_none().then_some(relaxed));
        operands.extend(values.iter().rev().map(|&value| self.reinterpret(value, ty, held)));
        let op = op.and_then(|op| to_spirv(tables::ATOMICS, op));
        let old = self.e.w.op(op.unwrap_or(S::AtomicCompareExchange), held, &operands);
        self.reinterpret(old, held, ty)
    }
}
