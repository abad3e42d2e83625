//! Lays a pipeline's bound buffers out as the memories of a run, and takes them back afterwards.

use rustc_hash::FxHashMap;

use wavecheck_interp::inputs::{self, BufferIndex};
use wavecheck_pipeline::{Buffer, Pipeline};

/// Where one of a pipeline's buffers lies among the memories.
#[derive(Clone, Copy)]
pub(super) struct Placed<'p> {
    pub buffer: &'p Buffer,
    /// Its position in the pipeline.
    index: usize,
    /// The memory of its first block. The other blocks follow, and then any counters.
    first: BufferIndex,
    has_counters: bool,
}

impl Placed<'_> {
    pub fn block(&self, block: usize) -> BufferIndex {
        self.first + block
    }

    pub fn counter(&self, block: usize) -> Option<BufferIndex> {
        self.has_counters.then(|| self.first + self.buffer.data.len() + block)
    }
}

/// The buffers that some resource binds, in the pipeline's order.
pub(super) fn place(pipeline: &Pipeline) -> Vec<Placed<'_>> {
    let mut bound = FxHashMap::default();
    for (_, resource) in pipeline.resources().filter(|(_, resource)| resource.kind.has_buffer()) {
        *bound.entry(resource.name.as_str()).or_insert(false) |= resource.has_counter;
    }
    let mut next = 0;
    let placed = pipeline.buffers.iter().enumerate().filter_map(|(index, buffer)| {
        let placed = Placed { buffer, index, first: next, has_counters: bound.remove(buffer.name.as_str())? };
        next += buffer.data.len() * (1 + usize::from(placed.has_counters));
        Some(placed)
    });
    placed.collect()
}

pub(super) fn memories(placed: &[Placed]) -> Vec<inputs::Buffer> {
    let mut memories = Vec::new();
    for Placed { buffer: Buffer { name, data, counters, .. }, has_counters, .. } in placed {
        let name = |block: usize| if data.len() == 1 { name.clone() } else { format!("{name}[{block}]") };
        memories
            .extend(data.iter().enumerate().map(|(at, bytes)| inputs::Buffer { name: name(at), bytes: bytes.clone() }));
        for block in (0..data.len()).filter(|_| *has_counters) {
            let bytes = counters.get(block).unwrap_or(&0).to_le_bytes().into();
            memories.push(inputs::Buffer { name: format!("the counter of {}", name(block)), bytes });
        }
    }
    memories
}

/// Stores the final bytes of a run's memories, given by their index in [`inputs::Inputs::buffers`],
/// in the pipeline that it was bound from.
pub fn write_back<'a>(pipeline: &mut Pipeline, memory: impl Fn(BufferIndex) -> &'a [u8]) {
    let results: Vec<(usize, Vec<Vec<u8>>, Vec<u32>)> = place(pipeline)
        .into_iter()
        .map(|placed| {
            let blocks = 0..placed.buffer.data.len();
            let counters = blocks.clone().filter_map(|block| memory(placed.counter(block)?).first_chunk().copied());
            let data = blocks.map(|block| memory(placed.block(block)).to_vec());
            (placed.index, data.collect(), counters.map(u32::from_le_bytes).collect())
        })
        .collect();
    for (index, data, counters) in results {
        (pipeline.buffers[index].data, pipeline.buffers[index].counters) = (data, counters);
    }
}

/// Where in a pipeline the bytes of one of a run's memories are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Storage {
    Block { buffer: usize, block: usize },
    Counter { buffer: usize, block: usize },
    PushConstants,
}

/// One for each of the memories that [`super::bind`] takes from the pipeline, in their order.
pub(crate) fn storage(pipeline: &Pipeline) -> Vec<Storage> {
    let mut all = Vec::new();
    for Placed { buffer: Buffer { data, .. }, index: buffer, has_counters, .. } in place(pipeline) {
        all.extend((0..data.len()).map(|block| Storage::Block { buffer, block }));
        all.extend((0..data.len()).filter(|_| has_counters).map(|block| Storage::Counter { buffer, block }));
    }
    all.extend(pipeline.push_constants.first().map(|_| Storage::PushConstants));
    all
}
