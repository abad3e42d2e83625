//! Splits ops on vectors that are longer than SPIR-V's, or than the op's counterpart takes.

use std::ops::Range;

use wavecheck_ir::{Args, Builder, Imm, InstData, Op, Signature, Type, Value};

use super::one;
use crate::emit::writer::MAX_WIDTH;
use crate::pieces::{fold, members};

pub(super) fn rewrite(b: &mut Builder, data: &InstData) -> Option<Args> {
    let (first, result) = (b.ty(*data.args.first()?), b.ty(*data.results.first()?));
    let is_long = data.args.iter().chain(&data.results).any(|&value| b.ty(value).width() > MAX_WIDTH);
    let by_component = match data.op.info().signature {
        Signature::Map(arity, ..) => arity,
        Signature::MapWith(..) => 1,
        _ => 0,
    };
    match (data.op, &data.imm) {
        (Op::WaveAllEqual | Op::F32ToF16Bits | Op::F16BitsToF32, _) if first.is_vector() => Some(split(b, data, 1, 1)),
        (Op::Shuffle, Imm::Components(components))
            if is_long || data.args.iter().any(|&arg| !b.ty(arg).is_vector()) =>
        {
            let parts = components.iter().map(|&index| match index.checked_sub(first.width()) {
                None => b.extract(data.args[0], index.into()),
                Some(index) => b.extract(data.args[1], index.into()),
            });
            let parts: Args = parts.collect();
            one(b.construct(result, &parts))
        }
        (Op::Bitcast, _) if first == result => one(data.args[0]),
        _ if !is_long => None,
        (Op::Select, _) if first.is_vector() => Some(split(b, data, 3, MAX_WIDTH)),
        (Op::Modf | Op::Frexp, _) => Some(split(b, data, 1, MAX_WIDTH)),
        (Op::AmdWriteInvocation, _) => Some(split(b, data, 2, MAX_WIDTH)),
        (Op::Dot | Op::All | Op::Any, _) => one(reduce(b, data, first)),
        (Op::Bitcast, _) => one(bitcast(b, data.args[0], result)?),
        (Op::ExtractDynamic | Op::InsertDynamic, _) => {
            let copy = b.var(first);
            b.store(copy, data.args[0]);
            let component = b.op(Op::Access, &[copy, *data.args.last()?]);
            if data.op == Op::ExtractDynamic {
                return one(b.load(component));
            }
            b.store(component, data.args[1]);
            one(b.load(copy))
        }
        _ => (by_component > 0).then(|| split(b, data, by_component, MAX_WIDTH)),
    }
}

fn chunks(width: u16, size: u16) -> impl Iterator<Item = Range<u16>> {
    (0..width).step_by(size.into()).map(move |start| start..width.min(start + size))
}

fn slice(b: &mut Builder, vector: Value, range: Range<u16>) -> Value {
    b.swizzle(vector, &Vec::from_iter(range))
}

/// The op on `size` components at a time. Operands after the first `sliced` are passed whole.
fn split(b: &mut Builder, data: &InstData, sliced: usize, size: u16) -> Args {
    let types: Vec<Type> = data.results.iter().map(|&result| b.ty(result)).collect();
    let mut parts = vec![Args::new(); types.len()];
    for range in chunks(types[0].width(), size) {
        let mut args = data.args.clone();
        args[..sliced].iter_mut().for_each(|arg| *arg = slice(b, *arg, range.clone()));
        let results = Vec::from_iter(types.iter().filter_map(|ty| Some(Type::Num(ty.scalar()?, range.len() as u16))));
        let inst = b.inst(data.op, data.imm.clone(), &args, &results);
        parts.iter_mut().zip(&b.func[inst].results).for_each(|(parts, &result)| parts.push(result));
    }
    types.into_iter().zip(parts).map(|(ty, parts)| b.construct(ty, &parts)).collect()
}

fn reduce(b: &mut Builder, data: &InstData, ty: Type) -> Value {
    let parts = chunks(ty.width(), MAX_WIDTH).map(|range| {
        let args: Args = data.args.iter().map(|&arg| slice(b, arg, range.clone())).collect();
        match (range.len(), data.op) {
            (1, Op::Dot) => b.op(Op::FMul, &args),
            (1, _) => args[0],
            _ => b.op(data.op, &args),
        }
    });
    let parts: Args = parts.collect();
    let combine = match data.op {
        Op::Dot => Op::FAdd,
        Op::All => Op::And,
        _ => Op::Or,
    };
    fold(b, combine, &parts)
}

/// Casts each of the wider scalars by itself. Eight bytes go by way of two words.
fn bitcast(b: &mut Builder, value: Value, to: Type) -> Option<Value> {
    let (from, wanted) = (b.ty(value).scalar()?, to.scalar()?);
    let group = from.bits().max(wanted.bits());
    let (taken, given) = ((group / from.bits()) as u16, (group / wanted.bits()) as u16);
    if taken.max(given) > MAX_WIDTH {
        let words = Type::Num(wavecheck_ir::Scalar::I32, (u32::from(to.width()) * wanted.bits() / 32) as u16);
        let words = b.bitcast(value, words);
        return Some(b.bitcast(words, to));
    }
    let (scalars, piece) = (members(b, value), Type::Num(from, taken));
    let parts = scalars.chunks(taken.into()).map(|scalars| {
        let piece = b.construct(piece, scalars);
        b.bitcast(piece, Type::Num(wanted, given))
    });
    let parts: Args = parts.collect();
    Some(b.construct(to, &parts))
}
