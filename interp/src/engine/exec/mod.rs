//! Runs a program. This file holds the machine's state and the loop over steps.

mod access;
mod control;
mod effects;
mod floats;
mod handle;
mod image;
mod kernels;
mod launch;
mod outputs;
mod query;
mod record;
mod straight;
mod texel;
mod turns;
mod watch;
mod wave;
mod words;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{BarrierMode, Coherence};

pub(super) use launch::{run, run_with};
pub(super) use straight::has_int_kernel;

use super::arith::Arith;
use super::memory::Memory;
use super::order::Clock;
use super::registers::{Registers, Slot};
use super::shadow::Tags;
use super::steps::{Access, Label, Pc, Step};
use super::vectors::{Vectors, vectorised};
use super::{Callees, Ending, Event, EventKind, Mask, Program, Run, Settings};
use crate::inputs::Inputs;

/// The lanes that wait at one construct.
#[derive(Clone, Copy, Default)]
struct Waiting {
    /// For a later arm, or for the next iteration.
    next: Mask,
    /// At its end.
    done: Mask,
}

/// Lanes that took a branch which could have gone the other way.
#[derive(Clone)]
struct Doubt {
    /// The construct at whose end every path from the branch has rejoined.
    until: Label,
    /// The first step that another path could have run.
    from: Pc,
    lanes: Mask,
    choice: Tags,
}

/// Up to 128 threads of one group, which run in step.
#[derive(Clone, Default)]
struct Batch {
    registers: Registers,
    pc: Pc,
    active: Mask,
    /// The lanes that hold a thread which has not been killed.
    alive: Mask,
    helpers: Mask,
    /// The thread in lane 0, counted over the whole launch.
    first_thread: u32,
    waiting: Vec<Waiting>,
    /// How often each loop has gone round since it was entered.
    iterations: Vec<u32>,
    /// The lanes that last ran each segment.
    segment_lanes: Vec<Mask>,
    doubts: Vec<Doubt>,
    /// The lanes of any doubt.
    doubted: Mask,
    /// For each lane, why it might or might not have been discarded.
    discard_doubts: Vec<Tags>,
    /// For each stream, the lanes whose next vertex continues a strip.
    in_strip: [Mask; effects::STREAMS],
    queries: Vec<query::Query>,
    spins: FxHashMap<Label, turns::Spin>,
}

/// Why a batch stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    Finished,
    /// At the barrier before its `pc`.
    Barrier,
    /// These lanes go round a loop in which nothing changes.
    Spinning {
        lanes: Mask,
        has_news: bool,
    },
    /// The whole run is over, and `Run::ending` says why.
    Halted,
}

struct Machine<'a> {
    program: &'a Program,
    inputs: &'a Inputs,
    settings: &'a Settings,
    vectors: Vectors,
    batch: Batch,
    /// What is known so far, the buffers included.
    run: Run,
    shared: Memory,
    clock: Clock,
    /// For each descriptor.
    coherence: Vec<Coherence>,
    reported: FxHashSet<(Pc, EventKind)>,
    /// The fuel at which the limits are next looked at.
    next_look: u64,
    watcher: Option<Box<watch::Watcher<'a>>>,
    callees: Option<&'a mut dyn Callees>,
    /// How many a geometry shader has emitted.
    vertices: usize,
}

