//! Several files in one: the format of corpus tests, saved findings and offload-test-suite tests.
//!
//! A line `#--- name`, `//--- name` or `;--- name` opens a part. Comment lines of the form `KEY: value` at the top
//! of the file are directives.

use std::fmt::Write;

const COMMENT_MARKS: [&str; 3] = ["//", "#", ";"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Directive<'a> {
    pub line: usize,
    pub key: &'a str,
    pub value: &'a str,
}

/// What follows the comment mark that opens `line`.
fn comment(line: &str) -> Option<&str> {
    COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(mark))
}

/// The part that `line` opens. A name has an extension or is `end`, so that a comment's ruled line opens none.
fn part_name(line: &str) -> Option<&str> {
    let name = comment(line)?.strip_prefix("---")?.trim();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_file = !extension.is_empty() && extension.chars().all(char::is_alphanumeric) && !name.starts_with('-');
    (is_file || name == "end").then_some(name)
}

/// The text before the first part, and the parts.
pub(crate) fn split(text: &str) -> (&str, Vec<Part<'_>>) {
    let mut parts: Vec<Part> = Vec::new();
    let (mut lead, mut start, mut at) = (text, 0, 0);
    for line in text.split_inclusive('\n') {
        if let Some(name) = part_name(line) {
            *parts.last_mut().map_or(&mut lead, |part| &mut part.text) = &text[start..at];
            start = at + line.len();
            parts.push(Part { name, text: &text[start..] });
        }
        at += line.len();
    }
    (lead, parts)
}

/// The directives in the comment that opens `text`.
pub(crate) fn directives(text: &str) -> impl Iterator<Item = Directive<'_>> {
    let in_header = |line: &&str| line.trim().is_empty() || comment(line).is_some() && part_name(line).is_none();
    text.lines().take_while(in_header).zip(1..).filter_map(|(text, line)| {
        let (key, value) = comment(text)?.split_once(':')?;
        let key = key.trim_start();
        let is_key = !key.is_empty() && key.chars().all(|c| c.is_ascii_uppercase() || c == '-');
        is_key.then(|| Directive { line, key, value: value.trim() })
    })
}

/// Appends a part. A line of `text` that would open another is indented, which changes no shader's meaning.
pub(crate) fn push_part(bundle: &mut String, name: &str, text: &str) {
    let _ = writeln!(bundle, "#--- {}", name.replace('\n', " "));
    for line in text.lines() {
        let _ = writeln!(bundle, "{}{line}", if part_name(line).is_some() { " " } else { "" });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_and_directives_are_found() {
        let text = "// A note: prose.\n// ARGS: -T cs_6_0\nvoid main() {}\n// SEED: 1\n//--------\n//--- Lighting\n\
                    //--- my file.yaml\nx\n#--- end\nrest";
        let (lead, parts) = split(text);
        assert!(lead.ends_with("//--- Lighting\n"));
        assert_eq!(parts, [Part { name: "my file.yaml", text: "x\n" }, Part { name: "end", text: "rest" }]);
        assert_eq!(directives(text).collect::<Vec<_>>(), [Directive { line: 2, key: "ARGS", value: "-T cs_6_0" }]);
    }

    #[test]
    fn a_part_cannot_open_another() {
        let mut bundle = String::new();
        push_part(&mut bundle, "a.hlsl", "//--- b.hlsl\nx");
        assert_eq!(split(&bundle).1, [Part { name: "a.hlsl", text: " //--- b.hlsl\nx\n" }]);
    }
}
