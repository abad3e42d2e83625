//! Turns a module into steps. This file holds the decoder's state: slots, constants and the values of a call.

mod calls;
mod contents;
mod control;
mod globals;
mod memory;
mod nudges;
mod quirks;
mod resources;
mod values;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    Aggregate, Constant, Def, FuncId, Function, Inst, Loc, Module, Precision, ResourceId, Scalar, SecondaryMap, Space,
    Type, Value,
};

use super::registers::{Slot, ZERO};
use super::shadow::Tags;
use super::steps::{Action, EVERYWHERE, Label, Pc, Place, Segment, Slots, Step};
use super::{Company, Model, Program, Unsupported, precise};

/// The most steps, and the most 32-bit values and variables of one thread, once calls are expanded.
const MAX_STEPS: usize = 1 << 22;
const MAX_SLOTS: usize = 1 << 22;

type Decoded<T = ()> = Result<T, Unsupported>;

/// What a pointer or handle is known to lead to.
#[derive(Clone, Debug, Default, PartialEq)]
enum Target {
    #[default]
    Unknown,
    Variable {
        cells: Range<u32>,
        precise: bool,
    },
    Resource(ResourceId),
}

/// A value, as the slots that hold it. Taking vectors apart and putting them together only renames slots.
#[derive(Debug, Default)]
struct Val {
    /// A pointer has its address, and before that a handle if it leads to a resource.
    slots: Slots,
    /// A constant still to be added to a pointer's address.
    displacement: u32,
    target: Target,
    /// Whether a resource pointer's handle is writable, and raster-ordered. Both are assumed where pointers merge.
    access: Option<wavecheck_ir::Access>,
}

impl Val {
    #[inline]
    fn of(slots: impl IntoIterator<Item = Slot>) -> Self {
        let mut val = Self::default();
        slots.into_iter().for_each(|slot| val.slots.push(slot));
        val
    }
}

impl Clone for Val {
    /// `SmallVec::clone` goes element by element.
    #[inline]
    fn clone(&self) -> Self {
        Self { slots: Slots::from_slice(&self.slots), target: self.target.clone(), ..*self }
    }
}

/// One expanded call.
struct Frame<'m> {
    id: FuncId,
    function: &'m Function,
    values: Vec<Option<Val>>,
    labels: FxHashMap<Inst, control::Landing>,
    returns: control::Landing,
}

struct Decoder<'m> {
    module: &'m Module,
    program: Program,
    feeding: FxHashMap<(FuncId, Inst), precise::Feeds>,
    globals: SecondaryMap<wavecheck_ir::GlobalId, Val>,
    payload: Option<Val>,
    constants: FxHashMap<(u64, Tags, bool), Slot>,
    cell_counts: FxHashMap<Type, u32>,
    /// The segment that computes each slot.
    segment_of: Vec<Segment>,
    segment: Segment,
    /// The `Begin` step of the current segment.
    begin: Pc,
    /// The constructs around the current step, outermost first.
    open: Vec<Label>,
    used: SecondaryMap<FuncId, Vec<bool>>,
    contents: contents::Contents,
    /// The slots that have been nudged as halves.
    narrowed: FxHashSet<Slot>,
    decoded_insts: usize,
    loc: Loc,
}

pub(super) fn decode(module: &Module, model: Model) -> Decoded<Program> {
    let stage = module.entry.stage;
    if !stage.runs() {
        return Err(Unsupported(format!("the model does not run {stage} shaders")));
    }
    let mut decoder = Decoder::new(module, model);
    decoder.survey();
    decoder.declare_globals()?;
    decoder.call(module.entry.function, Vec::new())?;
    decoder.program.keeps_sharing =
        decoder.program.has_coherence || module.entry.flags.contains(wavecheck_ir::EntryFlags::VULKAN_MEMORY_MODEL);
    let least = if decoder.program.has_coherence { Company::Launch } else { Company::Quad };
    let company = decoder.program.steps.iter().map(company).fold(least, Company::max);
    Ok(Program { slots: decoder.segment_of.len(), company, ..decoder.program })
}

