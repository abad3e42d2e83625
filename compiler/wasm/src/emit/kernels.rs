//! The functions that go through lanes one by one: wave ops, atomics, and arithmetic that SIMD lacks.
//!
//! Each takes the address of its first plane, and knows a lane by the address of its word in that plane.

use wavecheck_ir::{AtomicOp, Op, Scalar, Signature};

use super::expr::{Body, Finished, Int, Test};
use super::floats::Floats;
use super::{Emitter, integers, window};
use crate::code::{Kernel, ScalarOp};
use crate::interface::{AtomicMark, Uniform, words_in};

/// One operand or result among the planes.
#[derive(Clone, Copy)]
struct Column {
    offset: u32,
    stride: u32,
    is_wide: bool,
}

impl Column {
    fn first(stride: u32, scalar: Scalar) -> Self {
        Self { offset: 0, stride, is_wide: words_in(scalar) == 2 }
    }

    fn next(self, scalar: Scalar) -> Self {
        Self { offset: self.offset + (self.stride << u32::from(self.is_wide)), ..Self::first(self.stride, scalar) }
    }

    /// This column, and so many more words.
    fn words<const COUNT: usize>(self) -> [Self; COUNT] {
        std::array::from_fn(|index| Self { offset: self.offset + index as u32 * self.stride, ..self })
    }

    fn get(self, lane: Int<'_>) -> Int<'_> {
        let low = lane.load(self.offset, false);
        if self.is_wide { low | (lane.load(self.offset + self.stride, false) << 32) } else { low }
    }

    fn is_set(self, lane: Int<'_>) -> Test<'_> {
        !self.get(lane).is_zero()
    }

    fn put<'b>(self, lane: Int<'b>, value: Int<'b>) {
        lane.store(self.offset, false, value);
        if self.is_wide {
            lane.store(self.offset + self.stride, false, value >> 32);
        }
    }
}

/// A new variable with the result. The operands are variables.
fn apply<'b>(op: ScalarOp, floats: Floats, args: &[Int<'b>]) -> Int<'b> {
    let has_floats = op.from.is_float() || op.to.is_float();
    let bits = if has_floats { floats.apply(op, args) } else { integers::apply(op.op, op.from, args) };
    if matches!(op.to, Scalar::Bool | Scalar::I64 | Scalar::F64) { bits } else { bits & op.to.mask() as i64 }.keep()
}

/// An op on one quad, whose result replaces its first operand.
pub(super) fn lanewise(op: ScalarOp, flush: bool, request: Option<u32>) -> Finished {
    let body = Body::default();
    let arity = if let Signature::Map(arity, ..) = op.op.info().signature { arity } else { 1 };
    let columns = std::iter::successors(Some(Column::first(16, op.from)), |column| Some(column.next(op.from)));
    body.count(body.parameter(), body.parameter() + 16, 4, |lane| {
        let args: Vec<Int<'_>> = columns.take(arity).map(|column| column.get(lane).keep()).collect();
        Column::first(16, op.to).put(lane, apply(op, Floats { flush, request }, &args));
    });
    body.finish()
}

pub(super) fn kernel(emitter: &Emitter<'_>, kernel: Kernel) -> Finished {
    let body = Body::default();
    let uniform = |uniform| body.int(0).load(emitter.address_of_uniform(uniform), false);
    let first = Column::first(emitter.interface.plane_stride, Scalar::I32);
    let [start, end] = window::bounds(&body).map(|offset| (body.parameter() + offset).keep());
    if let Kernel::Atomic { op, scalar, in_buffer } = kernel {
        let mark_distance = in_buffer.then(|| uniform(Uniform::MarkDistance).keep());
        body.count(start, end, 4, |lane| atomic(op, scalar, first, lane, mark_distance));
        return body.finish();
    }
    let (size, floats) = ((uniform(Uniform::WaveSize) * 4).keep(), Floats { flush: emitter.flush, request: None });
    body.count(start, end, size, |start| {
        let end = (start + size).unless(end.below(start + size), end).keep();
        Wave { body: &body, start, end, members: first, floats }.run(kernel);
    });
    body.finish()
}

fn atomic<'b>(op: Option<AtomicOp>, scalar: Scalar, addresses: Column, lane: Int<'b>, mark_distance: Option<Int<'b>>) {
    let (body, values) = (lane.body(), addresses.next(scalar));
    let (expected, is_wide) = (values.next(scalar), values.is_wide);
    let (address, old) = (addresses.get(lane).keep(), body.int(0).keep());
    body.when(!address.is_zero(), || {
        old.set(address.load(0, is_wide));
        let value = values.get(lane).keep();
        let combined = |op| integers::apply(op, scalar, &[old, value]);
        let new = match op {
            None => old.unless(old.equals(expected.get(lane)), value),
            Some(AtomicOp::Exchange) => value,
            Some(AtomicOp::Add) => combined(Op::IAdd),
            Some(AtomicOp::And) => combined(Op::And),
            Some(AtomicOp::Or) => combined(Op::Or),
            Some(AtomicOp::Xor) => combined(Op::Xor),
            Some(AtomicOp::SMin) => combined(Op::SMin),
            Some(AtomicOp::SMax) => combined(Op::SMax),
            Some(AtomicOp::UMin) => combined(Op::UMin),
            Some(AtomicOp::UMax) => combined(Op::UMax),
            Some(AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax) => unreachable!("float atomics are refused"),
        };
        address.store(0, is_wide, new);
        if let Some(distance) = mark_distance {
            let mark = u64::from(AtomicMark::of(op.unwrap_or(AtomicOp::Exchange), is_wide));
            let (place, marks) = (address + distance, (mark | u64::from(AtomicMark::HIGH_WORD) << 32) as i64);
            body.when(!distance.is_zero(), || place.store(0, is_wide, place.load(0, is_wide) | marks));
        }
    });
    if op.is_some() { expected } else { expected.next(scalar) }.put(lane, old);
}

