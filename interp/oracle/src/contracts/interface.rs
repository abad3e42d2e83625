//! The contracts of a stage's inputs and outputs.

use wavecheck_ir::{Claim, Def, Global, GlobalId, Interface, Interpolation, Module, Rate, Space, Stage, SystemValue};

use super::{any_inst, changed_claim, is_spirv};

fn elements(module: &Module) -> impl Iterator<Item = (GlobalId, &Global, &Interface)> {
    module.globals.iter().filter_map(|(id, global)| Some((id, global, global.interface.as_ref()?)))
}

fn is_system(interface: &Interface) -> bool {
    interface.location.is_none() && interface.system().is_some()
}

/// Vulkan connects stages by location, whatever the names. So between two SPIR-V modules, each element of `after`
/// takes the semantic that `before` has at its location.
pub fn match_by_location(before: &Module, after: &mut Module) {
    if !is_spirv(before) || !is_spirv(after) {
        return;
    }
    for global in after.globals.values_mut() {
        let Some(new) = global.interface.as_mut().filter(|new| new.location.is_some() && !new.is(SystemValue::Target))
        else {
            continue;
        };
        let old = elements(before).find(|old| {
            old.1.space == global.space
                && (old.2.rate == Rate::Patch) == (new.rate == Rate::Patch)
                && old.2.location == new.location
        });
        (new.semantic, new.index) = old.map(|old| (old.2.semantic.clone(), old.2.index)).unwrap_or_default();
    }
}

fn interpolation(interface: &Interface) -> String {
    let claims = interface.claims.known;
    let place = [(Claim::SAMPLE, "at each sample"), (Claim::CENTROID, "at the centroid")]
        .into_iter()
        .find(|row| claims.contains(row.0));
    let place = place.map_or("at the centre", |row| row.1);
    match interface.interpolation {
        Interpolation::Flat => "flat".into(),
        Interpolation::NoPerspective => format!("interpolated without perspective {place}"),
        Interpolation::Perspective => format!("interpolated {place}"),
    }
}

pub(super) fn check(before: &Module, after: &Module) -> Option<String> {
    let is_used =
        |id| any_inst(after, |function, data| data.args.iter().any(|&arg| *function.def(arg) == Def::Global(id)));
    elements(after).find_map(|(id, global, new)| {
        let is_it = |old: &Interface| match old.semantic.is_empty() || new.semantic.is_empty() {
            true => old.location.is_some() && old.location == new.location,
            false => (&old.semantic, old.index) == (&new.semantic, new.index),
        };
        let (_, Global { name, .. }, old) = elements(before).find(|old| {
            old.1.space == global.space
                && (old.2.rate == Rate::Patch) == (new.rate == Rate::Patch)
                && old.2.stream == new.stream
                && is_it(old.2)
        })?;
        let is_interpolated = after.entry.stage == Stage::Pixel
            && global.space == Space::Input
            && !is_system(old)
            && !is_system(new)
            && [old.rate, new.rate] == [Rate::Thread; 2];
        let [was, is] = [old, new].map(interpolation);
        let change = match old.location.zip(new.location) {
            _ if is_interpolated && was != is => Some(format!("was {was} and is {is}")),
            Some((was, is)) if was != is && old.claims.known.contains(Claim::STATED_FOR_VULKAN) => {
                Some(format!("was at location {was} and is at {is}"))
            }
            _ => changed_claim(&old.claims.verbatim, &new.claims.verbatim)
                .filter(|_| is_spirv(before) && is_spirv(after)),
        };
        change.filter(|_| is_used(id)).map(|change| format!("the {} {name} {change}", <&str>::from(global.space)))
    })
}
