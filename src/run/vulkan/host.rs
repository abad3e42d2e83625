//! `run --engine vulkan`: one pipeline in a child process, which is this executable with a hidden command.
//!
//! The two share a folder, which holds the request and then the reply, and one file for each block of each buffer.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wavecheck_ir::Module;
use wavecheck_oracle::execute::execute;
use wavecheck_pipeline::{Pipeline, PipelineError};

use super::{Device, Failure, Kernel, Loaded};
use crate::input::{PipelineFile, Shader};
use crate::sys::{About, Error, Limits, ProcessEnd, Program, Result, Scratch, bail, files, platform};

/// The hidden command.
pub(crate) const COMMAND: &str = "vulkan-host";
const REQUEST: &str = "request.json";
const REPLY: &str = "reply.json";
const COUNTERS: &str = "counters.json";
const LIMITS: Limits = Limits { time: Duration::from_secs(120), memory: 16 << 30 };

#[derive(Serialize, Deserialize)]
struct Request {
    pipeline: PipelineFile,
    shaders: Vec<Shader>,
    wave_size: Option<u32>,
}

/// The wave size at which the dispatch ran and the seconds that it took to compile and run, or how the driver let it down.
pub(crate) type Dispatched = Result<(u32, f64), String>;

/// Runs `pipeline`, which was read from `file`, and leaves the results in its buffers.
pub(crate) fn run(
    file: &PipelineFile,
    pipeline: &mut Pipeline,
    shaders: &[(Shader, Module)],
    wave_size: Option<u32>,
) -> Result<Dispatched> {
    if let Some(refusal) = shaders.iter().find_map(|(_, module)| Kernel::refusal(module.entry.stage)) {
        bail!("{refusal}");
    }
    let scratch = Scratch::new()?;
    let folder = scratch.path();
    let shaders = shaders.iter().map(|(shader, _)| shader.standalone()).collect();
    let request = Request { pipeline: file.clone(), shaders, wave_size };
    files::write(&folder.join(REQUEST), serde_json::to_vec(&request).map_err(Error::new)?)?;

    let own = platform::own_executable().about("cannot find wavecheck's own executable")?;
    let ran = Program::find("wavecheck", Some(&own), "", LIMITS)?.run([COMMAND.as_ref(), folder], Path::new("."))?;
    match &ran.ending {
        ProcessEnd::Success => {}
        ProcessEnd::Crash(how) => return Ok(Err(format!("the Vulkan driver {how}"))),
        ProcessEnd::Failure(code) => {
            return Ok(Err(format!("the Vulkan driver exited with {code}: {}", ran.complaint())));
        }
    }
    let reply: Result<Dispatched> = serde_json::from_slice(&files::read(&folder.join(REPLY))?).map_err(Error::new)?;
    if let Ok(Ok(_)) = reply {
        let counters = files::read(&folder.join(COUNTERS))?;
        let counters: Vec<Vec<u32>> = serde_json::from_slice(&counters).map_err(Error::new)?;
        pipeline.buffers.iter_mut().zip(counters).for_each(|(buffer, counters)| buffer.counters = counters);
        for (path, block) in blocks(pipeline, folder) {
            *block = std::fs::read(&path).about(path.display())?;
        }
    }
    reply
}

/// The child's side.
pub(crate) fn serve(folder: &Path) -> Result<()> {
    let request = std::fs::read(folder.join(REQUEST)).about(folder.display())?;
    let reply = dispatch(serde_json::from_slice(&request).map_err(Error::new)?, folder);
    files::write(&folder.join(REPLY), serde_json::to_vec(&reply).map_err(Error::new)?)
}

fn blocks<'p>(pipeline: &'p mut Pipeline, folder: &Path) -> impl Iterator<Item = (PathBuf, &'p mut Vec<u8>)> {
    let blocks = pipeline.buffers.iter_mut().flat_map(|buffer| &mut buffer.data);
    blocks.enumerate().map(|(index, block)| (folder.join(index.to_string()), block))
}

#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error(transparent)]
    Mismatch(#[from] PipelineError),
    #[error("{1}")]
    Device(usize, Failure),
}

/// The shaders run on the device, and what lies between them runs in the model.
fn dispatch(Request { pipeline: file, shaders, wave_size }: Request, folder: &Path) -> Result<Dispatched> {
    let modules = shaders.iter().map(Shader::load).collect::<Result<Vec<_>>>()?;
    let kernels = shaders.iter().zip(&modules).map(|(shader, module)| Kernel::new(shader, module));
    let (kernels, mut pipeline) = (kernels.collect::<Result<Vec<_>>>()?, file.parse()?);
    let device = Device::open(None).map_err(Error::new)?;
    let mut loaded: Vec<_> = kernels.iter().map(|kernel| Loaded::new(&device, kernel)).collect();
    let (wave_size, start) = (wave_size.unwrap_or(device.wave_size), Instant::now());
    let ended = execute(&mut pipeline, &Vec::from_iter(&modules), &mut |module, inputs| {
        let index = modules.iter().position(|given| std::ptr::eq(given, module)).unwrap_or(0);
        loaded[index].run(inputs, wave_size).map_err(|failure| Stop::Device(index, failure))
    });
    let seconds = start.elapsed().as_secs_f64();
    match ended {
        Ok(()) => {}
        Err(Stop::Mismatch(error)) => return Err(file.error(error)),
        Err(Stop::Device(_, failure @ Failure::Driver(_))) => return Ok(Err(failure.to_string())),
        Err(Stop::Device(index, failure)) => return Err(failure).about(&shaders[index].path),
    }
    let counters = Vec::from_iter(pipeline.buffers.iter().map(|buffer| &buffer.counters));
    files::write(&folder.join(COUNTERS), serde_json::to_vec(&counters).map_err(Error::new)?)?;
    blocks(&mut pipeline, folder).try_for_each(|(path, block)| std::fs::write(&path, block).about(path.display()))?;
    Ok(Ok((wave_size, seconds)))
}
