//! Campaigns: check the programs of many seeds, and end with a short list of distinct bugs.

mod probe;
mod seeds;
mod store;
mod tally;

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub(crate) use seeds::{Shard, parse_seeds};
use store::Pace;
pub use store::{Entry, Store};
pub(crate) use store::{STATE_FILE, State};
pub(crate) use tally::Tally;

use crate::against::Build;
use crate::check::{Checker, Checkers, Programs, Recipe};
use crate::finding::{Known, Outcome, Saved};
use crate::input::Setup;
use crate::reduce::Budget;
use crate::sys::{About, Error, Result, bail, parallel};

/// How often the counts go to disk. A campaign that is killed runs the seeds since then again.
const CHECKPOINT: Duration = Duration::from_secs(2);

/// A campaign of fewer seeds is too short to gain from a probe.
const SEEDS_FOR_PROBE: u64 = 200;

pub(crate) struct Campaign {
    pub setup: Setup,
    pub recipe: Recipe,
    pub seeds: Range<u64>,
    pub shard: Shard,
    pub time: Option<Duration>,
    pub max_findings: Option<usize>,
    pub jobs: usize,
    pub folder: PathBuf,
    pub known: Known,
    pub budget: Budget,
    /// Whether it first learns what an outside tool refuses.
    pub probes: bool,
}

/// What a campaign tells its owner as it goes.
pub(crate) enum Event<'a> {
    /// It has begun to learn what the subject refuses.
    Probing,
    /// It starts with this many seeds to run.
    Started(&'a State, u64),
    Checked(&'a State),
    /// A new bug, which is on disk by now.
    Found(&'a Saved, &'a Path),
}

/// How one run of a campaign ended.
pub(crate) struct Ended {
    pub state: State,
    /// The programs of this run alone.
    pub own: Tally,
    /// What stopped it early. The seed that met it, and all after that, are still to run.
    pub failure: Option<Error>,
}

impl Campaign {
    /// Runs the seeds that the folder has not seen, until they or the time run out or the budget is interrupted.
    pub fn run(&self, checkers: &Checkers, mut tell: impl FnMut(Event)) -> Result<Ended> {
        let mut own = checkers.fork();
        let checker = own.get(&self.setup)?;
        // A wrong recipe is an error now, not an inconclusive program for every seed.
        Programs::new(&self.recipe)?;
        self.recipe.profile(checker.subject())?;
        self.recipe.passes.iter().try_for_each(|passes| checker.subject().accepts(passes))?;
        let build = Build::of(checker.subject(), checker.version())?;
        let mut store = self.open_store(&build)?;
        let is_long = self.seeds.end - self.seeds.start >= SEEDS_FOR_PROBE;
        let is_new = store.state.tally.programs == 0 && store.state.refused.is_none();
        if self.probes && self.setup.against.is_some() && !self.recipe.generator.needs_corpus() && is_long && is_new {
            tell(Event::Probing);
            let refused = probe::refused(self, checker.subject(), checkers);
            // A probe that was cut short is made again next time.
            if !self.budget.is_interrupted() {
                store.state.refused = Some(refused.about("the probe stopped")?);
                store.save()?;
            }
        }
        let mut recipe = self.recipe.clone();
        recipe.dialect.without.extend(store.state.refused.iter().flatten().cloned());
        recipe.dialect.steer(&self.known, checker.subject(), &self.recipe.args)?;
        recipe.profile(checker.subject()).about(self.folder.join(STATE_FILE).display())?;
        let (seeds, total) = store.state.done.remaining(self.seeds.clone(), self.shard);
        tell(Event::Started(&store.state, total));
        let start = Instant::now();
        let earlier_seconds = store.state.tally.seconds;
        let mut run =
            Run { campaign: self, store, build, own: Tally::default(), earlier_seconds, start, saved_at: start };
        let stop = AtomicBool::new(run.is_over());
        let new_worker = || {
            let (mut checkers, recipe) = (checkers.fork(), &recipe);
            move |seed| (seed, checkers.get(&self.setup).and_then(|checker| checker.check_seed(recipe, seed)))
        };
        let seeds = seeds.take_while(|_| !stop.load(Ordering::Relaxed));
        let ended = parallel::in_order(seeds, self.jobs, new_worker, |(seed, result)| {
            match run.commit(seed, &result, checker, &mut tell) {
                Ok(()) if !run.is_over() => ControlFlow::Continue(()),
                ended => {
                    stop.store(true, Ordering::Relaxed);
                    ControlFlow::Break(ended)
                }
            }
        });
        let failure = ended.and_then(Result::err).filter(|_| !self.budget.is_interrupted());
        let saved = run.store.save();
        Ok(Ended { state: run.store.state, own: run.own, failure: failure.or(saved.err()) })
    }

    fn open_store(&self, build: &Build) -> Result<Store> {
        let folder = self.folder.display();
        if Store::is_in_use(&self.folder) {
            bail!("{folder}: another campaign is running there; give each its own folder, and `report` them together");
        }
        let mut store = Store::open(&self.folder, self.known.clone())?;
        let Setup { against, fault, max_id_bound, .. } = &self.setup;
        // Absent where empty, as in a folder from before they existed.
        let [with, without] = [&self.recipe.dialect.with, &self.recipe.dialect.without]
            .map(|names| Some(names).filter(|it| !it.is_empty()));
        let settings = serde_json::json!({
            "against": against, "fault": fault, "max-id-bound": max_id_bound, "shard": self.shard,
            "generator": self.recipe.generator, "corpus": self.recipe.corpus, "passes": self.recipe.passes,
            "wave-size": self.recipe.wave_sizes, "DXC options": self.recipe.args, "with": with, "without": without,
        });
        let earlier = store.state.settings.get_or_insert_with(|| settings.clone());
        if let Some((key, _)) = settings.as_object().into_iter().flatten().find(|(key, value)| earlier[key] != **value)
        {
            bail!(
                "{folder} holds a campaign whose {key} was {}; repeat that to resume it, or use another folder",
                earlier[key]
            );
        }
        let (identity, earlier) = (build.identity(), store.state.subject.take());
        if let Some(earlier) = earlier.filter(|earlier| *earlier != identity && store.state.tally.programs > 0) {
            bail!(
                "{folder} holds a campaign against another build ({earlier}; this one has {identity}). Use another \
                 folder, and `wavecheck test {folder}` to see which of its findings are fixed"
            );
        }
        store.state.subject = Some(identity);
        store.pace = if self.time.is_some() { Pace::Timed } else { Pace::Thorough };
        store.budget = self.budget.clone();
        store.save()?;
        Ok(store)
    }
}

/// A campaign under way.
struct Run<'a> {
    campaign: &'a Campaign,
    store: Store,
    build: Build,
    own: Tally,
    earlier_seconds: f64,
    start: Instant,
    saved_at: Instant,
}

