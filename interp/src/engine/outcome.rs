//! What a run leaves behind.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{GlobalId, Imm, Loc, Op, Scalar};

use super::calls::Effect;
use super::memory::Memory;
use super::shadow::{Cell, Tags};
use super::traffic::{Direction, Traffic};
use super::watch::StepIndex;

/// A set of lanes, lane 0 in the lowest bit.
pub type Mask = u128;

/// The final contents of one output variable.
#[derive(Clone, Debug)]
pub struct StageOutput {
    pub global: GlobalId,
    pub scalar: Scalar,
    /// Its scalars, thread after thread; in a mesh or hull shader, group after group; in a geometry shader,
    /// vertex after vertex.
    pub cells: Vec<Cell>,
}

/// What one group of a mesh, amplification or hull shader asked for.
#[derive(Clone, Debug, Default)]
pub struct GroupOutput {
    /// The operands of `SetMeshOutputCounts` or `DispatchMesh`; empty if it was not called.
    pub counts: Vec<Cell>,
    /// The scalars of the payload passed to `DispatchMesh`.
    pub payload: Vec<(Scalar, Cell)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Finished,
    /// Stopped at undefined behaviour, as the settings asked.
    Stopped,
    OutOfFuel,
    /// The settings' deadline passed.
    OutOfTime,
    /// The model does not have an op, which the text names.
    Unsupported(String),
    /// The launch is past one of the model's limits, which the text names.
    TooLarge(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum EventKind {
    /// Undefined behaviour, other than the next.
    UndefinedBehaviour,
    DivergentBarrier,
    /// Undefined behaviour in this run, which hangs on a value that the model could not pin down.
    PossibleUndefinedBehaviour,
    Race,
    /// An undefined value reached an output, an address or a branch.
    UndefinedValue,
    /// What [`Run::unmarked_divergence`] records.
    UnmarkedDivergence,
}

/// Something wrong with what a shader did. A run keeps the first of each kind at each place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub kind: EventKind,
    pub message: &'static str,
    pub loc: Loc,
    /// Counted over the whole launch, group after group.
    pub thread: u32,
    /// `None` once the threads have ended.
    pub step: Option<StepIndex>,
    /// The undefined value came from a race, or from an operand outside its op's domain.
    pub is_strayed: bool,
}

/// One wave's execution of a convergent op.
#[derive(Clone, Debug)]
pub struct Meeting {
    pub op: Op,
    pub imm: Imm,
    pub loc: Loc,
    pub step: StepIndex,
    /// The thread in lane 0.
    pub first_thread: u32,
    pub lanes: Mask,
}

/// What one component of one float op, or one precise root, computed over a whole run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Digest {
    /// Independent of the order of the results.
    pub hash: u64,
    pub rounded: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub ending: Ending,
    pub events: Vec<Event>,
    /// In the order of the inputs' buffers.
    pub memories: Vec<Memory>,
    pub outputs: Vec<StageOutput>,
    /// For each vertex or pixel: 1 if it was discarded or began as a helper.
    pub discarded: Vec<Cell>,
    pub groups: Vec<GroupOutput>,
    /// What each thread handed to other stages, and why it might have been something else.
    pub effects: BTreeMap<u32, (Vec<Effect>, Tags)>,
    /// Empty unless the settings ask for it.
    pub trace: Vec<Meeting>,
    /// When tracing: where each byte offset of each buffer was last written.
    pub written_at: FxHashMap<(usize, usize), Loc>,
    pub fuel_used: u64,
    /// The work that it took, in units of about one op on one lane's bits and shadow.
    pub effort: u64,
    /// For each buffer that was too small: the bytes, or the texels and layers, that would have been enough.
    pub overshoots: FxHashMap<usize, [u32; 4]>,
    /// Where a run that did not finish had got to, and the threads that were running there.
    pub last_place: Loc,
    pub stuck_threads: Vec<u32>,
    /// How many batches of threads started.
    pub batches: u32,
    /// Which of the program's straight-line segments ran.
    pub reached: Vec<bool>,
    /// Threads whose path or addresses hung on a value that is undefined or could not be pinned down.
    pub unsure_threads: FxHashSet<u32>,
    /// Whether another order of the groups, or of the primitives along a ray, could have given other results.
    pub depends_on_order: bool,
    /// Whether waves passed values to each other without a barrier.
    pub waves_met: bool,
    /// The first step and thread at which a wave used several resources through an index that was not marked so.
    pub unmarked_divergence: Option<(StepIndex, u32)>,
    /// The first step and thread at which a lane that is no helper branched on an undefined value.
    pub undefined_branch: Option<(StepIndex, u32)>,
    /// For each [`Direction`].
    pub traffic: [Traffic; 2],
    /// For each of the program's float sites, a digest of its results.
    pub digests: Vec<Digest>,
}

impl Run {
    pub fn traffic(&self, direction: Direction) -> &Traffic {
        &self.traffic[direction as usize]
    }

    /// The first undefined behaviour, certain or possible.
    pub fn undefined_behaviour(&self) -> Option<&Event> {
        self.events.iter().find(|event| event.kind <= EventKind::PossibleUndefinedBehaviour)
    }
}
