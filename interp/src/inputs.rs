//! Everything that one run of one shader starts from.

use std::sync::Arc;

use wavecheck_ir::{GlobalId, ResourceId, SecondaryMap};

use crate::image::{ImageDesc, SamplerDesc};
use crate::rays::Scene;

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
    Scene(Arc<Scene>),
    /// A buffer that is reached through addresses, with that of its first byte.
    Addressed {
        buffer: BufferIndex,
        address: u64,
    },
}

impl Descriptor {
    /// The bytes behind it, its counter apart.
    pub fn buffer(&self) -> Option<BufferIndex> {
        match *self {
            Self::Buffer { buffer, .. } | Self::Image { buffer, .. } | Self::Addressed { buffer, .. } => Some(buffer),
            Self::Sampler(_) | Self::Scene(_) => None,
        }
    }
}

/// Where the threads of a ray stage are in their launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct RayLaunch {
    pub size: [u32; 3],
    /// The place of the first thread, counted along x, then y, then z.
    pub first: u32,
    /// Decides what comes back from the stages that it calls, when those do not run.
    pub answer_seed: u64,
}

/// Which threads run.
#[derive(Clone, Debug)]
pub enum Launch {
    /// A compute, mesh or amplification dispatch, or a hull shader's patches.
    Groups {
        count: [u32; 3],
        /// The bits of each scalar of a mesh shader's payload, in order. Missing ones are zero.
        payload: Vec<u64>,
    },
    /// Vertices, primitives, rays, or pixels in quads of four: top-left, top-right, bottom-left, bottom-right.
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
    pub rays: RayLaunch,
}

impl Inputs {
    /// With nothing bound yet.
    pub fn new(launch: Launch) -> Self {
        let (buffers, descriptors, tables, heap, spec_constants, stage_inputs, rays) = Default::default();
        Self { buffers, descriptors, tables, heap, spec_constants, stage_inputs, launch, rays }
    }
}
