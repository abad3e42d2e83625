//! The commands that need no oracle: `run`, `compile`, `opt`, `flags` and `gen`.

#![expect(dead_code, reason = "the commands that run shaders use the rest")]

mod case;
mod error;
mod execute;
mod files;
mod platform;
mod shader;

use std::io::Write;

use error::{About, Error, Result, bail};
use wavecheck_ir::Language;
use wavecheck_passes::{Context, Fault};

use case::PipelineFile;
use shader::Shader;

#[derive(PartialEq)]
struct Warning {
    message: String,
    place: Option<Place>,
    undefined: bool,
}

#[derive(PartialEq)]
struct Place {
    file: String,
    line: u32,
    column: u32,
    text: String,
}

fn run() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--json").collect();
    let (mut options, mut rest) = wavecheck_hlsl::Options::parse(&words).map_err(Error::new)?;
    let mut take = |name: &str| {
        let at = rest.iter().position(|word| word == name).filter(|at| at + 1 < rest.len())?;
        rest.drain(at..at + 2).next_back()
    };
    let (names, fault, seed) = (take("--passes"), take("--fault"), take("--seed"));
    let wave_size = take("--wave-size").map(|size| size.parse()).transpose().about("--wave-size")?;
    let output = options.output.take();
    let product = match &rest.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["gen"] => {
            let program = wavecheck_smith::Program::from_seed(seed.map_or(Ok(0), |seed| seed.parse()).about("--seed")?, &Default::default());
            format!("// ARGS: {}\n{}", program.args.join(" "), program.source).into_bytes()
        }
        ["run", pipeline, paths @ ..] => {
            let load = |path| {
                let shader = Shader { args: options.to_args(), ..Shader::read(path)? };
                shader.load().map(|module| (shader, module))
            };
            let (file, shaders) = (PipelineFile::read(pipeline)?, paths.iter().map(load).collect::<Result<Vec<_>>>()?);
            let ran = execute::run(&file, file.parse()?, &shaders, wave_size, Default::default())?;
            for Warning { message, place, .. } in &ran.warnings {
                eprintln!("warning: line {}: {message}", place.as_ref().map_or(0, |place| place.line));
            }
            print!("{}", ran.pipeline.offloader_text());
            if let Some(problem) = ran.unfinished.as_ref().or(ran.failures.first()) {
                eprintln!("{problem}");
                std::process::exit(if ran.failures.is_empty() { 3 } else { 1 });
            }
            Vec::new()
        }
        [command @ ("compile" | "opt" | "flags"), path] => {
            let shader = shader::Shader { args: options.to_args(), ..shader::Shader::read(path)? };
            let mut module = shader.load()?;
            let find = |name| wavecheck_passes::find(name).ok_or(Error::new(format!("there is no pass `{name}`")));
            let passes = match &names {
                Some(names) => names.split_terminator(',').map(find).collect::<Result<_>>()?,
                None if *command == "flags" && shader.language() != Language::Hlsl => Vec::new(),
                None => wavecheck_passes::pipeline(options.opt_level),
            };
            let fault = fault.map(|name| Fault::find(&name).ok_or(Error::new("there is no such fault"))).transpose()?;
            let context = Context { fault, ..Context::default() };
            for pass in wavecheck_passes::complete(&passes) {
                pass.run(&mut module, &context).about(pass.name())?;
                wavecheck_ir::verify(&module).about(format_args!("invalid after {}", pass.name()))?;
            }
            if *command == "flags" {
                let needs = wavecheck_passes::flags::analyse(&module);
                serde_json::json!({ "raw": needs.raw(), "features": needs.features(), "global": needs.global() }).to_string().into_bytes()
            } else if options.spirv && *command == "compile" {
                shader.emit_spirv(&module)?
            } else {
                module.to_string().into_bytes()
            }
        }
        _ => bail!("usage: wavecheck compile|opt|flags SHADER [--passes a,b] [--fault NAME], or wavecheck gen --seed N"),
    };
    match output {
        Some(path) => files::write(path.as_ref(), product),
        None => std::io::stdout().write_all(&product).about("standard output"),
    }
}

fn main() -> std::io::Result<()> {
    if let Ok(Err(error)) = std::thread::Builder::new().stack_size(256 << 20).spawn(run)?.join().map_err(std::panic::resume_unwind) {
        eprintln!("error: {error}");
        std::process::exit(2);
    }
    Ok(())
}
