//! What the modules need from a pipeline, merged so that each side of a comparison gets the same.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Aggregate, Api, Binding, HandleType, Language, Layout, LayoutData, Module, Register, Scalar, Shape, Type,
    VulkanBinding,
};

use super::demand::{Demand, Range, Uses};
use super::flow::{Cell, HandleSource, Span};
use super::operands::{REACHED_ELEMENTS, REACHED_TEXELS};
use super::style::Slot;
use super::trace::{MAX_GROUPS, Shapes, Trace, trace};
use wavecheck_interp::image;
use wavecheck_interp::signature::{Rows, input_globals, semantic_key};
use wavecheck_pipeline::{HEAP_SIZE, ResourceKind};

/// An invented buffer or image grows no further than this to fit the shader's indices.
pub(super) const MAX_BYTES: u32 = 1 << 18;
const MAX_DESCRIPTORS: u32 = 2048;
/// An array of no more than this is bound whole, since the range of an index is only a guess.
const FEW_DESCRIPTORS: u32 = 16;
/// The elements of an array of images, unless the shader names a later one.
const LAYERS: u32 = 4;
const MAX_LAYERS: u32 = 32;
/// An unexplained stretch of a raw buffer holds this many bytes of slots, repeated.
pub(super) const RAW_PERIOD: u32 = 256;

/// The scalars of a structure by offset.
#[derive(Default)]
pub(super) struct Slots(pub BTreeMap<u32, Slot>);

impl Slots {
    /// Where two readings of the same bytes disagree, the first stands.
    fn add(&mut self, offset: u32, scalar: Scalar, demand: &Demand) {
        match self.0.range_mut(..offset.saturating_add(scalar.bytes())).next_back() {
            Some((&at, slot)) if at + slot.scalar.bytes() > offset => {
                if at == offset && slot.scalar.is_float() == scalar.is_float() {
                    slot.demand.add(demand);
                }
            }
            _ => _ = self.0.insert(offset, Slot { scalar, demand: demand.clone() }),
        }
    }

    /// Those that end within so many bytes.
    pub fn within(&self, bytes: u32) -> impl Iterator<Item = (&u32, &Slot)> {
        self.0.iter().filter(move |(at, slot)| **at + slot.scalar.bytes() <= bytes)
    }

    pub fn byte_len(&self) -> u32 {
        self.0.last_key_value().map_or(0, |(offset, slot)| offset + slot.scalar.bytes())
    }
}

/// Where a resource is bound.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Place {
    pub register: Option<Register>,
    pub vulkan: Option<VulkanBinding>,
    pub heap: Option<u32>,
    pub push_constants: bool,
    /// Its kind, if shaders find it by that alone.
    pub unbound: Option<ResourceKind>,
}

pub(super) struct ResourceNeed {
    pub name: String,
    pub place: Place,
    pub shape: Shape,
    pub writable: bool,
    pub has_one_mip: bool,
    pub descriptors: u32,
    /// The bytes after which `slots` repeat.
    pub stride: u32,
    /// For an image, its channels.
    pub slots: Slots,
    /// Elements; or for an image, texels along each coordinate.
    pub size: [u32; 3],
    /// Whether it has a counter, and if so whether that counts down.
    pub counter: Option<bool>,
    /// The elements of an array of images.
    pub layers: u32,
    /// The shader asks for its size.
    pub is_measured: bool,
}

/// One row of an input signature.
pub(super) struct InputNeed {
    pub semantic: String,
    pub location: Option<u32>,
    pub components: Vec<Slot>,
}

/// What say a module has in the inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Say {
    Limits,
    /// It gives types, sizes and values to try. Its own limits would keep out the very inputs on which it is wrong.
    Suggests,
}

#[derive(Default)]
pub(super) struct Needs {
    pub resources: Vec<ResourceNeed>,
    pub inputs: Vec<InputNeed>,
    pub payload: Slots,
    /// The axes along which a second group would do other work than the first, safely.
    pub group_axes: [bool; 3],
    /// In a group.
    pub threads: [u32; 3],
    /// The specialisation constants that every module has.
    pub spec_constants: Vec<u32>,
    pub uses_waves: bool,
    pub uses_comparison: bool,
    pub uses_gradients: bool,
    pub writes_memory: bool,
}

