//! Lowering: what the entry point reaches, from the checked program to IR.
//!
//! The IR's entry function initialises the statics, reads the stage inputs, calls the HLSL entry point and writes
//! the outputs. Every variable becomes memory; the passes take it from there. Lowering does not stop at an error: it
//! notes the first and goes on with undefined values.

mod bindings;
mod call;
mod convert;
mod entry;
mod expr;
mod globals;
mod image;
mod intrinsic;
mod layout;
mod locations;
mod payload;
mod place;
mod primitives;
mod rays;
mod signature;
mod stmt;
mod types;

use std::collections::VecDeque;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    self as ir, Builder, EntryFlags, FuncId, GlobalId, Inst, Loc, Marks, PrimaryMap, Props, ShaderFlags,
};

use crate::error::{Pos, Problem, Res};
use crate::hir::{BlockId, Entry, FunctionId, Program, VarId};
use crate::options::NEWEST_MINOR;
use crate::types::Type;
use crate::{Denorm, HeapBindings, Options, limits};
use bindings::{Slots, Usage};
use call::Mode;
use layout::{Placed, Rules};
use place::Place;

/// What the functions of one module share while they are built.
struct Unit<'a> {
    arena: &'a Bump,
    program: &'a Program<'a>,
    options: &'a Options,
    entry: &'a Entry,
    globals: PrimaryMap<GlobalId, ir::Global>,
    slots: Slots<'a>,
    /// The global of each static or groupshared variable used so far.
    statics: FxHashMap<VarId, GlobalId>,
    /// For a `static` in a function: the flag that says it has been initialised.
    guards: FxHashMap<VarId, GlobalId>,
    /// The function that initialises each static that needs one.
    initialisers: Vec<(VarId, FuncId)>,
    instances: FxHashMap<(FunctionId, Vec<Mode<'a>>), FuncId>,
    /// Functions that have an id and are still to be built, in the order of their ids.
    jobs: VecDeque<Job<'a>>,
    function_count: usize,
    types: FxHashMap<Type, ir::Type>,
    layouts: FxHashMap<(Type, bool, Rules), Placed>,
    blocks: FxHashMap<BlockId, Placed>,
    /// Variables that have held a `NonUniformResourceIndex`.
    non_uniform: FxHashSet<VarId>,
    /// A geometry shader's streams, by number.
    streams: Vec<primitives::Stream<'a>>,
    /// Where a ray stage keeps its payload.
    ray_payload: Option<(GlobalId, Type)>,
    /// The semantic of each input and output, as DXC sorts them.
    spellings: FxHashMap<GlobalId, String>,
    /// Instructions in finished functions.
    instructions: usize,
    problem: Option<Box<Problem>>,
}

enum Job<'a> {
    Function(FunctionId, Vec<Mode<'a>>),
    Initialiser(VarId),
}

/// Builds one function.
struct Lowerer<'m, 'a> {
    b: Builder<'m>,
    unit: &'m mut Unit<'a>,
    program: &'a Program<'a>,
    pos: Pos,
    locals: FxHashMap<VarId, Place<'a>>,
    /// The stage input that a parameter is a copy of.
    inputs: FxHashMap<VarId, &'a signature::Tree<'a>>,
    this: Option<Place<'a>>,
    /// The marks of a `return`.
    result_marks: Marks,
    break_to: Option<Inst>,
    continue_to: Option<Inst>,
    /// The scopes open for cases that fall through.
    fall_throughs: usize,
    /// Counts the uses of `NonUniformResourceIndex`, directly or through a variable.
    non_uniform_uses: usize,
    /// Heap indices that came from one of those uses.
    non_uniform_values: FxHashSet<ir::Value>,
}

pub(crate) struct Lowered {
    /// One for each entry point. They agree on where each resource is bound.
    pub modules: Vec<Res<ir::Module>>,
    pub heaps: HeapBindings,
}

