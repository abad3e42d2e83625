//! `wavecheck.toml`: the options of each shader in a project.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use crate::error::{About, Result};
use crate::files;

const FILE_NAME: &str = "wavecheck.toml";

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
        let options = MatchOptions { case_sensitive: false, require_literal_separator: true, ..MatchOptions::new() };
        path.ancestors().any(|path| self.0.matches_path_with(path, options))
    }
}

/// One way in which a project compiles and runs a shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variant {
    pub args: Vec<String>,
    pub pipeline: Option<PathBuf>,
    pub wave_sizes: Vec<u32>,
}

/// What the nearest `wavecheck.toml` at or above a shader says of it.
#[derive(Debug)]
pub(crate) struct Settings {
    /// A walk of its folder passes over it.
    pub excluded: bool,
    /// One for each `[[shader]]` that matches, or else one with the project's defaults.
    pub variants: Vec<Variant>,
}

pub(crate) fn settings(shader: &Path) -> Result<Settings> {
    let absolute = std::path::absolute(shader).about(shader.display())?;
    let absolute = PathBuf::from(files::normalise(&absolute.to_string_lossy()));
    let Some(root) = absolute.ancestors().skip(1).find(|folder| folder.join(FILE_NAME).is_file()) else {
        return Ok(Settings { excluded: false, variants: vec![Variant::default()] });
    };
    let file = root.join(FILE_NAME);
    let manifest: Manifest = toml::from_str(&files::read_text(&file)?).about(file.display())?;
    let relative = absolute.strip_prefix(root).unwrap_or(&absolute);
    let variant = |rule: Option<&Rule>| {
        let args: Vec<String> = manifest.args.iter().chain(rule.iter().flat_map(|rule| &rule.args)).cloned().collect();
        let mut options = crate::shader::parse_options(&args).about(file.display())?;
        options.include_dirs.iter_mut().for_each(|folder| *folder = root.join(&folder).to_string_lossy().into());
        Ok(Variant {
            args: options.to_args(),
            pipeline: rule.and_then(|rule| rule.pipeline.as_ref()).map(|pipeline| root.join(pipeline)),
            wave_sizes: rule.and_then(|rule| rule.wave_sizes.as_ref()).unwrap_or(&manifest.wave_sizes).clone(),
        })
    };
    let rules = manifest.shader.iter().filter(|rule| rule.path.covers(relative));
    let mut variants = rules.map(Some).map(variant).collect::<Result<Vec<_>>>()?;
    if variants.is_empty() {
        variants.push(variant(None)?);
    }
    Ok(Settings { excluded: manifest.exclude.iter().any(|glob| glob.covers(relative)), variants })
}
