//! The cases that files hold: one for each variant in `wavecheck.toml` and each entry point.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::project::Project;
use super::shader::EXTENSIONS;
use super::{Case, Document, ExtraPasses, Inputs, PipelineFile, Setup, Variant, Verdict, project};
use crate::sys::{About, Error, Result, files, process};

/// What the command line says of every shader. It wins over the file's directives, and those over the project's.
#[derive(Default)]
pub(crate) struct Overrides {
    pub setup: Setup,
    pub extra: ExtraPasses,
    pub args: Vec<String>,
    pub inputs: Inputs,
    pub passes: Option<Vec<String>>,
}

/// A case, after what tells it from the others of its file.
pub(crate) type Labelled = (String, Case);

/// A file to check.
pub(crate) struct Source {
    pub path: PathBuf,
    /// It was found in a folder, so it need not be a shader at all.
    pub walked: bool,
    project: Option<Result<Arc<Project>>>,
}

/// What one file gives to check.
pub(crate) struct Contents {
    pub setup: Setup,
    pub is_finding: bool,
    pub cases: Vec<Labelled>,
}

/// What `paths` hold.
pub(crate) struct Found {
    /// Each path that is not a folder, and the shader files under each that is.
    pub sources: Vec<Source>,
    /// What is wrong with the projects that they belong to, by the name of each one's file.
    pub problems: Vec<(PathBuf, Error)>,
}

pub(crate) fn find(paths: &[PathBuf]) -> Result<Found> {
    let mut projects = BTreeMap::new();
    let mut project_of = |path: &Path| {
        let root = project::root_of(path)?;
        Some(projects.entry(root).or_insert_with_key(|root| Project::read(root).map(Arc::new)).clone())
    };
    let mut sources = Vec::new();
    for path in paths {
        if !path.is_dir() {
            sources.push(Source { path: path.clone(), walked: false, project: project_of(path) });
            continue;
        }
        for file in files::walk(path) {
            let path = file?;
            let project = project_of(&path);
            let is_named = project.iter().flatten().any(|project| project.names(&path));
            if is_named || files::has_extension(&path, &EXTENSIONS) {
                sources.push(Source { walked: !paths.contains(&path), path, project });
            }
        }
    }
    // A project that cannot be read is reported with each of its shaders, if it has any.
    let has_shaders =
        |error: &Error| sources.iter().any(|source| matches!(&source.project, Some(Err(own)) if own == error));
    let problems = projects.into_iter().filter_map(|(root, project)| {
        let error = project.and_then(|project| project.ensure_rules_apply()).err()?;
        (!has_shaders(&error)).then(|| (root.join(project::FILE_NAME), error))
    });
    Ok(Found { problems: problems.collect(), sources })
}

/// The entry points at or under `paths` that can be read, each in a form that needs no other file.
pub(crate) fn valid_cases(paths: &[PathBuf]) -> Result<Vec<Case>> {
    let mut valid = Vec::new();
    for source in find(paths)?.sources {
        let cases = match Overrides::default().read(&source) {
            Ok(contents) => contents.cases,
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

impl Overrides {
    pub fn read(&self, source: &Source) -> Result<Contents> {
        let project = source.project.clone().transpose()?;
        if source.walked && project.as_ref().is_some_and(|project| project.excludes(&source.path)) {
            return Ok(Contents { setup: self.setup.clone(), is_finding: false, cases: Vec::new() });
        }
        let document = Document::read(&source.path, self.extra)?;
        if document.is_finding {
            // With --against, a finding's shader may also be tried on another tool.
            let setup =
                if self.setup.against.is_some() { Ok(self.setup.clone()) } else { document.replay_setup(&self.setup) };
            let case = self.configure(&document, &Variant::default())?;
            return Ok(Contents {
                setup: setup.about(source.path.display())?,
                is_finding: true,
                cases: vec![(String::new(), case)],
            });
        }
        let variants = project.map_or(Ok(vec![Variant::default()]), |project| project.variants(&source.path))?;
        let mut cases = Vec::new();
        // A test of what is refused, or of a pair that differs, is no shader of the project's.
        let is_special = document.expected.error.is_some() || document.expected.verdict == Verdict::Inconclusive;
        for variant in variants.iter().filter(|_| !(source.walked && is_special)) {
            let label =
                if variants.len() > 1 { format!(" {}", process::command_line(&variant.args)) } else { String::new() };
            let entries = entry_cases(self.configure(&document, variant)?, source.walked)?;
            cases.extend(entries.into_iter().map(|(entry, case)| (format!("{label}{entry}"), case)));
        }
        Ok(Contents { setup: self.setup.clone(), is_finding: false, cases })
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
            solved: Vec::new(),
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
