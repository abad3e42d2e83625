//! Writes the resources of an invented pipeline.

use wavecheck_interp::image::{self, AddressMode, CompareOp, Filter, SamplerDesc};
use wavecheck_ir::{RegisterClass, Shape};
use wavecheck_pipeline::{
    Buffer, DirectXBinding, Extent, PushConstants, PushValue, Resource, ResourceKind, Sampler, VulkanBinding,
};

use super::Writer;
use super::fill::{Filler, block_format};
use super::needs::{MAX_BYTES, ResourceNeed};

/// Past so many descriptors of an array, the earlier ones are reused. It is no power of two.
const FRESH_DESCRIPTORS: usize = 5;

impl Writer<'_> {
    pub fn resource(&mut self, need: &ResourceNeed) {
        match need.shape {
            Shape::Opaque => {}
            Shape::Scene => {
                let name = self.unique(&need.name);
                self.describe(need, &name, ResourceKind::AccelerationStructure, 0);
                self.scenes.push((name, need.descriptors));
            }
            Shape::Sampler | Shape::ComparisonSampler => {
                for element in 0..need.descriptors {
                    let (name, desc) = (self.unique(&need.name), self.sampler(need));
                    self.describe(need, &name, ResourceKind::Sampler, element);
                    self.pipeline.samplers.push(Sampler { name, desc });
                }
            }
            _ if need.place.push_constants => {
                let bytes = self.filler.block(need, 1);
                let values = vec![PushValue { format: block_format(&need.slots, bytes.len()), offset: 0, bytes }];
                self.pipeline.push_constants.push(PushConstants { stage: self.pipeline.shaders[0].stage, values });
            }
            _ => {
                let buffer = self.buffer(need);
                self.describe(need, &buffer.name, need.place.unbound.unwrap_or(resource_kind(need)), 0);
                self.pipeline.buffers.push(buffer);
            }
        }
    }

    fn describe(&mut self, need: &ResourceNeed, name: &str, kind: ResourceKind, element: u32) {
        let place = need.place;
        self.pipeline.sets[0].push(Resource {
            name: name.to_owned(),
            kind,
            has_counter: need.counter.is_some(),
            directx: place
                .register
                .map(|at| DirectXBinding { register: at.index.wrapping_add(element), space: at.space }),
            vulkan: place.vulkan.map(|at| VulkanBinding {
                set: Some(at.set),
                binding: at.binding,
                counter: at.counter,
            }),
            heap_index: place.heap,
            address: (kind == ResourceKind::AddressedBuffer).then_some(0),
            line: 0,
        });
    }

    fn sampler(&mut self, need: &ResourceNeed) -> SamplerDesc {
        use {AddressMode::*, CompareOp::*};
        let compares = need.shape == Shape::ComparisonSampler || self.needs.uses_comparison;
        let mut pick = |count: u32| self.filler.rng.u32(..count) as usize;
        let compare = if compares { [Less, LessEqual, Greater, GreaterEqual][pick(4)] } else { Never };
        let address =
            [Repeat, Mirror, Clamp, Border, MirrorOnce][pick(if self.filler.style.is_tame() { 2 } else { 5 })];
        // A linear filter moves only a little when its coordinates do, which keeps results comparable.
        let filter = if self.filler.style.is_tame() || pick(4) > 0 { Filter::Linear } else { Filter::Nearest };
        SamplerDesc {
            min_filter: filter,
            mag_filter: filter,
            mip_filter: filter,
            address,
            compare,
            ..Default::default()
        }
    }

    fn buffer(&mut self, need: &ResourceNeed) -> Buffer {
        let name = need.place.heap.map_or_else(|| need.name.clone(), |slot| format!("heap{slot}"));
        let mut buffer = Buffer::new(self.unique(&name), block_format(&need.slots, need.period() as usize), Vec::new());
        let Filler { style, rng } = &mut self.filler;
        match image::Shape::of(need.shape) {
            Some(shape) => {
                buffer.channels = need.slots.0.len().max(1) as u32;
                buffer.extent = (shape != image::Shape::Buffer).then(|| style.sizes.extent(need, rng));
            }
            None if need.shape == Shape::Structured => buffer.stride = need.stride,
            None => {}
        }
        let elements = style.sizes.elements(need).min(4 * MAX_BYTES / need.period()).max(1);
        let elements = buffer.extent.map_or(elements, texels);
        let descriptors = need.descriptors.min(16 * MAX_BYTES / (need.period() * elements)).max(1) as usize;
        buffer.data = self.filler.blocks(need, elements, descriptors);
        if let Some(down) = need.counter {
            buffer.counters = vec![if down { elements } else { 0 }; descriptors];
        }
        buffer
    }
}

impl Filler {
    /// The data of each descriptor of a resource.
    pub fn blocks(&mut self, need: &ResourceNeed, elements: u32, descriptors: usize) -> Vec<Vec<u8>> {
        let mut blocks: Vec<_> = (0..descriptors.min(FRESH_DESCRIPTORS)).map(|_| self.block(need, elements)).collect();
        for index in FRESH_DESCRIPTORS..descriptors {
            let mut block = blocks[index - FRESH_DESCRIPTORS].clone();
            block.rotate_left(need.period() as usize);
            blocks.push(block);
        }
        blocks
    }
}

/// In all the mips and layers of an image.
pub(super) fn texels(Extent { size, mips, layers, samples }: Extent) -> u32 {
    let in_mip =
        |mip: u32| size.iter().fold(layers * samples, |count: u32, side| count.saturating_mul((side >> mip).max(1)));
    (0..mips).map(in_mip).fold(0, u32::saturating_add)
}

fn resource_kind(need: &ResourceNeed) -> ResourceKind {
    use ResourceKind::*;
    let in_texture_register = need.place.register.is_some_and(|register| register.class == RegisterClass::T);
    let [read_only, writable] = match (need.shape, image::Shape::of(need.shape)) {
        (_, Some(image::Shape::Buffer)) => [Buffer, RWBuffer],
        (_, Some(image::Shape::D1)) => [Texture1D, RWTexture1D],
        (_, Some(image::Shape::D2)) => [Texture2D, RWTexture2D],
        (_, Some(image::Shape::D3)) => [Texture3D, RWTexture3D],
        (_, Some(image::Shape::Cube)) => [TextureCube, RWTexture2D],
        (Shape::Structured, _) => [StructuredBuffer, RWStructuredBuffer],
        (Shape::Constant, _) if !in_texture_register => [ConstantBuffer; 2],
        _ => [ByteAddressBuffer, RWByteAddressBuffer],
    };
    if need.writable { writable } else { read_only }
}
