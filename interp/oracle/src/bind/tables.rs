//! Matches each resource of a shader with a pipeline's descriptors: by the binding of the shader's
//! own API, then by name, then by the other API's binding.

use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{self as ir, Api, Binding, HandleType, Imm, Module, Register, RegisterClass, ResourceId};

use super::memory::{self, Placed};
use super::{DEBUG_LOG, instrumentation};
use wavecheck_interp::image::Shape;
use wavecheck_interp::inputs::{self, Descriptor, DescriptorIndex, Inputs};
use wavecheck_pipeline::{
    MAX_ARRAY_SIZE, Pipeline, PipelineError, Resource, ResourceClass, ResourceKind, Shader, VulkanBinding,
};

/// The name of the memory that holds a record from the shader table.
pub(crate) const SHADER_RECORD: &str = "the shader record";

/// A pipeline's resource, and the index in the shader's array at which its first element falls.
#[derive(Clone, Copy)]
struct Match<'p> {
    resource: &'p Resource,
    start: i64,
    /// The shader's resource is this one's counter, as SPIR-V has it.
    counter: bool,
}

struct Binder<'p> {
    pipeline: &'p Pipeline,
    placed: FxHashMap<&'p str, Placed<'p>>,
}

pub(super) fn fill(
    pipeline: &Pipeline,
    shader: &Shader,
    module: &Module,
    inputs: &mut Inputs,
) -> Result<(), PipelineError> {
    let placed = memory::place(pipeline);
    inputs.buffers = memory::memories(&placed);
    let binder = Binder { pipeline, placed: placed.iter().map(|at| (at.buffer.name.as_str(), *at)).collect() };
    binder.fill_heap(inputs)?;
    let push_constants = pipeline.push_constant_bytes(shader.stage);
    let push_constants = (!push_constants.is_empty()).then(|| add_buffer(inputs, "the push constants", push_constants));
    let used = used_resources(module);
    for (id, wanted) in module.resources.iter().filter(|(id, _)| used.contains(id)) {
        let Some(ty) = module.types.as_handle(wanted.ty).filter(|ty| ty.shape != ir::Shape::Opaque) else { continue };
        inputs.tables[id] = match wanted.binding {
            Binding::PushConstants if push_constants.is_some() => vec![push_constants],
            Binding::DebugLog => vec![Some(add_buffer(inputs, DEBUG_LOG, instrumentation::empty_log()))],
            Binding::DescriptorState { .. } => continue,
            Binding::Addresses => binder.addressed(inputs)?,
            Binding::ShaderRecord if let Some(table) = &pipeline.ray_tracing => {
                let record = table.entries().find(|&(stage, entry, _)| stage == shader.stage && entry == shader.entry);
                vec![Some(add_buffer(
                    inputs,
                    SHADER_RECORD,
                    record.map(|found| found.2.data.clone()).unwrap_or_default(),
                ))]
            }
            _ => binder.table(wanted, ty, module.target.api, inputs)?,
        };
    }
    let is_state = |(_, wanted): &(_, &ir::Resource)| matches!(wanted.binding, Binding::DescriptorState { .. });
    if !module.resources.iter().any(|entry| is_state(&entry)) {
        return Ok(());
    }
    // The check of an access stays when the access itself is optimised away, and must still find the descriptor.
    for (id, wanted) in module.resources.iter().filter(|(id, _)| !used.contains(id)) {
        if let (Some(ty), Binding::Descriptor { .. }) = (module.types.as_handle(wanted.ty), wanted.binding) {
            inputs.tables[id] = binder.table(wanted, ty, module.target.api, inputs).unwrap_or_default();
        }
    }
    // Last, because it describes the other tables. One block serves every set.
    let state = add_buffer(inputs, "the descriptor state", instrumentation::state(module, inputs));
    module.resources.iter().filter(is_state).for_each(|(id, _)| inputs.tables[id] = vec![Some(state)]);
    Ok(())
}

fn add_buffer(inputs: &mut Inputs, name: &str, bytes: Vec<u8>) -> DescriptorIndex {
    inputs.buffers.push(inputs::Buffer { name: name.into(), bytes });
    add_descriptor(inputs, Descriptor::Buffer { buffer: inputs.buffers.len() - 1, counter: None })
}

fn add_descriptor(inputs: &mut Inputs, descriptor: Descriptor) -> DescriptorIndex {
    inputs.descriptors.push(descriptor);
    inputs.descriptors.len() as DescriptorIndex - 1
}

fn used_resources(module: &Module) -> FxHashSet<ResourceId> {
    let mut used = FxHashSet::default();
    for function in module.reachable_functions().into_iter().map(|id| &module.functions[id]) {
        function.walk(function.body, &mut |inst| {
            if let Imm::Resource(id) = function[inst].imm {
                used.insert(id);
            }
        });
    }
    used
}

