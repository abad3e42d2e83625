//! The Vulkan bindings that a source leaves to its compiler.

use wavecheck_ir::{Binding, Claim, Module, Resource, VulkanBinding};

fn place(resource: &Resource) -> Option<VulkanBinding> {
    if let Binding::Descriptor { vulkan, .. } = resource.binding { vulkan } else { None }
}

fn is_left_open(resource: &Resource) -> bool {
    !resource.claims.known.intersects(Claim::STATED_REGISTER | Claim::STATED_FOR_VULKAN)
}

/// Gives each such resource of `source` the binding that its namesake has in `output`, since compilers hand out free
/// bindings in orders of their own.
pub(super) fn follow(source: &mut Module, output: &Module) {
    let chosen = |resource: &Resource| {
        let is_namesake = |other: &&Resource| {
            other.name == resource.name || (&*resource.name, &*other.name) == ("$Globals", "$Global")
        };
        let namesakes = Vec::from_iter(output.resources.values().filter(is_namesake));
        if let [only] = namesakes[..] { place(only) } else { None }
    };
    let taken = Vec::from_iter(source.resources.values().filter(|it| is_left_open(it)).filter_map(chosen));
    let all = source.resources.values().chain(output.resources.values()).filter_map(place);
    let mut last = all.map(|at| at.binding.max(at.counter.unwrap_or(0))).max().unwrap_or(0);
    for resource in source.resources.values_mut().filter(|it| is_left_open(it)) {
        let chosen = chosen(resource);
        let Binding::Descriptor { vulkan: Some(own), .. } = &mut resource.binding else { continue };
        match chosen {
            Some(chosen) => *own = VulkanBinding { counter: chosen.counter.or(own.counter), ..chosen },
            // The compiler has dropped it, and given its binding to another.
            None if taken.iter().any(|at| (at.set, at.binding) == (own.set, own.binding)) => {
                last = last.saturating_add(1);
                own.binding = last;
            }
            None => {}
        }
    }
}
