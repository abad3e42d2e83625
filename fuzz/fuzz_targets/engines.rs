//! Compares the interpreter and the wasm engine on generated programs.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(engines: wavecheck_fuzz::AnyProgram, by passes);
