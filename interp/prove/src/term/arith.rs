//! The normal forms of sums, products, quotients and comparisons.

use smallvec::SmallVec;

use super::{FALSE, Graph, Kind, Range, TRUE, Term, Terms, mask};

/// A sum of more terms than this stays whole inside another.
const LONGEST_SUM: usize = 24;

/// Multiples of terms, and a constant.
#[derive(Default)]
struct Linear {
    parts: SmallVec<[(Term, u64); 4]>,
    constant: u64,
}

impl Graph {
    pub(super) fn simplified(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        match kind {
            Kind::Add => {
                let mut sum = Linear::default();
                for &arg in args {
                    self.gather(&mut sum, arg, 1);
                }
                self.total(sum, width)
            }
            Kind::Scale(factor) => {
                let mut sum = Linear::default();
                self.gather(&mut sum, args[0], factor);
                self.total(sum, width)
            }
            Kind::Mul => self.product(width, args),
            Kind::And | Kind::Or | Kind::Xor | Kind::UMin | Kind::UMax | Kind::SMin | Kind::SMax => {
                self.associative(kind, width, args)
            }
            Kind::Shl | Kind::LShr | Kind::AShr => self.shift(kind, args[0], args[1]),
            Kind::UDiv | Kind::URem | Kind::SDiv | Kind::SRem => self.division(kind, args[0], args[1]),
            Kind::UMulHigh | Kind::SMulHigh => self.intern(kind, width, &[args[0].min(args[1]), args[0].max(args[1])]),
            Kind::Eq => self.equality(args[0], args[1]),
            Kind::ULt | Kind::SLt => self.order(kind, args[0], args[1]),
            Kind::Trunc | Kind::ZExt | Kind::SExt => self.cast(kind, width, args[0]),
            _ => self.intern(kind, width, args),
        }
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.op(Kind::Add, &[a, b])
    }

