//! Standard output and standard error: colour only on a terminal, quiet about a closed pipe, and a progress bar.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::finding::{BAD, Concern, WARN, printable};
use crate::input::Warning;
use crate::sys::{About, Error, Result};

pub(super) struct Console {
    /// Standard output is for one JSON document, so text for people is left out.
    pub json: bool,
    bar: ProgressBar,
    failure: RefCell<Option<std::io::Error>>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, bar: ProgressBar::hidden(), failure: RefCell::default() }
    }

    fn note_failure(&self, written: std::io::Result<()>) {
        if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            self.failure.replace(Some(error));
        }
    }

    /// Writes a command's product exactly as it is.
    pub fn emit(&self, bytes: impl AsRef<[u8]>) {
        let mut out = std::io::stdout().lock();
        self.note_failure(self.bar.suspend(|| out.write_all(bytes.as_ref()).and_then(|()| out.flush())));
    }

    /// Prints a line for people, unless JSON was asked for.
    pub fn say(&self, text: impl Display) {
        if !self.json {
            let line = format!("{}\n", text.to_string().trim_end_matches('\n'));
            self.note_failure(self.bar.suspend(|| anstream::stdout().write_all(line.as_bytes())));
        }
    }

    /// Prints the JSON document, if it was asked for.
    pub fn document(&self, make: impl FnOnce() -> serde_json::Value) {
        if self.json {
            self.emit(format!("{:#}\n", make()));
        }
    }

    /// Prints a line on standard error.
    pub fn remark(&self, text: impl Display) {
        // If standard error is gone there is nowhere to say so.
        let _ = self.bar.suspend(|| writeln!(anstream::stderr(), "{}", text.to_string().trim_end_matches('\n')));
    }

    pub fn error(&self, error: &Error) {
        self.remark(format_args!("{BAD}error{BAD:#}: {}", printable(error)));
    }

    pub fn warn(&self, text: impl Display) {
        self.remark(format_args!("{WARN}warning{WARN:#}: {text}"));
    }

    pub fn warn_about_shader(&self, warning: &Warning) {
        let place = warning.place.as_ref().map(|place| place.excerpt()).unwrap_or_default();
        self.warn(format_args!("{}\n{place}", printable(&warning.message)));
    }

    pub fn concern(&self, concern: &Concern) {
        let (style, word) = if concern.is_denied { (BAD, "error") } else { (WARN, "warning") };
        let place = concern.warning.place.as_ref().map(|place| place.excerpt()).unwrap_or_default();
        self.remark(format_args!("{style}{word}{style:#}: {}\n{place}", printable(concern.headline())));
    }

    /// Shows progress on a terminal until [`Console::done`]: towards `total`, if there is one.
    pub fn progress(&self, total: Option<u64>, message: &'static str) -> &ProgressBar {
        let template = if total.is_some() {
            "{elapsed_precise} [{bar:24}] {percent:>3}% {wide_msg}"
        } else {
            "{elapsed_precise} {spinner} {wide_msg}"
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style.progress_chars("=> "));
        }
        self.bar.reset();
        total.into_iter().for_each(|total| self.bar.set_length(total));
        self.bar.set_message(message);
        self.bar.set_draw_target(ProgressDrawTarget::stderr_with_hz(5));
        if !self.bar.is_hidden() {
            self.bar.enable_steady_tick(Duration::from_millis(200));
        }
        &self.bar
    }

    pub fn done(&self) {
        self.bar.finish_and_clear();
    }

    /// Says whether everything printed arrived.
    pub fn close(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err).about("cannot write to standard output")
    }
}
