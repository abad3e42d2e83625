//! Runs compute shaders on a Vulkan device, whose loader is found at run time.
//!
//! A driver may crash or hang on any shader, so [`Loaded::run`] is called in a process of its own: a check's worker,
//! or the one that [`host`] starts.

#![expect(unsafe_code, reason = "every call into Vulkan is unsafe")]

mod commands;
mod descriptors;
mod device;
mod dispatch;
mod features;
mod formats;
pub(crate) mod host;
mod images;
mod limits;
mod objects;
mod scenes;

use std::collections::HashSet;

use ash::vk;
use wavecheck_ir::{Binding, Language, Module, Shape, VulkanBinding};
use wavecheck_spirv::Needs;

pub(crate) use device::Device;
pub(crate) use dispatch::Loaded;

use crate::input::Shader;
use crate::sys::{About, Result};

/// Why a device gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}; install a Vulkan driver, such as Mesa's lavapipe, and the loader")]
    Missing(String),
    #[error("no device has that name: {0}")]
    NoSuchDevice(String),
    #[error("the Vulkan engine cannot run {0} on this device")]
    Unsupported(String),
    #[error("the driver failed with {0:?}")]
    Driver(vk::Result),
}

impl From<vk::Result> for Failure {
    /// A driver may run out of room at any call, and is not at fault if it does.
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_OUT_OF_POOL_MEMORY
            | vk::Result::ERROR_TOO_MANY_OBJECTS => Self::Unsupported(format!("anything so large ({result:?})")),
            _ => Self::Driver(result),
        }
    }
}

/// SPIR-V, with the module that says what it binds where.
pub(crate) struct Kernel {
    pub words: Vec<u32>,
    module: Module,
    needs: Needs,
}

impl Kernel {
    /// SPIR-V goes to the device as it is. Anything else is emitted from `module`, which was loaded from `shader`.
    pub fn new(shader: &Shader, module: &Module) -> Result<Self> {
        let mut module = module.clone();
        let bytes = if shader.language() == Language::Spirv {
            shader.to_spirv()?.into_bytes()
        } else {
            if !has_usable_bindings(&module) {
                renumber_bindings(&mut module);
            }
            shader.emit_spirv(&module)?
        };
        let mut words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        if words.first() == Some(&SPIRV_MAGIC.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let needs = Needs::of(&words).about(&shader.path)?;
        Ok(Self { words, module, needs })
    }
}

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// Every device has this many descriptor sets.
const LEAST_SETS: u32 = 4;

/// Bindings that were derived from registers may collide, or lie past the sets that a device has.
fn has_usable_bindings(module: &Module) -> bool {
    let mut taken = HashSet::new();
    module.resources.values().all(|resource| match resource.binding {
        Binding::Descriptor { vulkan: Some(at), .. } => {
            at.set < LEAST_SETS
                && [at.binding].into_iter().chain(at.counter).all(|binding| taken.insert((at.set, binding)))
        }
        Binding::PushConstants => true,
        _ => false,
    })
}

/// Gives each resource a binding of its own in set 0.
fn renumber_bindings(module: &mut Module) {
    for (binding, resource) in (0..).step_by(2).zip(module.resources.values_mut()) {
        let counted =
            module.types.as_handle(resource.ty).is_some_and(|ty| ty.shape == Shape::Structured && ty.is_writable());
        let vulkan = Some(VulkanBinding { set: 0, binding, counter: counted.then_some(binding + 1) });
        resource.binding = match resource.binding {
            Binding::Descriptor { register, .. } => Binding::Descriptor { register, vulkan },
            own @ (Binding::PushConstants | Binding::ShaderRecord | Binding::Addresses) => own,
            Binding::DescriptorState { .. } | Binding::DebugLog => Binding::Descriptor { register: None, vulkan },
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_memory_is_no_fault_of_the_driver() {
        assert!(matches!(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into(), Failure::Unsupported(_)));
        assert!(matches!(vk::Result::ERROR_DEVICE_LOST.into(), Failure::Driver(_)));
    }
}
