//! What has to be shown for one run to refine another: a list of conditions that no input may meet.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use wavecheck_ir::{FuncId, Inst, Loc};
use wavecheck_oracle::Side;

use crate::eval::{Effects, Event, Hazard, Log, Store, Sym, World, Write, Writing};
use crate::term::{FALSE, Graph, Kind, TRUE, Term, Terms, mask};
use crate::{Concern, Obstacle, Unproved};

#[derive(Clone, Debug)]
pub(crate) struct Goal {
    pub bad: Term,
    /// When `bad` matters. It is seldom needed, and differs from thread to thread where the rest does not.
    pub guard: Term,
    /// What `bad` compares, from each side.
    pub sides: [Terms; 2],
    /// How many of the problem's exclusions it may rely on.
    pub excluded: usize,
    pub concern: Concern,
    pub place: (Side, Loc),
    /// Whether it only marks the edge of what is modelled.
    pub is_escape: bool,
}

#[derive(Default)]
pub(crate) struct Problem {
    pub goals: Vec<Goal>,
    /// Inputs that meet one of these are left out. First comes `before`'s undefined behaviour. Then come the escapes
    /// of each side, which are goals themselves.
    pub exclusions: Vec<Term>,
    /// How many of them are undefined behaviour.
    pub faults: usize,
    /// Whether `after` was taken to be precise where it may not be. The goals then refute, but do not prove.
    pub may_lose_precision: bool,
}

struct Writer<'a> {
    g: &'a mut Graph,
    world: &'a World,
    problem: Problem,
    stated: FxHashSet<[Term; 2]>,
}

fn conditions(hazards: &[Hazard]) -> impl Iterator<Item = Term> {
    hazards.iter().map(|hazard| hazard.when)
}

impl Goal {
    fn of(bad: Term, concern: Concern, place: (Side, Loc), excluded: usize) -> Self {
        Self { bad, guard: TRUE, sides: Default::default(), excluded, concern, place, is_escape: false }
    }
}

impl Problem {
    pub fn of(g: &mut Graph, world: &World, old: &Effects, new: &Effects) -> Result<Self, Unproved> {
        let is_kept = |root: &Term| new.roots.contains(root) || g.value(*root).is_some();
        let may_lose_precision = new.leans_on_roots && !old.roots.iter().all(is_kept);
        let exclusions = [&old.faults, &old.escapes, &new.escapes].into_iter().flat_map(|it| conditions(it)).collect();
        let problem = Self { goals: Vec::new(), exclusions, faults: old.faults.len(), may_lose_precision };
        let mut writer = Writer { g, world, problem, stated: FxHashSet::default() };
        writer.hazards(old, new);
        let stores: BTreeSet<Store> = old.logs.keys().chain(new.logs.keys()).copied().collect();
        let nothing = Log::default();
        for store in stores {
            if let Store::Buffer(buffer) = store {
                writer.buffer(buffer, [old, new].map(|side| side.logs.get(&store).unwrap_or(&nothing)))?;
            }
        }
        writer.events(old, new)?;
        writer.outputs(old, new);
        Ok(writer.problem)
    }

    /// One goal for each time that a thread may run an instruction.
    pub fn of_reaching(effects: &Effects, target: &(FuncId, Inst)) -> Self {
        let exclusions = Vec::from_iter(conditions(&effects.faults));
        let visits = effects.visits.get(target).into_iter().flatten().filter(|&&runs| runs != FALSE);
        let goal = |&runs: &Term| Goal::of(runs, Concern::Value, (Side::Before, Loc::default()), exclusions.len());
        Self { goals: visits.map(goal).collect(), faults: exclusions.len(), exclusions, ..Self::default() }
    }
}

