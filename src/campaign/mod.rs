//! Campaigns: check the programs of many seeds, and end with a short list of distinct bugs.

mod programs;
mod seeds;
mod store;
mod tally;

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub use programs::{Generator, Recipe};
pub(crate) use programs::{Programs, Purpose};
pub(crate) use seeds::{Shard, parse_seeds};
pub use store::{Entry, Store};
pub(crate) use store::{STATE_FILE, State};
pub(crate) use tally::Tally;

use crate::against::Setup;
use crate::checker::Checkers;
use crate::error::{Result, bail};
use crate::reduce::Budget;
use crate::{Checker, Known, Outcome, Saved, parallel};

/// How often the counts go to disk. A campaign that is killed runs the seeds since then again.
const CHECKPOINT: Duration = Duration::from_secs(2);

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
}

/// What a campaign tells its owner as it goes.
pub(crate) enum Event<'a> {
    /// It starts with this many seeds to run.
    Started(&'a State, u64),
    Checked(&'a State),
    /// A new bug, which is on disk by now.
    Found(&'a Saved, &'a Path),
}

impl Campaign {
    /// Runs the seeds that the folder has not seen, until they or the time run out or the budget is interrupted.
    pub fn run(&self, checkers: &Checkers, mut tell: impl FnMut(Event)) -> Result<State> {
        let mut own = checkers.fork();
        let checker = own.get(&self.setup)?;
        // A wrong recipe is an error now, not an inconclusive program for every seed.
        Programs::new(&self.recipe)?;
        self.recipe.passes.iter().try_for_each(|passes| checker.subject().accepts(passes))?;
        let store = self.open_store()?;
        let (seeds, total) = store.state.done.remaining(self.seeds.clone(), self.shard);
        tell(Event::Started(&store.state, total));
        let start = Instant::now();
        let mut run = Run { campaign: self, earlier_seconds: store.state.tally.seconds, store, start, saved_at: start };
        let stop = AtomicBool::new(run.is_over());
        let new_worker = || {
            let mut checkers = checkers.fork();
            move |seed| (seed, checkers.get(&self.setup).and_then(|checker| checker.check_seed(&self.recipe, seed)))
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
        ended.unwrap_or(Ok(()))?;
        run.store.save()?;
        Ok(run.store.state)
    }

    fn open_store(&self) -> Result<Store> {
        let folder = self.folder.display();
        if Store::is_in_use(&self.folder) {
            bail!("{folder}: another campaign is running there; give each its own folder, and `report` them together");
        }
        let mut store = Store::open(&self.folder, self.known.clone())?;
        let Setup { against, fault, max_id_bound, .. } = &self.setup;
        let settings = serde_json::json!({
            "against": against, "fault": fault, "max-id-bound": max_id_bound, "shard": self.shard,
            "generator": self.recipe.generator, "corpus": self.recipe.corpus, "passes": self.recipe.passes,
            "wave-size": self.recipe.wave_sizes, "DXC options": self.recipe.args,
        });
        let earlier = store.state.settings.get_or_insert_with(|| settings.clone());
        if let Some((key, _)) = settings.as_object().into_iter().flatten().find(|(key, value)| earlier[key] != **value)
        {
            bail!(
                "{folder} holds a campaign whose {key} was {}; repeat that to resume it, or use another folder",
                earlier[key]
            );
        }
        store.budget = self.budget.clone();
        store.save()?;
        Ok(store)
    }
}

/// A campaign under way.
struct Run<'a> {
    campaign: &'a Campaign,
    store: Store,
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

    /// Takes in the result of `seed`. All earlier seeds have been taken in.
    fn commit(
        &mut self,
        seed: u64,
        result: &Result<Outcome>,
        checker: &mut Checker,
        tell: &mut impl FnMut(Event),
    ) -> Result<()> {
        self.clock();
        self.store.state.tally.add(seed, result);
        self.store.state.done.add(self.campaign.seeds.start..seed + 1);
        if let Some(hit) = result.as_ref().ok().and_then(|outcome| Saved::of(outcome, checker)) {
            if let Some((saved, path)) = self.store.record(hit, checker, Some(seed))? {
                tell(Event::Found(&saved, &path));
            }
            self.clock();
        }
        tell(Event::Checked(&self.store.state));
        if self.saved_at.elapsed() >= CHECKPOINT {
            self.store.save()?;
            self.saved_at = Instant::now();
        }
        Ok(())
    }
}
