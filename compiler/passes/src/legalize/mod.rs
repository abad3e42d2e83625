//! Passes that fit a module to another environment: other extensions, another memory model, a debugging layer.

pub(crate) mod amd;
pub(crate) mod bindless;
mod bindless_check;
pub(crate) mod memory_model;
