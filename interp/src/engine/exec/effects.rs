//! Vertices that are emitted, rays that are traced, shaders that are called and hits that are reported.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavecheck_ir::{Imm, Op, Props, Scalar};

use super::Machine;
use crate::engine::registers::{has_lane, lanes};
use crate::engine::shadow::{Cell, Tags};
use crate::engine::steps::Flat;
use crate::engine::{Answer, Effect, Ending};
use crate::inputs::Descriptor;

pub(super) const STREAMS: usize = 4;
/// The [`crate::engine::Run::effort`] of one scalar of an effect.
const SCALAR_EFFORT: u64 = 2;

/// The bits that count in each of the first operands.
fn masks(op: Op) -> &'static [u32] {
    match op {
        Op::TraceRay => &[!0, !0, 0xff, 0xf, 0xf, 0xffff],
        _ => &[],
    }
}

/// A number that a stage which does not run might have given. It is the same at every width of its type.
fn invented(scalar: Scalar, is_boolean: bool, hash: u64) -> u64 {
    let [choice, number] = [hash >> 61, hash >> 40 & 0xff];
    match choice {
        _ if is_boolean || scalar == Scalar::Bool => choice & 1,
        0 => 0,
        1 if scalar.is_float() => scalar.float_bits(-1.0),
        2 if scalar.is_float() => scalar.float_bits(number as f64 / 4.0),
        _ if scalar.is_float() => scalar.float_bits(number as f64 / 256.0),
        1 => number,
        2..5 => number & 1,
        _ => number & 7,
    }
}

impl Machine<'_> {
    pub(super) fn effect(&mut self, flat: &Flat) {
        let active = self.batch.active;
        let stream = if let Imm::Index(stream) = flat.imm { stream } else { 0 };
        let scalars = (flat.operands.len() + self.program.outputs.len()) as u64;
        self.run.fuel_used += u64::from(active.count_ones());
        self.run.effort += SCALAR_EFFORT * scalars * u64::from(active.count_ones());
        if flat.op == Op::EndPrimitive {
            self.batch.in_strip[stream as usize % STREAMS] &= !active;
            return;
        }
        for lane in lanes(active) {
            let mut effect = Effect {
                op: flat.op,
                loc: self.program.locs[self.batch.pc as usize - 1],
                stream,
                vertex: self.vertices,
                operands: self.handed_over(flat, lane),
            };
            let thread = self.thread(lane);
            let earlier = self.run.effects.entry(thread).or_default().0.len();
            if flat.op == Op::EmitVertex {
                if self.program.entry.primitives.max_vertices.is_some_and(|most| earlier >= most as usize) {
                    continue;
                }
                self.emit_vertex(&mut effect, lane);
            } else if !flat.results.is_empty() {
                self.answer(flat, &effect, earlier, lane);
            }
            self.run.effects.entry(thread).or_default().0.push(effect);
        }
        if flat.op.has(Props::TERMINATOR) {
            self.batch.alive &= !active;
        }
        self.batch.active &= self.batch.alive;
    }

    fn handed_over(&mut self, flat: &Flat, lane: usize) -> Vec<(Scalar, Cell)> {
        let get = |&(scalar, slot)| (scalar, self.batch.registers.get(slot, scalar, lane));
        let mut operands: Vec<_> = flat.operands.iter().map(get).collect();
        for ((_, cell), &mask) in operands.iter_mut().zip(masks(flat.op)) {
            cell.bits &= u64::from(mask);
        }
        if flat.op == Op::TraceRay {
            self.check_uniformity(flat.operands[0].1);
            operands[0].1 = match self.descriptor(flat.operands[0].1, lane) {
                (Some(Descriptor::Scene(scene)), choice) => Cell::tagged(scene.number.into(), choice),
                _ => Cell::tagged(u32::MAX.into(), Tags::UNDEFINED),
            };
        }
        operands
    }

    fn emit_vertex(&mut self, effect: &mut Effect, lane: usize) {
        let in_strip = &mut self.batch.in_strip[effect.stream as usize % STREAMS];
        effect.operands.push((Scalar::Bool, Cell::clean((!has_lane(*in_strip, lane)).into())));
        *in_strip |= 1 << lane;
        self.vertices += 1;
        for (index, port) in self.program.outputs.iter().enumerate() {
            for slot in port.slots() {
                let cell = self.batch.registers.get(slot, port.scalar, lane);
                self.output(index, cell, port.stream == effect.stream, self.thread(lane));
            }
        }
    }

    /// Gives a thread the results of its op, which follows `earlier` others.
    fn answer(&mut self, flat: &Flat, effect: &Effect, earlier: usize, lane: usize) {
        let thread = self.thread(lane);
        let answer = match self.callees.as_mut().map(|callees| callees.call(thread, effect, &mut self.run.memories)) {
            Some(Some(answer)) => answer,
            Some(None) => {
                self.halt(Ending::Stopped);
                Answer::default()
            }
            None => {
                let bits = flat.results.iter().enumerate().map(|(index, &(scalar, _))| {
                    let is_boolean = self.program.model.boolean_answers >> (index % 64) & 1 != 0;
                    let hash = FxBuildHasher.hash_one((self.inputs.rays.answer_seed, thread, earlier, index));
                    invented(scalar, is_boolean, (hash ^ hash >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
                });
                Answer { bits: bits.collect(), ends_thread: false }
            }
        };
        // A thread that might have made other calls before this one would have got another answer.
        let doubt = self.run.effects[&thread].1 | self.path_choice(lane);
        for (index, &(scalar, slot)) in flat.results.iter().enumerate() {
            let cell = answer
                .bits
                .get(index)
                .map_or(Cell::tagged(0, Tags::UNDEFINED), |bits| Cell::clean(bits & scalar.mask()));
            self.batch.registers.set(slot, scalar, lane, cell.chosen_by(doubt));
        }
        self.batch.alive &= !(u128::from(answer.ends_thread) << lane);
    }
}
