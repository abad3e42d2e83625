//! The table of intrinsic functions. Of two rows that fit a call equally well, the first is taken.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, PI};

use wavecheck_ir::{AtomicOp as A, BarrierMode as B, Op, Reduction as R, ShaderFlags};

use super::Action::{self, *};
use super::Class::{self, Any, AnyFloat, AnyInt, Bits, FloatLike, Int, Numeric, Only};
use super::Rank::{Free, Matrix, Single, Vector, Width};
use super::{Row, formula as f};
use crate::types::Scalar::{Bool, F16, F32, F64, U32};

pub(super) const fn op(op: Op) -> Action {
    Ops([op; 3])
}

const fn wave(op: Op, reduction: R) -> Action {
    Wave(op, [reduction; 3])
}

const SUM: [R; 3] = [R::FAdd, R::IAdd, R::IAdd];
const PRODUCT: [R; 3] = [R::FMul, R::IMul, R::IMul];
const ALL_MEMORY: B = B::DEVICE_FENCE.union(B::SHARED_FENCE);
pub(super) const OPAQUE: Action = Opaque(ShaderFlags::empty());

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Row] = &[
    ("abs", Numeric, Free, "T -> T", Each(f::abs)),
    ("min", Numeric, Free, "T T -> T", Ops([Op::FMin, Op::SMin, Op::UMin])),
    ("max", Numeric, Free, "T T -> T", Ops([Op::FMax, Op::SMax, Op::UMax])),
    ("clamp", Numeric, Free, "T T T -> T", Each(f::clamp)),
    ("mad", Numeric, Free, "T T T -> T", Each(|m, x| m.mad(x[0], x[1], x[2]))),
    ("fma", Only(F64), Free, "T T T -> T", op(Op::Fma)),
    ("sign", Numeric, Free, "T -> int*", Each(f::sign)),
    ("saturate", AnyFloat, Free, "T -> T", op(Op::Saturate)),
    ("rcp", AnyFloat, Free, "T -> T", Each(f::rcp)),
    ("floor", FloatLike, Free, "T -> T", op(Op::Floor)),
    ("ceil", FloatLike, Free, "T -> T", op(Op::Ceil)),
    ("trunc", FloatLike, Free, "T -> T", op(Op::FTrunc)),
    ("round", FloatLike, Free, "T -> T", op(Op::Round)),
    ("frac", FloatLike, Free, "T -> T", op(Op::Frac)),
    ("fmod", FloatLike, Free, "T T -> T", Each(f::fmod)),
    ("modf", FloatLike, Free, "T &T -> T", Split(f::modf)),
    ("frexp", Only(F32), Free, "T &T -> T", Split(f::frexp)),
    ("ldexp", FloatLike, Free, "T T -> T", Each(|m, x| { let power = m.op(Op::Exp2, &x[1..]); m.mul(power, x[0]) })),
    ("sqrt", FloatLike, Free, "T -> T", op(Op::Sqrt)),
    ("rsqrt", FloatLike, Free, "T -> T", op(Op::Rsqrt)),
    ("exp2", FloatLike, Free, "T -> T", op(Op::Exp2)),
    ("exp", FloatLike, Free, "T -> T", Each(|m, x| { let scaled = m.scale(x[0], LOG2_E); m.op(Op::Exp2, &[scaled]) })),
    ("log2", FloatLike, Free, "T -> T", op(Op::Log2)),
    ("log", FloatLike, Free, "T -> T", Each(|m, x| { let log = m.op(Op::Log2, x); m.scale(log, LN_2) })),
    ("log10", FloatLike, Free, "T -> T", Each(|m, x| { let log = m.op(Op::Log2, x); m.scale(log, LOG10_2) })),
    ("pow", FloatLike, Free, "T T -> T", Each(f::pow)),
    ("sin", FloatLike, Free, "T -> T", op(Op::Sin)),
    ("cos", FloatLike, Free, "T -> T", op(Op::Cos)),
    ("sincos", FloatLike, Free, "T &T &T", Split(|m, x| [m.op(Op::Sin, x), m.op(Op::Cos, x)])),
    ("tan", FloatLike, Free, "T -> T", op(Op::Tan)),
    ("asin", FloatLike, Free, "T -> T", op(Op::Asin)),
    ("acos", FloatLike, Free, "T -> T", op(Op::Acos)),
    ("atan", FloatLike, Free, "T -> T", op(Op::Atan)),
    ("atan2", FloatLike, Free, "T T -> T", Each(f::atan2)),
    ("sinh", FloatLike, Free, "T -> T", op(Op::Sinh)),
    ("cosh", FloatLike, Free, "T -> T", op(Op::Cosh)),
    ("tanh", FloatLike, Free, "T -> T", op(Op::Tanh)),
    ("degrees", FloatLike, Free, "T -> T", Each(|m, x| m.scale(x[0], 180.0 / PI))),
    ("radians", FloatLike, Free, "T -> T", Each(|m, x| m.scale(x[0], PI / 180.0))),
    ("lerp", FloatLike, Free, "T T T -> T", Each(f::lerp)),
    ("step", FloatLike, Free, "T T -> T", Each(f::step)),
    ("smoothstep", FloatLike, Free, "T T T -> T", Each(f::smoothstep)),
    ("isnan", FloatLike, Free, "T -> bool*", op(Op::IsNan)),
    ("isinf", FloatLike, Free, "T -> bool*", op(Op::IsInf)),
    ("isfinite", FloatLike, Free, "T -> bool*", op(Op::IsFinite)),
    ("isnormal", FloatLike, Free, "T -> bool*", op(Op::IsNormal)),

    ("dot", Numeric, Vector, "T T -> t", Whole(|m, x| m.dot(x[0], x[1]))),
    ("cross", FloatLike, Width(3), "T T -> T", Whole(f::cross)),
    ("length", FloatLike, Vector, "T -> t", Whole(f::length)),
    ("distance", FloatLike, Vector, "T T -> t", Whole(|m, x| { let step = m.sub(x[0], x[1]); f::length(m, &[step]) })),
    ("normalize", FloatLike, Vector, "T -> T", Whole(f::normalize)),
    ("reflect", FloatLike, Vector, "T T -> T", Whole(f::reflect)),
    ("refract", FloatLike, Vector, "T T t -> T", Whole(f::refract)),
    ("faceforward", FloatLike, Vector, "T T T -> T", Whole(f::faceforward)),
    ("lit", FloatLike, Single, "T T T -> t4", Whole(f::lit)),
    ("dst", Numeric, Width(4), "T T -> T", Whole(f::dst)),
    // The checker works out the shapes of these two.
    ("mul", Numeric, Free, "t t -> t", Whole(f::mul)),
    ("transpose", Any, Matrix, "T -> T", Whole(|m, x| m.transpose(x[0]))),
    ("determinant", FloatLike, Matrix, "T -> t", Whole(f::determinant)),

    ("all", Only(Bool), Free, "T -> bool", Whole(|m, x| m.reduce(x[0], Op::All, Op::And))),
    ("any", Only(Bool), Free, "T -> bool", Whole(|m, x| m.reduce(x[0], Op::Any, Op::Or))),
    ("and", Only(Bool), Free, "T T -> T", op(Op::And)),
    ("or", Only(Bool), Free, "T T -> T", op(Op::Or)),
    ("select", Any, Free, "bool* T T -> T", op(Op::Select)),
    ("select", Any, Free, "bool any any -> any", Whole(|m, x| m.op(Op::Select, x))),

    ("countbits", AnyInt, Free, "T -> uint*", op(Op::CountBits)),
    ("reversebits", AnyInt, Free, "T -> T", op(Op::ReverseBits)),
    ("firstbitlow", AnyInt, Free, "T -> uint*", op(Op::FirstBitLow)),
    ("firstbithigh", AnyInt, Free, "T -> uint*", Ops([Op::FirstBitHigh, Op::FirstBitHighSigned, Op::FirstBitHigh])),
    ("asfloat", Bits(32), Free, "T -> float*", Each(f::reinterpret)),
    ("asint", Bits(32), Free, "T -> int*", Each(f::reinterpret)),
    ("asuint", Bits(32), Free, "T -> uint*", Each(f::reinterpret)),
    ("asfloat16", Bits(16), Free, "T -> float16_t*", Each(f::reinterpret)),
    ("asint16", Bits(16), Free, "T -> int16_t*", Each(f::reinterpret)),
    ("asuint16", Bits(16), Free, "T -> uint16_t*", Each(f::reinterpret)),
    ("asuint", Only(F64), Free, "T &uint* &uint*", Split(f::split_double)),
    ("asdouble", Only(U32), Free, "T T -> double*", Each(f::make_double)),
    ("f16tof32", Only(U32), Free, "T -> float*", op(Op::F16BitsToF32)),
    ("f32tof16", Only(F32), Free, "T -> uint*", op(Op::F32ToF16Bits)),
    ("D3DCOLORtoUBYTE4", Any, Free, "float4 -> int4", Whole(f::color_to_bytes)),
    ("AddUint64", Only(U32), Vector, "T T -> T", Whole(f::add_uint64)),
    ("msad4", Any, Free, "uint uint2 uint4 -> uint4", Whole(f::msad4)),
    ("dot4add_u8packed", Any, Free, "uint uint uint -> uint", Whole(|m, x| f::dot4add(m, x, Op::LShr))),
    ("dot4add_i8packed", Any, Free, "uint uint int -> int", Whole(|m, x| f::dot4add(m, x, Op::AShr))),
    ("dot2add", Only(F16), Width(2), "T T float -> float", Whole(f::dot2add)),
    ("unpack_u8u32", Any, Free, "uint -> uint4", Whole(|m, x| f::unpack(m, x[0], Op::LShr))),
    ("unpack_s8s32", Any, Free, "uint -> int4", Whole(|m, x| f::unpack(m, x[0], Op::AShr))),
    ("unpack_u8u16", Any, Free, "uint -> uint16_t4", Whole(|m, x| f::unpack(m, x[0], Op::LShr))),
    ("unpack_s8s16", Any, Free, "uint -> int16_t4", Whole(|m, x| f::unpack(m, x[0], Op::AShr))),
    ("pack_u8", Int(32), Width(4), "T -> uint8_t4_packed", Whole(|m, x| f::pack(m, x[0]))),
    ("pack_s8", Int(32), Width(4), "T -> int8_t4_packed", Whole(|m, x| f::pack(m, x[0]))),
    ("pack_clamp_u8", Any, Free, "int4 -> uint8_t4_packed", Whole(|m, x| f::pack_clamped(m, x[0], 0))),
    ("pack_clamp_s8", Any, Free, "int4 -> int8_t4_packed", Whole(|m, x| f::pack_clamped(m, x[0], -128))),

    ("InterlockedAdd", Class::Atomic, Single, "@T T ? &T", Atomic([A::Add; 2])),
    ("InterlockedAnd", Class::Atomic, Single, "@T T ? &T", Atomic([A::And; 2])),
    ("InterlockedOr", Class::Atomic, Single, "@T T ? &T", Atomic([A::Or; 2])),
    ("InterlockedXor", Class::Atomic, Single, "@T T ? &T", Atomic([A::Xor; 2])),
    ("InterlockedMin", Class::Atomic, Single, "@T T ? &T", Atomic([A::SMin, A::UMin])),
    ("InterlockedMax", Class::Atomic, Single, "@T T ? &T", Atomic([A::SMax, A::UMax])),
    ("InterlockedExchange", Class::Atomic, Single, "@T T &T", Atomic([A::Exchange; 2])),
    ("InterlockedExchange", Only(F32), Single, "@T T &T", Atomic([A::Exchange; 2])),
    ("InterlockedCompareStore", Class::Atomic, Single, "@T T T", CompareExchange),
    ("InterlockedCompareExchange", Class::Atomic, Single, "@T T T &T", CompareExchange),
    ("InterlockedCompareStoreFloatBitwise", Only(F32), Single, "@T T T", CompareExchange),
    ("InterlockedCompareExchangeFloatBitwise", Only(F32), Single, "@T T T &T", CompareExchange),
    ("GroupMemoryBarrier", Any, Free, "", Barrier(B::SHARED_FENCE)),
    ("GroupMemoryBarrierWithGroupSync", Any, Free, "", Barrier(B::SHARED_FENCE.union(B::SYNC))),
    ("DeviceMemoryBarrier", Any, Free, "", Barrier(B::DEVICE_FENCE)),
    ("DeviceMemoryBarrierWithGroupSync", Any, Free, "", Barrier(B::DEVICE_FENCE.union(B::SYNC))),
    ("AllMemoryBarrier", Any, Free, "", Barrier(ALL_MEMORY)),
    ("AllMemoryBarrierWithGroupSync", Any, Free, "", Barrier(ALL_MEMORY.union(B::SYNC))),
    ("Barrier", Any, Free, "uint uint", FlaggedBarrier),
    ("Barrier", Any, Free, "any uint", FlaggedBarrier),

    ("WaveIsFirstLane", Any, Free, "-> bool", op(Op::WaveIsFirst)),
    ("WaveGetLaneIndex", Any, Free, "-> uint", op(Op::LaneIndex)),
    ("WaveGetLaneCount", Any, Free, "-> uint", op(Op::LaneCount)),
    ("IsHelperLane", Any, Free, "-> bool", op(Op::IsHelper)),
    ("WaveActiveBallot", Any, Free, "bool -> uint4", op(Op::WaveBallot)),
    ("WaveActiveAnyTrue", Any, Free, "bool -> bool", wave(Op::WaveReduce, R::Or)),
    ("WaveActiveAllTrue", Any, Free, "bool -> bool", wave(Op::WaveReduce, R::And)),
    ("WaveActiveAllEqual", Any, Free, "T -> bool*", op(Op::WaveAllEqual)),
    ("WaveReadLaneFirst", Any, Free, "T -> T", op(Op::WaveReadFirst)),
    ("WaveReadLaneAt", Any, Free, "T uint -> T", op(Op::WaveReadLane)),
    ("WaveMatch", Numeric, Free, "T -> uint4", Whole(f::wave_match)),
    ("WaveActiveCountBits", Any, Free, "bool -> uint", Whole(|m, x| f::count_lanes(m, x, Op::WaveReduce))),
    ("WaveActiveSum", Numeric, Free, "T -> T", Wave(Op::WaveReduce, SUM)),
    ("WaveActiveProduct", Numeric, Free, "T -> T", Wave(Op::WaveReduce, PRODUCT)),
    ("WaveActiveMin", Numeric, Free, "T -> T", Wave(Op::WaveReduce, [R::FMin, R::SMin, R::UMin])),
    ("WaveActiveMax", Numeric, Free, "T -> T", Wave(Op::WaveReduce, [R::FMax, R::SMax, R::UMax])),
    ("WaveActiveBitAnd", Class::Unsigned, Free, "T -> T", wave(Op::WaveReduce, R::And)),
    ("WaveActiveBitOr", Class::Unsigned, Free, "T -> T", wave(Op::WaveReduce, R::Or)),
    ("WaveActiveBitXor", Class::Unsigned, Free, "T -> T", wave(Op::WaveReduce, R::Xor)),
    ("WavePrefixCountBits", Any, Free, "bool -> uint", Whole(|m, x| f::count_lanes(m, x, Op::WavePrefix))),
    ("WavePrefixSum", Numeric, Free, "T -> T", Wave(Op::WavePrefix, SUM)),
    ("WavePrefixProduct", Numeric, Free, "T -> T", Wave(Op::WavePrefix, PRODUCT)),
    ("WaveMultiPrefixCountBits", Any, Free, "bool uint4 -> uint",
        Whole(|m, x| f::count_lanes(m, x, Op::WaveMultiPrefix))),
    ("WaveMultiPrefixSum", Numeric, Free, "T uint4 -> T", Wave(Op::WaveMultiPrefix, SUM)),
    ("WaveMultiPrefixProduct", Numeric, Free, "T uint4 -> T", Wave(Op::WaveMultiPrefix, PRODUCT)),
    ("WaveMultiPrefixBitAnd", AnyInt, Free, "T uint4 -> T", wave(Op::WaveMultiPrefix, R::And)),
    ("WaveMultiPrefixBitOr", AnyInt, Free, "T uint4 -> T", wave(Op::WaveMultiPrefix, R::Or)),
    ("WaveMultiPrefixBitXor", AnyInt, Free, "T uint4 -> T", wave(Op::WaveMultiPrefix, R::Xor)),
    ("QuadReadLaneAt", Numeric, Free, "T uint -> T", op(Op::QuadReadLane)),
    ("QuadReadAcrossX", Numeric, Free, "T -> T", Each(|m, x| f::quad_swap(m, x, 1))),
    ("QuadReadAcrossY", Numeric, Free, "T -> T", Each(|m, x| f::quad_swap(m, x, 2))),
    ("QuadReadAcrossDiagonal", Numeric, Free, "T -> T", Each(|m, x| f::quad_swap(m, x, 3))),
    ("QuadAny", Any, Free, "bool -> bool", wave(Op::QuadReduce, R::Or)),
    ("QuadAll", Any, Free, "bool -> bool", wave(Op::QuadReduce, R::And)),

    ("ddx ddx_coarse", FloatLike, Free, "T -> T", op(Op::DdxCoarse)),
    ("ddy ddy_coarse", FloatLike, Free, "T -> T", op(Op::DdyCoarse)),
    ("ddx_fine", FloatLike, Free, "T -> T", op(Op::DdxFine)),
    ("ddy_fine", FloatLike, Free, "T -> T", op(Op::DdyFine)),
    ("fwidth", FloatLike, Free, "T -> T", Each(f::fwidth)),
    ("clip", Only(F32), Free, "T", Clip),
    // The model shades one sample, at the centre of a pixel that is covered whole.
    ("EvaluateAttributeCentroid", Numeric, Free, "T -> T", Whole(|_, x| x[0])),
    ("EvaluateAttributeAtSample", Numeric, Free, "T uint -> T", Whole(|_, x| x[0])),
    ("EvaluateAttributeSnapped", Numeric, Free, "T int2 -> T", OPAQUE),
    ("GetAttributeAtVertex", Numeric, Free, "T uint -> T", AttributeAtVertex),
    ("GetRenderTargetSampleCount", Any, Free, "-> uint", OPAQUE),
    ("GetRenderTargetSamplePosition", Any, Free, "int -> float2", OPAQUE),
    ("CheckAccessFullyMapped", Any, Free, "uint -> bool", Whole(|m, x| m.with(Op::INe, x[0], 0.0))),
    ("NonUniformResourceIndex", Any, Free, "T -> T", NonUniform),
    ("SetMeshOutputCounts", Any, Free, "uint uint", Effect(Op::SetMeshOutputCounts)),
    ("DispatchMesh", Any, Free, "uint uint uint @any", Effect(Op::DispatchMesh)),
    ("printf", Any, Free, "any ? any any any any any any any any any any any any any any any any", Nothing),
    ("source_mark DebugBreak", Any, Free, "", Nothing),
    ("abort", Any, Free, "", OPAQUE),

    ("TraceRay ReportHit CallShader IgnoreHit AcceptHitAndEndSearch DispatchRaysIndex DispatchRaysDimensions \
      WorldRayOrigin WorldRayDirection ObjectRayOrigin ObjectRayDirection RayTMin RayTCurrent PrimitiveIndex \
      InstanceID InstanceIndex GeometryIndex HitKind RayFlags ObjectToWorld WorldToObject ObjectToWorld3x4 \
      WorldToObject3x4 ObjectToWorld4x3 WorldToObject4x3 ClusterID TriangleObjectPositions",
        Any, Free, "", Refused("ray tracing")),
    ("Process2DQuadTessFactorsAvg Process2DQuadTessFactorsMax Process2DQuadTessFactorsMin ProcessIsolineTessFactors \
      ProcessQuadTessFactorsAvg ProcessQuadTessFactorsMax ProcessQuadTessFactorsMin ProcessTriTessFactorsAvg \
      ProcessTriTessFactorsMax ProcessTriTessFactorsMin",
        Any, Free, "", Refused("hull shaders")),
    ("GetRemainingRecursionLevels", Any, Free, "", Refused("work graphs")),
    ("GetGroupWaveIndex GetGroupWaveCount", Any, Free, "", Refused("shader model 6.10")),
    ("tex1D tex1Dbias tex1Dgrad tex1Dlod tex1Dproj tex2D tex2Dbias tex2Dgrad tex2Dlod tex2Dproj tex3D tex3Dbias \
      tex3Dgrad tex3Dlod tex3Dproj texCUBE texCUBEbias texCUBEgrad texCUBElod texCUBEproj",
        Any, Free, "", Refused("Direct3D 9 samplers")),
];
