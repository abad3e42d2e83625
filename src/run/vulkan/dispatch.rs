//! One compute dispatch, from SPIR-V and inputs to the final bytes of each buffer.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::CString;

use ash::vk;
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_ir::{Module, Op, Stage};

use super::commands::Commands;
use super::descriptors::Bound;
use super::device::Device;
use super::objects::{Objects, create};
use super::{Failure, Kernel};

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

    /// Runs the kernel at `wave_size`, and gives the bytes of each of the inputs' buffers.
    pub fn run(&mut self, inputs: &Inputs, wave_size: u32) -> Result<Vec<Vec<u8>>, Failure> {
        let (kernel, device) = (self.kernel, self.objects.device);
        let (Stage::Compute, &Launch::Groups { count, .. }) = (kernel.module.entry.stage, &inputs.launch) else {
            return Err(Failure::Unsupported(format!("{} shaders", kernel.module.entry.stage)));
        };
        device.features.check(&kernel.needs.features)?;
        device.check_limits(&kernel.module, count, wave_size)?;
        let objects = &mut Objects::new(device);
        let bound = Bound::new(objects, kernel, inputs)?;
        let (set_layouts, sets) = bound.sets(objects)?;
        let push_size = bound.push_constants.len() as u32;
        if push_size > device.limits.max_push_constants_size {
            return Err(Failure::Unsupported(format!("{push_size} bytes of push constants")));
        }
        let push = [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(push_size)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
        let info = if push_size == 0 { info } else { info.push_constant_ranges(&push) };
        let layout = create!(objects, create_pipeline_layout, destroy_pipeline_layout, info);
        let variant =
            Variant { wave_size, spec_constants: inputs.spec_constants.clone(), push_size, bindings: bound.bindings() };
        // In Vulkan 1.3 a pipeline outlives its layout, and works with any that is defined alike.
        let pipeline = match self.pipelines.entry(variant) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(compile(&mut self.objects, kernel, inputs, layout, wave_size)?),
        };
        objects.execute(|commands| Dispatch { pipeline, layout, sets, count }.record(commands, &bound))?;
        Ok(bound.read(objects))
    }
}

fn compile(
    objects: &mut Objects,
    kernel: &Kernel,
    inputs: &Inputs,
    layout: vk::PipelineLayout,
    wave_size: u32,
) -> Result<vk::Pipeline, Failure> {
    let Kernel { words, module, .. } = kernel;
    let shader = create!(
        objects,
        create_shader_module,
        destroy_shader_module,
        vk::ShaderModuleCreateInfo::default().code(words)
    );
    let name = CString::new(module.functions[module.entry.function].name.as_str()).unwrap_or_default();
    let (entries, data) = specialization(module, inputs);
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    let mut stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
    stage = stage.module(shader).name(&name).specialization_info(&specialization);
    let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(wave_size);
    if objects.device.chosen_wave_sizes.is_some() {
        stage = stage.push_next(&mut size);
    }
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    // SAFETY: the description is whole. A driver may still fail on the shader itself, which is why
    // this runs in a process of its own.
    let made = unsafe { objects.device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    let pipeline = made.map_err(|(_, error)| error)?[0];
    // SAFETY: `Objects` runs this once, when the device has finished with the pipeline.
    objects.defer(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
    Ok(pipeline)
}

/// Each constant that the shader declares and the inputs set, at the size of the shader's type.
fn specialization(module: &Module, inputs: &Inputs) -> (Vec<vk::SpecializationMapEntry>, Vec<u8>) {
    let (mut entries, mut data) = (Vec::<vk::SpecializationMapEntry>::new(), Vec::new());
    for function in module.functions.values() {
        for inst in function.all_insts().into_iter().filter(|&inst| function[inst].op == Op::SpecConstant) {
            let set = inputs.spec_constants.iter().find(|(id, _)| Some(*id) == function[inst].index());
            let (Some(&(id, bits)), Some(scalar)) = (set, function.ty(function.result(inst)).scalar()) else {
                continue;
            };
            if entries.iter().all(|entry| entry.constant_id != id) {
                let size = scalar.bytes() as usize;
                entries.push(vk::SpecializationMapEntry { constant_id: id, offset: data.len() as u32, size });
                data.extend_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
    }
    (entries, data)
}

struct Dispatch {
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    count: [u32; 3],
}

impl Dispatch {
    /// Fills the images, dispatches, and copies the writable images back, with a full barrier between steps.
    fn record(&self, commands: &Commands, bound: &Bound) {
        let &Commands { device, raw } = commands;
        let compute = vk::PipelineBindPoint::COMPUTE;
        let general = vk::ImageLayout::GENERAL;
        commands.barrier(&Vec::from_iter(bound.images.values().map(|image| (image.raw, image.range))));
        // SAFETY: every handle lives until the commands have run, and each copy covers one mip, whose bytes a
        // pipeline's buffer is checked to hold.
        unsafe {
            for image in bound.images.values() {
                device.cmd_copy_buffer_to_image(raw, image.staging, image.raw, general, &image.mips);
            }
            commands.barrier(&[]);
            device.cmd_bind_pipeline(raw, compute, self.pipeline);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(raw, compute, self.layout, 0, &self.sets, &[]);
            }
            if !bound.push_constants.is_empty() {
                device.cmd_push_constants(raw, self.layout, vk::ShaderStageFlags::COMPUTE, 0, &bound.push_constants);
            }
            device.cmd_dispatch(raw, self.count[0], self.count[1], self.count[2]);
            commands.barrier(&[]);
            for image in bound.images.values().filter(|image| image.writable) {
                device.cmd_copy_image_to_buffer(raw, image.raw, general, image.staging, &image.mips);
            }
        }
    }
}
