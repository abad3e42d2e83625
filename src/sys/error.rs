//! The one error type.

use std::any::Any;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// Why a command could not do its work. The message names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    origin: Origin,
}

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Origin {
    /// The input or the command line is wrong or unsupported.
    Input,
    /// A file, a folder or a program that the work needs is not there or does not work.
    System,
    Internal,
}

/// The result of anything that reads a user's input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with this message.
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), origin: Origin::Input }
    }

    /// The machine let us down, and would on any other input too.
    pub(crate) fn system(message: impl Display) -> Self {
        Self { message: message.to_string(), origin: Origin::System }
    }

    /// wavecheck crashed outside the code under test. `how` continues "it".
    pub(crate) fn internal(how: String) -> Self {
        Self { message: format!("a bug in wavecheck itself: it {how}"), origin: Origin::Internal }
    }

    /// Whether the fault is wavecheck's and not the input's.
    pub fn is_internal(&self) -> bool {
        self.origin == Origin::Internal
    }

    /// Whether it says something about the input, and not about wavecheck or the machine.
    pub(crate) fn is_about_input(&self) -> bool {
        self.origin == Origin::Input
    }
}

/// Names the file or the thing that another error is about.
pub(crate) trait About<T> {
    fn about(self, place: impl Display) -> Result<T>;
}

impl<T, E: Display + Any> About<T> for Result<T, E> {
    fn about(self, place: impl Display) -> Result<T> {
        self.map_err(|cause| {
            let origin = match (&cause as &dyn Any).downcast_ref::<Error>() {
                Some(own) => own.origin,
                None if (&cause as &dyn Any).is::<std::io::Error>() => Origin::System,
                None => Origin::Input,
            };
            let cause = cause.to_string();
            // A cause that opens with `line:column` continues the file name.
            let line = cause.split_once(':').is_some_and(|(line, _)| line.parse::<u32>().is_ok());
            Error { message: format!("{place}:{}{cause}", if line { "" } else { " " }), origin }
        })
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::sys::Error::new(format_args!($($format)*)))
    };
}
pub(crate) use bail;
