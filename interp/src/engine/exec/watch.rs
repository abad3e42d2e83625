//! Runs a program one step at a time, for a [`Watch`].

use wavecheck_ir::Op;

use super::record::Recorder;
use super::{Machine, Pause, straight};
use crate::engine::registers::{has_lane, lanes};
use crate::engine::steps::{Pc, Place, Step};
use crate::engine::vectors::vectorised;
use crate::engine::{Ending, Program, Sightings, Threads, Watch};

/// How often in one run a step is probed. A long loop seldom shows more than its start did.
const PATIENCE: u16 = 300;

pub(super) struct Watcher<'a> {
    watch: Watch<'a>,
    /// For each step and one more, where its probes start.
    first_probe: Vec<u32>,
    times_probed: Vec<u16>,
    seen: Sightings,
    recorder: Option<Recorder>,
}

impl<'a> Watcher<'a> {
    pub fn new(program: &Program, watch: Watch<'a>) -> Box<Self> {
        let mut next = 0;
        let first_probe = (0..=program.steps.len() as Pc).map(|step| {
            next += watch.probes[next..].iter().take_while(|probe| probe.step < step).count();
            next as u32
        });
        let none = |count| vec![Threads::default(); count];
        Box::new(Self {
            watch,
            first_probe: first_probe.collect(),
            times_probed: vec![0; program.steps.len()],
            seen: Sightings {
                segments: none(program.segments),
                probes: none(watch.probes.len()),
                ..Default::default()
            },
            recorder: watch.follow.map(|_| Recorder::new(program)),
        })
    }

    /// Whether all that is wanted has been seen, once the threads before this one have run.
    pub fn is_done(&self, next_thread: u32) -> bool {
        self.watch.follow.is_some_and(|thread| thread < next_thread)
    }

    pub fn finish(self, program: &Program) -> Sightings {
        Sightings { tape: self.recorder.map(|recorder| recorder.finish(program)).unwrap_or_default(), ..self.seen }
    }
}

impl Machine<'_> {
    /// As [`Machine::resume`].
    pub(super) fn resume_watched(&mut self, watcher: &mut Watcher) -> Pause {
        let program = self.program;
        while let Some(step) = program.steps.get(self.batch.pc as usize) {
            let (pc, first, active) = (self.batch.pc, self.batch.first_thread, self.batch.active);
            let followed = watcher.watch.follow.and_then(|thread| thread.checked_sub(first)).map(|lane| lane as usize);
            let followed = followed.filter(|&lane| lane < u128::BITS as usize && has_lane(active, lane));
            self.batch.pc += 1;
            self.probe(watcher, pc, step);
            if let (Some(recorder), Some(lane)) = (&mut watcher.recorder, followed) {
                recorder.before(self, pc, lane);
            }
            let pause = if let Step::Begin { segment, cost } = *step {
                watcher.seen.segments[segment as usize].add(first, active);
                if self.run.effort > watcher.watch.effort {
                    self.halt(Ending::OutOfFuel);
                }
                (!self.begin(segment, cost)).then_some(Pause::Halted)
            } else {
                self.single_step(step)
            };
            if let (Some(recorder), Some(lane)) = (&mut watcher.recorder, followed) {
                recorder.after(self, pc, lane);
                self.run.effort += 2;
            }
            if let Some(pause) = pause {
                return pause;
            }
        }
        if self.run.ending == Ending::Finished { Pause::Finished } else { Pause::Halted }
    }

    fn single_step(&mut self, step: &Step) -> Option<Pause> {
        match self.batch.registers.chunks {
            1 => vectorised!(self.vectors, self.step_alone::<1>(step)),
            2 => vectorised!(self.vectors, self.step_alone::<2>(step)),
            4 => vectorised!(self.vectors, self.step_alone::<4>(step)),
            _ => vectorised!(self.vectors, self.step_alone::<8>(step)),
        }
    }

    #[inline(always)]
    fn step_alone<const CHUNKS: usize>(&mut self, step: &Step) -> Option<Pause> {
        match straight::run::<CHUNKS>(&mut self.batch.registers, std::slice::from_ref(step)) {
            0 => self.step::<CHUNKS>(step),
            _ => None,
        }
    }

    /// The second operand of a step whose [`crate::engine::Role`] has a limit there.
    pub(super) fn limit(&self, step: &Step, lane: usize) -> Option<u64> {
        Some(match step {
            Step::Index { len, .. } => (*len).into(),
            Step::Handle { resource, .. } => self.inputs.tables[*resource].len() as u64,
            Step::HeapHandle { wanted, .. } => self.first_heap_slot(wanted).unwrap_or(0) as u64,
            Step::Wave(wave) if wave.op == Op::QuadReadLane => 4,
            Step::Wave(_) => self.settings.wave_size.into(),
            Step::Memory(access) => {
                let Place::Buffer { handle, .. } = access.place else { return None };
                let extent = access.leaves.iter().map(|leaf| u64::from(leaf.offset) + u64::from(leaf.scalar.bytes()));
                let len = self.buffer_behind(handle, lane).map_or(0, |buffer| self.run.memories[buffer].bytes().len());
                (len as u64).saturating_sub(extent.max().unwrap_or(0))
            }
            _ => return None,
        })
    }

    #[inline]
    fn probe(&mut self, watcher: &mut Watcher, pc: Pc, step: &Step) {
        let [from, to] = [pc, pc + 1].map(|at| watcher.first_probe[at as usize] as usize);
        if from == to {
            return;
        }
        let (batch, times) = (&self.batch, &mut watcher.times_probed[pc as usize]);
        let (Some((_, scalar, slots)), Some(first_lane)) = (step.role(), lanes(batch.active).next()) else { return };
        let iterations = match *step {
            Step::Repeat { label } => Some(u64::from(batch.iterations[label as usize]) + 1),
            Step::If { .. } | Step::Switch { .. } => None,
            _ if *times == PATIENCE => return,
            _ => {
                *times += 1;
                None
            }
        };
        let limit = self.limit(step, first_lane);
        let probes = watcher.watch.probes[from..to].iter().zip(&mut watcher.seen.probes[from..to]);
        for (probe, passed) in probes.filter(|(_, passed)| passed.is_empty()) {
            let holds = |&lane: &usize| {
                let [a, b] = slots.map(|slot| batch.registers.bits_of(slot, scalar, lane));
                probe.test.holds([iterations.unwrap_or(a), limit.unwrap_or(b)])
            };
            passed.add(batch.first_thread, lanes(batch.active).filter(holds).fold(0, |mask, lane| mask | 1 << lane));
            self.run.effort += u64::from(batch.active.count_ones() / 4);
        }
    }
}
