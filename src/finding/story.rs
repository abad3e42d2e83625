//! Tells a finding in a terminal.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};

use super::{Change, Computation, Finding};
use crate::input::Place;

pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const REMOVED: Style = AnsiColor::Red.on_default();
const ADDED: Style = AnsiColor::Green.on_default();

/// A story shows no larger change to the IR than this. The HTML report and the JSON have the rest.
const DIFF_LINES: usize = 8;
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
        let has_trails = self.trails.iter().any(|trail| !trail.is_empty());
        if has_trails {
            row("from where the two sides part:", "");
            self.trail_lines().iter().for_each(|line| row("  ", &clipped(line)));
        }
        let changed = self.changes.lines.iter().filter(|line| is_change(line)).count();
        match changed {
            _ if changed == 0 || self.changes.is_translation => {}
            ..=DIFF_LINES if !has_trails => {
                row("changed IR:", "");
                brief(&self.changes.lines).iter().for_each(|line| row("  ", line));
            }
            _ => row("", &format!("{DIM}--html shows the IR that changed{DIM:#}")),
        }
        if !self.commands.is_empty() {
            row("without wavecheck, on the parts of the saved finding:", "");
            self.commands.iter().for_each(|command| row("  ", &printable(command)));
        }
        text
    }
}

impl Finding {
    /// The ops that lead to the value on each side, in columns.
    pub(crate) fn trail_lines(&self) -> Vec<String> {
        let place = |op: &Computation| {
            let place = op.place.as_ref()?;
            Some(format!("{}:{}", place.file.rsplit(['/', '\\']).next()?, place.line))
        };
        let width =
            self.trails.iter().flatten().filter_map(place).map(|place| place.chars().count() + 2).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (side, trail) in ["before", "after"].into_iter().zip(&self.trails) {
            let mut rows = Vec::from_iter(trail.is_empty().then(|| "no arithmetic gives it".to_owned()));
            for op in trail {
                rows.extend((op.skipped > 0).then(|| format!("{:width$}... {} more", "", op.skipped)));
                rows.push(format!("{:width$}{}", place(op).unwrap_or_default(), op.text));
            }
            lines
                .extend(rows.iter().enumerate().map(|(at, row)| format!("{:8}{row}", if at == 0 { side } else { "" })));
        }
        lines
    }
}

fn is_change(line: &Change) -> bool {
    matches!(line, Change::Added(_) | Change::Removed(_))
}

/// The changed lines, without those around them.
fn brief(lines: &[Change]) -> Vec<String> {
    let shown = |line: &Change| match line {
        Change::Removed(text) => Some(format!("{REMOVED}-{}{REMOVED:#}", clipped(text))),
        Change::Added(text) => Some(format!("{ADDED}+{}{ADDED:#}", clipped(text))),
        Change::Same(_) | Change::Gap => None,
    };
    lines.iter().filter_map(shown).collect()
}
