//! Gives the IR parser any bytes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(parse_ir: &[u8]);
