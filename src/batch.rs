//! Checks the files of a project: each variant in `wavecheck.toml`, each entry point, whatever became of the others.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::against::Setup;
use crate::checker::Checkers;
use crate::document::Document;
use crate::error::{About, Error, Result};
use crate::finding::EXTENSION;
use crate::project::{self, Variant};
use crate::reduce::{Budget, reduce};
use crate::{Case, Checker, Inputs, Known, Outcome, PipelineFile, Saved, Verdict, files, guard, process};

/// What the command line says of every shader. It wins over the file's directives, and those over the project's.
#[derive(Default)]
pub(crate) struct Batch {
    pub setup: Setup,
    pub args: Vec<String>,
    pub inputs: Inputs,
    pub passes: Option<Vec<String>>,
    pub min_compared: f64,
    pub known: Known,
    /// Where findings are saved.
    pub out: PathBuf,
    pub reduce: Option<Budget>,
}

/// A case, after what tells it from the others of its file.
type Labelled = (String, Case);

/// A file to check.
pub(crate) struct Source {
    pub path: PathBuf,
    /// It was found in a folder, so it need not be a shader at all.
    pub walked: bool,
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
    fn new(name: String, result: Result<Outcome>) -> Self {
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

/// Each path that is not a folder, and the shader files under each that is.
pub(crate) fn sources(paths: &[PathBuf]) -> Result<Vec<Source>> {
    let found = files::expand(paths, &crate::shader::EXTENSIONS)?;
    Ok(found.into_iter().map(|path| Source { walked: !paths.contains(&path), path }).collect())
}

/// The entry points at or under `paths` that can be read, each in a form that needs no other file.
pub(crate) fn valid_cases(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let (batch, mut valid) = (Batch::default(), Vec::new());
    for source in sources(paths)? {
        let cases = match batch.cases(&source) {
            Ok((.., cases)) => cases,
            Err(_) if source.walked => continue,
            Err(error) => return Err(error),
        };
        valid.extend(
            cases
                .iter()
                .map(|(_, case)| case.standalone())
                .filter(|case| case.after.is_none() && case.shader.load().is_ok()),
        );
    }
    Ok(valid)
}

impl Batch {
    /// Checks all that one file holds. That is nothing for a header, or a file that the project excludes.
    pub fn check_file(&self, source: &Source, checkers: &mut Checkers) -> Vec<Checked> {
        let name = source.path.display().to_string();
        let cases = guard::catch(|| self.cases(source)).map_err(Error::internal).flatten();
        cases.map_or_else(
            |error| vec![Checked::new(name.clone(), Err(error))],
            |(setup, replayed, cases)| {
                let mut check = |(label, case): Labelled| {
                    self.check_case(format!("{name}{label}"), case, &setup, replayed.then_some(&*source.path), checkers)
                };
                cases.into_iter().map(&mut check).collect()
            },
        )
    }

    /// The setup for a file, whether it is a saved finding, and its cases.
    fn cases(&self, source: &Source) -> Result<(Setup, bool, Vec<Labelled>)> {
        let project = project::settings(&source.path)?;
        if source.walked && project.excluded {
            return Ok((self.setup.clone(), false, Vec::new()));
        }
        let document = Document::read(&source.path)?;
        if document.is_finding {
            // With --against, a finding's shader may also be tried on another tool.
            let setup =
                if self.setup.against.is_some() { Ok(self.setup.clone()) } else { document.replay_setup(&self.setup) };
            let case = self.configure(&document, &Variant::default())?;
            return Ok((setup.about(source.path.display())?, true, vec![(String::new(), case)]));
        }
        let mut cases = Vec::new();
        // A test of what is refused, or of a pair that differs, is no shader of the project's.
        let is_special = document.expected.error.is_some() || document.expected.verdict == Verdict::Inconclusive;
        for variant in project.variants.iter().filter(|_| !(source.walked && is_special)) {
            let label = if project.variants.len() > 1 {
                format!(" {}", process::command_line(&variant.args))
            } else {
                String::new()
            };
            let entries = entry_cases(self.configure(&document, variant)?, source.walked)?;
            cases.extend(entries.into_iter().map(|(entry, case)| (format!("{label}{entry}"), case)));
        }
        Ok((self.setup.clone(), false, cases))
    }

    pub fn configure(&self, document: &Document, variant: &Variant) -> Result<Case> {
        let mut case = document.case.clone();
        for shader in std::iter::once(&mut case.shader).chain(&mut case.after) {
            shader.args = [&variant.args[..], &shader.args, &self.args].concat();
        }
        let own = case.inputs;
        let pipeline = self.inputs.pipeline.clone().or(own.pipeline);
        let wave_sizes =
            [&self.inputs.wave_sizes, &own.wave_sizes, &variant.wave_sizes].into_iter().find(|sizes| !sizes.is_empty());
        case.inputs = Inputs {
            pipeline: pipeline.map(Ok).or_else(|| variant.pipeline.as_ref().map(PipelineFile::read)).transpose()?,
            seed: if self.inputs.seed == 0 { own.seed } else { self.inputs.seed },
            count: self.inputs.count,
            fuel: None,
            wave_sizes: wave_sizes.cloned().unwrap_or_default(),
        };
        // A file's passes are those of its own subject.
        let same_subject = self.setup.against.is_none() || document.setup.against.is_some();
        case.passes = self
            .passes
            .clone()
            .or(case.passes.filter(|_| same_subject && (document.is_finding || document.setup.against.is_none())));
        Ok(case)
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
        let mut checked = Checked::new(name, checker.check(&case));
        if let Ok(outcome) = &mut checked.result {
            outcome.require_compared(self.min_compared);
            if let Some(saved) = Saved::of(outcome, checker) {
                checked.known = outcome.findings.iter().all(|finding| self.known.covers(&saved.cause_of(finding)));
                checked.cause = Some(saved.cause().to_string());
                let file = saved_at.map_or_else(|| self.save(&checked.name, &saved, checker), |path| Ok(path.into()));
                checked.replay = file.as_ref().ok().map(|path| saved.replay_command(path));
                checked.file = Some(file);
            }
        }
        Checked { case: Some(case), seconds: start.elapsed().as_secs_f64(), ..checked }
    }

    fn save(&self, name: &str, saved: &Saved, checker: &mut Checker) -> Result<PathBuf> {
        let reduced = self.reduce.as_ref().and_then(|budget| reduce(saved, checker, budget).ok());
        let stem = Path::new(&saved.case.shader.path).file_stem().unwrap_or_default().to_string_lossy();
        // Shaders of one name, in other folders or under other options, keep files of their own.
        let mut hasher = DefaultHasher::new();
        (name, &saved.case.shader.args, &saved.setup.fault).hash(&mut hasher);
        let path = self.out.join(format!("{stem:.40}-{}-{:06x}.{EXTENSION}", saved.file_stem(), hasher.finish() >> 40));
        std::fs::create_dir_all(&self.out).about(format_args!("cannot make {}", self.out.display()))?;
        reduced.as_ref().unwrap_or(saved).write(&path).map(|()| path)
    }
}

/// One case for each entry point of an HLSL file, unless the options have picked one.
fn entry_cases(case: Case, walked: bool) -> Result<Vec<(String, Case)>> {
    let options = case.shader.options()?;
    let is_picked = options.entry.is_some() || options.profile.is_some() && !walked || case.after.is_some();
    let Some(mut entries) = (if is_picked { None } else { case.shader.entry_points()? }) else {
        return Ok(vec![(String::new(), case)]);
    };
    let found_any = !entries.is_empty();
    entries.retain(|entry| options.profile.is_none_or(|profile| profile.stage == entry.stage));
    if entries.is_empty() {
        // With -T, `main` need not look like an entry point. Otherwise the compiler says what is missing.
        let has_main =
            !found_any && options.profile.is_some() && case.shader.text().is_some_and(|text| text.contains("main"));
        return Ok(if walked && !has_main { Vec::new() } else { vec![(String::new(), case)] });
    }
    let with_entry = |name: &str| {
        let mut case = case.clone();
        case.shader.args.extend(["-E".into(), name.into()]);
        (if entries.len() > 1 { format!(" -E {name}") } else { String::new() }, case)
    };
    Ok(entries.iter().map(|entry| with_entry(&entry.name)).collect())
}
