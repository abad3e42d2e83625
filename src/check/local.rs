//! A subject in this process, and the tasks that it is given.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Programs, Proving, Recipe, prove};
use crate::against::{self, Subject, USUAL_TIME};
use crate::finding::Outcome;
use crate::input::{Case, ExtraPasses, Setup};
use crate::sys::{Error, Limits, Result, guard};

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// With the time that it may take, and any proof that is to follow.
    Check(Box<Case>, Duration, Option<Proving>),
    /// Generate the program of a seed, and check it.
    Seed(Recipe, u64),
}

/// A subject in this process.
pub(super) struct Local {
    pub subject: Box<dyn Subject>,
    programs: Option<Programs>,
    limits: Limits,
}

impl Local {
    pub fn new(setup: &Setup, extra: ExtraPasses) -> Result<Self> {
        Ok(Self { subject: against::open(setup, extra)?, programs: None, limits: setup.limits })
    }

    pub fn generate(&mut self, recipe: &Recipe, seed: u64) -> Result<Case> {
        let programs = self.programs.take().filter(|programs| programs.follow(recipe));
        let programs = self.programs.insert(programs.map_or_else(|| Programs::new(recipe), Ok)?);
        programs.case(seed, &*self.subject)
    }

    pub fn check(&self, case: &Case, time: Duration, proving: Option<&Proving>) -> Result<Outcome> {
        let test = |case: &Case| {
            let specialised = case.specialised();
            let case = specialised.as_ref().unwrap_or(case);
            match &case.after {
                Some(after) => against::diff(case, after, time),
                None => self.subject.check(case, time),
            }
        };
        guard::catch(|| match proving {
            Some(proving) => prove::prove(case, proving, self.limits, &test),
            None => test(case),
        })
        .map_err(Error::internal)?
        .map(|outcome| Outcome { trail: None, ..outcome })
    }

    pub fn perform(&mut self, task: &Task) -> Result<Outcome> {
        match task {
            Task::Check(case, time, proving) => self.check(case, *time, proving.as_ref()),
            Task::Seed(recipe, seed) => {
                let case = guard::catch(|| self.generate(recipe, *seed)).map_err(Error::internal)??;
                self.check(&case, USUAL_TIME, None)
            }
        }
    }
}
