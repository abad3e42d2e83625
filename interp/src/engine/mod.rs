//! The interpreter: runs a module under the wave model.
//!
//! Up to 128 threads, one wave or several, run in step under one mask. Beside each value's bits it keeps a shadow
//! that says whether the value is undefined, cannot be pinned down, or is known only within an error bound. It
//! consults no analysis of the passes that it helps to judge.

mod arith;
mod calls;
mod decode;
mod exec;
mod facts;
mod memory;
mod order;
mod outcome;
mod precise;
mod registers;
mod schedule;
mod shadow;
mod steps;
mod tape;
mod traffic;
mod vectors;
mod watch;
mod word;

use std::time::Instant;

use wavecheck_ir::{Api, Entry, EntryFlags, FuncId, Inst, Loc, Module, Op, ShaderFlags, Version};

pub use arith::nudge::Rounding;
pub use arith::{Arith, Strictness};
pub use calls::{Answer, Callees, Effect};
pub use facts::{Facts, Limit, Write};
pub use memory::{Memory, Record};
pub use outcome::Digest;
pub use outcome::{Ending, Event, EventKind, GroupOutput, Mask, Meeting, Run, StageOutput};
pub use precise::{Feeds, feeding};
pub use schedule::{Order, Schedule};
pub use shadow::Cell;
pub use shadow::{Shadow, Tags};
pub use steps::{Site, SiteKind};
pub use tape::{Formula, Node, NodeId, Source, Tape, Visit};
pub use traffic::{Direction, Sharing, Traffic};
pub use watch::{Operand, Operation, Probe, Role, Sightings, Sources, StepIndex, Term, Test, Threads, Watch};
pub use word::Writer;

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
        /// Running groups at once, or in an order of its own. Two runs of the model give them the same order.
        const GROUP_ORDER = 1 << 3;
    }
}

/// The choices that are fixed when a module is prepared. Two programs to be compared need the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Model {
    pub latitude: Latitude,
    /// Quads are 2x2 tiles of a group's threads, not runs of four.
    pub quad_tiles: bool,
    /// Flush 32-bit denormals where the module leaves that open, as Direct3D hardware does.
    pub flush: bool,
    /// Undefined values get other bits than zero.
    pub scramble: bool,
    /// Keep a digest of what each float op computes.
    pub digests: bool,
    /// Round each float as [`Settings::rounding`] says, in place of keeping its bound.
    pub nudges: bool,
    /// A loop that goes past its `[unroll(n)]` is undefined behaviour. Passes do not keep the count exact.
    pub loop_limits: bool,
    /// Only a store that is marked available reaches another thread, and only a load that is marked visible.
    pub private_by_default: bool,
    /// The scalars of a payload, counted modulo 64, that either program takes for booleans.
    pub boolean_answers: u64,
}

impl Model {
    pub fn of(module: &Module) -> Self {
        let [x, y, _] = module.entry.threads;
        let uses = |is_it: fn(Op) -> bool| {
            module.functions.values().any(|function| function.all_insts().iter().any(|&inst| is_it(function[inst].op)))
        };
        let flags = module.entry.flags;
        let quad_tiles = x % 2 == 0
            && y % 2 == 0
            && match module.target.api {
                _ if flags.intersects(EntryFlags::QUADS_IN_RUNS | EntryFlags::QUADS_IN_TILES) => {
                    flags.contains(EntryFlags::QUADS_IN_TILES)
                }
                // With no derivatives there is no derivative group, and a quad is four consecutive lanes.
                Api::Vulkan => uses(|op| op.info().flags.contains(ShaderFlags::USES_DERIVATIVES)),
                Api::Direct3D => module.target.shader_model >= Version(6, 6) && uses(is_quad_op),
            };
        Self { quad_tiles, boolean_answers: calls::booleans(module), ..Self::default() }
    }
}

/// Whether an op reads the other lanes of its quad, and no others.
pub fn is_quad_op(op: Op) -> bool {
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
    /// When to give up, whatever fuel is left.
    pub deadline: Option<Instant>,
    /// For a program whose model has nudges.
    pub rounding: Rounding,
    /// The threads whose results are wanted. Others are left out if these cannot tell, and then leave rubbish.
    pub only: Option<Threads>,
    pub schedule: Schedule,
}

