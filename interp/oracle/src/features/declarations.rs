//! The flags that resources and signatures need.

use wavecheck_ir::{
    Access, Binding, Def, EntryFlags, Function, GlobalId, HandleType, Imm, InstData, Module, Rate, ResourceId,
    SecondaryMap, ShaderFlags as Flags, Shape, Space, Stage, SystemValue, Version,
};

use super::{Bracket, flag_if};

/// More UAV slots than this need a flag.
const FEW_UAVS: u64 = 8;

/// When a signature element certainly needs its flag.
enum When {
    Read,
    OutputOf(Stage),
    /// Unless it belongs to a mesh's primitives.
    Declared,
}

const SEMANTICS: &[(SystemValue, Flags, When)] = &[
    (SystemValue::ViewId, Flags::VIEW_ID, When::Read),
    (SystemValue::InnerCoverage, Flags::INNER_COVERAGE, When::Read),
    (SystemValue::Barycentrics, Flags::BARYCENTRICS, When::Read),
    (SystemValue::StartVertexLocation, Flags::EXTENDED_COMMAND_INFO, When::Read),
    (SystemValue::StartInstanceLocation, Flags::EXTENDED_COMMAND_INFO, When::Read),
    (SystemValue::StencilRef, Flags::STENCIL_REF, When::OutputOf(Stage::Pixel)),
    (SystemValue::ViewportArrayIndex, Flags::VIEWPORT_AND_RT_INDEX, When::OutputOf(Stage::Vertex)),
    (SystemValue::RenderTargetArrayIndex, Flags::VIEWPORT_AND_RT_INDEX, When::OutputOf(Stage::Vertex)),
    (SystemValue::ShadingRate, Flags::SHADING_RATE, When::Declared),
];

/// Which declarations the code names.
#[derive(Default)]
pub(super) struct Uses {
    resources: SecondaryMap<ResourceId, bool>,
    globals: SecondaryMap<GlobalId, bool>,
}

impl Uses {
    pub fn add(&mut self, function: &Function, data: &InstData) {
        if let Imm::Resource(id) = data.imm {
            self.resources[id] = true;
        }
        for &arg in &data.args {
            if let Def::Global(id) = *function.def(arg) {
                self.globals[id] = true;
            }
        }
    }
}

/// What a resource possibly needs, whether it is declared or comes from the heap.
pub(super) fn of_handle(module: &Module, handle: HandleType) -> Flags {
    let may_alias = module.entry.flags.contains(EntryFlags::RESOURCES_MAY_ALIAS);
    let if_writable = flag_if(Flags::WRITABLE_MSAA | Flags::ADVANCED_TEXTURE_OPS, handle.shape.is_multisampled())
        | flag_if(Flags::UAVS_DO_NOT_ALIAS, !may_alias && module.target.shader_model >= Version(6, 7))
        | flag_if(Flags::TYPED_UAV_LOAD_FORMATS, module.target.validator < Version(1, 1));
    flag_if(if_writable, handle.is_writable())
}

impl Bracket {
    pub(super) fn add_resources(&mut self, module: &Module, uses: &Uses) {
        let (stage, validator) = (module.entry.stage, module.target.validator);
        let is_before_rasteriser = matches!(stage, Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry);
        let was_unusual = validator < Version(1, 8) && !matches!(stage, Stage::Compute | Stage::Pixel);
        let (mut declared_slots, mut used_slots) = (0u64, 0u64);
        for (id, resource) in module.resources.iter() {
            let Some(handle) = module.types.as_handle(resource.ty) else { continue };
            let is_used = uses.resources[id] && matches!(resource.binding, Binding::Descriptor { .. });
            let is_raw = matches!(handle.shape, Shape::Raw | Shape::Structured);
            self.add(flag_if(Flags::RAW_AND_STRUCTURED_BUFFERS, is_raw), is_used);
            self.add(flag_if(Flags::ROVS, handle.access == Access::RasterOrdered), is_used);
            self.possible |= of_handle(module, handle);
            if handle.is_writable() {
                self.add(flag_if(Flags::UAVS_AT_EVERY_STAGE, is_before_rasteriser), is_used);
                self.possible |= flag_if(Flags::UAVS_AT_EVERY_STAGE, was_unusual);
                declared_slots += resource.count.map_or(u64::from(u32::MAX), u64::from);
                used_slots += if is_used { resource.count.map_or(1, u64::from) } else { 0 };
            }
        }
        self.add(
            flag_if(Flags::MANY_UAVS, declared_slots > FEW_UAVS),
            used_slots > FEW_UAVS && validator >= Version(1, 6),
        );
    }

    pub(super) fn add_globals(&mut self, module: &Module, uses: &Uses) {
        for (id, global) in module.globals.iter() {
            self.add_type(module, global.ty, global.marks);
            let Some(interface) = &global.interface else { continue };
            let is_input = global.space == Space::Input;
            self.possible |= flag_if(Flags::BARYCENTRICS, is_input && interface.rate == Rate::Vertex);
            let Some((_, flag, when)) = SEMANTICS.iter().find(|row| interface.is(row.0)) else { continue };
            let is_certain = match when {
                When::Read => is_input && uses.globals[id],
                When::OutputOf(stage) => !is_input && module.entry.stage == *stage,
                When::Declared => interface.rate != Rate::Primitive,
            };
            let is_known = *flag != Flags::BARYCENTRICS || module.target.validator >= Version(1, 6);
            self.add(*flag, is_certain && is_known);
        }
    }
}
