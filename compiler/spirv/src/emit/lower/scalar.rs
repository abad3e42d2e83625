//! Ops that Vulkan lacks, or has only for 32 bits, and texels of other types than an image's own.

use wavecheck_ir::{Args, Builder, ImageOperands, Imm, InstData, Marks, Op, Scalar, Type, Value};

use super::one;
use crate::emit::resources::sampled_scalar;
use crate::pieces::{fold, members, resize, with_bits};

pub(super) fn rewrite(b: &mut Builder, data: &InstData) -> Option<Args> {
    use Op::*;
    let &x = data.args.first()?;
    let (ty, scalar) = (b.ty(x), b.ty(x).scalar()?);
    let result = data.results.first().and_then(|&result| b.ty(result).scalar())?;
    one(match (data.op, scalar) {
        (CountBits | ReverseBits | FirstBitLow | FirstBitHigh | FirstBitHighSigned, Scalar::I64) => {
            wide_bits(b, data.op, x)
        }
        (CountBits | FirstBitLow | FirstBitHigh | FirstBitHighSigned, Scalar::I8 | Scalar::I16) => {
            let word = b.convert(if data.op == FirstBitHighSigned { SExt } else { ZExt }, x, Scalar::I32);
            b.op(data.op, &[word])
        }
        (ReverseBits, Scalar::I8 | Scalar::I16) => {
            let word = b.convert(ZExt, x, Scalar::I32);
            let reversed = b.op(ReverseBits, &[word]);
            let low = with_bits(b, LShr, reversed, (32 - scalar.bits()).into());
            b.convert(Trunc, low, scalar)
        }
        (SExt, Scalar::Bool) => {
            let one = b.convert(ZExt, x, result);
            b.op(INeg, &[one])
        }
        (Msad, _) => msad(b, [x, data.args[1]], data.args[2]),
        (FullyMapped, _) => with_bits(b, INe, x, 0),
        (IsFinite | IsNormal, _) => {
            let bits = b.bitcast(x, ty.with_scalar(Scalar::int(scalar.bits())?));
            let all_ones = scalar.float_bits(f64::INFINITY);
            let exponent = with_bits(b, And, bits, all_ones);
            let excluded = if data.op == IsNormal { &[all_ones, 0][..] } else { &[all_ones] };
            let tests: Args = excluded.iter().map(|&bits| with_bits(b, INe, exponent, bits)).collect();
            fold(b, And, &tests)
        }
        // `Fma` may be fused, and for doubles is read back as fused.
        (Mad, _) if scalar == Scalar::F64 || data.marks.contains(Marks::PRECISE) => {
            let product = b.op(FMul, &data.args[..2]);
            b.op(FAdd, &[product, data.args[2]])
        }
        (ModfStore | FrexpStore, _) => {
            let (op, second) = if data.op == ModfStore { (Modf, ty) } else { (Frexp, ty.with_scalar(Scalar::I32)) };
            let split = b.inst(op, Imm::None, &[x], &[ty, second]);
            b.store(data.args[1], b.func[split].results[1]);
            b.func.result(split)
        }
        (Exp2 | Log2 | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh, Scalar::F64)
        | (DdxCoarse | DdyCoarse | DdxFine | DdyFine, Scalar::F16 | Scalar::F64) => {
            let args: Args = data.args.iter().map(|&arg| b.convert(FConvert, arg, Scalar::F32)).collect();
            let single = b.op(data.op, &args);
            b.convert(FConvert, single, scalar)
        }
        _ => return None,
    })
}

fn wide_bits(b: &mut Builder, op: Op, mut x: Value) -> Value {
    if op == Op::FirstBitHighSigned {
        let sign = with_bits(b, Op::AShr, x, 63);
        x = b.op(Op::Xor, &[x, sign]);
    }
    let each = if op == Op::FirstBitHighSigned { Op::FirstBitHigh } else { op };
    let [low, high] = [x, with_bits(b, Op::LShr, x, 32)].map(|half| {
        let word = b.convert(Op::Trunc, half, Scalar::I32);
        b.op(each, &[word])
    });
    match each {
        Op::CountBits => b.op(Op::IAdd, &[low, high]),
        Op::ReverseBits => {
            let [low, high] = [low, high].map(|half| b.convert(Op::ZExt, half, Scalar::I64));
            let raised = with_bits(b, Op::Shl, low, 32);
            b.op(Op::Or, &[raised, high])
        }
        // A half with no bit gives -1, which loses either way.
        _ => {
            let high = with_bits(b, Op::Or, high, 32);
            b.op(if each == Op::FirstBitLow { Op::UMin } else { Op::SMax }, &[low, high])
        }
    }
}

