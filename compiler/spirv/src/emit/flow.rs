//! Turns the region tree into structured blocks.
//!
//! SPIR-V lets a branch leave only the innermost loop or switch. An exit that goes further lands at that construct's
//! merge block with a number that says where it is going, and sets out again from there. No lane runs anything on the
//! way, so the lane rule is kept.

use rspirv::spirv::{LoopControl, Op as S, SelectionControl};
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Function, Imm, Inst, InstData, Loc, Marks, Op, Props, Region, Scalar, Stage, Type, Value};

use super::function::Body;
use super::writer::Ids;
use crate::binary::Id;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Exit(Inst),
    Repeat(Inst),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Selection,
    Switch,
    Loop,
    /// A loop's body, whose merge block is the continue target. It lies directly inside its `Loop`.
    Body,
}

struct Arrival {
    from: Id,
    target: Target,
    values: Ids,
}

/// An open construct.
struct Frame {
    own: Target,
    merge: Id,
    arrivals: Vec<Arrival>,
    /// The innermost loop and switch so far, as places in the stack of frames.
    nearest_loop: Option<usize>,
    nearest_switch: Option<usize>,
}

#[derive(Default)]
pub(super) struct Flow {
    /// The block in hand; `None` once it has ended, when whatever follows in its region cannot be reached.
    block: Option<Id>,
    frames: Vec<Frame>,
    /// The outermost frame that each target belongs to.
    homes: FxHashMap<Target, usize>,
    /// The constructs that are left from inside another.
    deep: FxHashSet<Inst>,
    repeats: FxHashMap<Inst, u32>,
    /// Inside a selection that sends lanes onward. It has no frame, but hides the merge block of an `if` around it.
    is_testing: bool,
}

/// An `if` that does nothing but leave a loop.
struct Test<'f> {
    condition: Value,
    leaves_if: bool,
    exit: &'f InstData,
}

impl Flow {
    pub fn new(func: &Function) -> Self {
        let mut flow = Self::default();
        func.walk(func.body, &mut |construct| {
            for last in func[construct].regions.iter().filter_map(|&region| func.terminator(region)) {
                match (func[last].op, func[last].label()) {
                    (Op::Repeat, Some(label)) => *flow.repeats.entry(label).or_default() += 1,
                    (_, Some(label)) if label != construct => _ = flow.deep.insert(label),
                    _ => {}
                }
            }
        });
        flow
    }

    /// The frame at whose merge block a branch to `target` lands.
    fn landing(&self, target: Target) -> usize {
        let (home, top) = (self.homes[&target], &self.frames[self.frames.len() - 1]);
        let inside = |frame: &usize| *frame > home;
        match top.nearest_loop {
            _ if top.own == target && !self.is_testing => self.frames.len() - 1,
            Some(the_loop) if home < the_loop => the_loop,
            Some(the_loop) if home <= the_loop + 1 => home,
            _ => top.nearest_switch.filter(inside).unwrap_or(home),
        }
    }
}

/// The exit that is all of a region, if it leaves `construct`.
fn only_exit(func: &Function, region: Region, construct: Inst) -> Option<&InstData> {
    let &[only] = &*func[region].insts else { return None };
    (func[only].op == Op::Exit && func[only].label() == Some(construct)).then_some(&func[only])
}

fn test(func: &Function, inst: Inst, the_loop: Inst) -> Option<Test<'_>> {
    let data = &func[inst];
    let is_plain = data.op == Op::If && data.results.is_empty() && !data.marks.intersects(Marks::HINTS);
    let leaving =
        [0, 1].into_iter().find(|&side| is_plain && only_exit(func, data.regions[1 - side], inst).is_some())?;
    Some(Test {
        condition: data.args[0],
        leaves_if: leaving == 0,
        exit: only_exit(func, data.regions[leaving], the_loop)?,
    })
}

/// Whether control that enters an instruction always comes out at its end, and by the shortest way.
fn is_straight(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    let is_straight_arm = |&region: &Region| {
        let last = func[region].insts.split_last().filter(|&(&last, _)| func[last].label() == Some(inst));
        last.is_some_and(|(_, rest)| rest.iter().all(|&inner| is_straight(func, inner)))
    };
    !matches!(data.op, Op::Loop | Op::DispatchMesh) && data.regions.iter().all(is_straight_arm)
}

