//! Decodes regions, constructs and calls.

use std::ops::Range;

use smallvec::SmallVec;
use wavecheck_ir::{
    Api, BarrierMode, FuncId, Imm, Inst, InstData, Language, MAX_NESTING, Op, Props, Region, Scalar, Stage, Type, Value,
};

use super::{Decoded, Decoder, Frame, Val};
use crate::engine::registers::Slot;
use crate::engine::steps::{Action, Case, Construct, Label, Pc, Place, Segment, Slots, Step};
use crate::engine::{Copied, Unsupported};

/// Where the branches to one construct leave their values.
#[derive(Clone, Default)]
pub(super) struct Landing {
    label: Label,
    results: Range<Slot>,
    params: Range<Slot>,
}

impl Decoder<'_> {
    /// Expands a call, and gives the slots of its results.
    pub(super) fn call(&mut self, id: FuncId, args: Vec<Val>) -> Decoded<(Range<Slot>, Pc)> {
        let function = &self.module.functions[id];
        let returns = self.open_construct(function.result_types.iter().copied(), false)?;
        let values = std::iter::repeat_with(|| None).take(function.value_bound()).collect();
        let mut frame = Frame { id, function, values, labels: Default::default(), returns: returns.clone() };
        function.params().iter().zip(args).for_each(|(&param, arg)| frame.define(param, arg));
        self.region(&mut frame, function.body)?;
        Ok((returns.results, self.close_construct(returns.label)))
    }

    fn allocate_all(&mut self, types: impl Iterator<Item = Type>) -> Range<Slot> {
        let first = self.allocate(0);
        for ty in types {
            self.allocate_for(ty);
        }
        first..self.allocate(0)
    }

    /// Names consecutive slots as `values`, computed by `segment`.
    fn define_all(&mut self, frame: &mut Frame<'_>, values: &[Value], slots: Range<Slot>, segment: Segment) {
        self.segment_of[slots.start as usize..slots.end as usize].fill(segment);
        let mut rest = slots;
        for &value in values {
            let count = self.cells(frame.function.ty(value));
            frame.define(value, Val::of(rest.by_ref().take(count as usize)));
        }
    }

    fn open_construct(&mut self, results: impl Iterator<Item = Type>, is_loop: bool) -> Decoded<Landing> {
        if self.open.len() > MAX_NESTING {
            return Err(Unsupported(format!("calls and constructs nest deeper than the limit of {MAX_NESTING}")));
        }
        let (label, parent) = (self.program.constructs.len() as Label, self.open.last().copied().unwrap_or(0));
        self.program.constructs.push(Construct {
            parent,
            start: self.pc(),
            end: 0,
            is_loop,
            leaks: false,
            is_repeated: false,
            limit: None,
        });
        self.open.push(label);
        Ok(Landing { label, results: self.allocate_all(results), params: 0..0 })
    }

    fn close_construct(&mut self, label: Label) -> Pc {
        self.open.pop();
        self.program.constructs[label as usize].end = self.pc();
        self.emit(Step::End { label, next: self.pc() + 1 })
    }

    /// Notes a way out of every construct inside `target`.
    pub(super) fn leak_to(&mut self, target: Label) {
        let inner = self.open.iter().rev().take_while(|&&label| label != target);
        inner.for_each(|&label| self.program.constructs[label as usize].leaks = true);
    }

    fn next_segment(&self) -> Segment {
        self.program.segments as Segment
    }

    fn begin_segment(&mut self) {
        self.segment = self.next_segment();
        self.program.segments += 1;
        self.contents.passed.push(self.segment);
        self.begin = self.emit(Step::Begin { segment: self.segment, cost: 0 });
    }

    /// Makes the current segment cost the steps that it has so far.
    fn price_segment(&mut self, weight: u32) {
        if let Step::Begin { cost, .. } = &mut self.program.steps[self.begin as usize] {
            *cost = cost.saturating_add(weight);
        }
    }

    /// Points a step's jump at the next step to be emitted.
    fn jump_here(&mut self, from: Pc) {
        let here = self.pc();
        match &mut self.program.steps[from as usize] {
            Step::If { next, .. } | Step::Else { next, .. } | Step::End { next, .. } => *next = here,
            Step::Case(case) => case.next = here,
            step => unreachable!("{step:?} does not jump"),
        }
    }

    fn region(&mut self, frame: &mut Frame<'_>, region: Region) -> Decoded {
        let function = frame.function;
        let (mut ends, passed) = (SmallVec::<[Pc; 8]>::new(), self.contents.passed.len());
        self.begin_segment();
        for &inst in &function[region].insts {
            let data = &function[inst];
            self.loc = if data.loc.line == 0 { self.loc } else { data.loc };
            self.decoded_insts += 1;
            self.program.copies.push(Copied { function: frame.id, inst, segment: self.segment, first_step: self.pc() });
            if data.op.has(Props::CONSTRUCT) || data.op == Op::Call {
                self.price_segment(1);
                let (results, end) = self.nested(frame, inst)?;
                ends.push(end);
                self.begin_segment();
                self.define_all(frame, &data.results, results, self.segment);
            } else {
                let (steps, slots) = (self.pc(), self.segment_of.len());
                self.plain(frame, inst);
                self.price_segment((self.pc() - steps).max((self.segment_of.len() - slots) as u32));
            }
            self.within_limits()?;
        }
        ends.into_iter().for_each(|end| self.jump_here(end));
        self.contents.passed.truncate(passed);
        Ok(())
    }

    /// A construct or call. Gives the slots of its results, and its `End` step.
    fn nested(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Decoded<(Range<Slot>, Pc)> {
        let function = frame.function;
        let data = &function[inst];
        if let Some(callee) = data.callee() {
            let args = data.args.iter().map(|&arg| self.value(frame, arg)).collect();
            return self.call(callee, args);
        }
        let landing =
            self.open_construct(data.results.iter().map(|&result| function.ty(result)), data.op == Op::Loop)?;
        let label = landing.label;
        frame.labels.insert(inst, landing.clone());
        let target = &self.module.target;
        if data.op == Op::Loop
            && self.program.model.loop_limits
            && (target.language, target.api) == (Language::Hlsl, Api::Direct3D)
        {
            self.program.constructs[label as usize].limit = data.index();
            self.program.has_loop_limits |= data.index().is_some();
        }
        match (data.op, &data.imm) {
            (Op::Loop, _) => self.repeating(frame, inst, landing.clone())?,
            (Op::If, _) => {
                let condition = self.slot(frame, data.args[0]);
                self.arm(frame, Step::If { label, condition, next: 0 }, data.regions[0])?;
                self.arm(frame, Step::Else { label, next: 0 }, data.regions[1])?;
            }
            (_, Imm::Cases(cases)) => self.switch(frame, data, cases, label)?,
            _ => self.region(frame, data.regions[0])?,
        }
        Ok((landing.results, self.close_construct(label)))
    }

    fn arm(&mut self, frame: &mut Frame<'_>, head: Step, region: Region) -> Decoded {
        let head = self.emit(head);
        self.region(frame, region)?;
        self.jump_here(head);
        Ok(())
    }

    fn switch(&mut self, frame: &mut Frame<'_>, data: &InstData, cases: &[(u64, u32)], label: Label) -> Decoded {
        let selector = self.slot(frame, data.args[0]);
        let scalar = frame.function.ty(data.args[0]).scalar().unwrap_or(Scalar::I32);
        self.emit(Step::Switch { label, selector, scalar });
        let mut values = vec![Vec::new(); data.regions.len()];
        cases.iter().for_each(|&(value, region)| values[region as usize].push(value));
        values.pop();
        let heads =
            values.into_iter().map(|values| Step::Case(Box::new(Case { label, selector, scalar, values, next: 0 })));
        let mut arms = heads.chain([Step::Else { label, next: 0 }]).zip(&data.regions);
        arms.try_for_each(|(head, &region)| self.arm(frame, head, region))
    }

    fn repeating(&mut self, frame: &mut Frame<'_>, inst: Inst, landing: Landing) -> Decoded {
        let function = frame.function;
        let (body, label) = (function[inst].regions[0], landing.label);
        let initial = self.operands(frame, &function[inst]);
        let incoming = self.copy(&initial);
        let start = self.pc();
        // A sample reads inactive lanes, which must not see the next iteration's values early.
        let params = if self.program.samples_implicitly {
            self.copy(&Slots::from_iter(incoming.clone()))
        } else {
            incoming.clone()
        };
        self.define_all(frame, &function[body].params, params, self.next_segment());
        frame.labels.insert(inst, Landing { params: incoming, ..landing });
        let outer = std::mem::replace(&mut self.contents.loop_start, self.contents.passed.len());
        self.region(frame, body)?;
        self.contents.loop_start = outer;
        if self.module.entry.stage == Stage::Compute && (start..self.pc()).any(|pc| self.hears_others(pc)) {
            self.program.has_polls = true;
            let slots = self.allocate(0);
            self.emit(Step::Poll { label, slots });
        }
        self.emit(Step::Again { label, start });
        Ok(())
    }

    /// Whether a step can give what another wave or group has done since the last barrier.
    fn hears_others(&self, pc: Pc) -> bool {
        let is_coherent = self.program.has_coherence || self.program.model.private_by_default;
        match &self.program.steps[pc as usize] {
            Step::Memory(access) => match (access.action, &access.place) {
                (Action::Atomic { is_observed, .. }, _) => is_observed,
                (Action::Load, Place::Buffer { view, .. }) => view.writable && is_coherent,
                (Action::Load | Action::Store, _) => false,
            },
            Step::Image(image) => image.op == Op::ImageLoad && image.view.writable && is_coherent,
            _ => false,
        }
    }

    fn operands(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Slots {
        data.args.iter().flat_map(|&arg| self.settled(frame, arg).slots).collect()
    }

    /// An instruction with no regions and no callee. Out of line, so that deep nesting needs little stack.
    #[inline(never)]
    fn plain(&mut self, frame: &mut Frame<'_>, inst: Inst) {
        let data = &frame.function[inst];
        match (data.op, &data.imm) {
            (Op::Exit | Op::Repeat | Op::Return, _) => self.branch(frame, data),
            (Op::Unreachable, _) => {
                self.emit(Step::Unreachable);
            }
            (Op::Kill | Op::Discard, _) => {
                self.leak_to(0);
                self.emit(if data.op == Op::Kill { Step::Kill } else { Step::Discard });
            }
            (_, Imm::Barrier(mode)) => {
                self.program.has_barriers = true;
                self.program.has_wave_barriers |= mode.contains(BarrierMode::WITHIN_WAVE);
                self.emit(Step::Barrier(*mode));
            }
            (_, Imm::Opaque(opaque)) => {
                self.emit(Step::Opaque(opaque.name.as_str().into()));
                let results = self.allocate_all(data.results.iter().map(|&result| frame.function.ty(result)));
                self.define_all(frame, &data.results, results, self.segment);
            }
            _ => self.operation(frame, inst),
        }
    }

    fn branch(&mut self, frame: &mut Frame<'_>, data: &InstData) {
        let landing = data.label().map_or(&frame.returns, |label| &frame.labels[&label]).clone();
        let to = if data.op == Op::Repeat { landing.params } else { landing.results };
        let mut from = Slots::new();
        for &arg in &data.args {
            let value = self.settled(frame, arg);
            let value = if self.is_root(data) { self.root(value, frame.function.ty(arg)) } else { value };
            value.slots.iter().for_each(|&slot| from.push(slot));
        }
        // A loop may permute its parameters, and they must all be read before any is written.
        for (position, slot) in (to.start..).zip(&mut from) {
            if (to.start..position).contains(slot) {
                *slot = self.copy(&[*slot]).start;
            }
        }
        let label = landing.label;
        let is_first_repeat =
            data.op == Op::Repeat && !std::mem::replace(&mut self.program.constructs[label as usize].is_repeated, true);
        // A loop's only `repeat`, at the end of its body, is run by all the lanes that still need its parameters.
        if is_first_repeat && self.open.last() == Some(&label) && !self.program.samples_implicitly {
            self.moves(to.start, &from, |to, from, count| Step::Copy { to, from, count });
        } else {
            self.merge(to.start, &from);
        }

        self.leak_to(label);
        self.emit(if data.op == Op::Repeat { Step::Repeat { label } } else { Step::Exit { label } });
    }
}
