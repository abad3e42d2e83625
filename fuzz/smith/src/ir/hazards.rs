//! Code that would be undefined if it ran, where it never does.
//!
//! A pass that moves such code must keep it under its guard, and one that evaluates it must survive that.

use wavecheck_ir::{Function, Imm, Marks, Op, Scalar, Space, Type, Value};

use super::Generator;
use super::arithmetic::needs;
use crate::Features;

type Hazard = fn(&mut Generator) -> Option<Value>;

const HAZARDS: [Hazard; 6] = [
    |g| g.bad_division(),
    |g| g.bad_division(),
    |g| g.long_shift(),
    |g| g.long_shift(),
    |g| g.bad_component(),
    |g| g.bad_element(),
];

impl Generator<'_, '_> {
    /// A condition that is false, though no compiler can tell: no square has its second bit set.
    fn never(&mut self) -> Value {
        let tid = self.tid;
        let square = self.build().op(Op::IMul, &[tid, tid]);
        let bit = self.with_constant(Op::And, square, 2);
        self.with_constant(Op::INe, bit, 0)
    }

    fn integer_type(&mut self) -> Type {
        let is_wide = self.has(Features::INT_64) && self.choose.percent(70);
        if is_wide { Type::I64 } else { Type::I32 }
    }

    fn bad_division(&mut self) -> Option<Value> {
        let (ty, op) = (self.integer_type(), self.choose.pick(&[Op::SDiv, Op::SDiv, Op::UDiv, Op::URem]));
        let (op, scalar) = (if self.choose.percent(25) { Op::SRem } else { op }, ty.scalar()?);
        self.has(needs(op)).then_some(())?;
        let least = self.func().splat(ty, 1 << (scalar.bits() - 1));
        let dividend = if self.choose.percent(60) { least } else { self.resting(ty) };
        let divisor = self.choose.pick(&[0, scalar.mask()]);
        Some(self.with_constant(op, dividend, divisor))
    }

    /// It is a sum, since SPIR-V has no room for a literal index past the end of a vector.
    fn index_past(&mut self, len: u32) -> Value {
        let last = self.build().i32(len - 1);
        self.with_constant(Op::IAdd, last, 1)
    }

    fn bad_component(&mut self) -> Option<Value> {
        let width = self.choose.between(2, 4);
        let (vector, index) = (self.resting(Type::Num(Scalar::I32, width as u16)), self.index_past(width));
        Some(self.build().op(Op::ExtractDynamic, &[vector, index]))
    }

    fn bad_element(&mut self) -> Option<Value> {
        let pointer = self.pointer_past_the_end();
        Some(self.load(pointer))
    }

    fn pointer_past_the_end(&mut self) -> Value {
        let len = self.choose.between(2, 3);
        let array = self.module.types.array(Type::I32, len);
        let ty = self.choose.pick(&[array, Type::Num(Scalar::I32, len as u16)]);
        let (variable, index) = (self.new_variable(ty), self.index_past(len));
        self.build().op(Op::Access, &[variable, index])
    }

    fn long_shift(&mut self) -> Option<Value> {
        let (ty, op) = (self.integer_type(), self.choose.pick(&[Op::Shl, Op::LShr, Op::AShr]));
        let value = if self.choose.percent(60) { self.constant(ty) } else { self.resting(ty) };
        let count = ty.scalar()?.bits() + self.choose.pick(&[0, 0, 1, 40]);
        let shifted = self.with_constant(op, value, count.into());
        // The folder then asks which bits it can have.
        Some(self.with_constant(Op::And, shifted, 0xf0))
    }

    /// Hazards under a guard that never holds, and often in a loop, out of which a pass might move them.
    pub(super) fn dormant_hazards(&mut self) -> Option<()> {
        if let Some(reader) = self.reader.filter(|_| self.choose.percent(25)) {
            let (good, bad) = (self.new_variable(Type::I32), self.pointer_past_the_end());
            let args = [good, bad, self.never()];
            let call = self.build().call(reader, &args, &[Type::I32]);
            let result = self.func().result(call);
            self.offer(result);
            return Some(());
        }
        // A bad pointer is harmless until it is used, and so is an undefined value.
        let pointer = self.choose.percent(40).then(|| self.bad_pointer());
        let condition = self.choose.percent(60).then(|| self.undefined_condition());
        self.unreached(|g| {
            if let Some(condition) = condition {
                g.when(condition, Self::leave_trace);
            }
            let first = if let Some(pointer) = pointer { Some(g.load(pointer)) } else { g.choose.pick(&HAZARDS)(g) };
            let second = g.choose.pick(&HAZARDS)(g);
            first.into_iter().chain(second).for_each(|value| g.offer(value));
        });
        Some(())
    }

