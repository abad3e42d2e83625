//! A shader in any of the languages that wavecheck reads, and how it becomes IR.

mod bindings;
mod container;
mod includes;
mod library;
mod spirv;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wavecheck_hlsl::{EntryPoint, Includes, Options, Profile};
use wavecheck_ir::{Binding, Language, Loc, Module, ShaderFlags};

pub(crate) use self::container::find_dxc;
use self::includes::Finder;
pub(crate) use self::spirv::bytes_of;
use crate::input::Place;
use crate::sys::{About, Error, Result, bail, files};

/// The extensions of the files that `check` takes from a folder.
pub(crate) const EXTENSIONS: [&str; 8] = ["hlsl", "fx", "compute", "wir", "spv", "spvasm", "ll", "dxil"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Content {
    Text(String),
    Binary(#[serde(with = "hex")] Vec<u8>),
    /// Made in this process, and not printed unless it has to be.
    #[serde(skip)]
    Module(Arc<Module>),
}

/// Where an `#include` may look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reach {
    #[default]
    Disk,
    /// Only in the other parts of its file, as for a finding, which may have come from anyone.
    OwnFile,
}

/// HLSL, IR, SPIR-V or DXIL, with the options to read it by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shader {
    /// Its name in messages. `#include`s are looked for beside it.
    pub path: String,
    /// DXC's options.
    pub args: Vec<String>,
    pub(crate) content: Content,
    /// Paths and texts that an `#include` finds before it looks on disk.
    pub(crate) includes: Vec<(String, String)>,
    #[serde(default)]
    pub(crate) reach: Reach,
    /// The ids and bits of a pipeline's specialisation constants, which may size an array or a group in SPIR-V.
    #[serde(default)]
    pub(crate) specialization: Vec<(u32, u64)>,
}

/// Reads words that must all be DXC's options.
pub(crate) fn parse_options(args: &[String]) -> Result<Options> {
    let (options, rest) = Options::parse(args).map_err(Error::new)?;
    match rest.first() {
        Some(word) => bail!("`{word}` is not one of DXC's options"),
        None => Ok(options),
    }
}

fn language_of(text: &str) -> Language {
    if wavecheck_ir::is_ir_text(text) {
        Language::Ir
    } else if wavecheck_spirv::is_spirv(text.as_bytes()) {
        Language::Spirv
    } else if wavecheck_dxil::is_text(text) {
        Language::Dxil
    } else {
        Language::Hlsl
    }
}

