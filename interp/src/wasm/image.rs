//! Image ops, for one lane: moves operands between a module's planes and [`crate::image`].

use std::ops::Range;

use wavecheck_ir::{ImageOperands as Operand, Op, Scalar};
use wavecheck_wasm::{ImageRequest, words_in};

use super::host::Lane;
use super::launch::Bindings;
use crate::image::{Approx, Component, Gradients, Image, ImageDesc, Lod, Lookup, SamplerDesc, Texel, TexelAddress};
use crate::inputs::Descriptor;

/// An image op through a handle that is not bound gives zeros.
pub(super) fn serve(request: &ImageRequest, bindings: &Bindings, lane: &mut Lane<'_>) {
    let descriptor = |plane| bindings.descriptors.get((lane.get(plane, Scalar::I32) as usize).wrapping_sub(1));
    let mut results = [0; 4];
    if let Some(Descriptor::Image { buffer, desc }) = descriptor(request.image) {
        let (operands, place) = (Operands { request, lane }, bindings.buffers[*buffer].clone());
        let texel = || {
            let start = place.start + desc.offset(operands.texel())?;
            Some(start..start + desc.format.byte_len()).filter(|texel| texel.end <= place.end)
        };
        results = match (request.op, request.sampler.map(descriptor)) {
            (_, Some(Some(Descriptor::Sampler(sampler)))) => {
                operands.filtered(Image { desc, bytes: &lane.words.bytes[place] }, sampler)
            }
            (_, Some(_)) => results,
            (Op::ImageLoad, _) => load(request.scalar, desc, texel().map(|texel| &lane.words.bytes[texel])),
            (Op::ImageStore, _) => return texel().into_iter().for_each(|texel| store(request, desc, texel, lane)),
            (Op::TexelPtr, _) => [texel().map_or(u64::MAX, |texel| (texel.start - place.start) as u64); 4],
            _ => operands.query(desc).map(u64::from),
        };
    }
    if request.op != Op::ImageStore {
        channels(request).zip(results).for_each(|(plane, bits)| lane.set(plane, request.scalar, bits));
    }
}

/// The first plane of each.
fn channels(request: &ImageRequest) -> impl Iterator<Item = u32> {
    request.channels.clone().step_by(words_in(request.scalar) as usize)
}

/// The type of a channel of a [`Texel`].
fn texel_type(component: Component) -> Scalar {
    match component {
        Component::F64 => Scalar::F64,
        _ if component.reads_as_f32() => Scalar::F32,
        _ => Scalar::I64,
    }
}

fn converted(bits: u64, from: Scalar, to: Scalar) -> u64 {
    if from != to && from.is_float() && to.is_float() { to.float_bits(from.float_value(bits)) } else { bits }
}

/// Whether the format holds the shader's own bits.
fn is_verbatim(component: Component, scalar: Scalar) -> bool {
    component.byte_len() == scalar.bytes() as usize && !matches!(component, Component::Unorm16 | Component::Snorm16)
}

fn load(scalar: Scalar, desc: &ImageDesc, texel: Option<&[u8]>) -> Texel {
    let (format, component) = (desc.format, desc.format.component);
    let decoded = texel.map_or(format.zero(), |bytes| format.decode(bytes));
    let mut channels = decoded.map(|bits| converted(bits, texel_type(component), scalar));
    if let Some(texel) = texel.filter(|_| is_verbatim(component, scalar)) {
        let raw = texel.chunks(component.byte_len()).map(|bytes| Component::U64.decode(bytes));
        channels.iter_mut().zip(raw).for_each(|(channel, raw)| *channel = raw);
    }
    channels
}

fn store(request: &ImageRequest, desc: &ImageDesc, texel: Range<usize>, lane: &mut Lane<'_>) {
    let (component, scalar, size) = (desc.format.component, request.scalar, desc.format.component.byte_len());
    for (plane, start) in channels(request).zip(texel.step_by(size)) {
        let (bits, bytes) = (lane.get(plane, scalar), &mut lane.words.bytes[start..start + size]);
        match component {
            _ if is_verbatim(component, scalar) => Component::U64.encode(bits, bytes),
            Component::F16 if scalar.is_float() => {
                Component::U64.encode(crate::image::half_toward_zero(scalar.float_value(bits)), bytes)
            }
            Component::I16 | Component::I32 | Component::I64 if scalar.is_int() => {
                component.encode(scalar.signed(bits) as u64, bytes);
            }
            _ => component.encode(converted(bits, scalar, texel_type(component)), bytes),
        }
    }
}

