//! Shaders with several entry points. Each is loaded and checked by itself, picked by `-E`.

use wavecheck_hlsl::Profile;
use wavecheck_ir::{Language, Module};
use wavecheck_spirv::ImportOptions;

use super::{Content, Shader};
use crate::sys::{About, Result, bail};

impl Shader {
    /// The same shader with this entry point.
    pub(crate) fn with_entry(&self, name: &str) -> Self {
        Self { args: [&self.args[..], &["-E".into(), name.into()]].concat(), ..self.clone() }
    }

    /// The entry points of a library, or the one that `-E` names. A library does not need `-E`, so DXC ignores one that
    /// names nothing. Empty for any other shader.
    pub(crate) fn library_entries(&self) -> Result<Vec<String>> {
        let options = self.options()?;
        let is_library = self.language() == Language::Hlsl && options.profile.is_some_and(Profile::is_library);
        let of_spirv = |bytes| wavecheck_spirv::import_all(bytes, ImportOptions::default()).unwrap_or_default();
        // What is wrong with a compiled shader is said when it is loaded.
        let modules = match (&self.content, self.language()) {
            (Content::Text(text), _) if is_library => {
                let mut finder = self.finder();
                wavecheck_hlsl::compile_library(text, &self.path, &options, &mut finder)
                    .map_err(|error| finder.explain(error))?
            }
            (Content::Module(_), _) | (_, Language::Hlsl) => Vec::new(),
            (Content::Text(text), Language::Ir) => wavecheck_ir::parse_all(text).unwrap_or_default(),
            (Content::Text(text), Language::Spirv) => of_spirv(text.as_bytes()),
            (Content::Binary(bytes), Language::Spirv) => of_spirv(bytes),
            _ => self.dxil_text().ok().and_then(|text| wavecheck_dxil::import_all(&text).ok()).unwrap_or_default(),
        };
        let names: Vec<String> = modules.iter().map(|module| module.entry_name().into()).collect();
        Ok(match options.entry.filter(|entry| names.contains(entry)) {
            _ if names.len() < 2 && !is_library => Vec::new(),
            Some(picked) => vec![picked],
            None => names,
        })
    }

    /// The shader with each entry point of a library, or else itself.
    pub(crate) fn split(&self) -> Result<Vec<Self>> {
        let names = self.library_entries()?;
        Ok(if names.is_empty() { vec![self.clone()] } else { names.iter().map(|name| self.with_entry(name)).collect() })
    }

    /// Of a compiled shader's modules, the only one, or the one that `-E` names, or else the first.
    pub(super) fn pick(&self, mut modules: Vec<Module>) -> Result<Module> {
        let wanted = if modules.len() > 1 { self.options()?.entry } else { None };
        match wanted.map(|name| modules.iter().position(|module| module.entry_name() == name).ok_or(name)) {
            Some(Err(name)) => bail!("{}: it has no entry point `{name}`", self.path),
            found => Ok(modules.swap_remove(found.and_then(Result::ok).unwrap_or(0))),
        }
    }

    /// DXIL as one module, with all the functions of a library.
    pub(crate) fn load_whole_dxil(&self) -> Result<Module> {
        Ok(self.naming_itself(wavecheck_dxil::import(&self.dxil_text()?).about(&self.path)?))
    }
}
