//! Image ops: moves operands between the registers and [`crate::image`].

use wavecheck_ir::{ImageOperands as Operand, Op, Scalar};

use super::Machine;
use super::texel::{channel_type, encoded, resized};
use crate::engine::Latitude;
use crate::engine::registers::{Slot, ZERO, has_lane, lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::ImageStep;
use crate::image::{Approx, Component, Gradients, Image, ImageDesc, Lod, Lookup, SamplerDesc, TexelAddress};
use crate::inputs::Descriptor;

/// Hardware filters with eight-bit weights, and takes the level of detail as roughly.
const FILTER_TOLERANCE: f32 = 1.0 / 64.0;
/// Vulkan lets a device take a gradient's length as anything from its greatest component to √2 times their sum.
const DEVICE_LOD_ERROR: f32 = 1.0;
/// A device takes coordinates and layers in fixed point, which may overflow past this.
const FIXED_POINT_RANGE: f32 = 32768.0;

/// The [`crate::engine::Run::effort`] of one lane's access.
const TEXEL_EFFORT: u64 = 10;
const SAMPLE_EFFORT: u64 = 40;
/// A coordinate above this is a stray one, and no sign that the image is too small.
const MODEST_TEXELS: u32 = 1 << 14;

/// Reads one lane's operands, and gathers what spoils them.
struct Operands<'m, 'a> {
    machine: &'m Machine<'a>,
    step: &'m ImageStep,
    lane: usize,
    tags: Tags,
}

impl Operands<'_, '_> {
    fn int(&mut self, slot: Option<&Slot>) -> u32 {
        let cell = slot.map(|&slot| self.machine.batch.registers.cell(slot, self.lane)).unwrap_or_default();
        self.tags |= cell.as_choice();
        cell.bits as u32
    }

    fn optional_int(&mut self, operand: Operand, index: usize) -> u32 {
        self.int(self.step.optional(operand).get(index))
    }

    fn float_in(&mut self, slot: Option<&Slot>, lane: usize) -> Approx {
        let cell = slot.map(|&slot| self.machine.batch.registers.cell(slot, lane)).unwrap_or_default();
        let value = f32::from_bits(cell.bits as u32);
        self.tags |=
            cell.shadow.tags & Tags::INHERITED | (Tags::NOT_FINITE | Tags::APPROXIMATE).when(!value.is_finite());
        let in_fixed_point =
            if value.abs() < FIXED_POINT_RANGE { value.abs().max(1.0) / 4096.0 } else { f32::INFINITY };
        Approx { value, error: cell.shadow.error + self.on_device(in_fixed_point) }
    }

    fn is_on_device(&self) -> bool {
        self.machine.program.model.latitude.contains(Latitude::DEVICE)
    }

    /// An error that only a device may have.
    fn on_device(&self, error: f32) -> f32 {
        if self.is_on_device() { error } else { 0.0 }
    }

    fn optional_float(&mut self, operand: Operand) -> Option<Approx> {
        self.step.optional(operand).first().map(|slot| self.float_in(Some(slot), self.lane))
    }

    fn axes(&self) -> usize {
        self.step.ty.shape.dimensions().into()
    }

    fn coordinate(&self, index: usize) -> Option<&Slot> {
        self.step.coordinate.get(index).map(|component| &component.0)
    }

    fn texel(&mut self) -> TexelAddress {
        let axes = self.axes();
        let mut axis = |index: usize| {
            self.int(self.coordinate(index).copied().as_ref()).wrapping_add(self.optional_int(Operand::OFFSET, index))
        };
        let coord = [0, 1, 2].map(|index| if index < axes { axis(index) } else { 0 });
        TexelAddress {
            coord,
            layer: axis(axes),
            mip: self.optional_int(Operand::LOD, 0),
            sample: self.optional_int(Operand::SAMPLE, 0),
        }
    }

    fn position_in(&mut self, lane: usize) -> [Approx; 3] {
        [0, 1, 2].map(|index| {
            if index < self.axes() {
                self.float_in(self.coordinate(index).copied().as_ref(), lane)
            } else {
                Approx::default()
            }
        })
    }

    fn lookup(&mut self) -> Lookup {
        Lookup {
            coord: self.position_in(self.lane),
            layer: self.float_in(self.coordinate(self.axes()).copied().as_ref(), self.lane),
            offset: [0, 1, 2].map(|index| self.optional_int(Operand::OFFSET, index) as i32),
            reference: self.optional_float(Operand::COMPARE),
        }
    }

    /// The given gradients, or coarse ones from the lanes of the quad, active or not, that computed the coordinate.
    fn gradients(&mut self) -> Gradients {
        let (given, axes) = (self.step.optional(Operand::GRAD), self.axes());
        if !given.is_empty() {
            let [ddx, ddy] = [&given[..axes], &given[axes..]]
                .map(|slots| [0, 1, 2].map(|index| self.float_in(slots.get(index), self.lane)));
            return Gradients { ddx, ddy };
        }
        let (first, batch) = (self.lane & !3, &self.machine.batch);
        let computed = self
            .step
            .coordinate
            .iter()
            .take(axes)
            .all(|&(_, segment)| (batch.segment_lanes[segment as usize] >> first) & 15 == 15);
        self.tags |= Shadow::of(Tags::UNDEFINED.when(!computed)).chosen_by(self.machine.paths_choice(15 << first)).tags;
        if !computed {
            return Gradients::default();
        }
        // Unless a device has `quadDivergentImplicitLod`, the whole quad must use one image and one sampler.
        let varies = |slot| batch.registers.lanes_where(slot, |word| word != batch.registers.word(slot, self.lane));
        let is_divergent = || (varies(self.step.image) | varies(self.step.sampler)) & batch.active & 15 << first != 0;
        self.tags |= Tags::LANES.when(self.is_on_device() && is_divergent());
        let [origin, right, below] = [0, 1, 2].map(|offset| self.position_in(first + offset));
        // A device may take either row or column of the quad.
        let across = if self.is_on_device() { self.position_in(first + 3) } else { origin };
        let skew =
            |i: usize| self.on_device((across[i].value - below[i].value - right[i].value + origin[i].value).abs());
        let towards = |other: [Approx; 3]| {
            [0, 1, 2].map(|i| Approx {
                value: other[i].value - origin[i].value,
                error: other[i].error + origin[i].error + skew(i),
            })
        };
        Gradients { ddx: towards(right), ddy: towards(below) }
    }

    fn lod(&mut self) -> Lod {
        match self.optional_float(Operand::LOD) {
            Some(level) => Lod::Level(level),
            None if self.step.op == Op::ImageGather => Lod::Level(Approx::default()),
            None => {
                let (gradients, bias) = (self.gradients(), self.optional_float(Operand::BIAS).unwrap_or_default());
                Lod::Gradients {
                    gradients,
                    bias: Approx { error: bias.error + self.on_device(DEVICE_LOD_ERROR), ..bias },
                }
            }
        }
    }

    /// The channels of a sample, gather or level-of-detail query, with their type.
    fn filtered(&mut self, image: Image<'_>, sampler: &SamplerDesc) -> ([Cell; 4], Scalar) {
        let lookup = self.lookup();
        let mut scalar =
            if lookup.reference.is_some() { Scalar::F32 } else { channel_type(image.desc.format.component) };
        let (bits, errors) = match self.step.op {
            Op::ImageLod => {
                let [clamped, unclamped] = image.query_lod(sampler, lookup.coord, self.gradients());
                scalar = Scalar::F32;
                let lods = [clamped, unclamped, Approx::default(), Approx::default()];
                (
                    lods.map(|lod| lod.value.to_bits().into()),
                    lods.map(|lod| lod.error + self.on_device(DEVICE_LOD_ERROR)),
                )
            }
            op => {
                let (lod, least) = (self.lod(), self.optional_float(Operand::MIN_LOD));
                let sampled = match op {
                    Op::ImageGather => image.gather(sampler, &lookup, self.optional_int(Operand::CHANNEL, 0) as usize),
                    _ => image.sample(sampler, &lookup, lod, least),
                };
                let is_open = self.is_on_device() && image.may_round_a_corner(sampler, &lookup, lod, least);
                (sampled.texel, if is_open { [f32::INFINITY; 4] } else { sampled.error })
            }
        };
        let is_filtered = scalar == Scalar::F32 && self.step.op != Op::ImageGather;
        let cell = |channel: usize| {
            let value = if scalar == Scalar::F32 { f32::from_bits(bits[channel] as u32).abs() } else { 0.0 };
            let error =
                errors[channel] + if is_filtered { self.on_device(FILTER_TOLERANCE * value.max(1.0)) } else { 0.0 };
            let tags = match error {
                0.0 => self.tags.when(self.tags.is_tainted()),
                _ => self.tags | Tags::APPROXIMATE | if error.is_finite() { Tags::SINGLE } else { Tags::UNDECIDED },
            };
            // The weights were rounded too.
            let error = if error > 0.0 && error.is_finite() { error + value * f32::EPSILON } else { 0.0 };
            Cell { bits: bits[channel], shadow: Shadow { tags, error, magnitude: 0.0 } }
        };
        ([0, 1, 2, 3].map(cell), scalar)
    }
}

impl Machine<'_> {
    pub(super) fn image(&mut self, step: &ImageStep) {
        // Forming a pointer is no use of the image: the atomic is.
        let is_use = step.op != Op::TexelPtr;
        if is_use {
            self.check_uniformity(step.image);
            self.check_uniformity(step.sampler);
        }
        // A filtered sample costs as much as many plain steps.
        self.run.fuel_used += u64::from(self.batch.active.count_ones());
        let weight = if step.sampler == ZERO { TEXEL_EFFORT } else { SAMPLE_EFFORT };
        self.run.effort += weight * u64::from(self.batch.active.count_ones());
        for lane in lanes(self.batch.active) {
            let (descriptor, choice) = if is_use || self.descriptor_behind(step.image, lane).is_some() {
                self.descriptor(step.image, lane)
            } else {
                (None, Tags::empty())
            };
            let results = match descriptor {
                Some(Descriptor::Image { buffer, desc }) => self.on_image(step, *buffer, desc, choice, lane),
                _ if is_use => [Cell::tagged(0, Tags::UNDEFINED); 4],
                _ => [Cell::clean(0); 4],
            };
            if step.op != Op::ImageStore {
                step.channels
                    .iter()
                    .zip(results)
                    .for_each(|(&slot, cell)| self.batch.registers.set(slot, step.scalar, lane, cell));
            }
        }
    }

    pub(super) fn texel_address(&self, step: &ImageStep, lane: usize) -> TexelAddress {
        Operands { machine: self, step, lane, tags: Tags::empty() }.texel()
    }

    fn on_image(&mut self, step: &ImageStep, buffer: usize, desc: &ImageDesc, choice: Tags, lane: usize) -> [Cell; 4] {
        let is_filtered = matches!(step.op, Op::ImageSample | Op::ImageSampleExplicit | Op::ImageGather | Op::ImageLod);
        let (sampler, sampler_choice) =
            if is_filtered { self.descriptor(step.sampler, lane) } else { (None, Tags::empty()) };
        let mut operands = Operands { machine: self, step, lane, tags: choice | sampler_choice };
        let counts = match (step.op, sampler) {
            (_, Some(Descriptor::Sampler(sampler))) => {
                let (cells, scalar) =
                    operands.filtered(Image { desc, bytes: self.run.memories[buffer].bytes() }, sampler);
                return cells.map(|cell| resized(cell, scalar, step.scalar));
            }
            _ if is_filtered => return [Cell::tagged(0, Tags::UNDEFINED); 4],
            (Op::ImageLevels, _) => [desc.mips; 4],
            (Op::ImageSamples, _) => [desc.samples; 4],
            (Op::ImageSize, _) => {
                let dimensions = desc.dimensions(operands.int(Some(&step.coordinate[0].0)));
                let axes = usize::from(step.ty.shape.size_components()) - usize::from(step.ty.shape.is_arrayed());
                [0, 1, 2, 3].map(|index| if index < axes { dimensions.size[index] } else { dimensions.elements })
            }
            (Op::TexelPtr, _) => {
                [desc.offset(operands.texel()).and_then(|offset| offset.try_into().ok()).unwrap_or(!7); 4]
            }
            _ => {
                let (at, choice) = (operands.texel(), operands.tags);
                let offset = desc.offset(at);
                if offset.is_none() && at.mip == 0 && choice.is_empty() {
                    let size = [at.coord[0], at.coord[1], at.coord[2], at.layer].map(|last| last.saturating_add(1));
                    self.overshoot(buffer, size, MODEST_TEXELS);
                }
                return self.texel_access(step, desc, offset, choice, lane);
            }
        };
        counts.map(|count| Cell::tagged(count.into(), operands.tags))
    }

    /// A load or store, channel by channel.
    fn texel_access(
        &mut self,
        step: &ImageStep,
        desc: &ImageDesc,
        offset: Option<usize>,
        choice: Tags,
        lane: usize,
    ) -> [Cell; 4] {
        let (component, is_store) = (desc.format.component, step.op == Op::ImageStore);
        let (size, wide) = (component.byte_len(), channel_type(component));
        let mut cells = desc.format.zero().map(|bits| resized(Cell::clean(bits), wide, step.scalar));
        if is_store && has_lane(self.batch.helpers, lane) {
            return cells;
        }
        let is_record = is_store && offset.is_some() && self.is_record(choice, lane);
        if is_store && !choice.is_empty() {
            self.doubt_view(step.view, self.thread(lane), choice, is_record);
        }
        let reach = self.buffer_reach(step.image, step.view, step.manner, lane);
        let place =
            reach.zip(offset).filter(|&(reach, offset)| self.memory(reach).holds(offset, desc.format.byte_len()));
        // Where the format has the shader's own bits, a value's bound goes with it.
        let is_verbatim =
            size as u32 == step.scalar.bytes() && !matches!(component, Component::Unorm16 | Component::Snorm16);
        for (channel, &slot) in step.channels.iter().enumerate().take(desc.format.channels.into()) {
            let Some((reach, offset)) = place.map(|(reach, offset)| (reach, offset + channel * size)) else { break };
            let reach = reach.for_part(self.batch.pc, channel);
            if is_store {
                let value = self.batch.registers.get(slot, step.scalar, lane);
                let stored = if is_verbatim {
                    value
                } else {
                    encoded(value, step.scalar, component, self.program.model.latitude)
                };
                if is_record {
                    let thread = self.thread(lane);
                    self.memory(reach).record(Some(crate::engine::Record { thread, offset, size, value: stored }));
                }
                self.write(reach, offset, size, stored.chosen_by(choice | self.path_choice(lane)), lane);
            } else {
                let stored = self.read(reach, offset, size, lane);
                let decoded =
                    || Cell::tagged(component.decode(&stored.bits.to_le_bytes()[..size]), stored.shadow.as_bits());
                cells[channel] = if is_verbatim { stored } else { resized(decoded(), wide, step.scalar) };
            }
        }
        cells.map(|cell| cell.chosen_by(choice))
    }
}
