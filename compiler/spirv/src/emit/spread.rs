//! Inputs and outputs that have another type in Vulkan and can have no shadow, because a group shares them, a vertex
//! is emitted from them, or the thread may end anywhere. Each access goes scalar by scalar to the real variable.

use rspirv::spirv::{Op as S, StorageClass};
use wavecheck_ir::Type;

use super::function::Body;
use super::place::{Index, Place, Root};
use super::writer::Ids;
use crate::binary::Id;

/// Where the scalars of a global lie.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub variable: Id,
    pub class: StorageClass,
    /// What the global and the variable hold for each vertex or primitive, or in all if not `is_arrayed`.
    pub own: Type,
    pub wanted: Type,
    pub is_arrayed: bool,
    /// The scalars of `wanted` that come before the global's.
    pub first: u32,
}

impl Body<'_, '_> {
    pub fn spread(&self, place: &Place) -> Option<Spread> {
        let Root::Global(global) = place.root else { return None };
        self.e.variables.spread.get(&global).copied()
    }

    /// The pointer for the scalar that `steps` lead to in the global, and the type that it has there.
    fn spread_scalar(&mut self, spread: Spread, steps: &[Index]) -> (Id, Type) {
        let (outer, inner) = steps.split_at(spread.is_arrayed.into());
        let mut ty = spread.own;
        let mut position = Index::Const(spread.first);
        for &step in inner {
            ty = self.e.w.types.member(ty, 0).unwrap_or(ty);
            let before = self.times(step, self.e.w.types.leaf_count(ty) as u32);
            position = self.add(position, before);
        }
        let mut chain = outer.to_vec();
        let mut ty = spread.wanted;
        while let Some(first) = self.e.w.types.member(ty, 0) {
            let size = self.e.w.types.leaf_count(first) as u32;
            let index = self.over(position, size);
            chain.push(index);
            position = if size == 1 { Index::Const(0) } else { self.modulo(position, size) };
            ty = match index {
                Index::Const(index) => self.e.w.types.member(ty, index).unwrap_or(first),
                Index::Dynamic(_) => first,
            };
        }
        let pointee = self.e.w.ty(ty);
        (self.chain((spread.variable, spread.class), &chain, pointee), ty)
    }

    pub fn load_spread(&mut self, spread: Spread, steps: &[Index], ty: Type) -> Id {
        if self.e.w.types.member_count(ty).is_none() {
            let (pointer, held) = self.spread_scalar(spread, steps);
            let value = self.e.w.op(S::Load, held, &[pointer]);
            return self.e.w.convert(value, held, ty);
        }
        let mut members = Ids::new();
        for (member, index) in self.e.w.member_types(ty).into_iter().zip(0..) {
            members.push(self.load_spread(spread, &[steps, &[Index::Const(index)]].concat(), member));
        }
        self.e.w.op(S::CompositeConstruct, ty, &members)
    }

    pub fn store_spread(&mut self, spread: Spread, steps: &[Index], ty: Type, value: Id) {
        if self.e.w.types.member_count(ty).is_none() {
            let (pointer, held) = self.spread_scalar(spread, steps);
            let value = self.e.w.convert(value, ty, held);
            return self.e.w.effect(S::Store, &[pointer, value]);
        }
        for ((part, member), index) in self.e.w.members(value, ty).into_iter().zip(0..) {
            self.store_spread(spread, &[steps, &[Index::Const(index)]].concat(), member, part);
        }
    }
}
