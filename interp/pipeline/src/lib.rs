//! Pipeline files: the YAML of LLVM's offload-test-suite, which says what to run a shader on and
//! what to expect. `docs/pipelines.md` lists the keys, ours included.

mod buffer;
mod fields;
mod format;
mod kind;
mod parse;
mod print;
mod results;
mod scenes;
mod shader_table;
#[cfg(test)]
mod tests;
mod validate;
mod yaml;

pub use buffer::{Buffer, Extent, MAX_ARRAY_SIZE, MAX_TOTAL_BYTES};
pub use format::DataFormat;
pub use kind::{ResourceClass, ResourceKind};
pub use parse::ReadFile;
pub use results::{DenormMode, Expectation, Mismatch, Rule};
pub use scenes::{BottomLevel, Boxes, IndexFormat, Placement, Structures, TopLevel, Triangles, VertexFormat};
pub use shader_table::{HitGroup, RayTracing, ShaderRecord};

use strum::{EnumString, IntoStaticStr, VariantNames};

use wavecheck_interp::image::SamplerDesc;
use wavecheck_ir::Stage;

/// The descriptors in a heap, as in D3D.
pub const HEAP_SIZE: u32 = 1_000_000;

/// A mistake in a pipeline file, or a mismatch between it and a shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", if *line == 0 { String::new() } else { format!("line {line}: ") })]
pub struct PipelineError {
    /// Counted from 1; 0 for a pipeline that was not read from text.
    pub line: u32,
    pub message: String,
}

impl PipelineError {
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

/// Everything that a run needs besides the shaders. `Display` writes text that parses back.
#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub samplers: Vec<Sampler>,
    /// In Vulkan, a set's number is its position here.
    pub sets: Vec<Vec<Resource>>,
    /// The line of `DescriptorSets`, where a missing binding is reported.
    pub sets_line: u32,
    pub root_parameters: Vec<RootParameter>,
    pub push_constants: Vec<PushConstants>,
    pub bindings: Bindings,
    pub dispatch: Dispatch,
    pub structures: Structures,
    /// Without it, a ray stage runs alone.
    pub ray_tracing: Option<RayTracing>,
    pub results: Vec<Expectation>,
}

impl Pipeline {
    /// The position in `buffers` of the first buffer with this name.
    pub fn buffer_index(&self, name: &str) -> Option<usize> {
        self.buffers.iter().position(|buffer| buffer.name == name)
    }

    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffer_index(name).map(|index| &self.buffers[index])
    }

    pub fn sampler(&self, name: &str) -> Option<&Sampler> {
        self.samplers.iter().find(|sampler| sampler.name == name)
    }

    pub fn shader(&self, stage: Stage) -> Option<&Shader> {
        self.shaders.iter().find(|shader| shader.stage == stage)
    }

    /// Every resource, root parameters included, with the number of its Vulkan set.
    pub fn resources(&self) -> impl Iterator<Item = (u32, &Resource)> {
        let listed = (0..).zip(&self.sets).flat_map(|(set, resources)| resources.iter().map(move |r| (set, r)));
        let roots = self.root_parameters.iter().filter_map(RootParameter::resource).map(|root| (0, root));
        listed.chain(roots).map(|(set, resource)| (resource.vulkan.and_then(|at| at.set).unwrap_or(set), resource))
    }

    /// The bytes of the push constants that `stage` sees.
    pub fn push_constant_bytes(&self, stage: Stage) -> Vec<u8> {
        let mut bytes = Vec::new();
        let blocks = self.push_constants.iter().filter(|block| block.stage == stage);
        for value in blocks.flat_map(|block| &block.values) {
            let range = value.offset as usize..value.offset as usize + value.bytes.len();
            bytes.resize(bytes.len().max(range.end), 0);
            bytes[range].copy_from_slice(&value.bytes);
        }
        bytes
    }
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub stage: Stage,
    pub entry: String,
    pub specialization: Vec<SpecializationConstant>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct SpecializationConstant {
    pub id: u32,
    pub format: DataFormat,
    pub bits: u64,
}

