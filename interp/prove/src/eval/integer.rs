//! Integer and boolean ops: their bits, which of those are defined, and when they are poison or undefined behaviour.

use wavecheck_interp::engine::Latitude;
use wavecheck_ir::{Api, Language, Marks, Op};

use super::values::Site;
use super::{Machine, Step, Sym, Val};
use crate::term::{FALSE, Graph, Kind, Term, Terms, mask};

/// The ops that are one kind of term.
#[rustfmt::skip]
const DIRECT: &[(Op, Kind)] = &[
    (Op::IAdd, Kind::Add), (Op::IMul, Kind::Mul), (Op::And, Kind::And), (Op::Or, Kind::Or), (Op::Xor, Kind::Xor),
    (Op::Shl, Kind::Shl), (Op::LShr, Kind::LShr), (Op::AShr, Kind::AShr),
    (Op::IEq, Kind::Eq), (Op::ULt, Kind::ULt), (Op::SLt, Kind::SLt),
    (Op::UMin, Kind::UMin), (Op::UMax, Kind::UMax), (Op::SMin, Kind::SMin), (Op::SMax, Kind::SMax),
    (Op::UDiv, Kind::UDiv), (Op::URem, Kind::URem), (Op::SDiv, Kind::SDiv), (Op::SRem, Kind::SRem),
    (Op::UMulHigh, Kind::UMulHigh), (Op::SMulHigh, Kind::SMulHigh), (Op::ReverseBits, Kind::ReverseBits),
    (Op::Trunc, Kind::Trunc), (Op::ZExt, Kind::ZExt), (Op::SExt, Kind::SExt),
];

impl Graph {
    fn integer_bits(&mut self, op: Op, width: u32, args: &[Term]) -> Term {
        if let Some(&(_, kind)) = DIRECT.iter().find(|row| row.0 == op) {
            return self.make(kind, width, args);
        }
        let a = args[0];
        match op {
            Op::Copy => a,
            Op::Not => self.not(a),
            Op::ISub => self.sub(a, args[1]),
            Op::INeg => self.scale(a, u64::MAX),
            Op::INe => self.ne(a, args[1]),
            Op::ULe | Op::SLe => {
                let greater = self.make(if op == Op::ULe { Kind::ULt } else { Kind::SLt }, 1, &[args[1], a]);
                self.not(greater)
            }
            Op::IAbs => {
                let negated = self.scale(a, u64::MAX);
                self.op(Kind::SMax, &[a, negated])
            }
            Op::CountBits => {
                let count = self.op(Kind::CountBits, &[a]);
                self.resize(count, width)
            }
            Op::FirstBitHigh => self.make(Kind::HighestBit, width, &[a]),
            Op::FirstBitLow => {
                let negated = self.scale(a, u64::MAX);
                let lowest = self.op(Kind::And, &[a, negated]);
                self.make(Kind::HighestBit, width, &[lowest])
            }
            Op::FirstBitHighSigned => {
                let flipped = self.not(a);
                let positive = self.op(Kind::SMax, &[a, flipped]);
                self.make(Kind::HighestBit, width, &[positive])
            }
            Op::Msad => (0..4).fold(args[2], |sum, byte| {
                let bytes = [a, args[1]].map(|word| self.slice(word, 8 * byte, 8));
                let [high, low] = [Kind::UMax, Kind::UMin].map(|kind| self.op(kind, &bytes));
                let gap = self.sub(high, low);
                let counts = self.is_not_zero(bytes[0]);
                let gap = self.ite(counts, gap, bytes[0]);
                let gap = self.resize(gap, 32);
                self.add(sum, gap)
            }),
            _ => unreachable!("{op:?} is not sent here"),
        }
    }

