//! Runs a module on symbols: all threads of a group in step, each under the condition on which it is active.
//!
//! It follows the wave model, and shares no arithmetic with the interpreter. Any op, type or stage that it does not
//! name is refused.

mod atomics;
mod control;
mod events;
mod float;
mod images;
mod integer;
mod join;
mod memory;
mod pointers;
mod resources;
mod scalar;
mod stage;
mod values;
mod wave;
mod world;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_interp::engine::{Latitude, feeding};
use wavecheck_ir::{Constant, Def, FuncId, Function, GlobalId, Inst, Loc, Module, Precision, Type, Value};
use wavecheck_oracle::Side;

pub(crate) use events::Event;
pub(crate) use memory::{Log, Store, Write, Writing};
pub(crate) use scalar::Sym;
pub(crate) use stage::Channel;
pub(crate) use world::{Atomics, Bound, World};

use crate::term::{FALSE, Graph, TRUE, Term};
use crate::{Concern, Obstacle, Unproved};

type Step<T = ()> = Result<T, Obstacle>;

/// The most scalars in one value or variable, over all threads.
const MOST_SCALARS: u64 = 1 << 20;

/// A condition under which something goes wrong.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hazard {
    pub when: Term,
    pub concern: Concern,
    pub loc: Loc,
    /// How many cases of undefined behaviour were noted before it.
    pub after_faults: usize,
}

/// All that a run does.
#[derive(Default)]
pub(crate) struct Effects {
    /// Undefined behaviour.
    pub faults: Vec<Hazard>,
    /// Where an undefined value decides something. The run goes on one of the ways that it may.
    pub doubts: Vec<Hazard>,
    /// Where the run leaves what is modelled, so that the rest of it means nothing.
    pub escapes: Vec<Hazard>,
    /// Where a wave uses several resources through an index that is not marked so.
    pub divergences: Vec<Hazard>,
    pub logs: FxHashMap<Store, Log>,
    /// For each thread.
    pub events: Vec<Vec<Event>>,
    pub event_counts: Vec<Term>,
    pub discarded: Vec<Term>,
    pub outputs: Vec<Channel>,
    /// The values that are marked precise, while marks are not propagated.
    pub roots: FxHashSet<Term>,
    /// Whether some op was taken to be precise only because it may feed a root.
    pub leans_on_roots: bool,
    /// For each instruction that was asked about, when it runs.
    pub visits: FxHashMap<(FuncId, Inst), Vec<Term>>,
}

/// What a pointer leads into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Root {
    #[default]
    None,
    Variable(usize),
    Shared(GlobalId),
    Buffer,
}

/// A value in every thread: its first scalar in each, then its second.
#[derive(Clone)]
struct Val {
    syms: Rc<Vec<Sym>>,
    root: Root,
}

impl From<Vec<Sym>> for Val {
    fn from(syms: Vec<Sym>) -> Self {
        Self { syms: Rc::new(syms), root: Root::None }
    }
}

/// One expanded call.
struct Frame<'m> {
    id: FuncId,
    function: &'m Function,
    values: Vec<Option<Val>>,
    /// Indices into [`Machine::landings`].
    labels: FxHashMap<Inst, usize>,
    returns: usize,
}

impl Frame<'_> {
    fn define(&mut self, value: Value, val: Val) {
        self.values[value.as_u32() as usize] = Some(val);
    }
}

struct Machine<'m> {
    g: &'m mut Graph,
    world: &'m mut World,
    module: &'m Module,
    side: Side,
    lanes: usize,
    feeding: FxHashSet<(FuncId, Inst)>,
    active: Vec<Term>,
    /// False once a thread's quad has only helpers, and for a vertex past the end of the draw.
    alive: Vec<Term>,
    helpers: Vec<Term>,
    /// The contents of each thread's own variables on the current path.
    variables: Vec<Val>,
    /// Those whose stores are precise roots.
    precise_variables: FxHashSet<usize>,
    globals: FxHashMap<GlobalId, Val>,
    landings: Vec<control::Landing>,
    clock: memory::Clock,
    /// The writes of an earlier run, so that a read is spoiled by a race that comes later.
    foreseen: Option<FxHashMap<Store, Log>>,
    accesses: Vec<memory::Access>,
    /// By their index among the pipeline's memories.
    images: FxHashMap<usize, images::Use>,
    effects: Effects,
    /// Counts the hazards that would have been met on some path, and the reads of what has been written.
    risks: u64,
    loc: Loc,
    steps: u64,
}

/// Runs one side. `after` has to run first, since `before` then takes the same liberties with floats where it can.
pub(crate) fn run(g: &mut Graph, world: &mut World, module: &Module, side: Side) -> Result<Effects, Unproved> {
    let mut machine = Machine::new(g, world, module, side);
    machine.run()?;
    if !machine.may_race() {
        return Ok(machine.effects);
    }
    let foreseen = Some(machine.effects.logs);
    let mut again = Machine { foreseen, ..Machine::new(g, world, module, side) };
    again.run()?;
    Ok(again.effects)
}

fn unsupported<T>(what: impl Into<String>) -> Step<T> {
    Err(Obstacle::Unsupported(what.into()))
}

