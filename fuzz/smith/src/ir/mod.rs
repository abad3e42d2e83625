//! The IR generator, for ops and shapes that HLSL cannot reach.
//!
//! Its arithmetic comes from the op table: a row's signature says what to build, and its
//! properties say what the operands need in order to be safe. A checksum is threaded through every
//! construct, and takes in each value that nothing else uses.

mod arithmetic;
mod composite;
mod control;
mod counters;
mod edges;
mod hazards;
mod lookalikes;
mod memory;
mod pointers;

use arbitrary::Unstructured;
use wavecheck_ir::{
    Api, Builder, Denorm, FuncId, Function, Marks, Module, Op, Precision, Region, Scalar, Stage, Type, Value, Version,
};

use crate::choices::Choices;
use crate::{Features, Profile};
use control::Label;
use memory::Memory;

/// Generates a module from any bytes, under the same promises as [`crate::generate_hlsl`].
pub fn generate_ir(input: &mut Unstructured, profile: &Profile) -> Module {
    let mut choose = Choices::new(input);
    let mut features = profile.draw(&mut choose);
    let pixel = features.contains(Features::GRAPHICS_STAGES);
    if pixel {
        // Lanes that have been killed, and helpers, leave these undefined.
        features -= Features::WAVES | Features::QUADS | Features::DERIVATIVES | Features::BARRIERS;
    }
    // Conversions merge in the most ways where there are three widths.
    if choose.percent(20) {
        features |= profile.features & (Features::INT_64 | Features::BITS_16 | Features::DOUBLES);
    }
    let mut module = Module::new(if pixel { Stage::Pixel } else { Stage::Compute }, "main");
    module.entry.threads[0] = if pixel { 1 } else { choose.pick(&[8, 8, 4, 12, 16]) };
    let newest = features.contains(Features::LONG_VECTORS) || choose.percent(30);
    module.target.shader_model = Version(6, if newest { 9 } else { 6 });
    if features.intersects(Features::AMD_OPS | Features::MEMORY_MODEL) {
        module.target.api = Api::Vulkan;
    }
    if features.contains(Features::BITS_16) {
        module.target.options |= wavecheck_ir::ShaderFlags::NATIVE_LOW_PRECISION;
    }
    if features.contains(Features::DENORMALS) {
        module.target.denorm = choose.pick(&[Denorm::Flush, Denorm::Preserve]);
    }
    // Its marks are then roots, as those of a source are.
    if features.contains(Features::PRECISE) && choose.percent(50) {
        module.precision = Precision::Pending;
    }
    let memory = Memory::declare(&mut module, features, &mut choose);
    let (function, region) = (module.entry.function, module.functions[module.entry.function].body);
    let checksum = module.functions[function].splat(Type::I32, 0);
    let mut generator = Generator {
        nesting: choose.pick(&[10, 15, 15, 60]),
        choose,
        features,
        module,
        memory,
        callees: Vec::new(),
        uncalled: Vec::new(),
        procedure: None,
        reader: None,
        function,
        region,
        checksum,
        tid: checksum,
        state: State::default(),
    };
    if features.contains(Features::FUNCTIONS) && generator.choose.percent(35) {
        generator.define_procedure();
    }
    if features.contains(Features::FUNCTIONS) && generator.choose.percent(35) {
        generator.define_reader();
    }
    for _ in 0..if features.contains(Features::FUNCTIONS) { generator.choose.between(1, 2) } else { 0 } {
        generator.define_callee();
    }
    generator.define_entry();
    generator.module
}

/// What is known of a float: enough to keep it finite, and exact where it is said to be.
#[derive(Clone, Copy, Default)]
struct Magnitude {
    /// It is at most two to this power.
    whole_bits: u32,
    /// It is a multiple of two to the minus this, if it has not been rounded.
    fraction_bits: Option<u32>,
}

impl Magnitude {
    /// That of every float that is carried between regions or kept in memory.
    const RESTING: Self = Self { whole_bits: 4, fraction_bits: Some(2) };
}

/// A value in scope. A pointer is to initialised memory that only this thread uses.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    ty: Type,
    magnitude: Magnitude,
    used: bool,
}

/// What steps take their operands from.
#[derive(Clone, Copy, Default, PartialEq)]
enum Operands {
    #[default]
    Any,
    /// Only from constants, a uniform input, and what was made of those. See [`lookalikes`].
    Steady,
}

/// The state of the function being built.
#[derive(Default)]
struct State {
    operands: Operands,
    /// How many constants the jumps among lookalikes have carried.
    tokens: u32,
    pool: Vec<Known>,
    /// The enclosing constructs, outermost first.
    labels: Vec<Label>,
    /// The whole group is here together.
    converged: bool,
    /// How many more steps to build.
    budget: u32,
    /// The most times that the current step runs.
    repeats: u32,
}

