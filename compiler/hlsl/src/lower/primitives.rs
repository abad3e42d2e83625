//! The streams of a geometry shader, and the second phase of a hull shader.

use wavecheck_ir::{self as ir, BarrierMode, Imm, Op, Partitioning};

use super::Lowerer;
use super::entry::Phase;
use super::intrinsic::Call;
use super::signature::Tree;
use crate::types::Type;

/// A stream parameter of the entry point. As a value, a stream is its number.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a> {
    pub vertex: Type,
    pub outputs: &'a Tree<'a>,
}

impl<'a> Lowerer<'_, 'a> {
    /// `Append` or `RestartStrip`. Among streams of one type, the number decides at run time.
    pub(super) fn stream_op(&mut self, call: &Call<'a>, op: Op) {
        let vertex = call.object.map(|object| object.element);
        let numbered = self.unit.streams.iter().copied().zip(0..);
        let candidates: Vec<(Stream, u32)> = numbered.filter(|(stream, _)| Some(stream.vertex) == vertex).collect();
        let Some((&last, others)) = candidates.split_last() else {
            return self.fail(self.pos.invalid("the entry point has no stream of this type"));
        };
        let send = |this: &mut Self, (stream, number): (Stream<'a>, u32)| {
            if let Some(&value) = call.inputs.get(1) {
                this.output(stream.outputs, stream.vertex, None, value);
            }
            this.b.effect(op, Imm::Index(number), &[]);
        };
        if others.is_empty() {
            return send(self, last);
        }
        let cases = Imm::Cases(others.iter().zip(0..).map(|(&(_, number), region)| (number.into(), region)).collect());
        let switch = self.b.construct_inst(Op::Switch, cases, &call.inputs[..1], candidates.len(), &[]);
        for (region, &candidate) in candidates.iter().enumerate() {
            self.within(switch, region, |this| {
                send(this, candidate);
                this.leave(Some(switch));
            });
        }
    }

    /// Once every control point is written, the first thread works out the patch's constants.
    pub(super) fn patch_constant_phase(&mut self, phase: Phase<'a>) {
        self.b.effect(Op::Barrier, Imm::Barrier(BarrierMode::SYNC | BarrierMode::SHARED_FENCE), &[]);
        let operands = [self.control_point(), self.b.i32(0)];
        let is_first = self.b.op(Op::IEq, &operands);
        let choice = self.b.if_else(is_first, &[]);
        self.within(choice, 0, |this| {
            // In Direct3D the phase is a thread of its own.
            if !this.unit.options.spirv {
                this.reset_statics();
            }
            this.run_phase(phase);
            this.leave(Some(choice));
        });
        self.within(choice, 1, |this| this.leave(Some(choice)));
    }

    /// The control point that a hull shader's thread writes.
    pub(super) fn control_point(&mut self) -> ir::Value {
        self.b.op(Op::GroupIndex, &[])
    }

    pub(super) fn partitioning(&mut self, call: &Call<'a>) -> Partitioning {
        self.unit.entry.primitives.partitioning.unwrap_or_else(|| {
            self.fail(self.pos.invalid(format_args!("only a hull shader can call `{}`", call.intrinsic.name)));
            Partitioning::Integer
        })
    }
}
