//! Gives the parser of pipeline files any bytes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(parse_pipeline: &[u8]);
