//! DXIL import for wavecheck.
