//! Variables, pointers and buffers. Each thread writes only its own slots.

use wavecheck_ir::{
    Access, Api, AtomicOp, BarrierMode, Binding, Coherence, Constant, Global, GlobalId, HandleType, Imm, Interface,
    Interpolation, Loc, Marks, Module, Op, Register, RegisterClass, Resource, ResourceId, Scalar, Shape, Space, Type,
    Value, VulkanBinding,
};

use super::{Generator, Known, Step};
use crate::Features;
use crate::choices::Choices;

/// Each thread has this many words of the scratch buffer.
const SCRATCH_SLOTS: u32 = 2;
/// No buffer is that long.
const FAR_SLOT: u32 = 1 << 28;
/// Each thread has this many floats of output: in a buffer, and in a render target.
const FLOAT_SLOTS: u32 = 16;
const TARGET_SLOTS: u16 = 4;

const DISTURBANCES: &[Step] = &[
    |g| g.access_memory(),
    |g| g.own_word().and_then(|word| g.write(word)),
    |g| g.atomic(),
    |g| g.exchange(),
    |g| g.call(),
    |g| g.branch(),
];

/// Steps that give a value, of which only some could be taken later instead.
const MOVABLE: &[Step] = &[
    |g| g.access_memory(),
    |g| g.own_word().and_then(|word| g.read(word)),
    |g| g.atomic(),
    |g| g.split_float(),
    |g| g.table_op(true),
];

/// Where results go.
#[derive(Clone, Copy)]
enum Outputs {
    /// Both of `scratch` name the same buffer.
    Buffers {
        checksum: ResourceId,
        floats: ResourceId,
        scratch: [ResourceId; 2],
        shared: GlobalId,
    },
    Targets {
        checksum: GlobalId,
        floats: GlobalId,
        index: GlobalId,
    },
}

pub(super) struct Memory {
    input: ResourceId,
    private: GlobalId,
    outputs: Outputs,
    floats_used: u32,
}

fn buffer(module: &mut Module, name: &str, scalar: Scalar, access: Access, coherence: Coherence) -> ResourceId {
    let element = Some(module.types.packed(scalar, 1));
    let ty = module.types.handle(HandleType { element, stride: 4, ..HandleType::new(Shape::Structured, access) });
    let (index, class) =
        (module.resources.len() as u32, if access == Access::Read { RegisterClass::T } else { RegisterClass::U });
    let vulkan = Some(VulkanBinding { set: 0, binding: index, counter: None });
    let binding = Binding::Descriptor { register: Some(Register { class, index, space: 0 }), vulkan };
    module.resources.push(Resource {
        name: name.into(),
        ty,
        binding,
        count: Some(1),
        coherence,
        claims: Default::default(),
    })
}

fn global(module: &mut Module, name: &str, space: Space, ty: Type, interface: Option<Interface>) -> GlobalId {
    let initial = if space == Space::Private { Constant::Splat(5) } else { Constant::Undef };
    module.globals.push(Global {
        name: name.into(),
        space,
        ty,
        initial,
        marks: Marks::empty(),
        interface,
        loc: Loc::default(),
    })
}

impl Memory {
    pub fn declare(module: &mut Module, features: Features, choose: &mut Choices) -> Self {
        let input = buffer(module, "In", Scalar::I32, Access::Read, Coherence::Group);
        let table = module.types.array(Type::I32, 3);
        let private = global(module, "table", Space::Private, table, None);
        let outputs = if module.entry.stage.has_groups() {
            let coherence = match features.contains(Features::MEMORY_MODEL) {
                true => Coherence::PerAccess,
                false => choose.pick(&[Coherence::Group, Coherence::Coherent, Coherence::Volatile]),
            };
            let words = module.types.array(Type::I32, module.entry.threads[0]);
            let scratch = buffer(module, "Scratch", Scalar::I32, Access::ReadWrite, coherence);
            let twin = Resource { name: "Twin".into(), ..module.resources[scratch].clone() };
            let has_twin = features.contains(Features::ALIASED_RESOURCES) && module.target.api == Api::Vulkan;
            Outputs::Buffers {
                scratch: [scratch, if has_twin { module.resources.push(twin) } else { scratch }],
                checksum: buffer(module, "Result", Scalar::I32, Access::ReadWrite, Coherence::Group),
                floats: buffer(
                    module,
                    "Floats",
                    Scalar::F32,
                    Access::ReadWrite,
                    choose.pick(&[Coherence::Group, coherence]),
                ),
                shared: global(module, "shared", Space::Shared, words, None),
            }
        } else {
            let element = |semantic: &str, index, interpolation| {
                Some(Interface {
                    semantic: semantic.into(),
                    index,
                    location: Some(index),
                    interpolation,
                    ..Interface::default()
                })
            };
            let target = |index| element("SV_TARGET", index, Interpolation::default());
            Outputs::Targets {
                checksum: global(module, "result", Space::Output, Type::I32, target(0)),
                floats: global(module, "floats", Space::Output, Type::Num(Scalar::F32, TARGET_SLOTS), target(1)),
                index: global(module, "index", Space::Input, Type::I32, element("INDEX", 0, Interpolation::Flat)),
            }
        };
        Self { input, private, outputs, floats_used: 0 }
    }
}

