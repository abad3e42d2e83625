//! Writes the [`Tape`] of one thread as it runs.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavecheck_ir::{ImageOperands, Op, Scalar};

use super::Machine;
use crate::engine::registers::{Slot, ZERO};
use crate::engine::steps::{Access, Action, ImageStep, Label, Pc, Place, Repack, Step, WaveStep};
use crate::engine::{Cell, Formula, NodeId, Program, Role, Source, Tape, Visit};
use crate::image::{Component, ImageDesc};
use crate::inputs::{BufferIndex, Descriptor};

/// The rest of a longer run is not recorded.
const MAX_NODES: usize = 1 << 16;

pub(super) struct Recorder {
    tape: Tape,
    /// The node in each slot; [`Tape::ZERO`] where no input has a part.
    slots: Vec<NodeId>,
    inputs: FxHashMap<Source, NodeId>,
    /// What the thread stored, by buffer and offset.
    stored: FxHashMap<(BufferIndex, u64), NodeId>,
    /// What it last stored in each array of group memory, by the array's offset.
    shared: FxHashMap<u32, NodeId>,
    /// The visits to branches that still guard the thread, each with the steps that it guards.
    guards: Vec<(u32, Range<Pc>)>,
    arrived: Vec<bool>,
    has_started: bool,
    is_complete: bool,
}

/// The recorder at one step.
struct Pen<'r, 'a> {
    recorder: &'r mut Recorder,
    machine: &'r Machine<'a>,
    pc: Pc,
    lane: usize,
}

impl Recorder {
    pub fn new(program: &Program) -> Self {
        let (tape, inputs, stored, shared, guards) = Default::default();
        let (slots, arrived) = (vec![Tape::ZERO; program.slots], vec![false; program.segments]);
        Self { tape, slots, inputs, stored, shared, guards, arrived, has_started: false, is_complete: false }
    }

    pub fn finish(mut self, program: &Program) -> Tape {
        let outputs = program.outputs.iter().flat_map(|port| port.slots()).filter(|_| self.is_complete);
        self.tape.written.extend(outputs.filter_map(|slot| self.slots.get(slot as usize)));
        self.tape
    }

    /// Records the operands of the step that the thread is about to run.
    pub fn before(&mut self, machine: &Machine, pc: Pc, lane: usize) {
        if self.tape.nodes.len() < MAX_NODES {
            Pen { recorder: self, machine, pc, lane }.operands();
        }
    }

    /// Records the results of the step that it has just run.
    pub fn after(&mut self, machine: &Machine, pc: Pc, lane: usize) {
        if self.tape.nodes.len() < MAX_NODES {
            Pen { recorder: self, machine, pc, lane }.results();
        }
    }

    fn note_written(&mut self, slot: Slot) {
        self.tape.written.extend(self.is_complete.then(|| self.slots[slot as usize]));
    }

    fn guard(&self) -> Option<u32> {
        self.guards.last().map(|guard| guard.0)
    }
}

impl Pen<'_, '_> {
    fn tape(&mut self) -> &mut Tape {
        &mut self.recorder.tape
    }

    fn cell(&self, slot: Slot, scalar: Scalar) -> Cell {
        if slot == ZERO { Cell::default() } else { self.machine.batch.registers.get(slot, scalar, self.lane) }
    }

    /// The node that explains a slot. One that has other bits was left by a step that the tape only half follows.
    fn known(&self, slot: Slot, scalar: Scalar) -> Option<NodeId> {
        let node = Some(self.recorder.slots[slot as usize]).filter(|&node| node != Tape::ZERO)?;
        (self.recorder.tape.value(node).bits == self.cell(slot, scalar).bits).then_some(node)
    }

    /// The nodes of some operands, if an input has a part in any.
    fn nodes<const N: usize>(&mut self, slots: [Slot; N], scalar: Scalar) -> Option<[NodeId; N]> {
        let known = slots.map(|slot| self.known(slot, scalar));
        (self.recorder.is_complete || known.iter().any(Option::is_some)).then(|| {
            std::array::from_fn(|at| match (known[at], self.cell(slots[at], scalar)) {
                (Some(node), _) => node,
                (None, zero) if zero == Cell::default() => Tape::ZERO,
                (None, value) => self.tape().push(Formula::Fixed, scalar, value),
            })
        })
    }

