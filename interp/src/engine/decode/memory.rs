//! Decodes pointers and the ops that go through them.

use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{
    Access as Permission, Constant, Imm, InstData, LayoutData, Marks, Op, Pointer, Scalar, Space, Type, Value,
};

use super::contents::{Content, Moment};
use super::{Decoder, Frame, Target, Val, cells_in, is_resource};
use crate::engine::order::Scope;
use crate::engine::registers::{Slot, ZERO};
use crate::engine::steps::{Access, Action, EVERYWHERE, Leaf, Place, Slots, Step, View};
use crate::engine::traffic::{Direction, Manner};

impl Val {
    pub(super) fn view(&self) -> View {
        View {
            resource: if let Target::Resource(id) = self.target { Some(id) } else { None },
            writable: self.access != Some(Permission::Read),
            ordered: self.access == Some(Permission::RasterOrdered),
        }
    }

    /// The first slot of the variable that a pointer is known to lead into.
    fn variable(&self) -> Option<Slot> {
        if let Target::Variable { cells, .. } = &self.target { Some(cells.start) } else { None }
    }

    fn address(&self) -> Slot {
        self.slots[self.slots.len() - 1]
    }
}

/// A pointer operand.
struct Reference {
    val: Val,
    ty: Pointer,
}

impl Decoder<'_> {
    fn pointer_type(&self, ty: Type) -> Pointer {
        self.module.types.as_pointer(ty).unwrap_or(Pointer { space: Space::Local, pointee: ty, layout: None })
    }

    fn reference(&mut self, frame: &mut Frame<'_>, pointer: Value) -> Reference {
        Reference { val: self.value(frame, pointer), ty: self.pointer_type(frame.function.ty(pointer)) }
    }

    pub(super) fn memory_op(&mut self, frame: &mut Frame<'_>, data: &InstData) {
        let function = frame.function;
        let pointee = || self.pointer_type(function.ty(data.results[0])).pointee;
        let result = match data.op {
            Op::Var => self.thread_variable(pointee(), &Constant::Undef, data.marks),
            Op::GetMeshPayload => self.mesh_payload(pointee()),
            // Its reach is then no longer the variable's, so each use is checked as it runs.
            Op::PointerCast => self.settled(frame, data.args[0]),
            Op::Access => self.member_pointer(frame, data),
            Op::Load => {
                let from = self.reference(frame, data.args[0]);
                self.load(&from, data.marks)
            }
            Op::Store | Op::CopyMemory => {
                let value = if data.op == Op::Store {
                    self.value(frame, data.args[1])
                } else {
                    let from = self.reference(frame, data.args[1]);
                    self.load(&from, data.marks)
                };
                self.store_through(frame, data, data.args[0], value);
                return;
            }
            Op::Atomic | Op::CompareExchange => self.atomic(frame, data),
            Op::ExtractDynamic | Op::InsertDynamic => self.dynamic_component(frame, data),
            Op::DispatchMesh => {
                let counts = [0, 1, 2].map(|axis| self.slot(frame, data.args[axis]));
                let from = self.reference(frame, data.args[3]);
                self.program.has_barriers = true;
                self.emit(Step::Barrier(wavecheck_ir::BarrierMode::SYNC | wavecheck_ir::BarrierMode::SHARED_FENCE));
                let payload = self.load(&from, data.marks);
                let leaves =
                    self.leaves_of(from.ty, &payload.slots, 0).into_iter().map(|leaf| (leaf.scalar, leaf.slot));
                self.emit(Step::DispatchMesh { counts, payload: leaves.collect() });
                return;
            }
            op => unreachable!("{op:?} does not work on memory"),
        };
        self.define_result(frame, data, result);
    }

    fn member_pointer(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Val {
        let Reference { mut val, ty } = self.reference(frame, data.args[0]);
        let types = &self.module.types;
        let len = types.member_count(ty.pointee).unwrap_or(0);
        let known = frame.function.as_bits(data.args[1]).map(|index| index as u32).filter(|&index| index < len);
        // With no index known, the offset of member 1 is the stride.
        let index = known.unwrap_or(1);
        let offset = match ty.layout.map(|layout| types.layout_data(layout)) {
            Some(LayoutData::Struct(members)) => members[index as usize].0,
            Some(LayoutData::Array { stride, .. } | LayoutData::Num { stride, .. }) => index.saturating_mul(*stride),
            None => self.member_cells(ty.pointee, index).start as u32 * if self.is_per_group(ty.space) { 4 } else { 1 },
        };
        if known.is_some() {
            val.displacement = val.displacement.saturating_add(offset);
        } else {
            let (index, last) = (self.slot(frame, data.args[1]), val.slots.len() - 1);
            val.slots[last] = self.index(val.address(), index, offset, len);
        }
        val
    }

    fn place(&self, pointer: &Reference) -> Place {
        match &pointer.val.target {
            _ if is_resource(pointer.ty.space) => {
                Place::Buffer { handle: pointer.val.slots[0], view: pointer.val.view() }
            }
            _ if self.is_per_group(pointer.ty.space) => Place::Group,
            Target::Variable { cells, .. } => Place::Thread(cells.clone()),
            _ => Place::Thread(ZERO + 1..self.segment_of.len() as Slot),
        }
    }

    /// Pairs each scalar of a pointee with its offset from the address and the slot that holds its value.
    fn leaves_of(&mut self, pointer: Pointer, slots: &[Slot], displacement: u32) -> SmallVec<[Leaf; 4]> {
        let (mut leaves, mut cell) = (SmallVec::new(), 0);
        let mut add = |offset: u32, scalar| {
            leaves.push(Leaf { offset: offset.saturating_add(displacement), scalar, slot: slots[cell] });
            cell += cells_in(scalar) as usize;
        };
        if let Some(layout) = pointer.layout {
            self.module.types.for_each_offset(layout, 0, &mut add);
        } else {
            let (mut offset, scale) = (0, if self.is_per_group(pointer.space) { 4 } else { 1 });
            for scalar in self.scalars(pointer.pointee) {
                add(offset, scalar);
                offset += cells_in(scalar) * scale;
            }
        }
        if is_resource(pointer.space) {
            self.program.unit = leaves.iter().map(|leaf: &Leaf| leaf.scalar.bytes()).fold(self.program.unit, u32::min);
        }
        leaves
    }

    fn access(&mut self, action: Action, pointer: &Reference, slots: &[Slot], manner: Manner) {
        self.scoped_access(action, pointer, slots, manner, Scope::Device);
    }

    fn scoped_access(&mut self, action: Action, pointer: &Reference, slots: &[Slot], manner: Manner, scope: Scope) {
        let leaves = self.leaves_of(pointer.ty, slots, pointer.val.displacement);
        let access =
            Access { action, place: self.place(pointer), address: pointer.val.address(), leaves, manner, scope };
        self.emit(Step::Memory(Box::new(access)));
    }

    /// The first slot of a pointee that lies at a fixed place in the thread's registers.
    fn fixed_slots(&mut self, pointer: &Reference) -> Option<Slots> {
        let (first, count) = (pointer.val.displacement, self.cells(pointer.ty.pointee));
        let Place::Thread(cells) = self.place(pointer) else { return None };
        (pointer.val.address() == ZERO && first + count <= cells.end).then(|| (first..first + count).collect())
    }

    fn load(&mut self, from: &Reference, marks: Marks) -> Val {
        match self.fixed_slots(from) {
            Some(slots) if from.ty.space == Space::Input => {
                slots.iter().for_each(|&slot| self.segment_of[slot as usize] = EVERYWHERE);
                Val::of(slots)
            }
            Some(cells) => self.read_variable(from.val.variable(), &cells),
            None => {
                let value = Val::of(self.allocate_for(from.ty.pointee));
                self.access(Action::Load, from, &value.slots, Manner::of(marks, Direction::Load));
                value
            }
        }
    }

    fn read_variable(&mut self, variable: Option<Slot>, cells: &[Slot]) -> Val {
        let contents: SmallVec<[Content; 4]> =
            cells.iter().map(|&cell| self.contents.load(variable.unwrap_or(ZERO), cell)).collect();
        let unknown: Slots = cells
            .iter()
            .zip(&contents)
            .filter(|pair| matches!(pair.1, Content::Since(_)))
            .map(|pair| *pair.0)
            .collect();
        let mut next = self.copy(&unknown).start;
        Val::of(contents.into_iter().map(|content| match content {
            Content::Same(slot) => slot,
            Content::Since(segment) => {
                self.segment_of[next as usize] = segment;
                next += 1;
                next - 1
            }
        }))
    }

    pub(super) fn store_through(&mut self, frame: &mut Frame<'_>, data: &InstData, pointer: Value, mut value: Val) {
        let to = self.reference(frame, pointer);
        let is_precise = matches!(to.val.target, Target::Variable { precise: true, .. });
        if self.is_root(data) || is_precise && self.marks_are_roots() {
            value = self.root(value, to.ty.pointee);
        }
        let now = Moment(self.pc(), self.segment);
        if self.fixed_slots(&to).is_some() {
            self.contents.store(to.val.displacement, &value.slots, now);
            return self.merge(to.val.displacement, &value.slots);
        }
        if matches!(self.place(&to), Place::Thread(_)) {
            self.contents.clobber(to.val.variable(), now);
        }
        self.access(Action::Store, &to, &value.slots, Manner::of(data.marks, Direction::Store));
    }

    fn atomic(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Val {
        let pointer = self.reference(frame, data.args[0]);
        let op = if let Imm::Atomic(op) = data.imm { Some(op) } else { None };
        let (expected, value) = (self.slot(frame, data.args[1]), self.slot(frame, data.args[data.args.len() - 1]));
        let old = Val::of(self.allocate_for(pointer.ty.pointee));
        let is_observed = self.used[frame.id][data.results[0].as_u32() as usize];
        self.scoped_access(
            Action::Atomic { op, expected, value, is_observed },
            &pointer,
            &old.slots,
            Manner::ATOMIC,
            Scope::of(data.marks),
        );
        old
    }

    /// Adds `amount` to a buffer's counter, and gives the slot of the old value.
    pub(super) fn count(&mut self, frame: &mut Frame<'_>, data: &InstData, amount: Slot) -> Slot {
        let (handle, counter, old) = (self.value(frame, data.args[0]), self.allocate(1), self.allocate(1));
        self.emit(Step::Counter { to: counter, handle: handle.slots[0] });
        let is_observed = self.used[frame.id][data.results[0].as_u32() as usize];
        let action =
            Action::Atomic { op: Some(wavecheck_ir::AtomicOp::Add), expected: ZERO, value: amount, is_observed };
        let place = Place::Buffer { handle: counter, view: handle.view() };
        let leaves = smallvec![Leaf { offset: 0, scalar: Scalar::I32, slot: old }];
        self.emit(Step::Memory(Box::new(Access {
            action,
            place,
            address: ZERO,
            leaves,
            manner: Manner::ATOMIC,
            scope: Scope::Device,
        })));
        old
    }

    /// Goes through a variable that holds the vector.
    fn dynamic_component(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Val {
        let vector = frame.function.ty(data.args[0]);
        let scalar = vector.scalar().unwrap_or(Scalar::I32);
        let (slots, index) = (self.value(frame, data.args[0]).slots, self.slot(frame, data.args[data.args.len() - 1]));
        let cells = self.copy(&slots);
        let address = self.index(ZERO, index, cells_in(scalar), vector.width().into());
        let target = Target::Variable { cells: cells.clone(), precise: false };
        let val = Val { displacement: cells.start, target, ..Val::of([address]) };
        let component = Reference { val, ty: Pointer { space: Space::Local, pointee: scalar.into(), layout: None } };
        if data.op == Op::ExtractDynamic {
            return self.load(&component, Marks::empty());
        }
        let value = self.value(frame, data.args[1]);
        self.access(Action::Store, &component, &value.slots, Manner::default());
        Val::of(cells)
    }
}
