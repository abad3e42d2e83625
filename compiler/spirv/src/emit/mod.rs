//! Writes the IR as SPIR-V for Vulkan.
//!
//! `lower` first rewrites, in the IR, the ops that SPIR-V lacks. The rest is written in one pass. SPIR-V has no values
//! for most pointers and handles, so `place` keeps them symbolic until they are used, and a function is written once for
//! each shape of the pointers that it is given.

mod buffer;
mod entry;
mod flow;
mod function;
mod image;
mod interface;
mod lower;
mod memory;
mod place;
mod resources;
mod value;
mod wave;
mod writer;

use std::str::FromStr;

use rustc_hash::FxHashMap;
use wavecheck_ir::{Constant, Module, Type, VulkanBinding};

use crate::binary::Id;
use crate::error::Error;
use function::{Body, Instance};
use interface::Variables;
use resources::Resources;
use writer::Writer;

/// The most words in a module.
const MAX_WORDS: usize = 1 << 26;

/// The Vulkan version to write for, which decides the version of SPIR-V.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vulkan {
    V1_1,
    V1_2,
    #[default]
    V1_3,
}

impl FromStr for Vulkan {
    type Err = Error;

    /// Reads the value of DXC's `-fspv-target-env`.
    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "vulkan1.1" | "vulkan1.1spirv1.4" => Ok(Self::V1_1),
            "vulkan1.2" => Ok(Self::V1_2),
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
    /// Write a scope as a loop that runs once, in place of a switch that has only a default. Likewise.
    pub scopes_as_loops: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Vulkan::default(),
            maximal_reconvergence: true,
            debug_lines: false,
            heaps: [None; 2],
            signed_integers: false,
            scopes_as_loops: false,
        }
    }
}

/// The words of a SPIR-V binary that does what `module` does. The module must pass the verifier.
///
/// If `precise` has not been propagated yet and something is marked, all float arithmetic is written as precise.
pub fn emit(module: &Module, options: &Options) -> Result<Vec<u32>, Error> {
    let module = &lower::lower(module, options.heaps);
    let mut emitter = Emitter {
        module,
        options: *options,
        w: Writer::new(module.types.clone(), options),
        resources: Resources::new(module),
        variables: Variables::default(),
        instances: FxHashMap::default(),
        pending: Vec::new(),
        spec_constants: FxHashMap::default(),
        files: FxHashMap::default(),
    };
    emitter.declare_interface();
    let main = emitter.instance(Instance { function: module.entry.function, arguments: Vec::new() });
    while let Some((id, instance)) = emitter.pending.pop().filter(|_| emitter.w.error.is_none()) {
        Body::emit(&mut emitter, id, &instance);
        if emitter.w.functions.len() > MAX_WORDS {
            return Err(Error::limit("words in a module", MAX_WORDS));
        }
    }
    let main = emitter.wrap_entry(main);
    emitter.declare_entry(main);
    emitter.w.finish()
}

struct Emitter<'m> {
    module: &'m Module,
    options: Options,
    w: Writer,
    resources: Resources,
    variables: Variables,
    instances: FxHashMap<Instance, Id>,
    pending: Vec<(Id, Instance)>,
    spec_constants: FxHashMap<(u32, Type, Constant), Id>,
    files: FxHashMap<u16, Id>,
}

impl Emitter<'_> {
    fn instance(&mut self, instance: Instance) -> Id {
        *self.instances.entry(instance).or_insert_with_key(|instance| {
            let id = self.w.id();
            self.pending.push((id, instance.clone()));
            id
        })
    }
}
