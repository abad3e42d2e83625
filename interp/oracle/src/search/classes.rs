//! The classes of operand that are worth meeting at each op, and the operands on which each is defined.

use smallvec::{SmallVec, smallvec};
use wavecheck_interp::engine::{Operation, Role, Term, Test};
use wavecheck_ir::{Op, Scalar};

const A: Term = Term::FIRST;
const B: Term = Term::SECOND;

/// Iterations past a few, a wave, a group and a byte.
const LOOP_LENGTHS: [u64; 6] = [2, 5, 9, 33, 65, 257];

/// Why a class is wanted, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// It leads to code.
    Arm,
    /// It makes an op pass on another of its operands.
    Choice,
    /// It is outside an op's domain, or is what a guard is there for.
    Edge,
    /// A loop goes round so often.
    Length,
    /// A comparison only just holds, or only just fails.
    Tie,
    /// Rewrites of the op tend to be wrong there.
    Special,
}

/// Makes the tests of one type.
#[derive(Clone, Copy)]
struct Tests(Scalar);

impl Tests {
    fn test(self, op: Op, a: Term, b: Term) -> Test {
        Test { op, scalar: self.0, terms: [a, b] }
    }

    fn number(self, value: f64) -> Term {
        Term::constant(if self.0.is_float() { self.0.float_bits(value) } else { value as i64 as u64 & self.0.mask() })
    }

    fn equal(self, a: Term, b: Term) -> Test {
        self.test(if self.0.is_float() { Op::FEq } else { Op::IEq }, a, b)
    }

    fn less(self, a: Term, b: Term) -> Test {
        self.test(if self.0.is_float() { Op::FLt } else { Op::SLt }, a, b)
    }

    fn is(self, term: Term, value: f64) -> Test {
        self.equal(term, self.number(value))
    }

    fn below(self, term: Term, value: f64) -> Test {
        self.less(term, self.number(value))
    }

    fn above(self, term: Term, value: f64) -> Test {
        self.less(self.number(value), term)
    }

    fn has_bits(self, term: Term, mask: u64) -> Test {
        self.test(Op::INe, Term { mask, ..term }, Term::constant(0))
    }

    fn lacks_bits(self, term: Term, mask: u64) -> Test {
        self.is(Term { mask, ..term }, 0.0)
    }

    fn least(self, term: Term) -> Test {
        self.equal(term, Term::constant(self.0.mask() / 2 + 1))
    }

    fn greatest(self, term: Term) -> Test {
        self.equal(term, Term::constant(self.0.mask() / 2))
    }

    /// A NaN, an infinity and a negative zero. They are tests of the bits, which the solver does not keep modest.
    fn specials(self, term: Term) -> [Test; 3] {
        let bits = Self(Scalar::int(self.0.bits()).unwrap_or(Scalar::I32));
        [f64::NAN, f64::INFINITY, -0.0].map(|value| bits.equal(term, self.number(value)))
    }

    /// The ends of an integer type, and zero.
    fn ends(self, term: Term) -> [Test; 4] {
        [self.is(term, 0.0), self.is(term, -1.0), self.least(term), self.greatest(term)]
    }
}

/// The tests that some thread should pass at an operation.
pub(super) fn classes(operation: &Operation) -> Vec<(Purpose, Test)> {
    use Purpose::*;
    let (t, mut all) = (Tests(operation.scalar), Vec::new());
    let mut add = |purpose, tests: &[Test]| all.extend(tests.iter().map(|&test| (purpose, test)));
    match operation.role {
        Role::Branch => add(Arm, &[t.is(A, 0.0), t.is(A, 1.0)]),
        Role::Select => add(Choice, &[t.is(A, 0.0), t.is(A, 1.0)]),
        Role::Switch => {
            let mut values = operation.cases.clone();
            values.extend((0..=t.0.mask()).find(|value| !operation.cases.contains(value)));
            values.iter().for_each(|&value| add(Arm, &[t.equal(A, Term::constant(value))]));
        }
        Role::Repeat => add(Length, &LOOP_LENGTHS.map(|length| t.test(Op::ULe, Term::constant(length), A))),
        Role::Index | Role::Descriptor | Role::Lane => {
            add(Edge, &[t.test(Op::ULe, B, A), t.below(A, 0.0)]);
            add(Tie, &[t.is(A, 0.0), t.equal(Term { add: 1, ..A }, B)]);
        }
        Role::Arithmetic(op) if t.0.is_float() => {
            float_classes(op, t, &mut add);
            if matches!(op, Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal) {
                add(Choice, &t.specials(A));
            } else if operation.keeps_nan {
                add(Special, &[t.specials(A), t.specials(B)].concat());
            }
        }
        Role::Arithmetic(op) if t.0.is_int() => integer_classes(op, t, operation, &mut add),
        Role::Arithmetic(_) | Role::HeapSlot | Role::Address | Role::Texel => {}
    }
    all
}

