//! Gives the SPIR-V importer any bytes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(parse_spirv: &[u8]);
