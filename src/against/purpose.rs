//! The random choices of a seed.

use wavecheck_smith::seed_bytes;

/// The choices of one seed for one purpose. Each purpose has its own bytes, so that none hangs on another.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Generator = 1,
    Mutation,
    Passes,
    Steering,
    Spellings,
}

impl Purpose {
    /// Random bytes that depend on nothing but the seed.
    pub fn bytes(self, seed: u64) -> Vec<u8> {
        seed_bytes(seed ^ ((self as u64) << 60))
    }
}
