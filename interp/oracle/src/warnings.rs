//! What the runs show to be wrong with the shader itself.

use std::sync::Arc;

use wavecheck_interp::engine::{Ending, Event, EventKind, Program, Run};
use wavecheck_ir::{Loc, Module};

use crate::baseline::Trial;
use crate::compare::{Comparison, Subject};
use crate::{Case, Reason, Rules};

pub(crate) const UNMARKED_DIVERGENCE: &str =
    "lanes of one wave use different resources without NonUniformResourceIndex";

/// What can be wrong with a shader itself.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum WarningKind {
    /// Such as an index out of range, or a division by zero.
    UndefinedBehaviour,
    /// Undefined behaviour that hangs on a value which the model could not pin down.
    PossibleUndefinedBehaviour,
    /// Only some threads of a group reach a barrier.
    DivergentBarrier,
    /// Threads reach one word in no fixed order, and one of them stores.
    Race,
    /// An undefined value reaches an output, an address or a branch.
    UndefinedValue,
    /// Lanes pick different resources without `NonUniformResourceIndex`.
    NonUniformIndex,
    /// It does not finish within its fuel.
    Endless,
    /// An output depends on the wave size.
    WaveSize,
}

impl WarningKind {
    /// The kind of warning that an event of a run gives.
    pub fn of(event: EventKind) -> Self {
        match event {
            EventKind::UndefinedBehaviour => Self::UndefinedBehaviour,
            EventKind::DivergentBarrier => Self::DivergentBarrier,
            EventKind::PossibleUndefinedBehaviour => Self::PossibleUndefinedBehaviour,
            EventKind::Race => Self::Race,
            EventKind::UndefinedValue => Self::UndefinedValue,
            EventKind::UnmarkedDivergence => Self::NonUniformIndex,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
    /// Line 0 if it has no one place.
    pub loc: Loc,
    pub wave_size: u32,
    pub thread: Option<u32>,
}

/// The first warning of each message at each place.
#[derive(Default)]
pub(super) struct Warnings(Vec<Warning>);

impl Warnings {
    fn add(&mut self, warning: Warning) {
        if self.0.iter().all(|earlier| (earlier.loc, &earlier.message) != (warning.loc, &warning.message)) {
            self.0.push(warning);
        }
    }

    /// Takes in all that went wrong in a run.
    pub fn of_run(&mut self, program: &Program, run: &Run, wave_size: u32) {
        events(program, run).for_each(|event| self.of_event(&event, wave_size));
        self.of_ending(run, wave_size);
    }

    pub fn of_event(&mut self, event: &Event, wave_size: u32) {
        let prefix = match event.kind {
            EventKind::UndefinedBehaviour | EventKind::DivergentBarrier => "undefined behaviour: ",
            EventKind::PossibleUndefinedBehaviour => "possible undefined behaviour: ",
            EventKind::Race | EventKind::UndefinedValue | EventKind::UnmarkedDivergence => "",
        };
        let message = format!("{prefix}{}", event.message);
        self.add(Warning {
            kind: WarningKind::of(event.kind),
            message,
            loc: event.loc,
            wave_size,
            thread: Some(event.thread),
        });
    }

    pub fn of_ending(&mut self, run: &Run, wave_size: u32) {
        if run.ending == Ending::OutOfFuel {
            let message = Reason::OutOfFuel.to_string();
            self.add(Warning { kind: WarningKind::Endless, message, loc: run.last_place, wave_size, thread: None });
        }
    }

    /// Compares the first usable cases that have one pipeline.
    pub fn of_wave_sizes(&mut self, module: &Module, program: &Program, cases: &[(Case, Trial)]) {
        let usable = cases.iter().filter_map(|(case, trial)| Some((case, trial, trial.run.as_deref().ok()?)));
        let is_shared =
            |case: &Case| cases.iter().filter(|other| Arc::ptr_eq(&other.0.pipeline, &case.pipeline)).count() > 1;
        let mut usable = usable.filter(|(case, ..)| is_shared(case));
        let Some((first, trial, run)) = usable.next() else { return };
        let subject = Subject { module, program, inputs: &trial.inputs };
        let comparison = Comparison {
            before: subject,
            after: subject,
            rules: Rules::default(),
            case: first,
            index: 0,
            model: Default::default(),
            may_round_again: false,
        };
        let mut others = usable.filter(|(case, ..)| Arc::ptr_eq(&case.pipeline, &first.pipeline));
        if let Some((other, (what, loc, thread))) =
            others.find_map(|(case, _, other)| Some((case, comparison.first_difference(run, other)?)))
        {
            let message = format!("{what} differs between wave sizes {} and {}", first.wave_size, other.wave_size);
            self.add(Warning { kind: WarningKind::WaveSize, message, loc, wave_size: other.wave_size, thread });
        }
    }

    pub fn into_list(self) -> Vec<Warning> {
        self.0
    }
}

/// A run's events, with its unmarked divergence.
pub(crate) fn events(program: &Program, run: &Run) -> impl Iterator<Item = Event> {
    let divergence = run.unmarked_divergence.map(|(step, thread)| Event {
        kind: EventKind::UnmarkedDivergence,
        message: UNMARKED_DIVERGENCE,
        loc: program.loc(step),
        thread,
        step: Some(step),
        is_strayed: false,
    });
    run.events.iter().cloned().chain(divergence)
}
