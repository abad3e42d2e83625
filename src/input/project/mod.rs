//! `wavecheck.toml`: the options of each shader in a project.

mod build_log;
mod manifest;
mod writer;

use std::path::{Path, PathBuf};

use glob::Pattern;
use wavecheck_hlsl::Options;

pub(crate) use self::build_log::Commands;
use self::manifest::{MOST_PERMUTATIONS, Table};
use super::{Preset, Setting, Terms, parse_options};
use crate::sys::{About, Result, bail, files, process};

pub(crate) const FILE_NAME: &str = "wavecheck.toml";

/// A macro of a matrix, and its value if it is defined.
type Define<'a> = (&'a str, Option<&'a str>);

/// One way in which a project compiles and runs a shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Variant {
    /// The options that are not those of every shader.
    pub label: String,
    pub args: Vec<String>,
    /// The file that it is compiled to, or the end of its path.
    pub output: Option<String>,
    pub pipeline: Option<PathBuf>,
    pub wave_sizes: Vec<u32>,
    pub settings: Vec<Setting>,
    pub terms: Terms,
}

/// A `wavecheck.toml`, with the folder that it rules.
#[derive(Debug)]
pub(crate) struct Project {
    root: PathBuf,
    manifest: Table,
}

/// The folder of the nearest `wavecheck.toml` at or above `path`.
pub(super) fn root_of(path: &Path) -> Option<PathBuf> {
    files::absolute(path).ancestors().find(|folder| folder.join(FILE_NAME).is_file()).map(Into::into)
}

/// The nearest `wavecheck.toml` at or above the working folder.
pub(crate) fn nearest_file() -> Option<PathBuf> {
    root_of(Path::new(".")).map(|root| files::shortest(&root.join(FILE_NAME)))
}

/// The presets of a file in the grammar of `wavecheck.toml`.
pub(crate) fn presets(file: &Path) -> Result<std::collections::BTreeMap<String, Preset>> {
    Ok(Table::parse(&files::read_text(file)?).about(file.display())?.preset)
}

