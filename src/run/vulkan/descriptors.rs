//! Turns the descriptor tables of a run's inputs into Vulkan descriptor sets.

use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};

use ash::vk::{self, DescriptorType as Kind};
use wavecheck_interp::image::{self, CompareOp, Component, ImageDesc};
use wavecheck_interp::inputs::{BufferIndex, Descriptor, Inputs};
use wavecheck_ir::{Binding, HandleType, Resource, Shape, VulkanBinding};
use wavecheck_spirv::{Capability, DeclaredImage, Need};

use super::images::{Image, ImageUse};
use super::objects::{Buffer, Objects, create};
use super::{Failure, Kernel, formats, scenes};

/// The most descriptors in one binding; a longer array is cut short.
const MAX_DESCRIPTORS: usize = 1 << 12;

/// One binding's descriptors. Only the list that suits `ty` is filled.
#[derive(Default)]
struct Slot {
    ty: Kind,
    buffers: Vec<vk::DescriptorBufferInfo>,
    images: Vec<vk::DescriptorImageInfo>,
    texels: Vec<vk::BufferView>,
    scenes: Vec<vk::AccelerationStructureKHR>,
}

impl Slot {
    fn len(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.texels.len() + self.scenes.len()) as u32
    }

    /// A combined image sampler is two resources with one binding, and each fills in its half.
    fn image(&mut self, element: usize) -> &mut vk::DescriptorImageInfo {
        let blank = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        self.images.resize(self.images.len().max(element + 1), blank);
        &mut self.images[element]
    }
}

/// Sets an element of a slot's list, unless another variable that shares the binding has.
fn fill<T>(list: &mut Vec<T>, element: usize, descriptor: T) {
    list.extend((list.len() == element).then_some(descriptor));
}

/// A copy of a buffer of three-channel texels that has four.
struct Widened {
    copy: Buffer,
    component: Component,
    is_written: bool,
}

/// A run's inputs on the device.
pub(super) struct Bound<'a> {
    inputs: &'a Inputs,
    declared_images: &'a [DeclaredImage],
    /// In the order of [`Inputs::buffers`].
    buffers: Vec<Buffer>,
    widened: HashMap<BufferIndex, Widened>,
    /// By their numbers.
    scenes: HashMap<u32, vk::AccelerationStructureKHR>,
    pub images: HashMap<(BufferIndex, vk::Format, ImageUse), Image>,
    pub push_constants: Vec<u8>,
    slots: BTreeMap<(u32, u32), Slot>,
}

impl<'a> Bound<'a> {
    pub fn new(objects: &mut Objects, kernel: &'a Kernel, inputs: &'a Inputs) -> Result<Self, Failure> {
        let module = &kernel.module;
        let mut bound = Self {
            inputs,
            declared_images: &kernel.needs.images,
            buffers: inputs.buffers.iter().map(|buffer| objects.buffer(&buffer.bytes)).collect::<Result<_, _>>()?,
            widened: HashMap::new(),
            scenes: HashMap::new(),
            images: HashMap::new(),
            push_constants: Vec::new(),
            slots: BTreeMap::new(),
        };
        let has_queries = kernel.needs.features.contains(&Need::Capability(Capability::RayQueryKHR));
        for (id, resource) in module.resources.iter() {
            let table = &inputs.tables[id];
            let (Some(ty), Some(&first)) = (module.types.as_handle(resource.ty), table.iter().flatten().next()) else {
                continue;
            };
            if ty.shape == Shape::Scene && !has_queries {
                continue;
            }
            let count = resource.count.map_or(table.len(), |count| count as usize).min(MAX_DESCRIPTORS);
            // Vulkan wants the whole array filled, so elements that the pipeline lacks repeat one it has.
            for element in 0..count {
                let descriptor = &inputs.descriptors[table.get(element).copied().flatten().unwrap_or(first) as usize];
                match (resource.binding, descriptor) {
                    (Binding::PushConstants, &Descriptor::Buffer { buffer, .. }) => {
                        let bytes = &mut bound.push_constants;
                        bytes.clone_from(&inputs.buffers[buffer].bytes);
                        bytes.resize(bytes.len().max(ty.stride as usize).next_multiple_of(4), 0);
                    }
                    _ => bound.add(objects, resource, ty, element, descriptor)?,
                }
            }
        }
        // A buffer of which only the counter is left has no binding.
        bound.slots.retain(|&(_, binding), _| binding != u32::MAX);
        objects.device.check_descriptors(&Vec::from_iter(bound.slots.values().map(|slot| (slot.ty, slot.len()))))?;
        Ok(bound)
    }

