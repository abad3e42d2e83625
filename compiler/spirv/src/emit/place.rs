//! Pointers and handles, kept as descriptions until an instruction uses them.
//!
//! One that must be a value, because a construct, a select or a variable chooses it, becomes integers that say which
//! description it is. Each use of those is then a switch over the descriptions that it may be.

use rspirv::spirv::Op as S;
use wavecheck_ir::{Constant, EntityRef, GlobalId, ResourceId, Scalar, Type};

use super::function::Body;
use super::writer::{HANDLE, Ids, POINTER_WORDS};
use crate::binary::Id;

/// An `i32`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Index {
    Const(u32),
    Dynamic(Id),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Handle {
    pub ty: Type,
    pub resource: Index,
    pub index: Index,
    pub non_uniform: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Root {
    /// A variable or a parameter, and what it holds.
    Local(Id, Type),
    Global(GlobalId),
    Payload(Type),
    /// A buffer's block, or with `offset` its bytes.
    Buffer(Handle),
    /// The low and the high half of an address. Its memory is seen as bytes.
    Address([Index; 2]),
    /// The steps are the texel's coordinates.
    Texel(Handle),
    /// Integers that choose among the function's places of this pointer type.
    Chosen(Id, Type),
    /// Not a pointer: a handle itself, as the argument of a call.
    Handle(Handle),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub root: Root,
    pub steps: Vec<Index>,
    /// For memory that is seen as bytes: how far in, and outside buffers the type of what the steps lead to.
    pub offset: Option<(Index, Option<Type>)>,
}

impl From<Root> for Place {
    fn from(root: Root) -> Self {
        Self { root, steps: Vec::new(), offset: None }
    }
}

impl Place {
    /// The ids of the indices that are known only at run time.
    pub fn dynamic_ids(&mut self) -> impl Iterator<Item = &mut Id> {
        let handle = match &mut self.root {
            Root::Buffer(handle) | Root::Texel(handle) | Root::Handle(handle) => {
                Some([&mut handle.resource, &mut handle.index])
            }
            Root::Address(halves) => Some(halves.each_mut()),
            _ => None,
        };
        let indices = handle
            .into_iter()
            .flatten()
            .chain(&mut self.steps)
            .chain(self.offset.iter_mut().map(|offset| &mut offset.0));
        indices.filter_map(|index| if let Index::Dynamic(id) = index { Some(id) } else { None })
    }

    /// What it has in common with places that differ only at run time, and the ids in which they differ.
    pub fn split(mut self) -> (Self, Ids) {
        let ids = self.dynamic_ids().map(std::mem::take).collect();
        (self, ids)
    }
}

const POINTER: Type = Type::Num(Scalar::I32, POINTER_WORDS);

impl Body<'_, '_> {
    pub fn index_id(&mut self, index: Index) -> Id {
        match index {
            Index::Const(value) => self.e.w.int(value),
            Index::Dynamic(id) => id,
        }
    }

    /// `a op b`, folded by `fold` where both are constant. `identity` is the `b` that changes nothing.
    fn combine(&mut self, a: Index, b: Index, (op, identity): (S, Option<u32>), fold: fn(u32, u32) -> u32) -> Index {
        match (a, b) {
            (Index::Const(a), Index::Const(b)) => Index::Const(fold(a, b)),
            (_, Index::Const(b)) if Some(b) == identity => a,
            _ => {
                let operands = [a, b].map(|index| self.index_id(index));
                Index::Dynamic(self.core(op, Type::I32, &operands))
            }
        }
    }

    pub fn add(&mut self, a: Index, b: Index) -> Index {
        let (a, b) = if matches!(a, Index::Const(_)) { (b, a) } else { (a, b) };
        self.combine(a, b, (S::IAdd, Some(0)), u32::wrapping_add)
    }

    pub fn times(&mut self, a: Index, b: u32) -> Index {
        self.combine(a, Index::Const(b), (S::IMul, Some(1)), u32::wrapping_mul)
    }

    pub fn over(&mut self, a: Index, b: u32) -> Index {
        match b.is_power_of_two() {
            true => self.combine(a, Index::Const(b.ilog2()), (S::ShiftRightLogical, Some(0)), |a, b| a >> b),
            false => self.combine(a, Index::Const(b.max(1)), (S::UDiv, Some(1)), |a, b| a / b),
        }
    }

    pub fn modulo(&mut self, a: Index, b: u32) -> Index {
        self.combine(a, Index::Const(b.max(1)), (S::UMod, None), |a, b| a % b)
    }

    pub fn encode_handle(&mut self, handle: Handle) -> Id {
        match [handle.resource, handle.index] {
            [Index::Const(a), Index::Const(b)] => {
                self.e.w.constant(HANDLE, &Constant::from_leaves(&[a.into(), b.into()]))
            }
            parts => {
                let parts = parts.map(|part| self.index_id(part));
                self.e.w.op(S::CompositeConstruct, HANDLE, &parts)
            }
        }
    }

    pub fn decode_handle(&mut self, id: Id, ty: Type) -> Handle {
        let [resource, index] =
            [0, 1].map(|part| Index::Dynamic(self.e.w.op(S::CompositeExtract, Type::I32, &[id, part])));
        Handle { ty, resource, index, non_uniform: true }
    }

    pub fn encode_place(&mut self, place: Place, ty: Type) -> Id {
        if let Root::Chosen(id, _) = place.root {
            return id;
        }
        let (shape, mut words) = place.split();
        if words.len() >= POINTER_WORDS.into() {
            return self.e.w.refuse(format!("a pointer that is chosen at run time and has {} indices", words.len()));
        }
        let known = self.chosen.entry(ty).or_default();
        let tag = known.iter().position(|known| *known == shape).unwrap_or(known.len());
        known.extend((tag == known.len()).then_some(shape));
        words.insert(0, self.e.w.int(tag as u32));
        words.resize(POINTER_WORDS.into(), self.e.w.int(0));
        self.e.w.op(S::CompositeConstruct, POINTER, &words)
    }

    /// Writes `visit` for each resource that a handle may be of, and gives the result of the one that it is.
    pub fn each_resource(
        &mut self,
        handle: Handle,
        result: Option<Type>,
        visit: &mut dyn FnMut(&mut Self, ResourceId) -> Id,
    ) -> Id {
        let selector = match handle.resource {
            Index::Const(id) => return visit(self, ResourceId::new(id as usize)),
            Index::Dynamic(selector) => selector,
        };
        let cases: Vec<u32> = self.e.resources.candidates(handle.ty).iter().map(|id| id.index() as u32).collect();
        self.dispatch(selector, &cases, result, &mut |this, case| visit(this, ResourceId::new(case as usize)))
    }

    /// As [`Body::each_resource`], for the places that a pointer may be. None that `visit` gets is chosen.
    pub fn each_place(
        &mut self,
        place: &Place,
        result: Option<Type>,
        visit: &mut dyn FnMut(&mut Self, Place) -> Id,
    ) -> Id {
        let Root::Chosen(words, ty) = place.root else { return visit(self, place.clone()) };
        let shapes = self.chosen.get(&ty).cloned().unwrap_or_default();
        let tag = self.e.w.op(S::CompositeExtract, Type::I32, &[words, 0]);
        self.dispatch(tag, &Vec::from_iter(0..shapes.len() as u32), result, &mut |this, case| {
            let mut place = shapes[case as usize].clone();
            for (id, position) in place.dynamic_ids().zip(1..) {
                *id = this.e.w.op(S::CompositeExtract, Type::I32, &[words, position]);
            }
            visit(this, place)
        })
    }
}
