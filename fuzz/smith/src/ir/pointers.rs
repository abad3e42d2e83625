//! Pointers that are chosen at run time, which no analysis can trace to one variable or resource.

use wavecheck_ir::{Imm, Marks, Op, Type, Value};

use super::Generator;
use crate::Features;

impl Generator<'_, '_> {
    /// One of two pointers of a type, by a select, a branch or a loop that swaps them.
    fn either(&mut self, pointers: [Value; 2]) -> Value {
        let (condition, ty) = (self.resting(Type::BOOL), self.ty(pointers[0]));
        let way = self.choose.below(3);
        let mut builder = self.build();
        let construct = match way {
            0 => return builder.op(Op::Select, &[condition, pointers[0], pointers[1]]),
            1 => {
                let branch = builder.if_else(condition, &[ty]);
                for (arm, pointer) in pointers.into_iter().enumerate() {
                    builder.within(branch, arm, |builder| builder.exit(branch, &[pointer]));
                }
                branch
            }
            _ => {
                let the_loop = builder.loop_with(&[condition, pointers[0], pointers[1]], &[ty]);
                builder.within(the_loop, 0, |builder| {
                    let [again, this, other] = std::array::from_fn(|at| builder.func[builder.region].params[at]);
                    let (branch, no_more) = (builder.if_else(again, &[]), builder.bool(false));
                    builder.within(branch, 0, |builder| builder.repeat(the_loop, &[no_more, other, this]));
                    builder.within(branch, 1, |builder| builder.exit(branch, &[]));
                    builder.exit(the_loop, &[this]);
                });
                the_loop
            }
        };
        self.func().result(construct)
    }

    /// Accesses through a chosen pointer, among accesses through those that it was chosen from.
    pub(super) fn untraced_access(&mut self) -> Option<()> {
        self.has(Features::POINTER_VALUES).then_some(())?;
        let pointers = if self.choose.percent(50) {
            let in_buffer = self.choose.percent(80);
            [self.owned_word(self.tid, in_buffer, 0)?, self.owned_word(self.tid, in_buffer, 1)?]
        } else {
            let ty = self.local_pointer_type();
            [self.pointer(ty), self.pointer(ty)]
        };
        let (chosen, plain) = (self.either(pointers), self.choose.pick(&pointers));
        let order = self.choose.pick(&[[plain, chosen, plain], [chosen, plain, chosen]]);
        order.into_iter().try_for_each(|pointer| self.read_or_write(pointer))
    }

    /// A product that rounds, and goes through memory on its way to something precise.
    pub(super) fn precise_relay(&mut self) -> Option<()> {
        self.has(Features::PRECISE | Features::FLOATS | Features::ROUNDING).then_some(())?;
        let first = self.resting(Type::F32);
        let places = match self.choose.percent(30).then(|| self.own_float(first)).flatten() {
            Some(place) => [place; 2],
            None => [(); 2].map(|()| {
                let variable = self.build().var(Type::F32);
                self.build().store(variable, first);
                variable
            }),
        };
        let [to, from] = [(); 2].map(|()| {
            let is_hidden = self.has(Features::POINTER_VALUES) && self.choose.percent(50);
            if is_hidden { self.either(places) } else { places[0] }
        });
        let (word, factor) = (self.derive(Type::F32), self.build().float(Type::F32, 0.3));
        let product = self.build().op(Op::FMul, &[word, factor]);
        self.build().store(to, product);

        let from = if self.choose.percent(30) {
            let copy = self.build().var(Type::F32);
            self.build().effect(Op::CopyMemory, Imm::None, &[copy, from]);
            copy
        } else {
            from
        };
        let loaded = self.load(from);
        let sum = self.build().op(Op::FAdd, &[loaded, first]);
        self.build().mark(sum, Marks::PRECISE);
        self.observe_rounded(sum);
        Some(())
    }
}
