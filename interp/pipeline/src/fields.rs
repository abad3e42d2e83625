//! Typed access to YAML nodes, with errors that name the line and the choices.

use std::str::FromStr;

use strum::{VariantArray, VariantNames};
use wavecheck_ir::Stage;

use super::yaml::{Entry, Node, Value};
use super::{DataFormat, PipelineError};

pub(super) type Result<T> = std::result::Result<T, PipelineError>;

/// Keys and values of the offload-test-suite that the model does not have.
const UNSUPPORTED: &[(&str, &[&str])] = &[("partly mapped memory", &["TilesMapped"])];

fn unknown(line: u32, what: &str, found: &str, choices: &[&str]) -> PipelineError {
    let message = match UNSUPPORTED.iter().find(|(_, names)| names.contains(&found)) {
        Some((feature, _)) => format!("`{found}` needs {feature}, which is not supported"),
        None => format!("unknown {what} `{found}`; expected one of {}", choices.join(", ")),
    };
    PipelineError::new(line, message)
}

impl<'a> Node<'a> {
    pub fn error(&self, message: impl Into<String>) -> PipelineError {
        PipelineError::new(self.line, message)
    }

    pub fn text(&self) -> Result<&str> {
        match &self.value {
            Value::Scalar(text) if !text.is_empty() => Ok(text),
            _ => Err(self.error("expected a single value")),
        }
    }

    pub fn string(&self) -> Result<String> {
        self.text().map(str::to_owned)
    }

    /// The bits of a number of the given format.
    pub fn number(&self, format: DataFormat) -> Result<u64> {
        let text = self.text()?;
        format.parse(text).ok_or_else(|| self.error(format!("`{text}` is not a valid {format:?}")))
    }

    pub fn u32(&self) -> Result<u32> {
        self.number(DataFormat::UInt32).map(|bits| bits as u32)
    }

    /// A number from 1 to `most`.
    pub fn count(&self, most: u32) -> Result<u32> {
        let count = self.u32()?;
        let fits = (1..=most).contains(&count);
        fits.then_some(count).ok_or_else(|| self.error(format!("{count} is outside the limit of 1 to {most}")))
    }

    pub fn f32(&self) -> Result<f32> {
        self.number(DataFormat::Float32).map(|bits| f32::from_bits(bits as u32))
    }

    pub fn f64(&self) -> Result<f64> {
        self.number(DataFormat::Float64).map(f64::from_bits)
    }

    pub fn bool(&self) -> Result<bool> {
        self.number(DataFormat::Bool).map(|bits| bits != 0)
    }

    pub fn variant<T: FromStr + VariantNames>(&self) -> Result<T> {
        let text = self.text()?;
        text.parse().map_err(|_| unknown(self.line, "value", text, <T as VariantNames>::VARIANTS))
    }

    pub fn stage(&self) -> Result<Stage> {
        let text = self.text()?;
        let stages = || Stage::VARIANTS.iter().copied().filter(|stage| stage.runs());
        let titles = || stages().map(|stage| stage.info().title).collect::<Vec<_>>();
        stages().find(|stage| stage.info().title == text).ok_or_else(|| unknown(self.line, "value", text, &titles()))
    }

    pub fn items(&self) -> Result<&[Node<'a>]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Scalar(text) if text.is_empty() => Ok(&[]),
            _ => Err(self.error("expected a list")),
        }
    }

    /// This node as a mapping that has no keys but `known`, each at most once.
    pub fn fields(&self, known: &[&str]) -> Result<Fields<'_, 'a>> {
        let entries: &[Entry] = match &self.value {
            Value::Map(entries) => entries,
            Value::Scalar(text) if text.is_empty() => &[],
            _ => return Err(self.error(format!("expected keys such as `{}:`", known[0]))),
        };
        for (index, Entry { line, key, .. }) in entries.iter().enumerate() {
            if !known.contains(&key.as_ref()) {
                return Err(unknown(*line, "key", key, known));
            }
            if entries[..index].iter().any(|earlier| earlier.key == *key) {
                return Err(PipelineError::new(*line, format!("the key `{key}` is given twice")));
            }
        }
        Ok(Fields { line: self.line, entries })
    }
}

pub(super) struct Fields<'n, 'a> {
    pub line: u32,
    entries: &'n [Entry<'a>],
}

impl<'n, 'a> Fields<'n, 'a> {
    pub fn entry(&self, key: &str) -> Option<&'n Entry<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub fn required(&self, key: &str) -> Result<&'n Node<'a>> {
        let missing = || PipelineError::new(self.line, format!("the key `{key}` is missing"));
        self.entry(key).map(|entry| &entry.value).ok_or_else(missing)
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(&'n Node<'a>) -> Result<T>) -> Result<Option<T>> {
        self.entry(key).map(|entry| read(&entry.value)).transpose()
    }

    pub fn or<T>(&self, key: &str, default: T, read: impl FnOnce(&'n Node<'a>) -> Result<T>) -> Result<T> {
        Ok(self.optional(key, read)?.unwrap_or(default))
    }

    /// Each item of an optional list.
    pub fn list<T>(&self, key: &str, read: impl FnMut(&'n Node<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.or(key, Vec::new(), |list| list.items()?.iter().map(read).collect())
    }
}
