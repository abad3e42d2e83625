//! Prints generated IR and parses it back, before and after the passes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(ir_round_trip: wavecheck_fuzz::IrProgram);
