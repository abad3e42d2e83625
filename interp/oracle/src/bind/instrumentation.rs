//! The buffers that `instrument-bindless` adds to a shader, which no pipeline file lists.

use wavecheck_ir::{DebugRecord, Module, Shape, descriptor_state};

use wavecheck_interp::engine::Run;
use wavecheck_interp::inputs::{Descriptor, DescriptorIndex, Inputs};
use wavecheck_pipeline::DataFormat;

/// The name of the log among [`Inputs::buffers`]. It is not an output of the shader.
pub const DEBUG_LOG: &str = "the debug log";

/// What an instrumented shader logged during a run on `inputs`.
pub fn debug_records(inputs: &Inputs, run: &Run) -> Vec<DebugRecord> {
    let Some(log) = inputs.buffers.iter().position(|buffer| buffer.name == DEBUG_LOG) else { return Vec::new() };
    let words: Vec<u32> = DataFormat::UInt32.numbers(run.memories[log].bytes()).map(|word| word as u32).collect();
    DebugRecord::decode(&words)
}

pub(super) fn empty_log() -> Vec<u8> {
    vec![0; 4 * DebugRecord::LOG_WORDS]
}

/// The lengths of the descriptors that `inputs` binds.
pub(super) fn state(module: &Module, inputs: &Inputs) -> Vec<u8> {
    let lengths = module.resources.iter().map(|(id, resource)| {
        let structured = module.types.as_handle(resource.ty).filter(|ty| ty.shape == Shape::Structured);
        let length = |descriptor: DescriptorIndex| match inputs.descriptors[descriptor as usize] {
            Descriptor::Buffer { buffer, .. } => {
                inputs.buffers[buffer].bytes.len() as u32 / structured.map_or(1, |ty| ty.stride.max(1))
            }
            Descriptor::Image { desc, .. } if desc.shape == wavecheck_interp::image::Shape::Buffer => desc.size[0],
            Descriptor::Image { .. } | Descriptor::Sampler(_) | Descriptor::Scene(_) | Descriptor::Addressed { .. } => {
                0
            }
        };
        inputs.tables[id].iter().map(|slot| slot.map(length)).collect()
    });
    descriptor_state(&lengths.collect::<Vec<_>>()).into_iter().flat_map(u32::to_le_bytes).collect()
}
