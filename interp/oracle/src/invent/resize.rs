//! Changes an invented pipeline wholesale: makes its resources as large as a run needed, or draws its numbers again.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use wavecheck_interp::inputs::BufferIndex;
use wavecheck_ir::Shape;
use wavecheck_pipeline::{Buffer, Extent, Pipeline};

use super::demand::Uses;
use super::fill::{Filler, put};
use super::needs::{MAX_BYTES, ResourceNeed};
use super::resources::texels;
use super::sizes::{Fit, with_mips};
use super::style::Slot;
use super::{Draft, Holds, Inventor};
use crate::bind::{Storage, storage};

/// A resource with all its descriptors grows no further.
const MAX_GROWN_BYTES: u64 = 4 * MAX_BYTES as u64;

impl Inventor {
    /// Makes room for the accesses that fell outside. Says whether anything grew.
    pub fn grow(&self, draft: &mut Draft, overshoots: &FxHashMap<BufferIndex, [u32; 4]>, rng: &mut Rng) -> bool {
        let is_cramped =
            draft.style.sizes.fit == Fit::Cramped && draft.pipeline.dispatch.groups == draft.style.sizes.groups;
        let (storage, holdings, mut has_grown) = (storage(&draft.pipeline), self.holdings(), false);
        let mut overshoots = Vec::from_iter(overshoots);
        overshoots.sort_unstable();
        for (&memory, &wanted) in overshoots {
            let Some(&Storage::Block { buffer, .. }) = storage.get(memory) else { continue };
            let Holds::Resource(need) = holdings[buffer] else { continue };
            if need.shape != Shape::Constant && (need.writable || !is_cramped) {
                let mut filler = Filler { style: draft.style, rng: rng.fork() };
                has_grown |= filler.grow(need, &mut draft.pipeline.buffers[buffer], wanted).is_some();
            }
        }
        has_grown
    }

    /// Sets a constant that decides something to a count such as real work has. Says whether there is one.
    pub fn recount(&self, draft: &mut Draft, rng: &mut Rng) -> bool {
        let Pipeline { buffers, push_constants, .. } = &mut draft.pipeline;
        let pushed = self.needs.resources.iter().filter(|need| need.place.push_constants);
        let pushed = pushed.zip(push_constants.iter_mut().map(|constants| &mut constants.values[0].bytes));
        let bound = self.holdings().into_iter().zip(buffers).filter_map(|(holds, buffer)| match holds {
            Holds::Resource(need) if need.shape == Shape::Constant => Some((need, &mut buffer.data[0])),
            _ => None,
        });
        let mut blocks: Vec<_> = pushed.chain(bound).collect();
        let counts = blocks.iter().enumerate().flat_map(|(block, (need, _))| {
            let is_count = |slot: &Slot| {
                slot.scalar.is_int()
                    && !slot.is_real()
                    && slot.demand.uses.intersects(Uses::DECIDES | Uses::BOUNDS_LOOP)
            };
            need.slots
                .0
                .iter()
                .filter(move |slot| is_count(slot.1))
                .map(move |(&offset, slot)| (block, offset, slot.scalar))
        });
        let counts: Vec<_> = counts.collect();
        let group: u32 = self.needs.threads.iter().product();
        for _ in 0..counts.len().min(rng.u32(1..3) as usize) {
            let (block, offset, scalar) = counts[rng.u32(..counts.len() as u32) as usize];
            let round = if rng.bool() { group.max(2) * rng.u32(1..5) } else { 1 << rng.u32(1..13) };
            put(
                blocks[block].1,
                offset as usize,
                scalar,
                [round, round, round - 1, round + 1][rng.u32(..4) as usize].into(),
            );
        }
        !counts.is_empty()
    }

    /// Draws about half of the floats again, and at times some of the integers. Gives the effort that it took.
    pub fn redraw(&self, draft: &mut Draft, rng: &mut Rng) -> u64 {
        let (stage, with_integers) = (draft.pipeline.shaders[0].stage, rng.u32(..3) == 0);
        let mut filler = Filler { style: draft.style.varied(rng), rng: rng.fork() };
        for (holds, buffer) in self.holdings().into_iter().zip(&mut draft.pipeline.buffers) {
            match holds {
                Holds::Resource(need) => {
                    // A large image costs more to draw than to run on.
                    let blocks = buffer.data.iter_mut().filter(|block| block.len() <= MAX_BYTES as usize);
                    blocks.for_each(|block| filler.redraw(need, block, with_integers));
                }
                Holds::StageInput(input) if rng.bool() && (with_integers || input.scalar().is_float()) => {
                    let threads = (buffer.byte_len() / buffer.element_len()) as u32;
                    buffer.data = vec![filler.stage_input(&self.needs, input, threads, stage)];
                }
                Holds::StageInput(_) | Holds::Payload => {}
            }
        }
        let pushed = self.needs.resources.iter().filter(|need| need.place.push_constants);
        for (need, constants) in pushed.zip(&mut draft.pipeline.push_constants) {
            filler.redraw(need, &mut constants.values[0].bytes, with_integers);
        }
        draft.pipeline.buffers.iter().flat_map(|buffer| &buffer.data).map(|block| block.len() as u64 / 16).sum()
    }
}

impl Filler {
    fn grow(&mut self, need: &ResourceNeed, buffer: &mut Buffer, wanted: [u32; 4]) -> Option<()> {
        let (period, descriptors) = (need.period(), buffer.data.len());
        let fits = |elements: u32| u64::from(elements) * u64::from(period) * descriptors as u64 <= MAX_GROWN_BYTES;
        let Some(old) = buffer.extent else {
            let have = (buffer.byte_len() / period as usize) as u32;
            let elements = if need.shape == Shape::TypedBuffer { wanted[0] } else { wanted[0].div_ceil(period) };
            let more = elements.checked_sub(have).filter(|&more| more > 0 && fits(elements))?;
            let tails = self.blocks(need, more, descriptors);
            buffer.data.iter_mut().zip(tails).for_each(|(block, tail)| block.extend(tail));
            return Some(());
        };
        // A filter's taps overhang its image in real work too.
        let grown =
            |have: u32, wanted: u32| if need.writable || wanted > have + have / 2 { have.max(wanted) } else { have };
        let size = std::array::from_fn(|axis| grown(old.size[axis], wanted[axis]));
        let layers = if need.shape.is_arrayed() { old.layers.max(wanted[3]) } else { old.layers };
        let extent = with_mips(need, Extent { size, layers, ..old });
        (extent != old && !need.shape.is_cube() && fits(texels(extent))).then(|| {
            (buffer.extent, buffer.data) = (Some(extent), self.blocks(need, texels(extent), descriptors));
        })
    }

    fn redraw(&mut self, need: &ResourceNeed, block: &mut [u8], with_integers: bool) {
        for (&offset, slot) in need.slots.within(need.period()) {
            let is_size = need.shape == Shape::Constant && self.style.size_for(slot).is_some();
            let odds = if slot.is_real() { 2 } else { 4 };
            if !is_size && (with_integers || slot.is_real()) && self.rng.u32(..odds) == 0 {
                self.column(block, need.period(), offset, slot);
            }
        }
    }
}
