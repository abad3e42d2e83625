//! Booleans as ordered decision diagrams, and values that they choose between.
//!
//! Two shapes of control flow that take the same paths then give the same terms. A diagram that grows too large
//! becomes a test of its own, which loses nothing but that.

use rustc_hash::FxHashMap;

use super::{FALSE, Graph, Kind, TRUE, Term, Terms, compute};

/// The most nodes that one operation on diagrams may visit.
const EFFORT: u32 = 96;
/// A choice among more values than this is not merged into another.
const MOST_CASES: usize = 8;
/// The most combinations of constants over which an op is spread.
const MOST_COMBINATIONS: usize = 32;

#[derive(Default)]
pub(super) struct Memo {
    choices: FxHashMap<[Term; 3], Term>,
    /// What `ite` gave when it ran out of effort, so that it gives the same again.
    abandoned: FxHashMap<[Term; 3], Term>,
    restrictions: FxHashMap<[Term; 2], Term>,
}

impl Graph {
    /// The newest test in a boolean, which is at its root.
    fn top(&self, term: Term) -> Term {
        if self.kind(term) == Kind::Branch { self.args(term)[0] } else { term }
    }

    /// A boolean where `test` holds, and where it does not.
    fn split(&self, term: Term, test: Term) -> [Term; 2] {
        match self.kind(term) {
            _ if term == test => [TRUE, FALSE],
            Kind::Branch if self.args(term)[0] == test => [self.args(term)[1], self.args(term)[2]],
            _ => [term; 2],
        }
    }

    fn decide(&mut self, operands @ [condition, then, otherwise]: [Term; 3], effort: &mut u32) -> Option<Term> {
        match operands {
            [TRUE, ..] => return Some(then),
            [FALSE, ..] => return Some(otherwise),
            [_, TRUE, FALSE] => return Some(condition),
            _ if then == otherwise => return Some(then),
            _ => {}
        }
        if let Some(&known) = self.decisions.choices.get(&operands) {
            return Some(known);
        }
        *effort = effort.checked_sub(1)?;
        let test = self.top(condition).max(self.top(then)).max(self.top(otherwise));
        let halves = operands.map(|operand| self.split(operand, test));
        let high = self.decide(halves.map(|half| half[0]), effort)?;
        let low = self.decide(halves.map(|half| half[1]), effort)?;
        let result = self.branch(test, high, low);
        self.decisions.choices.insert(operands, result);
        Some(result)
    }

    fn branch(&mut self, test: Term, high: Term, low: Term) -> Term {
        match [high, low] {
            _ if high == low => high,
            [TRUE, FALSE] => test,
            _ => self.intern(Kind::Branch, 1, &[test, high, low]),
        }
    }

