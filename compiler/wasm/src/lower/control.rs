//! Regions, constructs and calls, as masks: a lane that leaves a construct is noted in its label and waits there.

use std::ops::Range;

use wavecheck_ir::{
    EntryFlags, FuncId, Imm, Inst, InstData, MAX_NESTING, Op, Props, Reduction, Region, Scalar, Type, Value,
};

use super::{Frame, Lowerer, Lowering, constant};
use crate::Unsupported;
use crate::code::{Reg, Simd, Stmt, TRUE, Word, Words, ZERO};

/// How often one region tests whether any lane is left. Each test nests the rest of the region in it.
const MAX_GUARDS: usize = 8;

/// Where the branches to one place leave their lanes and values.
struct Landing {
    lanes: Reg,
    values: Range<Reg>,
    /// The number of loops around it.
    loops: usize,
    is_reached: bool,
}

struct Label {
    exit: Landing,
    repeat: Option<Landing>,
    /// The mask, and [`Flow::outermost`], before the construct.
    before: (Word, usize),
}

#[derive(Default)]
pub(super) struct Flow {
    /// The constructs and calls around the current instruction, outermost first.
    open: Vec<Label>,
    loops: usize,
    /// The outermost of them that a branch in the innermost has named.
    outermost: usize,
    pub discards: bool,
}