impl<'p> Binder<'p> {
    fn fill_heap(&self, inputs: &mut Inputs) -> Result<(), PipelineError> {
        for (_, resource) in self.pipeline.resources() {
            let Some(first) = resource.heap_index else { continue };
            let whole = Match { resource, start: 0, counter: false };
            for element in 0..self.elements(resource) {
                let descriptor =
                    self.descriptor(whole, element, resource.kind == ResourceKind::Sampler, resource.kind.shape())?;
                let (slot, descriptor) = (first as usize + element, add_descriptor(inputs, descriptor));
                inputs.heap.resize(inputs.heap.len().max(slot + 1), Vec::new());
                inputs.heap[slot].push(descriptor);
            }
        }
        Ok(())
    }

    fn addressed(&self, inputs: &mut Inputs) -> Result<Vec<Option<DescriptorIndex>>, PipelineError> {
        let placed = self
            .pipeline
            .resources()
            .filter_map(|(_, resource)| Some((resource.address?, self.placed.get(resource.name.as_str())?)));
        let table: Vec<_> = placed
            .map(|(address, placed)| {
                Some(add_descriptor(inputs, Descriptor::Addressed { buffer: placed.block(0), address }))
            })
            .collect();
        if table.is_empty() {
            return Err(PipelineError::new(
                self.pipeline.sets_line,
                "the shader uses buffer addresses, and the pipeline has no `AddressedBuffer`",
            ));
        }
        Ok(table)
    }

    fn table(
        &self,
        wanted: &ir::Resource,
        ty: HandleType,
        api: Api,
        inputs: &mut Inputs,
    ) -> Result<Vec<Option<DescriptorIndex>>, PipelineError> {
        let length = i64::from(wanted.count.unwrap_or(u32::MAX).min(MAX_ARRAY_SIZE));
        let mut table = Vec::new();
        for found in self.matches(wanted, ty, api, length) {
            for (element, slot) in (0..self.elements(found.resource)).zip(found.start..length).filter(|at| at.1 >= 0) {
                table.resize(table.len().max(slot as usize + 1), None);
                if table[slot as usize].is_none() {
                    let descriptor = self.descriptor(found, element, ty.shape.is_sampler(), Shape::of(ty.shape))?;
                    table[slot as usize] = Some(add_descriptor(inputs, descriptor));
                }
            }
        }
        if table.is_empty() {
            let message =
                format!("the shader uses `{}`{}, which the pipeline does not bind", wanted.name, place(wanted, api));
            return Err(PipelineError::new(self.pipeline.sets_line, message));
        }
        Ok(table)
    }

