//! Wave, quad and derivative ops.

use rustc_hash::FxHashMap;
use wavecheck_interp::engine::Latitude;
use wavecheck_ir::{EntryFlags, Imm, Marks, Op, Reduction, Scalar};

use super::values::Site;
use super::{Machine, Step, Sym, Val, unsupported};
use crate::term::{FALSE, Freedoms, Kind, TRUE, Term};

/// How lanes are combined.
#[derive(Clone, Copy)]
struct Combiner {
    reduction: Reduction,
    scalar: Scalar,
    freedoms: Freedoms,
}

/// The lanes of one wave as one of them sees them.
struct Tangle {
    /// The thread in lane 0.
    base: usize,
    lane: usize,
    /// When each lane's operands count, given that this one is active.
    members: Vec<Term>,
}

impl Combiner {
    fn identity(self) -> Option<u64> {
        let ones = self.scalar.mask();
        let float = |value| self.scalar.float_bits(value);
        let rows = [
            (&[Op::IAdd, Op::FAdd, Op::UMax, Op::Or, Op::Xor][..], 0),
            (&[Op::IMul], 1),
            (&[Op::UMin, Op::And], ones),
            (&[Op::SMin], ones >> 1),
            (&[Op::SMax], ones / 2 + 1),
            (&[Op::FMul], float(1.0)),
            (&[Op::FMin], float(f64::INFINITY)),
            (&[Op::FMax], float(f64::NEG_INFINITY)),
        ];
        rows.iter().find(|row| row.0.contains(&self.reduction.op())).map(|row| row.1)
    }
}

