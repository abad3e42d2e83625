//! Checks passes, in random orders, on generated IR.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(ir_passes: wavecheck_fuzz::IrProgram, by passes);
