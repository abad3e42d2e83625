//! Judges one case: new undefined behaviour first, then termination, then each scalar of output.

use std::sync::Arc;

use wavecheck_ir::{Loc, Marks, Module};

use super::cell::{self, Leeway, Verdict};
use super::outputs::{Pair, Spot, pair_memories, pair_stage};
use super::{Case, Finding, Judgement, Kind, Rules, Side, UNMARKED_DIVERGENCE, defect, has_mark, precision};
use crate::engine::{Ending, Event, EventKind, Memory, Model, Program, Run, Settings, Tags};
use crate::inputs::Inputs;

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
}

/// The verdicts on all the scalars of one case.
#[derive(Default)]
pub(super) struct Tally<'a> {
    pub written: u64,
    pub compared: u64,
    spoiled: Tags,
    /// The first scalar with each verdict that is a finding.
    pub differences: Vec<(Verdict, Pair<'a>)>,
    pub differing_threads: Vec<u32>,
    /// Some scalar is the same only for the bits that undefined values happened to have.
    is_suspect: bool,
}

impl<'a> Tally<'a> {
    #[inline]
    fn add(&mut self, mut pair: Pair<'a>, leeway: Leeway) {
        if pair.cells[0] == pair.cells[1] && cell::equals_itself(pair.cells[0]) && pair.unseen[1].is_empty() {
            (self.written, self.compared) = (self.written + 1, self.compared + 1);
            return;
        }
        let mut verdict = cell::judge(pair.cells[0], pair.cells[1], leeway);
        if matches!(verdict, Verdict::Differs(_) | Verdict::Freed) && pair.unseen != [Tags::empty(); 2] {
            pair.cells = [0, 1].map(|side| pair.cells[side].chosen_by(pair.unseen[side]));
            verdict = cell::judge(pair.cells[0], pair.cells[1], leeway);
        }
        self.written += 1;
        let [old, new] = [0, 1].map(|side| pair.cells[side].shadow.tags | pair.unseen[side]);
        self.is_suspect |= !old.is_tainted() && new.contains(Tags::UNDEFINED_CHOICE);
        match verdict {
            Verdict::Same => self.compared += 1,
            Verdict::Unknown(tags) => self.spoiled |= tags,
            Verdict::Differs(_) | Verdict::Freed => {
                self.compared += 1;
                self.differing_threads.extend(pair.thread);
                if self.differences.iter().all(|earlier| earlier.0 != verdict) {
                    self.differences.push((verdict, pair));
                }
            }
        }
    }

    fn of(modules: [&'a Module; 2], runs: [&'a Run; 2], has_barriers: bool, leeway: Leeway) -> Self {
        let mut tally = Self::default();
        pair_memories(runs.map(|run| &run.memories[..]), has_barriers, &mut |pair| tally.add(pair, leeway));
        pair_stage(modules, runs, &mut |pair| tally.add(pair, leeway));
        tally
    }

    pub fn add_to(&self, judgement: &mut Judgement) {
        judgement.written += self.written;
        judgement.compared += self.compared;
        judgement.reasons.extend(cell::reasons(self.spoiled).map(String::from));
    }
}

pub(super) fn with_itself<'a>(module: &'a Module, run: &'a Run) -> Tally<'a> {
    Tally::of([module; 2], [run; 2], true, Leeway::default())
}

impl<'a> Comparison<'a> {
    fn tally<'r>(&self, before: &'r Run, after: &'r Run) -> Tally<'r>
    where
        'a: 'r,
    {
        let has_barriers = self.before.program.has_barriers || self.after.program.has_barriers;
        let was_race_free = before.events.iter().all(|event| event.kind != EventKind::Race);
        let tally = |lower_precision| {
            Tally::of(
                [self.before.module, self.after.module],
                [before, after],
                has_barriers,
                Leeway { lower_precision, was_race_free },
            )
        };
        match tally(self.rules.may_lower_precision) {
            // Compilers differ on how far minimum precision spreads through an expression.
            strict
                if !strict.differences.is_empty()
                    && !self.rules.is_own_pass
                    && has_mark(self.before.module, Marks::RELAXED) =>
            {
                tally(true)
            }
            tally => tally,
        }
    }

