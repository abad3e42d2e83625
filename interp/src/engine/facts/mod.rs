//! What holds on every input: which code can run at all, and where each value comes from.
//!
//! One sweep over the steps keeps bounds for each slot, and goes round a loop until they settle. A variable holds
//! anything that was stored to it so far, though a store on every path decides alone where its value comes from.

mod range;

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};
use wavecheck_ir::{Op, ResourceId, Scalar};

use self::range::{ANY_WORD, Bounds, hull};
use super::Program;
use super::arith::Arith;
use super::registers::{Slot, ZERO};
use super::shadow::Tags;
use super::steps::{Access, Action, ImageStep, Pc, Place, Step};
use super::watch::{Operand, Operation, Sources};

/// The elements of a longer array are not told apart from anything at all.
const LONGEST_ARRAY: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Whether each segment can run.
    pub live: Vec<bool>,
    /// In the order of their steps.
    pub operations: Vec<Operation>,
    /// For each step, of the operands that decide whether it is defined: an address, a handle or a divisor.
    pub decisive: Vec<Sources>,
    /// The steps that store to a resource, in order.
    pub writes: Vec<Write>,
    /// For each scalar of each stage output.
    pub outputs: Vec<Vec<Sources>>,
    /// The steps that can run, each with a fingerprint of what it computes or stores.
    pub fingerprints: Vec<(Pc, u64)>,
}

/// Bounds on the bits of one word of a buffer that nothing writes.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub resource: ResourceId,
    pub offset: u32,
    pub bounds: [u64; 2],
}

#[derive(Clone, Debug)]
pub struct Write {
    pub step: Pc,
    /// Of each scalar that it writes.
    pub values: Vec<Sources>,
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// `None` until something defined is put there.
    bounds: Option<Bounds>,
    sources: Sources,
    fingerprint: u64,
}

/// Whether any lane can be waiting at a construct.
#[derive(Clone, Copy, Default)]
struct Waits {
    next: bool,
    done: bool,
    /// [`Sweep::changes`] when its loop last went round.
    changes: u64,
}

struct Sweep<'p> {
    program: &'p Program,
    limits: &'p [Limit],
    slots: Vec<Known>,
    waits: Vec<Waits>,
    live: Vec<bool>,
    /// How often bounds or sources have grown.
    changes: u64,
    /// Steps before this one have been swept before, so bounds that still grow there may never settle.
    furthest: Pc,
    is_repeat: bool,
    /// Whether every thread runs the current step exactly once.
    is_certain: bool,
    long_arrays: FxHashSet<Range<Slot>>,
}

