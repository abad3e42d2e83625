//! What can go wrong in reading or writing SPIR-V, and where.

use std::fmt;

/// A place in a SPIR-V file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// In assembly, counted from 1.
    Line(u32),
    /// In a binary, counted from 0.
    Byte(usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Byte(byte) => write!(f, "byte {byte}"),
        }
    }
}

/// A module that cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", position.map(|position| format!("{position}: ")).unwrap_or_default())]
pub struct Error {
    pub position: Option<Position>,
    pub message: String,
    /// The module may well be valid, but uses a feature that is left out or passes a limit.
    pub unsupported: bool,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self { position: None, message: message.to_string(), unsupported: false }
    }

    pub(crate) fn unsupported(feature: impl fmt::Display) -> Self {
        Self { position: None, message: format!("unsupported in SPIR-V: {feature}"), unsupported: true }
    }

    pub(crate) fn limit(what: &str, limit: impl fmt::Display) -> Self {
        Self { position: None, message: format!("past the limit of {limit} {what}"), unsupported: true }
    }

    /// Places the error, unless it already has a more exact place.
    pub(crate) fn at(self, position: Position) -> Self {
        Self { position: self.position.or(Some(position)), ..self }
    }
}