#[derive(Clone, Debug)]
pub struct Sampler {
    pub name: String,
    pub desc: SamplerDesc,
}

/// A descriptor: the buffer or sampler of the same name, and how shaders reach it.
#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    pub kind: ResourceKind,
    pub has_counter: bool,
    pub directx: Option<DirectXBinding>,
    pub vulkan: Option<VulkanBinding>,
    pub heap_index: Option<u32>,
    /// Of the first byte of an addressed buffer.
    pub address: Option<u64>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DirectXBinding {
    pub register: u32,
    pub space: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VulkanBinding {
    /// Overrides the number of the set that lists the resource.
    pub set: Option<u32>,
    pub binding: u32,
    pub counter: Option<u32>,
}

/// An entry of a D3D root signature.
#[derive(Clone, Debug)]
pub enum RootParameter {
    /// Root constants, as a constant buffer with no binding.
    Constant(Resource),
    Descriptor(Resource),
    Table,
}

impl RootParameter {
    pub fn resource(&self) -> Option<&Resource> {
        match self {
            RootParameter::Constant(resource) | RootParameter::Descriptor(resource) => Some(resource),
            RootParameter::Table => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct PushConstants {
    pub stage: Stage,
    pub values: Vec<PushValue>,
}

#[derive(Clone, Debug)]
pub struct PushValue {
    pub format: DataFormat,
    pub offset: u32,
    pub bytes: Vec<u8>,
}

/// What enters and leaves the stages, by the names of buffers.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    pub vertex_buffer: Option<String>,
    pub vertex_attributes: Vec<VertexAttribute>,
    pub render_target: Option<String>,
    pub topology: Topology,
    pub patch_control_points: Option<u32>,
    /// Inputs of a shader that runs with no stage before it.
    pub stage_inputs: Vec<StageInput>,
    /// The payload of a mesh shader that runs with no amplification shader.
    pub payload: Option<String>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub struct VertexAttribute {
    /// The semantic.
    pub name: String,
    pub format: DataFormat,
    pub channels: u32,
    pub offset: u32,
}

impl VertexAttribute {
    pub fn byte_len(&self) -> usize {
        self.format.byte_len() * self.channels as usize
    }
}

/// A buffer with one element for each thread.
#[derive(Clone, Debug)]
pub struct StageInput {
    /// Empty where only the location is known.
    pub semantic: String,
    pub location: Option<u32>,
    pub buffer: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
pub enum Topology {
    #[default]
    TriangleList,
    LineList,
    PointList,
    LineListAdjacency,
    TriangleListAdjacency,
    PatchList,
}

impl Bindings {
    /// The vertices of one primitive.
    pub fn corners(&self) -> usize {
        match self.topology {
            Topology::PointList => 1,
            Topology::LineList => 2,
            Topology::TriangleList => 3,
            Topology::LineListAdjacency => 4,
            Topology::TriangleListAdjacency => 6,
            Topology::PatchList => self.patch_control_points.unwrap_or(1) as usize,
        }
    }
}

/// How much to run.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// For a ray stage, the rays.
    pub groups: [u32; 3],
    pub vertex_count: Option<u32>,
    /// The threads of a pixel shader that runs alone; each run of four is a quad.
    pub pixel_count: Option<u32>,
    /// Those of them that start as helper lanes.
    pub helper_lanes: Vec<u32>,
    /// The threads of a geometry or domain shader that runs alone, or the patches of a hull shader.
    pub primitive_count: Option<u32>,
    /// Decides what the calls of a ray stage give back when it runs alone.
    pub answer_seed: u32,
    pub line: u32,
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            groups: [1; 3],
            vertex_count: None,
            pixel_count: None,
            helper_lanes: Vec::new(),
            primitive_count: None,
            answer_seed: 0,
            line: 0,
        }
    }
}
