//! Tells whether two findings are the same bug.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wavecheck_ir::{Function, Module, Op, Props, Region};

use super::{EXTENSION, Finding, Kind};
use crate::error::{About, Error, Result, bail};
use crate::{bundle, files, process};

/// What findings of one bug have in common. Its text form is a line of a known-findings list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cause {
    subject: String,
    pass: String,
    /// One bug often shows as a wrong value, an undefined one, other lanes and an endless loop: all are `Value`.
    symptom: Kind,
    /// The rules that may be guilty, the place of a panic, or a validator's complaint.
    details: BTreeSet<String>,
    /// For a wrong result, what the pass touched: see [`touched`].
    ops: BTreeSet<String>,
}

fn symptom(kind: Kind) -> Kind {
    if matches!(kind, Kind::Undefined | Kind::Termination | Kind::Convergence) { Kind::Value } else { kind }
}

/// Ops that do more than compute go by their first class here. Which of them a bug meets is mostly chance.
const CLASSES: [(Props, &str); 4] = [
    (Props::CONSTRUCT, "control"),
    (Props::CONVERGENT, "convergent"),
    (Props::WRITES, "write"),
    (Props::READS, "read"),
];

/// Ops that a compiler tends to treat in one piece of code.
const FAMILIES: [&[&str]; 3] =
    [&["sdiv", "udiv", "srem", "urem"], &["smin", "smax", "umin", "umax"], &["iadd", "isub"]];

fn family(op: &str) -> &str {
    FAMILIES.iter().find(|family| family.contains(&op)).map_or(op, |family| family[0])
}

/// The ops that were added, removed, or moved into or out of a loop or a branch.
pub(super) fn touched(before: &Module, after: &Module) -> BTreeSet<String> {
    /// How many of each op stand at each depth of loops and of branches.
    type Census = BTreeMap<(&'static str, u32, u32), i64>;
    fn count(function: &Function, region: Region, (loops, branches): (u32, u32), sign: i64, census: &mut Census) {
        for data in function[region].insts.iter().map(|&inst| &function[inst]) {
            let inside =
                (loops + u32::from(data.op == Op::Loop), branches + u32::from(matches!(data.op, Op::If | Op::Switch)));
            data.regions.iter().for_each(|&nested| count(function, nested, inside, sign, census));
            if !data.op.has(Props::TERMINATOR) {
                let class = CLASSES.iter().find(|class| data.op.has(class.0));
                *census.entry((class.map_or(data.op.info().name, |class| class.1), loops, branches)).or_default() +=
                    sign;
            }
        }
    }
    let mut census = Census::new();
    for (module, sign) in [(before, -1), (after, 1)] {
        module.functions.values().for_each(|function| count(function, function.body, (0, 0), sign, &mut census));
    }
    census.into_iter().filter(|&(_, change)| change != 0).map(|((name, ..), _)| name.into()).collect()
}

/// Whether two sets of details can be one bug's.
pub(crate) fn agree(a: &BTreeSet<String>, b: &BTreeSet<String>) -> bool {
    a == b || !a.is_disjoint(b)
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
    pub(crate) fn details(&self) -> BTreeSet<String> {
        let panic_site = self.message.strip_prefix("panicked at ").and_then(|rest| rest.split(": ").next());
        match (self.kind, panic_site) {
            (Kind::Crash, Some(site)) => [site.into()].into(),
            _ if !self.rules.is_empty() => self.rules.iter().cloned().collect(),
            (Kind::Crash | Kind::Invalid | Kind::Contract, _) => [gist(&self.message)].into(),
            _ => [].into(),
        }
    }
}

impl Cause {
    /// The cause of a finding against the subject of this name.
    pub fn of(subject: &str, finding: &Finding) -> Self {
        // A precise output with other bits is a wrong value like any other; a mark that was lost is not.
        let has_other_bits =
            finding.kind == Kind::Precision && finding.values.as_ref().is_some_and(|[before, after]| before != after);
        let symptom = if has_other_bits { Kind::Value } else { symptom(finding.kind) };
        let ops = if symptom == Kind::Value { finding.changes.ops.clone() } else { [].into() };
        Self { subject: subject.into(), pass: finding.pass.clone(), symptom, details: finding.details(), ops }
    }

    /// Whether `other` looks like this bug. `self` should come from a reduced finding: a large program has more ops
    /// touched than the bug needs.
    pub fn explains(&self, other: &Self) -> bool {
        agree(&self.details, &other.details) && self.resembles(other)
    }

    /// As [`Cause::explains`], details apart.
    fn resembles(&self, other: &Self) -> bool {
        let mut classes = CLASSES.iter().filter(|class| self.ops.contains(class.1)).peekable();
        // Where a pass moved effects or control flow, the arithmetic that went along is incidental.
        let same_ops = match classes.peek() {
            Some(_) => other.ops.is_empty() || classes.any(|class| other.ops.contains(class.1)),
            None => {
                let [own, others] =
                    [self, other].map(|cause| BTreeSet::from_iter(cause.ops.iter().map(|op| family(op))));
                2 * own.intersection(&others).count() >= own.len().min(others.len())
            }
        };
        (&self.subject, &self.pass, self.symptom) == (&other.subject, &other.pass, other.symptom) && same_ops
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", process::command_line([&self.subject, &self.pass]), self.symptom)?;
        self.details.iter().try_for_each(|detail| write!(f, " detail={}", process::command_line([detail])))?;
        let ops = Vec::from_iter(self.ops.iter().map(String::as_str));
        if ops.is_empty() { Ok(()) } else { write!(f, " ops={}", ops.join(",")) }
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
        let mut cause = Self { subject, pass, symptom: symptom(kind), details: [].into(), ops: [].into() };
        for field in fields {
            match field.split_once('=') {
                Some(("detail", detail)) => _ = cause.details.insert(detail.into()),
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

    /// Whether a known bug explains `cause`. A field that its line leaves out matches anything.
    pub fn covers(&self, cause: &Cause) -> bool {
        self.0.iter().any(|known| known.explains(cause) || known.details.is_empty() && known.resembles(cause))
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
        let (broad, narrow) = (cause("wavecheck fold value"), cause("wavecheck fold value detail=b ops=shl"));
        assert!(!broad.explains(&narrow) && Known(vec![broad]).covers(&narrow));
        assert!(cause("spirv-opt licm value ops=sdiv").explains(&cause("spirv-opt licm undefined ops=urem")));
        let hoisted_load = cause("wavecheck licm value ops=access,extract,read");
        assert!(hoisted_load.explains(&cause("wavecheck licm convergence ops=handle,imul,read,udiv")));
        assert!(!hoisted_load.explains(&cause("wavecheck licm convergence ops=access,convergent,extract")));
    }

    #[test]
    fn a_cause_reads_back() {
        let finding = Finding::new(Kind::Invalid, "front end", "ID '12' isn't defined before line 3");
        let cause = Cause::of("tool", &finding);
        assert_eq!(cause.to_string(), "tool 'front end' invalid detail='ID defined before line'");
        assert_eq!(cause.to_string().parse(), Ok(cause));
    }
}
