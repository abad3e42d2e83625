//! The quick way to load or store one aligned 32-bit word for each lane.
//!
//! Each function gives the lanes that it has dealt with. The rest take the general way, and doing that after this
//! changes nothing.

use crate::engine::Mask;
use crate::engine::memory::{Accessor, Memory};
use crate::engine::registers::{Registers, Slot, lanes};
use crate::engine::shadow::{Cell, Tags};
use crate::engine::steps::Leaf;
use crate::engine::vectors::CHUNK;

/// One leaf of an access. The addresses of the lanes that are asked for lie within the memory.
#[derive(Clone, Copy)]
pub(super) struct Words {
    pub address: Slot,
    pub leaf: Leaf,
    pub first_thread: u32,
    pub by: Accessor,
}

impl Words {
    #[inline(always)]
    fn offset(self, address: u32) -> usize {
        address as usize + self.leaf.offset as usize
    }

    #[inline(always)]
    fn by(self, lane: usize) -> Accessor {
        Accessor { thread: self.first_thread + lane as u32, ..self.by }
    }

    /// From memory that nothing writes.
    pub fn load_unwatched(self, registers: &mut Registers, memory: &Memory, among: Mask) -> Mask {
        for lane in lanes(among) {
            let word = memory.bits(self.offset(registers.word(self.address, lane)), 4);
            registers.set_word(self.leaf.slot, lane, word as u32);
        }
        among
    }

    /// Once two threads have read a word, a third has nothing to add to its record. That makes two common patterns
    /// cheap: a chunk with one address, and a chunk with the addresses of the two before it.
    #[inline(always)]
    pub fn load(self, registers: &mut Registers, memory: &mut Memory, among: Mask) -> Mask {
        let (addresses, values) = (registers.base(self.address), registers.base(self.leaf.slot));
        let (mut done, mut repeats) = (among, 0);
        for chunk in 0..registers.chunks {
            let (wanted, own) = ((among >> (chunk * CHUNK)) as u16, registers.bits[addresses + chunk].0);
            let is_whole = wanted == u16::MAX;
            repeats = if is_whole && repeats > 0 && own == registers.bits[addresses + chunk - 1].0 {
                repeats + 1
            } else {
                u32::from(is_whole)
            };
            if repeats > 2 {
                registers.bits[values + chunk] = registers.bits[values + chunk - 1];
                continue;
            }
            let pair = if is_whole && own == [own[0]; CHUNK] { 0b11 } else { 0 };
            let mut failed = self.load_chunk(registers, memory, chunk, if pair == 0 { wanted } else { pair });
            let is_plain = failed == 0 && !registers.dirty[self.leaf.slot as usize];
            if pair != 0 && is_plain {
                registers.bits[values + chunk].0 = [registers.bits[values + chunk].0[0]; CHUNK];
            } else if pair != 0 {
                failed |= self.load_chunk(registers, memory, chunk, !pair);
            }
            repeats *= u32::from(is_plain);
            done &= !(Mask::from(failed) << (chunk * CHUNK));
        }
        done
    }

    /// Gives the lanes that it could not load.
    #[inline(never)]
    fn load_chunk(self, registers: &mut Registers, memory: &mut Memory, chunk: usize, mut wanted: u16) -> u16 {
        let (addresses, values) =
            (registers.bits[registers.base(self.address) + chunk].0, registers.base(self.leaf.slot) + chunk);
        let (mut words, mut failed) = (registers.bits[values], 0);
        while wanted != 0 {
            let i = wanted.trailing_zeros() as usize % CHUNK;
            let lane = chunk * CHUNK + i;
            wanted &= wanted - 1;
            let Some((word, shadow)) = memory.quick_load(self.offset(addresses[i]), self.by(lane)) else {
                failed |= 1 << i;
                continue;
            };
            words.0[i] = word;
            if !shadow.tags.is_empty() {
                registers.set_shadow(self.leaf.slot, lane, *shadow);
            }
        }
        registers.bits[values] = words;
        failed
    }

    #[inline(never)]
    pub fn store(self, registers: &Registers, memory: &mut Memory, among: Mask) -> Mask {
        let mut done = among;
        for chunk in 0..registers.chunks {
            let [addresses, words] =
                [self.address, self.leaf.slot].map(|slot| &registers.bits[registers.base(slot) + chunk].0);
            let shadows = &registers.shadows[registers.shadow_base(self.leaf.slot) + chunk];
            let mut wanted = (among >> (chunk * CHUNK)) as u16;
            while wanted != 0 {
                let i = wanted.trailing_zeros() as usize % CHUNK;
                let (lane, value) = (chunk * CHUNK + i, Cell { bits: words[i].into(), shadow: shadows.get(i) });
                wanted &= wanted - 1;
                if value.shadow.tags.contains(Tags::UNDEFINED)
                    || memory.quick_store(self.offset(addresses[i]), value, self.by(lane)).is_none()
                {
                    done &= !(1 << lane);
                }
            }
        }
        done
    }
}
