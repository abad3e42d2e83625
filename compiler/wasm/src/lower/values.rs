//! Sorts the ops into families, and lowers those that only rearrange words or read what the launch gives.

use wavecheck_ir::{Imm, InstData, Op, Scalar};

use super::{Frame, Lowerer};
use crate::code::{Shift, Simd, Stmt, Word, Words, ZERO};
use crate::interface::{Uniform, Varying, words_in};

impl Lowerer<'_> {
    /// Any instruction that is not control flow. Gives the words of its results. Every op is named, so that a new one
    /// does not build until it is given a meaning here.
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    pub(super) fn operation(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        use Op::*;
        match data.op {
            Scope | If | Switch | Loop | Exit | Repeat | Return | Unreachable | Kill | Discard | Call => {
                unreachable!("{:?} is control flow", data.op)
            }
            IgnoreHit | AcceptHit | EmitVertex | EndPrimitive | TraceRay | CallShader | ReportHit | NewQuery
            | QueryTrace | QueryProceed | QueryAbort | QueryCommitTriangle | QueryCommitBox | QueryCandidate
            | QueryCommitted => unreachable!("{:?} is refused before lowering", data.op),
            Opaque => {
                let Imm::Opaque(opaque) = &data.imm else { unreachable!("an opaque op has a name") };
                self.opaque(frame, data, &opaque.name)
            }
            Barrier => {
                self.code.push(Stmt::Meet);
                Words::new()
            }
            SetMeshOutputCounts | DispatchMesh => self.group_output(frame, data),
            SpecConstant => {
                let Imm::Index(id) = data.imm else { unreachable!("a specialisation constant has an id") };
                self.spec_constant(frame, data, id)
            }
            FullyMapped => {
                let status = self.word(frame, data.args[0]);
                Words::from_slice(&[self.is_nonzero(status)])
            }
            DispatchThreadId | GroupThreadId | GroupIndex | GroupId | GroupCount | WaveIndex | LaneIndex
            | LaneCount | IsHelper => {
                let axes = frame.function.ty(data.results[0]).width();
                (0..axes.into()).map(|axis| self.builtin(data.op, axis)).collect()
            }
            WaveIsFirst | WaveBallot | WaveReduce | WavePrefix | WaveMultiPrefix | WaveAllEqual | WaveMatch
            | WaveReadFirst | WaveReadLane | QuadSwap | QuadReadLane | QuadReduce | DdxCoarse | DdyCoarse | DdxFine
            | DdyFine | AmdReduce | AmdPrefix | AmdInclusivePrefix | AmdWriteInvocation | AmdMbcnt => {
                self.wave_op(frame, data)
            }
            IAdd | ISub | IMul | SDiv | UDiv | SRem | URem | INeg | IAbs | SMin | SMax | UMin | UMax | SMulHigh
            | UMulHigh | And | Or | Xor | Not | Shl | LShr | AShr | CountBits | ReverseBits | FirstBitLow
            | FirstBitHigh | FirstBitHighSigned | Msad | IEq | INe | SLt | SLe | ULt | ULe | FAdd | FSub | FMul
            | FDiv | FRem | Mad | Fma | FNeg | FAbs | FMin | FMax | Saturate | Floor | Ceil | FTrunc | Round | Frac
            | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | FEq
            | FNe | FOrderedNe | FLt | FLe | IsNan | IsInf | IsFinite | IsNormal | Trunc | ZExt | SExt | FToS
            | FToU | SToF | UToF | FConvert | F32ToF16Bits | F16BitsToF32 => self.component_wise(frame, data),
            Dot => self.dot(frame, data),
            Modf | Frexp | ModfStore | FrexpStore => self.split_float(frame, data),
            Bitcast | Copy | PointerCast | Select | Construct | Extract | Insert | ExtractDynamic | InsertDynamic
            | Shuffle | All | Any => self.composite(frame, data),
            Var | GetMeshPayload | Access | Load | Store | CopyMemory | Atomic | CompareExchange => {
                self.memory_op(frame, data)
            }
            Handle | HeapHandle | BufferPtr | BufferSize | CounterIncrement | CounterDecrement | TexelPtr
            | ImageLoad | ImageStore | ImageSample | ImageSampleExplicit | ImageGather | ImageLod | ImageSize
            | ImageLevels | ImageSamples => self.resource_op(frame, data),
        }
    }

    pub(super) fn is_nonzero(&mut self, word: Word) -> Word {
        let is_zero = self.code.binary(Simd::Eq, word, ZERO);
        self.code.not(is_zero)
    }

    fn builtin(&mut self, op: Op, axis: usize) -> Word {
        match op {
            Op::DispatchThreadId => {
                let (group, size) = (self.builtin(Op::GroupId, axis), self.module.entry.threads[axis]);
                let (first, own) =
                    (self.code.binary(Simd::Mul, group, Word::Const(size)), self.builtin(Op::GroupThreadId, axis));
                self.code.add(first, own)
            }
            Op::GroupThreadId => self.varying(Varying::GroupThreadId(axis)),
            Op::GroupIndex => self.varying(Varying::GroupIndex),
            Op::WaveIndex => self.varying(Varying::WaveIndex),
            Op::LaneIndex => self.varying(Varying::LaneIndex),
            Op::GroupId => self.code.uniform(Uniform::GroupId(axis)),
            Op::GroupCount => self.code.uniform(Uniform::GroupCount(axis)),
            Op::LaneCount => self.code.uniform(Uniform::WaveSize),
            Op::IsHelper => self.helpers.map_or(ZERO, |helpers| self.code.read(helpers)),
            _ => unreachable!("{op:?} is not given by the launch"),
        }
    }

    fn spec_constant(&mut self, frame: &mut Frame<'_>, data: &InstData, id: u32) -> Words {
        let (scalar, defaults) = (frame.scalar(data.args[0]), self.words(frame, data.args[0]));
        let is_given = self.code.uniform(Uniform::IsSpecialised(id));
        let choose = |(&default, part)| {
            let given = self.code.uniform(Uniform::SpecConstant(id, part));
            let given = if scalar == Scalar::Bool { self.is_nonzero(given) } else { self.wrap(given, scalar) };
            self.code.select(is_given, given, default)
        };
        defaults.iter().zip((0..words_in(scalar)).cycle()).map(choose).collect()
    }

    fn composite(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Words {
        let size = data.args.first().map_or(1, |&arg| words_in(frame.scalar(arg)) as usize);
        match (data.op, &data.imm) {
            (Op::Copy | Op::PointerCast | Op::Construct, _) => self.all_words(frame, &data.args),
            (Op::Extract, &Imm::Index(index)) => {
                self.words(frame, data.args[0])[self.member_words(frame.function.ty(data.args[0]), index)].into()
            }
            (Op::Insert, &Imm::Index(index)) => {
                let mut words = self.all_words(frame, &data.args[..1]);
                words[self.member_words(frame.function.ty(data.args[0]), index)]
                    .copy_from_slice(&self.words(frame, data.args[1]));
                words
            }
            (Op::Shuffle, Imm::Components(components)) => {
                let both = self.all_words(frame, &data.args);
                components.iter().flat_map(|&index| &both[usize::from(index) * size..][..size]).copied().collect()
            }
            (Op::All | Op::Any, _) => {
                let (words, simd) =
                    (self.words(frame, data.args[0]), if data.op == Op::All { Simd::And } else { Simd::Or });
                Words::from_slice(&[self.code.fold(simd, words.iter().copied())])
            }
            (Op::Select, _) => {
                let [tests, then, otherwise] = [0, 1, 2].map(|position| self.words(frame, data.args[position]));
                let choose =
                    |at: usize| self.code.select(tests[at * tests.len() / then.len()], then[at], otherwise[at]);
                (0..then.len()).map(choose).collect()
            }
            (Op::ExtractDynamic | Op::InsertDynamic, _) => self.dynamic_component(frame, data, size),
            (Op::Bitcast, _) => {
                let words = self.words(frame, data.args[0]);
                self.repack(&words, frame.scalar(data.args[0]), frame.scalar(data.results[0]))
            }
            (op, _) => unreachable!("{op:?} does not rearrange words"),
        }
    }

    /// `size` is the number of words in a component.
    fn dynamic_component(&mut self, frame: &mut Frame<'_>, data: &InstData, size: usize) -> Words {
        let (mut vector, index) =
            (self.all_words(frame, &data.args[..1]), self.word(frame, data.args[data.args.len() - 1]));
        let is_insert = data.op == Op::InsertDynamic;
        let mut component =
            if is_insert { self.all_words(frame, &data.args[1..2]) } else { Words::from_elem(ZERO, size) };
        for (position, own) in (0..).zip(vector.chunks_mut(size)) {
            let is_chosen = self.code.binary(Simd::Eq, index, Word::Const(position));
            let (to, from) = if is_insert { (own, &component[..]) } else { (&mut component[..], &*own) };
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = self.code.select(is_chosen, from, *to));
        }
        if is_insert { vector } else { component }
    }

    /// The same bits as components of another size.
    fn repack(&mut self, words: &[Word], from: Scalar, to: Scalar) -> Words {
        let (old, new) = (from.bits().min(32), to.bits().min(32));
        let mut result = Words::new();
        if old > new {
            for (&word, part) in words.iter().flat_map(|word| (0..old / new).map(move |part| (word, part))) {
                let shifted = self.code.shift(Shift::Logical, word, Word::Const(part * new));
                result.push(self.wrap(shifted, to));
            }
            return result;
        }
        for parts in words.chunks((new / old) as usize) {
            let placed: Words = (0..)
                .zip(parts)
                .map(|(part, &word)| self.code.shift(Shift::Left, word, Word::Const(part * old)))
                .collect();
            result.push(self.code.fold(Simd::Or, placed));
        }
        result
    }
}
