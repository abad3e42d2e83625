//! The instructions on values.

use rspirv::spirv::{Decoration, GlslStd450Op as G, Op as S};
use wavecheck_ir::{Imm, InstData, Op, Scalar, Type};

use super::Vulkan;
use super::function::Body;
use super::writer::{Ids, MAX_WIDTH};
use crate::binary::Id;
use crate::tables::{self, to_spirv};

const HALVES: Type = Type::Num(Scalar::F32, 2);

/// The instructions that take their integers to be signed, whatever their type.
const SIGNED_CORE: [S; 9] = [
    S::SNegate,
    S::SDiv,
    S::SRem,
    S::ShiftRightArithmetic,
    S::SLessThan,
    S::SLessThanEqual,
    S::ConvertFToS,
    S::ConvertSToF,
    S::SConvert,
];
const SIGNED_GLSL: [G; 6] = [G::SMin, G::SMax, G::SClamp, G::SAbs, G::SSign, G::FindSMsb];

impl Body<'_, '_> {
    /// A signed instruction between casts to signed types and back; `None` for any other.
    fn with_signed_casts(&mut self, data: &InstData, args: &[Id], ty: Type) -> Option<Id> {
        let core = if data.op == Op::SExt { Some(S::SConvert) } else { to_spirv(tables::CORE, data.op) };
        let core = core.filter(|op| SIGNED_CORE.contains(op));
        let glsl = to_spirv(tables::GLSL, data.op).filter(|op| SIGNED_GLSL.contains(op));
        if core.is_none() && glsl.is_none() {
            return None;
        }
        let w = &mut self.e.w;
        let mut operands = Ids::from_slice(args);
        // A shift's count has no sign.
        let signed = if core == Some(S::ShiftRightArithmetic) { 1 } else { args.len() };
        for (operand, &arg) in operands.iter_mut().zip(&data.args).take(signed) {
            let own = self.func.ty(arg);
            let signed = w.signed_type(own);
            *operand = w.recast(*operand, own, signed);
        }
        let result = w.signed_type(ty);
        let value = match core {
            Some(op) => w.raw(op, result, &operands),
            None => w.extended(tables::GLSL_SET, glsl? as u32, result, &operands),
        };
        Some(if result == w.ty(ty) { value } else { w.op(S::Bitcast, ty, &[value]) })
    }

    /// A core instruction, with the casts that it needs if it accepts only unsigned types.
    pub fn core(&mut self, op: S, ty: Type, operands: &[Id]) -> Id {
        let w = &mut self.e.w;
        match op {
            S::UDiv | S::UMod => {
                let operands: Ids = operands.iter().map(|&operand| w.unsigned(operand, ty)).collect();
                w.unsigned_op(op, ty, &operands)
            }
            S::UConvert | S::ConvertFToU => w.unsigned_op(op, ty, operands),
            _ => w.op(op, ty, operands),
        }
    }

    fn glsl(&mut self, op: G, ty: Type, operands: &[Id]) -> Id {
        let ty = self.e.w.ty(ty);
        self.e.w.extended(tables::GLSL_SET, op as u32, ty, operands)
    }

    pub fn value(&mut self, data: &InstData) -> Option<Id> {
        let ty = self.func.ty(*data.results.first()?);
        let first = match (data.op, data.args.first().map(|&arg| self.func.ty(arg))) {
            (Op::SpecConstant, _) => return self.spec_constant(data, ty),
            (Op::Construct, _) => ty,
            (_, None | Some(Type::Pointer(_) | Type::Handle(_))) => return None,
            (_, Some(first)) => first,
        };
        let args = self.all_ids(&data.args);
        if let Some(id) = self.e.options.signed_casts.then(|| self.with_signed_casts(data, &args, ty)).flatten() {
            return Some(id);
        }
        let logical = to_spirv(tables::LOGICAL, data.op).filter(|_| first.scalar() == Some(Scalar::Bool));
        let swapped = to_spirv(tables::SWAPPED, data.op).filter(|_| self.func.as_constant(data.args[0]).is_some());
        let w = &mut self.e.w;
        Some(match (data.op, &data.imm) {
            (Op::Select, _) => self.select(args[0], first, [args[1], args[2]], ty),
            (Op::Construct, _) => self.construct(data, &args, ty),
            (Op::Extract, &Imm::Index(index)) => w.op(S::CompositeExtract, ty, &[args[0], index]),
            (Op::Insert, &Imm::Index(index)) => w.op(S::CompositeInsert, ty, &[args[1], args[0], index]),
            (Op::ExtractDynamic, _) => w.op(S::VectorExtractDynamic, ty, &args),
            (Op::InsertDynamic, _) => w.op(S::VectorInsertDynamic, ty, &args),
            (Op::Shuffle, Imm::Components(components)) => {
                let operands: Ids = args.into_iter().chain(components.iter().map(|&index| index.into())).collect();
                w.op(S::VectorShuffle, ty, &operands)
            }
            (Op::Bitcast, _) => w.op(S::Bitcast, ty, &args),
            (Op::SExt, _) => w.op(S::SConvert, ty, &args),
            (Op::ZExt | Op::Trunc, _) => w.convert(args[0], first, ty),
            (Op::SMulHigh | Op::UMulHigh, _) => self.multiply_high(data.op == Op::SMulHigh, &args, ty),
            (Op::Saturate, _) => {
                let [zero, one] =
                    [0.0, 1.0].map(|end| w.splat(ty, ty.scalar().map_or(0, |scalar| scalar.float_bits(end))));
                self.glsl(G::NClamp, ty, &[args[0], zero, one])
            }
            (Op::F32ToF16Bits, _) => {
                let zero = w.splat(Type::F32, 0);
                let pair = w.op(S::CompositeConstruct, HALVES, &[args[0], zero]);
                self.glsl(G::PackHalf2x16, ty, &[pair])
            }
            (Op::F16BitsToF32, _) => {
                let pair = self.glsl(G::UnpackHalf2x16, HALVES, &args);
                self.e.w.op(S::CompositeExtract, ty, &[pair, 0])
            }
            _ => match (swapped, logical.or_else(|| to_spirv(tables::CORE, data.op))) {
                (Some(op), _) => w.op(op, ty, &[args[1], args[0]]),
                (_, Some(op)) => {
                    if (S::DPdx..=S::FwidthCoarse).contains(&op) {
                        w.need(rspirv::spirv::Capability::DerivativeControl);
                    }
                    self.core(op, ty, &args)
                }
                _ => self.glsl(to_spirv(tables::GLSL, data.op)?, ty, &args),
            },
        })
    }

