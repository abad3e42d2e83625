//! The table of the methods of built-in objects, grouped by the objects that have them. On a cube, a row loses its
//! `offset`. A last `&uint` is the status of the access.

use wavecheck_ir::{AtomicOp as A, Op, ShaderFlags, Shape};

use super::Action::{self, *};
use super::Class::{Any, Int, Only};
use super::Rank::{Free, Single};
use super::functions::{OPAQUE, op};
use super::{Owner, Row};
use crate::types::Scalar::{F32, U32, U64};
use crate::types::{ObjectKind, Role};

const fn row(names: &'static str, signature: &'static str, action: Action) -> Row {
    (names, Any, Free, signature, action)
}

fn has_mips(kind: ObjectKind) -> bool {
    kind.shape.is_image() && kind.shape != Shape::TypedBuffer && !kind.is_writable() && !kind.shape.is_multisampled()
}

fn can_gather(kind: ObjectKind) -> bool {
    has_mips(kind) && (kind.shape.dimensions() == 2 || kind.shape.is_cube())
}

const FEEDBACK: Action = Opaque(ShaderFlags::SAMPLER_FEEDBACK);
const IMPLICIT_FEEDBACK: Action = Opaque(ShaderFlags::SAMPLER_FEEDBACK.union(ShaderFlags::USES_DERIVATIVES));
const RAY_QUERY: Action = Opaque(ShaderFlags::RAYTRACING_1_1);
const GATHER: &str = "sampler float# ? offset &uint -> e4";
const GATHER_COMPARE: &str = "sampler float# compare ? offset &uint -> e4";
const GATHER_FOUR: &str = "sampler float# offset offset offset offset ? &uint -> e4";
const GATHER_COMPARE_FOUR: &str = "sampler float# compare offset offset offset offset ? &uint -> e4";

