//! Barriers and atomics, with their scopes.

use rspirv::spirv::{MemorySemantics, Op as S, Scope};
use wavecheck_ir::{AtomicOp, BarrierMode, Imm, Marks, Op, Stage, Type, Value};

use super::Importer;
use super::body::{Body, Item};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::tables::{self, to_ir};

impl Importer<'_> {
    pub(super) fn scope_marks(&self, scope: Id) -> Marks {
        match self.integer(scope).ok().and_then(Scope::from_u32) {
            Some(Scope::Workgroup) => Marks::GROUP_SCOPE,
            Some(Scope::Subgroup) => Marks::WAVE_SCOPE,
            Some(Scope::Invocation) => Marks::GROUP_SCOPE | Marks::WAVE_SCOPE,
            _ => Marks::empty(),
        }
    }

    /// What any barrier or atomic of the module does for other accesses. Where it stands is not looked at.
    pub(super) fn barrier_marks(&self) -> Marks {
        let position = |inst: &Instruction| match inst.op {
            S::MemoryBarrier => Some(1),
            S::ControlBarrier | S::AtomicLoad | S::AtomicStore | S::AtomicCompareExchange => Some(2),
            S::AtomicIIncrement | S::AtomicIDecrement | S::AtomicISub => Some(2),
            op => to_ir(tables::ATOMICS, op).map(|_| 2),
        };
        let each =
            self.source.instructions.iter().filter_map(|inst| self.integer(inst.word(position(inst)?).ok()?).ok());
        let all: MemorySemantics = each.map(MemorySemantics::from_bits_retain).collect();
        let mut marks = Marks::empty();
        marks.set(Marks::AVAILABLE, all.contains(MemorySemantics::MAKE_AVAILABLE));
        marks.set(Marks::VISIBLE, all.contains(MemorySemantics::MAKE_VISIBLE));
        marks
    }
}

impl Body<'_, '_> {
    pub fn barrier(&mut self, execution: Option<Id>, memory: Id, semantics: Id) -> Result<()> {
        let semantics = MemorySemantics::from_bits_retain(self.importer.integer(semantics)?);
        let memory = Scope::from_u32(self.importer.integer(memory)?);
        let execution = execution.map(|scope| self.importer.integer(scope)).transpose()?;
        let mut mode = BarrierMode::empty();
        mode.set(BarrierMode::SYNC, execution == Some(Scope::Workgroup as u32));
        mode.set(BarrierMode::SHARED_FENCE, semantics.contains(MemorySemantics::WORKGROUP_MEMORY));
        if semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY) {
            let is_wide = matches!(memory, Some(Scope::CrossDevice | Scope::Device | Scope::QueueFamily));
            mode |= if is_wide { BarrierMode::DEVICE_FENCE } else { BarrierMode::GROUP_FENCE };
            mode.set(BarrierMode::NO_BUFFERS, !semantics.contains(MemorySemantics::UNIFORM_MEMORY));
            mode.set(BarrierMode::NO_IMAGES, !semantics.contains(MemorySemantics::IMAGE_MEMORY));
        }
        let stage = self.importer.module.entry.stage;
        if stage.shares_outputs() && semantics.contains(MemorySemantics::OUTPUT_MEMORY) {
            mode |= BarrierMode::SHARED_FENCE;
        }
        let is_of_wave = execution == Some(Scope::Subgroup as u32);
        match memory {
            Some(Scope::Invocation) => mode &= BarrierMode::SYNC,
            _ if mode.is_empty() => {}
            _ => mode.set(BarrierMode::WITHIN_WAVE, is_of_wave || memory == Some(Scope::Subgroup)),
        }
        // Here every control barrier orders the outputs, whatever it names.
        if stage == Stage::Hull && mode.contains(BarrierMode::SYNC) {
            mode |= BarrierMode::SHARED_FENCE;
        }
        if !mode.is_empty() {
            self.b().effect(Op::Barrier, Imm::Barrier(mode), &[]);
        }
        Ok(())
    }

    /// An atomic that releases other accesses is a fence and then an atomic.
    pub fn release(&mut self, atomic: &Instruction) -> Result<()> {
        let semantics = MemorySemantics::from_bits_retain(self.importer.integer(atomic.word(2)?).unwrap_or(0));
        let releasing =
            MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        if semantics.intersects(releasing) { self.barrier(None, atomic.word(1)?, atomic.word(2)?) } else { Ok(()) }
    }

    pub fn atomic(&mut self, inst: &Instruction) -> Result<Option<Option<Value>>> {
        let mut constant = |bits| self.importer.ty(inst.ty).map(|ty| self.func.splat(ty, bits));
        let (op, value) = match (inst.op, to_ir(tables::ATOMICS, inst.op)) {
            (S::AtomicLoad, _) => (None, constant(0)?),
            (S::AtomicIIncrement, _) => (Some(AtomicOp::Add), constant(1)?),
            (S::AtomicIDecrement, _) => (Some(AtomicOp::Add), constant(u64::MAX)?),
            (S::AtomicStore, _) => (Some(AtomicOp::Exchange), self.operand(inst, 3)?),
            (S::AtomicISub, _) => {
                let value = self.operand(inst, 3)?;
                let negated = match self.func.as_bits(value) {
                    Some(bits) => self.func.splat(self.func.ty(value), bits.wrapping_neg()),
                    None => self.b().op(Op::INeg, &[value]),
                };
                (Some(AtomicOp::Add), negated)
            }
            (_, Some(op)) => (Some(op), self.operand(inst, 3)?),
            _ => return Ok(None),
        };
        if !matches!(self.func.ty(value), Type::I32 | Type::I64 | Type::F32 | Type::F64) {
            return self.opaque(format!("Op{:?} on halves, shorts or bytes", inst.op), inst).map(Some);
        }
        self.release(inst)?;
        let (item, b) = (self.place(inst.word(0)?)?, &mut self.b());
        let old = match (item, op, b.func.as_bits(value)) {
            (Item::Value(pointer), Some(op), _) => b.op_with(Op::Atomic, Imm::Atomic(op), &[pointer, value]),
            (Item::Value(pointer), None, _) => b.op(Op::CompareExchange, &[pointer, value, value]),
            (Item::Counter(handle), Some(AtomicOp::Add), Some(1)) => b.op(Op::CounterIncrement, &[handle]),
            (Item::Counter(handle), Some(AtomicOp::Add), Some(0xffff_ffff)) => {
                let new = b.op(Op::CounterDecrement, &[handle]);
                b.op(Op::ISub, &[new, value])
            }
            _ => return Err(Error::unsupported("an atomic on a counter that does not step it by one")),
        };
        let scope = self.importer.scope_marks(inst.word(1)?);
        if matches!(item, Item::Value(_)) {
            self.b().mark(old, scope);
        }
        Ok(Some((inst.id != 0).then_some(old)))
    }
}