impl Lowerer<'_> {
    /// Expands a call, and gives the words of its results.
    pub(super) fn call(&mut self, id: FuncId, args: &[Word]) -> Lowering<Words> {
        let function = &self.module.functions[id];
        let body = self.open_construct(function.result_types.iter().copied())?;
        self.code.size += function.value_bound() / 8;
        let mut frame =
            Frame { function, values: vec![None; function.value_bound()], labels: Default::default(), body };
        self.define_all(&mut frame, function.params(), args);
        self.region(&mut frame, function.body)?;
        Ok(self.close_construct())
    }

    pub(super) fn define_all(&mut self, frame: &mut Frame<'_>, values: &[Value], mut words: &[Word]) {
        self.code.size += words.len();
        for &value in values {
            let (own, rest) = words.split_at(self.word_count(frame.function.ty(value)) as usize);
            frame.define(value, own);
            words = rest;
        }
    }

    fn landing(&mut self, words: u32, lanes: Word) -> Landing {
        let (reg, values) = (self.code.regs(1).start, self.code.regs(words));
        self.code.write(reg, lanes, TRUE);
        Landing { lanes: reg, values, loops: self.flow.loops, is_reached: false }
    }

    fn open_construct(&mut self, results: impl Iterator<Item = Type>) -> Lowering<usize> {
        if self.flow.open.len() > MAX_NESTING {
            return Err(Unsupported(format!("calls and constructs nest deeper than the limit of {MAX_NESTING}")));
        }
        let words = results.map(|ty| self.word_count(ty)).sum();
        let (exit, outermost) = (self.landing(words, ZERO), std::mem::replace(&mut self.flow.outermost, usize::MAX));
        self.flow.open.push(Label { exit, repeat: None, before: (self.mask, outermost) });
        Ok(self.flow.open.len() - 1)
    }

    /// Gives the results.
    fn close_construct(&mut self) -> Words {
        let Some(Label { exit, before: (mask, outermost), .. }) = self.flow.open.pop() else { return Words::new() };
        let all_come_back = self.flow.outermost >= self.flow.open.len();
        self.mask = if all_come_back { mask } else { Word::Reg(exit.lanes) };
        self.flow.outermost = self.flow.outermost.min(outermost);
        exit.values.map(Word::Reg).collect()
    }

    /// Notes that the active lanes, or some of them, end here.
    fn lose_lanes(&mut self) {
        self.flow.outermost = 0;
    }

    /// Starts code that may be skipped if no lane is active.
    fn guard(&mut self) -> Option<(Vec<Stmt>, Reg)> {
        let Word::Reg(mask) = self.mask else { return None };
        Some((self.code.open(), mask))
    }

    fn region(&mut self, frame: &mut Frame<'_>, region: Region) -> Lowering {
        let (function, mut guards) = (frame.function, Vec::new());
        for &inst in &function[region].insts {
            let (data, mask) = (&function[inst], self.mask);
            if data.op.has(Props::CONSTRUCT) || data.op == Op::Call {
                let results = self.nested(frame, inst)?;
                self.define_all(frame, &data.results, &results);
            } else {
                self.plain(frame, data);
            }
            if self.mask != mask && guards.len() < MAX_GUARDS {
                guards.extend(self.guard());
            }
            self.code.size += 1;
            self.within_limits()?;
        }
        guards.into_iter().rev().for_each(|(outer, mask)| self.code.close(outer, mask, false));
        self.contents.forget();
        Ok(())
    }

    fn nested(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Lowering<Words> {
        let function = frame.function;
        let data = &function[inst];
        let args = self.all_words(frame, &data.args);
        if let Some(callee) = data.callee() {
            return self.call(callee, &args);
        }
        let label = self.open_construct(data.results.iter().map(|&result| function.ty(result)))?;
        frame.labels.insert(inst, label);
        match (data.op, &data.imm) {
            (Op::Loop, _) => self.repeating(frame, data.regions[0], label, &args)?,
            (Op::If, _) => self.arms(frame, &args, &data.regions)?,
            (_, Imm::Cases(cases)) => {
                let mut tests = vec![ZERO; data.regions.len()];
                for &(bits, region) in cases.iter() {
                    let matches = self.code.equal(&args, &constant(frame.scalar(data.args[0]), bits));
                    tests[region as usize] = self.code.binary(Simd::Or, tests[region as usize], matches);
                }
                self.arms(frame, &tests[..tests.len() - 1], &data.regions)?;
            }
            _ => self.region(frame, data.regions[0])?,
        }
        Ok(self.close_construct())
    }

    /// Each lane runs the first region whose test it passes, or else the last, which has none.
    fn arms(&mut self, frame: &mut Frame<'_>, tests: &[Word], regions: &[Region]) -> Lowering {
        let mut rest = self.mask;
        for (index, &region) in regions.iter().enumerate() {
            self.mask = rest;
            if let Some(&test) = tests.get(index) {
                self.mask = self.code.and(rest, test);
                rest = self.code.binary(Simd::AndNot, rest, test);
            }
            let guard = self.guard();
            self.region(frame, region)?;
            guard.into_iter().for_each(|(outer, mask)| self.code.close(outer, mask, false));
        }
        Ok(())
    }

    fn repeating(&mut self, frame: &mut Frame<'_>, body: Region, label: usize, initial: &[Word]) -> Lowering {
        self.flow.loops += 1;
        let repeat = self.landing(initial.len() as u32, self.mask);
        let (again, next) = (repeat.lanes, repeat.values.clone());
        next.clone().zip(initial).for_each(|(reg, &word)| self.code.write(reg, word, TRUE));
        self.flow.open[label].repeat = Some(repeat);
        self.contents.forget();

        let outer = self.code.open();
        self.mask = self.code.read(again);
        self.code.write(again, ZERO, TRUE);
        self.stop_idle_quads();
        let params: Words = next.map(|reg| self.code.read(reg)).collect();
        self.define_all(frame, &frame.function[body].params, &params);
        self.region(frame, body)?;
        self.code.close(outer, again, true);
        self.flow.loops -= 1;
        Ok(())
    }

    /// A quad of helpers has nothing left to help, and need not finish its loops.
    fn stop_idle_quads(&mut self) {
        let may_stop = self.flow.discards && !self.module.entry.flags.contains(EntryFlags::WAVE_OPS_INCLUDE_HELPERS);
        let Some(helpers) = self.helpers.filter(|_| may_stop) else { return };
        let idle = self.across_quad(Reduction::And, Scalar::Bool, &[Word::Reg(helpers)])[0];
        self.mask = self.code.binary(Simd::AndNot, self.mask, idle);
        self.lose_lanes();
    }

    /// An instruction with no regions and no callee. Out of line, so that deep nesting needs little stack.
    #[inline(never)]
    fn plain(&mut self, frame: &mut Frame<'_>, data: &InstData) {
        match data.op {
            Op::Exit | Op::Repeat | Op::Return => self.branch(frame, data),
            Op::Unreachable | Op::Kill | Op::Discard => {
                if let Some(helpers) = self.helpers.filter(|_| data.op != Op::Unreachable) {
                    self.code.include(helpers, self.mask);
                }
                if data.op != Op::Discard {
                    self.lose_lanes();
                }
            }
            _ => {
                let results = self.operation(frame, data);
                self.define_all(frame, &data.results, &results);
            }
        }
    }

    fn branch(&mut self, frame: &mut Frame<'_>, data: &InstData) {
        let values = self.all_words(frame, &data.args);
        let target = data.label().map_or(frame.body, |label| frame.labels[&label]);
        self.flow.outermost = self.flow.outermost.min(target);
        let Label { exit, repeat, .. } = &mut self.flow.open[target];
        let landing = repeat.as_mut().filter(|_| data.op == Op::Repeat).unwrap_or(exit);
        // The first branch to run can have nothing of another lane's to overwrite.
        let is_first = !std::mem::replace(&mut landing.is_reached, true) && landing.loops == self.flow.loops;
        let among = if is_first { TRUE } else { self.mask };
        landing.values.clone().zip(values).for_each(|(reg, word)| self.code.write(reg, word, among));
        if is_first {
            self.code.write(landing.lanes, self.mask, TRUE);
        } else {
            self.code.include(landing.lanes, self.mask);
        }
    }
}
