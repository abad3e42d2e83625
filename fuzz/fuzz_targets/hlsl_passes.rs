//! Checks every pass on generated HLSL.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(hlsl_passes: wavecheck_fuzz::HlslProgram, by passes);