#[rustfmt::skip]
pub(super) const METHODS: &[(Owner, &[Row])] = &[
    (|kind| kind.addressed_as().is_image() || matches!(kind.shape, Shape::Structured | Shape::Raw), &[
        // The checker works out what the arguments are.
        row("GetDimensions", "", Dimensions),
    ]),
    (has_mips, &[
        row("Sample", "sampler float# ? offset clamp &uint -> E", Sample),
        row("SampleBias", "sampler float# bias ? offset clamp &uint -> E", Sample),
        row("SampleLevel", "sampler float# lod ? offset &uint -> E", Sample),
        row("SampleGrad", "sampler float# grad grad ? offset clamp &uint -> E", Sample),
        row("SampleCmp", "sampler float# compare ? offset clamp &uint -> float", Sample),
        row("SampleCmpBias", "sampler float# compare bias ? offset clamp &uint -> float", Sample),
        row("SampleCmpLevel", "sampler float# compare lod ? offset &uint -> float", Sample),
        row("SampleCmpLevelZero", "sampler float# compare ? offset &uint -> float", SampleLevelZero),
        row("SampleCmpGrad", "sampler float# compare grad grad ? offset clamp &uint -> float", Sample),
        row("CalculateLevelOfDetail", "sampler float% -> float", LevelOfDetail(0)),
        row("CalculateLevelOfDetailUnclamped", "sampler float% -> float", LevelOfDetail(1)),
    ]),
    (can_gather, &[
        row("Gather GatherRed", GATHER, Gather(0)),
        row("GatherGreen", GATHER, Gather(1)),
        row("GatherBlue", GATHER, Gather(2)),
        row("GatherAlpha", GATHER, Gather(3)),
        row("GatherCmp GatherCmpRed", GATHER_COMPARE, Gather(0)),
        row("GatherCmpGreen", GATHER_COMPARE, Gather(1)),
        row("GatherCmpBlue", GATHER_COMPARE, Gather(2)),
        row("GatherCmpAlpha", GATHER_COMPARE, Gather(3)),
    ]),
    (|kind| can_gather(kind) && !kind.shape.is_cube(), &[
        row("GatherRed", GATHER_FOUR, Gather(0)),
        row("GatherGreen", GATHER_FOUR, Gather(1)),
        row("GatherBlue", GATHER_FOUR, Gather(2)),
        row("GatherAlpha", GATHER_FOUR, Gather(3)),
        row("GatherCmpRed", GATHER_COMPARE_FOUR, Gather(0)),
        row("GatherCmpGreen", GATHER_COMPARE_FOUR, Gather(1)),
        row("GatherCmpBlue", GATHER_COMPARE_FOUR, Gather(2)),
        row("GatherCmpAlpha", GATHER_COMPARE_FOUR, Gather(3)),
        row("GatherRaw", GATHER, Opaque(ShaderFlags::ADVANCED_TEXTURE_OPS)),
    ]),
    (|kind| has_mips(kind) && !kind.shape.is_cube(), &[row("Load", "int#+ ? offset &uint -> E", Load)]),
    (|kind| kind.shape.is_multisampled(), &[row("GetSamplePosition", "int -> float2", OPAQUE)]),
    (|kind| kind.shape.is_multisampled() && !kind.is_writable(), &[
        row("Load", "int# sample ? offset &uint -> E", Load),
    ]),
    (|kind| kind.shape.is_multisampled() && kind.is_writable(), &[row("Load", "int# sample ? &uint -> E", Load)]),
    (|kind| kind.shape.is_image() && !has_mips(kind) && !kind.shape.is_multisampled(), &[
        row("Load", "int# ? &uint -> E", Load),
    ]),
    (|kind| kind.shape == Shape::Structured && kind.role == Role::Plain, &[row("Load", "uint ? &uint -> E", Load)]),
    (|kind| kind.shape == Shape::Structured && kind.is_writable(), &[
        row("IncrementCounter", "-> uint", op(Op::CounterIncrement)),
        row("DecrementCounter", "-> uint", op(Op::CounterDecrement)),
    ]),
    (|kind| kind.role == Role::Append, &[row("Append", "E", Append)]),
    (|kind| kind.role == Role::Consume, &[row("Consume", "-> E", Consume)]),
    // For a raw buffer, `E` is the template argument: by default `uint`, or the type of the value stored.
    (|kind| kind.shape == Shape::Raw, &[
        row("Load", "uint ? &uint -> E", Load),
        row("Load2", "uint ? &uint -> uint2", Load),
        row("Load3", "uint ? &uint -> uint3", Load),
        row("Load4", "uint ? &uint -> uint4", Load),
    ]),
    (|kind| kind.shape == Shape::Raw && kind.is_writable(), &[
        row("Store", "uint E", Store),
        row("Store2", "uint uint2", Store),
        row("Store3", "uint uint3", Store),
        row("Store4", "uint uint4", Store),
        ("InterlockedAdd", Only(U32), Single, "uint T ? &T", Atomic([A::Add; 2])),
        ("InterlockedAnd", Only(U32), Single, "uint T ? &T", Atomic([A::And; 2])),
        ("InterlockedOr", Only(U32), Single, "uint T ? &T", Atomic([A::Or; 2])),
        ("InterlockedXor", Only(U32), Single, "uint T ? &T", Atomic([A::Xor; 2])),
        ("InterlockedMin", Int(32), Single, "uint T ? &T", Atomic([A::SMin, A::UMin])),
        ("InterlockedMax", Int(32), Single, "uint T ? &T", Atomic([A::SMax, A::UMax])),
        ("InterlockedExchange", Only(U32), Single, "uint T &T", Atomic([A::Exchange; 2])),
        ("InterlockedCompareStore", Only(U32), Single, "uint T T", CompareExchange),
        ("InterlockedCompareExchange", Only(U32), Single, "uint T T &T", CompareExchange),
        ("InterlockedAdd64", Only(U64), Single, "uint T ? &T", Atomic([A::Add; 2])),
        ("InterlockedAnd64", Only(U64), Single, "uint T ? &T", Atomic([A::And; 2])),
        ("InterlockedOr64", Only(U64), Single, "uint T ? &T", Atomic([A::Or; 2])),
        ("InterlockedXor64", Only(U64), Single, "uint T ? &T", Atomic([A::Xor; 2])),
        ("InterlockedMin64", Int(64), Single, "uint T ? &T", Atomic([A::SMin, A::UMin])),
        ("InterlockedMax64", Int(64), Single, "uint T ? &T", Atomic([A::SMax, A::UMax])),
        ("InterlockedExchange64", Int(64), Single, "uint T &T", Atomic([A::Exchange; 2])),
        ("InterlockedCompareStore64", Only(U64), Single, "uint T T", CompareExchange),
        ("InterlockedCompareExchange64", Only(U64), Single, "uint T T &T", CompareExchange),
        ("InterlockedExchangeFloat", Only(F32), Single, "uint T &T", Atomic([A::Exchange; 2])),
        ("InterlockedCompareStoreFloatBitwise", Only(F32), Single, "uint T T", CompareExchange),
        ("InterlockedCompareExchangeFloatBitwise", Only(F32), Single, "uint T T &T", CompareExchange),
    ]),
    (|kind| matches!(kind.role, Role::Feedback(_)), &[
        row("WriteSamplerFeedback", "any sampler float# ? clamp", IMPLICIT_FEEDBACK),
        row("WriteSamplerFeedbackBias", "any sampler float# bias ? clamp", IMPLICIT_FEEDBACK),
        row("WriteSamplerFeedbackGrad", "any sampler float# grad grad ? clamp", FEEDBACK),
        row("WriteSamplerFeedbackLevel", "any sampler float# lod", FEEDBACK),
    ]),
    (|kind| kind.role == Role::RayQuery, &[
        row("TraceRayInline", "any uint uint any", RAY_QUERY),
        row("Abort CommitNonOpaqueTriangleHit", "", RAY_QUERY),
        row("CommitProceduralPrimitiveHit", "float", RAY_QUERY),
        row("Proceed CandidateProceduralPrimitiveNonOpaque CandidateTriangleFrontFace CommittedTriangleFrontFace",
            "-> bool", RAY_QUERY),
        row("CommittedStatus CandidateType RayFlags CandidateInstanceIndex CandidateInstanceID CandidateGeometryIndex \
             CandidatePrimitiveIndex CommittedInstanceIndex CommittedInstanceID CommittedGeometryIndex \
             CommittedPrimitiveIndex CandidateInstanceContributionToHitGroupIndex \
             CommittedInstanceContributionToHitGroupIndex", "-> uint", RAY_QUERY),
        row("RayTMin CandidateTriangleRayT CommittedRayT", "-> float", RAY_QUERY),
        row("CandidateTriangleBarycentrics CommittedTriangleBarycentrics", "-> float2", RAY_QUERY),
        row("WorldRayOrigin WorldRayDirection CandidateObjectRayOrigin CandidateObjectRayDirection \
             CommittedObjectRayOrigin CommittedObjectRayDirection", "-> float3", RAY_QUERY),
        row("CandidateObjectToWorld3x4 CandidateWorldToObject3x4 CommittedObjectToWorld3x4 CommittedWorldToObject3x4",
            "-> float3x4", RAY_QUERY),
        row("CandidateObjectToWorld4x3 CandidateWorldToObject4x3 CommittedObjectToWorld4x3 CommittedWorldToObject4x3",
            "-> float4x3", RAY_QUERY),
    ]),
];