/// The threads that a launch is a multiple of.
pub(super) fn block(module: &Module) -> [u32; 3] {
    if module.entry.stage.is_of_rays() { [8, 4, 1] } else { module.entry.threads }
}

impl Needs {
    pub fn add_module(&mut self, module: &Module, say: Say) {
        let mut trace = trace(module, say);
        if say == Say::Limits {
            (self.threads, self.spec_constants) = (block(module), std::mem::take(&mut trace.spec_constants));
        } else {
            self.spec_constants.retain(|id| trace.spec_constants.contains(id));
        }
        let mut reader = Reader { module, trace, shapes: Shapes::new(module), bound: FxHashMap::default() };
        reader.declare_resources(self);
        reader.read_buffers(self);
        reader.read_images(self);
        reader.read_interface(self);
        for (handle, down) in std::mem::take(&mut reader.trace.counters) {
            for need in reader.needs_of(handle) {
                *self.resources[need].counter.get_or_insert(false) |= down;
            }
        }
        for handle in std::mem::take(&mut reader.trace.measured) {
            reader.needs_of(handle).into_iter().for_each(|need| self.resources[need].is_measured = true);
        }
        let Trace { flow, group_ids, .. } = &reader.trace;
        for (axis, wanted) in (0..).zip(&mut self.group_axes) {
            let demands = || group_ids.iter().map(|id| flow.demand(id.at(axis)));
            let last = f64::from(block(module)[axis as usize] * MAX_GROUPS - 1);
            let fits = |demand: &Demand| demand.uses.contains(Uses::PLACES_WRITE) || demand.range.contains(last);
            *wanted |= demands().any(|demand| demand.uses.contains(Uses::PLACES_WRITE)) && demands().all(fits);
        }
        self.uses_waves |= reader.trace.uses_waves;
        self.uses_gradients |= reader.trace.uses_gradients;
        // SPIR-V does not say which samplers compare.
        self.uses_comparison |= reader.trace.uses_comparison && module.target.language == Language::Spirv;
    }

    /// The need for a resource: the one that an earlier module has at the same binding or under
    /// the same name, or else a new one.
    fn find_or_add(&mut self, earlier: usize, module: &Module, name: &str, place: Place, ty: HandleType) -> usize {
        let vulkan = |place: Place| place.vulkan.map(|at| (at.set, at.binding));
        let alike = |need: &ResourceNeed| {
            let class = |shape: Shape| (shape.is_sampler(), shape == Shape::Scene, image::Shape::of(shape));
            class(need.shape) == class(ty.shape) && need.place.unbound == place.unbound
        };
        let same_place = |need: &ResourceNeed| match place {
            Place { register: Some(_), .. } if need.place.register == place.register => true,
            Place { vulkan: Some(_), .. } => vulkan(need.place) == vulkan(place),
            _ => need.place == place,
        };
        // Heap slots and push constants are shared within a module too.
        let known =
            if place.heap.is_some() || place.push_constants { &self.resources } else { &self.resources[..earlier] };
        let find = |test: &dyn Fn(&ResourceNeed) -> bool| known.iter().position(|need| alike(need) && test(need));
        let same_name = |need: &ResourceNeed| !name.is_empty() && need.name == name;
        let found = find(&|need| same_place(need) && same_name(need)).or_else(|| find(&same_place));
        let Some(index) = found.or_else(|| find(&same_name)) else {
            self.resources.push(ResourceNeed::new(module, name, place, ty));
            return self.resources.len() - 1;
        };
        let need = &mut self.resources[index];
        need.place.register = need.place.register.or(place.register);
        need.place.vulkan = need.place.vulkan.or(place.vulkan);
        need.writable |= place.heap.is_some() && ty.is_writable();
        if ty.shape == Shape::Constant {
            need.stride = need.stride.max(ty.stride.min(MAX_BYTES));
        }
        index
    }
}

