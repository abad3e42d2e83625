//! The common ops on 32-bit floats, as loops that are compiled for one op each.

use wavecheck_ir::{Op, Scalar};

use super::Machine;
use crate::engine::Mask;
use crate::engine::arith::bound::{self, Bounded, Effect, Format, Freedom};
use crate::engine::arith::{Arith, Quirks, Strictness};
use crate::engine::registers::{Chunk, Registers, ShadowChunk, Slot, in_chunk, lanes};
use crate::engine::shadow::Cell;
use crate::engine::vectors::{CHUNK, vectorised};

/// With no other quirks, an op calls nothing, and so the compiler can turn its branches into selects.
const BRANCHLESS: Quirks = Quirks::FLUSH_DENORMALS.union(Quirks::RELAXED);

/// A sum, a difference or a product.
#[inline(always)]
pub(super) fn float(registers: &mut Registers, to: Slot, operands: [Slot; 2], arith: Arith, active: Mask) {
    let operands = (operands, active);
    let approximate = arith.quirks.intersects(Quirks::OPEN | Quirks::RELAXED);
    let freedom = Freedom { strictness: arith.strictness, approximate, rearranged: true };
    let flush = arith.quirks.contains(Quirks::FLUSH_DENORMALS);
    // Most arithmetic is of this kind, and a kernel that knows so has less to do.
    const FAST: Freedom = Freedom { strictness: Strictness::Fast, approximate: false, rearranged: true };
    let (add, subtract, multiply) = (|a, b| a + b, |a, b| a - b, |a, b| a * b);
    match (arith.op, arith.quirks.contains(Quirks::RELAXED)) {
        (Op::FAdd, _) if freedom == FAST => bounded::<false>(registers, to, operands, FAST, flush, add, bound::sum),
        (Op::FMul, _) if freedom == FAST => {
            bounded::<false>(registers, to, operands, FAST, flush, multiply, bound::product)
        }

        (Op::FAdd, false) => bounded::<false>(registers, to, operands, freedom, flush, add, bound::sum),
        (Op::FSub, false) => bounded::<false>(registers, to, operands, freedom, flush, subtract, bound::sum),
        (_, false) => bounded::<false>(registers, to, operands, freedom, flush, multiply, bound::product),
        (Op::FAdd, true) => bounded::<true>(registers, to, operands, freedom, flush, add, bound::sum),
        (Op::FSub, true) => bounded::<true>(registers, to, operands, freedom, flush, subtract, bound::sum),
        (_, true) => bounded::<true>(registers, to, operands, freedom, flush, multiply, bound::product),
    }
}

#[inline(always)]
fn bounded<const RELAXED: bool>(
    registers: &mut Registers,
    to: Slot,
    (operands, active): ([Slot; 2], Mask),
    freedom: Freedom,
    flush: bool,
    value: impl Fn(f32, f32) -> f32,
    effect: impl Fn(Format<f32>, Bounded<f32>, Bounded<f32>, f32) -> Effect<f32>,
) {
    let format = if RELAXED { Format::relaxed() } else { Format::single() };
    let (target, [a, b]) = (registers.base(to), operands.map(|slot| registers.base(slot)));
    let least = if flush { f32::MIN_POSITIVE } else { 0.0 };
    let flushed = |value: f32| if value.abs() < least { 0f32.copysign(value) } else { value };
    let [shadow_a, shadow_b] = operands.map(|slot| registers.shadow_base(slot));
    for i in 0..registers.chunks {
        if in_chunk(active, i) == 0 {
            continue;
        }
        let (a, b) = (registers.bits[a + i].0, registers.bits[b + i].0);
        let (shadow_a, shadow_b) = (registers.shadows[shadow_a + i], registers.shadows[shadow_b + i]);
        let (mut bits, mut shadows) = (Chunk::default(), ShadowChunk::default());
        for lane in 0..CHUNK {
            let a = Bounded::new(flushed(f32::from_bits(a[lane])), shadow_a.get(lane));
            let b = Bounded::new(flushed(f32::from_bits(b[lane])), shadow_b.get(lane));
            let (a, b) = if RELAXED { (a.narrowed(), b.narrowed()) } else { (a, b) };
            let result = flushed(value(a.value, b.value));
            bits.0[lane] = result.to_bits();
            shadows.set(lane, bound::finish(format, freedom, effect(format, a, b, result), result));
        }
        (registers.bits[target + i], registers.shadows[target + i]) = (bits, shadows);
    }
    registers.dirty[to as usize] = true;
}

