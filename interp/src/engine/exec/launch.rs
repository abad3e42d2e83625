//! Starts groups and batches, holds them at barriers, and collects what they produce.

use wavecheck_ir::{BarrierMode, Coherence, Op, Scalar, Stage};

use super::{Batch, Clock, Machine, Pause, Waiting};
use crate::engine::memory::{Disputes, Memory};
use crate::engine::registers::{MAX_LANES, Registers, Slot, first_lanes, has_lane, lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::{EVERYWHERE, Port};
use crate::engine::vectors::{CHUNK, Vectors};
use crate::engine::{Digest, Ending, Event, EventKind, GroupOutput, Mask, Program, Run, Settings, StageOutput};
use crate::inputs::{Descriptor, Inputs, Launch};

/// The most 32-bit registers that the threads which wait for each other may have between them.
const MAX_REGISTERS: usize = 1 << 27;
/// The most threads in a launch, so that each has a number.
const MAX_THREADS: u64 = 1 << 31;

pub(in crate::engine) fn run(program: &Program, inputs: &Inputs, settings: &Settings) -> Run {
    let (first, disputes) = Machine::new(program, inputs, settings, Vec::new()).launch();
    if first.ending != Ending::Finished || disputes.iter().all(Disputes::is_empty) {
        return first;
    }
    // Some reads came before the writes that they race with. The bits stay the same, but now they can be spoiled.
    Machine::new(program, inputs, settings, disputes).launch().0
}

impl<'a> Machine<'a> {
    /// `foreseen` has an entry for each buffer and then the group's memory, or none at all.
    fn new(program: &'a Program, inputs: &'a Inputs, settings: &'a Settings, foreseen: Vec<Disputes>) -> Self {
        let mut units = vec![program.unit; inputs.buffers.len()];
        for descriptor in &inputs.descriptors {
            if let Descriptor::Image { buffer, desc } = descriptor {
                units[*buffer] = units[*buffer].min(desc.format.component.byte_len() as u32);
            }
        }
        let buffers = inputs.buffers.iter().zip(units);
        let mut memories: Vec<_> = buffers
            .map(|(buffer, unit)| Memory::new(buffer.name.clone(), buffer.bytes.clone(), unit, Shadow::CLEAN))
            .collect();
        let mut shared = Memory::new(String::new(), program.group_bytes.clone(), 4, Shadow::UNDEFINED);
        memories
            .iter_mut()
            .chain([&mut shared])
            .zip(foreseen)
            .for_each(|(memory, disputes)| memory.foreseen = disputes);

        let mut coherence = vec![Coherence::Group; inputs.descriptors.len()];
        for (table, resource) in
            inputs.tables.values().zip(&program.resources).filter(|(_, resource)| resource.0 != Coherence::Group)
        {
            table.iter().flatten().for_each(|&descriptor| coherence[descriptor as usize] = resource.0);
        }
        let output = |port: &Port| StageOutput { global: port.global, scalar: port.scalar, cells: Vec::new() };
        let run = Run {
            ending: Ending::Finished,
            events: Vec::new(),
            memories,
            outputs: program.outputs.iter().map(output).collect(),
            discarded: Vec::new(),
            groups: Vec::new(),
            trace: Vec::new(),
            written_at: Default::default(),
            fuel_used: 0,
            last_place: Default::default(),
            stuck_threads: Vec::new(),
            batches: 0,
            reached: vec![false; program.segments],
            unsure_threads: Default::default(),
            unmarked_divergence: None,
            digests: vec![Digest::default(); program.sites.len()],
        };
        let (batch, clock, reported) = Default::default();
        Self { program, inputs, settings, vectors: Vectors::detect(), batch, run, shared, clock, coherence, reported }
    }

    fn launch(mut self) -> (Run, Vec<Disputes>) {
        let (count, size) = match &self.inputs.launch {
            Launch::Groups { count, .. } => (*count, self.program.entry.threads.iter().product::<u32>() as usize),
            Launch::Threads { helpers } => ([1; 3], helpers.len()),
        };
        let groups = count.iter().fold(1u64, |product, &axis| product.saturating_mul(axis.into()));
        // Batches that never wait for each other can take turns with one set of registers.
        let waits = self.program.has_barriers && self.program.entry.stage.has_groups();
        let (width, resident) =
            (size.clamp(CHUNK, MAX_LANES).next_power_of_two(), if waits { size.div_ceil(MAX_LANES) } else { 1 });
        if groups.saturating_mul(size as u64) > MAX_THREADS {
            self.halt(Ending::Unsupported(format!("the launch exceeds the model's limit of {MAX_THREADS} threads")));
        } else if self.program.slots * width * resident > MAX_REGISTERS {
            self.halt(Ending::Unsupported(format!(
                "a group exceeds the model's limit of {MAX_REGISTERS} scalar values"
            )));
        } else if !self.settings.wave_size.is_power_of_two()
            || !(4..=MAX_LANES).contains(&(self.settings.wave_size as usize))
        {
            self.halt(Ending::Unsupported("a wave size is a power of two from 4 to 128".into()));
        } else {
            let mut batches: Vec<Batch> = (0..resident).map(|_| self.new_batch(width)).collect();
            for index in 0..groups as u32 {
                let id = [index % count[0], index / count[0] % count[1], index / count[0] / count[1]];
                if self.group(&mut batches, Group { id, count, size, first_thread: index * size as u32 }).is_none() {
                    break;
                }
            }
            batches.into_iter().for_each(|batch| batch.registers.recycle());
        }
        let disputes = self
            .run
            .memories
            .iter_mut()
            .chain([&mut self.shared])
            .map(|memory| std::mem::take(&mut memory.disputes))
            .collect();
        (self.run, disputes)
    }

    fn new_batch(&self, width: usize) -> Batch {
        let program = self.program;
        let mut registers = Registers::new(program.slots, width);
        program.constants.iter().for_each(|&(slot, word, tags)| registers.fill(slot, word, tags));
        let (waiting, mut segment_lanes) =
            (vec![Waiting::default(); program.constructs.len()], vec![0; program.segments]);
        segment_lanes[EVERYWHERE as usize] = Mask::MAX;
        Batch { registers, waiting, segment_lanes, ..Batch::default() }
    }

    /// Runs one group. Gives `None` once the run has ended.
    fn group(&mut self, batches: &mut [Batch], group: Group) -> Option<()> {
        self.begin_group();
        let starts: Vec<usize> = (0..group.size).step_by(MAX_LANES).collect();
        for starts in starts.chunks(batches.len()) {
            batches.iter_mut().zip(starts).for_each(|(batch, &start)| self.start_batch(batch, group, start));
            self.run.batches += starts.len() as u32;
            let mut running: Vec<&mut Batch> = batches.iter_mut().collect();
            let mut is_whole = true;
            while !running.is_empty() {
                let mut waiting = Vec::new();
                for batch in running {
                    match self.with(batch, Self::resume) {
                        Pause::Barrier => waiting.push(batch),
                        Pause::Finished => {
                            self.with(batch, Self::collect_threads);
                            is_whole = false;
                        }
                        Pause::Halted => return None,
                    }
                }
                self.pass_barrier(&mut waiting, is_whole);
                running = waiting;
            }
        }
        if self.program.entry.stage == Stage::Mesh {
            self.collect_mesh(group);
        }
        (self.run.ending == Ending::Finished).then_some(())
    }

    fn with<T>(&mut self, batch: &mut Batch, act: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.batch, batch);
        let result = act(self);
        std::mem::swap(&mut self.batch, batch);
        result
    }

    fn begin_group(&mut self) {
        let (program, buffers) = (self.program, self.clock.buffers + 1);
        self.clock = Clock { group: buffers, buffers, shared: self.clock.shared + 1, fences: None };
        self.shared.reset(&program.group_bytes);
        self.run.fuel_used += (program.group_bytes.len() / 64) as u64;
        let given = if let Launch::Groups { payload, .. } = &self.inputs.launch { payload.as_slice() } else { &[] };
        let payload = program.payload.iter().copied().zip(given.iter().copied().chain(std::iter::repeat(0)));
        for (leaf, bits) in program.group_constants.iter().copied().chain(payload) {
            let by = self.group_reach(0).by;
            self.shared.store(leaf.offset as usize, leaf.scalar.bytes() as usize, Cell::clean(bits), by);
        }
        self.clock.shared += 1;
        if matches!(program.entry.stage, Stage::Mesh | Stage::Amplification) {
            self.run.groups.push(GroupOutput::default());
        }
    }

    fn start_batch(&self, batch: &mut Batch, group: Group, start: usize) {
        let (program, count) = (self.program, (group.size - start).min(MAX_LANES));
        (batch.pc, batch.active, batch.alive) = (0, first_lanes(count), first_lanes(count));
        batch.first_thread = group.first_thread + start as u32;
        batch.discard_doubts.clear();
        batch.discard_doubts.resize(count, Tags::empty());
        batch.helpers = match &self.inputs.launch {
            Launch::Threads { helpers } => {
                helpers[start..start + count].iter().rev().fold(0, |mask, &helper| mask << 1 | Mask::from(helper))
            }
            Launch::Groups { .. } => 0,
        };
        let registers = &mut batch.registers;
        registers.present = first_lanes(count);
        for builtin in &program.builtins {
            (0..count).for_each(|lane| {
                registers.set_word(
                    builtin.slot,
                    lane,
                    self.builtin(builtin.op, builtin.axis, group, (start + lane) as u32),
                )
            });
        }
        for port in &program.inputs {
            let given =
                self.inputs.stage_inputs.iter().find(|input| input.0 == port.global).map_or(&[][..], |input| &input.1);
            for (lane, (index, slot)) in
                (0..count).flat_map(|lane| port_slots(port).enumerate().map(move |scalar| (lane, scalar)))
            {
                let position = (batch.first_thread as usize + lane) * port.count as usize + index;
                let bits = position.checked_rem(given.len()).map_or(0, |position| given[position]);
                let bits = if port.scalar == Scalar::Bool { (bits != 0).into() } else { bits & port.scalar.mask() };
                registers.set(slot, port.scalar, lane, Cell::clean(bits));
            }
        }
    }

    /// What an op without operands gives to the thread at this position in its group.
    fn builtin(&self, op: Op, axis: usize, group: Group, position: u32) -> u32 {
        let (size @ [x, y, _], wave_size) = (self.program.entry.threads, self.settings.wave_size);
        let id = || match position {
            _ if self.program.model.quad_tiles => {
                let (tile, within) = (position % (x * y) / 4, position % 4);
                [tile % (x / 2) * 2 + within % 2, tile / (x / 2) * 2 + within / 2, position / (x * y)]
            }
            _ if position < x => [position, 0, 0],
            _ => [position % x, position / x % y, position / (x * y)],
        };
        match op {
            Op::DispatchThreadId => group.id[axis].wrapping_mul(size[axis]).wrapping_add(id()[axis]),
            Op::GroupThreadId => id()[axis],
            Op::GroupIndex => id()[0] + x * (id()[1] + y * id()[2]),
            Op::GroupId => group.id[axis],
            Op::GroupCount => group.count[axis],
            Op::WaveIndex => position / wave_size,
            Op::LaneIndex => position & (wave_size - 1),
            Op::LaneCount => wave_size,
            _ => unreachable!("{op:?} is not given by the launch"),
        }
    }

    /// Checks that the whole group waits at one barrier, and starts the epochs that its fences call for.
    fn pass_barrier(&mut self, waiting: &mut [&mut Batch], is_whole: bool) {
        let Some(pc) = waiting.first().map(|batch| batch.pc) else { return };
        let is_sure =
            waiting.iter().all(|batch| batch.doubted == 0) && (is_whole || self.run.unsure_threads.is_empty());
        if let Some(batch) = waiting.iter_mut().find(|batch| !is_whole || batch.pc != pc || batch.active != batch.alive)
        {
            let (kind, lane) = (
                if is_sure { EventKind::DivergentBarrier } else { EventKind::PossibleUndefinedBehaviour },
                batch.active.trailing_zeros(),
            );
            self.with(batch, |machine| machine.report(kind, "only part of the group reaches a barrier", lane as usize));
        }
        let fences = self.clock.fences.take().unwrap_or(BarrierMode::SYNC);
        self.clock.buffers += u32::from(fences.intersects(BarrierMode::DEVICE_FENCE | BarrierMode::GROUP_FENCE));
        self.clock.shared += u32::from(fences.contains(BarrierMode::SHARED_FENCE));
    }

    /// `SetMeshOutputCounts` or `DispatchMesh`, whose operands are those of the group's first thread.
    pub(super) fn group_output(&mut self, counts: &[Slot], payload: &[(Scalar, Slot)]) {
        let (lane, choice) = (self.batch.active.trailing_zeros() as usize, self.paths_choice(Mask::MAX));
        if self.batch.active != self.batch.alive {
            self.undefined("only part of the group sets the mesh's counts", lane, choice);
        }
        let get = |scalar, slot| self.batch.registers.get(slot, scalar, lane).chosen_by(choice);
        let counts: Vec<Cell> = counts.iter().map(|&slot| get(Scalar::I32, slot)).collect();
        let payload = payload.iter().map(|&(scalar, slot)| (scalar, get(scalar, slot))).collect();
        let is_too_many = match counts[..] {
            [x, y, z] => x.bits.max(y.bits).max(z.bits) >= 1 << 16 || x.bits * y.bits * z.bits > 1 << 22,
            _ => self
                .program
                .outputs
                .iter()
                .filter_map(|port| port.bound)
                .any(|(which, declared)| counts[which].bits > declared.into()),
        };
        if is_too_many {
            self.undefined(
                "a mesh count is above its limit",
                lane,
                counts.iter().map(|count| count.as_choice()).collect(),
            );
        }
        if let Some(group) = self.run.groups.last_mut().filter(|group| group.counts.is_empty()) {
            *group = GroupOutput { counts, payload };
        }
    }

    /// Collects the outputs of a batch of vertices or pixels.
    fn collect_threads(&mut self) {
        if self.program.entry.stage.has_groups() {
            return;
        }
        for lane in lanes(first_lanes(self.batch.discard_doubts.len())) {
            let is_discarded = has_lane(self.batch.helpers, lane);
            let began_as_helper =
                matches!(&self.inputs.launch, Launch::Threads { helpers } if helpers[self.thread(lane) as usize]);
            self.run
                .discarded
                .push(Cell::tagged(is_discarded.into(), self.batch.discard_doubts[lane].when(!began_as_helper)));
            for (index, port) in self.program.outputs.iter().enumerate() {
                for slot in port_slots(port) {
                    let cell = self.batch.registers.get(slot, port.scalar, lane);
                    self.output(index, cell, !is_discarded, self.thread(lane));
                }
            }
        }
    }

    fn output(&mut self, port: usize, cell: Cell, is_used: bool, thread: u32) {
        let (kind, message, loc) =
            (EventKind::UndefinedValue, "an output is left undefined", self.program.outputs[port].loc);
        if is_used && cell.shadow.tags.contains(Tags::UNDEFINED) && self.reported.insert((!(port as u32), kind)) {
            self.run.events.push(Event { kind, message, loc, thread });
        }
        self.run.outputs[port].cells.push(cell);
    }

    fn collect_mesh(&mut self, group: Group) {
        let counts = self.run.groups.last().map(|output| output.counts.clone()).unwrap_or_default();
        for (index, port) in self.program.outputs.iter().enumerate() {
            let (which, declared) = port.bound.unwrap_or((0, 1));
            let count = counts.get(which).copied().unwrap_or_default();
            let (size, stride) = (port.scalar.bytes() as usize, port.scalar.bytes().max(4) as usize);
            for scalar in 0..port.count {
                let offset = port.address as usize + scalar as usize * stride;
                let cell =
                    self.shared.peek(offset, size).chosen_by(self.shared.unseen_at(offset, self.program.has_barriers));
                let is_used = u64::from(scalar / (port.count / declared)) < count.bits;
                self.output(index, cell, is_used, group.first_thread);
                if let (Some(thread), false) = (self.shared.writer(offset), is_used) {
                    let is_sure = count.as_choice().is_empty() && !self.run.unsure_threads.contains(&thread);
                    let kind =
                        if is_sure { EventKind::UndefinedBehaviour } else { EventKind::PossibleUndefinedBehaviour };
                    if self.reported.insert((!(index as u32), kind)) {
                        self.run.events.push(Event {
                            kind,
                            message: "a mesh output is stored past its count",
                            loc: port.loc,
                            thread,
                        });
                    }
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Group {
    id: [u32; 3],
    /// The number of groups on each axis.
    count: [u32; 3],
    size: usize,
    first_thread: u32,
}

/// The first slot of each scalar of a thread's input or output.
fn port_slots(port: &Port) -> impl Iterator<Item = Slot> + use<> {
    (port.address..).step_by(port.scalar.bits().div_ceil(32) as usize).take(port.count as usize)
}