fn integer_classes(op: Op, t: Tests, operation: &Operation, add: &mut impl FnMut(Purpose, &[Test])) {
    use Purpose::*;
    let ordered = |op| [t.test(op, A, B), t.test(op, B, A)];
    let next_to = |a: Term, b| t.equal(Term { add: 1, ..a }, b);
    let (width, negative) = (f64::from(t.0.bits()), [t.below(A, 0.0), t.below(B, 0.0)]);
    // The operand that is not a constant, and the one that is.
    let masked =
        [(A, 1), (B, 0)].into_iter().find_map(|(term, other)| Some((term, operation.operands[other].constant()?)));
    // A quotient that is rounded up the wrong way shows only where it steps.
    let below_a_step = match (op, operation.operands[1].constant()) {
        (Op::UDiv | Op::SDiv, Some(divisor)) if divisor.is_power_of_two() => divisor - 1,
        (Op::LShr | Op::AShr, Some(count @ 1..=12)) => (1 << count) - 1,
        _ => 0,
    };
    if below_a_step != 0 {
        add(
            Tie,
            &[t.lacks_bits(A, below_a_step), t.equal(Term { mask: below_a_step, ..A }, Term::constant(below_a_step))],
        );
    }
    match (op, masked) {
        (Op::IEq | Op::INe, _) => add(Choice, &[t.equal(A, B), t.test(Op::INe, A, B)]),
        (Op::SLt | Op::SLe | Op::ULt | Op::ULe, _) => {
            add(Choice, &ordered(if matches!(op, Op::SLt | Op::SLe) { Op::SLt } else { Op::ULt }));
            add(Tie, &[t.equal(A, B), next_to(A, B), next_to(B, A)]);
            add(Special, &negative);
        }
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) => {
            add(Choice, &ordered(if matches!(op, Op::SMin | Op::SMax) { Op::SLt } else { Op::ULt }));
            add(Special, &negative);
        }
        (Op::And, Some((term, mask))) => {
            // The bit above a mask is the first that it would be missed for.
            add(Choice, &[t.has_bits(term, mask), t.lacks_bits(term, mask)]);
            add(Edge, &[t.has_bits(term, !mask & mask << 1), t.has_bits(term, mask & !(mask >> 1))]);
            add(Special, &[t.is(term, -1.0), t.has_bits(term, !mask & mask >> 1)]);
        }
        (Op::Or | Op::Xor, Some((term, mask))) => add(Edge, &[t.is(term, 0.0), t.has_bits(term, mask)]),
        (Op::UDiv | Op::SDiv | Op::URem | Op::SRem, _) => {
            add(Choice, &ordered(Op::ULt));
            add(Edge, &[t.is(B, 0.0), t.below(A, 0.0)]);
            add(Tie, &[next_to(A, B)]);
            add(Special, &[t.equal(A, B), t.below(B, 0.0), t.is(B, 1.0), t.is(B, -1.0), t.least(B)]);
            add(Special, &t.ends(A));
        }
        (Op::Shl | Op::LShr | Op::AShr, _) => {
            add(Edge, &[t.test(Op::ULe, t.number(width), B), t.below(A, 0.0)]);
            add(
                Special,
                &[t.is(B, 0.0), t.is(B, width - 1.0), t.is(B, width), t.is(A, -1.0), t.least(A), t.greatest(A)],
            );
            if let (Op::Shl, Some(count)) = (op, operation.operands[1].constant()) {
                let becomes_sign = (t.0.mask() / 2 + 1) >> (count % u64::from(t.0.bits()));
                add(Special, &[t.has_bits(A, becomes_sign)]);
            }
        }
        (Op::IAbs | Op::SExt | Op::ZExt | Op::SToF | Op::UToF | Op::Trunc, _) => {
            add(if op == Op::IAbs { Choice } else { Special }, &[t.below(A, 0.0), t.above(A, 0.0)]);
            add(Special, &t.ends(A));
        }
        (Op::F16BitsToF32 | Op::Copy, _) => {}
        _ => add(Special, &[t.ends(A), t.ends(B)].concat()),
    }
}