    /// An op without its marks and its traps. `width` is the result's.
    pub(super) fn integer(&mut self, op: Op, width: u32, args: &[Sym]) -> Sym {
        let bits = self.integer_bits(op, width, &Terms::from_iter(args.iter().map(|arg| arg.bits)));
        let mut result = self.clean(bits);
        if !args.iter().all(|&arg| self.is_clean(arg)) {
            result = self.derived(bits, args);
            if args.iter().any(|arg| self.value(arg.undefined) != Some(0)) {
                result.undefined = self.undefined_bits(op, width, args).unwrap_or(result.undefined);
            }
            let absorbed = self.is_absorbed(op, args);
            let zero = self.constant(width, 0);
            result.undefined = self.ite(absorbed, zero, result.undefined);
            result.spoiled = self.and_not(result.spoiled, absorbed);
        }
        if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
            let oversized = self.exceeds(args[1].bits, (width - 1).into());
            result = self.spoil(result, oversized);
        }
        result
    }

    /// When one operand settles the result, whatever the other is.
    fn is_absorbed(&mut self, op: Op, args: &[Sym]) -> Term {
        let absorbing = match op {
            Op::And | Op::IMul | Op::UMin => 0,
            Op::Or | Op::UMax => u64::MAX,
            _ => return FALSE,
        };
        let settles = [args[0], args[1]].map(|arg| {
            let unsure = self.unsure(arg);
            let absorbs = self.equals(arg.bits, absorbing);
            self.and_not(absorbs, unsure)
        });
        self.any(settles)
    }

    /// For the ops that let some bits of a result be defined when only some of the operands' are.
    fn undefined_bits(&mut self, op: Op, width: u32, args: &[Sym]) -> Option<Term> {
        let a = args[0];
        if matches!(op, Op::Not | Op::Copy | Op::Trunc | Op::ZExt | Op::SExt) {
            return Some(if op == Op::Not { a.undefined } else { self.integer_bits(op, width, &[a.undefined]) });
        }
        let b = *args.get(1)?;
        let either = self.op(Kind::Or, &[a.undefined, b.undefined]);
        // The bits of each operand that may be set, or for `or` may be clear.
        let mut possible = || {
            [a, b].map(|arg| {
                let bits = if op == Op::Or { self.not(arg.bits) } else { arg.bits };
                self.op(Kind::Or, &[bits, arg.undefined])
            })
        };
        match op {
            Op::Xor => Some(either),
            Op::And | Op::Or => {
                let [left, right] = possible();
                Some(self.op(Kind::And, &[either, left, right]))
            }
            Op::IAdd => {
                let possible = possible();
                let overlap = self.op(Kind::And, &possible);
                let may_carry = self.is_not_zero(overlap);
                let carried = self.upwards(either);
                Some(self.ite(may_carry, carried, either))
            }
            Op::IMul | Op::ISub => {
                let is_shift = |by: Sym| self.is_clean(by) && self.value(by.bits).is_some_and(u64::is_power_of_two);
                let shift = [b, a].into_iter().find(|&by| op == Op::IMul && is_shift(by));
                Some(match shift {
                    Some(by) => self.op(Kind::Mul, &[either, by.bits]),
                    None => self.upwards(either),
                })
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let moved = self.integer_bits(op, width, &[a.undefined, b.bits]);
                let is_count_undefined = self.is_not_zero(b.undefined);
                let all = self.constant(width, u64::MAX);
                Some(self.ite(is_count_undefined, all, moved))
            }
            _ => None,
        }
    }

    /// Every bit from the lowest that is set.
    fn upwards(&mut self, bits: Term) -> Term {
        let negated = self.scale(bits, u64::MAX);
        self.op(Kind::Or, &[bits, negated])
    }

    pub(super) fn is_negative(&mut self, term: Term) -> Term {
        let zero = self.like(term, 0);
        self.make(Kind::SLt, 1, &[term, zero])
    }

    fn overflows(&mut self, op: Op, a: Term, b: Term, result: Term) -> Term {
        let width = self.width(a);
        let is_small = |term| self.range(term).most < 1 << (width / 2 - 1);
        match op {
            Op::IAdd | Op::ISub | Op::IMul if is_small(a) && is_small(b) => FALSE,
            Op::IAdd | Op::ISub => {
                let [a, b, result] = [a, b, result].map(|term| self.is_negative(term));
                let may = if op == Op::IAdd { self.eq(a, b) } else { self.ne(a, b) };
                let has_flipped = self.ne(a, result);
                self.and(may, has_flipped)
            }
            Op::IMul => {
                let high = self.op(Kind::SMulHigh, &[a, b]);
                let sign = self.op_with(Kind::AShr, result, (width - 1).into());
                self.ne(high, sign)
            }
            Op::INeg | Op::IAbs => self.equals(a, 1 << (width - 1)),
            Op::Shl => {
                let back = self.op(Kind::AShr, &[result, b]);
                self.ne(back, a)
            }
            _ => FALSE,
        }
    }

    fn loses_bits(&mut self, op: Op, a: Term, b: Term, result: Term) -> Term {
        let mut differs = |kind, operands: [Term; 2], from: Option<Term>| {
            let term = self.op(kind, &operands);
            let from = from.unwrap_or_else(|| self.like(a, 0));
            self.ne(term, from)
        };
        match op {
            Op::IMul => differs(Kind::UMulHigh, [a, b], None),
            Op::UDiv => differs(Kind::URem, [a, b], None),
            Op::SDiv => differs(Kind::SRem, [a, b], None),
            Op::Shl => differs(Kind::LShr, [result, b], Some(a)),
            Op::LShr | Op::AShr => differs(Kind::Shl, [result, b], Some(a)),
            Op::IAdd => self.less(result, a.min(b)),
            Op::ISub => self.less(a, b),
            _ => FALSE,
        }
    }
}

