//! wavecheck's optimiser, shader flags and planted faults.