    /// Before SPIR-V 1.4, a select takes no aggregate, and a condition for each component of a vector.
    fn select(&mut self, mut condition: Id, tested: Type, [a, b]: [Id; 2], ty: Type) -> Id {
        let ty = match ty {
            Type::Handle(_) => super::writer::HANDLE,
            Type::Pointer(_) => Type::Num(Scalar::I32, super::writer::POINTER_WORDS),
            _ => ty,
        };
        if self.e.w.target == Vulkan::V1_1 && !matches!(ty, Type::Num(_, ..=MAX_WIDTH)) {
            let pairs = self.e.w.members(a, ty).into_iter().zip(self.e.w.members(b, ty));
            let members: Ids = pairs.map(|((a, ty), (b, _))| self.select(condition, tested, [a, b], ty)).collect();
            return self.e.w.op(S::CompositeConstruct, ty, &members);
        }
        if self.e.w.target == Vulkan::V1_1 && tested.width() != ty.width() {
            let conditions = Ids::from_elem(condition, ty.width().into());
            condition = self.e.w.op(S::CompositeConstruct, ty.with_scalar(Scalar::Bool), &conditions);
        }
        self.e.w.op(S::Select, ty, &[condition, a, b])
    }

    fn construct(&mut self, data: &InstData, args: &[Id], ty: Type) -> Id {
        let mut parts = Vec::new();
        for (&arg, &value) in args.iter().zip(&data.args) {
            match ty.width() > MAX_WIDTH {
                true => self.e.w.flatten(arg, self.func.ty(value), &mut parts),
                false => parts.push((arg, self.func.ty(value))),
            }
        }
        match *parts {
            [(only, part)] if part == ty => self.e.w.op(S::CopyObject, ty, &[only]),
            _ => self.e.w.op(S::CompositeConstruct, ty, &Ids::from_iter(parts.iter().map(|part| part.0))),
        }
    }

    fn multiply_high(&mut self, signed: bool, args: &[Id], ty: Type) -> Id {
        let w = &mut self.e.w;
        let (factors, half) = (Ids::from_iter(args.iter().map(|&arg| w.unsigned(arg, ty))), w.unsigned_type(ty));
        let both = w.declare(S::TypeStruct, &[half, half]);
        let product = w.raw(if signed { S::SMulExtended } else { S::UMulExtended }, both, &factors);
        w.unsigned_op(S::CompositeExtract, ty, &[product, 1])
    }

    /// `modf` and `frexp`.
    pub fn split_float(&mut self, data: &InstData) {
        let (x, types) = (self.id(data.args[0]), [0, 1].map(|result| self.func.ty(data.results[result])));
        let ty = self.e.w.types.structure(&types);
        let both = self.glsl(if data.op == Op::Modf { G::ModfStruct } else { G::FrexpStruct }, ty, &[x]);
        self.mark(both, data);
        let parts: Ids = self.e.w.members(both, ty).into_iter().map(|part| part.0).collect();
        self.define(&data.results, &parts);
    }

    fn spec_constant(&mut self, data: &InstData, ty: Type) -> Option<Id> {
        let (spec_id, bits, w) = (data.index()?, self.func.as_bits(data.args[0])?, &mut self.e.w);
        let Type::Num(scalar, 1) = ty else { return None };
        if let Some(&known) = w.spec_constants.get(&(spec_id, scalar, bits)) {
            return Some(known);
        }
        let (op, literal) = match (scalar, bits) {
            (Scalar::Bool, 0) => (S::SpecConstantFalse, Ids::new()),
            (Scalar::Bool, _) => (S::SpecConstantTrue, Ids::new()),
            _ => (S::SpecConstant, w.literal(scalar, bits)),
        };
        let operands: Ids = [w.ty(ty)].into_iter().chain(literal).collect();
        let id = w.distinct(op, &operands);
        w.decorate(id, Decoration::SpecId, &[spec_id]);
        w.spec_constants.insert((spec_id, scalar, bits), id);
        Some(id)
    }
}