pub(crate) fn lower<'a>(
    arena: &'a Bump,
    program: &'a Program<'a>,
    entries: &'a [Res<Entry>],
    options: &'a Options,
) -> Lowered {
    let mut instructions = 0;
    let built: Vec<Res<_>> = entries
        .iter()
        .map(|entry| build(arena, program, entry.as_ref().map_err(Clone::clone)?, options, &mut instructions))
        .collect();
    let usage = Usage::of(built.iter().flatten().map(|(_, slots)| slots));
    let heaps = built.iter().flatten().next().map(|(_, slots)| slots.heap_bindings(program, options, &usage));
    let bind = |built: Res<(ir::Module, Slots)>| {
        let (mut module, slots) = built?;
        module.constant_names = slots.constant_names(program).into();
        module.resources = slots.bind(program, options, &usage, &mut module.types)?;
        Ok(module)
    };
    Lowered { modules: built.into_iter().map(bind).collect(), heaps: heaps.unwrap_or_default() }
}

/// All of a module but its resources. `instructions` counts those of a whole library.
fn build<'a>(
    arena: &'a Bump,
    program: &'a Program<'a>,
    entry: &'a Entry,
    options: &'a Options,
    instructions: &mut usize,
) -> Res<(ir::Module, Slots<'a>)> {
    let mut module = ir::Module::new(entry.stage, program.functions[entry.function].name);
    let mut unit = Unit {
        arena,
        program,
        options,
        entry,
        globals: PrimaryMap::new(),
        slots: Slots::declare(arena, program, options),
        statics: FxHashMap::default(),
        initialisers: Vec::new(),
        instances: FxHashMap::default(),
        jobs: VecDeque::new(),
        function_count: 1,
        types: FxHashMap::default(),
        layouts: FxHashMap::default(),
        guards: FxHashMap::default(),
        blocks: FxHashMap::default(),
        non_uniform: FxHashSet::default(),
        streams: Vec::new(),
        ray_payload: None,
        spellings: FxHashMap::default(),
        instructions: *instructions,
        problem: None,
    };
    let main = module.entry.function;
    let plan = Lowerer::new(module.builder(main), &mut unit).plan_entry();
    while let Some(job) = unit.jobs.pop_front().filter(|_| unit.problem.is_none()) {
        let mut function = ir::Function::new("", &[], &[]);
        let mut lowerer = Lowerer::new(Builder::new(&mut function, &mut module.types), &mut unit);
        match job {
            Job::Function(id, modes) => lowerer.function(id, &modes),
            Job::Initialiser(id) => lowerer.initialiser(id),
        }
        unit.instructions += function.inst_bound();
        module.functions.push(function);
    }
    Lowerer::new(module.builder(main), &mut unit).finish_entry(plan);
    *instructions = unit.instructions;
    if let Some(problem) = unit.problem {
        return Err(problem);
    }
    refuse_recursion(&module)?;

    module.globals = unit.globals;
    describe(&mut module, entry, options);
    module.number_origins();
    Ok((module, unit.slots))
}

fn refuse_recursion(module: &ir::Module) -> Res<()> {
    let mut finished = ir::SecondaryMap::<FuncId, bool>::new();
    for id in module.reachable_functions() {
        let (function, mut recursive) = (&module.functions[id], None);
        function.walk(function.body, &mut |inst| {
            let callee = function[inst].callee().filter(|&callee| !finished[callee]);
            recursive = recursive.or(callee.map(|callee| (callee, function[inst].loc)));
        });
        if let Some((callee, Loc { file, line, column })) = recursive {
            let pos = Pos { file: file.into(), line, column: column.into() };
            return Err(pos
                .invalid(format_args!("`{}` calls itself, and HLSL has no recursion", module.functions[callee].name)));
        }
        finished[id] = true;
    }
    Ok(())
}

