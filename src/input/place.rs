//! Places in a shader's source.

use serde::{Deserialize, Serialize};
pub use wavecheck_oracle::WarningKind;

/// A line of source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The file, as the compiler named it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, or 0 if unknown.
    pub column: u32,
    /// The text of that line, if the file is at hand.
    pub text: String,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

/// Something wrong with the shader itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// What sort of thing is wrong.
    #[serde(with = "super::as_text")]
    pub kind: WarningKind,
    /// What is wrong.
    pub message: String,
    /// Where.
    pub place: Option<Place>,
    /// Whether the shader's behaviour is undefined there, and not merely dependent on the device.
    pub undefined: bool,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: &str, place: Option<Place>) -> Self {
        Self { kind, message: message.into(), place, undefined: kind != WarningKind::WaveSize }
    }
}
