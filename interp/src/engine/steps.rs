//! A module as the interpreter runs it: calls expanded, vectors split into slots, regions turned into jumps.

use std::ops::Range;

use smallvec::SmallVec;
use wavecheck_ir::{
    AtomicOp, BarrierMode, GlobalId, HandleType, ImageOperands, Imm, Loc, Op, Reduction, ResourceId, Scalar,
};

use super::arith::nudge::Nudge;
use super::arith::{Arith, Strictness};
use super::registers::Slot;
use super::shadow::Tags;
use super::traffic::Manner;

/// An index into the steps.
pub(super) type Pc = u32;
/// One copy of a construct, or of a function's body.
pub(super) type Label = u32;
/// A run of steps that the same lanes execute.
pub(super) type Segment = u32;
pub(super) type Slots = SmallVec<[Slot; 4]>;

/// The segment of constants and inputs, which every lane has.
pub(super) const EVERYWHERE: Segment = 0;

/// Results are written for all lanes where that is quicker: SSA keeps inactive lanes from reading them.
#[derive(Debug)]
pub(super) enum Step {
    /// 32-bit or boolean, and of the ops that have a kernel.
    Int {
        to: Slot,
        a: Slot,
        b: Slot,
        arith: Arith,
    },
    /// `fadd`, `fsub` or `fmul` of 32-bit floats.
    Float {
        to: Slot,
        a: Slot,
        b: Slot,
        arith: Arith,
    },
    Map {
        to: Slot,
        args: [Slot; 3],
        arith: Arith,
    },
    /// A condition, then what it gives if true and if false.
    Select {
        to: Slot,
        args: [Slot; 3],
    },
    Copy {
        to: Slot,
        from: Slot,
        count: u32,
    },
    /// A copy that keeps the inactive lanes.
    Merge {
        to: Slot,
        from: Slot,
        count: u32,
    },
    Fill {
        to: Slot,
        count: u32,
        word: u32,
        tags: Tags,
    },
    /// A bitcast between component sizes.
    Repack(Box<Repack>),
    /// `base + index * stride`, saturating. `len` 0 is unchecked.
    Index {
        to: Slot,
        base: Slot,
        index: Slot,
        stride: u32,
        len: u32,
    },
    Nudge {
        to: Slot,
        from: Slot,
        nudge: Nudge,
    },
    Digest {
        site: u32,
        value: Slot,
        scalar: Scalar,
    },

    Begin {
        segment: Segment,
        cost: u32,
    },
    /// Runs the true lanes, or jumps if there are none.
    If {
        label: Label,
        condition: Slot,
        next: Pc,
    },
    Switch {
        label: Label,
        selector: Slot,
        scalar: Scalar,
    },
    Case(Box<Case>),
    /// Runs the lanes that no earlier arm took.
    Else {
        label: Label,
        next: Pc,
    },
    Exit {
        label: Label,
    },
    Repeat {
        label: Label,
    },
    /// Yields if a loop is going round with nothing changing. The slots before `slots` hold all that it can see.
    Poll {
        label: Label,
        slots: Slot,
    },
    /// Jumps back with the lanes that repeat, if any.
    Again {
        label: Label,
        start: Pc,
    },
    /// Goes on with the lanes that left the construct, or jumps if there are none.
    End {
        label: Label,
        next: Pc,
    },
    Unreachable,
    Kill,
    Discard,
    IsHelper {
        to: Slot,
    },
    Barrier(BarrierMode),
    Opaque(Box<str>),

    Memory(Box<Access>),
    Handle {
        to: Slot,
        resource: ResourceId,
        index: Slot,
        is_non_uniform: bool,
    },
    HeapHandle {
        to: Slot,
        index: Slot,
        wanted: Box<HandleType>,
        is_non_uniform: bool,
        is_coherent: bool,
    },
    BufferSize {
        to: Slot,
        handle: Slot,
        stride: u32,
    },
    /// The buffer that holds a handle's counter, as a handle.
    Counter {
        to: Slot,
        handle: Slot,
    },
    Image(Box<ImageStep>),
    SpecConstant {
        to: Slot,
        default: Slot,
        scalar: Scalar,
        id: u32,
    },

    /// Records, when tracing, which lanes run the convergent op that follows.
    Meet(Box<(Op, Imm)>),
    Wave(Box<WaveStep>),
    /// Finds the buffer at an address, and gives a handle and an offset in two slots.
    Locate {
        to: Slot,
        high: Slot,
        low: Slot,
    },
    /// An op that hands something to another stage.
    Effect(Box<Flat>),
    /// An op of a ray query.
    Query(Box<Flat>),
    SetMeshOutputCounts([Slot; 2]),
    DispatchMesh {
        counts: [Slot; 3],
        payload: Box<[(Scalar, Slot)]>,
    },
}

/// An instruction that runs lane by lane, with the scalars of its operands and results.
#[derive(Debug)]
pub(super) struct Flat {
    pub op: Op,
    pub imm: Imm,
    pub operands: Vec<(Scalar, Slot)>,
    pub results: Vec<(Scalar, Slot)>,
}

