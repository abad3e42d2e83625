//! Runs a program. This file holds the machine's state and the loop over steps.

mod access;
mod control;
mod handle;
mod image;
mod kernels;
mod launch;
mod wave;
mod words;

use rustc_hash::FxHashSet;
use wavecheck_ir::{BarrierMode, Coherence};

pub(super) use kernels::has_int_kernel;
pub(super) use launch::run;

use super::memory::Memory;
use super::registers::Registers;
use super::shadow::Tags;
use super::steps::{Label, Pc, Step};
use super::vectors::Vectors;
use super::{Ending, Event, EventKind, Mask, Program, Run, Settings};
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
struct Doubt {
    /// The construct at whose end every path from the branch has rejoined.
    until: Label,
    /// The first step that another path could have run.
    from: Pc,
    lanes: Mask,
    choice: Tags,
}

/// Up to 128 threads of one group, which run in step.
#[derive(Default)]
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
    /// The lanes that last ran each segment.
    segment_lanes: Vec<Mask>,
    doubts: Vec<Doubt>,
    /// The lanes of any doubt.
    doubted: Mask,
    /// For each lane, why it might or might not have been discarded.
    discard_doubts: Vec<Tags>,
}

/// Why a batch stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pause {
    Finished,
    /// At the barrier before its `pc`.
    Barrier,
    /// The whole run is over, and `Run::ending` says why.
    Halted,
}

/// The epochs of [`Memory`], for buffers and for the group's memory.
#[derive(Default)]
struct Clock {
    group: u32,
    buffers: u32,
    shared: u32,
    /// The fences since the group last waited.
    fences: Option<BarrierMode>,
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
}

