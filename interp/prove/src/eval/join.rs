//! Where paths rejoin. Each carries its own variables, which are merged just as a construct's results are. So a value
//! gives the same term whether it lives in a variable or not.

use std::rc::Rc;

use super::{Machine, Root, Step, Sym, Val, unsupported};
use crate::term::{FALSE, TRUE, Term};

/// The threads that take one branch to a construct, and what they bring.
pub(super) struct Arrival {
    pub active: Vec<Term>,
    pub values: Vec<Val>,
    pub variables: Vec<Val>,
}

impl Machine<'_> {
    /// Goes on with the threads of all arrivals, and gives the values that they bring. `unsure` says for each thread,
    /// if it says anything, when an undefined value chose its path.
    pub(super) fn join(&mut self, mut arrivals: Vec<Arrival>, unsure: &[Term]) -> Step<Vec<Val>> {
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
            let each =
                |at: usize| self.merge(&guards, unsure, &Vec::from_iter(arrivals.iter().map(|it| &pick(it)[at])));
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

    fn merge(&mut self, guards: &[Vec<(Term, usize)>], unsure: &[Term], vals: &[&Val]) -> Step<Val> {
        let root = common_root(vals)?;
        if vals.iter().all(|val| Rc::ptr_eq(&val.syms, &vals[0].syms)) {
            return Ok(Val { root, ..vals[0].clone() });
        }
        let mut cases: Vec<(Term, Sym)> = Vec::new();
        let mut syms = Vec::new();
        for at in 0..vals[0].syms.len() {
            cases.clear();
            cases.extend(guards[at % self.lanes].iter().map(|&(guard, arrival)| (guard, vals[arrival].syms[at])));
            let mut sym = self.g.one_of(&cases);
            if let Some(&unsure) = unsure.get(at % self.lanes).filter(|&&unsure| unsure != FALSE) {
                for &(_, other) in cases.iter().filter(|case| case.1 != cases[0].1) {
                    let matters = self.g.may_differ(cases[0].1, other);
                    let spoiled = self.g.and(unsure, matters);
                    sym = self.g.spoil(sym, spoiled);
                }
            }
            syms.push(sym);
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
