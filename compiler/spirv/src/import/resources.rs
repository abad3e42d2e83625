//! The variables that stand for descriptors.
//!
//! SPIR-V has one kind of storage buffer, so HLSL's kinds are told apart as DXC and glslang write them. A block that
//! holds only a runtime array is a structured buffer, unless its name says that it is raw, and a counter is known by its
//! name or by a `CounterBuffer` decoration.

use rspirv::spirv::{Decoration, ImageFormat, Op as S, StorageClass};
use rustc_hash::FxHashMap;
use wavecheck_ir::{
    Access, Aggregate, Binding, Claim, Claims, Coherence, HandleType, Layout, LayoutData, Marks, Resource, ResourceId,
    Shape, Type, VulkanBinding,
};

use super::source::Subject;
use super::{Importer, types};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};
use crate::tables;

/// The binding of a buffer that an optimiser removed while keeping its counter. Such a buffer is matched by name.
const UNKNOWN_BINDING: u32 = u32::MAX;
/// What such a buffer is taken to be.
const COUNTED: HandleType = HandleType { stride: 4, ..HandleType::new(Shape::Structured, Access::ReadWrite) };

/// What each descriptor of a variable is.
#[derive(Clone, Copy)]
pub(super) enum Descriptors {
    Plain(ResourceId),
    Combined {
        image: ResourceId,
        sampler: ResourceId,
    },
    CounterOf(ResourceId),
    /// An element of a heap, as a handle of this type.
    Heap(Type, Marks),
    /// The counter of an element of the heap.
    HeapCounter(Type),
}

/// Variables that declare one binding in one way are one resource.
type Known = FxHashMap<(Binding, Type), ResourceId>;

