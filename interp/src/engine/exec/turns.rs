//! Whose turn it is: batches wait for each other at barriers, and those that spin yield to the rest.
//!
//! A loop yields only once a trip round it changes nothing. So when it yields makes no difference, and two forms of
//! a shader that go round at different rates still see the others' work in the same order.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use wavecheck_ir::Stage;

use super::launch::{Group, MAX_REGISTERS};
use super::{Batch, Machine, Pause};
use crate::engine::memory::Memory;
use crate::engine::order::Clock;
use crate::engine::registers::{Slot, first_lanes, lanes, whole_quads};
use crate::engine::steps::Label;
use crate::engine::{Company, Ending, EventKind, Mask, Order};

/// A loop is first looked at after so many trips, and again each time they have doubled.
const FIRST_LOOK: u32 = 16;
/// How many trips in a row one look takes.
const TRIPS_IN_A_LOOK: u32 = 3;

/// What has been seen of one loop since it was entered.
#[derive(Clone, Copy, Default)]
pub(super) struct Spin {
    /// The trip from which the next look is counted.
    first_trip: u32,
    /// Fingerprints of one lane, and then of all lanes with the memory, at the end of the last trip.
    of_lane: u64,
    of_all: u64,
    /// The second of those when it last yielded.
    yielded_at: u64,
}

/// A group that has started.
struct Resident {
    group: Group,
    /// The first threads of the batches that have not, the next one last.
    unstarted: Vec<usize>,
    ready: VecDeque<Batch>,
    spinning: VecDeque<Batch>,
    at_barrier: VecDeque<Batch>,
    /// None of its batches has finished.
    is_whole: bool,
}

/// A group that has yielded, with what was the machine's while it ran.
struct Parked {
    resident: Resident,
    shared: Memory,
    clock: Clock,
    /// For each memory.
    unreleased: Vec<Vec<usize>>,
}

/// The batches and groups of a launch that are not running.
pub(super) struct Pool {
    /// Of the registers, and of the threads in a batch.
    width: usize,
    lanes: usize,
    spare: Vec<Batch>,
    parked: Vec<Parked>,
}

impl Pool {
    pub fn new(width: usize, lanes: usize) -> Self {
        Self { width, lanes, spare: Vec::new(), parked: Vec::new() }
    }

    pub fn has_waiting_groups(&self) -> bool {
        !self.parked.is_empty()
    }
}

impl Batch {
    fn keep(&mut self, lanes: Mask) {
        let waiting = self.waiting.iter_mut().flat_map(|waiting| [&mut waiting.next, &mut waiting.done]);
        let doubts = self.doubts.iter_mut().map(|doubt| &mut doubt.lanes);
        for mask in waiting.chain(doubts).chain([&mut self.active, &mut self.alive, &mut self.doubted]) {
            *mask &= lanes;
        }
        self.doubts.retain(|doubt| doubt.lanes != 0);
    }

    /// Lets the waves with no lane in `spinning` go on as a batch of their own.
    fn split(&mut self, spinning: Mask, wave_size: usize) -> Option<Self> {
        let held = lanes(spinning).fold(0, |held, lane| held | first_lanes(wave_size) << (lane & !(wave_size - 1)));
        (self.alive & !held != 0).then(|| {
            let mut rest = self.clone();
            rest.keep(!held);
            self.keep(held);
            rest
        })
    }
}

