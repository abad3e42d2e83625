//! Aliasing: which memory a pointer or handle reaches, and when that memory is written.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavecheck_ir::{
    Api, Binding, Coherence, Def, EntryFlags, Function, GlobalId, Imm, Inst, Marks, Op, Props, Resource, ResourceId,
    SecondaryMap, Shape, Space, Type, Types, Value,
};

use super::Tree;
use crate::Fault;
use crate::editor::Editor;

/// A piece of memory. Two different ones overlap only if one is `Any` in the other's space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Var(Inst),
    Global(GlobalId, Space),
    Resource(ResourceId),
    /// Something in this space that cannot be traced. Images count as [`Space::Buffer`].
    Any(Space),
}

impl Object {
    /// What a pointer or handle reaches.
    pub fn of(function: &Function, types: &Types, pointer: Value) -> Self {
        let root = root_pointer(function, pointer);
        let space = types.as_pointer(function.ty(root)).map(|pointer| pointer.space);
        let space = space.filter(|&space| space != Space::Texel).unwrap_or(Space::Buffer);
        match *function.def(root) {
            Def::Global(global) => Self::Global(global, space),
            Def::Result(inst, _) => match (function[inst].op, &function[inst].imm) {
                (Op::Var, _) => Self::Var(inst),
                (Op::Handle, &Imm::Resource(resource)) => Self::Resource(resource),
                _ => Self::Any(space),
            },
            _ => Self::Any(space),
        }
    }

    pub fn space(self) -> Space {
        match self {
            Self::Var(_) => Space::Local,
            Self::Resource(_) => Space::Buffer,
            Self::Global(_, space) | Self::Any(space) => space,
        }
    }
}

/// The pointer or handle at the start of a chain of address computations.
pub(crate) fn root_pointer(function: &Function, mut pointer: Value) -> Value {
    while let Some(inst) = function.def_inst(pointer) {
        if !matches!(function[inst].op, Op::Access | Op::PointerCast | Op::BufferPtr | Op::TexelPtr | Op::Copy) {
            break;
        }
        pointer = function[inst].args[0];
    }
    pointer
}

/// Whether an instruction is a volatile access, by its own mark or by a resource that it may read.
pub(crate) fn is_volatile(e: &Editor, inst: Inst) -> bool {
    let data = &e.b.func[inst];
    let source = match data.op {
        _ if data.marks.contains(Marks::VOLATILE) => return true,
        Op::Load | Op::ImageLoad => data.args[0],
        Op::CopyMemory => data.args[1],
        _ => return false,
    };
    let is_declared = |resource: &Resource| resource.coherence == Coherence::Volatile;
    match Object::of(e.b.func, e.b.types, source) {
        Object::Resource(resource) => is_declared(&e.env.resources[resource]),
        Object::Any(Space::Buffer) => e.env.resources.values().any(is_declared),
        _ => false,
    }
}

/// What the bindings say about which resources overlap.
pub(crate) struct Aliases {
    /// The memory behind each resource, or none if nothing can write it.
    resources: SecondaryMap<ResourceId, Option<Object>>,
    any_coherent: bool,
}

impl Aliases {
    pub fn new(e: &Editor) -> Self {
        let env = &e.env;
        let is_writable = |resource: &Resource| e.b.types.as_handle(resource.ty).is_some_and(|it| it.is_writable());
        // Direct3D keeps writable resources in a register class of their own. Vulkan lets any two share a binding.
        let slot = |resource: &Resource| match (resource.binding, env.target.api) {
            (Binding::Descriptor { vulkan: Some(at), .. }, Api::Vulkan) => Some((at.set, at.binding)),
            (Binding::Descriptor { register: Some(at), .. }, _) if is_writable(resource) => Some((at.space, at.index)),
            _ => None,
        };
        let mut writers = FxHashMap::default();
        for (id, resource) in env.resources.iter().filter(|(_, resource)| is_writable(resource)) {
            writers.extend(slot(resource).map(|slot| (slot, id)));
        }
        let mut resources = SecondaryMap::new();
        for (id, resource) in env.resources {
            let writer = slot(resource).and_then(|slot| writers.get(&slot).copied());
            resources[id] = match writer.or(is_writable(resource).then_some(id)) {
                Some(_) if env.entry.flags.contains(EntryFlags::RESOURCES_MAY_ALIAS) => {
                    Some(Object::Any(Space::Buffer))
                }
                writer => writer.map(Object::Resource),
            };
        }
        Self { resources, any_coherent: env.resources.values().any(|it| it.coherence != Coherence::Group) }
    }

