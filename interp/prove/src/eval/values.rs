//! Sends each op to the code for it, and does those that only move values about.

use std::ops::Range;

use wavecheck_ir::{Aggregate, Imm, Inst, InstData, Marks, Op, Scalar, Type};

use super::join::common_root;
use super::{Frame, Machine, Step, Val, unsupported};
use crate::term::{Input, TRUE};

/// An instruction with its operands.
pub(super) struct Site<'s, 'm> {
    pub frame: &'s Frame<'m>,
    pub inst: Inst,
    pub data: &'m InstData,
    pub args: &'s [Val],
}

impl Site<'_, '_> {
    pub fn operand_type(&self, position: usize) -> Type {
        self.frame.function.ty(self.data.args[position])
    }

    pub fn result_type(&self) -> Type {
        self.frame.function.ty(self.data.results[0])
    }

    /// The component types of the first operand and of the result.
    pub fn scalars(&self) -> [Scalar; 2] {
        let first = |values: &[_]| values.first().and_then(|&value| self.frame.function.ty(value).scalar());
        [first(&self.data.args), first(&self.data.results)].map(|scalar| scalar.unwrap_or(Scalar::I32))
    }

    pub fn refuse<T>(&self) -> Step<T> {
        unsupported(match &self.data.imm {
            Imm::Opaque(opaque) => opaque.name.clone(),
            _ => format!("`{}`", self.data.op.info().name),
        })
    }
}

impl<'m> Machine<'m> {
    /// Any instruction that is no construct, call or branch. Gives its results.
    pub(super) fn operation(&mut self, frame: &Frame<'m>, inst: Inst, args: &[Val]) -> Step<Vec<Val>> {
        use Op::*;
        let site = &Site { frame, inst, data: &frame.function[inst], args };
        let result = match site.data.op {
            IAdd | ISub | IMul | SDiv | UDiv | SRem | URem | INeg | IAbs | SMin | SMax | UMin | UMax | SMulHigh
            | UMulHigh | And | Or | Xor | Not | Shl | LShr | AShr | CountBits | ReverseBits | FirstBitLow
            | FirstBitHigh | FirstBitHighSigned | Msad | IEq | INe | SLt | SLe | ULt | ULe | Trunc | ZExt | SExt => {
                self.integers(site)?
            }
            FAdd | FSub | FMul | FDiv | FRem | Mad | Fma | FNeg | FAbs | FMin | FMax | Saturate | Floor | Ceil
            | FTrunc | Round | Frac | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos | Tan | Asin | Acos | Atan | Atan2
            | Sinh | Cosh | Tanh | FEq | FNe | FOrderedNe | FLt | FLe | IsNan | IsInf | IsFinite | IsNormal | FToS
            | FToU | SToF | UToF | FConvert | F32ToF16Bits | F16BitsToF32 => self.floats(site, site.data.op)?,
            Modf => return Ok(vec![self.floats(site, Modf)?, self.floats(site, FTrunc)?]),
            Dot => self.dot(site)?,
            Copy => self.copy(site)?,
            Select | Construct | Extract | Insert | Shuffle | All | Any | FullyMapped => self.composite(site)?,
            Bitcast => self.bitcast(site)?,
            SpecConstant => self.spec_constant(site)?,
            DispatchThreadId | GroupThreadId | GroupIndex | GroupId | GroupCount | WaveIndex | LaneIndex
            | LaneCount | IsHelper => self.builtin(site)?,
            WaveIsFirst | WaveBallot | WaveReduce | WavePrefix | WaveMultiPrefix | WaveAllEqual | WaveMatch
            | WaveReadFirst | WaveReadLane | AmdReduce | AmdPrefix | AmdInclusivePrefix => self.wave(site)?,
            QuadSwap | QuadReadLane | QuadReduce | DdxCoarse | DdyCoarse | DdxFine | DdyFine | AmdWriteInvocation
            | AmdMbcnt => self.quad(site)?,
            Var | Access | PointerCast | Load | ExtractDynamic | InsertDynamic => self.through_pointer(site)?,
            Handle | HeapHandle | BufferPtr | BufferSize => self.resource(site)?,
            Atomic | CompareExchange | CounterIncrement | CounterDecrement => self.atomic(site)?,
            ImageLoad | ImageSample | ImageSampleExplicit | ImageGather | ImageLod | ImageSize | ImageLevels
            | ImageSamples => self.read_image(site)?,
            _ => return self.effect(site).map(|()| Vec::new()),
        };
        Ok(vec![result])
    }

    fn effect(&mut self, site: &Site) -> Step {
        match (site.data.op, &site.data.imm) {
            (Op::Store, _) => self.store(site, &site.args[1]),
            (Op::CopyMemory, _) => {
                let value = self.load(site, 1)?;
                self.store(site, &value)
            }
            (Op::ImageStore, _) => self.write_image(site),
            (Op::Barrier, &Imm::Barrier(mode)) => self.barrier(mode),
            (Op::Discard | Op::Kill, _) => self.discard(site),
            (Op::Unreachable, _) => {
                self.running().into_iter().for_each(|lane| self.fault(lane, TRUE));
                self.abandon();
                Ok(())
            }
            _ => site.refuse(),
        }
    }

