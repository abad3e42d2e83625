//! The normal forms of masks, minima, shifts and changes of width.

use super::{Graph, Kind, Term, Terms, compute, mask};

/// An op with more operands than this stays whole inside another.
const LONGEST_RUN: usize = 16;

impl Graph {
    /// An op that may be regrouped: its operands in order, and then at most one constant.
    pub(super) fn associative(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let ones = mask(width);
        let sign = 1 << (width - 1);
        let (identity, absorbing) = match kind {
            Kind::And | Kind::UMin => (ones, Some(0)),
            Kind::Or | Kind::UMax => (0, Some(ones)),
            Kind::SMin => (sign - 1, Some(sign)),
            Kind::SMax => (sign, Some(sign - 1)),
            _ => (0, None),
        };
        let mut constant = identity;
        let mut operands = Terms::new();
        for arg in args {
            let is_alike = self.kind(*arg) == kind && self.args(*arg).len() <= LONGEST_RUN;
            for &part in if is_alike { self.args(*arg) } else { std::slice::from_ref(arg) } {
                match (self.value(part), operands.iter().position(|&other| other == part)) {
                    (Some(bits), _) => constant = compute(kind, width, width, &[constant, bits]),
                    (None, None) => operands.push(part),
                    (None, Some(at)) if kind == Kind::Xor => drop(operands.remove(at)),
                    (None, Some(_)) => {}
                }
            }
        }
        if operands.is_empty() || Some(constant) == absorbing {
            return self.constant(width, constant);
        }
        let ranges = || operands.iter().map(|&operand| self.range(operand));
        match kind {
            Kind::And => {
                let possible = ranges().fold(ones, |bits, range| bits & range.bits);
                constant = if possible & !constant == 0 { identity } else { constant & possible };
            }
            Kind::UMin if ranges().any(|range| range.most <= constant) => constant = identity,
            Kind::UMax if ranges().any(|range| range.least >= constant) => constant = identity,
            _ => {}
        }
        operands.sort_unstable();
        if constant != identity {
            operands.push(self.constant(width, constant));
        }
        if let [only] = operands[..] { only } else { self.intern(kind, width, &operands) }
    }

    pub(super) fn shift(&mut self, kind: Kind, term: Term, count: Term) -> Term {
        let width = self.width(term);
        let last = u64::from(width - 1);
        let kind = if kind == Kind::AShr && self.is_not_negative(term) { Kind::LShr } else { kind };
        let earlier = self.args(term).get(1).and_then(|&count| self.value(count)).filter(|_| self.kind(term) == kind);
        match (self.value(count), earlier) {
            (Some(0), _) => term,
            (Some(count), _) if count > last && kind == Kind::AShr => self.op_with(kind, term, last),
            (Some(count), _) if count > last => self.like(term, 0),
            (Some(count), _) if kind == Kind::Shl => self.scale(term, 1 << count),
            (Some(count), Some(earlier)) => self.op_with(kind, self.args(term)[0], count + earlier),
            _ => self.intern(kind, width, &[term, count]),
        }
    }

    pub(super) fn cast(&mut self, kind: Kind, width: u32, term: Term) -> Term {
        let kind = if kind == Kind::SExt && self.is_not_negative(term) { Kind::ZExt } else { kind };
        let inner = self.kind(term);
        let source = self.args(term).first().copied().unwrap_or(term);
        let from = self.width(source);
        match (inner, kind) {
            (Kind::ZExt | Kind::SExt, Kind::Trunc) if from == width => source,
            (Kind::ZExt | Kind::SExt, Kind::Trunc) if from < width => self.make(inner, width, &[source]),
            (Kind::ZExt | Kind::SExt | Kind::Trunc, Kind::Trunc)
            | (Kind::ZExt, Kind::ZExt)
            | (Kind::SExt, Kind::SExt) => self.make(kind, width, &[source]),
            (Kind::Trunc, Kind::ZExt) if from == width => self.op_with(Kind::And, source, mask(self.width(term))),
            _ => self.intern(kind, width, &[term]),
        }
    }

    /// Cut or zero-extended to a width of more than one bit.
    pub fn resize(&mut self, term: Term, width: u32) -> Term {
        match self.width(term).cmp(&width) {
            std::cmp::Ordering::Less => self.make(Kind::ZExt, width, &[term]),
            std::cmp::Ordering::Equal => term,
            std::cmp::Ordering::Greater => self.make(Kind::Trunc, width, &[term]),
        }
    }

    /// `width` bits, from bit `first` up.
    pub fn slice(&mut self, term: Term, first: u32, width: u32) -> Term {
        let shifted = if first == 0 { term } else { self.op_with(Kind::LShr, term, first.into()) };
        self.resize(shifted, width)
    }

    /// Terms of one width laid end to end, the lowest first.
    pub fn concat(&mut self, parts: &[Term]) -> Term {
        let each = self.width(parts[0]);
        let width = each * parts.len() as u32;
        if let [only] = *parts {
            return only;
        }
        if let (Kind::Trunc, Some(&whole)) = (self.kind(parts[0]), self.args(parts[0]).first())
            && self.width(whole) == width
            && (0..).zip(parts).all(|(at, &part)| self.slice(whole, at * each, each) == part)
        {
            return whole;
        }
        let mut placed = Terms::new();
        for (at, &part) in (0..).zip(parts) {
            let wide = self.resize(part, width);
            placed.push(self.scale(wide, 1 << (at * each)));
        }
        self.op(Kind::Or, &placed)
    }
}
