//! Vulkan's buffer addresses. There is one block of memory: all threads read its first part, and each thread of a
//! group has a word of the second to itself.

use super::globals::Registers;
use super::types::UINT;
use super::variables::Var;
use super::{Effects, Generator};
use crate::Features;

const SHARED_WORDS: u32 = 8;

impl Generator<'_, '_> {
    pub(super) fn declare_addresses(&mut self, registers: &mut Registers) {
        if !self.has(Features::ADDRESSES) {
            return;
        }
        self.line(format!("struct Region {{ uint words[{SHARED_WORDS}]; uint own[{}]; }};", self.target.threads));
        self.line(format!("cbuffer Pointers : {} {{ vk::BufferPointer<Region> Far; }}", registers.take('b', 1)));
    }

    /// A word of the block, as a place and as an address.
    fn far_word(&mut self, field: &str, first_word: u32, index: &str) -> (String, String) {
        let address = format!("(uint64_t)Far + ({first_word}u + ({index})) * 4u");
        let place = match self.choose.percent(60) {
            true => format!("Far.Get().{field}[{index}]"),
            false => format!("vk::BufferPointer<uint>({address}).Get()"),
        };
        (place, address)
    }

    pub(super) fn use_address(&mut self) -> Option<()> {
        self.perform(Effects::VARYING)?;
        let is_own = self.body.has_tid && self.target.stage.is_dispatched() && self.choose.percent(65);
        let (place, address) = if is_own {
            self.far_word("own", SHARED_WORDS, "tid")
        } else {
            let index = self.index(SHARED_WORDS, 1);
            self.far_word("words", 0, &index)
        };
        let is_raw = self.choose.percent(35);
        if is_own && self.choose.percent(60) {
            self.perform(Effects::SIDE_EFFECT)?;
            let value = self.expr(UINT, 1);
            let operator = self.choose.pick(&["=", "+=", "^="]);
            self.line(match is_raw {
                true => format!("vk::RawBufferStore<uint>({address}, {value});"),
                false => format!("{place} {operator} {value};"),
            });
        } else {
            let name = self.fresh("v");
            let value = if is_raw { format!("vk::RawBufferLoad<uint>({address})") } else { place };
            self.declare(Var::mutable(name, UINT), &value);
        }
        Some(())
    }
}
