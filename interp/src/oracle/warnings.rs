//! What the runs show to be wrong with the shader itself.

use std::sync::Arc;

use wavecheck_ir::{Loc, Module};

use super::compare::{Comparison, Subject};
use super::{Case, Rules, Trial};
use crate::engine::{Ending, EventKind, Program, Run};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    /// Line 0 if it has no one place.
    pub loc: Loc,
    pub wave_size: u32,
    pub thread: Option<u32>,
    /// Whether the result is undefined, and does not merely depend on the wave size.
    pub undefined: bool,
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

    pub fn of_run(&mut self, run: &Run, wave_size: u32) {
        for event in &run.events {
            let prefix = match event.kind {
                EventKind::UndefinedBehaviour | EventKind::DivergentBarrier => "undefined behaviour: ",
                EventKind::PossibleUndefinedBehaviour => "possible undefined behaviour: ",
                EventKind::Race | EventKind::UndefinedValue => "",
            };
            self.add(Warning {
                message: format!("{prefix}{}", event.message),
                loc: event.loc,
                wave_size,
                thread: Some(event.thread),
                undefined: true,
            });
        }
        if let Some((loc, thread)) = run.unmarked_divergence {
            let message = super::UNMARKED_DIVERGENCE.into();
            self.add(Warning { message, loc, wave_size, thread: Some(thread), undefined: true });
        }
        if run.ending == Ending::OutOfFuel {
            let message = super::OUT_OF_FUEL.into();
            self.add(Warning { message, loc: run.last_place, wave_size, thread: None, undefined: true });
        }
    }

    /// Compares the first usable case with the others that have its pipeline.
    pub fn of_wave_sizes(&mut self, module: &Module, program: &Program, cases: &[(Case, Trial)]) {
        let mut usable = cases.iter().filter_map(|(case, trial)| Some((case, trial, trial.run.as_deref().ok()?)));
        let Some((first, trial, run)) = usable.next() else { return };
        let subject = Subject { module, program, inputs: &trial.inputs };
        let comparison = Comparison {
            before: subject,
            after: subject,
            rules: Rules::default(),
            case: first,
            index: 0,
            model: Default::default(),
        };
        let mut others = usable.filter(|(case, ..)| Arc::ptr_eq(&case.pipeline, &first.pipeline));
        if let Some((other, (what, loc, thread))) =
            others.find_map(|(case, _, other)| Some((case, comparison.first_difference(run, other)?)))
        {
            let message = format!("{what} differs between wave sizes {} and {}", first.wave_size, other.wave_size);
            self.add(Warning { message, loc, wave_size: other.wave_size, thread, undefined: false });
        }
    }

    pub fn into_list(self) -> Arc<[Warning]> {
        self.0.into()
    }
}