fn selection_control(marks: Marks) -> u32 {
    match marks {
        _ if marks.contains(Marks::BRANCH) => SelectionControl::DONT_FLATTEN.bits(),
        _ if marks.contains(Marks::FLATTEN) => SelectionControl::FLATTEN.bits(),
        _ => SelectionControl::NONE.bits(),
    }
}

fn loop_control(marks: Marks) -> u32 {
    match marks {
        _ if marks.contains(Marks::UNROLL) => LoopControl::UNROLL.bits(),
        _ if marks.contains(Marks::DONT_UNROLL) => LoopControl::DONT_UNROLL.bits(),
        _ => LoopControl::NONE.bits(),
    }
}

impl Body<'_, '_> {
    pub fn begin(&mut self, label: Id) {
        self.e.w.effect(S::Label, &[label]);
        (self.flow.block, self.line) = (Some(label), Loc::default());
    }

    /// Ends the block in hand.
    pub fn end(&mut self, op: S, operands: &[u32]) {
        self.e.w.effect(op, operands);
        self.flow.block = None;
    }

    fn here(&self) -> Id {
        self.flow.block.unwrap_or(0)
    }

    fn fall_into(&mut self, label: Id) {
        self.end(S::Branch, &[label]);
        self.begin(label);
    }

    pub fn region(&mut self, region: Region) {
        self.sequence(&self.func[region].insts, None);
    }

    /// `tested` is a loop that these instructions begin: its first test is written as its condition.
    fn sequence(&mut self, insts: &[Inst], mut tested: Option<Inst>) {
        let stage = self.e.module.entry.stage;
        for &inst in insts {
            let data = &self.func[inst];
            if self.flow.block.is_none() {
                return;
            }
            if data.op.has(Props::CONSTRUCT)
                && let Some(test) = tested.take().and_then(|the_loop| test(self.func, inst, the_loop))
            {
                let onward = self.e.w.id();
                self.leave_if(&test, onward);
                self.begin(onward);
                continue;
            }
            match (data.op, data.label()) {
                (Op::Loop, _) => self.looping(inst),
                (Op::Scope | Op::If | Op::Switch, _) => self.selection(inst),
                (Op::Exit, Some(label)) => self.jump_with(Target::Exit(label), &data.args),
                (Op::Repeat, Some(label)) => self.jump_with(Target::Repeat(label), &data.args),
                (Op::Return, _) => self.ret(&data.args),
                (Op::Unreachable, _) => self.end(S::Unreachable, &[]),
                (Op::Kill, _) if stage == Stage::Pixel => self.end(S::Kill, &[]),
                (Op::IgnoreHit, _) if stage == Stage::AnyHit => self.end(S::IgnoreIntersectionKHR, &[]),
                (Op::AcceptHit, _) if stage == Stage::AnyHit => self.end(S::TerminateRayKHR, &[]),
                _ => self.plain(data),
            }
        }
    }

    fn open(&mut self, kind: Kind, own: Target) -> Id {
        let (merge, index) = (self.e.w.id(), self.flow.frames.len());
        let outer = self.flow.frames.last().map(|outer| (outer.nearest_loop, outer.nearest_switch)).unwrap_or_default();
        let nearest_loop = if kind == Kind::Loop { Some(index) } else { outer.0 };
        let nearest_switch = if kind == Kind::Switch { Some(index) } else { outer.1 };
        self.flow.homes.entry(own).or_insert(index);
        self.flow.frames.push(Frame { own, merge, arrivals: Vec::new(), nearest_loop, nearest_switch });
        merge
    }

    /// Records a branch from the block in hand, and gives the label that it must name.
    fn arrive(&mut self, target: Target, values: Ids) -> Id {
        let (from, landing) = (self.here(), self.flow.landing(target));
        self.flow.frames[landing].arrivals.push(Arrival { from, target, values });
        self.flow.frames[landing].merge
    }

    fn jump(&mut self, target: Target, values: Ids) {
        let label = self.arrive(target, values);
        self.end(S::Branch, &[label]);
    }

    fn jump_with(&mut self, target: Target, values: &[Value]) {
        let values = self.all_ids(values);
        self.jump(target, values);
    }