    pub fn settings_after(&self, before: &Run) -> Settings {
        let all_code = self.after.program.step_count() * u64::from(before.batches);
        Settings { fuel: FUEL_FACTOR * (before.fuel_used + all_code) + FUEL_SLACK, ..self.case.settings() }
    }

    /// Runs `after` and adds what that shows. Gives the run, or why it is no baseline for another pass.
    pub fn judge(&self, before: &Run, judgement: &mut Judgement) -> Result<Arc<Run>, String> {
        let after = self.after.program.run(self.after.inputs, &self.settings_after(before));
        let wrong_ending = self.ending(before, &after);
        if let Some(reason) = defect(&after) {
            judgement.skip(with_itself(self.before.module, before).written, reason.clone());
            wrong_ending.into_iter().for_each(|finding| judgement.add(self.explained(finding, before)));
            return Err(reason);
        }
        let tally = self.tally(before, &after);
        tally.add_to(judgement);
        self.report(&tally, before, judgement);
        if tally.is_suspect && tally.differences.is_empty() {
            self.scrambled(before, judgement);
        }
        if let Some(finding) = precision::lost_mark([self.before, self.after], [before, &after]) {
            judgement.add(Finding { case: Some(self.index), ..finding });
        }
        if let (None, Some((loc, thread))) = (before.unmarked_divergence, after.unmarked_divergence)
            && !before.unsure_threads.contains(&thread)
        {
            let finding = Finding::new(Kind::Contract, UNMARKED_DIVERGENCE).at(Side::After, loc);
            judgement.add(Finding { case: Some(self.index), thread: Some(thread), ..finding });
        }
        Ok(Arc::new(after))
    }

    /// Runs `after` again with other bits in its undefined values, to see whether its outputs really depend on them.
    fn scrambled(&self, before: &Run, judgement: &mut Judgement) {
        let Ok(program) = Program::with_model(self.after.module, Model { scramble: true, ..self.model }) else {
            return;
        };
        let after = program.run(self.after.inputs, &self.settings_after(before));
        if defect(&after).is_none() {
            let mut tally = self.tally(before, &after);
            tally.differences.retain(|difference| difference.0 == Verdict::Differs(Kind::Undefined));
            self.report(&tally, before, judgement);
        }
    }

    pub fn judge_memories(&self, before: &Run, memories: Vec<Memory>, judgement: &mut Judgement) {
        let mut tally = Tally::default();
        pair_memories([&before.memories, &memories], self.before.program.has_barriers, &mut |mut pair| {
            // A device reports no bound, but its own order of evaluation has one like ours.
            pair.cells[1].shadow.error = 4.0 * pair.cells[0].shadow.error;
            tally.add(pair, Leeway::default());
        });
        tally.add_to(judgement);
        self.report(&tally, before, judgement);
    }

    /// Another engine evaluates every op as written, so no error bound excuses it.
    pub fn judge_exactly(&self, before: &Run, after: &Run, judgement: &mut Judgement) {
        let mut tally = Tally::default();
        let mut add = |mut pair| {
            let Pair { cells, .. } = &mut pair;
            cells[0].shadow.error = 0.0;
            tally.add(pair, Leeway::default());
        };
        pair_memories([&before.memories, &after.memories], self.before.program.has_barriers, &mut add);
        pair_stage([self.before.module; 2], [before, after], &mut add);
        tally.add_to(judgement);
        self.report(&tally, before, judgement);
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
        let Some(&Event { kind, message, loc, thread }) = after.undefined_behaviour() else {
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
        Spot::Output { loc, .. } => loc,
        Spot::Discard | Spot::Count(_) | Spot::Payload(_) => Loc::default(),
    }
}
