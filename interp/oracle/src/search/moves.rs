//! The ways in which the search makes a new input from one that it has.

use std::sync::Arc;

use wavecheck_interp::engine::{Ending, EventKind, Run, Settings, Source, Sources, Tape, Threads, Watch};
use wavecheck_ir::{EntryFlags, Scalar};

use super::classes::{Failure, Purpose};
use super::goals::{Goal, Progress};
use super::solver::Solver;
use super::steer::{Attempt, Steering};
use super::trial::Care;
use super::{Input, Search};
use crate::Case;
use crate::bind::bind;
use crate::invent::{Draft, Editor, Scale, Spread};

/// How many goals one input tries to meet besides its own.
const PASSENGERS: usize = 48;
/// How many inputs are drawn from one tape.
const REDRAWS: usize = 3;

impl Input {
    fn draft(&self) -> Draft {
        Draft { pipeline: (*self.case.pipeline).clone(), style: self.style }
    }
}

impl Goal {
    /// Goals of one company can share an input. An extreme operand tends to spoil whatever else its thread computes.
    fn company(&self) -> Purpose {
        match self.purpose {
            Purpose::Choice => Purpose::Arm,
            purpose => purpose,
        }
    }
}

impl Search<'_> {
    /// The tape of one thread. It goes on past undefined behaviour, so that all of that can be mended at once.
    fn follow(&mut self, form: usize, case: &Case, thread: u32) -> Option<Tape> {
        let form = &self.forms[form];
        let settings = Settings {
            stop_at_undefined_behaviour: false,
            only: Some(form.program.threads([thread])),
            ..case.settings()
        };
        let inputs = bind(&case.pipeline, form.module).ok()?;
        let (run, seen) = form.program.watch(
            &inputs,
            &settings,
            Watch { probes: &[], follow: Some(thread), effort: self.effort_limit().min(self.budget / 4) },
        );
        self.charge(&run, &inputs);
        Some(seen.tape)
    }

    /// An input and one of its threads that ran a segment, if possible a thread whose outputs tell.
    fn visitor(&mut self, form: usize, segment: u32, is_latest: bool) -> Option<(usize, u32)> {
        let threads = |input: &Input| input.visitors.get(form).map_or(Threads::default(), |all| all[segment as usize]);
        let mut inputs: Vec<usize> =
            (0..self.inputs.len()).filter(|&at| !threads(&self.inputs[at]).is_empty()).collect();
        let (last, rng) = (*inputs.last()?, &mut self.rng);
        // Of two, the cheaper and the sharper.
        inputs =
            (0..2).map(|_| inputs[rng.u32(..inputs.len() as u32) as usize]).chain(is_latest.then_some(last)).collect();
        let sharp = |at: usize| {
            threads(&self.inputs[at])
                .iter()
                .filter(|thread| !self.inputs[at].blurred.contains(thread))
                .collect::<Vec<_>>()
        };
        let input = inputs
            .into_iter()
            .rev()
            .min_by_key(|&at| (sharp(at).is_empty(), self.inputs[at].is_racy, self.inputs[at].effort.max(1).ilog2()))?;
        let mut threads = Some(sharp(input))
            .filter(|sharp| !sharp.is_empty())
            .unwrap_or_else(|| threads(&self.inputs[input]).iter().collect());
        Some((input, threads.swap_remove(rng.u32(..threads.len() as u32) as usize)))
    }

    /// Makes an input for one goal, and for as many others as its thread can take along.
    pub(super) fn pursue(&mut self, at: usize, index: usize) {
        let goal = &mut self.forms[at].goals.all[index];
        goal.tries += 1;
        let (progress, tries, company, operation) = (goal.progress, goal.tries, goal.company(), goal.operation);
        let start = match progress {
            Progress::Blurred { input, thread } if tries == 1 => Some((input, thread)),
            _ => self.visitor(at, self.forms[at].facts.operations[operation].segment, tries == 1),
        };
        let Some((input, thread)) = start else { return };
        let (case, effort) = (self.inputs[input].case.clone(), self.inputs[input].effort.max(2_000));
        let Some(tape) = self.follow(at, &case, thread) else { return };

        let form = &mut self.forms[at];
        let editor = Editor::new(self.inventor, form.module, &case.pipeline, thread);
        let admit = |source, bits| editor.admit(source, bits);
        let mut steering = Steering::new(Solver::new(tape, &admit, self.rng.fork()), self.rng.fork());
        // The second form's undefined behaviour is just what is wanted.
        if at == 0 || company == Purpose::Arm {
            steering.stay_defined();
        }
        let (goal, operations) = (&form.goals.all[index], &form.facts.operations);
        match progress {
            Progress::Blurred { .. } if tries == 1 => steering.stay_at(goal, &operations[operation]),
            _ => _ = steering.meet(goal, &operations[operation]),
        }
        let is_passenger = |other: &(usize, &Goal)| {
            other.0 != index
                && other.1.company() == company
                && form.reached[operations[other.1.operation].segment as usize]
        };
        let others = form.goals.all.iter().enumerate().filter(is_passenger);
        let mut others: Vec<(u32, u32, usize)> =
            others.filter_map(|(other, goal)| Some((goal.turn()?, self.rng.u32(..), other))).collect();
        others.sort_unstable();
        let mut seats = if company == Purpose::Arm { PASSENGERS } else { PASSENGERS / 8 };
        for (.., other) in others {
            if seats == 0 || steering.solver.effort > 2 * effort {
                break;
            }
            let goal = &mut form.goals.all[other];
            let attempt = steering.meet(goal, &operations[goal.operation]);
            // The goals before it may have been in its way, so one in changed code keeps its tries for a turn of its own.
            goal.tries += u32::from(match attempt {
                Attempt::Solved => true,
                Attempt::Failed => !goal.is_changed || company == Purpose::Arm,
                Attempt::Elsewhere => false,
            });
            seats -= usize::from(matches!(attempt, Attempt::Solved));
        }
        let is_extreme = !matches!(company, Purpose::Arm | Purpose::Length);
        if !is_extreme {
            steering.mend(Failure::Useless, effort / 2);
            steering.settle(effort / 2);
        }
        self.spent += steering.solver.effort;
        let (edits, mut draft) = (steering.solver.edits(), self.inputs[input].draft());
        if edits.is_empty() {
            return;
        }
        editor.apply(
            &mut draft.pipeline,
            &edits,
            if tries > 1 && self.rng.bool() { Spread::All } else { Spread::Needed },
        );
        let has_more_groups = edits.keys().any(|source| matches!(source, Source::Group(_)));
        self.try_variant(
            draft,
            case.wave_size,
            if is_extreme && !has_more_groups { Care::Extreme } else { Care::Explore },
        );
    }

    /// The first inputs have shown that pipelines of this shape can be bound.
    fn try_variant(&mut self, draft: Draft, wave_size: u32, care: Care) {
        let _ = self.try_draft(draft, wave_size, care);
    }

    /// Changes an input on which `before` is undefined or endless. Says whether it found anything to change.
    pub(super) fn repair(&mut self, draft: &mut Draft, case: &Case, run: &Run, is_thorough: bool) -> bool {
        let event = run.undefined_behaviour();
        let thread = match (event, &run.ending) {
            (Some(event), _) if event.kind != EventKind::DivergentBarrier => Some(event.thread),
            (None, Ending::OutOfFuel) => run.stuck_threads.first().copied(),
            _ => None,
        };
        let Some((thread, tape)) = thread.and_then(|thread| Some((thread, self.follow(0, case, thread)?))) else {
            return false;
        };
        let editor = Editor::new(self.inventor, self.forms[0].module, &case.pipeline, thread);
        let admit = |source, bits| editor.admit(source, bits).filter(|_| !matches!(source, Source::Group(_)));
        let mut steering = Steering::new(Solver::new(tape, &admit, self.rng.fork()), self.rng.fork());
        steering.stay_defined();
        match event {
            Some(_) => steering.mend(Failure::UndefinedBehaviour, self.budget / 32),
            None => steering.shorten(),
        }
        if event.is_some() && steering.solver.edits().is_empty() {
            steering.mend(Failure::Useless, self.budget / 32);
        }
        self.spent += steering.solver.effort;
        let edits = steering.solver.edits();
        editor.apply(&mut draft.pipeline, &edits, if is_thorough { Spread::All } else { Spread::Needed });
        !edits.is_empty()
    }

    /// Makes inputs by chance.
    pub(super) fn shake(&mut self) {
        let (sizes, rng) = (self.task.wave_sizes, &mut self.rng);
        let (input, wave_size) =
            (rng.u32(..self.inputs.len() as u32) as usize, sizes[rng.u32(..sizes.len() as u32) as usize]);
        let reads = |axis: &usize| {
            let facts = self.forms[0].facts;
            facts
                .decisive
                .iter()
                .chain(facts.writes.iter().flat_map(|write| &write.values))
                .any(|sources| sources.contains(Sources::group(*axis)))
        };
        match rng.u32(..8) {
            0 => {
                let draft = self.inventor.draft(rng.u64(..), if rng.bool() { Scale::Usual } else { Scale::Small });
                self.try_variant(draft, wave_size, Care::Explore);
            }
            1 if sizes.len() > 1 => self.try_variant(self.inputs[input].draft(), wave_size, Care::Explore),
            2 if let Some(axis) = Some(rng.u32(..3) as usize).filter(reads) => {
                let mut draft = self.inputs[input].draft();
                draft.pipeline.dispatch.groups[axis] += rng.u32(1..4);
                self.try_variant(draft, self.inputs[input].case.wave_size, Care::Explore);
            }
            3 => {
                let mut draft = self.inputs[input].draft();
                if self.inventor.recount(&mut draft, rng) {
                    self.try_variant(draft, wave_size, Care::Explore);
                }
            }
            4 if self.forms[0].module.entry.flags.contains(EntryFlags::RESOURCES_MAY_ALIAS) => {
                let mut draft = self.inputs[input].draft();
                if draft.share_a_buffer(rng) {
                    self.try_variant(draft, wave_size, Care::Explore);
                }
            }
            _ => self.redraw(input),
        }
    }

    /// A form, a segment of it with changed code, and an input and a thread that ran that.
    fn way_to_change(&mut self) -> Option<(usize, u32, usize, u32)> {
        let at = self.rng.u32(..self.forms.len() as u32) as usize;
        let (form, rng) = (&self.forms[at], &mut self.rng);
        let segments: Vec<u32> =
            form.goals.changed_segments.iter().copied().filter(|&segment| form.reached[segment as usize]).collect();
        // All that follows from a change is changed too. The change itself comes first, and may be where few inputs go.
        let visits = |segment: &u32| {
            self.inputs
                .iter()
                .filter(|input| input.visitors.get(at).is_some_and(|all| !all[*segment as usize].is_empty()))
                .count()
        };
        let first = *segments.first()?;
        let some: Vec<u32> = (0..rng.u32(..5)).map(|_| segments[rng.u32(..segments.len() as u32) as usize]).collect();
        let segment = some.into_iter().min_by_key(visits).unwrap_or(first);
        let is_latest = rng.bool();
        let (input, thread) = self.visitor(at, segment, is_latest)?;
        Some((at, segment, input, thread))
    }

    /// Draws an input's numbers again, but for those that take one thread to some changed code, and then clears the
    /// way from there to the outputs.
    fn redraw(&mut self, any: usize) {
        let way = self.way_to_change();
        let (at, segment, input, thread) = way.unwrap_or((0, 0, any, 0));
        let case = self.inputs[input].case.clone();
        let pinned: Vec<(Source, Scalar)> = match way.and_then(|_| self.follow(at, &case, thread)) {
            Some(tape) => Steering::new(Solver::new(tape, &|_, _| None, self.rng.fork()), self.rng.fork())
                .inputs_leading_to(segment),
            None => Vec::new(),
        };
        let editor = Editor::new(self.inventor, self.forms[at].module, &case.pipeline, thread);
        for turn in 0..REDRAWS {
            if self.is_over() || self.spent > self.budget {
                break;
            }
            let mut draft = self.inputs[input].draft();
            if turn > 0 || way.is_none() {
                self.spent += self.inventor.redraw(&mut draft, &mut self.rng);
                pinned.iter().for_each(|&(source, scalar)| editor.restore(&mut draft.pipeline, source, scalar));
            }
            let is_new =
                way.is_some() && turn + 1 < REDRAWS && self.expose(&mut draft, &case, (at, segment, thread), turn > 0);
            if is_new || turn > 0 || way.is_none() {
                self.try_variant(draft, case.wave_size, Care::Explore);
            }
        }
    }

    /// Says whether it changed the draft.
    fn expose(
        &mut self,
        draft: &mut Draft,
        like: &Case,
        (at, segment, thread): (usize, u32, u32),
        wanders: bool,
    ) -> bool {
        let (mut case, spent) = (like.clone(), self.spent);
        case.pipeline = Arc::new(draft.pipeline.clone());
        let Some(tape) = self.follow(at, &case, thread) else { return false };
        let (form, effort) = (&self.forms[at], 2 * (self.spent - spent));
        let editor = Editor::new(self.inventor, form.module, &case.pipeline, thread);
        let admit = |source, bits| editor.admit(source, bits).filter(|_| !matches!(source, Source::Group(_)));
        let mut steering = Steering::new(Solver::new(tape, &admit, self.rng.fork()), self.rng.fork());
        steering.stay_defined();
        steering.stay_in(segment);
        if wanders {
            steering.wander(segment);
        }
        steering.mend(Failure::Useless, effort);
        steering.settle(effort);
        steering.expose(&form.goals.changed, 2 * effort);
        self.spent += steering.solver.effort;
        let edits = steering.solver.edits();
        editor.apply(&mut draft.pipeline, &edits, Spread::Needed);
        !edits.is_empty()
    }
}
