//! The one error type: the input or the command line is wrong or unsupported.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Why a command could not do its work. The message names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{}{message}", if *internal { "a bug in wavecheck itself: it " } else { "" })]
pub struct Error {
    message: String,
    internal: bool,
}

/// The result of anything that reads a user's input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with this message.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), internal: false }
    }

    /// wavecheck crashed outside the code under test. `how` continues "it".
    pub(crate) fn internal(how: String) -> Self {
        Self { message: how, internal: true }
    }

    /// Whether the fault is wavecheck's and not the input's.
    pub fn is_internal(&self) -> bool {
        self.internal
    }
}

/// Names the file or the thing that another error is about.
pub(crate) trait About<T> {
    fn about(self, place: impl Display) -> Result<T>;
}

impl<T, E: Display> About<T> for Result<T, E> {
    fn about(self, place: impl Display) -> Result<T> {
        self.map_err(|cause| {
            let cause = cause.to_string();
            // A cause that opens with `line:column` continues the file name.
            let line = cause.split_once(':').is_some_and(|(line, _)| line.parse::<u32>().is_ok());
            Error::new(format!("{place}:{}{cause}", if line { "" } else { " " }))
        })
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::Error::new(format_args!($($format)*)))
    };
}
pub(crate) use bail;
