//! Tells DXC's ways of failing apart: an honest refusal, a crash, and output that its validator rejects.

use std::fmt;

use crate::finding::gist;
use crate::sys::{Output, ProcessEnd, clipped};

/// What DXC prints, in lower case, when it has caught its own crash.
const INTERNAL_ERRORS: &[&str] = &[
    "internal compiler error",
    "argument of incompatible type",
    "llvm error",
    "bad_alloc",
    "out of memory",
    "error code 0x8000ffff",
];

/// How the validators introduce their complaints.
const VALIDATION_ERRORS: &[&str] = &["validation errors", "Validation failed", "generated SPIR-V is invalid"];

/// What a complaint holds when it is about code, which is the compiler's work, and not about a declaration.
const ABOUT_CODE: &[&str] = &[
    "note: at '",
    "generated SPIR-V",
    "Flags must match usage",
    "must be reducible",
    "External function",
    "Module bitcode is invalid",
    "Int type",
    "Type '",
];

/// Complaints about code that the source can earn too. If the compiler earned one, the oracle sees the harm.
const SOURCE_CAN_EARN: &[&str] = &[
    "uninitialized",
    "undefined value",
    "by zero",
    "indefinite",
    "out-of-bounds",
    "out of bound",
    "not valid in shader model",
    "should only be used in",
    "requires shader model",
    "must be an immediate",
    "Offsets",
    "min-precision",
    "Non-Dominating",
    "Missing SetMeshOutputCounts",
    "cannot be called multiple times",
    "exactly once",
    "may increment or decrement",
];

#[derive(Debug, PartialEq)]
pub(super) enum Complaint {
    Refusal(String),
    Crash(String),
    Invalid { message: String, blames_compiler: bool },
}

impl Complaint {
    /// `None` for a success.
    pub fn of(output: &Output) -> Option<Self> {
        let said = format!("{}\n{}", output.stderr, output.stdout);
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let is_internal = |line: &&str| INTERNAL_ERRORS.iter().any(|phrase| line.to_lowercase().contains(phrase));
        // Warnings come first, and quote the source.
        let errors = said.lines().filter_map(|line| Some(line.split_once("error: ")?.1.trim()));
        let first_error = errors.clone().find(|error| !error.starts_with("validation errors"));
        let message = first_error.map_or_else(|| output.complaint(), clipped);
        Some(match (&output.ending, said.lines().find(is_internal)) {
            (ProcessEnd::Success, _) => return None,
            (ProcessEnd::Crash(how), _) => Self::Crash(how.clone()),
            (_, Some(line)) => Self::Crash(clipped(line.trim())),
            _ if mentions(VALIDATION_ERRORS) => {
                let could_be_source = errors.clone().any(|error| SOURCE_CAN_EARN.iter().any(|&p| error.contains(p)));
                Self::Invalid { message, blames_compiler: mentions(ABOUT_CODE) && !could_be_source }
            }
            _ => Self::Refusal(message),
        })
    }

    /// Whether it says the same but for names and numbers.
    pub fn is_like(&self, other: &Self) -> bool {
        gist(&self.to_string()) == gist(&other.to_string())
    }
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Refusal(message) | Self::Crash(message) | Self::Invalid { message, .. }) = self;
        f.write_str(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_are_told_apart() {
        let invalid = |message: &str, blames_compiler| Complaint::Invalid { message: message.into(), blames_compiler };
        let cases = [
            ("a.hlsl:1:1: warning: unused\na.hlsl:2:1: error: no such name", Complaint::Refusal("no such name".into())),
            (
                "dxc failed : Internal Compiler Error - Cast",
                Complaint::Crash("dxc failed : Internal Compiler Error - Cast".into()),
            ),
            ("error: validation errors\r\nerror: Bad phi.\nnote: at '%1 = phi'", invalid("Bad phi.", true)),
            (
                "error: validation errors\r\nerror: No division by zero.\nnote: at '%1'",
                invalid("No division by zero.", false),
            ),
            ("error: validation errors\r\nerror: Resources overlap.", invalid("Resources overlap.", false)),
        ];
        for (said, complaint) in cases {
            let output = Output { ending: ProcessEnd::Failure(5), stdout: String::new(), stderr: said.into() };
            assert_eq!(Complaint::of(&output), Some(complaint));
            assert_eq!(Complaint::of(&Output { ending: ProcessEnd::Success, ..output }), None);
        }
    }
}
