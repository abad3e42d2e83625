//! `wavecheck test`: corpus files, saved findings and the tests of LLVM's offload-test-suite.

mod corpus;
mod filecheck;
mod lit;
mod offload;

use std::path::Path;
use std::time::Instant;

use crate::check::Checkers;
use crate::input::Setup;
use crate::report::{Status, TestResult};
use crate::run::EngineKind;
use crate::sys::{Error, files, guard};

/// The extensions of the files that `test` takes from a folder.
pub(crate) const EXTENSIONS: [&str; 7] = ["hlsl", "wir", "spvasm", "ll", "pair", "finding", "test"];

/// Why a test did not pass.
enum NotPassed {
    Failed(String),
    Skipped(String),
    Error(Error),
}

impl From<Error> for NotPassed {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

type Tested = Result<(), NotPassed>;

/// What the command line says of every test.
pub(crate) struct Settings {
    pub setup: Setup,
    pub args: Vec<String>,
    pub wave_sizes: Vec<u32>,
    pub device: EngineKind,
}

pub(crate) fn run(path: &Path, settings: &Settings, checkers: &mut Checkers) -> TestResult {
    let start = Instant::now();
    let tested = guard::catch(|| match files::has_extension(path, &["test"]) {
        true => offload::run(path, settings, checkers),
        false => corpus::run(path, settings, checkers),
    });
    let (status, message) = match tested.unwrap_or_else(|panic| Err(Error::internal(panic).into())) {
        Ok(()) => (Status::Passed, String::new()),
        Err(NotPassed::Failed(why)) => (Status::Failed, why),
        Err(NotPassed::Skipped(why)) => (Status::Skipped, why),
        Err(NotPassed::Error(error)) => (Status::Error, error.to_string()),
    };
    TestResult { message, ..TestResult::new(path.display().to_string(), status, start.elapsed().as_secs_f64()) }
}

/// Whether a file found in a folder is a test, and not what a compiler made from one, as `a.test.main.ll` is.
pub(crate) fn is_test(path: &Path) -> bool {
    !path.file_name().is_some_and(|name| name.to_string_lossy().contains(".test."))
}
