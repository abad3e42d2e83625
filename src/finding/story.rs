//! Tells a finding in a terminal.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

use super::{Change, Finding};
use crate::input::Place;

pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

/// IR lines in a story. The HTML report and the JSON have the rest.
const DIFF_LINES: usize = 30;
/// Characters shown of a line of source or IR.
const LINE_WIDTH: usize = 160;

/// `text` without its colours.
pub(crate) fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Text from a shader, a file name or a tool, without the control characters that a terminal would obey.
pub(crate) fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

fn clipped(line: &str) -> String {
    printable(line.char_indices().nth(LINE_WIDTH).map_or_else(|| line.into(), |(at, _)| format!("{}...", &line[..at])))
}

/// A mask in groups of four, which are quads.
fn quads(mask: &str) -> String {
    let mask = mask.replace('0', ".");
    mask.as_bytes().chunks(4).map(String::from_utf8_lossy).collect::<Vec<_>>().join(" ")
}

impl Place {
    /// The place and its line, indented under a headline.
    pub(crate) fn excerpt(&self) -> String {
        let mut text = format!("  at {}\n", printable(self));
        if !self.text.trim().is_empty() {
            let _ = writeln!(text, "  {DIM}{:>5} |{DIM:#} {}", self.line, clipped(self.text.trim()));
        }
        text
    }
}

impl Finding {
    /// The finding for a reader, with colours.
    pub(crate) fn story(&self) -> String {
        let indented = |text: &str| printable(text).replace('\n', "\n    ");
        let rule = self.rule().map_or(String::new(), |rule| format!(" ({})", printable(rule)));
        let (kind, pass) = (self.kind, printable(&self.pass));
        let mut text =
            format!("{BAD}{kind}{BAD:#} finding in {STRONG}{pass}{STRONG:#}{rule}: {}\n", indented(&self.message));
        text.extend(self.place.iter().map(Place::excerpt));
        let mut row = |label: &str, value: &str| text.extend(["  ", label, value, "\n"]);
        if !self.whereabouts().is_empty() {
            row("", &self.whereabouts());
        }
        if let Some([before, after]) = &self.values {
            row("before: ", &clipped(before));
            row("after:  ", &clipped(after));
        }
        if let Some((op, [before, after])) = &self.lanes.active {
            row("lanes at ", &format!("{}, lane 0 first:", printable(op)));
            row("  before: ", &quads(before));
            row("  after:  ", &quads(after));
        }
        self.notes.iter().for_each(|note| row("note: ", &indented(note)));
        if !self.changes.lines.is_empty() {
            row("changed IR:", "");
            brief(&self.changes.lines).iter().for_each(|line| row("  ", line));
        }
        if !self.commands.is_empty() {
            row("without wavecheck, on the parts of the saved finding:", "");
            self.commands.iter().for_each(|command| row("  ", &printable(command)));
        }
        text
    }
}

/// The first changed lines, each run of them with one line of context.
fn brief(lines: &[Change]) -> Vec<String> {
    let is_change = |line: &Change| matches!(line, Change::Added(_) | Change::Removed(_));
    let near = |at: usize| lines[at.saturating_sub(1)..lines.len().min(at + 2)].iter().any(is_change);
    let (mut shown, mut next) = (Vec::new(), None);
    for (at, line) in lines.iter().enumerate().filter(|&(at, _)| near(at)) {
        if shown.len() >= DIFF_LINES {
            let more = lines[at..].iter().filter(|line| is_change(line)).count();
            shown.extend(
                (more > 0).then(|| format!("{DIM}... and {more} more changed lines; --html shows them{DIM:#}")),
            );
            break;
        }
        shown.extend(next.filter(|&next| next != at).map(|_| format!("{DIM}...{DIM:#}")));
        next = Some(at + 1);
        shown.push(match line {
            Change::Removed(text) => format!("{REMOVED}-{}{REMOVED:#}", clipped(text)),
            Change::Added(text) => format!("{ADDED}+{}{ADDED:#}", clipped(text)),
            Change::Same([_, text]) => format!(" {}", clipped(text)),
            Change::Gap => format!("{DIM}...{DIM:#}"),
        });
    }
    shown
}
