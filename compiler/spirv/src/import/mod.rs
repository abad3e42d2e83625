//! Reads a SPIR-V module into the IR.
//!
//! Types and constants are translated first, in order. Functions are translated as calls reach them, once for each
//! list of argument types, since an IR pointer's type carries a layout that SPIR-V's does not. The verifier then has the
//! last word, so the translation itself checks only what it must to keep going.

mod address;
mod arithmetic;
mod blocks;
mod body;
mod entry;
mod floats;
mod glsl;
mod image;
mod interface;
mod memory;
mod names;
mod parts;
mod poison;
mod primitives;
mod query;
mod rays;
mod resources;
mod signature;
mod source;
mod structure;
mod sync;
mod types;
mod wave;
mod world;

use rspirv::spirv::{FPFastMathMode, MemoryModel, Op as S};
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{
    Constant, EntryFlags, FuncId, Function, GlobalId, Layout, Marks, Module, Origin, ResourceId, Scalar, Stage, Type,
};

use crate::assemble::assemble_with_lines;
use crate::binary::{self, Id, Instruction};
use crate::error::{Error, Position, Result};
use body::Body;
use rays::Records;
use resources::Descriptors;
pub(crate) use source::Source;
use types::{Declared, MatrixLayout};

/// The most instructions that a module may turn into.
const MAX_INSTRUCTIONS: usize = 1 << 22;
const MAX_ENTRY_POINTS: usize = 4096;

/// What to import, and what to call it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions<'a> {
    /// The entry point to take from a module that has several; otherwise the first is taken.
    pub entry: Option<&'a str>,
    /// The file's name. Where assembly has no debug lines, instructions are placed at their lines in this file.
    pub path: &'a str,
    /// The ids and bits of specialisation constants, for those that size an array or a group.
    pub specialization: &'a [(u32, u64)],
}

/// Reads the first entry point of a binary or of assembly. The module that comes back passes the verifier.
pub fn import(bytes: &[u8]) -> std::result::Result<Module, Error> {
    import_with(bytes, ImportOptions::default())
}

/// As [`import`], with options.
pub fn import_with(bytes: &[u8], options: ImportOptions) -> std::result::Result<Module, Error> {
    read(bytes, |source| Importer::new(source, options).run(entry::choose(source, options.entry)?))
}

/// Reads every entry point, in order, whichever [`ImportOptions::entry`] names.
pub fn import_all(bytes: &[u8], options: ImportOptions) -> std::result::Result<Vec<Module>, Error> {
    read(bytes, |source| {
        entry::choose(source, None)?;
        let mut modules = Vec::new();
        let mut instruction_count = 0;
        for entry in source.all(S::EntryPoint) {
            if modules.len() == MAX_ENTRY_POINTS {
                return Err(Error::limit("entry points", MAX_ENTRY_POINTS));
            }
            let module = Importer { instruction_count, ..Importer::new(source, options) }.run(entry)?;
            instruction_count += module.inst_count();
            modules.push(module);
        }
        Ok(modules)
    })
}

fn read<T>(bytes: &[u8], translate: impl FnOnce(&Source) -> Result<T>) -> Result<T> {
    let (words, lines) = match binary::words(bytes) {
        Some(words) => (words?, Vec::new()),
        None => assemble_with_lines(&String::from_utf8_lossy(bytes))?,
    };
    let instructions = binary::instructions(&words, &lines)?;
    let end = lines.last().map_or(Position::Byte(bytes.len()), |&line| Position::Line(line));
    let source = Source::new(&instructions)?;
    translate(&source).map_err(|error| error.at(end))
}

/// How an argument reaches a function.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Argument {
    Value(Type),
    /// A module-level variable that has no one value in the IR, so the callee names it for itself.
    Variable(Id),
}

/// A function to translate, for some arguments.
type Instance = (Id, Vec<Argument>);