fn msad(b: &mut Builder, words: [Value; 2], sum: Value) -> Value {
    [0, 8, 16, 24].into_iter().fold(sum, |sum, shift| {
        let bytes = words.map(|word| {
            let shifted = with_bits(b, Op::LShr, word, shift);
            with_bits(b, Op::And, shifted, 0xff)
        });
        let difference = b.op(Op::ISub, &bytes);
        let args = [with_bits(b, Op::IEq, bytes[0], 0), bytes[0], b.op(Op::IAbs, &[difference])];
        let counted = b.op(Op::Select, &args);
        b.op(Op::IAdd, &[sum, counted])
    })
}

/// Gives every image op four channels of the image's own type, or one if it compares, and a load no offset.
pub(super) fn image(b: &mut Builder, data: &InstData) -> Option<Args> {
    let Imm::Image(given) = data.imm else { return None };
    let own = sampled_scalar(b.types, b.types.as_handle(b.ty(data.args[0]))?);
    let mut args = data.args.clone();
    if data.op == Op::ImageStore {
        args[2] = (b.ty(args[2]) != Type::Num(own, 4)).then(|| texel(b, args[2], Type::Num(own, 4)))?;
        b.effect(data.op, data.imm.clone(), &args);
        return Some(Args::new());
    }
    let wanted = b.ty(data.results[0]);
    if let (Op::ImageLoad, Some(position)) = (data.op, given.position(ImageOperands::OFFSET, args.len())) {
        let offset = args.remove(position);
        let offset = texel(b, offset, b.ty(args[1]));
        args[1] = b.op(Op::IAdd, &[args[1], offset]);
        return one(b.typed(data.op, Imm::Image(given - ImageOperands::OFFSET), &args, wanted));
    }
    let compares = given.contains(ImageOperands::COMPARE) && data.op != Op::ImageGather;
    let read = Type::Num(own, if compares { 1 } else { 4 });
    let read = (read != wanted).then(|| b.typed(data.op, data.imm.clone(), &args, read))?;
    let read = if compares { b.broadcast(read, wanted.width()) } else { read };
    one(texel(b, read, wanted))
}

/// A vector cut or filled with zeros to the width of `to`. A 64-bit channel is two words; others convert.
fn texel(b: &mut Builder, value: Value, to: Type) -> Value {
    let (Type::Num(from, width), Type::Num(wanted, wanted_width)) = (b.ty(value), to) else { return value };
    match (from.bits(), wanted.bits()) {
        (64, ..64) => {
            let words = b.bitcast(value, Type::Num(Scalar::I32, 2 * width));
            return texel(b, words, to);
        }
        (..64, 64) => {
            let words = texel(b, value, Type::Num(Scalar::I32, 2 * wanted_width));
            return b.bitcast(words, to);
        }
        _ => {}
    }
    let sized = if wanted_width <= width {
        b.swizzle(value, &Vec::from_iter(0..wanted_width))
    } else {
        let mut parts = members(b, value);
        parts.resize(wanted_width.into(), b.func.splat(from.into(), 0));
        b.construct(to.with_scalar(from), &parts)
    };
    match (from.is_float(), wanted.is_float()) {
        _ if from.bits() == wanted.bits() => b.bitcast(sized, to),
        (true, true) => b.convert(Op::FConvert, sized, wanted),
        _ => {
            let bits = |scalar: Scalar| Scalar::int(scalar.bits()).unwrap_or(scalar);
            let integers = b.bitcast(sized, to.with_scalar(bits(from)));
            let resized = resize(b, integers, bits(wanted), Op::ZExt);
            b.bitcast(resized, to)
        }
    }
}