    fn define(&mut self, slot: Slot, scalar: Scalar, formula: Option<Formula>) {
        let value = self.cell(slot, scalar);
        self.recorder.slots[slot as usize] =
            formula.map_or(Tape::ZERO, |formula| self.tape().push(formula, scalar, value));
        let (pc, Recorder { tape, slots, .. }) = (self.pc, &mut *self.recorder);
        let is_own = |visit: &&mut Visit| visit.step == pc && visit.result == Tape::ZERO;
        if let (Some(visit), Some(Formula::Apply(..) | Formula::Select(_))) =
            (tape.visits.last_mut().filter(is_own), formula)
        {
            visit.result = slots[slot as usize];
        }
    }

    fn input(&mut self, source: Source, scalar: Scalar, bits: u64) -> NodeId {
        let Recorder { inputs, tape, .. } = self.recorder;
        *inputs.entry(source).or_insert_with(|| tape.push(Formula::Input(source), scalar, Cell::clean(bits)))
    }

    fn define_input(&mut self, slot: Slot, scalar: Scalar, source: Source) {
        self.recorder.slots[slot as usize] = self.input(source, scalar, self.cell(slot, scalar).bits);
    }

    fn visit(&mut self, role: Role, scalar: Scalar, slots: [Slot; 2], limit: Option<u64>) -> Option<u32> {
        let mut operands = self.nodes(slots, scalar)?;
        if let Some(limit) = limit {
            operands[1] = self.tape().constant(scalar, limit);
        }
        let visit = Visit {
            step: self.pc,
            role,
            scalar,
            operands,
            result: Tape::ZERO,
            guard: self.recorder.guard(),
            leaves: false,
        };
        self.tape().visits.push(visit);
        Some(self.tape().visits.len() as u32 - 1)
    }

    fn start(&mut self) {
        let program = self.machine.program;
        self.recorder.is_complete = self.machine.settings.trace;
        for port in &program.inputs {
            for (index, slot) in (0..).zip(port.slots()) {
                self.define_input(slot, port.scalar, Source::StageInput { global: port.global, index });
            }
        }
        for builtin in program.builtins.iter().filter(|it| matches!(it.op, Op::GroupId | Op::DispatchThreadId)) {
            let size = if builtin.op == Op::GroupId { 1 } else { program.entry.threads[builtin.axis].into() };
            let id = self.cell(builtin.slot, Scalar::I32).bits;
            let group = self.input(Source::Group(builtin.axis as u8), Scalar::I32, id / size);
            let first = self.tape().apply_constant(Op::IMul, Scalar::I32, group, size);
            self.recorder.slots[builtin.slot as usize] =
                self.tape().apply_constant(Op::IAdd, Scalar::I32, first, id % size);
        }
    }

    fn operands(&mut self) {
        if !std::mem::replace(&mut self.recorder.has_started, true) {
            self.start();
        }
        let step = &self.machine.program.steps[self.pc as usize];
        if let Step::Begin { segment, .. } = *step {
            let recorder = &mut *self.recorder;
            while recorder.guards.pop_if(|guard| !guard.1.contains(&self.pc)).is_some() {}
            if !std::mem::replace(&mut recorder.arrived[segment as usize], true) {
                recorder.tape.arrivals.push((segment, recorder.guard()));
            }
        }
        let Some((role, scalar, slots)) = step.role() else { return };
        let Some(visit) = self.visit(role, scalar, slots, self.machine.limit(step, self.lane)) else { return };
        if let Step::If { label, .. } | Step::Switch { label, .. } = *step {
            self.guard_with(visit, label);
        }
    }

    fn guard_with(&mut self, visit: u32, label: Label) {
        let program = self.machine.program;
        self.tape().visits[visit as usize].leaves = program.constructs[label as usize].leaks;
        self.recorder.guards.push((visit, program.rejoining(label).steps()));
    }

