//! Images, views of typed buffers, and samplers.

use ash::vk;
use wavecheck_interp::image::{AddressMode, CompareOp, Filter, ImageDesc, SamplerDesc, Shape, TexelFormat};

use super::Failure;
use super::formats::format;
use super::objects::{Buffer, Objects, create};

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

impl Objects<'_> {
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
        let count = buffer.len / (texel.component.byte_len() * usize::from(texel.channels));
        if count > self.device.limits.max_texel_buffer_elements as usize {
            return Err(Failure::Unsupported(format!("a typed buffer of {count} elements")));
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
        if !self.device.has_room_for(&info) {
            return Err(Failure::Unsupported(format!("an image of {:?} texels in {} layers", desc.size, desc.layers)));
        }
        let raw = create!(self, create_image, destroy_image, info);
        let device = &self.device.raw;
        // SAFETY: the memory is new, and meets the image's own requirements.
        unsafe {
            let needs = device.get_image_memory_requirements(raw);
            let memory = self.allocate(needs, vk::MemoryPropertyFlags::empty(), vk::MemoryAllocateFlags::empty())?;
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
