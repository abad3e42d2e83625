//! The buffers, images and samplers of one dispatch, destroyed together when it ends.

use ash::vk;
use wavecheck_interp::image::{AddressMode, CompareOp, Component, Filter, ImageDesc, SamplerDesc, Shape, TexelFormat};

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
    len: usize,
}

/// An image, and the buffer that it is filled from and read back to.
pub(super) struct Image {
    pub raw: vk::Image,
    pub view: vk::ImageView,
    pub staging: vk::Buffer,
    pub range: vk::ImageSubresourceRange,
    pub mips: Vec<vk::BufferImageCopy>,
    pub writable: bool,
}

/// How a shader uses an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ImageUse {
    pub writable: bool,
    pub arrayed: bool,
    pub compared: bool,
}

impl<'d> Objects<'d> {
    pub fn new(device: &'d Device) -> Self {
        Self { device, destructors: Vec::new() }
    }

    pub fn defer(&mut self, destroy: impl FnOnce(&ash::Device) + 'static) {
        self.destructors.push(Box::new(destroy));
    }

    fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory, Failure> {
        let ty = self.device.memory_type(needs.memory_type_bits, properties)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(ty);
        Ok(create!(self, allocate_memory, free_memory, info))
    }

    pub fn buffer(&mut self, bytes: &[u8]) -> Result<Buffer, Failure> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let usage = usage | Usage::STORAGE_TEXEL_BUFFER | Usage::UNIFORM_TEXEL_BUFFER;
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
            let memory = self.allocate(device.get_buffer_memory_requirements(raw), on_host)?;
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

    pub fn texel_view(
        &mut self,
        buffer: Buffer,
        texel: TexelFormat,
        writable: bool,
    ) -> Result<vk::BufferView, Failure> {
        use vk::FormatFeatureFlags as Feature;
        let format = format(texel);
        let needed = if writable { Feature::STORAGE_TEXEL_BUFFER } else { Feature::UNIFORM_TEXEL_BUFFER };
        if !self.device.format_features(format).buffer_features.contains(needed) {
            return Err(Failure::Unsupported(format!("{format:?} as a {needed:?}")));
        }
        let info = vk::BufferViewCreateInfo::default().buffer(buffer.raw).format(format).range(vk::WHOLE_SIZE);
        Ok(create!(self, create_buffer_view, destroy_buffer_view, info))
    }

    pub fn image(&mut self, staging: Buffer, desc: &ImageDesc, usage: ImageUse) -> Result<Image, Failure> {
        let (format, aspect) = match format(desc.format) {
            vk::Format::R32_SFLOAT if usage.compared && !usage.writable && desc.shape != Shape::D3 => {
                (vk::Format::D32_SFLOAT, vk::ImageAspectFlags::DEPTH)
            }
            colour => (colour, vk::ImageAspectFlags::COLOR),
        };
        let (feature, role) = match usage.writable {
            true => (vk::FormatFeatureFlags::STORAGE_IMAGE, vk::ImageUsageFlags::STORAGE),
            false => (vk::FormatFeatureFlags::SAMPLED_IMAGE, vk::ImageUsageFlags::SAMPLED),
        };
        if desc.samples > 1 {
            return Err(Failure::Unsupported("multisampled textures".into()));
        }
        if !self.device.format_features(format).optimal_tiling_features.contains(feature) {
            return Err(Failure::Unsupported(format!("{format:?} as a {feature:?}")));
        }
        let (image_type, view_type, flags) = image_types(desc.shape, usage.arrayed);
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(format)
            .extent(extent(desc.size))
            .mip_levels(desc.mips)
            .array_layers(desc.layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(role | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let raw = create!(self, create_image, destroy_image, info);
        let device = &self.device.raw;
        // SAFETY: the memory is new, and meets the image's own requirements.
        unsafe {
            let memory = self.allocate(device.get_image_memory_requirements(raw), vk::MemoryPropertyFlags::empty())?;
            device.bind_image_memory(raw, memory, 0)?;
        }
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(desc.mips).layer_count(desc.layers);
        let seen = if usage.arrayed { range } else { range.layer_count(if desc.shape == Shape::Cube { 6 } else { 1 }) };
        let info =
            vk::ImageViewCreateInfo::default().image(raw).view_type(view_type).format(format).subresource_range(seen);
        let view = create!(self, create_image_view, destroy_image_view, info);
        let mips = (0..desc.mips).map(|mip| {
            let layers =
                vk::ImageSubresourceLayers::default().aspect_mask(aspect).mip_level(mip).layer_count(desc.layers);
            let before = ImageDesc { mips: mip, ..*desc }.byte_len();
            vk::BufferImageCopy::default()
                .buffer_offset(before)
                .image_subresource(layers)
                .image_extent(extent(desc.mip_size(mip)))
        });
        Ok(Image { raw, view, staging: staging.raw, range, mips: mips.collect(), writable: usage.writable })
    }

    pub fn sampler(&mut self, desc: &SamplerDesc, compares: bool) -> Result<vk::Sampler, Failure> {
        let filter = |filter| if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let address = match desc.address {
            AddressMode::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            AddressMode::Repeat => vk::SamplerAddressMode::REPEAT,
            AddressMode::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            AddressMode::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            AddressMode::MirrorOnce => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
        };
        let compare = match desc.compare {
            CompareOp::Never => vk::CompareOp::NEVER,
            CompareOp::Less => vk::CompareOp::LESS,
            CompareOp::Equal => vk::CompareOp::EQUAL,
            CompareOp::LessEqual => vk::CompareOp::LESS_OR_EQUAL,
            CompareOp::Greater => vk::CompareOp::GREATER,
            CompareOp::NotEqual => vk::CompareOp::NOT_EQUAL,
            CompareOp::GreaterEqual => vk::CompareOp::GREATER_OR_EQUAL,
            CompareOp::Always => vk::CompareOp::ALWAYS,
        };
        let info = vk::SamplerCreateInfo::default()
            .min_filter(filter(desc.min_filter))
            .mag_filter(filter(desc.mag_filter))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(filter(desc.mip_filter).as_raw()))
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .mip_lod_bias(desc.lod_bias)
            .min_lod(desc.min_lod)
            .max_lod(desc.max_lod.min(vk::LOD_CLAMP_NONE))
            .compare_enable(compares)
            .compare_op(compare);
        Ok(create!(self, create_sampler, destroy_sampler, info))
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.device.raw));
    }
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

