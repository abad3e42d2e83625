//! What is known about one unit of shared memory: who touched it last, and how.

use wavecheck_ir::{AtomicOp, Scalar};

use super::order::{Accessor, Stamp};
use super::shadow::{Cell, Shadow, Tags};
use super::watch::StepIndex;

/// The kinds of write since a word was last ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Writes {
    #[default]
    Plain,
    /// Of one kind whose order does not change the final value.
    Commuting(AtomicOp),
    Atomic,
}

/// For how long atomics have only read a word. They stand as its writer all the same, but race with no load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Unchanged {
    #[default]
    No,
    SinceBarrier,
    SinceLaunch,
}

/// The step that wrote a scalar, and which of that step's scalars it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Writer(u32);

impl Writer {
    /// The scalars of a wider store share their numbers.
    const PARTS: u32 = 64;

    pub(super) fn new(step: StepIndex, part: usize) -> Self {
        Self(step * Self::PARTS + part as u32 % Self::PARTS)
    }

    pub fn step(self) -> StepIndex {
        self.0 / Self::PARTS
    }

    pub fn part(self) -> u32 {
        self.0 % Self::PARTS
    }
}

/// The record of one unit of memory.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Word {
    pub shadow: Shadow,
    pub writer: Stamp,
    pub reader: Stamp,
    pub place: Writer,
    pub writes: Writes,
    pub unchanged: Unchanged,
    pub available: bool,
    /// A fence for the whole device has followed the store.
    pub released: bool,
    /// An atomic has returned its value as if no other thread could have come first.
    pub observed: bool,
}

impl Word {
    /// Whether a load races with nothing, though it conflicts with the writer.
    pub fn is_settled(&self, by: Accessor) -> bool {
        match self.unchanged {
            // Several stores of the same bits race with nothing.
            Unchanged::No => self.writer.is_several() && self.writes == Writes::Plain,
            Unchanged::SinceBarrier => !by.is_other_group(self.writer),
            Unchanged::SinceLaunch => true,
        }
    }

    pub fn note_atomic(&mut self, only_reads: bool, by: Accessor) {
        self.unchanged = match self.unchanged {
            _ if !only_reads => Unchanged::No,
            Unchanged::No if self.writer.epoch == 0 => Unchanged::SinceLaunch,
            Unchanged::No if !by.is_unordered(self.writer) => Unchanged::SinceBarrier,
            Unchanged::SinceBarrier if by.is_other_group(self.writer) => Unchanged::No,
            unchanged => unchanged,
        };
    }

    pub fn note_reader(&mut self, by: Accessor) {
        let is_shared = by.conflicts(self.reader) && !by.follows_group(self.reader);
        self.reader = if is_shared { by.joined(self.reader) } else { by.stamp() };
    }
}

/// Stores over another thread's write that nothing orders this one with.
#[cold]
pub(super) fn overwrite_unordered(word: &mut Word, old: Cell, new: Cell, size: usize, by: Accessor) -> Tags {
    let mut merged = old.shadow.either(new.shadow);
    let float = [Scalar::F16, Scalar::F32, Scalar::F64].into_iter().find(|scalar| scalar.bytes() as usize == size);
    let gap = float.map_or(f64::NAN, |float| (float.float_value(old.bits) - float.float_value(new.bits)).abs());
    let is_close = merged.has_open_bits() && gap <= f64::from(old.shadow.error + new.shadow.error);
    let is_benign = word.writes == Writes::Plain && (old.bits == new.bits || is_close);
    if is_close {
        merged.error += gap as f32;
    }
    let spoiled = by.clash(word.writer).when(!is_benign && !merged.tags.intersects(Tags::UNKNOWN));
    word.shadow = Shadow { tags: merged.tags | spoiled, ..merged };
    word.writer = by.joined(word.writer);
    spoiled
}