impl<'m> Machine<'m> {
    fn new(g: &'m mut Graph, world: &'m mut World, module: &'m Module, side: Side) -> Self {
        let lanes = world.lanes;
        let zero = g.word(0);
        let effects = Effects {
            events: Vec::from_iter(std::iter::repeat_with(Vec::new).take(lanes)),
            event_counts: vec![zero; lanes],
            visits: world.watched.iter().map(|&inst| (inst, Vec::new())).collect(),
            ..Effects::default()
        };
        let is_pending = module.precision == Precision::Pending;
        Self {
            g,
            world,
            module,
            side,
            lanes,
            feeding: if is_pending { feeding(module).into_keys().collect() } else { FxHashSet::default() },
            active: vec![TRUE; lanes],
            alive: vec![TRUE; lanes],
            helpers: vec![FALSE; lanes],
            variables: Vec::new(),
            precise_variables: FxHashSet::default(),
            globals: FxHashMap::default(),
            landings: Vec::new(),
            clock: memory::Clock::new(zero),
            foreseen: None,
            accesses: Vec::new(),
            images: FxHashMap::default(),
            effects,
            risks: 0,
            loc: Loc::default(),
            steps: 0,
        }
    }

    fn run(&mut self) -> Result<(), Unproved> {
        let ran = self.start().and_then(|()| self.call(self.module.entry.function, Vec::new()));
        ran.map_err(|obstacle| Unproved::at(obstacle, self.side, self.loc))?;
        self.collect_outputs();
        Ok(())
    }

    fn has_latitude(&self, latitude: Latitude) -> bool {
        self.world.models[self.side as usize].latitude.contains(latitude)
    }

    /// The threads that may be active.
    fn running(&self) -> Vec<usize> {
        (0..self.lanes).filter(|&lane| self.active[lane] != FALSE).collect()
    }

    /// When a thread runs the current instruction.
    fn runs(&mut self, lane: usize) -> Term {
        self.g.and(self.active[lane], self.alive[lane])
    }

    fn hazard(&mut self, lane: usize, condition: Term, concern: Concern) -> Option<Hazard> {
        self.risks += u64::from(condition != FALSE);
        let runs = if condition == FALSE { FALSE } else { self.runs(lane) };
        let when = self.g.and(runs, condition);
        (when != FALSE).then_some(Hazard { when, concern, loc: self.loc, after_faults: self.effects.faults.len() })
    }

    fn fault(&mut self, lane: usize, condition: Term) {
        let hazard = self.hazard(lane, condition, Concern::UndefinedBehaviour);
        self.effects.faults.extend(hazard);
    }

    fn doubt(&mut self, lane: usize, condition: Term) {
        let hazard = self.hazard(lane, condition, Concern::UndefinedChoice);
        self.effects.doubts.extend(hazard);
    }

    fn escape(&mut self, lane: usize, condition: Term, concern: Concern) {
        let hazard = self.hazard(lane, condition, concern);
        self.effects.escapes.extend(hazard);
    }

    /// The bits of a value that decides a branch, an address or a divisor.
    fn relied_on(&mut self, lane: usize, sym: Sym) -> Term {
        let unsure = self.g.unsure(sym);
        self.doubt(lane, unsure);
        sym.bits
    }

    /// The width of each scalar of a value. A handle is a word.
    fn widths(&self, ty: Type) -> Step<Vec<u32>> {
        let types = &self.module.types;
        if types.as_pointer(ty).is_some() {
            return Ok(pointers::WIDTHS.into());
        }
        if types.leaf_count(ty).saturating_mul(self.lanes as u64) > MOST_SCALARS {
            return Err(Obstacle::TooLarge);
        }
        let mut widths = Vec::new();
        types.for_each_leaf(ty, &mut |leaf| {
            widths.push(leaf.scalar().map(|scalar| scalar.bits()).or(types.as_handle(leaf).map(|_| 32)));
        });
        widths.into_iter().collect::<Option<_>>().map_or_else(|| unsupported("values of this type"), Ok)
    }

    fn constant(&mut self, ty: Type, constant: &Constant) -> Step<Val> {
        let mut syms = Vec::new();
        for (leaf, width) in self.widths(ty)?.into_iter().enumerate() {
            let sym = match constant.leaf(leaf) {
                Some(bits) => self.g.known(width, bits),
                None => self.g.undefined(width),
            };
            syms.extend(std::iter::repeat_n(sym, self.lanes));
        }
        Ok(syms.into())
    }

    fn value(&mut self, frame: &mut Frame<'m>, value: Value) -> Step<Val> {
        if let Some(known) = &frame.values[value.as_u32() as usize] {
            return Ok(known.clone());
        }
        let val = match frame.function.def(value) {
            Def::Const(constant) => self.constant(frame.function.ty(value), constant)?,
            Def::Global(id) if self.globals.contains_key(id) => self.globals[id].clone(),
            _ => return unsupported("this kind of global"),
        };
        frame.define(value, val.clone());
        Ok(val)
    }

    fn operands(&mut self, frame: &mut Frame<'m>, inst: Inst) -> Step<Vec<Val>> {
        let function = frame.function;
        function[inst].args.iter().map(|&arg| self.value(frame, arg)).collect()
    }

    fn leaf_count(&self, val: &Val) -> usize {
        val.syms.len() / self.lanes
    }

    fn at(&self, val: &Val, leaf: usize, lane: usize) -> Sym {
        val.syms[leaf * self.lanes + lane]
    }

    /// A value of a type, given each scalar for each thread that may be active.
    fn build(&mut self, ty: Type, mut scalar: impl FnMut(&mut Self, usize, usize) -> Step<Sym>) -> Step<Val> {
        let mut syms = Vec::new();
        for (leaf, width) in self.widths(ty)?.into_iter().enumerate() {
            let idle = self.g.undefined(width);
            for lane in 0..self.lanes {
                syms.push(if self.active[lane] == FALSE { idle } else { scalar(self, leaf, lane)? });
            }
            self.world.within_limits(self.g, self.steps)?;
        }
        self.steps += syms.len() as u64;
        Ok(syms.into())
    }
}
