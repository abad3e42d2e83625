//! What a search for inputs can ask about a program and its runs.

use std::ops::Range;

use wavecheck_ir::{Op, Scalar};

use super::registers::{Slot, ZERO, lanes};
use super::steps::{Place, Step};
use super::{Mask, Tape};

/// The position of a step in a program.
pub type StepIndex = u32;

/// What a step does with the two operands that a [`Test`] can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Arithmetic(Op),
    /// The condition.
    Branch,
    /// The selector.
    Switch,
    /// The condition.
    Select,
    /// The iterations that a loop has finished.
    Repeat,
    /// An index, and the length of its array.
    Index,
    /// An index, and the length of its table of descriptors.
    Descriptor,
    /// An index, and a slot of the heap that would suit.
    HeapSlot,
    /// A lane to read, and how many there are.
    Lane,
    /// A byte offset, and the last at which the access fits its buffer.
    Address,
    /// One coordinate of a texel, and the image's size along it.
    Texel,
}

impl Step {
    /// Its role, with the type and the slots of its operands. A second operand that is a limit has no slot.
    pub(super) fn role(&self) -> Option<(Role, Scalar, [Slot; 2])> {
        let index = |role, slot| (role, Scalar::I32, [slot, ZERO]);
        Some(match *self {
            Self::Int { a, b, arith, .. }
            | Self::Float { a, b, arith, .. }
            | Self::Map { args: [a, b, _], arith, .. } => (Role::Arithmetic(arith.op), arith.from, [a, b]),
            Self::Select { args: [condition, ..], .. } => (Role::Select, Scalar::Bool, [condition, ZERO]),
            Self::If { condition, .. } => (Role::Branch, Scalar::Bool, [condition, ZERO]),
            Self::Switch { selector, scalar, .. } => (Role::Switch, scalar, [selector, ZERO]),
            Self::Repeat { .. } => index(Role::Repeat, ZERO),
            Self::Index { index: slot, len: 1.., .. } => index(Role::Index, slot),
            Self::Handle { index: slot, .. } => index(Role::Descriptor, slot),
            Self::HeapHandle { index: slot, .. } => index(Role::HeapSlot, slot),
            Self::Wave(ref wave) if matches!(wave.op, Op::WaveReadLane | Op::QuadReadLane) => {
                index(Role::Lane, wave.extra[0])
            }
            Self::Memory(ref access) if matches!(access.place, Place::Buffer { .. }) => {
                index(Role::Address, access.address)
            }
            _ => return None,
        })
    }
}

bitflags::bitflags! {
    /// Where a value comes from.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Sources: u8 {
        /// The group's position along each axis.
        const GROUP_X = 1 << 0;
        const GROUP_Y = 1 << 1;
        const GROUP_Z = 1 << 2;
        /// Resources, stage inputs and specialisation constants.
        const DATA = 1 << 3;
        /// The thread's position in its group or wave.
        const THREAD = 1 << 4;
        /// Group memory, or the size of something.
        const INDIRECT = 1 << 5;
    }
}

impl Sources {
    /// Those that the application decides.
    pub const APPLICATION: Self = Self::all().difference(Self::THREAD);

    pub fn group(axis: usize) -> Self {
        Self::from_bits_retain(1 << axis)
    }
}

/// What holds for an operand on every input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Operand {
    /// The least and the greatest that its bits can be.
    pub bounds: [u64; 2],
    pub sources: Sources,
}

impl Operand {
    pub fn constant(self) -> Option<u64> {
        (self.bounds[0] == self.bounds[1]).then_some(self.bounds[0])
    }
}

