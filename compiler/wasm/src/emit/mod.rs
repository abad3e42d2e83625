//! Lays out memory, and puts the WebAssembly module together. Its entry function holds the group's control flow.

mod expr;
mod floats;
mod integers;
mod kernels;
mod phase;
mod window;

use rustc_hash::FxHashMap;
use wasm_encoder::{
    BlockType, CodeSection, EntityType, ExportKind, ExportSection, Function, FunctionSection, ImportSection,
    InstructionSink, MemArg, MemorySection, MemoryType, Module, TypeSection, ValType,
};
use wavecheck_ir::Op;

use crate::Unsupported;
use crate::code::{Call, Callee, Code, Kernel, Reg, ScalarOp, Stmt, VariableId};
use crate::interface::{ENTRY, HOST, Interface, MEMORY, Request, Uniform};
use crate::lower::Lowered;
use crate::schedule::{Schedule, Step};

const PAGE: u32 = 1 << 16;
/// The most memory for the variables and values of a group.
const MAX_BYTES: u32 = 1 << 30;
/// Each function takes time to compile, so phases without branches go inside the entry until it is this long.
const INLINE_BYTES: usize = 1 << 15;
/// The index of the imported function. Those of the module follow.
const HOST_FUNCTION: u32 = 0;

/// A function that is emitted once, if it is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Helper {
    Kernel(Kernel),
    Lanewise(ScalarOp),
    /// Whether any lane of the plane at its operand is set.
    Any,
    Narrow,
}

/// Where a register lives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    /// In a local of its only phase.
    Local,
    Plane(u32),
    /// In a plane that is also reached by its address.
    Pinned(u32),
}

/// The instruction for a select. They agree, since each lane of a condition is all ones or all zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Selects {
    Bits,
    Lanes,
}

struct Emitter<'a> {
    code: &'a Code,
    schedule: &'a Schedule,
    flush: bool,
    selects: Selects,
    interface: Interface,
    homes: Vec<Home>,
    functions: CodeSection,
    helpers: FxHashMap<Helper, u32>,
    /// How many vectors the phases inside the entry function need.
    entry_vectors: u32,
}

pub(crate) fn emit(
    lowered: &Lowered,
    schedule: &Schedule,
    selects: Selects,
) -> Result<(Vec<u8>, Interface), Unsupported> {
    let &Lowered { ref code, outputs_are_planes, flush, .. } = lowered;
    let interface = lowered.interface.clone();
    let (homes, functions, helpers, entry_vectors) = Default::default();
    let mut emitter = Emitter { code, schedule, flush, selects, interface, homes, functions, helpers, entry_vectors };
    emitter.lay_out(outputs_are_planes)?;
    let mut body = Vec::new();
    window::open(emitter.interface.lanes, &mut InstructionSink::new(&mut body));
    emitter.steps(&schedule.steps, &mut body);
    let entry = emitter.add_function(&phase::locals(emitter.entry_vectors), body);
    let Emitter { interface, functions, .. } = emitter;
    Ok((assemble(&functions, entry, interface.size), interface))
}

/// All functions have one type, since a runtime makes a trampoline for each.
fn assemble(bodies: &CodeSection, entry: u32, bytes: u32) -> Vec<u8> {
    let (mut types, mut imports, mut functions) = (TypeSection::new(), ImportSection::new(), FunctionSection::new());
    types.ty().function([ValType::I32], [ValType::I32]);
    imports.import(HOST.0, HOST.1, EntityType::Function(0));
    for _ in 0..bodies.len() {
        functions.function(0);
    }
    let (mut memories, mut exports) = (MemorySection::new(), ExportSection::new());
    let minimum = bytes.div_ceil(PAGE).into();
    memories.memory(MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None });
    exports.export(ENTRY, ExportKind::Func, entry).export(MEMORY, ExportKind::Memory, 0);
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&memories).section(&exports).section(bodies);
    module.finish()
}

fn at(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, memory_index: 0 }
}

