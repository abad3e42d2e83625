//! Runs a pipeline for its own sake, as `run` and offload-test-suite tests do.

use std::time::Instant;

use wavecheck_interp::engine::{Ending, Event, Program, Run, Settings, Unsupported};
use wavecheck_interp::inputs::Inputs;
#[cfg(feature = "wasm")]
use wavecheck_interp::wasm;
use wavecheck_ir::Module;
use wavecheck_oracle::bind::debug_records;
use wavecheck_oracle::execute::{dispatch_rays, execute};
use wavecheck_pipeline::{Pipeline, PipelineError};

use super::vulkan;
use crate::input::{PipelineFile, Shader, Warning, WarningKind};
use crate::sys::{Result, bail};

/// The wave size of a shader that has no preference.
const USUAL_WAVE_SIZE: u32 = 32;

/// What runs a pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum EngineKind {
    /// The interpreter, which also warns of undefined behaviour and races
    #[default]
    Interp,
    /// WebAssembly on wasmtime, for large dispatches
    #[cfg(feature = "wasm")]
    Wasm,
    /// A Vulkan device, for compute, vertex and pixel shaders
    Vulkan,
}

impl EngineKind {
    /// The platforms that it can play in a test's conditions, the preferred first.
    pub fn apis(self) -> &'static [&'static str] {
        match self {
            Self::Vulkan => &["Vulkan"],
            _ => &["DirectX", "Vulkan"],
        }
    }
}

pub(crate) struct Ran {
    /// The pipeline with its buffers as the shaders left them.
    pub pipeline: Pipeline,
    pub wave_size: u32,
    /// What the engine took to prepare and run the shaders.
    pub seconds: f64,
    /// The `Results` that do not hold.
    pub failures: Vec<String>,
    /// Why the shaders did not run to their end.
    pub unfinished: Option<String>,
    pub warnings: Vec<Warning>,
    /// The bad accesses that an instrumented shader logged.
    pub records: Vec<String>,
}

enum Stop {
    Mismatch(PipelineError),
    Unsupported(String),
    Unfinished(String),
}

impl From<PipelineError> for Stop {
    fn from(error: PipelineError) -> Self {
        Self::Mismatch(error)
    }
}

/// The size that was asked for, if the shaders allow it, or else their own.
fn wave_size(shaders: &[(Shader, Module)], asked: Option<u32>) -> Result<u32> {
    let Some((shader, allowed)) = shaders.iter().find_map(|(shader, module)| Some((shader, module.entry.wave_sizes?)))
    else {
        return Ok(asked.unwrap_or(USUAL_WAVE_SIZE));
    };
    let size = asked.or(allowed.preferred).unwrap_or(USUAL_WAVE_SIZE.clamp(allowed.min, allowed.max.max(allowed.min)));
    if !(allowed.min..=allowed.max).contains(&size) {
        bail!("{}: its [WaveSize] does not allow {size}", shader.path);
    }
    Ok(size)
}

/// Runs `pipeline`, which was read from `file`, with one shader for each of its stages.
pub(crate) fn run(
    file: &PipelineFile,
    pipeline: Pipeline,
    shaders: &[(Shader, Module)],
    asked: Option<u32>,
    device: EngineKind,
) -> Result<Ran> {
    let mut ran = Ran {
        pipeline,
        wave_size: wave_size(shaders, asked)?,
        seconds: 0.0,
        failures: Vec::new(),
        unfinished: None,
        warnings: Vec::new(),
        records: Vec::new(),
    };
    let ended = match device {
        EngineKind::Interp => run_on::<Program>(&mut ran, shaders),
        #[cfg(feature = "wasm")]
        EngineKind::Wasm => run_on::<wasm::Program>(&mut ran, shaders),
        EngineKind::Vulkan => {
            // Unless it matters, the device keeps its own wave size.
            let matters = asked.is_some() || shaders.iter().any(|(_, module)| module.entry.wave_sizes.is_some());
            let dispatched = vulkan::host::run(file, &mut ran.pipeline, shaders, matters.then_some(ran.wave_size))?;
            dispatched.map(|done| (ran.wave_size, ran.seconds) = done).map_err(Stop::Unfinished)
        }
    };
    match ended {
        Ok(()) => ran.failures = ran.pipeline.check_results().iter().map(ToString::to_string).collect(),
        Err(Stop::Unfinished(why)) => ran.unfinished = Some(why),
        Err(Stop::Unsupported(why)) => bail!("{why}"),
        Err(Stop::Mismatch(error)) => return Err(file.error(error)),
    }
    Ok(ran)
}