/// Gives the effort that it took.
#[inline(always)]
pub(super) fn each_single(
    registers: &mut Registers,
    to: Slot,
    [a, b]: [Slot; 2],
    among: Mask,
    op: impl Fn([Cell; 3]) -> Cell,
) -> u64 {
    let is_uniform = registers.is_uniform(a, among) && registers.is_uniform(b, among);
    let mut last = None;
    for lane in lanes(among) {
        let result = match last {
            Some(result) if is_uniform => result,
            _ => *last.insert(op([registers.cell(a, lane), registers.cell(b, lane), Cell::default()])),
        };
        registers.set_cell(to, lane, result);
    }
    effort(among, is_uniform)
}

fn effort(among: Mask, is_uniform: bool) -> u64 {
    u64::from(among.count_ones() / if is_uniform { 6 } else { 1 })
}

/// As [`each_single`], a whole chunk at a time.
#[inline(always)]
fn each_chunk(
    registers: &mut Registers,
    to: Slot,
    [a, b]: [Slot; 2],
    among: Mask,
    op: impl Fn([Cell; 3]) -> Cell,
) -> u64 {
    let is_uniform = registers.is_uniform(a, among) && registers.is_uniform(b, among);
    let (mut results, mut is_known) = ((Chunk::default(), ShadowChunk::default()), false);
    for i in 0..registers.chunks {
        let wanted = in_chunk(among, i);
        if wanted == 0 {
            continue;
        }
        if !is_known {
            let (a, b) = (registers.chunk(a, i), registers.chunk(b, i));
            for lane in 0..CHUNK {
                let a = Cell { bits: a.0.0[lane].into(), shadow: a.1.get(lane) };
                let b = Cell { bits: b.0.0[lane].into(), shadow: b.1.get(lane) };
                let result = op([a, b, Cell::default()]);
                results.0.0[lane] = result.bits as u32;
                results.1.set(lane, result.shadow);
            }
            is_known = is_uniform && wanted == u16::MAX;
        }
        registers.set_chunk(to, i, wanted, &results);
    }
    effort(among, is_uniform)
}

impl Machine<'_> {
    /// Says whether it is one of the ops that have a loop of their own.
    #[inline(never)]
    pub(super) fn singles(&mut self, to: Slot, operands: [Slot; 2], arith: Arith, among: Mask) -> bool {
        let registers = &mut self.batch.registers;
        macro_rules! loops {
            ($($op:ident => $to:ident,)*) => {
                match (arith.op, arith.from, arith.to) {
                    $((Op::$op, Scalar::F32, Scalar::$to) if !arith.quirks.contains(Quirks::DEVICE) => {
                        // It is so already, but the compiler now knows it.
                        let within = |quirks| Arith {
                            op: Op::$op, from: Scalar::F32, to: Scalar::$to, quirks: arith.quirks & quirks, ..arith
                        };
                        if BRANCHLESS.contains(arith.quirks) {
                            vectorised!(self.vectors, each_chunk(registers, to, operands, among,
                                #[inline(always)] |args| within(BRANCHLESS).apply_float(args)))
                        } else {
                            each_single(registers, to, operands, among,
                                #[inline(always)] |args| within(!Quirks::DEVICE).apply_float(args))
                        }
                    })*
                    _ => return false,
                }
            };
        }
        self.run.effort += loops! {
            FDiv => F32, FNeg => F32, FAbs => F32, FMin => F32, FMax => F32, Saturate => F32, Sqrt => F32,
            Rsqrt => F32, Floor => F32, Frac => F32, Copy => F32, FLt => Bool, FLe => Bool,
        };
        true
    }
}