impl Importer<'_> {
    /// The layout and stride of the elements of a block that holds only a runtime array.
    pub(super) fn elements(&mut self, block: Id) -> Result<Option<(Layout, u32)>> {
        let layout = self.layout(block, None)?;
        let types = &self.module.types;
        let LayoutData::Struct(members) = types.layout_data(layout) else { return Ok(None) };
        let &[(0, only)] = &**members else { return Ok(None) };
        Ok(match *types.layout_data(only) {
            LayoutData::Array { element, len: 0, stride: stride @ 1.. } => Some((element, stride)),
            _ => None,
        })
    }

    pub(super) fn buffer_type(&mut self, class: StorageClass, block: Id) -> Result<HandleType> {
        let (source, layout) = (self.source, self.layout(block, None)?);
        if class != StorageClass::StorageBuffer && !source.has(block, Decoration::BufferBlock) {
            let stride = self.module.types.extent(layout);
            return Ok(HandleType { shape: Shape::Constant, access: Access::Read, element: Some(layout), stride });
        }
        let read_only = source.members_have(source.def(block)?, Decoration::NonWritable);
        let raw = HandleType::new(Shape::Raw, if read_only { Access::Read } else { Access::ReadWrite });
        Ok(match self.elements(block)? {
            Some(_) if source.name(block).contains("ByteAddressBuffer") => raw,
            Some((element, stride)) => HandleType { shape: Shape::Structured, element: Some(element), stride, ..raw },
            None => HandleType { element: Some(layout), ..raw },
        })
    }

    /// The type of one descriptor, and how many there are.
    pub(super) fn descriptor_count(&self, mut ty: Id) -> Result<(Id, Option<u32>)> {
        let mut count = Some(1u32);
        while let Some(&Aggregate::Array(_, len)) = self.module.types.as_aggregate(self.ty(ty)?) {
            count = count.map(|count| count.saturating_mul(len)).filter(|&count| count > 0);
            ty = self.source.def(ty)?.word(0)?;
        }
        Ok((ty, count))
    }

    pub(super) fn declare_resources(&mut self) -> Result<()> {
        let source = self.source;
        let is_resource =
            |inst: &&Instruction| source.pointer(inst.id).is_ok_and(|(class, _)| types::is_of_resources(class));
        let variables: Vec<_> = source.all(S::Variable).filter(is_resource).collect();
        let owners: FxHashMap<Id, Id> = (variables.iter())
            .filter_map(|owner| Some((source.number(owner.id, Decoration::CounterBuffer)?, owner.id)))
            .collect();
        let (mut known, mut counters) = (Known::default(), Vec::new());
        for inst in variables {
            let name = source.name(inst.id);
            let owner = name
                .strip_prefix(tables::COUNTER_PREFIX)
                .or_else(|| ["@count", ".counter"].into_iter().find_map(|end| name.strip_suffix(end)));
            match owner.map(String::from).or_else(|| owners.get(&inst.id).map(|&owner| source.name(owner))) {
                Some(owner) => counters.push((inst, owner)),
                None => match self.declare_resource(inst.id, &mut known) {
                    Ok(descriptors) => drop(self.descriptors.insert(inst.id, descriptors)),
                    Err(error) if error.unsupported => {}
                    Err(error) => return Err(error.at(inst.position)),
                },
            }
        }
        let mut by_name: FxHashMap<String, ResourceId> = FxHashMap::default();
        by_name.extend(self.module.resources.iter().map(|(id, resource)| (resource.name.clone(), id)));
        for (inst, name) in counters {
            if name == tables::RESOURCE_HEAP {
                let ty = self.counted_heap_type(inst.id, owners.get(&inst.id).copied());
                self.descriptors.insert(inst.id, Descriptors::HeapCounter(ty));
                continue;
            }
            let owner = match owners.get(&inst.id).and_then(|owner| self.descriptors.get(owner)) {
                Some(&Descriptors::Plain(owner)) => Some(owner),
                _ => by_name.get(&name).or_else(|| by_name.get(&format!("{name}.elements"))).copied(),
            };
            self.declare_counter(inst.id, name, owner).map_err(|error| error.at(inst.position))?;
        }
        self.name_constants();
        Ok(())
    }

    /// The type of the heap's buffers that a counter variable goes with. DXC declares it right after theirs.
    fn counted_heap_type(&mut self, counter: Id, owner: Option<Id>) -> Type {
        let earlier = self.source.all(S::Variable).map(|inst| inst.id).take_while(|&id| id != counter);
        let counted = |variable| match self.descriptors.get(&variable) {
            Some(&Descriptors::Heap(ty, _)) => {
                let handle = self.module.types.as_handle(ty)?;
                (handle.shape == Shape::Structured && handle.is_writable()).then_some(ty)
            }
            _ => None,
        };
        let found = earlier.chain(owner).filter_map(counted).last();
        found.unwrap_or_else(|| self.module.types.handle(COUNTED))
    }

    /// Why a variable has no descriptors.
    pub(super) fn refusal(&mut self, variable: Id) -> Error {
        let refusal = self.declare_resource(variable, &mut Known::default()).err();
        refusal.unwrap_or_else(|| Error::invalid("this variable cannot be used here"))
    }

    fn vulkan_binding(&self, variable: Id) -> Option<VulkanBinding> {
        let set = self.source.number(variable, Decoration::DescriptorSet).unwrap_or(0);
        Some(VulkanBinding { set, binding: self.source.number(variable, Decoration::Binding)?, counter: None })
    }

    fn declare_resource(&mut self, variable: Id, known: &mut Known) -> Result<Descriptors> {
        let source = self.source;
        let (class, pointee) = source.pointer(variable)?;
        let (one, count) = self.descriptor_count(pointee)?;
        let ty = match class {
            StorageClass::UniformConstant => self.ty(one)?,
            _ => self.buffer_type(class, one).map(|handle| self.module.types.handle(handle))?,
        };
        let name = [source.name(variable), source.name(one)].into_iter().find(|name| !name.is_empty());
        let name = name.unwrap_or_default();
        // A tool that goes through source text numbers the heap's variables, since they cannot share a name there.
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_');
        if count.is_none() && [tables::RESOURCE_HEAP, tables::SAMPLER_HEAP].contains(&stem) {
            let is_coherent = source.has(variable, Decoration::Coherent)
                || source.members_have(source.def(one)?, Decoration::Coherent);
            return Ok(Descriptors::Heap(ty, if is_coherent { Marks::COHERENT } else { Marks::empty() }));
        }
        let binding = match class {
            StorageClass::PushConstant => Binding::PushConstants,
            StorageClass::ShaderRecordBufferKHR => Binding::ShaderRecord,
            _ => Binding::Descriptor { register: None, vulkan: self.vulkan_binding(variable) },
        };
        let members = source.def(one)?.operands.len() as u32;
        let says = |decoration| {
            source.has(variable, decoration)
                || (0..members).any(|index| source.has(Subject(one, Some(index)), decoration))
        };
        let coherence = [(Decoration::Volatile, Coherence::Volatile), (Decoration::Coherent, Coherence::Coherent)]
            .into_iter()
            .find_map(|(decoration, coherence)| says(decoration).then_some(coherence));
        let claims = self.resource_claims(variable, source.def(one)?);
        let resources = &mut self.module.resources;
        let is_bound = source.has(variable, Decoration::Binding);
        let mut add = |ty| {
            let resource = Resource {
                name: name.clone(),
                ty,
                binding,
                count,
                coherence: coherence.unwrap_or_default(),
                claims: claims.clone(),
            };
            let same = known.get(&(binding, ty)).copied().filter(|&id| is_bound && resources[id] == resource);
            let id = same.unwrap_or_else(|| resources.push(resource));
            known.insert((binding, ty), id);
            id
        };
        match (ty, source.def(one)?.op, self.module.types.as_aggregate(ty)) {
            (Type::Handle(_), ..) => Ok(Descriptors::Plain(add(ty))),
            (_, S::TypeSampledImage, Some(Aggregate::Struct(pair))) => {
                Ok(Descriptors::Combined { image: add(pair[0]), sampler: add(pair[1]) })
            }
            _ => Err(Error::unsupported("a uniform that is neither a block nor a descriptor")),
        }
    }

    fn resource_claims(&self, variable: Id, ty: &Instruction) -> Claims {
        let source = self.source;
        let format = ty
            .enumerant(6, ImageFormat::from_u32)
            .ok()
            .filter(|&format| ty.op == S::TypeImage && format != ImageFormat::Unknown);
        let mut claims = Claims { verbatim: source.kept(variable).collect(), ..Claims::default() };
        claims.verbatim.extend(format.map(|format| format!("{format:?}")));
        claims.verbatim.sort();
        for (claim, decoration) in
            [(Claim::NEVER_WRITTEN, Decoration::NonWritable), (Claim::NEVER_READ, Decoration::NonReadable)]
        {
            claims.known.set(claim, source.has(variable, decoration));
        }
        claims
    }

    fn declare_counter(&mut self, variable: Id, name: String, owner: Option<ResourceId>) -> Result<()> {
        let own = self.vulkan_binding(variable);
        let (_, count) = self.descriptor_count(self.source.pointer(variable)?.1)?;
        let owner = owner.unwrap_or_else(|| {
            let vulkan = own.map(|own| VulkanBinding { binding: UNKNOWN_BINDING, ..own });
            let (ty, binding) = (self.module.types.handle(COUNTED), Binding::Descriptor { register: None, vulkan });
            self.module.resources.push(Resource {
                name,
                ty,
                binding,
                count,
                coherence: Coherence::default(),
                claims: Claims::default(),
            })
        });
        if let Binding::Descriptor { vulkan: Some(vulkan), .. } = &mut self.module.resources[owner].binding {
            vulkan.counter = own.map(|own| own.binding);
        }
        self.descriptors.insert(variable, Descriptors::CounterOf(owner));
        Ok(())
    }
}
