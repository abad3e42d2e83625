//! The interpreter: runs a module under the wave model.
//!
//! Up to 128 threads, one wave or several, run in step under one mask. Beside each value's bits it keeps a shadow
//! that says whether the value is undefined, cannot be pinned down, or is known only within an error bound. It
//! consults no analysis of the passes that it helps to judge.

mod arith;
mod decode;
mod exec;
mod memory;
mod outcome;
mod precise;
mod registers;
mod shadow;
mod steps;
mod vectors;

use wavecheck_ir::{Entry, Language, Loc, Module, Op, ShaderFlags, Version};

pub(crate) use arith::Strictness;
pub use memory::Memory;
pub(crate) use outcome::Digest;
pub use outcome::{Ending, Event, EventKind, GroupOutput, Mask, Meeting, Run, StageOutput};
pub use shadow::Cell;
pub(crate) use shadow::Tags;
pub(crate) use steps::Site;

use crate::inputs::Inputs;

/// Why the model cannot run a module at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

bitflags::bitflags! {
    /// Freedoms that our own compiler never takes. What depends on one cannot be compared.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Latitude: u8 {
        /// Fusing a precise `mad`, and not rejoining at a case label.
        const OUTSIDE_COMPILER = 1 << 0;
        /// Assuming that signed arithmetic does not overflow, as DXC does.
        const SIGNED_OVERFLOW = 1 << 1;
        /// Flushing denormals, rounding conversions either way, and filtering with few bits.
        const DEVICE = 1 << 2;
    }
}

/// The choices that are fixed when a module is prepared. Two programs to be compared need the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Model {
    pub latitude: Latitude,
    /// Quads are 2x2 tiles of a group's threads, not runs of four.
    pub quad_tiles: bool,
    /// Flush 32-bit denormals where the module leaves that open, as Direct3D hardware does.
    pub flush: bool,
    /// Undefined values get other bits than zero.
    pub scramble: bool,
    /// Keep a digest of what each float op computes.
    pub digests: bool,
}

impl Model {
    pub fn of(module: &Module) -> Self {
        let [x, y, _] = module.entry.threads;
        let ties_quads_to_ids =
            module.target.shader_model >= Version(6, 6) || module.target.language == Language::Spirv;
        let uses_quads = || {
            module
                .functions
                .values()
                .any(|function| function.all_insts().iter().any(|&inst| is_quad_op(function[inst].op)))
        };
        Self { quad_tiles: x % 2 == 0 && y % 2 == 0 && ties_quads_to_ids && uses_quads(), ..Self::default() }
    }
}

/// Whether an op reads the other lanes of its quad, and no others.
fn is_quad_op(op: Op) -> bool {
    matches!(op, Op::QuadSwap | Op::QuadReadLane | Op::QuadReduce)
        || op.info().flags.contains(ShaderFlags::USES_DERIVATIVES)
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A power of two from 4 to 128.
    pub wave_size: u32,
    /// The most steps to run. One step is one op on one component of up to 128 threads.
    pub fuel: u64,
    /// Otherwise the run goes on, as Direct3D hardware would.
    pub stop_at_undefined_behaviour: bool,
    /// Record which lanes run each convergent op.
    pub trace: bool,
}

impl Settings {
    pub const DEFAULT_FUEL: u64 = 1 << 31;

    pub fn new(wave_size: u32) -> Self {
        Self { wave_size, fuel: Self::DEFAULT_FUEL, stop_at_undefined_behaviour: false, trace: false }
    }
}

/// A module made ready to run, on any inputs and at any wave size.
#[derive(Debug)]
pub struct Program {
    model: Model,
    entry: Entry,
    steps: Vec<steps::Step>,
    /// One for each step.
    locs: Vec<Loc>,
    constructs: Vec<steps::Construct>,
    segments: usize,
    slots: usize,
    constants: Vec<(registers::Slot, u32, Tags)>,
    builtins: Vec<steps::Builtin>,
    inputs: Vec<steps::Port>,
    outputs: Vec<steps::Port>,
    /// A group's memory before it starts. The leaves' offsets are in it; a payload's bits come from the launch.
    group_bytes: Vec<u8>,
    group_constants: Vec<(steps::Leaf, u64)>,
    payload: Vec<steps::Leaf>,
    /// For each resource: its coherence, and whether it is writable.
    resources: Vec<(wavecheck_ir::Coherence, bool)>,
    /// The narrowest buffer access, in bytes.
    unit: u32,
    pub(crate) has_barriers: bool,
    /// Whether some op reads the registers of inactive lanes.
    samples_implicitly: bool,
    pub(crate) sites: Vec<Site>,
    /// For each copy of each instruction: its segment, and its number among `inst_count`.
    covers: Vec<(steps::Segment, u32)>,
    inst_count: usize,
}

impl Program {
    /// Prepares a module that has passed the verifier, to run as Direct3D hardware would: 32-bit denormals are flushed
    /// unless it asks to preserve them.
    pub fn new(module: &Module) -> Result<Self, Unsupported> {
        Self::with_model(module, Model { flush: true, ..Model::of(module) })
    }

    pub(crate) fn with_model(module: &Module, model: Model) -> Result<Self, Unsupported> {
        decode::decode(module, model)
    }

    pub fn run(&self, inputs: &Inputs, settings: &Settings) -> Run {
        exec::run(self, inputs, settings)
    }

    pub(crate) fn step_count(&self) -> u64 {
        self.steps.len() as u64
    }

    /// The share of instructions that any of these runs of this program reached.
    pub fn coverage<'a>(&self, runs: impl IntoIterator<Item = &'a Run> + Clone) -> f64 {
        let was_reached = |segment: steps::Segment| runs.clone().into_iter().any(|run| run.reached[segment as usize]);
        let mut reached: Vec<u32> =
            self.covers.iter().filter(|cover| was_reached(cover.0)).map(|cover| cover.1).collect();
        reached.sort_unstable();
        reached.dedup();
        reached.len() as f64 / self.inst_count.max(1) as f64
    }
}