struct Generator<'a, 'data> {
    choose: Choices<'a, 'data>,
    features: Features,
    module: Module,
    memory: Memory,
    callees: Vec<FuncId>,
    uncalled: Vec<FuncId>,
    /// A function with neither parameters nor results.
    procedure: Option<FuncId>,
    /// A function that need not use one of its pointers.
    reader: Option<FuncId>,
    function: FuncId,
    region: Region,
    checksum: Value,
    /// The thread's index in its group, or in a pixel shader a small number.
    tid: Value,
    /// How many steps in a hundred are constructs.
    nesting: u32,
    state: State,
}

type Step = fn(&mut Generator) -> Option<()>;

const STEPS: &[(u32, Step)] = &[
    (28, |g| g.table_op(false)),
    (12, |g| g.table_op(true)),
    (20, |g| g.chain()),
    (8, |g| g.float_chain()),
    (18, |g| (0..3).filter_map(|_| g.edge_op()).last()),
    (12, |g| g.dormant_hazards()),
    (14, |g| g.lookalikes()),
    (6, |g| g.untraced_access()),
    (8, |g| g.precise_relay()),
    (3, |g| g.near_twins()),
    (4, |g| g.snapshot()),
    (8, |g| g.used_in_one_arm()),
    (10, |g| g.composite_op()),
    (5, |g| g.rebuild()),
    (2, |g| g.bitcasts()),
    (3, |g| g.split_float()),
    (5, |g| g.variable()),
    (12, |g| g.access_memory()),
    (4, |g| g.interleave()),
    (4, |g| g.atomic()),
    (4, |g| g.float_atomic()),
    (6, |g| g.discard()),
    (10, |g| g.exchange()),
    (8, |g| g.call()),
];

const CONSTRUCTS: &[(u32, Step)] = &[
    (9, |g| g.branch()),
    (4, |g| g.switch()),
    (3, |g| g.scope()),
    (10, |g| g.counted_loop()),
    (2, |g| g.invariant_loop()),
    (6, |g| g.wayward_loop()),
];

