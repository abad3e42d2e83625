//! The cases that files hold: one for each variant in `wavecheck.toml` and each entry point.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::{Cache, Keep};
use super::project::Project;
use super::shader::EXTENSIONS;
use super::{
    Case, Document, ExtraPasses, Inputs, PipelineFile, Setup, Terms, Variant, Verdict, parse_options, project,
};
use crate::sys::{About, Error, Result, files};

/// What the command line says of every shader. It wins over the file's directives, and those over the project's.
#[derive(Default)]
pub(crate) struct Overrides {
    pub setup: Setup,
    pub extra: ExtraPasses,
    pub args: Vec<String>,
    pub inputs: Inputs,
    pub passes: Option<Vec<String>>,
    pub terms: Terms,
    pub cache: Option<Cache>,
}

/// A case, after what tells it from the others of its file.
type Labelled = (String, Case);

/// One thing that a file gives to check.
pub(crate) struct Entry {
    /// Its file, and what tells it from the others there.
    pub name: String,
    pub case: Case,
    pub terms: Terms,
}

/// A file to check.
pub(crate) struct Source {
    pub path: PathBuf,
    /// It was found in a folder, so it need not be a shader at all.
    pub walked: bool,
    pub(super) project: Option<Result<Arc<Project>>>,
}

impl Source {
    /// A file that the user named.
    pub fn named(path: &Path) -> Self {
        let project = project::root_of(path).map(|root| Project::read(&root).map(Arc::new));
        Self { path: path.into(), walked: false, project }
    }

    /// Whether its project has a walk pass over it.
    pub fn is_excluded(&self) -> bool {
        self.walked && matches!(&self.project, Some(Ok(project)) if project.excludes(&self.path))
    }

    pub(super) fn variants(&self) -> Result<Vec<Variant>> {
        self.project.clone().transpose()?.map_or(Ok(vec![Variant::default()]), |project| project.variants(&self.path))
    }

    /// Those of its variants that agree with a command line's options. If none does, what they all share.
    pub(super) fn variants_fitting(&self, args: &[String]) -> Result<Vec<Variant>> {
        let (given, mut variants) = (parse_options(args)?, self.variants()?);
        variants.retain(|variant| variant.fits(&given));
        if variants.is_empty() { Ok(vec![self.shared()?]) } else { Ok(variants) }
    }

    pub(super) fn shared(&self) -> Result<Variant> {
        self.project.clone().transpose()?.map_or(Ok(Variant::default()), |project| project.shared(&self.path))
    }

    /// The one variant that a command line's options pick, or else what they all share.
    pub fn variant(&self, args: &[String]) -> Result<Variant> {
        <[Variant; 1]>::try_from(self.variants_fitting(args)?).map_or_else(|_| self.shared(), |[only]| Ok(only))
    }
}

/// What one file gives to check.
pub(crate) struct Contents {
    pub setup: Setup,
    pub is_finding: bool,
    pub entries: Vec<Entry>,
}

/// What `paths` hold.
pub(crate) struct Found {
    /// Each path that is not a folder, and the shader files under each that is.
    pub sources: Vec<Source>,
    /// What is wrong with the projects that they belong to, by the name of each one's file.
    pub problems: Vec<(PathBuf, Error)>,
}

pub(crate) fn find(paths: &[PathBuf]) -> Result<Found> {
    find_with(paths, &[])
}

/// As [`find`], taking files with these endings too.
pub(super) fn find_with(paths: &[PathBuf], endings: &[&str]) -> Result<Found> {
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
            if is_named || files::has_extension(&path, &EXTENSIONS) || files::has_extension(&path, endings) {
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
            Ok(contents) => contents.entries,
            Err(_) if source.walked => continue,
            Err(error) => return Err(error),
        };
        valid.extend(
            cases
                .iter()
                .map(|entry| entry.case.standalone())
                .filter(|case| case.after.is_none() && case.shader.load().is_ok()),
        );
    }
    Ok(valid)
}

