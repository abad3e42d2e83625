//! Which build of a subject is being checked.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;

use super::Subject;
use crate::sys::{About, Error, Result, files, platform};

/// A subject's files, as they were when it was first looked at.
pub(crate) struct Build {
    files: Vec<Watched>,
    version: Option<String>,
}

struct Watched {
    path: PathBuf,
    stamp: (u64, SystemTime),
    digest: u64,
    /// It is this program, which is in memory and outlasts a rebuild.
    is_own: bool,
}

fn stamp(path: &Path) -> Result<(u64, SystemTime)> {
    fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).about(path.display())
}

impl Watched {
    fn new(path: PathBuf) -> Result<Self> {
        let (stamp, mut hasher) = (stamp(&path)?, Xxh3::new());
        File::open(&path).and_then(|mut file| std::io::copy(&mut file, &mut hasher)).about(path.display())?;
        let is_own = platform::own_executable().is_ok_and(|own| own == path);
        Ok(Self { path, stamp, is_own, digest: hasher.digest() })
    }
}

impl Build {
    pub fn of(subject: &dyn Subject, version: Option<String>) -> Result<Self> {
        Ok(Self { files: subject.files().into_iter().map(Watched::new).collect::<Result<_>>()?, version })
    }

    /// A text that differs from one build to another, and not from one machine or folder to another.
    pub fn identity(&self) -> String {
        let mut hasher = Xxh3::new();
        for file in &self.files {
            hasher.update(&file.digest.to_le_bytes());
        }
        let version = self.version.as_ref().map(|version| format!("{version}, "));
        format!("{}checksum {:016x}", version.unwrap_or_default(), hasher.digest())
    }

    /// Fails if a file has been removed or rebuilt.
    pub fn ensure_unchanged(&mut self) -> Result<()> {
        for file in self.files.iter_mut().filter(|file| !file.is_own) {
            if stamp(&file.path)? != file.stamp {
                let now = Watched::new(file.path.clone())?;
                if now.digest != file.digest {
                    return Err(Error::system(format_args!("{} has changed", file.path.display())));
                }
                *file = now;
            }
        }
        Ok(())
    }
}

/// A program, and the shared libraries with `name` in theirs that are installed or built beside it.
pub(super) fn with_libraries(program: &Path, name: &str) -> Vec<PathBuf> {
    let real = fs::canonicalize(program).unwrap_or_else(|_| program.into());
    let folders = ["", "../lib", "../source", "../source/opt"].map(|folder| files::folder_of(&real).join(folder));
    let is_library = |path: &PathBuf| {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        file.contains(name) && file.ends_with(std::env::consts::DLL_SUFFIX) && path.is_file()
    };
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let mut libraries: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_library).collect();
    libraries.sort();
    [vec![program.into()], libraries].concat()
}
