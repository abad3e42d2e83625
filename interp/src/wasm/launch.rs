//! What is the same for every instance that runs a launch: where its buffers and tables lie, and the threads' ids.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavecheck_ir::Shape;
use wavecheck_wasm::{Field, Interface, MAX_BUFFER_BYTES, Table, Uniform, Varying};

use super::{Program, Settings};
use crate::engine::{Cell, Ending, GroupOutput, Memory, Run, StageOutput};
use crate::image;
use crate::inputs::{self, Descriptor, Inputs};

/// The descriptors, and the addresses of the buffers that they name.
pub(super) struct Bindings {
    pub descriptors: Vec<Descriptor>,
    pub buffers: Vec<Range<usize>>,
}

pub(super) struct Launch<'a> {
    pub program: &'a Program,
    pub interface: &'a Interface,
    pub inputs: &'a Inputs,
    pub settings: &'a Settings,
    pub bindings: Arc<Bindings>,
    /// Each with its address.
    pub tables: FxHashMap<Table, (usize, Vec<u32>)>,
    /// The address after the buffers and tables.
    pub end: usize,
    /// Batches of vertices or pixels count as groups.
    pub groups: u64,
}

/// What consecutive groups have left.
#[derive(Default)]
pub(super) struct Results {
    pub buffers: Vec<Vec<u8>>,
    /// If they were kept: for each word of each buffer, the kinds of atomic that met it.
    pub marks: Vec<Vec<u8>>,
    pub outputs: Vec<StageOutput>,
    pub discarded: Vec<Cell>,
    pub groups: Vec<GroupOutput>,
}

impl Results {
    pub fn into_run(self, inputs: &Inputs) -> Run {
        let Self { buffers, outputs, discarded, groups, .. } = self;
        let memory = |(buffer, bytes): (&inputs::Buffer, _)| Memory::observed(buffer.name.clone(), &[], bytes);
        let memories = inputs.buffers.iter().zip(buffers).map(memory).collect();
        Run { memories, outputs, discarded, groups, ..Run::default() }
    }
}

fn suits(descriptor: &Descriptor, shape: Shape) -> bool {
    match descriptor {
        Descriptor::Sampler(_) => shape.is_sampler(),
        Descriptor::Scene(_) | Descriptor::Addressed { .. } => false,
        Descriptor::Buffer { .. } => shape.is_buffer(),
        Descriptor::Image { desc, .. } => image::Shape::of(shape) == Some(desc.shape),
    }
}

