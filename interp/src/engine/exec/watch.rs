//! Runs a program for a [`Watch`], stopping at each step that it asks about.

use std::ops::Range;

use wavecheck_ir::{Op, Scalar};

use super::record::Recorder;
use super::{Machine, Pause, straight};
use crate::engine::registers::{Registers, Slot, has_lane, lanes};
use crate::engine::steps::{Pc, Place, Step};
use crate::engine::vectors::{CHUNK, gather_mask, vectorised};
use crate::engine::{Ending, Mask, Program, Sightings, Test, Threads, Watch};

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
        match self.batch.registers.chunks {
            1 => vectorised!(self.vectors, self.watched_steps::<1>(watcher)),
            2 => vectorised!(self.vectors, self.watched_steps::<2>(watcher)),
            4 => vectorised!(self.vectors, self.watched_steps::<4>(watcher)),
            _ => vectorised!(self.vectors, self.watched_steps::<8>(watcher)),
        }
    }

    #[inline(always)]
    fn watched_steps<const CHUNKS: usize>(&mut self, watcher: &mut Watcher) -> Pause {
        let (program, first) = (self.program, self.batch.first_thread);
        let lane = watcher.watch.follow.and_then(|thread| thread.checked_sub(first)).filter(|&lane| lane < Mask::BITS);
        while let Some(step) = program.steps.get(self.batch.pc as usize) {
            let (pc, active) = (self.batch.pc, self.batch.active);
            let followed = lane.map(|lane| lane as usize).filter(|&lane| has_lane(active, lane));
            let [probes, later_probes] = [pc, pc + 1].map(|at| watcher.first_probe[at as usize] as usize);
            if probes != later_probes {
                self.probe(watcher, pc, probes..later_probes);
            }
            self.batch.pc += 1;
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
                let next_probed = watcher.watch.probes.get(later_probes).map(|probe| probe.step as usize);
                let end = if followed.is_some() { pc as usize + 1 } else { next_probed.unwrap_or(program.steps.len()) };
                let unwatched = &program.steps[pc as usize..end];
                let done = straight::run::<CHUNKS>(&mut self.batch.registers, unwatched);
                match unwatched.get(done) {
                    Some(step) => {
                        self.batch.pc = pc + done as Pc + 1;
                        self.step::<CHUNKS>(step)
                    }
                    None => {
                        self.batch.pc = end as Pc;
                        None
                    }
                }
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

    #[inline(never)]
    fn probe(&mut self, watcher: &mut Watcher, pc: Pc, probes: Range<usize>) {
        let step = &self.program.steps[pc as usize];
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
        let probes = watcher.watch.probes[probes.clone()].iter().zip(&mut watcher.seen.probes[probes]);
        for (probe, passed) in probes.filter(|(_, passed)| passed.is_empty()) {
            let (registers, given) = (&batch.registers, [iterations, limit]);
            let holds = |&lane: &usize| {
                probe.test.holds([0, 1].map(|i| given[i].unwrap_or_else(|| registers.bits_of(slots[i], scalar, lane))))
            };
            let quickly = || vectorised!(self.vectors, words_passing(registers, probe.test, slots, given));
            let passing = (scalar.bits() <= 32).then(quickly).flatten();
            let singly = || lanes(batch.active).filter(holds).fold(0, |mask, lane| mask | 1 << lane);
            passed.add(batch.first_thread, batch.active & passing.unwrap_or_else(singly));
            self.run.effort += u64::from(batch.active.count_ones() / 4);
        }
    }
}

/// The lanes that pass one of the common tests. An operand that is not `given` is the word in its slot.
#[inline(always)]
fn words_passing(registers: &Registers, test: Test, slots: [Slot; 2], given: [Option<u64>; 2]) -> Option<Mask> {
    macro_rules! loops {
        ($($scalar:ident: $($op:ident)*;)*) => {
            match (test.scalar, test.op) {
                $($((Scalar::$scalar, Op::$op) => {
                    Some(passing(registers, Test { op: Op::$op, scalar: Scalar::$scalar, ..test }, slots, given))
                })*)*
                _ => None,
            }
        };
    }
    loops! { Bool: IEq INe; I32: IEq INe ULt ULe SLt SLe; F32: FEq FNe FLt FLe; }
}

#[inline(always)]
fn passing(registers: &Registers, test: Test, slots: [Slot; 2], given: [Option<u64>; 2]) -> Mask {
    let mut mask = 0;
    for chunk in (0..registers.chunks).rev() {
        let mut terms = [[0; CHUNK]; 2];
        for (words, term) in terms.iter_mut().zip(test.terms) {
            let at = term.position();
            *words = given[at].map_or(registers.bits[registers.base(slots[at]) + chunk].0, |it| [it as u32; CHUNK]);
            for word in words {
                *word = term.of((*word).into()) as u32;
            }
        }
        let mut passed = [0; CHUNK];
        for lane in 0..CHUNK {
            passed[lane] = u8::from(test.compares(terms[0][lane].into(), terms[1][lane].into())).wrapping_neg();
        }
        mask = mask << CHUNK | gather_mask(passed);
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Term;

    #[test]
    fn whole_chunks_pass_the_tests_that_their_lanes_do() {
        let words = [0, 1, 7, 1 << 31, u32::MAX, 1f32.to_bits(), (-2.5f32).to_bits(), f32::NAN.to_bits()];
        let operands = |lane: usize| [words[lane % 8], words[lane / 8]];
        let mut registers = Registers::new(3, 64);
        for lane in 0..64 {
            (1..).zip(operands(lane)).for_each(|(slot, word)| registers.set_word(slot, lane, word));
        }
        let shifted = Term { mask: 0x8000_00ff, add: u64::MAX, ..Term::FIRST };
        let pairs = [[Term::FIRST, Term::SECOND], [Term::SECOND, shifted], [Term::FIRST, Term::constant(1)]];
        let mut tried = 0;
        for (&op, scalar) in Op::ALL.iter().flat_map(|op| [Scalar::Bool, Scalar::I32, Scalar::F32].map(|it| (op, it))) {
            for (terms, limit) in pairs.into_iter().flat_map(|terms| [(terms, None), (terms, Some(7))]) {
                let test = Test { op, scalar, terms };
                let Some(passed) = words_passing(&registers, test, [1, 2], [None, limit]) else { continue };
                for lane in 0..64 {
                    let [a, b] = operands(lane).map(u64::from);
                    assert_eq!(has_lane(passed, lane), test.holds([a, limit.unwrap_or(b)]), "{test:?} in lane {lane}");
                }
                tried += 1;
            }
        }
        assert_eq!(tried, 72);
    }
}