impl Writer<'_> {
    fn state(&mut self, goal: Goal) {
        if self.g.and(goal.bad, goal.guard) != FALSE && self.stated.insert([goal.bad, goal.guard]) {
            self.problem.goals.push(goal);
        }
    }

    fn compare(&mut self, bad: Term, guard: Term, sides: [Terms; 2], concern: Concern, loc: Loc) {
        let goal = Goal::of(bad, concern, (Side::Before, loc), self.problem.exclusions.len());
        self.state(Goal { guard, sides, ..goal });
    }

    fn hazards(&mut self, old: &Effects, new: &Effects) {
        // What a run does past an escape means nothing, so only earlier undefined behaviour can excuse one.
        for escape in &old.escapes {
            let goal = Goal::of(escape.when, escape.concern, (Side::Before, escape.loc), escape.after_faults);
            self.state(Goal { is_escape: true, ..goal });
        }
        let of_before = old.faults.len() + old.escapes.len();
        let excluded: FxHashSet<Term> = self.problem.exclusions[..of_before].iter().copied().collect();
        for escape in new.escapes.iter().filter(|escape| !excluded.contains(&escape.when)) {
            let goal = Goal::of(escape.when, escape.concern, (Side::After, escape.loc), of_before);
            self.state(Goal { is_escape: true, ..goal });
        }
        let all = self.problem.exclusions.len();
        for hazard in new.faults.iter().chain(&new.doubts).filter(|hazard| !excluded.contains(&hazard.when)) {
            self.state(Goal::of(hazard.when, hazard.concern, (Side::After, hazard.loc), all));
        }
        let known: FxHashSet<Term> = conditions(&old.divergences).collect();
        let diverged = self.g.any(conditions(&old.divergences));
        for hazard in new.divergences.iter().filter(|hazard| !known.contains(&hazard.when)) {
            let goal = Goal::of(hazard.when, hazard.concern, (Side::After, hazard.loc), all);
            let guard = self.g.not(diverged);
            self.state(Goal { guard, ..goal });
        }
    }

    /// When a term is the NaN that a float op gave, whose payload is open.
    fn is_open_nan(&mut self, term: Term) -> Term {
        use wavecheck_ir::Op::{F32ToF16Bits, FToS, FToU};
        let mut conditions = Vec::new();
        for (guard, value) in self.g.cases_of(term) {
            if matches!(self.g.kind(value), Kind::Float(op, _) if !matches!(op, FToS | FToU | F32ToF16Bits)) {
                let is_nan = if self.g.width(value) == 1 { FALSE } else { self.g.is_nan(value) };
                conditions.push(self.g.and(guard, is_nan));
            }
        }
        self.g.any(conditions)
    }

    /// When `new` does not refine `old`.
    fn breaks(&mut self, old: Sym, new: Sym) -> Term {
        if old == new {
            return FALSE;
        }
        let is_open = self.is_open_nan(old.bits);
        let g = &mut *self.g;
        let mut broken = FALSE;
        for (guard, undefined) in g.cases_of(old.undefined) {
            let is_void = g.equals(undefined, mask(g.width(undefined)));
            let defined = g.not(undefined);
            let [was, is, lost] = [old.bits, new.bits, new.undefined].map(|bits| g.op(Kind::And, &[bits, defined]));
            let mut differs = g.ne(was, is);
            if is_open != FALSE {
                let is_nan = g.is_nan(new.bits);
                let is_excused = g.and(is_open, is_nan);
                differs = g.and_not(differs, is_excused);
            }
            let reasons = [differs, g.is_not_zero(lost), g.and_not(new.spoiled, is_void)];
            let any = g.any(reasons);
            broken = g.ite(guard, any, broken);
        }
        g.and_not(broken, old.spoiled)
    }

    fn compare_values(&mut self, [old, new]: [Sym; 2], when: Term, guard: Term, concern: Concern, loc: Loc) {
        let breaks = self.breaks(old, new);
        let bad = self.g.and(when, breaks);
        let sides = [old, new].map(|sym| Terms::from_slice(&[sym.bits, sym.undefined, sym.spoiled, when]));
        self.compare(bad, guard, sides, concern, loc);
    }

    fn buffer(&mut self, buffer: usize, logs: [&Log; 2]) -> Result<(), Obstacle> {
        let place = |write: &Write| (write.when, write.address, write.how);
        let are_alike = logs[0].0.iter().map(place).eq(logs[1].0.iter().map(place));
        let mut probed = FxHashSet::default();
        // With the same writes in the same order, it is enough that each one refines its twin.
        for (old, new) in logs[0].0.iter().zip(&logs[1].0).rev().filter(|_| are_alike) {
            if !probed.contains(&old.address.term) && old.value != new.value {
                let is_inside = self.world.holds(self.g, buffer, old.address.term, self.world.unit);
                self.compare_values([old.value, new.value], old.when, is_inside, Concern::Value, old.loc);
            }
            probed.extend((old.when == TRUE).then_some(old.address.term));
        }
        for write in logs.iter().flat_map(|log| &log.0).filter(|_| !are_alike) {
            if probed.insert(write.address.term) {
                self.probe(buffer, logs, write);
                self.world.within_limits(self.g, 0)?;
            }
        }
        Ok(())
    }

    /// Compares what the sides leave where one of them writes.
    fn probe(&mut self, buffer: usize, logs: [&Log; 2], &Write { address, loc, .. }: &Write) {
        let is_inside = self.world.holds(self.g, buffer, address.term, self.world.unit);
        let initial = self.world.contents(self.g, buffer, address.term);
        let left = logs.map(|log| {
            let chain = log.chain(self.g, address, 8 * self.world.unit, |_, _, hits| hits);
            self.g.first_of(&chain, initial)
        });
        self.compare_values(left, TRUE, is_inside, Concern::Value, loc);

        // Even a write that changes nothing here could race with another group.
        let hits = logs.map(|log| Vec::from_iter(log.0.iter().map(|it| (self.g.hits(it, address), it.how))));
        let mut kinds: Vec<Writing> = Vec::new();
        for &(_, how) in hits[1].iter().filter(|hit| hit.0 != FALSE) {
            if !kinds.contains(&how) {
                kinds.push(how);
                let was =
                    self.g.any(hits[0].iter().filter(|hit| [how, Writing::Plain].contains(&hit.1)).map(|it| it.0));
                let is = self.g.any(hits[1].iter().filter(|hit| hit.1 == how).map(|hit| hit.0));
                let bad = self.g.and_not(is, was);
                self.compare(bad, is_inside, [was, is].map(|term| Terms::from_slice(&[term])), Concern::Value, loc);
            }
        }
    }

    fn events(&mut self, old: &Effects, new: &Effects) -> Result<(), Obstacle> {
        for (thread, (was, is)) in old.events.iter().zip(&new.events).enumerate() {
            let is_moved = |event: &Event| is.iter().any(|other| other.when == event.when);
            let is_twin = |(a, b): (&Event, &Event)| a.fields[0] == b.fields[0] && (a.when == b.when || !is_moved(a));
            if was.len() == is.len() && was.iter().zip(is).all(is_twin) {
                for (was, is) in was.iter().zip(is) {
                    self.compare_terms([was.when, is.when], Concern::Events, was.loc);
                    self.compare_events(was, is, was.when);
                }
                continue;
            }
            let loc = was.first().map(|event| event.loc).unwrap_or_default();
            self.compare_terms([old, new].map(|side| side.event_counts[thread]), Concern::Events, loc);
            // No two events of one side share a turn, so one that has the very turn of another meets no third.
            let turn = |event: &Event| (event.when, event.ordinal);
            let [old_turns, new_turns] = [was, is].map(|events| FxHashSet::from_iter(events.iter().map(turn)));
            for a in was {
                let is_free = |b: &Event| !new_turns.contains(&turn(a)) && !old_turns.contains(&turn(b));
                for b in is.iter().filter(|b| turn(a) == turn(b) || is_free(b)) {
                    let is_same_turn = self.g.eq(a.ordinal, b.ordinal);
                    let together = [a.when, b.when].into_iter().fold(is_same_turn, |all, when| self.g.and(all, when));
                    self.compare_events(a, b, together);
                }
                self.world.within_limits(self.g, 0)?;
            }
        }
        Ok(())
    }

    fn compare_events(&mut self, was: &Event, is: &Event, when: Term) {
        let widths = |event: &Event| Vec::from_iter(event.fields.iter().map(|field| self.g.width(field.bits)));
        if was.fields[0] != is.fields[0] || widths(was) != widths(is) {
            return self.compare(when, TRUE, Default::default(), Concern::Events, was.loc);
        }
        for (&old, &new) in was.fields.iter().zip(&is.fields).filter(|_| when != FALSE) {
            self.compare_values([old, new], when, TRUE, Concern::Events, was.loc);
        }
    }

    fn compare_terms(&mut self, terms: [Term; 2], concern: Concern, loc: Loc) {
        let differs = self.g.ne(terms[0], terms[1]);
        self.compare(differs, TRUE, terms.map(|term| Terms::from_slice(&[term])), concern, loc);
    }

    fn outputs(&mut self, old: &Effects, new: &Effects) {
        for (&was, &is) in old.discarded.iter().zip(&new.discarded) {
            self.compare_terms([was, is], Concern::Value, Loc::default());
        }
        // The next stage can ignore a new output, but a fixed one would act on it.
        for channel in new.outputs.iter().filter(|it| it.row.semantic.starts_with("SV_")) {
            let is_new = old.outputs.iter().all(|it| !it.row.matches(&channel.row));
            for &value in channel.values.iter().filter(|_| is_new) {
                let is_unset = self.g.equals(value.undefined, u64::MAX);
                let is_set = self.g.not(is_unset);
                self.state(Goal::of(
                    is_set,
                    Concern::NewOutput,
                    (Side::After, channel.loc),
                    self.problem.exclusions.len(),
                ));
            }
        }
        for channel in &old.outputs {
            let twin = new.outputs.iter().find(|it| it.row.matches(&channel.row) && it.component == channel.component);
            for (thread, &was) in channel.values.iter().enumerate() {
                let width = self.g.width(was.bits);
                let is = twin.map(|twin| twin.values[thread]).filter(|is| self.g.width(is.bits) == width);
                let is = is.unwrap_or_else(|| self.g.undefined(width));
                let is_kept = self.g.not(old.discarded[thread]);
                self.compare_values([was, is], is_kept, TRUE, Concern::Value, channel.loc);
            }
        }
    }
}