impl Run<'_> {
    fn is_over(&self) -> bool {
        let Campaign { time, max_findings, budget, .. } = self.campaign;
        let found = self.store.entries().iter().filter(|entry| !entry.known).count();
        budget.is_interrupted()
            || time.is_some_and(|time| self.start.elapsed() >= time)
            || max_findings.is_some_and(|most| found >= most)
    }

    fn clock(&mut self) {
        self.store.state.tally.seconds = self.earlier_seconds + self.start.elapsed().as_secs_f64();
    }

    /// Fails unless the subject was really given the program.
    fn ensure_checked(&mut self, result: &Result<Outcome>) -> Result<()> {
        self.build.ensure_unchanged()?;
        match result {
            Err(error) if !error.is_about_input() => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Takes in the result of `seed`. All earlier seeds have been taken in.
    fn commit(
        &mut self,
        seed: u64,
        result: &Result<Outcome>,
        checker: &mut Checker,
        tell: &mut impl FnMut(Event),
    ) -> Result<()> {
        self.ensure_checked(result).map_err(|cause| {
            Error::system(format_args!("the campaign stopped at seed {seed}, which is still to run: {cause}"))
        })?;
        self.clock();
        let hit = result.as_ref().ok().and_then(|outcome| Saved::of(outcome, checker));
        let state = &mut self.store.state;
        let earlier = hit.is_some().then(|| (state.tally.clone(), state.done.clone()));
        state.tally.add(seed, result);
        state.done.add(self.campaign.seeds.start..seed + 1);
        if let Some((hit, earlier)) = hit.zip(earlier) {
            let recorded = self.store.record(hit, checker, Some(seed));
            if recorded.is_err() {
                // A seed whose finding could not be kept is still to run.
                (self.store.state.tally, self.store.state.done) = earlier;
            }
            if let Some((saved, path)) = recorded? {
                tell(Event::Found(&saved, &path));
            }
            self.clock();
        }
        self.own.add(seed, result);
        tell(Event::Checked(&self.store.state));
        if self.saved_at.elapsed() >= CHECKPOINT {
            self.store.save()?;
            self.saved_at = Instant::now();
        }
        Ok(())
    }
}