impl Generator<'_, '_> {
    fn address(&mut self, id: GlobalId) -> Value {
        let Global { space, ty, .. } = self.module.globals[id];
        self.build().global(id, space, ty)
    }

    fn element(&mut self, buffer: ResourceId, index: Value) -> Value {
        let zero = self.build().i32(0);
        self.element_of(buffer, zero, index)
    }

    fn element_of(&mut self, buffer: ResourceId, descriptor: Value, index: Value) -> Value {
        let ty = self.module.resources[buffer].ty;
        let layout = self.module.types.as_handle(ty).and_then(|handle| handle.element).expect("a structured buffer");
        let mut builder = self.build();
        let zero = builder.i32(0);
        let handle = builder.typed(Op::Handle, Imm::Resource(buffer), &[descriptor], ty);
        builder.buffer_ptr(handle, index, zero, layout)
    }

    /// Slot `slot` of the `slots` that `thread` has in `buffer`.
    fn slot(&mut self, buffer: ResourceId, thread: Value, slots: u32, slot: u32) -> Value {
        let first = self.with_constant(Op::IMul, thread, slots.into());
        let index = self.with_constant(Op::IAdd, first, slot.into());
        self.element(buffer, index)
    }

    pub(super) fn read_inputs(&mut self) {
        match self.memory.outputs {
            Outputs::Buffers { shared, .. } => {
                self.tid = self.build().op(Op::GroupIndex, &[]);
                let (words, tid) = (self.address(shared), self.tid);
                let own = self.build().op(Op::Access, &[words, tid]);
                self.build().store(own, tid);
            }
            Outputs::Targets { index, floats, .. } => {
                let (index, floats) = (self.address(index), self.address(floats));
                let (any, zero) = (self.load(index), self.build().float(Type::Num(Scalar::F32, TARGET_SLOTS), 0.0));
                self.build().store(floats, zero);
                self.tid = self.with_constant(Op::And, any, 31);
            }
        }
        self.checksum = self.tid;
        let (uniform, tid) = (self.uniform_input(), self.tid);
        let own = self.element(self.memory.input, tid);
        for value in [uniform, self.load(own), tid] {
            self.offer(value);
        }
    }

    /// A word that is the same in every thread.
    pub(super) fn uniform_input(&mut self) -> Value {
        let index = self.build().i32(64);
        let pointer = self.element(self.memory.input, index);
        self.load(pointer)
    }

    /// A pointer into the descriptor of the input buffer at `index`, which has only one.
    pub(super) fn input_at_descriptor(&mut self, index: Value) -> Value {
        let zero = self.build().i32(0);
        self.element_of(self.memory.input, index, zero)
    }

    /// A store, which keeps the branch around it from becoming a select.
    pub(super) fn leave_trace(&mut self) {
        match self.own_word() {
            Some(word) => _ = self.write(word),
            None => self.stir_table(),
        }
    }

    pub(super) fn output_checksum(&mut self) {
        let pointer = match self.memory.outputs {
            Outputs::Buffers { checksum, .. } => self.element(checksum, self.tid),
            Outputs::Targets { checksum, .. } => self.address(checksum),
        };
        let checksum = self.checksum;
        self.build().store(pointer, checksum);
    }

