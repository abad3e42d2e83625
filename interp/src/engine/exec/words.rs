//! The quick way to load or store one aligned 32-bit word for each lane.
//!
//! Each function gives the lanes that it has dealt with. The rest take the general way, and doing that after this
//! changes nothing.

use crate::engine::Mask;
use crate::engine::memory::Memory;
use crate::engine::order::Accessor;
use crate::engine::registers::{Chunk, Registers, Slot, lanes};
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
    #[inline(always)]
    pub fn load_unwatched(self, registers: &mut Registers, memory: &Memory, among: Mask) -> Mask {
        if let Some(first) = lanes(among).next().filter(|_| registers.is_uniform(self.address, among)) {
            let word = memory.bits(self.offset(registers.word(self.address, first)), 4);
            registers.set_words(self.leaf.slot, among, word as u32);
            return among;
        }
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

    /// Tries the `wanted` lanes of a chunk, and again those that may have failed only for want of a record.
    /// Gives the lanes that `access` could not deal with.
    #[inline(always)]
    fn each(
        self,
        memory: &mut Memory,
        (chunk, addresses): (usize, &Chunk),
        mut wanted: u16,
        mut access: impl FnMut(&mut Memory, usize, usize, Accessor) -> Option<()>,
    ) -> u16 {
        let mut is_prepared = false;
        loop {
            let mut failed = 0;
            // No call in here, so that the memory's tables stay in registers.
            while wanted != 0 {
                let i = wanted.trailing_zeros() as usize % CHUNK;
                wanted &= wanted - 1;
                if access(memory, i, self.offset(addresses.0[i]), self.by(chunk * CHUNK + i)).is_none() {
                    failed |= 1 << i;
                }
            }
            if failed == 0 || is_prepared {
                return failed;
            }
            lanes(failed.into()).for_each(|i| memory.prepare(self.offset(addresses.0[i])));
            (wanted, is_prepared) = (failed, true);
        }
    }

    /// Gives the lanes that it could not load.
    #[inline(never)]
    fn load_chunk(self, registers: &mut Registers, memory: &mut Memory, chunk: usize, wanted: u16) -> u16 {
        let starts = [self.address, self.leaf.slot].map(|slot| registers.base(slot) + chunk);
        let (addresses, mut tags) = (registers.bits[starts[0]], Tags::empty());
        let words = &mut registers.bits[starts[1]];
        let failed = self.each(memory, (chunk, &addresses), wanted, |memory, i, offset, by| {
            let (word, its_tags) = memory.quick_load(offset, by)?;
            (words.0[i], tags) = (word, tags | its_tags);
            Some(())
        });
        if !tags.is_empty() {
            for i in lanes((wanted & !failed).into()) {
                registers.set_shadow(self.leaf.slot, chunk * CHUNK + i, memory.shadow_at(self.offset(addresses.0[i])));
            }
        }
        failed
    }

    #[inline(never)]
    pub fn store(self, registers: &Registers, memory: &mut Memory, among: Mask) -> Mask {
        let mut done = among;
        for chunk in 0..registers.chunks {
            let [addresses, words] =
                [self.address, self.leaf.slot].map(|slot| &registers.bits[registers.base(slot) + chunk]);
            let wanted = (among >> (chunk * CHUNK)) as u16;
            let failed = if registers.dirty[self.leaf.slot as usize] {
                let shadows = &registers.shadows[registers.base(self.leaf.slot) + chunk];
                self.each(memory, (chunk, addresses), wanted, |memory, i, offset, by| {
                    let shadow = Some(shadows.get(i)).filter(|shadow| !shadow.tags.contains(Tags::UNDEFINED))?;
                    memory.quick_store(offset, Cell { bits: words.0[i].into(), shadow }, by)
                })
            } else {
                self.each(memory, (chunk, addresses), wanted, |memory, i, offset, by| {
                    memory.quick_store(offset, Cell::clean(words.0[i].into()), by)
                })
            };
            done &= !(Mask::from(failed) << (chunk * CHUNK));
        }
        done
    }
}
