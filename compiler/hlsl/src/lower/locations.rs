//! Vulkan's locations for the inputs and outputs of a stage.

use wavecheck_ir::{self as ir, Claim, Rate, Space, Stage, SystemValue};

use super::Lowerer;

/// Whether a system value is a built-in here. Elsewhere it is only passed along, at a location like any other data.
pub(super) fn is_built_in(value: SystemValue, stage: Stage, space: Space, rate: Rate) -> bool {
    let is_input = space == Space::Input;
    let is_vertex_input = is_input && stage == Stage::Vertex;
    match value {
        SystemValue::Position | SystemValue::ClipDistance | SystemValue::CullDistance => {
            !is_vertex_input && rate != Rate::Patch
        }
        SystemValue::InstanceId => is_vertex_input,
        SystemValue::IsFrontFace => is_input,
        SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex => {
            stage == Stage::Pixel || !is_input && stage != Stage::Hull
        }
        _ => true,
    }
}

/// How many locations a row takes.
pub(super) fn locations_of_row(row: ir::Type) -> u32 {
    if row.scalar().is_some_and(|scalar| scalar.bits() == 64) && row.width() > 2 { 2 } else { 1 }
}

impl Lowerer<'_, '_> {
    /// Numbers the locations again in the order of the semantics, where DXC does: on request, and between hull and
    /// domain shaders, whose parameters may come in any order.
    pub(super) fn sort_locations(&mut self) {
        let is_asked = self.unit.options.values("fvk-stage-io-order=").any(|order| order[0] == "alpha");
        for (space, stage) in [(Space::Input, Stage::Domain), (Space::Output, Stage::Hull)] {
            if is_asked || self.unit.entry.stage == stage {
                self.locate_alphabetically(space);
            }
        }
    }

    fn locate_alphabetically(&mut self, space: Space) {
        let globals = self.unit.globals.iter_mut().filter(|(_, global)| global.space == space);
        let mut elements: Vec<_> = globals
            .filter_map(|(id, global)| Some((self.unit.spellings.get(&id)?, global.interface.as_mut()?, global.ty)))
            .filter(|(_, element, _)| element.location.is_some() && !element.is(SystemValue::Target))
            .collect();
        if elements.iter().any(|(_, element, _)| element.claims.known.contains(Claim::STATED_FOR_VULKAN)) {
            return;
        }
        elements.sort_by_key(|&(spelling, ..)| spelling);
        let types = &self.b.types;
        let mut next = 0;
        for (_, element, ty) in elements {
            let each = if element.rate.is_arrayed() { types.member(ty, 0).unwrap_or(ty) } else { ty };
            let rows = types.member(each, 0).zip(types.member_count(each)).filter(|_| each.scalar().is_none());
            let (row, count) = rows.unwrap_or((each, 1));
            element.location = Some(next);
            next += count * locations_of_row(row);
        }
    }
}
