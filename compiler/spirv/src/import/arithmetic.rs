//! The core instructions on values: composites, conversions, integers, floats and matrices.

use rspirv::spirv::{Decoration, FPRoundingMode, Op as S};
use wavecheck_ir::{Args, Builder, Imm, Marks, Op, Scalar, Signature, Type, Value};

use super::body::Body;
use crate::binary::Instruction;
use crate::error::{Error, Result};
use crate::pieces::{fold, members, resize, transpose, with_bits};
use crate::tables::{self, to_ir};

/// Unordered comparisons, as the ordered ones that they negate and whether those take their operands swapped.
const NEGATED: &[(S, (Op, bool))] = &[
    (S::FUnordEqual, (Op::FOrderedNe, false)),
    (S::FUnordLessThan, (Op::FLe, true)),
    (S::FUnordLessThanEqual, (Op::FLt, true)),
    (S::FUnordGreaterThan, (Op::FLe, false)),
    (S::FUnordGreaterThanEqual, (Op::FLt, false)),
];

const WIDTHS: &[(S, [Op; 2])] = &[
    (S::Fwidth, [Op::DdxCoarse, Op::DdyCoarse]),
    (S::FwidthCoarse, [Op::DdxCoarse, Op::DdyCoarse]),
    (S::FwidthFine, [Op::DdxFine, Op::DdyFine]),
];

/// Integer dot products: how each operand is widened.
const DOTS: &[(S, [Op; 2])] = &[(S::SDot, [Op::SExt; 2]), (S::UDot, [Op::ZExt; 2]), (S::SUDot, [Op::SExt, Op::ZExt])];

/// The ops that [`expand`] knows besides those in tables.
const EXPANDED: &[S] = &[
    S::UConvert,
    S::SConvert,
    S::Bitcast,
    S::QuantizeToF16,
    S::SMod,
    S::FMod,
    S::FmaKHR,
    S::IAddCarry,
    S::ISubBorrow,
    S::UMulExtended,
    S::SMulExtended,
    S::BitFieldInsert,
    S::BitFieldSExtract,
    S::BitFieldUExtract,
    S::VectorTimesScalar,
    S::MatrixTimesScalar,
    S::VectorTimesMatrix,
    S::MatrixTimesVector,
    S::MatrixTimesMatrix,
    S::OuterProduct,
    S::Transpose,
    S::VectorExtractDynamic,
    S::VectorInsertDynamic,
    S::ExpectKHR,
];

/// A derivative that is not called coarse or fine may be either.
fn derivative_marks(op: S) -> Marks {
    if matches!(op, S::DPdx | S::DPdy | S::Fwidth) { Marks::OPEN_RESULT } else { Marks::empty() }
}

pub(super) fn scale(b: &mut Builder, index: Value, factor: u32) -> Value {
    match b.func.as_bits(index) {
        Some(bits) => b.i32((bits as u32).wrapping_mul(factor)),
        None if factor == 1 => index,
        None => with_bits(b, Op::IMul, index, factor.into()),
    }
}

pub(super) fn component(b: &mut Builder, vector: Value, index: Value) -> Value {
    match b.func.as_bits(index).filter(|&bits| bits < b.ty(vector).width().into()) {
        Some(bits) => b.extract(vector, bits as u32),
        None => b.op(Op::ExtractDynamic, &[vector, index]),
    }
}

/// A composite of type `ty` whose members come from those of `value`.
fn map_members(b: &mut Builder, value: Value, ty: Type, mut map: impl FnMut(&mut Builder, Value) -> Value) -> Value {
    let parts: Args = members(b, value).into_iter().map(|member| map(b, member)).collect();
    b.construct(ty, &parts)
}

pub(super) fn times_scalar(b: &mut Builder, vector: Value, scalar: Value) -> Value {
    let factor = b.broadcast(scalar, b.ty(vector).width());
    b.op(Op::FMul, &[vector, factor])
}

fn matrix_times_vector(b: &mut Builder, matrix: Value, vector: Value) -> Value {
    let pairs = members(b, matrix).into_iter().zip(members(b, vector));
    let terms: Args = pairs.map(|(column, factor)| times_scalar(b, column, factor)).collect();
    fold(b, Op::FAdd, &terms)
}

