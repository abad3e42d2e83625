//! The flags that resources and signatures need.

use wavecheck_ir::{
    Access, Binding, Def, EntryFlags, Function, GlobalId, HandleType, Imm, InstData, Module, Rate, RayValue,
    ResourceId, SecondaryMap, ShaderFlags as Flags, Shape, Space, Stage, SystemValue, Version,
};

use super::{Bracket, flag_if, is_dxil};

/// More UAV slots than this need a flag.
const FEW_UAVS: u64 = 8;

/// When a signature element needs its flag.
#[derive(Clone, Copy)]
enum When {
    Read,
    /// Older validators do not know the flag.
    InputFrom(Version),
    PixelOutput,
    /// Anywhere between the vertex shader and a geometry shader.
    BeforeGeometry,
    Declared,
}

const SEMANTICS: &[(SystemValue, Flags, When)] = &[
    (SystemValue::ViewId, Flags::VIEW_ID, When::Read),
    (SystemValue::InnerCoverage, Flags::INNER_COVERAGE, When::Read),
    (SystemValue::Barycentrics, Flags::BARYCENTRICS, When::InputFrom(Version(1, 6))),
    (SystemValue::StartVertexLocation, Flags::EXTENDED_COMMAND_INFO, When::Read),
    (SystemValue::StartInstanceLocation, Flags::EXTENDED_COMMAND_INFO, When::Read),
    (SystemValue::StencilRef, Flags::STENCIL_REF, When::PixelOutput),
    (SystemValue::ViewportArrayIndex, Flags::VIEWPORT_AND_RT_INDEX, When::BeforeGeometry),
    (SystemValue::RenderTargetArrayIndex, Flags::VIEWPORT_AND_RT_INDEX, When::BeforeGeometry),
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

/// What a resource that is in use needs, whether it is declared or comes from the heap.
pub(super) fn of_handle(module: &Module, handle: HandleType) -> Bracket {
    let mut bracket = Bracket::default();
    if handle.is_writable() {
        let may_alias = module.entry.flags.contains(EntryFlags::RESOURCES_MAY_ALIAS);
        let is_multisampled = handle.shape.is_multisampled();
        bracket.add(flag_if(Flags::WRITABLE_MSAA, is_multisampled), true);
        bracket.add(flag_if(Flags::UAVS_DO_NOT_ALIAS, !may_alias && module.target.shader_model >= Version(6, 7)), true);
        bracket.add(flag_if(Flags::ADVANCED_TEXTURE_OPS, is_multisampled && is_dxil(module)), false);
        bracket.add(flag_if(Flags::TYPED_UAV_LOAD_FORMATS, module.target.validator < Version(1, 1)), false);
    }
    bracket
}

impl Bracket {
    pub(super) fn add_resources(&mut self, module: &Module, uses: &Uses) {
        let (stage, validator) = (module.entry.stage, module.target.validator);
        let is_unusual = matches!(stage, Stage::Vertex | Stage::Hull | Stage::Domain | Stage::Geometry)
            || validator < Version(1, 8) && !matches!(stage, Stage::Compute | Stage::Pixel);
        let is_of_model_4 = stage == Stage::Compute && module.target.shader_model.0 == 4;
        let (mut most_slots, mut least_slots) = (0u64, 0u64);
        // A compiler drops what the code does not name, so only in DXIL may that count.
        for (id, resource) in module.resources.iter().filter(|&(id, _)| uses.resources[id] || is_dxil(module)) {
            let Some(handle) = module.types.as_handle(resource.ty) else { continue };
            let is_certain = uses.resources[id] && matches!(resource.binding, Binding::Descriptor { .. });
            let if_raw = Flags::RAW_AND_STRUCTURED_BUFFERS | flag_if(Flags::RAW_AND_STRUCTURED_IN_SM4, is_of_model_4);
            self.add(flag_if(if_raw, matches!(handle.shape, Shape::Raw | Shape::Structured)), is_certain);
            self.add(flag_if(Flags::ROVS, handle.access == Access::RasterOrdered), is_certain);
            let own = of_handle(module, handle);
            self.add(own.possible, false);
            self.add(own.certain, is_certain);
            if handle.is_writable() {
                self.add(flag_if(Flags::UAVS_AT_EVERY_STAGE, is_unusual), is_certain);
                // Older validators count an array once.
                let slots = if validator >= Version(1, 6) { resource.count } else { Some(1) };
                most_slots += u64::from(slots.unwrap_or(u32::MAX));
                least_slots += if is_certain { slots.map_or(1, u64::from) } else { 0 };
            }
        }
        self.add(flag_if(Flags::MANY_UAVS, most_slots > FEW_UAVS), least_slots > FEW_UAVS);
    }

    pub(super) fn add_globals(&mut self, module: &Module, uses: &Uses) {
        let (stage, validator) = (module.entry.stage, module.target.validator);
        for (id, global) in module.globals.iter() {
            self.add_type(module, global.ty, global.marks);
            let Some(interface) = &global.interface else { continue };
            let is_input = global.space == Space::Input;
            let is_read = is_input && uses.globals[id];
            let reads_vertices = is_input && interface.rate == Rate::Vertex && stage == Stage::Pixel;
            self.add(flag_if(Flags::BARYCENTRICS, reads_vertices && validator >= Version(1, 6)), is_read);
            self.add(
                flag_if(Flags::RAYTRACING_1_1, is_read && interface.semantic == RayValue::GeometryIndex.semantic()),
                true,
            );
            let Some(&(_, flag, when)) = SEMANTICS.iter().find(|row| interface.is(row.0)) else { continue };
            let is_needed = match (when, stage) {
                (When::Read, _) => is_read,
                (When::InputFrom(first), _) => is_input && validator >= first,
                (When::PixelOutput, _) => !is_input && stage == Stage::Pixel,
                (When::BeforeGeometry, Stage::Vertex) => !is_input,
                (When::BeforeGeometry, Stage::Hull | Stage::Domain) => !is_input || validator >= Version(1, 4),
                (When::BeforeGeometry, _) => is_input && stage == Stage::Geometry,
                (When::Declared, _) => true,
            };
            // DXC overlooks a mesh's primitives.
            self.add(flag_if(flag, is_needed), interface.rate != Rate::Primitive);
        }
    }
}
