//! `wavecheck.toml`: the options of each shader in a project.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use super::parse_options;
use crate::sys::{About, Result, bail, files};

pub(super) const FILE_NAME: &str = "wavecheck.toml";
const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: false };

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Manifest {
    args: Vec<String>,
    wave_sizes: Vec<u32>,
    exclude: Vec<Glob>,
    shader: Vec<Rule>,
}

/// One `[[shader]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Rule {
    path: Glob,
    #[serde(default)]
    args: Vec<String>,
    pipeline: Option<PathBuf>,
    wave_sizes: Option<Vec<u32>>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = glob::PatternError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Pattern::new(&files::normalise(&text)).map(Self)
    }
}

impl Glob {
    /// Whether it matches `path` or a folder above it.
    fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.0.matches_path_with(path, MATCHING))
    }
}

/// One way in which a project compiles and runs a shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variant {
    pub args: Vec<String>,
    pub pipeline: Option<PathBuf>,
    pub wave_sizes: Vec<u32>,
}

/// A `wavecheck.toml`, with the folder that it rules.
#[derive(Debug)]
pub(crate) struct Project {
    root: PathBuf,
    manifest: Manifest,
}

fn absolute(path: &Path) -> PathBuf {
    files::normalise(&std::path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy()).into()
}

/// The folder of the nearest `wavecheck.toml` at or above `path`.
pub(super) fn root_of(path: &Path) -> Option<PathBuf> {
    absolute(path).ancestors().find(|folder| folder.join(FILE_NAME).is_file()).map(Into::into)
}

impl Project {
    pub fn read(root: &Path) -> Result<Self> {
        let file = root.join(FILE_NAME);
        Ok(Self { root: root.into(), manifest: toml::from_str(&files::read_text(&file)?).about(file.display())? })
    }

    /// Fails if a `[[shader]]` applies to no file, since its options and its pipeline would be lost.
    pub fn ensure_rules_apply(&self) -> Result<()> {
        for Rule { path: glob, .. } in &self.manifest.shader {
            let is_ruled =
                |file: PathBuf| glob.covers(&self.relative(&file)) && root_of(&file).as_ref() == Some(&self.root);
            // The walk is slow, and is needed only for a pattern in another letter case than its files.
            let pattern = format!("{}/{}", Pattern::escape(&self.root.to_string_lossy()), glob.0);
            let likely = glob::glob(&pattern).into_iter().flatten().flatten();
            if !likely.chain(files::walk(&self.root).flatten()).any(is_ruled) {
                bail!(
                    "{}: `path = \"{}\"` matches no file of this project",
                    self.root.join(FILE_NAME).display(),
                    glob.0
                );
            }
        }
        Ok(())
    }

    fn relative(&self, path: &Path) -> PathBuf {
        let path = absolute(path);
        path.strip_prefix(&self.root).unwrap_or(&path).into()
    }

    /// Whether a walk of its folder passes over this file.
    pub fn excludes(&self, file: &Path) -> bool {
        self.manifest.exclude.iter().any(|glob| glob.covers(&self.relative(file)))
    }

    /// Whether a `[[shader]]` names this file by its own ending, which makes it a shader whatever that ending is.
    pub fn names(&self, file: &Path) -> bool {
        let mut patterns = self.manifest.shader.iter().map(|rule| &rule.path.0);
        patterns.any(|pattern| {
            !pattern.as_str().ends_with('*') && pattern.matches_path_with(&self.relative(file), MATCHING)
        })
    }

    /// One for each `[[shader]]` that matches, or else one with the project's defaults.
    pub fn variants(&self, shader: &Path) -> Result<Vec<Variant>> {
        let rules = self.manifest.shader.iter().filter(|rule| rule.path.covers(&self.relative(shader)));
        let variants = rules.map(|rule| self.variant(Some(rule))).collect::<Result<Vec<_>>>()?;
        if variants.is_empty() { Ok(vec![self.variant(None)?]) } else { Ok(variants) }
    }

    fn variant(&self, rule: Option<&Rule>) -> Result<Variant> {
        let Self { root, manifest } = self;
        let args: Vec<String> = manifest.args.iter().chain(rule.iter().flat_map(|rule| &rule.args)).cloned().collect();
        let mut options = parse_options(&args).about(root.join(FILE_NAME).display())?;
        for folder in &mut options.include_dirs {
            *folder = root.join(&folder).to_string_lossy().into();
        }
        Ok(Variant {
            args: options.to_args(),
            pipeline: rule.and_then(|rule| rule.pipeline.as_ref()).map(|pipeline| root.join(pipeline)),
            wave_sizes: rule.and_then(|rule| rule.wave_sizes.as_ref()).unwrap_or(&manifest.wave_sizes).clone(),
        })
    }
}
