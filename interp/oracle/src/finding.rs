//! What the oracle can hold against a compiler.

use wavecheck_interp::engine::Mask;
use wavecheck_ir::Loc;

/// What sort of thing a compiler broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// Another defined output, or another side effect.
    Value,
    /// Another result because an op ran with other lanes, or a barrier diverged.
    Convergence,
    /// A precise result has other bits, or is left free to.
    Precision,
    /// A second call site of an op that may have one, or a breach of its dominance rule.
    Duplication,
    /// New undefined behaviour, a new race, or an undefined output.
    Undefined,
    /// It does not finish on far more fuel.
    Termination,
    /// A lost mark, or shader flags that the code contradicts.
    Contract,
    /// It fails the verifier, or an outside validator.
    Invalid,
    /// The pass panicked or hung.
    Crash,
}

/// An op that ran with other lanes than before.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneChange {
    pub op: String,
    /// In `after`.
    pub loc: Loc,
    /// In `before`.
    pub source: Loc,
    pub before: Mask,
    pub after: Mask,
}

/// Which module a source place belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Before,
    After,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: Kind,
    pub message: String,
    /// The index of the case that shows it; `None` if the code alone does.
    pub case: Option<usize>,
    /// Counted over the whole launch, group after group.
    pub thread: Option<u32>,
    pub lane: Option<u32>,
    pub place: Option<(Side, Loc)>,
    /// Before and after.
    pub values: Option<[String; 2]>,
    pub lanes: Option<LaneChange>,
    /// The lanes of the thread's wave whose outputs differ.
    pub differing: Mask,
    /// The ops that led to the two values.
    pub trails: [Vec<crate::Computation>; 2],
    /// The memory that holds them, if it is no stage output.
    pub memory: Option<usize>,
}

impl Finding {
    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        let (case, thread, lane, place, values, lanes, differing, trails, memory) = Default::default();
        Self { kind, message: message.into(), case, thread, lane, place, values, lanes, differing, trails, memory }
    }

    pub(crate) fn at(self, side: Side, loc: Loc) -> Self {
        Self { place: (loc.line != 0).then_some((side, loc)).or(self.place), ..self }
    }
}
