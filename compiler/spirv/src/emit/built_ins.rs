//! Which inputs and outputs are built-ins in each stage, and what Vulkan asks of those.

use rspirv::spirv::{BuiltIn, Capability};
use wavecheck_ir::{Aggregate, Entry, Interface, Interpolation, Rate, Scalar, Space, Stage, Topology, Type, Types};

use crate::tables::{self, to_spirv};

/// A system value that means nothing to a stage passes through it at a location.
pub(super) fn built_in(entry: &Entry, space: Space, interface: &Interface) -> Option<BuiltIn> {
    use BuiltIn::*;
    let stage = entry.stage;
    let is_input = space == Space::Input;
    let known = to_spirv(tables::SYSTEM_VALUES, interface.system()?)?;
    let is_own_input = is_input && interface.rate == Rate::Thread;
    let applies = match (known, stage) {
        (VertexIndex | InstanceIndex | BaseVertex | BaseInstance, _) => is_input && stage == Stage::Vertex,
        (DrawIndex, _) => is_input && matches!(stage, Stage::Vertex | Stage::Mesh | Stage::Amplification),
        (ViewIndex | DeviceIndex, _) => is_own_input,
        (TessLevelOuter | TessLevelInner, _) => interface.rate == Rate::Patch,
        (TessCoord, _) => is_own_input && stage == Stage::Domain,
        (InvocationId, _) => is_own_input && stage == Stage::Geometry,
        (PatchVertices, _) => is_own_input && matches!(stage, Stage::Hull | Stage::Domain),
        (_, Stage::Vertex) if is_input => false,
        (_, Stage::Hull | Stage::Domain | Stage::Geometry) if interface.rate == Rate::Vertex => {
            tables::PER_VERTEX.contains(&known)
        }
        (_, Stage::Hull | Stage::Domain | Stage::Geometry) if is_input => is_own_input && known == PrimitiveId,
        (_, Stage::Hull) | (PointSize, Stage::Pixel) | (PrimitiveShadingRateKHR, Stage::Domain) => false,
        (PrimitiveId, Stage::Vertex | Stage::Domain) => false,
        (FrontFacing | SampleId, _) => stage == Stage::Pixel,
        _ => true,
    };
    applies.then_some(match known {
        Position if stage == Stage::Pixel => FragCoord,
        PrimitiveShadingRateKHR if is_input => ShadingRateKHR,
        BaryCoordKHR if interface.interpolation == Interpolation::NoPerspective => BaryCoordNoPerspKHR,
        PrimitiveTriangleIndicesEXT if entry.topology == Some(Topology::Line) => PrimitiveLineIndicesEXT,
        PrimitiveTriangleIndicesEXT if entry.topology == Some(Topology::Point) => PrimitivePointIndicesEXT,
        other => other,
    })
}

pub(super) fn capability(built_in: BuiltIn, stage: Stage) -> Capability {
    use BuiltIn::*;
    match (built_in, stage) {
        (ClipDistance, _) => Capability::ClipDistance,
        (CullDistance, _) => Capability::CullDistance,
        (BaseVertex | BaseInstance | DrawIndex, _) => Capability::DrawParameters,
        (DeviceIndex, _) => Capability::DeviceGroup,
        (PointSize, Stage::Geometry) => Capability::GeometryPointSize,
        (PointSize, Stage::Hull | Stage::Domain) => Capability::TessellationPointSize,
        (PrimitiveId | Layer, Stage::Pixel) => Capability::Geometry,
        (ViewportIndex, Stage::Pixel) => Capability::MultiViewport,
        (Layer | ViewportIndex, Stage::Vertex | Stage::Domain) => Capability::ShaderViewportIndexLayerEXT,
        (SampleId, _) => Capability::SampleRateShading,
        (FullyCoveredEXT, _) => Capability::FragmentFullyCoveredEXT,
        (FragStencilRefEXT, _) => Capability::StencilExportEXT,
        (ViewIndex, _) => Capability::MultiView,
        (BaryCoordKHR | BaryCoordNoPerspKHR, _) => Capability::FragmentBarycentricKHR,
        (PrimitiveShadingRateKHR | ShadingRateKHR, _) => Capability::FragmentShadingRateKHR,
        (SubgroupId | SubgroupSize | SubgroupLocalInvocationId, _) => Capability::GroupNonUniform,
        _ => Capability::Shader,
    }
}

/// The type that Vulkan wants for one vertex, primitive or thread of an element with `scalars` scalars.
pub(super) fn wanted_type(types: &mut Types, built_in: Option<BuiltIn>, ty: Type, scalars: u64) -> Type {
    use BuiltIn::*;
    match (built_in, types.as_aggregate(ty).cloned()) {
        (None, Some(Aggregate::Array(element, len))) => {
            let element = wanted_type(types, None, element, 0);
            types.array(element, len)
        }
        (None, _) if ty.scalar() == Some(Scalar::Bool) => ty.with_scalar(Scalar::I32),
        (None, _) => ty,
        (Some(Position | FragCoord), _) => Type::Num(Scalar::F32, 4),
        (Some(BaryCoordKHR | BaryCoordNoPerspKHR | TessCoord), _) => Type::Num(Scalar::F32, 3),
        (Some(ClipDistance | CullDistance), _) => types.array(Type::F32, scalars as u32),
        (Some(TessLevelOuter), _) => types.array(Type::F32, 4),
        (Some(TessLevelInner), _) => types.array(Type::F32, 2),
        (Some(SampleMask), _) => types.array(Type::I32, 1),
        (Some(FrontFacing | FullyCoveredEXT | CullPrimitiveEXT), _) => Type::BOOL,
        (Some(FragDepth | PointSize), _) => Type::F32,
        (Some(_), _) => ty.with_scalar(Scalar::I32),
    }
}