fn float_classes(op: Op, t: Tests, add: &mut impl FnMut(Purpose, &[Test])) {
    use Purpose::*;
    let (signs, zero) = ([t.below(A, 0.0), t.above(A, 0.0)], t.is(A, 0.0));
    let is_wide = t.0 != Scalar::F16;
    match op {
        Op::FLt | Op::FLe => {
            add(Choice, &[t.less(A, B), t.less(B, A)]);
            add(Tie, &[t.equal(A, B)]);
        }
        Op::FEq | Op::FNe | Op::FOrderedNe => add(Choice, &[t.equal(A, B), t.test(Op::FNe, A, B)]),
        Op::FMin | Op::FMax => add(Choice, &[t.less(A, B), t.less(B, A)]),
        Op::Saturate => {
            // Read as integers, the floats between zero and one come before all the others.
            let inside = Test {
                scalar: Scalar::int(t.0.bits()).unwrap_or(Scalar::I32),
                ..t.test(Op::ULt, Term { add: u64::MAX, ..A }, t.number(0.99))
            };
            add(Choice, &[t.below(A, 0.0), t.above(A, 1.0), inside]);
        }
        Op::FAbs => add(Choice, &signs),
        Op::Floor | Op::Ceil | Op::FTrunc | Op::Round | Op::Frac | Op::Modf | Op::FRem => {
            add(Edge, &[t.below(A, 0.0), t.above(A, 1.0)]);
            add(Special, &[zero, t.is(A, 0.5), t.is(A, 2.5), t.is(A, -1.5), t.is(A, 1.0), t.is(A, -2.0)]);
        }
        Op::Sqrt | Op::Rsqrt | Op::Log2 => add(Edge, &[t.below(A, 0.0), zero]),
        Op::Asin | Op::Acos => add(Edge, &[t.below(A, -1.0), t.above(A, 1.0)]),
        Op::FDiv => add(Edge, &[t.is(B, 0.0), t.below(B, 0.0)]),
        Op::Atan2 => add(Special, &[zero, t.is(B, 0.0), t.below(A, 0.0), t.below(B, 0.0)]),
        Op::FToS | Op::FToU => {
            add(Edge, &[t.below(A, -1.0), t.above(A, if is_wide { 2f64.powi(32) } else { 256.0 })]);
            add(
                Special,
                &[t.above(A, 1.0), t.is(A, -0.5), t.is(A, 1.0), t.is(A, if is_wide { 2f64.powi(31) } else { 32768.0 })],
            );
        }
        Op::F32ToF16Bits | Op::FConvert if is_wide => add(Special, &[t.below(A, 0.0), t.above(A, 65520.0), zero]),
        _ => {}
    }
}

/// What comes of operands that fail a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Failure {
    UndefinedBehaviour,
    /// A value that is undefined, not finite, or a zero from outside a resource.
    Useless,
}

/// The tests that a step's operands must pass for its result to be of use.
pub(super) fn domain(role: Role, scalar: Scalar) -> SmallVec<[(Failure, Test); 2]> {
    use Failure::*;
    let t = Tests(scalar);
    let in_range = t.test(Op::ULt, A, B);
    match role {
        Role::Index | Role::Descriptor => smallvec![(UndefinedBehaviour, in_range)],
        Role::HeapSlot => smallvec![(UndefinedBehaviour, t.equal(A, B))],
        Role::Lane | Role::Texel => smallvec![(Useless, in_range)],
        Role::Address => smallvec![(Useless, t.test(Op::ULe, A, B)), (Useless, t.lacks_bits(A, 3))],
        Role::Arithmetic(Op::UDiv | Op::URem | Op::SDiv | Op::SRem) => {
            smallvec![(UndefinedBehaviour, t.has_bits(B, u64::MAX))]
        }
        Role::Arithmetic(Op::Shl | Op::LShr | Op::AShr) => {
            smallvec![(Useless, t.test(Op::ULt, B, t.number(scalar.bits().into())))]
        }
        Role::Arithmetic(Op::Sqrt | Op::Log2) => smallvec![(Useless, t.test(Op::FLe, t.number(0.0), A))],
        Role::Arithmetic(Op::Rsqrt) => smallvec![(Useless, t.above(A, 0.0))],
        Role::Arithmetic(Op::FToU) => smallvec![(Useless, t.above(A, -1.0))],
        Role::Arithmetic(Op::Asin | Op::Acos) => smallvec![(Useless, t.below(A, 1.0)), (Useless, t.above(A, -1.0))],
        _ => SmallVec::new(),
    }
}

/// Whether the bounds of an operation's operands let a test go either way.
pub(super) fn is_open(test: &Test, operation: &Operation) -> bool {
    let limit = operation.role != Role::Repeat && !matches!(operation.role, Role::Arithmetic(_));
    let is_varied = |term: &Term| {
        term.operand.is_some_and(|at| {
            (at == 0 || !limit)
                && term.mask & test.scalar.mask() != 0
                && operation.operands[usize::from(at)].constant().is_none()
        })
    };
    let ends = |term: Term| match term.operand.map(usize::from) {
        None => Some([term.add; 2]),
        Some(at) => {
            (term.mask == u64::MAX && term.add == 0 && (at == 0 || !limit)).then(|| operation.operands[at].bounds)
        }
    };
    let is_possible = match (test.op, ends(test.terms[0]), ends(test.terms[1])) {
        (Op::IEq, Some(a), Some(b)) => a[0] <= b[1] && b[0] <= a[1],
        (Op::ULe, Some(a), Some(b)) => a[0] <= b[1],
        (Op::ULt, Some(a), Some(b)) => a[0] < b[1],
        (Op::SLt, Some(a), Some([0, 0])) => a[1] > test.scalar.mask() / 2,
        _ => true,
    };
    operation.role == Role::Repeat || is_possible && test.terms.iter().any(is_varied)
}
