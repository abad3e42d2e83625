//! Checks cases against one subject, in this process or in a worker.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::against::{self, ExtraPasses, Setup, Subject};
use crate::campaign::{Programs, Recipe};
use crate::error::{Error, Result};
use crate::worker::{Death, HUNG, OUT_OF_MEMORY, Worker};
use crate::{Case, Finding, Kind, Outcome, guard};

/// In a campaign, a pass that has hung before has hung again after this long.
const REPEATED_HANG: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    Check(Box<Case>),
    /// Generate the program of a seed, and check it.
    Seed(Recipe, u64),
}

/// A subject in this process.
pub(crate) struct Local {
    subject: Box<dyn Subject>,
    programs: Option<Programs>,
}

impl Local {
    pub fn new(setup: &Setup, extra: ExtraPasses) -> Result<Self> {
        Ok(Self { subject: setup.subject(extra)?, programs: None })
    }

    fn generate(&mut self, recipe: &Recipe, seed: u64) -> Result<Case> {
        let programs = self.programs.take().filter(|programs| programs.follow(recipe));
        let programs = self.programs.insert(programs.map_or_else(|| Programs::new(recipe), Ok)?);
        programs.case(seed, &*self.subject)
    }

    fn check(&self, case: &Case) -> Result<Outcome> {
        guard::catch(|| match &case.after {
            Some(after) => against::diff(case, after),
            None => self.subject.check(case),
        })
        .map_err(Error::internal)?
    }

    pub fn perform(&mut self, task: &Task) -> Result<Outcome> {
        match task {
            Task::Check(case) => self.check(case),
            Task::Seed(recipe, seed) => {
                let case = guard::catch(|| self.generate(recipe, *seed)).map_err(Error::internal)??;
                self.check(&case)
            }
        }
    }
}

/// Where checks run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isolation {
    InProcess,
    /// Only for an executable whose `main` is [`crate::main`].
    Worker,
}

/// Checks shaders against one subject: our passes, an outside compiler or a device.
pub struct Checker {
    setup: Setup,
    local: Local,
    isolation: Isolation,
    worker: Option<Worker>,
    /// Our passes that have run out the whole time limit.
    hanging: Vec<String>,
    /// How long a pass may take in a worker.
    pub(crate) time_limit: Duration,
}

impl Checker {
    /// A checker that works in this process. A pass that panics gives a finding; one that hangs, hangs.
    /// Shaders nested as deeply as the limits allow need a thread with a large stack.
    /// `extra` are passes of the caller's own, which run after the usual ones and may be named in a pass list.
    pub fn new(setup: &Setup, extra: ExtraPasses) -> Result<Self> {
        Self::with_isolation(setup, extra, Isolation::InProcess)
    }

    pub(crate) fn with_isolation(setup: &Setup, extra: ExtraPasses, isolation: Isolation) -> Result<Self> {
        let (local, time_limit) = (Local::new(setup, extra)?, setup.limits.time);
        Ok(Self { setup: setup.clone(), local, isolation, worker: None, hanging: Vec::new(), time_limit })
    }

    /// A checker for the same outside tool, whose runs have hung after `limit` at the latest.
    pub(crate) fn with_tool_limit(&self, limit: Duration) -> Result<Self> {
        let mut setup = self.setup.clone();
        setup.limits.time = setup.limits.time.min(limit);
        Self::with_isolation(&setup, &[], self.isolation)
    }

    pub(crate) fn setup(&self) -> &Setup {
        &self.setup
    }

    pub(crate) fn subject(&self) -> &dyn Subject {
        &*self.local.subject
    }

    /// Runs the case before and after each pass, and stops at the first pass that breaks it.
    pub fn check(&mut self, case: &Case) -> Result<Outcome> {
        match self.isolation {
            Isolation::InProcess => self.local.check(case),
            Isolation::Worker => self.in_worker(&Task::Check(Box::new(case.in_text_form()))),
        }
    }

    /// The program that a campaign checks for `seed`.
    pub fn generate(&mut self, recipe: &Recipe, seed: u64) -> Result<Case> {
        self.local.generate(recipe, seed)
    }

    /// Generates the program of `seed` and checks it.
    pub fn check_seed(&mut self, recipe: &Recipe, seed: u64) -> Result<Outcome> {
        let task = Task::Seed(recipe.clone(), seed);
        match self.isolation {
            Isolation::InProcess => self.local.perform(&task),
            Isolation::Worker => self.in_worker(&task),
        }
    }

    fn in_worker(&mut self, task: &Task) -> Result<Outcome> {
        let is_hasty = matches!(task, Task::Seed(..)) && !self.hanging.is_empty();
        let answer =
            match self.ask(task, false, if is_hasty { self.time_limit.min(REPEATED_HANG) } else { self.time_limit })? {
                Err(Death { pass: Some(pass), .. }) if is_hasty && !self.hanging.contains(&pass) => {
                    self.ask(task, true, self.time_limit)?
                }
                // Once more, to learn the pass, and so that a worker killed from outside is no finding.
                Err(Death { pass: None, .. }) => self.ask(task, true, self.time_limit)?,
                answer => answer,
            };
        answer.or_else(|Death { pass, how }| {
            let Some(pass) = pass else {
                return Err(match how.as_str() {
                    OUT_OF_MEMORY => {
                        Error::new(format!("the check exceeds --memory-limit, {} MiB", self.setup.limits.memory >> 20))
                    }
                    _ => Error::internal(how),
                });
            };
            if how == HUNG && self.setup.against.is_none() && !self.hanging.contains(&pass) {
                self.hanging.push(pass.clone());
            }
            let case = match task {
                Task::Check(case) => case.standalone(),
                Task::Seed(recipe, seed) => self.generate(recipe, *seed)?.standalone(),
            };
            Ok(Outcome::only(Finding::new(Kind::Crash, &pass, how), case))
        })
    }

    fn ask(&mut self, task: &Task, trace: bool, time_limit: Duration) -> Result<Result<Outcome, Death>> {
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.setup), Ok)?;
        match worker.ask(task, trace, time_limit) {
            Ok(result) => {
                self.worker = Some(worker);
                result.map(Ok)
            }
            Err(death) => Ok(Err(death)),
        }
    }
}

/// Makes checkers for a command's threads, and keeps the last one for as long as the setup stays the same.
pub(crate) struct Checkers {
    extra: ExtraPasses,
    isolation: Isolation,
    last: Option<Checker>,
}

impl Checkers {
    pub fn new(extra: ExtraPasses, isolation: Isolation) -> Self {
        Self { extra, isolation, last: None }
    }

    /// Another with no checker yet, for another thread.
    pub fn fork(&self) -> Self {
        Self::new(self.extra, self.isolation)
    }

    pub fn extra(&self) -> ExtraPasses {
        self.extra
    }

    pub fn get(&mut self, setup: &Setup) -> Result<&mut Checker> {
        let kept = self.last.take().filter(|last| last.setup == *setup);
        Ok(self.last.insert(kept.map_or_else(|| Checker::with_isolation(setup, self.extra, self.isolation), Ok)?))
    }
}