    pub fn scale(&mut self, term: Term, factor: u64) -> Term {
        self.op(Kind::Scale(factor & mask(self.width(term))), &[term])
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        let negated = self.scale(b, u64::MAX);
        self.add(a, negated)
    }

    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        if a == b { TRUE } else { self.make(Kind::Eq, 1, &[a, b]) }
    }

    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub fn equals(&mut self, term: Term, bits: u64) -> Term {
        let constant = self.like(term, bits);
        self.eq(term, constant)
    }

    pub fn is_not_zero(&mut self, term: Term) -> Term {
        match self.value(term) {
            Some(0) => FALSE,
            _ => {
                let zero = self.like(term, 0);
                self.ne(term, zero)
            }
        }
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        self.make(Kind::ULt, 1, &[a, b])
    }

    /// Whether a term is above a constant, unsigned.
    pub fn exceeds(&mut self, term: Term, bound: u64) -> Term {
        if self.range(term).most <= bound {
            return FALSE;
        }
        let bound = self.like(term, bound);
        self.less(bound, term)
    }

    /// A term without the constant that is added to it, and that constant. `None` stands for zero.
    pub fn base_and_offset(&mut self, term: Term) -> (Option<Term>, u64) {
        if let Some(bits) = self.value(term) {
            return (None, bits);
        }
        let args = Terms::from_slice(self.args(term));
        match (self.kind(term), args.last().and_then(|&last| self.value(last))) {
            (Kind::Add, Some(offset)) if args.len() == 2 => (Some(args[0]), offset),
            (Kind::Add, Some(offset)) => {
                (Some(self.intern(Kind::Add, self.width(term), &args[..args.len() - 1])), offset)
            }
            _ => (Some(term), 0),
        }
    }

    /// Adds a multiple of a term to a sum. A product is not multiplied out, which would hide what two sides share.
    fn gather(&mut self, sum: &mut Linear, term: Term, factor: u64) {
        let ones = mask(self.width(term));
        let factor = factor & ones;
        let (base, offset) = self.base_and_offset(term);
        sum.constant = sum.constant.wrapping_add(offset.wrapping_mul(factor));
        let Some(base) = base else { return };
        match self.kind(base) {
            Kind::Scale(inner) => self.gather(sum, self.args(base)[0], inner.wrapping_mul(factor)),
            Kind::Add if (factor == 1 || factor == ones) && self.args(base).len() <= LONGEST_SUM => {
                for part in Terms::from_slice(self.args(base)) {
                    self.gather(sum, part, factor);
                }
            }
            _ => match sum.parts.iter_mut().find(|part| part.0 == base) {
                Some(part) => part.1 = part.1.wrapping_add(factor) & ones,
                None => sum.parts.push((base, factor)),
            },
        }
    }

    fn total(&mut self, mut sum: Linear, width: u32) -> Term {
        sum.parts.sort_unstable();
        let mut args = Terms::new();
        for (term, factor) in sum.parts {
            let multiple = self.multiple(term, factor);
            match self.value(multiple) {
                Some(bits) => sum.constant = sum.constant.wrapping_add(bits),
                None => args.push(multiple),
            }
        }
        if sum.constant & mask(width) != 0 || args.is_empty() {
            args.push(self.constant(width, sum.constant));
        }
        if let [only] = args[..] { only } else { self.intern(Kind::Add, width, &args) }
    }

    fn multiple(&mut self, term: Term, factor: u64) -> Term {
        let count = self.args(term).get(1).and_then(|&count| self.value(count));
        let divisor = count.filter(|&count| count < 64).map(|count| 1 << count);
        match self.kind(term) {
            _ if factor == 0 => self.like(term, 0),
            _ if factor == 1 => term,
            Kind::LShr | Kind::AShr if divisor == Some(factor) => {
                self.op_with(Kind::And, self.args(term)[0], factor.wrapping_neg())
            }
            _ => self.intern(Kind::Scale(factor), self.width(term), &[term]),
        }
    }

    fn product(&mut self, width: u32, args: &[Term]) -> Term {
        let mut factor = 1u64;
        let mut factors = Terms::new();
        for &arg in args {
            let (term, times) = self.as_multiple(arg);
            factor = factor.wrapping_mul(times);
            match self.kind(term) {
                Kind::Const(bits) => factor = factor.wrapping_mul(bits),
                Kind::Mul if self.args(term).len() <= 8 => factors.extend_from_slice(self.args(term)),
                _ => factors.push(term),
            }
        }
        factors.sort_unstable();
        let rest = match factors[..] {
            [] => self.constant(width, 1),
            [only] => only,
            _ => self.intern(Kind::Mul, width, &factors),
        };
        self.scale(rest, factor)
    }

    fn division(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let is_unsigned = self.is_not_negative(a) && self.is_not_negative(b) && self.range(b).least > 0;
        let power = self.value(b).filter(|bits| bits.is_power_of_two());
        match (kind, power) {
            (Kind::SDiv, _) if is_unsigned => self.division(Kind::UDiv, a, b),
            (Kind::SRem, _) if is_unsigned => self.division(Kind::URem, a, b),
            (Kind::SDiv, Some(1)) => a,
            (Kind::SRem, Some(1)) => self.like(a, 0),
            (Kind::UDiv, Some(power)) => self.op_with(Kind::LShr, a, power.ilog2().into()),
            (Kind::URem, Some(power)) => self.op_with(Kind::And, a, power - 1),
            (Kind::URem, _) if self.range(a).most < self.range(b).least => a,
            _ => self.intern(kind, self.width(a), &[a, b]),
        }
    }

    fn equality(&mut self, a: Term, b: Term) -> Term {
        if self.range(a).is_apart_from(self.range(b)) {
            return FALSE;
        }
        let width = self.width(a);
        let mut sums = [Linear::default(), Linear::default()];
        self.gather(&mut sums[0], a, 1);
        self.gather(&mut sums[1], b, 1);
        let [mut left, mut right] = sums;
        let count = left.parts.len();
        left.parts.retain(|part| {
            right.parts.iter().position(|other| other == part).map(|at| right.parts.remove(at)).is_none()
        });
        if left.parts.is_empty() {
            std::mem::swap(&mut left, &mut right);
        }
        let gap = right.constant.wrapping_sub(left.constant) & mask(width);
        if left.parts.is_empty() {
            return if gap == 0 { TRUE } else { FALSE };
        }
        // Both sides are multiples of some power of two, so the gap has to be.
        let zeros = |&(term, factor): &(Term, u64)| self.range(term).bits.trailing_zeros() + factor.trailing_zeros();
        if gap != 0 && left.parts.iter().chain(&right.parts).all(|part| zeros(part) > gap.trailing_zeros()) {
            return FALSE;
        }
        if right.parts.is_empty() {
            let sum = self.total(Linear { constant: 0, ..left }, width);
            return self.equality_with(sum, gap);
        }
        if left.parts.len() == count {
            return self.intern(Kind::Eq, 1, &[a.min(b), a.max(b)]);
        }
        let [a, b] = [left, right].map(|sum| self.total(sum, width));
        if self.range(a).is_apart_from(self.range(b)) { FALSE } else { self.intern(Kind::Eq, 1, &[a.min(b), a.max(b)]) }
    }

    fn equality_with(&mut self, term: Term, bits: u64) -> Term {
        let (inner, factor) = self.as_multiple(term);
        let never_wraps = self.range(inner).most.checked_mul(factor).is_some_and(|most| most <= mask(self.width(term)));
        let constant = self.like(term, bits);
        if self.range(term).is_apart_from(Range::only(bits)) || never_wraps && !bits.is_multiple_of(factor) {
            FALSE
        } else if never_wraps && factor > 1 {
            self.equals(inner, bits / factor)
        } else {
            self.on_constants(Kind::Eq, 1, &[term, constant])
                .unwrap_or_else(|| self.intern(Kind::Eq, 1, &[term, constant]))
        }
    }

    fn order(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let low = self.range(a);
        let high = self.range(b);
        let is_unsigned = kind == Kind::ULt || self.is_not_negative(a) && self.is_not_negative(b);
        let greatest = mask(self.width(a)) >> u32::from(!is_unsigned);
        let kind = if is_unsigned { Kind::ULt } else { Kind::SLt };
        match self.value(a) {
            _ if a == b || is_unsigned && low.least >= high.most => FALSE,
            _ if is_unsigned && low.most < high.least => TRUE,
            _ if !is_unsigned && self.is_not_negative(a) && self.value(b) == Some(0) => FALSE,
            _ if is_unsigned && self.value(b) == Some(1) => self.equals(a, 0),
            Some(bits) if bits == greatest => FALSE,
            // A constant stands on the right, so that `x > 3` and `x >= 4` are one test.
            Some(bits) => {
                let next = self.like(a, bits.wrapping_add(1));
                let at_most = self.order(kind, b, next);
                self.not(at_most)
            }
            None => self.intern(kind, 1, &[a, b]),
        }
    }
}
