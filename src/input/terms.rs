//! What a shader's check is held to, besides finding nothing.

use std::collections::BTreeMap;

use serde::Deserialize;
use strum::VariantArray;
use wavecheck_oracle::WarningKind;

use crate::sys::{Error, Result};

/// What becomes of one kind of warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Allow,
    #[default]
    Warn,
    Deny,
}

/// What is left open has its usual value.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Terms {
    pub min_compared: Option<f64>,
    pub min_coverage: Option<f64>,
    pub warnings: BTreeMap<WarningKind, Level>,
}

impl Terms {
    /// These terms, and `others` where they are silent.
    pub fn or(&self, others: &Self) -> Self {
        Self {
            min_compared: self.min_compared.or(others.min_compared),
            min_coverage: self.min_coverage.or(others.min_coverage),
            warnings: others.warnings.iter().chain(&self.warnings).map(|(&kind, &level)| (kind, level)).collect(),
        }
    }

    pub fn level(&self, kind: WarningKind) -> Level {
        self.warnings.get(&kind).copied().unwrap_or_default()
    }

    /// Sets the level of the kinds of warning with these names. A kind's own name wins over `all`.
    pub fn set_levels<'a>(&mut self, levels: impl IntoIterator<Item = (&'a str, Level)>) -> Result<()> {
        let mut levels = Vec::from_iter(levels);
        levels.sort_by_key(|(name, _)| *name != ALL);
        for (name, level) in levels {
            let kinds = if name == ALL { WarningKind::VARIANTS } else { &[kind_named(name)?] };
            self.warnings.extend(kinds.iter().map(|&kind| (kind, level)));
        }
        Ok(())
    }
}

const ALL: &str = "all";

fn kind_named(name: &str) -> Result<WarningKind> {
    name.parse().map_err(|_| {
        let kinds = String::from_iter(WarningKind::VARIANTS.iter().map(|kind| format!("{kind}, ")));
        Error::new(format!("`{name}` is no kind of warning; those are {kinds}or {ALL}"))
    })
}
