//! Checks cases against one subject, in this process or in a worker.

use std::sync::OnceLock;
use std::time::Duration;

use super::worker::{Death, OUT_OF_MEMORY, Trace, Worker};
use super::{Local, Proving, Recipe, Task};
use crate::against::{Build, Subject, USUAL_TIME};
use crate::finding::{DIFF, Finding, Kind, Outcome, Required, Saved};
use crate::input::{Case, ExtraPasses, Setup};
use crate::sys::{Error, Result, cleanup, process};

/// In a campaign, a pass that has hung before has hung again after this long.
const REPEATED_HANG: Duration = Duration::from_millis(500);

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
    version: OnceLock<Option<String>>,
    identity: OnceLock<Result<String>>,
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
        Ok(Self {
            setup: setup.clone(),
            local,
            isolation,
            worker: None,
            hanging: Vec::new(),
            version: OnceLock::new(),
            identity: OnceLock::new(),
            time_limit,
        })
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

    /// The subject's version, which it is asked for once.
    pub(crate) fn version(&self) -> Option<String> {
        self.version.get_or_init(|| self.subject().version()).clone()
    }

    /// A text that tells this build of the subject from every other.
    pub(crate) fn identity(&self) -> Result<String> {
        let of_tool = || Build::of(self.subject(), self.version()).map(|build| build.identity());
        self.identity.get_or_init(|| self.setup.against.as_ref().map_or(Ok(String::new()), |_| of_tool())).clone()
    }

    /// Runs the case before and after each pass, and stops at the first pass that breaks it.
    /// The verdict is "equivalent" only if the check looked as far as [`Required::default`] asks.
    pub fn check(&mut self, case: &Case) -> Result<Outcome> {
        self.check_within(case, Required::default(), None)
    }

    /// As [`Checker::check`], with what "equivalent" needs and how long the shader may take, if not a minute.
    pub fn check_within(&mut self, case: &Case, required: Required, time: Option<Duration>) -> Result<Outcome> {
        self.check_and_prove(case, required, time, None)
    }

    /// As [`Checker::check`]. If that finds nothing, tries to prove each step for all inputs: see [`Outcome::proof`].
    pub fn prove(&mut self, case: &Case, proving: &Proving) -> Result<Outcome> {
        self.check_and_prove(case, Required::default(), None, Some(proving))
    }

    pub(crate) fn check_and_prove(
        &mut self,
        case: &Case,
        required: Required,
        time: Option<Duration>,
        proving: Option<&Proving>,
    ) -> Result<Outcome> {
        let time = time.unwrap_or(USUAL_TIME.max(self.setup.limits.time));
        let mut outcome = match self.isolation {
            Isolation::InProcess => self.local.check(case, time, proving)?,
            Isolation::Worker => self.in_worker(&Task::Check(Box::new(case.in_text_form()), time, proving.cloned()))?,
        };
        outcome.require(required);
        Ok(outcome)
    }

    /// The program that a campaign checks for `seed`.
    pub fn generate(&mut self, recipe: &Recipe, seed: u64) -> Result<Case> {
        self.local.generate(recipe, seed)
    }

    /// Generates the program of `seed` and checks it briefly, as a campaign does: anything compared is enough.
    pub fn check_seed(&mut self, recipe: &Recipe, seed: u64) -> Result<Outcome> {
        let task = Task::Seed(recipe.clone(), seed);
        match self.isolation {
            Isolation::InProcess => self.local.perform(&task),
            Isolation::Worker => self.in_worker(&task),
        }
    }

    fn in_worker(&mut self, task: &Task) -> Result<Outcome> {
        let is_hasty = matches!(task, Task::Seed(..)) && !self.hanging.is_empty();
        let answer = match self.ask(
            task,
            Trace::Off,
            if is_hasty { self.time_limit.min(REPEATED_HANG) } else { self.time_limit },
        )? {
            Err(Death { pass: Some(pass), .. }) if is_hasty && !self.hanging.contains(&pass) => {
                self.ask(task, Trace::On, self.time_limit)?
            }
            // Once more, to learn the pass, and so that a worker killed from outside is no finding.
            Err(Death { pass: None, .. }) => self.ask(task, Trace::On, self.time_limit)?,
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
            if how == process::HUNG && self.setup.against.is_none() && !self.hanging.contains(&pass) {
                self.hanging.push(pass.clone());
            }
            let case = match task {
                Task::Check(case, ..) => case.standalone(),
                Task::Seed(recipe, seed) => self.generate(recipe, *seed)?.standalone(),
            };
            Ok(Outcome::only(Finding::new(Kind::Crash, &pass, how), case))
        })
    }

    fn ask(&mut self, task: &Task, trace: Trace, time_limit: Duration) -> Result<Result<Outcome, Death>> {
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.setup), Ok)?;
        match worker.ask(task, trace, time_limit) {
            Ok(result) => {
                self.worker = Some(worker);
                result.map(Ok)
            }
            Err(death) => cleanup::ensure_running().map(|()| Err(death)),
        }
    }
}

impl Saved {
    /// The first finding of an outcome that `checker` gave, if it has one.
    pub fn of(outcome: &Outcome, checker: &Checker) -> Option<Self> {
        let (finding, case) = (outcome.findings.first()?.clone(), outcome.witness.clone()?);
        let (subject, version) = match case.after {
            Some(_) => (DIFF.into(), None),
            None => (checker.subject().name().into(), checker.version()),
        };
        Some(Self { finding, case, setup: checker.setup().clone(), subject, version })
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
