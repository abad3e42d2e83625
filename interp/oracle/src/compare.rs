//! Judges one case: new undefined behaviour first, then termination, then each scalar of output.

use wavecheck_interp::engine::{Ending, Event, EventKind, Model, Program, Run, Settings};
use wavecheck_interp::inputs::Inputs;
use wavecheck_ir::{Loc, Marks, Module};

use crate::baseline::has_mark;
use crate::cell::{Leeway, Verdict};
use crate::outputs::{Pair, Spot, pair_memories, pair_stage};
use crate::tally::Tally;
use crate::{Case, Finding, Judgement, Kind, Reason, Rules, Side, precision};

/// `after` gets this many times the fuel that `before` used, and enough to run all of its code as often.
const FUEL_FACTOR: u64 = 32;
const FUEL_SLACK: u64 = 1 << 18;

/// One side of a comparison.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub module: &'a Module,
    pub program: &'a Program,
    pub inputs: &'a Inputs,
}

pub(super) struct Comparison<'a> {
    pub before: Subject<'a>,
    pub after: Subject<'a>,
    pub rules: Rules,
    pub case: &'a Case,
    pub index: usize,
    /// That of `after`.
    pub model: Model,
    /// Whether a difference that bounds leave open is worth many more runs.
    pub may_round_again: bool,
}

impl<'a> Comparison<'a> {
    pub fn tally<'r>(&self, before: &'r Run, after: &'r Run) -> Tally<'r>
    where
        'a: 'r,
    {
        let was_race_free = before.events.iter().all(|event| event.kind != EventKind::Race);
        let tally = |leeway| Tally::of([self.before, self.after], [before, after], leeway);
        let strict =
            Leeway { lower_precision: self.rules.may_lower_precision, was_race_free, has_fast_deciders: false };
        let first = tally(strict);
        if first.differences.is_empty() {
            return first;
        }
        // Compilers differ on how far minimum precision spreads through an expression.
        let may_spread = !self.rules.is_own_pass && has_mark(self.before.module, Marks::RELAXED);
        let is_freed = first.differences.iter().any(|difference| difference.0 == Verdict::Freed);
        let has_fast_deciders = is_freed && precision::has_fast_feeder(self.before.module);
        let lenient = Leeway { lower_precision: strict.lower_precision || may_spread, has_fast_deciders, ..strict };
        if lenient == strict { first } else { tally(lenient) }
    }

    pub fn settings_after(&self, before: &Run) -> Settings {
        let all_code = self.after.program.step_count() * u64::from(before.batches);
        Settings { fuel: FUEL_FACTOR * (before.fuel_used + all_code) + FUEL_SLACK, ..self.case.settings() }
    }

    fn count(&self, tally: &Tally<'_>, before: &Run, judgement: &mut Judgement) {
        tally.add_to(judgement, [self.before.program, self.after.program]);
        self.report(tally, before, judgement);
    }

    /// Adds what a run of `after` shows. Gives the threads on whose outputs a wrong value could pass unnoticed, or why
    /// the run is no baseline for another pass.
    pub fn judge(&self, before: &Run, after: &Run, judgement: &mut Judgement) -> Result<Vec<u32>, Reason> {
        if let Some(reason) = Reason::against(after) {
            judgement.skip(Tally::of([self.before; 2], [before; 2], Leeway::default()).compared(), reason.clone());
            self.ending(before, after).into_iter().for_each(|finding| judgement.add(self.explained(finding, before)));
            return Err(reason);
        }
        let mut tally = self.tally(before, after);
        let loosened = if tally.differences.is_empty() { None } else { self.allowing_early_rejoins(before) };
        if let Some(loosened) = &loosened {
            if let Some(reason) = Reason::against(loosened) {
                judgement.skip(tally.compared(), reason.clone());
                return Err(reason);
            }
            tally = self.tally(loosened, after);
        }
        if tally.differences.is_empty()
            && !tally.open.is_empty()
            && !self.rules.may_lower_precision
            && self.may_round_again
        {
            let open = std::mem::take(&mut tally.open);
            let differing = self.differing_in_any_rounding([before, after], open, &mut judgement.effort);
            tally.differing_threads.extend(differing.iter().filter_map(|pair| pair.thread));
            tally.differences.extend(differing.first().map(|&pair| (Verdict::DiffersInAnyRounding, pair)));
        }
        self.count(&tally, before, judgement);
        if tally.is_suspect && tally.differences.is_empty() {
            self.scrambled(before, judgement);
        }
        if tally.differences.is_empty() {
            self.judge_other_schedules([before, after], judgement);
        }
        if let Some(finding) = precision::lost_mark([self.before, self.after], [before, after]) {
            judgement.add(Finding { case: Some(self.index), ..finding });
        }
        self.misconduct([before, after]).for_each(|finding| judgement.add(finding));
        Ok(tally.blurred_threads)
    }

