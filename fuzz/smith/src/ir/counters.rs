//! Loops with a second counter that need not count: it may wrap, stand still, run backwards or come round again.

use wavecheck_ir::{Class, Op, Type};

use super::Generator;

const TRIPS: u32 = 6;
const UPDATES: [Op; 8] = [Op::IAdd, Op::IAdd, Op::IAdd, Op::IAdd, Op::ISub, Op::IMul, Op::Xor, Op::LShr];
const TESTS: [Op; 8] = [Op::SLt, Op::ULt, Op::SLt, Op::ULt, Op::SLe, Op::ULe, Op::INe, Op::IEq];

impl Generator<'_, '_> {
    pub(super) fn wayward_loop(&mut self) -> Option<()> {
        self.may_repeat(TRIPS)?;
        let scalar = self.scalar_in(Class::Int)?;
        let (ty, top) = (Type::Num(scalar, 1), 1u64 << (scalar.bits() - 1));
        let from = self.choose.pick(&[0, 0, 1, 2, top - 2, top, scalar.mask() - 1, scalar.mask()]);
        let start = if self.choose.percent(80) { self.func().splat(ty, from) } else { self.resting(ty) };
        let near = from.wrapping_add(self.choose.below(5) as u64);
        let bound = self.choose.pick(&[near, near, top - 1, scalar.mask()]) & scalar.mask();
        // A bound that is known at run time leaves a compiler only the shape of the counter to go by.
        let bound = match (self.func().splat(ty, bound), self.choose.percent(40)) {
            (bound, true) => self.disguised(bound),
            (bound, false) => bound,
        };
        let limit = self.build().i32(TRIPS);
        let limit = if self.choose.percent(70) { self.disguised(limit) } else { limit };

        let initial = [self.checksum, self.build().i32(0), start];
        let the_loop = self.build().loop_with(&initial, &[Type::I32]);
        self.fill(the_loop, false, |g| {
            let (region, first) = (g.region, g.state.pool.len());
            let [checksum, count, counter] = std::array::from_fn(|at| g.func()[region].params[at]);
            g.checksum = checksum;
            let step = g.choose.pick(&[1, 1, 1, 2, 0, top, top, scalar.mask()]);
            let base = if ty == Type::I32 && g.choose.percent(20) { count } else { counter };
            let (update, mut args) = (g.choose.pick(&UPDATES), vec![base, g.func().splat(ty, step)]);
            g.make_safe(update, &mut args, scalar);
            let next = g.build().op(update, &args);

            let (op, tested) = (g.choose.pick(&TESTS), if g.choose.percent(75) { counter } else { next });
            let (test, stays) = (g.build().op(op, &[tested, bound]), usize::from(g.choose.percent(20)));
            g.leave_unless(the_loop, test, stays);
            let (op, other) = (g.choose.pick(&[Op::IEq, Op::INe]), g.choose.pick(&[start, start, bound]));
            let is_there = g.build().op(op, &[counter, other]);
            g.when(is_there, |g| g.offer(count));
            g.offer(counter);
            g.observe_from(first);

            let next_count = g.with_constant(Op::IAdd, count, 1);
            g.leave_unless_below(the_loop, next_count, limit);
            let checksum = g.checksum;
            g.build().repeat(the_loop, &[checksum, next_count, next]);
        });
        Some(())
    }
}
