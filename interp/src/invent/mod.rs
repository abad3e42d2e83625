//! Invents a pipeline for a shader that comes with none.
//!
//! `trace` builds a graph of where numbers flow, and `operands` says what each op asks of them: an
//! index within its array, a divisor that is not zero, a constant to compare equal. These demands
//! travel back to the bytes and stage inputs that they depend on (`needs`), and a seed's `style`
//! picks numbers that meet them. All of it is a guess that only affects how much gets tested:
//! the oracle sets aside any input on which the shader turns out to be undefined.

mod control;
mod demand;
mod flow;
mod needs;
mod operands;
mod style;
#[cfg(test)]
mod tests;
mod trace;

pub use style::STYLE_COUNT;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use wavecheck_ir::{Module, RegisterClass, Scalar, Shape, Stage};

use crate::bind::{image_shape, shader_stage};
use crate::image::{self, AddressMode, CompareOp, Filter, SamplerDesc};
use crate::pipeline::{
    Buffer, DataFormat, DirectXBinding, Extent, Pipeline, PushConstants, PushValue, Resource, ResourceKind, Sampler,
    Shader, ShaderStage, StageInput, VulkanBinding,
};
use demand::{Demand, Range, Uses};
use needs::{InputNeed, MAX_BYTES, Needs, ResourceNeed, Slots};
use operands::REACHED_ELEMENTS;
use style::{Slot, Style, Threads};
use trace::MAX_GROUPS;

/// Vertices or pixels: enough for several small waves, or with wave ops for part of a large one.
const THREADS: u32 = 32;
const THREADS_WITH_WAVE_OPS: u32 = REACHED_ELEMENTS - 4;
/// Past so many elements, or descriptors of an array, the earlier ones are reused. Neither is a power of two.
const FRESH_ELEMENTS: u32 = 260;
const FRESH_DESCRIPTORS: u32 = 5;
const LAYERS: u32 = 4;
const SAMPLES: u32 = 4;

/// The pipeline that `seed` picks for these modules. To try several seeds, keep an [`Inventor`].
pub fn invent(modules: &[&Module], seed: u64) -> Pipeline {
    Inventor::new(modules).pipeline(seed)
}

/// What was learnt about the inputs of one shader, in one or more of its forms.
pub struct Inventor {
    needs: Needs,
    stage: Stage,
    entry: String,
}

impl Inventor {
    /// Where the modules disagree on the type of some bytes, the first decides.
    pub fn new(modules: &[&Module]) -> Self {
        let mut needs = Needs::default();
        modules.iter().for_each(|module| needs.add_module(module));
        let first = modules.first();
        let name = first.map(|module| module.functions[module.entry.function].name.clone());
        let entry = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "main".into());
        Self { needs, stage: first.map_or(Stage::Compute, |module| module.entry.stage), entry }
    }

    /// The same seed gives the same pipeline on every platform.
    pub fn pipeline(&self, seed: u64) -> Pipeline {
        let stage = shader_stage(self.stage).unwrap_or(ShaderStage::Compute);
        let shaders = vec![Shader { stage, entry: self.entry.clone(), specialization: Vec::new(), line: 0 }];
        let mut writer = Writer {
            needs: &self.needs,
            pipeline: Pipeline { shaders, sets: vec![Vec::new()], ..Pipeline::default() },
            style: Style::from_seed(seed),
            rng: Rng::with_seed(seed),
            names: FxHashSet::default(),
        };
        self.needs.resources.iter().for_each(|need| writer.resource(need));
        match stage {
            ShaderStage::Vertex | ShaderStage::Pixel => writer.stage_inputs(stage),
            _ => writer.groups(),
        }
        writer.pipeline
    }
}

struct Writer<'a> {
    needs: &'a Needs,
    pipeline: Pipeline,
    style: Style,
    rng: Rng,
    names: FxHashSet<String>,
}

