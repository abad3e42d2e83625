//! A shader from SPIR-V, and as SPIR-V.

use std::num::ParseIntError;

use wavecheck_ir::{Language, Module, Op, VulkanBinding};
use wavecheck_spirv::{ImportOptions, Spellings};

use super::{Content, Shader};
use crate::sys::{About, Result, bail};

/// No option of DXC's.
const SPELLING: &str = "-fspv-spelling=";

pub(crate) fn bytes_of(words: Vec<u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Shader {
    pub(super) fn import_spirv(&self, bytes: &[u8]) -> Result<Module> {
        // `-E` is DXC's name for the entry point, which another compiler's output need not share.
        let import = |entry| {
            wavecheck_spirv::import_with(
                bytes,
                ImportOptions { entry, path: &self.path, specialization: &self.specialization },
            )
        };
        match self.options()?.entry.as_deref().map(|entry| import(Some(entry))) {
            Some(Ok(module)) => Ok(module),
            _ => import(None).about(&self.path),
        }
    }

    /// The shader as a SPIR-V binary: as it is if it is SPIR-V, and otherwise emitted before any pass.
    pub(crate) fn to_spirv(&self) -> Result<Self> {
        let bytes = match (&self.content, self.language()) {
            (Content::Binary(_), Language::Spirv) => return Ok(self.clone()),
            (Content::Text(text), Language::Spirv) => bytes_of(wavecheck_spirv::assemble(text).about(&self.path)?),
            _ => self.emit_spirv(&self.for_spirv().load()?)?,
        };
        Self::from_bytes(&self.path, bytes)
    }

    /// The same shader as a pipeline specialises it.
    pub(crate) fn specialised(&self, stage: &wavecheck_pipeline::Shader) -> Self {
        let specialization = stage.specialization.iter().map(|constant| (constant.id, constant.bits)).collect();
        Self { specialization, ..self.clone() }
    }

    /// The same shader, with HLSL read as DXC's `-spirv` means it.
    pub(crate) fn for_spirv(&self) -> Self {
        Self { args: [&self.args[..], &["-spirv".into()]].concat(), ..self.clone() }
    }

    /// A module that was loaded from this shader, as a SPIR-V binary under its options.
    pub(crate) fn emit_spirv(&self, module: &Module) -> Result<Vec<u8>> {
        self.emit_spirv_with(module, self.spirv_options()?)
    }

    /// As [`Shader::emit_spirv`], for all the entry points of a library.
    pub(crate) fn emit_library(&self, modules: &[Module]) -> Result<Vec<u8>> {
        let options = self.with_heaps_of(modules, self.spirv_options()?)?;
        wavecheck_spirv::emit_all(&Vec::from_iter(modules), &options).map(bytes_of).about(&self.path)
    }

    pub(crate) fn emit_spirv_with(&self, module: &Module, options: wavecheck_spirv::Options) -> Result<Vec<u8>> {
        let options = self.with_heaps_of(std::slice::from_ref(module), options)?;
        wavecheck_spirv::emit(module, &options).map(bytes_of).about(&self.path)
    }

    /// Binds the descriptor heaps where DXC does, which only the source can tell.
    fn with_heaps_of(&self, modules: &[Module], options: wavecheck_spirv::Options) -> Result<wavecheck_spirv::Options> {
        let mut functions = modules.iter().flat_map(|module| module.functions.values());
        let uses_heap =
            functions.any(|function| function.all_insts().iter().any(|&inst| function[inst].op == Op::HeapHandle));
        let (Content::Text(text), Language::Hlsl, true) = (&self.content, self.language(), uses_heap) else {
            return Ok(options);
        };
        let mut finder = self.finder();
        let heaps = wavecheck_hlsl::heap_bindings(text, &self.path, &self.options()?, &mut finder)
            .map_err(|error| finder.explain(error))?;
        if heaps.resources.zip(heaps.counters).is_some_and(|(resources, counters)| resources.set != counters.set) {
            bail!("{}: a counter heap in another set than the resource heap is not supported", self.path);
        }
        let counter = heaps.counters.map(|counters| counters.binding);
        let resources = heaps.resources.map(|resources| VulkanBinding { counter, ..resources });
        Ok(wavecheck_spirv::Options { heaps: [resources, heaps.samplers], ..options })
    }

    pub(crate) fn spirv_options(&self) -> Result<wavecheck_spirv::Options> {
        let options = self.options()?;
        let heap = |name| {
            let binding = |values: &[String]| {
                Ok(VulkanBinding { binding: values[0].parse()?, set: values[1].parse()?, counter: None })
            };
            options.values(name).last().map(binding).transpose().map_err(|error: ParseIntError| error).about(name)
        };
        let target = options.values("fspv-target-env=").last().map(|values| values[0].parse());
        Ok(wavecheck_spirv::Options {
            target: target.transpose().about("-fspv-target-env")?.unwrap_or_default(),
            debug_lines: options.has("Zi") || options.has("fspv-debug="),
            heaps: [heap("fvk-bind-resource-heap")?, heap("fvk-bind-sampler-heap")?],
            spellings: self.spellings()?,
            ..Default::default()
        })
    }

    /// The other spellings that its SPIR-V is to be written in.
    pub(crate) fn spellings(&self) -> Result<Spellings> {
        let lists = self.args.iter().filter_map(|arg| arg.strip_prefix(SPELLING));
        lists.map(|list| list.parse::<Spellings>().about(SPELLING.trim_end_matches('='))).collect()
    }

    pub(crate) fn set_spellings(&mut self, spellings: Spellings) {
        self.args.retain(|arg| !arg.starts_with(SPELLING));
        self.args.extend((!spellings.is_empty()).then(|| format!("{SPELLING}{spellings}")));
    }
}
