//! Arithmetic that works out shadows too. The common 32-bit ops are loops that vectorise; the rest go lane by lane.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavecheck_ir::{Op, Scalar};

use super::Machine;
use super::floats::each_single;
use super::straight::{Bits, is_exceptional};
use crate::engine::Mask;
use crate::engine::arith::bound::Format;
use crate::engine::arith::nudge::Nudge;
use crate::engine::arith::{self, Arith, Quirks};
use crate::engine::registers::{Chunk, Registers, Slot, ZERO, lanes};
use crate::engine::shadow::{Cell, Shadow, Tags};
use crate::engine::steps::Repack;
use crate::engine::vectors::{CHUNK, gather_mask};

#[inline(always)]
fn binary(registers: &mut Registers, to: Slot, operands: [Slot; 2], kernel: impl Fn(u32, u32) -> u32) {
    Bits::of(registers).binary(to, operands, kernel);
}

/// The greatest integer up to which `f32` has them all.
const EXACT_INTEGERS: u32 = 1 << f32::MANTISSA_DIGITS;

/// Compares 32-bit floats, and gives the lanes where the answer may be in question.
#[inline(always)]
fn comparison(registers: &mut Registers, to: Slot, [a, b]: [Slot; 2], holds: impl Fn(f32, f32) -> bool) -> Mask {
    let (format, mut open) = (Format::<f32>::single(), 0);
    for i in 0..registers.chunks {
        let (left, right) = (&registers.bits[registers.base(a) + i].0, &registers.bits[registers.base(b) + i].0);
        let shadows =
            (&registers.shadows[registers.shadow_base(a) + i], &registers.shadows[registers.shadow_base(b) + i]);
        let (mut result, mut doubts) = (Chunk::default(), [0; CHUNK]);
        for lane in 0..CHUNK {
            let (x, y, a, b) =
                (f32::from_bits(left[lane]), f32::from_bits(right[lane]), shadows.0.get(lane), shadows.1.get(lane));
            // Twice the bound, to be safe from the rounding of this test.
            let is_close = (a.error + b.error > 0.0) & ((x - y).abs() <= 2.0 * (a.error + b.error));
            result.0[lane] = holds(x, y).into();
            let is_open = is_close | (a.tags | b.tags).is_tainted() | format.is_odd(x) | format.is_odd(y);
            doubts[lane] = u8::from(is_open).wrapping_neg();
        }
        let target = registers.base(to) + i;
        registers.bits[target] = result;
        open |= gather_mask(doubts) << (i * CHUNK);
    }
    open
}

#[inline(always)]
pub(super) fn select(registers: &mut Registers, to: Slot, [condition, then, otherwise]: [Slot; 3], active: Mask) {
    let chosen = registers.lanes_where(condition, |word| word != 0);
    registers.copy(to, otherwise, active & !chosen);
    registers.merge(to, then, active & chosen);
    for lane in lanes(registers.tagged(condition, active)) {
        let [condition, then, otherwise] = [condition, then, otherwise].map(|slot| registers.cell(slot, lane));
        registers.set_cell(to, lane, arith::select(condition, then, otherwise));
    }
}

/// Gives an address that [`super::straight`] has computed the tags of its parts.
#[inline(never)]
pub(super) fn tag_index(registers: &mut Registers, to: Slot, [base, index]: [Slot; 2], len: u32, active: Mask) {
    let overrun = if len == 0 { 0 } else { active & registers.lanes_where(index, |index| index >= len) };
    for lane in lanes(overrun | registers.tagged(base, active) | registers.tagged(index, active)) {
        let cell = registers.cell(index, lane);
        let tags = registers.shadow(base, lane).tags
            | cell.as_choice()
            | Tags::OVERRUN.when(len != 0 && cell.bits >= len.into());
        registers.set_shadow(to, lane, Shadow::of(tags));
    }
}

