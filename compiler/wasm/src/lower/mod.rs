//! Turns a module into lane code. This file holds the state, the values of a call, and the globals.

mod arithmetic;
mod control;
mod memory;
mod resources;
mod values;
mod wave;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Aggregate, Coherence, Constant, Def, EntityRef, Function, GlobalId, Inst, Module, Op, Scalar, Space, Stage, Type,
    Value,
};

use crate::Unsupported;
use crate::code::{Code, Reg, Simd, TRUE, VariableId, Word, Words, ZERO};
use crate::interface::{GROUP_MEMORY, Interface, Port, Uniform, Varying, words_in};

/// The most statements and words, once calls are expanded.
const MAX_SIZE: usize = 1 << 24;
const MAX_GROUP_WORDS: usize = 1 << 22;
/// Vertices and pixels run in batches of the widest wave.
const BATCH: u32 = 128;

type Lowering<T = ()> = Result<T, Unsupported>;

pub(crate) struct Lowered {
    pub code: Code,
    /// The address of a port or varying that is a plane is still the id of its variable.
    pub interface: Interface,
    pub outputs_are_planes: bool,
    pub flush: bool,
}

/// One expanded call.
struct Frame<'m> {
    function: &'m Function,
    values: Vec<Option<Rc<[Word]>>>,
    /// Each construct's place among those that are open, and that of the function's body.
    labels: FxHashMap<Inst, usize>,
    body: usize,
}

impl Frame<'_> {
    fn define(&mut self, value: Value, words: &[Word]) {
        self.values[value.index()] = Some(words.into());
    }

    /// The component type of a scalar or vector.
    fn scalar(&self, value: Value) -> Scalar {
        self.function.ty(value).scalar().unwrap_or(Scalar::I32)
    }
}

struct Lowerer<'m> {
    module: &'m Module,
    flush: bool,
    code: Code,
    interface: Interface,
    /// The lanes that are active.
    mask: Word,
    flow: control::Flow,
    contents: memory::Contents,
    globals: FxHashMap<GlobalId, memory::Pointer>,
    payload: Option<memory::Pointer>,
    varyings: FxHashMap<Varying, Reg>,
    /// Which lanes are helpers, if any can be.
    helpers: Option<Reg>,
    word_counts: FxHashMap<Type, u32>,
}

pub(crate) fn lower(module: &Module, flush: bool) -> Lowering<Lowered> {
    let stage = module.entry.stage;
    let threads = match stage {
        Stage::Vertex | Stage::Pixel => BATCH,
        _ if stage.is_dispatched() => module.entry.threads.iter().product(),
        _ => return Err(Unsupported(format!("the wasm engine does not run {stage} shaders"))),
    };
    if let Some(feature) = missing_feature(module) {
        return Err(Unsupported(format!("the wasm engine does not have {feature}")));
    }
    let lanes = threads.next_multiple_of(4);
    let interface = Interface {
        lanes,
        // Long planes are kept out of step with the sets of a cache.
        plane_stride: 4 * lanes + if lanes > BATCH { 64 } else { 0 },
        group_memory: (GROUP_MEMORY, Vec::new()),
        groups_communicate: module.resources.values().any(|resource| resource.coherence != Coherence::Group),
        ..Interface::default()
    };
    let (code, flow, contents, globals, payload, varyings, helpers, word_counts) = Default::default();
    let mask = TRUE;
    let mut lowerer = Lowerer {
        module,
        flush,
        code,
        interface,
        mask,
        flow,
        contents,
        globals,
        payload,
        varyings,
        helpers,
        word_counts,
    };
    lowerer.begin(stage.has_groups() && lanes == threads)?;
    lowerer.call(module.entry.function, &[])?;
    let Lowerer { code, interface, .. } = lowerer;
    Ok(Lowered { code, interface, outputs_are_planes: stage != Stage::Mesh, flush })
}

fn missing_feature(module: &Module) -> Option<&'static str> {
    use Op::*;
    use wavecheck_ir::{Binding, Imm};
    let of_inst = |data: &wavecheck_ir::InstData| match (data.op, &data.imm) {
        (NewQuery | QueryTrace | QueryProceed | QueryAbort | QueryCommitTriangle | QueryCommitBox, _)
        | (_, Imm::Ray(_)) => Some("ray queries"),
        (IgnoreHit | AcceptHit | EmitVertex | EndPrimitive | TraceRay | CallShader | ReportHit, _) => {
            Some(data.op.info().name)
        }
        (_, Imm::Atomic(op)) if op.is_float() => Some("float atomics"),
        (_, &Imm::Resource(id)) if module.resources[id].binding == Binding::Addresses => Some("buffer addresses"),
        _ => None,
    };
    module
        .functions
        .values()
        .find_map(|function| function.all_insts().into_iter().find_map(|inst| of_inst(&function[inst])))
}

/// The words of one scalar.
fn scalar_words(scalar: Scalar, bits: u64) -> impl Iterator<Item = u32> {
    let bits = if scalar == Scalar::Bool && bits != 0 { u64::MAX } else { bits };
    (0..words_in(scalar)).map(move |word| (bits >> (32 * word)) as u32)
}

fn constant(scalar: Scalar, bits: u64) -> Words {
    scalar_words(scalar, bits).map(Word::Const).collect()
}

