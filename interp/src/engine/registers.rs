//! The register file of a batch of lanes. A slot holds 32 bits for each lane, side by side, so that an op is a loop
//! that vectorises. A 64-bit scalar takes two slots, low half first.

use std::cell::RefCell;

use wavecheck_ir::Scalar;

use super::Mask;
use super::shadow::{Cell, Shadow, Tags};

pub(super) type Slot = u32;

/// Always zero, and clean.
pub(super) const ZERO: Slot = 0;
/// The lanes in one chunk: a 512-bit vector.
pub(super) const CHUNK: usize = 16;
/// The most lanes in a batch, which is the widest wave.
pub(super) const MAX_LANES: usize = Mask::BITS as usize;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Chunk(pub [u32; CHUNK]);

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct ShadowChunk {
    pub tags: [u32; CHUNK],
    pub error: [f32; CHUNK],
    pub magnitude: [f32; CHUNK],
}

impl ShadowChunk {
    #[inline(always)]
    pub fn get(&self, i: usize) -> Shadow {
        Shadow { tags: Tags::from_bits_retain(self.tags[i]), error: self.error[i], magnitude: self.magnitude[i] }
    }

    #[inline(always)]
    pub fn set(&mut self, i: usize, shadow: Shadow) {
        (self.tags[i], self.error[i], self.magnitude[i]) = (shadow.tags.bits(), shadow.error, shadow.magnitude);
    }
}

/// The lanes of a mask, lowest first.
#[inline(always)]
pub(super) fn lanes(mask: Mask) -> impl Iterator<Item = usize> {
    let (mut rest, mut high, mut base) = (mask as u64, (mask >> 64) as u64, 0);
    std::iter::from_fn(move || {
        if rest == 0 {
            (rest, high, base) = (high, 0, 64);
        }
        let lane = (rest != 0).then(|| base + rest.trailing_zeros() as usize)?;
        rest &= rest - 1;
        Some(lane)
    })
}

/// The lowest `count` lanes.
pub(super) fn first_lanes(count: usize) -> Mask {
    Mask::MAX.checked_shr(MAX_LANES.saturating_sub(count) as u32).unwrap_or(0)
}

#[inline(always)]
pub(super) fn has_lane(mask: Mask, lane: usize) -> bool {
    (mask >> lane) & 1 != 0
}

#[inline(always)]
fn blend<T: Copy>(into: &mut [T; CHUNK], from: &[T; CHUNK], mask: u32) {
    for i in 0..CHUNK {
        into[i] = if mask & (1 << i) != 0 { from[i] } else { into[i] };
    }
}

#[inline(always)]
fn lanes_where(values: &[u32; CHUNK], test: impl Fn(u32) -> bool) -> Mask {
    (0..CHUNK).fold(0u32, |mask, i| mask | if test(values[i]) { 1 << i } else { 0 }).into()
}

#[derive(Default)]
pub(super) struct Registers {
    /// Chunks in each slot.
    pub chunks: usize,
    pub bits: Vec<Chunk>,
    /// Meaningful only for a slot that is dirty, and for [`ZERO`].
    pub shadows: Vec<ShadowChunk>,
    pub dirty: Vec<bool>,
}

/// Files bigger than this many chunks go back to the allocator.
const LARGEST_SPARE: usize = 1 << 16;

thread_local! {
    /// Fuzzing makes thousands of short runs a second, and fresh pages would cost more than the runs.
    static SPARE: RefCell<Vec<Registers>> = const { RefCell::new(Vec::new()) };
}

impl Registers {
    /// A file whose slots, but for [`ZERO`], hold anything: SSA writes a lane before it reads it.
    pub fn new(slots: usize, lane_count: usize) -> Self {
        let mut file = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        file.chunks = lane_count.div_ceil(CHUNK);
        let len = file.bits.len().max(slots * file.chunks);
        file.bits.resize(len, Chunk::default());
        file.shadows.resize(len, ShadowChunk::default());
        file.bits[..file.chunks].fill(Chunk::default());
        file.shadows[..file.chunks].fill(ShadowChunk::default());
        file.dirty.clear();
        file.dirty.resize(slots, false);
        file
    }

    pub fn recycle(self) {
        if self.bits.len() <= LARGEST_SPARE {
            SPARE.with_borrow_mut(|spare| spare.push(self));
        }
    }

    /// The index of a slot's first chunk.
    #[inline(always)]
    pub fn base(&self, slot: Slot) -> usize {
        slot as usize * self.chunks
    }

    /// The index of the first chunk of a slot's shadow.
    #[inline(always)]
    pub fn shadow_base(&self, slot: Slot) -> usize {
        if self.dirty[slot as usize] { self.base(slot) } else { 0 }
    }

    #[inline(always)]
    pub fn word(&self, slot: Slot, lane: usize) -> u32 {
        self.bits[self.base(slot) + lane / CHUNK].0[lane % CHUNK]
    }

    #[inline(always)]
    pub fn set_word(&mut self, slot: Slot, lane: usize, word: u32) {
        let at = self.base(slot) + lane / CHUNK;
        self.bits[at].0[lane % CHUNK] = word;
    }

