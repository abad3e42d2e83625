//! One run of a kernel, from inputs to the final bytes of each buffer and output.

use std::collections::hash_map::{Entry, HashMap};

use ash::vk;
use wavecheck_interp::engine::{Memory, Run};
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_ir::Stage;

use super::commands::Commands;
use super::descriptors::Bound;
use super::device::Device;
use super::objects::{Objects, create};
use super::pipelines::stage_flag;
use super::{Failure, Kernel, words};

/// A kernel on a device. It keeps what the driver compiles, which costs far more than a small dispatch.
pub(crate) struct Loaded<'a> {
    kernel: &'a Kernel,
    objects: Objects<'a>,
    pipelines: HashMap<Variant, vk::Pipeline>,
}

/// All that compiling a kernel depends on.
#[derive(PartialEq, Eq, Hash)]
struct Variant {
    wave_size: u32,
    spec_constants: Vec<(u32, u64)>,
    push_size: u32,
    bindings: Vec<((u32, u32), vk::DescriptorType, u32)>,
}

impl<'a> Loaded<'a> {
    pub fn new(device: &'a Device, kernel: &'a Kernel) -> Self {
        Self { kernel, objects: Objects::new(device), pipelines: HashMap::new() }
    }

    /// Runs the kernel, at `wave_size` if it is a compute shader. The run has only memories, outputs and discards.
    pub fn run(&mut self, inputs: &Inputs, wave_size: u32) -> Result<Run, Failure> {
        let device = self.objects.device;
        device.check_limits(self.kernel, &inputs.launch, wave_size)?;
        device.features.check(&self.kernel.needs.features)?;
        let (buffers, run) = match (&self.kernel.rig, &inputs.launch) {
            (Some(rig), Launch::Threads { helpers }) => {
                let mut buffers = self.launch(&rig.feed(inputs, helpers), wave_size)?;
                let records = words::of_bytes(&buffers.pop().unwrap_or_default());
                (buffers, rig.read(&records, helpers.len()))
            }
            _ => (self.launch(inputs, wave_size)?, Run::default()),
        };
        let both = inputs.buffers.iter().zip(buffers);
        let memories = both.map(|(given, left)| Memory::observed(given.name.clone(), &given.bytes, left)).collect();
        Ok(Run { memories, ..run })
    }

    /// Gives the bytes of each of the inputs' buffers.
    fn launch(&mut self, inputs: &Inputs, wave_size: u32) -> Result<Vec<Vec<u8>>, Failure> {
        let (kernel, device, stage) = (self.kernel, self.objects.device, self.kernel.module.entry.stage);
        let objects = &mut Objects::new(device);
        let bound = Bound::new(objects, kernel, inputs)?;
        let (set_layouts, sets) = bound.sets(objects, stage_flag(stage))?;
        let push_size = bound.push_constants.len() as u32;
        if push_size > device.limits.max_push_constants_size {
            return Err(Failure::Unsupported(format!("{push_size} bytes of push constants")));
        }
        let push = [vk::PushConstantRange::default().stage_flags(stage_flag(stage)).size(push_size)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        let info = if push_size == 0 { info } else { info.push_constant_ranges(&push) };
        let layout = create!(objects, create_pipeline_layout, destroy_pipeline_layout, info);
        let variant =
            Variant { wave_size, spec_constants: inputs.spec_constants.clone(), push_size, bindings: bound.bindings() };
        // In Vulkan 1.3 a pipeline outlives its layout, and works with any that is defined alike.
        let pipeline = match self.pipelines.entry(variant) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(self.objects.compile(kernel, inputs, layout, wave_size)?),
        };
        objects
            .execute(|commands| Dispatch { pipeline, layout, sets, stage }.record(commands, &bound, &inputs.launch))?;
        Ok(bound.read(objects))
    }
}

struct Dispatch {
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    stage: Stage,
}

impl Dispatch {
    /// Fills the images, launches, and copies the writable images back, with a full barrier between steps.
    fn record(&self, commands: &Commands, bound: &Bound, launch: &Launch) {
        let &Commands { device, raw } = commands;
        let point =
            if self.stage == Stage::Compute { vk::PipelineBindPoint::COMPUTE } else { vk::PipelineBindPoint::GRAPHICS };
        let general = vk::ImageLayout::GENERAL;
        commands.barrier(&Vec::from_iter(bound.images.values().map(|image| (image.raw, image.range))));
        // SAFETY: every handle lives until the commands have run, and each copy covers one mip, whose bytes a
        // pipeline's buffer is checked to hold.
        unsafe {
            for image in bound.images.values() {
                device.cmd_copy_buffer_to_image(raw, image.staging, image.raw, general, &image.mips);
            }
            commands.barrier(&[]);
            device.cmd_bind_pipeline(raw, point, self.pipeline);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(raw, point, self.layout, 0, &self.sets, &[]);
            }
            if !bound.push_constants.is_empty() {
                device.cmd_push_constants(raw, self.layout, stage_flag(self.stage), 0, &bound.push_constants);
            }
            commands.launch(self.stage, launch);
            commands.barrier(&[]);
            for image in bound.images.values().filter(|image| image.writable) {
                device.cmd_copy_image_to_buffer(raw, image.raw, general, image.staging, &image.mips);
            }
        }
    }
}
