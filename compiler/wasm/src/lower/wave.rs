//! Wave ops, as calls of kernels, and quad ops and derivatives, as swizzles: a quad is one SIMD vector.

use wavecheck_ir::{EntryFlags, Imm, InstData, Op, Reduction, Scalar};

use super::{Frame, Lowerer};
use crate::code::{Callee, Kernel, Simd, Word, Words, ZERO};
use crate::interface::{Varying, words_in};

/// What a prefix gives to the first lane.
fn identity(reduction: Reduction, scalar: Scalar) -> u64 {
    let (one, infinity, sign) = match scalar {
        Scalar::F16 => (0x3c00, 0x7c00, 1 << 15),
        Scalar::F32 => (1f32.to_bits().into(), f32::INFINITY.to_bits().into(), 1 << 31),
        Scalar::F64 => (1f64.to_bits(), f64::INFINITY.to_bits(), 1 << 63),
        _ => (1, 0, 1 << (scalar.bits() - 1)),
    };
    match reduction {
        Reduction::IAdd | Reduction::FAdd | Reduction::Or | Reduction::Xor | Reduction::UMax => 0,
        Reduction::IMul | Reduction::FMul => one,
        Reduction::And | Reduction::UMin => scalar.mask(),
        Reduction::SMin => sign - 1,
        Reduction::SMax => sign,
        Reduction::FMin => infinity,
        Reduction::FMax => infinity | sign,
    }
}

