//! The second engine: compiles a module to WebAssembly, and runs that on wasmtime.
//!
//! It computes bits only, so it knows nothing of undefined values, races or error bounds. With the interpreter it
//! shares only the inputs, image sampling, and the standard library's transcendental functions and `fma`, so each
//! checks the other.

mod host;
mod image;
mod instance;
mod launch;
mod runtime;
mod spread;

use wavecheck_ir::{Denorm, Module};

use crate::engine::{Ending, Model, Run, Unsupported};
use crate::inputs::Inputs;
use instance::Instance;
use launch::{Launch, Results};
use runtime::Code;

/// Optimising a byte of WebAssembly takes about as long as running this many instructions without.
const FUEL_PER_BYTE: u64 = 2000;
/// The least fuel that is worth a thread, and how much more for each byte of the buffers, which it must copy.
const THREAD_FUEL: (u64, u64) = (1 << 24, 8);

/// Which of wasmtime's compilers makes the machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Winch, which compiles quickly. Where it does not support the processor, Cranelift stands in.
    Baseline,
    /// Cranelift.
    Optimised,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// A power of two from 4 to 128.
    pub wave_size: u32,
    /// The most WebAssembly instructions for one group, or for 128 vertices or pixels.
    pub fuel: u64,
    /// The most bytes of WebAssembly memory, for all threads together.
    pub memory: usize,
    /// The most threads to spread groups over.
    pub threads: usize,
    /// Without one, a run starts on the baseline, and starts again optimised once it proves long enough.
    pub tier: Option<Tier>,
}

impl Settings {
    pub const DEFAULT_FUEL: u64 = 1 << 35;

    /// For one thread.
    pub fn new(wave_size: u32) -> Self {
        Self { wave_size, fuel: Self::DEFAULT_FUEL, memory: 3 << 30, threads: 1, tier: None }
    }
}

/// A module made ready to run, on any inputs and at any wave size. Machine code is made when a run first needs it.
pub struct Program {
    code: Code,
    entry: wavecheck_ir::Entry,
    quad_tiles: bool,
}

impl Program {
    /// Prepares a module that has passed the verifier, to run as Direct3D hardware would: 32-bit denormals are flushed
    /// unless it asks to preserve them.
    pub fn new(module: &Module) -> Result<Self, Unsupported> {
        Self::with_flush(module, module.target.denorm != Denorm::Preserve)
    }

    /// Prepares a module to run as the oracle runs it: denormals are flushed only if it asks for that.
    pub fn for_oracle(module: &Module) -> Result<Self, Unsupported> {
        Self::with_flush(module, module.target.denorm == Denorm::Flush)
    }

    fn with_flush(module: &Module, flush: bool) -> Result<Self, Unsupported> {
        let compiled = wavecheck_wasm::compile(module, flush).map_err(|why| Unsupported(why.0))?;
        Ok(Self { code: Code::new(compiled), entry: module.entry.clone(), quad_tiles: Model::of(module).quad_tiles })
    }

    /// The run has no events. Unless it finished, it has nothing but its ending.
    pub fn run(&self, inputs: &Inputs, settings: &Settings) -> Run {
        match Launch::new(self, inputs, settings).and_then(|launch| self.results(&launch)) {
            Ok(results) => results.into_run(inputs),
            Err(ending) => Run { ending, ..Run::default() },
        }
    }

    fn results(&self, launch: &Launch<'_>) -> Result<Results, Ending> {
        let (settings, mut threads) = (launch.settings, launch.settings.threads);
        if settings.tier.is_none() {
            let fuel = match self.try_baseline(launch)? {
                Ok(results) => return Ok(results),
                Err(fuel) => fuel,
            };
            threads = threads.min((fuel / (THREAD_FUEL.0 + THREAD_FUEL.1 * launch.buffer_bytes())) as usize);
        }
        spread::run(launch, settings.tier.unwrap_or(Tier::Optimised), threads)
    }

    /// Gives up, with an estimate of the whole fuel, as soon as optimising looks cheaper than going on.
    fn try_baseline(&self, launch: &Launch<'_>) -> Result<Result<Results, u64>, Ending> {
        let (budget, mut spent) = (FUEL_PER_BYTE * self.code.len() as u64, 0);
        let mut instance = Instance::new(launch, Tier::Baseline, false)?;
        for group in 0..launch.groups {
            spent += match instance.run(group, budget.min(launch.settings.fuel)) {
                Err(Ending::OutOfFuel) if budget < launch.settings.fuel => return Ok(Err(u64::MAX)),
                fuel => fuel?,
            };
            let estimate = (spent / (group + 1)).saturating_mul(launch.groups);
            if estimate - spent.min(estimate) > budget {
                return Ok(Err(estimate));
            }
        }
        Ok(Ok(instance.finish()))
    }
}