    /// The best first.
    fn matches(&self, wanted: &ir::Resource, ty: HandleType, api: Api, length: i64) -> Vec<Match<'p>> {
        let (register, vulkan) = match wanted.binding {
            Binding::Descriptor { register, vulkan } => (register, vulkan),
            _ => (None, None),
        };
        let usable = |resource: &Resource| match ty.shape {
            _ if wanted.binding == Binding::ShaderRecord => resource.kind == ResourceKind::ShaderRecord,
            ir::Shape::Scene => resource.kind == ResourceKind::AccelerationStructure,
            shape if shape.is_sampler() => resource.kind.has_sampler(),
            _ => resource.kind.has_buffer() && !resource.kind.is_unbound(),
        };
        let candidates = || self.pipeline.resources().filter(|(_, resource)| usable(resource));
        let whole = |(_, resource)| Match { resource, start: 0, counter: false };
        let by_api = |api: Api| -> Vec<Match> {
            match (api, register, vulkan) {
                _ if wanted.binding == Binding::ShaderRecord => candidates().map(whole).collect(),
                (Api::Direct3D, Some(at), _) => {
                    candidates().filter_map(|(_, r)| self.at_register(r, at, length)).collect()
                }
                (Api::Vulkan, _, Some(at)) => at_vulkan_binding(candidates(), at),
                _ => Vec::new(),
            }
        };
        let mut found = by_api(api);
        if found.is_empty() {
            found.extend(candidates().find(|(_, resource)| resource.name == wanted.name).map(whole));
        }
        if found.is_empty() {
            found = by_api(if api == Api::Vulkan { Api::Direct3D } else { Api::Vulkan });
            found.retain(|Match { resource, .. }| resource.directx.is_none() || resource.vulkan.is_none());
        }
        if found.is_empty() {
            // Root parameters state no register, so one that alone has the right class is the one.
            let roots = self.pipeline.root_parameters.iter().filter_map(|root| Some((0, root.resource()?)));
            found
                .extend(roots.filter(|(_, root)| register.is_some_and(|at| class(at) == root.kind.class())).map(whole));
            found.truncate(usize::from(found.len() == 1));
        }
        // Vulkan ignores the register's letter, so several resources may claim one binding.
        found.sort_by_key(|Match { resource, .. }| {
            let writable = resource.kind.class() == ResourceClass::ReadWrite;
            (resource.name != wanted.name, resource.kind.shape() != Shape::of(ty.shape), writable != ty.is_writable())
        });
        let fits = |found: &Match| found.resource.kind.shape() == Shape::of(ty.shape);
        if !ty.shape.is_sampler() && found.iter().any(fits) {
            found.retain(|found| fits(found) || found.counter);
        }
        found
    }

    fn at_register(&self, resource: &'p Resource, register: Register, length: i64) -> Option<Match<'p>> {
        let at = resource.directx.filter(|at| at.space == register.space)?;
        let start = i64::from(at.register) - i64::from(register.index);
        let same_class = resource.kind.class() == class(register)
            || (register.class == RegisterClass::S && resource.kind.has_sampler());
        let overlaps = same_class && start < length && start + self.elements(resource) as i64 > 0;
        overlaps.then_some(Match { resource, start, counter: false })
    }

    fn elements(&self, resource: &Resource) -> usize {
        let placed = self.placed.get(resource.name.as_str()).filter(|_| resource.kind.has_buffer());
        let top = self
            .pipeline
            .structures
            .top
            .iter()
            .find(|top| top.name == resource.name && resource.kind == ResourceKind::AccelerationStructure);
        placed.map(|placed| placed.buffer.data.len()).or(top.map(|top| top.instances.len())).unwrap_or(1)
    }

    fn descriptor(
        &self,
        found: Match,
        element: usize,
        is_sampler: bool,
        shape: Option<Shape>,
    ) -> Result<Descriptor, PipelineError> {
        let Resource { name, kind, line, .. } = found.resource;
        let error = |problem: &str| PipelineError::new(*line, format!("`{name}` {problem}"));
        if *kind == ResourceKind::AccelerationStructure {
            let scene = self.pipeline.scenes(name)?.into_iter().nth(element);
            return scene.map(Descriptor::Scene).ok_or_else(|| error("is not among the `TLAS`"));
        }
        if is_sampler {
            let sampler = self.pipeline.sampler(name).ok_or_else(|| error("is not among the `Samplers`"))?;
            return Ok(Descriptor::Sampler(sampler.desc));
        }
        let placed = self.placed.get(name.as_str()).ok_or_else(|| error("is not among the `Buffers`"))?;
        let (buffer, counter) = (placed.block(element), placed.counter(element));
        let is_texture = |shape: Option<Shape>| shape.is_some_and(|shape| shape != Shape::Buffer);
        match shape {
            _ if found.counter => {
                Ok(Descriptor::Buffer { buffer: counter.ok_or_else(|| error("needs `HasCounter`"))?, counter: None })
            }
            _ if (is_texture(shape) || is_texture(kind.shape())) && shape != kind.shape() => {
                Err(error(&format!("is a {kind:?}, but the shader declares another kind of resource there")))
            }
            Some(shape) => Ok(Descriptor::Image { buffer, desc: placed.buffer.image(shape) }),
            None => Ok(Descriptor::Buffer { buffer, counter }),
        }
    }
}

/// Samplers that share a binding form an array, since a pipeline's sampler is never one itself.
fn at_vulkan_binding<'p>(
    candidates: impl Iterator<Item = (u32, &'p Resource)>,
    at: ir::VulkanBinding,
) -> Vec<Match<'p>> {
    let mut samplers = 0..;
    let found = candidates.filter(|(set, _)| *set == at.set).filter_map(|(_, resource)| {
        // An optimiser may have removed a buffer and kept its counter.
        let same =
            |own: &VulkanBinding| own.binding == at.binding || (at.counter.is_some() && own.counter == at.counter);
        let own = resource.vulkan.filter(|own| same(own) || own.counter == Some(at.binding))?;
        let start = if resource.kind == ResourceKind::Sampler { samplers.next()? } else { 0 };
        Some(Match { resource, start, counter: !same(&own) })
    });
    found.collect()
}

fn class(register: Register) -> ResourceClass {
    match register.class {
        RegisterClass::B => ResourceClass::Constant,
        RegisterClass::T => ResourceClass::ReadOnly,
        RegisterClass::U => ResourceClass::ReadWrite,
        RegisterClass::S => ResourceClass::Sampler,
    }
}

/// Where the shader expects a resource, for a message.
fn place(resource: &ir::Resource, api: Api) -> String {
    match (resource.binding, api) {
        (Binding::Descriptor { vulkan: Some(at), .. }, Api::Vulkan) => {
            format!(" at binding {} of set {}", at.binding, at.set)
        }
        (Binding::Descriptor { register: Some(at), .. }, _) => {
            format!(" at register {}{} of space {}", <&str>::from(at.class), at.index, at.space)
        }
        (Binding::ShaderRecord, _) => " as a shader record".into(),
        (Binding::PushConstants, _) => " as push constants".into(),
        _ => String::new(),
    }
}
