//! A subject in this process, and the tasks that it is given.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Programs, Recipe};
use crate::against::{self, Subject, USUAL_TIME};
use crate::finding::Outcome;
use crate::input::{Case, ExtraPasses, Setup};
use crate::sys::{Error, Result, guard};

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// With the time that it may take.
    Check(Box<Case>, Duration),
    /// Generate the program of a seed, and check it.
    Seed(Recipe, u64),
}

/// A subject in this process.
pub(super) struct Local {
    pub subject: Box<dyn Subject>,
    programs: Option<Programs>,
}

impl Local {
    pub fn new(setup: &Setup, extra: ExtraPasses) -> Result<Self> {
        Ok(Self { subject: against::open(setup, extra)?, programs: None })
    }

    pub fn generate(&mut self, recipe: &Recipe, seed: u64) -> Result<Case> {
        let programs = self.programs.take().filter(|programs| programs.follow(recipe));
        let programs = self.programs.insert(programs.map_or_else(|| Programs::new(recipe), Ok)?);
        programs.case(seed, &*self.subject)
    }

    pub fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let specialised = case.specialised();
        let case = specialised.as_ref().unwrap_or(case);
        guard::catch(|| match &case.after {
            Some(after) => against::diff(case, after, time),
            None => self.subject.check(case, time),
        })
        .map_err(Error::internal)?
    }

    pub fn perform(&mut self, task: &Task) -> Result<Outcome> {
        match task {
            Task::Check(case, time) => self.check(case, *time),
            Task::Seed(recipe, seed) => {
                let case = guard::catch(|| self.generate(recipe, *seed)).map_err(Error::internal)??;
                self.check(&case, USUAL_TIME)
            }
        }
    }
}