impl Machine<'_> {
    pub(super) fn integers(&mut self, site: &Site) -> Step<Val> {
        let op = site.data.op;
        let width = site.scalars()[1].bits();
        self.build(site.result_type(), |m, leaf, lane| {
            let args: smallvec::SmallVec<[Sym; 3]> = site.args.iter().map(|arg| m.at(arg, leaf, lane)).collect();
            if matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem) {
                m.check_division(op, args[0], args[1], lane);
            }
            let result = m.g.integer(op, width, &args);
            let open = m.is_left_open(op, site.data.marks, &args, result.bits);
            Ok(m.g.spoil(result, open))
        })
    }

    fn check_division(&mut self, op: Op, dividend: Sym, divisor: Sym, lane: usize) {
        let bits = self.relied_on(lane, divisor);
        let by_zero = self.g.equals(bits, 0);
        self.fault(lane, by_zero);
        if matches!(op, Op::SDiv | Op::SRem) {
            let width = self.g.width(bits);
            let by_minus_one = self.g.equals(bits, mask(width));
            let least = self.g.known(width, 1 << (width - 1));
            let is_least = self.g.integer(Op::IEq, 1, &[dividend, least]);
            let by_minus_one = self.g.clean(by_minus_one);
            let overflows = self.g.integer(Op::And, 1, &[by_minus_one, is_least]);
            let overflows = self.relied_on(lane, overflows);
            self.fault(lane, overflows);
        }
    }

    pub(super) fn has_open_result(&self, marks: Marks) -> bool {
        marks.contains(Marks::OPEN_RESULT) && self.has_latitude(Latitude::OUTSIDE_COMPILER)
    }

    /// When the marks and the target make a result poison, or leave it to the device.
    fn is_left_open(&mut self, op: Op, marks: Marks, args: &[Sym], result: Term) -> Term {
        let target = &self.module.target;
        let is_outside = self.has_latitude(Latitude::OUTSIDE_COMPILER);
        let is_relaxed = marks.contains(Marks::RELAXED);
        let is_flagged = is_outside && matches!(target.language, Language::Dxil | Language::Spirv) && !is_relaxed;
        let [a, b] = [args[0].bits, args[args.len().min(2) - 1].bits];
        let mut reasons = Terms::new();
        if marks.contains(Marks::SIGNED) && (is_flagged || is_outside && self.has_latitude(Latitude::SIGNED_OVERFLOW)) {
            reasons.push(self.g.overflows(op, a, b, result));
        }
        if marks.contains(Marks::LOSSLESS) && is_flagged {
            reasons.push(self.g.loses_bits(op, a, b, result));
        }
        if op == Op::SRem && is_outside && target.api == Api::Vulkan {
            reasons.extend([a, b].map(|operand| self.g.is_negative(operand)));
        }
        if is_relaxed {
            let is_short = |mark| is_outside && target.language == Language::Hlsl && marks.contains(mark);
            let below = if is_short(Marks::LOSSLESS) { 0 } else { 0x8000 };
            let most = if is_short(Marks::SIGNED) { 0x7fff } else { 0xffff };
            for term in [a, b, result] {
                if self.g.width(term) == 32 {
                    let raised = self.g.op_with(Kind::Add, term, below);
                    reasons.push(self.g.exceeds(raised, below + most));
                }
            }
        }
        self.g.any(reasons)
    }
}
