//! wavecheck's program generators and reducer.