fn company(step: &Step) -> Company {
    match step {
        Step::Memory(access) => match (&access.place, access.action) {
            (Place::Buffer { .. }, Action::Atomic { is_observed: true, .. }) => Company::Launch,
            (Place::Group, _) => Company::Group,
            _ => Company::Quad,
        },
        Step::SetMeshOutputCounts(_) | Step::DispatchMesh { .. } => Company::Launch,
        Step::Wave(wave) if !super::is_quad_op(wave.op) => Company::Group,
        Step::Barrier(_) => Company::Group,
        _ => Company::Quad,
    }
}

impl<'m> Decoder<'m> {
    fn new(module: &'m Module, model: Model) -> Self {
        let is_writable = |ty| module.types.as_handle(ty).is_some_and(|handle| handle.is_writable());
        let program = Program {
            model,
            entry: module.entry.clone(),
            steps: Vec::new(),
            locs: Vec::new(),
            constructs: Vec::new(),
            segments: 1,
            slots: 0,
            constants: Vec::new(),
            builtins: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            group_bytes: Vec::new(),
            group_constants: Vec::new(),
            payload: Vec::new(),
            resources: module
                .resources
                .values()
                .map(|resource| (resource.coherence, is_writable(resource.ty)))
                .collect(),
            unit: 4,
            has_barriers: false,
            has_wave_barriers: false,
            has_coherence: module
                .resources
                .values()
                .any(|resource| resource.coherence != wavecheck_ir::Coherence::Group),
            keeps_sharing: false,
            has_loop_limits: false,
            has_polls: false,
            company: Company::Quad,
            samples_implicitly: false,
            sites: Vec::new(),
            copies: Vec::new(),
        };
        Self {
            module,
            program,
            feeding: if module.precision == Precision::Pending {
                precise::feeding(module)
            } else {
                FxHashMap::default()
            },
            globals: SecondaryMap::new(),
            payload: None,
            constants: FxHashMap::with_capacity_and_hasher(100, Default::default()),
            cell_counts: FxHashMap::default(),
            segment_of: vec![EVERYWHERE],
            segment: EVERYWHERE,
            begin: 0,
            open: Vec::new(),
            used: SecondaryMap::new(),
            contents: Default::default(),
            narrowed: FxHashSet::default(),
            decoded_insts: 0,
            loc: Loc::default(),
        }
    }

    /// Counts the instructions, and finds the values that have a use.
    fn survey(&mut self) {
        use wavecheck_ir::Op::{ImageLod, ImageSample};
        let mut count = 0;
        for id in self.module.reachable_functions() {
            let function = &self.module.functions[id];
            let mut used = vec![false; function.value_bound()];
            function.walk(function.body, &mut |inst| {
                function[inst].args.iter().for_each(|arg| used[arg.as_u32() as usize] = true);
                self.program.samples_implicitly |= matches!(function[inst].op, ImageSample | ImageLod);
                count += 1;
            });
            self.used[id] = used;
        }
        let expected = count * 2;
        self.program.steps.reserve(expected);
        self.program.locs.reserve(expected);
        self.program.copies.reserve(count);
        self.segment_of.reserve(expected);
    }

    #[inline]
    fn within_limits(&self) -> Decoded {
        let exceeded = match () {
            () if self.program.steps.len().max(self.decoded_insts) > MAX_STEPS => {
                format!("{MAX_STEPS} scalar operations")
            }
            () if self.segment_of.len() > MAX_SLOTS => format!("{MAX_SLOTS} scalar values in a thread"),
            () => return Ok(()),
        };
        Err(Unsupported(format!("with its calls expanded, the shader exceeds the model's limit of {exceeded}")))
    }

    fn pc(&self) -> Pc {
        self.program.steps.len() as Pc
    }

    #[inline]
    fn emit(&mut self, step: Step) -> Pc {
        self.program.steps.push(step);
        self.program.locs.push(self.loc);
        self.pc() - 1
    }

    /// The first of `count` new slots.
    #[inline]
    fn allocate(&mut self, count: u32) -> Slot {
        let first = self.segment_of.len();
        match count {
            1 => self.segment_of.push(self.segment),
            _ => self.segment_of.resize(first + count as usize, self.segment),
        }
        first as Slot
    }

