//! Running a pipeline for its own sake, on one of our engines or on a Vulkan device.

pub(crate) mod execute;
pub(crate) mod vulkan;

pub(crate) use execute::{EngineKind, Ran};
