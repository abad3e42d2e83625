//! Decodes the ops on values: arithmetic, composites and wave ops.

use wavecheck_ir::{Imm, Inst, InstData, Marks, Op, Precision, Props, Scalar, Tolerance, Type};

use super::{Decoder, Frame, Val, cells_in, slots_of};
use crate::engine::Latitude;
use crate::engine::arith::{Arith, Quirks, Strictness};
use crate::engine::exec::has_int_kernel;
use crate::engine::precise::Feeds;
use crate::engine::registers::{Slot, ZERO};
use crate::engine::steps::{Builtin, EVERYWHERE, Repack, Site, SiteKind, Slots, Step, WaveStep};

impl Decoder<'_> {
    pub(super) fn marks_are_roots(&self) -> bool {
        self.module.precision == Precision::Pending
    }

    pub(super) fn is_root(&self, data: &InstData) -> bool {
        self.marks_are_roots() && data.marks.contains(Marks::PRECISE)
    }

    /// The same value, having reached something precise.
    pub(super) fn root(&mut self, mut value: Val, ty: Type) -> Val {
        let mut cell = 0;
        for scalar in self.scalars(ty) {
            if scalar.is_float() {
                let rooted = self.map(Arith::plain(Op::Copy, scalar), [value.slots[cell], ZERO, ZERO]);
                self.digest(rooted, scalar, SiteKind::Root);
                value.slots[cell..].iter_mut().zip(slots_of(rooted, scalar)).for_each(|(slot, rooted)| *slot = rooted);
            }
            cell += cells_in(scalar) as usize;
        }
        value
    }

    fn digest_result(&mut self, frame: &Frame<'_>, inst: Inst, value: Slot, arith: Arith) {
        let is_unseen = self.feeding.get(&(frame.id, inst)) == Some(&Feeds::Nothing);
        self.digest(value, arith.to, if is_unseen { SiteKind::Unseen } else { SiteKind::Op(arith.strictness) });
    }

    fn digest(&mut self, value: Slot, scalar: Scalar, kind: SiteKind) {
        if self.program.model.digests {
            self.emit(Step::Digest { site: self.program.sites.len() as u32, value, scalar });
            self.program.sites.push(Site { kind, loc: self.loc, segment: self.segment });
        }
    }

    #[inline]
    pub(super) fn define_result(&mut self, frame: &mut Frame<'_>, data: &InstData, value: Val) {
        let result = data.results[0];
        let value = if self.is_root(data) { self.root(value, frame.function.ty(result)) } else { value };
        frame.define(result, value);
    }

    /// Any instruction that is not control flow. Every op is named, so that a new one does not build until it is given
    /// a meaning here.
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    pub(super) fn operation(&mut self, frame: &mut Frame<'_>, inst: Inst) {
        use Op::*;
        let data = &frame.function[inst];
        if data.op.has(Props::CONVERGENT) {
            self.emit(Step::Meet(Box::new((data.op, data.imm.clone()))));
        }
        let result = match data.op {
            Scope | If | Switch | Loop | Exit | Repeat | Return | Unreachable | Kill | Discard | Call | Barrier
            | Opaque => unreachable!("{:?} is decoded as control flow", data.op),
            SpecConstant => self.spec_constant(frame, data),
            IgnoreHit | AcceptHit | EmitVertex | EndPrimitive | TraceRay | CallShader | ReportHit => {
                return self.effect(frame, data);
            }
            NewQuery | QueryTrace | QueryProceed | QueryAbort | QueryCommitTriangle | QueryCommitBox
            | QueryCandidate | QueryCommitted => {
                let flat = self.flat(frame, data);
                self.emit(Step::Query(flat));
                return;
            }
            SetMeshOutputCounts => {
                let counts = [0, 1].map(|position| self.slot(frame, data.args[position]));
                self.emit(Step::SetMeshOutputCounts(counts));
                return;
            }
            IsHelper => {
                let to = self.fresh(frame, data.results[0])[0];
                self.emit(Step::IsHelper { to });
                return;
            }
            FullyMapped => {
                let status = self.slot(frame, data.args[0]);
                Val::of([self.map(Arith { to: Scalar::Bool, ..Arith::plain(INe, Scalar::I32) }, [status, ZERO, ZERO])])
            }
            DispatchThreadId | GroupThreadId | GroupIndex | GroupId | GroupCount | WaveIndex | LaneIndex
            | LaneCount => self.builtin(data.op, frame.function.ty(data.results[0])),
            WaveIsFirst | WaveBallot | WaveReduce | WavePrefix | WaveMultiPrefix | WaveAllEqual | WaveMatch
            | WaveReadFirst | WaveReadLane | QuadSwap | QuadReadLane | QuadReduce | DdxCoarse | DdyCoarse | DdxFine
            | DdyFine | AmdReduce | AmdPrefix | AmdInclusivePrefix | AmdWriteInvocation | AmdMbcnt => {
                self.wave(frame, inst)
            }
            IAdd | ISub | IMul | SDiv | UDiv | SRem | URem | INeg | IAbs | SMin | SMax | UMin | UMax | SMulHigh
            | UMulHigh | And | Or | Xor | Not | Shl | LShr | AShr | CountBits | ReverseBits | FirstBitLow
            | FirstBitHigh | FirstBitHighSigned | Msad | IEq | INe | SLt | SLe | ULt | ULe | FAdd | FSub | FMul
            | FDiv | FRem | Mad | Fma | FNeg | FAbs | FMin | FMax | Saturate | Floor | Ceil | FTrunc | Round | Frac
            | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | FEq
            | FNe | FOrderedNe | FLt | FLe | IsNan | IsInf | IsFinite | IsNormal | Trunc | ZExt | SExt | FToS
            | FToU | SToF | UToF | FConvert | F32ToF16Bits | F16BitsToF32 => self.component_wise(frame, inst),
            Dot => self.dot(frame, inst),
            Modf | Frexp | ModfStore | FrexpStore => self.split_float(frame, inst),
            Copy | Construct | Extract | Insert | Shuffle | All | Any => self.composite(frame, inst),
            Select => self.select(frame, data),
            Bitcast => self.bitcast(frame, inst),
            Var | GetMeshPayload | PointerCast | Access | Load | Store | CopyMemory | Atomic | CompareExchange
            | ExtractDynamic | InsertDynamic | DispatchMesh => return self.memory_op(frame, data),
            Handle | HeapHandle | BufferPtr | BufferSize | CounterIncrement | CounterDecrement | TexelPtr
            | ImageLoad | ImageStore | ImageSample | ImageSampleExplicit | ImageGather | ImageLod | ImageSize
            | ImageLevels | ImageSamples => return self.resource_op(frame, data),
        };
        self.define_result(frame, data, result);
    }

    /// Emits one scalar operation, and gives the slot of its result.
    pub(super) fn map(&mut self, arith: Arith, args: [Slot; 3]) -> Slot {
        if self.program.model.nudges { self.nudged_map(arith, args) } else { self.plain_map(arith, args) }
    }

    pub(super) fn plain_map(&mut self, arith: Arith, args: [Slot; 3]) -> Slot {
        let (to, [a, b, _]) = (self.allocate(cells_in(arith.to)), args);
        let is_word = |scalar| matches!(scalar, Scalar::I32 | Scalar::Bool);
        self.emit(match arith.op {
            op if is_word(arith.from) && is_word(arith.to) && arith.quirks.is_empty() && has_int_kernel(op) => {
                Step::Int { to, a, b, arith }
            }
            Op::FAdd | Op::FSub | Op::FMul
                if arith.to == Scalar::F32
                    && (Quirks::OPEN | Quirks::FLUSH_DENORMALS | Quirks::RELAXED).contains(arith.quirks) =>
            {
                Step::Float { to, a, b, arith }
            }
            _ => Step::Map { to, args, arith },
        });
        to
    }

    fn component_wise(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Val {
        let (data, arith) = (&frame.function[inst], self.arith(frame, inst));
        let (zero, step) = (self.constant(arith.from, 0, Default::default()), cells_in(arith.from) as usize);
        let mut result = Val::default();
        for component in 0..usize::from(frame.function.ty(data.args[0]).width()) {
            let mut operands = [zero; 3];
            for (operand, &arg) in operands.iter_mut().zip(&data.args) {
                *operand = self.peek(frame, arg).slots[component * step];
            }
            let [a, b, c] = operands;
            let slot = if data.op == Op::Mad {
                let product = self.map(Arith { op: Op::FMul, ..arith }, [a, b, zero]);
                self.map(Arith { op: Op::FAdd, ..arith }, [product, c, zero])
            } else {
                self.map(arith, [a, b, c])
            };
            if arith.from.is_float() && arith.to == arith.from && data.op.info().tolerance != Tolerance::Exact {
                self.digest_result(frame, inst, slot, arith);
            }
            slots_of(slot, arith.to).for_each(|slot| result.slots.push(slot));
        }
        result
    }

    /// Combines slots from left to right.
    fn fold(&mut self, arith: Arith, slots: Slots) -> Slot {
        let zero = self.constant(arith.from, 0, Default::default());
        slots.into_iter().reduce(|sum, next| self.map(arith, [sum, next, zero])).unwrap_or(zero)
    }

    fn dot(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Val {
        let (data, arith) = (&frame.function[inst], self.arith(frame, inst));
        let [left, right] = [0, 1].map(|position| self.components(frame, data.args[position]));
        let zero = self.constant(arith.from, 0, Default::default());
        let products =
            left.into_iter().zip(right).map(|(a, b)| self.map(Arith { op: Op::FMul, ..arith }, [a, b, zero])).collect();
        let sum = self.fold(Arith { op: Op::FAdd, ..arith }, products);
        self.digest_result(frame, inst, sum, arith);
        Val::of(slots_of(sum, arith.to))
    }

    /// `modf` and `frexp`: defines or stores the second result, and gives the first.
    fn split_float(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Val {
        let (data, arith) = (&frame.function[inst], self.arith(frame, inst));
        let parts = match data.op {
            Op::Modf | Op::ModfStore => [Arith { op: Op::Modf, ..arith }, Arith { op: Op::FTrunc, ..arith }],
            _ => [Arith { op: Op::Frexp, ..arith }, Arith { op: Op::Frexp, to: Scalar::I32, ..arith }],
        };
        let (components, zero) =
            (self.components(frame, data.args[0]), self.constant(arith.from, 0, Default::default()));
        let [first, second] = parts
            .map(|part| Val::of(components.iter().flat_map(|&x| slots_of(self.map(part, [x, zero, zero]), part.to))));
        match data.args.get(1) {
            Some(&pointer) => self.store_through(frame, data, pointer, second),
            None => frame.define(data.results[1], second),
        }
        first
    }

    fn composite(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Val {
        let function = frame.function;
        let data = &function[inst];
        let first = || function.ty(data.args[0]);
        match (data.op, &data.imm) {
            (Op::Copy, _)
                if data.marks.contains(Marks::RELAXED)
                    && matches!(first().scalar(), Some(Scalar::F32 | Scalar::I32)) =>
            {
                self.component_wise(frame, inst)
            }
            (Op::Copy, _) if self.arith(frame, inst).quirks.contains(Quirks::OPEN_RESULT) => {
                self.component_wise(frame, inst)
            }
            (Op::Copy, _) => self.value(frame, data.args[0]),
            (Op::Construct, _) => {
                let mut whole = Val::default();
                data.args.iter().for_each(|&arg| whole.slots.extend_from_slice(&self.peek(frame, arg).slots));
                whole
            }
            (Op::Extract, &Imm::Index(index)) => {
                let cells = self.member_cells(first(), index);
                Val::of(self.peek(frame, data.args[0]).slots[cells].iter().copied())
            }
            (Op::Insert, &Imm::Index(index)) => {
                let (mut composite, member) = (self.value(frame, data.args[0]), self.value(frame, data.args[1]));
                composite.slots[self.member_cells(first(), index)].copy_from_slice(&member.slots);
                composite
            }
            (Op::Shuffle, Imm::Components(components)) => {
                let both: Slots = data.args.iter().flat_map(|&arg| self.components(frame, arg)).collect();
                let scalar = first().scalar().unwrap_or(Scalar::I32);
                Val::of(components.iter().flat_map(|&component| slots_of(both[usize::from(component)], scalar)))
            }
            (Op::All | Op::Any, _) => {
                let components = self.components(frame, data.args[0]);
                Val::of([self
                    .fold(Arith::plain(if data.op == Op::All { Op::And } else { Op::Or }, Scalar::Bool), components)])
            }
            (op, _) => unreachable!("{op:?} does not work on composites"),
        }
    }

    fn select(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Val {
        let conditions = self.components(frame, data.args[0]);
        let [then, otherwise] = [1, 2].map(|position| self.settled(frame, data.args[position]));
        let first = self.allocate(then.slots.len() as u32);
        for (cell, to) in (first..).take(then.slots.len()).enumerate() {
            let condition = conditions[cell * conditions.len() / then.slots.len()];
            self.emit(Step::Select { to, args: [condition, then.slots[cell], otherwise.slots[cell]] });
        }
        let target = if then.target == otherwise.target { then.target } else { Default::default() };
        Val { target, ..Val::of((first..).take(then.slots.len())) }
    }

    fn bitcast(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Val {
        let (data, Arith { from, to, .. }) = (&frame.function[inst], self.arith(frame, inst));
        if from.bits() == to.bits() {
            return self.value(frame, data.args[0]);
        }
        let repack =
            Repack { from: (from, self.components(frame, data.args[0])), to: (to, self.fresh(frame, data.results[0])) };
        self.emit(Step::Repack(Box::new(repack)));
        self.value(frame, data.results[0])
    }

    fn spec_constant(&mut self, frame: &mut Frame<'_>, data: &InstData) -> Val {
        let scalar = frame.function.ty(data.args[0]).scalar().unwrap_or(Scalar::I32);
        for (default, to) in self.components(frame, data.args[0]).into_iter().zip(self.fresh(frame, data.results[0])) {
            self.emit(Step::SpecConstant { to, default, scalar, id: data.index().unwrap_or(0) });
        }
        self.value(frame, data.results[0])
    }

    fn builtin(&mut self, op: Op, ty: Type) -> Val {
        Val::of((0..ty.width().into()).map(|axis| {
            let known = self.program.builtins.iter().find(|builtin| builtin.op == op && builtin.axis == axis);
            known.map(|builtin| builtin.slot).unwrap_or_else(|| {
                let slot = self.allocate(1);
                self.segment_of[slot as usize] = EVERYWHERE;
                self.program.builtins.push(Builtin { op, axis, slot });
                slot
            })
        }))
    }

    fn wave(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Val {
        let (data, mut arith) = (&frame.function[inst], self.arith(frame, inst));
        let reduction = if let Imm::Reduction(reduction) = data.imm { Some(reduction) } else { None };
        (arith.op, arith.to) = (reduction.map_or(Op::FSub, |reduction| reduction.op()), arith.from);
        // Neither the order of a reduction nor the way a derivative is taken is fixed by `precise`.
        (arith.quirks, arith.strictness) = ((arith.quirks - Quirks::NO_WRAP) | Quirks::OPEN, Strictness::Feeding);
        let mut operands = data.args.iter().map(|&arg| self.components(frame, arg)).collect::<Vec<_>>().into_iter();
        let value = operands
            .next()
            .unwrap_or_default()
            .into_iter()
            .map(|slot| (slot, self.segment_of[slot as usize]))
            .collect();
        let extra = data.index().map(|lane| self.word(lane)).into_iter().chain(operands.flatten()).collect();
        let loose =
            data.marks.contains(Marks::LOOSE) && self.program.model.latitude.contains(Latitude::OUTSIDE_COMPILER);
        let results = self.fresh(frame, data.results[0]);
        self.emit(Step::Wave(Box::new(WaveStep { op: data.op, reduction, arith, value, extra, results, loose })));
        self.value(frame, data.results[0])
    }
}
