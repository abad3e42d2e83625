//! The extended instruction sets. What has no row in the op table becomes the formula that defines its accuracy.

use std::f64::consts::{LN_2, LOG2_E, PI};

use rspirv::spirv::{GlslStd450Op as G, SpvAmdShaderBallotOp as Ballot, SpvAmdShaderTrinaryMinmaxOp as Three};
use wavecheck_ir::{Args, Builder, Imm, Marks, Op, Scalar, Type, Value};

use super::arithmetic::{direct_op, times_scalar, unpack_bits};
use super::wave;
use crate::pieces::{fold, members, resize, with_bits};
use crate::tables::{self, to_ir};

const FLOAT: [Op; 2] = [Op::FMin, Op::FMax];
const SIGNED: [Op; 2] = [Op::SMin, Op::SMax];
const UNSIGNED: [Op; 2] = [Op::UMin, Op::UMax];

/// The normalised formats: the number of fields in a word, and whether they are signed.
const PACKS: &[(G, (u16, bool))] = &[
    (G::PackSnorm4x8, (4, true)),
    (G::PackUnorm4x8, (4, false)),
    (G::PackSnorm2x16, (2, true)),
    (G::PackUnorm2x16, (2, false)),
];
const UNPACKS: &[(G, (u16, bool))] = &[
    (G::UnpackSnorm4x8, (4, true)),
    (G::UnpackUnorm4x8, (4, false)),
    (G::UnpackSnorm2x16, (2, true)),
    (G::UnpackUnorm2x16, (2, false)),
];

/// The value of an extended instruction, or the name of one that the model cannot run.
pub(super) fn extended(b: &mut Builder, set: &str, number: u32, args: &[Value], ty: Type) -> Result<Value, String> {
    match (set, G::from_u32(number), Ballot::from_u32(number), Three::from_u32(number)) {
        (tables::GLSL_SET, Some(op), ..) => match to_ir(tables::GLSL, op) {
            // HLSL's `fma` has no other spelling, and takes only doubles.
            Some(Op::Mad) if ty.scalar() == Some(Scalar::F64) => Some(b.op(Op::Fma, args)),
            Some(direct) if matches!(op, G::FMin | G::FMax | G::Round) => {
                let value = direct_op(b, direct, args.into(), ty);
                Some(b.mark(value, Marks::OPEN_RESULT))
            }
            Some(direct) => Some(direct_op(b, direct, args.into(), ty)),
            None => [common, exponential, geometric, packing].iter().find_map(|family| family(b, op, args, ty)),
        }
        .ok_or_else(|| format!("{op:?}")),
        (tables::AMD_BALLOT_SET, _, Some(op), _) => wave::amd_ballot(b, op, args).ok_or_else(|| format!("{op:?}")),
        (tables::AMD_MINMAX_SET, .., Some(op)) => three_way(b, op, args).ok_or_else(|| format!("{op:?}")),
        _ => Err(format!("{set} {number}")),
    }
}

/// `value op constant`.
fn with(b: &mut Builder, op: Op, value: Value, constant: f64) -> Value {
    let constant = b.float(b.ty(value), constant);
    b.op(op, &[value, constant])
}

fn from_one(b: &mut Builder, value: Value) -> Value {
    let one = b.float(b.ty(value), 1.0);
    b.op(Op::FSub, &[one, value])
}

/// A clamp whose result is open if its bounds are crossed.
fn ordered_clamp(b: &mut Builder, ops: [Op; 2], less: Op, x: Value, low: Value, high: Value) -> Value {
    let (clamped, scalar) = (clamp(b, ops, x, low, high), b.ty(x).scalar().unwrap_or(Scalar::I32));
    let number = |bits| match less {
        Op::FLt => scalar.float_value(bits),
        Op::SLt => scalar.signed(bits) as f64,
        _ => bits as f64,
    };
    if b.func.as_bits(low).zip(b.func.as_bits(high)).is_some_and(|(low, high)| number(low) <= number(high)) {
        return clamped;
    }
    let (is_crossed, open) = (b.op(less, &[high, low]), b.op(Op::Copy, &[clamped]));
    b.mark(open, Marks::OPEN_RESULT);
    b.op(Op::Select, &[is_crossed, open, clamped])
}

fn clamp(b: &mut Builder, [min, max]: [Op; 2], x: Value, low: Value, high: Value) -> Value {
    let raised = b.op(max, &[x, low]);
    b.op(min, &[raised, high])
}