    fn copy(&mut self, site: &Site) -> Step<Val> {
        let marks = site.data.marks;
        match site.result_type().scalar() {
            Some(_) if self.has_open_result(marks) => {
                self.build(site.result_type(), |m, leaf, lane| Ok(m.g.spoil(m.at(&site.args[0], leaf, lane), TRUE)))
            }
            Some(Scalar::F32) if marks.contains(Marks::RELAXED) => self.floats(site, Op::Copy),
            Some(Scalar::I32) if marks.contains(Marks::RELAXED) => self.integers(site),
            _ => Ok(site.args[0].clone()),
        }
    }

    /// The scalars of one member, counted from the start of its vector or aggregate.
    pub(super) fn member(&self, ty: Type, index: u32) -> Range<usize> {
        let types = &self.module.types;
        let size = types.member(ty, index).map_or(0, |member| types.leaf_count(member)) as usize;
        let start = match types.as_aggregate(ty) {
            Some(Aggregate::Struct(members)) => {
                members[..index as usize].iter().map(|&member| types.leaf_count(member) as usize).sum()
            }
            _ => index as usize * size,
        };
        start..start + size
    }

    fn composite(&mut self, site: &Site) -> Step<Val> {
        let Site { data, args, .. } = *site;
        let ty = site.result_type();
        let lanes = self.lanes;
        let spread = |leaves: Range<usize>| leaves.start * lanes..leaves.end * lanes;
        let end_to_end = || Vec::from_iter(args.iter().flat_map(|arg| arg.syms.iter().copied()));
        match (data.op, &data.imm) {
            (Op::Construct, _) => self.widths(ty).map(|_| end_to_end().into()),
            (Op::Extract, &Imm::Index(index)) => {
                Ok(args[0].syms[spread(self.member(site.operand_type(0), index))].to_vec().into())
            }
            (Op::Insert, &Imm::Index(index)) => {
                let mut syms = args[0].syms.to_vec();
                syms[spread(self.member(ty, index))].copy_from_slice(&args[1].syms);
                Ok(syms.into())
            }
            (Op::Shuffle, Imm::Components(components)) => {
                let both = end_to_end();
                let chosen = components.iter().flat_map(|&at| &both[spread(at.into()..usize::from(at) + 1)]);
                Ok(Vec::from_iter(chosen.copied()).into())
            }
            (Op::Select, _) => {
                let root = common_root(&[&args[1], &args[2]])?;
                let last = self.leaf_count(&args[0]) - 1;
                let chosen = self.build(ty, |m, leaf, lane| {
                    let condition = m.at(&args[0], leaf.min(last), lane);
                    Ok(m.g.select(condition, m.at(&args[1], leaf, lane), m.at(&args[2], leaf, lane)))
                })?;
                Ok(Val { root, ..chosen })
            }
            (Op::All | Op::Any, _) => self.build(ty, |m, _, lane| {
                let op = if data.op == Op::All { Op::And } else { Op::Or };
                let rest = args[0].syms[lane..].iter().step_by(lanes).skip(1);
                Ok(rest.fold(args[0].syms[lane], |all, &next| m.g.integer(op, 1, &[all, next])))
            }),
            (Op::FullyMapped, _) => self.build(ty, |m, _, lane| {
                let zero = m.g.known(32, 0);
                Ok(m.g.integer(Op::INe, 1, &[args[0].syms[lane], zero]))
            }),
            _ => site.refuse(),
        }
    }

    fn bitcast(&mut self, site: &Site) -> Step<Val> {
        let [from, to] = site.scalars().map(|scalar| scalar.bits() as usize);
        let source = &site.args[0];
        if from == to {
            return Ok(source.clone());
        }
        self.build(site.result_type(), |m, leaf, lane| {
            let first = leaf * to / from;
            if from > to {
                return Ok(m.g.slice_of(m.at(source, first, lane), (leaf * to % from) as u32, to as u32));
            }
            let parts = Vec::from_iter((first..first + to / from).map(|part| m.at(source, part, lane)));
            Ok(m.g.joined(&parts))
        })
    }

    /// Either the application gives a value, which may be any, or the default stands.
    fn spec_constant(&mut self, site: &Site) -> Step<Val> {
        let id = site.data.index().unwrap_or(0);
        let is_given = self.g.input(Input::Specialised(id), 1);
        self.build(site.result_type(), |m, leaf, lane| {
            let default = m.at(&site.args[0], leaf, lane);
            let given = m.g.input(Input::SpecConstant(id), m.g.width(default.bits));
            let given = m.g.clean(given);
            Ok(m.g.either(is_given, given, default))
        })
    }
}
