//! Tells whether two findings are the same bug.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wavecheck_ir::Language;

use super::ops::Footprint;
use super::{Finding, Kind, uses};
use crate::input::{Shader, last_tool};
use crate::sys::{Error, Result, bail, process};

/// The subjects whose findings are about one pass. Any other, a driver too, is a compiler that is judged as a whole.
const IN_PARTS: [&str; 3] = ["wavecheck", "spirv-opt", DXC];
const DXC: &str = "dxc";
/// What stands for DXC's pass when no optional one is to blame, and the finding is not known to depend on the level.
pub(crate) const DISAGREEMENT: &str = "front-end-or-lowering";
/// The same, when it shows at one optimisation level and not at another.
pub(crate) const LOWERING: &str = "lowering";
/// What stands for the pass when DXC goes wrong before any.
pub(crate) const FRONT_END: &str = "front-end";
/// In a known cause, stands for any pass.
const ANY_PASS: &str = "*";
/// Stands for an empty set of ops in a cause's text.
const NO_OPS: &str = "none";

/// What findings of one bug have in common. Its text form is a line of a known-findings list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cause {
    subject: String,
    pass: String,
    /// One bug often shows as a wrong value, an undefined one, other lanes and an endless loop: all are `Value`.
    symptom: Kind,
    /// The rules that may be guilty, the place of a panic, a tool's last words, or a validator's complaint.
    details: BTreeSet<String>,
    /// For a wrong result, what the pass touched: see [`super::ops::touched`].
    ops: BTreeSet<String>,
    /// What the shader uses of HLSL, where the subject's bugs are told apart by that.
    uses: BTreeSet<String>,
}

/// Whether a finding in the pass `found` is one in the pass that a file names.
pub(crate) fn is_same_pass(named: &str, found: &str) -> bool {
    named == found || named == ANY_PASS || (named, found) == (DISAGREEMENT, LOWERING)
}

fn kind_named(name: &str) -> Result<Kind> {
    name.parse().map_err(|_| Error::new(format!("`{name}` is not a kind of finding")))
}

fn symptom(kind: Kind) -> Kind {
    if matches!(kind, Kind::Undefined | Kind::Termination | Kind::Convergence) { Kind::Value } else { kind }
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
            (Kind::Crash, _) if let Some((how, signature)) = self.message.split_once('\n') => {
                [format!("{}: {}", gist(how), signature.replace('\n', " "))].into()
            }
            (Kind::Crash | Kind::Invalid | Kind::Contract, _) => [gist(&self.message)].into(),
            _ => self.needs.iter().cloned().collect(),
        }
    }
}

impl Cause {
    /// The cause of a finding against the subject of this name.
    pub fn of(subject: &str, finding: &Finding) -> Self {
        // A precise output with other bits is a wrong value like any other; a mark that was lost is not.
        // A value's text ends with its bits, after any error bound.
        let differ = |[before, after]: &[String; 2]| before.rsplit(' ').next() != after.rsplit(' ').next();
        let has_other_bits = finding.kind == Kind::Precision && finding.values.as_ref().is_some_and(differ);
        let symptom = if has_other_bits { Kind::Value } else { symptom(finding.kind) };
        // Where no pass is to blame, the features of the language stand for ops, and tell lost marks apart too.
        let has_features = symptom == Kind::Precision && finding.changes.lines.is_empty() && finding.rules.is_empty();
        let ops = if symptom == Kind::Value || has_features { finding.changes.ops.clone() } else { [].into() };
        // A tool's bug is the same whichever compiler made its input.
        let (subject, pass) = (last_tool(subject).into(), finding.pass.clone());
        Self { subject, pass, symptom, details: finding.details(), ops, uses: [].into() }
    }

    /// As [`Cause::of`], with what the finding's shader says about it.
    pub(crate) fn in_shader(subject: &str, finding: &Finding, shader: &Shader) -> Self {
        let mut cause = Self::of(subject, finding);
        let is_telling = (subject == DXC || cause.is_of_a_whole()) && shader.language() == Language::Hlsl;
        if let Some(source) = shader.text().filter(|_| is_telling) {
            cause.uses = uses::of(source);
            let has_other_bits = finding.kind == Kind::Precision && cause.symptom == Kind::Value;
            cause.uses.extend(has_other_bits.then(|| uses::PRECISE_BITS.into()));
        }
        // DXC's two back ends share few bugs.
        let is_for_spirv = subject == DXC && shader.options().is_ok_and(|options| options.spirv);
        cause.uses.extend(is_for_spirv.then(|| uses::SPIRV.into()));
        let spellings = shader.spellings().ok().filter(|_| cause.is_of_a_whole()).unwrap_or_default();
        cause.uses.extend(spellings.names().map(|name| format!("{}{name}", uses::SPELLING)));
        cause
    }

