//! DXC's list of passes, and the search in it for the one to blame.
//!
//! Several guilty passes run before intrinsics become `dx.op` calls, where the module cannot be judged. So the
//! search never stops early: it leaves optional passes out, and judges the finished DXIL.

use std::ops::Range;

use crate::sys::Result;

/// The passes that DXIL can usually be finished without.
const OPTIONAL: &[&str] = &[
    "adce",
    "alignment-from-assumptions",
    "bdce",
    "constmerge",
    "correlated-propagation",
    "deadargelim",
    "dse",
    "dxil-erase-dead-region",
    "dxil-fix-array-init",
    "dxil-gvn-eliminate-region",
    "dxil-gvn-hoist",
    "dxil-loop-deletion",
    "dxil-loop-unroll",
    "dxil-o0-simplify-inst",
    "dxil-remove-dead-blocks",
    "early-cse",
    "float2int",
    "functionattrs",
    "globalopt",
    "gvn",
    "hlsl-cleanup-dxbreak",
    "hlsl-hca",
    "indvars",
    "instcombine",
    "ipsccp",
    "jump-threading",
    "licm",
    "loop-deletion",
    "loop-rotate",
    "loop-unroll",
    "lower-expect",
    "mldst-motion",
    "prune-eh",
    "reassociate",
    "sccp",
    "simplify-inst",
    "simplifycfg",
    "sroa",
];

/// What a list of passes does with the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Showing {
    /// It goes wrong as the whole list does.
    Symptom,
    Cured,
    /// It cannot finish the DXIL, or goes wrong in another way.
    Unclear,
}

/// The lines of `dxc -Odump`, or some of them.
pub(super) type Passes<'a> = Vec<&'a str>;

#[derive(Debug, PartialEq)]
pub(super) enum Culprit<'a> {
    /// The lists differ only in that the first runs this pass where the second does not.
    Pass { name: &'a str, wrong: Passes<'a>, cured: Passes<'a> },
    /// No optional pass is to blame.
    Lowering,
    /// The whole list does not show the symptom.
    NotShown,
}

fn passes(dump: &str) -> Passes<'_> {
    dump.lines().filter(|line| line.starts_with('-')).map(str::trim_end).collect()
}

/// `instcombine` for `-instcombine,NoSink=0`.
fn name(line: &str) -> &str {
    line[1..].split(',').next().unwrap_or_default()
}

fn optional(line: &str) -> Option<&str> {
    Some(name(line)).filter(|name| OPTIONAL.contains(name))
}

/// From the first run of the suspect among `names` to just after its last.
fn runs_of(suspect: Option<&str>, names: &[&str]) -> Option<Range<usize>> {
    let is_suspect = |name: &&str| Some(*name) == suspect;
    Some(names.iter().position(is_suspect)?..names.iter().rposition(is_suspect)? + 1)
}

/// Finds the pass in which DXC crashes. That needs no finished DXIL, so it may be any. `suspect` is tried first.
pub(super) fn search_crash<'a>(
    dump: &'a str,
    suspect: Option<&str>,
    mut run: impl FnMut(&[&'a str]) -> Result<Showing>,
) -> Result<Culprit<'a>> {
    let all = passes(dump);
    let names: Vec<&str> = all.iter().copied().map(name).collect();
    let mut crashes = |count: usize| run(&all[..count]).map(|showing| showing == Showing::Symptom);
    let Range { start: mut low, end: mut high } = match runs_of(suspect, &names) {
        Some(runs) if !crashes(runs.start)? && crashes(runs.end)? => runs,
        _ if !all.is_empty() && crashes(all.len())? => 0..all.len(),
        _ => return Ok(Culprit::NotShown),
    };
    while high - low > 1 {
        let middle = low.midpoint(high);
        if crashes(middle)? { high = middle } else { low = middle }
    }
    Ok(Culprit::Pass { name: name(all[low]), wrong: all[..high].to_vec(), cured: all[..low].to_vec() })
}

