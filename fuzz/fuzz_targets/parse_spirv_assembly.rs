//! Gives the SPIR-V assembler any bytes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(parse_spirv_assembly: &[u8]);
