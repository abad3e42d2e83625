//! SPIR-V import and emission for wavecheck.