impl Machine<'_> {
    fn thread(&self, lane: usize) -> u32 {
        self.batch.first_thread + lane as u32
    }

    /// Records something that the current step did.
    #[cold]
    fn report(&mut self, kind: EventKind, message: &'static str, lane: usize) {
        self.report_with(kind, message, Tags::empty(), lane);
    }

    /// Records that the current step used an undefined value with these tags.
    #[cold]
    fn used_undefined(&mut self, message: &'static str, tags: Tags, lane: usize) {
        self.report_with(EventKind::UndefinedValue, message, tags, lane);
    }

    fn report_with(&mut self, kind: EventKind, message: &'static str, tags: Tags, lane: usize) {
        let pc = self.batch.pc.saturating_sub(1);
        if self.reported.insert((pc, kind)) {
            let loc = self.program.locs[pc as usize];
            let (thread, is_strayed) = (self.thread(lane), tags.contains(Tags::STRAYED));
            self.run.events.push(Event { kind, message, loc, thread, step: Some(pc), is_strayed });
        }
        if kind <= EventKind::PossibleUndefinedBehaviour && self.settings.stop_at_undefined_behaviour {
            self.halt(Ending::Stopped);
        }
    }

    /// Records undefined behaviour, which is certain unless it hangs on `choice` or on the lane's path.
    #[cold]
    fn undefined(&mut self, message: &'static str, lane: usize, choice: Tags) {
        let is_sure = (choice | self.path_choice(lane)).is_empty();
        // What a helper computes from wave ops and atomics is arbitrary, and nothing can see it go wrong.
        if is_sure || !super::registers::has_lane(self.batch.helpers, lane) {
            self.report(
                if is_sure { EventKind::UndefinedBehaviour } else { EventKind::PossibleUndefinedBehaviour },
                message,
                lane,
            );
        }
    }

    /// Ends the run at the start of the next segment.
    fn halt(&mut self, ending: Ending) {
        if self.run.ending == Ending::Finished {
            self.run.ending = ending;
            self.run.last_place = self.program.locs.get(self.batch.pc as usize).copied().unwrap_or_default();
            self.run.stuck_threads = super::registers::lanes(self.batch.active).map(|lane| self.thread(lane)).collect();
        }
    }

    /// Runs the current batch until it pauses.
    fn resume(&mut self) -> Pause {
        if let Some(mut watcher) = self.watcher.take() {
            let pause = self.resume_watched(&mut watcher);
            self.watcher = Some(watcher);
            return pause;
        }
        match self.batch.registers.chunks {
            1 => vectorised!(self.vectors, self.steps::<1>()),
            2 => vectorised!(self.vectors, self.steps::<2>()),
            4 => vectorised!(self.vectors, self.steps::<4>()),
            _ => vectorised!(self.vectors, self.steps::<8>()),
        }
    }

    /// The loop. What is inlined into it is compiled once for each width of batch.
    #[inline(always)]
    fn steps<const CHUNKS: usize>(&mut self) -> Pause {
        let program = self.program;
        loop {
            // Tests cost less than a trip through the `match`, whose jump is hard to predict.
            let mut pc = self.batch.pc as usize;
            if let Some(&Step::Begin { segment, cost }) = program.steps.get(pc) {
                (pc, self.batch.pc) = (pc + 1, self.batch.pc + 1);
                if !self.begin(segment, cost) {
                    return Pause::Halted;
                }
            }
            pc += straight::run::<CHUNKS>(&mut self.batch.registers, &program.steps[pc..]);
            let Some(step) = program.steps.get(pc) else {
                self.batch.pc = pc as Pc;
                return if self.run.ending == Ending::Finished { Pause::Finished } else { Pause::Halted };
            };
            self.batch.pc = pc as Pc + 1;
            if let Some(pause) = self.step::<CHUNKS>(step) {
                return pause;
            }
        }
    }

    #[inline(always)]
    fn step<const CHUNKS: usize>(&mut self, step: &Step) -> Option<Pause> {
        let (program, registers, active) = (self.program, &mut self.batch.registers, self.batch.active);
        // It is so already, but the compiler now knows it, and unrolls each kernel.
        registers.chunks = CHUNKS;
        match *step {
            Step::Int { to, a, b, arith } => self.settle_int(to, [a, b], arith),
            Step::Index { to, base, index, len, .. } => kernels::tag_index(registers, to, [base, index], len, active),
            Step::Float { to, a, b, arith } => self.float_step(to, [a, b], arith),
            Step::Map { to, args, arith } => self.map_step(to, args, arith),
            Step::Select { to, args } => self.select_step(to, args),
            Step::Copy { to, from, count } => self.copy_step(to, from, count),
            Step::Merge { to, from, count } => {
                for i in 0..count {
                    registers.chunks = CHUNKS;
                    registers.merge(to + i, from + i, active);
                }
            }
            Step::Fill { to, count, word, tags } => (to..to + count).for_each(|slot| registers.fill(slot, word, tags)),
            Step::Repack(ref repack) => kernels::repack(registers, repack, active),
            Step::Nudge { to, from, nudge } => self.nudge(to, from, nudge),
            Step::Digest { site, value, scalar } => self.digest(site, value, scalar),

            Step::Begin { .. } => self.batch.pc -= 1,
            Step::If { label, condition, next } => self.branch(label, condition, next),
            Step::Switch { label, selector, scalar } => self.switch(label, selector, scalar),
            Step::Case(ref case) => self.case(case),
            Step::Else { label, next } => self.resume_lanes(|waiting| &mut waiting.next, label, next),
            Step::Exit { label } => {
                self.batch.waiting[label as usize].done |= active;
                self.leave_region();
            }
            Step::Repeat { label } => {
                self.batch.waiting[label as usize].next |= active;
                self.leave_region();
            }
            Step::Poll { label, slots } => return self.poll(label, slots),
            Step::Again { label, start } => self.again(label, start),
            Step::End { label, next } => self.end(label, next),
            Step::Unreachable => self.unreachable(),
            Step::Kill => self.discard(true),
            Step::Discard => self.discard(false),
            Step::IsHelper { to } => self.is_helper(to),
            Step::Barrier(mode) => {
                self.run.waves_met |= self.clock.fence(mode);
                if mode.contains(BarrierMode::DEVICE_FENCE)
                    && (program.has_coherence || program.model.private_by_default)
                {
                    self.run.memories.iter_mut().for_each(Memory::release);
                }
                if mode.contains(BarrierMode::SYNC) && program.entry.stage.has_groups() {
                    return Some(Pause::Barrier);
                }
            }
            Step::Opaque(ref name) => {
                self.halt(Ending::Unsupported(format!("the model cannot run {name}")));
                return Some(Pause::Halted);
            }

            Step::Memory(ref access) => self.memory_step(access),
            Step::Handle { to, resource, index, is_non_uniform } => self.handle(to, resource, index, is_non_uniform),
            Step::HeapHandle { to, index, ref wanted, is_non_uniform, is_coherent } => {
                self.heap_handle(to, index, wanted, is_non_uniform, is_coherent)
            }
            Step::BufferSize { to, handle, stride } => self.buffer_size(to, handle, stride),
            Step::Counter { to, handle } => self.counter(to, handle),
            Step::Image(ref image) => self.image(image),
            Step::SpecConstant { to, default, scalar, id } => self.spec_constant(to, default, scalar, id),

            Step::Meet(ref op) if self.settings.trace => self.trace(op),
            Step::Meet(_) => {}
            Step::Wave(ref wave) => self.wave(wave),
            Step::Locate { to, high, low } => self.locate(to, [high, low]),
            Step::Effect(ref flat) => self.effect(flat),
            Step::Query(ref flat) => self.query(flat),
            Step::SetMeshOutputCounts(counts) => self.group_output(&counts, &[]),
            Step::DispatchMesh { counts, ref payload } => self.group_output(&counts, payload),
        }
        None
    }
}

/// Steps that are worth vectors, but too long for a copy in each of the loops.
impl Machine<'_> {
    fn float_step(&mut self, to: Slot, operands: [Slot; 2], arith: Arith) {
        vectorised!(self.vectors, floats::float(&mut self.batch.registers, to, operands, arith, self.batch.active));
    }

    fn map_step(&mut self, to: Slot, args: [Slot; 3], arith: Arith) {
        vectorised!(self.vectors, self.map(to, args, arith));
    }

    fn select_step(&mut self, to: Slot, args: [Slot; 3]) {
        vectorised!(self.vectors, kernels::select(&mut self.batch.registers, to, args, self.batch.active));
    }

    fn copy_step(&mut self, to: Slot, from: Slot, count: u32) {
        let wanted = if self.program.samples_implicitly { self.batch.alive } else { self.batch.active };
        vectorised!(
            self.vectors,
            for i in 0..count {
                self.batch.registers.copy(to + i, from + i, wanted);
            }
        );
    }

    fn memory_step(&mut self, access: &Access) {
        vectorised!(self.vectors, self.access(access));
    }
}