    /// Every finding of a kind, in `pass` or else in any, whose shader uses all of `uses`.
    pub(super) fn outline(subject: &str, pass: Option<&str>, kind: &str, uses: BTreeSet<String>) -> Result<Self> {
        let (subject, pass) = (subject.into(), pass.unwrap_or(ANY_PASS).into());
        Ok(Self { subject, pass, symptom: symptom(kind_named(kind)?), details: [].into(), ops: [].into(), uses })
    }

    pub(crate) fn subject(&self) -> &str {
        &self.subject
    }

    pub(crate) fn pass(&self) -> &str {
        &self.pass
    }

    pub(crate) fn uses(&self) -> &BTreeSet<String> {
        &self.uses
    }

    fn is_of_a_whole(&self) -> bool {
        !IN_PARTS.contains(&self.subject.as_str())
    }

    /// Whether what its shader uses is all that there is to know it by.
    fn goes_by_uses(&self) -> bool {
        let has_no_pass = self.is_of_a_whole() || [DISAGREEMENT, LOWERING, FRONT_END].contains(&self.pass.as_str());
        has_no_pass && self.details.is_empty() && !self.uses.is_empty()
    }

    /// Whether `other` is this bug, beyond reasonable doubt. Reduced findings match far more often than others.
    pub fn explains(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|cause| Footprint::of(&cause.ops));
        if !self.shares_symptom(other) {
            false
        } else if self.details != other.details {
            // A pass may come to name more of its rules.
            self.details.is_subset(&other.details) && !self.ops.is_empty() && self.ops == other.ops
        } else if !self.details.is_empty() {
            own.meets(&others)
        } else if self.goes_by_uses() {
            // One feature that is no intrinsic, such as division, is shared by too many bugs.
            let is_telling =
                self.uses.len() > 1 || self.uses.iter().any(|name| uses::is_intrinsic(name)) && own.meets(&others);
            uses::are_alike(&self.uses, &other.uses) && (is_telling || own.is_like_in_a_compiler(&others))
        } else if self.is_of_a_whole() {
            own.is_like_in_a_compiler(&others)
        } else {
            own.is_like_in_a_pass(&others)
        }
    }

    /// Whether `other` could turn out to be this bug once it is reduced.
    pub(crate) fn resembles(&self, other: &Self) -> bool {
        let has_its_marks = match self.goes_by_uses() {
            true => self.uses.is_subset(&other.uses),
            false => self.ops.is_empty() || Footprint::of(&self.ops).meets(&Footprint::of(&other.ops)),
        };
        self.shares_symptom(other) && agree(&self.details, &other.details) && has_its_marks
    }

    /// Whether it is the same kind of finding in the same pass.
    fn shares_symptom(&self, other: &Self) -> bool {
        // A cause with no uses does not say which of DXC's back ends it is of.
        let back_ends = [self, other].map(|it| (!it.uses.is_empty()).then(|| it.uses.contains(uses::SPIRV)));
        (&self.subject, self.symptom) == (&other.subject, other.symptom)
            && is_same_pass(&self.pass, &other.pass)
            && back_ends[0].zip(back_ends[1]).is_none_or(|(own, other)| own == other)
    }

    /// Whether `other` has these details or, if there are none, uses all that this does. The ops are not looked at.
    pub(super) fn outlines(&self, other: &Self) -> bool {
        let fits =
            if self.details.is_empty() { self.uses.is_subset(&other.uses) } else { self.details == other.details };
        self.shares_symptom(other) && fits
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", process::command_line([&self.subject, &self.pass]), self.symptom)?;
        self.details.iter().try_for_each(|detail| write!(f, " detail={}", process::command_line([detail])))?;
        let ops = Vec::from_iter(self.ops.iter().map(String::as_str));
        // In a list, a line with no ops would match any.
        let needs_ops = self.symptom == Kind::Value || self.details.is_empty();
        match ops[..] {
            [] if needs_ops => write!(f, " ops={NO_OPS}")?,
            [] => {}
            _ => write!(f, " ops={}", ops.join(","))?,
        }
        let uses = Vec::from_iter(self.uses.iter().map(String::as_str));
        if uses.is_empty() { Ok(()) } else { write!(f, " uses={}", uses.join(",")) }
    }
}

