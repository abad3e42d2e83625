//! Effects whose outcome one group does not settle: atomics that are matched, stores to images, and stores to memory
//! that is coherent or may be aliased.
//!
//! Each thread must have the same ones on both sides, in the same order. What it then reads back is the same too, so
//! that can be an unknown function of how many it has had.

use wavecheck_ir::Loc;

use super::{Machine, Store, Sym};
use crate::term::{FALSE, Kind, TRUE, Term, Unknown};

pub(crate) struct Event {
    pub when: Term,
    /// How many the thread has had before.
    pub ordinal: Term,
    /// The first says what it is.
    pub fields: Vec<Sym>,
    pub loc: Loc,
}

impl Machine<'_> {
    /// How many events a thread has had, given that `known` holds.
    fn event_count(&mut self, thread: usize, known: Term) -> Term {
        let mut cases = self.g.cases_of(self.effects.event_counts[thread]);
        let mut rest = TRUE;
        let last = cases.len() - 1;
        for (at, case) in cases.iter_mut().enumerate() {
            let local = if at == last { rest } else { self.g.given(case.0, known) };
            case.0 = self.g.and(rest, local);
            rest = self.g.and_not(rest, local);
        }
        self.g.cases(&cases)
    }

    /// Adds to a thread's events, and gives the ordinal of this one.
    pub(super) fn record(&mut self, thread: usize, when: Term, what: String, place: &[Term], values: &[Sym]) -> Term {
        let ordinal = self.event_count(thread, when);
        let next = self.g.op_with(Kind::Add, ordinal, 1);
        self.effects.event_counts[thread] = self.g.ite(when, next, self.effects.event_counts[thread]);
        let what = self.world.label(self.g, what);
        let mut fields = Vec::from_iter([what].iter().chain(place).map(|&term| self.g.clean(term)));
        fields.extend(values);
        self.effects.events[thread].extend((when != FALSE).then_some(Event { when, ordinal, fields, loc: self.loc }));
        ordinal
    }

    /// What a read depends on besides its place: the thread, its events so far, and the barriers.
    pub(super) fn moment(&mut self, thread: usize) -> [Term; 4] {
        let runs = self.runs(thread);
        let epochs = [self.clock.epoch(Store::Buffer(0)), self.clock.image_epoch()];
        [self.g.word(thread as u32), self.event_count(thread, runs), epochs[0], epochs[1]]
    }

    /// What a thread loads from an exposed buffer, where it would otherwise have loaded `value`.
    pub(super) fn exposed_load(&mut self, buffer: usize, address: Term, value: Sym, thread: usize) -> Sym {
        let place = [self.g.word(buffer as u32), address];
        let operands = [&place[..], &self.moment(thread)].concat();
        Sym { bits: self.g.make(Kind::Unknown(Unknown::Loaded), self.g.width(value.bits), &operands), ..value }
    }
}
