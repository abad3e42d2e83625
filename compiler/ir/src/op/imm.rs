//! Immediates: the operands of an instruction that are not values.

use std::sync::Arc;

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Class, FuncId, Inst, Op, Props, RayValue, ResourceId, ShaderFlags};

/// What an instruction needs besides values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Imm {
    /// Nothing.
    None,
    /// A member, an axis or an id.
    Index(u32),
    /// The construct that a jump names.
    Label(Inst),
    /// A callee.
    Function(FuncId),
    /// What a handle is made for.
    Resource(ResourceId),
    /// For each component of a `shuffle`, its index in the two operands laid end to end.
    Components(Arc<[u16]>),
    /// Selector bits and the index of the region that they choose. Any other selector takes the last region.
    Cases(Arc<[(u64, u32)]>),
    /// How a wave op combines its lanes.
    Reduction(Reduction),
    /// What an atomic does.
    Atomic(AtomicOp),
    /// Whether a barrier waits, and what it fences.
    Barrier(BarrierMode),
    /// The optional operands that an image op has.
    Image(ImageOperands),
    /// What is asked of a ray query.
    Ray(RayValue),
    /// An op that wavecheck carries along without knowing it.
    Opaque(Arc<Opaque>),
}

/// Which [`Imm`] an op takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "some names say it all")]
pub enum ImmKind {
    None,
    Index,
    /// An index or nothing.
    Count,
    Label,
    Function,
    Resource,
    Components,
    Cases,
    Reduction,
    Atomic,
    Barrier,
    Image,
    Ray,
    Opaque,
}

impl Imm {
    pub(crate) fn is(&self, kind: ImmKind) -> bool {
        match self {
            Self::None => matches!(kind, ImmKind::None | ImmKind::Count),
            Self::Index(_) => matches!(kind, ImmKind::Index | ImmKind::Count),
            Self::Label(_) => kind == ImmKind::Label,
            Self::Function(_) => kind == ImmKind::Function,
            Self::Resource(_) => kind == ImmKind::Resource,
            Self::Components(_) => kind == ImmKind::Components,
            Self::Cases(_) => kind == ImmKind::Cases,
            Self::Reduction(_) => kind == ImmKind::Reduction,
            Self::Atomic(_) => kind == ImmKind::Atomic,
            Self::Barrier(_) => kind == ImmKind::Barrier,
            Self::Image(_) => kind == ImmKind::Image,
            Self::Ray(_) => kind == ImmKind::Ray,
            Self::Opaque(_) => kind == ImmKind::Opaque,
        }
    }
}

/// How a wave op combines lanes. `and` and `or` of booleans are "all true" and "any true".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Reduction {
    IAdd,
    IMul,
    SMin,
    SMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    FAdd,
    FMul,
    FMin,
    FMax,
}

impl Reduction {
    /// The binary op that combines two lanes.
    pub const fn op(self) -> Op {
        match self {
            Self::IAdd => Op::IAdd,
            Self::IMul => Op::IMul,
            Self::SMin => Op::SMin,
            Self::SMax => Op::SMax,
            Self::UMin => Op::UMin,
            Self::UMax => Op::UMax,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
            Self::FAdd => Op::FAdd,
            Self::FMul => Op::FMul,
            Self::FMin => Op::FMin,
            Self::FMax => Op::FMax,
        }
    }

    /// The types that it combines.
    pub const fn class(self) -> Class {
        match self {
            Self::IAdd | Self::IMul | Self::SMin | Self::SMax | Self::UMin | Self::UMax => Class::Int,
            Self::And | Self::Or | Self::Xor => Class::Bits,
            Self::FAdd | Self::FMul | Self::FMin | Self::FMax => Class::Float,
        }
    }
}

/// What an atomic does to its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum AtomicOp {
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Exchange,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// Whether it does arithmetic on floats.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMin | Self::FMax)
    }
}

bitflags::bitflags! {
    /// The first four are the bits of DXIL's `Barrier`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct BarrierMode: u8 {
        /// Wait for the whole group.
        const SYNC = 1;
        /// Orders buffers and images for the whole device.
        const DEVICE_FENCE = 2;
        /// Orders buffers and images for the group.
        const GROUP_FENCE = 4;
        /// Orders group memory.
        const SHARED_FENCE = 8;
        /// SPIR-V's own: a device or group fence leaves out buffers.
        const NO_BUFFERS = 16;
        /// Likewise, it leaves out images.
        const NO_IMAGES = 32;
        /// SPIR-V's own: the fences order only the threads of a wave. Without `SYNC`, the wave waits.
        const WITHIN_WAVE = 64;
    }
}

bitflags::bitflags! {
    /// The optional operands of an image op, which follow its fixed ones in the order of these bits.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ImageOperands: u16 {
        /// `f32`: the reference of a comparison.
        const COMPARE = 1 << 0;
        /// `f32`.
        const BIAS = 1 << 1;
        /// The mip level: `f32` when sampling, else `i32`.
        const LOD = 1 << 2;
        /// Two `f32` vectors, for x and y. Sampling with neither this nor `LOD` takes derivatives.
        const GRAD = 1 << 3;
        /// An `i32` vector of texels.
        const OFFSET = 1 << 4;
        /// `f32`: the clamp on the level of detail.
        const MIN_LOD = 1 << 5;
        /// `i32`: the sample of a multisampled texture.
        const SAMPLE = 1 << 6;
        /// `i32`, constant: the channel to gather, red if absent.
        const CHANNEL = 1 << 7;
    }
}

impl ImageOperands {
    /// The number of operands.
    pub const fn count(self) -> usize {
        self.bits().count_ones() as usize + self.contains(Self::GRAD) as usize
    }

    /// Where `operand` stands among an instruction's `args`, which end with these operands.
    pub fn position(self, operand: Self, args: usize) -> Option<usize> {
        let earlier = Self::from_bits_truncate(self.bits() & (operand.bits() - 1));
        self.contains(operand).then(|| args - self.count() + earlier.count())
    }
}

/// An op that the model cannot run. Reaching one makes a run inconclusive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// As its module calls it.
    pub name: String,
    /// What it may do.
    pub props: Props,
    /// The shader flags that it needs.
    pub flags: ShaderFlags,
}