fn mix(parts: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

impl Known {
    fn new(bounds: Bounds, sources: Sources, fingerprint: u64) -> Self {
        Self { bounds: Some(bounds), sources, fingerprint }
    }

    fn constant(bits: u64) -> Self {
        Self::new([bits; 2], Sources::empty(), mix(bits))
    }

    fn bounds(self) -> Bounds {
        self.bounds.unwrap_or(ANY_WORD)
    }
}

impl Program {
    /// `wave_sizes` are the least and the greatest that it may run at.
    pub fn facts(&self, wave_sizes: [u32; 2], limits: &[Limit]) -> Facts {
        let mut sweep = Sweep {
            program: self,
            limits,
            slots: vec![Known::default(); self.slots],
            waits: vec![Waits::default(); self.constructs.len()],
            live: vec![false; self.segments],
            changes: 1,
            furthest: 0,
            is_repeat: false,
            is_certain: false,
            long_arrays: FxHashSet::default(),
        };
        sweep.launch(wave_sizes);
        sweep.run();
        sweep.conclude()
    }

    /// For each step, whether it is outside every branch and loop.
    fn certain_steps(&self) -> Vec<bool> {
        let mut entered = vec![0i32; self.steps.len() + 1];
        for step in &self.steps {
            if let Step::If { label, .. } | Step::Switch { label, .. } | Step::Repeat { label } = *step {
                let Range { start, end } = self.rejoining(label).steps();
                entered[start as usize] += 1;
                entered[(end as usize).min(self.steps.len())] -= 1;
            }
        }
        entered
            .iter()
            .scan(0, |depth, change| {
                *depth += change;
                Some(*depth == 0)
            })
            .collect()
    }
}

impl Sweep<'_> {
    fn launch(&mut self, [narrowest, widest]: [u32; 2]) {
        let program = self.program;
        self.slots[ZERO as usize] = Known::constant(0);
        for &(slot, word, _) in program.constants.iter().filter(|constant| constant.2.is_empty()) {
            self.slots[slot as usize] = Known::constant(word.into());
        }
        for (position, port) in program.inputs.iter().enumerate() {
            for (index, slot) in port.slots().enumerate() {
                self.opaque(slot, port.scalar, Sources::DATA, mix((position, index)));
            }
        }
        let size: u32 = program.entry.threads.iter().product();
        for builtin in &program.builtins {
            let (group, along) = (Sources::group(builtin.axis), program.entry.threads[builtin.axis]);
            let (least, most, sources) = match builtin.op {
                Op::DispatchThreadId => (0, u32::MAX, group | Sources::THREAD),
                Op::GroupId => (0, u32::MAX, group),
                Op::GroupThreadId => (0, along.saturating_sub(1), Sources::THREAD),
                Op::GroupIndex => (0, size.saturating_sub(1), Sources::THREAD),
                Op::LaneIndex => (0, widest - 1, Sources::THREAD),
                Op::LaneCount => (narrowest, widest, Sources::THREAD),
                Op::WaveIndex => (0, u32::MAX, Sources::THREAD),
                _ => (0, u32::MAX, Sources::INDIRECT),
            };
            let known = Known::new([least.into(), most.into()], sources, mix((builtin.op, builtin.axis)));
            self.put(builtin.slot, known);
        }
    }

    fn get(&self, slot: Slot, scalar: Scalar) -> Known {
        let low = self.slots[slot as usize];
        if scalar.bits() < 64 || slot == ZERO {
            return low;
        }
        let (high, [least, most]) = (self.slots[slot as usize + 1], low.bounds());
        let bounds = [high.bounds()[0] << 32 | least, high.bounds()[1] << 32 | most];
        Known::new(bounds, low.sources | high.sources, low.fingerprint)
    }

    /// Adds to what a slot may hold.
    fn put(&mut self, slot: Slot, new: Known) {
        let (old, Some(added)) = (&mut self.slots[slot as usize], new.bounds) else { return };
        let bounds = match old.bounds {
            None => added,
            Some(bounds) if self.is_repeat && hull(bounds, added) != bounds => ANY_WORD,
            Some(bounds) => hull(bounds, added),
        };
        let sources = if bounds[0] == bounds[1] { Sources::empty() } else { old.sources | new.sources };
        self.changes += u64::from((Some(bounds), sources) != (old.bounds, old.sources));
        let fingerprint = match old.bounds {
            None => new.fingerprint,
            Some(_) if self.is_repeat => old.fingerprint,
            Some(_) => mix((old.fingerprint, new.fingerprint)),
        };
        *old = Known::new(bounds, sources, fingerprint);
    }

    fn set(&mut self, slot: Slot, scalar: Scalar, known: Known) {
        let [least, most] = known.bounds();
        if scalar.bits() < 64 {
            return self.put(slot, known);
        }
        for (slot, shift) in [(slot, 0), (slot + 1, 32)] {
            let bounds = if least == most { [least >> shift & ANY_WORD[1]; 2] } else { ANY_WORD };
            self.put(slot, Known { bounds: Some(bounds), ..known });
        }
    }

    /// A result that may be anything.
    fn opaque(&mut self, slot: Slot, scalar: Scalar, sources: Sources, fingerprint: u64) {
        let most = if scalar.bits() == 64 { u64::MAX } else { ANY_WORD[1] };
        self.set(slot, scalar, Known::new([0, most], sources, fingerprint));
    }

    /// The sources of several slots, and one fingerprint for them all.
    fn gather(&self, slots: impl IntoIterator<Item = Slot>) -> (Sources, u64) {
        let known = slots.into_iter().map(|slot| self.slots[slot as usize]);
        known.fold((Sources::empty(), 0), |all, one| (all.0 | one.sources, mix((all.1, one.fingerprint))))
    }

    fn run(&mut self) {
        let (mut pc, mut is_live, certain) = (0, true, self.program.certain_steps());
        while let Some(step) = self.program.steps.get(pc as usize) {
            self.is_repeat = pc < self.furthest;
            self.is_certain = certain[pc as usize];
            pc += 1;
            self.furthest = self.furthest.max(pc);
            match *step {
                Step::Else { label, .. } => is_live = self.waits[label as usize].next,
                Step::End { label, .. } => is_live = self.waits[label as usize].done,
                Step::Case(ref case) => {
                    let [least, most] = self.get(case.selector, case.scalar).bounds();
                    let next = &mut self.waits[case.label as usize].next;
                    is_live = *next && case.values.iter().any(|value| (least..=most).contains(value));
                    *next &= !(is_live && least == most);
                }
                Step::Again { label, start } => {
                    let waits = &mut self.waits[label as usize];
                    is_live = waits.next && std::mem::replace(&mut waits.changes, self.changes) != self.changes;
                    pc = if is_live { start } else { pc };
                }
                _ if is_live => is_live = self.step(step),
                _ => {}
            }
        }
    }

    /// Says whether the next step can follow this one.
    fn step(&mut self, step: &Step) -> bool {
        match *step {
            Step::Begin { segment, .. } => {
                self.changes += u64::from(!std::mem::replace(&mut self.live[segment as usize], true));
            }
            Step::If { label, condition, .. } => {
                let [least, most] = self.slots[condition as usize].bounds();
                self.waits[label as usize].next = least == 0;
                return most != 0;
            }
            Step::Switch { label, .. } | Step::Repeat { label } => {
                self.waits[label as usize].next = true;
                return false;
            }
            Step::Exit { label } => {
                self.waits[label as usize].done = true;
                return false;
            }
            Step::Unreachable | Step::Kill => return false,
            Step::Effect(ref flat) if flat.op.has(wavecheck_ir::Props::TERMINATOR) => return false,
            _ => self.compute(step),
        }
        true
    }

    fn compute(&mut self, step: &Step) {
        let word = Scalar::I32;
        match *step {
            Step::Int { to, a, b, arith } | Step::Float { to, a, b, arith } => self.apply(to, [a, b, ZERO], arith),
            Step::Map { to, args, arith } => self.apply(to, args, arith),
            Step::Select { to, args: [test, then, otherwise] } => {
                let ([least, most], fingerprint) =
                    (self.slots[test as usize].bounds(), self.gather([test, then, otherwise]).1);
                for (_, arm) in [(most != 0, then), (least == 0, otherwise)].into_iter().filter(|arm| arm.0) {
                    self.put(to, Known { fingerprint, ..self.slots[arm as usize] });
                }
            }
            Step::Copy { to, from, count } | Step::Merge { to, from, count } => {
                for at in 0..count {
                    let known = self.slots[(from + at) as usize];
                    self.put(to + at, known);
                    if self.is_certain {
                        self.slots[(to + at) as usize].sources = known.sources;
                    }
                }
            }
            Step::Fill { to, count, word, tags } if tags == Tags::empty() => {
                (to..to + count).for_each(|slot| self.put(slot, Known::constant(word.into())));
            }
            Step::Repack(ref repack) => {
                let (sources, fingerprint) = self.gather(repack.from.1.iter().copied());
                for (index, &slot) in repack.to.1.iter().enumerate() {
                    self.opaque(slot, repack.to.0, sources, mix((fingerprint, index)));
                }
            }
            Step::Index { to, base, index, stride, .. } => {
                let (sources, fingerprint) = self.gather([base, index]);
                self.opaque(to, word, sources, mix((fingerprint, stride)));
            }
            Step::Handle { to, index, resource, .. } => {
                let (sources, fingerprint) = self.gather([index]);
                self.opaque(to, word, sources, mix((fingerprint, resource)));
            }
            Step::HeapHandle { to, index: from, .. } | Step::Counter { to, handle: from } => {
                let (sources, fingerprint) = self.gather([from]);
                self.opaque(to, word, sources, mix(fingerprint));
            }
            Step::BufferSize { to, handle, .. } => self.opaque(to, word, Sources::INDIRECT, self.gather([handle]).1),
            Step::IsHelper { to } => self.opaque(to, word, Sources::THREAD, 0),
            Step::SpecConstant { to, scalar, id, .. } => self.opaque(to, scalar, Sources::DATA, mix(id)),
            Step::Memory(ref access) => self.access(access),
            Step::Image(ref image) if image.op != Op::ImageStore => {
                let (_, fingerprint) = self.gather(image_operands(image));
                let is_size = matches!(image.op, Op::ImageSize | Op::ImageLevels | Op::ImageSamples | Op::ImageLod);
                let sources = if is_size { Sources::INDIRECT } else { Sources::DATA };
                for (channel, &slot) in image.channels.iter().enumerate() {
                    self.opaque(slot, image.scalar, sources, mix((image.op, fingerprint, channel)));
                }
            }
            Step::Wave(ref wave) => {
                let (sources, fingerprint) =
                    self.gather(wave.value.iter().map(|value| value.0).chain(wave.extra.iter().copied()));
                let is_wide =
                    wave.arith.from.bits() == 64 && !matches!(wave.op, Op::WaveMatch | Op::AmdMbcnt | Op::WaveAllEqual);
                for (index, &slot) in wave.results.iter().enumerate() {
                    let fingerprint = mix((wave.op, wave.arith.op, fingerprint, index));
                    self.opaque(slot, if is_wide { Scalar::I64 } else { word }, sources | Sources::THREAD, fingerprint);
                }
            }
            Step::Locate { to, high, low } => {
                let (sources, fingerprint) = self.gather([high, low]);
                (to..to + 2).for_each(|slot| self.opaque(slot, word, sources, fingerprint));
            }
            Step::Effect(ref flat) | Step::Query(ref flat) => {
                for (index, &(scalar, slot)) in flat.results.iter().enumerate() {
                    self.opaque(slot, scalar, Sources::INDIRECT, mix((flat.op, &flat.imm, index)));
                }
            }
            // These give no value, or none that is defined.
            _ => {}
        }
    }

    fn apply(&mut self, to: Slot, args: [Slot; 3], arith: Arith) {
        let bounds = range::apply(arith, args.map(|slot| self.get(slot, arith.from).bounds()));
        let (sources, fingerprint) = self.gather(args);
        self.set(to, arith.to, Known::new(bounds, sources, mix((arith.op, fingerprint))));
    }

    fn access(&mut self, access: &Access) {
        let (_, address) = self.gather([access.address]);
        for leaf in &access.leaves {
            let (is_store, fingerprint) = (matches!(access.action, Action::Store), mix((address, leaf.offset)));
            let anything = Known::new(ANY_WORD, Sources::INDIRECT, fingerprint);
            match access.place {
                Place::Thread(ref cells) if cells.len() > LONGEST_ARRAY && is_store => {
                    if self.long_arrays.insert(cells.clone()) {
                        cells.clone().for_each(|cell| self.put(cell, anything));
                    }
                }
                Place::Thread(ref cells) if cells.len() <= LONGEST_ARRAY => {
                    for (cell, half) in cells
                        .clone()
                        .flat_map(|cell| (0..leaf.scalar.bits().div_ceil(32)).map(move |half| (cell, half)))
                    {
                        let (to, from) = if is_store { (cell, leaf.slot + half) } else { (leaf.slot + half, cell) };
                        let known = self.slots[from as usize];
                        self.put(to, Known { fingerprint: mix((fingerprint, known.fingerprint)), ..known });
                    }
                }
                _ if is_store => {}
                Place::Buffer { handle, view } => {
                    let fingerprint = mix((fingerprint, self.gather([handle]).1));
                    let offset =
                        self.slots[access.address as usize].bounds().map(|bound| bound + u64::from(leaf.offset));
                    let applies =
                        |limit: &&Limit| Some(limit.resource) == view.resource && offset == [limit.offset.into(); 2];
                    match self.limits.iter().rfind(applies).filter(|_| leaf.scalar.bits() == 32) {
                        Some(limit) => self.put(leaf.slot, Known::new(limit.bounds, Sources::DATA, fingerprint)),
                        None => self.opaque(leaf.slot, leaf.scalar, Sources::DATA, fingerprint),
                    }
                }
                _ => self.opaque(leaf.slot, leaf.scalar, Sources::INDIRECT, fingerprint),
            }
        }
    }

    fn conclude(self) -> Facts {
        let (program, mut facts, mut segment) = (self.program, Facts::default(), 0);
        let sources = |slot: Slot| self.slots[slot as usize].sources;
        for (pc, step) in (0..).zip(&program.steps) {
            match *step {
                Step::Begin { segment: next, .. } => segment = next,
                // The cases that follow name their selector themselves.
                Step::Case(ref case) => {
                    let start = program.constructs[case.label as usize].start;
                    if let Ok(at) = facts.operations.binary_search_by_key(&start, |operation| operation.step) {
                        facts.operations[at].cases.extend(&case.values);
                    }
                }
                _ if segment != 0 && !self.live[segment as usize] => {}
                _ => {
                    facts.operations.extend(self.operation(pc, segment, step));
                    facts.fingerprints.extend(self.fingerprint(step).map(|fingerprint| (pc, fingerprint)));
                    facts.writes.extend(self.write(pc, step));
                }
            }
        }
        let is_own = |port: &super::steps::Port| port.bound.is_none() && !program.entry.stage.has_groups();
        let output = |port| if is_own(port) { port.slots().map(sources).collect() } else { Vec::new() };
        facts.outputs = program.outputs.iter().map(output).collect();
        facts.decisive = program.steps.iter().map(|step| self.decisive(step)).collect();
        Facts { live: self.live, ..facts }
    }

    fn operation(&self, pc: Pc, segment: u32, step: &Step) -> Option<Operation> {
        let (role, scalar, slots) = step.role()?;
        let operands = slots.map(|slot| self.get(slot, scalar));
        let operands = operands.map(|known| Operand { bounds: known.bounds(), sources: known.sources });
        let body = match *step {
            Step::Repeat { label } => self.program.constructs[label as usize].steps(),
            Step::If { label, .. } | Step::Switch { label, .. } => pc..self.program.rejoining(label).end,
            _ => 0..0,
        };
        let fingerprint = mix((role, self.gather(slots).1));
        let keeps_nan = matches!(self.program.steps[pc as usize], Step::Float { arith, .. } | Step::Map { arith, .. } if arith.keeps_nan());
        Some(Operation { step: pc, segment, role, scalar, operands, keeps_nan, fingerprint, cases: Vec::new(), body })
    }

    fn fingerprint(&self, step: &Step) -> Option<u64> {
        Some(match step {
            Step::Memory(access) => {
                let leaves = access.leaves.iter().map(|leaf| leaf.slot);
                self.gather(leaves.chain([access.address])).1
            }
            Step::Image(image) => self.gather(image_operands(image).chain(image.channels.iter().copied())).1,
            Step::Barrier(mode) => mix(mode),
            Step::Effect(flat) | Step::Query(flat) => {
                mix((flat.op, &flat.imm, self.gather(flat.operands.iter().map(|operand| operand.1)).1))
            }
            step => step.role().map(|(role, _, slots)| mix((role, self.gather(slots).1)))?,
        })
    }

    fn decisive(&self, step: &Step) -> Sources {
        let (sources, _) = match *step {
            Step::Memory(ref access) => match access.place {
                Place::Buffer { handle, .. } => self.gather([handle, access.address]),
                Place::Thread(_) | Place::Group => self.gather([access.address]),
            },
            Step::Image(ref image) => self.gather(image_operands(image)),
            Step::Int { b: slot, .. }
            | Step::Map { args: [_, slot, _], .. }
            | Step::BufferSize { handle: slot, .. } => self.gather([slot]),
            Step::SetMeshOutputCounts(counts) => self.gather(counts),
            Step::DispatchMesh { counts, .. } => self.gather(counts),
            _ => Default::default(),
        };
        sources
    }

    fn write(&self, pc: Pc, step: &Step) -> Option<Write> {
        let sources = |&slot: &Slot| self.slots[slot as usize].sources;
        let values = match step {
            Step::Memory(access) => match (access.action, &access.place) {
                (Action::Store, Place::Buffer { .. }) => access.leaves.iter().map(|leaf| sources(&leaf.slot)).collect(),
                _ => return None,
            },
            Step::Image(image) if image.op == Op::ImageStore => image.channels.iter().map(sources).collect(),
            _ => return None,
        };
        Some(Write { step: pc, values })
    }
}

fn image_operands(image: &ImageStep) -> impl Iterator<Item = Slot> {
    let optional = image.optional.iter().flat_map(|given| given.1.iter().copied());
    [image.image, image.sampler].into_iter().chain(image.coordinate.iter().map(|axis| axis.0)).chain(optional)
}
