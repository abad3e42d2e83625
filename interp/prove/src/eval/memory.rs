//! Memory that threads share, as a log of writes; and the barriers that order them.
//!
//! Time is counted in epochs, which barriers end. A thread sees its own writes and those of earlier epochs. What it
//! reads or writes is spoiled if another thread writes other bits there in the same epoch.

use wavecheck_ir::{AtomicOp, BarrierMode, Constant, GlobalId, Loc};

use super::{Atomics, Hazard, Machine, Step, Sym, World, unsupported};
use crate::Concern;
use crate::term::{FALSE, Graph, Kind, TRUE, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Store {
    /// By its index among the pipeline's memories. It is written a unit at a time.
    Buffer(usize),
    /// It is written a scalar at a time.
    Shared(GlobalId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writing {
    Plain,
    /// `None` is a compare-exchange.
    Atomic(Option<AtomicOp>),
}

/// An address, split so that most pairs are told apart without building a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub term: Term,
    base: Option<Term>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub thread: usize,
    pub when: Term,
    pub address: Address,
    pub epoch: Term,
    pub value: Sym,
    pub how: Writing,
    pub loc: Loc,
}

#[derive(Default)]
pub(crate) struct Log(pub Vec<Write>);

/// A read or a write, as far as races go.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub store: Store,
    pub thread: usize,
    pub address: Address,
    pub epoch: Term,
    pub how: Writing,
}

/// For buffers, images and group memory, in that order.
pub(super) struct Clock {
    epochs: [Term; 3],
    /// Whether there has been a fence since the group last waited.
    fenced: [Term; 3],
}

impl Clock {
    pub fn new(zero: Term) -> Self {
        Self { epochs: [zero; 3], fenced: [FALSE; 3] }
    }

    pub fn epoch(&self, store: Store) -> Term {
        self.epochs[if matches!(store, Store::Buffer(_)) { 0 } else { 2 }]
    }

    pub fn image_epoch(&self) -> Term {
        self.epochs[1]
    }
}

impl Graph {
    pub(crate) fn address(&mut self, term: Term) -> Address {
        Address { term, base: self.base_and_offset(term).0 }
    }

    /// When a write goes to an address.
    pub(crate) fn hits(&mut self, write: &Write, address: Address) -> Term {
        let own = write.address;
        if own.term == address.term {
            return write.when;
        }
        if own.base == address.base || self.range(own.term).is_apart_from(self.range(address.term)) {
            return FALSE;
        }
        let is_same = self.eq(own.term, address.term);
        self.and(write.when, is_same)
    }
}

impl Log {
    /// The writes that may be the last at an address, newest first. `counts` narrows the condition of each.
    pub fn chain(
        &self,
        g: &mut Graph,
        address: Address,
        width: u32,
        mut counts: impl FnMut(&mut Graph, &Write, Term) -> Term,
    ) -> Vec<(Term, Sym)> {
        let mut chain = Vec::new();
        for write in self.0.iter().rev() {
            let hits = g.hits(write, address);
            // A scalar of another type lies elsewhere, unless an index is out of range.
            let hits = if hits == FALSE || g.width(write.value.bits) != width { FALSE } else { counts(g, write, hits) };
            chain.extend((hits != FALSE).then_some((hits, write.value)));
            if hits == TRUE {
                break;
            }
        }
        chain
    }
}

impl World {
    /// What a unit of a buffer holds before the run.
    pub fn contents(&self, g: &mut Graph, buffer: usize, address: Term) -> Sym {
        let size = self.size(g, buffer);
        let bits = g.make(Kind::Load(buffer as u32), 8 * self.unit, &[address, size]);
        g.clean(bits)
    }
}

impl Machine<'_> {
    fn initial(&mut self, store: Store, address: Term, width: u32) -> Sym {
        match store {
            Store::Buffer(buffer) => self.world.contents(self.g, buffer, address),
            Store::Shared(global) => match self.module.globals[global].initial {
                Constant::Splat(bits) => self.g.known(width, bits),
                _ => self.g.undefined(width),
            },
        }
    }

    pub(super) fn begin_access(&mut self, store: Store, address: Term, how: Writing, thread: usize) -> Access {
        let access = Access { store, thread, address: self.g.address(address), epoch: self.clock.epoch(store), how };
        self.steps += self.effects.logs.get(&store).map_or(0, |log| log.0.len() as u64 / 64);
        self.risks += u64::from(self.effects.logs.contains_key(&store) || self.world.has_exposure());
        self.accesses.push(access);
        access
    }

    /// What an access finds, races aside.
    pub(super) fn seen(&mut self, access: Access, width: u32) -> Sym {
        let Access { store, thread, address, epoch, how } = access;
        let initial = self.initial(store, address.term, width);
        let runs = self.runs(thread);
        let takes_turns = how != Writing::Plain && self.world.atomics == Atomics::InOrder;
        let Some(log) = self.effects.logs.get(&store) else { return initial };
        let chain = log.chain(self.g, address, width, |g, write, hits| {
            let is_in_turn = write.thread == thread || takes_turns && write.how != Writing::Plain;
            let is_hidden = if is_in_turn { FALSE } else { g.eq(write.epoch, epoch) };
            let is_visible = g.and_not(hits, is_hidden);
            g.given(is_visible, runs)
        });
        self.g.first_of(&chain, initial)
    }

    /// The writes of other threads that an access may meet, each with the condition that it does.
    fn rivals(g: &mut Graph, log: &Log, access: Access) -> Vec<(Term, Write)> {
        let mut rivals = Vec::new();
        for write in log.0.iter().filter(|write| write.thread != access.thread) {
            // Atomics of one kind leave the same in any order, or else are matched.
            if write.how == access.how && write.how != Writing::Plain {
                continue;
            }
            let is_unordered = g.eq(write.epoch, access.epoch);
            let hits = if is_unordered == FALSE { FALSE } else { g.hits(write, access.address) };
            let meets = g.and(hits, is_unordered);
            rivals.extend((meets != FALSE).then_some((meets, *write)));
        }
        rivals
    }

    /// Whether the run has to be made again, with its writes foreseen.
    pub(super) fn may_race(&mut self) -> bool {
        let logs = &self.effects.logs;
        self.accesses.iter().any(|&access| {
            self.world.within_limits(self.g, 0).is_err()
                || logs.get(&access.store).is_some_and(|log| !Self::rivals(self.g, log, access).is_empty())
        })
    }

    fn foreseen_rivals(&mut self, access: Access) -> Vec<(Term, Write)> {
        let log = self.foreseen.as_ref().and_then(|logs| logs.get(&access.store));
        log.map_or_else(Vec::new, |log| Self::rivals(self.g, log, access))
    }

    /// The value that an access reads or writes, spoiled where it races.
    pub(super) fn contested(&mut self, access: Access, value: Sym) -> Sym {
        let mut races = Vec::new();
        for (meets, write) in self.foreseen_rivals(access) {
            match (access.how, write.how) {
                _ if self.g.width(write.value.bits) != self.g.width(value.bits) => {}
                (Writing::Plain, Writing::Plain) => {
                    let differs = self.g.may_differ(value, write.value);
                    races.push(self.g.and(meets, differs));
                }
                (Writing::Atomic(_), Writing::Atomic(_)) if self.world.atomics == Atomics::Matched => {}
                (Writing::Atomic(_), Writing::Atomic(_)) => self.escape(access.thread, meets, Concern::Order),
                _ => races.push(meets),
            }
        }
        let raced = self.g.any(races);
        self.g.spoil(value, raced)
    }

    pub(super) fn read(&mut self, store: Store, address: Term, width: u32, thread: usize) -> Sym {
        let access = self.begin_access(store, address, Writing::Plain, thread);
        let value = self.seen(access, width);
        let value = self.contested(access, value);
        match store {
            Store::Buffer(buffer) if self.world.is_exposed(buffer) => self.exposed_load(buffer, address, value, thread),
            _ => value,
        }
    }

    /// When a thread's writes take effect.
    pub(super) fn writes(&mut self, thread: usize, condition: Term) -> Term {
        let runs = self.runs(thread);
        let counts = self.g.and_not(runs, self.helpers[thread]);
        self.g.and(counts, condition)
    }

    pub(super) fn write(&mut self, store: Store, address: Term, value: Sym, condition: Term, thread: usize) {
        let when = self.writes(thread, condition);
        let access = self.begin_access(store, address, Writing::Plain, thread);
        if let Store::Buffer(buffer) = store
            && self.world.is_exposed(buffer)
        {
            self.record(thread, when, format!("a store to {buffer}"), &[address, access.epoch], &[value]);
        }
        let contested = self.contested(access, value);
        self.commit(access, contested, value, when);
    }

    /// `given` is the value before races at this address are counted.
    pub(super) fn commit(&mut self, access: Access, value: Sym, given: Sym, when: Term) {
        let Access { store, thread, address, epoch, how } = access;
        if when == FALSE {
            return;
        }
        let log = &mut self.effects.logs.entry(store).or_default().0;
        log.push(Write { thread, when, address, epoch, value, how, loc: self.loc });
        // Others have judged this write as it was foreseen, which was before any race could spoil it.
        let foreseen = self.foreseen.as_ref().and_then(|logs| logs.get(&store)?.0.get(log.len() - 1));
        if how == Writing::Plain && foreseen.is_none_or(|write| write.value != given) {
            let meetings = self.foreseen_rivals(access).into_iter().map(|rival| rival.0);
            let meets = self.g.any(meetings);
            let unsure = self.g.unsure(given);
            let spreads = [meets, unsure].into_iter().fold(when, |all, next| self.g.and(all, next));
            self.doubt(thread, spreads);
        }
    }

    pub(super) fn barrier(&mut self, mode: BarrierMode) -> Step {
        if mode.contains(BarrierMode::WITHIN_WAVE) {
            return unsupported("a barrier within a wave");
        }
        if mode.contains(BarrierMode::DEVICE_FENCE) && self.world.has_exposure() {
            for lane in self.running() {
                let when = self.runs(lane);
                self.record(lane, when, format!("{mode:?}"), &[], &[]);
            }
        }
        let is_reached = self.g.any(self.active.clone());
        let has_resources = mode.intersects(BarrierMode::DEVICE_FENCE | BarrierMode::GROUP_FENCE);
        let fences = [
            has_resources && !mode.contains(BarrierMode::NO_BUFFERS),
            has_resources && !mode.contains(BarrierMode::NO_IMAGES),
            mode.contains(BarrierMode::SHARED_FENCE),
        ];
        for kind in (0..3).filter(|&kind| fences[kind]) {
            self.clock.fenced[kind] = self.g.or(self.clock.fenced[kind], is_reached);
        }
        if !mode.contains(BarrierMode::SYNC) || !self.module.entry.stage.has_groups() {
            return Ok(());
        }
        let strays = Vec::from_iter((1..self.lanes).map(|lane| self.g.ne(self.active[0], self.active[lane])));
        let when = self.g.any(strays);
        let hazard = Hazard { when, concern: Concern::UndefinedBehaviour, loc: self.loc, after_faults: 0 };
        self.effects.faults.extend((when != FALSE).then_some(hazard));
        for (epoch, fenced) in self.clock.epochs.iter_mut().zip(&mut self.clock.fenced) {
            let ends = self.g.and(self.active[0], *fenced);
            let next = self.g.op_with(Kind::Add, *epoch, 1);
            *epoch = self.g.ite(ends, next, *epoch);
            *fenced = self.g.and_not(*fenced, self.active[0]);
        }
        Ok(())
    }
}
