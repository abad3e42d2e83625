//! Which of a shader's options an outside tool is given.
//!
//! They may come from someone else's finding or `wavecheck.toml`, so they must not make the tool write or read a file.

use wavecheck_hlsl::{Options, Profile};
use wavecheck_ir::Module;

use crate::input::Shader;
use crate::sys::{Result, bail};

/// The options with values that are passed on. A switch has no room for a path, so every known one is.
const HARMLESS: &str = "auto-binding-space rootsig-define default-linkage exports encoding precise-output opt-disable \
    opt-enable opt-select memdep-block-scan-limit ignore-semdef override-semdef force-rootsig-ver force_rootsig_ver W \
    fspv-max-id fvk-b-shift fvk-t-shift fvk-s-shift fvk-u-shift fvk-bind-globals fvk-bind-resource-heap \
    fvk-bind-sampler-heap fvk-bind-counter-heap fvk-bind-register vkbr fspv-target-env= fspv-extension= fspv-debug= \
    fspv-entrypoint-name= fvk-stage-io-order= Oconfig= fdiagnostics-format= ferror-limit= flimited-precision=";

/// The options that only ask for more files. They change no code, so they are left out.
const OUTPUTS: &str = "Fc Fd Fe Fh Fre Frs Fsh Vn";

/// A shader's options as a tool may have them, with the entry point and the profile spelt out.
pub(super) struct ToolOptions {
    pub options: Options,
    pub entry: String,
    pub profile: Profile,
}

impl ToolOptions {
    /// `module` was loaded from `shader`, and supplies what its options leave to be inferred.
    pub fn of(shader: &Shader, module: &Module) -> Result<Self> {
        let mut options = shader.options()?;
        let entry = options.entry.get_or_insert_with(|| module.functions[module.entry.function].name.clone()).clone();
        let profile = Profile { stage: module.entry.stage, minor: module.target.shader_model.1 };
        let profile = *options.profile.get_or_insert(profile);
        options.output = None;
        options.others.retain(|(name, _)| !is_among(OUTPUTS, name));
        if let Some(option) = first_doubtful(&options) {
            bail!(
                "{}: `{option}` could name a file or be taken for another option, so no tool is given it",
                shader.path
            );
        }
        Ok(Self { options, entry, profile })
    }
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

/// Whether a program would take the word for an option, or for a file of options.
fn is_like_an_option(word: &str) -> bool {
    word.starts_with(['-', '@'])
}

fn first_doubtful(options: &Options) -> Option<String> {
    let is_like_a_path = |word: &str| word.contains(['/', '\\']) || word.starts_with('.');
    let is_doubtful = |word: &str| is_like_an_option(word) || is_like_a_path(word);
    for (name, values) in options.others.iter().filter(|(_, values)| !values.is_empty()) {
        let is_bad = |value: &String| if name.ends_with('=') { is_like_a_path(value) } else { is_doubtful(value) };
        if !is_among(HARMLESS, name) || values.iter().any(is_bad) {
            return Some(format!("-{name} {}", values.join(" ")));
        }
    }
    let entries = options.entry.iter().filter(|name| is_doubtful(name)).map(|name| format!("-E {name}"));
    let macros = options.defines.iter().filter(|(name, _)| is_doubtful(name)).map(|(name, _)| format!("-D {name}"));
    let folders = options.include_dirs.iter().filter(|path| is_like_an_option(path)).map(|path| format!("-I {path}"));
    entries.chain(macros).chain(folders).next()
}
