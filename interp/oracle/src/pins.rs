//! The values to which a user holds constants.

use wavecheck_interp::engine::Limit;
use wavecheck_interp::inputs::Descriptor;
use wavecheck_ir::{Binding, Module, Resource, ResourceId, Scalar, VulkanBinding};
use wavecheck_pipeline::Pipeline;

use crate::bind::bind;
use crate::invent::get;

/// Keeps one scalar of a constant buffer within a range, on every invented input.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    pub buffer: Resource,
    pub offset: u32,
    pub scalar: Scalar,
    pub is_signed: bool,
    /// The bits of the least and of the greatest value.
    pub range: [u64; 2],
}

impl Pin {
    /// Whether a resource of any form of the shader is its buffer.
    pub(crate) fn is_in(&self, name: &str, vulkan: Option<VulkanBinding>, is_pushed: bool) -> bool {
        let place = |at: VulkanBinding| (at.set, at.binding);
        match self.buffer.binding {
            Binding::PushConstants => is_pushed,
            Binding::Descriptor { vulkan: Some(own), .. } if name.is_empty() || self.buffer.name.is_empty() => {
                vulkan.map(place) == Some(place(own))
            }
            _ => name == self.buffer.name,
        }
    }

    fn buffer_in(&self, module: &Module) -> Option<ResourceId> {
        let is_own = |resource: &Resource| match resource.binding {
            Binding::Descriptor { vulkan, .. } => self.is_in(&resource.name, vulkan, false),
            binding => self.is_in(&resource.name, None, binding == Binding::PushConstants),
        };
        module.resources.iter().find(|(_, resource)| is_own(resource)).map(|(id, _)| id)
    }

    /// Whether a pipeline gives a module only values in range.
    pub fn holds(&self, module: &Module, pipeline: &Pipeline) -> bool {
        let (Some(id), Ok(inputs)) = (self.buffer_in(module), bind(pipeline, module)) else { return true };
        inputs.tables[id].iter().flatten().all(|&at| match inputs.descriptors[at as usize] {
            Descriptor::Buffer { buffer, .. } => {
                let bits = get(&inputs.buffers[buffer].bytes, self.offset as usize, self.scalar);
                self.nearest(bits) == bits
            }
            _ => true,
        })
    }

    fn whole(&self, bits: u64) -> i128 {
        if self.is_signed { self.scalar.signed(bits).into() } else { bits.into() }
    }

    /// The value in range that is nearest to `bits`.
    pub(crate) fn nearest(&self, bits: u64) -> u64 {
        if self.scalar.is_float() {
            let [least, most] = self.range.map(|bound| self.scalar.float_value(bound));
            let value = self.scalar.float_value(bits);
            return if value > least && value < most { bits } else { self.range[usize::from(value >= most)] };
        }
        let [least, most] = self.range.map(|bound| self.whole(bound));
        self.whole(bits).clamp(least, most) as u64 & self.scalar.mask()
    }

    /// `bits` if that is in range, and otherwise a value that is. Such values are spread over the range, ends included.
    pub(crate) fn within(&self, bits: u64) -> u64 {
        let nearest = self.nearest(bits);
        let chance = fastrand::Rng::with_seed(bits).u64(..);
        if nearest == bits || chance.is_multiple_of(4) {
            return nearest;
        }
        if self.scalar.is_float() {
            let [least, most] = self.range.map(|bound| self.scalar.float_value(bound));
            let share = (chance >> 56) as f64 / 255.0;
            return self.nearest(self.scalar.float_bits(least * (1.0 - share) + most * share));
        }
        let [least, most] = self.range.map(|bound| self.whole(bound));
        (least + i128::from(chance >> 2) % (most - least + 1)) as u64 & self.scalar.mask()
    }
}

/// What the pins say of the bits that a module loads.
pub(crate) fn limits(pins: &[Pin], module: &Module) -> Vec<Limit> {
    let limit = |pin: &Pin| {
        let resource = pin.buffer_in(module)?;
        // The bits of negative numbers are in another order.
        let is_ordered = pin.range[0] == pin.range[1] || pin.range.iter().all(|bound| bound >> 31 == 0);
        (pin.scalar.bits() == 32 && is_ordered).then_some(Limit { resource, offset: pin.offset, bounds: pin.range })
    };
    pins.iter().filter_map(limit).collect()
}
