//! The register file of a batch of lanes. A slot holds 32 bits for each lane, side by side, so that an op is a loop
//! that vectorises. A 64-bit scalar takes two slots, low half first.

use std::cell::{Cell as Shared, RefCell};

use wavecheck_ir::Scalar;

use super::Mask;
use super::shadow::{Cell, Shadow, Tags};
use super::vectors::{CHUNK, blend, gather_mask};

pub(super) type Slot = u32;

/// Always zero, and clean.
pub(super) const ZERO: Slot = 0;
/// The most lanes in a batch, which is the widest wave.
pub(super) const MAX_LANES: usize = Mask::BITS as usize;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Chunk(pub [u32; CHUNK]);

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct ShadowChunk {
    pub tags: [u32; CHUNK],
    /// The bits of floats, so that all three blend alike.
    error: [u32; CHUNK],
    magnitude: [u32; CHUNK],
}

impl ShadowChunk {
    #[inline(always)]
    pub fn get(&self, i: usize) -> Shadow {
        let (error, magnitude) = (f32::from_bits(self.error[i]), f32::from_bits(self.magnitude[i]));
        Shadow { tags: Tags::from_bits_retain(self.tags[i]), error, magnitude }
    }

    #[inline(always)]
    pub fn set(&mut self, i: usize, shadow: Shadow) {
        (self.tags[i], self.error[i], self.magnitude[i]) =
            (shadow.tags.bits(), shadow.error.to_bits(), shadow.magnitude.to_bits());
    }

    #[inline(always)]
    fn blended(&self, new: &Self, mask: u16) -> Self {
        Self {
            tags: blend(self.tags, new.tags, mask),
            error: blend(self.error, new.error, mask),
            magnitude: blend(self.magnitude, new.magnitude, mask),
        }
    }
}

