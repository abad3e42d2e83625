//! The table of the methods of built-in objects, grouped by the objects that have them. On a cube, a row loses its
//! `offset`. A last `&uint` is the status of the access.

use wavecheck_ir::{AtomicOp as A, Op, RayValue as V, ShaderFlags, Shape};

use super::Action::{self, *};
use super::Class::{Any, Int, Only};
use super::Rank::{Free, Single};
use super::RayAction::{Candidate, Committed, QueryTrace};
use super::functions::{OPAQUE, op};
use super::{Owner, Row};
use crate::types::Scalar::{F32, U32, U64};
use crate::types::{ObjectKind, Role};

const fn row(names: &'static str, signature: &'static str, action: Action) -> Row {
    (names, Any, Free, signature, action)
}

/// An image whose texels the shader picks, as it cannot in a subpass input.
fn is_texture(kind: ObjectKind) -> bool {
    kind.shape.is_image() && !kind.shape.is_subpass()
}

fn is_multisampled(kind: ObjectKind) -> bool {
    is_texture(kind) && kind.shape.is_multisampled()
}

fn has_mips(kind: ObjectKind) -> bool {
    is_texture(kind) && kind.shape != Shape::TypedBuffer && !kind.is_writable() && !kind.shape.is_multisampled()
}

fn has_dimensions(kind: ObjectKind) -> bool {
    is_texture(kind) || matches!(kind.role, Role::Feedback(_)) || matches!(kind.shape, Shape::Structured | Shape::Raw)
}

fn can_gather(kind: ObjectKind) -> bool {
    has_mips(kind) && (kind.shape.dimensions() == 2 || kind.shape.is_cube())
}

const FEEDBACK: Action = Opaque(ShaderFlags::SAMPLER_FEEDBACK);
const IMPLICIT_FEEDBACK: Action = Opaque(ShaderFlags::SAMPLER_FEEDBACK.union(ShaderFlags::USES_DERIVATIVES));

const GATHER: &str = "sampler float# ? offset &uint -> e4";
const GATHER_COMPARE: &str = "sampler float# compare ? offset &uint -> e4";
const GATHER_FOUR: &str = "sampler float# offset offset offset offset ? &uint -> e4";
const GATHER_COMPARE_FOUR: &str = "sampler float# compare offset offset offset offset ? &uint -> e4";