impl Body<'_, '_> {
    pub fn composite(&mut self, inst: &Instruction, ty: Type) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            S::CompositeConstruct | S::SampledImage => {
                let parts = self.values(inst.operands)?;
                self.b().construct(ty, &parts)
            }
            S::CompositeConstructReplicateEXT => {
                let (part, count) = (self.operand(inst, 0)?, self.b().types.member_count(ty).unwrap_or(1));
                let count = u16::try_from(count).map_err(|_| Error::limit("replicated members", u16::MAX))?;
                self.b().construct(ty, &Args::from_elem(part, count.into()))
            }
            S::CompositeExtract => {
                let whole = self.operand(inst, 0)?;
                inst.from(1).iter().fold(whole, |whole, &index| self.b().extract(whole, index))
            }
            S::CompositeInsert => {
                let (part, whole, path) = (self.operand(inst, 0)?, self.operand(inst, 1)?, inst.from(2));
                let (b, mut wholes) = (&mut self.b(), vec![whole]);
                for &index in path.iter().take(path.len().saturating_sub(1)) {
                    wholes.push(b.extract(wholes[wholes.len() - 1], index));
                }
                wholes.iter().zip(path).rev().fold(part, |part, (&whole, &index)| b.insert(whole, index, part))
            }
            S::VectorShuffle => {
                let vectors = [self.operand(inst, 0)?, self.operand(inst, 1)?];
                shuffle(&mut self.b(), vectors, inst.from(2), ty)
            }
            _ => return Ok(None),
        }))
    }

    pub fn arithmetic(&mut self, inst: &Instruction, ty: Type) -> Result<Option<Value>> {
        let op = inst.op;
        let rounding = self.importer.source.number(inst.id, Decoration::FPRoundingMode);
        if rounding.is_some_and(|mode| mode != FPRoundingMode::RTE as u32) {
            return self.opaque(format!("Op{op:?} with directed rounding"), inst);
        }
        if let Some(value) = self.poisoning_division(inst, ty)? {
            return Ok(Some(value));
        }
        if let Some(direct) = to_ir(tables::CORE, op).or_else(|| to_ir(tables::LOGICAL, op)) {
            let args = self.values(inst.operands)?;
            let b = &mut self.b();
            let value = direct_op(b, direct, args, ty);
            return Ok(Some(b.mark(value, derivative_marks(op))));
        }
        if let Some(extends) = to_ir(DOTS, op) {
            let operands = [self.operand(inst, 0)?, self.operand(inst, 1)?];
            return Ok(ty.scalar().map(|to| integer_dot(&mut self.b(), operands, extends, to)));
        }
        let (swapped, negated, width) = (to_ir(tables::SWAPPED, op), to_ir(NEGATED, op), to_ir(WIDTHS, op));
        if swapped.is_none() && negated.is_none() && width.is_none() && !EXPANDED.contains(&op) {
            return Ok(None);
        }
        let (args, b) = (self.values(inst.operands)?, &mut self.b());
        let value = match (swapped, negated, width, &*args) {
            (Some(op), _, _, &[x, y]) => Some(b.op(op, &[y, x])),
            (_, Some((op, swap)), _, &[x, y]) => {
                let ordered = b.op(op, &if swap { [y, x] } else { [x, y] });
                Some(b.op(Op::Not, &[ordered]))
            }
            (_, _, Some(ops), &[x]) => {
                let slopes = ops.map(|along| {
                    let slope = b.op(along, &[x]);
                    b.mark(slope, derivative_marks(op));
                    b.op(Op::FAbs, &[slope])
                });
                Some(b.op(Op::FAdd, &slopes))
            }
            _ => expand(b, op, &args, ty).or_else(|| matrix(b, op, &args, ty)),
        };
        value.map(Some).ok_or_else(|| inst.invalid("has operands that do not fit it"))
    }
}

/// An op that the IR has too, though its counts and counted bits may have another width here.
pub(super) fn direct_op(b: &mut Builder, op: Op, mut args: Args, ty: Type) -> Value {
    let scalar = ty.scalar().unwrap_or(Scalar::I32);
    if let (Op::Shl | Op::LShr | Op::AShr, [_, count]) = (op, &mut *args) {
        *count = resize(b, *count, scalar, Op::ZExt);
    }
    if matches!(op.info().signature, Signature::Map(1, _, wavecheck_ir::MapResult::Is(Scalar::I32))) {
        let counted = b.op(op, &args);
        return resize(b, counted, scalar, Op::SExt);
    }
    let ty = if op == Op::Select { args.last().map_or(ty, |&arm| b.ty(arm)) } else { ty };
    b.typed(op, Imm::None, &args, ty)
}

