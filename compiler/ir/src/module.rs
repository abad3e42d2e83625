//! A module: one entry point, and everything that it can reach.

use std::fmt;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use strum::{EnumString, IntoStaticStr};

use crate::{
    Builder, Claims, Constant, Function, Imm, Loc, Marks, Origin, Primitives, Resource, ResourceId, ShaderFlags, Space,
    Stage, Type, Types,
};

/// A function of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(u32);
entity_impl!(FuncId);

/// A global of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GlobalId(u32);
entity_impl!(GlobalId);

/// A shader model or validator version: major, minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u8, pub u8);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// Whose bindings and layouts a module uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Api {
    Direct3D,
    Vulkan,
}

/// What a module was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Language {
    Hlsl,
    Ir,
    Spirv,
    Dxil,
}

/// What 32-bit arithmetic does with denormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Denorm {
    Any,
    Preserve,
    Flush,
}

/// How far [`Marks::PRECISE`] reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    /// Marks are roots, and whatever computes a root is precise too, marked or not: through operands, memory,
    /// calls and the branches that choose a value. On a `var` or global the roots are the values stored to it; on a
    /// `store` or `return`, its value; on anything else, the instruction. No pass may drop a root, even an unused
    /// one, or rewrite floats.
    Pending,
    /// Exactly the marked instructions are precise.
    Propagated,
}

/// What a module was compiled from, and for.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// What it was read from.
    pub language: Language,
    /// Whose rules hold for it.
    pub api: Api,
    /// Which ops it may use.
    pub shader_model: Version,
    /// DXIL's validator, on whose version some shader flags depend.
    pub validator: Version,
    /// What becomes of 32-bit denormals.
    pub denorm: Denorm,
    /// The shader flags that come from options and attributes, not from the code.
    pub options: ShaderFlags,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            language: Language::Ir,
            api: Api::Direct3D,
            shader_model: Version(6, 8),
            validator: Version(1, 10),
            denorm: Denorm::Any,
            options: ShaderFlags::empty(),
        }
    }
}

/// `[WaveSize]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSizes {
    /// The least.
    pub min: u32,
    /// The greatest.
    pub max: u32,
    /// The one that the shader asks for, if the device has it.
    pub preferred: Option<u32>,
}

/// The primitives that a stage makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Topology {
    Point,
    Line,
    Triangle,
}

bitflags::bitflags! {
    /// The modes that an entry point runs in.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EntryFlags: u8 {
        /// `[WaveOpsIncludeHelperLanes]`.
        const WAVE_OPS_INCLUDE_HELPERS = 1 << 0;
        /// A SPIR-V module that asks for maximal reconvergence.
        const MAXIMAL_RECONVERGENCE = 1 << 1;
        /// The source had no merge markers, and the importer had a choice of where lanes rejoin.
        const INFERRED_RECONVERGENCE = 1 << 2;
        /// Resources may alias (`-res-may-alias`).
        const RESOURCES_MAY_ALIAS = 1 << 3;
        /// SPIR-V says that a group's quads are runs of four threads.
        const QUADS_IN_RUNS = 1 << 4;
        /// SPIR-V says that a group's quads are 2x2 tiles.
        const QUADS_IN_TILES = 1 << 5;
        /// Under Vulkan's memory model, an access with no mark is private to its thread.
        const VULKAN_MEMORY_MODEL = 1 << 6;
    }
}

/// The entry point, and what it declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// It has no parameters and no results.
    pub function: FuncId,
    /// Its place in a pipeline.
    pub stage: Stage,
    /// `[numthreads]`, or a hull shader's control points; all 1 in a stage without groups.
    pub threads: [u32; 3],
    /// The wave sizes that it allows, if it limits them.
    pub wave_sizes: Option<WaveSizes>,
    /// What a mesh or geometry shader gives. A tessellation stage states only points.
    pub topology: Option<Topology>,
    /// What a geometry or tessellation stage states.
    pub primitives: Primitives,
    /// The modes that it runs in.
    pub flags: EntryFlags,
    /// What else it promises.
    pub claims: Claims,
}

/// How many of an interface variable there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Rate {
    /// One for each thread.
    #[default]
    Thread,
    /// Of each vertex of a mesh or a primitive, or each control point of a patch.
    Vertex,
    /// A mesh shader's primitive output, [`crate::SystemValue::Indices`] included.
    Primitive,
    /// A constant of a patch.
    Patch,
}

impl Rate {
    /// Whether it wraps a variable's type in one more array.
    pub const fn is_arrayed(self) -> bool {
        matches!(self, Self::Vertex | Self::Primitive)
    }
}

/// How a pixel shader's input is made from the vertices' outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Interpolation {
    #[default]
    Perspective,
    NoPerspective,
    Flat,
}

/// One signature element. Its type is a scalar or vector, or an array of them that takes consecutive semantic
/// indices and locations. Every system value but the thread and group ids is one too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interface {
    /// Upper case, without the index; empty where SPIR-V gives only a location.
    pub semantic: String,
    /// The number after its semantic.
    pub index: u32,
    /// Vulkan's location.
    pub location: Option<u32>,
    /// What there is one of it for.
    pub rate: Rate,
    /// How a pixel shader gets it.
    pub interpolation: Interpolation,
    /// Of a geometry shader's output.
    pub stream: u32,
    /// What else it promises.
    pub claims: Claims,
}

/// A variable in [`Space::Private`], [`Space::Shared`], [`Space::Input`] or [`Space::Output`].
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// As the source has it.
    pub name: String,
    /// Who shares it.
    pub space: Space,
    /// The type of what it holds.
    pub ty: Type,
    /// What it holds at the start.
    pub initial: Constant,
    /// Such as being precise.
    pub marks: Marks,
    /// Present exactly on inputs and outputs.
    pub interface: Option<Interface>,
    /// Its declaration.
    pub loc: Loc,
}

