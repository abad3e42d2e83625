//! The objects of one dispatch, destroyed together when it ends, and the buffers among them.

use ash::vk;

use super::Failure;
use super::device::Device;

/// Robust access rounds a buffer's size up to whole words, and an empty buffer is not allowed.
const LEAST_BUFFER_BYTES: usize = 4;

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Owns Vulkan objects, and destroys them in the reverse of the order in which they were made.
pub(super) struct Objects<'d> {
    pub device: &'d Device,
    destructors: Vec<Destructor>,
}

/// Makes an object with `$create`, and has `$objects` destroy it later with `$destroy`.
macro_rules! create {
    ($objects:expr, $create:ident, $destroy:ident, $info:expr) => {{
        // SAFETY: the description outlives the call, and names only objects that `$objects` keeps alive.
        let handle = unsafe { $objects.device.raw.$create(&$info, None) }?;
        // SAFETY: `Objects` runs this once, when the device has finished with the object.
        $objects.defer(move |device| unsafe { device.$destroy(handle, None) });
        handle
    }};
}
pub(super) use create;

/// A buffer that stays mapped.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub raw: vk::Buffer,
    mapped: *const u8,
    pub len: usize,
}

impl<'d> Objects<'d> {
    pub fn new(device: &'d Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    pub fn defer(&mut self, destroy: impl FnOnce(&ash::Device) + 'static) {
        self.destructors.push(Box::new(destroy));
    }

    pub fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
        flags: vk::MemoryAllocateFlags,
    ) -> Result<vk::DeviceMemory, Failure> {
        let ty = self.device.memory_type(needs.memory_type_bits, properties)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(ty);
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let info = info.push_next(&mut flags);
        Ok(create!(self, allocate_memory, free_memory, info))
    }

    pub fn buffer(&mut self, bytes: &[u8]) -> Result<Buffer, Failure> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let usage = usage | Usage::STORAGE_TEXEL_BUFFER | Usage::UNIFORM_TEXEL_BUFFER;
        self.mapped_buffer(bytes, usage, vk::MemoryAllocateFlags::empty())
    }

    /// A buffer, and its address on the device.
    pub fn addressed_buffer(
        &mut self,
        bytes: &[u8],
        usage: vk::BufferUsageFlags,
    ) -> Result<(Buffer, vk::DeviceAddress), Failure> {
        let usage = usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let buffer = self.mapped_buffer(bytes, usage, vk::MemoryAllocateFlags::DEVICE_ADDRESS)?;
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.raw);
        // SAFETY: the buffer and its memory were made to have an address.
        Ok((buffer, unsafe { self.device.raw.get_buffer_device_address(&info) }))
    }

    fn mapped_buffer(
        &mut self,
        bytes: &[u8],
        usage: vk::BufferUsageFlags,
        flags: vk::MemoryAllocateFlags,
    ) -> Result<Buffer, Failure> {
        let size = bytes.len().max(1).next_multiple_of(LEAST_BUFFER_BYTES);
        let raw = create!(
            self,
            create_buffer,
            destroy_buffer,
            vk::BufferCreateInfo::default().size(size as u64).usage(usage)
        );
        let device = &self.device.raw;
        let on_host = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is new, host-visible and at least `size` bytes long.
        unsafe {
            let memory = self.allocate(device.get_buffer_memory_requirements(raw), on_host, flags)?;
            device.bind_buffer_memory(raw, memory, 0)?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
            mapped.write_bytes(0, size);
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(Buffer { raw, mapped, len: bytes.len() })
        }
    }

    /// The bytes of one of these objects' buffers.
    pub fn read(&self, buffer: Buffer) -> Vec<u8> {
        // SAFETY: the mapping lasts as long as `self`, and holds `len` initialised bytes.
        unsafe { std::slice::from_raw_parts(buffer.mapped, buffer.len) }.to_vec()
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.device.raw));
    }
}
