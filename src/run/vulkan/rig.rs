//! Rigs a vertex or pixel shader to take its inputs from a buffer, and to leave its outputs there.
//!
//! No draw can give each pixel the very bits that the model gave it, nor hand back a vertex's outputs on every device.
//! The shader's own code runs unchanged, in its own stage, inside a new entry point.

use wavecheck_interp::engine::{Cell, Run, StageOutput};
use wavecheck_interp::inputs::Inputs;
use wavecheck_ir::{
    AtomicOp, Builder, Constant, EntityRef, Function, Global, GlobalId, Imm, Interface, Module, Op, Scalar, Space,
    Stage, SystemValue, Type, Value,
};

use super::words::Words;

/// The quads in each row of the pixels that are drawn.
pub(super) const QUADS_ACROSS: u32 = 256;

/// A thread's record begins with its state, and then has two words for each scalar.
const WORDS_IN_SCALAR: u32 = 2;

#[derive(Clone, Copy)]
enum State {
    /// A helper pixel, or a vertex that only fills up a triangle.
    Unwanted,
    Wanted,
    Started,
    Finished,
}

/// A variable that was an input or an output.
struct Port {
    global: GlobalId,
    space: Space,
    ty: Type,
    scalar: Scalar,
    scalars: u32,
    /// Its place in a record.
    first_word: u32,
}

pub(super) struct Rig {
    words: Words,
    ports: Vec<Port>,
    record_len: u32,
}

impl Rig {
    pub fn fit(module: &mut Module) -> Self {
        let ports = make_private(module);
        let record_len = 1 + ports.iter().map(|port| port.scalars * WORDS_IN_SCALAR).sum::<u32>();
        let rig = Self { words: Words::declare(module), ports, record_len };
        rig.wrap_entry(module);
        rig
    }

    fn ports(&self, space: Space) -> impl Iterator<Item = &Port> {
        self.ports.iter().filter(move |port| port.space == space)
    }

    fn wrap_entry(&self, module: &mut Module) {
        let (stage, body) = (module.entry.stage, module.entry.function);
        let name = std::mem::replace(&mut module.functions[body].name, "wavecheck.body".into());
        module.entry.function = module.functions.push(Function::new(&name, &[], &[]));
        let thread = if stage == Stage::Pixel { pixel_number(module) } else { system_input(module, VERTEX_NUMBER) };
        let b = &mut module.builder(module.entry.function);
        let [record_len, wanted, started] =
            [self.record_len, State::Wanted as u32, State::Started as u32].map(|constant| b.i32(constant));
        let record = b.op(Op::IMul, &[thread, record_len]);
        let state = self.words.at(b, record, 0);
        let is_wanted = if stage == Stage::Pixel {
            let was = b.load(state);
            b.op(Op::ULe, &[wanted, was])
        } else {
            // A device may run one vertex twice, so the first run claims it.
            let was = b.op_with(Op::Atomic, Imm::Atomic(AtomicOp::UMax), &[state, started]);
            b.op(Op::IEq, &[was, wanted])
        };
        let gate = b.if_else(is_wanted, &[]);
        b.within(gate, 0, |b| b.exit(gate, &[]));
        b.within(gate, 1, |b| match stage {
            Stage::Pixel => {
                b.effect(Op::Discard, Imm::None, &[]);
                b.exit(gate, &[])
            }
            _ => b.ret(&[]),
        });
        self.ports(Space::Input).for_each(|port| self.copy(b, record, port));
        b.call(body, &[], &[]);
        self.ports(Space::Output).for_each(|port| self.copy(b, record, port));
        let (state, finished) = (self.words.at(b, record, 0), b.i32(State::Finished as u32));
        b.store(state, finished);
        b.ret(&[]);
    }

    /// Copies an input from the record, or an output to it.
    fn copy(&self, b: &mut Builder, record: Value, port: &Port) {
        let mut scalars = Vec::new();
        let whole = b.global(port.global, Space::Private, port.ty);
        scalar_pointers(b, whole, port.ty, &mut scalars);
        for (index, pointer) in (0..).zip(scalars) {
            let words = [0, 1].map(|half| self.words.at(b, record, port.first_word + index * WORDS_IN_SCALAR + half));
            if port.space == Space::Input {
                let value = from_words(b, words, port.scalar);
                b.store(pointer, value);
            } else {
                let value = b.load(pointer);
                to_words(b, value, words, port.scalar);
            }
        }
    }