    pub(super) fn output_float(&mut self, mut value: Value) {
        if self.ty(value) != Type::F32 {
            value = self.build().convert(Op::FConvert, value, Scalar::F32);
        }
        self.memory.floats_used += 1;
        let used = self.memory.floats_used;
        let pointer = match self.memory.outputs {
            Outputs::Buffers { floats, .. } => self.slot(floats, self.tid, FLOAT_SLOTS, used % FLOAT_SLOTS),
            Outputs::Targets { floats, .. } => {
                let all = self.address(floats);
                self.build().field(all, used % u32::from(TARGET_SLOTS))
            }
        };
        self.build().store(pointer, value);
    }

    pub(super) fn load(&mut self, pointer: Value) -> Value {
        self.build().load(pointer)
    }

    /// One of a few aggregates of integers, so that the same ones keep meeting.
    pub(super) fn aggregate_type(&mut self) -> Type {
        let types = &mut self.module.types;
        let (pair, three) = (Type::Num(Scalar::I32, 2), types.array(Type::I32, 3));
        let inner = types.structure(&[Type::I32, pair]);
        self.choose.pick(&[
            three,
            three,
            inner,
            types.structure(&[Type::I32; 3]),
            types.structure(&[three, inner]),
            types.array(inner, 2),
        ])
    }

    pub(super) fn local_pointer_type(&mut self) -> Type {
        let pointee = if self.choose.percent(60) {
            let any = self.any_number();
            self.choose.pick(&[Type::I32, Type::Num(Scalar::I32, 2), any])
        } else {
            self.aggregate_type()
        };
        self.module.types.pointer(Space::Local, pointee)
    }

    pub(super) fn new_variable(&mut self, pointee: Type) -> Value {
        let value = self.resting(pointee);
        let pointer = self.build().var(pointee);
        self.build().store(pointer, value);
        self.offer(pointer);
        pointer
    }

    pub(super) fn variable(&mut self) -> Option<()> {
        let pointee = if self.choose.percent(60) { self.aggregate_type() } else { self.any_number() };
        self.new_variable(pointee);
        Some(())
    }

    fn pointee(&self, pointer: Value) -> Option<Type> {
        Some(self.module.types.as_pointer(self.ty(pointer))?.pointee)
    }

    /// A pointer to a member of what `pointer` points at, if that has members.
    fn descend(&mut self, pointer: Value) -> Option<Value> {
        let pointee = self.pointee(pointer).filter(|ty| ty.is_vector() || ty.scalar().is_none())?;
        let count = self.module.types.member_count(pointee)?;
        let is_struct = matches!(self.module.types.as_aggregate(pointee), Some(wavecheck_ir::Aggregate::Struct(_)));
        let index = self.choose.between(0, count - 1);
        let index =
            if !is_struct && self.choose.percent(35) { self.index_below(count) } else { self.build().i32(index) };
        Some(self.build().op(Op::Access, &[pointer, index]))
    }

    fn any_local(&mut self) -> Option<Value> {
        Some(self.take(|known| matches!(known.ty, Type::Pointer(_)))?.value)
    }

    /// A local pointer of type `ty`, often into the middle of an aggregate. Two may alias.
    pub(super) fn pointer(&mut self, ty: Type) -> Value {
        if self.choose.percent(50) {
            let aggregate = self.aggregate_type();
            self.new_variable(aggregate);
        }
        let mut candidate = self.any_local();
        while let Some(pointer) = candidate {
            if self.ty(pointer) == ty {
                return pointer;
            }
            candidate = self.descend(pointer);
        }
        let pointee = self.module.types.as_pointer(ty).map_or(Type::I32, |pointer| pointer.pointee);
        let in_array = pointee.scalar().is_some() && self.choose.percent(70);
        let whole = if in_array { self.module.types.array(pointee, self.choose.between(2, 3)) } else { pointee };
        let variable = self.new_variable(whole);
        in_array.then(|| self.descend(variable)).flatten().unwrap_or(variable)
    }

    /// A word that `thread` owns in groupshared memory or in the scratch buffer.
    pub(super) fn owned_word(&mut self, thread: Value, in_buffer: bool, slot: u32) -> Option<Value> {
        let Outputs::Buffers { scratch, shared, .. } = self.memory.outputs else { return None };
        Some(if in_buffer {
            let scratch = self.choose.pick(&scratch);
            self.slot(scratch, thread, SCRATCH_SLOTS, slot)
        } else {
            let words = self.address(shared);
            self.build().op(Op::Access, &[words, thread])
        })
    }

