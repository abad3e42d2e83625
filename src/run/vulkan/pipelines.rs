//! Has the driver compile a kernel, and records the dispatch or the draw that runs it.

use std::ffi::CString;

use ash::vk;
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_ir::{Module, Op, Stage};

use super::commands::Commands;
use super::objects::{Objects, create};
use super::rig::{self, QUADS_ACROSS};
use super::{Failure, Kernel};

/// Every device has a viewport of this size. Pixels are drawn in its upper left quarter, which the backdrop covers.
const VIEWPORT: u32 = 4096;
pub(super) const MOST_PIXELS: usize = (2 * QUADS_ACROSS * VIEWPORT / 2) as usize;

pub(super) fn stage_flag(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
        _ => vk::ShaderStageFlags::COMPUTE,
    }
}

impl Objects<'_> {
    fn shader(&mut self, kernel: &Kernel) -> Result<vk::PipelineShaderStageCreateInfo<'static>, Failure> {
        let info = vk::ShaderModuleCreateInfo::default().code(&kernel.words);
        let shader = create!(self, create_shader_module, destroy_shader_module, info);
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage_flag(kernel.module.entry.stage)).module(shader))
    }

    pub fn compile(
        &mut self,
        kernel: &Kernel,
        inputs: &Inputs,
        layout: vk::PipelineLayout,
        wave_size: u32,
    ) -> Result<vk::Pipeline, Failure> {
        let name = CString::new(kernel.module.entry_name()).unwrap_or_default();
        let (entries, data) = specialization(&kernel.module, inputs);
        let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage = self.shader(kernel)?.name(&name).specialization_info(&specialization);
        let made = match kernel.module.entry.stage {
            Stage::Vertex => self.graphics(&[stage], layout),
            Stage::Pixel => {
                let backdrop = self.shader(&Kernel::own(rig::backdrop())?)?.name(c"main");
                self.graphics(&[backdrop, stage], layout)
            }
            _ => self.compute(stage, layout, wave_size),
        };
        let pipeline = made.map_err(|(_, error)| error)?[0];
        // SAFETY: `Objects` runs this once, when the device has finished with the pipeline.
        self.defer(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
        Ok(pipeline)
    }

    fn compute(&self, stage: vk::PipelineShaderStageCreateInfo, layout: vk::PipelineLayout, wave_size: u32) -> Made {
        let mut size =
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(wave_size);
        let stage = if self.device.chosen_wave_sizes.is_some() { stage.push_next(&mut size) } else { stage };
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        // SAFETY: the description is whole. A driver may still fail on the shader itself, which is why
        // this runs in a process of its own.
        unsafe { self.device.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) }
    }

    /// It has no vertex buffers and no attachments. With one stage, it draws no pixels either.
    fn graphics(&self, stages: &[vk::PipelineShaderStageCreateInfo], layout: vk::PipelineLayout) -> Made {
        let vertices = vk::PipelineVertexInputStateCreateInfo::default();
        let triangles =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(VIEWPORT as f32).height(VIEWPORT as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let raster = raster.rasterizer_discard_enable(stages.len() == 1);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[vk::DynamicState::SCISSOR]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&triangles)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .dynamic_state(&dynamic)
            .layout(layout);
        // SAFETY: as for a compute pipeline.
        unsafe { self.device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
    }
}

type Made = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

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

impl Commands<'_> {
    /// Runs the pipeline that is bound.
    pub fn launch(&self, stage: Stage, launch: &Launch) {
        let &Self { device, raw } = self;
        let threads = match launch {
            // SAFETY: a compute pipeline is bound, with all that it uses, and the counts are within the limits.
            &Launch::Groups { count: [x, y, z], .. } => return unsafe { device.cmd_dispatch(raw, x, y, z) },
            Launch::Threads { helpers } => helpers.len() as u32,
        };
        let quads = |top: u32, across: u32, down: u32| vk::Rect2D {
            offset: vk::Offset2D { x: 0, y: 2 * top as i32 },
            extent: vk::Extent2D { width: 2 * across, height: 2 * down },
        };
        let (full_rows, rest) = (threads.div_ceil(4) / QUADS_ACROSS, threads.div_ceil(4) % QUADS_ACROSS);
        let (rows, draws) = match stage {
            Stage::Pixel => {
                (full_rows + 1, vec![(3, quads(0, QUADS_ACROSS, full_rows)), (3, quads(full_rows, rest, 1))])
            }
            _ => (1, vec![(threads.next_multiple_of(3), quads(0, 1, 1))]),
        };
        let rendering = vk::RenderingInfo::default().render_area(quads(0, QUADS_ACROSS, rows)).layer_count(1);
        // SAFETY: a graphics pipeline is bound, with all that it uses, and each scissor lies in the area.
        unsafe {
            device.cmd_begin_rendering(raw, &rendering);
            for (vertices, scissor) in draws {
                device.cmd_set_scissor(raw, 0, &[scissor]);
                device.cmd_draw(raw, vertices, 1, 0, 0);
            }
            device.cmd_end_rendering(raw);
        }
    }
}