fn shuffle(b: &mut Builder, vectors: [Value; 2], components: &[u32], ty: Type) -> Value {
    const UNDEFINED: u32 = u32::MAX;
    let chosen = components.iter().map(|&index| if index == UNDEFINED { 0 } else { index.min(0xffff) as u16 });
    let mut value = b.typed(Op::Shuffle, Imm::Components(chosen.collect()), &vectors, ty);
    for (_, position) in components.iter().zip(0..).filter(|(index, _)| **index == UNDEFINED) {
        let undefined = b.func.undef(ty.scalar().map_or(ty, Type::from));
        value = b.insert(value, position, undefined);
    }
    value
}

fn integer_dot(b: &mut Builder, operands: [Value; 2], extends: [Op; 2], to: Scalar) -> Value {
    let wide = [0, 1].map(|side| {
        let (operand, extend) = (operands[side], extends[side]);
        let vector = if b.ty(operand).is_vector() { operand } else { unpack_bits(b, operand, 4, extend == Op::SExt) };
        resize(b, vector, to, extend)
    });
    let products = b.op(Op::IMul, &wide);
    let products = members(b, products);
    fold(b, Op::IAdd, &products)
}

/// The `count` equal fields of a word, low first, each widened to a word.
pub(super) fn unpack_bits(b: &mut Builder, word: Value, count: u16, signed: bool) -> Value {
    let bits = 32 / u64::from(count);
    let fields = (1..=count.into()).map(|field: u64| {
        let at_top = with_bits(b, Op::Shl, word, 32 - field * bits);
        with_bits(b, if signed { Op::AShr } else { Op::LShr }, at_top, 32 - bits)
    });
    let fields: Args = fields.collect();
    b.construct(Type::Num(Scalar::I32, count), &fields)
}

pub(super) fn expand(b: &mut Builder, op: S, args: &[Value], ty: Type) -> Option<Value> {
    Some(match (op, args) {
        (S::UConvert, &[x]) => resize(b, x, ty.scalar()?, Op::ZExt),
        (S::SConvert, &[x]) => resize(b, x, ty.scalar()?, Op::SExt),
        (S::Bitcast, &[x]) => b.bitcast(x, ty),
        (S::ExpectKHR, &[x, _]) => x,
        (S::QuantizeToF16, &[x]) => quantize(b, x),
        (S::SMod, &[x, y]) => {
            let remainder = b.op(Op::SRem, &[x, y]);
            let signs = b.op(Op::Xor, &[remainder, y]);
            let tests = [with_bits(b, Op::SLt, signs, 0), with_bits(b, Op::INe, remainder, 0)];
            let (wrong_sign, corrected) = (b.op(Op::And, &tests), b.op(Op::IAdd, &[remainder, y]));
            b.op(Op::Select, &[wrong_sign, corrected, remainder])
        }
        (S::FMod, &[x, y]) => {
            let quotient = b.op(Op::FDiv, &[x, y]);
            let whole = b.op(Op::Floor, &[quotient]);
            let multiple = b.op(Op::FMul, &[y, whole]);
            b.op(Op::FSub, &[x, multiple])
        }
        (S::FmaKHR, &[_, _, _]) => {
            let scalar = ty.scalar()?;
            let widen = |b: &mut Builder, x, to| if scalar == Scalar::F64 { x } else { b.convert(Op::FConvert, x, to) };
            let wide: Args = args.iter().map(|&arg| widen(b, arg, Scalar::F64)).collect();
            let fused = b.op(Op::Fma, &wide);
            widen(b, fused, scalar)
        }
        (S::IAddCarry | S::ISubBorrow, &[x, y]) => {
            let low = b.op(if op == S::IAddCarry { Op::IAdd } else { Op::ISub }, args);
            let carry = b.op(Op::ULt, &if op == S::IAddCarry { [low, x] } else { [x, y] });
            let carry = b.convert(Op::ZExt, carry, b.ty(x).scalar()?);
            b.construct(ty, &[low, carry])
        }
        (S::UMulExtended | S::SMulExtended, &[_, _]) => {
            let high = if op == S::UMulExtended { Op::UMulHigh } else { Op::SMulHigh };
            let halves = [b.op(Op::IMul, args), b.op(high, args)];
            b.construct(ty, &halves)
        }
        (S::BitFieldInsert | S::BitFieldSExtract | S::BitFieldUExtract, &[ref values @ .., offset, count]) => {
            bit_field(b, op, values, [offset, count], ty)?
        }
        (S::VectorExtractDynamic, &[vector, index]) => {
            let index = resize(b, index, Scalar::I32, Op::SExt);
            component(b, vector, index)
        }
        (S::VectorInsertDynamic, &[vector, part, index]) => {
            let index = resize(b, index, Scalar::I32, Op::SExt);
            b.op(Op::InsertDynamic, &[vector, part, index])
        }
        _ => return None,
    })
}

