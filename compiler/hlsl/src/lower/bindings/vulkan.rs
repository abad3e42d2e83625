//! Vulkan sets and bindings.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wavecheck_ir::{RegisterClass, VulkanBinding};

use super::{Slot, Slots, Usage, letter, number};
use crate::Options;
use crate::hir::Program;

impl Slots<'_> {
    /// The binding that an attribute, an option or a register gives to a slot.
    fn given_binding(&self, at: usize, program: &Program, options: &Options, default_set: u32) -> Option<(u32, u32)> {
        let slot = &self.slots[at];
        if at == 0 {
            return number(options, "fvk-bind-globals", 1).zip(number(options, "fvk-bind-globals", 0));
        }
        if let Some((binding, set)) = program.vulkan.get(&slot.pos).and_then(|vulkan| vulkan.binding) {
            return Some((set.unwrap_or(default_set), binding.saturating_add(slot.sibling)));
        }
        let (index, set) = (slot.index?, slot.space.unwrap_or(default_set));
        let name = format!("{}{index}", char::from(letter(slot.class)));
        let mut mappings = options.values("fvk-bind-register").chain(options.values("vkbr"));
        match mappings.find(|words| words[0] == name && words[1].parse() == Ok(set)) {
            Some(words) => words[3].parse().ok().zip(words[2].parse().ok()),
            None => Some((set, index.saturating_add(shift(options, slot.class, set)))),
        }
    }

    /// As in DXC: every declared resource takes a binding, the given ones first, then the lowest free in order.
    pub(super) fn vulkan_bindings(
        &self,
        program: &Program,
        options: &Options,
        usage: &Usage,
    ) -> Vec<Option<VulkanBinding>> {
        let default_set = number(options, "auto-binding-space", 0).unwrap_or(0);
        let mut order: Vec<usize> = (0..self.slots.len())
            .filter(|&at| {
                self.slots[at].order != usize::MAX && self.slots[at].inline.is_none() && !self.slots[at].is_combined
            })
            .collect();
        order.sort_by_key(|&at| self.slots[at].order);
        let (mut taken, mut bindings) = (BTreeSet::new(), vec![None; self.slots.len()]);
        let counter_of = |slot: &Slot| program.vulkan.get(&slot.pos).and_then(|vulkan| vulkan.counter_binding);
        for &at in &order {
            let given = self.given_binding(at, program, options, default_set);
            bindings[at] = given.map(|(set, binding)| VulkanBinding { set, binding, counter: None });
            let set = given.map_or(self.slots[at].space.unwrap_or(default_set), |given| given.0);
            taken.extend(given.into_iter().chain(counter_of(&self.slots[at]).map(|counter| (set, counter))));
        }
        for heap in ["fvk-bind-resource-heap", "fvk-bind-sampler-heap", "fvk-bind-counter-heap"] {
            taken.extend(number(options, heap, 1).zip(number(options, heap, 0)));
        }
        let mut searched = FxHashMap::default();
        let mut lowest_free = |set: u32, from: u32| {
            let next: &mut u32 = searched.entry((set, from)).or_insert(from);
            while !taken.insert((set, *next)) {
                *next = next.wrapping_add(1);
            }
            *next
        };
        // An append or consume buffer has its counter from the start. Any other gets one when it is first used.
        for early in [true, false] {
            for &at in &order {
                let slot = &self.slots[at];
                let set = slot.space.unwrap_or(default_set);
                let from = if options.has("fvk-auto-shift-bindings") { shift(options, slot.class, set) } else { 0 };
                let found = bindings[at].get_or_insert_with(|| VulkanBinding {
                    set,
                    binding: lowest_free(set, from),
                    counter: None,
                });
                let is_counted = usage.counted.contains(&at);
                if if early { slot.is_queue } else { is_counted && !slot.is_queue } {
                    found.counter = Some(counter_of(slot).unwrap_or_else(|| lowest_free(found.set, from)));
                }
            }
        }
        bindings
    }
}

fn shift(options: &Options, class: RegisterClass, set: u32) -> u32 {
    let name = ["fvk-b-shift", "fvk-t-shift", "fvk-u-shift", "fvk-s-shift"][class as usize];
    let applies = options.values(name).filter(|words| words[1] == "all" || words[1].parse() == Ok(set)).last();
    applies.and_then(|words| words[0].parse().ok()).unwrap_or(0)
}