impl Shader {
    /// Reads a file, in any encoding that editors save.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&path.as_ref().to_string_lossy(), files::read(path.as_ref())?)
    }

    /// A shader from the contents of a file.
    pub fn from_bytes(path: &str, bytes: Vec<u8>) -> Result<Self> {
        let magic = &bytes[..bytes.len().min(4)];
        if wavecheck_spirv::is_spirv(magic) || wavecheck_dxil::is_container(magic) {
            return Ok(Self::new(path, Content::Binary(bytes), Vec::new()));
        }
        let text = files::decode(&bytes);
        if let Some(at) = text.trim_end_matches(['\0', '\n']).find('\0') {
            let line = text[..at].matches('\n').count() + 1;
            bail!("{path}:{line}: a zero byte; this is not SPIR-V, DXIL, UTF-8, or UTF-16 with a byte-order mark");
        }
        Ok(Self::from_text(path, text.trim_end_matches('\0'), Vec::new()))
    }

    /// A shader from text and DXC's options.
    pub fn from_text(path: &str, text: impl Into<String>, args: Vec<String>) -> Self {
        Self::new(path, Content::Text(text.into()), args)
    }

    /// A shader that is IR already.
    pub fn from_module(path: &str, module: Module) -> Self {
        Self::new(path, Content::Module(Arc::new(module)), Vec::new())
    }

    fn new(path: &str, content: Content, args: Vec<String>) -> Self {
        Self { path: path.into(), args, content, includes: Vec::new(), reach: Reach::Disk, specialization: Vec::new() }
    }

    /// Another text in this shader's place.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self { reach: self.reach, ..Self::from_text(&self.path, text, self.args.clone()) }
    }

    /// Its text, unless it is binary or a module.
    pub fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    /// The bytes of a binary shader.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        if let Content::Binary(bytes) = self.content { bytes } else { Vec::new() }
    }

    /// What it is written in, told by its content.
    pub fn language(&self) -> Language {
        match &self.content {
            Content::Text(text) => language_of(text),
            Content::Binary(bytes) if wavecheck_spirv::is_spirv(bytes) => Language::Spirv,
            Content::Binary(_) => Language::Dxil,
            Content::Module(_) => Language::Ir,
        }
    }

    pub(crate) fn extension(&self) -> &'static str {
        match (self.language(), self.text().is_some()) {
            (Language::Hlsl, _) => "hlsl",
            (Language::Ir, _) => "wir",
            (Language::Spirv, true) => "spvasm",
            (Language::Spirv, false) => "spv",
            (Language::Dxil, true) => "ll",
            (Language::Dxil, false) => "dxil",
        }
    }

    pub(crate) fn options(&self) -> Result<Options> {
        parse_options(&self.args).about(&self.path)
    }

    /// The shader as verified IR, before any pass.
    pub fn load(&self) -> Result<Module> {
        self.load_with(|| self.options())
    }

    /// The shader as the reference for what a compiler made from it.
    pub(crate) fn load_beside(&self, output: &Module) -> Result<Module> {
        let mut module = self.load_with(|| self.options_behind(output))?;
        if self.language() == Language::Hlsl {
            bindings::follow(&mut module, output);
        }
        Ok(module)
    }

    /// Its options, and those that show in what a compiler made from it.
    fn options_behind(&self, output: &Module) -> Result<Options> {
        let (mut options, name) = (self.options()?, &output.functions[output.entry.function].name);
        let is_entry_point =
            || self.entry_points().ok().flatten().unwrap_or_default().iter().any(|it| it.name == *name);
        if options.entry.is_none() && name != "main" && is_entry_point() {
            options.entry = Some(name.clone());
        }
        options.spirv |= output.target.language == Language::Spirv;
        if output.target.language == Language::Dxil {
            options.profile.get_or_insert(Profile { stage: output.entry.stage, minor: output.target.shader_model.1 });
            options.for_dxil = true;
            options.native_16bit |= output.target.options.contains(ShaderFlags::NATIVE_LOW_PRECISION);
            // DXC hands out free registers after it has dropped unused resources, so its choice is followed.
            let chosen = output.resources.values().filter_map(|resource| match resource.binding {
                Binding::Descriptor { register, .. } => Some((resource.name.clone(), register?)),
                _ => None,
            });
            options.chosen_registers = chosen.collect();
        }
        Ok(options)
    }

    /// `hlsl_options` is called only for HLSL.
    fn load_with(&self, hlsl_options: impl FnOnce() -> Result<Options>) -> Result<Module> {
        let mut module = match (&self.content, self.language()) {
            (Content::Module(module), _) => Module::clone(module),
            (Content::Text(text), Language::Hlsl) => {
                let mut finder = self.finder();
                wavecheck_hlsl::compile(text, &self.path, &hlsl_options()?, &mut finder)
                    .map_err(|error| finder.explain(error))?
            }
            (Content::Text(text), Language::Ir) => self.pick(wavecheck_ir::parse_all(text).about(&self.path)?)?,
            (Content::Text(text), Language::Spirv) => self.import_spirv(text.as_bytes())?,
            (Content::Binary(bytes), Language::Spirv) => self.import_spirv(bytes)?,
            _ => self.naming_itself(self.pick(wavecheck_dxil::import_all(&self.dxil_text()?).about(&self.path)?)?),
        };
        if let Err(error) = wavecheck_ir::verify(&module) {
            return Err(match self.language() {
                Language::Hlsl => Error::internal(format!("lowered {} to invalid IR: {error}", self.path)),
                _ => Error::new(format!("{}: invalid module: {error}", self.path)),
            });
        }
        module.number_origins();
        Ok(module)
    }

    fn dxil_text(&self) -> Result<Cow<'_, str>> {
        match self.binary() {
            Some(bytes) => container::disassemble(bytes).about(&self.path).map(Cow::Owned),
            None => Ok(self.text().unwrap_or_default().into()),
        }
    }

    /// The first file of imported DXIL is its own text.
    fn naming_itself(&self, mut module: Module) -> Module {
        module.files.iter_mut().take(1).for_each(|own| own.clone_from(&self.path));
        module
    }

    fn hlsl(&self) -> Option<&str> {
        self.text().filter(|_| self.language() == Language::Hlsl)
    }

    /// The functions of an HLSL file that look like entry points; `None` in any other language.
    pub(crate) fn entry_points(&self) -> Result<Option<Vec<EntryPoint>>> {
        let Some(text) = self.hlsl() else { return Ok(None) };
        let mut finder = self.finder();
        let found = wavecheck_hlsl::entry_points(text, &self.path, &self.options()?, &mut finder);
        found.map(Some).map_err(|error| finder.explain(error))
    }

    /// The same shader in a form that can be sent to another process.
    pub(crate) fn in_text_form(&self) -> Self {
        match &self.content {
            Content::Module(module) => Self::from_text(&self.path, module.to_string(), self.args.clone()),
            _ => self.clone(),
        }
    }

    /// HLSL with its `#include`s and `-D`s worked in, and whether there were any of the former.
    pub(crate) fn preprocessed(&self) -> Option<(Self, bool)> {
        let (mut options, mut finder) = (self.options().ok()?, self.finder());
        let text = wavecheck_hlsl::preprocess(self.hlsl()?, &self.path, &options, &mut finder).ok()?;
        options.include_dirs.clear();
        options.defines.clear();
        Some((Self { args: options.to_args(), ..self.with_text(text) }, finder.used))
    }

    /// The same shader in a form that needs no other file.
    pub(crate) fn standalone(&self) -> Self {
        match self.text().filter(|text| includes::are_mentioned(text)).and_then(|_| self.preprocessed()) {
            // Another compiler may take a branch of an `#if` that we do not.
            Some((whole, used)) if used || self.reach == Reach::OwnFile => whole,
            _ => self.in_text_form(),
        }
    }

    /// Its bytes, if it is binary.
    pub(crate) fn binary(&self) -> Option<&[u8]> {
        if let Content::Binary(bytes) = &self.content { Some(bytes) } else { None }
    }

    /// The name of the file that a tool is given.
    pub(crate) fn name_for_tools(&self) -> String {
        format!("shader.{}", self.extension())
    }

    /// Writes the shader, in a form that needs no other file, into a tool's folder.
    pub(crate) fn write_into(&self, folder: &Path) -> Result<PathBuf> {
        let path = folder.join(self.name_for_tools());
        let shader = self.standalone();
        if self.reach == Reach::OwnFile && shader.hlsl().is_some_and(includes::has_directive) {
            bail!("{}: its macros spell out an `#include`, and a finding may read no other file", self.path);
        }
        let bytes =
            if let Content::Binary(bytes) = &shader.content { bytes } else { shader.text().unwrap_or("").as_bytes() };
        std::fs::write(&path, bytes).about(path.display()).map(|()| path)
    }

    /// Where `loc` of a module that was loaded from this shader is.
    pub(crate) fn place(&self, module: &Module, loc: Loc) -> Option<Place> {
        let file = module.files.get(usize::from(loc.file)).filter(|_| loc.line > 0)?;
        let source = self.source(file);
        let text = source.and_then(|source| source.lines().nth(loc.line as usize - 1).map(Into::into));
        let (file, line) = module.named_line(loc)?;
        Some(Place { file: file.into(), line, column: loc.column.into(), text: text.unwrap_or_default() })
    }

    /// The text of one of the files that a module which was loaded from this shader names.
    pub(crate) fn source(&self, file: &str) -> Option<String> {
        // Only HLSL has its named files opened: an imported module's debug information could name any file.
        match self.text() {
            Some(text) if file == self.path => Some(text.to_owned()),
            _ => self.hlsl().and_then(|_| self.finder().read(file)).map(|file| file.text),
        }
    }

    /// Whether some compiler might read another file for it.
    pub(crate) fn may_include(&self) -> bool {
        self.hlsl().is_some_and(includes::has_directive)
    }

    fn finder(&self) -> Finder<'_> {
        Finder { embedded: &self.includes, reach: self.reach, used: false, refused: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn languages_are_told_by_content() {
        let cases = [
            ("// wir 1\n#define N 4\nvoid main() {}", Language::Hlsl),
            ("OpaqueThing t;", Language::Hlsl),
            ("// A test.\nwir 1\n", Language::Ir),
            ("; SPIR-V\n; Version: 1.6", Language::Spirv),
            ("\n   OpCapability Shader", Language::Spirv),
            (";\n; Input signature:\ntarget datalayout = \"e\"", Language::Dxil),
            ("%dx.types.Handle = type { i8* }", Language::Dxil),
        ];
        for (text, language) in cases {
            assert_eq!(language_of(text), language, "{text}");
        }
    }
}
