//! Records commands, submits them and waits.

use ash::vk;

use super::Failure;
use super::objects::{Objects, create};

/// A command buffer that is being recorded.
pub(super) struct Commands<'d> {
    pub device: &'d ash::Device,
    pub raw: vk::CommandBuffer,
}

impl Commands<'_> {
    /// Lets all later commands, and the host, see all earlier ones. It also brings new images into the general layout.
    pub fn barrier(&self, new_images: &[(vk::Image, vk::ImageSubresourceRange)]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let everything = Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ;
        let memory = [vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE).dst_access_mask(everything)];
        let to_general = |&(image, range)| {
            let barrier = vk::ImageMemoryBarrier::default().image(image).subresource_range(range);
            barrier.new_layout(vk::ImageLayout::GENERAL).dst_access_mask(everything)
        };
        let images: Vec<_> = new_images.iter().map(to_general).collect();
        let after = Stages::ALL_COMMANDS | Stages::HOST;
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the buffer is being recorded, and the images live as long as it does.
        unsafe { self.device.cmd_pipeline_barrier(self.raw, Stages::ALL_COMMANDS, after, flags, &memory, &[], &images) }
    }
}

impl Objects<'_> {
    /// Runs what `record` records, to its end.
    pub fn execute(&mut self, record: impl FnOnce(&Commands)) -> Result<(), Failure> {
        let family = self.device.queue_family;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool = create!(self, create_command_pool, destroy_command_pool, info);
        let fence = create!(self, create_fence, destroy_fence, vk::FenceCreateInfo::default());
        let device = &self.device.raw;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool and the fence are new, the buffer is ended before it is submitted, and nothing else uses
        // the queue.
        unsafe {
            let commands = Commands { device, raw: device.allocate_command_buffers(&info)?[0] };
            device.begin_command_buffer(commands.raw, &vk::CommandBufferBeginInfo::default())?;
            record(&commands);
            commands.barrier(&[]);
            device.end_command_buffer(commands.raw)?;
            let queue = device.get_device_queue(family, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands.raw])], fence)?;
            Ok(device.wait_for_fences(&[fence], true, u64::MAX)?)
        }
    }
}
