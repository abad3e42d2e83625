//! Regions, constructs and calls.

use wavecheck_ir::{Api, FuncId, Imm, Inst, Language, MAX_NESTING, Op, Props, Region, Space};

use super::join::Arrival;
use super::{Frame, Machine, Root, Step, Val, unsupported};
use crate::term::{FALSE, TRUE, Term};
use crate::{Concern, Obstacle};

/// The most iterations of a loop whose count does not depend on the inputs.
const MOST_ITERATIONS: u32 = 4096;

/// A construct or call that is running.
#[derive(Default)]
pub(super) struct Landing {
    exits: Vec<Arrival>,
    repeats: Vec<Arrival>,
    /// How many variables there were when it started.
    variables: usize,
    /// Whether some thread has left it for one further out.
    leaks: bool,
    /// For each thread, when it has branched on an undefined value.
    unsure: Vec<Term>,
}

impl<'m> Machine<'m> {
    pub(super) fn call(&mut self, id: FuncId, args: Vec<Val>) -> Step<Vec<Val>> {
        let function = &self.module.functions[id];
        let entering = self.active.clone();
        let returns = self.open()?;
        let values = vec![None; function.value_bound()];
        let mut frame = Frame { id, function, values, labels: Default::default(), returns };
        for (&param, arg) in function.params().iter().zip(args) {
            frame.define(param, arg);
        }
        self.region(&mut frame, function.body)?;
        self.close(entering)
    }

    fn open(&mut self) -> Step<usize> {
        if self.landings.len() > MAX_NESTING {
            return Err(Obstacle::TooLarge);
        }
        self.landings.push(Landing { variables: self.variables.len(), ..Landing::default() });
        Ok(self.landings.len() - 1)
    }

    /// Ends the innermost construct, and gives its results.
    fn close(&mut self, entering: Vec<Term>) -> Step<Vec<Val>> {
        let Landing { exits, leaks, unsure, .. } = self.landings.pop().unwrap_or_default();
        let results = self.join(exits, &unsure)?;
        // A thread that is missing all the same has met a hazard, after which nothing that it does counts.
        for (active, entered) in self.active.iter_mut().zip(entering).filter(|lane| !leaks && *lane.0 != FALSE) {
            *active = entered;
        }
        Ok(results)
    }

    fn is_idle(&self) -> bool {
        self.active.iter().all(|&active| active == FALSE)
    }

    fn region(&mut self, frame: &mut Frame<'m>, region: Region) -> Step {
        let function = frame.function;
        for &inst in &function[region].insts {
            if self.is_idle() {
                break;
            }
            let data = &function[inst];
            self.loc = if data.loc.line == 0 { self.loc } else { data.loc };
            self.steps += 1;
            self.world.within_limits(self.g, self.steps)?;
            if self.effects.visits.contains_key(&(frame.id, inst)) {
                let runs = Vec::from_iter((0..self.lanes).map(|lane| self.runs(lane)));
                self.effects.visits.entry((frame.id, inst)).or_default().extend(runs);
            }
            let args = self.operands(frame, inst)?;
            let results = match (data.op, &data.imm) {
                (Op::Scope | Op::If | Op::Switch | Op::Loop, _) => self.construct(frame, inst, args)?,
                (Op::Call, &Imm::Function(callee)) => self.call(callee, args)?,
                (Op::Exit | Op::Repeat | Op::Return, _) => self.branch(frame, inst, args)?,
                _ => self.operation(frame, inst, &args)?,
            };
            for (&result, val) in data.results.iter().zip(results) {
                if self.is_root(data.marks) {
                    self.note_root(&val, function.ty(result));
                }
                frame.define(result, val);
            }
        }
        Ok(())
    }

    fn construct(&mut self, frame: &mut Frame<'m>, inst: Inst, args: Vec<Val>) -> Step<Vec<Val>> {
        let data = &frame.function[inst];
        let entering = self.active.clone();
        let landing = self.open()?;
        frame.labels.insert(inst, landing);
        match data.op {
            Op::Scope => self.region(frame, data.regions[0])?,
            Op::Loop => self.repeat(frame, inst, args)?,
            _ => self.choose(frame, inst, &args[0])?,
        }
        self.close(entering)
    }