impl<'a> Launch<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs, settings: &'a Settings) -> Result<Self, Ending> {
        let (interface, refuse) = (&*program.code.interface, |why: String| Err(Ending::Unsupported(why)));
        if !settings.wave_size.is_power_of_two() || !(4..=128).contains(&settings.wave_size) {
            return refuse("a wave size is a power of two from 4 to 128".into());
        }
        if let Some(buffer) = inputs.buffers.iter().find(|buffer| buffer.bytes.len() > MAX_BUFFER_BYTES as usize) {
            return refuse(format!("{} exceeds the wasm engine's limit of {MAX_BUFFER_BYTES} bytes", buffer.name));
        }
        let groups = match &inputs.launch {
            inputs::Launch::Groups { count, .. } => {
                count.iter().fold(1u64, |all, &axis| all.saturating_mul(axis.into()))
            }
            inputs::Launch::Threads { helpers } => helpers.len().div_ceil(interface.lanes as usize) as u64,
        };
        if groups > u32::MAX.into() {
            return refuse(format!("the launch exceeds the wasm engine's limit of {} groups", u32::MAX));
        }
        let mut end = interface.size as usize;
        let place = |buffer: &inputs::Buffer| {
            let start = end;
            end = (start + buffer.bytes.len()).next_multiple_of(64);
            start..start + buffer.bytes.len()
        };
        let bindings =
            Bindings { descriptors: inputs.descriptors.clone(), buffers: inputs.buffers.iter().map(place).collect() };
        let (bindings, tables) = (Arc::new(bindings), FxHashMap::default());
        let mut launch = Self { program, interface, inputs, settings, bindings, tables, end, groups };
        for (uniform, _) in &interface.uniforms {
            if let &Uniform::TableStart(table) = uniform {
                let (start, words) = (launch.end, launch.table(table));
                launch.end += 4 * words.len();
                launch.tables.insert(table, (start, words));
            }
        }
        if launch.end > launch.memory_limit() {
            return refuse(format!(
                "the run exceeds the wasm engine's limit of {} bytes of memory",
                launch.memory_limit()
            ));
        }
        Ok(launch)
    }

    pub fn memory_limit(&self) -> usize {
        self.settings.memory.min(u32::MAX as usize)
    }

    pub fn buffer_bytes(&self) -> u64 {
        (self.end - self.interface.size as usize) as u64
    }

    fn table(&self, table: Table) -> Vec<u32> {
        let (inputs, handle) = (self.inputs, |descriptor: Option<u32>| descriptor.map_or(0, |index| index + 1));
        match table {
            Table::Resource(resource) => inputs.tables[resource].iter().copied().map(handle).collect(),
            Table::Heap(shape) => {
                let is_suitable = |&index: &u32| suits(&inputs.descriptors[index as usize], shape);
                inputs.heap.iter().map(|choices| handle(choices.iter().copied().find(is_suitable))).collect()
            }
            Table::Descriptors => {
                let rows = [None].into_iter().chain((0..inputs.descriptors.len() as u32).map(Some));
                rows.flat_map(|descriptor| Field::ROW.map(|field| self.field(descriptor, field))).collect()
            }
        }
    }

    fn field(&self, descriptor: Option<u32>, field: Field) -> u32 {
        let Some(index) = descriptor else { return 0 };
        let (buffer, counter) = match self.inputs.descriptors[index as usize] {
            Descriptor::Buffer { buffer, counter } => (Some(buffer), counter),
            Descriptor::Image { buffer, .. } => (Some(buffer), None),
            Descriptor::Sampler(_) | Descriptor::Scene(_) | Descriptor::Addressed { .. } => (None, None),
        };
        let place = |buffer: Option<usize>| buffer.map_or(0..0, |buffer| self.bindings.buffers[buffer].clone());
        match field {
            Field::Handle => index + 1,
            Field::Start => place(buffer).start as u32,
            Field::Len => place(buffer).len() as u32,
            Field::CounterStart => place(counter).start as u32,
            Field::CounterLen => place(counter).len() as u32,
        }
    }

    pub fn uniform(&self, uniform: Uniform, group: u64, mark_distance: usize) -> u32 {
        let count = if let inputs::Launch::Groups { count, .. } = self.inputs.launch { count } else { [1; 3] };
        let given = |id| self.inputs.spec_constants.iter().find(|constant| constant.0 == id).map(|constant| constant.1);
        match uniform {
            Uniform::WaveSize => self.settings.wave_size,
            Uniform::MarkDistance => mark_distance as u32,
            Uniform::GroupId(axis) => {
                count[..axis].iter().fold(group as u32, |rest, &count| rest / count.max(1)) % count[axis].max(1)
            }
            Uniform::GroupCount(axis) => count[axis],
            Uniform::Descriptor(resource, index, field) => {
                self.field(self.inputs.tables[resource].get(index as usize).copied().flatten(), field)
            }
            Uniform::TableStart(table) => self.tables[&table].0 as u32,
            Uniform::TableLen(table) => self.tables[&table].1.len() as u32,
            Uniform::IsSpecialised(id) => truth(given(id).is_some()),
            Uniform::SpecConstant(id, word) => (given(id).unwrap_or(0) >> (32 * word)) as u32,
        }
    }

    /// The threads of a group, counted over the whole launch.
    pub fn threads(&self, group: u64) -> Range<usize> {
        let (size, all) = match &self.inputs.launch {
            inputs::Launch::Groups { .. } => (self.program.entry.threads.iter().product::<u32>(), usize::MAX),
            inputs::Launch::Threads { helpers } => (self.interface.lanes, helpers.len()),
        };
        let start = group as usize * size as usize;
        start..all.min(start + size as usize)
    }

    pub fn varying(&self, varying: Varying, threads: &Range<usize>, lane: u32) -> u32 {
        let (thread, in_wave) = (threads.start + lane as usize, lane % self.settings.wave_size);
        let [width, height, _] = self.program.entry.threads;
        match varying {
            Varying::Present => truth(threads.contains(&thread)),
            Varying::Helper => match &self.inputs.launch {
                inputs::Launch::Threads { helpers } => truth(helpers.get(thread) != Some(&false)),
                inputs::Launch::Groups { .. } => 0,
            },
            Varying::GroupThreadId(axis) => self.thread_id(lane)[axis],
            Varying::GroupIndex => {
                let [x, y, z] = self.thread_id(lane);
                (z * height + y) * width + x
            }
            Varying::WaveIndex => lane / self.settings.wave_size,
            Varying::LaneIndex => in_wave,
            Varying::Offset => 4 * lane,
            Varying::LaneBit(word) => ((1u128 << in_wave) >> (32 * word)) as u32,
            Varying::LanesBelow(word) => (((1u128 << in_wave) - 1) >> (32 * word)) as u32,
        }
    }

    fn thread_id(&self, lane: u32) -> [u32; 3] {
        let [width, height, _] = self.program.entry.threads;
        let (in_layer, z) = (lane % (width * height), lane / (width * height));
        if !self.program.quad_tiles {
            return [in_layer % width, in_layer / width, z];
        }
        // Two rows at a time, two columns at a time.
        let (rows, in_rows) = (in_layer / (2 * width), in_layer % (2 * width));
        [in_rows / 4 * 2 + (lane & 1), 2 * rows + (lane >> 1 & 1), z]
    }
}

fn truth(holds: bool) -> u32 {
    if holds { u32::MAX } else { 0 }
}
