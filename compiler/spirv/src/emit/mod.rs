//! Writes the IR as SPIR-V for Vulkan.
//!
//! `lower` first rewrites, in the IR, the ops that SPIR-V lacks. The rest is written in one pass. SPIR-V has no values
//! for most pointers and handles, so `place` keeps them symbolic until they are used, and a function is written once for
//! each shape of the pointers that it is given.

mod address;
mod atomic;
mod bindings;
mod buffer;
mod built_ins;
mod entry;
mod flow;
mod function;
mod image;
mod interface;
mod lower;
mod memory;
mod place;
mod query;
mod rays;
mod resources;
mod shadows;
mod spread;
mod value;
mod wave;
mod writer;

use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Module, Stage, VulkanBinding};

use crate::binary::Id;
use crate::error::Error;
use crate::respell::{Spellings, respell};
use bindings::Bindings;
use function::{Body, Instance};
use interface::Variables;
use query::Queries;
use resources::Resources;
use writer::Writer;

/// The most words in a module.
const MAX_WORDS: usize = 1 << 26;

/// The Vulkan version to write for, which decides the version of SPIR-V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vulkan {
    V1_1,
    /// With the extension that mesh shaders and ray tracing pipelines need.
    V1_1Spirv1_4,
    V1_2,
    #[default]
    V1_3,
}

impl FromStr for Vulkan {
    type Err = Error;

    /// Reads the value of DXC's `-fspv-target-env`.
    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "vulkan1.1" => Ok(Self::V1_1),
            "vulkan1.1spirv1.4" => Ok(Self::V1_1Spirv1_4),
            "vulkan1.2" | "universal1.5" => Ok(Self::V1_2),
            "vulkan1.3" | "vulkan1.4" => Ok(Self::V1_3),
            _ => Err(Error::unsupported(format!("the target `{name}`; choose vulkan1.1 to vulkan1.4"))),
        }
    }
}

/// How to write a module. The bindings and layouts of resources are not among these: they are part of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Vulkan,
    /// Ask for maximal reconvergence, which the IR's lane rule needs, when the shader has wave ops. A pixel shader asks
    /// only if its wave ops include helper lanes, since the mode would make them.
    pub maximal_reconvergence: bool,
    /// Write `OpLine`.
    pub debug_lines: bool,
    /// Where the resource heap and the sampler heap go. Otherwise each takes the lowest free binding of set 0.
    pub heaps: [Option<VulkanBinding>; 2],
    /// Declare integer types signed. The meaning is the same, but other tools take other paths.
    pub signed_integers: bool,
    /// Cast the operands and results of signed instructions to signed types, for tools that go by the type.
    pub signed_casts: bool,
    /// Write a scope as a loop that runs once, in place of a switch that has only a default. Likewise.
    pub scopes_as_loops: bool,
    /// Further ways to write the same thing.
    pub spellings: Spellings,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Vulkan::default(),
            maximal_reconvergence: true,
            debug_lines: false,
            heaps: [None; 2],
            signed_integers: false,
            signed_casts: false,
            scopes_as_loops: false,
            spellings: Spellings::default(),
        }
    }
}

/// The words of a SPIR-V binary that does what `module` does. The module must pass the verifier.
///
/// If `precise` has not been propagated yet and something is marked, all float arithmetic is written as precise.
pub fn emit(module: &Module, options: &Options) -> Result<Vec<u32>, Error> {
    emit_all(&[module], options)
}

/// As [`emit`], with an entry point for each module.
pub fn emit_all(modules: &[&Module], options: &Options) -> Result<Vec<u32>, Error> {
    let mut options = *options;
    let mut entries = FxHashSet::default();
    for module in modules {
        let stage = module.entry.stage;
        let name = &module.functions[module.entry.function].name;
        if !entries.insert((stage, name)) {
            return Err(Error::invalid(format!("two entry points of one stage are named `{name}`")));
        }
        if stage.is_of_rays() || matches!(stage, Stage::Mesh | Stage::Amplification) {
            options.target = options.target.max(Vulkan::V1_1Spirv1_4);
        }
    }
    if modules.is_empty() {
        return Err(Error::invalid("there is no entry point to write"));
    }
    let mut w = Writer::new(&options);
    let mut bindings = Bindings::new(modules, options.heaps);
    for module in modules {
        let module = &lower::lower(module, &mut bindings);
        let kept_too_long = || Error::unsupported("ray queries that one place makes and that are in use at once");
        w.begin_entry(module.types.clone());
        let emitter = Emitter {
            module,
            options,
            w,
            bindings: &mut bindings,
            resources: Resources::new(module),
            variables: Variables::default(),
            queries: Queries::new(module).ok_or_else(kept_too_long)?,
            instances: FxHashMap::default(),
            pending: Vec::new(),
            files: FxHashMap::default(),
        };
        w = emitter.run()?;
    }
    respell(w.finish()?, options.spellings)
}

/// Writes one entry point.
struct Emitter<'m> {
    module: &'m Module,
    options: Options,
    w: Writer,
    bindings: &'m mut Bindings,
    resources: Resources,
    variables: Variables,
    queries: Queries,
    instances: FxHashMap<Instance, Id>,
    pending: Vec<(Id, Instance)>,
    files: FxHashMap<u16, Id>,
}

impl Emitter<'_> {
    fn run(mut self) -> Result<Writer, Error> {
        self.declare_interface();
        let main =
            self.instance(Instance { function: self.module.entry.function, arguments: Vec::new(), is_aliased: false });
        while let Some((id, instance)) = self.pending.pop().filter(|_| self.w.error.is_none()) {
            Body::emit(&mut self, id, &instance);
            if self.w.functions.len() > MAX_WORDS {
                return Err(Error::limit("words in a module", MAX_WORDS));
            }
        }
        let main = self.wrap_entry(main);
        self.w.name(main, &self.module.functions[self.module.entry.function].name);
        self.declare_entry(main);
        Ok(self.w)
    }

    fn instance(&mut self, instance: Instance) -> Id {
        *self.instances.entry(instance).or_insert_with_key(|instance| {
            let id = self.w.id();
            self.pending.push((id, instance.clone()));
            id
        })
    }
}
