//! Vulkan sets and bindings.

use rustc_hash::FxHashMap;
use wavecheck_ir::{EntityRef, RegisterClass, VulkanBinding};

use super::registers::Ranges;
use super::{Slot, Slots, Usage, letter, number};
use crate::hir::{BlockId, Program};
use crate::{HeapBindings, Options};

pub(super) struct Bindings {
    pub of_slots: Vec<Option<VulkanBinding>>,
    pub heaps: HeapBindings,
}

/// The bindings that are taken in each set.
#[derive(Default)]
struct Taken(FxHashMap<u32, Ranges>);

impl Taken {
    fn take(&mut self, set: u32, first: u32, count: u32) {
        self.0.entry(set).or_default().take(first, Some(count));
    }

    /// Takes the lowest run of `count` that starts at `from` or, if there is room, later.
    fn lowest_free(&mut self, set: u32, from: u32, count: u32) -> u32 {
        let ranges = self.0.entry(set).or_default();
        let first = [from, 0].into_iter().find_map(|from| ranges.first_gap(from, Some(count))).unwrap_or(from);
        ranges.take(first, Some(count));
        first
    }
}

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

    /// The slots that take bindings, in DXC's order: a block comes after the resources in it, if it holds any numbers.
    fn in_vulkan_order(&self, program: &Program) -> Vec<usize> {
        let place = |at: usize| match program.blocks.get(BlockId::new(at)) {
            Some(block) if block.members.is_empty() => None,
            Some(block) if at > 0 => Some(block.end),
            _ => Some(self.slots[at].order),
        };
        let has_descriptor = |&at: &usize| self.slots[at].inline.is_none() && !self.slots[at].is_combined;
        let mut order: Vec<usize> =
            (0..self.slots.len()).filter(has_descriptor).filter(|&at| place(at).is_some()).collect();
        order.sort_by_key(|&at| place(at));
        order
    }

    /// As in DXC: every declared resource takes a binding, the given ones first, then the lowest free in order. The heaps
    /// come last.
    pub(super) fn vulkan_bindings(&self, program: &Program, options: &Options, usage: &Usage) -> Bindings {
        let default_set = number(options, "auto-binding-space", 0).unwrap_or(0);
        let order = self.in_vulkan_order(program);
        let mut taken = Taken::default();
        let mut bindings = vec![None; self.slots.len()];
        let counter_of = |slot: &Slot| program.vulkan.get(&slot.pos).and_then(|vulkan| vulkan.counter_binding);
        for &at in &order {
            let slot = &self.slots[at];
            let given = self.given_binding(at, program, options, default_set);
            if let Some((set, binding)) = given {
                bindings[at] = Some(VulkanBinding { set, binding, counter: None });
                taken.take(set, binding, slot.span);
            }
            let set = given.map_or(slot.space.unwrap_or(default_set), |given| given.0);
            if let Some(counter) = counter_of(slot) {
                taken.take(set, counter, 1);
            }
        }
        let given_heaps = HEAP_OPTIONS.map(|name| number(options, name, 1).zip(number(options, name, 0)));
        for (set, binding) in given_heaps.into_iter().flatten() {
            taken.take(set, binding, 1);
        }
        // An append or consume buffer has its counter from the start. Any other gets one when it is first used.
        for early in [true, false] {
            for &at in &order {
                let slot = &self.slots[at];
                let set = slot.space.unwrap_or(default_set);
                let from = if options.has("fvk-auto-shift-bindings") { shift(options, slot.class, set) } else { 0 };
                let found = bindings[at].get_or_insert_with(|| VulkanBinding {
                    set,
                    binding: taken.lowest_free(set, from, slot.span),
                    counter: None,
                });
                let gets_counter = if early { slot.is_queue } else { usage.counted.contains(&at) && !slot.is_queue };
                if gets_counter {
                    found.counter = Some(counter_of(slot).unwrap_or_else(|| taken.lowest_free(found.set, from, 1)));
                }
            }
        }
        let [resources, samplers, counters] = [0, 1, 2].map(|heap| {
            usage.heaps[heap].then(|| {
                let (set, binding) = given_heaps[heap].unwrap_or_else(|| (0, taken.lowest_free(0, 0, 1)));
                VulkanBinding { set, binding, counter: None }
            })
        });
        Bindings { of_slots: bindings, heaps: HeapBindings { resources, samplers, counters } }
    }
}

const HEAP_OPTIONS: [&str; 3] = ["fvk-bind-resource-heap", "fvk-bind-sampler-heap", "fvk-bind-counter-heap"];

fn shift(options: &Options, class: RegisterClass, set: u32) -> u32 {
    let name = ["fvk-b-shift", "fvk-t-shift", "fvk-u-shift", "fvk-s-shift"][class as usize];
    let applies = options.values(name).filter(|words| words[1] == "all" || words[1].parse() == Ok(set)).last();
    applies.and_then(|words| words[0].parse().ok()).unwrap_or(0)
}