    /// The bytes of each of the inputs' buffers, once the device has finished.
    pub fn read(&self, objects: &Objects) -> Vec<Vec<u8>> {
        let mut buffers: Vec<_> = self.buffers.iter().map(|&buffer| objects.read(buffer)).collect();
        for (&index, wide) in self.widened.iter().filter(|(_, wide)| wide.is_written) {
            formats::narrow(&objects.read(wide.copy), wide.component, &mut buffers[index]);
        }
        buffers
    }

    fn slot(&mut self, set: u32, binding: u32, ty: Kind) -> Result<&mut Slot, Failure> {
        let slot = self.slots.entry((set, binding)).or_insert_with(|| Slot { ty, ..Slot::default() });
        let combines = |ty| matches!(ty, Kind::SAMPLER | Kind::SAMPLED_IMAGE | Kind::COMBINED_IMAGE_SAMPLER);
        if slot.ty != ty {
            if !combines(slot.ty) || !combines(ty) {
                return Err(Failure::Unsupported(format!("resources of two kinds at binding {binding} of set {set}")));
            }
            slot.ty = Kind::COMBINED_IMAGE_SAMPLER;
        }
        Ok(slot)
    }

    fn add(
        &mut self,
        objects: &mut Objects,
        resource: &Resource,
        ty: HandleType,
        element: usize,
        descriptor: &Descriptor,
    ) -> Result<(), Failure> {
        let Binding::Descriptor { vulkan: Some(at), .. } = resource.binding else {
            return Err(Failure::Unsupported(format!("`{}`, which has no Vulkan binding", resource.name)));
        };
        match *descriptor {
            Descriptor::Buffer { buffer, counter } => {
                let limits = &objects.device.limits;
                let (kind, most) = match ty.shape {
                    Shape::Constant => (Kind::UNIFORM_BUFFER, limits.max_uniform_buffer_range),
                    _ => (Kind::STORAGE_BUFFER, limits.max_storage_buffer_range),
                };
                let buffer = self.buffers[buffer];
                if buffer.len > most as usize {
                    return Err(Failure::Unsupported(format!("{} bytes in `{}`", buffer.len, resource.name)));
                }
                let whole =
                    |buffer: Buffer| vk::DescriptorBufferInfo::default().buffer(buffer.raw).range(vk::WHOLE_SIZE);
                fill(&mut self.slot(at.set, at.binding, kind)?.buffers, element, whole(buffer));
                if let Some(binding) = at.counter {
                    let counter = counter.map_or_else(|| objects.buffer(&[]), |counter| Ok(self.buffers[counter]))?;
                    fill(&mut self.slot(at.set, binding, Kind::STORAGE_BUFFER)?.buffers, element, whole(counter));
                }
            }
            Descriptor::Image { buffer, desc } => self.add_image(objects, at, ty, element, (buffer, desc))?,
            Descriptor::Sampler(desc) => {
                let sampler = objects.sampler(&desc, desc.compare != CompareOp::Never)?;
                self.slot(at.set, at.binding, Kind::SAMPLER)?.image(element).sampler = sampler;
            }
            Descriptor::Scene(ref scene) => {
                let built = match self.scenes.entry(scene.number) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => *new.insert(scenes::build(objects, scene)?),
                };
                fill(&mut self.slot(at.set, at.binding, Kind::ACCELERATION_STRUCTURE_KHR)?.scenes, element, built);
            }
            Descriptor::Addressed { .. } => return Err(Failure::Unsupported("buffer addresses".into())),
        }
        Ok(())
    }

    fn add_image(
        &mut self,
        objects: &mut Objects,
        at: VulkanBinding,
        ty: HandleType,
        element: usize,
        (index, desc): (BufferIndex, ImageDesc),
    ) -> Result<(), Failure> {
        let writable = ty.is_writable();
        let declared = self.declared_images.iter().find(|image| (image.set, image.binding) == (at.set, at.binding));
        let format = formats::for_shader(desc.format, declared)?;
        let mut buffer = self.buffers[index];
        if format.channels != desc.format.channels {
            let wide = match self.widened.entry(index) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let copy = objects.buffer(&formats::widen(&self.inputs.buffers[index].bytes, format.component))?;
                    new.insert(Widened { copy, component: format.component, is_written: false })
                }
            };
            wide.is_written |= writable;
            buffer = wide.copy;
        }
        if desc.shape == image::Shape::Buffer {
            let kind = if writable { Kind::STORAGE_TEXEL_BUFFER } else { Kind::UNIFORM_TEXEL_BUFFER };
            let view = objects.texel_view(buffer, format, writable)?;
            fill(&mut self.slot(at.set, at.binding, kind)?.texels, element, view);
            return Ok(());
        }
        let compares = |it: &Descriptor| matches!(it, Descriptor::Sampler(desc) if desc.compare != CompareOp::Never);
        let compared = self.inputs.descriptors.iter().any(compares);
        let usage = ImageUse { writable, arrayed: ty.shape.is_arrayed(), compared };
        let view = match self.images.entry((index, formats::format(format), usage)) {
            Entry::Occupied(known) => known.get().view,
            Entry::Vacant(new) => new.insert(objects.image(buffer, &ImageDesc { format, ..desc }, usage)?).view,
        };
        let kind = if writable { Kind::STORAGE_IMAGE } else { Kind::SAMPLED_IMAGE };
        self.slot(at.set, at.binding, kind)?.image(element).image_view = view;
        Ok(())
    }

    /// The set and binding, type and count of each slot.
    pub fn bindings(&self) -> Vec<((u32, u32), vk::DescriptorType, u32)> {
        self.slots.iter().map(|(&at, slot)| (at, slot.ty, slot.len())).collect()
    }

    /// The layout of each set up to the last one used, and the filled sets.
    pub fn sets(
        &self,
        objects: &mut Objects,
        stage: vk::ShaderStageFlags,
    ) -> Result<(Vec<vk::DescriptorSetLayout>, Vec<vk::DescriptorSet>), Failure> {
        let Some(&(last, _)) = self.slots.keys().next_back() else { return Ok(Default::default()) };
        if last >= objects.device.limits.max_bound_descriptor_sets {
            return Err(Failure::Unsupported(format!("descriptor set {last}")));
        }
        let mut layouts = Vec::new();
        for set in 0..=last {
            let bindings = self.slots.range((set, 0)..=(set, u32::MAX)).map(|(&(_, binding), slot)| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_type(slot.ty);
                binding.descriptor_count(slot.len()).stage_flags(stage)
            });
            let bindings: Vec<_> = bindings.collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            layouts.push(create!(objects, create_descriptor_set_layout, destroy_descriptor_set_layout, info));
        }
        let sizes: Vec<_> = self
            .slots
            .values()
            .map(|slot| vk::DescriptorPoolSize { ty: slot.ty, descriptor_count: slot.len() })
            .collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(last + 1).pool_sizes(&sizes);
        let pool = create!(objects, create_descriptor_pool, destroy_descriptor_pool, info);
        let (device, info) = (&objects.device.raw, vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool));
        // SAFETY: the pool was sized for these layouts.
        let sets = unsafe { device.allocate_descriptor_sets(&info.set_layouts(&layouts)) }?;
        for (&(set, binding), slot) in &self.slots {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(sets[set as usize])
                .dst_binding(binding)
                .descriptor_type(slot.ty);
            let mut scenes =
                vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&slot.scenes);
            let write = match slot.ty {
                Kind::UNIFORM_BUFFER | Kind::STORAGE_BUFFER => write.buffer_info(&slot.buffers),
                Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => write.texel_buffer_view(&slot.texels),
                Kind::ACCELERATION_STRUCTURE_KHR => write.descriptor_count(slot.len()).push_next(&mut scenes),
                _ => write.image_info(&slot.images),
            };
            // SAFETY: the write matches the binding's layout, since both were made from `slot`.
            unsafe { device.update_descriptor_sets(&[write], &[]) };
        }
        Ok((layouts, sets))
    }
}
