//! Small pieces of IR that both import and emission build.

use wavecheck_ir::{Args, Builder, Op, Scalar, Type, Value};

/// An integer at another width, widened by `extend`. Constants stay constants.
pub(crate) fn resize(b: &mut Builder, value: Value, to: Scalar, extend: Op) -> Value {
    let ty = b.ty(value);
    let Some(from) = ty.scalar().filter(|&from| from != to && from.is_int()) else { return value };
    match b.func.as_bits(value) {
        Some(bits) => {
            b.func.splat(ty.with_scalar(to), if extend == Op::SExt { from.signed(bits) as u64 } else { bits })
        }
        None => b.convert(if to.bits() < from.bits() { Op::Trunc } else { extend }, value, to),
    }
}

/// `value op constant`.
pub(crate) fn with_bits(b: &mut Builder, op: Op, value: Value, bits: u64) -> Value {
    let constant = b.func.splat(b.ty(value), bits);
    b.op(op, &[value, constant])
}

/// The components of a vector, or the columns of a matrix.
pub(crate) fn members(b: &mut Builder, value: Value) -> Args {
    let count = b.types.member_count(b.ty(value)).filter(|&count| (1..=Type::MAX_WIDTH.into()).contains(&count));
    (0..count.unwrap_or(1)).map(|index| b.extract(value, index)).collect()
}

/// An array of vectors, as an array of their first components, their second, and so on.
pub(crate) fn transpose(b: &mut Builder, matrix: Value) -> Value {
    let vectors = members(b, matrix);
    let Type::Num(scalar, width) = b.ty(vectors[0]) else { return matrix };
    let across = Type::Num(scalar, vectors.len() as u16);
    let mut transposed = Args::new();
    for component in 0..width.into() {
        let parts: Args = vectors.iter().map(|&vector| b.extract(vector, component)).collect();
        transposed.push(b.construct(across, &parts));
    }
    let ty = b.types.array(across, width.into());
    b.construct(ty, &transposed)
}

pub(crate) fn fold(b: &mut Builder, op: Op, values: &[Value]) -> Value {
    values[1..].iter().fold(values[0], |total, &value| b.op(op, &[total, value]))
}

pub(crate) fn active_lanes(b: &mut Builder) -> Value {
    let yes = b.bool(true);
    b.op(Op::WaveBallot, &[yes])
}