impl Writer<'_> {
    fn unique(&mut self, wanted: &str) -> String {
        let wanted = if wanted.is_empty() { "unnamed" } else { wanted };
        let taken = self.names.contains(wanted);
        let name = if taken { format!("{wanted}.{}", self.names.len()) } else { wanted.to_owned() };
        self.names.insert(name.clone());
        name
    }

    fn resource(&mut self, need: &ResourceNeed) {
        match need.shape {
            Shape::Opaque => {}
            Shape::Sampler | Shape::ComparisonSampler => {
                for element in 0..need.descriptors {
                    let (name, desc) = (self.unique(&need.name), self.sampler(need));
                    self.describe(need, &name, ResourceKind::Sampler, element);
                    self.pipeline.samplers.push(Sampler { name, desc });
                }
            }
            _ if need.place.push_constants => {
                let bytes = self.fill(&need.slots, need.stride.next_multiple_of(4), 1);
                let values = vec![PushValue { format: block_format(&need.slots, bytes.len()), offset: 0, bytes }];
                self.pipeline.push_constants.push(PushConstants { stage: self.pipeline.shaders[0].stage, values });
            }
            _ => {
                let buffer = self.buffer(need);
                self.describe(need, &buffer.name, resource_kind(need), 0);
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
            line: 0,
        });
    }

    fn sampler(&mut self, need: &ResourceNeed) -> SamplerDesc {
        use {AddressMode::*, CompareOp::*};
        let compares = need.shape == Shape::ComparisonSampler || self.needs.uses_comparison;
        let mut pick = |count: u32| self.rng.u32(..count) as usize;
        let compare = if compares { [Less, LessEqual, Greater, GreaterEqual][pick(4)] } else { Never };
        let address = [Repeat, Mirror, Clamp, Border, MirrorOnce][pick(if self.style.is_tame() { 2 } else { 5 })];
        // A linear filter moves only a little when its coordinates do, which keeps results comparable.
        let filter = if self.style.is_tame() || pick(4) > 0 { Filter::Linear } else { Filter::Nearest };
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
        let stride = if need.shape == Shape::Constant { need.stride.max(1).next_multiple_of(16) } else { need.stride };
        let name = need.place.heap.map_or_else(|| need.name.clone(), |slot| format!("heap{slot}"));
        let mut buffer = Buffer::new(self.unique(&name), block_format(&need.slots, stride as usize), Vec::new());
        let mut elements = need.size[0];
        match image_shape(need.shape) {
            Some(shape) => {
                buffer.channels = need.slots.0.len().max(1) as u32;
                buffer.extent = (shape != image::Shape::Buffer).then(|| extent(need));
                if buffer.extent.is_some() {
                    let image = buffer.image(shape);
                    elements = (image.byte_len() / image.format.byte_len() as u64) as u32;
                }
            }
            None if need.shape == Shape::Structured => buffer.stride = stride,
            None => {}
        }
        let stride = if need.shape.is_image() { buffer.element_len() as u32 } else { stride };
        let elements = if buffer.extent.is_some() { elements } else { elements.min(4 * MAX_BYTES / stride).max(1) };
        let descriptors = need.descriptors.min(16 * MAX_BYTES / (stride * elements)).max(1);
        buffer.data =
            (0..descriptors.min(FRESH_DESCRIPTORS)).map(|_| self.fill(&need.slots, stride, elements)).collect();
        for index in FRESH_DESCRIPTORS..descriptors {
            let mut block = buffer.data[(index - FRESH_DESCRIPTORS) as usize].clone();
            block.rotate_left(stride as usize);
            buffer.data.push(block);
        }
        if let Some(down) = need.counter {
            buffer.counters = vec![if down { elements } else { 0 }; descriptors as usize];
        }
        buffer
    }

    /// `count` structures. Bytes that no slot covers hold a pattern, so that a stray read shows.
    fn fill(&mut self, slots: &Slots, stride: u32, count: u32) -> Vec<u8> {
        let mut bytes = vec![0; stride as usize * count.min(FRESH_ELEMENTS) as usize];
        let salt = self.rng.u8(..);
        for (index, word) in bytes.chunks_exact_mut(4).enumerate() {
            word.copy_from_slice(&[0, (index as u8).wrapping_mul(7), salt, 0x41]);
        }
        for (&offset, slot) in slots.0.iter().filter(|(at, slot)| **at + slot.scalar.bytes() <= stride) {
            let (series, width) = (self.style.series(slot, &mut self.rng), slot.scalar.bytes() as usize);
            for (index, element) in (0..).zip(bytes.chunks_exact_mut(stride as usize)) {
                element[offset as usize..][..width].copy_from_slice(&series.bits(index).to_le_bytes()[..width]);
            }
        }
        let total = stride as usize * count as usize;
        while bytes.len() < total {
            bytes.extend_from_within(..bytes.len().min(total - bytes.len()));
        }
        bytes
    }

    fn groups(&mut self) {
        if self.style.threads != Threads::Lone {
            self.pipeline.dispatch.groups = self.needs.group_axes.map(|wanted| if wanted { MAX_GROUPS } else { 1 });
        }
        let payload = &self.needs.payload;
        if !payload.0.is_empty() {
            let (name, bytes) = (self.unique("payload"), self.fill(payload, payload.byte_len(), 1));
            self.pipeline.buffers.push(Buffer::new(&name, block_format(payload, bytes.len()), bytes));
            self.pipeline.bindings.payload = Some(name);
        }
    }

    fn stage_inputs(&mut self, stage: ShaderStage) {
        let lone = self.style.threads == Threads::Lone && self.needs.writes_memory;
        let threads = if self.needs.uses_waves { THREADS_WITH_WAVE_OPS } else { THREADS };
        let dispatch = &mut self.pipeline.dispatch;
        let threads = match stage {
            ShaderStage::Vertex => *dispatch.vertex_count.insert(if lone { 1 } else { threads }),
            _ => *dispatch.pixel_count.insert(if lone { 4 } else { threads }),
        };
        if stage == ShaderStage::Pixel {
            // One lane of each quad is always live.
            let is_helper = |lane: &u32| lane % 4 != lane / 4 % 4 && (lone || (*lane >= 4 && self.rng.u32(..6) == 0));
            dispatch.helper_lanes = (0..threads).filter(is_helper).collect();
        }
        self.needs.inputs.iter().for_each(|input| self.stage_input(input, threads, stage));
    }

    fn stage_input(&mut self, input: &InputNeed, threads: u32, stage: ShaderStage) {
        let mut slots = Slots::default();
        for (index, slot) in (0..).zip(&input.components) {
            let mut demand = system_value_range(&input.semantic, stage, index);
            demand.add(&slot.demand);
            // An 8-bit integer has no format of its own.
            let scalar = if slot.scalar == Scalar::I8 { Scalar::I16 } else { slot.scalar };
            slots.0.insert(index * scalar.bytes(), Slot { scalar, demand });
        }
        let bytes = self.fill(&slots, slots.byte_len(), threads);
        let name = match input.location {
            Some(location) if input.semantic.is_empty() => self.unique(&format!("location{location}")),
            _ => self.unique(&input.semantic),
        };
        let buffer = Buffer::new(&name, block_format(&slots, bytes.len()), bytes);
        self.pipeline.buffers.push(Buffer { channels: input.components.len() as u32, ..buffer });
        let (semantic, location) = (input.semantic.clone(), input.location);
        self.pipeline.bindings.stage_inputs.push(StageInput { semantic, location, buffer: name });
    }
}