impl Overrides {
    pub fn read(&self, source: &Source) -> Result<Contents> {
        let mut contents = Contents { setup: self.setup.clone(), is_finding: false, entries: Vec::new() };
        let (name, variants) = (source.path.display(), source.variants()?);
        if source.is_excluded() {
            return Ok(contents);
        }
        let document = Document::read(&source.path, self.extra)?;
        if document.is_finding {
            // With --against, a finding's shader may also be tried on another tool.
            if self.setup.against.is_none() {
                contents.setup = document.replay_setup(&self.setup).about(&name)?;
            }
            let case = self.configure(&document, &Variant::default())?;
            let entries = vec![Entry { name: name.to_string(), case, terms: self.terms.clone() }];
            return Ok(Contents { is_finding: true, entries, ..contents });
        }
        // A test of what is refused, or of a pair that differs, is no shader of the project's.
        let is_special = document.expected.error.is_some() || document.expected.verdict == Verdict::Inconclusive;
        for variant in variants.iter().filter(|_| !(source.walked && is_special)) {
            let cases = self.entry_cases(self.configure(&document, variant)?, source.walked)?;
            contents.entries.extend(self.entries(&name.to_string(), &variants, variant, cases));
        }
        Ok(contents)
    }

    /// Names the cases of one of a file's variants.
    pub(super) fn entries(&self, name: &str, all: &[Variant], variant: &Variant, cases: Vec<Labelled>) -> Vec<Entry> {
        let label = if all.len() > 1 { format!(" {}", variant.label) } else { String::new() };
        let entry =
            |(entry, case)| Entry { name: format!("{name}{label}{entry}"), case, terms: self.terms.or(&variant.terms) };
        cases.into_iter().map(entry).collect()
    }

    /// One case for each entry point of a file, unless the options have picked one.
    pub(super) fn entry_cases(&self, case: Case, walked: bool) -> Result<Vec<Labelled>> {
        let work = || entry_names(&case, walked);
        let names = match &self.cache {
            Some(cache) => cache.remember(&(&case.shader, case.after.is_some(), walked), work, |_, _| Keep::Yes),
            None => work(),
        };
        Ok(with_entries(case, names?))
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
            settings: [&variant.settings[..], &self.inputs.settings].concat(),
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

/// One case for each of some entry points, on both its sides; with `None`, the case as it is.
pub(super) fn with_entries(case: Case, names: Option<Vec<String>>) -> Vec<Labelled> {
    let Some(names) = names else { return vec![(String::new(), case)] };
    let with_entry = |name: &String| {
        let label = if names.len() > 1 { format!(" -E {name}") } else { String::new() };
        let after = case.after.as_ref().map(|after| after.with_entry(name));
        (label, Case { shader: case.shader.with_entry(name), after, ..case.clone() })
    };
    names.iter().map(with_entry).collect()
}

/// The entry points to check; `None` leaves the choice to the options and the compiler.
fn entry_names(case: &Case, walked: bool) -> Result<Option<Vec<String>>> {
    let of_library = if case.after.is_none() { case.shader.library_entries()? } else { Vec::new() };
    if !of_library.is_empty() {
        return Ok(Some(of_library));
    }
    let options = case.shader.options()?;
    let is_picked = options.entry.is_some() || options.profile.is_some() && !walked || case.after.is_some();
    let Some(mut entries) = (if is_picked { None } else { case.shader.entry_points()? }) else { return Ok(None) };
    let found_any = !entries.is_empty();
    entries.retain(|entry| options.profile.is_none_or(|profile| profile.stage == entry.stage));
    // With -T, `main` need not look like an entry point. Otherwise the compiler says what is missing.
    let has_main =
        !found_any && options.profile.is_some() && case.shader.text().is_some_and(|text| text.contains("main"));
    let is_left_open = entries.is_empty() && (!walked || has_main);
    Ok((!is_left_open).then(|| entries.into_iter().map(|entry| entry.name).collect()))
}