impl Emitter<'_> {
    fn lay_out(&mut self, outputs_are_planes: bool) -> Result<(), Unsupported> {
        let (code, schedule, interface) = (self.code, self.schedule, &mut self.interface);
        let first_uniform = interface.group_memory.0 + 4 * interface.group_memory.1.len() as u32;
        interface.uniforms = code.uniforms.iter().copied().zip((first_uniform..).step_by(4)).collect();
        let is_read =
            |variable| schedule.is_pinned(variable) || code.regs_of(variable).any(|reg| schedule.is_live(reg));
        interface.inputs.retain(|port| is_read(port.address));
        interface.varyings.retain(|varying| is_read(varying.1));

        let mut next = u64::from(first_uniform + 4 * code.uniforms.len() as u32).next_multiple_of(64);
        let mut plane = || {
            next += u64::from(interface.plane_stride);
            (next - u64::from(interface.plane_stride)) as u32
        };
        self.homes = vec![Home::Local; code.reg_count() as usize];
        let given =
            interface.inputs.iter().map(|port| port.address).chain(interface.varyings.iter().map(|given| given.1));
        let pinned = (0..code.variables.len() as VariableId).filter(|&variable| schedule.is_pinned(variable));
        for reg in pinned.chain(given.filter(|&variable| !schedule.is_pinned(variable))).flat_map(|id| code.regs_of(id))
        {
            self.homes[reg as usize] = Home::Pinned(plane());
        }
        for (_, home) in
            (0..).zip(&mut self.homes).filter(|(reg, home)| **home == Home::Local && schedule.escapes(*reg))
        {
            *home = Home::Plane(plane());
        }
        if next > MAX_BYTES.into() {
            return Err(Unsupported(format!("a group's values exceed the wasm engine's limit of {MAX_BYTES} bytes")));
        }

        let mut interface = std::mem::take(&mut self.interface);
        let ports = interface.inputs.iter_mut().chain(interface.outputs.iter_mut().filter(|_| outputs_are_planes));
        for address in
            ports.map(|port| &mut port.address).chain(interface.varyings.iter_mut().map(|given| &mut given.1))
        {
            *address = self.address_of(*address);
        }
        self.interface = Interface { size: next as u32, ..interface };
        Ok(())
    }

    fn plane_of(&self, reg: Reg) -> Option<u32> {
        match self.homes[reg as usize] {
            Home::Local => None,
            Home::Plane(address) | Home::Pinned(address) => Some(address),
        }
    }

    fn address_of(&self, variable: VariableId) -> u32 {
        self.code.regs_of(variable).next().and_then(|reg| self.plane_of(reg)).unwrap_or(0)
    }

    fn address_of_uniform(&self, uniform: Uniform) -> u32 {
        self.interface.uniforms.iter().find(|given| given.0 == uniform).map_or(0, |given| given.1)
    }

    /// Ends a body that leaves nothing on the stack, and gives the function's index.
    fn add_function(&mut self, locals: &[(u32, ValType)], body: Vec<u8>) -> u32 {
        let mut function = Function::new(locals.iter().copied());
        function.raw(body).instructions().i32_const(0).end();
        self.functions.function(&function);
        HOST_FUNCTION + self.functions.len()
    }

    fn helper(&mut self, helper: Helper) -> u32 {
        if let Some(&known) = self.helpers.get(&helper) {
            return known;
        }
        let (locals, body) = match helper {
            Helper::Kernel(kernel) => kernels::kernel(self, kernel),
            Helper::Lanewise(op) => {
                let request = floats::is_left_to_host(op.op).then(|| self.math_request(op.op));
                kernels::lanewise(op, self.flush, request)
            }
            Helper::Any => (Vec::new(), self.any()),
            Helper::Narrow => window::narrow(self),
        };
        let index = self.add_function(&locals, body);
        *self.helpers.entry(helper).or_insert(index)
    }

    fn math_request(&mut self, op: Op) -> u32 {
        self.interface.requests.push((Request::Math(op), 0));
        self.interface.requests.len() as u32 - 1
    }

    fn any(&self) -> Vec<u8> {
        let mut body = Vec::new();
        let mut sink = InstructionSink::new(&mut body);
        sink.local_get(0).v128_load(at(0));
        for offset in (16..4 * self.interface.lanes).step_by(16) {
            sink.local_get(0).v128_load(at(offset)).v128_or();
        }
        sink.v128_any_true().return_();
        body
    }

    fn steps(&mut self, steps: &[Step], body: &mut Vec<u8>) {
        for step in steps {
            let (operand, function) = match step {
                Step::Phase(stmts) => {
                    let (code, vectors) = phase::emit(self, stmts);
                    if body.len() + code.len() < INLINE_BYTES && stmts.iter().all(Stmt::is_flat) {
                        self.entry_vectors = self.entry_vectors.max(vectors);
                        body.extend(code);
                        continue;
                    }
                    (0, self.add_function(&phase::locals(vectors), code))
                }
                Step::Call(call) => self.call(*call),
                Step::Nested { mask, repeats, body: steps } => {
                    self.nested(*mask, *repeats, steps, body);
                    continue;
                }
            };
            InstructionSink::new(body).i32_const(operand as i32).call(function).drop();
        }
    }

    /// Gives the operand and the function.
    fn call(&mut self, Call { callee, planes, .. }: Call) -> (u32, u32) {
        match callee {
            Callee::Host(request) => {
                self.interface.requests[request as usize].1 = self.address_of(planes);
                (request, HOST_FUNCTION)
            }
            Callee::Kernel(kernel) => {
                let is_observed =
                    self.code.variables[planes as usize].results.clone().any(|reg| self.schedule.is_live(reg));
                self.interface.groups_communicate |=
                    is_observed && matches!(kernel, Kernel::Atomic { in_buffer: true, .. });
                (self.address_of(planes), self.helper(Helper::Kernel(kernel)))
            }
        }
    }

    fn nested(&mut self, mask: Reg, repeats: bool, steps: &[Step], body: &mut Vec<u8>) {
        // The host goes through all lanes, so it would read what those outside the window last asked for.
        let test = if steps.iter().any(Step::calls_host) { Helper::Any } else { Helper::Narrow };
        let (mask, any) = (self.plane_of(mask).unwrap_or(0) as i32, self.helper(test));
        window::save(&mut InstructionSink::new(body));
        if repeats {
            InstructionSink::new(body).loop_(BlockType::Empty);
            self.steps(steps, body);
            InstructionSink::new(body).i32_const(mask).call(any).br_if(0).end();
        } else {
            InstructionSink::new(body).i32_const(mask).call(any).if_(BlockType::Empty);
            self.steps(steps, body);
            InstructionSink::new(body).end();
        }
        window::restore(&mut InstructionSink::new(body));
    }
}
