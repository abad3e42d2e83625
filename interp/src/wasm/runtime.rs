//! Sets wasmtime up, and has it compile a module.

use std::sync::{Arc, LazyLock, OnceLock};

use wasmtime::{Config, Engine, Module, Strategy, Trap};
use wavecheck_wasm::{Compiled, Interface};

use super::Tier;
use crate::engine::Ending;

/// A WebAssembly module, with the machine code made of it so far.
pub(super) struct Code {
    pub interface: Arc<Interface>,
    /// By tier, as is the next. Winch has no relaxed SIMD.
    bytes: [Vec<u8>; 2],
    modules: [OnceLock<Result<Module, Ending>>; 2],
}

impl Code {
    pub fn new(Compiled { bytes, relaxed_bytes, interface }: Compiled) -> Self {
        Self { bytes: [bytes, relaxed_bytes], interface: Arc::new(interface), modules: Default::default() }
    }

    pub fn len(&self) -> usize {
        self.bytes[0].len()
    }

    /// wasmtime validates a module as it compiles it.
    pub fn module(&self, tier: Tier) -> Result<&Module, Ending> {
        static ENGINES: [LazyLock<Result<Engine, Ending>>; 2] =
            [LazyLock::new(|| engine(Strategy::Winch)), LazyLock::new(|| engine(Strategy::Cranelift))];
        let compile = || {
            Module::from_binary(ENGINES[tier as usize].as_ref().map_err(Ending::clone)?, &self.bytes[tier as usize])
                .map_err(ending)
        };
        match self.modules[tier as usize].get_or_init(compile) {
            Ok(module) => Ok(module),
            Err(_) if tier == Tier::Baseline => self.module(Tier::Optimised),
            Err(ending) => Err(ending.clone()),
        }
    }
}

fn engine(strategy: Strategy) -> Result<Engine, Ending> {
    let mut config = Config::new();
    // Nothing unwinds through the code, and nothing asks where it trapped.
    config.strategy(strategy).consume_fuel(true).generate_address_map(false).wasm_backtrace_max_frames(None);
    if !cfg!(windows) && strategy == Strategy::Cranelift {
        config.native_unwind_info(false);
    }
    Engine::new(&config).map_err(ending)
}

/// The error with which a request stops a run.
#[derive(Debug, thiserror::Error)]
#[error("the model cannot run {0}")]
pub(super) struct CannotRun(pub String);

/// How a run ends that wasmtime has stopped.
pub(super) fn ending(error: wasmtime::Error) -> Ending {
    match (error.downcast_ref::<Trap>(), error.downcast_ref::<CannotRun>()) {
        (Some(Trap::OutOfFuel), _) => Ending::OutOfFuel,
        (_, Some(op)) => Ending::Unsupported(op.to_string()),
        _ => Ending::Unsupported(format!("wasmtime failed: {error:#}")),
    }
}