    pub(super) fn own_word(&mut self) -> Option<Value> {
        let (in_buffer, slot) = (self.choose.percent(65), self.choose.between(0, SCRATCH_SLOTS - 1));
        self.owned_word(self.tid, in_buffer, slot)
    }

    /// The marks that an access through `pointer` needs in order to reach other threads, and at times `volatile`.
    fn publishing(&mut self, pointer: Value, mark: Marks) -> Marks {
        let in_buffer =
            self.module.types.as_pointer(self.ty(pointer)).is_some_and(|pointer| pointer.space == Space::Buffer);
        let mut marks = if in_buffer && self.has(Features::MEMORY_MODEL) { mark } else { Marks::empty() };
        marks.set(Marks::VOLATILE, self.has(Features::VOLATILE) && self.choose.percent(40));
        marks
    }

    fn write(&mut self, pointer: Value) -> Option<()> {
        let (pointee, marks) = (self.pointee(pointer)?, self.publishing(pointer, Marks::AVAILABLE));
        let inst = if self.choose.percent(30) {
            let local = self.module.types.pointer(Space::Local, pointee);
            let source = self.pointer(local);
            self.build().effect(Op::CopyMemory, Imm::None, &[pointer, source])
        } else {
            let value = self.resting(pointee);
            self.build().store(pointer, value)
        };
        self.func()[inst].marks |= marks;
        Some(())
    }

    fn read(&mut self, pointer: Value) -> Option<()> {
        let (pointee, marks) = (self.pointee(pointer)?, self.publishing(pointer, Marks::VISIBLE));
        let (inst, result) = if self.choose.percent(30) {
            let copy = self.build().var(pointee);
            (self.build().effect(Op::CopyMemory, Imm::None, &[copy, pointer]), copy)
        } else {
            let value = self.load(pointer);
            (self.func().def_inst(value)?, value)
        };
        self.func()[inst].marks |= marks;
        // A load that nothing uses may go, unless it is volatile.
        if self.choose.percent(88) {
            self.offer(result);
        }
        Some(())
    }

    pub(super) fn access_memory(&mut self) -> Option<()> {
        let mut pointer = match self.choose.below(10) {
            0 if self.has(Features::OUT_OF_BOUNDS) => self.owned_word(self.tid, true, FAR_SLOT)?,
            0..=3 => self.own_word()?,
            4 | 5 => self.address(self.memory.private),
            _ => self.any_local()?,
        };
        while let Some(member) = self.choose.percent(65).then(|| self.descend(pointer)).flatten() {
            pointer = member;
        }
        self.read_or_write(pointer)?;
        // The same pointer again, after something that may have got at its memory by another way.
        if self.choose.percent(40) {
            self.choose.pick(DISTURBANCES)(self);
            self.read_or_write(pointer)?;
        }
        Some(())
    }

    /// Values whose only use is under a later branch, with a chance for their sources to change.
    pub(super) fn used_in_one_arm(&mut self) -> Option<()> {
        let (condition, first) = (self.resting(Type::BOOL), self.state.pool.len());
        self.choose.pick(MOVABLE)(self)?;
        let is_due = |known: &mut Known| !known.used && !matches!(known.ty, Type::Pointer(_));
        let due: Vec<Known> = self.state.pool.extract_if(first.., is_due).collect();
        self.choose.percent(40).then(|| self.choose.pick(DISTURBANCES)(self));
        self.when(condition, |g| {
            g.state.pool.extend(due);
            g.leave_trace();
        });
        Some(())
    }

    /// Three accesses to one word, the middle one through a pointer of its own.
    pub(super) fn interleave(&mut self) -> Option<()> {
        let (in_buffer, slot) = (self.choose.percent(80), self.choose.between(0, SCRATCH_SLOTS - 1));
        let slot = if self.has(Features::OUT_OF_BOUNDS) && self.choose.percent(40) { FAR_SLOT } else { slot };
        let (word, again) = (self.owned_word(self.tid, in_buffer, slot)?, self.owned_word(self.tid, in_buffer, slot)?);
        [word, again, word].into_iter().try_for_each(|pointer| self.read_or_write(pointer))
    }