#[derive(Clone, Copy)]
struct Operands<'a> {
    request: &'a ImageRequest,
    lane: &'a Lane<'a>,
}

fn float(bits: u64) -> Approx {
    Approx::exact(f32::from_bits(bits as u32))
}

impl Operands<'_> {
    fn optional(self, operand: Operand) -> Range<u32> {
        self.request.optional.iter().find(|given| given.0 == operand).map_or(0..0, |given| given.1.clone())
    }

    /// Zero past the last plane.
    fn ints(self, mut planes: Range<u32>) -> [u32; 3] {
        [(); 3].map(|()| planes.next().map_or(0, |plane| self.lane.get(plane, Scalar::I32) as u32))
    }

    fn floats(self, planes: Range<u32>) -> [Approx; 3] {
        self.ints(planes).map(|bits| float(bits.into()))
    }

    fn optional_float(self, operand: Operand) -> Option<Approx> {
        self.optional(operand).next().map(|plane| float(self.lane.get(plane, Scalar::F32)))
    }

    /// The planes of the position, and of the layer.
    fn coordinate(self) -> (Range<u32>, Range<u32>) {
        let Range { start, end } = self.request.coordinate;
        let layer = end.min(start + u32::from(self.request.shape.dimensions()));
        (start..layer, layer..end)
    }

    fn texel(self) -> TexelAddress {
        let (position, layer) = self.coordinate();
        let (position, offset) = (self.ints(position), self.ints(self.optional(Operand::OFFSET)));
        TexelAddress {
            coord: [0, 1, 2].map(|axis| position[axis].wrapping_add(offset[axis])),
            layer: self.ints(layer)[0],
            mip: self.ints(self.optional(Operand::LOD))[0],
            sample: self.ints(self.optional(Operand::SAMPLE))[0],
        }
    }

    fn query(self, desc: &ImageDesc) -> [u32; 4] {
        let shape = self.request.shape;
        match self.request.op {
            Op::ImageLevels => [desc.mips; 4],
            Op::ImageSamples => [desc.samples; 4],
            _ => {
                let dimensions = desc.dimensions(self.ints(self.request.coordinate.clone())[0]);
                let mut sizes = [dimensions.elements; 4];
                let axes = usize::from(shape.size_components()) - usize::from(shape.is_arrayed());
                sizes[..axes].copy_from_slice(&dimensions.size[..axes]);
                sizes
            }
        }
    }

    /// Those given, or else coarse ones from the quad, whose lanes need not be active.
    fn gradients(self) -> Gradients {
        let given = self.optional(Operand::GRAD);
        if !given.is_empty() {
            let middle = given.start.midpoint(given.end);
            return Gradients { ddx: self.floats(given.start..middle), ddy: self.floats(middle..given.end) };
        }
        let towards = |other| {
            let at = |lane, plane| float(self.lane.get_in_quad(lane, plane, Scalar::F32)).value;
            let mut steps = self.coordinate().0.map(|plane| Approx::exact(at(other, plane) - at(0, plane)));
            [(); 3].map(|()| steps.next().unwrap_or_default())
        };
        Gradients { ddx: towards(1), ddy: towards(2) }
    }

    /// A sample, a gather or a query of the level of detail.
    fn filtered(self, image: Image<'_>, sampler: &SamplerDesc) -> Texel {
        let (position, layer) = self.coordinate();
        let lookup = Lookup {
            coord: self.floats(position),
            layer: self.floats(layer)[0],
            offset: self.ints(self.optional(Operand::OFFSET)).map(u32::cast_signed),
            reference: self.optional_float(Operand::COMPARE),
        };
        let sampled = match self.request.op {
            Op::ImageLod => {
                let [clamped, unclamped] = image.query_lod(sampler, lookup.coord, self.gradients());
                return [clamped.value, unclamped.value, 0.0, 0.0].map(|lod| lod.to_bits().into());
            }
            Op::ImageGather => image.gather(sampler, &lookup, self.ints(self.optional(Operand::CHANNEL))[0] as usize),
            _ => {
                let bias = self.optional_float(Operand::BIAS).unwrap_or_default();
                let from_gradients = || Lod::Gradients { gradients: self.gradients(), bias };
                let lod = self.optional_float(Operand::LOD).map_or_else(from_gradients, Lod::Level);
                image.sample(sampler, &lookup, lod, self.optional_float(Operand::MIN_LOD))
            }
        };
        let from = if lookup.reference.is_some() { Scalar::F32 } else { texel_type(image.desc.format.component) };
        sampled.texel.map(|bits| converted(bits, from, self.request.scalar))
    }
}