/// The lanes of one wave.
#[derive(Clone, Copy)]
struct Wave<'b> {
    body: &'b Body,
    start: Int<'b>,
    end: Int<'b>,
    members: Column,
    floats: Floats,
}

/// A reduction in progress. Its first term is taken as it is.
struct Total<'b> {
    op: Option<ScalarOp>,
    floats: Floats,
    value: Int<'b>,
    is_empty: Int<'b>,
}

impl<'b> Total<'b> {
    fn add(&self, term: Int<'b>) {
        let term = term.keep();
        let sum = self.op.map_or(self.value, |op| apply(op, self.floats, &[self.value, term]));
        self.value.set(term.unless(self.is_empty.is_zero(), sum));
        self.is_empty.set(0);
    }
}

impl<'b> Wave<'b> {
    fn lanes(self, step: impl FnOnce(Int<'b>)) {
        self.body.count(self.start, self.end, 4, step);
    }

    fn if_member(self, lane: Int<'b>, then: impl FnOnce()) {
        self.body.when(self.members.is_set(lane), then);
    }

    fn index(self, lane: Int<'b>) -> Int<'b> {
        (lane - self.start) >> 2
    }

    /// The address of the lane's word that has the bit of `other` in a ballot, which starts with `ballot`.
    fn ballot_word(self, lane: Int<'b>, other: Int<'b>, ballot: Column) -> Int<'b> {
        lane + (self.index(other) >> 5) * i64::from(ballot.stride)
    }

    fn ballot_bit(self, other: Int<'b>) -> Int<'b> {
        self.body.int(1) << (self.index(other) & 31)
    }

    fn total(self, op: Option<Op>, scalar: Scalar, identity: u64) -> Total<'b> {
        let (value, is_empty) = (self.body.int(identity as i64).keep(), self.body.int(1).keep());
        Total { op: op.map(|op| ScalarOp { op, from: scalar, to: scalar }), floats: self.floats, value, is_empty }
    }

    fn run(self, kernel: Kernel) {
        match kernel {
            Kernel::Reduce(op, scalar) => {
                let (values, total) = (self.members.next(scalar), self.total(op, scalar, 0));
                self.lanes(|lane| self.if_member(lane, || total.add(values.get(lane))));
                self.lanes(|lane| values.next(scalar).put(lane, total.value));
            }
            Kernel::Prefix { op, scalar, identity, is_inclusive } => {
                let (values, total) = (self.members.next(scalar), self.total(Some(op), scalar, identity));
                self.lanes(|lane| {
                    let before = total.value.keep();
                    self.if_member(lane, || total.add(values.get(lane)));
                    values.next(scalar).put(lane, if is_inclusive { total.value } else { before });
                });
            }
            Kernel::MultiPrefix { op, scalar, identity } => self.multi_prefix(op, scalar, identity),
            Kernel::ReadLane => {
                let [members, values, indices, results] = self.members.words();
                self.lanes(|lane| {
                    let source = (self.start + indices.get(lane) * 4).keep();
                    results.put(lane, self.body.int(0));
                    self.body
                        .when(source.below(self.end), || results.put(lane, values.get(source) & members.get(source)));
                });
            }
            Kernel::Match => self.matches(),
            Kernel::Atomic { .. } => unreachable!("an atomic knows nothing of waves"),
        }
    }

    fn multi_prefix(self, op: Op, scalar: Scalar, identity: u64) {
        let values = self.members.next(scalar);
        let [ballots, _, _, last] = values.next(Scalar::I32).words();
        self.lanes(|lane| {
            let total = self.total(Some(op), scalar, identity);
            self.body.when(self.members.is_set(lane) & lane.differs(self.start), || {
                self.body.count(self.start, lane, 4, |other| {
                    let vote = ballots.get(self.ballot_word(lane, other, ballots)) & self.ballot_bit(other);
                    self.body.when(!(vote & self.members.get(other)).is_zero(), || total.add(values.get(other)));
                });
            });
            last.next(scalar).put(lane, total.value);
        });
    }

    fn matches(self) {
        let [_, values, ballots] = self.members.words();
        self.lanes(|lane| {
            ballots.words::<4>().into_iter().for_each(|word| word.put(lane, self.body.int(0)));
            self.lanes(|other| {
                self.body.when(self.members.is_set(other) & values.get(other).equals(values.get(lane)), || {
                    let word = self.ballot_word(lane, other, ballots).keep();
                    ballots.put(word, ballots.get(word) | self.ballot_bit(other));
                });
            });
        });
    }
}
