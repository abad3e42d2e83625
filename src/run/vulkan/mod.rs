//! Runs compute, vertex and pixel shaders on a Vulkan device, whose loader is found at run time.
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
mod lanes;
mod limits;
mod objects;
mod pipelines;
mod rig;
mod scenes;
mod words;

use std::collections::HashSet;

use ash::vk;
use wavecheck_ir::{Binding, Language, Module, Op, ShaderFlags, Shape, Stage, VulkanBinding};
use wavecheck_spirv::Needs;

pub(crate) use device::Device;
pub(crate) use dispatch::Loaded;

use self::rig::Rig;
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
    rig: Option<Rig>,
}

impl Kernel {
    /// A compute shader in SPIR-V goes to the device as it is. Anything else is emitted from `module`, which was loaded
    /// from `shader`.
    pub fn new(shader: &Shader, module: &Module) -> Result<Self> {
        let mut module = module.clone();
        let is_spirv = shader.language() == Language::Spirv;
        if !is_spirv && !has_usable_bindings(&module) {
            renumber_bindings(&mut module);
        }
        let rig = matches!(module.entry.stage, Stage::Vertex | Stage::Pixel).then(|| Rig::fit(&mut module));
        let bytes =
            if is_spirv && rig.is_none() { shader.to_spirv()?.into_bytes() } else { shader.emit_spirv(&module)? };
        let mut words = words::of_bytes(&bytes);
        if words.first() == Some(&SPIRV_MAGIC.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let needs = Needs::of(&words).about(&shader.path)?;
        Ok(Self { words, module, needs, rig })
    }

    /// A shader of the engine's own.
    fn own(module: Module) -> Result<Self, Failure> {
        let refused = |why: &dyn std::fmt::Display| Failure::Unsupported(format!("a shader of its own ({why})"));
        let words = wavecheck_spirv::emit(&module, &Default::default()).map_err(|why| refused(&why))?;
        let needs = Needs::of(&words).map_err(|why| refused(&why))?;
        Ok(Self { words, module, needs, rig: None })
    }

    /// Why no device can run a shader of this stage, if none can.
    pub fn refusal(stage: Stage) -> Option<String> {
        let runs = matches!(stage, Stage::Compute | Stage::Vertex | Stage::Pixel);
        (!runs).then(|| format!("the Vulkan engine does not run {stage} shaders"))
    }

    fn ops(&self) -> impl Iterator<Item = Op> {
        let functions = self.module.reachable_functions().into_iter().map(|id| &self.module.functions[id]);
        functions.flat_map(|function| function.all_insts().into_iter().map(|inst| function[inst].op))
    }

    fn wave_ops(&self) -> impl Iterator<Item = Op> {
        self.ops().filter(|op| op.info().flags.contains(ShaderFlags::WAVE_OPS))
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
