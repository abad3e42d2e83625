//! Checks the files of a project, each whatever became of the others, and saves their findings.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Checker, Checkers, Proving};
use crate::finding::{Known, Outcome, Required, Saved};
use crate::input::{Case, FINDING_EXTENSION, Overrides, Setup, Source, Verdict};
use crate::sys::{About, Error, Result, guard};

/// Gives a smaller finding of the same bug.
pub(crate) type Shrink = fn(&Saved, &mut Checker) -> Result<Saved>;

/// How a command checks each of its shaders, and what it does with the findings.
pub(crate) struct Batch {
    pub overrides: Overrides,
    pub min_compared: Option<f64>,
    pub min_coverage: Option<f64>,
    /// For each shader, if not the usual.
    pub time: Option<Duration>,
    pub proving: Option<Proving>,
    pub known: Known,
    /// Where findings are saved.
    pub out: PathBuf,
    pub shrink: Option<Shrink>,
}

/// The check of one entry point.
pub(crate) struct Checked {
    pub name: String,
    pub case: Option<Case>,
    pub result: Result<Outcome>,
    /// All of its findings are on the list of known ones.
    pub known: bool,
    pub cause: Option<String>,
    /// Where its finding is, or why it could not be saved.
    pub file: Option<Result<PathBuf>>,
    pub replay: Option<String>,
    pub seconds: f64,
}

impl Checked {
    pub fn new(name: String, result: Result<Outcome>) -> Self {
        Self { name, case: None, result, known: false, cause: None, file: None, replay: None, seconds: 0.0 }
    }

    /// The verdict, `known` or `error`.
    pub fn label(&self) -> &'static str {
        match self.result.as_ref().map(|outcome| outcome.verdict) {
            Ok(Verdict::Equivalent) => "equivalent",
            Ok(Verdict::Inconclusive) => "inconclusive",
            Ok(Verdict::Differs) if self.known => "known",
            Ok(Verdict::Differs) => "differs",
            Err(_) => "error",
        }
    }
}

impl Batch {
    /// Checks all that one file holds. That is nothing for a header, or a file that the project excludes.
    pub fn check_file(&self, source: &Source, checkers: &mut Checkers) -> Vec<Checked> {
        let name = source.path.display().to_string();
        let contents = match guard::catch(|| self.overrides.read(source)).map_err(Error::internal).flatten() {
            Ok(contents) => contents,
            Err(error) => return vec![Checked::new(name, Err(error))],
        };
        let saved_at = contents.is_finding.then_some(&*source.path);
        let check =
            |(label, case)| self.check_case(format!("{name}{label}"), case, &contents.setup, saved_at, checkers);
        contents.cases.into_iter().map(check).collect()
    }

    /// Checks one case, and saves its finding unless it came from `saved_at`.
    pub fn check_case(
        &self,
        name: String,
        case: Case,
        setup: &Setup,
        saved_at: Option<&Path>,
        checkers: &mut Checkers,
    ) -> Checked {
        let start = Instant::now();
        let checker = match checkers.get(setup) {
            Ok(checker) => checker,
            Err(error) => return Checked::new(name, Err(error)),
        };
        // A finding's one input is meant to show one bug, and not to run all of the shader.
        let usual = if saved_at.is_some() { Required::ANYTHING } else { Required::default() };
        let required = Required {
            compared: self.min_compared.unwrap_or(usual.compared),
            coverage: self.min_coverage.unwrap_or(usual.coverage),
        };
        let mut checked =
            Checked::new(name, checker.check_and_prove(&case, required, self.time, self.proving.as_ref()));
        if let Ok(outcome) = &checked.result
            && let Some(saved) = Saved::of(outcome, checker)
        {
            checked.known = outcome.findings.iter().all(|finding| self.known.covers(&saved.cause_of(finding)));
            checked.cause = Some(saved.cause().to_string());
            let file = saved_at.map_or_else(|| self.save(&checked.name, &saved, checker), |path| Ok(path.into()));
            checked.replay = file.as_ref().ok().map(|path| saved.replay_command(path));
            checked.file = Some(file);
        }
        Checked { case: Some(case), seconds: start.elapsed().as_secs_f64(), ..checked }
    }

    fn save(&self, name: &str, saved: &Saved, checker: &mut Checker) -> Result<PathBuf> {
        let reduced = self.shrink.and_then(|shrink| shrink(saved, checker).ok());
        let stem = Path::new(&saved.case.shader.path).file_stem().unwrap_or_default().to_string_lossy();
        // Shaders of one name, in other folders or under other options, keep files of their own.
        let mut hasher = DefaultHasher::new();
        (name, &saved.case.shader.args, &saved.setup.fault).hash(&mut hasher);
        let path = self.out.join(format!(
            "{stem:.40}-{}-{:06x}.{FINDING_EXTENSION}",
            saved.file_stem(),
            hasher.finish() >> 40
        ));
        std::fs::create_dir_all(&self.out).about(format_args!("cannot make {}", self.out.display()))?;
        reduced.as_ref().unwrap_or(saved).replace(&path).map(|()| path)
    }
}
