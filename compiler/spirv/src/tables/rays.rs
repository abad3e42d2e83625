//! What ray queries and ray stages can ask. A transform is four columns in SPIR-V, and three rows in the IR.

use rspirv::spirv::{BuiltIn, Op as S};
use wavecheck_ir::{Op, RayValue};

/// The built-in inputs of a ray stage that are ops in the IR.
pub(crate) const LAUNCH_OPS: &[(BuiltIn, Op)] =
    &[(BuiltIn::LaunchIdKHR, Op::DispatchThreadId), (BuiltIn::LaunchSizeKHR, Op::GroupCount)];

pub(crate) const RAY_INPUTS: &[(BuiltIn, RayValue)] = &[
    (BuiltIn::IncomingRayFlagsKHR, RayValue::Flags),
    (BuiltIn::RayTminKHR, RayValue::TMin),
    (BuiltIn::RayTmaxKHR, RayValue::T),
    (BuiltIn::HitTNV, RayValue::T),
    (BuiltIn::WorldRayOriginKHR, RayValue::WorldOrigin),
    (BuiltIn::WorldRayDirectionKHR, RayValue::WorldDirection),
    (BuiltIn::InstanceId, RayValue::InstanceIndex),
    (BuiltIn::InstanceCustomIndexKHR, RayValue::InstanceId),
    (BuiltIn::RayGeometryIndexKHR, RayValue::GeometryIndex),
    (BuiltIn::PrimitiveId, RayValue::PrimitiveIndex),
    (BuiltIn::ObjectRayOriginKHR, RayValue::ObjectOrigin),
    (BuiltIn::ObjectRayDirectionKHR, RayValue::ObjectDirection),
    (BuiltIn::ObjectToWorldKHR, RayValue::ObjectToWorld),
    (BuiltIn::WorldToObjectKHR, RayValue::WorldToObject),
    (BuiltIn::HitKindKHR, RayValue::HitKind),
];

/// The ops on a query that have the same operands on both sides.
pub(crate) const QUERY_OPS: &[(S, Op)] = &[
    (S::RayQueryInitializeKHR, Op::QueryTrace),
    (S::RayQueryProceedKHR, Op::QueryProceed),
    (S::RayQueryTerminateKHR, Op::QueryAbort),
    (S::RayQueryConfirmIntersectionKHR, Op::QueryCommitTriangle),
    (S::RayQueryGenerateIntersectionKHR, Op::QueryCommitBox),
];

/// What a query says of its ray.
pub(crate) const RAY_GETTERS: &[(S, RayValue)] = &[
    (S::RayQueryGetRayFlagsKHR, RayValue::Flags),
    (S::RayQueryGetRayTMinKHR, RayValue::TMin),
    (S::RayQueryGetWorldRayOriginKHR, RayValue::WorldOrigin),
    (S::RayQueryGetWorldRayDirectionKHR, RayValue::WorldDirection),
];

/// What it says of a hit. The last operand of each is an index of [`HITS`].
pub(crate) const HIT_GETTERS: &[(S, RayValue)] = &[
    (S::RayQueryGetIntersectionTypeKHR, RayValue::Status),
    (S::RayQueryGetIntersectionTKHR, RayValue::T),
    (S::RayQueryGetIntersectionInstanceIdKHR, RayValue::InstanceIndex),
    (S::RayQueryGetIntersectionInstanceCustomIndexKHR, RayValue::InstanceId),
    (S::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, RayValue::Contribution),
    (S::RayQueryGetIntersectionGeometryIndexKHR, RayValue::GeometryIndex),
    (S::RayQueryGetIntersectionPrimitiveIndexKHR, RayValue::PrimitiveIndex),
    (S::RayQueryGetIntersectionObjectRayOriginKHR, RayValue::ObjectOrigin),
    (S::RayQueryGetIntersectionObjectRayDirectionKHR, RayValue::ObjectDirection),
    (S::RayQueryGetIntersectionObjectToWorldKHR, RayValue::ObjectToWorld),
    (S::RayQueryGetIntersectionWorldToObjectKHR, RayValue::WorldToObject),
    (S::RayQueryGetIntersectionBarycentricsKHR, RayValue::Barycentrics),
    (S::RayQueryGetIntersectionFrontFaceKHR, RayValue::IsFrontFace),
];

pub(crate) const HITS: &[(u32, Op)] = &[(0, Op::QueryCandidate), (1, Op::QueryCommitted)];

/// The ways out of an any-hit shader. NVIDIA's forms are no terminators.
pub(crate) const HIT_VERDICTS: &[(S, Op)] = &[
    (S::IgnoreIntersectionKHR, Op::IgnoreHit),
    (S::TerminateRayKHR, Op::AcceptHit),
    (S::IgnoreIntersectionNV, Op::IgnoreHit),
    (S::TerminateRayNV, Op::AcceptHit),
];