impl ResourceNeed {
    fn new(module: &Module, name: &str, place: Place, ty: HandleType) -> Self {
        let ty = if ty.shape == Shape::Addressed { HandleType { shape: Shape::Raw, ..ty } } else { ty };
        let mut slots = Slots::default();
        if let (true, Some(texel)) = (ty.shape.is_image(), ty.element) {
            let texel = module.types.layout_type(texel);
            let scalar = match texel.scalar() {
                Some(wide @ (Scalar::I64 | Scalar::F64)) => wide,
                Some(Scalar::F16 | Scalar::F32) => Scalar::F32,
                _ => Scalar::I32,
            };
            (0..texel.width().min(4).into())
                .for_each(|at: u32| slots.add(at * scalar.bytes(), scalar, &Demand::default()));
        }
        let (stride, size) = match ty.shape {
            Shape::Constant => (ty.stride.min(MAX_BYTES), [1; 3]),
            Shape::Structured => (ty.stride.clamp(1, MAX_BYTES), [REACHED_ELEMENTS, 1, 1]),
            Shape::Raw => (RAW_PERIOD, [16 * REACHED_ELEMENTS / RAW_PERIOD, 1, 1]),
            shape if shape.dimensions() == 1 => (slots.byte_len(), [REACHED_ELEMENTS, 1, 1]),
            Shape::Texture3D => (slots.byte_len(), [REACHED_TEXELS / 2; 3]),
            _ => (slots.byte_len(), [REACHED_TEXELS, REACHED_TEXELS, 1]),
        };
        let (name, shape, writable) = (name.to_owned(), ty.shape, ty.is_writable());
        Self {
            has_one_mip: false,
            name,
            place,
            shape,
            writable,
            descriptors: 1,
            stride,
            slots,
            size,
            counter: None,
            layers: LAYERS,
            is_measured: false,
        }
    }

    pub fn has_buffer(&self) -> bool {
        !matches!(self.shape, Shape::Opaque | Shape::Scene) && !self.shape.is_sampler() && !self.place.push_constants
    }

    /// The bytes in one element of its data.
    pub fn period(&self) -> u32 {
        match self.shape {
            _ if self.place.push_constants => self.stride.max(1).next_multiple_of(4),
            Shape::Constant => self.stride.max(1).next_multiple_of(16),
            _ => self.stride.max(1),
        }
    }

    /// Makes room for an index along one axis, unless that would be too large.
    fn reach(&mut self, axis: usize, index: Range) {
        let mut size = self.size;
        size[axis] = size[axis].max((index.high + 1.0) as u32);
        if size.iter().fold(f64::from(self.stride), |bytes, &n| bytes * f64::from(n)) <= MAX_BYTES.into() {
            self.size = size;
        }
    }
}

/// Reads the needs of one module off its trace.
struct Reader<'m> {
    module: &'m Module,
    trace: Trace,
    shapes: Shapes<'m>,
    bound: FxHashMap<HandleSource, Vec<usize>>,
}