/// One entry point, with all that it reaches.
#[derive(Clone, Debug)]
pub struct Module {
    /// What it was compiled from, and for.
    pub target: Target,
    /// Where it starts.
    pub entry: Entry,
    /// Whether `precise` has been spread to all that computes a precise value.
    pub precision: Precision,
    /// The raw shader flags that the module claims, if it has got as far as claiming any.
    pub declared_flags: Option<ShaderFlags>,
    /// The names that [`Loc::file`] indexes.
    pub files: Vec<String>,
    /// What `#line` says of those files, in order. The text form leaves these out.
    pub renumberings: std::sync::Arc<[Renumbering]>,
    /// What the source calls the members of its constant buffers. The text form leaves these out.
    pub constant_names: std::sync::Arc<[(ResourceId, crate::Names)]>,
    /// The aggregates, pointers, handles and layouts that its types name.
    pub types: Types,
    /// What the application binds.
    pub resources: PrimaryMap<ResourceId, Resource>,
    /// Statics, group memory, and stage inputs and outputs.
    pub globals: PrimaryMap<GlobalId, Global>,
    /// Its code.
    pub functions: PrimaryMap<FuncId, Function>,
}

impl Module {
    /// A module whose entry function has no instructions yet.
    pub fn new(stage: Stage, entry_name: &str) -> Self {
        let mut functions = PrimaryMap::new();
        let function = functions.push(Function::new(entry_name, &[], &[]));
        let flags = EntryFlags::empty();
        Self {
            target: Target::default(),
            entry: Entry {
                function,
                stage,
                threads: [1; 3],
                wave_sizes: None,
                topology: None,
                primitives: Primitives::default(),
                flags,
                claims: Claims::default(),
            },
            precision: Precision::Propagated,
            declared_flags: None,
            files: Vec::new(),
            constant_names: Default::default(),
            renumberings: Default::default(),
            types: Types::default(),
            resources: PrimaryMap::new(),
            globals: PrimaryMap::new(),
            functions,
        }
    }

    /// The file and the line that a place goes by, after any `#line`.
    pub fn named_line(&self, loc: Loc) -> Option<(&str, u32)> {
        let file = self.files.get(usize::from(loc.file)).filter(|_| loc.line > 0)?;
        let latest = self.renumberings.iter().filter(|it| it.start.file == loc.file && it.start.line <= loc.line);
        Some(match latest.max_by_key(|it| it.start.line) {
            Some(Renumbering { start, file, line }) => (file, line.saturating_add(loc.line - start.line)),
            None => (file, loc.line),
        })
    }

    /// What the entry point is called.
    pub fn entry_name(&self) -> &str {
        &self.functions[self.entry.function].name
    }

    /// A builder at the end of a function's body.
    pub fn builder(&mut self, function: FuncId) -> Builder<'_> {
        Builder::new(&mut self.functions[function], &mut self.types)
    }

    /// The number of instructions in the region trees of all functions.
    pub fn inst_count(&self) -> usize {
        self.functions.values().map(Function::inst_count).sum()
    }

    /// The functions that the entry can reach, callees before their callers.
    pub fn reachable_functions(&self) -> Vec<FuncId> {
        if self.functions.len() == 1 {
            return vec![self.entry.function];
        }
        let mut order = Vec::new();
        let mut seen = SecondaryMap::<FuncId, bool>::new();
        let mut stack = vec![(self.entry.function, false)];
        while let Some((id, callees_done)) = stack.pop() {
            if callees_done {
                order.push(id);
            } else if !std::mem::replace(&mut seen[id], true) {
                stack.push((id, true));
                let function = &self.functions[id];
                function.walk(function.body, &mut |inst| stack.extend(function[inst].callee().map(|id| (id, false))));
            }
        }
        order
    }

    /// Whether lanes that have parted may run together again before the end of the construct.
    pub fn may_rejoin_early(&self) -> bool {
        self.target.language == crate::Language::Spirv
            && !self.entry.flags.contains(crate::EntryFlags::MAXIMAL_RECONVERGENCE)
    }

    /// Removes the functions that the entry cannot reach, which renumbers the rest. Says whether there were any.
    pub fn remove_unreachable_functions(&mut self) -> bool {
        let mut kept = self.reachable_functions();
        if kept.len() == self.functions.len() {
            return false;
        }
        kept.sort_unstable();
        let renumbered = |id: FuncId| kept.binary_search(&id).ok().map(|index| FuncId(index as u32));
        let functions = std::mem::take(&mut self.functions).into_iter();
        self.functions = functions.filter_map(|(id, function)| renumbered(id).map(|_| function)).collect();
        let insts = self.functions.values_mut().flat_map(|function| function.insts.values_mut());
        for imm in insts.map(|inst| &mut inst.imm) {
            if let Imm::Function(id) = imm {
                *id = renumbered(*id).unwrap_or(*id);
            }
        }
        self.entry.function = renumbered(self.entry.function).unwrap_or(self.entry.function);
        true
    }

    /// Gives every instruction an origin of its own. Done once, before the first pass.
    pub fn number_origins(&mut self) {
        let insts = self.functions.values_mut().flat_map(|function| function.insts.values_mut());
        insts.zip(1..).for_each(|(inst, number)| inst.origin = Origin(number));
    }
}

/// The lines from `start` on are said to be those of another file, or other lines of their own.
#[derive(Clone, Debug, PartialEq)]
pub struct Renumbering {
    /// The line after the directive.
    pub start: Loc,
    /// The file that it is said to be in.
    pub file: String,
    /// The number that it is said to have.
    pub line: u32,
}
