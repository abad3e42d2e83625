//! Shader flags: the optional features that a module needs, by DXC's rules, and the `shader-flags` pass.
//!
//! Flags are collected for each function, merged over the call graph, joined by those of the signatures and the
//! resources, and adjusted for the entry's stage and the validator's version.
//!
//! Legality: the pass changes no code, and declares exactly what the code needs.

mod code;
mod declarations;
#[cfg(test)]
mod tests;
mod words;

use wavecheck_ir::{Language, Loc, Module, ShaderFlags, Stage, Version};

use crate::{Context, Fault, PassError};

/// Why a shader needs a flag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The one flag.
    pub flag: ShaderFlags,
    /// Line 0 for an option.
    pub loc: Loc,
    /// The op, declaration or option, in a few words.
    pub what: String,
}

/// What a shader asks of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The module's raw flags.
    pub flags: ShaderFlags,
    /// The first cause of each of `flags`, in the order of their bits.
    pub causes: Vec<Cause>,
    /// The flags that DXC records for the entry's function but not for the module.
    pub function_flags: ShaderFlags,
    /// The lowest shader model that has the entry's stage, attributes and flags.
    pub minimum_shader_model: Version,
}

impl Needs {
    /// What a library with both entry points needs.
    pub fn joined(mut self, other: Self) -> Self {
        self.causes.extend(other.causes.into_iter().filter(|cause| !self.flags.contains(cause.flag)));
        self.causes.sort_by_key(|cause| cause.flag.bits());
        self.flags |= other.flags;
        self.function_flags |= other.function_flags;
        self.minimum_shader_model = self.minimum_shader_model.max(other.minimum_shader_model);
        self
    }
}

/// Works out the flags of a module as it stands. DXC's are those of the code that its optimiser leaves.
pub fn analyse(module: &Module) -> Needs {
    analyse_with(module, None)
}

pub(crate) const PASS: &str = "shader-flags";

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    let flags = Some(analyse_with(module, context.fault).flags);
    Ok(std::mem::replace(&mut module.declared_flags, flags) != flags)
}

const FUNCTION_FLAGS: ShaderFlags = ShaderFlags::USES_DERIVATIVES.union(ShaderFlags::REQUIRES_GROUP);

/// The first validator that knows each of these flags.
const INTRODUCED: &[(ShaderFlags, Version)] =
    &[(FUNCTION_FLAGS, Version(1, 8)), (ShaderFlags::SAMPLER_FEEDBACK, Version(1, 9))];

/// The last validator that knows WaveMMA.
const LAST_WITH_WAVE_MMA: Version = Version(1, 8);

fn analyse_with(module: &Module, fault: Option<Fault>) -> Needs {
    let mut found = Collector::new(module, fault);
    found.add(module.target.options, Loc::default(), || "an option or attribute".into());
    // Only code that the entry can reach counts, so the union over these is the merge over the call graph.
    for id in module.reachable_functions() {
        found.function(&module.functions[id]);
    }
    found.signatures();
    found.resources();

    let Collector { mut causes, .. } = found;
    if matches!(module.entry.stage, Stage::Mesh | Stage::Amplification) {
        let derivative = causes.iter().find(|cause| cause.flag == ShaderFlags::USES_DERIVATIVES).cloned();
        causes.extend(derivative.map(|cause| Cause { flag: ShaderFlags::MESH_DERIVATIVES, ..cause }));
    }
    let validator = module.target.validator;
    let mut unknown: ShaderFlags = INTRODUCED.iter().filter(|row| validator < row.1).map(|row| row.0).collect();
    unknown.set(ShaderFlags::WAVE_MMA, validator > LAST_WITH_WAVE_MMA);
    let all = causes.iter().map(|cause| cause.flag).collect::<ShaderFlags>() - unknown;
    let flags = all - FUNCTION_FLAGS;
    causes.retain(|cause| flags.contains(cause.flag));
    causes.sort_by_key(|cause| cause.flag.bits());
    let minimum_shader_model = words::minimum_shader_model(module, all);
    Needs { flags, causes, function_flags: all & FUNCTION_FLAGS, minimum_shader_model }
}

struct Collector<'m> {
    module: &'m Module,
    fault: Option<Fault>,
    flags: ShaderFlags,
    causes: Vec<Cause>,
    /// The first use of each resource and global. DXIL's tables list only what counts, used or not.
    resource_uses: Vec<Option<Loc>>,
    global_uses: Vec<Option<Loc>>,
}

impl<'m> Collector<'m> {
    fn new(module: &'m Module, fault: Option<Fault>) -> Self {
        let (resource_uses, global_uses) = (vec![None; module.resources.len()], vec![None; module.globals.len()]);
        Self { module, fault, flags: ShaderFlags::empty(), causes: Vec::new(), resource_uses, global_uses }
    }

    fn add(&mut self, flags: ShaderFlags, loc: Loc, what: impl Fn() -> String) {
        if !self.flags.contains(flags) {
            self.causes.extend((flags - self.flags).iter().map(|flag| Cause { flag, loc, what: what() }));
            self.flags |= flags;
        }
    }

    /// Whether the validator is 1.`minor` or later.
    fn validator_from(&self, minor: u8) -> bool {
        self.module.target.validator >= Version(1, minor)
    }

    fn is_dxil(&self) -> bool {
        self.module.target.language == Language::Dxil
    }
}
