//! What comparing two modules on some cases came to.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wavecheck_interp::engine::{Ending, Run, Tags};
use wavecheck_ir::Loc;

use crate::outputs::Place;
use crate::tally::Count;
use crate::{Finding, Side};

/// Why a value cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Doubt {
    #[strum(to_string = "the shader has a data race")]
    Race,
    #[strum(to_string = "an output depends on an undefined value")]
    Undefined,
    #[strum(to_string = "an output depends on the order of atomics or of groups")]
    Order,
    #[strum(to_string = "an output depends on a result that the target leaves open, such as a signed overflow")]
    Overflow,
    #[strum(to_string = "an output depends on lanes that need not run together")]
    Lanes,
    #[strum(to_string = "a NaN, an infinity or a denormal went through fast arithmetic")]
    NotFinite,
    #[strum(to_string = "rounding could change a branch, an index, a conversion or the bits of a float")]
    Rounding,
}

impl Doubt {
    const TAGS: [(Self, Tags); 7] = [
        (Self::Race, Tags::RACED),
        (Self::Undefined, Tags::UNDEFINED.union(Tags::UNDEFINED_CHOICE)),
        (Self::Order, Tags::ORDER),
        (Self::Overflow, Tags::OVERFLOW),
        (Self::Lanes, Tags::LANES),
        (Self::NotFinite, Tags::NOT_FINITE),
        (Self::Rounding, Tags::UNDECIDED),
    ];

    pub(crate) fn all(tags: Tags) -> impl Iterator<Item = Self> {
        Self::TAGS.into_iter().filter(move |row| tags.intersects(row.1)).map(|row| row.0)
    }
}

/// Why something was not compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Reason {
    #[error("the check ran out of time")]
    OutOfTime,
    #[error("the shader has undefined behaviour: {0}")]
    UndefinedBehaviour(&'static str),
    #[error("the shader does not finish within its fuel")]
    OutOfFuel,
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("the entry points differ")]
    OtherEntry,
    #[error("{0}")]
    Doubt(Doubt),
    #[error("no output was written")]
    NothingWritten,
    #[error("some code that writes output never ran")]
    WriteNeverRan,
    #[error("an output that depends on the inputs never varied")]
    NeverVaried,
}

impl Reason {
    /// Why a run proves nothing, if it does not.
    pub(crate) fn against(run: &Run) -> Option<Self> {
        match (run.undefined_behaviour(), &run.ending) {
            (Some(event), _) => Some(Self::UndefinedBehaviour(event.message)),
            (_, Ending::OutOfFuel) => Some(Self::OutOfFuel),
            (_, Ending::OutOfTime) => Some(Self::OutOfTime),
            (_, Ending::Unsupported(what)) => Some(Self::Unsupported(what.clone())),
            (_, Ending::TooLarge(limit)) => Some(Self::TooLarge(limit.clone())),
            (_, Ending::Finished | Ending::Stopped) => None,
        }
    }
}

/// What one place in the code gave, over all cases.
#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub name: String,
    pub source: (Side, Loc),
    /// A place that gave the same output on the other side.
    pub twin: Place,
    pub count: Count,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// At most one of each kind, what a run showed first.
    pub findings: Vec<Finding>,
    /// Scalars of output that `before` defines, over all cases. A case that proves nothing counts as one at least.
    pub written: u64,
    pub compared: u64,
    /// Why the rest were not compared.
    pub reasons: BTreeSet<Reason>,
    /// What the further runs took.
    pub(crate) effort: u64,
    pub(crate) outputs: FxHashMap<Place, Output>,
}

impl Judgement {
    /// The share of the output that was compared: 1 if there was none.
    pub fn share(&self) -> f64 {
        if self.written == 0 { 1.0 } else { self.compared as f64 / self.written as f64 }
    }

    /// Takes in the judgement of another case.
    pub fn extend(&mut self, other: Self) {
        other.findings.into_iter().for_each(|finding| self.add(finding));
        self.written += other.written;
        self.compared += other.compared;
        self.reasons.extend(other.reasons);
        for (place, output) in other.outputs {
            self.outputs.entry(place).and_modify(|known| known.count.add(output.count)).or_insert(output);
        }
    }

    pub(crate) fn add(&mut self, finding: Finding) {
        if self.findings.iter().all(|earlier| earlier.kind != finding.kind) {
            self.findings.push(finding);
        }
    }

    pub(crate) fn skip(&mut self, scalars: u64, reason: Reason) {
        self.written += scalars.max(1);
        self.reasons.insert(reason);
    }
}
