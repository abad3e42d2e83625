//! `--cache`: results that are kept for as long as all that they were made from stays the same.
//!
//! An entry is named by a checksum of its question. It lists the files that were looked for in answering that, so an
//! `#include` that changes, or that a new file shadows, is noticed without preprocessing anything.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::sys::cleanup::lock;
use crate::sys::{About, Error, Result, files, platform};

const EXTENSION: &str = "verdict";
/// An entry that has not been used for this long is removed.
const LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Each path at which a file was looked for, with a checksum of the text that was there.
pub(crate) type Reads = BTreeMap<String, Option<u64>>;

thread_local! {
    static READS: RefCell<Option<Reads>> = const { RefCell::new(None) };
}

/// Says that what is being worked out on this thread depends on these files.
pub(crate) fn note(reads: impl IntoIterator<Item = (String, Option<u64>)>) {
    READS.with_borrow_mut(|all| all.as_mut().map(|all| all.extend(reads)));
}

pub(crate) fn checksum(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// Gives what was noted during `work`.
pub(crate) fn recording<T>(work: impl FnOnce() -> T) -> (T, Reads) {
    let outer = READS.replace(Some(Reads::new()));
    let result = work();
    (result, READS.replace(outer).unwrap_or_default())
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    reads: Reads,
    answer: T,
}

pub(crate) struct Cache {
    folder: PathBuf,
    /// Of this program.
    build: u128,
    checksums: Mutex<HashMap<String, Option<u64>>>,
}

/// Whether an answer may be given again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    Yes,
    No,
}

impl Cache {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).about(format_args!("cannot make {}", folder.display()))?;
        let own = platform::own_executable().and_then(fs::read).about("cannot read wavecheck's own executable")?;
        let is_stale = |path: &PathBuf| {
            let is_ours =
                path.file_stem().is_some_and(|stem| stem.len() == 32) && files::has_extension(path, &[EXTENSION]);
            is_ours
                && path
                    .metadata()
                    .and_then(|file| file.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LIFE))
        };
        let entries = fs::read_dir(folder).about(folder.display())?.flatten().map(|entry| entry.path());
        entries.filter(is_stale).for_each(|path| drop(fs::remove_file(path)));
        Ok(Self { folder: folder.into(), build: xxh3_128(&own), checksums: Mutex::default() })
    }

    fn is_current(&self, (path, then): (&String, &Option<u64>)) -> bool {
        let text = || files::read_text(&files::find_ignoring_case(path)?).ok();
        *lock(&self.checksums).entry(path.clone()).or_insert_with(|| text().map(|text| checksum(&text))) == *then
    }

    /// The answer that `work` gave to the same question before, or else the one that it gives now.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        question: &impl Serialize,
        work: impl FnOnce() -> Result<T>,
        keep: impl FnOnce(&T, &Reads) -> Keep,
    ) -> Result<T> {
        let key = xxh3_128(&serde_json::to_vec(&(self.build, question)).map_err(Error::new)?);
        let path = self.folder.join(format!("{key:032x}.{EXTENSION}"));
        // An entry that cannot be read is made again.
        let kept = files::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Entry<T>>(&bytes).ok());
        if let Some(Entry { answer, .. }) = kept.filter(|entry| entry.reads.iter().all(|read| self.is_current(read))) {
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
            return Ok(answer);
        }
        let (answer, reads) = recording(work);
        let entry = Entry { reads, answer: answer? };
        if keep(&entry.answer, &entry.reads) == Keep::Yes {
            files::replace(&path, serde_json::to_vec(&entry).map_err(Error::new)?)?;
        }
        Ok(entry.answer)
    }
}
