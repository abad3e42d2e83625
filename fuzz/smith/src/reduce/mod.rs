//! Shrinks a program while a predicate, which the caller supplies, still holds.
//!
//! The predicate decides what "the same bug" is, and must turn down a candidate that does not
//! compile or that has gained undefined behaviour.

mod calls;
mod fields;
mod hlsl;
mod ir;

use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use rustc_hash::FxHashSet;

pub use hlsl::reduce_hlsl;
pub use ir::reduce_ir;

/// Why there is nothing to reduce.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReduceError {
    /// The predicate turned down the program as it was given.
    #[error("the finding does not reproduce")]
    NotInteresting,
}

/// A program that can be made smaller in steps.
trait Reducible: Sized {
    type Edit;

    /// Every accepted edit makes this less, which is why reduction ends.
    fn size(&self) -> [usize; 3];

    /// The program after `edit`, unless that is plainly malformed.
    fn apply(&self, edit: &Self::Edit) -> Option<Self>;
}

/// Applies the strategies in turn until none helps or time is up. Each lists the edits of one kind,
/// the most promising first. `holds` gets each candidate, and its text, once at most.
fn shrink<P: Reducible + ToString>(
    mut best: P,
    strategies: &[impl Fn(&P) -> Vec<P::Edit>],
    deadline: Instant,
    mut holds: impl FnMut(&P, &str) -> bool,
) -> P {
    let (hasher, mut tried) = (RandomState::new(), FxHashSet::default());
    loop {
        let before = best.size();
        for strategy in strategies {
            let (mut edits, mut size, mut next) = (strategy(&best), best.size(), 0);
            while let Some(edit) = edits.get(next) {
                if Instant::now() >= deadline {
                    return best;
                }
                let accepted = best.apply(edit).filter(|candidate| candidate.size() < size).filter(|candidate| {
                    let text = candidate.to_string();
                    tried.insert(hasher.hash_one(&text)) && holds(candidate, &text)
                });
                match accepted {
                    // The edits before this one mostly keep their places, and have been tried.
                    Some(smaller) => (edits, size, best) = (strategy(&smaller), smaller.size(), smaller),
                    None => next += 1,
                }
            }
        }
        if best.size() == before {
            return best;
        }
    }
}

/// Runs of `0..len` to delete, from the end backwards: halves, then quarters and so on, down to
/// runs of `shortest`.
fn runs(len: usize, shortest: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    let lengths = std::iter::successors(Some(len.div_ceil(2)), |&run| (run > 1).then(|| run.div_ceil(2)));
    let lengths = lengths.take_while(move |&run| run >= shortest.max(1));
    lengths.flat_map(move |run| (1..=len).rev().step_by(run).map(move |end| end.saturating_sub(run)..end))
}
