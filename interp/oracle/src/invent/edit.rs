//! Writes the numbers that the search has chosen for one thread into an invented pipeline.

use std::collections::BTreeMap;

use wavecheck_interp::engine::Source;
use wavecheck_interp::signature::{Rows, element, from_number, semantic_key};
use wavecheck_ir::{GlobalId, Module, Scalar, Stage};
use wavecheck_pipeline::{Pipeline, SpecializationConstant};

use super::demand::Uses;
use super::fill::{format_of, get, put};
use super::needs::InputNeed;
use super::{Holds, Inventor};
use crate::bind::{Storage, storage};

/// A launch is not made larger than this for the sake of one thread.
const MAX_THREADS: u64 = 1 << 14;

/// Which other threads get a number that was chosen for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    /// Only those that must agree with it.
    Needed,
    /// Those that read the same field of any element.
    All,
}

/// The inputs of one thread of one module, as places in a pipeline.
pub(crate) struct Editor<'a> {
    inventor: &'a Inventor,
    holdings: Vec<Holds<'a>>,
    module: &'a Module,
    original: &'a Pipeline,
    storage: Vec<Storage>,
    thread: usize,
}

/// One component of a stage input.
struct Component<'a> {
    buffer: usize,
    need: &'a InputNeed,
    index: usize,
    /// The vertex of the primitive that it belongs to.
    vertex: usize,
    /// As the module reads it.
    scalar: Scalar,
}

impl Component<'_> {
    fn number(&self, bits: u64) -> f64 {
        if self.scalar.is_float() { self.scalar.float_value(bits) } else { self.scalar.signed(bits) as f64 }
    }

    fn offset(&self, thread: usize) -> usize {
        (thread * self.need.components.len() + self.index) * self.need.scalar().bytes() as usize
    }
}

impl<'a> Editor<'a> {
    pub fn new(inventor: &'a Inventor, module: &'a Module, original: &'a Pipeline, thread: u32) -> Self {
        let (holdings, storage) = (inventor.holdings(), storage(original));
        // The threads of a patch share their inputs.
        let thread = if module.entry.stage == Stage::Hull { thread / module.entry.threads[0] } else { thread };
        Self { inventor, holdings, module, original, storage, thread: thread as usize }
    }

    fn stage(&self) -> Stage {
        self.original.shaders[0].stage
    }

