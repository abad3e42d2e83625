//! The flags that signatures and resources need.

use wavecheck_ir::{
    Access, EntityRef, EntryFlags, HandleType, Interface, Rate, ShaderFlags, Shape, Space, Stage, SystemValue, Version,
};

use super::Collector;
use crate::Fault;

/// The most UAV slots that need no flag.
const FEW_UAVS: u64 = 8;

impl Collector<'_> {
    pub(super) fn signatures(&mut self) {
        for (id, global) in self.module.globals.iter() {
            let Some(interface) = &global.interface else { continue };
            let is_input = global.space == Space::Input;
            self.add(self.of_element(interface, is_input), global.loc, || interface.semantic.clone());
            if let Some(loc) = self.global_uses[id.index()].filter(|_| is_input) {
                self.add(self.of_read(interface), loc, || format!("a read of {}", interface.semantic));
            }
        }
    }

    /// What an element needs by being in a signature. A mesh shader's primitives need nothing.
    fn of_element(&self, interface: &Interface, is_input: bool) -> ShaderFlags {
        let stage = self.module.entry.stage;
        let feeds_rasteriser = match stage {
            Stage::Vertex => !is_input,
            Stage::Hull | Stage::Domain => !is_input || self.validator_from(4),
            _ => stage == Stage::Geometry && is_input,
        };
        match interface.system() {
            _ if interface.rate == Rate::Primitive => ShaderFlags::empty(),
            Some(SystemValue::ViewportArrayIndex | SystemValue::RenderTargetArrayIndex) if feeds_rasteriser => {
                ShaderFlags::VIEWPORT_AND_RT_INDEX
            }
            Some(SystemValue::ShadingRate) => ShaderFlags::SHADING_RATE,
            Some(SystemValue::Barycentrics) if is_input && self.validator_from(6) => ShaderFlags::BARYCENTRICS,
            Some(SystemValue::StencilRef) if !is_input && stage == Stage::Pixel => ShaderFlags::STENCIL_REF,
            _ => ShaderFlags::empty(),
        }
    }

    /// What an input needs only when it is read, because DXIL reads it with an op of its own.
    fn of_read(&self, interface: &Interface) -> ShaderFlags {
        match interface.system() {
            Some(SystemValue::ViewId) => ShaderFlags::VIEW_ID,
            Some(SystemValue::InnerCoverage) => ShaderFlags::INNER_COVERAGE,
            Some(SystemValue::StartVertexLocation | SystemValue::StartInstanceLocation) => {
                ShaderFlags::EXTENDED_COMMAND_INFO
            }
            _ if interface.semantic == wavecheck_ir::RayValue::GeometryIndex.semantic() => ShaderFlags::RAYTRACING_1_1,
            _ if interface.rate == Rate::Vertex
                && self.module.entry.stage == Stage::Pixel
                && self.validator_from(6) =>
            {
                ShaderFlags::BARYCENTRICS
            }
            _ => ShaderFlags::empty(),
        }
    }

    /// What making a handle needs, from validator 1.8. Before that, the declarations decide.
    pub(super) fn of_handle(&self, handle: HandleType) -> ShaderFlags {
        if self.validator_from(8) { self.of_uav(handle) } else { ShaderFlags::empty() }
    }

    fn of_uav(&self, handle: HandleType) -> ShaderFlags {
        let may_alias = self.module.entry.flags.contains(EntryFlags::RESOURCES_MAY_ALIAS);
        let mut flags = ShaderFlags::empty();
        if handle.is_writable() {
            flags.set(ShaderFlags::UAVS_DO_NOT_ALIAS, !may_alias && self.module.target.shader_model >= Version(6, 7));
            flags.set(ShaderFlags::WRITABLE_MSAA, handle.shape.is_multisampled());
        }
        flags
    }

    pub(super) fn resources(&mut self) {
        let (stage, model) = (self.module.entry.stage, self.module.target.shader_model);
        let is_unusual_stage = match self.validator_from(8) {
            true => matches!(stage, Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry),
            false => !matches!(stage, Stage::Compute | Stage::Pixel),
        };
        let counts_slots = self.validator_from(6) && self.fault != Some(Fault::UavCountIgnoresArrays);
        let mut slots = 0;
        for (id, resource) in self.module.resources.iter() {
            let first_use = self.resource_uses[id.index()].or(self.is_dxil().then(Default::default));
            let Some((loc, handle)) = first_use.zip(self.module.types.as_handle(resource.ty)) else { continue };
            let mut flags = if self.validator_from(8) { ShaderFlags::empty() } else { self.of_uav(handle) };
            if handle.is_writable() {
                slots += if counts_slots { resource.count.unwrap_or(u32::MAX).into() } else { 1 };
                flags.set(ShaderFlags::MANY_UAVS, slots > FEW_UAVS);
                flags.set(ShaderFlags::UAVS_AT_EVERY_STAGE, is_unusual_stage);
                flags.set(ShaderFlags::ROVS, handle.access == Access::RasterOrdered);
            }
            if matches!(handle.shape, Shape::Raw | Shape::Structured) {
                flags |= ShaderFlags::RAW_AND_STRUCTURED_BUFFERS;
                flags.set(ShaderFlags::RAW_AND_STRUCTURED_IN_SM4, stage == Stage::Compute && model.0 == 4);
            }
            self.add(flags, loc, || format!("resource {}", resource.name));
        }
    }
}
