//! The IR lines that a pass changed.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag, DiffOp};
use wavecheck_ir::{Module, Style};

/// Unchanged lines kept on either side of a change.
const CONTEXT: usize = 3;
/// Lines kept in all.
const LINE_LIMIT: usize = 600;
/// A finer diff is shown unless it has this many lines more than three times a coarser one.
const SLACK: usize = 8;
/// After this the diff settles for a coarser answer.
const PATIENCE: Duration = Duration::from_millis(100);

/// One line of a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Only before.
    Removed(String),
    /// Only after.
    Added(String),
    /// On both sides, where its numbers or its depth may differ.
    Same([String; 2]),
    /// Lines left out.
    Gap,
}

/// The difference between two modules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// The changed lines, with some around them.
    pub lines: Vec<Change>,
    /// The ops that were added, removed or moved. Those with effects go by a class, such as `read` or `control`.
    /// Where no pass is to blame, the features of the language that the shader uses. On a device, all of its ops.
    pub ops: BTreeSet<String>,
    /// The two modules come from different languages, so that most of their lines differ whatever they compute.
    #[serde(default, rename = "translation")]
    pub is_translation: bool,
}

/// A line without the numbers of its values and labels.
fn shape(line: &str) -> String {
    let mut in_number = false;
    let keep = |&c: &char| {
        let dropped = in_number && c.is_ascii_digit();
        in_number = dropped || c == '%' || c == '^';
        !dropped
    };
    line.chars().filter(keep).collect()
}

/// The edits from one text to another, and the lines that they add or remove.
struct Diff<'a> {
    edits: Vec<DiffOp>,
    changed: Vec<&'a str>,
}

impl<'a> Diff<'a> {
    /// Lines are equal when their keys are.
    fn new(before: &[&'a str], after: &[&'a str], key: impl Fn(&str) -> String) -> Self {
        // Numbers compare far faster than text.
        let mut numbers = HashMap::new();
        let mut number = |line: &&str| {
            let next = numbers.len();
            *numbers.entry(key(line)).or_insert(next)
        };
        let [old, new] = [before, after].map(|lines| lines.iter().map(&mut number).collect::<Vec<_>>());
        let edits =
            similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(Instant::now() + PATIENCE));
        let changes = edits.iter().flat_map(|edit| edit.iter_changes(before, after));
        Self {
            changed: changes.filter(|change| change.tag() != ChangeTag::Equal).map(|change| change.value()).collect(),
            edits,
        }
    }

    /// Whether most of its lines only say that code was renumbered or nested anew.
    fn is_noisier_than(&self, coarser: &Self) -> bool {
        !coarser.changed.is_empty() && self.changed.len() > 3 * coarser.changed.len() + SLACK
    }
}

impl Changes {
    pub(crate) fn between(before: &Module, after: &Module) -> Self {
        let texts = [before, after].map(|module| module.display(Style::Stable).to_string());
        Self {
            lines: Self::lines(&texts[0], &texts[1]),
            ops: super::ops::touched(before, after),
            is_translation: before.target.language != after.target.language,
        }
    }

    /// For a subject that runs a module and gives no code back, so that any of its ops may be the wrong one.
    pub(crate) fn of_a_run(module: &Module) -> Self {
        Self { ops: super::ops::all(module), ..Self::default() }
    }

    fn lines(before: &str, after: &str) -> Vec<Change> {
        let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
        let (nested, flat) =
            (Diff::new(&before, &after, shape), Diff::new(&before, &after, |line| shape(line.trim_start())));
        let keeps_depth = !nested.is_noisier_than(&flat);
        let shapes = if keeps_depth { nested } else { flat };
        let exact = Diff::new(&before, &after, |line| if keeps_depth { line } else { line.trim_start() }.into());
        let shown = if exact.is_noisier_than(&shapes) { shapes.edits } else { exact.edits };
        let mut lines = Vec::new();
        for hunk in similar::group_diff_ops(shown, CONTEXT) {
            lines.extend((!lines.is_empty()).then_some(Change::Gap));
            lines.extend(hunk.iter().flat_map(|op| op.iter_changes(&before, &after)).map(
                |change| match change.tag() {
                    ChangeTag::Delete => Change::Removed(change.value().into()),
                    ChangeTag::Insert => Change::Added(change.value().into()),
                    ChangeTag::Equal => Change::Same(
                        [change.value(), change.new_index().map_or("", |line| after[line])].map(Into::into),
                    ),
                },
            ));
        }
        if lines.len() > LINE_LIMIT {
            lines.truncate(LINE_LIMIT);
            lines.push(Change::Gap);
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renumbered_lines_are_not_changes() {
        let chain = |from: u32| {
            String::from_iter((from..from + 20).map(|at| format!("  %{}: i32 = op{} %{at}\n", at + 1, at - from)))
        };
        let (before, after) = (chain(0), format!("  %1: i32 = ineg %0\n{}", chain(1)));
        let changes = Changes::lines(&before, &after);
        let changed: Vec<_> = changes.iter().filter(|line| !matches!(line, Change::Same(_))).collect();
        assert_eq!(changed, [&Change::Added("  %1: i32 = ineg %0".into())]);
    }
}
