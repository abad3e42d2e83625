//! Gives the HLSL front end any bytes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(parse_hlsl: &[u8]);