    fn leave_if(&mut self, test: &Test, onward: Id) {
        let (condition, values) = (self.id(test.condition), self.all_ids(&test.exit.args));
        let away = test.exit.label().map_or(0, |the_loop| self.arrive(Target::Exit(the_loop), values));
        self.end(
            S::BranchConditional,
            &if test.leaves_if { [condition, away, onward] } else { [condition, onward, away] },
        );
    }

    fn phi(&mut self, ty: Type, incoming: &[[Id; 2]]) -> Id {
        match incoming {
            [[only, _]] => *only,
            _ => self.e.w.op(S::Phi, ty, incoming.as_flattened()),
        }
    }

    /// The values for `target` at a merge block; undefined on the way to another.
    fn merge_values(&mut self, target: Target, arrivals: &[Arrival]) -> Ids {
        let taken = match target {
            Target::Exit(construct) => &self.func[construct].results,
            Target::Repeat(the_loop) => &self.func[the_loop].args,
        };
        let phis = taken.iter().enumerate().map(|(position, &value)| {
            let ty = self.func.ty(value);
            let incoming = arrivals.iter().map(|arrival| match arrival.target == target {
                true => [arrival.values[position], arrival.from],
                false => [self.e.w.undef(ty), arrival.from],
            });
            let incoming: Vec<_> = incoming.collect();
            self.phi(ty, &incoming)
        });
        phis.collect()
    }

    /// Writes the innermost frame's merge block and sends on the lanes that are passing through. Gives the values with
    /// which lanes arrive to stay; if none do, the block has ended.
    fn close(&mut self) -> Option<Ids> {
        let frame = self.flow.frames.pop()?;
        if self.flow.homes[&frame.own] == self.flow.frames.len() {
            self.flow.homes.remove(&frame.own);
        }
        self.begin(frame.merge);
        let mut targets = Vec::new();
        for arrival in &frame.arrivals {
            targets.extend((!targets.contains(&arrival.target)).then_some(arrival.target));
        }
        targets.sort_by_key(|&target| target == frame.own);
        let mut values: Vec<Ids> = targets.iter().map(|&target| self.merge_values(target, &frame.arrivals)).collect();
        let (Some(&last), Some(last_values)) = (targets.last(), values.pop()) else {
            self.end(S::Unreachable, &[]);
            return None;
        };
        if targets.len() > 1 {
            let number = |arrival: &Arrival| targets.iter().position(|&target| target == arrival.target).unwrap_or(0);
            let incoming = frame.arrivals.iter().map(|arrival| [self.e.w.int(number(arrival) as u32), arrival.from]);
            let incoming: Vec<_> = incoming.collect();
            let going = self.phi(Type::I32, &incoming);
            for ((&target, values), number) in targets.iter().zip(values).zip(0..) {
                let number = self.e.w.int(number);
                let is_going = self.e.w.op(S::IEqual, Type::BOOL, &[going, number]);
                self.flow.is_testing = true;
                self.when(is_going, |this| this.jump(target, values));
                self.flow.is_testing = false;
            }
        }
        if last == frame.own {
            return Some(last_values);
        }
        self.jump(last, last_values);
        None
    }