impl Lowerer<'_> {
    fn begin(&mut self, all_present: bool) -> Lowering {
        let module = self.module;
        // Kernels read these without naming them.
        self.code.uniform(Uniform::WaveSize);
        self.code.uniform(Uniform::MarkDistance);
        if !all_present {
            self.mask = self.varying(Varying::Present);
        }
        let mut discards = false;
        for function in module.functions.values() {
            function.walk(function.body, &mut |inst| {
                discards |= matches!(function[inst].op, Op::Discard | Op::Kill);
                self.contents.has_casts |= function[inst].op == Op::PointerCast;
            });
        }
        if discards || !module.entry.stage.has_groups() {
            let variable = self.varying_variable(Varying::Helper);
            self.code.observed.push(variable);
            self.helpers = Some(self.code.regs_of(variable).start);
        }
        self.flow.discards = discards;
        module.globals.keys().try_for_each(|global| self.declare(global))
    }

    fn declare(&mut self, id: GlobalId) -> Lowering {
        let global = &self.module.globals[id];
        let initial = self.constant_words(global.ty, &global.initial);
        let (pointer, address) = if self.is_per_group(global.space) {
            self.group_variable(&initial)
        } else {
            let variable = self.thread_variable(&initial, global.space == Space::Input);
            self.code.observed.extend((global.space == Space::Output).then_some(variable));
            (self.pointer_to(variable), variable)
        };
        self.globals.insert(id, pointer);
        if global.interface.is_some() {
            let scalars = self.scalars(global.ty);
            let scalar = scalars.first().copied().unwrap_or(Scalar::I32);
            let port = Port { global: id, scalar, count: scalars.len() as u32, address };
            let Interface { inputs, outputs, .. } = &mut self.interface;
            if global.space == Space::Input { inputs } else { outputs }.push(port);
        }
        self.within_limits()
    }

    fn within_limits(&self) -> Lowering {
        let exceeded = if self.code.size > MAX_SIZE {
            format!("{MAX_SIZE} scalar operations and values, with its calls expanded")
        } else if self.interface.group_memory.1.len() > MAX_GROUP_WORDS {
            format!("{} bytes of group memory", 4 * MAX_GROUP_WORDS)
        } else {
            return Ok(());
        };
        Err(Unsupported(format!("the shader exceeds the wasm engine's limit of {exceeded}")))
    }

    fn varying_variable(&mut self, varying: Varying) -> VariableId {
        let variable = self.code.variable(1);
        self.interface.varyings.push((varying, variable));
        variable
    }

    fn varying(&mut self, varying: Varying) -> Word {
        Word::Reg(self.varyings.get(&varying).copied().unwrap_or_else(|| {
            let variable = self.varying_variable(varying);
            *self.varyings.entry(varying).or_insert(self.code.regs_of(variable).start)
        }))
    }

    /// The active lanes that are not helpers.
    fn real_lanes(&mut self) -> Word {
        let helpers = self.helpers.map_or(ZERO, Word::Reg);
        self.code.binary(Simd::AndNot, self.mask, helpers)
    }

    fn word_count(&mut self, ty: Type) -> u32 {
        if let Some(&known) = self.word_counts.get(&ty) {
            return known;
        }
        let count = match (ty, self.module.types.as_aggregate(ty)) {
            (Type::Num(scalar, width), _) => return u32::from(width) * words_in(scalar),
            (Type::Pointer(_), _) => return memory::Pointer::WORDS,
            (_, Some(Aggregate::Array(element, len))) => self.word_count(*element).saturating_mul(*len),
            (_, Some(Aggregate::Struct(members))) => {
                members.iter().fold(0u32, |sum, &member| sum.saturating_add(self.word_count(member)))
            }
            (_, None) => return 1,
        };
        self.word_counts.insert(ty, count);
        count
    }

    /// The words of one member among those of its vector or aggregate.
    fn member_words(&mut self, ty: Type, index: u32) -> Range<usize> {
        let types = &self.module.types;
        let size = types.member(ty, index).map_or(0, |member| self.word_count(member));
        let start = match types.as_aggregate(ty) {
            Some(Aggregate::Struct(members)) => members[..index as usize].iter().map(|&ty| self.word_count(ty)).sum(),
            _ => index * size,
        };
        start as usize..(start + size) as usize
    }

    /// The type of each scalar of a value. A handle is a 32-bit integer.
    fn scalars(&self, ty: Type) -> Vec<Scalar> {
        let mut scalars = Vec::new();
        self.module.types.for_each_leaf(ty, &mut |leaf| scalars.push(leaf.scalar().unwrap_or(Scalar::I32)));
        scalars
    }

    /// What is undefined is zero.
    fn constant_words(&mut self, ty: Type, value: &Constant) -> Vec<u32> {
        if matches!(value, Constant::Undef | Constant::Splat(0)) {
            return vec![0; self.word_count(ty) as usize];
        }
        let leaves = self.scalars(ty).into_iter().enumerate();
        leaves.flat_map(|(index, scalar)| scalar_words(scalar, value.leaf(index).unwrap_or(0))).collect()
    }

    fn words(&mut self, frame: &mut Frame<'_>, value: Value) -> Rc<[Word]> {
        let function = frame.function;
        let known = frame.values[value.index()].get_or_insert_with(|| match function.def(value) {
            Def::Global(global) => self.globals[global].words().into(),
            Def::Const(constant) => {
                let words = self.constant_words(function.ty(value), constant);
                self.code.size += words.len();
                words.into_iter().map(Word::Const).collect()
            }
            Def::Result(..) | Def::Param(..) => {
                unreachable!("the verifier sees that a value is defined before its use")
            }
        });
        known.clone()
    }

    /// An operand of one word.
    fn word(&mut self, frame: &mut Frame<'_>, value: Value) -> Word {
        self.words(frame, value)[0]
    }

    /// Several operands, end to end.
    fn all_words(&mut self, frame: &mut Frame<'_>, values: &[Value]) -> Words {
        let mut all = Words::new();
        values.iter().for_each(|&value| all.extend_from_slice(&self.words(frame, value)));
        all
    }
}
