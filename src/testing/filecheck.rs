//! The part of LLVM's FileCheck that tests use: ordered patterns, with `-NEXT`, `-SAME`, `-NOT`, `-DAG`, `-LABEL`,
//! `-EMPTY` and `-COUNT-n`, regular expressions in `{{ }}`, and variables in `[[ ]]`.

use std::collections::HashMap;
use std::ops::Range;

use regex_lite::Regex;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Later { times: usize },
    Next,
    Same,
    Empty,
    Not,
    AnyOrder,
}

#[derive(Debug)]
struct Check<'a> {
    line: usize,
    mode: Mode,
    pattern: &'a str,
}

/// The check lines of one file.
#[derive(Debug)]
pub(crate) struct Checks<'a>(Vec<Check<'a>>);

fn mode(suffix: &str) -> Option<Mode> {
    Some(match suffix {
        "" | "-LABEL" => Mode::Later { times: 1 },
        "-NEXT" => Mode::Next,
        "-SAME" => Mode::Same,
        "-EMPTY" => Mode::Empty,
        "-NOT" => Mode::Not,
        "-DAG" => Mode::AnyOrder,
        _ => Mode::Later { times: suffix.strip_prefix("-COUNT-")?.parse().ok()? },
    })
}

/// Runs of spaces and tabs as one space.
fn squeeze(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().map(|c| if c == '\t' { ' ' } else { c }).collect();
    characters.dedup_by(|a, b| *a == ' ' && *b == ' ');
    characters.into_iter().collect()
}