pub(super) fn repack(registers: &mut Registers, repack: &Repack, active: Mask) {
    let Repack { from: (from, sources), to: (to, targets) } = repack;
    let piece = from.bits().min(to.bits()) as usize;
    let [per_source, per_target] = [from, to].map(|scalar| scalar.bits() as usize / piece);
    for (index, &target) in targets.iter().enumerate() {
        registers.clear(target, *to);
        for lane in lanes(active) {
            let (mut bits, mut tags) = (0, Tags::empty());
            for (shift, at) in (index * per_target..).take(per_target).enumerate() {
                let source = registers.get(sources[at / per_source], *from, lane);
                bits |= (source.bits >> (at % per_source * piece)) << (shift * piece);
                tags |= source.shadow.as_bits();
            }
            registers.set(target, *to, lane, Cell::tagged(bits & to.mask(), tags));
        }
    }
}

impl Machine<'_> {
    /// Works out again the lanes for which a kernel's answer is not the whole story.
    #[inline(never)]
    pub(super) fn settle_int(&mut self, to: Slot, [a, b]: [Slot; 2], arith: Arith) {
        let (registers, active, op) = (&self.batch.registers, self.batch.active, arith.op);

        let exceptional = active & registers.lanes_where(b, |second| is_exceptional(op, second));
        let special = registers.tagged(a, active) | registers.tagged(b, active) | exceptional;
        if special != 0 {
            self.lane_by_lane(to, [a, b, ZERO], arith, special);
        }
    }

    /// Any component-wise op, with a kernel for the lanes where nothing is in question if it has one.
    #[inline(always)]
    pub(super) fn map(&mut self, to: Slot, args: [Slot; 3], arith: Arith) {
        let (registers, active, [a, b, _]) = (&mut self.batch.registers, self.batch.active, args);
        let is_plain = (arith.quirks - Quirks::FLUSH_DENORMALS).is_empty();
        let rest = match (arith.op, arith.from, arith.to) {
            (Op::FLt, Scalar::F32, _) if is_plain => comparison(registers, to, [a, b], |a, b| a < b),
            (Op::FLe, Scalar::F32, _) if is_plain => comparison(registers, to, [a, b], |a, b| a <= b),
            (Op::FEq, Scalar::F32, _) if is_plain => comparison(registers, to, [a, b], |a, b| a == b),
            (Op::FNe, Scalar::F32, _) if is_plain => comparison(registers, to, [a, b], |a, b| a != b),
            (Op::Not, Scalar::Bool | Scalar::I32, _) if is_plain => {
                let ones = arith.to.mask() as u32;
                binary(registers, to, [a, a], |a, _| a ^ ones);
                registers.tagged(a, active)
            }
            (Op::SToF | Op::UToF, Scalar::I32, Scalar::F32) if is_plain => {
                binary(registers, to, [a, a], |a, _| (a as i32 as f32).to_bits());
                let shift = if arith.op == Op::SToF { EXACT_INTEGERS } else { 0 };
                registers.tagged(a, active)
                    | registers.lanes_where(a, |a| a.wrapping_add(shift) > EXACT_INTEGERS + shift)
            }
            _ => Mask::MAX,
        };
        registers.clear(to, arith.to);
        if active & rest != 0 && !self.singles(to, [a, b], arith, active & rest) {
            self.lane_by_lane(to, args, arith, active & rest);
        }
    }

    #[inline(never)]
    fn lane_by_lane(&mut self, to: Slot, [a, b, c]: [Slot; 3], arith: Arith, among: Mask) {
        let rest = if arith.is_plain_integer() { self.clean_integers(to, [a, b, c], arith, among) } else { among };
        self.run.effort += u64::from(among.count_ones() / 4 + 2 * rest.count_ones());
        let mut last = None;
        for lane in lanes(rest) {
            let registers = &mut self.batch.registers;
            let operand = |slot| if slot == ZERO { Cell::default() } else { registers.get(slot, arith.from, lane) };
            let args = [operand(a), operand(b), operand(c)];
            // Many values are uniform.
            let (result, trap) = match last {
                Some((same, computed)) if same == args => computed,
                _ => last.insert((args, arith.apply(args))).1,
            };
            registers.set(to, arith.to, lane, result);
            if matches!(arith.op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem) {
                self.divided(lane, args, trap);
            }
        }
    }

    /// Works on the bits alone in the lanes where nothing is in question, and gives the others.
    fn clean_integers(&mut self, to: Slot, args: [Slot; 3], arith: Arith, among: Mask) -> Mask {
        let registers = &mut self.batch.registers;
        let high = args.map(|slot| if arith.from.bits() == 64 && slot != ZERO { slot + 1 } else { ZERO });
        let mut rest = args.iter().chain(&high).fold(0, |rest, &slot| rest | registers.tagged(slot, among));
        for lane in lanes(among & !rest) {
            let bits =
                |i: usize| u64::from(registers.word(args[i], lane)) | u64::from(registers.word(high[i], lane)) << 32;
            let Some(result) = arith.apply_to_bits([bits(0), bits(1), bits(2)]) else {
                rest |= 1 << lane;
                continue;
            };
            registers.set_word(to, lane, result as u32);
            if arith.to.bits() == 64 {
                registers.set_word(to + 1, lane, (result >> 32) as u32);
            }
        }
        rest
    }

    fn divided(&mut self, lane: usize, [dividend, divisor, _]: [Cell; 3], trap: Option<&'static str>) {
        let choice = divisor.as_choice() | dividend.as_choice().when(divisor.bits != 0);
        if !choice.is_empty() {
            self.run.unsure_threads.insert(self.thread(lane));
        }
        if let Some(message) = trap {
            self.undefined(message, lane, choice);
        }
    }

    #[inline(never)]
    pub(super) fn nudge(&mut self, to: Slot, from: Slot, nudge: Nudge) {
        let (registers, active) = (&mut self.batch.registers, self.batch.active);
        (0..nudge.scalar.bits().div_ceil(32)).for_each(|half| registers.copy(to + half, from + half, active));
        let moved = if nudge.is_relaxed { active } else { registers.tagged(from, active) };
        self.run.effort += u64::from(moved.count_ones() / 2);
        let rounding = self.settings.rounding;
        if nudge.scalar == Scalar::F32 {
            each_single(registers, to, [from, ZERO], moved, |[cell, ..]| {
                Nudge { scalar: Scalar::F32, ..nudge }.apply(cell, rounding)
            });
            return;
        }
        for lane in lanes(moved) {
            registers.set(to, nudge.scalar, lane, nudge.apply(registers.get(from, nudge.scalar, lane), rounding));
        }
    }

    pub(super) fn digest(&mut self, site: u32, value: Slot, scalar: Scalar) {
        for lane in lanes(self.batch.active) {
            let (cell, thread) = (self.batch.registers.get(value, scalar, lane), self.thread(lane));
            let digest = &mut self.run.digests[site as usize];
            let hash = FxBuildHasher.hash_one((thread, cell.bits));
            digest.hash = digest.hash.wrapping_add(hash.wrapping_mul(hash >> 32 | 1));
            digest.rounded |= cell.shadow.error > 0.0 && !cell.shadow.tags.is_tainted();
        }
    }

    pub(super) fn spec_constant(&mut self, to: Slot, default: Slot, scalar: Scalar, id: u32) {
        let given = self.inputs.spec_constants.iter().find(|constant| constant.0 == id);
        let given = given.map(|&(_, bits)| {
            Cell::clean(if scalar == Scalar::Bool { (bits != 0).into() } else { bits & scalar.mask() })
        });
        let registers = &mut self.batch.registers;
        for lane in lanes(self.batch.active) {
            registers.set(to, scalar, lane, given.unwrap_or_else(|| registers.get(default, scalar, lane)));
        }
    }
}