struct Importer<'a> {
    source: &'a Source<'a>,
    module: Module,
    /// An error here counts only once the type is used.
    types: FxHashMap<Id, Result<Declared>>,
    layouts: FxHashMap<(Id, Option<MatrixLayout>), Layout>,
    /// Those that no specialisation changes.
    constants: FxHashMap<Id, Constant>,
    /// With the given or default values of specialisation constants.
    integers: FxHashMap<Id, u64>,
    specialization: &'a [(u32, u64)],
    constant_leaves: u64,
    /// By variable, and the indices that lead to a part of it.
    globals: FxHashMap<(Id, Vec<u32>), GlobalId>,
    descriptors: FxHashMap<Id, Descriptors>,
    files: FxHashMap<Id, u16>,
    instances: FxHashMap<Instance, FuncId>,
    pending: Vec<(FuncId, Instance)>,
    /// The execution modes of the entry point.
    modes: FxHashSet<u32>,
    fast_math_defaults: FxHashMap<Scalar, FPFastMathMode>,
    /// Those that `SignedZeroInfNanPreserve` names.
    preserved_widths: Vec<u32>,
    /// Something that the whole module says, and that the model has no meaning for.
    unknown: Option<String>,
    /// What the module's barriers do for each access that is not private: make it available, or visible.
    carried_by_barriers: Marks,
    /// A mesh shader's payload variable. Every function but the entry takes its address last.
    payload: Option<Id>,
    records: Records,
    /// The entry point's private variables that hold ray queries.
    private_queries: Vec<Id>,
    /// What physical pointers point into.
    memory: Option<ResourceId>,
    /// The position that each [`Origin`] stands for until the import is over.
    positions: Vec<Position>,
    instruction_count: usize,
}

impl<'a> Importer<'a> {
    fn new(source: &'a Source<'a>, options: ImportOptions<'a>) -> Self {
        let mut module = Module::new(Stage::Compute, "");
        module.files.push(options.path.into());
        let is_vulkan = |model: &Instruction| model.operands.get(1) == Some(&(MemoryModel::Vulkan as u32));
        module.entry.flags.set(EntryFlags::VULKAN_MEMORY_MODEL, source.all(S::MemoryModel).any(is_vulkan));
        Self {
            source,
            module,
            types: FxHashMap::default(),
            layouts: FxHashMap::default(),
            constants: FxHashMap::default(),
            integers: FxHashMap::default(),
            specialization: options.specialization,
            constant_leaves: 0,
            globals: FxHashMap::default(),
            descriptors: FxHashMap::default(),
            files: FxHashMap::default(),
            instances: FxHashMap::default(),
            pending: Vec::new(),
            modes: FxHashSet::default(),
            fast_math_defaults: FxHashMap::default(),
            preserved_widths: Vec::new(),
            unknown: source.unknown_decoration().map(|decoration| format!("the decoration {decoration:?}")),
            carried_by_barriers: Marks::empty(),
            payload: None,
            records: Records::default(),
            private_queries: Vec::new(),
            memory: None,
            positions: Vec::new(),
            instruction_count: 0,
        }
    }

    fn run(mut self, entry: &Instruction) -> Result<Module> {
        self.declare_types_and_constants()?;
        self.declare_entry(entry)?;
        self.declare_resources()?;
        self.carried_by_barriers = self.barrier_marks();
        while let Some((id, instance)) = self.pending.pop() {
            let function = Body::translate(&mut self, id, &instance)?;
            self.instruction_count += function.inst_bound();
            self.module.functions[id] = function;
        }
        self.verify()?;
        self.module.number_origins();
        Ok(self.module)
    }

    fn instance(&mut self, instance: Instance) -> FuncId {
        *self.instances.entry(instance).or_insert_with_key(|instance| {
            let id = self.module.functions.push(Function::new("", &[], &[]));
            self.pending.push((id, instance.clone()));
            id
        })
    }

    fn origin(&mut self, position: Position) -> Origin {
        self.positions.push(position);
        Origin(self.positions.len() as u32)
    }

    fn verify(&self) -> Result<()> {
        wavecheck_ir::verify(&self.module).map_err(|error| Error {
            position: (error.origin.0 as usize).checked_sub(1).map(|index| self.positions[index]),
            unsupported: error.message.contains("limit"),
            message: error.to_string(),
        })
    }
}
