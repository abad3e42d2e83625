//! The contracts of resources: where each is bound, and how it may be used.

use wavecheck_ir::{
    Access, Api, Binding, Claim, Coherence, Function, Imm, InstData, Language, Marks, Module, Op, Props, Resource,
    ResourceId, Shape, Value,
};

use super::{any_inst, changed_claim, is_spirv};

/// Where a resource is bound under one API, in words.
fn place(resource: &Resource, api: Api) -> Option<String> {
    match (resource.binding, api) {
        (Binding::Descriptor { register: Some(at), .. }, Api::Direct3D) => {
            Some(format!("register {}{} of space {}", <&str>::from(at.class), at.index, at.space))
        }
        (Binding::Descriptor { vulkan: Some(at), .. }, Api::Vulkan) if at.binding != u32::MAX => {
            Some(format!("binding {} of set {}", at.binding, at.set))
        }
        _ => None,
    }
}

fn is_stated(module: &Module, resource: &Resource, api: Api) -> bool {
    let claim = if api == Api::Vulkan { Claim::STATED_FOR_VULKAN } else { Claim::STATED_REGISTER };
    matches!(module.target.language, Language::Dxil | Language::Spirv) || resource.claims.known.contains(claim)
}

fn class(module: &Module, resource: &Resource) -> Option<[bool; 2]> {
    module.types.as_handle(resource.ty).map(|ty| [ty.shape.is_sampler(), ty.shape.is_image()])
}

/// The resource of `before` that one of `after` is: the one of its name if there is just one, or else the one at its place.
fn twin<'a>(before: &'a Module, after: &Module, new: &Resource) -> Option<&'a Resource> {
    let api = after.target.api;
    let alike = || before.resources.values().filter(|old| class(before, old) == class(after, new));
    let at_place = || alike().filter(|old| place(old, api).is_some() && place(old, api) == place(new, api));
    let named = || alike().filter(|old| !old.name.is_empty() && old.name == new.name);
    let only = |mut found: Vec<&'a Resource>| found.pop().filter(|_| found.is_empty());
    let both = at_place().find(|old| old.name == new.name);
    both.or_else(|| only(named().collect()).filter(|_| at_place().all(|old| !is_stated(before, old, api))))
        .or_else(|| only(at_place().filter(|old| is_stated(before, old, api)).collect()))
}

/// The resource that a handle or a pointer comes from, where that is plain to see.
fn resource_behind(function: &Function, mut value: Value) -> Option<ResourceId> {
    loop {
        let made = &function[function.def_inst(value)?];
        match (made.op, &made.imm) {
            (_, &Imm::Resource(id)) => return Some(id),
            (Op::Access | Op::BufferPtr | Op::TexelPtr | Op::PointerCast | Op::Copy, _) => value = made.args[0],
            _ => return None,
        }
    }
}

fn is_accessed(module: &Module, id: ResourceId, how: Props) -> bool {
    let is_access = |data: &InstData| {
        matches!(data.op, Op::Load | Op::Store | Op::Atomic | Op::CompareExchange | Op::ImageLoad | Op::ImageStore)
    };
    any_inst(module, |function, data| {
        is_access(data) && data.op.has(how) && resource_behind(function, data.args[0]) == Some(id)
    })
}

/// A claim of a module's own that its code goes against.
fn false_claim(module: &Module, id: ResourceId) -> Option<&'static str> {
    let rules = [
        (Claim::NEVER_WRITTEN, Props::WRITES, "is declared never to be written, and is"),
        (Claim::NEVER_READ, Props::READS, "is declared never to be read, and is"),
    ];
    rules
        .into_iter()
        .find(|rule| module.resources[id].claims.known.contains(rule.0) && is_accessed(module, id, rule.1))
        .map(|rule| rule.2)
}

fn texels(resource: &Resource) -> &'static str {
    [(Claim::UNORM, "unorm"), (Claim::SNORM, "snorm")]
        .into_iter()
        .find(|row| resource.claims.known.contains(row.0))
        .map_or("plain", |row| row.1)
}

pub(super) fn check(before: &Module, after: &Module) -> Option<String> {
    let (api, spirv) = (after.target.api, [before, after].map(is_spirv));
    let access = |module: &Module, resource: &Resource| module.types.as_handle(resource.ty).map(|ty| ty.access);
    after.resources.iter().find_map(|(id, new)| {
        let old = twin(before, after, new)?;
        let change = match place(old, api).zip(place(new, api)) {
            Some((was, is)) if was != is && is_stated(before, old, api) => Some(format!("was at {was} and is at {is}")),
            _ if old.coherence != Coherence::Group
                && new.coherence == Coherence::Group
                && !after.entry.flags.contains(wavecheck_ir::EntryFlags::VULKAN_MEMORY_MODEL) =>
            {
                Some("is no longer globally coherent".into())
            }
            _ if spirv == [false; 2]
                && access(before, old) == Some(Access::RasterOrdered)
                && access(after, new) != access(before, old) =>
            {
                Some("is no longer raster-ordered".into())
            }
            _ if spirv == [false; 2] && texels(old) != texels(new) => {
                Some(format!("had {} texels and has {} ones", texels(old), texels(new)))
            }
            _ if old.claims.known != new.claims.known
                && let Some(claim) = false_claim(after, id) =>
            {
                Some(claim.into())
            }
            _ => changed_claim(&old.claims.verbatim, &new.claims.verbatim).filter(|_| spirv == [true; 2]),
        };
        let is_used = || any_inst(after, |_, data| data.imm == Imm::Resource(id));
        change
            .filter(|_| is_used())
            .map(|change| format!("{} {change}", if old.name.is_empty() { "a resource" } else { &old.name }))
    })
}

pub(super) fn heap_coherence(before: &Module, after: &Module) -> Option<String> {
    // By the index, where that is a constant.
    let has = |module: &Module, is_coherent: bool, slot: Option<u64>| {
        any_inst(module, |function, data| {
            data.op == Op::HeapHandle
                && data.marks.contains(Marks::COHERENT) == is_coherent
                && function.as_bits(data.args[0]) == slot
        })
    };
    let is_lost = any_inst(before, |function, data| {
        let slot = || function.as_bits(data.args[0]);
        data.op == Op::HeapHandle
            && data.marks.contains(Marks::COHERENT)
            && !has(before, false, slot())
            && has(after, false, slot())
            && !has(after, true, slot())
    });
    is_lost.then(|| "a resource from the heap is no longer globally coherent".into())
}

/// A difference of layout, which may be why values differ.
pub(crate) fn other_layout(before: &Module, after: &Module) -> Option<String> {
    after.resources.values().find_map(|new| {
        let old = twin(before, after, new)?;
        let (was, is) = (before.types.as_handle(old.ty)?, after.types.as_handle(new.ty)?);
        let is_other = [was.shape, is.shape] == [Shape::Structured; 2] && was.stride != is.stride;
        is_other.then(|| format!("{} has stride {} against {}", old.name, was.stride, is.stride))
    })
}
