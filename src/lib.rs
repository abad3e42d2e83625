//! Catches shader compilers changing what a shader does.