#[rustfmt::skip]
pub(super) const METHODS: &[(Owner, &[Row])] = &[
    (has_dimensions, &[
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
    (is_multisampled, &[row("GetSamplePosition", "int -> float2", OPAQUE)]),
    (|kind| is_multisampled(kind) && !kind.is_writable(), &[
        row("Load", "int# sample ? offset &uint -> E", Load),
    ]),
    (|kind| is_multisampled(kind) && kind.is_writable(), &[row("Load", "int# sample ? &uint -> E", Load)]),
    (|kind| is_texture(kind) && !has_mips(kind) && !kind.shape.is_multisampled(), &[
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
    (|kind| kind.shape == Shape::Subpass, &[row("SubpassLoad", "-> E", SubpassLoad)]),
    (|kind| kind.shape == Shape::SubpassMs, &[row("SubpassLoad", "int -> E", SubpassLoad)]),
    (|kind| matches!(kind.role, Role::Stream(_)), &[
        row("Append", "E", Stream(Op::EmitVertex)),
        row("RestartStrip", "", Stream(Op::EndPrimitive)),
    ]),
    (|kind| matches!(kind.role, Role::RayQuery(_)), &[
        row("TraceRayInline", "scene uint uint ray", Ray(QueryTrace)),
        row("Proceed", "-> bool", op(Op::QueryProceed)),
        row("Abort", "", Effect(Op::QueryAbort)),
        row("CommitNonOpaqueTriangleHit", "", Effect(Op::QueryCommitTriangle)),
        row("CommitProceduralPrimitiveHit", "float", Effect(Op::QueryCommitBox)),
        row("RayFlags", "-> uint", Ray(Committed(V::Flags))),
        row("RayTMin", "-> float", Ray(Committed(V::TMin))),
        row("WorldRayOrigin", "-> float3", Ray(Committed(V::WorldOrigin))),
        row("WorldRayDirection", "-> float3", Ray(Committed(V::WorldDirection))),
        row("CandidateType", "-> uint", Ray(Candidate(V::Status))),
        row("CandidateTriangleRayT", "-> float", Ray(Candidate(V::T))),
        row("CandidateProceduralPrimitiveNonOpaque", "-> bool", Ray(Candidate(V::IsNonOpaque))),
        row("CandidateInstanceIndex", "-> uint", Ray(Candidate(V::InstanceIndex))),
        row("CandidateInstanceID", "-> uint", Ray(Candidate(V::InstanceId))),
        row("CandidateInstanceContributionToHitGroupIndex", "-> uint", Ray(Candidate(V::Contribution))),
        row("CandidateGeometryIndex", "-> uint", Ray(Candidate(V::GeometryIndex))),
        row("CandidatePrimitiveIndex", "-> uint", Ray(Candidate(V::PrimitiveIndex))),
        row("CandidateObjectRayOrigin", "-> float3", Ray(Candidate(V::ObjectOrigin))),
        row("CandidateObjectRayDirection", "-> float3", Ray(Candidate(V::ObjectDirection))),
        row("CandidateObjectToWorld3x4", "-> float3x4", Ray(Candidate(V::ObjectToWorld))),
        row("CandidateObjectToWorld4x3", "-> float4x3", Ray(Candidate(V::ObjectToWorld))),
        row("CandidateWorldToObject3x4", "-> float3x4", Ray(Candidate(V::WorldToObject))),
        row("CandidateWorldToObject4x3", "-> float4x3", Ray(Candidate(V::WorldToObject))),
        row("CandidateTriangleBarycentrics", "-> float2", Ray(Candidate(V::Barycentrics))),
        row("CandidateTriangleFrontFace", "-> bool", Ray(Candidate(V::IsFrontFace))),
        row("CommittedStatus", "-> uint", Ray(Committed(V::Status))),
        row("CommittedRayT", "-> float", Ray(Committed(V::T))),
        row("CommittedInstanceIndex", "-> uint", Ray(Committed(V::InstanceIndex))),
        row("CommittedInstanceID", "-> uint", Ray(Committed(V::InstanceId))),
        row("CommittedInstanceContributionToHitGroupIndex", "-> uint", Ray(Committed(V::Contribution))),
        row("CommittedGeometryIndex", "-> uint", Ray(Committed(V::GeometryIndex))),
        row("CommittedPrimitiveIndex", "-> uint", Ray(Committed(V::PrimitiveIndex))),
        row("CommittedObjectRayOrigin", "-> float3", Ray(Committed(V::ObjectOrigin))),
        row("CommittedObjectRayDirection", "-> float3", Ray(Committed(V::ObjectDirection))),
        row("CommittedObjectToWorld3x4", "-> float3x4", Ray(Committed(V::ObjectToWorld))),
        row("CommittedObjectToWorld4x3", "-> float4x3", Ray(Committed(V::ObjectToWorld))),
        row("CommittedWorldToObject3x4", "-> float3x4", Ray(Committed(V::WorldToObject))),
        row("CommittedWorldToObject4x3", "-> float4x3", Ray(Committed(V::WorldToObject))),
        row("CommittedTriangleBarycentrics", "-> float2", Ray(Committed(V::Barycentrics))),
        row("CommittedTriangleFrontFace", "-> bool", Ray(Committed(V::IsFrontFace))),
        row("CandidateClusterID CommittedClusterID CandidateTriangleObjectPositions CommittedTriangleObjectPositions",
            "", Refused("shader model 6.10")),
    ]),
];