fn three_way(b: &mut Builder, op: Three, args: &[Value]) -> Option<Value> {
    let &[x, y, z] = args else { return None };
    let [min, max] = match op {
        Three::FMin3AMD | Three::FMax3AMD | Three::FMid3AMD => FLOAT,
        Three::UMin3AMD | Three::UMax3AMD | Three::UMid3AMD => UNSIGNED,
        Three::SMin3AMD | Three::SMax3AMD | Three::SMid3AMD => SIGNED,
    };
    Some(match op {
        Three::FMin3AMD | Three::UMin3AMD | Three::SMin3AMD => fold(b, min, args),
        Three::FMax3AMD | Three::UMax3AMD | Three::SMax3AMD => fold(b, max, args),
        Three::FMid3AMD | Three::UMid3AMD | Three::SMid3AMD => {
            let (low, high) = (b.op(min, &[y, z]), b.op(max, &[y, z]));
            clamp(b, [min, max], x, low, high)
        }
    })
}

fn common(b: &mut Builder, op: G, args: &[Value], ty: Type) -> Option<Value> {
    Some(match (op, args) {
        (G::FClamp | G::NClamp, &[x, low, high]) => ordered_clamp(b, FLOAT, Op::FLt, x, low, high),
        (G::SClamp, &[x, low, high]) => ordered_clamp(b, SIGNED, Op::SLt, x, low, high),
        (G::UClamp, &[x, low, high]) => ordered_clamp(b, UNSIGNED, Op::ULt, x, low, high),
        (G::SSign, &[x]) => {
            let (low, high) = (b.func.splat(b.ty(x), u64::MAX), b.func.splat(b.ty(x), 1));
            clamp(b, SIGNED, x, low, high)
        }
        (G::FSign, &[x]) if ty.is_float() => {
            let [minus, zero, plus] = [-1.0, 0.0, 1.0].map(|value| b.float(ty, value));
            let (negative, positive) = (b.op(Op::FLt, &[x, zero]), b.op(Op::FLt, &[zero, x]));
            let rest = b.op(Op::Select, &[negative, minus, zero]);
            b.op(Op::Select, &[positive, plus, rest])
        }
        (G::Radians, &[x]) => with(b, Op::FMul, x, PI / 180.0),
        (G::Degrees, &[x]) => with(b, Op::FMul, x, 180.0 / PI),
        (G::FMix, &[x, y, share]) => {
            let rest = from_one(b, share);
            let terms = [b.op(Op::FMul, &[x, rest]), b.op(Op::FMul, &[y, share])];
            b.op(Op::FAdd, &terms)
        }
        (G::Step, &[edge, x]) if ty.is_float() => {
            let args = [b.op(Op::FLt, &[x, edge]), b.float(ty, 0.0), b.float(ty, 1.0)];
            b.op(Op::Select, &args)
        }
        (G::SmoothStep, &[low, high, x]) => {
            let spans = [b.op(Op::FSub, &[x, low]), b.op(Op::FSub, &[high, low])];
            let share = b.op(Op::FDiv, &spans);
            let t = b.op(Op::Saturate, &[share]);
            let doubled = with(b, Op::FMul, t, -2.0);
            let factor = with(b, Op::FAdd, doubled, 3.0);
            fold(b, Op::FMul, &[t, t, factor])
        }
        (G::ModfStruct | G::FrexpStruct, &[x]) => {
            let (op, second) = match op {
                G::ModfStruct => (Op::Modf, b.ty(x)),
                _ => (Op::Frexp, b.ty(x).with_scalar(Scalar::I32)),
            };
            let split = b.inst(op, Imm::None, args, &[b.ty(x), second]);
            let parts = b.func[split].results.clone();
            b.construct(ty, &parts)
        }
        _ => return None,
    })
}

fn log(b: &mut Builder, x: Value) -> Value {
    let binary = b.op(Op::Log2, &[x]);
    with(b, Op::FMul, binary, LN_2)
}

