//! The type rules of the ops that do not refer to anything outside the instruction.

use smallvec::{SmallVec, smallvec};

use crate::{
    Aggregate, AtomicOp, Function, HandleType, ImageOperands, Imm, InstData, MapResult, Op, Pointer, Scalar, Shape,
    Signature, Space, Type, Types,
};

pub(crate) type TypeList = SmallVec<[Type; 4]>;

/// The result types that an instruction must have, or `None` if its operands do not fit its op.
///
/// Where the op leaves the result's type to the instruction, `chosen` is that type.
pub(crate) fn result_types(
    types: &mut Types,
    function: &Function,
    data: &InstData,
    chosen: Option<Type>,
) -> Option<TypeList> {
    let mut args = TypeList::new();
    data.args.iter().for_each(|&arg| args.push(function.ty(arg)));
    match data.op.info().signature {
        Signature::Map(..) => one(map_result(function, data, chosen)?),
        _ if !reduces(data, args.first()) => None,
        Signature::MapWith(class, rest) => {
            require(class.admits(args.first()?.scalar()?) && args[1..] == *rest)?;
            one(args[0])
        }
        Signature::Fixed(operands, results) => (*args == *operands).then(|| results.into()),
        Signature::Own => value_rule(types, data, &args, chosen)
            .or_else(|| memory_rule(types, function, data, &args, chosen))
            .or_else(|| resource_rule(types, data, &args, chosen))
            .or_else(|| ray_rule(types, data, &args)),
    }
}

/// The same for a component-wise op, which most are. `None` for any other.
#[inline]
pub(crate) fn map_result(function: &Function, data: &InstData, chosen: Option<Type>) -> Option<Type> {
    let Signature::Map(arity, class, result) = data.op.info().signature else { return None };
    let (&first, rest) = data.args.split_first()?;
    let first = function.ty(first);
    require(rest.len() + 1 == arity && rest.iter().all(|&arg| function.ty(arg) == first))?;
    require(class.admits(first.scalar()?) && reduces(data, Some(&first)))?;
    require(data.op != Op::QuadSwap || matches!(data.index(), Some(1..=3)))?;
    Some(match result {
        MapResult::Same => first,
        MapResult::Is(scalar) => first.with_scalar(scalar),
        MapResult::Chosen(class) => {
            let to = chosen?.scalar().filter(|&to| class.admits(to))?;
            require(converts(data.op, first.scalar()?, to))?;
            first.with_scalar(to)
        }
    })
}