    /// An `if` or a `switch`.
    fn choose(&mut self, frame: &mut Frame<'m>, inst: Inst, selector: &Val) -> Step {
        let data = &frame.function[inst];
        let cases: &[(u64, u32)] = if let Imm::Cases(cases) = &data.imm { cases } else { &[(1, 0)] };
        let unsure = Vec::from_iter(selector.syms.iter().map(|&sym| self.g.unsure(sym)));
        let doubts =
            Vec::from_iter((0..self.lanes).map(|lane| self.hazard(lane, unsure[lane], Concern::UndefinedChoice)));
        let risks = self.risks;
        let mut has_skipped = vec![false; self.lanes];
        let variables = self.variables.clone();
        let mut waiting = self.active.clone();
        for (index, &region) in (0..).zip(&data.regions) {
            for (lane, selector) in selector.syms.iter().map(|sym| sym.bits).enumerate() {
                let mut taken = if index as usize + 1 == data.regions.len() { TRUE } else { FALSE };
                for &(value, _) in cases.iter().filter(|case| case.1 == index) {
                    let matches = self.g.equals(selector, value);
                    taken = self.g.or(taken, matches);
                }
                self.active[lane] = self.g.and(waiting[lane], taken);
                waiting[lane] = self.g.and_not(waiting[lane], taken);
                has_skipped[lane] |= self.active[lane] == FALSE;
            }
            self.variables.clone_from(&variables);
            self.region(frame, region)?;
        }
        // Where any path would have been harmless, an undefined selector spoils only what it selects.
        let is_select = self.risks == risks && doubts.iter().any(Option::is_some) && self.only_selects(frame, inst);
        let kept = doubts.into_iter().zip(has_skipped).filter(|&(_, has_skipped)| has_skipped || !is_select);
        self.effects.doubts.extend(kept.filter_map(|(doubt, _)| doubt));
        self.landings[frame.labels[&inst]].unsure = unsure;
        Ok(())
    }

    /// Whether the arms of a branch are straight code that changes nothing but the thread's own variables.
    fn only_selects(&self, frame: &Frame, branch: Inst) -> bool {
        let function = frame.function;
        let is_own = |pointer| {
            let space = self.module.types.as_pointer(function.ty(pointer)).map(|pointer| pointer.space);
            matches!(space, Some(Space::Local | Space::Private | Space::Output))
        };
        let insts = function[branch].regions.iter().flat_map(|&region| &function[region].insts);
        insts.map(|&inst| &function[inst]).all(|data| match data.op {
            Op::Exit => data.label() == Some(branch),
            Op::Store => is_own(data.args[0]),
            _ => !data.props().intersects(Props::WRITES | Props::CONVERGENT | Props::CONSTRUCT | Props::TERMINATOR),
        })
    }

    /// Unrolls a loop. An iteration counts towards the bound only if the inputs decide whether a thread goes on.
    fn repeat(&mut self, frame: &mut Frame<'m>, inst: Inst, mut params: Vec<Val>) -> Step {
        let function = frame.function;
        let data = &function[inst];
        let target = &self.module.target;
        let has_limits = self.world.models[self.side as usize].loop_limits;
        let limit =
            data.index().filter(|_| has_limits && (target.language, target.api) == (Language::Hlsl, Api::Direct3D));
        let loc = self.loc;
        let mut open_iterations = 0;
        for iteration in 1.. {
            for (&param, val) in function[data.regions[0]].params.iter().zip(params) {
                frame.define(param, val);
            }
            let started = self.active.clone();
            self.region(frame, data.regions[0])?;
            let repeats = std::mem::take(&mut self.landings[frame.labels[&inst]].repeats);
            params = self.join(repeats, &[])?;
            self.loc = loc;
            open_iterations += u32::from(self.running().into_iter().any(|lane| self.active[lane] != started[lane]));
            let is_past_limit = limit.is_some_and(|limit| iteration > limit);
            if is_past_limit || open_iterations > self.world.unroll || iteration > MOST_ITERATIONS {
                for lane in self.running() {
                    match is_past_limit {
                        true => self.fault(lane, TRUE),
                        false => self.escape(lane, TRUE, Concern::Loop(iteration - 1)),
                    }
                }
                self.active.fill(FALSE);
            }
            if self.is_idle() {
                break;
            }
        }
        Ok(())
    }

    fn branch(&mut self, frame: &Frame<'m>, inst: Inst, values: Vec<Val>) -> Step<Vec<Val>> {
        let data = &frame.function[inst];
        let target = data.label().map_or(frame.returns, |label| frame.labels[&label]);
        if self.is_root(data.marks) {
            values.iter().zip(&data.args).for_each(|(val, &arg)| self.note_root(val, frame.function.ty(arg)));
        }
        let kept = self.landings[target].variables;
        if values.iter().any(|val| matches!(val.root, Root::Variable(variable) if variable >= kept)) {
            return unsupported("a pointer that outlives its variable");
        }
        self.landings[target + 1..].iter_mut().for_each(|landing| landing.leaks = true);
        let active = std::mem::replace(&mut self.active, vec![FALSE; self.lanes]);
        let arrival = Arrival { active, values, variables: self.variables[..kept].to_vec() };
        let landing = &mut self.landings[target];
        if data.op == Op::Repeat { &mut landing.repeats } else { &mut landing.exits }.push(arrival);
        Ok(Vec::new())
    }

    /// The active threads stop for good.
    pub(super) fn abandon(&mut self) {
        self.active.fill(FALSE);
    }

    /// As [`Machine::abandon`], where the run goes on without them.
    pub(super) fn retire(&mut self) {
        self.landings.iter_mut().for_each(|landing| landing.leaks = true);
        self.abandon();
    }
}
