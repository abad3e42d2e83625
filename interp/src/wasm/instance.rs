//! One instance of a module, with its own copy of the buffers. It runs a group at a time.

use wasmtime::{Func, Memory, Store, StoreLimitsBuilder, TypedFunc};
use wavecheck_ir::Stage;
use wavecheck_wasm::{ENTRY, MEMORY, Port, Uniform, Varying, words_in};

use super::Tier;
use super::host::{Host, Words, serve};
use super::launch::{Launch, Results};
use super::runtime::ending;
use crate::engine::{Cell, Ending, GroupOutput, StageOutput};
use crate::inputs;

pub(super) const PAGE: usize = 1 << 16;

pub(super) struct Instance<'a> {
    launch: &'a Launch<'a>,
    store: Store<Host>,
    memory: Memory,
    entry: TypedFunc<u32, u32>,
    /// From a buffer to its marks; 0 if none are kept.
    mark_distance: usize,
    results: Results,
}

impl<'a> Instance<'a> {
    pub fn new(launch: &'a Launch<'a>, tier: Tier, keeps_marks: bool) -> Result<Self, Ending> {
        let module = launch.program.code.module(tier)?;
        let mark_distance = if keeps_marks { launch.buffer_bytes() as usize } else { 0 };
        let size = (launch.end + mark_distance).next_multiple_of(PAGE);
        let host = Host {
            interface: launch.program.code.interface.clone(),
            bindings: launch.bindings.clone(),
            memory: None,
            limits: StoreLimitsBuilder::new().memory_size(size).build(),
            group_output: GroupOutput::default(),
        };
        let mut store = Store::new(module.engine(), host);
        let (memory, entry) = instantiate(&mut store, module, size).map_err(ending)?;
        let output = |port: &Port| StageOutput { global: port.global, scalar: port.scalar, cells: Vec::new() };
        let results = Results { outputs: launch.interface.outputs.iter().map(output).collect(), ..Results::default() };
        let mut instance = Self { launch, store, memory, entry, mark_distance, results };
        instance.load_buffers();
        instance.set_givens(0, true);
        Ok(instance)
    }

    fn words(&mut self) -> Words<'_> {
        Words { bytes: self.memory.data_mut(&mut self.store), plane_stride: self.launch.interface.plane_stride }
    }

    fn load_buffers(&mut self) {
        let (launch, mut words) = (self.launch, self.words());
        for (place, buffer) in launch.bindings.buffers.iter().zip(&launch.inputs.buffers) {
            words.bytes[place.clone()].copy_from_slice(&buffer.bytes);
        }
        launch.tables.values().for_each(|(start, table)| words.fill(*start as u32, table.iter().copied()));
    }

    /// Unless `all`, sets only what differs between groups or is changed by one.
    fn set_givens(&mut self, group: u64, all: bool) {
        let (launch, mark_distance, threads) = (self.launch, self.mark_distance, self.launch.threads(group));
        let (interface, mut words) = (launch.interface, self.words());
        for &(uniform, address) in
            interface.uniforms.iter().filter(|given| all || matches!(given.0, Uniform::GroupId(_)))
        {
            words.fill(address, [launch.uniform(uniform, group, mark_distance)]);
        }
        let changes = |varying| matches!(varying, Varying::Present | Varying::Helper);
        for &(varying, address) in interface.varyings.iter().filter(|given| all || changes(given.0)) {
            words.fill(address, (0..interface.lanes).map(|lane| launch.varying(varying, &threads, lane)));
        }
    }

    fn set_inputs(&mut self, group: u64) {
        let (Launch { interface, inputs, .. }, threads) = (self.launch, self.launch.threads(group));
        let mut words = self.words();
        words.fill(interface.group_memory.0, interface.group_memory.1.iter().copied());
        if let inputs::Launch::Groups { payload, .. } = &inputs.launch {
            let mut address = interface.payload.0;
            for (&scalar, &bits) in interface.payload.1.iter().zip(payload) {
                words.set(address, 4, scalar, bits);
                address += 4 * words_in(scalar);
            }
        }
        for port in &interface.inputs {
            let given =
                inputs.stage_inputs.iter().find(|input| input.0 == port.global).map_or(&[][..], |input| &input.1);
            for (lane, thread) in (0..).zip(threads.clone()) {
                for index in 0..port.count {
                    let position = (thread * port.count as usize + index as usize).checked_rem(given.len());
                    let bits = position.map_or(0, |position| given[position]);
                    words.lane(port.address, lane).set(index * words_in(port.scalar), port.scalar, bits);
                }
            }
        }
    }

    /// Gives the fuel that the group used.
    pub fn run(&mut self, group: u64, fuel: u64) -> Result<u64, Ending> {
        self.set_givens(group, false);
        self.set_inputs(group);
        self.store.set_fuel(fuel).map_err(ending)?;
        self.entry.call(&mut self.store, 0).map_err(ending)?;
        self.collect(group);
        Ok(fuel - self.store.get_fuel().map_err(ending)?)
    }

    fn collect(&mut self, group: u64) {
        let (interface, stage) = (self.launch.interface, self.launch.program.entry.stage);
        let (lanes, mut results) = (0..self.launch.threads(group).len() as u32, std::mem::take(&mut self.results));
        if matches!(stage, Stage::Mesh | Stage::Amplification) {
            results.groups.push(std::mem::take(&mut self.store.data_mut().group_output));
        }
        let mut words = self.words();
        for (port, StageOutput { cells, .. }) in interface.outputs.iter().zip(&mut results.outputs) {
            let scalars = (0..port.count).map(|index| index * words_in(port.scalar));
            if stage == Stage::Mesh {
                cells.extend(scalars.map(|word| Cell::clean(words.get(port.address + 4 * word, 4, port.scalar))));
            } else if !stage.has_groups() {
                for lane in lanes.clone() {
                    let own = words.lane(port.address, lane);
                    cells.extend(scalars.clone().map(|plane| Cell::clean(own.get(plane, port.scalar))));
                }
            }
        }
        for &(_, helpers) in interface.varyings.iter().filter(|given| given.0 == Varying::Helper && !stage.has_groups())
        {
            results.discarded.extend(lanes.clone().map(|lane| Cell::clean(words.lane(helpers, lane).is_set().into())));
        }
        self.results = results;
    }

    pub fn finish(self) -> Results {
        let (bytes, places) = (self.memory.data(&self.store), &self.launch.bindings.buffers);
        let copies = |distance: usize| places.iter().map(|place| bytes[distance..][place.clone()].to_vec()).collect();
        let marks = if self.mark_distance == 0 { Vec::new() } else { copies(self.mark_distance) };
        Results { buffers: copies(0), marks, ..self.results }
    }
}

/// Gives the memory, grown to `size`, and the entry function.
fn instantiate(
    store: &mut Store<Host>,
    module: &wasmtime::Module,
    size: usize,
) -> wasmtime::Result<(Memory, TypedFunc<u32, u32>)> {
    store.limiter(|host| &mut host.limits);
    let request = Func::wrap(&mut *store, serve);
    let instance = wasmtime::Instance::new(&mut *store, module, &[request.into()])?;
    let memory = instance.get_memory(&mut *store, MEMORY).ok_or_else(|| wasmtime::Error::msg("there is no memory"))?;
    let missing = size - memory.data_size(&*store);
    memory.grow(&mut *store, (missing / PAGE) as u64)?;
    store.data_mut().memory = Some(memory);
    Ok((memory, instance.get_typed_func(store, ENTRY)?))
}