/// A step that can run, and has a [`Role`].
#[derive(Clone, Debug)]
pub struct Operation {
    pub step: StepIndex,
    /// The run of steps that it is in.
    pub segment: u32,
    pub role: Role,
    pub scalar: Scalar,
    pub operands: [Operand; 2],
    /// NaNs and infinities are ordinary operands of it.
    pub keeps_nan: bool,
    /// Equal in two programs that compute its operands by the same ops.
    pub fingerprint: u64,
    /// The values that a switch has cases for.
    pub cases: Vec<u64>,
    /// For a repeat, the steps of its loop; for a branch, those until its paths rejoin.
    pub body: Range<StepIndex>,
}

/// One side of a [`Test`]: `(operand & mask) + add`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// With `None` it is the constant `add`.
    pub operand: Option<u8>,
    pub mask: u64,
    pub add: u64,
}

impl Term {
    pub const FIRST: Self = Self { operand: Some(0), mask: u64::MAX, add: 0 };
    pub const SECOND: Self = Self { operand: Some(1), ..Self::FIRST };

    pub const fn constant(bits: u64) -> Self {
        Self { operand: None, mask: 0, add: bits }
    }

    /// Which operand it reads.
    #[inline(always)]
    pub(super) fn position(self) -> usize {
        usize::from(self.operand == Some(1))
    }

    #[inline(always)]
    pub(super) fn of(self, operand: u64) -> u64 {
        (operand & self.mask).wrapping_add(self.add)
    }
}

/// A comparison of a step's operands with each other or with constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    /// An integer comparison, `feq`, `fne`, `flt` or `fle`.
    pub op: Op,
    pub scalar: Scalar,
    pub terms: [Term; 2],
}

impl Test {
    #[inline(always)]
    pub fn holds(&self, operands: [u64; 2]) -> bool {
        let [a, b] = self.terms.map(|term| term.of(operands[term.position()]));
        self.compares(a, b)
    }

    /// As [`Test::holds`], given the values of the terms.
    #[inline(always)]
    pub(super) fn compares(&self, a: u64, b: u64) -> bool {
        let scalar = self.scalar;
        let (a, b) = (a & scalar.mask(), b & scalar.mask());
        match self.op {
            Op::IEq => a == b,
            Op::INe => a != b,
            Op::ULt => a < b,
            Op::ULe => a <= b,
            Op::SLt => scalar.signed(a) < scalar.signed(b),
            Op::SLe => scalar.signed(a) <= scalar.signed(b),
            Op::FEq => scalar.float_value(a) == scalar.float_value(b),
            Op::FNe => scalar.float_value(a) != scalar.float_value(b),
            Op::FLt => scalar.float_value(a) < scalar.float_value(b),
            Op::FLe => scalar.float_value(a) <= scalar.float_value(b),
            op => unreachable!("{op:?} is not a comparison"),
        }
    }
}

/// Asks which threads pass a test at a step.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub step: StepIndex,
    pub test: Test,
}

/// What to look out for in a run.
#[derive(Clone, Copy, Debug)]
pub struct Watch<'a> {
    /// In the order of their steps.
    pub probes: &'a [Probe],
    /// The thread to record a [`Tape`] of. The run then ends with that thread's group.
    pub follow: Option<u32>,
    /// Past this much [`super::Run::effort`], the run is out of fuel.
    pub effort: u64,
}

/// Some of the threads of one batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Threads {
    pub(super) first: u32,
    pub(super) lanes: Mask,
}

impl Threads {
    pub fn is_empty(self) -> bool {
        self.lanes == 0
    }

    /// Counted over the whole launch.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        lanes(self.lanes).map(move |lane| self.first + lane as u32)
    }

    /// Takes in more lanes, unless it has some of another batch.
    pub(super) fn add(&mut self, first: u32, lanes: Mask) {
        if self.lanes == 0 || self.first == first {
            *self = Self { first, lanes: self.lanes | lanes };
        }
    }
}

/// What a [`Watch`] saw.
#[derive(Debug, Default)]
pub struct Sightings {
    /// Some threads that ran each segment.
    pub segments: Vec<Threads>,
    /// Some threads that passed each probe.
    pub probes: Vec<Threads>,
    pub tape: Tape,
}