/// Rounds to a half, which is flushed if denormal.
fn quantize(b: &mut Builder, x: Value) -> Value {
    let half = b.convert(Op::FConvert, x, Scalar::F16);
    let rounded = b.convert(Op::FConvert, half, Scalar::F32);
    let (size, least) = (b.op(Op::FAbs, &[rounded]), b.float(b.ty(x), 2f64.powi(-14)));
    let (tiny, zero) = (b.op(Op::FLt, &[size, least]), b.float(b.ty(x), 0.0));
    let flushed = b.op(Op::FMul, &[rounded, zero]);
    b.op(Op::Select, &[tiny, flushed, rounded])
}

/// A field may be empty or as wide as its type, where a plain shift would be undefined; past that, so is the result.
fn bit_field(b: &mut Builder, op: S, values: &[Value], field: [Value; 2], ty: Type) -> Option<Value> {
    let scalar = ty.scalar()?;
    let bits = u64::from(scalar.bits());
    let [offset, count] = field.map(|part| {
        let part = resize(b, part, scalar, Op::ZExt);
        b.broadcast(part, ty.width())
    });
    let (width, ones, zero) = (b.func.splat(ty, bits), b.func.splat(ty, u64::MAX), b.func.splat(ty, 0));
    let shift = |b: &mut Builder, op, value, by| {
        let by = with_bits(b, Op::And, by, bits - 1);
        b.op(op, &[value, by])
    };
    let spare = b.op(Op::ISub, &[width, count]);
    let (result, if_empty) = match (op, values) {
        (S::BitFieldInsert, &[base, insert]) => {
            let low_mask = shift(b, Op::LShr, ones, spare);
            let (mask, moved) = (shift(b, Op::Shl, low_mask, offset), shift(b, Op::Shl, insert, offset));
            let outside = b.op(Op::Not, &[mask]);
            let halves = [b.op(Op::And, &[base, outside]), b.op(Op::And, &[moved, mask])];
            (b.op(Op::Or, &halves), base)
        }
        (S::BitFieldSExtract | S::BitFieldUExtract, &[base]) => {
            let above = b.op(Op::ISub, &[spare, offset]);
            let at_top = shift(b, Op::Shl, base, above);
            (shift(b, if op == S::BitFieldSExtract { Op::AShr } else { Op::LShr }, at_top, spare), zero)
        }
        _ => return None,
    };
    let is_empty = b.op(Op::IEq, &[count, zero]);
    let result = b.op(Op::Select, &[is_empty, if_empty, result]);
    let tests = [b.op(Op::ULe, &[count, width]), b.op(Op::ULe, &[offset, spare])];
    let (fits, undefined) = (b.op(Op::And, &tests), b.func.undef(ty));
    Some(b.op(Op::Select, &[fits, result, undefined]))
}

fn matrix(b: &mut Builder, op: S, args: &[Value], ty: Type) -> Option<Value> {
    Some(match (op, args) {
        (S::VectorTimesScalar, &[vector, scalar]) => times_scalar(b, vector, scalar),
        (S::MatrixTimesScalar, &[matrix, scalar]) => {
            map_members(b, matrix, ty, |b, column| times_scalar(b, column, scalar))
        }
        (S::VectorTimesMatrix, &[vector, matrix]) => {
            map_members(b, matrix, ty, |b, column| b.op(Op::Dot, &[vector, column]))
        }
        (S::MatrixTimesVector, &[matrix, vector]) => matrix_times_vector(b, matrix, vector),
        (S::MatrixTimesMatrix, &[left, right]) => {
            b.types.member_count(b.ty(right)).filter(|&columns| columns <= 4)?;
            map_members(b, right, ty, |b, column| matrix_times_vector(b, left, column))
        }
        (S::OuterProduct, &[column, row]) => map_members(b, row, ty, |b, factor| times_scalar(b, column, factor)),
        (S::Transpose, &[matrix]) if b.types.leaf_count(b.ty(matrix)) <= 16 => transpose(b, matrix),
        _ => return None,
    })
}
