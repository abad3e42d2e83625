//! Atomics and counters.

use wavecheck_ir::{AtomicOp, Imm, Marks, Op};

use super::pointers::Place;
use super::values::Site;
use super::{Atomics, Bound, Machine, Root, Step, Store, Sym, Val, Writing, unsupported};
use crate::term::{Kind, TRUE, Term, Unknown};

#[rustfmt::skip]
const COMBINERS: &[(AtomicOp, Op)] = &[
    (AtomicOp::Add, Op::IAdd), (AtomicOp::And, Op::And), (AtomicOp::Or, Op::Or), (AtomicOp::Xor, Op::Xor),
    (AtomicOp::SMin, Op::SMin), (AtomicOp::SMax, Op::SMax), (AtomicOp::UMin, Op::UMin), (AtomicOp::UMax, Op::UMax),
];

/// One thread's atomic.
#[derive(Clone, Copy)]
struct Update {
    /// `None` is a compare-exchange.
    op: Option<AtomicOp>,
    expected: Sym,
    value: Sym,
    thread: usize,
}

impl Machine<'_> {
    pub(super) fn atomic(&mut self, site: &Site) -> Step<Val> {
        let Site { data, args, .. } = *site;
        let is_counter = matches!(data.op, Op::CounterIncrement | Op::CounterDecrement);
        let op = match data.imm {
            Imm::Atomic(op) if op == AtomicOp::Exchange || COMBINERS.iter().any(|row| row.0 == op) => Some(op),
            Imm::None => is_counter.then_some(AtomicOp::Add),
            _ => return site.refuse(),
        };
        let is_in_group = matches!(args[0].root, Root::Shared(_));
        if data.marks.contains(Marks::WAVE_SCOPE) || data.marks.contains(Marks::GROUP_SCOPE) && !is_in_group {
            return unsupported("an atomic with a narrow scope");
        }
        let bytes = site.scalars()[1].bytes();
        if !is_in_group {
            self.check_uniformity(&args[0]);
        }
        self.build(site.result_type(), |m, _, thread| {
            if is_counter {
                let value = m.g.known(32, if data.op == Op::CounterIncrement { 1 } else { u64::MAX });
                let place = Place { handle: args[0].syms[thread], ..m.origin() };
                let old = m.update_buffer(Update { op, expected: value, value, thread }, place, Bound::counter, 4);
                return Ok(if data.op == Op::CounterIncrement {
                    old
                } else {
                    m.g.integer(Op::IAdd, 32, &[old, value])
                });
            }
            let update =
                Update { op, expected: args[1].syms[thread], value: args[args.len() - 1].syms[thread], thread };
            let place = m.place(&args[0], thread);
            match args[0].root {
                Root::Buffer => Ok(m.update_buffer(update, place, Bound::contents, bytes)),
                Root::Shared(global) => {
                    let address = m.checked_address(place, thread);
                    Ok(m.update(update, Store::Shared(global), &[address], TRUE))
                }
                _ => unsupported("an atomic on this kind of memory"),
            }
        })
    }

    fn update_buffer(&mut self, update: Update, place: Place, which: fn(Bound) -> Option<usize>, bytes: u32) -> Sym {
        let mut chain = Vec::new();
        for (is_it, buffer) in self.descriptors(place.handle, update.thread, which) {
            let condition = self.check_write(place, buffer, bytes, is_it, update.thread);
            let addresses = self.units(place, bytes);
            let old = self.update(update, Store::Buffer(buffer), &addresses, condition);
            let [is_inside, _] = self.situation(place, buffer, bytes);
            let is_dropped = self.g.not(is_inside);
            // What a dropped atomic returns is open, and to both sides alike if they are matched.
            chain.push((
                is_it,
                if self.world.atomics == Atomics::Matched { old } else { self.g.spoil(old, is_dropped) },
            ));
        }
        let old = self.among(chain, 8 * bytes);
        self.g.spoil(old, self.helpers[update.thread])
    }

    /// Gives the old value.
    fn update(&mut self, update: Update, store: Store, addresses: &[Term], condition: Term) -> Sym {
        let Update { op, expected, value, thread } = update;
        let width = self.g.width(value.bits);
        let each = width / addresses.len() as u32;
        let when = self.writes(thread, condition);
        let accesses =
            Vec::from_iter(addresses.iter().map(|&at| self.begin_access(store, at, Writing::Atomic(op), thread)));
        let mut parts = Vec::new();
        for &access in &accesses {
            let seen = self.seen(access, each);
            parts.push(self.contested(access, seen));
        }
        let found = self.g.joined(&parts);
        let [old, new] = match (self.world.atomics, COMBINERS.iter().find(|row| Some(row.0) == op)) {
            (Atomics::Matched, _) => self.matched(update, store, addresses[0], found, when),
            (_, Some(&(_, combiner))) => [found, self.g.integer(combiner, width, &[found, value])],
            _ if op.is_some() => [found, value],
            _ => {
                let is_expected = self.g.integer(Op::IEq, 1, &[found, expected]);
                [found, self.g.select(is_expected, value, found)]
            }
        };
        for (at, access) in (0..).zip(accesses) {
            let part = self.g.slice_of(new, at * each, each);
            self.commit(access, part, part, when);
        }
        old
    }

    /// Makes an atomic an event. Gives what it returns and what it leaves, of which nothing is known.
    fn matched(&mut self, update: Update, store: Store, address: Term, found: Sym, when: Term) -> [Sym; 2] {
        let Update { op, expected, value, thread } = update;
        for operand in [found, expected, value] {
            let unsure = self.g.unsure(operand);
            let unsure = self.g.and(unsure, when);
            self.doubt(thread, unsure);
        }
        // A pass may renumber the variables of a group, so they go by name, and by rank among those that share one.
        let memory = match store {
            Store::Buffer(buffer) => buffer.to_string(),
            Store::Shared(global) => {
                let name = &self.module.globals[global].name;
                let earlier = self.module.globals.iter().filter(|(id, other)| *id < global && other.name == *name);
                format!("{} {name}", earlier.count())
            }
        };
        let place = [address, self.clock.epoch(store)];
        let ordinal = self.record(thread, when, format!("{op:?} on {memory}"), &place, &[found, expected, value]);
        let number = [self.g.word(thread as u32), ordinal];
        [Unknown::Returned, Unknown::Left].map(|unknown| {
            let bits = self.g.make(Kind::Unknown(unknown), self.g.width(value.bits), &number);
            self.g.clean(bits)
        })
    }
}