impl Project {
    pub fn read(root: &Path) -> Result<Self> {
        let file = root.join(FILE_NAME);
        Ok(Self { root: root.into(), manifest: Table::parse(&files::read_text(&file)?).about(file.display())? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Fails if a table's path applies to no file, since its options and its pipeline would be lost.
    pub fn ensure_rules_apply(&self) -> Result<()> {
        for glob in self.manifest.tables().flat_map(|table| &table.path.0) {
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
        let path = files::absolute(path);
        path.strip_prefix(&self.root).unwrap_or(&path).into()
    }

    /// Whether a walk of its folder passes over this file.
    pub fn excludes(&self, file: &Path) -> bool {
        self.manifest.exclude.cover(&self.relative(file))
    }

    /// Whether this file is a shader whatever its ending: that is listed, or a `[[shader]]` names the file by it.
    pub fn names(&self, file: &Path) -> bool {
        let endings =
            Vec::from_iter(self.manifest.extensions.iter().map(|ending| ending.trim_start_matches(['*', '.'])));
        let relative = self.relative(file);
        files::has_extension(file, &endings)
            || self.manifest.shader.iter().flat_map(|table| &table.path.0).any(|glob| glob.names(&relative))
    }

    /// Those of each `[[shader]]` that matches, or else those of the project's defaults.
    pub fn variants(&self, shader: &Path) -> Result<Vec<Variant>> {
        let relative = self.relative(shader);
        let mut rules: Vec<_> =
            self.manifest.shader.iter().filter(|rule| rule.path.cover(&relative)).map(Some).collect();
        rules.extend(rules.is_empty().then_some(None));
        let mut variants = Vec::new();
        for rule in rules {
            let tables = self.tables_of(shader, rule);
            for defines in permutations(&tables).about(shader.display())? {
                variants.push(self.variant(shader, &tables, &defines)?);
            }
        }
        Ok(variants)
    }

    /// What holds for a shader whichever `[[shader]]` and permutation is meant.
    pub fn shared(&self, shader: &Path) -> Result<Variant> {
        self.variant(shader, &self.tables_of(shader, None), &[])
    }

    /// A later table wins over an earlier.
    fn tables_of<'a>(&'a self, shader: &Path, rule: Option<&'a Table>) -> Vec<&'a Table> {
        let relative = self.relative(shader);
        let overrides = self.manifest.overrides.iter().filter(|table| table.path.cover(&relative));
        [&self.manifest].into_iter().chain(rule).chain(overrides).collect()
    }

    fn variant(&self, shader: &Path, tables: &[&Table], defines: &[Define]) -> Result<Variant> {
        let of_matrix = defines.iter().filter_map(|&(name, value)| Some(["-D".into(), format!("{name}={}", value?)]));
        let own: Vec<String> =
            tables[1..].iter().flat_map(|table| table.args.clone()).chain(of_matrix.flatten()).collect();
        let args = [&tables[0].args[..], &own].concat();
        let mut options = parse_options(&args).about(self.root.join(FILE_NAME).display())?;
        let from_root = |path: &Path| files::shortest(&self.root.join(path));
        for folder in &mut options.include_dirs {
            *folder = from_root(Path::new(&folder.replace('\\', "/"))).to_string_lossy().into();
        }
        let latest = || tables.iter().rev();
        let output = latest().find_map(|table| table.output.as_ref()).map(|it| filled(it, shader, &options, defines));
        Ok(Variant {
            label: process::command_line(&own),
            output: output.or(options.output.take()),
            args: options.to_args(),
            pipeline: latest().find_map(|table| table.pipeline.as_deref()).map(from_root),
            wave_sizes: latest().find_map(|table| table.wave_sizes.clone()).unwrap_or_default(),
            settings: tables.iter().flat_map(|table| table.set.0.clone()).collect(),
            terms: latest().fold(Terms::default(), |terms, table| terms.or(&table.terms())),
        })
    }
}

/// Each choice of a value for every macro in the tables' matrices.
fn permutations<'a>(tables: &[&'a Table]) -> Result<Vec<Vec<Define<'a>>>> {
    let axes = std::collections::BTreeMap::from_iter(tables.iter().flat_map(|table| &table.matrix));
    let mut all = vec![Vec::new()];
    for (name, values) in axes {
        if all.len() * values.len() > MOST_PERMUTATIONS {
            bail!("its matrix exceeds the limit of {MOST_PERMUTATIONS} permutations");
        }
        let with_each = |earlier: &Vec<_>| {
            Vec::from_iter(values.iter().map(|value| [&earlier[..], &[(name.as_str(), value.0.as_deref())]].concat()))
        };
        all = all.iter().flat_map(with_each).collect();
    }
    Ok(all)
}

/// An `output` with its placeholders filled in.
fn filled(pattern: &str, shader: &Path, options: &Options, defines: &[Define]) -> String {
    let stem = shader.file_stem().unwrap_or_default().to_string_lossy();
    let own = [("stem", Some(&*stem)), ("entry", Some(options.entry.as_deref().unwrap_or("main")))];
    let fill = |piece: &str| {
        let (name, rest) = piece.split_once('}')?;
        let (_, value) = own.iter().chain(defines).find(|known| known.0 == name)?;
        Some(format!("{}{rest}", value.unwrap_or("0")))
    };
    let mut pieces = pattern.split('{');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| text + &fill(piece).unwrap_or_else(|| format!("{{{piece}")))
}

impl Variant {
    /// Whether it agrees with the entry point, the stage and the macros that a command line gives.
    pub fn fits(&self, given: &Options) -> bool {
        let Ok(own) = parse_options(&self.args) else { return false };
        let stages = [own.profile, given.profile].map(|profile| profile.map(|profile| profile.stage));
        let agrees = |(name, value): &(String, String)| own.defines.iter().all(|own| own.0 != *name || own.1 == *value);
        own.entry.as_ref().zip(given.entry.as_ref()).is_none_or(|(own, given)| own == given)
            && stages[0].zip(stages[1]).is_none_or(|(own, given)| own == given)
            && given.defines.iter().all(agrees)
    }
}
