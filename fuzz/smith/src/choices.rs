//! Turns bytes into decisions, so that a small change to the bytes is a small change to the program.
//!
//! The bytes are cut into records of one size, and each statement decides from a record of its
//! own. However many decisions a statement takes, the next one still starts at the same byte.

use arbitrary::Unstructured;

/// How many bytes each statement decides from.
pub const RECORD_BYTES: usize = 32;
/// More records than the largest program uses.
const SEED_BYTES: usize = 256 * RECORD_BYTES;

/// The generator input for `seed`: the same on every platform and in every release.
pub fn seed_bytes(seed: u64) -> Vec<u8> {
    let mut state = SplitMix(SplitMix(seed).next());
    (0..SEED_BYTES / 8).flat_map(|_| state.next().to_le_bytes()).collect()
}

/// SplitMix64, spelled out because saved seeds must outlive any dependency's choice of algorithm.
#[derive(Clone, Default)]
struct SplitMix(u64);

impl SplitMix {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }
}

/// The decisions of one statement: its own bytes first, then a stream seeded by them.
#[derive(Clone, Default)]
pub(crate) struct Record {
    bytes: [u8; RECORD_BYTES],
    used: usize,
    overflow: SplitMix,
}

/// A source of decisions that never fails.
pub(crate) struct Choices<'a, 'data> {
    input: &'a mut Unstructured<'data>,
    record: Record,
    last_constant: u64,
}

impl<'a, 'data> Choices<'a, 'data> {
    pub fn new(input: &'a mut Unstructured<'data>) -> Self {
        let mut choices = Self { input, record: Record::default(), last_constant: 2 };
        choices.open();
        choices
    }

    pub fn is_exhausted(&self) -> bool {
        self.input.is_empty()
    }

    /// Moves to the next record, and returns the current one for [`Self::resume`].
    pub fn open(&mut self) -> Record {
        let mut bytes = [0; RECORD_BYTES];
        self.input.fill_buffer(&mut bytes).expect("a short input is padded with zeros");
        let seed = bytes.iter().fold(0, |hash: u64, &b| hash.wrapping_mul(257).wrapping_add(b.into()));
        std::mem::replace(&mut self.record, Record { bytes, used: 0, overflow: SplitMix(seed) })
    }

    /// Goes on with `record`, and returns the current one.
    pub fn resume(&mut self, record: Record) -> Record {
        std::mem::replace(&mut self.record, record)
    }

    /// Two records that differ in one early byte, so that what is written from them is nearly the same.
    pub fn twins(&mut self) -> [Record; 2] {
        let mut overflow = SplitMix(self.bits());
        let first = Record { bytes: std::array::from_fn(|_| overflow.next() as u8), used: 0, overflow };
        let mut second = first.clone();
        second.bytes[self.below(RECORD_BYTES / 2)] = self.byte();
        [first, second]
    }

    fn byte(&mut self) -> u8 {
        let record = &mut self.record;
        record.used += 1;
        record.bytes.get(record.used - 1).copied().unwrap_or_else(|| record.overflow.next() as u8)
    }

    pub fn bits(&mut self) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|_| self.byte()))
    }

    /// A number in `0..limit`, or 0 when that is empty.
    pub fn below(&mut self, limit: usize) -> usize {
        if limit <= 32 {
            (usize::from(self.byte()) * limit) >> 8
        } else {
            ((u64::from(u16::from_be_bytes([self.byte(), self.byte()])) * limit as u64) >> 16) as usize
        }
    }

    /// A number in `low..=high`.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below((high - low + 1) as usize) as u32
    }

    /// True `chance` times in a hundred, and false for a zero byte.
    pub fn percent(&mut self, chance: u32) -> bool {
        u32::from(!self.byte()) * 100 < chance * 256
    }

    /// One of `items`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of `items`, if there is any.
    pub fn any<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).cloned()
    }

    /// One of `items`, most often one of the last few, so that computations chain.
    pub fn recent<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        let window = if self.percent(55) { items.len().min(3) } else { items.len() };
        self.any(&items[items.len() - window..])
    }

    /// The bits of a constant: small, on an edge of the type, or akin to the one before it.
    pub fn pattern(&mut self, bits: u32) -> u64 {
        let (last, top) = (self.last_constant, 1u64 << (bits - 1));
        let power = 1u64 << self.below(bits as usize);
        let width = u64::from(bits);
        self.last_constant = match self.below(20) {
            0..=5 => self.pick(&[1, 0, 2, 3, 4, 5, 7, 8, 1, 2]),
            6..=10 => last,
            11 => self.pick(&[last.wrapping_add(1), last.wrapping_sub(1), !last, last.wrapping_neg()]),
            12 | 13 => self.pick(&[power, power - 1, 16, 64, 255]),
            14 | 15 => self.pick(&[u64::MAX, u64::MAX, top, top - 1, top + 1, u64::MAX - 1]),
            16 => self.pick(&[width - 1, width, width + 1, 0xffff, 0xffff_ffff]),
            17 => (self.below(16) as u64).wrapping_neg(),
            18 => self.below(100) as u64,
            _ => self.bits(),
        };
        self.last_constant
    }

    /// The position of one of `weights`, in proportion to it; `None` when all are zero.
    pub fn weighted(&mut self, weights: impl Iterator<Item = u32> + Clone) -> Option<usize> {
        let mut left = self.below(weights.clone().sum::<u32>() as usize) as u32;
        weights.into_iter().position(|weight| {
            let hit = left < weight;
            left = left.wrapping_sub(weight);
            hit
        })
    }
}
