//! The `Process…TessFactors` functions, which make a patch's factors fit its partitioning.

use wavecheck_ir::{Args, Op, Partitioning, Scalar, Value};

use super::formula::Math;

/// How many inside factors are worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inside {
    /// One, from all the edges.
    One,
    /// One from each half of the edges.
    Two,
}

/// How the factors of edges make an inside factor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blend {
    Mean,
    Greatest,
    Least,
}

/// Under odd partitioning, a smaller inside factor would leave the patch with no inner ring.
const FIRST_RING: f64 = 3.0;

fn clamp(m: &mut Math, value: Value, least: f64, greatest: f64) -> Value {
    let raised = m.with(Op::FMax, value, least);
    m.with(Op::FMin, raised, greatest)
}

fn within_range(m: &mut Math, factor: Value, partitioning: Partitioning) -> Value {
    match partitioning {
        Partitioning::Integer | Partitioning::Pow2 => clamp(m, factor, 1.0, 64.0),
        Partitioning::FractionalOdd => clamp(m, factor, 1.0, 63.0),
        Partitioning::FractionalEven => clamp(m, factor, 2.0, 64.0),
    }
}

fn round_up(m: &mut Math, factor: Value, partitioning: Partitioning) -> Value {
    const MANTISSA: u32 = (1 << 23) - 1;
    match partitioning {
        Partitioning::Integer => m.op(Op::Ceil, &[factor]),
        // Any bit of the mantissa carries into the exponent.
        Partitioning::Pow2 => {
            let ty = m.b.ty(factor);
            let bits = m.b.bitcast(factor, ty.with_scalar(Scalar::I32));
            let carried = m.with(Op::IAdd, bits, MANTISSA.into());
            let power = m.with(Op::And, carried, (!MANTISSA).into());
            m.b.bitcast(power, ty)
        }
        Partitioning::FractionalOdd | Partitioning::FractionalEven => factor,
    }
}

fn blend(m: &mut Math, edges: &[Value], how: Blend) -> Value {
    fn combine(m: &mut Math, op: Op, values: &[Value]) -> Value {
        if let [only] = *values {
            return only;
        }
        let (left, right) = values.split_at(values.len().div_ceil(2));
        let halves = [combine(m, op, left), combine(m, op, right)];
        m.op(op, &halves)
    }
    match how {
        Blend::Greatest => combine(m, Op::FMax, edges),
        Blend::Least => combine(m, Op::FMin, edges),
        Blend::Mean => {
            let sum = combine(m, Op::FAdd, edges);
            m.scale(sum, 1.0 / edges.len() as f64)
        }
    }
}

fn from_edges(m: &mut Math, edges: Value, inside: Inside, how: Blend) -> Value {
    let edges = m.with(Op::FMax, edges, 1.0);
    let edges = m.parts(edges);
    let each = if inside == Inside::Two { 2 } else { edges.len() };
    let factors: Args = edges.chunks(each).map(|edges| blend(m, edges, how)).collect();
    m.vector(&factors)
}

/// Puts `instead`, or the first ring if that is less, where a factor is below the first ring.
fn keep_ring(m: &mut Math, factor: Value, instead: Value) -> Value {
    let instead = m.with(Op::FMin, instead, FIRST_RING);
    let instead = m.widened(instead, m.b.ty(factor).width());
    let is_small = m.with(Op::FLt, factor, FIRST_RING);
    m.select(is_small, instead, factor)
}

/// From the edges' factors and a scale: the edges' rounded factors, then the inside's, rounded and not.
pub(crate) fn factors(m: &mut Math, inputs: &[Value], inside: Inside, how: Blend, partitioning: Partitioning) -> Args {
    let edges = within_range(m, inputs[0], partitioning);
    let edges = round_up(m, edges, partitioning);
    let scale = clamp(m, inputs[1], 0.0, 1.0);
    let blended = from_edges(m, inputs[0], inside, how);
    let scaled = m.op(Op::FMul, &[blended, scale]);
    let mut factor = within_range(m, scaled, partitioning);
    if partitioning == Partitioning::FractionalOdd {
        let unscaled = from_edges(m, inputs[0], inside, if how == Blend::Greatest { how } else { Blend::Mean });
        let unscaled = within_range(m, unscaled, partitioning);
        factor = keep_ring(m, factor, unscaled);
        if inside == Inside::Two {
            let axes = m.parts(factor);
            let greater = blend(m, &axes, Blend::Greatest);
            factor = keep_ring(m, factor, greater);
        }
    }
    let factor = m.widened(factor, m.b.ty(edges).width() - 2);
    Args::from_slice(&[edges, round_up(m, factor, partitioning), factor])
}

/// The rounded detail and density of lines.
pub(crate) fn isoline_factors(m: &mut Math, inputs: &[Value], partitioning: Partitioning) -> Args {
    let rounded = |&factor: &Value| {
        let factor = within_range(m, factor, partitioning);
        round_up(m, factor, partitioning)
    };
    inputs.iter().map(rounded).collect()
}
