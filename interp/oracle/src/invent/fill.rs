//! Fills blocks of bytes with numbers of a style.

use fastrand::Rng;
use wavecheck_ir::{Scalar, Shape};
use wavecheck_pipeline::DataFormat;

use super::needs::{ResourceNeed, Slots};
use super::style::{Slot, Style};

/// Past so many elements the earlier ones are reused. It is no power of two.
const FRESH_ELEMENTS: u32 = 260;

pub(super) struct Filler {
    pub style: Style,
    pub rng: Rng,
}

impl Filler {
    /// The data of one descriptor.
    pub fn block(&mut self, need: &ResourceNeed, elements: u32) -> Vec<u8> {
        if need.writable && self.style.clears_outputs {
            return vec![0; need.period() as usize * elements as usize];
        }
        let mut bytes = self.structures(&need.slots, need.period(), elements);
        for (&offset, slot) in need.slots.within(need.period()).filter(|_| need.shape == Shape::Constant) {
            if let Some(size) = self.style.size_for(slot) {
                put(&mut bytes, offset as usize, slot.scalar, size);
            }
        }
        bytes
    }

    /// Bytes that no slot covers hold a pattern, so that a stray read shows.
    pub fn structures(&mut self, slots: &Slots, stride: u32, count: u32) -> Vec<u8> {
        let mut bytes = vec![0; stride as usize * count.min(FRESH_ELEMENTS) as usize];
        let salt = self.rng.u8(..);
        for (index, word) in bytes.chunks_exact_mut(4).enumerate() {
            word.copy_from_slice(&[0, (index as u8).wrapping_mul(7), salt, 0x41]);
        }
        for (&offset, slot) in slots.within(stride) {
            self.column(&mut bytes, stride, offset, slot);
        }
        let total = stride as usize * count as usize;
        while bytes.len() < total {
            bytes.extend_from_within(..bytes.len().min(total - bytes.len()));
        }
        bytes
    }

    /// One slot of each structure.
    pub fn column(&mut self, bytes: &mut [u8], stride: u32, offset: u32, slot: &Slot) {
        let series = self.style.series(slot, &mut self.rng);
        for (index, element) in (0..).zip(bytes.chunks_exact_mut(stride as usize)) {
            put(element, offset as usize, slot.scalar, series.bits(index));
        }
    }
}

pub(crate) fn get(bytes: &[u8], offset: usize, scalar: Scalar) -> u64 {
    let own = bytes.get(offset..offset + scalar.bytes() as usize).unwrap_or_default();
    own.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Does nothing past the end.
pub(super) fn put(bytes: &mut [u8], offset: usize, scalar: Scalar, bits: u64) {
    let width = scalar.bytes() as usize;
    if let Some(own) = bytes.get_mut(offset..offset + width) {
        own.copy_from_slice(&bits.to_le_bytes()[..width]);
    }
}

/// The format in which a block reads best: that of its slots, if they all have one type.
pub(super) fn block_format(slots: &Slots, byte_len: usize) -> DataFormat {
    let mut scalars = slots.0.values().map(|slot| slot.scalar);
    let only = scalars.next().filter(|&first| scalars.all(|scalar| scalar == first));
    let mut formats = only.map(format_of).into_iter().chain([DataFormat::Hex32, DataFormat::Hex16]);
    formats.find(|format| byte_len.is_multiple_of(format.byte_len())).unwrap_or(DataFormat::Hex8)
}

pub(super) fn format_of(scalar: Scalar) -> DataFormat {
    match scalar {
        Scalar::Bool => DataFormat::Bool,
        Scalar::I8 => DataFormat::Hex8,
        Scalar::I16 => DataFormat::Int16,
        Scalar::I32 => DataFormat::Int32,
        Scalar::I64 => DataFormat::Int64,
        Scalar::F16 => DataFormat::Float16,
        Scalar::F32 => DataFormat::Float32,
        Scalar::F64 => DataFormat::Float64,
    }
}
