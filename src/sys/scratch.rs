//! Temporary folders.

use std::path::{Path, PathBuf};

use super::cleanup::Cleanup;
use super::{About, Result};

/// A folder for a tool's files, removed when it is dropped or the process is stopped.
pub(crate) struct Scratch {
    path: PathBuf,
    _cleanup: Cleanup,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let (path, _cleanup) = Cleanup::of(|| {
            let folder =
                tempfile::Builder::new().prefix("wavecheck-").tempdir().about("cannot make a temporary folder")?;
            Ok((folder.path().to_owned(), move || drop(folder)))
        })?;
        Ok(Self { path, _cleanup })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
