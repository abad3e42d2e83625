//! Checks the files of a project, each whatever became of the others, and saves their findings.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use wavecheck_ir::Style;

use super::{Checker, Checkers, Proving};
use crate::finding::{Concern, Kind, Known, Outcome, Required, Saved};
use crate::input::cache::{Keep, Reads};
use crate::input::{Case, Entry, FINDING_EXTENSION, Overrides, PipelineFile, Setup, Shader, Source, Verdict};
use crate::sys::{About, Error, Result, guard};

/// Gives a smaller finding of the same bug.
pub(crate) type Shrink = fn(&Saved, &mut Checker) -> Result<Saved>;

/// How a command checks each of its shaders, and what it does with the findings.
pub(crate) struct Batch {
    pub overrides: Overrides,
    /// Whether two sides that are the same code need not be run.
    pub skips_unchanged: bool,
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
    /// The file that was checked; of a comparison, the later one.
    pub path: String,
    pub case: Option<Case>,
    pub result: Result<Outcome>,
    pub concerns: Vec<Concern>,
    /// The outcome is one that `--cache` had kept.
    pub is_cached: bool,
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
        Self {
            path: name.clone(),
            name,
            case: None,
            concerns: Vec::new(),
            is_cached: false,
            result,
            known: false,
            cause: None,
            file: None,
            replay: None,
            seconds: 0.0,
        }
    }

    pub fn standing(&self) -> Standing {
        match self.result.as_ref().map(|outcome| (outcome.verdict, outcome.is_unchanged)) {
            Err(_) => Standing::Error,
            Ok((Verdict::Differs, _)) if !self.known => Standing::Differs,
            Ok(_) if self.concerns.iter().any(|concern| concern.is_denied) => Standing::Denied,
            Ok((Verdict::Differs, _)) => Standing::Known,
            Ok((Verdict::Inconclusive, _)) => Standing::Inconclusive,
            Ok((Verdict::Equivalent, true)) => Standing::Unchanged,
            Ok((Verdict::Equivalent, false)) => Standing::Equivalent,
        }
    }
}

/// How the check of one entry point ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Standing {
    Unchanged,
    Equivalent,
    Differs,
    /// It has a warning of a kind that fails a check.
    Denied,
    Known,
    Inconclusive,
    Error,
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
        contents.entries.into_iter().map(|entry| self.check_entry(entry, &contents.setup, saved_at, checkers)).collect()
    }

    /// Checks one case, and saves its finding unless it came from `saved_at`.
    pub fn check_entry(
        &self,
        entry: Entry,
        setup: &Setup,
        saved_at: Option<&Path>,
        checkers: &mut Checkers,
    ) -> Checked {
        let (Entry { name, case, terms }, start) = (entry, Instant::now());
        let checker = match checkers.get(setup) {
            Ok(checker) => checker,
            Err(error) => return Checked::new(name, Err(error)),
        };
        // A finding's one input is meant to show one bug, and not to run all of the shader.
        let usual = if saved_at.is_some() { Required::ANYTHING } else { Required::default() };
        let required = Required {
            compared: terms.min_compared.unwrap_or(usual.compared),
            coverage: terms.min_coverage.unwrap_or(usual.coverage),
        };
        let mut is_cached = true;
        let result = self.remembered(&case, required, checker, |checker| {
            is_cached = false;
            if self.skips_unchanged && is_unchanged(&case) {
                return Ok(Outcome { compared: 1.0, coverage: 1.0, is_unchanged: true, ..Outcome::default() });
            }
            checker.check_and_prove(&case, required, self.time, self.proving.as_ref())
        });
        let concerns = result.as_ref().map(|outcome| Concern::among(&outcome.warnings, &terms)).unwrap_or_default();
        let mut checked = Checked { concerns, is_cached: is_cached && result.is_ok(), ..Checked::new(name, result) };
        if let Ok(outcome) = &checked.result
            && let Some(saved) = Saved::of(outcome, checker)
        {
            checked.known = outcome.findings.iter().all(|finding| self.known.covers(&saved.cause_of(finding)));
            checked.cause = Some(saved.cause().to_string());
            let file = saved_at.map_or_else(|| self.save(&checked.name, &saved, checker), |path| Ok(path.into()));
            checked.replay = file.as_ref().ok().map(|path| saved.replay_command(path));
            checked.file = Some(file);
        }
        let path = saved_at.map_or_else(
            || case.after.as_ref().unwrap_or(&case.shader).path.clone(),
            |path| path.display().to_string(),
        );
        Checked { path, case: Some(case), seconds: start.elapsed().as_secs_f64(), ..checked }
    }

    /// The outcome that the cache has for a case, or else that of `check`.
    fn remembered(
        &self,
        case: &Case,
        required: Required,
        checker: &mut Checker,
        check: impl FnOnce(&mut Checker) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Some(cache) = &self.overrides.cache else { return check(checker) };
        // With the files that it names worked in.
        let pipeline = case.inputs.pipeline.as_ref().map(PipelineFile::parse).transpose()?.map(|it| it.to_string());
        let terms = (required.compared, required.coverage, self.skips_unchanged, &self.proving);
        let question = (case.in_text_form(), pipeline, checker.setup().clone(), checker.identity()?, terms);
        let is_outside = checker.setup().against.is_some();
        let keep = |outcome: &Outcome, reads: &Reads| {
            let is_by_chance = outcome.is_late || outcome.findings.iter().any(|finding| finding.kind == Kind::Crash);
            // Another compiler may take a branch of an `#if` that we do not, and include a file there.
            let has_unseen_reads = is_outside && reads.is_empty() && case.shader.may_include();
            // A solver that gave up may do better next time.
            let is_unproved = self.proving.is_some() && !outcome.is_proved();
            if is_by_chance || has_unseen_reads || is_unproved { Keep::No } else { Keep::Yes }
        };
        cache.remember(&question, || check(checker), keep)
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

/// Whether the two sides of a case are the same code, wherever in their files it stands.
fn is_unchanged(case: &Case) -> bool {
    let Some(after) = case.after.as_ref().filter(|after| after.language() == case.shader.language()) else {
        return false;
    };
    let code = |shader: &Shader| {
        guard::catch(|| shader.load()).ok()?.ok().map(|module| module.display(Style::Bare).to_string())
    };
    let is_same_binary = after.binary().is_some() && after.binary() == case.shader.binary();
    is_same_binary || code(after).is_some_and(|after| code(&case.shader) == Some(after))
}