    fn results(&mut self) {
        match self.machine.program.steps[self.pc as usize] {
            Step::Int { to, a, b, arith } | Step::Float { to, a, b, arith } => {
                let operands = self.nodes([a, b, ZERO], arith.from);
                self.define(to, arith.to, operands.map(|operands| Formula::Apply(arith, operands)));
            }
            Step::Map { to, args, arith } => {
                let operands = self.nodes(args, arith.from);
                self.define(to, arith.to, operands.map(|operands| Formula::Apply(arith, operands)));
            }
            Step::Select { to, args } => {
                let operands = self.nodes(args, Scalar::I32);
                self.define(to, Scalar::I32, operands.map(Formula::Select));
            }
            Step::Copy { to, from, count } | Step::Merge { to, from, count } => {
                self.recorder.slots.copy_within(from as usize..(from + count) as usize, to as usize);
            }
            Step::Fill { to, count, .. } => self.recorder.slots[to as usize..(to + count) as usize].fill(Tape::ZERO),
            Step::Index { to, base, index, stride, .. } => {
                self.recorder.slots[to as usize] =
                    self.nodes([base, index], Scalar::I32).map_or(Tape::ZERO, |[base, index]| {
                        let offset = self.tape().apply_constant(Op::IMul, Scalar::I32, index, stride.into());
                        self.tape().apply(Op::IAdd, [Scalar::I32; 2], [base, offset])
                    });
            }
            Step::Locate { to, low, .. } => {
                let start = self.cell(low, Scalar::I32).bits.wrapping_sub(self.cell(to + 1, Scalar::I32).bits);
                self.recorder.slots[to as usize + 1] = self
                    .known(low, Scalar::I32)
                    .map_or(Tape::ZERO, |low| self.tape().apply_constant(Op::ISub, Scalar::I32, low, start));
            }
            Step::SpecConstant { to, scalar, id, .. } => self.define_input(to, scalar, Source::SpecConstant(id)),
            Step::Repack(ref repack) => self.repack(repack),
            Step::Memory(ref access) => self.access(access),
            Step::Image(ref image) => self.image(image),
            Step::Wave(ref wave) => self.wave(wave),
            _ => {}
        }
    }

    fn repack(&mut self, Repack { from: (from, sources), to: (to, targets) }: &Repack) {
        let piece = from.bits().min(to.bits()) as usize;
        let [per_source, per_target] = [from, to].map(|scalar| scalar.bits() as usize / piece);
        let wide = Scalar::I64;
        for (index, &target) in targets.iter().enumerate() {
            let mut whole = Tape::ZERO;
            for (shift, at) in (index * per_target..).take(per_target).enumerate() {
                let Some([source]) = self.nodes([sources[at / per_source]], *from) else { continue };
                let tape = self.tape();
                let low = tape.apply_constant(Op::LShr, wide, source, (at % per_source * piece) as u64);
                let part = tape.apply_constant(Op::And, wide, low, u64::MAX >> (64 - piece));
                let placed = tape.apply_constant(Op::Shl, wide, part, (shift * piece) as u64);
                whole = tape.apply(Op::Or, [wide; 2], [whole, placed]);
            }
            self.recorder.slots[target as usize] = whole;
        }
    }

    fn access(&mut self, access: &Access) {
        let address = self.cell(access.address, Scalar::I32).bits;
        for leaf in &access.leaves {
            let (offset, slot) = (address + u64::from(leaf.offset), leaf.slot as usize);
            let buffer = match access.place {
                Place::Buffer { handle, .. } => self.machine.buffer_behind(handle, self.lane),
                _ => None,
            };
            let recorder = &mut *self.recorder;
            let own = recorder.slots[slot];
            match (&access.place, access.action, buffer) {
                (Place::Thread(cells), action, _) => {
                    match (u32::try_from(offset).ok().filter(|at| cells.contains(at)), action) {
                        (Some(cell), Action::Store) => recorder.slots[cell as usize] = own,
                        (Some(cell), _) => recorder.slots[slot] = recorder.slots[cell as usize],
                        (None, _) => {}
                    }
                }
                (Place::Group, Action::Store, _) => _ = recorder.shared.insert(leaf.offset, own),
                (Place::Group, ..) => {
                    let like = recorder.shared.get(&leaf.offset).copied().filter(|&node| node != Tape::ZERO);
                    self.define(leaf.slot, leaf.scalar, like.map(Formula::Like));
                }
                (_, Action::Store, Some(buffer)) => {
                    recorder.stored.insert((buffer, offset), own);
                    recorder.note_written(leaf.slot);
                }
                (_, _, Some(buffer)) => self.load(leaf.slot, leaf.scalar, buffer, offset),
                (_, _, None) => recorder.slots[slot] = Tape::ZERO,
            }
        }
    }

