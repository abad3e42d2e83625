//! Reads what an outside compiler wrote, and tells broken output from output that wavecheck does not support.

use wavecheck_ir::{Language, Module};
use wavecheck_spirv::Options;

use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, Shader};
use crate::sys::{Error, Result, clipped};

/// Why a compiler's output gave no module.
pub(super) enum Unread {
    /// No valid module looks like this.
    Broken(String),
    Other(Error),
}

impl Unread {
    /// The outcome of the check in which `pass` wrote it.
    pub fn outcome(self, pass: &str, case: &Case) -> Result<Outcome> {
        match self {
            Self::Broken(how) => Ok(Outcome::only(Finding::new(Kind::Invalid, pass, clipped(&how)), case.standalone())),
            Self::Other(error) if error.is_about_input() => Ok(Outcome::unjudged(clipped(&error.to_string()))),
            Self::Other(error) => Err(error),
        }
    }
}

/// The module in `tool`'s output.
pub(super) fn read(tool: &str, bytes: Vec<u8>) -> Result<Module, Unread> {
    load(&shader(tool, bytes)?)
}

fn not_a_module() -> Unread {
    Unread::Broken("its output is not SPIR-V, DXIL or a shader".into())
}

pub(super) fn shader(tool: &str, bytes: Vec<u8>) -> Result<Shader, Unread> {
    Shader::from_bytes(&format!("the output of {tool}"), bytes).map_err(|_| not_a_module())
}

pub(super) fn load(shader: &Shader) -> Result<Module, Unread> {
    let explain = |error| match (shader.language(), shader.text(), shader.binary()) {
        (Language::Spirv, text, binary) => {
            wavecheck_spirv::damage(binary.or(text.map(str::as_bytes)).unwrap_or_default())
                .map_or(Unread::Other(error), |damage| {
                    Unread::Broken(format!("its output is damaged: {}", damage.message))
                })
        }
        (Language::Dxil, Some(text), _) if is_cut_short(text) => Unread::Broken("its output is cut short".into()),
        // Whatever is no other language is taken for HLSL.
        (Language::Hlsl, Some(text), _) if !text.contains('{') => not_a_module(),
        (Language::Hlsl, Some(text), _) if text.matches('{').count() > text.matches('}').count() => {
            Unread::Broken("its output is cut short".into())
        }
        _ => Unread::Other(error),
    };
    shader.load().map_err(explain)
}

/// The SPIR-V that a tool is given for a module from `shader`, and what that means.
pub(super) fn emitted(shader: &Shader, module: &Module, options: Options) -> Result<(Vec<u8>, Module)> {
    // The lines say where a finding is in the source, but would only clutter a report upstream.
    let with_lines = shader.emit_spirv_with(module, Options { debug_lines: true, ..options })?;
    let meaning = Shader::from_bytes(&shader.path, with_lines).and_then(|emitted| emitted.load());
    let meaning = meaning.map_err(|error| Error::internal(format!("cannot read its own SPIR-V: {error}")))?;
    Ok((shader.emit_spirv_with(module, options)?, meaning))
}

/// DXIL text ends with its metadata, whose every line closes its brace.
fn is_cut_short(dxil: &str) -> bool {
    let mut lines = dxil.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with(';'));
    !lines.next_back().is_some_and(|last| last.starts_with('!') && last.ends_with(['}', ')']))
}
