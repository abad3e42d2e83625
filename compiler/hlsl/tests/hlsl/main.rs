//! The front end's tests, through its public interface.

mod errors;
mod interface;
mod limits;
mod options;
mod preprocess;
mod stages;
mod values;
mod vulkan;

use wavecheck_hlsl::{Error, Includes, NoIncludes, Options, SourceFile};
use wavecheck_ir::Module;

fn options(args: &str) -> Options {
    let words: Vec<String> = args.split_whitespace().map(String::from).collect();
    let (options, rest) = Options::parse(&words).unwrap();
    assert_eq!(rest, [""; 0]);
    options
}

/// Files in memory, as path and text.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Includes for Files<'_> {
    fn read(&mut self, path: &str) -> Option<SourceFile> {
        self.0.iter().find(|file| file.0 == path).map(|file| SourceFile { path: path.into(), text: file.1.into() })
    }
}

fn try_compile(source: &str, args: &str) -> Result<Module, Error> {
    let module = wavecheck_hlsl::compile(source, "test.hlsl", &options(args), &mut NoIncludes)?;
    wavecheck_ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{source}"));
    Ok(module)
}

fn compile(source: &str, args: &str) -> Module {
    try_compile(source, args).unwrap_or_else(|error| panic!("{error}"))
}
