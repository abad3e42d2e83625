//! Picks the inputs on which every pass is judged: few and cheap, and as telling together as all that were tried.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use wavecheck_interp::engine::{Event, EventKind, Sources, Threads};
use wavecheck_pipeline::PipelineError;

use super::{Input, Search};
use crate::baseline::Trial;
use crate::bind::bind;
use crate::cases::Choice;
use crate::outputs::Place;
use crate::warnings::Warnings;
use crate::{Case, Judgement, Reason};

/// With no second form to search against, up to this many inputs are kept for each one asked for.
const MOST_FOR_EACH: usize = 4;

/// Something that a verdict rests on, and that an input showed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Feature {
    Ran {
        form: u8,
        segment: u32,
    },
    /// A place gave a value that could be compared: the first that it ever gave, or another.
    Compared {
        place: Place,
        is_first_value: bool,
    },
    Unresolved(Place),
    /// The second form did not get to its end, and is not to blame for that.
    Unfinished,
    WaveSize(u32),
    /// Several groups along an axis.
    Groups(u8),
}

pub(super) fn features_of(case: &Case, visitors: &[Vec<Threads>], own: &Judgement, ledger: &Judgement) -> Vec<Feature> {
    let mut features = vec![Feature::WaveSize(case.wave_size)];
    for (form, segments) in (0..).zip(visitors) {
        let ran = (0..).zip(segments).filter(|(_, threads)| !threads.is_empty());
        features.extend(ran.map(|(segment, _)| Feature::Ran { form, segment }));
    }
    for (&place, output) in &own.outputs {
        let (count, is_first_value) = (output.count, output.count.first == ledger.outputs[&place].count.first);
        let values = [(count.compared > 0, is_first_value), (count.varies, !is_first_value)];
        features.extend(
            values.into_iter().filter(|it| it.0).map(|(_, is_first_value)| Feature::Compared { place, is_first_value }),
        );
        features.extend(count.is_unresolved().then_some(Feature::Unresolved(place)));
    }
    features.extend((own.outputs.is_empty() && own.written > 0).then_some(Feature::Unfinished));
    let groups = (0..).zip(case.pipeline.dispatch.groups).filter(|&(_, count)| count > 1 && own.compared > 0);
    features.extend(groups.map(|(axis, _)| Feature::Groups(axis)));
    features
}

impl Input {
    fn is_doubtful(&self) -> bool {
        self.features.iter().any(|feature| matches!(feature, Feature::Unresolved(_) | Feature::Unfinished))
    }
}

impl Search<'_> {
    pub(super) fn conclude(mut self) -> Result<Choice, PipelineError> {
        let mut kept = Vec::new();
        for index in self.picks() {
            let Input { case, trial, .. } = &mut self.inputs[index];
            case.deadline = self.task.deadline;
            let run_again = || {
                let inputs = Arc::new(bind(&case.pipeline, self.task.modules[0])?);
                let run = self.task.program.run(&inputs, &case.settings());
                Ok(Trial { inputs, run: Reason::against(&run).map_or(Ok(Arc::new(run)), Err) })
            };
            kept.push((case.clone(), trial.take().map_or_else(run_again, Ok)?));
        }
        let mut warnings = if kept.is_empty() { std::mem::take(&mut self.warnings) } else { Warnings::default() };
        let own = self.mishaps.iter().filter(|(event, case)| self.is_shaders_fault(event, case));
        own.for_each(|(event, case)| warnings.of_event(event, case.wave_size));
        if kept.is_empty() {
            kept.extend(self.failures.into_iter().next());
        }
        Ok(Choice { kept, warnings, searched: Some(self.tried), is_cut_short: self.is_cut_short })
    }

    /// Indices of inputs, a witness first.
    fn picks(&self) -> Vec<usize> {
        let (inputs, wanted) = (&self.inputs, self.task.plan.inputs.max(1));
        let mut picks = Vec::from_iter(self.witness);
        // The two that the warning about wave sizes compares.
        let twin = (1..inputs.len()).find(|&at| Arc::ptr_eq(&inputs[at].case.pipeline, &inputs[0].case.pipeline));
        picks.extend(twin.into_iter().flat_map(|twin| [0, twin]).filter(|&at| Some(at) != self.witness));

        let is_wanted = |feature: &&Feature| match feature {
            Feature::Unresolved(place) => self.ledger.outputs[place].count.is_unresolved(),
            Feature::Unfinished => self.ledger.share() < 0.9,
            _ => true,
        };
        let mut news: Vec<Vec<Feature>> =
            inputs.iter().map(|input| input.features.iter().filter(is_wanted).copied().collect()).collect();
        let usual = inputs.iter().map(|input| input.effort).min().unwrap_or(0);
        for next in 0.. {
            let worth = |at: usize| {
                news[at].len() as f64
                    / (inputs[at].effort + usual) as f64
                    / if inputs[at].is_doubtful() { 1e3 } else { 1.0 }
            };
            let best = || {
                (0..inputs.len())
                    .rev()
                    .filter(|&at| !news[at].is_empty())
                    .max_by(|&a, &b| worth(a).total_cmp(&worth(b)))
            };
            let Some(pick) = picks.get(next).copied().or_else(best) else { break };
            picks.extend((next == picks.len()).then_some(pick));
            let shown: FxHashSet<Feature> = std::mem::take(&mut news[pick]).into_iter().collect();
            news.iter_mut().for_each(|features| features.retain(|feature| !shown.contains(feature)));
        }

        // The other form has met every input. Where that is unknown, it can meet only those that are kept.
        let most = if self.forms.len() > 1 || self.is_brief() { wanted } else { MOST_FOR_EACH * wanted };
        let mut rest: Vec<usize> =
            (0..inputs.len()).filter(|at| !picks.contains(at) && !inputs[*at].is_doubtful()).collect();
        rest.sort_by_key(|&at| (!inputs[at].is_telling(), !inputs[at].is_start));
        let mut effort: u64 = picks.iter().map(|&at| inputs[at].effort).sum();
        for at in rest {
            if picks.len() < most && effort + inputs[at].effort < self.budget.max(1 << 20) / 8 {
                effort += inputs[at].effort;
                picks.push(at);
            }
        }
        picks.sort_by_key(|&at| (Some(at) != self.witness, at));
        picks
    }

    /// Whether something that went wrong on one of the first inputs is more than a bad guess of ours.
    fn is_shaders_fault(&self, event: &Event, case: &Case) -> bool {
        let (program, facts) = (self.task.program, self.task.facts);
        let is_from_data =
            event.step.is_some_and(|step| facts.decisive[step as usize].intersects(Sources::DATA | Sources::INDIRECT));
        let has_passed = |input: &Input| {
            let segment = event.step.and_then(|step| program.copy_at(step)).map(|copy| copy.segment as usize);
            input.case.wave_size == case.wave_size
                && segment.is_none_or(|segment| !input.visitors[0][segment].is_empty())
        };
        match event.kind {
            EventKind::UndefinedBehaviour | EventKind::PossibleUndefinedBehaviour => {
                !is_from_data && !self.inputs.iter().any(has_passed)
            }
            // The shader may be meant for one group.
            EventKind::Race => !is_from_data && case.pipeline.dispatch.groups == [1; 3],
            EventKind::UndefinedValue => !event.is_strayed,
            EventKind::UnmarkedDivergence => !is_from_data,
            EventKind::DivergentBarrier => true,
        }
    }
}
