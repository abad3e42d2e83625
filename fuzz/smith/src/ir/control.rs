//! Constructs that carry values, and exits and repeats that leave several of them at once.

use wavecheck_ir::{Imm, Inst, Marks, Op, Type, Value};

use super::{Generator, Operands};
use crate::Features;

const MAX_NESTING: usize = 5;
/// No step runs more often than this in one call of its function.
const MAX_REPEATS: u32 = 32;
const SHORT_TRIPS: u32 = 3;

/// An enclosing construct. Its first result, and a loop's first parameter, is the checksum.
#[derive(Clone)]
pub(super) struct Label {
    inst: Inst,
    /// For a loop that tests its counter first, so that it may be repeated from anywhere: the next count.
    next_count: Option<Value>,
    /// The group stays together inside, so nothing may jump out of it.
    sealed: bool,
    /// Some threads return from inside, so the group is not whole after it.
    returns: bool,
}

impl Generator<'_, '_> {
    fn may_nest(&self) -> Option<()> {
        (self.state.labels.len() < MAX_NESTING && self.state.budget > 0).then_some(())
    }

    pub(super) fn may_repeat(&self, trips: u32) -> Option<()> {
        (self.state.repeats * trips <= MAX_REPEATS).then_some(())
    }

    pub(super) fn is_steady(&self) -> bool {
        self.state.operands == Operands::Steady
    }

    fn carried_types(&mut self) -> Vec<Type> {
        if self.is_steady() {
            return vec![Type::I32; 2];
        }
        let count = self.choose.pick(&[1, 0, 1, 2, 3]);
        let any = |_| if self.choose.percent(30) { Type::BOOL } else { self.any_number() };
        [Type::I32].into_iter().chain((0..count).map(any)).collect()
    }

    /// `fixed`, then a value for each of the remaining `slots`. Constants are common, to be threaded.
    fn carry(&mut self, fixed: &[Value], slots: &[Value]) -> Vec<Value> {
        let types: Vec<Type> = slots[fixed.len()..].iter().map(|&slot| self.ty(slot)).collect();
        let any = |ty| match self.state.operands {
            Operands::Steady if ty == Type::I32 => self.token(),
            _ if self.choose.percent(30) => self.constant(ty),
            _ => self.resting(ty),
        };
        fixed.iter().copied().chain(types.into_iter().map(any)).collect()
    }

    fn exit(&mut self, construct: Inst) {
        let results = self.func()[construct].results.clone();
        let values = self.carry(&[self.checksum], &results);
        self.build().exit(construct, &values);
    }

    fn repeat(&mut self, the_loop: Inst, count: Value) {
        let body = self.func()[the_loop].regions[0];
        let params = self.func()[body].params.clone();
        let values = self.carry(&[self.checksum, count], &params);
        self.build().repeat(the_loop, &values);
    }

    /// Ends a region of `own`, at times by a jump further out.
    fn terminate(&mut self, own: Inst) {
        let may_kill = self.has(Features::GRAPHICS_STAGES | Features::DISCARD);
        let (labels, further) = (&self.state.labels, if self.is_steady() { 65 } else { 35 });
        let reachable = labels.iter().rposition(|label| label.sealed).map_or(0, |sealed| sealed + 1);
        let target = self.choose.any(&labels[reachable..]).filter(|_| self.choose.percent(further));
        match target {
            Some(_) if reachable == 0 && self.choose.percent(if may_kill { 50 } else { 15 }) => {
                self.state.labels.iter_mut().for_each(|label| label.returns = true);
                if may_kill && self.choose.percent(75) {
                    self.build().effect(Op::Kill, Imm::None, &[]);
                } else {
                    self.leave_function();
                }
            }
            Some(Label { inst, next_count: Some(count), .. }) if self.choose.percent(50) => {
                // A second way round may have a step of its own.
                let count = if self.choose.percent(40) { self.with_constant(Op::IAdd, count, 1) } else { count };
                self.repeat(inst, count);
            }
            Some(label) => self.exit(label.inst),
            None => self.exit(own),
        }
    }

    /// Fills each region of `construct` by `fill`, and brings its results into scope.
    pub(super) fn fill(&mut self, construct: Inst, sealed: bool, mut fill: impl FnMut(&mut Self)) {
        let (region, checksum, converged, pool) =
            (self.region, self.checksum, self.state.converged, self.state.pool.len());
        self.state.labels.push(Label { inst: construct, next_count: None, sealed, returns: false });
        for inner in self.func()[construct].regions.clone() {
            (self.region, self.checksum, self.state.converged) = (inner, checksum, converged && sealed);
            fill(self);
            self.state.pool.truncate(pool);
        }
        let returns = self.state.labels.pop().is_some_and(|label| label.returns);
        let results = self.func()[construct].results.clone();
        (self.region, self.checksum, self.state.converged) = (region, results[0], converged && !returns);
        results[1..].iter().for_each(|&result| self.offer(result));
        if self.is_steady() && results.len() > 1 && self.func()[construct].op != Op::Loop {
            self.invariant_loop();
        }
    }