    /// A selection with one arm.
    pub fn when(&mut self, condition: Id, arm: impl FnOnce(&mut Self)) {
        let (then, merge) = (self.e.w.id(), self.e.w.id());
        self.e.w.effect(S::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
        self.end(S::BranchConditional, &[condition, then, merge]);
        self.begin(then);
        arm(self);
        if self.flow.block.is_some() {
            self.end(S::Branch, &[merge]);
        }
        self.begin(merge);
    }

    /// A switch that is not in the IR, with `visit` as each arm; the last is the default. Gives the arms' result.
    pub fn dispatch(
        &mut self,
        selector: Id,
        cases: &[u32],
        result: Option<Type>,
        visit: &mut dyn FnMut(&mut Self, u32) -> Id,
    ) -> Id {
        match *cases {
            [] => return result.map_or(0, |ty| self.e.w.undef(ty)),
            [only] => return visit(self, only),
            _ => {}
        }
        let (merge, labels) = (self.e.w.id(), Ids::from_iter(cases.iter().map(|_| self.e.w.id())));
        let mut operands = vec![selector, labels[cases.len() - 1]];
        operands.extend(cases.iter().zip(&labels).take(cases.len() - 1).flat_map(|(&case, &label)| [case, label]));
        self.e.w.effect(S::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
        self.end(S::Switch, &operands);
        let mut incoming = Vec::new();
        for (&case, label) in cases.iter().zip(labels) {
            self.begin(label);
            incoming.push([visit(self, case), self.here()]);
            self.end(S::Branch, &[merge]);
        }
        self.begin(merge);
        result.map_or(0, |ty| self.phi(ty, &incoming))
    }

    fn selection(&mut self, inst: Inst) {
        let (data, is_deep) = (&self.func[inst], self.flow.deep.contains(&inst));
        let results = match (data.op, is_deep) {
            (Op::Switch, _) => self.switch(inst),
            (Op::If, false) => self.if_else(inst),
            (Op::If, true) => self.breakable(inst, |this| {
                this.if_else(inst).into_iter().for_each(|results| this.jump(Target::Exit(inst), results));
            }),
            (_, true) => self.breakable(inst, |this| this.region(data.regions[0])),
            (_, false) => return self.inline(inst),
        };
        self.define(&data.results, &results.unwrap_or_default());
    }

    /// A scope that is left only at its end needs no construct.
    fn inline(&mut self, scope: Inst) {
        let (func, insts) = (self.func, &self.func[self.func[scope].regions[0]].insts);
        let Some((&last, rest)) = insts.split_last().filter(|&(&last, _)| func[last].label() == Some(scope)) else {
            return self.sequence(insts, None);
        };
        self.sequence(rest, None);
        if self.flow.block.is_some() {
            func[scope].results.iter().zip(&func[last].args).for_each(|(&result, &value)| self.alias(result, value));
        }
    }

    /// A construct that runs `fill` once and may be left from anywhere inside.
    fn breakable(&mut self, inst: Inst, fill: impl FnOnce(&mut Self)) -> Option<Ids> {
        let first = self.e.w.id();
        if !self.e.options.scopes_as_loops {
            let (merge, selector) = (self.open(Kind::Switch, Target::Exit(inst)), self.e.w.int(0));
            self.e.w.effect(S::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
            self.end(S::Switch, &[selector, first]);
            self.begin(first);
            fill(self);
            return self.close();
        }
        let header = self.e.w.id();
        self.fall_into(header);
        let blocks = [self.open(Kind::Loop, Target::Exit(inst)), self.open(Kind::Body, Target::Repeat(inst))];
        self.e.w.effect(S::LoopMerge, &[blocks[0], blocks[1], LoopControl::NONE.bits()]);
        self.fall_into(first);
        fill(self);
        self.close_body();
        self.end(S::Branch, &[header]);
        self.close()
    }

    fn if_else(&mut self, inst: Inst) -> Option<Ids> {
        let (data, own) = (&self.func[inst], Target::Exit(inst));
        let (condition, merge) = (self.id(data.args[0]), self.open(Kind::Selection, own));
        let mut labels = [self.e.w.id(), self.e.w.id()];
        let empty = [1, 0].into_iter().find_map(|side| Some((side, only_exit(self.func, data.regions[side], inst)?)));
        if let Some((side, exit)) = empty {
            let values = self.all_ids(&exit.args);
            labels[side] = self.arrive(own, values);
        }
        self.e.w.effect(S::SelectionMerge, &[merge, selection_control(data.marks)]);
        self.end(S::BranchConditional, &[condition, labels[0], labels[1]]);
        for (label, &region) in labels.into_iter().zip(&data.regions).filter(|arm| arm.0 != merge) {
            self.begin(label);
            self.region(region);
        }
        self.close()
    }

    fn switch(&mut self, inst: Inst) -> Option<Ids> {
        let data = &self.func[inst];
        let Imm::Cases(cases) = &data.imm else { return None };
        let (selector, merge) = (self.id(data.args[0]), self.open(Kind::Switch, Target::Exit(inst)));
        let mut labels = vec![None; data.regions.len()];
        let mut operands = vec![selector, *labels[data.regions.len() - 1].insert(self.e.w.id())];
        for &(bits, region) in cases.iter() {
            operands.extend(self.e.w.literal(self.func.ty(data.args[0]).scalar().unwrap_or(Scalar::I32), bits));
            operands.push(*labels[region as usize].get_or_insert_with(|| self.e.w.id()));
        }
        self.e.w.effect(S::SelectionMerge, &[merge, selection_control(data.marks)]);
        self.end(S::Switch, &operands);
        for (label, &region) in
            labels.into_iter().zip(&data.regions).filter_map(|(label, region)| Some((label?, region)))
        {
            self.begin(label);
            self.region(region);
        }
        self.close()
    }

    /// As [`Body::close`], but a continue target goes on even when nothing reaches it.
    fn close_body(&mut self) -> Option<Ids> {
        let frame = self.flow.frames.pop()?;
        self.flow.homes.remove(&frame.own);
        self.begin(frame.merge);
        (!frame.arrivals.is_empty()).then(|| self.merge_values(frame.own, &frame.arrivals))
    }

    /// Where the scope that a `continue` leaves stands in a loop's region, if what follows it can be the continue
    /// construct: straight code, perhaps a last test, and the loop's only `repeat`.
    fn continue_scope(&self, the_loop: Inst, insts: &[Inst]) -> Option<usize> {
        let (func, (&last, rest)) = (self.func, insts.split_last()?);
        let is_only_repeat =
            func[last].op == Op::Repeat && func[last].label() == Some(the_loop) && self.flow.repeats[&the_loop] == 1;
        let scope = rest.iter().rposition(|&inst| func[inst].op == Op::Scope).filter(|_| is_only_repeat)?;
        let tested = usize::from(test(func, rest[rest.len() - 1], the_loop).is_some());
        rest[scope + 1..rest.len() - tested].iter().all(|&inst| is_straight(func, inst)).then_some(scope)
    }

    fn looping(&mut self, inst: Inst) {
        let (func, data) = (self.func, &self.func[inst]);
        let (region, initial) = (&func[data.regions[0]], self.all_ids(&data.args));
        let pointers = |this: &Self| {
            data.args.iter().filter_map(|&arg| this.chosen.get(&func.ty(arg))).map(Vec::len).sum::<usize>()
        };
        let (before, header, first, known_pointers) = (self.here(), self.e.w.id(), self.e.w.id(), pointers(self));
        self.fall_into(header);
        // Each phi's second pair is filled in once the back edge has been written.
        let mut holes = Vec::new();
        for (&param, &value) in region.params.iter().zip(&initial) {
            let phi = self.e.w.op(S::Phi, func.ty(param), &[value, before, 0, 0]);
            self.define(&[param], &[phi]);
            holes.push(self.e.w.code.len() - 2);
        }
        let scope = self.continue_scope(inst, &region.insts);
        let continuing = scope.map_or(Target::Repeat(inst), |at| Target::Exit(region.insts[at]));
        let blocks = [self.open(Kind::Loop, Target::Exit(inst)), self.open(Kind::Body, continuing)];
        self.e.w.effect(S::LoopMerge, &[blocks[0], blocks[1], loop_control(data.marks)]);
        self.fall_into(first);
        let body = match scope {
            Some(at) => &[&region.insts[..at], &func[func[region.insts[at]].regions[0]].insts].concat(),
            None => &region.insts,
        };
        self.sequence(body, Some(inst));

        let (next, last_test) = match (self.close_body(), scope) {
            (None, _) => (data.args.iter().map(|&arg| self.e.w.undef(func.ty(arg))).collect(), None),
            (Some(values), None) => (values, None),
            (Some(values), Some(at)) => {
                self.define(&func[region.insts[at]].results, &values);
                let (step, repeat) = region.insts[at + 1..].split_at(region.insts.len() - at - 2);
                let last_test = step.last().and_then(|&last| test(func, last, inst));
                self.sequence(&step[..step.len() - usize::from(last_test.is_some())], None);
                (self.all_ids(&func[repeat[0]].args), last_test)
            }
        };
        for (hole, value) in holes.into_iter().zip(next) {
            let from = self.here();
            self.e.w.code[hole..hole + 2].copy_from_slice(&[value, from]);
        }
        if pointers(self) != known_pointers {
            self.e.w.refuse("a pointer that moves to another variable from one iteration to the next");
        }
        match last_test {
            Some(test) => self.leave_if(&test, header),
            None => self.end(S::Branch, &[header]),
        }
        let results = self.close();
        self.define(&data.results, &results.unwrap_or_default());
    }
}
