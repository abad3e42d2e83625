//! The grammar of `wavecheck.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;
use toml::Value;

use crate::input::{Level, Setting, Terms};
use crate::sys::{About, Error, Result, bail, files};

const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: false };

/// Of one shader.
pub(super) const MOST_PERMUTATIONS: usize = 4096;

/// The whole file, or one of its `[[shader]]` or `[[override]]` tables.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Table {
    pub path: Globs,
    pub args: Vec<String>,
    pub matrix: BTreeMap<String, Vec<Define>>,
    pub output: Option<String>,
    pub pipeline: Option<PathBuf>,
    pub wave_sizes: Option<Vec<u32>>,
    pub set: Settings,
    min_compared: Option<Share>,
    min_coverage: Option<Share>,
    warnings: Levels,

    pub extensions: Vec<String>,
    pub exclude: Globs,
    pub shader: Vec<Table>,
    #[serde(rename = "override")]
    pub overrides: Vec<Table>,
}

impl Table {
    pub fn parse(text: &str) -> Result<Self> {
        let whole: Self = toml::from_str(text).map_err(Error::new)?;
        if !whole.path.0.is_empty() {
            bail!("`path` belongs in a [[shader]] or an [[override]]");
        }
        for table in whole.tables() {
            if table.path.0.is_empty() {
                bail!("each [[shader]] and [[override]] needs a `path`");
            }
            if table.extensions.len() + table.exclude.0.len() + table.tables().count() > 0 {
                bail!("`extensions` and `exclude` belong at the top, before any table");
            }
        }
        let axes = || whole.tables().chain([&whole]).flat_map(|table| &table.matrix);
        if let Some((name, _)) = axes().find(|(_, values)| values.is_empty()) {
            bail!("the matrix gives `{name}` no value, so nothing would be checked");
        }
        Ok(whole)
    }

    pub fn tables(&self) -> impl Iterator<Item = &Self> {
        self.shader.iter().chain(&self.overrides)
    }

    pub fn terms(&self) -> Terms {
        let [min_compared, min_coverage] = [self.min_compared, self.min_coverage].map(|share| share.map(|it| it.0));
        Terms { min_compared, min_coverage, ..self.warnings.0.clone() }
    }
}

/// One pattern, or a list of them.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Globs(pub Vec<Glob>);

#[derive(Debug)]
pub(super) struct Glob(pub Pattern);

impl TryFrom<Value> for Globs {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let glob = |value: &Value| match value.as_str() {
            Some(text) => Pattern::new(&files::normalise(text)).map(Glob).about(text),
            None => bail!("expected a path, or a list of them"),
        };
        let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        values.iter().map(glob).collect::<Result<_>>().map(Self)
    }
}

impl Glob {
    /// Whether it matches `path` or a folder above it.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.0.matches_path_with(path, MATCHING))
    }

    /// Whether it matches `file` by that file's own ending.
    pub fn names(&self, file: &Path) -> bool {
        !self.0.as_str().ends_with('*') && self.0.matches_path_with(file, MATCHING)
    }
}

impl Globs {
    pub fn cover(&self, path: &Path) -> bool {
        self.0.iter().any(|glob| glob.covers(path))
    }
}

/// One value of a macro in a matrix; `None` leaves it undefined.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Define(pub Option<String>);

impl TryFrom<Value> for Define {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        Ok(Self(match value {
            Value::Boolean(is_defined) => is_defined.then(|| "1".into()),
            value => Some(scalar_text(&value)?),
        }))
    }
}

fn scalar_text(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) => Ok(value.to_string()),
        _ => bail!("expected a number, a string, true or false"),
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(super) struct Settings(pub Vec<Setting>);

impl TryFrom<toml::Table> for Settings {
    type Error = Error;

    fn try_from(table: toml::Table) -> Result<Self> {
        let (mut pending, mut settings) = (Vec::from_iter(table), Vec::new());
        while let Some((name, value)) = pending.pop() {
            let values = match value {
                // TOML reads `camera.width` as a table within a table.
                Value::Table(members) => {
                    pending.extend(members.into_iter().map(|(member, value)| (format!("{name}.{member}"), value)));
                    continue;
                }
                Value::Array(values) => values.iter().map(scalar_text).collect::<Result<Vec<_>>>()?.join(","),
                value => scalar_text(&value)?,
            };
            settings.push(format!("{name}={values}").parse::<Setting>().about(name)?);
        }
        // `size.x` comes after `size`, and overrides it.
        settings.sort();
        Ok(Self(settings))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
struct Share(f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&share).then_some(Self(share)).ok_or("a share is a number from 0 to 1")
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, Level>")]
struct Levels(Terms);

impl TryFrom<BTreeMap<String, Level>> for Levels {
    type Error = Error;

    fn try_from(levels: BTreeMap<String, Level>) -> Result<Self> {
        let mut terms = Terms::default();
        terms.set_levels(levels.iter().map(|(name, &level)| (name.as_str(), level)))?;
        Ok(Self(terms))
    }
}