    pub(super) fn read_or_write(&mut self, pointer: Value) -> Option<()> {
        if self.choose.percent(50) { self.write(pointer) } else { self.read(pointer) }
    }

    /// Changes a word of the private table.
    pub(super) fn stir_table(&mut self) {
        let table = self.address(self.memory.private);
        let index = self.choose.between(0, 2);
        let word = self.build().field(table, index);
        let old = self.load(word);
        let new = self.with_constant(Op::IAdd, old, 7);
        self.build().store(word, new);
    }

    /// Accesses the private table before and after `between`.
    pub(super) fn around_table(&mut self, between: impl FnOnce(&mut Self)) -> Option<()> {
        let table = self.address(self.memory.private);
        self.read_or_write(table)?;
        between(self);
        self.read_or_write(table)
    }

    /// A copy of an aggregate, then reads of the copy and writes to the original with nothing between them.
    pub(super) fn snapshot(&mut self) -> Option<()> {
        let ty = self.aggregate_type();
        let original = self.new_variable(ty);
        let part = self.descend(original)?;
        let (copy, value) = (self.build().var(ty), self.resting(self.pointee(part)?));
        self.build().effect(Op::CopyMemory, Imm::None, &[copy, original]);
        let seen = if self.choose.percent(50) { self.descend(copy)? } else { copy };
        let writes_first = self.choose.percent(60);
        writes_first.then(|| self.build().store(part, value));
        let loaded = self.load(seen);
        (!writes_first).then(|| self.build().store(part, value));
        self.offer(loaded);
        Some(())
    }

    pub(super) fn atomic(&mut self) -> Option<()> {
        use AtomicOp::*;
        self.has(Features::ATOMICS).then_some(())?;
        let (pointer, value, expected) = (self.own_word()?, self.resting(Type::I32), self.resting(Type::I32));
        let old = match self
            .choose
            .any(&[Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange])
            .filter(|_| self.choose.percent(85))
        {
            Some(kind) => self.build().op_with(Op::Atomic, Imm::Atomic(kind), &[pointer, value]),
            None => self.build().op(Op::CompareExchange, &[pointer, expected, value]),
        };
        self.offer(old);
        Some(())
    }

    /// One of the thread's floats in the output buffer, set to `value`.
    pub(super) fn own_float(&mut self, value: Value) -> Option<Value> {
        let Outputs::Buffers { floats, .. } = self.memory.outputs else { return None };
        self.output_float(value);
        Some(self.slot(floats, self.tid, FLOAT_SLOTS, self.memory.floats_used % FLOAT_SLOTS))
    }

    /// An atomic on one of the thread's own floats, which it has just set.
    pub(super) fn float_atomic(&mut self) -> Option<()> {
        (self.has(Features::FLOAT_ATOMICS | Features::FLOATS) && self.module.target.api == Api::Vulkan).then_some(())?;
        let (first, operand) = (self.resting(Type::F32), self.resting(Type::F32));
        let pointer = self.own_float(first)?;
        let kind = self.choose.pick(&[AtomicOp::FAdd, AtomicOp::FMin, AtomicOp::FMax]);
        let old = self.build().op_with(Op::Atomic, Imm::Atomic(kind), &[pointer, operand]);
        self.offer(old);
        Some(())
    }

    /// Each thread writes a word and, between two barriers, reads its neighbour's.
    pub(super) fn exchange(&mut self) -> Option<()> {
        (self.has(Features::BARRIERS) && self.state.converged).then_some(())?;
        let (in_buffer, slot) = (self.choose.percent(65), self.choose.between(0, SCRATCH_SLOTS - 1));
        let own = self.owned_word(self.tid, in_buffer, slot)?;
        self.write(own)?;
        let fence = if in_buffer { BarrierMode::DEVICE_FENCE } else { BarrierMode::SHARED_FENCE };
        self.build().effect(Op::Barrier, Imm::Barrier(BarrierMode::SYNC | fence), &[]);
        let next = self.with_constant(Op::IAdd, self.tid, 1);
        let neighbour = self.with_constant(Op::URem, next, self.module.entry.threads[0].into());
        let theirs = self.owned_word(neighbour, in_buffer, slot)?;
        self.read(theirs)?;
        self.build().effect(Op::Barrier, Imm::Barrier(BarrierMode::SYNC | fence), &[]);
        Some(())
    }
}
