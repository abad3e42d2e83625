//! Values that are made only from what is the same in every lane, though the paths to them are not.
//!
//! Each then decides a branch in a loop whose lanes work together, which a compiler may move out of the loop only if
//! the value is really uniform.

use wavecheck_ir::{Imm, Op, Reduction, Type, Value};

use super::{Generator, Operands, Step};
use crate::Features;

pub(super) const STEPS: &[(u32, Step)] = &[
    (8, |g| g.branch()),
    (2, |g| g.switch()),
    (5, |g| g.scope()),
    (7, |g| g.counted_loop()),
    (5, |g| g.table_op(true).and_then(|()| g.invariant_loop())),
    (1, |g| g.table_op(false).and_then(|()| g.invariant_loop())),
    (2, |g| g.around_table(Generator::leave_trace).and_then(|()| g.invariant_loop())),
];

impl Generator<'_, '_> {
    pub(super) fn lookalikes(&mut self) -> Option<()> {
        let can_meet = self.has(Features::WAVES) || self.has(Features::BARRIERS) && self.state.converged;
        (can_meet && self.state.operands == Operands::Any && self.state.labels.len() < 2).then_some(())?;
        let (pool, budget) = (std::mem::take(&mut self.state.pool), std::mem::replace(&mut self.state.budget, 4));
        self.state.operands = Operands::Steady;
        let uniform = self.uniform_input();
        self.offer(uniform);
        self.steps(2);
        (self.state.pool, self.state.budget, self.state.operands) = (pool, budget, Operands::Any);
        Some(())
    }

    /// What a jump carries: mostly a constant that tells it from the jump before.
    pub(super) fn token(&mut self) -> Value {
        self.state.tokens += 1;
        let count = self.state.tokens;
        match self.choose.below(10) {
            0 => self.tid,
            1 => self.take(|known| known.ty == Type::I32).map_or(self.tid, |known| known.value),
            _ => self.build().i32(count),
        }
    }

    /// What a branch tests. Among lookalikes, this is what brings in the thread's index.
    pub(super) fn condition(&mut self) -> Value {
        if self.state.operands == Operands::Any || self.choose.percent(35) {
            return self.resting(Type::BOOL);
        }
        let (tid, steady) = (self.tid, self.resting(Type::I32));
        let sum = self.build().op(Op::IAdd, &[tid, steady]);
        self.is_even(sum)
    }

    pub(super) fn is_even(&mut self, word: Value) -> Value {
        let bit = self.with_constant(Op::And, word, 1);
        self.with_constant(Op::IEq, bit, 0)
    }

    /// A loop around a branch that is decided before it, and something that lanes do together.
    pub(super) fn invariant_loop(&mut self) -> Option<()> {
        let latest = self.state.pool.last().copied().filter(|_| self.is_steady());
        let condition = match latest.filter(|known| matches!(known.ty, Type::Num(_, 1)) && !known.ty.is_float()) {
            Some(known) => {
                let word = self.word(known);
                self.is_even(word)
            }
            None => self.resting(Type::BOOL),
        };
        let operands = std::mem::replace(&mut self.state.operands, Operands::Any);
        let built = self.short_loop(|g, _| {
            g.when(condition, Self::leave_trace);
            let met = g.choose.percent(30).then(|| g.exchange()).flatten();
            met.or_else(|| g.roll_call()).or_else(|| g.exchange());
        });
        self.state.operands = operands;
        built
    }

    /// A sum over the wave, which shows the lanes that took part.
    fn roll_call(&mut self) -> Option<()> {
        self.has(Features::WAVES).then_some(())?;
        let (op, checksum) = (self.choose.pick(&[Op::WaveReduce, Op::WavePrefix]), self.checksum);
        let sum = self.build().op_with(op, Imm::Reduction(Reduction::IAdd), &[checksum]);
        self.offer(sum);
        Some(())
    }
}