    #[inline(always)]
    pub fn shadow(&self, slot: Slot, lane: usize) -> Shadow {
        if self.dirty[slot as usize] {
            self.shadows[self.base(slot) + lane / CHUNK].get(lane % CHUNK)
        } else {
            Shadow::CLEAN
        }
    }

    #[inline(always)]
    pub fn set_shadow(&mut self, slot: Slot, lane: usize, shadow: Shadow) {
        if self.dirty[slot as usize] || !shadow.tags.is_empty() {
            self.make_dirty(slot);
            let at = self.base(slot) + lane / CHUNK;
            self.shadows[at].set(lane % CHUNK, shadow);
        }
    }

    #[inline(always)]
    fn make_dirty(&mut self, slot: Slot) {
        if !std::mem::replace(&mut self.dirty[slot as usize], true) {
            let base = self.base(slot);
            self.shadows[base..base + self.chunks].fill(ShadowChunk::default());
        }
    }

    /// One slot of one lane.
    #[inline(always)]
    pub fn cell(&self, slot: Slot, lane: usize) -> Cell {
        Cell { bits: self.word(slot, lane).into(), shadow: self.shadow(slot, lane) }
    }

    #[inline(always)]
    pub fn set_cell(&mut self, slot: Slot, lane: usize, cell: Cell) {
        self.set_word(slot, lane, cell.bits as u32);
        self.set_shadow(slot, lane, cell.shadow);
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot, scalar: Scalar, lane: usize) -> Cell {
        let mut cell = self.cell(slot, lane);
        if scalar.bits() == 64 {
            let high = self.cell(slot + 1, lane);
            cell.bits |= high.bits << 32;
            cell.shadow.tags |= high.shadow.tags;
        }
        cell
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, scalar: Scalar, lane: usize, cell: Cell) {
        self.set_cell(slot, lane, cell);
        if scalar.bits() == 64 {
            self.set_cell(slot + 1, lane, Cell { bits: cell.bits >> 32, ..cell });
        }
    }

    /// Forgets the shadow of a result that is about to be written.
    #[inline(always)]
    pub fn clear(&mut self, slot: Slot, scalar: Scalar) {
        self.dirty[slot as usize] = false;
        if scalar.bits() == 64 {
            self.dirty[slot as usize + 1] = false;
        }
    }

    /// Gives every lane the same bits and tags.
    #[inline(always)]
    pub fn fill(&mut self, slot: Slot, word: u32, tags: Tags) {
        let chunks = self.base(slot)..self.base(slot + 1);
        self.bits[chunks.clone()].fill(Chunk([word; CHUNK]));
        self.dirty[slot as usize] = !tags.is_empty();
        if !tags.is_empty() {
            self.shadows[chunks].fill(ShadowChunk { tags: [tags.bits(); CHUNK], ..ShadowChunk::default() });
        }
    }

    #[inline(always)]
    pub fn lanes_where(&self, slot: Slot, test: impl Fn(u32) -> bool + Copy) -> Mask {
        let chunks = &self.bits[self.base(slot)..self.base(slot + 1)];
        chunks.iter().rev().fold(0, |mask, chunk| mask << CHUNK | lanes_where(&chunk.0, test))
    }

    /// The lanes of `among` in which a slot has any tag.
    #[inline(always)]
    pub fn tagged(&self, slot: Slot, among: Mask) -> Mask {
        if !self.dirty[slot as usize] {
            return 0;
        }
        let chunks = &self.shadows[self.base(slot)..self.base(slot + 1)];
        among & chunks.iter().rev().fold(0, |mask, chunk| mask << CHUNK | lanes_where(&chunk.tags, |tags| tags != 0))
    }

    /// Copies a slot, for the lanes of `wanted`; what the others get is of no use.
    #[inline(always)]
    pub fn copy(&mut self, to: Slot, from: Slot, wanted: Mask) {
        let (target, source) = (self.base(to), self.base(from));
        (0..self.chunks).for_each(|i| self.bits[target + i] = self.bits[source + i]);
        self.dirty[to as usize] = self.tagged(from, wanted) != 0;
        if self.dirty[to as usize] {
            (0..self.chunks).for_each(|i| self.shadows[target + i] = self.shadows[source + i]);
        }
    }

    /// Copies the lanes of `mask`, and keeps the others.
    #[inline(always)]
    pub fn merge(&mut self, to: Slot, from: Slot, mask: Mask) {
        let (target, source) = (self.base(to), self.base(from));
        for i in 0..self.chunks {
            let chunk = self.bits[source + i];
            blend(&mut self.bits[target + i].0, &chunk.0, (mask >> (i * CHUNK)) as u32);
        }
        if self.dirty[to as usize] || self.tagged(from, mask) != 0 {
            self.make_dirty(to);
            let source = self.shadow_base(from);
            for i in 0..self.chunks {
                let (chunk, mask) = (self.shadows[source + i], (mask >> (i * CHUNK)) as u32);
                let into = &mut self.shadows[target + i];
                blend(&mut into.tags, &chunk.tags, mask);
                blend(&mut into.error, &chunk.error, mask);
                blend(&mut into.magnitude, &chunk.magnitude, mask);
            }
        }
    }
}