/// One of our own engines, with a shader made ready for it.
trait Engine: Sized {
    fn prepare(module: &Module) -> Result<Self, Unsupported>;

    fn launch(&self, inputs: &Inputs, wave_size: u32) -> Run;

    /// Itself, if it can call one stage from another.
    fn for_rays(&self) -> Option<&Program> {
        None
    }
    /// Its fuel, in words.
    fn limit() -> String;
}

impl Engine for Program {
    fn prepare(module: &Module) -> Result<Self, Unsupported> {
        Self::new(module)
    }

    fn launch(&self, inputs: &Inputs, wave_size: u32) -> Run {
        self.run(inputs, &Settings::new(wave_size))
    }

    fn for_rays(&self) -> Option<&Program> {
        Some(self)
    }

    fn limit() -> String {
        format!("{} steps", Settings::DEFAULT_FUEL)
    }
}

#[cfg(feature = "wasm")]
impl Engine for wasm::Program {
    fn prepare(module: &Module) -> Result<Self, Unsupported> {
        Self::new(module)
    }

    fn launch(&self, inputs: &Inputs, wave_size: u32) -> Run {
        self.run(
            inputs,
            &wasm::Settings { threads: crate::sys::parallel::all_cores(), ..wasm::Settings::new(wave_size) },
        )
    }

    fn limit() -> String {
        format!("{} WebAssembly instructions for a group", wasm::Settings::DEFAULT_FUEL)
    }
}

fn run_on<E: Engine>(
    Ran { pipeline, wave_size, seconds, warnings, records, .. }: &mut Ran,
    shaders: &[(Shader, Module)],
) -> Result<(), Stop> {
    let start = Instant::now();
    let modules: Vec<&Module> = shaders.iter().map(|(_, module)| module).collect();
    let prepare = |(shader, module): &(Shader, Module)| {
        E::prepare(module).map_err(|why| Stop::Unsupported(format!("{}: {why}", shader.path)))
    };
    let programs = shaders.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;
    let position = |module: &Module| modules.iter().position(|given| std::ptr::eq(*given, module)).unwrap_or(0);
    let mut observe = |module: &Module, inputs: &Inputs, run: &Run| {
        let shader = &shaders[position(module)].0;
        for &Event { kind, message, loc, .. } in &run.events {
            let warning = Warning::new(WarningKind::of(kind), message, shader.place(module, loc));
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
        }
        records.extend(debug_records(inputs, run).iter().map(ToString::to_string));
        match &run.ending {
            Ending::Finished => Ok(()),
            Ending::TooLarge(what) => Err(Stop::Unsupported(format!("{}: {what}", shader.path))),
            Ending::Unsupported(what) => Err(Stop::Unfinished(format!("{}: {what}", shader.path))),
            Ending::OutOfFuel | Ending::OutOfTime | Ending::Stopped => {
                Err(Stop::Unfinished(format!("{} did not finish within the limit of {}", shader.path, E::limit())))
            }
        }
    };
    if pipeline.ray_tracing.is_some() {
        let linked: Vec<_> = modules.iter().copied().zip(programs.iter().filter_map(E::for_rays)).collect();
        dispatch_rays(pipeline, &linked, &Settings::new(*wave_size), &mut observe)?;
    } else {
        execute(pipeline, &modules, &mut |module, inputs| {
            let run = programs[position(module)].launch(inputs, *wave_size);
            observe(module, inputs, &run).map(|()| run)
        })?;
    }
    *seconds = start.elapsed().as_secs_f64();
    Ok(())
}
