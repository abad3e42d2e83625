//! The IR lines that a pass changed.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag, DiffOp};
use wavecheck_ir::{Module, Style};

/// Unchanged lines kept on either side of a change.
const CONTEXT: usize = 3;
/// Lines kept in all.
const LINE_LIMIT: usize = 600;
/// Lines that may differ only in their numbers before the two sides count as numbered apart.
const RENAMED_USES: usize = 8;
/// After this the diff settles for a coarser answer.
const PATIENCE: Duration = Duration::from_secs(1);

/// One line of a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Only before.
    Removed(String),
    /// Only after.
    Added(String),
    /// On both sides.
    Same(String),
    /// Lines left out.
    Gap,
}

/// The difference between two modules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// The changed lines, with some around them.
    pub lines: Vec<Change>,
    /// The ops that were added, removed or moved.
    pub ops: BTreeSet<String>,
}

/// A line without its indentation and the numbers of its values and labels.
fn shape(line: &str) -> String {
    let mut in_number = false;
    let keep = |&c: &char| {
        let dropped = in_number && c.is_ascii_digit();
        in_number = dropped || c == '%' || c == '^';
        !dropped
    };
    line.trim_start().chars().filter(keep).collect()
}

/// The op of a line in a function's body.
fn op_name(line: &str) -> Option<&str> {
    let code = line.strip_prefix(' ')?.trim_start();
    let op = if code.starts_with('%') { code.split_once(" = ")?.1 } else { code };
    op.split(' ').next().filter(|name| name.starts_with(char::is_alphabetic))
}

fn diff(before: &[&str], after: &[&str], key: fn(&str) -> String) -> Vec<DiffOp> {
    let [before, after] = [before, after].map(|lines| lines.iter().copied().map(key).collect::<Vec<_>>());
    similar::capture_diff_slices_deadline(Algorithm::Patience, &before, &after, Some(Instant::now() + PATIENCE))
}

impl Changes {
    pub(crate) fn between(before: &Module, after: &Module) -> Self {
        let texts = [before, after].map(|module| module.display(Style::Stable).to_string());
        Self::of_texts(&texts[0], &texts[1])
    }

    fn of_texts(before: &str, after: &str) -> Self {
        let [before, after] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
        let changed = |diff: &[DiffOp]| -> Vec<&str> {
            let changes = diff.iter().flat_map(|op| op.iter_changes(&before, &after));
            changes.filter(|change| change.tag() != ChangeTag::Equal).map(|change| change.value()).collect()
        };
        let (by_shape, exact) = (diff(&before, &after, shape), diff(&before, &after, |line| line.trim_start().into()));
        let (reshaped, reworded) = (changed(&by_shape), changed(&exact));
        let ops = if reshaped.is_empty() { &reworded } else { &reshaped }
            .iter()
            .filter_map(|line| op_name(line))
            .map(Into::into)
            .collect();
        // Where values were renumbered, an exact diff shows nearly every line.
        let renumbered = !reshaped.is_empty() && reworded.len() > 3 * reshaped.len() + RENAMED_USES;
        let shown = if renumbered { by_shape } else { exact };
        let mut lines = Vec::new();
        for hunk in similar::group_diff_ops(shown, CONTEXT) {
            lines.extend((!lines.is_empty()).then_some(Change::Gap));
            lines.extend(hunk.iter().flat_map(|op| op.iter_changes(&before, &after)).map(
                |change| match change.tag() {
                    ChangeTag::Delete => Change::Removed(change.value().into()),
                    ChangeTag::Insert => Change::Added(change.value().into()),
                    ChangeTag::Equal => Change::Same(change.new_index().map_or("", |line| after[line]).into()),
                },
            ));
        }
        if lines.len() > LINE_LIMIT {
            lines.truncate(LINE_LIMIT);
            lines.push(Change::Gap);
        }
        Self { lines, ops }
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
        let changes = Changes::of_texts(&before, &after);
        let changed: Vec<_> = changes.lines.iter().filter(|line| !matches!(line, Change::Same(_))).collect();
        assert_eq!(changed, [&Change::Added("  %1: i32 = ineg %0".into())]);
        assert_eq!(Vec::from_iter(changes.ops), ["ineg"]);
    }
}
