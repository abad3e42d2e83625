//! The orders that a device is free to choose.

/// An order for any number of things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Forward,
    Reversed,
    Shuffled {
        seed: u32,
    },
}

impl Order {
    /// Which of `count` things has this turn.
    pub fn at(self, turn: u32, count: u32) -> u32 {
        match self {
            Self::Forward => turn,
            Self::Reversed => count - 1 - turn,
            Self::Shuffled { seed } => {
                // A stride that shares no factor with the count comes to everything once.
                const PRIMES: [u64; 3] = [2_654_435_761, 3_266_489_917, 2_246_822_519];
                let stride = PRIMES[seed as usize % PRIMES.len()];
                let start = u64::from(count / 2) + u64::from(seed);
                ((u64::from(turn) * stride + start) % u64::from(count)) as u32
            }
        }
    }
}

/// Whose turn comes first. Whoever then waits in a loop for the others yields to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Schedule {
    /// Of the groups of a compute shader, and of the primitives that a ray meets.
    pub order: Order,
    /// The waves of a compute shader's group run one by one, and not in step.
    pub waves: Option<Order>,
}
