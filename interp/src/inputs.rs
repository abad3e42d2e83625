//! Everything that one run of one shader starts from.

use wavecheck_ir::{GlobalId, ResourceId, SecondaryMap};

use crate::image::{ImageDesc, SamplerDesc};

/// An index into [`Inputs::buffers`].
pub type BufferIndex = usize;
/// An index into [`Inputs::descriptors`].
pub type DescriptorIndex = u32;

/// The bytes behind a buffer, an image or a counter.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// Distinct within a run. The oracle matches the buffers of two runs by it, and findings show it.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub enum Descriptor {
    /// A constant, structured or raw buffer. A counter is a buffer of four bytes.
    Buffer {
        buffer: BufferIndex,
        counter: Option<BufferIndex>,
    },
    Image {
        buffer: BufferIndex,
        desc: ImageDesc,
    },
    Sampler(SamplerDesc),
}

/// Which threads run.
#[derive(Clone, Debug)]
pub enum Launch {
    /// A compute, mesh or amplification dispatch.
    Groups {
        count: [u32; 3],
        /// The bits of each scalar of a mesh shader's payload, in order. Missing ones are zero.
        payload: Vec<u64>,
    },
    /// Vertices, or pixels in quads of four: top-left, top-right, bottom-left, bottom-right.
    Threads {
        /// One for each thread: whether it starts as a helper lane.
        helpers: Vec<bool>,
    },
}

#[derive(Clone, Debug)]
pub struct Inputs {
    pub buffers: Vec<Buffer>,
    pub descriptors: Vec<Descriptor>,
    /// Each resource's array of descriptors. Using one that is `None`, or past the end, is undefined behaviour.
    pub tables: SecondaryMap<ResourceId, Vec<Option<DescriptorIndex>>>,
    /// For each index of the descriptor heaps, its descriptors. A handle takes the first that suits its type, so a
    /// sampler and a resource can share an index, as can resources invented for an index that is computed.
    pub heap: Vec<Vec<DescriptorIndex>>,
    /// Ids and bits.
    pub spec_constants: Vec<(u32, u64)>,
    /// The bits of each scalar of a stage input, thread after thread. They repeat if there are too few, and an input
    /// that is not listed is zero.
    pub stage_inputs: Vec<(GlobalId, Vec<u64>)>,
    pub launch: Launch,
}