    /// Writes code that never runs: under a guard, after an exit that is always taken, or in a loop with no trips.
    fn unreached(&mut self, write: impl Fn(&mut Self)) {
        let guarded = |g: &mut Self| {
            let never = g.never();
            g.when(never, &write);
        };
        let in_loop = match self.choose.below(6) {
            0 | 1 => self.short_loop(|g, _| guarded(g)),
            2 => self.short_loop(|g, the_loop| {
                let never = g.never();
                g.leave_unless(the_loop, never, 0);
                write(g);
            }),
            3 => {
                let zero = self.build().i32(0);
                let limit = if self.choose.percent(60) { self.disguised(zero) } else { zero };
                self.loop_below(limit, |g, _| write(g))
            }
            _ => None,
        };
        in_loop.unwrap_or_else(|| guarded(self));
    }

    /// The same integer, though no compiler can tell.
    pub(super) fn disguised(&mut self, value: Value) -> Value {
        let (never, ty) = (self.never(), self.ty(value));
        let one = self.build().typed(Op::ZExt, Imm::None, &[never], ty);
        self.build().op(Op::Xor, &[value, one])
    }

    fn bad_pointer(&mut self) -> Value {
        if self.has(Features::POINTER_VALUES) && self.choose.percent(40) {
            let past = self.index_past(1);
            return self.input_at_descriptor(past);
        }
        self.pointer_past_the_end()
    }

    /// It is made from what is the same in every lane, so that only its being undefined keeps a branch in its place.
    fn undefined_condition(&mut self) -> Value {
        let uniform = self.uniform_input();
        let large = self.with_constant(Op::Or, uniform, 0x8000_0020);
        let mut word = match self.choose.below(6) {
            0 => self.func().undef(Type::I32),
            1 => {
                let variable = self.build().var(Type::I32);
                self.load(variable)
            }
            2 | 3 if self.has(Features::FLOATS) => {
                let exact = self.with_constant(Op::And, large, 0xff00_0000);
                let float = self.build().convert(Op::UToF, exact, Scalar::F32);
                self.build().convert(Op::FToS, float, Scalar::I32)
            }
            _ => {
                let (form, too_many) = (self.choose.below(3), self.choose.pick(&[32, 63]));
                let count = match form {
                    0 => self.func().splat(Type::I32, too_many),
                    1 => self.with_constant(Op::And, large, too_many),
                    _ => self.with_constant(Op::Or, large, 1),
                };
                let op = self.choose.pick(&[Op::Shl, Op::LShr, Op::AShr]);
                self.build().op(op, &[uniform, count])
            }
        };
        if self.choose.percent(40) {
            word = self.build().op(Op::Xor, &[uniform, word]);
        }
        self.is_even(word)
    }

    /// A function that reads through its first pointer, and through its second only if it is told to.
    pub(super) fn define_reader(&mut self) {
        let pointer = self.module.types.pointer(Space::Local, Type::I32);
        let mut function = Function::new("read_if", &[pointer, pointer, Type::BOOL], &[Type::I32]);
        function.marks |= Marks::NOINLINE;
        let [first, second, wanted] = std::array::from_fn(|at| function.params()[at]);
        let id = self.module.functions.push(function);
        self.start(id, 0);
        let usual = self.load(first);
        let mut builder = self.build();
        let branch = builder.if_else(wanted, &[]);
        builder.within(branch, 0, |builder| builder.exit(branch, &[]));
        builder.within(branch, 1, |builder| builder.ret(&[usual]));
        let other = builder.load(second);
        builder.ret(&[other]);
        self.reader = Some(id);
    }
}
