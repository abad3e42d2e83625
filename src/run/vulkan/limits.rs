//! Refuses what a device has no room for, before its driver sees it.

use ash::vk;
use wavecheck_interp::inputs::Launch;
use wavecheck_ir::{Binding, Module, Op, Space, Stage};

use super::pipelines::{MOST_PIXELS, stage_flag};
use super::{Device, Failure, Kernel};

impl Device {
    pub(super) fn check_limits(&self, kernel: &Kernel, launch: &Launch, wave_size: u32) -> Result<(), Failure> {
        let is_addressed = kernel.module.resources.values().any(|resource| resource.binding == Binding::Addresses);
        let lacking = match launch {
            _ if kernel.ops().any(|op| op == Op::HeapHandle) => Some("descriptor heaps".into()),
            // The addresses are among the pipeline's data, and a device chooses its own.
            _ if is_addressed => Some("buffer addresses".into()),
            &Launch::Groups { count, .. } => self.lacking_for_groups(&kernel.module, count, wave_size),
            Launch::Threads { helpers } => self.lacking_for_draw(kernel, helpers.len()),
        };
        lacking.map_or(Ok(()), |lacking| Err(Failure::Unsupported(lacking)))
    }

    fn lacking_for_draw(&self, kernel: &Kernel, threads: usize) -> Option<String> {
        let stage = kernel.module.entry.stage;
        let has_quads = stage == Stage::Pixel && self.wave_stages.contains(stage_flag(stage));
        let is_of_quad = |op| matches!(op, Op::QuadSwap | Op::QuadReadLane | Op::QuadReduce);
        Some(match () {
            () if !self.can_draw || !self.features.has_stores_in(stage) => format!("{stage} shaders"),
            // Which vertices or quads share a wave is the device's choice, at each draw.
            () if kernel.wave_ops().any(|op| !(has_quads && is_of_quad(op))) => format!("wave ops in {stage} shaders"),
            () if threads >= MOST_PIXELS => format!("a draw of {threads} threads"),
            () => return None,
        })
    }

    fn lacking_for_groups(&self, module: &Module, groups: [u32; 3], wave_size: u32) -> Option<String> {
        let threads = module.entry.threads;
        let limits = &self.limits;
        let exceeds = |wanted: [u32; 3], most: [u32; 3]| wanted.iter().zip(most).any(|(&wanted, most)| wanted > most);
        let is_only_size = wave_size == self.wave_size && self.chosen_wave_sizes.is_none();
        let shared_bytes = shared_bytes(module);
        Some(match () {
            () if !is_only_size && !self.chosen_wave_sizes.as_ref().is_some_and(|sizes| sizes.contains(&wave_size)) => {
                format!("wave size {wave_size} (its own is {})", self.wave_size)
            }
            () if exceeds(threads, limits.max_compute_work_group_size)
                || threads.iter().product::<u32>() > limits.max_compute_work_group_invocations =>
            {
                format!("groups of {threads:?} threads")
            }
            () if !is_only_size && threads.iter().product::<u32>().div_ceil(wave_size) > self.most_waves => {
                format!("groups of {threads:?} threads in waves of {wave_size}")
            }
            () if exceeds(groups, limits.max_compute_work_group_count) => format!("{groups:?} groups"),
            () if shared_bytes > limits.max_compute_shared_memory_size.into() => {
                format!("{shared_bytes} bytes of groupshared memory")
            }
            () => return None,
        })
    }

    /// `counts` has the type and the number of the descriptors at each binding.
    pub(super) fn check_descriptors(&self, counts: &[(vk::DescriptorType, u32)]) -> Result<(), Failure> {
        use vk::DescriptorType as Kind;
        let limits = &self.limits;
        let sampled = [Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER, Kind::UNIFORM_TEXEL_BUFFER];
        let rows: [(&str, &[Kind], u32); 5] = [
            ("samplers", &[Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER], limits.max_per_stage_descriptor_samplers),
            ("uniform buffers", &[Kind::UNIFORM_BUFFER], limits.max_per_stage_descriptor_uniform_buffers),
            ("storage buffers", &[Kind::STORAGE_BUFFER], limits.max_per_stage_descriptor_storage_buffers),
            ("sampled images", &sampled, limits.max_per_stage_descriptor_sampled_images),
            (
                "storage images",
                &[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER],
                limits.max_per_stage_descriptor_storage_images,
            ),
        ];
        for (name, kinds, most) in rows {
            let count: u32 = counts.iter().filter(|(kind, _)| kinds.contains(kind)).map(|(_, count)| count).sum();
            if count > most {
                return Err(Failure::Unsupported(format!("{count} {name}")));
            }
        }
        Ok(())
    }
}

/// Without any padding, which is the driver's choice.
fn shared_bytes(module: &Module) -> u64 {
    let mut bytes = 0;
    for global in module.globals.values().filter(|global| global.space == Space::Shared) {
        module.types.for_each_leaf(global.ty, &mut |leaf| bytes += leaf.scalar().map_or(0, |it| u64::from(it.bytes())));
    }
    bytes
}
