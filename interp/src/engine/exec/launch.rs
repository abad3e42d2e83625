//! Starts groups and batches.

use wavecheck_ir::{BarrierMode, Coherence, Op, Scalar, Stage};

use super::turns::Pool;
use super::watch::Watcher;
use super::{Batch, Machine, Waiting};
use crate::engine::memory::{Disputes, Memory};
use crate::engine::registers::{MAX_LANES, Registers, first_lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::{EVERYWHERE, Port};
use crate::engine::traffic::Manner;
use crate::engine::vectors::{CHUNK, Vectors};
use crate::engine::{
    Callees, Company, Digest, Ending, GroupOutput, Mask, Program, Run, Settings, Sightings, StageOutput, Threads, Watch,
};
use crate::inputs::{Descriptor, Inputs, Launch};

/// The most 32-bit registers that the threads which wait for each other may have between them.
pub(super) const MAX_REGISTERS: usize = 1 << 27;
/// What copying the inputs costs.
const BYTES_IN_AN_EFFORT: usize = 48;
/// The most threads in a launch, so that each has a number.
const MAX_THREADS: u64 = 1 << 31;

pub(in crate::engine) fn run(
    program: &Program,
    inputs: &Inputs,
    settings: &Settings,
    watch: Option<Watch>,
) -> (Run, Sightings) {
    let mut machine = Machine::new(program, inputs, settings, Vec::new());
    machine.watcher = watch.map(|watch| Watcher::new(program, watch));
    let disputes = machine.launch();
    let seen = machine.watcher.map(|watcher| watcher.finish(program)).unwrap_or_default();
    let is_followed = watch.is_some_and(|watch| watch.follow.is_some());
    if machine.run.ending != Ending::Finished || is_followed || disputes.iter().all(Disputes::is_empty) {
        return (machine.run, seen);
    }
    // Some reads came before the writes that they race with. The bits stay the same, but now they can be spoiled.
    let mut again = Machine::new(program, inputs, settings, disputes);
    again.run.effort += machine.run.effort;
    again.launch();
    (again.run, seen)
}

pub(in crate::engine) fn run_with(
    program: &Program,
    inputs: &Inputs,
    settings: &Settings,
    callees: &mut dyn Callees,
) -> Run {
    let mut machine = Machine::new(program, inputs, settings, Vec::new());
    machine.callees = Some(callees);
    machine.launch();
    machine.run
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
        let bytes: usize = inputs.buffers.iter().map(|buffer| buffer.bytes.len()).sum();
        let run = Run {
            memories,
            outputs: program.outputs.iter().map(output).collect(),
            effort: (bytes / BYTES_IN_AN_EFFORT + program.constants.len() + program.segments) as u64,
            reached: vec![false; program.segments],
            digests: vec![Digest::default(); program.sites.len()],
            ..Run::default()
        };
        let ((batch, clock, reported, next_look, watcher), vectors) = (Default::default(), Vectors::detect());
        Self {
            program,
            inputs,
            settings,
            vectors,
            batch,
            run,
            shared,
            clock,
            coherence,
            reported,
            next_look,
            watcher,
            callees: None,
            vertices: 0,
        }
    }

    fn launch(&mut self) -> Vec<Disputes> {
        let (count, size) = match &self.inputs.launch {
            Launch::Groups { count, .. } => (*count, self.program.entry.threads.iter().product::<u32>() as usize),
            Launch::Threads { helpers } => ([1; 3], helpers.len()),
        };
        let groups = count.iter().fold(1u64, |product, &axis| product.saturating_mul(axis.into()));
        // Batches that never wait for each other can take turns with one set of registers.
        let waits = self.program.has_barriers && self.program.entry.stage.has_groups();
        let lanes = if self.wave_order().is_some() { self.settings.wave_size as usize } else { MAX_LANES };
        let width = size.min(lanes).max(CHUNK).next_power_of_two();
        let resident = if waits { size.div_ceil(lanes.max(1)) } else { 1 };
        if groups.saturating_mul(size as u64) > MAX_THREADS {
            self.halt(Ending::TooLarge(format!("the launch exceeds the model's limit of {MAX_THREADS} threads")));
        } else if self.program.slots * width * resident > MAX_REGISTERS {
            self.halt(Ending::TooLarge(format!("a group exceeds the model's limit of {MAX_REGISTERS} scalar values")));
        } else if !self.settings.wave_size.is_power_of_two()
            || !(4..=MAX_LANES).contains(&(self.settings.wave_size as usize))
        {
            self.halt(Ending::Unsupported("a wave size is a power of two from 4 to 128".into()));
        } else {
            let mut pool = Pool::new(width, lanes);
            let order = if self.program.entry.stage == Stage::Compute {
                self.settings.schedule.order
            } else {
                Default::default()
            };
            for index in (0..groups as u32).map(|turn| order.at(turn, groups as u32)) {
                let id = [index % count[0], index / count[0] % count[1], index / count[0] / count[1]];
                let first_thread = index * size as u32;
                let is_done = self.watcher.as_ref().is_some_and(|watcher| watcher.is_done(first_thread));
                let is_unwanted = self.wanted().is_some_and(|wanted| wanted.first / size as u32 != index);
                if is_done && !pool.has_waiting_groups() || self.run.ending != Ending::Finished {
                    break;
                }
                if !is_unwanted {
                    self.start_group(&mut pool, Group { id, count, size, first_thread });
                }
            }
            self.finish_groups(pool);
        }
        self.run.depends_on_order |= self.run.memories.iter().any(|memory| memory.groups_met);
        let memories = self.run.memories.iter_mut().chain([&mut self.shared]);
        memories.map(|memory| std::mem::take(&mut memory.disputes)).collect()
    }

    /// The threads to run, if their group can run without the others.
    pub(super) fn wanted(&self) -> Option<Threads> {
        let can_be_left_out = match &self.inputs.launch {
            Launch::Groups { .. } => self.program.entry.stage == Stage::Compute,
            Launch::Threads { helpers } => helpers.len() <= MAX_LANES,
        };
        self.settings.only.filter(|_| can_be_left_out && self.program.company < Company::Launch)
    }

    pub(super) fn new_batch(&self, width: usize) -> Batch {
        let program = self.program;
        let mut registers = Registers::new(program.slots, width);
        program.constants.iter().for_each(|&(slot, word, tags)| registers.fill(slot, word, tags));
        let (waiting, mut segment_lanes) =
            (vec![Waiting::default(); program.constructs.len()], vec![0; program.segments]);
        segment_lanes[EVERYWHERE as usize] = Mask::MAX;
        Batch { registers, waiting, segment_lanes, iterations: vec![0; program.constructs.len()], ..Batch::default() }
    }

    pub(super) fn begin_group(&mut self, first_thread: u32) {
        let program = self.program;
        self.clock.begin_group(first_thread);
        if program.has_coherence || program.model.private_by_default {
            self.run.memories.iter_mut().for_each(Memory::begin_group);
        }
        self.shared.reset(&program.group_bytes);
        self.run.fuel_used += (program.group_bytes.len() / 64) as u64;
        self.run.effort += (program.group_bytes.len() / 16) as u64;
        let given = if let Launch::Groups { payload, .. } = &self.inputs.launch { payload.as_slice() } else { &[] };
        let payload = program.payload.iter().copied().zip(given.iter().copied().chain(std::iter::repeat(0)));
        for (leaf, bits) in program.group_constants.iter().copied().chain(payload) {
            let by = self.group_reach(Manner::ATOMIC).by;
            self.shared.store(leaf.offset as usize, leaf.scalar.bytes() as usize, Cell::clean(bits), by);
        }
        self.clock.fence(BarrierMode::SHARED_FENCE);
        self.clock.pass_barrier();
        if matches!(program.entry.stage, Stage::Mesh | Stage::Amplification | Stage::Hull) {
            self.run.groups.push(GroupOutput::default());
        }
    }

    pub(super) fn start_batch(&self, batch: &mut Batch, group: Group, start: usize, lanes: usize) {
        let (program, count) = (self.program, (group.size - start).min(lanes));
        batch.in_strip = Default::default();
        batch.queries.clear();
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
                (0..count).flat_map(|lane| port.slots().enumerate().map(move |scalar| (lane, scalar)))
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
        let rays = self.inputs.rays;
        match op {
            Op::DispatchThreadId if self.program.entry.stage.is_of_rays() => {
                let [across, down, _] = rays.size.map(|count| count.max(1));
                let place = rays.first.wrapping_add(position);
                [place % across, place / across % down, place / across / down][axis]
            }
            Op::GroupCount if self.program.entry.stage.is_of_rays() => rays.size[axis],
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
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    id: [u32; 3],
    /// The number of groups on each axis.
    count: [u32; 3],
    pub size: usize,
    pub first_thread: u32,
}