    fn component(&self, global: GlobalId, index: u32) -> Option<Component<'a>> {
        let (interface, Rows { count, width, scalar, .. }) = element(self.module, global)?;
        let (vertex, row) = ((index / width).checked_div(count)? as usize, index / width % count);
        if vertex > 0 && self.stage() == Stage::Pixel {
            return None;
        }
        let (semantic, location) = (semantic_key(&interface, row), interface.location.map(|first| first + row));
        let find = |is_it: &dyn Fn(&InputNeed) -> bool| {
            self.holdings.iter().enumerate().find_map(|(buffer, holds)| match *holds {
                Holds::StageInput(need) if is_it(need) => {
                    Some(Component { buffer, need, index: (index % width) as usize, vertex, scalar })
                }
                _ => None,
            })
        };
        let found = find(&|need| !semantic.is_empty() && need.semantic == semantic);
        let found = found.or_else(|| find(&|need| location.is_some() && need.location == location));
        found.filter(|it| it.index < it.need.components.len() && it.need.scalar().is_float() == scalar.is_float())
    }

    /// The nearest value to `bits` that the application or the system could give.
    pub fn admit(&self, source: Source, bits: u64) -> Option<u64> {
        match source {
            Source::Bytes { buffer, offset } => {
                let need = match *self.storage.get(buffer)? {
                    Storage::Block { buffer, .. } if let Some(&Holds::Resource(need)) = self.holdings.get(buffer) => {
                        Some(need)
                    }
                    Storage::PushConstants => self.inventor.pushed(),
                    Storage::Block { .. } | Storage::Counter { .. } => None,
                };
                let pin = need.and_then(|need| self.inventor.pins_of(need).find(|pin| pin.offset == offset));
                Some(pin.map_or(bits, |pin| pin.nearest(bits)))
            }
            Source::Gain { .. } | Source::Bias { .. } => f32::from_bits(bits as u32).is_finite().then_some(bits),
            Source::SpecConstant(id) => self.inventor.needs.spec_constants.contains(&id).then_some(bits),
            Source::Group(axis) => {
                let groups = self.original.dispatch.groups.map(u64::from);
                let threads = self.module.entry.threads.map(u64::from).iter().chain(&groups).product::<u64>();
                let have = groups[usize::from(axis)];
                (bits >= have && (threads / have).saturating_mul(bits + 1) <= MAX_THREADS).then_some(bits)
            }
            Source::StageInput { global, index } => {
                let component = self.component(global, index)?;
                let (need, value) = (component.need, component.number(bits));
                let start = need
                    .start()
                    .filter(|start| self.inventor.needs.inputs.iter().any(|it| it.system() == Some(start.0)));
                if start.is_some_and(|(semantic, first)| need.system() == Some(semantic) || value < first.into()) {
                    return None;
                }
                if need.is_pixel_position(self.stage()) && component.index < 2 {
                    // The quad moves as one, from centre to centre.
                    let centre = (self.thread >> component.index & 1) as f64 + 0.5;
                    let moved = ((value - centre) / 2.0).round().clamp(0.0, 4096.0) * 2.0 + centre;
                    return Some(from_number(component.scalar, moved));
                }
                (component.scalar == Scalar::Bool || need.system_range(self.stage(), component.index).contains(value))
                    .then_some(bits)
            }
        }
    }

    /// `edits` hold only what [`Editor::admit`] gave.
    pub fn apply(&self, pipeline: &mut Pipeline, edits: &BTreeMap<Source, (Scalar, u64)>, spread: Spread) {
        for (&source, &(scalar, bits)) in edits {
            match source {
                Source::Bytes { buffer, offset } => self.set_bytes(pipeline, buffer, offset, scalar, bits, spread),
                Source::Gain { buffer, channel } => {
                    self.map_channel(pipeline, buffer, channel, |texel| texel * scalar.float_value(bits));
                }
                Source::Bias { buffer, channel } => {
                    self.map_channel(pipeline, buffer, channel, |texel| texel + scalar.float_value(bits));
                }
                Source::StageInput { global, index } => {
                    self.component(global, index)
                        .inspect(|component| self.set_input(pipeline, component, bits, spread));
                }
                // A group far out is at a threshold, past which there should be a whole one.
                Source::Group(axis) => {
                    pipeline.dispatch.groups[usize::from(axis)] = bits as u32 + 1 + u32::from(bits > 1)
                }
                Source::SpecConstant(id) => {
                    let constants = &mut pipeline.shaders[0].specialization;
                    constants.retain(|constant| constant.id != id);
                    constants.push(SpecializationConstant { id, format: format_of(scalar), bits });
                }
            }
        }
    }

    /// Gives `pipeline`, which has the original's sizes, the original's value of one input.
    pub fn restore(&self, pipeline: &mut Pipeline, source: Source, scalar: Scalar) {
        let whole = match source {
            Source::Bytes { buffer, offset } => {
                let bytes = match self.storage.get(buffer) {
                    Some(&Storage::Block { buffer, block }) => &self.original.buffers[buffer].data[block],
                    Some(Storage::PushConstants) => &self.original.push_constants[0].values[0].bytes,
                    Some(Storage::Counter { .. }) | None => return,
                };
                return self.set_bytes(
                    pipeline,
                    buffer,
                    offset,
                    scalar,
                    get(bytes, offset as usize, scalar),
                    Spread::Needed,
                );
            }
            Source::Gain { buffer, .. } => match self.storage[buffer] {
                Storage::Block { buffer, block } => Some((buffer, block)),
                Storage::Counter { .. } | Storage::PushConstants => None,
            },
            Source::StageInput { global, index } => self.component(global, index).map(|it| (it.buffer, 0)),
            Source::Bias { .. } | Source::Group(_) | Source::SpecConstant(_) => None,
        };
        if let Some((buffer, block)) = whole {
            pipeline.buffers[buffer].data[block].clone_from(&self.original.buffers[buffer].data[block]);
        }
    }

    fn set_bytes(
        &self,
        pipeline: &mut Pipeline,
        memory: usize,
        offset: u32,
        scalar: Scalar,
        bits: u64,
        spread: Spread,
    ) {
        match self.storage[memory] {
            Storage::PushConstants => {
                put(&mut pipeline.push_constants[0].values[0].bytes, offset as usize, scalar, bits)
            }
            Storage::Counter { buffer, block } => {
                pipeline.buffers[buffer].counters.get_mut(block).into_iter().for_each(|counter| *counter = bits as u32);
            }
            Storage::Block { buffer, block } => {
                let (Holds::Resource(need), bytes) = (self.holdings[buffer], &mut pipeline.buffers[buffer].data[block])
                else {
                    return;
                };
                let (period, field) = (need.period() as usize, offset % need.period());
                let is_uniform = need.slots.0.get(&field).is_some_and(|slot| slot.demand.uses.contains(Uses::UNIFORM));
                if spread == Spread::All || is_uniform {
                    (field as usize..bytes.len()).step_by(period).for_each(|at| put(bytes, at, scalar, bits));
                } else {
                    put(bytes, offset as usize, scalar, bits);
                }
            }
        }
    }

    fn map_channel(&self, pipeline: &mut Pipeline, memory: usize, channel: u8, map: impl Fn(f64) -> f64) {
        let (Storage::Block { buffer, block }, float) = (self.storage[memory], Scalar::F32) else { return };
        let image = &mut pipeline.buffers[buffer];
        let (texel_len, offset) = (image.element_len(), usize::from(channel) * float.bytes() as usize);
        for texel in image.data[block].chunks_exact_mut(texel_len) {
            put(texel, offset, float, float.float_bits(map(float.float_value(get(texel, offset, float)))));
        }
    }

    fn set_input(&self, pipeline: &mut Pipeline, component: &Component, bits: u64, spread: Spread) {
        let (need, buffer) = (component.need, &mut pipeline.buffers[component.buffer]);
        let (stored, count) = (need.scalar(), buffer.byte_len() / buffer.element_len());
        let is_uniform = need.components[component.index].demand.uses.contains(Uses::UNIFORM);
        let is_position = need.is_pixel_position(self.stage()) && component.index < 2;
        let threads = match self.stage() {
            _ if !is_position && (spread == Spread::All || is_uniform) => 0..count,
            Stage::Pixel => self.thread & !3..(self.thread | 3) + 1,
            _ => {
                let element = (self.thread + component.vertex) % count.max(1);
                element..element + 1
            }
        };
        let (bytes, range) = (&mut buffer.data[0], need.system_range(self.stage(), component.index));
        let own = stored.float_value(get(bytes, component.offset(self.thread), stored));
        for thread in threads {
            // Floats keep their distances within the quad, and so their derivatives.
            let is_neighbour = stored.is_float() && thread / 4 == self.thread / 4 && self.stage() == Stage::Pixel;
            let apart = stored.float_value(get(bytes, component.offset(thread), stored)) - own;
            let apart = if is_neighbour && apart.is_finite() { apart } else { 0.0 };
            let value = || stored.float_bits((component.number(bits) + apart).clamp(range.low, range.high));
            put(bytes, component.offset(thread), stored, if stored.is_float() { value() } else { bits });
        }
    }
}
