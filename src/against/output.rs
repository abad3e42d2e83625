//! Reads what an outside compiler wrote, and tells broken output from output that wavecheck does not support.

use wavecheck_ir::{Language, Module};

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

/// The language of `tool`'s output, and its module.
pub(super) fn read(tool: &str, bytes: Vec<u8>) -> Result<(Language, Module), Unread> {
    let not_a_module = || Unread::Broken("its output is not SPIR-V, DXIL or a shader".into());
    let shader = Shader::from_bytes(&format!("the output of {tool}"), bytes).map_err(|_| not_a_module())?;
    let language = shader.language();
    let explain = |error| match (language, shader.text(), shader.binary()) {
        (Language::Spirv, text, binary) => {
            wavecheck_spirv::damage(binary.or(text.map(str::as_bytes)).unwrap_or_default())
                .map_or(Unread::Other(error), |damage| {
                    Unread::Broken(format!("its output is damaged: {}", damage.message))
                })
        }
        (Language::Dxil, Some(text), _) if is_cut_short(text) => Unread::Broken("its output is cut short".into()),
        // Whatever is no other language is taken for HLSL.
        (Language::Hlsl, Some(text), _) if !text.contains('{') => not_a_module(),
        _ => Unread::Other(error),
    };
    shader.load().map(|module| (language, module)).map_err(explain)
}

/// DXIL text ends with its metadata, whose every line closes its brace.
fn is_cut_short(dxil: &str) -> bool {
    let mut lines = dxil.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.starts_with(';'));
    !lines.next_back().is_some_and(|last| last.starts_with('!') && last.ends_with(['}', ')']))
}
