//! Chooses the bindings that the IR leaves open, the same for every entry point of a module.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Binding, Module, Resource, VulkanBinding};

/// What a binding is chosen for.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Resource(String, Binding),
    Counter(String, Binding),
}

#[derive(Default)]
pub(super) struct Bindings {
    /// Of the resource heap and the sampler heap.
    heaps: [Option<VulkanBinding>; 2],
    chosen: FxHashMap<Holder, u32>,
    taken: FxHashSet<(u32, u32)>,
    next_free: FxHashMap<u32, u32>,
}

impl Bindings {
    pub fn new(modules: &[&Module], heaps: [Option<VulkanBinding>; 2]) -> Self {
        let resources = modules.iter().flat_map(|module| module.resources.values());
        let stated = resources.filter_map(|resource| match resource.binding {
            Binding::Descriptor { vulkan, .. } => vulkan,
            _ => None,
        });
        let mut taken = FxHashSet::default();
        for vulkan in stated.chain(heaps.into_iter().flatten()) {
            taken.extend([vulkan.binding].into_iter().chain(vulkan.counter).map(|binding| (vulkan.set, binding)));
        }
        Self { heaps, taken, ..Self::default() }
    }

    /// Takes `wanted` in `set` if it is free, or else the lowest free binding there.
    fn take(&mut self, set: u32, wanted: Option<u32>) -> u32 {
        if let Some(wanted) = wanted.filter(|&wanted| self.taken.insert((set, wanted))) {
            return wanted;
        }
        let next = self.next_free.entry(set).or_default();
        while !self.taken.insert((set, *next)) {
            *next += 1;
        }
        *next
    }

    fn choose(&mut self, holder: Holder, set: u32, wanted: Option<u32>) -> u32 {
        let binding = self.chosen.get(&holder).copied().unwrap_or_else(|| self.take(set, wanted));
        self.chosen.insert(holder, binding);
        binding
    }

    pub fn heap(&mut self, of_samplers: bool) -> VulkanBinding {
        let index = usize::from(of_samplers);
        let heap =
            self.heaps[index].unwrap_or_else(|| VulkanBinding { set: 0, binding: self.take(0, None), counter: None });
        *self.heaps[index].insert(heap)
    }

    /// A resource with no Vulkan binding takes its register's number where that is free.
    pub fn of(&mut self, resource: &Resource) -> VulkanBinding {
        let (set, wanted) = match resource.binding {
            Binding::Descriptor { vulkan: Some(vulkan), .. } => return vulkan,
            Binding::Descriptor { register: Some(register), .. } => (register.space, Some(register.index)),
            _ => (0, None),
        };
        let binding = self.choose(Holder::Resource(resource.name.clone(), resource.binding), set, wanted);
        VulkanBinding { set, binding, counter: None }
    }

    /// It is in the set of its resource.
    pub fn counter_of(&mut self, resource: &Resource) -> u32 {
        let VulkanBinding { set, counter, .. } = self.of(resource);
        counter.unwrap_or_else(|| self.choose(Holder::Counter(resource.name.clone(), resource.binding), set, None))
    }
}
