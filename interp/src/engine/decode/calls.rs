//! Decodes the ops that reach other stages, and ray queries.

use wavecheck_ir::{Constant, InstData, Op, Scalar, Space, Value};

use super::contents::Moment;
use super::{Decoder, Frame, Val, cells_in, slots_of};
use crate::engine::registers::Slot;
use crate::engine::steps::{Flat, Slots, Step};

impl Decoder<'_> {
    fn flattened(&mut self, frame: &mut Frame<'_>, values: &[Value]) -> Vec<(Scalar, Slot)> {
        let mut all = Vec::new();
        for &value in values {
            let slots = self.value(frame, value).slots;
            let mut cell = 0;
            for scalar in self.scalars(frame.function.ty(value)) {
                all.push((scalar, slots[cell]));
                cell += cells_in(scalar) as usize;
            }
        }
        all
    }

    pub(super) fn flat(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Box<Flat> {
        for &result in &data.results {
            let slots = self.allocate_for(frame.function.ty(result));
            frame.define(result, Val::of(slots));
        }
        let [operands, results] = [&data.args, &data.results].map(|values| self.flattened(frame, values));
        Box::new(Flat { op: data.op, imm: data.imm.clone(), operands, results })
    }

    pub(super) fn effect(&mut self, frame: &mut Frame<'_>, data: &InstData) {
        let flat = self.flat(frame, data);
        self.emit(Step::Effect(flat));
        match data.op {
            Op::EmitVertex => self.forget_outputs(),
            Op::IgnoreHit | Op::AcceptHit => self.leak_to(0),
            _ => {}
        }
    }

    fn forget_outputs(&mut self) {
        for (id, global) in self.module.globals.iter().filter(|(_, global)| global.space == Space::Output) {
            let leaves = self.leaves(global.ty, &Constant::Undef).into_iter();
            let undefined: Slots =
                leaves.flat_map(|(scalar, bits, tags)| slots_of(self.constant(scalar, bits, tags), scalar)).collect();
            if !self.is_per_group(Space::Output) {
                let first = self.globals[id].displacement;
                self.contents.store(first, &undefined, Moment(self.pc(), self.segment));
                self.merge(first, &undefined);
            }
        }
    }
}