impl Lowerer<'_> {
    pub(super) fn wave_op(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let (first, rest) = data.args.split_at(data.args.len().min(1));
        let (value, extra) = (self.all_words(frame, first), self.all_words(frame, rest));
        let scalar = first.first().map_or(Scalar::I32, |&arg| frame.scalar(arg));
        match (data.op, &data.imm) {
            (Op::QuadReduce, &Imm::Reduction(reduction)) => {
                let value = self.only_active(&value);
                self.across_quad(reduction, scalar, &value)
            }
            (Op::QuadSwap, &Imm::Index(flip)) => {
                let value = self.only_active(&value);
                self.swizzled(&value, |lane| lane ^ flip as u8)
            }
            (Op::QuadReadLane, _) => self.quad_read(&value, extra[0]),
            (Op::DdxCoarse | Op::DdxFine | Op::DdyCoarse | Op::DdyFine, _) => self.derivative(data.op, scalar, &value),
            (Op::AmdWriteInvocation, _) => {
                let lane = self.varying(Varying::LaneIndex);
                let is_chosen = self.code.binary(Simd::Eq, lane, extra[value.len()]);
                value.iter().zip(extra).map(|(&own, given)| self.code.select(is_chosen, given, own)).collect()
            }
            (Op::AmdMbcnt, _) => {
                let below = [0, 1].map(|word| self.varying(Varying::LanesBelow(word)));
                let bits = self.apply(Op::And, Scalar::I32, &[&value, &below]);
                let counts = self.apply(Op::CountBits, Scalar::I32, &[&bits]);
                Words::from_slice(&[self.code.fold(Simd::Add, counts)])
            }
            (op, &Imm::Reduction(reduction)) => self.reduction(op, reduction, scalar, &value, &extra),
            (op, _) => self.across_wave(op, scalar, &value, &extra),
        }
    }

    fn only_active(&mut self, value: &[Word]) -> Words {
        value.iter().map(|&word| self.code.and(word, self.mask)).collect()
    }

    fn swizzled(&mut self, value: &[Word], source: impl Fn(u8) -> u8) -> Words {
        value.iter().map(|&word| self.code.swizzle(word, [0, 1, 2, 3].map(&source))).collect()
    }

    pub(super) fn across_quad(&mut self, reduction: Reduction, scalar: Scalar, value: &[Word]) -> Words {
        let terms = [0, 1, 2, 3].map(|source| self.swizzled(value, |_| source));
        terms.into_iter().reduce(|sum, term| self.apply(reduction.op(), scalar, &[&sum, &term])).unwrap_or_default()
    }

    fn quad_read(&mut self, value: &[Word], lane: Word) -> Words {
        let (value, mut result) = (self.only_active(value), Words::from_elem(ZERO, value.len()));
        for source in 0..4 {
            let is_chosen = self.code.binary(Simd::Eq, lane, Word::Const(source.into()));
            let theirs = self.swizzled(&value, |_| source);
            result.iter_mut().zip(theirs).for_each(|(word, theirs)| *word = self.code.select(is_chosen, theirs, *word));
        }
        result
    }

    /// Reads inactive lanes too, as hardware does.
    fn derivative(&mut self, op: Op, scalar: Scalar, value: &[Word]) -> Words {
        let step = if matches!(op, Op::DdxCoarse | Op::DdxFine) { 1 } else { 2 };
        let start = |lane: u8| if matches!(op, Op::DdxFine | Op::DdyFine) { lane & !step } else { 0 };
        let (near, far) = (self.swizzled(value, start), self.swizzled(value, |lane| start(lane) + step));
        self.apply(Op::FSub, scalar, &[&far, &near])
    }

    fn kernel(&mut self, kernel: Kernel, operands: &[&[Word]], results: u32) -> Words {
        self.code.call(Callee::Kernel(kernel), &operands.concat(), results, false)
    }

    /// Combines one word over each wave. Without an op, takes the first member's.
    fn over_wave(&mut self, op: Option<Op>, members: Word, word: Word) -> Word {
        self.kernel(Kernel::Reduce(op, Scalar::I32), &[&[members, word]], 1)[0]
    }

    /// The lanes whose operands count. Helpers left to themselves in a wave do, so that their loops end too.
    fn members(&mut self) -> Word {
        if self.helpers.is_none() || self.module.entry.flags.contains(EntryFlags::WAVE_OPS_INCLUDE_HELPERS) {
            return self.mask;
        }
        let real = self.real_lanes();
        let any_real = self.over_wave(Some(Op::Or), real, real);
        self.code.select(any_real, real, self.mask)
    }

    fn reduction(&mut self, op: Op, reduction: Reduction, scalar: Scalar, value: &[Word], ballot: &[Word]) -> Words {
        let scalar = if scalar == Scalar::Bool { Scalar::I32 } else { scalar };
        let (combine, identity) = (reduction.op(), identity(reduction, scalar));
        let kernel = match op {
            Op::WaveReduce | Op::AmdReduce => Kernel::Reduce(Some(combine), scalar),
            Op::WaveMultiPrefix => Kernel::MultiPrefix { op: combine, scalar, identity },
            _ => Kernel::Prefix { op: combine, scalar, identity, is_inclusive: op == Op::AmdInclusivePrefix },
        };
        let (members, size) = (self.members(), words_in(scalar));
        let components = value.chunks(size as usize);
        components.flat_map(|component| self.kernel(kernel, &[&[members], component, ballot], size)).collect()
    }

    fn across_wave(&mut self, op: Op, scalar: Scalar, value: &[Word], extra: &[Word]) -> Words {
        let members = self.members();
        match op {
            Op::WaveIsFirst => {
                let lane = self.varying(Varying::LaneIndex);
                let first = self.over_wave(None, members, lane);
                Words::from_slice(&[self.code.binary(Simd::Eq, lane, first)])
            }
            Op::WaveBallot => {
                let voters = self.code.and(members, value[0]);
                let bits = [0, 1, 2, 3].map(|word| self.varying(Varying::LaneBit(word)));
                bits.map(|bit| self.over_wave(Some(Op::Or), voters, bit)).into()
            }
            Op::WaveReadFirst => value.iter().map(|&word| self.over_wave(None, members, word)).collect(),
            Op::WaveAllEqual => {
                let all_equal = |component: &[Word]| {
                    let first: Words = component.iter().map(|&word| self.over_wave(None, members, word)).collect();
                    let same = self.code.equal(component, &first);
                    self.over_wave(Some(Op::And), members, same)
                };
                value.chunks(words_in(scalar) as usize).map(all_equal).collect()
            }
            Op::WaveMatch => {
                let ballots: Vec<Words> =
                    value.iter().map(|&word| self.kernel(Kernel::Match, &[&[members, word]], 4)).collect();
                (0..4).map(|word| self.code.fold(Simd::And, ballots.iter().map(|ballot| ballot[word]))).collect()
            }
            Op::WaveReadLane => {
                value.iter().map(|&word| self.kernel(Kernel::ReadLane, &[&[members, word], extra], 1)[0]).collect()
            }
            _ => unreachable!("{op:?} is not a wave op"),
        }
    }
}