    /// The inputs of the rigged shader.
    pub fn feed(&self, inputs: &Inputs, helpers: &[bool]) -> Inputs {
        let record_len = self.record_len as usize;
        // Whole triangles, and whole quads.
        let mut words = vec![0; helpers.len().next_multiple_of(12) * record_len];
        for (thread, (record, &is_helper)) in words.chunks_mut(record_len).zip(helpers).enumerate() {
            record[0] = if is_helper { State::Unwanted } else { State::Wanted } as u32;
            for port in self.ports(Space::Input) {
                let given = inputs.stage_inputs.iter().find(|input| input.0 == port.global);
                let Some((_, given)) = given.filter(|input| !input.1.is_empty()) else { continue };
                for (index, pair) in (0..port.scalars as usize).zip(record[port.first_word as usize..].chunks_mut(2)) {
                    let bits = given[(thread * port.scalars as usize + index) % given.len()];
                    let bits = if port.scalar == Scalar::Bool { (bits != 0).into() } else { bits };
                    pair.copy_from_slice(&[bits as u32, (bits >> 32) as u32]);
                }
            }
        }
        let mut fed = inputs.clone();
        self.words.bind(&mut fed, words);
        fed
    }

    /// What each of the first `threads` records says, as the outputs of a run.
    pub fn read(&self, words: &[u32], threads: usize) -> Run {
        let records = words.chunks(self.record_len as usize).take(threads);
        let output = |port: &Port| {
            let pairs =
                records.clone().flat_map(|it| it[port.first_word as usize..].chunks(2).take(port.scalars as usize));
            let cells = pairs.map(|pair| Cell::clean(u64::from(pair[0]) | u64::from(pair[1]) << 32)).collect();
            StageOutput { global: port.global, scalar: port.scalar, cells }
        };
        let discarded = records.clone().map(|record| Cell::clean((record[0] != State::Finished as u32).into()));
        Run {
            outputs: self.ports(Space::Output).map(output).collect(),
            discarded: discarded.collect(),
            ..Run::default()
        }
    }
}

/// Turns each input and output into a variable of the thread's own.
fn make_private(module: &mut Module) -> Vec<Port> {
    let is_of_port = |space| matches!(space, Space::Input | Space::Output);
    let (mut ports, mut first_word) = (Vec::new(), 1);
    for (id, global) in module.globals.iter_mut().filter(|(_, global)| is_of_port(global.space)) {
        let (mut scalar, mut scalars) = (Scalar::I32, 0);
        module
            .types
            .for_each_leaf(global.ty, &mut |leaf| (scalar, scalars) = (leaf.scalar().unwrap_or(scalar), scalars + 1));
        ports.push(Port { global: id, space: global.space, ty: global.ty, scalar, scalars, first_word });
        first_word += scalars * WORDS_IN_SCALAR;
        (global.space, global.interface) = (Space::Private, None);
    }
    for function in module.functions.values_mut() {
        for value in (0..function.value_bound()).map(Value::new) {
            if let Some(pointer) = module.types.as_pointer(function.ty(value)).filter(|it| is_of_port(it.space)) {
                function.set_type(value, module.types.pointer(Space::Private, pointer.pointee));
            }
        }
    }
    ports
}

const VERTEX_NUMBER: (SystemValue, Type) = (SystemValue::VertexId, Type::I32);
const POSITION: (SystemValue, Type) = (SystemValue::Position, Type::Num(Scalar::F32, 4));

/// Declares a system value, and gives the entry point a pointer to it.
fn system_port(module: &mut Module, (value, ty): (SystemValue, Type), space: Space) -> Value {
    let global = module.globals.push(Global {
        name: format!("wavecheck.{}", value.semantic()),
        space,
        ty,
        initial: Constant::Undef,
        marks: Default::default(),
        interface: Some(Interface::of(value)),
        loc: Default::default(),
    });
    module.builder(module.entry.function).global(global, space, ty)
}