/// Fills in what the options and the entry point's attributes say.
fn describe(module: &mut ir::Module, entry: &Entry, options: &Options) {
    let target = &mut module.target;
    target.language = ir::Language::Hlsl;
    target.api = if options.spirv { ir::Api::Vulkan } else { ir::Api::Direct3D };
    target.shader_model = ir::Version(
        6,
        options.profile.map_or(NEWEST_MINOR - u8::from(!uses_long_vectors(&module.functions)), |profile| profile.minor),
    );
    target.validator = options.validator_version.map_or(target.validator, |(major, minor)| ir::Version(major, minor));
    target.denorm = match options.denorm {
        Denorm::Any => ir::Denorm::Any,
        Denorm::Preserve => ir::Denorm::Preserve,
        Denorm::Flush => ir::Denorm::Flush,
    };
    target.options.set(ShaderFlags::DISABLE_OPTIMIZATIONS, options.unoptimised);
    target.options.set(ShaderFlags::EARLY_DEPTH_STENCIL, entry.early_depth_stencil);
    target.options.set(ShaderFlags::ALL_RESOURCES_BOUND, options.has("all-resources-bound"));
    target.options.set(ShaderFlags::NATIVE_LOW_PRECISION, options.native_16bit);

    (module.entry.threads, module.entry.wave_sizes, module.entry.topology) =
        (entry.threads, entry.wave_sizes, entry.topology);
    module.entry.primitives = entry.primitives;
    let reconverges = options.has("fspv-enable-maximal-reconvergence") || entry.wave_ops_include_helpers;
    module.entry.flags.set(EntryFlags::WAVE_OPS_INCLUDE_HELPERS, entry.wave_ops_include_helpers);
    module.entry.flags.set(EntryFlags::MAXIMAL_RECONVERGENCE, options.spirv && reconverges);
    module.entry.flags.set(EntryFlags::RESOURCES_MAY_ALIAS, options.has("res-may-alias"));

    module.precision = ir::Precision::Pending;
    if options.ieee_strict {
        module.precision = ir::Precision::Propagated;
        module.functions.values_mut().for_each(make_all_precise);
    }
}

fn uses_long_vectors(functions: &PrimaryMap<FuncId, ir::Function>) -> bool {
    let is_long = |function: &ir::Function, inst: Inst| {
        function[inst].results.iter().any(|&result| function.ty(result).width() > 4)
    };
    functions.values().any(|function| function.all_insts().into_iter().any(|inst| is_long(function, inst)))
}

fn make_all_precise(function: &mut ir::Function) {
    for inst in function.all_insts() {
        let data = &function[inst];
        let computes_floats = data.op.has(Props::CONVERGENT)
            && data.op != ir::Op::Call
            && data.results.iter().any(|&result| function.ty(result).is_float());
        if data.op.has(Props::FLOAT_MATH) || computes_floats {
            function[inst].marks |= Marks::PRECISE;
        }
    }
}

fn loc(pos: Pos) -> Loc {
    Loc { file: pos.file as u16, line: pos.line, column: pos.column.min(u16::MAX.into()) as u16 }
}

impl<'m, 'a> Lowerer<'m, 'a> {
    fn new(b: Builder<'m>, unit: &'m mut Unit<'a>) -> Self {
        Lowerer {
            b,
            program: unit.program,
            unit,
            pos: Pos::START,
            locals: FxHashMap::default(),
            inputs: FxHashMap::default(),
            this: None,
            result_marks: Marks::empty(),
            break_to: None,
            continue_to: None,
            fall_throughs: 0,
            non_uniform_uses: 0,
            non_uniform_values: FxHashSet::default(),
        }
    }

    /// What is built next comes from here.
    fn at(&mut self, pos: Pos) {
        (self.pos, self.b.loc) = (pos, loc(pos));
    }

    fn fail(&mut self, problem: Box<Problem>) {
        self.unit.problem.get_or_insert(problem);
    }

    /// Whether there is no point in building more.
    fn has_failed(&mut self) -> bool {
        let count = self.unit.instructions + self.b.func.inst_bound();
        if let Err(problem) = self.pos.within(count, limits::INSTRUCTIONS, "the number of instructions") {
            self.fail(problem);
        }
        self.unit.problem.is_some()
    }

    fn undef(&mut self, ty: Type) -> ir::Value {
        let ty = self.ir_type(ty);
        self.b.func.undef(ty)
    }

    fn ports(&mut self) -> ir::Ports<'_, 'm> {
        ir::Ports { b: &mut self.b, globals: &mut self.unit.globals }
    }

    /// Builds with marks on every instruction.
    fn marked<T>(&mut self, marks: Marks, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.b.marks;
        self.b.marks |= marks;
        let built = build(self);
        self.b.marks = outer;
        built
    }

    /// Builds into one region of a construct.
    fn within<T>(&mut self, construct: Inst, region: usize, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.b.region, self.b.func[construct].regions[region]);
        let built = build(self);
        self.b.region = outer;
        built
    }

    /// Gives a function that is still to be built its id.
    fn schedule(&mut self, job: Job<'a>) -> FuncId {
        self.unit.jobs.push_back(job);
        self.unit.function_count += 1;
        ir::EntityRef::new(self.unit.function_count - 1)
    }
}