fn exponential(b: &mut Builder, op: G, args: &[Value], ty: Type) -> Option<Value> {
    Some(match (op, args) {
        (G::Log, &[x]) => log(b, x),
        (G::Exp, &[x]) => {
            let power = with(b, Op::FMul, x, LOG2_E);
            b.op(Op::Exp2, &[power])
        }
        (G::Pow, &[x, y]) => {
            let binary = b.op(Op::Log2, &[x]);
            let power = b.op(Op::FMul, &[y, binary]);
            b.op(Op::Exp2, &[power])
        }
        (G::Ldexp, &[x, exponent]) => {
            // In two steps, since the power alone may be out of range where the product is not.
            let (scalar, half) = (ty.scalar()?, with_bits(b, Op::AShr, exponent, 1));
            let steps = [half, b.op(Op::ISub, &[exponent, half])].map(|step| b.convert(Op::SToF, step, scalar));
            let [first, second] = steps.map(|step| b.op(Op::Exp2, &[step]));
            fold(b, Op::FMul, &[x, first, second])
        }
        (G::Asinh | G::Acosh, &[x]) => {
            let square = b.op(Op::FMul, &[x, x]);
            let inner = with(b, Op::FAdd, square, if op == G::Asinh { 1.0 } else { -1.0 });
            let root = b.op(Op::Sqrt, &[inner]);
            let sum = b.op(Op::FAdd, &[x, root]);
            log(b, sum)
        }
        (G::Atanh, &[x]) => {
            let sides = [with(b, Op::FAdd, x, 1.0), from_one(b, x)];
            let ratio = b.op(Op::FDiv, &sides);
            let doubled = log(b, ratio);
            with(b, Op::FMul, doubled, 0.5)
        }
        _ => return None,
    })
}

fn dot(b: &mut Builder, x: Value, y: Value) -> Value {
    b.op(if b.ty(x).is_vector() { Op::Dot } else { Op::FMul }, &[x, y])
}

fn length(b: &mut Builder, x: Value) -> Value {
    if !b.ty(x).is_vector() {
        return b.op(Op::FAbs, &[x]);
    }
    let square = dot(b, x, x);
    b.op(Op::Sqrt, &[square])
}

fn geometric(b: &mut Builder, op: G, args: &[Value], ty: Type) -> Option<Value> {
    Some(match (op, args) {
        (G::Length, &[x]) => length(b, x),
        (G::Distance, &[_, _]) => {
            let difference = b.op(Op::FSub, args);
            length(b, difference)
        }
        (G::Normalize, &[x]) => {
            let square = dot(b, x, x);
            let factor = b.op(Op::Rsqrt, &[square]);
            times_scalar(b, x, factor)
        }
        (G::Cross, &[x, y]) => {
            let products = [[[1, 2, 0], [2, 0, 1]], [[2, 0, 1], [1, 2, 0]]].map(|[left, right]| {
                let factors = [b.swizzle(x, &left), b.swizzle(y, &right)];
                b.op(Op::FMul, &factors)
            });
            b.op(Op::FSub, &products)
        }
        (G::FaceForward, &[normal, incident, reference]) => {
            let along = dot(b, reference, incident);
            let args = [with(b, Op::FLt, along, 0.0), normal, b.op(Op::FNeg, &[normal])];
            b.op(Op::Select, &args)
        }
        (G::Reflect, &[incident, normal]) => {
            let along = dot(b, normal, incident);
            let twice = with(b, Op::FMul, along, 2.0);
            let bounce = times_scalar(b, normal, twice);
            b.op(Op::FSub, &[incident, bounce])
        }
        (G::Refract, &[incident, normal, eta]) => refract(b, incident, normal, eta, ty.scalar()?),
        (G::Determinant, &[matrix]) => {
            let cells = cells(b, matrix)?;
            determinant(b, &cells)
        }
        (G::MatrixInverse, &[matrix]) => inverse(b, matrix, ty)?,
        _ => return None,
    })
}

fn refract(b: &mut Builder, incident: Value, normal: Value, eta: Value, scalar: Scalar) -> Value {
    let eta = if b.ty(eta) == scalar.into() { eta } else { b.convert(Op::FConvert, eta, scalar) };
    let cosine = dot(b, normal, incident);
    let cosine_squared = b.op(Op::FMul, &[cosine, cosine]);
    let sine_squared = from_one(b, cosine_squared);
    let bent = fold(b, Op::FMul, &[eta, eta, sine_squared]);
    let k = from_one(b, bent);
    let terms = [b.op(Op::FMul, &[eta, cosine]), b.op(Op::Sqrt, &[k])];
    let factor = b.op(Op::FAdd, &terms);
    let parts = [times_scalar(b, incident, eta), times_scalar(b, normal, factor)];
    let args = [with(b, Op::FLt, k, 0.0), b.float(b.ty(incident), 0.0), b.op(Op::FSub, &parts)];
    b.op(Op::Select, &args)
}