fn system_input(module: &mut Module, input: (SystemValue, Type)) -> Value {
    let pointer = system_port(module, input, Space::Input);
    module.builder(module.entry.function).load(pointer)
}

/// Pixels are numbered quad after quad, as the model's threads are.
fn pixel_number(module: &mut Module) -> Value {
    let position = system_input(module, POSITION);
    let b = &mut module.builder(module.entry.function);
    let terms = [(0, 4, 1), (1, 4 * QUADS_ACROSS, 2)].map(|(axis, for_quad, for_pixel)| {
        let [one, for_quad, for_pixel] = [1, for_quad, for_pixel].map(|constant| b.i32(constant));
        let centre = b.extract(position, axis);
        let at = b.convert(Op::FToU, centre, Scalar::I32);
        let (quad, pixel) = (b.op(Op::LShr, &[at, one]), b.op(Op::And, &[at, one]));
        let parts = [b.op(Op::IMul, &[quad, for_quad]), b.op(Op::IMul, &[pixel, for_pixel])];
        b.op(Op::IAdd, &parts)
    });
    b.op(Op::IAdd, &terms)
}

/// The vertex shader of a triangle that covers the upper left half of the viewport, and needs no clipping.
pub(super) fn backdrop() -> Module {
    let mut module = Module::new(Stage::Vertex, "main");
    module.target.api = wavecheck_ir::Api::Vulkan;
    let vertex = system_input(&mut module, VERTEX_NUMBER);
    let output = system_port(&mut module, POSITION, Space::Output);
    let b = &mut module.builder(module.entry.function);
    let [near, zero, far] = [-1.0, 0.0, 1.0].map(|number| b.float(Type::F32, number));
    let [x, y] = [1, 2].map(|corner| {
        let corner = b.i32(corner);
        let is_far = b.op(Op::IEq, &[vertex, corner]);
        b.op(Op::Select, &[is_far, far, near])
    });
    let position = b.construct(POSITION.1, &[x, y, zero, far]);
    b.store(output, position);
    b.ret(&[]);
    module
}

fn scalar_pointers(b: &mut Builder, pointer: Value, ty: Type, all: &mut Vec<Value>) {
    let members = (0..b.types.member_count(ty).unwrap_or(0)).filter_map(|at| Some((at, b.types.member(ty, at)?)));
    let members: Vec<_> = members.collect();
    all.extend(members.is_empty().then_some(pointer));
    for (index, member) in members {
        let inner = b.field(pointer, index);
        scalar_pointers(b, inner, member, all);
    }
}

fn from_words(b: &mut Builder, words: [Value; 2], scalar: Scalar) -> Value {
    let low = b.load(words[0]);
    let bits = match (scalar, Scalar::int(scalar.bits())) {
        (Scalar::Bool, _) => {
            let zero = b.i32(0);
            return b.op(Op::INe, &[low, zero]);
        }
        (_, Some(Scalar::I64)) => {
            let high = b.load(words[1]);
            b.construct(Type::Num(Scalar::I32, 2), &[low, high])
        }
        (_, Some(short @ (Scalar::I8 | Scalar::I16))) => b.convert(Op::Trunc, low, short),
        _ => low,
    };
    b.bitcast(bits, Type::Num(scalar, 1))
}

fn to_words(b: &mut Builder, value: Value, words: [Value; 2], scalar: Scalar) {
    let low = match (scalar, Scalar::int(scalar.bits())) {
        (Scalar::Bool, _) => b.convert(Op::ZExt, value, Scalar::I32),
        (_, Some(Scalar::I64)) => {
            let halves = b.bitcast(value, Type::Num(Scalar::I32, 2));
            let high = b.extract(halves, 1);
            b.store(words[1], high);
            b.extract(halves, 0)
        }
        (_, Some(short @ (Scalar::I8 | Scalar::I16))) => {
            let bits = b.bitcast(value, Type::Num(short, 1));
            b.convert(Op::ZExt, bits, Scalar::I32)
        }
        _ => b.bitcast(value, Type::I32),
    };
    b.store(words[0], low);
}
