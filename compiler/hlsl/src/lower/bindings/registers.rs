//! Direct3D registers.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, RegisterClass};

use super::{Slots, Usage, number, unqualified};
use crate::Options;
use crate::error::Res;

impl Slots<'_> {
    /// Puts each resource in use that has no register where another compiler put the next one of its name.
    pub(super) fn follow(&mut self, chosen: &[(String, ir::Register)], usage: &Usage) {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (name, register) in chosen.iter().rev() {
            by_name.entry((unqualified(name).to_owned(), register.class)).or_default().push(register);
        }
        for (_, slot) in self.slots.iter_mut().enumerate().filter(|(at, _)| usage.used.contains(at)) {
            let register = by_name.get_mut(&(slot.name.clone(), slot.class)).and_then(Vec::pop);
            if let (Some(register), None) = (register, slot.index) {
                (slot.index, slot.space) = (Some(register.index), slot.space.or(Some(register.space)));
            }
        }
    }

    /// As in DXC: only resources in use take registers, the bound ones first, then the rest in the first gap that fits.
    pub(super) fn registers(&self, options: &Options, usage: &Usage) -> Res<Vec<Option<ir::Register>>> {
        let default_space = number(options, "auto-binding-space", 0).unwrap_or(0);
        let reserves = options.has("flegacy-resource-reservation");
        let wanted = |&at: &usize| {
            let slot = &self.slots[at];
            slot.inline.is_none() && (usage.used.contains(&at) || reserves && slot.index.is_some())
        };
        let mut order: Vec<usize> = (0..self.slots.len()).filter(wanted).collect();
        order.sort_by_key(|&at| (self.slots[at].index.is_none(), at > 0, self.slots[at].order));
        let mut taken = FxHashMap::<(RegisterClass, u32), Ranges>::default();
        let mut registers = vec![None; self.slots.len()];
        for at in order {
            let slot = &self.slots[at];
            let space = slot.space.unwrap_or(if slot.index.is_some() { 0 } else { default_space });
            let ranges = taken.entry((slot.class, space)).or_default();
            let index = slot.index.or_else(|| ranges.first_gap(0, slot.count));
            let index = index.ok_or_else(|| {
                slot.pos.invalid(format_args!("no registers are left for `{}` in space {space}", slot.name))
            });
            // SPIR-V has no use for registers, so running out of them is no error there.
            let Some(index) = index.map(Some).or_else(|problem| if options.spirv { Ok(None) } else { Err(problem) })?
            else {
                continue;
            };
            ranges.take(index, slot.count);
            registers[at] = Some(ir::Register { class: slot.class, index, space });
        }
        Ok(registers)
    }
}

/// The registers taken in one class and space, or the bindings in one set: each run's start, and its end.
#[derive(Default)]
pub(super) struct Ranges(BTreeMap<u64, u64>);

const REGISTERS: u64 = 1 << 32;

impl Ranges {
    pub fn take(&mut self, index: u32, count: Option<u32>) {
        let (index, end) = (u64::from(index), count.map_or(REGISTERS, |count| u64::from(index) + u64::from(count)));
        let start = self.0.range(..=index).next_back().filter(|run| *run.1 >= index).map_or(index, |run| *run.0);
        let run = self.0.entry(start).or_insert(end);
        *run = end.max(*run);
    }

    pub fn first_gap(&self, from: u32, count: Option<u32>) -> Option<u32> {
        let mut next = u64::from(from);
        for (&start, &end) in &self.0 {
            if count.is_some_and(|count| next + u64::from(count) <= start) {
                break;
            }
            next = end.max(next);
        }
        u32::try_from(next).ok()
    }
}
