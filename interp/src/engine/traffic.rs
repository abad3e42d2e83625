//! The loads and stores that other threads are meant to notice, whether or not one does in this run.

use wavecheck_ir::Marks;

use super::StepIndex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// What the marks of one access ask for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Manner {
    /// A store marked available, or a load marked visible.
    pub marked: bool,
    pub is_volatile: bool,
}

impl Manner {
    pub const ATOMIC: Self = Self { marked: true, is_volatile: false };

    pub fn of(marks: Marks, direction: Direction) -> Self {
        let shares = if direction == Direction::Load { Marks::VISIBLE } else { Marks::AVAILABLE };
        Self { marked: marks.contains(shares), is_volatile: marks.contains(Marks::VOLATILE) }
    }
}

/// How one buffer or image was reached.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// Through a coherent resource.
    pub is_coherent: bool,
    /// The first step that had neither a coherent resource nor the mark that stands for one.
    pub private: Option<StepIndex>,
}

/// A run's accesses in one direction, but for those of helper lanes.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub volatile_bytes: u64,
    /// In the order of the inputs' buffers. Only a module that has coherence, or Vulkan's memory model, keeps it.
    pub sharing: Vec<Sharing>,
}

impl Traffic {
    pub(super) fn of_buffer(&mut self, buffer: usize) -> &mut Sharing {
        self.sharing.resize(self.sharing.len().max(buffer + 1), Sharing::default());
        &mut self.sharing[buffer]
    }
}