impl Machine<'_> {
    fn refuse_loose(&self, site: &Site) -> Step {
        if site.data.marks.contains(Marks::LOOSE) && self.has_latitude(Latitude::OUTSIDE_COMPILER) {
            return unsupported("a wave op where the cases of a switch meet");
        }
        Ok(())
    }

    /// When a thread is active but left out of wave ops.
    fn is_left_out(&self, thread: usize) -> Term {
        if self.module.entry.flags.contains(EntryFlags::WAVE_OPS_INCLUDE_HELPERS) {
            FALSE
        } else {
            self.helpers[thread]
        }
    }

    /// When `other` runs the current instruction, given that `thread` does.
    pub(super) fn runs_with(&mut self, thread: usize, other: usize) -> Term {
        if other >= self.lanes {
            return FALSE;
        }
        let [own, theirs] = [thread, other].map(|thread| self.runs(thread));
        self.g.given(theirs, own)
    }

    fn tangle(&mut self, thread: usize) -> Tangle {
        let size = self.world.wave_size;
        let base = thread / size * size;
        let threads = base..(base + size).min(self.lanes);
        let member = |other| {
            let runs = self.runs_with(thread, other);
            self.g.and_not(runs, self.is_left_out(other))
        };
        let members = threads.map(member).collect();
        Tangle { base, lane: thread - base, members }
    }

    pub(super) fn wave(&mut self, site: &Site) -> Step<Val> {
        self.refuse_loose(site)?;
        let tangles: FxHashMap<usize, Tangle> = self.running().into_iter().map(|it| (it, self.tangle(it))).collect();
        self.build(site.result_type(), |m, leaf, thread| {
            m.steps += m.world.wave_size as u64;
            let result = m.across(site, &tangles[&thread], leaf)?;
            Ok(m.g.spoil(result, m.is_left_out(thread)))
        })
    }

    fn across(&mut self, site: &Site, tangle: &Tangle, leaf: usize) -> Step<Sym> {
        let Tangle { base, lane, ref members } = *tangle;
        let lanes = self.lanes;
        let operand = |position: usize, leaf: usize, lane: usize| site.args[position].syms[leaf * lanes + base + lane];
        let terms = |count: usize| Vec::from_iter((0..count).map(|lane| (members[lane], operand(0, leaf, lane))));
        Ok(match site.data.op {
            Op::WaveIsFirst => {
                let is_later = members[..lane].iter().fold(FALSE, |any, &member| self.g.or(any, member));
                let is_first = self.g.not(is_later);
                self.g.clean(is_first)
            }
            Op::WaveReadFirst => self.g.first_of(&terms(lane), operand(0, leaf, lane)),
            Op::WaveReduce | Op::AmdReduce => self.reduce(site, &terms(members.len()))?,
            Op::WavePrefix | Op::AmdPrefix => self.reduce(site, &terms(lane))?,
            Op::AmdInclusivePrefix => self.reduce(site, &terms(lane + 1))?,
            Op::WaveReadLane => self.read_lane(operand(1, 0, lane), &terms(members.len())),
            Op::WaveBallot => self.ballot(members, leaf, |_, other| Ok(operand(0, 0, other)))?,
            Op::WaveMatch => self.ballot(members, leaf, |m, other| {
                let mut all = m.g.known(1, 1);
                for part in (0..m.leaf_count(&site.args[0])).filter(|_| other != lane) {
                    let same = m.is_same(site, operand(0, part, lane), operand(0, part, other))?;
                    all = m.g.integer(Op::And, 1, &[all, same]);
                }
                Ok(all)
            })?,
            Op::WaveAllEqual => {
                let mut all = self.g.known(1, 1);
                for (other, (member, value)) in terms(members.len()).into_iter().enumerate() {
                    let same = self.is_same(site, operand(0, leaf, lane), value)?;
                    let same = self.g.either(if other == lane { FALSE } else { member }, same, all);
                    all = self.g.integer(Op::And, 1, &[all, same]);
                }
                all
            }
            Op::WaveMultiPrefix => {
                let bit = |m: &mut Self, lane: usize, other: usize| {
                    let word = m.relied_on(base + lane, operand(1, other / 32, lane));
                    let masked = m.g.op_with(Kind::And, word, 1 << (other % 32));
                    let is_set = m.g.is_not_zero(masked);
                    m.g.and(is_set, members[other])
                };
                let group = Vec::from_iter((0..members.len()).map(|other| bit(self, lane, other)));
                let mut disputes = vec![self.g.not(group[lane])];
                for (peer, other) in (0..group.len()).flat_map(|peer| (0..group.len()).map(move |other| (peer, other)))
                {
                    let theirs = bit(self, peer, other);
                    let differs = self.g.ne(theirs, group[other]);
                    disputes.push(self.g.and(group[peer], differs));
                }
                let below = Vec::from_iter((0..lane).map(|other| (group[other], operand(0, leaf, other))));
                let total = self.reduce(site, &below)?;
                let is_disputed = self.g.any(disputes);
                self.g.spoil(total, is_disputed)
            }
            _ => return site.refuse(),
        })
    }

    fn is_same(&mut self, site: &Site, a: Sym, b: Sym) -> Step<Sym> {
        if site.scalars()[0].is_float() {
            // Whether zeros of two signs, or two NaNs, are equal here is not written down.
            return unsupported(format!("`{}` on floats", site.data.op.info().name));
        }
        Ok(self.g.integer(Op::IEq, 1, &[a, b]))
    }

    /// One word of a ballot.
    fn ballot(&mut self, members: &[Term], word: usize, vote: impl Fn(&mut Self, usize) -> Step<Sym>) -> Step<Sym> {
        let zero = self.g.known(32, 0);
        let mut parts = vec![zero];
        for (lane, &member) in members.iter().enumerate().skip(32 * word).take(32) {
            let vote = vote(self, lane)?;
            let bit = self.g.known(32, 1 << (lane % 32));
            let part = self.g.select(vote, bit, zero);
            parts.push(self.g.either(member, part, zero));
        }
        let bits = self.g.op(Kind::Or, &Vec::from_iter(parts.iter().map(|part| part.bits)));
        Ok(self.g.derived(bits, &parts))
    }

    /// Combines the terms whose conditions hold.
    fn reduce(&mut self, site: &Site, terms: &[(Term, Sym)]) -> Step<Sym> {
        let Imm::Reduction(reduction) = site.data.imm else { return site.refuse() };
        let scalar = site.scalars()[0];
        let how = Combiner { reduction, scalar, freedoms: self.freedoms(site) | Freedoms::OPEN };
        let Some(identity) = how.identity() else { return site.refuse() };
        if !scalar.is_float() && how.freedoms.contains(Freedoms::RELAXED) {
            return unsupported("a wave op on minimum-precision integers");
        }
        let identity = self.g.known(scalar.bits(), identity);
        let mut total = identity;
        let mut has_begun = FALSE;
        for &(counts, term) in terms.iter().filter(|term| term.0 != FALSE) {
            total = if scalar.is_float() {
                let sum = self.float(reduction.op(), how.freedoms, scalar, &[total, term]);
                let next = self.g.either(has_begun, sum, term);
                has_begun = self.g.or(has_begun, counts);
                self.g.either(counts, next, total)
            } else {
                let term = self.g.either(counts, term, identity);
                self.g.integer(reduction.op(), scalar.bits(), &[total, term])
            };
        }
        Ok(total)
    }

    /// The value in the lane that `index` names, which is undefined unless that lane's condition holds.
    fn read_lane(&mut self, index: Sym, lanes: &[(Term, Sym)]) -> Sym {
        let undefined = self.g.undefined(self.g.width(lanes[0].1.bits));
        let mut chain = Vec::new();
        for (number, &(is_readable, value)) in (0..).zip(lanes) {
            let is_named = self.g.equals(index.bits, number);
            chain.push((self.g.and(is_named, is_readable), value));
        }
        chain.retain(|link| link.0 != FALSE);
        let value = self.g.first_of(&chain, undefined);
        let unsure = self.g.unsure(index);
        self.g.spoil(value, unsure)
    }

    /// The ops that look no further than a thread's quad.
    pub(super) fn quad(&mut self, site: &Site) -> Step<Val> {
        self.refuse_loose(site)?;
        let Site { data, args, .. } = *site;
        self.build(site.result_type(), |m, leaf, thread| {
            let in_wave = thread % m.world.wave_size;
            let quad = [0, 1, 2, 3].map(|offset| thread & !3 | offset);
            let quad = quad.map(|other| (m.runs_with(thread, other), m.at(&args[0], leaf, other.min(m.lanes - 1))));
            let read = |m: &mut Self, offset: usize| {
                let index = m.g.known(32, offset as u64);
                m.read_lane(index, &quad)
            };
            Ok(match data.op {
                Op::QuadSwap => read(m, thread & 3 ^ data.index().unwrap_or(0) as usize),
                Op::QuadReadLane => m.read_lane(args[1].syms[thread], &quad),
                Op::QuadReduce => {
                    let terms = [0, 1, 2, 3].map(|offset| (TRUE, read(m, offset)));
                    m.reduce(site, &terms)?
                }
                Op::AmdMbcnt => {
                    let below = m.g.known(64, u64::MAX.checked_shl(in_wave as u32).map_or(u64::MAX, |rest| !rest));
                    let masked = m.g.integer(Op::And, 64, &[args[0].syms[thread], below]);
                    m.g.integer(Op::CountBits, 32, &[masked])
                }
                Op::AmdWriteInvocation => {
                    let own = m.g.known(32, in_wave as u64);
                    let is_named = m.g.integer(Op::IEq, 1, &[args[2].syms[thread], own]);
                    m.g.select(is_named, m.at(&args[1], leaf, thread), m.at(&args[0], leaf, thread))
                }
                _ => m.derivative(site, quad, thread & 3),
            })
        })
    }

    /// Whether a quad has these values in any control flow, as it has an input or a constant.
    pub(super) fn is_everywhere(&self, values: [Sym; 4]) -> bool {
        let is_given = |sym: &Sym| matches!(self.g.kind(sym.bits), Kind::Input(_)) && self.g.is_clean(*sym);
        values.iter().all(is_given) || values.iter().all(|&sym| sym == values[0] && self.g.value(sym.bits).is_some())
    }

    fn derivative(&mut self, site: &Site, quad: [(Term, Sym); 4], own: usize) -> Sym {
        let op = site.data.op;
        let across = if matches!(op, Op::DdxCoarse | Op::DdxFine) { 1 } else { 2 };
        let near = if matches!(op, Op::DdxFine | Op::DdyFine) { own & !across } else { 0 };
        let freedoms = self.freedoms(site) | Freedoms::OPEN;
        let difference = self.float(Op::FSub, freedoms, site.scalars()[0], &[quad[near + across].1, quad[near].1]);
        if self.is_everywhere(quad.map(|lane| lane.1)) {
            return difference;
        }
        let is_whole = quad.iter().fold(TRUE, |all, lane| self.g.and(all, lane.0));
        let undefined = self.g.undefined(self.g.width(difference.bits));
        self.g.either(is_whole, difference, undefined)
    }
}