/// Whether an instruction's reduction, if it has one, applies to its first operand.
#[inline]
fn reduces(data: &InstData, first: Option<&Type>) -> bool {
    let Imm::Reduction(reduction) = data.imm else { return true };
    first.and_then(|first| first.scalar()).is_some_and(|scalar| reduction.class().admits(scalar))
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn one(ty: Type) -> Option<TypeList> {
    Some(TypeList::from_buf_and_len([ty; 4], 1))
}

fn converts(op: Op, from: Scalar, to: Scalar) -> bool {
    match op {
        Op::Trunc => to.bits() < from.bits(),
        Op::ZExt | Op::SExt => to.bits() > from.bits(),
        _ => to != from,
    }
}

fn total_bits(ty: Type) -> Option<u32> {
    Some(ty.scalar().filter(|&scalar| scalar != Scalar::Bool)?.bits() * u32::from(ty.width()))
}

fn value_rule(types: &Types, data: &InstData, args: &[Type], chosen: Option<Type>) -> Option<TypeList> {
    let member = |composite| {
        let index = data.index()?;
        types.member(composite, index).filter(|_| Some(index) < types.member_count(composite))
    };
    match (data.op, args) {
        (Op::Copy, &[value]) => one(value),
        (Op::Dot, &[a @ Type::Num(scalar, 2..), b]) if a == b && scalar.is_float() => one(scalar.into()),
        (Op::Modf, &[x]) if x.is_float() => Some(smallvec![x, x]),
        (Op::Frexp, &[x]) if x.is_float() => Some(smallvec![x, x.with_scalar(Scalar::I32)]),
        (Op::Bitcast, &[from]) if total_bits(from)? == total_bits(chosen?)? => one(chosen?),
        (Op::Select, &[Type::Num(Scalar::Bool, width), a, b]) if a == b && (width == 1 || width == a.width()) => one(a),
        (Op::Construct, _) if constructs(types, args, chosen?) => one(chosen?),
        (Op::Extract, &[composite]) => one(member(composite)?),
        (Op::Insert, &[composite, value]) if member(composite)? == value => one(composite),
        (Op::ExtractDynamic, &[Type::Num(scalar, 2..), Type::I32]) => one(scalar.into()),
        (Op::InsertDynamic, &[vector @ Type::Num(scalar, 2..), value, Type::I32]) if value == scalar.into() => {
            one(vector)
        }
        (Op::Shuffle, &[Type::Num(scalar, first), Type::Num(other, second)]) if scalar == other => {
            let Imm::Components(components) = &data.imm else { return None };
            let width = u16::try_from(components.len()).ok().filter(|width| (2..=Type::MAX_WIDTH).contains(width))?;
            require(components.iter().all(|&component| component < first + second))?;
            one(Type::Num(scalar, width))
        }
        (Op::All | Op::Any, &[Type::Num(Scalar::Bool, 2..)]) => one(Type::BOOL),
        (Op::WaveMatch, &[Type::Num(..)]) => one(Type::Num(Scalar::I32, 4)),
        (Op::AmdWriteInvocation, &[a @ Type::Num(..), b, Type::I32]) if a == b => one(a),
        _ => None,
    }
}

fn constructs(types: &Types, parts: &[Type], whole: Type) -> bool {
    match types.as_aggregate(whole) {
        Some(Aggregate::Array(element, len)) => {
            parts.len() == *len as usize && parts.iter().all(|part| part == element)
        }
        Some(Aggregate::Struct(members)) => parts == &**members,
        None => {
            let width: usize = parts.iter().map(|part| usize::from(part.width())).sum();
            whole.is_vector()
                && width == whole.width().into()
                && parts.iter().all(|part| part.scalar() == whole.scalar())
        }
    }
}

fn memory_rule(
    types: &mut Types,
    function: &Function,
    data: &InstData,
    args: &[Type],
    chosen: Option<Type>,
) -> Option<TypeList> {
    let readable =
        |ty| types.as_pointer(ty).filter(|pointer| pointer.space != Space::Texel).map(|pointer| pointer.pointee);
    let writable = |ty| {
        let space = types.as_pointer(ty)?.space;
        readable(ty).filter(|_| !matches!(space, Space::Input | Space::Payload))
    };
    let atomic = |ty, floats: bool| {
        let Pointer { space, pointee, .. } = types.as_pointer(ty)?;
        require(matches!(space, Space::Shared | Space::Buffer | Space::Texel))?;
        (matches!(pointee, Type::I32 | Type::I64) || floats && matches!(pointee, Type::F32 | Type::F64))
            .then_some(pointee)
    };
    let chosen_space = chosen.and_then(|ty| types.as_pointer(ty)).map(|pointer| pointer.space);
    match (data.op, args) {
        (Op::Var, []) if chosen_space? == Space::Local => one(chosen?),
        (Op::GetMeshPayload, []) if chosen_space? == Space::Payload => one(chosen?),
        (Op::PointerCast, &[from]) if chosen_space? == types.as_pointer(from)?.space => one(chosen?),
        (Op::Access, &[pointer, Type::I32]) => {
            let is_struct = matches!(types.as_aggregate(readable(pointer)?), Some(Aggregate::Struct(_)));
            let index = if is_struct { function.as_bits(data.args[1])? as u32 } else { 0 };
            one(types.member_pointer(pointer, index)?)
        }
        (Op::Load, &[pointer]) => one(readable(pointer)?),
        (Op::Store, &[pointer, value]) if writable(pointer)? == value => Some(smallvec![]),
        (Op::CopyMemory, &[to, from]) if writable(to)? == readable(from)? => Some(smallvec![]),
        (Op::ModfStore, &[x, pointer]) if x.is_float() && writable(pointer)? == x => one(x),
        (Op::FrexpStore, &[x, pointer]) if x.is_float() && writable(pointer)? == x.with_scalar(Scalar::I32) => one(x),
        (Op::Atomic, &[pointer, value]) if atomic(pointer, true)? == value => {
            let Imm::Atomic(op) = data.imm else { return None };
            require(op == AtomicOp::Exchange || op.is_float() == value.is_float()).and(one(value))
        }
        (Op::CompareExchange, &[pointer, a, b]) if atomic(pointer, true)? == a && a == b => one(a),
        (Op::DispatchMesh, &[Type::I32, Type::I32, Type::I32, payload]) => readable(payload).map(|_| smallvec![]),
        _ => None,
    }
}

fn resource_rule(types: &Types, data: &InstData, args: &[Type], chosen: Option<Type>) -> Option<TypeList> {
    if matches!(data.op, Op::Handle | Op::HeapHandle) {
        return require(args == [Type::I32] && types.as_handle(chosen?).is_some()).and(one(chosen?));
    }
    let handle = types.as_handle(*args.first()?)?;
    let chosen_space = chosen.and_then(|ty| types.as_pointer(ty)).map(|pointer| pointer.space);
    match (data.op, &args[1..]) {
        (Op::BufferPtr, [Type::I32, Type::I32]) if handle.shape.is_buffer() && chosen_space? == Space::Buffer => {
            one(chosen?)
        }
        (Op::BufferSize, []) if handle.shape.is_buffer() => one(Type::I32),
        (Op::CounterIncrement | Op::CounterDecrement, []) if handle.is_writable() => one(Type::I32),
        _ if handle.shape.is_image() => image_rule(types, data, handle, &args[1..], chosen),
        _ => None,
    }
}

fn ray_rule(types: &mut Types, data: &InstData, args: &[Type]) -> Option<TypeList> {
    const INT: Type = Type::I32;
    const POINT: Type = Type::Num(Scalar::F32, 3);
    const RAY: [Type; 4] = [POINT, Type::F32, POINT, Type::F32];
    if let (Imm::Ray(value), [INT]) = (&data.imm, args) {
        return one(value.ty(types));
    }
    let is_scene = |ty| types.as_handle(ty).is_some_and(|handle| handle.shape == Shape::Scene);
    let is_data = |ty| {
        let mut has_only_numbers = true;
        types.for_each_leaf(ty, &mut |leaf| has_only_numbers &= leaf.scalar().is_some());
        has_only_numbers
    };
    match (data.op, args) {
        (Op::TraceRay, &[scene, INT, INT, INT, INT, INT, ref ray @ .., payload]) => {
            require(is_scene(scene) && ray == RAY && is_data(payload)).and(one(payload))
        }
        (Op::QueryTrace, &[INT, scene, INT, INT, ref ray @ ..]) if is_scene(scene) && ray == RAY => Some(smallvec![]),
        (Op::CallShader, &[INT, parameter]) if is_data(parameter) => one(parameter),
        (Op::ReportHit, &[Type::F32, INT, attributes]) if is_data(attributes) => one(Type::BOOL),
        _ => None,
    }
}

fn image_rule(
    types: &Types,
    data: &InstData,
    image: HandleType,
    args: &[Type],
    chosen: Option<Type>,
) -> Option<TypeList> {
    let shape = image.shape;
    let optional = if let Imm::Image(optional) = data.imm { optional } else { ImageOperands::empty() };
    let (fixed, given) = args.split_at(args.len().checked_sub(optional.count())?);
    require(*given == *optional_types(data.op, shape, optional)?)?;

    let (texel, place) = (Type::Num(Scalar::I32, shape.coordinates()), Type::Num(Scalar::F32, shape.coordinates()));
    let is_sampler = |ty| types.as_handle(ty).is_some_and(|sampler| sampler.shape.is_sampler());
    let channels = |ty: Type| matches!(ty, Type::Num(scalar, 1..=4) if scalar != Scalar::Bool && scalar != Scalar::I8);
    match (data.op, fixed) {
        (Op::ImageLoad, &[at]) if at == texel && channels(chosen?) => one(chosen?),
        (Op::ImageStore, &[at, value]) if at == texel && channels(value) && image.is_writable() => Some(smallvec![]),
        (Op::TexelPtr, &[at]) if at == texel && types.as_pointer(chosen?)?.space == Space::Texel => one(chosen?),
        (Op::ImageSample | Op::ImageSampleExplicit | Op::ImageGather, &[sampler, at]) => {
            require(is_sampler(sampler) && at == place && channels(chosen?))?;
            require(data.op != Op::ImageGather || chosen?.width() == 4).and(one(chosen?))
        }
        (Op::ImageLod, &[sampler, at]) if is_sampler(sampler) && at == Type::Num(Scalar::F32, shape.dimensions()) => {
            one(Type::Num(Scalar::F32, 2))
        }
        (Op::ImageSize, [Type::I32]) => one(Type::Num(Scalar::I32, shape.size_components())),
        (Op::ImageLevels | Op::ImageSamples, []) => one(Type::I32),
        _ => None,
    }
}

fn optional_types(op: Op, shape: Shape, optional: ImageOperands) -> Option<TypeList> {
    use ImageOperands as O;
    let allowed = match op {
        Op::ImageLoad => O::LOD | O::OFFSET | O::SAMPLE,
        Op::ImageStore => O::SAMPLE,
        Op::ImageSample => O::COMPARE | O::BIAS | O::OFFSET | O::MIN_LOD,
        Op::ImageSampleExplicit => O::COMPARE | O::LOD | O::GRAD | O::OFFSET | O::MIN_LOD,
        Op::ImageGather => O::COMPARE | O::OFFSET | O::CHANNEL,
        _ => O::empty(),
    };
    require(allowed.contains(optional))?;
    require(op != Op::ImageSampleExplicit || optional.contains(O::LOD) != optional.contains(O::GRAD))?;
    let mut list = TypeList::new();
    for operand in optional {
        match operand {
            O::GRAD => list.extend([Type::Num(Scalar::F32, shape.dimensions()); 2]),
            O::OFFSET => list.push(Type::Num(Scalar::I32, shape.dimensions())),
            O::SAMPLE | O::CHANNEL => list.push(Type::I32),
            O::LOD if op == Op::ImageLoad => list.push(Type::I32),
            _ => list.push(Type::F32),
        }
    }
    Some(list)
}
