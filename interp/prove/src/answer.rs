//! How an attempt at a proof ends.

use wavecheck_ir::Loc;
use wavecheck_oracle::Side;

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Proved,
    /// The caller has confirmed a counterexample.
    Refuted,
    Unproved(Unproved),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unproved {
    pub obstacle: Obstacle,
    pub place: Option<(Side, Loc)>,
}

/// Why there is no proof.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("the prover does not model {0}")]
    Unsupported(String),
    #[error("it ran out of time")]
    OutOfTime,
    #[error("the shader is too large to unroll for a whole group")]
    TooLarge,
    #[error("the solver failed: {0}")]
    Solver(String),
    #[error("the shader has undefined behaviour on every input")]
    Vacuous,
    /// The prover cannot rule it out, and the interpreter finds nothing wrong on its example.
    #[error("{0}")]
    Open(Concern),
    /// Everything else has been shown.
    #[error("{0}; it holds on all other inputs")]
    Beyond(Concern),
    #[error("{0} on other sizes of buffers or of the dispatch")]
    OtherSizes(Concern),
}

/// Something that must not happen on any input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Concern {
    #[strum(to_string = "an output may differ")]
    Value,
    #[strum(to_string = "an output may differ, since floats that are not precise were rewritten")]
    FastMath,
    #[strum(to_string = "the atomics, the fences, or the stores to images or to coherent or aliased memory may differ")]
    Events,
    #[strum(to_string = "a value that was marked precise may no longer be")]
    Precision,
    #[strum(to_string = "a system value is written that was not before")]
    NewOutput,
    #[strum(to_string = "there may be new undefined behaviour")]
    UndefinedBehaviour,
    #[strum(to_string = "a branch, an address or a divisor may depend on an undefined value or a race")]
    UndefinedChoice,
    #[strum(to_string = "a wave may use several resources without NonUniformResourceIndex")]
    Divergence,
    #[strum(to_string = "a loop may go round more than {0} times")]
    Loop(u32),
    #[strum(to_string = "an index may choose a descriptor that the pipeline does not bind")]
    Descriptor,
    #[strum(to_string = "part of a quad may take a sample that needs derivatives")]
    SplitQuad,
    #[strum(to_string = "atomics of two kinds may meet at one word")]
    Order,
}

impl Unproved {
    pub(crate) fn at(obstacle: Obstacle, side: Side, loc: Loc) -> Self {
        let has_place = loc.line != 0 && !matches!(obstacle, Obstacle::OutOfTime | Obstacle::TooLarge);
        Self { obstacle, place: has_place.then_some((side, loc)) }
    }
}

impl From<Obstacle> for Unproved {
    fn from(obstacle: Obstacle) -> Self {
        Self { obstacle, place: None }
    }
}
