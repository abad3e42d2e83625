//! The subjects of a check: our passes, outside compilers and devices.
//!
//! `check`, `fuzz`, `reduce` and `test` know only [`Subject`]. To add one, implement that with a
//! [`Trial`] and a [`Program`](crate::process::Program), and give it a row in [`TOOLS`].

mod dxc;
mod glslang;
mod passes;
mod spirv_opt;
mod spirv_tools;
mod template;
mod vulkan;
#[cfg(feature = "wasm")]
mod wasm;

use std::path::Path;

use serde::{Deserialize, Serialize};
use wavecheck_hlsl::{Options, Profile as Target};
use wavecheck_interp::oracle::Rules;
use wavecheck_ir::{Language, Module};
use wavecheck_smith::Profile;

pub(crate) use dxc::disassemble;
pub use passes::ExtraPasses;
pub(crate) use passes::{OWN, Passes};

use crate::error::{Result, bail};
use crate::process::Limits;
use crate::trial::{Trial, latitude};
use crate::{Case, Outcome, Shader};

/// The name of every subject that is a command template.
pub(crate) const TEMPLATE: &str = "command";

/// What stands for a subject in the findings of `diff`.
pub(crate) const DIFF: &str = "diff";

/// Something that transforms or runs shaders, and may get that wrong.
pub(crate) trait Subject: Send + Sync {
    /// Its name in findings, and for `--against`.
    fn name(&self) -> &str;

    /// The version to record in a finding.
    fn version(&self) -> Option<String>;

    /// What generated HLSL may use.
    fn profile(&self) -> Profile;

    /// Whether it can be given IR, and not only HLSL.
    fn takes_ir(&self) -> bool;

    /// Refuses a list of passes that it cannot run.
    fn accepts(&self, _passes: &[String]) -> Result<()> {
        Ok(())
    }

    /// In a campaign, picks the passes and options of a seed's program, where the user has not.
    fn vary(&self, _case: &mut Case, _seed: u64) {}

    fn check(&self, case: &Case) -> Result<Outcome>;
}

/// Makes a tool's subject, given the path in `--against NAME=PATH` if there was one.
type Open = fn(Option<&Path>, Limits) -> Result<Box<dyn Subject>>;

/// The tools that `--against` knows by name.
const TOOLS: &[(&str, Open)] = &[
    (spirv_tools::NAME, spirv_opt::SpirvOpt::open),
    (glslang::NAME, glslang::Glslang::open),
    (dxc::NAME, dxc::open),
    ("vulkan", vulkan::open),
    #[cfg(feature = "wasm")]
    (wasm::NAME, wasm::open),
];

/// Which subject to check, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// A tool's `NAME`, `NAME=PATH`, or a command template. Without it, the subject is our own passes.
    pub against: Option<String>,
    /// The planted fault to switch on in our passes.
    pub fault: Option<String>,
    /// The most ids that our passes may use.
    pub max_id_bound: Option<u32>,
    /// What one pass or one run of a tool may take.
    pub limits: Limits,
}

impl Setup {
    pub(crate) fn subject(&self, extra: ExtraPasses) -> Result<Box<dyn Subject>> {
        let Some(against) = &self.against else { return Ok(Box::new(Passes::new(self, extra)?)) };
        if self.fault.is_some() {
            bail!("a fault is planted in wavecheck's own passes, so --fault cannot go with --against");
        }
        let (name, path) =
            against.split_once('=').map_or((against.as_str(), None), |(name, path)| (name, Some(Path::new(path))));
        match TOOLS.iter().find(|tool| tool.0 == name) {
            Some((_, open)) => open(path, self.limits),
            None if against.contains('{') => Ok(Box::new(template::Template::new(against, self.limits)?)),
            None => {
                let names: String = TOOLS.iter().map(|tool| format!("{}, ", tool.0)).collect();
                bail!(
                    "--against {against}: expected {names}NAME=PATH, or a command with {{hlsl}} or {{spirv}} and {{out}} in it"
                )
            }
        }
    }
}

/// Loads a shader as the reference for `output`, which a compiler made from it. HLSL that became SPIR-V is read as
/// DXC's `-spirv` means it.
pub(crate) fn load_reference(shader: &Shader, output: Language) -> Result<Module> {
    if output == Language::Spirv { shader.for_spirv().load() } else { shader.load() }
}

/// A shader's options with the entry point and the profile that were inferred for `module` filled in, and those two.
fn spelled_out(shader: &Shader, module: &Module) -> Result<(Options, String, Target)> {
    let (mut options, function) = (shader.options()?, &module.functions[module.entry.function].name);
    let entry = options.entry.get_or_insert_with(|| function.clone()).clone();
    let profile =
        *options.profile.get_or_insert(Target { stage: module.entry.stage, minor: module.target.shader_model.1 });
    Ok((options, entry, profile))
}

/// Says whether `after` refines the case's shader.
pub(crate) fn diff(case: &Case, after: &Shader) -> Result<Outcome> {
    let output = load_reference(after, case.shader.language())?;
    let reference = match after.language() {
        Language::Ir => case.shader.load()?,
        _ => case.shader.load_beside(&output)?,
    };
    let mut trial = Trial::start(case, reference, &[&output], latitude([case.shader.language(), after.language()]))?;
    let name =
        Path::new(&after.path).file_name().map_or_else(|| after.path.as_str().into(), |name| name.to_string_lossy());
    let findings = trial.step(&name, output, Rules::default())?;
    Ok(trial.convict(findings))
}
