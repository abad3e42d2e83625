//! Handles: which descriptor each lane has, and whether lanes may differ in that.

use wavecheck_ir::{HandleType, ResourceId};

use super::Machine;
use crate::engine::registers::{Slot, lanes};
use crate::engine::shadow::{Cell, Tags};
use crate::image;
use crate::inputs::Descriptor;

/// A handle is the index of its descriptor, with this bit set if it stands for the descriptor's counter,
pub(super) const COUNTER: u32 = 1 << 31;
/// and this one if its index was marked as non-uniform.
const NON_UNIFORM: u32 = 1 << 30;
pub(super) const DESCRIPTOR: u32 = NON_UNIFORM - 1;
const UNBOUND: u32 = DESCRIPTOR;

fn suits(descriptor: &Descriptor, wanted: &HandleType) -> bool {
    let shape = wanted.shape;
    match descriptor {
        Descriptor::Sampler(_) => shape.is_sampler(),
        Descriptor::Buffer { .. } => shape.is_buffer(),
        Descriptor::Image { desc, .. } => match desc.shape {
            image::Shape::Buffer => shape == wavecheck_ir::Shape::TypedBuffer,
            image::Shape::Cube => shape.is_cube(),
            flat => {
                usize::from(shape.dimensions()) == flat.axes()
                    && !shape.is_cube()
                    && shape != wavecheck_ir::Shape::TypedBuffer
            }
        },
    }
}

fn mark(is_non_uniform: bool) -> u32 {
    if is_non_uniform { NON_UNIFORM } else { 0 }
}

impl<'a> Machine<'a> {
    /// Gives each lane the handle that `find` has for its index.
    #[inline(always)]
    fn look_up(&mut self, to: Slot, index: Slot, find: impl Fn(u32) -> Option<u32>) {
        let (registers, active) = (&mut self.batch.registers, self.batch.active);
        let Some(first) = lanes(active).next().map(|lane| registers.word(index, lane)) else { return };
        registers.fill(to, find(first).unwrap_or(UNBOUND), Tags::empty());
        for lane in lanes(active & registers.lanes_where(index, |word| word != first) | registers.tagged(index, active))
        {
            let index = registers.cell(index, lane);
            registers.set_cell(
                to,
                lane,
                Cell::tagged(find(index.bits as u32).unwrap_or(UNBOUND).into(), index.as_choice()),
            );
        }
    }

    #[inline(always)]
    pub(super) fn handle(&mut self, to: Slot, resource: ResourceId, index: Slot, is_non_uniform: bool) {
        let table = &self.inputs.tables[resource];
        self.look_up(to, index, |index| Some((*table.get(index as usize)?)? | mark(is_non_uniform)));
    }

    pub(super) fn heap_handle(&mut self, to: Slot, index: Slot, wanted: &HandleType, is_non_uniform: bool) {
        let inputs = self.inputs;
        let fits = |descriptor: &u32| suits(&inputs.descriptors[*descriptor as usize], wanted);
        self.look_up(to, index, |index| {
            Some(inputs.heap.get(index as usize)?.iter().copied().find(fits)? | mark(is_non_uniform))
        });
    }

    pub(super) fn counter(&mut self, to: Slot, handle: Slot) {
        self.look_up(to, handle, |handle| Some(handle | COUNTER));
    }

    /// A lane's descriptor, and why it might have been another.
    pub(super) fn descriptor(&mut self, handle: Slot, lane: usize) -> (Option<&'a Descriptor>, Tags) {
        let handle = self.batch.registers.cell(handle, lane);
        let descriptor = self.inputs.descriptors.get((handle.bits as u32 & DESCRIPTOR) as usize);
        if descriptor.is_none() {
            self.undefined(
                "a resource is used that has no descriptor, or whose index is out of range",
                lane,
                handle.as_choice(),
            );
        }
        (descriptor, handle.as_choice())
    }

    pub(super) fn buffer_size(&mut self, to: Slot, handle: Slot, stride: u32) {
        for lane in lanes(self.batch.active) {
            let (descriptor, choice) = self.descriptor(handle, lane);
            let bytes = if let Some(Descriptor::Buffer { buffer, .. }) = descriptor {
                self.inputs.buffers[*buffer].bytes.len()
            } else {
                0
            };
            self.batch.registers.set_cell(to, lane, Cell::tagged(bytes as u64 / u64::from(stride), choice));
        }
    }

    /// Notes the first use of a resource that differs between the lanes of a wave, unless the shader has said that it may.
    #[inline(always)]
    pub(super) fn check_uniformity(&mut self, handle: Slot) {
        let (registers, active) = (&self.batch.registers, self.batch.active);
        let Some(first) = lanes(active).next().map(|lane| registers.word(handle, lane)) else { return };
        if self.run.unmarked_divergence.is_none() && active & registers.lanes_where(handle, |word| word != first) != 0 {
            self.find_unmarked_divergence(handle);
        }
    }

    #[cold]
    fn find_unmarked_divergence(&mut self, handle: Slot) {
        let (batch, registers) = (&self.batch, &self.batch.registers);
        let sure = batch.active & !(batch.helpers | batch.doubted | registers.tagged(handle, batch.active));
        let stray = self.waves().find_map(|(_, wave)| {
            let first = registers.word(handle, lanes(sure & wave).next()?);
            lanes(sure & wave).find(|&lane| {
                let word = registers.word(handle, lane);
                (word ^ first) & DESCRIPTOR != 0 && word & first & NON_UNIFORM == 0
            })
        });
        self.run.unmarked_divergence =
            stray.map(|lane| (self.program.locs[self.batch.pc as usize - 1], self.thread(lane)));
    }
}