    fn allocate_for(&mut self, ty: Type) -> Range<Slot> {
        let count = self.cells(ty);
        let first = self.allocate(count);
        first..first + count
    }

    /// The number of slots that a value takes.
    fn cells(&mut self, ty: Type) -> u32 {
        let types = &self.module.types;
        match ty {
            Type::Num(scalar, width) => u32::from(width) * cells_in(scalar),
            Type::Handle(_) => 1,
            Type::Pointer(_) => 1 + u32::from(types.as_pointer(ty).is_some_and(|pointer| is_resource(pointer.space))),
            Type::Aggregate(_) => {
                if let Some(&known) = self.cell_counts.get(&ty) {
                    return known;
                }
                let count = match types.as_aggregate(ty) {
                    Some(Aggregate::Array(element, len)) => self.cells(*element).saturating_mul(*len),
                    Some(Aggregate::Struct(members)) => {
                        members.iter().fold(0u32, |sum, &ty| sum.saturating_add(self.cells(ty)))
                    }
                    None => 0,
                };
                self.cell_counts.insert(ty, count);
                count
            }
        }
    }

    /// The slots of one member, counted from the start of its vector or aggregate.
    fn member_cells(&mut self, ty: Type, index: u32) -> Range<usize> {
        let types = &self.module.types;
        let size = types.member(ty, index).map_or(0, |member| self.cells(member));
        let start = match types.as_aggregate(ty) {
            Some(Aggregate::Struct(members)) => {
                members[..index as usize].iter().map(|&member| self.cells(member)).sum()
            }
            _ => index * size,
        };
        start as usize..(start + size) as usize
    }

    /// The type of each scalar of a value. Handles and the parts of a pointer are 32-bit integers.
    fn scalars(&mut self, ty: Type) -> smallvec::SmallVec<[Scalar; 16]> {
        let mut scalars = smallvec::SmallVec::new();
        self.module.types.for_each_leaf(ty, &mut |leaf| scalars.push(leaf.scalar().unwrap_or(Scalar::I32)));
        if matches!(ty, Type::Pointer(_)) {
            scalars.resize(self.cells(ty) as usize, Scalar::I32);
        }
        scalars
    }

    /// The bits and tags of each scalar of a constant.
    fn leaves(&mut self, ty: Type, constant: &Constant) -> Vec<(Scalar, u64, Tags)> {
        let scramble = self.program.model.scramble;
        let leaf = |(index, scalar): (usize, Scalar)| match constant.leaf(index) {
            Some(bits) => (scalar, bits, Tags::empty()),
            None => (scalar, undefined_bits(scalar, scramble), Tags::UNDEFINED),
        };
        self.scalars(ty).into_iter().enumerate().map(leaf).collect()
    }

    /// The slot, or the first of two, that holds a constant scalar.
    fn constant(&mut self, scalar: Scalar, bits: u64, tags: Tags) -> Slot {
        let key = (bits, tags, scalar.bits() == 64);
        if key == (0, Tags::empty(), false) {
            return ZERO;
        }
        if let Some(&slot) = self.constants.get(&key) {
            return slot;
        }
        let slot = self.allocate(cells_in(scalar));
        for half in 0..cells_in(scalar) {
            self.segment_of[(slot + half) as usize] = EVERYWHERE;
            self.program.constants.push((slot + half, (bits >> (32 * half)) as u32, tags));
        }
        self.constants.insert(key, slot);
        slot
    }

    fn word(&mut self, word: u32) -> Slot {
        self.constant(Scalar::I32, word.into(), Tags::empty())
    }

    /// A value where it is kept, which saves copying its slots.
    #[inline]
    fn peek<'f>(&mut self, frame: &'f mut Frame<'_>, value: Value) -> &'f Val {
        let index = value.as_u32() as usize;
        if frame.values[index].is_none() {
            self.define_constant(frame, value);
        }
        frame.values[index].get_or_insert_default()
    }

    #[inline]
    fn value(&mut self, frame: &mut Frame<'_>, value: Value) -> Val {
        self.peek(frame, value).clone()
    }

