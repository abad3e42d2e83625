//! Regions, constructs and calls. Each path carries its own variables, which are merged where paths rejoin just as a
//! construct's results are. So a value gives the same term whether it lives in a variable or not.

use std::rc::Rc;

use wavecheck_ir::{Api, FuncId, Imm, Inst, Language, MAX_NESTING, Op, Region};

use super::{Frame, Machine, Root, Step, Sym, Val, unsupported};
use crate::term::{FALSE, TRUE, Term};
use crate::{Concern, Obstacle};

/// The most iterations of a loop whose count does not depend on the inputs.
const MOST_ITERATIONS: u32 = 4096;

/// The threads that take one branch to a construct, and what they bring.
struct Arrival {
    active: Vec<Term>,
    values: Vec<Val>,
    variables: Vec<Val>,
}

/// A construct or call that is running.
#[derive(Default)]
pub(super) struct Landing {
    exits: Vec<Arrival>,
    repeats: Vec<Arrival>,
    /// How many variables there were when it started.
    variables: usize,
    /// Whether some thread has left it for one further out.
    leaks: bool,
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
        let Landing { exits, leaks, .. } = self.landings.pop().unwrap_or_default();
        let results = self.join(exits)?;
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
        let selectors = Vec::from_iter((0..self.lanes).map(|lane| self.relied_on(lane, selector.syms[lane])));
        let variables = self.variables.clone();
        let mut waiting = self.active.clone();
        for (index, &region) in (0..).zip(&data.regions) {
            for (lane, &selector) in selectors.iter().enumerate() {
                let mut taken = if index as usize + 1 == data.regions.len() { TRUE } else { FALSE };
                for &(value, _) in cases.iter().filter(|case| case.1 == index) {
                    let matches = self.g.equals(selector, value);
                    taken = self.g.or(taken, matches);
                }
                self.active[lane] = self.g.and(waiting[lane], taken);
                waiting[lane] = self.g.and_not(waiting[lane], taken);
            }
            self.variables.clone_from(&variables);
            self.region(frame, region)?;
        }
        Ok(())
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
            params = self.join(repeats)?;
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

    /// Goes on with the threads of all arrivals, and gives the values that they bring.
    fn join(&mut self, mut arrivals: Vec<Arrival>) -> Step<Vec<Val>> {
        if arrivals.len() <= 1 {
            let Some(Arrival { active, values, variables }) = arrivals.pop() else {
                self.abandon();
                return Ok(Vec::new());
            };
            self.active = active;
            self.variables = variables;
            return Ok(values);
        }
        let guards = Vec::from_iter((0..self.lanes).map(|lane| self.guards(&arrivals, lane)));
        let mut merge = |pick: fn(&Arrival) -> &[Val]| -> Step<Vec<Val>> {
            let each = |at: usize| self.merge(&guards, &Vec::from_iter(arrivals.iter().map(|it| &pick(it)[at])));
            (0..pick(&arrivals[0]).len()).map(each).collect()
        };
        let values = merge(|arrival| &arrival.values)?;
        self.variables = merge(|arrival| &arrival.variables)?;
        Ok(values)
    }

    /// Which arrival a thread came by, given that it came by one. Makes the thread active if it did.
    fn guards(&mut self, arrivals: &[Arrival], lane: usize) -> Vec<(Term, usize)> {
        let mut guards = Vec::from_iter(arrivals.iter().map(|it| it.active[lane]).zip(0..).filter(|it| it.0 != FALSE));
        let any = guards.iter().fold(FALSE, |any, guard| self.g.or(any, guard.0));
        self.active[lane] = any;
        let last = guards.pop().map_or(0, |guard| guard.1);
        let mut rest = TRUE;
        for guard in &mut guards {
            let local = self.g.given(guard.0, any);
            guard.0 = self.g.and(rest, local);
            rest = self.g.and_not(rest, local);
        }
        guards.push((rest, last));
        guards.retain(|guard| guard.0 != FALSE);
        guards
    }

    fn merge(&mut self, guards: &[Vec<(Term, usize)>], vals: &[&Val]) -> Step<Val> {
        let root = common_root(vals)?;
        if vals.iter().all(|val| Rc::ptr_eq(&val.syms, &vals[0].syms)) {
            return Ok(Val { root, ..vals[0].clone() });
        }
        let mut cases: Vec<(Term, Sym)> = Vec::new();
        let mut syms = Vec::new();
        for at in 0..vals[0].syms.len() {
            cases.clear();
            cases.extend(guards[at % self.lanes].iter().map(|&(guard, arrival)| (guard, vals[arrival].syms[at])));
            syms.push(self.g.one_of(&cases));
        }
        self.steps += syms.len() as u64 / 8;
        self.world.within_limits(self.g, self.steps)?;
        Ok(Val { root, ..syms.into() })
    }
}

pub(super) fn common_root(vals: &[&Val]) -> Step<Root> {
    let mut roots = vals.iter().map(|val| val.root).filter(|&root| root != Root::None);
    let first = roots.next().unwrap_or_default();
    if roots.all(|root| root == first) { Ok(first) } else { unsupported("a choice between pointers to two variables") }
}
