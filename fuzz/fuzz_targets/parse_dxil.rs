//! Gives the DXIL importer any bytes.

#![cfg_attr(fuzzing, no_main)]

wavecheck_fuzz::target!(parse_dxil: &[u8]);