    /// Runs `after` again with other bits in its undefined values, to see whether its outputs really depend on them.
    fn scrambled(&self, before: &Run, judgement: &mut Judgement) {
        let Ok(program) = Program::with_model(self.after.module, Model { scramble: true, ..self.model }) else {
            return;
        };
        let after = program.run(self.after.inputs, &self.settings_after(before));
        if Reason::against(&after).is_none() {
            let mut tally = self.tally(before, &after);
            tally.differences.retain(|difference| difference.0 == Verdict::Differs(Kind::Undefined));
            self.report(&tally, before, judgement);
        }
    }

    /// Judges a run of which only the bits are known. `errors` gives the bounds to allow the two sides of a scalar.
    pub fn judge_observed(
        &self,
        before: &Run,
        after: &Run,
        errors: fn([f32; 2]) -> [f32; 2],
        judgement: &mut Judgement,
    ) {
        let mut tally = Tally::default();
        let mut add = |mut pair| {
            let Pair { cells: [old, new], .. } = &mut pair;
            [old.shadow.error, new.shadow.error] = errors([old.shadow.error, new.shadow.error]);
            tally.add(pair, Leeway::default());
        };
        pair_memories([&before.memories, &after.memories], self.before.program.has_barriers, &mut add);
        pair_stage([self.before.module; 2], [before, after], self.before.inputs, &mut add);
        self.count(&tally, before, judgement);
    }

    /// What differs first between two runs of `before`, the line that wrote it, and its thread.
    pub fn first_difference(&self, one: &Run, other: &Run) -> Option<(String, Loc, Option<u32>)> {
        let (_, pair) = self.tally(one, other).differences.into_iter().next()?;
        let traced = self.before.program.run(self.before.inputs, &Settings { trace: true, ..self.case.settings() });
        Some((pair.spot.to_string(), written_at(pair.spot, &traced), pair.thread))
    }

    /// The finding, if `after` ended badly and nothing that `before` left open accounts for it.
    fn ending(&self, before: &Run, after: &Run) -> Option<Finding> {
        let was_sure = before.unsure_threads.is_empty();
        let Some(&Event { kind, message, loc, thread, .. }) = after.undefined_behaviour() else {
            let finding = Finding::new(
                Kind::Termination,
                format!("it does not finish on {FUEL_FACTOR} times the fuel that it needed before"),
            );
            let is_sure = was_sure || after.stuck_threads.iter().any(|thread| !before.unsure_threads.contains(thread));
            return (after.ending == Ending::OutOfFuel && is_sure).then(|| finding.at(Side::After, after.last_place));
        };
        let uses_undefined = after.events.iter().any(|event| event.kind == EventKind::UndefinedValue);
        let finding = match kind {
            EventKind::DivergentBarrier if was_sure => Finding::new(Kind::Convergence, message),
            EventKind::UndefinedBehaviour if !before.unsure_threads.contains(&thread) => {
                Finding::new(Kind::Undefined, format!("new undefined behaviour: {message}"))
            }
            EventKind::PossibleUndefinedBehaviour if was_sure && uses_undefined => {
                Finding::new(Kind::Undefined, format!("an undefined value leads to new undefined behaviour: {message}"))
            }
            _ => return None,
        };
        Some(Finding { thread: Some(thread), ..finding }.at(Side::After, loc))
    }
}

/// The line that wrote a scalar, from a traced run.
pub(super) fn written_at(spot: Spot<'_>, traced: &Run) -> Loc {
    match spot {
        Spot::Buffer { index, offset, .. } => traced.written_at.get(&(index, offset)).copied().unwrap_or_default(),
        Spot::Output { loc, .. } | Spot::Effect { loc, .. } => loc,
        Spot::Effects | Spot::Discard | Spot::Count(_) | Spot::Payload(_) => Loc::default(),
    }
}
