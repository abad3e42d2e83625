//! Turns the descriptor tables of a run's inputs into Vulkan descriptor sets.

use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};

use ash::vk;
use wavecheck_interp::image::{self, CompareOp};
use wavecheck_interp::inputs::{BufferIndex, Descriptor, Inputs};
use wavecheck_ir::{Binding, HandleType, Module, RegisterClass, Resource, Shape};

use super::Failure;
use super::objects::{Buffer, Image, ImageUse, Objects, create};

/// The most descriptors in one binding; a longer array is cut short.
const MAX_DESCRIPTORS: usize = 1 << 12;

/// One binding's descriptors. Only the list that suits `ty` is filled.
#[derive(Default)]
struct Slot {
    ty: vk::DescriptorType,
    buffers: Vec<vk::DescriptorBufferInfo>,
    images: Vec<vk::DescriptorImageInfo>,
    texels: Vec<vk::BufferView>,
}

impl Slot {
    fn len(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.texels.len()) as u32
    }

    fn push_buffer(&mut self, ty: vk::DescriptorType, buffer: Buffer) {
        self.ty = ty;
        self.buffers.push(vk::DescriptorBufferInfo::default().buffer(buffer.raw).range(vk::WHOLE_SIZE));
    }

    /// A combined image sampler is two resources with one binding, and each fills in its half.
    fn image(&mut self, element: usize, ty: vk::DescriptorType) -> &mut vk::DescriptorImageInfo {
        let combined = !self.images.is_empty() && self.ty != ty;
        self.ty = if combined { vk::DescriptorType::COMBINED_IMAGE_SAMPLER } else { ty };
        let blank = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        self.images.resize(self.images.len().max(element + 1), blank);
        &mut self.images[element]
    }
}

/// A run's inputs on the device.
pub(super) struct Bound {
    /// In the order of [`Inputs::buffers`].
    pub buffers: Vec<Buffer>,
    pub images: HashMap<(BufferIndex, ImageUse), Image>,
    pub push_constants: Vec<u8>,
    slots: BTreeMap<(u32, u32), Slot>,
}

impl Bound {
    pub fn new(objects: &mut Objects, module: &Module, inputs: &Inputs) -> Result<Self, Failure> {
        let buffers = inputs.buffers.iter().map(|buffer| objects.buffer(&buffer.bytes)).collect::<Result<_, _>>()?;
        let mut bound = Self { buffers, images: HashMap::new(), push_constants: Vec::new(), slots: BTreeMap::new() };
        let compared =
            inputs.descriptors.iter().any(|d| matches!(d, Descriptor::Sampler(s) if s.compare != CompareOp::Never));
        for (id, resource) in module.resources.iter() {
            let table = &inputs.tables[id];
            let (Some(ty), Some(&first)) = (module.types.as_handle(resource.ty), table.iter().flatten().next()) else {
                continue;
            };
            let count = resource.count.map_or(table.len(), |count| count as usize).min(MAX_DESCRIPTORS);
            // Vulkan wants the whole array filled, so elements that the pipeline lacks repeat one it has.
            for element in 0..count {
                let descriptor = &inputs.descriptors[table.get(element).copied().flatten().unwrap_or(first) as usize];
                match (resource.binding, descriptor) {
                    (Binding::PushConstants, &Descriptor::Buffer { buffer, .. }) => {
                        bound.push_constants = inputs.buffers[buffer].bytes.clone();
                        bound
                            .push_constants
                            .resize(bound.push_constants.len().max(ty.stride as usize).next_multiple_of(4), 0);
                    }
                    _ => bound.add(objects, resource, ty, element, descriptor, compared)?,
                }
            }
        }
        // A buffer of which only the counter is left has no binding.
        bound.slots.retain(|&(_, binding), _| binding != u32::MAX);
        Ok(bound)
    }

    fn add(
        &mut self,
        objects: &mut Objects,
        resource: &Resource,
        ty: HandleType,
        element: usize,
        descriptor: &Descriptor,
        compared: bool,
    ) -> Result<(), Failure> {
        use vk::DescriptorType as Kind;
        let Binding::Descriptor { register, vulkan: Some(at) } = resource.binding else {
            return Err(Failure::Unsupported(format!("`{}`, which has no Vulkan binding", resource.name)));
        };
        let (slot, writable) = (self.slots.entry((at.set, at.binding)).or_default(), ty.is_writable());
        match *descriptor {
            // Another variable of the shader shares this binding.
            Descriptor::Buffer { .. } if slot.buffers.len() > element => {}
            Descriptor::Buffer { buffer, counter } => {
                let uniform = ty.shape == Shape::Constant && register.is_none_or(|at| at.class == RegisterClass::B);
                slot.push_buffer(
                    if uniform { Kind::UNIFORM_BUFFER } else { Kind::STORAGE_BUFFER },
                    self.buffers[buffer],
                );
                if let Some(binding) = at.counter {
                    let counter = counter.map_or_else(|| objects.buffer(&[]), |counter| Ok(self.buffers[counter]))?;
                    self.slots.entry((at.set, binding)).or_default().push_buffer(Kind::STORAGE_BUFFER, counter);
                }
            }
            Descriptor::Image { buffer, desc } if desc.shape == image::Shape::Buffer => {
                slot.ty = if writable { Kind::STORAGE_TEXEL_BUFFER } else { Kind::UNIFORM_TEXEL_BUFFER };
                slot.texels.push(objects.texel_view(self.buffers[buffer], desc.format, writable)?);
            }
            Descriptor::Image { buffer, desc } => {
                let usage = ImageUse { writable, arrayed: ty.shape.is_arrayed(), compared };
                let image = match self.images.entry((buffer, usage)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(objects.image(self.buffers[buffer], &desc, usage)?),
                };
                slot.image(element, if writable { Kind::STORAGE_IMAGE } else { Kind::SAMPLED_IMAGE }).image_view =
                    image.view;
            }
            Descriptor::Scene(_) | Descriptor::Addressed { .. } => {}
            Descriptor::Sampler(desc) => {
                slot.image(element, Kind::SAMPLER).sampler =
                    objects.sampler(&desc, desc.compare != CompareOp::Never)?;
            }
        }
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
    ) -> Result<(Vec<vk::DescriptorSetLayout>, Vec<vk::DescriptorSet>), Failure> {
        let Some(&(last, _)) = self.slots.keys().next_back() else { return Ok(Default::default()) };
        if last >= objects.device.limits.max_bound_descriptor_sets {
            return Err(Failure::Unsupported(format!("descriptor set {last}")));
        }
        let mut layouts = Vec::new();
        for set in 0..=last {
            let bindings = self.slots.range((set, 0)..=(set, u32::MAX)).map(|(&(_, binding), slot)| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(binding).descriptor_type(slot.ty);
                binding.descriptor_count(slot.len()).stage_flags(vk::ShaderStageFlags::COMPUTE)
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
            let write = match (slot.buffers.is_empty(), slot.images.is_empty(), slot.texels.is_empty()) {
                (false, true, true) => write.buffer_info(&slot.buffers),
                (true, false, true) => write.image_info(&slot.images),
                (true, true, false) => write.texel_buffer_view(&slot.texels),
                _ => {
                    return Err(Failure::Unsupported(format!(
                        "resources of two kinds at binding {binding} of set {set}"
                    )));
                }
            };
            // SAFETY: the write matches the binding's layout, since both were made from `slot`.
            unsafe { device.update_descriptor_sets(&[write], &[]) };
        }
        Ok((layouts, sets))
    }
}