/// The lanes that a mask has in one chunk.
#[inline(always)]
pub(super) fn in_chunk(mask: Mask, chunk: usize) -> u16 {
    (mask >> (chunk * CHUNK)) as u16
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

/// The lanes of every quad that has one of these.
pub(super) fn whole_quads(some: Mask) -> Mask {
    const FIRST_OF_EACH: Mask = Mask::MAX / 15;
    ((some | some >> 1 | some >> 2 | some >> 3) & FIRST_OF_EACH) * 15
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
pub(super) fn lanes_where(values: &[u32; CHUNK], test: impl Fn(u32) -> bool) -> Mask {
    let mut passed = [0; CHUNK];
    for i in 0..CHUNK {
        passed[i] = u8::from(test(values[i])).wrapping_neg();
    }
    gather_mask(passed)
}

/// The `len` chunks from each of `starts`, which may be the same ones.
#[inline(always)]
pub(super) fn windows<T, const N: usize>(all: &mut [T], starts: [usize; N], len: usize) -> [&[Shared<T>]; N] {
    let all = Shared::from_mut(all).as_slice_of_cells();
    let mut windows = [all; N];
    for i in 0..N {
        windows[i] = &all[starts[i]..starts[i] + len];
    }
    windows
}

#[derive(Clone, Default)]
pub(super) struct Registers {
    /// Chunks in each slot: 1, 2, 4 or 8.
    pub chunks: usize,
    /// The lanes that have a thread.
    pub present: Mask,
    pub bits: Vec<Chunk>,
    /// Meaningful only for a slot that is dirty, and for [`ZERO`].
    pub shadows: Vec<ShadowChunk>,
    pub dirty: Vec<bool>,
}

/// Files bigger than this many chunks go back to the allocator.
const LARGEST_SPARE: usize = 1 << 20;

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
    pub fn set_words(&mut self, slot: Slot, among: Mask, word: u32) {
        let base = self.base(slot);
        for (i, chunk) in self.bits[base..base + self.chunks].iter_mut().enumerate() {
            chunk.0 = blend(chunk.0, [word; CHUNK], (among >> (i * CHUNK)) as u16);
        }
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

    /// As [`Registers::get`], without the shadow.
    #[inline(always)]
    pub fn bits_of(&self, slot: Slot, scalar: Scalar, lane: usize) -> u64 {
        let high = if scalar.bits() == 64 && slot != ZERO { self.word(slot + 1, lane) } else { 0 };
        u64::from(high) << 32 | u64::from(self.word(slot, lane))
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
        let mut mask = 0;
        for chunk in self.bits[self.base(slot)..self.base(slot) + self.chunks].iter().rev() {
            mask = mask << CHUNK | lanes_where(&chunk.0, test);
        }
        mask
    }

    /// The lanes of `among` in which a slot has any tag.
    #[inline(always)]
    pub fn tagged(&self, slot: Slot, among: Mask) -> Mask {
        if !self.dirty[slot as usize] {
            return 0;
        }
        let mut mask = 0;
        for chunk in self.shadows[self.base(slot)..self.base(slot) + self.chunks].iter().rev() {
            mask = mask << CHUNK | lanes_where(&chunk.tags, |tags| tags != 0);
        }
        among & mask
    }

    /// Whether the lanes of `among` have the same bits and the same shadow in a slot.
    #[inline(always)]
    pub fn is_uniform(&self, slot: Slot, among: Mask) -> bool {
        let Some(first) = lanes(among).next() else { return true };
        let word = self.word(slot, first);
        let mut others = self.lanes_where(slot, |other| other != word);
        if among & others == 0 && self.dirty[slot as usize] {
            let (chunks, at) = (&self.shadows[self.base(slot)..][..self.chunks], first % CHUNK);
            let own = &chunks[first / CHUNK];
            for (i, chunk) in chunks.iter().enumerate() {
                let differing = lanes_where(&chunk.tags, |tags| tags != own.tags[at])
                    | lanes_where(&chunk.error, |error| error != own.error[at])
                    | lanes_where(&chunk.magnitude, |magnitude| magnitude != own.magnitude[at]);
                others |= differing << (i * CHUNK);
            }
        }
        among & others == 0
    }

    /// One chunk of a slot.
    #[inline(always)]
    pub fn chunk(&self, slot: Slot, chunk: usize) -> (Chunk, ShadowChunk) {
        (self.bits[self.base(slot) + chunk], self.shadows[self.shadow_base(slot) + chunk])
    }

    /// Writes the `wanted` lanes of one chunk of a slot.
    #[inline(always)]
    pub fn set_chunk(&mut self, slot: Slot, chunk: usize, wanted: u16, (bits, shadows): &(Chunk, ShadowChunk)) {
        let at = self.base(slot) + chunk;
        self.bits[at].0 = blend(self.bits[at].0, bits.0, wanted);
        if self.dirty[slot as usize] || lanes_where(&shadows.tags, |tags| tags != 0) as u16 & wanted != 0 {
            self.make_dirty(slot);
            self.shadows[at] = self.shadows[at].blended(shadows, wanted);
        }
    }

    /// As [`Shadow::chosen_by`], for the lanes of `among`.
    #[inline(always)]
    pub fn spoil(&mut self, slot: Slot, among: Mask, choice: Tags) {
        let (kept, base) = (Shadow::of(Tags::all()).chosen_by(choice).tags.bits(), self.base(slot));
        self.make_dirty(slot);
        for (i, chunk) in self.shadows[base..base + self.chunks].iter_mut().enumerate() {
            chunk.tags =
                blend(chunk.tags, chunk.tags.map(|tags| tags & kept | choice.bits()), (among >> (i * CHUNK)) as u16);
        }
    }

    /// Copies a slot, for the lanes of `wanted`; what the others get is of no use.
    #[inline(always)]
    pub fn copy(&mut self, to: Slot, from: Slot, wanted: Mask) {
        let (starts, chunks) = ([self.base(to), self.base(from)], self.chunks);
        let [target, source] = windows(&mut self.bits, starts, chunks);
        for i in 0..chunks {
            target[i].set(source[i].get());
        }
        self.dirty[to as usize] = self.tagged(from, wanted) != 0;
        if self.dirty[to as usize] {
            let [target, source] = windows(&mut self.shadows, starts, chunks);
            for i in 0..chunks {
                target[i].set(source[i].get());
            }
        }
    }

    /// Copies the lanes of `mask`, and keeps the others.
    #[inline(always)]
    pub fn merge(&mut self, to: Slot, from: Slot, mask: Mask) {
        if mask == self.present {
            return self.copy(to, from, mask);
        }
        let (starts, chunks) = ([self.base(to), self.base(from)], self.chunks);
        let ([target, source], mut rest) = (windows(&mut self.bits, starts, chunks), mask);
        for i in 0..chunks {
            target[i].set(Chunk(blend(target[i].get().0, source[i].get().0, rest as u16)));
            rest >>= CHUNK;
        }
        if self.dirty[to as usize] | self.dirty[from as usize] {
            self.merge_shadows(to, from, mask);
        }
    }

    #[inline(always)]
    fn merge_shadows(&mut self, to: Slot, from: Slot, mask: Mask) {
        // A slot goes clean once its last tagged lane is overwritten, so that a variable's first contents cost nothing later.
        if self.tagged(from, mask) == 0 && self.tagged(to, self.present & !mask) == 0 {
            self.dirty[to as usize] = false;
            return;
        }
        self.make_dirty(to);
        let (starts, chunks) = ([self.base(to), self.shadow_base(from)], self.chunks);
        let ([target, source], mut rest) = (windows(&mut self.shadows, starts, chunks), mask);
        for i in 0..chunks {
            target[i].set(target[i].get().blended(&source[i].get(), rest as u16));
            rest >>= CHUNK;
        }
    }
}
