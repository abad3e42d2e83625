//! Turns an LLVM module that holds DXIL into an IR module.

mod arithmetic;
mod body;
mod control;
mod entry;
mod launch;
mod locations;
mod memory;
pub(crate) mod resources;
pub(crate) mod signature;
mod types;
mod world;

pub(crate) use body::{Body, Lowered};
pub(crate) use entry::Entry;
use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Builder, Constant, EntryFlags, FuncId, Function, Global, GlobalId, Imm, Marks, Module, Op, Opaque, PrimaryMap,
    ShaderFlags, Space, close_scopes, verify,
};

use self::locations::Locations;
use self::resources::Resources;
use self::signature::Signatures;
use self::types::TypeMap;
use crate::error::{Position, Result};
use crate::llvm::{self, Val};

/// What a name that starts with `@` stands for.
#[derive(Clone, Copy)]
enum Symbol<'a> {
    Variable(GlobalId),
    /// A constant that is all zeros, such as `dx.break.cond`.
    Zeros(GlobalId),
    Function(FuncId, &'a llvm::Function<'a>),
    Declared(&'a llvm::Function<'a>),
}

/// What the functions of a module share.
pub(crate) struct Unit<'a> {
    pub source: &'a llvm::Module<'a>,
    pub entry: Entry<'a>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub resources: Resources<'a>,
    pub signatures: Signatures,
    type_map: TypeMap<'a>,
    symbols: FxHashMap<&'a str, Symbol<'a>>,
    locations: Locations,
    /// Whether all float arithmetic is precise.
    is_strict: bool,
    /// Whether a convergent op stands where lanes could rejoin in more than one way.
    inferred_reconvergence: bool,
}

pub(crate) fn module<'a>(source: &'a llvm::Module<'a>, entry: Entry<'a>) -> Result<Module> {
    let mut module = entry::describe(source, entry)?;
    let mut unit = Unit::new(source, entry, &mut module)?;
    let roots = launch::Roots::of(source, entry)?;
    let (alone, reached) = (roots.alone(entry.stage), roots.reach(source));
    if alone.is_some() {
        module.functions.clear();
    }
    for function in source.functions.iter().filter(|function| function.blocks.is_empty()).chain(reached.iter().copied())
    {
        unit.declare_function(function, &mut module)?;
    }
    for &function in &reached {
        let id = unit.function(function.name, function.at)?;
        let builder = Builder::new(&mut module.functions[id], &mut module.types);
        Body::new(&mut unit, builder, function).lower(function)?;
        close_scopes(&mut module.functions[id]);
    }
    match alone {
        Some(name) => module.entry.function = unit.function(name, entry.node.at)?,
        None => unit.write_entry(&mut module, &roots)?,
    }
    if let Some(name) = world::unknown(source, entry, &reached) {
        let opaque = Opaque { name, props: Op::Opaque.info().props, flags: ShaderFlags::empty() };
        let mut b = module.builder(module.entry.function);
        b.effect(Op::Opaque, Imm::Opaque(opaque.into()), &[]);
        b.func[b.region].insts.rotate_right(1);
    }
    module.entry.flags.set(EntryFlags::INFERRED_RECONVERGENCE, unit.inferred_reconvergence);
    module.globals = std::mem::take(&mut unit.globals);
    module.files = unit.locations.files();
    // Types are checked once, on the IR, and a failure is traced back to the text.
    verify(&module).map_err(|error| unit.locations.position(error.loc).error(error.to_string()))?;
    Ok(module)
}

impl<'a> Unit<'a> {
    fn new(source: &'a llvm::Module<'a>, entry: Entry<'a>, module: &mut Module) -> Result<Self> {
        let mut type_map = TypeMap::new(source, &module.target);
        let mut globals = PrimaryMap::new();
        let mut unit = Self {
            source,
            entry,
            resources: Resources::read(source, &mut type_map, module)?,
            signatures: Signatures::read(source, entry, &type_map, module, &mut globals)?,
            globals,
            type_map,
            symbols: FxHashMap::default(),
            locations: Locations::default(),
            is_strict: module.target.options.contains(ShaderFlags::DISABLE_MATH_REFACTORING),
            inferred_reconvergence: false,
        };
        for global in &source.globals {
            unit.declare_global(global, module)?;
        }
        Ok(unit)
    }

    fn declare_global(&mut self, global: &'a llvm::Global<'a>, module: &mut Module) -> Result<()> {
        if self.resources.by_symbol(global.name).is_some() || global.name.starts_with("llvm.") {
            return Ok(());
        }
        let ty = self.type_map.lower(&mut module.types, &global.initial.ty, global.at)?;
        let space = types::space(global.address_space, Space::Private);
        let initial = match space {
            // No device gives groupshared memory a first value, whatever the text says.
            Space::Shared => Constant::Undef,
            _ => self.type_map.constant(&mut module.types, &global.initial, global.at)?.unwrap_or(Constant::Undef),
        };
        let (name, loc) = (plain_name(global.name), Locations::in_text(global.at));
        let id = self.globals.push(Global { name, space, ty, initial, marks: Marks::empty(), interface: None, loc });
        let is_zeros = global.is_constant && matches!(global.initial.val, Val::Zero);
        self.define(global.name, if is_zeros { Symbol::Zeros(id) } else { Symbol::Variable(id) }, global.at)
    }

    fn declare_function(&mut self, function: &'a llvm::Function<'a>, module: &mut Module) -> Result<()> {
        if function.blocks.is_empty() {
            return self.define(function.name, Symbol::Declared(function), function.at);
        }
        let mut lower = |ty| self.type_map.lower(&mut module.types, ty, function.at);
        let params = function.params.iter().map(|(ty, _)| lower(ty)).collect::<Result<Vec<_>>>()?;
        let result = (function.result != llvm::Ty::Void).then(|| lower(&function.result)).transpose()?;
        let mut lowered = Function::new(&plain_name(function.name), &params, result.as_slice());
        lowered.marks.set(Marks::NOINLINE, self.source.attribute(function, "noinline").is_some());
        self.define(function.name, Symbol::Function(module.functions.push(lowered), function), function.at)
    }

    fn define(&mut self, name: &'a str, symbol: Symbol<'a>, at: Position) -> Result<()> {
        match self.symbols.insert(name, symbol) {
            None => Ok(()),
            Some(_) => Err(at.error(format!("@{name} is defined twice"))),
        }
    }

    fn function(&self, name: &str, at: Position) -> Result<FuncId> {
        match self.symbols.get(name) {
            Some(&Symbol::Function(id, _)) => Ok(id),
            _ => Err(at.error(format!("no function is @{name}"))),
        }
    }
}

/// The source's name for a symbol: `total` for `\01?total@@3IA`.
fn plain_name(symbol: &str) -> String {
    let mangled = symbol.strip_prefix("\\01?").and_then(|rest| rest.split('@').next());
    mangled.unwrap_or(symbol).to_owned()
}