fn image_types(shape: Shape, arrayed: bool) -> (vk::ImageType, vk::ImageViewType, vk::ImageCreateFlags) {
    use vk::{ImageType as Type, ImageViewType as View};
    let (ty, views) = match shape {
        Shape::Buffer | Shape::D1 => (Type::TYPE_1D, [View::TYPE_1D, View::TYPE_1D_ARRAY]),
        Shape::D2 => (Type::TYPE_2D, [View::TYPE_2D, View::TYPE_2D_ARRAY]),
        Shape::D3 => (Type::TYPE_3D, [View::TYPE_3D; 2]),
        Shape::Cube => (Type::TYPE_2D, [View::CUBE, View::CUBE_ARRAY]),
    };
    let flags =
        if shape == Shape::Cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { vk::ImageCreateFlags::empty() };
    (ty, views[usize::from(arrayed)], flags)
}

/// Vulkan numbers the formats of one component type at even steps, from one channel to four.
fn format(texel: TexelFormat) -> vk::Format {
    use vk::Format as F;
    let (one, two) = match texel.component {
        Component::U8 => (F::R8_UINT, F::R8G8_UINT),
        Component::Unorm8 => (F::R8_UNORM, F::R8G8_UNORM),
        Component::Snorm8 => (F::R8_SNORM, F::R8G8_SNORM),
        Component::U16 => (F::R16_UINT, F::R16G16_UINT),
        Component::I16 => (F::R16_SINT, F::R16G16_SINT),
        Component::F16 => (F::R16_SFLOAT, F::R16G16_SFLOAT),
        Component::Unorm16 => (F::R16_UNORM, F::R16G16_UNORM),
        Component::Snorm16 => (F::R16_SNORM, F::R16G16_SNORM),
        Component::U32 => (F::R32_UINT, F::R32G32_UINT),
        Component::I32 => (F::R32_SINT, F::R32G32_SINT),
        Component::F32 => (F::R32_SFLOAT, F::R32G32_SFLOAT),
        Component::U64 => (F::R64_UINT, F::R64G64_UINT),
        Component::I64 => (F::R64_SINT, F::R64G64_SINT),
        Component::F64 => (F::R64_SFLOAT, F::R64G64_SFLOAT),
    };
    // The 8-bit formats have B8G8R8 between three channels and four.
    let steps = i32::from(texel.channels) - 1 + i32::from(texel.channels == 4 && texel.component.byte_len() == 1);
    F::from_raw(one.as_raw() + steps * (two.as_raw() - one.as_raw()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_found_by_their_numbers() {
        for (component, channels, expected) in [
            (Component::Unorm8, 4, vk::Format::R8G8B8A8_UNORM),
            (Component::U8, 3, vk::Format::R8G8B8_UINT),
            (Component::F16, 4, vk::Format::R16G16B16A16_SFLOAT),
            (Component::I32, 3, vk::Format::R32G32B32_SINT),
            (Component::U64, 1, vk::Format::R64_UINT),
        ] {
            assert_eq!(format(TexelFormat { component, channels }), expected);
        }
    }
}
