//! A campaign's folder: one file for each distinct finding, and `campaign.json` with the counts.
//!
//! Every file is replaced whole, and a finding's file is written before the list that names it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::seeds::Done;
use super::tally::Tally;
use crate::error::{About, Result, bail};
use crate::finding::{EXTENSION, as_text};
use crate::reduce::Budget;
use crate::{Cause, Checker, Kind, Known, Saved, files};

pub(crate) const STATE_FILE: &str = "campaign.json";
const LOCK_FILE: &str = ".lock";
const FORMAT: u32 = 1;
/// The share of its time that a campaign spends reducing hits that look like a bug it has, in case they are another.
const SAMPLING_SHARE: f64 = 0.15;

/// One distinct bug.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The smallest example so far, within the folder.
    pub file: String,
    /// The pass at fault.
    pub pass: String,
    /// The example's kind.
    #[serde(with = "as_text")]
    pub kind: Kind,
    /// The example's message.
    pub message: String,
    /// What its hits have in common.
    pub cause: Cause,
    /// How many programs hit it.
    pub hits: u64,
    /// Whether it is on the list of known findings.
    pub known: bool,
    /// The seed of the first hit.
    pub seed: Option<u64>,
    /// How many programs had been checked by then.
    pub programs: u64,
    /// How long the campaign had run by then.
    pub seconds: f64,
    /// The example's size.
    pub lines: usize,
    /// How long it took to reduce.
    pub reduce_seconds: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    format: u32,
    /// The options that decide which program a seed gives and what checks it.
    pub settings: Option<serde_json::Value>,
    pub done: Done,
    pub tally: Tally,
    pub entries: Vec<Entry>,
}

impl State {
    pub fn read(path: &Path) -> Result<Self> {
        let json: serde_json::Value = serde_json::from_str(&files::read_text(path)?).about(path.display())?;
        if json["format"] != FORMAT {
            bail!("{}: this wavecheck reads campaigns of format {FORMAT}, not {}", path.display(), json["format"]);
        }
        serde_json::from_value(json).about(path.display())
    }
}

/// A folder of findings, grouped by cause. One process has it open at a time.
pub struct Store {
    folder: PathBuf,
    known: Known,
    pub(crate) state: State,
    /// What the reduction of one finding may take.
    pub(crate) budget: Budget,
    opened: Instant,
    sampling_time: Duration,
    _lock: File,
}

impl Store {
    /// Opens the folder, which is made if need be. Waits while another process has it open.
    pub fn open(folder: &Path, known: Known) -> Result<Self> {
        fs::create_dir_all(folder).about(format_args!("cannot make {}", folder.display()))?;
        let lock = File::create(folder.join(LOCK_FILE)).about(format_args!("cannot write in {}", folder.display()))?;
        // Some network file systems have no locks.
        let _ = lock.lock();
        let path = folder.join(STATE_FILE);
        let mut state = if path.exists() { State::read(&path)? } else { State { format: FORMAT, ..State::default() } };
        state.entries.iter_mut().for_each(|entry| entry.known = known.covers(&entry.cause));
        let (budget, opened, sampling_time) = (Budget::default(), Instant::now(), Duration::ZERO);
        Ok(Self { folder: folder.into(), known, state, budget, opened, sampling_time, _lock: lock })
    }

    pub(crate) fn is_in_use(folder: &Path) -> bool {
        File::open(folder.join(LOCK_FILE))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    /// The distinct bugs, in the order found.
    pub fn entries(&self) -> &[Entry] {
        &self.state.entries
    }

    /// Where an entry's example is.
    pub fn path(&self, entry: &Entry) -> PathBuf {
        self.folder.join(&entry.file)
    }

    /// Writes the counts to disk.
    pub fn save(&self) -> Result<()> {
        files::write_durably(
            &self.folder.join(STATE_FILE),
            serde_json::to_string_pretty(&self.state).about(STATE_FILE)?,
        )
    }

    /// Counts a hit. If it is a bug that is neither in the folder nor known, it is reduced, saved and returned.
    pub fn record(&mut self, hit: Saved, checker: &mut Checker, seed: Option<u64>) -> Result<Option<(Saved, PathBuf)>> {
        let cause = hit.cause();
        let alike = self.find(&cause);
        let familiar = alike.is_some() || self.known.covers(&cause);
        let may_sample = self.sampling_time < self.opened.elapsed().mul_f64(SAMPLING_SHARE);
        if let (Some(at), false) = (alike, may_sample) {
            self.state.entries[at].hits += 1;
            return Ok(None);
        }
        let file = self.next_file(&hit);
        if !familiar {
            // In case we are killed while reducing.
            hit.write(&self.folder.join(&file))?;
        }
        let start = Instant::now();
        let reduced = crate::reduce::reduce(&hit, checker, &self.budget).unwrap_or(hit);
        self.sampling_time += if familiar { start.elapsed() } else { Duration::ZERO };
        let entry = self.entry(&reduced, file, seed, start.elapsed());
        let path = self.path(&entry);
        if let Some(at) = self.find(&entry.cause) {
            // It is absent unless it was written above.
            let _ = fs::remove_file(path);
            return self.merge(at, &reduced, entry).map(|()| None);
        }
        reduced.write(&path)?;
        let is_new = !entry.known;
        self.state.entries.push(entry);
        self.save()?;
        Ok(is_new.then_some((reduced, path)))
    }

    fn find(&self, cause: &Cause) -> Option<usize> {
        self.entries().iter().position(|entry| entry.cause.explains(cause))
    }

    fn next_file(&self, hit: &Saved) -> String {
        format!("{:03}-{}.{EXTENSION}", self.entries().len() + 1, hit.file_stem())
    }

    fn entry(&self, saved: &Saved, file: String, seed: Option<u64>, reduce_time: Duration) -> Entry {
        Entry {
            file,
            pass: saved.finding.pass.clone(),
            kind: saved.finding.kind,
            message: saved.finding.message.clone(),
            cause: saved.cause(),
            hits: 1,
            known: self.known.covers(&saved.cause()),
            seed,
            programs: self.state.tally.programs,
            seconds: self.state.tally.seconds,
            lines: saved.lines(),
            reduce_seconds: reduce_time.as_secs_f64(),
        }
    }

    /// Counts another hit of entry `at`, which takes its place as the example if it is smaller and of the same kind.
    fn merge(&mut self, at: usize, saved: &Saved, other: Entry) -> Result<()> {
        let path = self.path(&self.entries()[at]);
        let entry = &mut self.state.entries[at];
        entry.hits += 1;
        if other.lines < entry.lines && other.kind == entry.kind {
            saved.write(&path)?;
            (entry.message, entry.cause) = (other.message, other.cause);
            (entry.lines, entry.reduce_seconds) = (other.lines, other.reduce_seconds);
        }
        Ok(())
    }
}