/// The scalars of a square matrix, by column.
fn cells(b: &mut Builder, matrix: Value) -> Option<Vec<Args>> {
    let size = b.types.member_count(b.ty(matrix)).filter(|size| (2..=4).contains(size))?;
    let cells: Vec<Args> = members(b, matrix).into_iter().map(|column| members(b, column)).collect();
    cells.iter().all(|column| column.len() == size as usize).then_some(cells)
}

fn cofactor(b: &mut Builder, cells: &[Args], column: usize, row: usize) -> Value {
    let mut minor = cells.to_vec();
    minor.remove(column);
    minor.iter_mut().for_each(|column| _ = column.remove(row));
    let value = determinant(b, &minor);
    if (column + row).is_multiple_of(2) { value } else { b.op(Op::FNeg, &[value]) }
}

fn determinant(b: &mut Builder, cells: &[Args]) -> Value {
    if let [only] = cells {
        return only[0];
    }
    let terms = (0..cells.len()).map(|row| {
        let cofactor = cofactor(b, cells, 0, row);
        b.op(Op::FMul, &[cells[0][row], cofactor])
    });
    let terms: Args = terms.collect();
    fold(b, Op::FAdd, &terms)
}

fn inverse(b: &mut Builder, matrix: Value, ty: Type) -> Option<Value> {
    let (cells, column_type) = (cells(b, matrix)?, b.types.member(ty, 0)?);
    let determinant = determinant(b, &cells);
    let divisor = b.broadcast(determinant, column_type.width());
    let columns = (0..cells.len()).map(|column| {
        let cofactors: Args = (0..cells.len()).map(|row| cofactor(b, &cells, row, column)).collect();
        let adjugate = b.construct(column_type, &cofactors);
        b.op(Op::FDiv, &[adjugate, divisor])
    });
    let columns: Args = columns.collect();
    Some(b.construct(ty, &columns))
}

/// The low bits of each component, laid side by side in a word.
fn pack_bits(b: &mut Builder, fields: Value, count: u16) -> Value {
    let bits = 32 / u64::from(count);
    let fields = with_bits(b, Op::And, fields, (1 << bits) - 1);
    let placed = (0..count.into()).map(|index| {
        let field = b.extract(fields, index);
        with_bits(b, Op::Shl, field, u64::from(index) * bits)
    });
    let placed: Args = placed.collect();
    fold(b, Op::Or, &placed)
}

fn packing(b: &mut Builder, op: G, args: &[Value], ty: Type) -> Option<Value> {
    let &[x] = args else { return None };
    let largest = |count: u16, signed: bool| f64::from((1u32 << (32 / count - u16::from(signed))) - 1);
    Some(match (op, to_ir(PACKS, op), to_ir(UNPACKS, op)) {
        (G::PackDouble2x32 | G::UnpackDouble2x32, ..) => b.bitcast(x, ty),
        (G::PackHalf2x16, ..) => {
            let halves = b.op(Op::F32ToF16Bits, &[x]);
            pack_bits(b, halves, 2)
        }
        (G::UnpackHalf2x16, ..) => {
            let halves = unpack_bits(b, x, 2, false);
            b.op(Op::F16BitsToF32, &[halves])
        }
        (_, Some((count, signed)), _) => {
            let (low, high) = (b.float(b.ty(x), if signed { -1.0 } else { 0.0 }), b.float(b.ty(x), 1.0));
            let clamped = clamp(b, FLOAT, x, low, high);
            let scaled = with(b, Op::FMul, clamped, largest(count, signed));
            let rounded = b.op(Op::Round, &[scaled]);
            b.mark(rounded, Marks::OPEN_RESULT);
            let fields = b.convert(Op::FToS, rounded, Scalar::I32);
            pack_bits(b, fields, count)
        }
        (_, _, Some((count, signed))) => {
            let word = resize(b, x, Scalar::I32, Op::ZExt);
            let fields = unpack_bits(b, word, count, signed);
            let floats = b.convert(Op::SToF, fields, Scalar::F32);
            let scaled = with(b, Op::FDiv, floats, largest(count, signed));
            with(b, Op::FMax, scaled, -1.0)
        }
        _ => return None,
    })
}