impl Reader<'_> {
    fn declare_resources(&mut self, needs: &mut Needs) {
        let (module, earlier) = (self.module, needs.resources.len());
        for access in std::mem::take(&mut self.trace.handles) {
            let index = self.trace.flow.estimate(access.index);
            let (first, count) = (index.low as u32, ((index.high + 1.0) as u32).max(1));
            needs.writes_memory |= access.ty.is_writable();
            let HandleSource::Resource(id) = access.source else {
                let slots = (first..count.min(HEAP_SIZE)).take(REACHED_ELEMENTS as usize);
                let places = slots.map(|slot| Place { heap: Some(slot), ..Place::default() });
                let found = places.map(|place| needs.find_or_add(earlier, module, "", place, access.ty));
                self.bound.insert(access.source, found.collect());
                continue;
            };
            let resource = &module.resources[id];
            let place = match resource.binding {
                Binding::Descriptor { register, vulkan } => {
                    let vulkan = vulkan.filter(|_| module.target.api == Api::Vulkan || register.is_none());
                    Place { register, vulkan, ..Place::default() }
                }
                Binding::PushConstants => Place { push_constants: true, ..Place::default() },
                Binding::ShaderRecord => Place { unbound: Some(ResourceKind::ShaderRecord), ..Place::default() },
                Binding::Addresses => Place { unbound: Some(ResourceKind::AddressedBuffer), ..Place::default() },
                Binding::DescriptorState { .. } | Binding::DebugLog => continue,
            };
            // SPIR-V need not say that a buffer is another's counter.
            let is_counter = |need: &ResourceNeed| {
                need.place
                    .vulkan
                    .zip(place.vulkan)
                    .is_some_and(|(owner, own)| (owner.set, owner.counter) == (own.set, Some(own.binding)))
            };
            if needs.resources[..earlier].iter().any(is_counter) {
                continue;
            }
            let found = self.bound.entry(access.source);
            let need =
                found.or_insert_with(|| vec![needs.find_or_add(earlier, module, &resource.name, place, access.ty)])[0];
            let most = resource.count.unwrap_or(u32::MAX).clamp(1, MAX_DESCRIPTORS);
            let descriptors = &mut needs.resources[need].descriptors;
            let wanted = if most <= FEW_DESCRIPTORS { most } else { count.min(most) };
            *descriptors = wanted.max(*descriptors);
        }
    }

    fn needs_of(&self, handle: Cell) -> Vec<usize> {
        let sources = self.trace.flow.handles(handle);
        sources.iter().filter_map(|source| self.bound.get(source)).flatten().copied().collect()
    }

    fn read_buffers(&mut self, needs: &mut Needs) {
        let mut reads = BTreeMap::new();
        let mut targets = FxHashMap::default();
        for access in std::mem::take(&mut self.trace.buffers) {
            let (start, step) = self.trace.flow.progression(access.offset);
            let [element, offset] = [access.element, access.offset].map(|cell| self.trace.flow.estimate(cell));
            let end = offset.high + f64::from(self.module.types.extent(access.layout));
            for &index in targets.entry(access.handle).or_insert_with(|| self.needs_of(access.handle)).iter() {
                let need = &mut needs.resources[index];
                match need.shape {
                    Shape::Structured => need.reach(0, element),
                    Shape::Raw => need.reach(0, Range::new(0.0, (end - 1.0) / f64::from(RAW_PERIOD))),
                    _ if step == 0 || need.stride == 0 => need.stride = need.stride.max((end as u32).min(MAX_BYTES)),
                    _ => {}
                }
                // Constant offsets first; then, of the arrays that an offset may lie in, the nearest.
                reads.insert((step != 0, !start, step, index, access.contents.first), (access.layout, access.contents));
            }
        }
        for ((_, start, step, index, _), (layout, contents)) in reads {
            let need = &mut needs.resources[index];
            let stride = need.stride.max(1);
            let step = if step == 0 { stride } else { step.max(self.module.types.extent(layout)).max(2) };
            let start = if need.shape == Shape::Raw { !start % stride } else { !start };
            let first = if need.shape == Shape::Raw { start % step } else { start };
            for offset in (first..stride).step_by(step as usize) {
                self.place_layout(layout, offset, contents, stride, &mut need.slots);
            }
        }
    }

    /// Adds the scalars of `layout` that the shader reads and that end within `limit`.
    fn place_layout(&mut self, layout: Layout, base: u32, span: Span, limit: u32, slots: &mut Slots) {
        let types = &self.module.types;
        let offsets = |count: u32, stride: u32| {
            let count = if stride == 0 { 1 } else { count };
            (0..count)
                .map(move |i| (i, base.saturating_add(i.saturating_mul(stride))))
                .take_while(move |at| at.1 < limit)
        };
        match *types.layout_data(layout) {
            LayoutData::Num { scalar, width, stride } => {
                for (index, offset) in offsets(width.into(), stride).filter(|at| at.1 + scalar.bytes() <= limit) {
                    let demand = self.trace.flow.demand(span.at(index));
                    if demand.uses.contains(Uses::READ) {
                        slots.add(offset, scalar, demand);
                    }
                }
            }
            LayoutData::Array { element, len, stride } => {
                let len = if len == 0 { u32::MAX } else { len };
                offsets(len, stride).for_each(|(_, offset)| self.place_layout(element, offset, span, limit, slots));
            }
            LayoutData::Struct(ref members) => {
                for (index, &(offset, member)) in (0..).zip(members.iter()) {
                    let part = self.shapes.member(span, types.layout_type(layout), Some(index));
                    self.place_layout(member, base.saturating_add(offset), part, limit, slots);
                }
            }
        }
    }

    fn read_images(&mut self, needs: &mut Needs) {
        for access in std::mem::take(&mut self.trace.images) {
            for index in self.needs_of(access.handle) {
                let need = &mut needs.resources[index];
                for (axis, cell) in access.coordinate.into_iter().flat_map(Span::cells).enumerate() {
                    if axis < need.shape.dimensions().into() {
                        need.reach(axis, self.trace.flow.estimate(cell));
                    }
                }
                if let Some(layer) = access.layer.and_then(|cell| self.trace.flow.constant(cell)) {
                    need.layers = need.layers.max(((layer + 2.0) as u32).min(MAX_LAYERS));
                }
                for (slot, cell) in need.slots.0.values_mut().zip(access.texel.into_iter().flat_map(Span::cells)) {
                    slot.demand.add(self.trace.flow.demand(cell));
                }
            }
        }
    }

    fn read_interface(&mut self, needs: &mut Needs) {
        let earlier = needs.inputs.len();
        for (id, interface, Rows { count, scalar, width, .. }) in input_globals(self.module) {
            let Some(&span) = self.trace.globals.get(&id) else { continue };
            for row in 0..count {
                let (semantic, location) = (semantic_key(&interface, row), interface.location.map(|at| at + row));
                // A system value is one input, however often it is declared.
                let known = &needs.inputs[..if interface.system().is_some() { needs.inputs.len() } else { earlier }];
                let by_location = || known.iter().position(|need| location.is_some() && need.location == location);
                let found = known.iter().position(|need| !semantic.is_empty() && need.semantic == semantic);
                let index = found.or_else(by_location).unwrap_or_else(|| {
                    needs.inputs.push(InputNeed { semantic, location, components: Vec::new() });
                    needs.inputs.len() - 1
                });
                let components = &mut needs.inputs[index].components;
                let scalar = components.first().map_or(scalar, |slot| slot.scalar);
                components.resize(components.len().max(width as usize), Slot { scalar, demand: Demand::default() });
                components
                    .iter_mut()
                    .zip(span.cells())
                    .for_each(|(slot, cell)| slot.demand.add(self.trace.flow.demand(cell)));
            }
        }
        if let Some((ty, span)) = self.trace.payload {
            self.place_payload(ty, span, &mut 0, &mut needs.payload);
        }
    }

    /// A payload's scalars follow one another, each aligned to its size.
    fn place_payload(&mut self, ty: Type, span: Span, offset: &mut u32, slots: &mut Slots) {
        let types = &self.module.types;
        match (types.as_aggregate(ty), ty.scalar()) {
            _ if *offset > MAX_BYTES || types.leaf_count(ty) == 0 => {}
            (Some(Aggregate::Array(..) | Aggregate::Struct(_)), _) => {
                for index in 0..types.member_count(ty).unwrap_or(0).min(MAX_BYTES) {
                    let part = self.shapes.member(span, ty, Some(index.into()));
                    types
                        .member(ty, index)
                        .into_iter()
                        .for_each(|member| self.place_payload(member, part, offset, slots));
                }
            }
            (None, Some(scalar)) => {
                for index in 0..ty.width().into() {
                    *offset = offset.next_multiple_of(scalar.bytes());
                    slots.add(*offset, scalar, self.trace.flow.demand(span.at(index)));
                    *offset += scalar.bytes();
                }
            }
            (None, None) => {}
        }
    }
}
