//! Component-wise arithmetic: with SIMD where that has the op, and otherwise lane by lane.

use wavecheck_ir::{InstData, Op, Scalar};

use super::{Frame, Lowerer};
use crate::code::{ScalarOp, Shift, Simd, TRUE, Word, Words, ZERO};
use crate::interface::words_in;

const MAGNITUDE: Word = Word::Const(u32::MAX >> 1);
const INFINITY: Word = Word::Const(f32::INFINITY.to_bits());
const LEAST_NORMAL: Word = Word::Const(f32::MIN_POSITIVE.to_bits());

impl Lowerer<'_> {
    pub(super) fn component_wise(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let op = ScalarOp { op: data.op, from: frame.scalar(data.args[0]), to: frame.scalar(data.results[0]) };
        let operands: smallvec::SmallVec<[_; 3]> = data.args.iter().map(|&arg| self.words(frame, arg)).collect();
        self.map(op, &operands.iter().map(|words| &words[..]).collect::<smallvec::SmallVec<[_; 3]>>())
    }

    /// An op on each component of its operands.
    fn map(&mut self, op: ScalarOp, operands: &[&[Word]]) -> Words {
        let (size, mut result) = (words_in(op.from) as usize, Words::new());
        for start in (0..operands[0].len()).step_by(size) {
            let args: Words = operands.iter().flat_map(|words| &words[start..start + size]).copied().collect();
            result.extend(self.scalar_op(op, &args));
        }
        result
    }

    /// An op whose result has the type of its operands.
    pub(super) fn apply(&mut self, op: Op, scalar: Scalar, operands: &[&[Word]]) -> Words {
        self.map(ScalarOp { op, from: scalar, to: scalar }, operands)
    }

    pub(super) fn dot(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let ([a, b], scalar) =
            ([0, 1].map(|position| self.words(frame, data.args[position])), frame.scalar(data.args[0]));
        let products = self.apply(Op::FMul, scalar, &[&a, &b]);
        let terms = products.chunks(words_in(scalar) as usize).map(Words::from);
        terms.reduce(|sum, term| self.apply(Op::FAdd, scalar, &[&sum, &term])).unwrap_or_default()
    }

    /// `modf` and `frexp`, which give or store a second result.
    pub(super) fn split_float(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let (x, from) = (self.words(frame, data.args[0]), frame.scalar(data.args[0]));
        let parts = match data.op {
            Op::Modf | Op::ModfStore => [(Op::Modf, from), (Op::FTrunc, from)],
            _ => [(Op::Frexp, from), (Op::Frexp, Scalar::I32)],
        };
        let [mut first, second] = parts.map(|(op, to)| self.map(ScalarOp { op, from, to }, &[&x]));
        match data.args.get(1) {
            Some(&pointer) => {
                let to = self.reference(frame, pointer);
                self.store(to, &second);
            }
            None => first.extend(second),
        }
        first
    }

    /// `args` has the words of each operand in turn.
    fn scalar_op(&mut self, scalar_op: ScalarOp, args: &[Word]) -> Words {
        let ScalarOp { op, from, to } = scalar_op;
        let (a, rest) = args.split_at(words_in(from) as usize);
        let (first, second) = (a[0], rest.first().copied().unwrap_or(ZERO));
        let word = match op {
            Op::Mad => {
                let product = self.apply(Op::FMul, from, &[a, &rest[..a.len()]]);
                return self.apply(Op::FAdd, from, &[&product, &rest[a.len()..]]);
            }
            Op::And | Op::Or | Op::Xor | Op::Not | Op::FNeg | Op::FAbs => return self.bitwise(op, from, a, rest),
            Op::Trunc | Op::ZExt | Op::SExt => return self.resize(scalar_op, first),
            Op::IEq | Op::INe => {
                let same = self.code.equal(a, rest);
                Some(if op == Op::IEq { same } else { self.code.not(same) })
            }
            Op::SToF | Op::UToF if from.bits() <= 32 && to == Scalar::F32 => {
                let (simd, whole) =
                    if op == Op::SToF { (Simd::SToF, self.signed(first, from)) } else { (Simd::UToF, first) };
                Some(self.code.unary(simd, whole))
            }
            _ if from.is_int() && from.bits() <= 32 => self.narrow_int(op, from, first, second),
            _ if from == Scalar::F32 && matches!(to, Scalar::F32 | Scalar::I32 | Scalar::Bool) => {
                self.single(op, first, second)
            }
            _ => None,
        };
        word.map_or_else(|| self.code.lanewise(scalar_op, args), |word| Words::from_slice(&[word]))
    }

    fn bitwise(&mut self, op: Op, scalar: Scalar, a: &[Word], b: &[Word]) -> Words {
        let all = scalar.mask();
        let (simd, b) = match op {
            Op::And => (Simd::And, b.into()),
            Op::Or => (Simd::Or, b.into()),
            Op::Xor => (Simd::Xor, b.into()),
            Op::Not => (Simd::Xor, super::constant(scalar, all)),
            Op::FNeg => (Simd::Xor, super::constant(scalar, all ^ all >> 1)),
            _ => (Simd::And, super::constant(scalar, all >> 1)),
        };
        a.iter().zip(b).map(|(&a, b)| self.code.binary(simd, a, b)).collect()
    }

    /// Clears the bits above those of a narrow type.
    pub(super) fn wrap(&mut self, word: Word, scalar: Scalar) -> Word {
        self.code.and(word, Word::Const(scalar.mask() as u32))
    }

    /// Extends the sign of a narrow type over the word.
    fn signed(&mut self, word: Word, scalar: Scalar) -> Word {
        let unused = Word::Const(if scalar == Scalar::Bool { 0 } else { 32 - scalar.bits() });
        let raised = self.code.shift(Shift::Left, word, unused);
        self.code.shift(Shift::Arithmetic, raised, unused)
    }

    fn resize(&mut self, ScalarOp { op, from, to }: ScalarOp, low: Word) -> Words {
        let low = if op == Op::SExt { self.signed(low, from) } else { self.wrap(low, from) };
        let mut words = Words::from_slice(&[self.wrap(low, to)]);
        if to == Scalar::I64 {
            words.push(if op == Op::SExt { self.code.shift(Shift::Arithmetic, low, Word::Const(31)) } else { ZERO });
        }
        words
    }

    /// An op on integers of up to 32 bits.
    fn narrow_int(&mut self, op: Op, scalar: Scalar, mut a: Word, mut b: Word) -> Option<Word> {
        if matches!(op, Op::SMin | Op::SMax | Op::SLt | Op::SLe | Op::IAbs | Op::AShr | Op::SDiv | Op::SRem) {
            (a, b) = (self.signed(a, scalar), if op == Op::AShr { b } else { self.signed(b, scalar) });
        }
        if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
            b = self.code.and(b, Word::Const(scalar.bits() - 1));
        }
        let code = &mut self.code;
        let word = match (op, b) {
            (Op::IAdd, _) => code.add(a, b),
            (Op::ISub, _) => code.binary(Simd::Sub, a, b),
            (Op::IMul, _) => code.binary(Simd::Mul, a, b),
            (Op::INeg, _) => code.binary(Simd::Sub, ZERO, a),
            (Op::IAbs, _) => code.unary(Simd::Abs, a),
            (Op::SMin, _) => code.binary(Simd::SMin, a, b),
            (Op::SMax, _) => code.binary(Simd::SMax, a, b),
            (Op::UMin, _) => code.binary(Simd::UMin, a, b),
            (Op::UMax, _) => code.binary(Simd::UMax, a, b),
            (Op::Shl, _) => code.shift(Shift::Left, a, b),
            (Op::LShr, _) => code.shift(Shift::Logical, a, b),
            (Op::AShr, _) => code.shift(Shift::Arithmetic, a, b),
            (Op::UDiv, Word::Const(by)) if by.is_power_of_two() => {
                code.shift(Shift::Logical, a, Word::Const(by.ilog2()))
            }
            (Op::URem, Word::Const(by)) if by.is_power_of_two() => code.and(a, Word::Const(by - 1)),
            (Op::UDiv | Op::URem | Op::SDiv | Op::SRem, _) => self.divided(op, a, b),
            (Op::SLt, _) => return Some(code.binary(Simd::SLt, a, b)),
            (Op::SLe, _) => return Some(code.binary(Simd::SLe, a, b)),
            (Op::ULt, _) => return Some(code.binary(Simd::ULt, a, b)),
            (Op::ULe, _) => return Some(code.binary(Simd::ULe, a, b)),
            _ => return None,
        };
        Some(self.wrap(word, scalar))
    }

    /// Dividing by zero gives all ones, as on Direct3D hardware.
    fn divided(&mut self, op: Op, a: Word, b: Word) -> Word {
        let code = &mut self.code;
        let mut result = if matches!(op, Op::SDiv | Op::SRem) {
            let ([x, y], signs) = ([a, b].map(|word| code.unary(Simd::Abs, word)), code.binary(Simd::Xor, a, b));
            let (size, is_negative) = (code.divide(x, y), code.shift(Shift::Arithmetic, signs, Word::Const(31)));
            let flipped = code.binary(Simd::Xor, size, is_negative);
            code.binary(Simd::Sub, flipped, is_negative)
        } else {
            code.divide(a, b)
        };
        if matches!(op, Op::URem | Op::SRem) {
            let multiple = code.binary(Simd::Mul, result, b);
            result = code.binary(Simd::Sub, a, multiple);
        }
        let by_zero = code.binary(Simd::Eq, b, ZERO);
        code.binary(Simd::Or, result, by_zero)
    }

    fn flushed(&mut self, word: Word) -> Word {
        if self.flush { self.code.flush(word) } else { word }
    }

    /// An op on 32-bit floats.
    fn single(&mut self, op: Op, a: Word, b: Word) -> Option<Word> {
        let (a, b) = (self.flushed(a), self.flushed(b));
        let code = &mut self.code;
        let word = match op {
            Op::FAdd => code.binary(Simd::FAdd, a, b),
            Op::FSub => code.binary(Simd::FSub, a, b),
            Op::FMul => code.binary(Simd::FMul, a, b),
            Op::FDiv => code.binary(Simd::FDiv, a, b),
            _ => return self.single_without_underflow(op, a, b),
        };
        Some(self.flushed(word))
    }

    fn single_without_underflow(&mut self, op: Op, a: Word, b: Word) -> Option<Word> {
        let code = &mut self.code;
        Some(match op {
            Op::Sqrt => code.unary(Simd::Sqrt, a),
            Op::Floor => code.unary(Simd::Floor, a),
            Op::Ceil => code.unary(Simd::Ceil, a),
            Op::FTrunc => code.unary(Simd::Trunc, a),
            Op::Round => code.unary(Simd::Round, a),
            Op::FToS => code.unary(Simd::FToS, a),
            Op::FToU => code.unary(Simd::FToU, a),
            Op::Frac => {
                let whole = code.unary(Simd::Floor, a);
                code.binary(Simd::FSub, a, whole)
            }
            Op::FMin | Op::FMax => {
                let [a, b] = [(a, b), (b, a)].map(|(own, other)| {
                    let is_number = code.binary(Simd::FEq, own, own);
                    code.select(is_number, own, other)
                });
                code.binary(if op == Op::FMin { Simd::FMin } else { Simd::FMax }, a, b)
            }
            // Floats above zero are ordered as their bits are.
            Op::Saturate => {
                let (is_positive, capped) =
                    (code.binary(Simd::FLt, ZERO, a), code.binary(Simd::UMin, a, Word::Const(1f32.to_bits())));
                code.and(is_positive, capped)
            }
            Op::FEq => code.binary(Simd::FEq, a, b),
            Op::FLt => code.binary(Simd::FLt, a, b),
            Op::FLe => code.binary(Simd::FLe, a, b),
            Op::FNe => {
                let same = code.binary(Simd::FEq, a, b);
                code.not(same)
            }
            Op::FOrderedNe => {
                let either = [code.binary(Simd::FLt, a, b), code.binary(Simd::FLt, b, a)];
                code.fold(Simd::Or, either)
            }
            Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal => {
                let size = code.and(a, MAGNITUDE);
                let tests = match op {
                    Op::IsNan => [code.binary(Simd::SLt, INFINITY, size), TRUE],
                    Op::IsInf => [code.binary(Simd::Eq, size, INFINITY), TRUE],
                    Op::IsFinite => [code.binary(Simd::SLt, size, INFINITY), TRUE],
                    _ => [code.binary(Simd::SLt, size, INFINITY), code.binary(Simd::SLe, LEAST_NORMAL, size)],
                };
                code.fold(Simd::And, tests)
            }
            _ => return None,
        })
    }
}
