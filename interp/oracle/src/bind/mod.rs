//! Joins a pipeline to a shader: which bytes stand behind each resource, and what each thread is given.

mod instrumentation;
mod interface;
mod memory;
mod tables;
#[cfg(test)]
mod tests;

pub use instrumentation::{DEBUG_LOG, debug_records};
pub use memory::write_back;
pub(crate) use memory::{Storage, storage};
pub(crate) use tables::SHADER_RECORD;

use wavecheck_ir::{Module, Stage};

use wavecheck_interp::inputs::{Inputs, Launch, RayLaunch};
use wavecheck_pipeline::{DataFormat, Pipeline, PipelineError, Shader};

/// The inputs on which `pipeline` runs `module` when no other stage runs with it.
///
/// The buffers, and their order, depend on the pipeline alone, so two forms of a shader get the same.
pub fn bind(pipeline: &Pipeline, module: &Module) -> Result<Inputs, PipelineError> {
    let mut inputs = bind_resources(pipeline, module)?;
    match module.entry.stage {
        Stage::Vertex => interface::bind_vertices(pipeline, module, &mut inputs)?,
        Stage::Pixel => interface::bind_pixels(pipeline, module, &mut inputs)?,
        stage if stage.is_dispatched() => inputs.launch = interface::groups(pipeline, module),
        _ => interface::bind_primitives(pipeline, module, &mut inputs)?,
    }
    Ok(inputs)
}

/// As [`bind`], but with no threads to run yet.
pub(crate) fn bind_resources(pipeline: &Pipeline, module: &Module) -> Result<Inputs, PipelineError> {
    let shader = shader_for(pipeline, module)?;
    let constants = shader.specialization.iter().map(|constant| match constant.format {
        DataFormat::Bool => (constant.id, (constant.bits != 0).into()),
        _ => (constant.id, constant.bits),
    });
    let mut inputs = Inputs {
        spec_constants: constants.collect(),
        rays: RayLaunch { size: pipeline.dispatch.groups, first: 0, answer_seed: pipeline.dispatch.answer_seed.into() },
        ..Inputs::new(Launch::Threads { helpers: Vec::new() })
    };
    tables::fill(pipeline, shader, module, &mut inputs)?;
    Ok(inputs)
}

fn shader_for<'p>(pipeline: &'p Pipeline, module: &Module) -> Result<&'p Shader, PipelineError> {
    let stage = module.entry.stage;
    let line = pipeline.shaders.first().map_or(0, |shader| shader.line);
    if !stage.runs() {
        return Err(PipelineError::new(0, format!("{stage} shaders cannot be run")));
    }

    let named = pipeline.shaders.iter().find(|shader| shader.stage == stage && shader.entry == module.entry_name());
    named.or(pipeline.shader(stage)).ok_or_else(|| PipelineError::new(line, format!("`Shaders` has no {stage} stage")))
}
