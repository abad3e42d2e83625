//! wavecheck's IR: SSA in a tree of regions, with its op table, text form and verifier.