/// The values that the system can give a component of an input.
fn system_value_range(semantic: &str, stage: ShaderStage, component: u32) -> Demand {
    match (semantic, component) {
        ("SV_POSITION0", 3) if stage == ShaderStage::Pixel => Demand::from(Range::NOT_NEGATIVE).with(Uses::DIVIDES),
        ("SV_POSITION0", _) if stage == ShaderStage::Pixel => Range::NOT_NEGATIVE.into(),
        ("SV_ISFRONTFACE0" | "SV_INNERCOVERAGE0" | "SV_CULLPRIMITIVE0", _) => Range::below(2).into(),
        ("SV_SAMPLEINDEX0" | "SV_VIEWID0", _) => Range::below(SAMPLES).into(),
        ("SV_VERTEXID0" | "SV_INSTANCEID0" | "SV_PRIMITIVEID0", _) => Range::NOT_NEGATIVE.into(),
        _ => Demand::default(),
    }
}

fn extent(need: &ResourceNeed) -> Extent {
    let shape = need.shape;
    let elements = if shape.is_arrayed() { LAYERS } else { 1 };
    let (size, layers) = if shape.is_cube() { ([4, 4, 1], 6 * elements.min(2)) } else { (need.size, elements) };
    let mips = if need.writable || shape.is_multisampled() { 1 } else { 3 };
    Extent { size, mips, layers, samples: if shape.is_multisampled() { SAMPLES } else { 1 } }
}

fn resource_kind(need: &ResourceNeed) -> ResourceKind {
    use ResourceKind::*;
    let in_texture_register = need.place.register.is_some_and(|register| register.class == RegisterClass::T);
    let [read_only, writable] = match (need.shape, image_shape(need.shape)) {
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

/// The format in which a block reads best: that of its slots, if they all have one type.
fn block_format(slots: &Slots, byte_len: usize) -> DataFormat {
    let mut scalars = slots.0.values().map(|slot| slot.scalar);
    let only = scalars.next().filter(|&first| scalars.all(|scalar| scalar == first));
    let own = only.map(|scalar| match scalar {
        Scalar::Bool => DataFormat::Bool,
        Scalar::I8 => DataFormat::Hex8,
        Scalar::I16 => DataFormat::Int16,
        Scalar::I32 => DataFormat::Int32,
        Scalar::I64 => DataFormat::Int64,
        Scalar::F16 => DataFormat::Float16,
        Scalar::F32 => DataFormat::Float32,
        Scalar::F64 => DataFormat::Float64,
    });
    let mut formats = own.into_iter().chain([DataFormat::Hex32, DataFormat::Hex16]);
    formats.find(|format| byte_len.is_multiple_of(format.byte_len())).unwrap_or(DataFormat::Hex8)
}
