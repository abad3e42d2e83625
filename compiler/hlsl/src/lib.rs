//! wavecheck's HLSL front end: source text in, an IR module out.
//!
//! | Module | Job |
//! |---|---|
//! | `lex`, `preprocess` | text to tokens, with directives carried out |
//! | `parse` | tokens to the syntax tree of `ast` |
//! | `check` | names, types, overloads and templates, giving the tree of `hir` |
//! | `lower` | what the entry point reaches, to IR |
//! | `intrinsics` | the tables of built-in functions and methods, read by the last two |
//!
//! Where DXC's two back ends differ, the result means what its DXIL does, or with `-spirv` what its SPIR-V does.
//! The crate reads no files: the caller supplies them through [`Includes`].
//!
//! ```
//! use wavecheck_hlsl::{NoIncludes, Options, compile};
//!
//! let source = "RWBuffer<uint> squares;
//!     [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { squares[i] = i * i; }";
//! let module = compile(source, "squares.hlsl", &Options::default(), &mut NoIncludes)?;
//! assert_eq!(module.entry.threads, [8, 1, 1]);
//! # Ok::<(), wavecheck_hlsl::Error>(())
//! ```

mod ast;
mod check;
mod error;
mod hir;
mod intrinsics;
mod lex;
pub mod limits;
mod lower;
mod options;
mod parse;
mod preprocess;
mod types;
mod value;

use bumpalo::Bump;
use wavecheck_ir::{Loc, Module, Renumbering, Stage, VulkanBinding};

pub use error::{Error, ErrorKind};
use error::{File, Res};
use lex::Token;
pub use options::{Denorm, OptionError, Options, Profile, Version};

/// A file that `#include` found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Its real name, which errors show and further includes are relative to.
    pub path: String,
    /// Its decoded text.
    pub text: String,
}

/// Reads included files for the compiler.
pub trait Includes {
    /// The file at `path`, if there is one. Each place where an `#include` might be is asked for in turn, with `/`
    /// between folders.
    fn read(&mut self, path: &str) -> Option<SourceFile>;
}

/// For a shader that is complete in itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn read(&mut self, _: &str) -> Option<SourceFile> {
        None
    }
}

/// A function that can be compiled as a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// Its name, for `-E`.
    pub name: String,
    /// The stage that its attributes or semantics show.
    pub stage: Stage,
}

/// Preprocesses a source and hands its tokens and files to `rest`.
fn with_tokens<T>(
    source: &str,
    path: &str,
    options: &Options,
    includes: &mut dyn Includes,
    rest: impl for<'a> FnOnce(&'a Bump, &[Token<'a>], &[File<'a>], &'a Options) -> Res<T>,
) -> Result<T, Error> {
    let arena = Bump::with_capacity(source.len().min(1 << 16) * 64);
    let mut files = vec![File::new(path, source.trim_start_matches('\u{feff}'))];
    let result = preprocess::run(&arena, &mut files, options, includes)
        .and_then(|tokens| rest(&arena, &tokens, &files, options));
    result.map_err(|problem| problem.locate(&files))
}

/// Compiles the entry point of `source`, the text of the file `path`, to unoptimised IR.
///
/// Of a library it compiles the entry point that `-E` names, or else the first.
pub fn compile(source: &str, path: &str, options: &Options, includes: &mut dyn Includes) -> Result<Module, Error> {
    with_modules(source, path, options, includes, |mut modules, _| {
        let named = modules.iter().position(|(name, _)| Some(*name) == options.entry.as_deref());
        modules.swap_remove(named.unwrap_or(0)).1
    })
}

/// Compiles each entry point of a library, in the order of the source. Under any other profile there is one.
pub fn compile_library(
    source: &str,
    path: &str,
    options: &Options,
    includes: &mut dyn Includes,
) -> Result<Vec<Module>, Error> {
    with_modules(source, path, options, includes, |modules, _| modules.into_iter().map(|(_, module)| module).collect())
}

/// Where DXC's SPIR-V binds the descriptor heaps. One that no entry point uses has no binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeapBindings {
    /// `ResourceDescriptorHeap`.
    pub resources: Option<VulkanBinding>,
    /// `SamplerDescriptorHeap`.
    pub samplers: Option<VulkanBinding>,
    /// The counters of the buffers in the resource heap.
    pub counters: Option<VulkanBinding>,
}

/// The bindings of the heaps. They hang on every declared resource, of which a module keeps only those in use.
pub fn heap_bindings(
    source: &str,
    path: &str,
    options: &Options,
    includes: &mut dyn Includes,
) -> Result<HeapBindings, Error> {
    with_modules(source, path, options, includes, |_, heaps| Ok(heaps))
}

/// Hands `rest` the name and the module of each entry point. There is at least one.
fn with_modules<T>(
    source: &str,
    path: &str,
    options: &Options,
    includes: &mut dyn Includes,
    rest: impl FnOnce(Vec<(&str, Res<Module>)>, HeapBindings) -> Res<T>,
) -> Result<T, Error> {
    with_tokens(source, path, options, includes, |arena, tokens, files, options| {
        let mut checker = check::check(arena, parse::parse(arena, tokens)?, options)?;
        let functions = match options.profile {
            Some(profile) if profile.is_library() => checker.library_functions()?,
            _ => vec![checker.entry_function()?],
        };
        let entries: Vec<_> = functions.iter().map(|&id| checker.entry(id)).collect();
        let lower::Lowered { mut modules, heaps } = lower::lower(arena, &checker.program, &entries, options);
        for module in modules.iter_mut().flatten() {
            module.files = files.iter().map(|file| file.path.to_owned()).collect();
            module.renumberings = (0..).zip(files).flat_map(|(index, file)| renumberings(index, file)).collect();
        }
        rest(functions.iter().map(|&id| checker.program.functions[id].name).zip(modules).collect(), heaps)
    })
}

fn renumberings(index: u16, file: &File) -> impl Iterator<Item = Renumbering> {
    file.renumberings.iter().map(move |(&start, &(path, line))| Renumbering {
        start: Loc { file: index, line: start, column: 0 },
        file: path.into(),
        line,
    })
}

/// The functions of `source` that nothing calls and whose stage is plain and supported.
pub fn entry_points(
    source: &str,
    path: &str,
    options: &Options,
    includes: &mut dyn Includes,
) -> Result<Vec<EntryPoint>, Error> {
    with_tokens(source, path, options, includes, |arena, tokens, _, options| {
        let found = check::check(arena, parse::parse(arena, tokens)?, options)?.entry_points();
        Ok(found.into_iter().map(|(name, stage)| EntryPoint { name: name.to_owned(), stage }).collect())
    })
}

/// `source` with its includes and macros expanded. It compiles to the same shader without `-D` or `-I`.
pub fn preprocess(source: &str, path: &str, options: &Options, includes: &mut dyn Includes) -> Result<String, Error> {
    with_tokens(source, path, options, includes, |_, tokens, _, _| Ok(preprocess::print(tokens)))
}