impl Machine<'_> {
    pub(super) fn wave_order(&self) -> Option<Order> {
        self.settings.schedule.waves.filter(|_| self.program.entry.stage == Stage::Compute)
    }

    /// Runs a group until it ends, or waits for another.
    pub(super) fn start_group(&mut self, pool: &mut Pool, group: Group) {
        // A device has room for only so many, too.
        let each = self.program.slots * pool.width * group.size.div_ceil(pool.lanes) + self.program.group_bytes.len();
        while (pool.parked.len() + 1) * each > MAX_REGISTERS && self.retry_groups(pool) {}
        self.begin_group(group.first_thread);
        let quads = self.wanted().filter(|_| self.program.company == Company::Quad);
        let count = group.size.div_ceil(pool.lanes) as u32;
        let order = self.wave_order().unwrap_or_default();
        let starts = (0..count).rev().map(|turn| order.at(turn, count) as usize * pool.lanes);
        let unstarted = starts.filter(|&start| quads.is_none_or(|it| it.first == group.first_thread + start as u32));
        let [ready, spinning, at_barrier] = Default::default();
        self.run_group(
            pool,
            Resident { group, unstarted: unstarted.collect(), ready, spinning, at_barrier, is_whole: true },
        );
    }

    pub(super) fn finish_groups(&mut self, mut pool: Pool) {
        while self.retry_groups(&mut pool) {}
        pool.spare.into_iter().for_each(|batch| batch.registers.recycle());
    }

    /// Gives each group that has yielded another turn, and says whether there was one. A group most often waits for
    /// one that started after it, so the latest goes first.
    fn retry_groups(&mut self, pool: &mut Pool) -> bool {
        if pool.parked.is_empty() || self.run.ending != Ending::Finished {
            return false;
        }
        for Parked { resident, shared, clock, unreleased } in std::mem::take(&mut pool.parked).into_iter().rev() {
            let delay = self.clock.resume(clock);
            self.shared.take_over(shared);
            let memories = self.run.memories.iter_mut().zip(unreleased).chain([(&mut self.shared, Vec::new())]);
            let words: usize = memories.map(|(memory, unreleased)| memory.resume(&delay, unreleased)).sum();
            self.charge(words / 16);
            self.run_group(pool, resident);
        }
        pool.parked.reverse();
        true
    }

    fn charge(&mut self, work: usize) {
        self.run.fuel_used += work as u64;
        self.run.effort += work as u64;
    }

    fn next_batch(&mut self, pool: &mut Pool, resident: &mut Resident) -> Option<Batch> {
        let Some(start) = resident.unstarted.pop() else { return resident.ready.pop_front() };
        let mut batch = pool.spare.pop().unwrap_or_else(|| self.new_batch(pool.width));
        self.start_batch(&mut batch, resident.group, start, pool.lanes);
        if let Some(quads) = self.wanted().filter(|_| self.program.company == Company::Quad) {
            batch.alive &= whole_quads(quads.lanes);
            batch.active = batch.alive;
        }
        self.run.batches += 1;
        Some(batch)
    }

    fn run_group(&mut self, pool: &mut Pool, mut resident: Resident) {
        loop {
            let mut has_moved = false;
            while let Some(mut batch) = self.next_batch(pool, &mut resident) {
                let pause = self.with(&mut batch, Self::resume);
                has_moved |= !matches!(pause, Pause::Spinning { has_news: false, .. });
                match pause {
                    Pause::Barrier => resident.at_barrier.push_back(batch),
                    Pause::Spinning { lanes, .. } => {
                        resident.ready.extend(batch.split(lanes, self.settings.wave_size as usize));
                        resident.spinning.push_back(batch);
                    }
                    Pause::Finished => {
                        self.with(&mut batch, Self::collect_threads);
                        resident.is_whole = false;
                        pool.spare.push(batch);
                    }
                    Pause::Halted => return batch.registers.recycle(),
                }
            }
            if !resident.spinning.is_empty() {
                std::mem::swap(&mut resident.ready, &mut resident.spinning);
                if !has_moved {
                    let unreleased = self.run.memories.iter_mut().map(Memory::take_unreleased).collect();
                    return pool.parked.push(Parked {
                        resident,
                        shared: self.shared.clone(),
                        clock: self.clock.clone(),
                        unreleased,
                    });
                }
            } else if resident.at_barrier.is_empty() {
                break;
            } else {
                self.pass_barrier(&mut resident.at_barrier, resident.is_whole);
                std::mem::swap(&mut resident.ready, &mut resident.at_barrier);
            }
        }
        if self.program.entry.stage.shares_outputs() {
            self.collect_group(resident.group);
        }
    }

    fn with<T>(&mut self, batch: &mut Batch, act: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.batch, batch);
        let result = act(self);
        std::mem::swap(&mut self.batch, batch);
        result
    }

    /// Checks that the whole group waits at one barrier, and starts the epochs that its fences call for.
    fn pass_barrier(&mut self, waiting: &mut VecDeque<Batch>, is_whole: bool) {
        let pc = waiting[0].pc;
        let is_sure =
            waiting.iter().all(|batch| batch.doubted == 0) && (is_whole || self.run.unsure_threads.is_empty());
        if let Some(batch) = waiting.iter_mut().find(|batch| !is_whole || batch.pc != pc || batch.active != batch.alive)
        {
            let kind = if is_sure { EventKind::DivergentBarrier } else { EventKind::PossibleUndefinedBehaviour };
            let lane = batch.active.trailing_zeros() as usize;
            self.with(batch, |machine| machine.report(kind, "only part of the group reaches a barrier", lane));
        }
        self.clock.pass_barrier();
    }

    pub(super) fn poll(&mut self, label: Label, slots: Slot) -> Option<Pause> {
        let trips = self.batch.iterations[label as usize];
        let repeating = self.batch.waiting[label as usize].next & self.batch.alive;
        if trips < FIRST_LOOK || repeating == 0 {
            return None;
        }
        let mut spin = self.batch.spins.get(&label).copied().filter(|_| trips > FIRST_LOOK).unwrap_or_default();
        let since = trips.wrapping_sub(spin.first_trip);
        if since < FIRST_LOOK || since - (1 << since.ilog2()) >= TRIPS_IN_A_LOOK {
            return None;
        }
        let of_lane = self.fingerprint(slots, repeating & repeating.wrapping_neg(), false);
        let is_still = std::mem::replace(&mut spin.of_lane, of_lane) == of_lane;
        let of_all = if is_still { self.fingerprint(slots, repeating, true) } else { 0 };
        let is_spinning = std::mem::replace(&mut spin.of_all, of_all) == of_all && is_still;
        let has_news = is_spinning && std::mem::replace(&mut spin.yielded_at, of_all) != of_all;
        if is_spinning {
            // Where nothing has happened since it last yielded, its turns grow longer, until the fuel runs out.
            spin = Spin {
                first_trip: if has_news { trips } else { spin.first_trip },
                yielded_at: of_all,
                ..Spin::default()
            };
        }
        self.batch.spins.insert(label, spin);
        is_spinning.then_some(Pause::Spinning { lanes: repeating, has_news })
    }

    fn fingerprint(&mut self, slots: Slot, among: Mask, with_memory: bool) -> u64 {
        let mut hasher = FxHasher::default();
        among.hash(&mut hasher);
        for lane in lanes(among) {
            (0..slots).for_each(|slot| hasher.write_u32(self.batch.registers.word(slot, lane)));
        }
        let mut work = slots as usize * among.count_ones() as usize;
        for memory in self.run.memories.iter().chain([&self.shared]).filter(|it| with_memory && !it.is_pristine()) {
            hasher.write(memory.bytes());
            work += memory.bytes().len() / 8;
        }
        self.charge(work / 64);
        hasher.finish()
    }
}
