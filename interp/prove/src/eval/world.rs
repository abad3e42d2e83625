//! What the two sides of a proof have in common: the group, the bindings and the bounds.

use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_interp::engine::Model;
use wavecheck_interp::inputs::{Descriptor, Inputs};
use wavecheck_ir::{
    AtomicOp, Binding, Coherence, EntryFlags, FuncId, Function, Imm, Inst, Marks, Module, Op, Precision, Resource,
    Shape, Space, Stage,
};
use wavecheck_oracle::bind::bind;
use wavecheck_pipeline::Pipeline;

use super::stage::Row;
use super::{Step, unsupported};
use crate::term::{Freedoms, Graph, Input, Kind, Term, Terms};
use crate::{Obstacle, Subject};

const MOST_TERMS: usize = 3 << 20;
const MOST_STEPS: u64 = 1 << 25;
/// Buffers are taken to be shorter than 2 to this power, in bytes.
pub(super) const ADDRESS_BITS: u32 = 31;

/// What a descriptor leads to, in terms that both sides share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    Buffer { buffer: usize, counter: Option<usize> },
    Image { buffer: usize, channels: u8 },
    Sampler(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Atomics {
    /// They are carried out in the order of the threads. This proves only what no other order would change.
    InOrder,
    /// Both sides must have the same ones, and then get the same results, whatever those are.
    Matched,
}

pub(crate) struct World {
    /// Of `before` and `after`; likewise the next.
    pub models: [Model; 2],
    pub inputs: [Inputs; 2],
    pub lanes: usize,
    pub wave_size: usize,
    /// The bytes in the narrowest buffer access.
    pub unit: u32,
    pub atomics: Atomics,
    pub unroll: u32,
    pub deadline: Instant,
    pub watched: Vec<(FuncId, Inst)>,
    pub bounds: Vec<Bound>,
    pub rows: Vec<Row>,
    /// What the pipeline gives for each stage input.
    pub given: FxHashMap<Input, u64>,
    /// Whether `after` may take an op to be precise because it feeds a root. The roots are then compared.
    pub(super) trusts_roots: bool,
    /// The freedoms with which `after` has each float op.
    pub(super) liberties: FxHashMap<(Op, u32, Terms), Vec<Freedoms>>,
    /// The memories that other groups may write meanwhile, or that may be one with another.
    exposed: FxHashSet<usize>,
    counters: FxHashSet<usize>,
    /// For each structured buffer, a power of two that divides its stride, and so its size.
    alignments: FxHashMap<usize, u64>,
    labels: FxHashMap<String, u32>,
}

impl World {
    pub fn new(sides: [Subject; 2], pipeline: &Pipeline, wave_size: u32, deadline: Instant) -> Step<Self> {
        let modules = sides.map(|side| side.module);
        let [old, new] = modules.map(|module| &module.entry);
        if (old.stage, old.threads) != (new.stage, new.threads) {
            return unsupported("a change of stage or of group size");
        }
        sides.iter().try_for_each(refuse_declarations)?;
        // Samplers have no index in a run, and two of a pipeline may be alike, so each is given a number to carry.
        let mut numbered = pipeline.clone();
        (0..).zip(&mut numbered.samplers).for_each(|(number, sampler)| sampler.desc.min_lod = f32::from_bits(number));
        let bound =
            |module| bind(&numbered, module).map_err(|error| Obstacle::Unsupported(format!("this binding: {error}")));
        let inputs = [bound(modules[0])?, bound(modules[1])?];
        let mut bounds = Vec::new();
        for bound in inputs.iter().flat_map(|inputs| &inputs.descriptors).filter_map(Bound::of) {
            if !bounds.contains(&bound) {
                bounds.push(bound);
            }
        }
        let is_buffer =
            |index| bounds.iter().any(|bound| matches!(*bound, Bound::Buffer { buffer, .. } if buffer == index));
        if bounds.iter().any(|bound| matches!(*bound, Bound::Image { buffer, .. } if is_buffer(buffer))) {
            return unsupported("memory that is both a buffer and an image");
        }
        let functions = || modules.iter().flat_map(|&module| module.functions.values().map(move |it| (module, it)));
        let counter = |bound: &Bound| if let Bound::Buffer { counter, .. } = *bound { counter } else { None };
        let exposed: FxHashSet<usize> = (0..2).flat_map(|side| exposed(modules[side], &inputs[side])).collect();
        let is_matched = !exposed.is_empty() || functions().any(|(_, function)| depends_on_order(function));
        Ok(Self {
            exposed,
            alignments: alignments(modules[0], &inputs[0]),
            models: sides.map(|side| side.model),
            inputs,
            lanes: match old.stage {
                Stage::Compute => old.threads.iter().product::<u32>(),
                Stage::Vertex | Stage::Pixel => wave_size,
                other => return unsupported(format!("{other} shaders")),
            } as usize,
            wave_size: wave_size as usize,
            unit: functions().map(|(module, function)| narrowest_access(module, function)).fold(4, u32::min),
            atomics: if is_matched { Atomics::Matched } else { Atomics::InOrder },
            unroll: 0,
            deadline,
            watched: Vec::new(),
            counters: bounds.iter().filter_map(counter).collect(),
            bounds,
            rows: Vec::new(),
            given: FxHashMap::default(),
            trusts_roots: modules[0].precision == Precision::Pending,
            liberties: FxHashMap::default(),
            labels: FxHashMap::default(),
        })
    }

    /// Forgets the terms of an earlier graph.
    pub fn restart(&mut self, unroll: u32) {
        self.unroll = unroll;
        self.liberties.clear();
    }

    pub fn within_limits(&self, g: &Graph, steps: u64) -> Step {
        if g.size() > MOST_TERMS || steps > MOST_STEPS {
            Err(Obstacle::TooLarge)
        } else if Instant::now() > self.deadline {
            Err(Obstacle::OutOfTime)
        } else {
            Ok(())
        }
    }

    /// A number that stands for a text on both sides.
    pub(super) fn label(&mut self, g: &mut Graph, text: String) -> Term {
        let next = self.labels.len() as u32;
        g.word(*self.labels.entry(text).or_insert(next))
    }

    /// Whether the stores to a memory are events, and its loads depend on the events before them.
    pub(super) fn is_exposed(&self, buffer: usize) -> bool {
        self.atomics == Atomics::Matched && self.exposed.contains(&buffer)
    }

    /// Whether a fence for the whole device is an event.
    pub(super) fn has_exposure(&self) -> bool {
        self.exposed.iter().any(|&buffer| self.is_exposed(buffer))
    }

    /// The bytes in a buffer.
    pub fn size(&self, g: &mut Graph, buffer: usize) -> Term {
        if self.counters.contains(&buffer) {
            return g.word(4);
        }
        let size = g.input(Input::Size(buffer as u32), ADDRESS_BITS);
        let size = g.resize(size, 32);
        g.op_with(Kind::And, size, self.alignment(buffer).wrapping_neg())
    }

    pub fn alignment(&self, buffer: usize) -> u64 {
        self.alignments.get(&buffer).copied().unwrap_or(1)
    }

    /// Whether so many bytes lie within a buffer.
    pub fn holds(&self, g: &mut Graph, buffer: usize, address: Term, bytes: u32) -> Term {
        let size = self.size(g, buffer);
        let extent = g.word(bytes - 1);
        let last = g.add(address, extent);
        // The bytes of an aligned block are all inside or all outside, and should come to one test.
        let below = self.alignment(buffer) - 1;
        let (base, offset) = g.base_and_offset(last);
        let is_aligned = base.is_none_or(|base| g.range(base).bits & below == 0);
        let last = if is_aligned { g.op_with(Kind::Add, last, !offset & below) } else { last };
        g.less(last, size)
    }
}

impl Bound {
    #[allow(unreachable_patterns, reason = "a new kind of descriptor is refused until it is named here")]
    pub(super) fn of(descriptor: &Descriptor) -> Option<Self> {
        match *descriptor {
            Descriptor::Buffer { buffer, counter, .. } => Some(Self::Buffer { buffer, counter }),
            Descriptor::Image { buffer, desc, .. } => Some(Self::Image { buffer, channels: desc.format.channels }),
            Descriptor::Sampler(desc) => Some(Self::Sampler(desc.min_lod.to_bits())),
            _ => None,
        }
    }
}

fn refuse_declarations(&Subject { module, model }: &Subject) -> Step {
    let resources = || module.resources.values();
    if model.private_by_default || resources().any(|resource| resource.coherence == Coherence::PerAccess) {
        unsupported("Vulkan's memory model")
    } else if resources().any(|resource| !matches!(resource.coherence, Coherence::Group | Coherence::Coherent)) {
        unsupported("volatile resources")
    } else if resources().any(|it| !matches!(it.binding, Binding::Descriptor { .. } | Binding::PushConstants)) {
        unsupported("instrumented code")
    } else {
        Ok(())
    }
}

fn alignments(module: &Module, inputs: &Inputs) -> FxHashMap<usize, u64> {
    const WIDEST_SCALAR: u64 = 8;
    let mut alignments = FxHashMap::default();
    for (id, resource) in module.resources.iter() {
        let handle = module.types.as_handle(resource.ty).filter(|handle| handle.shape == Shape::Structured);
        let stride = handle.map_or(1, |handle| u64::from(handle.stride));
        let descriptors =
            inputs.tables[id].iter().flatten().map(|&descriptor| &inputs.descriptors[descriptor as usize]);
        for buffer in descriptors.filter_map(|descriptor| Bound::of(descriptor)?.contents()) {
            let multiples = stride | inputs.buffers[buffer].bytes.len() as u64 | WIDEST_SCALAR;
            let known = alignments.entry(buffer).or_insert(WIDEST_SCALAR);
            *known = (1 << multiples.trailing_zeros()).min(*known);
        }
    }
    alignments
}

fn exposed(module: &Module, inputs: &Inputs) -> Vec<usize> {
    let may_alias = module.entry.flags.contains(EntryFlags::RESOURCES_MAY_ALIAS);
    let is_writable = |ty| module.types.as_handle(ty).is_some_and(|handle| handle.is_writable());
    let is_exposed = |it: &Resource| it.coherence != Coherence::Group || may_alias && is_writable(it.ty);
    let has_mark = |it: &Function| it.all_insts().iter().any(|&inst| it[inst].marks.contains(Marks::COHERENT));
    let is_heap_exposed = may_alias || module.functions.values().any(has_mark);
    let tables = module.resources.iter().filter(|entry| is_exposed(entry.1)).map(|entry| &inputs.tables[entry.0]);
    let descriptors = tables.flatten().flatten().chain(inputs.heap.iter().flatten().filter(|_| is_heap_exposed));
    let memory = |descriptor: &u32| match Bound::of(&inputs.descriptors[*descriptor as usize])? {
        Bound::Buffer { buffer, .. } | Bound::Image { buffer, .. } => Some(buffer),
        Bound::Sampler(_) => None,
    };
    descriptors.filter_map(memory).collect()
}

fn narrowest_access(module: &Module, function: &Function) -> u32 {
    let mut bytes = 4;
    function.walk(function.body, &mut |inst| {
        let data = &function[inst];
        let accessed = data.args.iter().filter(|_| !matches!(data.op, Op::Access | Op::PointerCast));
        let pointers = accessed.filter_map(|&arg| module.types.as_pointer(function.ty(arg)));
        // What is too large to list is too large to be loaded.
        for pointer in pointers.filter(|it| it.space == Space::Buffer && module.types.leaf_count(it.pointee) <= 1 << 20)
        {
            module.types.for_each_leaf(pointer.pointee, &mut |leaf| {
                bytes = leaf.scalar().map_or(bytes, |scalar| scalar.bytes().min(bytes));
            });
        }
    });
    bytes
}

/// Whether a function uses what an atomic returns, or has one whose order decides what it leaves.
fn depends_on_order(function: &Function) -> bool {
    let insts = function.all_insts();
    let used: FxHashSet<_> = insts.iter().flat_map(|&inst| &function[inst].args).collect();
    insts.iter().map(|&inst| &function[inst]).any(|data| match data.op {
        Op::CompareExchange => true,
        Op::Atomic | Op::CounterIncrement | Op::CounterDecrement => {
            data.imm == Imm::Atomic(AtomicOp::Exchange) || data.results.iter().any(|result| used.contains(result))
        }
        _ => false,
    })
}