impl Generator<'_, '_> {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    fn build(&mut self) -> Builder<'_> {
        Builder { region: self.region, ..self.module.builder(self.function) }
    }

    fn func(&mut self) -> &mut Function {
        &mut self.module.functions[self.function]
    }

    fn ty(&self, value: Value) -> Type {
        self.module.functions[self.function].ty(value)
    }

    /// `value op constant`.
    fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let ty = self.ty(value);
        let constant = self.func().splat(ty, bits);
        self.build().op(op, &[value, constant])
    }

    /// Brings into scope a value that is at rest, if it is a float.
    fn offer(&mut self, value: Value) {
        self.state.pool.push(Known { value, ty: self.ty(value), magnitude: Magnitude::RESTING, used: false });
    }

    /// Uses a value in scope that passes `test`, most often a recent one.
    fn take(&mut self, test: impl Fn(&Known) -> bool) -> Option<Known> {
        let candidates: Vec<usize> = (0..self.state.pool.len()).filter(|&at| test(&self.state.pool[at])).collect();
        let known = &mut self.state.pool[self.choose.recent(&candidates)?];
        known.used = true;
        Some(*known)
    }

    fn any_scalar(&mut self) -> Scalar {
        let options = [
            (Scalar::I32, Features::empty(), 10),
            (Scalar::F32, Features::FLOATS, 6),
            (Scalar::Bool, Features::empty(), 2),
            (Scalar::I64, Features::INT_64, 6),
            (Scalar::I16, Features::BITS_16, 5),
            (Scalar::F64, Features::DOUBLES, 4),
        ];
        let weights = options.map(|(_, needs, weight)| if self.has(needs) { weight } else { 0 });
        options[self.choose.weighted(weights.into_iter()).unwrap_or(0)].0
    }

    fn any_width(&mut self) -> u16 {
        let widest = if self.has(Features::LONG_VECTORS) { 7 } else { 4 };
        if self.has(Features::VECTORS) && self.choose.percent(35) { self.choose.between(2, widest) as u16 } else { 1 }
    }

    fn any_number(&mut self) -> Type {
        Type::Num(self.any_scalar(), self.any_width())
    }

    /// Builds up to `count` steps, then folds what they left unused into the checksum.
    fn steps(&mut self, count: u32) {
        let first = self.state.pool.len();
        for _ in 0..count {
            if self.state.budget == 0 || self.choose.is_exhausted() {
                break;
            }
            self.state.budget -= 1;
            let outer = self.choose.open();
            let _ = (0..4).find_map(|_| {
                let table = match self.state.operands {
                    Operands::Steady => lookalikes::STEPS,
                    Operands::Any if self.choose.percent(self.nesting) => CONSTRUCTS,
                    Operands::Any => STEPS,
                };
                table[self.choose.weighted(table.iter().map(|step| step.0))?].1(self)
            });
            self.choose.resume(outer);
        }
        self.observe_from(first);
    }

    fn observe_from(&mut self, first: usize) {
        for at in first..self.state.pool.len() {
            let known = self.state.pool[at];
            if !known.used || self.module.types.as_pointer(known.ty).is_some() {
                self.state.pool[at].used = true;
                self.observe(known);
            }
        }
    }

    fn observe_rounded(&mut self, value: Value) {
        self.observe(Known { value, ty: self.ty(value), magnitude: Magnitude::default(), used: true });
    }

    fn observe(&mut self, known: Known) {
        if self.module.types.as_pointer(known.ty).is_some() {
            let value = self.load(known.value);
            return self.observe(Known { value, ty: self.ty(value), ..known });
        }
        if known.ty.width() > 1 || known.ty.scalar().is_none() {
            for index in 0..self.module.types.member_count(known.ty).unwrap_or(0).min(4) {
                let value = self.build().extract(known.value, index);
                self.observe(Known { value, ty: self.ty(value), ..known });
            }
        } else if known.ty.is_float() && known.magnitude.fraction_bits.is_none() {
            self.output_float(known.value);
        } else {
            let (word, checksum) = (self.word(known), self.checksum);
            let scaled = self.with_constant(Op::IMul, checksum, 31);
            self.checksum = self.build().op(Op::IAdd, &[scaled, word]);
        }
    }

    fn start(&mut self, function: FuncId, budget: u32) {
        (self.function, self.region) = (function, self.module.functions[function].body);
        let converged = function == self.module.entry.function;
        self.state = State { converged, budget, repeats: 1, ..State::default() };
    }

    /// A function from the checksum, the thread's index and a few values or pointers, to the checksum.
    fn define_callee(&mut self) {
        self.choose.open();
        let mut params = vec![Type::I32, Type::I32];
        for _ in 0..self.choose.between(2, 4) {
            let ty = if self.choose.percent(75) { self.local_pointer_type() } else { self.any_number() };
            // Only parameters of one type can be given the same argument.
            params.push(params[2..].last().copied().filter(|_| self.choose.percent(60)).unwrap_or(ty));
        }
        let mut function = Function::new(&format!("f{}", self.callees.len()), &params, &[Type::I32]);
        if self.has(Features::NOINLINE) || self.choose.percent(45) {
            function.marks |= Marks::NOINLINE;
        }
        let params = function.params().to_vec();
        let (id, budget) = (self.module.functions.push(function), self.choose.between(2, 8));
        self.start(id, budget);
        (self.checksum, self.tid) = (params[0], params[1]);
        params[1..].iter().for_each(|&param| self.offer(param));
        // What is written through one pointer may be read through the next.
        for &param in params[2..].iter().chain(&params[2..]) {
            self.choose.percent(50).then(|| self.read_or_write(param));
        }
        self.choose.percent(40).then(|| self.discard());
        self.steps(budget);
        self.observe_from(0);
        self.end_function();
        self.callees.push(id);
        self.uncalled.push(id);
    }

    fn define_procedure(&mut self) {
        let mut function = Function::new("stir", &[], &[]);
        function.marks.set(Marks::NOINLINE, self.choose.percent(70));
        let id = self.module.functions.push(function);
        self.start(id, 0);
        self.stir_table();
        self.build().ret(&[]);
        self.procedure = Some(id);
    }

    fn define_entry(&mut self) {
        self.choose.open();
        let budget = self.choose.between(7, 25);
        self.start(self.module.entry.function, budget);
        self.read_inputs();
        self.steps(budget);
        // A function that nothing calls would be wasted.
        while let Some(callee) = self.uncalled.pop() {
            self.choose.open();
            self.call_function(callee);
        }
        self.observe_from(0);
        self.leave_function();
    }

    fn leave_function(&mut self) {
        let checksum = self.checksum;
        if self.function == self.module.entry.function {
            self.output_checksum();
            self.build().ret(&[]);
        } else {
            self.build().ret(&[checksum]);
        }
    }

    fn call(&mut self) -> Option<()> {
        if let Some(procedure) = self.procedure.filter(|_| self.choose.percent(40)) {
            return self.around_table(|g| _ = g.build().call(procedure, &[], &[]));
        }
        let callee = self.choose.any(&self.callees).filter(|_| self.state.repeats <= 4)?;
        self.call_function(callee);
        Some(())
    }

    fn call_function(&mut self, callee: FuncId) {
        self.uncalled.retain(|&other| other != callee);
        let function = &self.module.functions[callee];
        let types: Vec<Type> = function.params()[2..].iter().map(|&param| function.ty(param)).collect();
        let mut rest: Vec<Value> = Vec::new();
        for ty in types {
            let pointee = |ty| self.module.types.as_pointer(ty).map(|pointer| pointer.pointee);
            if let Some(pointee) = pointee(ty).filter(|_| rest.iter().any(|&it| pointee(self.ty(it)).is_some()))
                && !self.has(Features::ALIASED_POINTERS)
            {
                rest.push(self.new_variable(pointee));
                continue;
            }
            let again =
                rest.iter().copied().find(|&earlier| self.ty(earlier) == ty).filter(|_| self.choose.percent(60));
            rest.push(again.unwrap_or_else(|| self.resting(ty)));
        }
        let args = [&[self.checksum, self.tid], &rest[..]].concat();
        let call = self.build().call(callee, &args, &[Type::I32]);
        self.checksum = self.func().result(call);
    }
}
