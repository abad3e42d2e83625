//! Aliasing: which memory a pointer or handle reaches, and when that memory is written.

use wavecheck_ir::{Def, Function, GlobalId, Imm, Inst, Op, ResourceId, Space, Types, Value};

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