impl Machine<'_> {
    fn thread(&self, lane: usize) -> u32 {
        self.batch.first_thread + lane as u32
    }

    /// Records something that the current step did.
    #[cold]
    fn report(&mut self, kind: EventKind, message: &'static str, lane: usize) {
        let pc = self.batch.pc.saturating_sub(1);
        if self.reported.insert((pc, kind)) {
            let loc = self.program.locs[pc as usize];
            self.run.events.push(Event { kind, message, loc, thread: self.thread(lane) });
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
        match self.batch.registers.chunks {
            1 => self.vectors.run(
                #[inline(always)]
                || self.steps::<1>(),
            ),
            2 => self.vectors.run(
                #[inline(always)]
                || self.steps::<2>(),
            ),
            4 => self.vectors.run(
                #[inline(always)]
                || self.steps::<4>(),
            ),
            _ => self.vectors.run(
                #[inline(always)]
                || self.steps::<8>(),
            ),
        }
    }

    /// The loop, with the steps that are so short that a call would cost as much.
    #[inline(always)]
    fn steps<const CHUNKS: usize>(&mut self) -> Pause {
        let program = self.program;
        while let Some(step) = program.steps.get(self.batch.pc as usize) {
            self.batch.pc += 1;
            let (registers, active) = (&mut self.batch.registers, self.batch.active);
            // It is so already, but the compiler now knows it, and unrolls each kernel.
            registers.chunks = CHUNKS;
            match *step {
                Step::Int { op, to, a, b, arith } => self.int(op, to, [a, b], arith),
                Step::Select { to, args } if args.iter().all(|&slot| !registers.dirty[slot as usize]) => {
                    kernels::select_clean(registers, to, args)
                }
                Step::Copy { to, from, count: 1 } if !program.samples_implicitly => registers.copy(to, from, active),
                Step::Merge { to, from, count } => {
                    for i in 0..count {
                        registers.chunks = CHUNKS;
                        registers.merge(to + i, from + i, active);
                    }
                }
                Step::Index { to, base, index, stride, len } => {
                    kernels::index(registers, to, [base, index], stride, len, active)
                }
                Step::Begin { .. } => self.batch.pc -= 1,
                Step::If { label, condition, next } => self.branch(label, condition, next),
                Step::Else { label, next } => self.resume_lanes(|waiting| &mut waiting.next, label, next),
                Step::Exit { label } => self.batch.waiting[label as usize].done |= active,
                Step::Repeat { label } => self.batch.waiting[label as usize].next |= active,
                Step::Again { label, start } => self.again(label, start),
                Step::End { label, next } => self.end(label, next),
                _ => {
                    if let Some(pause) = self.longer_step(step) {
                        return pause;
                    }
                }
            }
            // A test costs less than another trip through the `match`, whose jump is hard to predict.
            if let Some(&Step::Begin { segment, cost }) = program.steps.get(self.batch.pc as usize) {
                self.batch.pc += 1;
                if !self.begin(segment, cost) {
                    return Pause::Halted;
                }
            }
        }
        if self.run.ending == Ending::Finished { Pause::Finished } else { Pause::Halted }
    }

    #[inline(never)]
    fn longer_step(&mut self, step: &Step) -> Option<Pause> {
        let (program, vectors, registers, active) =
            (self.program, self.vectors, &mut self.batch.registers, self.batch.active);
        match *step {
            Step::Float { to, a, b, arith } => vectors.run(
                #[inline(always)]
                || kernels::float(registers, to, [a, b], arith),
            ),
            Step::Map { to, args, arith } => vectors.run(
                #[inline(always)]
                || self.map(to, args, arith),
            ),
            Step::Select { to, args } => vectors.run(
                #[inline(always)]
                || kernels::select(registers, to, args, active),
            ),
            Step::Copy { to, from, count } => {
                let wanted = if program.samples_implicitly { self.batch.alive } else { active };
                vectors.run(
                    #[inline(always)]
                    || {
                        for i in 0..count {
                            registers.copy(to + i, from + i, wanted);
                        }
                    },
                )
            }
            Step::Fill { to, count, word, tags } => (to..to + count).for_each(|slot| registers.fill(slot, word, tags)),
            Step::Repack(ref repack) => kernels::repack(registers, repack, active),
            Step::Digest { site, value, scalar } => self.digest(site, value, scalar),

            Step::Switch { label, selector, scalar } => self.switch(label, selector, scalar),
            Step::Case(ref case) => self.case(case),
            Step::Unreachable => self.unreachable(),
            Step::Kill => self.discard(true),
            Step::Discard => self.discard(false),
            Step::IsHelper { to } => self.is_helper(to),
            Step::Barrier(mode) => {
                self.clock.fences = Some(self.clock.fences.map_or(mode, |earlier| earlier | mode));
                if mode.contains(BarrierMode::SYNC) && program.entry.stage.has_groups() {
                    return Some(Pause::Barrier);
                }
            }
            Step::Opaque(ref name) => {
                self.halt(Ending::Unsupported(format!("the model cannot run {name}")));
                return Some(Pause::Halted);
            }

            Step::Memory(ref access) => vectors.run(
                #[inline(always)]
                || self.access(access),
            ),
            Step::Handle { to, resource, index, is_non_uniform } => self.handle(to, resource, index, is_non_uniform),
            Step::HeapHandle { to, index, ref wanted, is_non_uniform } => {
                self.heap_handle(to, index, wanted, is_non_uniform)
            }
            Step::BufferSize { to, handle, stride } => self.buffer_size(to, handle, stride),
            Step::Counter { to, handle } => self.counter(to, handle),
            Step::Image(ref image) => self.image(image),
            Step::SpecConstant { to, default, scalar, id } => self.spec_constant(to, default, scalar, id),

            Step::Meet(ref op) if self.settings.trace => self.trace(op),
            Step::Meet(_) => {}
            Step::Wave(ref wave) => self.wave(wave),
            Step::SetMeshOutputCounts(counts) => self.group_output(&counts, &[]),
            Step::DispatchMesh { counts, ref payload } => self.group_output(&counts, payload),

            Step::Int { .. }
            | Step::Merge { .. }
            | Step::Index { .. }
            | Step::Begin { .. }
            | Step::If { .. }
            | Step::Else { .. }
            | Step::Exit { .. }
            | Step::Repeat { .. }
            | Step::Again { .. }
            | Step::End { .. } => unreachable!("the loop runs {step:?} itself"),
        }
        None
    }
}
