//! The names of the members of constant buffers.

use wavecheck_ir::{Names, ResourceId, Shape};

use super::Slots;
use crate::hir::{Program, VarId};
use crate::types::{Field, Type};

/// Larger types stay nameless, since structs nested in each other can be exponentially large.
const MOST_WEIGHT: u64 = 1 << 17;

/// The numbers that a constant buffer holds.
#[derive(Clone, Copy)]
pub(super) enum Contents {
    Block(crate::hir::BlockId),
    Typed(Type),
}

fn names_of(program: &Program, ty: Type) -> Names {
    let ty = program.types.innermost(ty);
    if let Some(scalar) = ty.scalar() {
        return Names::Number { is_signed: scalar.is_signed() };
    }
    let is_small = program.types.contents(ty).weight <= MOST_WEIGHT;
    // A word of bit-fields is no number of the source's.
    let member = |field: &Field| match field.bits {
        Some(_) => (String::new(), Names::Struct(Vec::new())),
        None => (field.name.into(), names_of(program, field.ty.ty)),
    };
    Names::Struct(
        program.types.fields(ty).iter().filter(|field| is_small && field.starts_member()).map(member).collect(),
    )
}

impl Contents {
    /// Of push constants or a shader record, which may be declared as a `ConstantBuffer`.
    pub fn inline(program: &Program, ty: Type) -> Self {
        Self::of_object(program, ty).unwrap_or(Self::Typed(ty))
    }

    pub fn of_object(program: &Program, ty: Type) -> Option<Self> {
        let object = program.types.as_object(ty).filter(|object| object.kind.shape == Shape::Constant)?;
        Some(Self::Typed(object.element))
    }
}

impl Slots<'_> {
    pub fn constant_names(&self, program: &Program) -> Vec<(ResourceId, Names)> {
        let member = |&id: &VarId| (program.variables[id].name.into(), names_of(program, program.variables[id].ty.ty));
        let of_slot = |&at: &usize| {
            let names = match self.slots[at].contents? {
                Contents::Block(id) => Names::Struct(program.blocks[id].members.iter().map(member).collect()),
                Contents::Typed(ty) => names_of(program, ty),
            };
            Some((self.slots[at].used?.0, names))
        };
        self.used.iter().filter_map(of_slot).collect()
    }
}
