//! Holds the constants of an invented pipeline to a user's pins.

use wavecheck_ir::Shape;
use wavecheck_pipeline::Pipeline;

use super::fill::{get, put};
use super::needs::ResourceNeed;
use super::{Holds, Inventor};
use crate::Pin;

impl Inventor {
    pub fn set_pins(&mut self, pins: &[Pin]) {
        self.pins = pins.into();
    }

    pub(super) fn pins_of<'a>(&'a self, need: &'a ResourceNeed) -> impl Iterator<Item = &'a Pin> {
        let is_own = |pin: &&Pin| pin.is_in(&need.name, need.place.vulkan, need.place.push_constants);
        self.pins.iter().filter(|_| need.shape == Shape::Constant).filter(is_own)
    }

    pub(super) fn pushed(&self) -> Option<&ResourceNeed> {
        self.needs.resources.iter().find(|need| need.place.push_constants)
    }

    pub fn enforce_pins(&self, pipeline: &mut Pipeline) {
        if self.pins.is_empty() {
            return;
        }
        let pushed = self.pushed().zip(pipeline.push_constants.first_mut().map(|pushed| &mut pushed.values[0].bytes));
        let bound = self.holdings().into_iter().zip(&mut pipeline.buffers).filter_map(|(holds, buffer)| match holds {
            Holds::Resource(need) => Some(buffer.data.iter_mut().map(move |block| (need, block))),
            Holds::StageInput(_) | Holds::Payload => None,
        });
        for (need, block) in bound.flatten().chain(pushed) {
            for pin in self.pins_of(need) {
                let bits = pin.within(get(block, pin.offset as usize, pin.scalar));
                put(block, pin.offset as usize, pin.scalar, bits);
            }
        }
    }
}
