//! `run --engine vulkan`: one dispatch in a child process, which is this executable with a hidden command.
//!
//! The two share a folder, which holds the request and then one file for each buffer.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wavecheck_ir::{Module, Stage};
use wavecheck_oracle::bind::{bind, write_back};
use wavecheck_pipeline::Pipeline;

use super::{Device, Failure, Kernel, Loaded};
use crate::input::{PipelineFile, Shader};
use crate::sys::{About, Error, Limits, ProcessEnd, Program, Result, Scratch, bail, files, platform};

/// The hidden command.
pub(crate) const COMMAND: &str = "vulkan-host";
const REQUEST: &str = "request.json";
const REPLY: &str = "reply.json";
const LIMITS: Limits = Limits { time: Duration::from_secs(120), memory: 16 << 30 };

#[derive(Serialize, Deserialize)]
struct Request {
    pipeline: PipelineFile,
    shader: Shader,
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
    let [(shader, module @ Module { entry: wavecheck_ir::Entry { stage: Stage::Compute, .. }, .. })] = shaders else {
        bail!("the Vulkan engine runs only compute pipelines");
    };
    let buffer_count = bind(pipeline, module).map_err(|error| file.error(error))?.buffers.len();
    let scratch = Scratch::new()?;
    let folder = scratch.path();
    let request = Request { pipeline: file.clone(), shader: shader.standalone(), wave_size };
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
        let read = |index: usize| std::fs::read(folder.join(index.to_string())).about(folder.display());
        let buffers = (0..buffer_count).map(read).collect::<Result<Vec<_>>>()?;
        write_back(pipeline, |index| &buffers[index]);
    }
    reply
}

/// The child's side.
pub(crate) fn serve(folder: &Path) -> Result<()> {
    let request = std::fs::read(folder.join(REQUEST)).about(folder.display())?;
    let reply = dispatch(serde_json::from_slice(&request).map_err(Error::new)?, folder);
    files::write(&folder.join(REPLY), serde_json::to_vec(&reply).map_err(Error::new)?)
}

fn dispatch(Request { pipeline, shader, wave_size }: Request, folder: &Path) -> Result<Dispatched> {
    let module = shader.load()?;
    let inputs = bind(&pipeline.parse()?, &module).map_err(|error| pipeline.error(error))?;
    let (kernel, device) = (Kernel::new(&shader, &module)?, Device::open(None).map_err(Error::new)?);
    let wave_size = wave_size.unwrap_or(device.wave_size);
    let start = Instant::now();
    match Loaded::new(&device, &kernel).run(&inputs, wave_size) {
        Ok(buffers) => {
            let seconds = start.elapsed().as_secs_f64();
            let mut files =
                buffers.into_iter().enumerate().map(|(index, bytes)| (folder.join(index.to_string()), bytes));
            files.try_for_each(|(path, bytes)| std::fs::write(&path, bytes).about(path.display()))?;
            Ok(Ok((wave_size, seconds)))
        }
        Err(failure @ Failure::Driver(_)) => Ok(Err(failure.to_string())),
        Err(failure) => Err(failure).about(&shader.path),
    }
}
