//! The contract between a compiled module and its host.
//!
//! A scalar is one 32-bit word, zero-extended, or two with the low one first. True is all ones. A *plane* holds one
//! word for each lane, and the words of a thread's variable are consecutive planes.

use std::ops::Range;

use wavecheck_ir::{AtomicOp, GlobalId, ImageOperands, Op, ResourceId, Scalar, Shape};

/// Runs one group. Like every function of the module it has the type `(i32) -> i32`, and it ignores its operand.
pub const ENTRY: &str = "group";
pub const MEMORY: &str = "memory";
/// The module and name of the only import, whose operand is an index into [`Interface::requests`].
pub const HOST: (&str, &str) = ("wavecheck", "request");

/// Offsets saturate here, so no buffer may be longer.
pub const MAX_BUFFER_BYTES: u32 = 1 << 30;

/// A load that must give zero reads address 0, and a store that must be dropped goes here.
pub(crate) const SINK: u32 = 16;
/// The three `f64` operands of a [`Request::Math`]. The result replaces the first.
pub const MATH_OPERANDS: u32 = 32;
/// The operands and results of an op that SIMD lacks, a quad at a time.
pub(crate) const SCRATCH: u32 = 64;
/// Two words: the lanes that are being run. See `emit::window`.
pub(crate) const WINDOW: u32 = 192;
pub(crate) const GROUP_MEMORY: u32 = 256;

/// The number of words in a scalar.
pub const fn words_in(scalar: Scalar) -> u32 {
    scalar.bits().div_ceil(32)
}

/// What is known of a descriptor. All are 0 where none is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// One more than its index.
    Handle,
    /// The address and the number of its bytes; likewise the next two for its counter.
    Start,
    Len,
    CounterStart,
    CounterLen,
}

impl Field {
    /// A row of [`Table::Descriptors`].
    pub const ROW: [Self; 5] = [Self::Handle, Self::Start, Self::Len, Self::CounterStart, Self::CounterLen];
}

/// An array of words that the host lays out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// The handles of a resource's array.
    Resource(ResourceId),
    /// For each index of the heaps, the handle that suits this shape.
    Heap(Shape),
    /// A row for each handle, from 0.
    Descriptors,
}

/// A word that is the same for a whole group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    WaveSize,
    /// If not 0, an atomic on a buffer sets its [`AtomicMark`] in the word this many bytes further on.
    MarkDistance,
    GroupId(usize),
    GroupCount(usize),
    /// Of the descriptor at this index of a resource's array.
    Descriptor(ResourceId, u32, Field),
    TableStart(Table),
    /// In words.
    TableLen(Table),
    /// Whether the constant with this id is given.
    IsSpecialised(u32),
    /// One word of it.
    SpecConstant(u32, u32),
}

/// A plane that the host fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Varying {
    /// Whether the lane holds a thread.
    Present,
    /// The module sets this for the lanes that it discards.
    Helper,
    GroupThreadId(usize),
    GroupIndex,
    WaveIndex,
    LaneIndex,
    /// The lane's byte offset in a plane.
    Offset,
    /// One word of the ballot of this lane alone.
    LaneBit(u32),
    /// One word of the ballot of the lanes below this one.
    LanesBelow(u32),
}

/// A stage input or output. A mesh shader's outputs are consecutive words of group memory, and all others are planes.
#[derive(Clone, Debug)]
pub struct Port {
    pub global: GlobalId,
    pub scalar: Scalar,
    pub count: u32,
    pub address: u32,
}

/// The operands of an image op, as numbers of planes. Plane 0 has the lanes that run it.
#[derive(Clone, Debug)]
pub struct ImageRequest {
    pub op: Op,
    pub shape: Shape,
    pub image: u32,
    pub sampler: Option<u32>,
    /// For `image_size`, the mip level.
    pub coordinate: Range<u32>,
    /// A gradient has its x and then its y components.
    pub optional: Vec<(ImageOperands, Range<u32>)>,
    /// The results, or the texel to store. The result of `texel_ptr` is a byte offset, all ones if there is no texel.
    pub channels: Range<u32>,
    pub scalar: Scalar,
}

/// What the module leaves to its host. But for `Math`, its first plane has the lanes that ask, which may be none.
#[derive(Clone, Debug)]
pub enum Request {
    /// A transcendental function or `fma`, at [`MATH_OPERANDS`].
    Math(Op),
    Image(ImageRequest),
    /// `set_mesh_output_counts` or `dispatch_mesh`: so many counts, and then the scalars of the payload.
    GroupOutput {
        counts: u32,
        payload: Vec<Scalar>,
    },
    /// An op that cannot be run, by name.
    Opaque(String),
}

/// The bits that record which atomics have met a word. A compare-exchange counts as an exchange.
pub struct AtomicMark;

impl AtomicMark {
    /// On the second word of a 64-bit atomic.
    pub const HIGH_WORD: u32 = 1 << 31;

    pub const fn of(op: AtomicOp, is_wide: bool) -> u32 {
        1 << (2 * op as u32 + is_wide as u32)
    }
}

/// Where things are in a module's memory.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// How many threads one call runs at most: a group, or a batch of vertices or pixels. A multiple of four.
    pub lanes: u32,
    /// The bytes from one plane to the next.
    pub plane_stride: u32,
    /// The bytes that the module uses. Tables and buffers go after them.
    pub size: u32,
    pub uniforms: Vec<(Uniform, u32)>,
    pub varyings: Vec<(Varying, u32)>,
    /// The address of group memory, and its words at the start of each group.
    pub group_memory: (u32, Vec<u32>),
    /// The address of a mesh shader's payload, in group memory, and its scalars.
    pub payload: (u32, Vec<Scalar>),
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Each with the address of its first plane.
    pub requests: Vec<(Request, u32)>,
    pub has_buffer_atomics: bool,
    /// Whether one group can rightly see what another wrote, so that they must share their buffers.
    pub groups_communicate: bool,
}