    #[inline(never)]
    fn define_constant(&mut self, frame: &mut Frame<'_>, value: Value) {
        let (ty, mut val) = (frame.function.ty(value), Val::default());
        match (frame.function.def(value), ty) {
            (Def::Global(global), _) => val = self.globals[*global].clone(),
            (Def::Const(Constant::Splat(bits)), Type::Num(scalar, 1)) => {
                val = Val::of(slots_of(self.constant(scalar, *bits, Tags::empty()), scalar));
            }
            (Def::Const(constant), _) => {
                for (scalar, bits, tags) in self.leaves(ty, constant) {
                    val.slots.extend(slots_of(self.constant(scalar, bits, tags), scalar));
                }
            }
            (Def::Result(..) | Def::Param(..), _) => {
                unreachable!("the verifier sees that a value is defined before its use")
            }
        }
        frame.define(value, val);
    }

    /// A value with nothing left to add to it, as it must be to cross a branch.
    fn settled(&mut self, frame: &mut Frame<'_>, value: Value) -> Val {
        let mut val = self.value(frame, value);
        let displacement = std::mem::take(&mut val.displacement);
        if let (Some(address), 1..) = (val.slots.last_mut(), displacement) {
            let (base, index) = (*address, self.word(displacement));
            *address = if base == ZERO { index } else { self.index(base, index, 1, 0) };
        }
        val
    }

    /// The first slot of a scalar operand.
    #[inline]
    fn slot(&mut self, frame: &mut Frame<'_>, value: Value) -> Slot {
        self.peek(frame, value).slots[0]
    }

    /// The first slot of each component of a scalar or vector.
    fn components(&mut self, frame: &mut Frame<'_>, value: Value) -> Slots {
        let step = frame.function.ty(value).scalar().map_or(1, cells_in);
        let slots = &self.peek(frame, value).slots;
        if step == 1 { Slots::from_slice(slots) } else { slots.iter().copied().step_by(2).collect() }
    }

    /// Gives a scalar or vector result new slots, and returns the first of each component.
    fn fresh(&mut self, frame: &mut Frame<'_>, result: Value) -> Slots {
        let ty = frame.function.ty(result);
        let slots = self.allocate_for(ty);
        frame.define(result, Val::of(slots.clone()));
        slots.step_by(ty.scalar().map_or(1, cells_in) as usize).collect()
    }

    fn index(&mut self, base: Slot, index: Slot, stride: u32, len: u32) -> Slot {
        let to = self.allocate(1);
        self.emit(Step::Index { to, base, index, stride, len });
        to
    }

    /// Moves `from` into the slots that start at `to`, a run of adjacent slots at a time.
    fn moves(&mut self, mut to: Slot, from: &[Slot], step: impl Fn(Slot, Slot, u32) -> Step) {
        for run in from.chunk_by(|a, b| a + 1 == *b) {
            if run[0] != to {
                self.emit(step(to, run[0], run.len() as u32));
            }
            to += run.len() as u32;
        }
    }

    /// Copies slots to new, adjacent ones.
    fn copy(&mut self, from: &[Slot]) -> Range<Slot> {
        let to = self.allocate(from.len() as u32);
        self.moves(to, from, |to, from, count| Step::Copy { to, from, count });
        to..to + from.len() as u32
    }

    /// Writes the active lanes only.
    fn merge(&mut self, to: Slot, from: &[Slot]) {
        self.moves(to, from, |to, from, count| Step::Merge { to, from, count });
    }
}

impl Frame<'_> {
    #[inline]
    fn define(&mut self, value: Value, val: Val) {
        self.values[value.as_u32() as usize] = Some(val);
    }
}

fn cells_in(scalar: Scalar) -> u32 {
    scalar.bits().div_ceil(32)
}

fn slots_of(first: Slot, scalar: Scalar) -> Range<Slot> {
    first..first + cells_in(scalar)
}

fn is_resource(space: Space) -> bool {
    matches!(space, Space::Buffer | Space::Texel)
}

fn undefined_bits(scalar: Scalar, scramble: bool) -> u64 {
    match scramble {
        false => 0,
        true if scalar.is_float() => scalar.float_bits(-1234.5),
        true => scalar.mask(),
    }
}