    fn fill_arms(&mut self, construct: Inst) {
        if self.has(Features::HINTS) && self.choose.percent(25) {
            let hint = self.choose.pick(&[Marks::BRANCH, Marks::FLATTEN]);
            self.func()[construct].marks |= hint;
        }
        self.fill(construct, false, |g| {
            let count = g.choose.pick(&[1, 0, 0, 2, 3]);
            g.steps(count);
            g.terminate(construct);
        });
    }

    pub(super) fn branch(&mut self) -> Option<()> {
        self.may_nest()?;
        let condition = self.condition();
        self.branch_on(condition);
        Some(())
    }

    /// Ends some pixels, or makes helpers of them.
    pub(super) fn discard(&mut self) -> Option<()> {
        self.has(Features::GRAPHICS_STAGES | Features::DISCARD).then_some(())?;
        let demotes = self.has(Features::DEMOTION) && self.choose.percent(50);
        let key = self.index_below(5);
        let test = self.with_constant(Op::IEq, key, 1);
        let branch = self.build().if_else(test, &[]);
        self.build().within(branch, 0, |builder| {
            builder.effect(if demotes { Op::Discard } else { Op::Kill }, Imm::None, &[]);
            demotes.then(|| builder.exit(branch, &[]));
        });
        self.build().within(branch, 1, |builder| builder.exit(branch, &[]));
        Some(())
    }

    fn branch_on(&mut self, condition: Value) {
        let types = self.carried_types();
        let branch = self.build().if_else(condition, &types);
        self.fill_arms(branch);
    }

    /// A branch whose arms start with nearly the same op.
    pub(super) fn near_twins(&mut self) -> Option<()> {
        let (condition, is_composite) = (self.resting(Type::BOOL), self.choose.percent(40));
        let mut records = self.choose.twins().into_iter();
        let branch = self.build().if_else(condition, &[Type::I32]);
        self.fill(branch, false, |g| {
            let (first, outer) = (g.state.pool.len(), g.choose.resume(records.next().unwrap_or_default()));
            _ = if is_composite { g.composite_op() } else { g.table_op(false) };
            g.choose.resume(outer);
            g.observe_from(first);
            g.exit(branch);
        });
        Some(())
    }

    /// A branch that runs `write` where `condition` holds, and passes on only the checksum.
    pub(super) fn when(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let (branch, mut write) = (self.build().if_else(condition, &[Type::I32]), Some(write));
        self.fill(branch, false, |g| {
            let first = g.state.pool.len();
            write.take().into_iter().for_each(|write| write(g));
            g.observe_from(first);
            g.exit(branch);
        });
    }

    /// A plain loop around a body that is small enough for every loop pass. `write` is given the loop.
    pub(super) fn short_loop(&mut self, write: impl FnMut(&mut Self, Inst)) -> Option<()> {
        let limit = self.build().i32(SHORT_TRIPS);
        self.loop_below(limit, write)
    }

    /// As [`Self::short_loop`], with a limit that is no more than its own, and the same in the whole group.
    pub(super) fn loop_below(&mut self, limit: Value, mut write: impl FnMut(&mut Self, Inst)) -> Option<()> {
        self.may_repeat(SHORT_TRIPS)?;
        let initial = [self.checksum, self.build().i32(0)];
        let the_loop = self.build().loop_with(&initial, &[Type::I32]);
        self.fill(the_loop, true, |g| {
            let (region, first) = (g.region, g.state.pool.len());
            let params = g.func()[region].params.clone();
            g.checksum = params[0];
            g.leave_unless_below(the_loop, params[1], limit);
            write(g, the_loop);
            g.observe_from(first);
            let next = g.with_constant(Op::IAdd, params[1], 1);
            g.repeat(the_loop, next);
        });
        Some(())
    }

    /// Ends a function, at times by a return from inside a construct that has no other way out.
    pub(super) fn end_function(&mut self) {
        if self.choose.percent(55) {
            return self.leave_function();
        }
        let (outer, is_loop) = (self.region, self.choose.percent(60));
        let last = if is_loop { self.build().loop_with(&[], &[]) } else { self.build().scope(&[]) };
        self.region = self.func()[last].regions[0];
        self.leave_function();
        self.region = outer;
        self.build().unreachable();
    }

