//! The ops of ray tracing stages and of ray queries.

use wavecheck_ir::{Args, Imm, Op, Ports, RayValue, Stage, Value};

use super::Call;
use crate::error::Result;
use crate::lower::{Body, Lowered};

fn ports<'p, 'f>(body: &'p mut Body<'_, 'f>) -> Ports<'p, 'f> {
    Ports { b: &mut body.b, globals: &mut body.unit.globals }
}

/// The scalar of `whole` that the arguments from `first` on name: a component, or a row and a column.
fn part<'a>(body: &mut Body<'a, '_>, call: Call<'a>, whole: Value, first: usize) -> Result<Lowered> {
    let indices = call.args.get(first..).unwrap_or_default();
    if indices.is_empty() {
        return Ok(whole.into());
    }
    let mut pointer = body.b.var(body.b.ty(whole));
    body.b.store(pointer, whole);
    for index in indices {
        let index = body.index(index)?;
        pointer = body.b.op(Op::Access, &[pointer, index]);
    }
    Ok(body.b.load(pointer).into())
}

pub(super) fn of_stage<'a>(body: &mut Body<'a, '_>, call: Call<'a>, value: RayValue) -> Result<Lowered> {
    let whole = match (value, body.unit.entry.stage) {
        (RayValue::T, Stage::Intersection) => ports(body).nearest_distance(),
        _ => ports(body).ray_input(value),
    };
    part(body, call, whole, 0)
}

pub(super) fn of_query<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op, value: RayValue) -> Result<Lowered> {
    let [query] = body.args(call)?;
    let whole = body.b.op_with(op, Imm::Ray(value), &[query]);
    part(body, call, whole, 1)
}

/// The second form has flags for opacity micromaps too, of which the model has none.
pub(super) fn new_query<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let flags = body.args::<1>(call)?;
    Ok(body.b.op(Op::NewQuery, &flags).into())
}

/// The arguments before `first`, and then the ray whose eight numbers start there.
fn with_ray<'a>(body: &mut Body<'a, '_>, call: Call<'a>, first: usize) -> Result<Args> {
    let mut args = body.values(call.slice(0..first)?)?;
    for (offset, width) in [(0, 3), (3, 1), (4, 3), (7, 1)] {
        args.push(body.vector(call, first + offset, width)?);
    }
    Ok(args)
}

pub(super) fn trace_query<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let args = with_ray(body, call, 4)?;
    body.b.effect(Op::QueryTrace, Imm::None, &args);
    Ok(Lowered::Nothing)
}

/// An op that takes what the call's last argument points at, and gives it back.
fn exchange<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op, mut args: Args) -> Result<Lowered> {
    let pointer = body.arg(call, call.args.len() - 1)?;
    args.push(body.b.load(pointer));
    let answer = body.b.op(op, &args);
    Ok(body.store(pointer, answer))
}

pub(super) fn trace_ray<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let args = with_ray(body, call, 6)?;
    exchange(body, call, Op::TraceRay, args)
}

pub(super) fn call_shader<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let args = body.values(call.slice(0..1)?)?;
    exchange(body, call, Op::CallShader, args)
}

pub(super) fn report_hit<'a>(body: &mut Body<'a, '_>, call: Call<'a>) -> Result<Lowered> {
    let [distance, kind, pointer] = body.args(call)?;
    let attributes = body.b.load(pointer);
    Ok(ports(body).report_hit(distance, kind, attributes).into())
}

/// `ignore_hit` or `accept_hit`. Only the entry point's own function has the payload at hand.
pub(super) fn end_hit<'a>(body: &mut Body<'a, '_>, call: Call<'a>, op: Op) -> Result<Lowered> {
    let Some(&pointer) = body.b.func.params().first().filter(|_| body.is_main) else { return body.opaque(call) };
    let payload = body.b.load(pointer);
    ports(body).store_payload(payload);
    // The block goes on to an `unreachable`.
    let scope = body.b.scope(&[]);
    body.b.within(scope, 0, |b| b.effect(op, Imm::None, &[]));
    Ok(Lowered::Nothing)
}
