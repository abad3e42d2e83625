//! One scalar in one thread: its bits, and how far they can be relied on.

use crate::term::{FALSE, Graph, Kind, TRUE, Term, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sym {
    pub bits: Term,
    /// A mask of the bits that come from an uninitialised variable or an inactive lane.
    pub undefined: Term,
    /// Whether all of it is poison, has raced, or comes from outside an op's domain.
    pub spoiled: Term,
}

impl Graph {
    pub(crate) fn clean(&mut self, bits: Term) -> Sym {
        Sym { bits, undefined: self.like(bits, 0), spoiled: FALSE }
    }

    pub(crate) fn known(&mut self, width: u32, bits: u64) -> Sym {
        let bits = self.constant(width, bits);
        self.clean(bits)
    }

    pub(crate) fn undefined(&mut self, width: u32) -> Sym {
        Sym { bits: self.constant(width, 0), undefined: self.constant(width, u64::MAX), spoiled: FALSE }
    }

    pub(crate) fn is_clean(&self, sym: Sym) -> bool {
        sym.spoiled == FALSE && self.value(sym.undefined) == Some(0)
    }

    /// When any of it is undefined.
    pub(crate) fn unsure(&mut self, sym: Sym) -> Term {
        let undefined = self.is_not_zero(sym.undefined);
        self.or(undefined, sym.spoiled)
    }

    pub(crate) fn spoil(&mut self, sym: Sym, condition: Term) -> Sym {
        Sym { spoiled: self.or(sym.spoiled, condition), ..sym }
    }

    /// A result that depends on every bit of its operands.
    pub(crate) fn derived(&mut self, bits: Term, operands: &[Sym]) -> Sym {
        let mut undefined = FALSE;
        let mut spoiled = FALSE;
        for operand in operands {
            let is_undefined = self.is_not_zero(operand.undefined);
            undefined = self.or(undefined, is_undefined);
            spoiled = self.or(spoiled, operand.spoiled);
        }
        if self.width(bits) > 1 {
            undefined = self.make(Kind::SExt, self.width(bits), &[undefined]);
        }
        Sym { bits, undefined, spoiled }
    }

    /// The scalar whose guard holds. Exactly one does.
    pub(crate) fn one_of(&mut self, cases: &[(Term, Sym)]) -> Sym {
        let first = cases[0].1;
        if cases.iter().all(|case| case.1 == first) {
            return first;
        }
        // Any bits will do for a value that is undefined, and those of another case make the simplest term.
        let ones = Some(mask(self.width(first.bits)));
        let has_bits = |sym: &Sym| self.value(sym.undefined) != ones;
        let spare = cases.iter().map(|case| case.1).find(has_bits).unwrap_or(first);
        let bits =
            Vec::from_iter(cases.iter().map(|(guard, sym)| (*guard, if has_bits(sym) { sym } else { &spare }.bits)));
        Sym {
            bits: self.cases(&bits),
            undefined: self.cases(&Vec::from_iter(cases.iter().map(|case| (case.0, case.1.undefined)))),
            spoiled: self.cases(&Vec::from_iter(cases.iter().map(|case| (case.0, case.1.spoiled)))),
        }
    }

    pub(crate) fn either(&mut self, condition: Term, then: Sym, otherwise: Sym) -> Sym {
        match condition {
            TRUE => then,
            FALSE => otherwise,
            _ => {
                let fails = self.not(condition);
                self.one_of(&[(condition, then), (fails, otherwise)])
            }
        }
    }

    /// The first scalar whose condition holds, or else `otherwise`.
    pub(crate) fn first_of(&mut self, chain: &[(Term, Sym)], otherwise: Sym) -> Sym {
        const LONGEST_NORMALISED: usize = 8;
        if chain.len() <= LONGEST_NORMALISED {
            return chain.iter().rfold(otherwise, |rest, &(condition, sym)| self.either(condition, sym, rest));
        }
        chain.iter().rfold(otherwise, |rest, &(condition, sym)| Sym {
            bits: self.mux(condition, sym.bits, rest.bits),
            undefined: self.mux(condition, sym.undefined, rest.undefined),
            spoiled: self.mux(condition, sym.spoiled, rest.spoiled),
        })
    }

    /// `select`. A condition that is undefined matters only if the two values differ.
    pub(crate) fn select(&mut self, condition: Sym, then: Sym, otherwise: Sym) -> Sym {
        let chosen = self.either(condition.bits, then, otherwise);
        if self.is_clean(condition) {
            return chosen;
        }
        let unsure = self.unsure(condition);
        let matters = self.may_differ(then, otherwise);
        let spoiled = self.and(unsure, matters);
        self.spoil(chosen, spoiled)
    }

    pub(crate) fn may_differ(&mut self, a: Sym, b: Sym) -> Term {
        let reasons = [self.ne(a.bits, b.bits), self.unsure(a), self.unsure(b)];
        self.any(reasons)
    }

    pub(crate) fn slice_of(&mut self, sym: Sym, first: u32, width: u32) -> Sym {
        Sym { bits: self.slice(sym.bits, first, width), undefined: self.slice(sym.undefined, first, width), ..sym }
    }

    pub(crate) fn joined(&mut self, parts: &[Sym]) -> Sym {
        Sym {
            bits: self.concat(&Vec::from_iter(parts.iter().map(|part| part.bits))),
            undefined: self.concat(&Vec::from_iter(parts.iter().map(|part| part.undefined))),
            spoiled: self.any(parts.iter().map(|part| part.spoiled)),
        }
    }
}