    /// `then` if the condition holds, else `otherwise`.
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        if condition == TRUE || then == otherwise {
            return then;
        }
        if condition == FALSE {
            return otherwise;
        }
        if self.width(then) > 1 {
            let fails = self.not(condition);
            return self.cases(&[(condition, then), (fails, otherwise)]);
        }
        let operands = [condition, then, otherwise];
        if let Some(&known) = self.decisions.abandoned.get(&operands) {
            return known;
        }
        let mut effort = EFFORT;
        self.decide(operands, &mut effort).unwrap_or_else(|| {
            let whole = self.intern(Kind::Mux, 1, &operands);
            self.decisions.abandoned.insert(operands, whole);
            whole
        })
    }

    /// As [`Graph::ite`], for a link of a long chain, which is not worth normalising.
    pub fn mux(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match condition {
            TRUE => then,
            FALSE => otherwise,
            _ if then == otherwise => then,
            _ => self.intern(Kind::Mux, self.width(then), &[condition, then, otherwise]),
        }
    }

    /// Flips every bit.
    pub fn not(&mut self, term: Term) -> Term {
        if self.width(term) == 1 { self.ite(term, FALSE, TRUE) } else { self.op_with(Kind::Xor, term, u64::MAX) }
    }

    /// Of booleans; likewise the next two.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.ite(a.min(b), a.max(b), FALSE)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.ite(a.min(b), TRUE, a.max(b))
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        self.ite(b, FALSE, a)
    }

    /// A disjunction of many. One over the threads of a group would make a diagram of exponential size.
    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut terms: Terms = terms.into_iter().filter(|&term| term != FALSE).collect();
        terms.sort_unstable();
        terms.dedup();
        match terms[..] {
            [TRUE, ..] => TRUE,
            _ if terms.len() <= 4 => terms.into_iter().fold(FALSE, |all, term| self.or(all, term)),
            _ => self.intern(Kind::Any, 1, &terms),
        }
    }

    /// A boolean that equals `term` wherever `known` holds, without the tests that this settles.
    pub fn given(&mut self, term: Term, known: Term) -> Term {
        let mut effort = EFFORT;
        self.restrict(term, known, &mut effort).unwrap_or(term)
    }

    fn restrict(&mut self, term: Term, known: Term, effort: &mut u32) -> Option<Term> {
        if known <= TRUE || term <= TRUE {
            return Some(term);
        }
        if term == known {
            return Some(TRUE);
        }
        if let Some(&result) = self.decisions.restrictions.get(&[term, known]) {
            return Some(result);
        }
        *effort = effort.checked_sub(1)?;
        let test = self.top(term).max(self.top(known));
        let [high, low] = self.split(term, test);
        let result = match self.split(known, test) {
            [only, FALSE] => self.restrict(high, only, effort)?,
            [FALSE, only] => self.restrict(low, only, effort)?,
            [one, other] if high == low => {
                let either = self.decide([one, TRUE, other], effort)?;
                self.restrict(term, either, effort)?
            }
            [one, other] => {
                let high = self.restrict(high, one, effort)?;
                let low = self.restrict(low, other, effort)?;
                self.branch(test, high, low)
            }
        };
        self.decisions.restrictions.insert([term, known], result);
        Some(result)
    }

    /// A term's values, each with the condition under which it has that one.
    pub fn cases_of(&self, term: Term) -> Vec<(Term, Term)> {
        match self.kind(term) {
            Kind::Cases => self.args(term).chunks(2).map(|case| (case[0], case[1])).collect(),
            _ => vec![(TRUE, term)],
        }
    }

    /// The value whose guard holds. Exactly one does, on any input.
    pub fn cases(&mut self, given: &[(Term, Term)]) -> Term {
        let first = given[0].1;
        if given.iter().all(|case| case.1 == first) {
            return first;
        }
        if self.width(first) == 1 {
            return given.iter().fold(FALSE, |rest, &(guard, value)| self.ite(guard, value, rest));
        }
        let mut flat: Vec<(Term, Term)> = Vec::new();
        for &(guard, value) in given.iter().filter(|case| case.0 != FALSE) {
            let is_small = self.args(value).len() <= 2 * MOST_CASES;
            for (inner, value) in if is_small { self.cases_of(value) } else { vec![(TRUE, value)] } {
                let guard = self.and(guard, inner);
                match flat.iter().position(|case| case.1 == value) {
                    Some(at) => flat[at].0 = self.or(flat[at].0, guard),
                    None if guard != FALSE => flat.push((guard, value)),
                    None => {}
                }
            }
        }
        flat.sort_unstable_by_key(|case| case.1);
        match flat[..] {
            [] => first,
            [(_, only)] => only,
            _ => self.intern(
                Kind::Cases,
                self.width(first),
                &Terms::from_iter(flat.into_iter().flat_map(<[_; 2]>::from)),
            ),
        }
    }

    pub(super) fn on_booleans(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let rest = args[1..].iter().copied();
        match kind {
            Kind::And | Kind::UMin => rest.fold(args[0], |a, b| self.and(a, b)),
            Kind::Or | Kind::UMax => rest.fold(args[0], |a, b| self.or(a, b)),
            Kind::Xor | Kind::Eq => {
                let differs = rest.fold(args[0], |a, b| {
                    let flipped = self.not(b);
                    self.ite(a, flipped, b)
                });
                if kind == Kind::Eq { self.not(differs) } else { differs }
            }
            Kind::ZExt | Kind::SExt => {
                let set = self.constant(width, if kind == Kind::ZExt { 1 } else { u64::MAX });
                let clear = self.constant(width, 0);
                self.ite(args[0], set, clear)
            }
            _ => unreachable!("the verifier lets no boolean reach {kind:?}"),
        }
    }

    /// The result, if each operand is a constant or a choice among constants.
    pub(super) fn on_constants(&mut self, kind: Kind, width: u32, args: &[Term]) -> Option<Term> {
        let mut count = 1usize;
        for &arg in args {
            count = match self.kind(arg) {
                Kind::Const(_) => count,
                Kind::Cases if self.args(arg).chunks(2).all(|case| self.value(case[1]).is_some()) => {
                    count.saturating_mul(self.args(arg).len() / 2)
                }
                _ => return None,
            };
        }
        if count > MOST_COMBINATIONS {
            return None;
        }
        let from = self.width(args[0]);
        if count == 1 {
            let values: smallvec::SmallVec<[u64; 4]> = args.iter().filter_map(|&arg| self.value(arg)).collect();
            return Some(self.constant(width, compute(kind, width, from, &values)));
        }
        let mut combinations = vec![(TRUE, Vec::new())];
        for &arg in args {
            let mut longer = Vec::new();
            for (guard, value) in self.cases_of(arg) {
                for (earlier, values) in &combinations {
                    longer.push((self.and(*earlier, guard), [&values[..], &[self.value(value)?]].concat()));
                }
            }
            combinations = longer;
        }
        let result =
            |(guard, values): (Term, Vec<u64>)| (guard, self.constant(width, compute(kind, width, from, &values)));
        let results = Vec::from_iter(combinations.into_iter().map(result));
        Some(self.cases(&results))
    }
}
