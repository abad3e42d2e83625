//! What the decoder knows about the contents of variables.
//!
//! A sample reads its coordinate from the inactive lanes of its quad, so it matters which lanes hold a value. Reading
//! a variable does not compute anything: the value is held by the lanes that computed it, or at least by those that
//! were active once the last store was behind them.

use rustc_hash::FxHashMap;

use crate::engine::registers::Slot;
use crate::engine::steps::{Pc, Segment};

/// A store, at a step of a segment.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(pub Pc, pub Segment);

pub(super) enum Content {
    /// The very value in this slot.
    Same(Slot),
    /// A value that the lanes of this segment hold.
    Since(Segment),
}

#[derive(Default)]
pub(super) struct Contents {
    /// The segments that every lane here has run, in order.
    pub passed: Vec<Segment>,
    /// Where those of the innermost loop start in `passed`. Stores later in a loop have not been seen yet.
    pub loop_start: usize,
    stored: FxHashMap<Slot, (Moment, Slot)>,
    /// The last store with a run-time address, by the variable's first slot; `None` is any variable.
    clobbered: FxHashMap<Option<Slot>, Moment>,
}

impl Contents {
    pub fn store(&mut self, first_cell: Slot, values: &[Slot], at: Moment) {
        self.stored.extend((first_cell..).zip(values.iter().map(|&value| (at, value))));
    }

    pub fn clobber(&mut self, variable: Option<Slot>, at: Moment) {
        self.clobbered.insert(variable, at);
    }

    pub fn load(&self, variable: Slot, cell: Slot) -> Content {
        let clobbered = [None, Some(variable)].iter().filter_map(|key| self.clobbered.get(key).copied()).max();
        let stored = self.stored.get(&cell).copied().filter(|stored| Some(stored.0) > clobbered);
        let Moment(_, segment) = stored.map(|stored| stored.0).or(clobbered).unwrap_or_default();
        let passed = &self.passed[self.loop_start..];
        let since = passed[passed.partition_point(|&earlier| earlier < segment).min(passed.len() - 1)];
        match stored {
            Some((_, value)) if since == segment => Content::Same(value),
            _ => Content::Since(since),
        }
    }
}
