//! Tells whether two findings are the same bug.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{EXTENSION, Finding, Kind};
use crate::error::{About, Error, Result, bail};
use crate::{bundle, files, process};

/// What findings of one bug have in common. Its text form is a line of a known-findings list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cause {
    subject: String,
    pass: String,
    /// One bug often shows as a wrong value, an undefined one and an endless loop, so all three are `Value`.
    symptom: Kind,
    /// The guilty rule, the place of a panic, or a validator's complaint.
    detail: String,
    /// The ops that the pass touched, where the rest does not pin the bug down.
    ops: BTreeSet<String>,
}

fn symptom(kind: Kind) -> Kind {
    if matches!(kind, Kind::Undefined | Kind::Termination) { Kind::Value } else { kind }
}

/// The first words of a message, less the numbers and names that differ from one program to the next.
pub(crate) fn gist(message: &str) -> String {
    const WORDS: usize = 14;
    let line = message.lines().next().unwrap_or("");
    let general = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "%@'\"`/\\".contains(c));
    line.split(", in @")
        .next()
        .unwrap_or(line)
        .split_whitespace()
        .filter(general)
        .take(WORDS)
        .collect::<Vec<_>>()
        .join(" ")
}

impl Finding {
    /// What tells its bug from others of the same pass and kind, however large the program.
    pub(crate) fn detail(&self) -> String {
        let panic_site = self.message.strip_prefix("panicked at ").and_then(|rest| rest.split(": ").next());
        match (self.kind, &self.rule, panic_site) {
            (Kind::Crash, _, Some(site)) => site.into(),
            (_, Some(rule), _) => rule.clone(),
            (Kind::Crash | Kind::Invalid | Kind::Contract, ..) => gist(&self.message),
            _ => String::new(),
        }
    }
}

impl Cause {
    /// The cause of a finding against the subject of this name.
    pub fn of(subject: &str, finding: &Finding) -> Self {
        let symptom = symptom(finding.kind);
        let ops =
            if matches!(symptom, Kind::Value | Kind::Convergence) { finding.changes.ops.clone() } else { [].into() };
        Self { subject: subject.into(), pass: finding.pass.clone(), symptom, detail: finding.detail(), ops }
    }

    /// Whether `other` looks like this bug. `self` should come from a reduced finding: a large program has more ops
    /// touched than the bug needs. A field that `self` leaves empty matches anything.
    pub fn explains(&self, other: &Self) -> bool {
        let shared = self.ops.intersection(&other.ops).count();
        (&self.subject, &self.pass, self.symptom) == (&other.subject, &other.pass, other.symptom)
            && (self.detail.is_empty() || self.detail == other.detail)
            && 2 * shared >= self.ops.len().min(other.ops.len())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ops = Vec::from_iter(self.ops.iter().map(String::as_str)).join(",");
        let fields = [("detail", &self.detail), ("ops", &ops)].into_iter().filter(|(_, value)| !value.is_empty());
        write!(f, "{} {}", process::command_line([&self.subject, &self.pass]), self.symptom)?;
        fields.into_iter().try_for_each(|(key, value)| write!(f, " {key}={}", process::command_line([value])))
    }
}

impl FromStr for Cause {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let words = shlex::split(line).unwrap_or_default();
        let [subject, pass, kind, fields @ ..] = &words[..] else {
            bail!("expected `SUBJECT PASS KIND [detail=TEXT] [ops=A,B]`");
        };
        let Ok(kind) = kind.parse() else { bail!("`{kind}` is not a kind of finding") };
        let (subject, pass) = (subject.clone(), pass.clone());
        let mut cause = Self { subject, pass, symptom: symptom(kind), detail: String::new(), ops: [].into() };
        for field in fields {
            match field.split_once('=') {
                Some(("detail", detail)) => cause.detail = detail.into(),
                Some(("ops", ops)) => cause.ops = ops.split(',').map(Into::into).collect(),
                _ => bail!("expected `detail=TEXT` or `ops=A,B`, found `{field}`"),
            }
        }
        Ok(cause)
    }
}

impl From<Cause> for String {
    fn from(cause: Cause) -> Self {
        cause.to_string()
    }
}

impl TryFrom<String> for Cause {
    type Error = Error;

    fn try_from(line: String) -> Result<Self> {
        line.parse()
    }
}

/// Bugs that are already known, and fail no job.
#[derive(Clone, Debug, Default)]
pub struct Known(Vec<Cause>);

impl Known {
    /// Reads lists with a cause on each line, saved findings, and folders of saved findings.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut causes = Vec::new();
        for path in files::expand(&paths, &[EXTENSION])? {
            let text = files::read_text(&path)?;
            let lines: Vec<(&str, usize)> = if files::has_extension(&path, &[EXTENSION]) {
                bundle::directives(&text)
                    .filter(|found| found.key == "CAUSE")
                    .map(|found| (found.value, found.line))
                    .collect()
            } else {
                text.lines()
                    .map(str::trim)
                    .zip(1..)
                    .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
                    .collect()
            };
            for (line, number) in lines {
                causes.push(line.parse().about(format_args!("{}:{number}", path.display()))?);
            }
        }
        Ok(Self(causes))
    }

    /// Whether a known bug explains `cause`.
    pub fn covers(&self, cause: &Cause) -> bool {
        self.0.iter().any(|known| known.explains(cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(line: &str) -> Cause {
        line.parse().unwrap()
    }

    #[test]
    fn one_bug_is_one_cause_and_hides_no_other() {
        let known = cause("spirv-opt simplify value ops=ineg,udiv");
        assert!(known.explains(&cause("spirv-opt simplify undefined ops=iadd,ineg,load,udiv")));
        for other in [
            "spirv-opt simplify value ops=fadd,fmul",
            "spirv-opt simplify crash",
            "spirv-opt ccp value",
            "dxc simplify value",
        ] {
            assert!(!known.explains(&cause(other)), "{other}");
        }
        assert!(!cause("wavecheck fold value detail=a").explains(&cause("wavecheck fold value detail=b")));
        assert!(cause("wavecheck fold value").explains(&cause("wavecheck fold value detail=b ops=shl")));
    }

    #[test]
    fn a_cause_reads_back() {
        let finding = Finding::new(Kind::Invalid, "front end", "ID '12' isn't defined before line 3");
        let cause = Cause::of("tool", &finding);
        assert_eq!(cause.to_string(), "tool 'front end' invalid detail='ID defined before line'");
        assert_eq!(cause.to_string().parse(), Ok(cause));
    }
}