    fn load(&mut self, slot: Slot, scalar: Scalar, buffer: BufferIndex, offset: u64) {
        let (initial, size) = (&self.machine.inputs.buffers[buffer].bytes, scalar.bytes() as usize);
        let given = initial.get(offset as usize..offset as usize + size).map(|bytes| Component::U64.decode(bytes));
        match self.recorder.stored.get(&(buffer, offset)) {
            Some(&node) => self.recorder.slots[slot as usize] = node,
            None if given == Some(self.cell(slot, scalar).bits) => {
                self.define_input(slot, scalar, Source::Bytes { buffer, offset: offset as u32 });
            }
            None => self.recorder.slots[slot as usize] = Tape::ZERO,
        }
    }

    fn image(&mut self, step: &ImageStep) {
        for &slot in &step.channels {
            match step.op {
                Op::ImageStore => self.recorder.note_written(slot),
                _ => self.recorder.slots[slot as usize] = Tape::ZERO,
            }
        }
        let Some(Descriptor::Image { buffer, desc }) = self.machine.descriptor_behind(step.image, self.lane) else {
            return;
        };
        match step.op {
            Op::ImageLoad | Op::ImageStore => self.texel(step, *buffer, desc),
            Op::ImageSample | Op::ImageSampleExplicit | Op::ImageGather => self.sample(step, *buffer, desc),
            _ => {}
        }
    }

    fn texel(&mut self, step: &ImageStep, buffer: BufferIndex, desc: &ImageDesc) {
        let (at, axes) = (self.machine.texel_address(step, self.lane), desc.shape.axes());
        for (&(slot, _), size) in step.coordinate.iter().zip(desc.mip_size(at.mip)[..axes].iter().chain([&desc.layers]))
        {
            self.visit(Role::Texel, Scalar::I32, [slot, ZERO], Some((*size).into()));
        }
        if let Some(&mip) = step.optional(ImageOperands::LOD).first() {
            self.visit(Role::Texel, Scalar::I32, [mip, ZERO], Some(desc.mips.into()));
        }
        let size = desc.format.component.byte_len();
        let Some(offset) = desc.offset(at).filter(|_| step.op == Op::ImageLoad) else { return };
        for (channel, &slot) in step.channels.iter().enumerate().take(desc.format.channels.into()) {
            self.load(slot, step.scalar, buffer, (offset + channel * size) as u64);
        }
    }

    fn sample(&mut self, step: &ImageStep, buffer: BufferIndex, desc: &ImageDesc) {
        let float = Scalar::F32;
        if step.scalar != float || !step.optional(ImageOperands::COMPARE).is_empty() {
            return;
        }
        let gathered = step.optional(ImageOperands::CHANNEL).first().map_or(0, |&slot| self.cell(slot, float).bits);
        for (index, &slot) in (0..).zip(&step.channels) {
            let channel = if step.op == Op::ImageGather { gathered as u8 } else { index };
            if channel < desc.format.channels {
                let gain = self.input(Source::Gain { buffer, channel }, float, float.float_bits(1.0));
                let bias = self.input(Source::Bias { buffer, channel }, float, 0);
                let value = self.cell(slot, float);
                let sampled = self.tape().push(Formula::Fixed, float, value);
                let scaled = self.tape().apply(Op::FMul, [float; 2], [sampled, gain]);
                self.recorder.slots[slot as usize] = self.tape().apply(Op::FAdd, [float; 2], [scaled, bias]);
            }
        }
    }

    /// What is true of every lane's operand is true of the result of most wave ops.
    fn wave(&mut self, step: &WaveStep) {
        let keeps_a_value = match step.op {
            Op::WaveReadFirst | Op::WaveReadLane | Op::QuadSwap | Op::QuadReadLane => true,
            Op::WaveReduce | Op::QuadReduce => step.arith.op != Op::Xor,
            _ => false,
        };
        for (&(from, _), &to) in step.value.iter().zip(&step.results).filter(|_| keeps_a_value) {
            self.define(to, step.arith.from, self.known(from, step.arith.from).map(Formula::Like));
        }
    }
}
