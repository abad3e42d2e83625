//! wavecheck's HLSL front end.