impl Settings {
    pub const DEFAULT_FUEL: u64 = 1 << 31;

    pub fn new(wave_size: u32) -> Self {
        let (stop_at_undefined_behaviour, trace, deadline, rounding, only, schedule) = Default::default();
        Self {
            wave_size,
            fuel: Self::DEFAULT_FUEL,
            stop_at_undefined_behaviour,
            trace,
            deadline,
            rounding,
            only,
            schedule,
        }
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
    pub has_barriers: bool,
    has_wave_barriers: bool,
    /// Whether groups may pass values through plain stores.
    has_coherence: bool,
    /// Whether a run keeps [`Traffic::sharing`].
    keeps_sharing: bool,
    has_loop_limits: bool,
    /// Whether a loop may wait for another wave or group.
    has_polls: bool,
    /// The most threads that one thread's results can depend on.
    company: Company,
    /// Whether some op reads the registers of inactive lanes.
    samples_implicitly: bool,
    pub sites: Vec<Site>,
    /// Each copy of each instruction, in the order of their steps.
    pub copies: Vec<Copied>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    Quad,
    Group,
    Launch,
}

/// An instruction in one expanded call.
#[derive(Clone, Copy, Debug)]
pub struct Copied {
    pub function: FuncId,
    pub inst: Inst,
    /// An index into [`Run::reached`] and [`Facts::live`].
    pub segment: u32,
    first_step: StepIndex,
}

impl Program {
    /// Prepares a module that has passed the verifier, to run as Direct3D hardware would: 32-bit denormals are flushed
    /// unless it asks to preserve them.
    pub fn new(module: &Module) -> Result<Self, Unsupported> {
        Self::with_model(module, Model { flush: true, ..Model::of(module) })
    }

    pub fn with_model(module: &Module, model: Model) -> Result<Self, Unsupported> {
        decode::decode(module, model)
    }

    pub fn run(&self, inputs: &Inputs, settings: &Settings) -> Run {
        exec::run(self, inputs, settings, None).0
    }

    /// Runs a ray stage whose calls go to other stages, and are not answered with invented values.
    pub fn run_with(&self, inputs: &Inputs, settings: &Settings, callees: &mut dyn Callees) -> Run {
        exec::run_with(self, inputs, settings, callees)
    }

    pub fn watch(&self, inputs: &Inputs, settings: &Settings, watch: Watch) -> (Run, Sightings) {
        exec::run(self, inputs, settings, Some(watch))
    }

    /// Lets the wave op of the [`Meeting`] at a step run with other lanes than the model's, so that nothing which
    /// depends on it can be pinned down.
    pub fn loosen(&mut self, meeting: StepIndex) {
        if let Some(steps::Step::Wave(wave)) = self.steps.get_mut(meeting as usize + 1) {
            wave.loose = true;
        }
    }

    pub fn model(&self) -> Model {
        self.model
    }

    pub fn step_count(&self) -> u64 {
        self.steps.len() as u64
    }

    /// As many of some threads as can be [`Settings::only`] at once.
    pub fn threads(&self, threads: impl IntoIterator<Item = u32>) -> Threads {
        let group_size = if self.entry.stage.has_groups() { self.entry.threads.iter().product() } else { u32::MAX };
        let mut some = Threads::default();
        for thread in threads {
            let lane = thread % group_size % Mask::BITS;
            some.add(thread - lane, 1 << lane);
        }
        some
    }

    /// The construct at whose end every path through this one has rejoined.
    fn rejoining(&self, mut label: steps::Label) -> steps::Construct {
        while self.constructs[label as usize].leaks {
            label = self.constructs[label as usize].parent;
        }
        self.constructs[label as usize]
    }

    /// The instruction that a step is part of.
    pub fn copy_at(&self, step: StepIndex) -> Option<Copied> {
        self.copies.get(self.copies.partition_point(|copy| copy.first_step <= step).checked_sub(1)?).copied()
    }

    /// Where a step is in the source.
    pub fn loc(&self, step: StepIndex) -> Loc {
        self.locs.get(step as usize).copied().unwrap_or_default()
    }
}