impl<'a> Checks<'a> {
    pub fn parse(text: &'a str, prefixes: &[&str]) -> Self {
        let check = |text: &'a str, line| {
            prefixes.iter().find_map(|prefix| {
                let (before, rest) = text.split_once(prefix)?;
                let (suffix, pattern) = rest.split_once(':')?;
                let whole_word = !before.ends_with(|c: char| c.is_alphanumeric() || c == '-' || c == '_');
                mode(suffix).filter(|_| whole_word).map(|mode| Check { line, mode, pattern: pattern.trim() })
            })
        };
        Self(text.lines().zip(1..).filter_map(|(text, line)| check(text, line)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says which check `output` fails first.
    pub fn verify(&self, output: &str) -> Result<(), String> {
        let mut matcher = Matcher { text: &squeeze(output), variables: HashMap::new() };
        // `at` is where the next search starts, and `reached` the end of the furthest match in a `-DAG` group.
        let (mut at, mut reached) = (0, 0);
        let (mut banned, mut taken): (Vec<&Check>, Vec<Range<usize>>) = (Vec::new(), Vec::new());
        for check in &self.0 {
            if check.mode != Mode::AnyOrder {
                (at, taken) = (reached, Vec::new());
            }
            if check.mode == Mode::Not {
                banned.push(check);
                continue;
            }
            let found = matcher.expect(check, at, &taken)?;
            matcher.forbid(&std::mem::take(&mut banned), at..found.start)?;
            reached = reached.max(found.end);
            taken.push(found);
            if check.mode != Mode::AnyOrder {
                at = reached;
            }
        }
        matcher.forbid(&banned, reached..matcher.text.len())
    }
}

struct Matcher<'t> {
    text: &'t str,
    variables: HashMap<String, String>,
}

impl Matcher<'_> {
    fn expect(&mut self, check: &Check, at: usize, taken: &[Range<usize>]) -> Result<Range<usize>, String> {
        let text = self.text;
        let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |end| from + end);
        let next_line = (line_end(at) + 1).min(text.len());
        let found = match check.mode {
            Mode::Empty => text[next_line..].starts_with('\n').then_some(next_line..next_line),
            Mode::Same => self.find(check, at..line_end(at))?,
            Mode::Next => self.find(check, next_line..line_end(next_line))?,
            Mode::Later { times } => {
                let mut all: Option<Range<usize>> = None;
                for _ in 0..times {
                    let found = self.find(check, all.as_ref().map_or(at, |all| all.end)..text.len())?;
                    all = found.map(|found| all.map_or(found.start, |all| all.start)..found.end);
                    if all.is_none() {
                        break;
                    }
                }
                all
            }
            Mode::AnyOrder | Mode::Not => {
                let mut found = self.find(check, at..text.len())?;
                let overlapped =
                    |found: &Range<usize>| taken.iter().find(|t| t.start < found.end && found.start < t.end);
                while let Some(other) = found.as_ref().and_then(overlapped) {
                    found = self.find(check, other.end..text.len())?;
                }
                found
            }
        };
        let from = text[..at].matches('\n').count() + 1;
        found.ok_or_else(|| {
            format!("line {}: `{}` is not in the output from its line {from} on", check.line, check.pattern)
        })
    }

    fn forbid(&mut self, checks: &[&Check], within: Range<usize>) -> Result<(), String> {
        for check in checks {
            if self.find(check, within.clone())?.is_some() {
                return Err(format!("line {}: `{}` is in the output", check.line, check.pattern));
            }
        }
        Ok(())
    }

    fn find(&mut self, check: &Check, within: Range<usize>) -> Result<Option<Range<usize>>, String> {
        let regex = self.compile(check.pattern).map_err(|problem| format!("line {}: {problem}", check.line))?;
        let Some(captures) = regex.captures(&self.text[within.clone()]) else { return Ok(None) };
        for name in regex.capture_names().flatten() {
            self.variables.extend(captures.name(name).map(|value| (name.into(), value.as_str().into())));
        }
        Ok(captures.get(0).map(|found| within.start + found.start()..within.start + found.end()))
    }

    fn compile(&self, pattern: &str) -> Result<Regex, String> {
        let (mut regex, pattern) = (String::from("(?m)"), squeeze(pattern));
        let mut rest = pattern.as_str();
        while let Some(open) = ["{{", "[["].iter().filter_map(|open| rest.find(open)).min() {
            let closer = if rest[open..].starts_with('{') { '}' } else { ']' };
            let length =
                rest[open..].find(&format!("{closer}{closer}")).ok_or("the pattern has an unclosed bracket")?;
            // In `[[X:[0-9]]]` the first closer belongs to the expression.
            let body = &rest[open + 2..];
            let unclosed =
                |end: usize| body[..end].matches(&rest[open..=open]).count() > body[..end].matches(closer).count();
            let end = (length - 2..body.len() - 1).find(|&end| body.is_char_boundary(end) && !unclosed(end));
            let (inner, after) = body.split_at(end.unwrap_or(length - 2));
            regex += &regex_lite::escape(&rest[..open]);
            regex += &match (closer, inner.split_once(':')) {
                ('}', _) => format!("(?:{inner})"),
                _ if inner.starts_with(['#', '@']) => return Err("numeric expressions are not supported".into()),
                (_, Some((name, expression))) => format!("(?<{name}>{expression})"),
                (_, None) => regex_lite::escape(self.variables.get(inner).ok_or(format!("`{inner}` is not defined"))?),
            };
            rest = after.get(2..).unwrap_or("");
        }
        Regex::new(&(regex + &regex_lite::escape(rest))).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_pass_and_fail_as_in_filecheck() {
        let output = "Name:   A\nData: [ 1, 2 ]\n\nName: B\nData: [ 2, 2 ]\n";
        let cases = [
            ("CHECK: Name: A\nCHECK-NEXT: Data: [ 1,\nCHECK-SAME: 2 ]\nCHECK-EMPTY:", true),
            ("CHECK: Name: B\nCHECK: Name: A", false),
            ("CHECK: Name: A\nCHECK-NEXT: Name: B", false),
            ("CHECK: Name: A\nCHECK-SAME: Data", false),
            ("CHECK: Name: A\nCHECK-NOT: Data\nCHECK: Name: B", false),
            ("CHECK: Name: B\nCHECK-NOT: 1", true),
            ("CHECK-NOT: Name: B", false),
            ("CHECK-DAG: Name: B\nCHECK-DAG: Name: A\nCHECK: 2, 2", true),
            ("CHECK-DAG: Name: A\nCHECK-DAG: Name: A", false),
            ("CHECK-COUNT-2: Data", true),
            ("CHECK-COUNT-3: Data", false),
            ("CHECK: 1, [[X:[0-9]]]\nCHECK: [ [[X]], {{[0-9]+}} ]", true),
            ("CHECK: [ [[X:[0-9]+]],\nCHECK: [ [[X]],", false),
            ("OTHER-CHECK: absent", true),
        ];
        for (checks, passes) in cases {
            assert_eq!(Checks::parse(checks, &["CHECK"]).verify(output).is_ok(), passes, "{checks}");
        }
    }
}