/// Finds the first optional pass after which, with the later ones left out, the symptom shows. `suspect` is tried
/// first.
pub(super) fn search<'a>(
    dump: &'a str,
    suspect: Option<&str>,
    mut run: impl FnMut(&[&'a str]) -> Result<Showing>,
) -> Result<Culprit<'a>> {
    let all = passes(dump);
    let names: Vec<&str> = all.iter().copied().filter_map(optional).collect();
    let first = |count: usize| -> Passes {
        let mut seen = 0;
        let keep = |line: &&str| {
            seen += usize::from(optional(line).is_some());
            optional(line).is_none() || seen <= count
        };
        all.iter().copied().filter(keep).collect()
    };
    let (mut low, mut at_low, mut high) = match runs_of(suspect, &names) {
        Some(runs) if run(&first(runs.start))? == Showing::Cured && run(&first(runs.end))? == Showing::Symptom => {
            (runs.start, Showing::Cured, runs.end)
        }
        _ => match run(&first(0))? {
            Showing::Symptom => return Ok(Culprit::Lowering),
            _ if names.is_empty() || run(&all)? != Showing::Symptom => return Ok(Culprit::NotShown),
            without_any => (0, without_any, names.len()),
        },
    };
    while high - low > 1 {
        let middle = low.midpoint(high);
        match run(&first(middle))? {
            Showing::Symptom => high = middle,
            other => (low, at_low) = (middle, other),
        }
    }
    let wrong = first(high);
    if at_low == Showing::Cured {
        return Ok(Culprit::Pass { name: names[low], wrong, cured: first(low) });
    }
    // That pass may only be what lets the lowering finish. Try the earlier ones, each left out of the whole list.
    let mut suspects = names[..high].to_vec();
    suspects.sort_unstable();
    suspects.dedup();
    for name in suspects {
        let cured: Passes = all.iter().copied().filter(|line| optional(line) != Some(name)).collect();
        if run(&cured)? == Showing::Cured {
            return Ok(Culprit::Pass { name, wrong: all, cured });
        }
    }
    Ok(Culprit::Lowering)
}

#[cfg(test)]
mod tests {
    use super::Showing::{Cured, Symptom, Unclear};
    use super::*;

    const DUMP: &str =
        "# Passes\n-sroa\n-jump-threading\n-dxilgen\n-instcombine,NoSink=0\n-gvn\n-sroa\n-hlsl-dxilemit\n";
    /// Right or wrong, a suspect changes no answer.
    const SUSPECTS: [Option<&str>; 5] = [None, Some("sroa"), Some("jump-threading"), Some("dxilgen"), Some("gvn")];

    #[test]
    fn a_crash_may_be_in_a_pass_that_is_not_optional() {
        for suspect in SUSPECTS {
            let run = |passes: &[&str]| Ok(if passes.contains(&"-dxilgen") { Symptom } else { Cured });
            let found = search_crash(DUMP, suspect, run).unwrap();
            assert!(matches!(found, Culprit::Pass { name: "dxilgen", wrong, .. } if wrong.len() == 3));
        }
    }

    #[test]
    fn the_guilty_pass_is_told_from_one_that_lowering_needs() {
        type Compiler = fn(&dyn Fn(&str) -> bool) -> Showing;
        let cases: [(Compiler, &str); 6] = [
            (|runs| if runs("-jump") { Symptom } else { Cured }, "jump-threading"),
            (|runs| if runs("-instcombine") && runs("-sroa") { Symptom } else { Cured }, "instcombine"),
            (
                |runs| [[Unclear; 2], [Cured, Symptom]][usize::from(runs("-gvn"))][usize::from(runs("-jump"))],
                "jump-threading",
            ),
            (|runs| if runs("-gvn") { Symptom } else { Unclear }, "Lowering"),
            (|_| Symptom, "Lowering"),
            (|_| Cured, "NotShown"),
        ];
        for (compiler, expected) in cases {
            let run = |passes: &[&str]| {
                assert!(passes.contains(&"-dxilgen") && passes.contains(&"-hlsl-dxilemit"));
                Ok(compiler(&|name| passes.iter().any(|line| line.starts_with(name))))
            };
            for suspect in SUSPECTS {
                match search(DUMP, suspect, run).unwrap() {
                    Culprit::Pass { name, .. } => assert_eq!(name, expected),
                    other => assert_eq!(format!("{other:?}"), expected),
                }
            }
        }
    }
}