    /// What a pointer or handle reaches, or nothing if that is never written.
    pub fn mutable(&self, e: &Editor, pointer: Value) -> Option<Object> {
        match Object::of(e.b.func, e.b.types, pointer) {
            Object::Resource(resource) => self.resources[resource],
            object if matches!(object.space(), Space::Input | Space::Payload) => None,
            object => {
                let handle = e.b.types.as_handle(e.b.ty(root_pointer(e.b.func, pointer)));
                handle.is_none_or(|handle| handle.shape != Shape::Constant).then_some(object)
            }
        }
    }

    /// Whether an access may be merged, moved or dropped at all: no other thread is meant to see it happen.
    pub fn is_plain(&self, e: &Editor, access: Inst) -> bool {
        self.is_plain_through(e, access, e.b.func[access].args[0])
    }

    /// As [`Aliases::is_plain`], for any one of the access's pointers.
    pub fn is_plain_through(&self, e: &Editor, access: Inst, pointer: Value) -> bool {
        !e.b.func[access].marks.intersects(Marks::VOLATILE | Marks::VISIBLE | Marks::AVAILABLE)
            && match Object::of(e.b.func, e.b.types, pointer) {
                Object::Resource(resource) => e.env.resources[resource].coherence == Coherence::Group,
                Object::Any(Space::Buffer) => !self.any_coherent,
                _ => true,
            }
    }

    /// Whether an instruction is a plain load from memory or an image.
    pub fn is_plain_load(&self, e: &Editor, inst: Inst) -> bool {
        matches!(e.b.func[inst].op, Op::Load | Op::ImageLoad) && self.is_plain(e, inst)
    }

    /// The memory that an instruction reads, or writes, as `effect` says.
    fn touched(&self, e: &Editor, inst: Inst, effect: Props) -> SmallVec<[Object; 4]> {
        let data = &e.b.func[inst];
        // What other threads can see counts as both read and written wherever they are let in.
        let fenced: &[Space] = match data.op {
            Op::Barrier | Op::Discard | Op::Kill | Op::DispatchMesh => &[Space::Shared, Space::Buffer, Space::Output],
            Op::IgnoreHit | Op::AcceptHit | Op::TraceRay | Op::CallShader | Op::ReportHit => {
                &[Space::Buffer, Space::Output]
            }
            Op::EmitVertex if !e.fault(Fault::VertexOutputLost) => &[Space::Output],
            Op::Call | Op::Opaque => &[Space::Shared, Space::Buffer, Space::Output, Space::Private],
            _ => &[],
        };
        let operands = match data.op {
            _ if !data.props().contains(effect) => &[],
            Op::Store => &data.args[..1],
            Op::CopyMemory => std::slice::from_ref(&data.args[usize::from(effect == Props::READS)]),
            _ => &data.args[..],
        };
        let addresses = operands.iter().filter(|&&arg| matches!(e.b.ty(arg), Type::Pointer(_) | Type::Handle(_)));
        addresses
            .filter_map(|&arg| self.mutable(e, arg))
            .chain(fenced.iter().map(|&space| Object::Any(space)))
            .collect()
    }
}

/// The times, in a [`Tree`], at which each piece of memory is written, or at which it is read.
#[derive(Default)]
pub(crate) struct Accesses {
    of_object: FxHashMap<Object, SmallVec<[u32; 4]>>,
    in_space: FxHashMap<Space, Vec<u32>>,
}

impl Accesses {
    /// `effect` is [`Props::WRITES`] or [`Props::READS`].
    pub fn new(e: &Editor, tree: &Tree, aliases: &Aliases, effect: Props) -> Self {
        let mut accesses = Self::default();
        for (&inst, time) in tree.order.iter().zip(0..) {
            if e.b.func[inst].op.has(Props::READS | Props::WRITES) {
                for object in aliases.touched(e, inst, effect) {
                    accesses.of_object.entry(object).or_default().push(time);
                    accesses.in_space.entry(object.space()).or_default().push(time);
                }
            }
        }
        accesses
    }

    /// Whether anything that may overlap `object` is accessed after one time and before another.
    pub fn between(&self, object: Object, after: u32, before: u32) -> bool {
        let any =
            |times: &[u32]| times.get(times.partition_point(|&time| time <= after)).is_some_and(|&it| it < before);
        match object {
            Object::Any(space) => self.in_space.get(&space).is_some_and(|times| any(times)),
            _ => [object, Object::Any(object.space())].iter().filter_map(|it| self.of_object.get(it)).any(|it| any(it)),
        }
    }
}
