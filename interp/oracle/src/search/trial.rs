//! Runs one input on both forms, mends it if `before` is undefined on it, and takes in what it showed.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use wavecheck_interp::engine::{EventKind, Run, Sightings, Watch};
use wavecheck_interp::inputs::Inputs;
use wavecheck_pipeline::PipelineError;

use super::keep::features_of;
use super::{Input, Search};
use crate::baseline::Trial;
use crate::bind::bind;
use crate::compare::{Comparison, Subject};
use crate::invent::{Draft, Style};
use crate::{Case, Judgement, Reason, Rules, warnings};

/// On invented inputs, a shader that needs more than this most likely never ends.
const FUEL: u64 = 1 << 22;
/// Likewise, for a run whose steps are costly.
const MOST_EFFORT: u64 = 1 << 27;
/// No run is given up on sooner.
const LEAST_EFFORT: u64 = 1 << 21;
/// So many inputs keep their runs, and so many failures are remembered.
const REMEMBERED: usize = 8;

/// How much trouble an input is worth.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Care {
    /// It is one of the first, and is kept whatever it shows.
    Start,
    /// As `Start`, when all the others were too slow to wait for.
    Patient,
    /// It may reach code whose needs no earlier input has met.
    Explore,
    /// It goes to an extreme on purpose, so it is neither mended nor given larger resources.
    Extreme,
}

/// The goals that were watched in a run, and what it showed of them.
type Seen = (Vec<usize>, Sightings);

/// One form's run, with the goals that were watched in it.
struct Watched {
    inputs: Inputs,
    run: Run,
    goals: Vec<usize>,
    seen: Sightings,
}