#[derive(Debug)]
pub(super) struct Repack {
    pub from: (Scalar, Slots),
    pub to: (Scalar, Slots),
}

#[derive(Debug)]
pub(super) struct Case {
    pub label: Label,
    pub selector: Slot,
    pub scalar: Scalar,
    pub values: Vec<u64>,
    pub next: Pc,
}

/// Which memory an address is in.
#[derive(Clone, Debug)]
pub(super) enum Place {
    /// The address is a slot, within this range.
    Thread(Range<Slot>),
    /// The address is a byte offset in the group's memory, where each slot's worth takes four.
    Group,
    /// The address is a byte offset in the buffer behind `handle`.
    Buffer { handle: Slot, view: View },
}

/// What is known of a handle before the run.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    pub resource: Option<ResourceId>,
    pub writable: bool,
    pub ordered: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    /// From the address.
    pub offset: u32,
    pub scalar: Scalar,
    pub slot: Slot,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Load,
    Store,
    /// The one leaf takes the old value. `None` is a compare-exchange.
    Atomic {
        op: Option<AtomicOp>,
        expected: Slot,
        value: Slot,
        is_observed: bool,
    },
}

impl Action {
    /// Whether it is an atomic that surely leaves its word as it was, which is how HLSL reads a flag.
    pub fn only_reads(self) -> bool {
        match self {
            Self::Atomic { op: None, expected, value, .. } => expected == value,
            Self::Atomic { op: Some(op), value, .. } => {
                value == super::registers::ZERO
                    && matches!(op, AtomicOp::Add | AtomicOp::Or | AtomicOp::Xor | AtomicOp::UMax)
            }
            Self::Load | Self::Store => false,
        }
    }
}

#[derive(Debug)]
pub(super) struct Access {
    pub action: Action,
    pub place: Place,
    pub address: Slot,
    pub leaves: SmallVec<[Leaf; 4]>,
    pub manner: Manner,
    pub scope: super::order::Scope,
}

#[derive(Debug)]
pub(super) struct ImageStep {
    pub op: Op,
    pub ty: HandleType,
    pub view: View,
    pub manner: Manner,
    pub image: Slot,
    pub sampler: Slot,
    /// Each with the segment that computed it, since a sample reads inactive lanes of its quad.
    pub coordinate: SmallVec<[(Slot, Segment); 4]>,
    /// A gradient has its x and then its y components.
    pub optional: Vec<(ImageOperands, Slots)>,
    /// The results, or the texel to store.
    pub scalar: Scalar,
    pub channels: Slots,
}

impl ImageStep {
    pub fn optional(&self, operand: ImageOperands) -> &[Slot] {
        self.optional.iter().find(|given| given.0 == operand).map_or(&[], |given| &given.1)
    }
}

#[derive(Debug)]
pub(super) struct WaveStep {
    pub op: Op,
    pub reduction: Option<Reduction>,
    /// How two lanes are combined or subtracted. Its `from` is the operand's type.
    pub arith: Arith,
    /// One slot for each component, each with the segment that computed it.
    pub value: SmallVec<[(Slot, Segment); 4]>,
    /// A lane or a mask.
    pub extra: Slots,
    pub results: Slots,
    /// Which lanes run it is up to the implementation.
    pub loose: bool,
}

/// Where a construct's steps lie, for working out what a branch could have changed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Construct {
    pub parent: Label,
    pub start: Pc,
    /// Its `End` step.
    pub end: Pc,
    pub is_loop: bool,
    /// Some path leaves it other than through its end.
    pub leaks: bool,
    /// A `repeat` names it.
    pub is_repeated: bool,
    /// The most times that it may go round.
    pub limit: Option<u32>,
}

impl Construct {
    pub fn steps(self) -> Range<Pc> {
        self.start..self.end
    }
}

/// A value that the launch gives each lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Builtin {
    pub op: Op,
    pub axis: usize,
    pub slot: Slot,
}

/// A stage input or output.
#[derive(Clone, Debug)]
pub(super) struct Port {
    pub global: GlobalId,
    pub loc: Loc,
    pub scalar: Scalar,
    pub count: u32,
    /// Its first slot, or its byte offset in the memory of a group that shares it.
    pub address: u32,
    /// For a mesh output, which of the two counts bounds it and the declared number of vertices or primitives.
    pub bound: Option<(usize, u32)>,
    pub stream: u32,
}

impl Port {
    /// The first slot of each scalar of a thread's input or output.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (self.address..).step_by(self.scalar.bits().div_ceil(32) as usize).take(self.count as usize)
    }
}

/// One component of a float op that may round, or of a precise root.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub kind: SiteKind,
    pub loc: Loc,
    /// Tells the copies of one op apart.
    pub segment: Segment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Root,
    Op(Strictness),
    /// An op that feeds a root and no output. It is run as a fast one, but has not lost its mark.
    Unseen,
}
