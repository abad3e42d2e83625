//! The subjects of a check: our passes, outside compilers and devices.
//!
//! `check`, `fuzz`, `reduce` and `test` know only [`Subject`]. To add one, implement that with a
//! [`Trial`] and a [`Program`](crate::sys::Program), and give it a row in [`TOOLS`]. A compiler that is judged as a whole
//! needs only a [`Preset`].

mod build;
mod chain;
mod command;
pub(crate) mod constants;
mod dxc;
mod glslang;
mod lines;
mod options;
mod output;
mod parts;
mod passes;
mod pictures;
mod purpose;
mod spirv_opt;
mod spirv_tools;
mod template;
mod translation;
mod trial;
mod validators;
mod vulkan;
#[cfg(feature = "wasm")]
mod wasm;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wavecheck_ir::{Language, Module};
use wavecheck_oracle::Rules;
use wavecheck_smith::Profile;
use wavecheck_spirv::Spellings;

pub(crate) use build::Build;
pub(crate) use parts::Parts;
pub(crate) use passes::{OWN, Passes};
pub(crate) use purpose::Purpose;
pub(crate) use trial::{Trial, USUAL_TIME, first_pipeline, latitude};

use self::command::{Command, Origin};
use crate::finding::Outcome;
use crate::input::{Case, ExtraPasses, Preset, Setup, Shader, TEMPLATE, project};
use crate::sys::{Limits, Result, bail, files, platform};

/// Something that transforms or runs shaders, and may get that wrong.
pub(crate) trait Subject: Send + Sync {
    /// Its name in findings, and for `--against`.
    fn name(&self) -> &str;

    /// The version to record in a finding.
    fn version(&self) -> Option<String>;

    /// The files whose contents decide what it does: its programs, scripts and libraries.
    fn files(&self) -> Vec<PathBuf> {
        platform::own_executable().into_iter().collect()
    }

    /// What generated HLSL may use.
    fn profile(&self) -> Profile;

    /// The ways in which a campaign may vary the SPIR-V that is written for it.
    fn spellings(&self) -> Spellings {
        Spellings::default()
    }

    /// What a generated program must not use, where no feature stands for it.
    fn barred_uses(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// Whether it is given SPIR-V.
    fn takes_spirv(&self) -> bool {
        false
    }

    /// The SPIR-V that it makes of HLSL, optimised as little as it can, or why there is none.
    fn produce(&self, _case: &Case) -> Result<Result<Shader, String>> {
        bail!("{} makes no SPIR-V from HLSL", self.name())
    }

    /// Whether it can be given IR, and not only HLSL.
    fn takes_ir(&self) -> bool;

    /// Whether it can honour one of DXC's options, given with its values.
    fn takes_option(&self, _words: &[String]) -> bool {
        true
    }

    /// Refuses a list of passes that it cannot run.
    fn accepts(&self, _passes: &[String]) -> Result<()> {
        Ok(())
    }

    /// In a campaign, picks the passes and options of a seed's program, where the user has not.
    fn vary(&self, _case: &mut Case, _seed: u64) {}

    /// `time` is how long the model may take over one comparison of the shader, with all its passes.
    fn check(&self, case: &Case, time: Duration) -> Result<Outcome>;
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

/// The subject that `setup` names.
pub(crate) fn open(setup: &Setup, extra: ExtraPasses) -> Result<Box<dyn Subject>> {
    let Some(against) = &setup.against else { return Ok(Box::new(Passes::new(setup, extra)?)) };
    if setup.fault.is_some() {
        bail!("a fault is planted in wavecheck's own passes, so --fault cannot go with --against");
    }
    if let Some((producer, tool)) = chain::split(against) {
        let open = |against: &str| open(&Setup { against: Some(against.into()), ..setup.clone() }, extra);
        return chain::Chain::open(open(producer)?, open(tool)?);
    }
    let (name, path) =
        against.split_once('=').map_or((against.as_str(), None), |(name, path)| (name, Some(Path::new(path))));
    let (limits, is_template) = (setup.limits, against.contains('{'));
    if let Some(file) = path.filter(|path| !is_template && files::has_extension(path, &["toml"])) {
        let Some(preset) = project::presets(file)?.remove(name) else {
            bail!("--against {name}: {} has no [preset.{name}], and {}", file.display(), expected());
        };
        if is_built_in(name) {
            bail!("{}: `{name}` is a built-in tool; give the preset another name", file.display());
        }
        return Command::open(name, preset, Origin::File(file), limits);
    }
    match (TOOLS.iter().find(|tool| tool.0 == name), Preset::built_in().get(name)) {
        (Some((_, open)), _) => open(path, limits),
        (_, Some(preset)) => Command::open(name, preset.clone(), Origin::BuiltIn(path), limits),
        _ if is_template => Command::open(TEMPLATE, Preset::of_command(against), Origin::Template, limits),
        _ => bail!("--against {against}: {}", expected()),
    }
}

fn built_in() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.0).chain(Preset::built_in().keys().map(String::as_str))
}

fn is_built_in(name: &str) -> bool {
    [OWN, TEMPLATE].contains(&name) || built_in().any(|known| known == name)
}

fn expected() -> String {
    let names: String = built_in().map(|name| format!("{name}, ")).collect();
    format!(
        "expected {names}NAME=PATH, COMPILER+TOOL, a command with {{hlsl}} or {{spirv}} and {{out}} in it, or a preset of your own, \
         which only the command line can name"
    )
}

/// What a user means by `--against TOOL`: a name that is not built in is that of a preset in the nearest
/// `wavecheck.toml`. Nothing but the command line goes through here, so no file can have a preset run.
pub(crate) fn as_typed(tool: &str) -> String {
    if let Some((producer, tool)) = chain::split(tool) {
        return format!("{producer}{}{}", crate::input::LINK, as_typed(tool));
    }
    let is_own_preset = !tool.contains(['=', '{']) && !is_built_in(tool);
    match is_own_preset.then(project::nearest_file).flatten() {
        Some(file) => format!("{tool}={}", file.display()),
        None => tool.into(),
    }
}

/// Loads a shader as the reference for `output`, which a compiler made from it. HLSL that became SPIR-V is read as
/// DXC's `-spirv` means it.
pub(crate) fn load_reference(shader: &Shader, output: Language) -> Result<Module> {
    if output == Language::Spirv { shader.for_spirv().load() } else { shader.load() }
}

/// Says whether `after` refines the case's shader.
pub(crate) fn diff(case: &Case, after: &Shader, time: Duration) -> Result<Outcome> {
    let mut output = load_reference(after, case.shader.language())?;
    let reference = match after.language() {
        Language::Ir => case.shader.load()?,
        _ => case.shader.load_beside(&output)?,
    };
    wavecheck_oracle::match_by_location(&reference, &mut output);
    let mut trial =
        Trial::start(case, time, reference, &[&output], latitude([case.shader.language(), after.language()]))?;
    let name =
        Path::new(&after.path).file_name().map_or_else(|| after.path.as_str().into(), |name| name.to_string_lossy());
    let findings = trial.step(&name, output, Rules::default())?;
    Ok(trial.convict(findings))
}
