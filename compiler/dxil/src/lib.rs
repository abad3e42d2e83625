//! Imports DXIL, as `dxc` prints it, into wavecheck's IR.
//!
//! The text is parsed as LLVM 3.7 (`llvm`), each function's graph of blocks is given a nesting (`cfg`), and the
//! metadata, instructions (`lower`) and `dx.op` calls (`ops`) become IR.

mod cfg;
mod error;
mod llvm;
mod lower;
mod ops;

pub use error::Error;
use wavecheck_ir::Module;

/// Reads DXIL text. In the result, file 0 is that text, and any others are the sources that its debug lines name.
///
/// A library becomes one module that calls all its functions, which is good for its shader flags and does not run.
pub fn import(text: &str) -> Result<Module, Error> {
    let source = llvm::parse(text)?;
    lower::module(&source, lower::Entry::whole(&source)?)
}

/// As [`import`], but gives a module for each entry point of a library that has any.
pub fn import_all(text: &str) -> Result<Vec<Module>, Error> {
    let source = llvm::parse(text)?;
    lower::Entry::each(&source)?.into_iter().map(|entry| lower::module(&source, entry)).collect()
}

/// Whether `text` looks like DXIL text, sound or not.
pub fn is_text(text: &str) -> bool {
    const OPENINGS: [&str; 5] = ["target datalayout", "target triple", "%dx.types.", "define void @", "!dx."];
    let first = text.lines().map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with(';'));
    first.is_some_and(|line| OPENINGS.iter().any(|opening| line.starts_with(opening)))
        || text.lines().any(|line| line.starts_with("!dx.entryPoints"))
}

/// Whether `bytes` are a compiled shader, which `dxc -dumpbin` turns into text.
pub fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(b"DXBC") || bytes.starts_with(b"BC\xC0\xDE")
}