    pub(super) fn switch(&mut self) -> Option<()> {
        self.may_nest()?;
        let (selector, types, regions) = (self.index_below(5), self.carried_types(), self.choose.between(1, 4));
        let mut cases = Vec::new();
        for value in 0..5 {
            cases.extend(self.choose.percent(65).then(|| (value, self.choose.between(0, regions - 1))));
        }
        let switch =
            self.build().construct_inst(Op::Switch, Imm::Cases(cases.into()), &[selector], regions as usize, &types);
        // Outside compilers may or may not keep together the selectors that share a case.
        let features = self.features;
        self.features.set(Features::WAVES, features.contains(Features::WAVES | Features::WAVES_IN_SWITCH));
        let callees = if self.features == features { self.callees.clone() } else { std::mem::take(&mut self.callees) };
        self.fill_arms(switch);
        (self.features, self.callees) = (features, callees);
        Some(())
    }

    pub(super) fn scope(&mut self) -> Option<()> {
        self.may_nest()?;
        let types = self.carried_types();
        let scope = self.build().scope(&types);
        self.fill(scope, false, |g| {
            let first = g.state.pool.len();
            g.branch();
            g.steps(3);
            g.observe_from(first);
            g.exit(scope);
        });
        Some(())
    }

    pub(super) fn counted_loop(&mut self) -> Option<()> {
        self.may_nest()?;
        let trips = self.choose.pick(&[3, 2, 4, 5, 1]);
        self.may_repeat(trips)?;
        let constant = self.choose.percent(60);
        let limit = if constant { self.build().i32(trips) } else { self.index_below(trips + 1) };
        let (sealed, tests_first) = (constant && self.choose.percent(35), self.choose.percent(60));
        let (sealed, tests_first) = (sealed && !self.is_steady(), tests_first || self.is_steady());

        let mut initial = vec![self.checksum, self.build().i32(0)];
        initial.extend(self.carried_types().into_iter().skip(1).map(|ty| self.resting(ty)));
        let types = self.carried_types();
        let the_loop = self.build().loop_with(&initial, &types);
        if self.has(Features::HINTS) && self.choose.percent(30) {
            let hint = self.choose.pick(&[Marks::UNROLL, Marks::DONT_UNROLL]);
            self.func()[the_loop].marks |= hint;
        }
        let outer = self.state.repeats;
        self.state.repeats *= trips;
        self.fill(the_loop, sealed, |g| g.loop_body(the_loop, limit, tests_first));
        self.state.repeats = outer;
        Some(())
    }

    fn loop_body(&mut self, the_loop: Inst, limit: Value, tests_first: bool) {
        let (region, first) = (self.region, self.state.pool.len());
        let params = self.func()[region].params.clone();
        self.checksum = params[0];
        params[1..].iter().for_each(|&param| self.offer(param));
        let next = self.with_constant(Op::IAdd, params[1], 1);
        if tests_first {
            self.leave_unless_below(the_loop, params[1], limit);
            self.state.labels.last_mut().expect("the loop's own label").next_count = Some(next);
        }
        if self.is_steady() {
            self.invariant_loop();
        }
        if self.choose.percent(30) {
            let (op, bound) = (self.choose.pick(&[Op::ULt, Op::IEq, Op::SLe, Op::INe]), self.choose.below(4) as u64);
            let test = self.with_constant(op, params[1], bound);
            self.branch_on(test);
        }
        // Lanes that go round by different ways bring different values into the next trip.
        if self.is_steady() && self.choose.percent(50) {
            let condition = self.condition();
            self.repeat_if(condition, the_loop, next);
        }
        let count = self.choose.between(1, 6);
        self.steps(count);
        self.observe_from(first);
        if !tests_first {
            self.leave_unless_below(the_loop, next, limit);
        }
        self.repeat(the_loop, next);
    }

    fn repeat_if(&mut self, condition: Value, the_loop: Inst, count: Value) {
        let (branch, outer) = (self.build().if_else(condition, &[]), self.region);
        self.region = self.func()[branch].regions[0];
        self.repeat(the_loop, count);
        self.region = outer;
        self.build().within(branch, 1, |builder| builder.exit(branch, &[]));
    }

    pub(super) fn leave_unless_below(&mut self, the_loop: Inst, count: Value, limit: Value) {
        let (op, stays) = self.choose.pick(&[(Op::ULt, 0), (Op::SLt, 0), (Op::ULe, 1), (Op::SLe, 1)]);
        let test = self.build().op(op, &if stays == 0 { [count, limit] } else { [limit, count] });
        self.leave_unless(the_loop, test, stays);
    }

    /// Ends a loop unless `test` takes the arm `stays`.
    pub(super) fn leave_unless(&mut self, the_loop: Inst, test: Value, stays: usize) {
        let (branch, outer) = (self.build().if_else(test, &[]), self.region);
        self.build().within(branch, stays, |builder| builder.exit(branch, &[]));
        let pool = self.state.pool.len();
        self.region = self.func()[branch].regions[1 - stays];
        self.exit(the_loop);
        self.state.pool.truncate(pool);
        self.region = outer;
    }
}
