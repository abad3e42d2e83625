//! The built-ins and execution modes of the stages that draw.

use rspirv::spirv::{BuiltIn, ExecutionMode as Mode};
use wavecheck_ir::{Domain, InputPrimitive, Partitioning, SystemValue, Topology, Winding};

/// The built-ins that are interface variables in the IR.
pub(crate) const SYSTEM_VALUES: &[(BuiltIn, SystemValue)] = &[
    (BuiltIn::Position, SystemValue::Position),
    (BuiltIn::FragCoord, SystemValue::Position),
    (BuiltIn::PointSize, SystemValue::PointSize),
    (BuiltIn::ClipDistance, SystemValue::ClipDistance),
    (BuiltIn::CullDistance, SystemValue::CullDistance),
    (BuiltIn::VertexIndex, SystemValue::VertexId),
    (BuiltIn::InstanceIndex, SystemValue::InstanceId),
    (BuiltIn::BaseVertex, SystemValue::StartVertexLocation),
    (BuiltIn::BaseInstance, SystemValue::StartInstanceLocation),
    (BuiltIn::DrawIndex, SystemValue::DrawIndex),
    (BuiltIn::DeviceIndex, SystemValue::DeviceIndex),
    (BuiltIn::PrimitiveId, SystemValue::PrimitiveId),
    (BuiltIn::Layer, SystemValue::RenderTargetArrayIndex),
    (BuiltIn::ViewportIndex, SystemValue::ViewportArrayIndex),
    (BuiltIn::FrontFacing, SystemValue::IsFrontFace),
    (BuiltIn::SampleId, SystemValue::SampleIndex),
    (BuiltIn::SampleMask, SystemValue::Coverage),
    (BuiltIn::FullyCoveredEXT, SystemValue::InnerCoverage),
    (BuiltIn::FragDepth, SystemValue::Depth),
    (BuiltIn::FragDepth, SystemValue::DepthGreaterEqual),
    (BuiltIn::FragDepth, SystemValue::DepthLessEqual),
    (BuiltIn::FragStencilRefEXT, SystemValue::StencilRef),
    (BuiltIn::ViewIndex, SystemValue::ViewId),
    (BuiltIn::BaryCoordKHR, SystemValue::Barycentrics),
    (BuiltIn::BaryCoordNoPerspKHR, SystemValue::Barycentrics),
    (BuiltIn::PrimitiveShadingRateKHR, SystemValue::ShadingRate),
    (BuiltIn::ShadingRateKHR, SystemValue::ShadingRate),
    (BuiltIn::CullPrimitiveEXT, SystemValue::CullPrimitive),
    (BuiltIn::PrimitiveTriangleIndicesEXT, SystemValue::Indices),
    (BuiltIn::PrimitiveLineIndicesEXT, SystemValue::Indices),
    (BuiltIn::PrimitivePointIndicesEXT, SystemValue::Indices),
    (BuiltIn::InvocationId, SystemValue::GsInstanceId),
    (BuiltIn::TessCoord, SystemValue::DomainLocation),
    (BuiltIn::TessLevelOuter, SystemValue::TessFactor),
    (BuiltIn::TessLevelInner, SystemValue::InsideTessFactor),
    (BuiltIn::PatchVertices, SystemValue::PatchVertices),
];

/// The built-ins that each vertex of a primitive or a patch has.
pub(crate) const PER_VERTEX: &[BuiltIn] =
    &[BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

pub(crate) const DEPTH_MODES: &[(Mode, SystemValue)] =
    &[(Mode::DepthGreater, SystemValue::DepthGreaterEqual), (Mode::DepthLess, SystemValue::DepthLessEqual)];

pub(crate) const MESH_TOPOLOGIES: &[(Mode, Topology)] = &[
    (Mode::OutputPoints, Topology::Point),
    (Mode::OutputLinesEXT, Topology::Line),
    (Mode::OutputTrianglesEXT, Topology::Triangle),
];

pub(crate) const STRIP_TOPOLOGIES: &[(Mode, Topology)] = &[
    (Mode::OutputPoints, Topology::Point),
    (Mode::OutputLineStrip, Topology::Line),
    (Mode::OutputTriangleStrip, Topology::Triangle),
];

pub(crate) const PATCH_TOPOLOGIES: &[(Mode, Topology)] = &[(Mode::PointMode, Topology::Point)];

pub(crate) const INPUT_PRIMITIVES: &[(Mode, InputPrimitive)] = &[
    (Mode::InputPoints, InputPrimitive::Point),
    (Mode::InputLines, InputPrimitive::Line),
    (Mode::Triangles, InputPrimitive::Triangle),
    (Mode::InputLinesAdjacency, InputPrimitive::LineAdjacency),
    (Mode::InputTrianglesAdjacency, InputPrimitive::TriangleAdjacency),
];

pub(crate) const DOMAINS: &[(Mode, Domain)] =
    &[(Mode::Isolines, Domain::Isoline), (Mode::Triangles, Domain::Tri), (Mode::Quads, Domain::Quad)];

pub(crate) const PARTITIONINGS: &[(Mode, Partitioning)] = &[
    (Mode::SpacingEqual, Partitioning::Integer),
    (Mode::SpacingFractionalOdd, Partitioning::FractionalOdd),
    (Mode::SpacingFractionalEven, Partitioning::FractionalEven),
];

pub(crate) const WINDINGS: &[(Mode, Winding)] =
    &[(Mode::VertexOrderCw, Winding::Clockwise), (Mode::VertexOrderCcw, Winding::CounterClockwise)];