impl Search<'_> {
    /// Gives the index of the input, if it is kept.
    pub(super) fn try_draft(
        &mut self,
        mut draft: Draft,
        wave_size: u32,
        care: Care,
    ) -> Result<Option<usize>, PipelineError> {
        let (mut growths, mut repairs) = match care {
            Care::Start if self.is_brief() => (1, 0),
            Care::Start if self.inputs.len() < 2 => (3, 6),
            Care::Start | Care::Explore => (2, 2),
            Care::Patient | Care::Extreme => (0, 0),
        };
        loop {
            self.inventor.enforce_pins(&mut draft.pipeline);
            let (style, case) = (draft.style, self.task.plan.case(Arc::new(draft.pipeline), wave_size, FUEL));
            let before = self.run_before(&case, style, care)?;
            let is_defective = Reason::against(&before.run).is_some();
            let may_grow = growths > 0 && !before.run.overshoots.is_empty();
            if self.is_cut_short || !(may_grow || is_defective && repairs > 0) {
                return Ok(self.take_in(case, style, before, care));
            }
            draft = Draft { pipeline: (*case.pipeline).clone(), style };
            if is_defective && repairs > 0 && self.repair(&mut draft, &case, &before.run, repairs % 2 == 1) {
                repairs -= 1;
            } else if may_grow && self.inventor.grow(&mut draft, &before.run.overshoots, &mut self.rng) {
                growths -= 1;
            } else {
                return Ok(self.take_in(case, style, before, care));
            }
        }
    }

    /// As [`Search::try_draft`], leaving the input as it is.
    pub(super) fn try_case(&mut self, case: Case, style: Style, care: Care) -> Result<Option<usize>, PipelineError> {
        let before = self.run_before(&case, style, care)?;
        Ok(self.take_in(case, style, before, care))
    }

    /// What one run of `before` may take.
    pub(super) fn effort_limit(&self) -> u64 {
        let least = self.inputs.iter().map(|input| input.effort).min().unwrap_or(0);
        (self.budget / 8).max(8 * least).clamp(LEAST_EFFORT, MOST_EFFORT)
    }

    fn run_before(&mut self, case: &Case, style: Style, care: Care) -> Result<Watched, PipelineError> {
        let (form, inputs) = (&self.forms[0], bind(&case.pipeline, self.forms[0].module)?);
        let (goals, probes) = form.goals.watched();
        let effort = if care == Care::Patient { MOST_EFFORT } else { self.effort_limit() };
        let (run, seen) =
            form.program.watch(&inputs, &case.settings(), Watch { probes: &probes, follow: None, effort });
        self.charge(&run, &inputs);
        self.tried += 1;
        if care <= Care::Patient && (style.is_sensible() || self.tried == 1) {
            self.mishaps.extend(warnings::events(self.task.program, &run).map(|event| (event, case.clone())));
        }
        Ok(Watched { inputs, run, goals, seen })
    }

    /// Counts a run, and the making of its inputs, against the budget.
    pub(super) fn charge(&mut self, run: &Run, inputs: &Inputs) {
        let bytes: usize = inputs.buffers.iter().map(|buffer| buffer.bytes.len() + 400).sum();
        self.spent += run.effort + bytes as u64 / 24 + 500;
        self.is_cut_short |= Reason::against(run) == Some(Reason::OutOfTime);
    }

    fn take_in(&mut self, case: Case, style: Style, before: Watched, care: Care) -> Option<usize> {
        if let Some(reason) = Reason::against(&before.run) {
            if care == Care::Patient {
                self.warnings.of_ending(&before.run, case.wave_size);
            }
            if self.failures.len() < 4 * REMEMBERED && self.inputs.is_empty() {
                self.failures.push((case, Trial { inputs: Arc::new(before.inputs), run: Err(reason) }));
            }
            return None;
        }
        let (judgement, blurred, after) = self.compare(&case, &before);
        let index = self.inputs.len();
        let (mut visitors, mut advanced) = (Vec::new(), 0);
        let is_racy = before.run.events.iter().any(|event| event.kind == EventKind::Race);
        let could_be_sharper = is_racy && self.inputs.iter().any(|input| !input.is_racy);
        let is_sharp = |thread| !could_be_sharper && !blurred.contains(&thread);
        for (form, (goals, seen)) in self.forms.iter_mut().zip([(before.goals, before.seen)].into_iter().chain(after)) {
            advanced += form.goals.advance(&goals, &seen.probes, index, is_sharp);
            form.reached.iter_mut().zip(&seen.segments).for_each(|(reached, threads)| *reached |= !threads.is_empty());
            visitors.push(seen.segments);
        }
        self.ledger.extend(judgement.clone());
        let features = features_of(&case, &visitors, &judgement, &self.ledger);
        self.spent += 4 * judgement.written + features.len() as u64;
        let known = self.features.len();
        self.features.extend(&features);
        self.witness = (!judgement.findings.is_empty()).then_some(index);
        if advanced == 0 && self.features.len() == known && care > Care::Patient && self.witness.is_none() {
            return None;
        }
        let (effort, is_start) = (before.run.effort, care <= Care::Patient);
        let trial =
            (index < REMEMBERED).then(|| Trial { inputs: Arc::new(before.inputs), run: Ok(Arc::new(before.run)) });
        self.inputs.push(Input {
            case,
            style,
            trial,
            effort,
            visitors,
            blurred,
            is_racy,
            features,
            judgement,
            is_start,
        });
        Some(index)
    }

    /// Runs the other form, if there is one. Gives the judgement, the blurred threads, and what that run showed.
    fn compare(&mut self, case: &Case, before: &Watched) -> (Judgement, FxHashSet<u32>, Option<Seen>) {
        let own = Subject { module: self.forms[0].module, program: self.forms[0].program, inputs: &before.inputs };
        // A form that cannot be bound says so when it is judged.
        let other = self.forms.get(1).and_then(|form| Some((form, bind(&case.pipeline, form.module).ok()?)));
        let after =
            other.as_ref().map_or(own, |(form, inputs)| Subject { module: form.module, program: form.program, inputs });
        let rules = Rules { may_lower_precision: self.task.plan.may_lower_precision, ..Rules::default() };
        let comparison = Comparison {
            before: own,
            after,
            rules,
            case,
            index: 0,
            model: self.task.model,
            may_round_again: self.spent_on_roundings <= self.spent / 3,
        };
        let watched = other.as_ref().map(|(form, inputs)| {
            let (goals, probes) = form.goals.watched();
            let watch = Watch { probes: &probes, follow: None, effort: u64::MAX };
            (goals, form.program.watch(inputs, &comparison.settings_after(&before.run), watch))
        });
        let mut judgement = Judgement::default();
        let run = watched.as_ref().map_or(&before.run, |watched| &watched.1.0);
        let blurred = comparison.judge(&before.run, run, &mut judgement);
        self.spent_on_roundings += judgement.effort;
        self.spent += judgement.effort;
        if other.is_none() {
            judgement.findings.clear();
        }
        let discarded = (0..).zip(&before.run.discarded).filter(|pixel| pixel.1.bits != 0).map(|pixel| pixel.0);
        let unsure = before.run.unsure_threads.iter().copied();
        let blurred = blurred.iter().flatten().copied().chain(unsure).chain(discarded).collect();
        let Some(((goals, (run, seen)), (_, inputs))) = watched.zip(other) else { return (judgement, blurred, None) };
        self.charge(&run, &inputs);
        (judgement, blurred, Reason::against(&run).is_none().then_some((goals, seen)))
    }
}
