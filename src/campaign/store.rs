//! A campaign's folder: one file for each distinct finding, and `campaign.json` with the counts.
//!
//! Every file is replaced whole, and a finding's file is written before the list that names it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::seeds::Done;
use super::tally::Tally;
use crate::check::Checker;
use crate::finding::{Cause, Kind, Known, Saved};
use crate::input::FINDING_EXTENSION;
use crate::reduce::Budget;
use crate::sys::{About, Error, Result, bail, files};

pub(crate) const STATE_FILE: &str = "campaign.json";
const LOCK_FILE: &str = ".lock";
const FORMAT: u32 = 1;
/// The share of its time that a campaign spends reducing hits of a bug that it has, for a smaller example.
const SHARE_FOR_SAME: f64 = 0.1;
/// The same for hits that only resemble one, and may be another bug.
const SHARE_FOR_ALIKE: f64 = 0.5;

/// One distinct bug.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// The smallest example so far, within the folder.
    pub file: String,
    /// The pass at fault.
    pub pass: String,
    /// The example's kind.
    #[serde(with = "crate::input::as_text")]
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
    /// Which build of the subject ran the seeds.
    pub subject: Option<String>,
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
        let state: Self = serde_json::from_value(json).about(path.display())?;
        if let Some(entry) = state.entries.iter().find(|entry| !is_name_of_finding(&entry.file)) {
            bail!("{}: `{}` is not the name of a finding in this folder", path.display(), entry.file);
        }
        Ok(state)
    }
}

/// Entries' files are read, rewritten and removed, and the list may have come from someone else.
fn is_name_of_finding(file: &str) -> bool {
    !file.contains(['/', '\\', ':']) && files::has_extension(file, &[FINDING_EXTENSION])
}

/// Opens a folder's lock file, without making or emptying what a link of that name points to.
fn open_lock(folder: &Path) -> std::io::Result<File> {
    let path = folder.join(LOCK_FILE);
    if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) {
        fs::remove_file(&path)?;
    }
    File::options().append(true).create(true).open(path)
}

/// What becomes of hits that resemble a known bug.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Each is reduced.
    Thorough,
    /// Some are. Against the clock, the others would take their time from seeds that are as likely to show a new bug.
    Timed,
}

/// A folder of findings, grouped by cause. One process has it open at a time.
pub struct Store {
    folder: PathBuf,
    known: Known,
    pub(crate) state: State,
    /// What the reduction of one finding may take.
    pub(crate) budget: Budget,
    pub(crate) pace: Pace,
    opened: Instant,
    time_on_same: Duration,
    time_on_alike: Duration,
    _lock: File,
}

impl Store {
    /// Opens the folder, which is made if need be. Waits while another process has it open.
    pub fn open(folder: &Path, known: Known) -> Result<Self> {
        fs::create_dir_all(folder).about(format_args!("cannot make {}", folder.display()))?;
        let lock = open_lock(folder).about(format_args!("cannot write in {}", folder.display()))?;
        // Some network file systems have no locks.
        let _ = lock.lock();
        let path = folder.join(STATE_FILE);
        let mut state = if path.exists() { State::read(&path)? } else { State { format: FORMAT, ..State::default() } };
        state.entries.iter_mut().for_each(|entry| entry.known = known.covers(&entry.cause));
        Ok(Self {
            folder: folder.into(),
            known,
            state,
            budget: Budget::default(),
            pace: Pace::Thorough,
            opened: Instant::now(),
            time_on_same: Duration::ZERO,
            time_on_alike: Duration::ZERO,
            _lock: lock,
        })
    }

    pub(crate) fn is_in_use(folder: &Path) -> bool {
        open_lock(folder).is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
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
        files::replace(&self.folder.join(STATE_FILE), serde_json::to_string_pretty(&self.state).about(STATE_FILE)?)
    }

    /// Counts a hit. If it is a bug that is neither in the folder nor known, it is reduced, saved and returned.
    pub fn record(&mut self, hit: Saved, checker: &mut Checker, seed: Option<u64>) -> Result<Option<(Saved, PathBuf)>> {
        let cause = hit.cause();
        let same = self.find(&cause);
        let alike = same.or_else(|| self.entries().iter().position(|entry| entry.cause.resembles(&cause)));
        let share = if same.is_some() { SHARE_FOR_SAME } else { SHARE_FOR_ALIKE };
        let spent = if same.is_some() { self.time_on_same } else { self.time_on_alike };
        // Only reducing it can show whether it should fail the run.
        let decides = |&at: &usize| same.is_none() && self.entries()[at].known && self.pace == Pace::Thorough;
        if let Some(at) = alike.filter(|at| !decides(at) && spent >= self.opened.elapsed().mul_f64(share)) {
            self.state.entries[at].hits += 1;
            return Ok(None);
        }
        let file = self.next_file(&hit);
        if alike.is_none() && !self.known.may_cover(&cause) {
            // In case we are killed while reducing.
            hit.replace(&self.folder.join(&file))?;
        }
        let start = Instant::now();
        let reduced = crate::reduce::reduce(&hit, checker, &self.budget).unwrap_or(hit);
        if same.is_some() {
            self.time_on_same += start.elapsed();
        } else if alike.is_some() {
            self.time_on_alike += start.elapsed();
        }
        // A reduction that was cut short says no more than the hit did, so the campaign leaves its seed for next time.
        if self.budget.is_interrupted() && (alike.is_some() || self.known.may_cover(&cause)) {
            return Err(Error::system("interrupted"));
        }
        let entry = self.entry(&reduced, file, seed, start.elapsed());
        let path = self.path(&entry);
        if let Some(at) = self.find(&entry.cause) {
            // It is absent unless it was written above.
            let _ = fs::remove_file(path);
            return self.merge(at, &reduced, entry).map(|()| None);
        }
        reduced.replace(&path)?;
        let is_new = !entry.known;
        self.state.entries.push(entry);
        self.save().inspect_err(|_| drop(self.state.entries.pop()))?;
        Ok(is_new.then_some((reduced, path)))
    }

    /// The entry of this bug. One that is known takes in no hit that is not.
    fn find(&self, cause: &Cause) -> Option<usize> {
        let is_known = self.known.covers(cause);
        self.entries().iter().position(|entry| entry.cause.explains(cause) && (is_known || !entry.known))
    }

    fn next_file(&self, hit: &Saved) -> String {
        format!("{:03}-{}.{FINDING_EXTENSION}", self.entries().len() + 1, hit.file_stem())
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
            saved.replace(&path)?;
            (entry.message, entry.cause) = (other.message, other.cause);
            (entry.lines, entry.reduce_seconds) = (other.lines, other.reduce_seconds);
        }
        Ok(())
    }
}
