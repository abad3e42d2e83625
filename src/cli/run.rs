//! `run`.

use serde_json::{Value, json};
use wavecheck_ir::{Language, Module};
use wavecheck_pipeline::{self as pipeline, Pipeline};

use super::args::Run;
use super::{Context, Exit};
use crate::finding::printable;
use crate::input::{Document, PipelineFile, Shader};
use crate::run::{Ran, execute};
use crate::sys::Result;

/// Reads the shader for one stage of a pipeline, which supplies the entry point and the stage where no option does.
fn load(mut shader: Shader, stage: Option<&pipeline::Shader>) -> Result<(Shader, Module)> {
    let options = shader.options()?;
    let Some(stage) = stage else { return shader.load().map(|module| (shader, module)) };
    shader = shader.specialised(stage);
    if (options.entry.is_none() || stage.stage.is_of_rays())
        && shader.text().is_none_or(|text| text.contains(&stage.entry))
    {
        shader.args.extend(["-E".into(), stage.entry.clone()]);
    }
    let module = shader.load().or_else(|error| {
        if options.profile.is_some() || shader.language() != Language::Hlsl {
            return Err(error);
        }
        let profile = format!("{}_6_9", stage.stage.info().profile);
        Shader { args: [&shader.args[..], &["-T".into(), profile]].concat(), ..shader.clone() }.load()
    })?;
    Ok((shader, module))
}

pub(super) fn run(args: &Run, context: &Context) -> Result<Exit> {
    let (console, file) = (&context.console, PipelineFile::read(&args.pipeline)?);
    let pipeline = file.parse()?;
    // One file may hold every stage.
    let repeats = if args.shaders.len() == 1 { pipeline.shaders.len().max(1) } else { 1 };
    let read = |(at, path)| {
        let mut document = Document::read(path, context.extra)?;
        document.add_args(&context.args);
        load(document.case.shader, pipeline.shaders.get(at))
    };
    let paths = args.shaders.iter().flat_map(|path| std::iter::repeat_n(path.as_path(), repeats));
    let shaders: Vec<(Shader, Module)> = paths.enumerate().map(read).collect::<Result<_>>()?;
    let sizes: Vec<Option<u32>> =
        if context.wave_sizes.is_empty() { vec![None] } else { context.wave_sizes.iter().copied().map(Some).collect() };
    let (mut exit, mut runs) = (Exit::Clean, Vec::new());
    for &size in &sizes {
        console.progress(None, "running");
        let ran = execute::run(&file, pipeline.clone(), &shaders, size, args.engine)?;
        console.done();
        ran.warnings.iter().for_each(|warning| console.warn_about_shader(warning));
        if let Some(why) = &ran.unfinished {
            console.remark(format_args!("inconclusive: {}", printable(why)));
            exit = exit.max(Exit::Inconclusive);
        } else if !console.json {
            console
                .emit(size.filter(|_| sizes.len() > 1).map_or(String::new(), |size| format!("# Wave size {size}\n")));
            console.emit(ran.pipeline.offloader_text());
            ran.records.iter().for_each(|record| console.emit(format!("# {record}\n")));
        }
        for failure in &ran.failures {
            console.remark(printable(failure));
            exit = exit.max(Exit::Finding);
        }
        runs.extend(console.json.then(|| run_json(&ran)));
    }
    console.document(|| json!({ "passed": exit == Exit::Clean, "runs": runs }));
    Ok(exit)
}

fn run_json(ran: &Ran) -> Value {
    json!({
        "wave_size": ran.wave_size, "seconds": ran.seconds, "failures": ran.failures, "unfinished": ran.unfinished, "warnings": ran.warnings,
        "records": ran.records, "buffers": buffers_json(&ran.pipeline),
    })
}

/// Each buffer's numbers as their bits, which JSON can hold whatever they are.
fn buffers_json(pipeline: &Pipeline) -> Vec<Value> {
    let buffer = |buffer: &pipeline::Buffer| {
        let blocks: Vec<Vec<u64>> = buffer.data.iter().map(|block| buffer.format.numbers(block).collect()).collect();
        json!({ "name": buffer.name, "format": <&str>::from(buffer.format), "bits": blocks, "counters": buffer.counters })
    };
    pipeline.buffers.iter().map(buffer).collect()
}
