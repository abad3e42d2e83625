//! Handles: which descriptor each lane has, and whether lanes may differ in that.

use wavecheck_ir::{HandleType, ResourceId};

use super::Machine;
use crate::engine::registers::{Slot, lanes};
use crate::engine::shadow::{Cell, Tags};
use crate::image;
use crate::inputs::{BufferIndex, Descriptor};

/// A handle is the index of its descriptor, with this bit set if it stands for the descriptor's counter,
const COUNTER: u32 = 1 << 31;
/// this one if its index was marked as non-uniform,
const NON_UNIFORM: u32 = 1 << 30;
/// and this one if it was taken from the heap as coherent.
pub(super) const COHERENT: u32 = 1 << 29;
pub(super) const DESCRIPTOR: u32 = COHERENT - 1;
const UNBOUND: u32 = DESCRIPTOR;

fn suits(descriptor: &Descriptor, wanted: &HandleType) -> bool {
    let shape = wanted.shape;
    match descriptor {
        Descriptor::Sampler(_) => shape.is_sampler(),
        Descriptor::Buffer { .. } => shape.is_buffer(),
        Descriptor::Scene(_) => shape == wavecheck_ir::Shape::Scene,
        Descriptor::Addressed { .. } => false,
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

    pub(super) fn heap_handle(
        &mut self,
        to: Slot,
        index: Slot,
        wanted: &HandleType,
        is_non_uniform: bool,
        is_coherent: bool,
    ) {
        let (inputs, coherent) = (self.inputs, if is_coherent { COHERENT } else { 0 });
        let fits = |descriptor: &u32| suits(&inputs.descriptors[*descriptor as usize], wanted);
        self.look_up(to, index, |index| {
            Some(inputs.heap.get(index as usize)?.iter().copied().find(fits)? | mark(is_non_uniform) | coherent)
        });
    }

    pub(super) fn first_heap_slot(&self, wanted: &HandleType) -> Option<usize> {
        let fits = |descriptor: &u32| suits(&self.inputs.descriptors[*descriptor as usize], wanted);
        self.inputs.heap.iter().position(|slot| slot.iter().any(fits))
    }

    /// A lane's descriptor, without using it.
    pub(super) fn descriptor_behind(&self, handle: Slot, lane: usize) -> Option<&'a Descriptor> {
        self.inputs.descriptors.get((self.batch.registers.word(handle, lane) & DESCRIPTOR) as usize)
    }

    /// The bytes that a lane's handle leads to.
    pub(super) fn buffer_behind(&self, handle: Slot, lane: usize) -> Option<BufferIndex> {
        let is_counter = self.batch.registers.word(handle, lane) & COUNTER != 0;
        match *self.descriptor_behind(handle, lane)? {
            Descriptor::Buffer { counter, .. } if is_counter => counter,
            ref other => other.buffer().filter(|_| !is_counter),
        }
    }

    /// An address leads into the buffer that starts nearest below it, though perhaps past its end.
    pub(super) fn locate(&mut self, to: Slot, halves: [Slot; 2]) {
        let starts = (0..).zip(&self.inputs.descriptors).filter_map(|(index, descriptor)| match *descriptor {
            Descriptor::Addressed { address, .. } => Some((address, index)),
            _ => None,
        });
        for lane in lanes(self.batch.active) {
            let [high, low] = halves.map(|half| self.batch.registers.cell(half, lane));
            let address = high.bits << 32 | low.bits;
            let nearest = starts.clone().min_by_key(|&(start, _)| address.wrapping_sub(start));
            let (start, descriptor) = nearest.unwrap_or((0, UNBOUND));
            let offset = address.wrapping_sub(start).min(u64::from(!15u32));
            self.batch.registers.set_cell(to, lane, Cell::clean((descriptor | NON_UNIFORM).into()));
            self.batch.registers.set_cell(
                to + 1,
                lane,
                Cell::tagged(offset, high.shadow.as_bits() | low.shadow.as_bits()),
            );
        }
    }

    pub(super) fn counter(&mut self, to: Slot, handle: Slot) {
        self.look_up(to, handle, |handle| Some(handle | COUNTER));
    }

    /// A lane's descriptor, and why it might have been another.
    pub(super) fn descriptor(&mut self, handle: Slot, lane: usize) -> (Option<&'a Descriptor>, Tags) {
        let (descriptor, handle) = (self.descriptor_behind(handle, lane), self.batch.registers.cell(handle, lane));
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
        self.run.unmarked_divergence = stray.map(|lane| (self.batch.pc - 1, self.thread(lane)));
    }
}