impl FromStr for Cause {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let words = shlex::split(line).unwrap_or_default();
        let [subject, pass, kind, fields @ ..] = &words[..] else {
            bail!("expected `SUBJECT PASS KIND [detail=TEXT] [ops=A,B] [uses=A,B]`");
        };
        let mut cause = Self::outline(subject, Some(pass), kind, [].into())?;
        for field in fields {
            match field.split_once('=') {
                Some(("detail", detail)) => _ = cause.details.insert(detail.into()),
                Some(("ops", NO_OPS)) => {}
                Some(("ops", ops)) => cause.ops = ops.split(',').map(Into::into).collect(),
                Some(("uses", uses)) => cause.uses = uses.split(',').map(Into::into).collect(),
                _ => bail!("expected `detail=TEXT`, `ops=A,B` or `uses=A,B`, found `{field}`"),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bug_is_one_cause_and_hides_no_other() {
        let cases = [
            ("spirv-opt fold value ops=ineg,udiv", "spirv-opt fold undefined ops=extract,iadd,ineg,srem", true),
            ("spirv-opt fold value ops=ineg,udiv", "spirv-opt fold value ops=imul,udiv", false),
            ("spirv-opt fold value ops=ineg,udiv", "spirv-opt fold crash", false),
            ("spirv-opt fold value ops=ineg,udiv", "spirv-opt ccp value ops=ineg,udiv", false),
            ("spirv-opt fold value ops=ineg,udiv", "dxc fold value ops=ineg,udiv", false),
            ("spirv-opt fold value ops=none", "spirv-opt fold value ops=udiv", false),
            ("spirv-opt fold value ops=udiv", "spirv-opt fold value ops=none", false),
            ("spirv-opt licm value ops=access,read", "spirv-opt licm convergence ops=handle,imul,read", true),
            ("spirv-opt licm value ops=read", "spirv-opt licm value ops=and,fadd,iadd,imul,or,read,xor", false),
            ("spirv-opt licm value ops=read", "spirv-opt licm convergence ops=convergent,read", false),
            ("spirv-opt ssa value ops=read,var,write", "spirv-opt ssa value ops=insert,read,var,write", false),
            ("command cc value ops=control,frac,write", "command cc value ops=control,udiv,write", false),
            ("command cc value ops=control,frac,write", "command cc value ops=frac,var", true),
            ("slang cc value ops=var uses=msad4", "slang cc value ops=and,var uses=cbuffer,msad4", true),
            ("slang cc value ops=and,var uses=msad4", "slang cc value ops=and,var uses=firstbithigh", false),
            ("slang cc value ops=var uses=matrix", "slang cc value ops=var uses=matrix,mul", false),
            ("slang cc value ops=frac", "slang cc value ops=frac uses=frac", true),
            ("vulkan vulkan value ops=none", "vulkan vulkan value ops=smin,write uses=min", false),
            ("vulkan vulkan value ops=smin,write uses=min", "vulkan vulkan value ops=shl,write uses=shift", false),
            ("vulkan vulkan value ops=smin,write uses=min", "vulkan vulkan value ops=read,smin,write uses=min", true),
            ("wasm wasm value ops=smin,write", "wasm wasm value ops=shl,write", false),
            ("dxc front-end-or-lowering value ops=frac", "dxc lowering value ops=frac", true),
            ("dxc dxc crash detail=a uses=matrix", "dxc dxc crash detail=a uses=matrix,spirv", false),
            ("dxc dxc crash detail=a", "dxc dxc crash detail=a uses=matrix,spirv", true),
            ("spirv-opt ccp value detail=mixed-signs ops=smin", "spirv-opt ccp value ops=smin", false),
            ("wavecheck fold value detail=a ops=shl", "wavecheck fold value detail=a ops=or,shl", true),
            ("wavecheck fold value detail=a ops=shl", "wavecheck fold value detail=a ops=frac", false),
            ("wavecheck fold value detail=a ops=none", "wavecheck fold value detail=a detail=b ops=none", false),
            ("wavecheck fold value ops=shl", "wavecheck fold value detail=a ops=shl", true),
        ];
        for (known, other, is_same) in cases {
            assert_eq!(
                known.parse::<Cause>().unwrap().explains(&other.parse().unwrap()),
                is_same,
                "{known} and {other}"
            );
        }
    }

    #[test]
    fn a_lost_mark_is_no_wrong_value() {
        for (after, symptom) in [("0.5 ± 1e-8 (0x3f000000)", Kind::Precision), ("0.25 (0x3e800000)", Kind::Value)] {
            let values = Some(["0.5 (0x3f000000)".into(), after.into()]);
            assert_eq!(
                Cause::of("tool", &Finding { values, ..Finding::new(Kind::Precision, "", "") }).symptom,
                symptom
            );
        }
    }

    #[test]
    fn a_cause_reads_back() {
        let cases = [
            (
                Kind::Invalid,
                "ID '12' isn't defined before line 3",
                "tool 'front end' invalid detail='ID defined before line'",
            ),
            (
                Kind::Crash,
                "crashed (signal: 6 (SIGABRT))\nf.c:4",
                "tool 'front end' crash detail='crashed (signal: (SIGABRT)): f.c:4'",
            ),
            (Kind::Value, "", "tool 'front end' value ops=none"),
        ];
        for (kind, message, line) in cases {
            let cause = Cause::of("tool", &Finding::new(kind, "front end", message));
            assert_eq!(cause.to_string(), line);
            assert_eq!(line.parse(), Ok(cause));
        }
    }
}
