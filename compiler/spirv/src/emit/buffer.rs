//! Buffer layouts as SPIR-V types: which ones Vulkan's scalar block layout can spell, and how.

use rspirv::spirv::{Decoration, Op as S};
use rustc_hash::FxHashMap;
use wavecheck_ir::{Layout, LayoutData, Scalar, Type, Types};

use super::writer::{Ids, MAX_WIDTH, Writer};
use crate::binary::Id;

/// A buffer holds a boolean as a word.
pub(super) fn stored(ty: Type) -> Type {
    if ty.scalar() == Some(Scalar::Bool) { ty.with_scalar(Scalar::I32) } else { ty }
}

/// The `MatrixStride` of an array of float vectors that lies transposed, which only a row-major matrix can spell.
fn matrix_stride(types: &Types, layout: Layout) -> Option<u32> {
    let &LayoutData::Array { element, len: len @ 2..=4, stride: step } = types.layout_data(layout) else { return None };
    let &LayoutData::Num { scalar, width: 2..=4, stride } = types.layout_data(element) else { return None };
    (scalar.is_float() && step == scalar.bytes() && stride >= len * step && stride.is_multiple_of(step))
        .then_some(stride)
}

/// The size of the largest scalar, if a SPIR-V type can have this layout.
pub(super) fn alignment(types: &Types, layout: Layout) -> Option<u32> {
    match *types.layout_data(layout) {
        LayoutData::Num { scalar, stride, .. } => (stride == scalar.bytes()).then_some(stride),
        LayoutData::Array { stride, .. } if matrix_stride(types, layout).is_some() => Some(stride),
        LayoutData::Array { element, len, stride } => element_alignment(types, element, stride).filter(|_| len > 0),
        LayoutData::Struct(ref members) => {
            let (mut end, mut largest) = (0, None);
            for &(offset, member) in members.iter() {
                let own = alignment(types, member).filter(|&own| offset >= end && offset.is_multiple_of(own))?;
                (end, largest) = (offset.checked_add(types.extent(member))?, largest.max(Some(own)));
            }
            largest
        }
    }
}

pub(super) fn element_alignment(types: &Types, element: Layout, stride: u32) -> Option<u32> {
    alignment(types, element).filter(|&own| stride.is_multiple_of(own) && stride >= types.extent(element))
}

/// The indices that lead from `layout` to a part laid out as `wanted` at `offset`.
pub(super) fn locate(types: &Types, layout: Layout, offset: u32, wanted: Layout) -> Option<Vec<u32>> {
    if (layout, offset) == (wanted, 0) {
        return Some(Vec::new());
    }
    let inside = |index: u32, start: u32, member| {
        Some([vec![index], locate(types, member, offset.checked_sub(start)?, wanted)?].concat())
    };
    match *types.layout_data(layout) {
        LayoutData::Num { scalar, width, stride } => {
            let fits = types.layout_type(wanted) == scalar.into() && offset.is_multiple_of(stride);
            offset.checked_div(stride).filter(|&index| fits && index < width.into()).map(|index| vec![index])
        }
        LayoutData::Array { element, len, stride } => {
            let row = matrix_stride(types, layout).map_or(offset, |row| offset % row);
            row.checked_div(stride)
                .filter(|&index| index < len)
                .and_then(|index| inside(index, index * stride, element))
        }
        LayoutData::Struct(ref members) => {
            let index = members.partition_point(|member| member.0 <= offset).checked_sub(1)?;
            inside(index as u32, members[index].0, members[index].1)
        }
    }
}

/// Whether `OpCopyLogical` turns a value with this layout into a plain one.
pub(super) fn copies_logically(types: &Types, layout: Layout) -> bool {
    match *types.layout_data(layout) {
        LayoutData::Num { scalar, .. } => scalar != Scalar::Bool,
        LayoutData::Array { element, .. } => matrix_stride(types, layout).is_none() && copies_logically(types, element),
        LayoutData::Struct(ref members) => members.iter().all(|member| copies_logically(types, member.1)),
    }
}

/// The decorated types declared so far.
#[derive(Default)]
pub(super) struct LaidOut(FxHashMap<Layout, Id>);

impl LaidOut {
    pub fn ty(&mut self, w: &mut Writer, layout: Layout) -> Id {
        if let Some(&id) = self.0.get(&layout) {
            return id;
        }
        let id = match w.types.layout_data(layout).clone() {
            LayoutData::Num { scalar, width: width @ ..=MAX_WIDTH, .. } => w.ty(stored(Type::Num(scalar, width))),
            LayoutData::Num { scalar, width, stride } => {
                let element = w.ty(stored(scalar.into()));
                array(w, element, width.into(), stride)
            }
            LayoutData::Array { element, len, stride } => {
                match (self.ty(w, element), matrix_stride(&w.types, layout)) {
                    (column, Some(_)) => w.declare(S::TypeMatrix, &[column, len]),
                    (element, None) => array(w, element, len, stride),
                }
            }
            LayoutData::Struct(members) => self.structure(w, &members),
        };
        self.0.insert(layout, id);
        id
    }

    /// A struct type of its own.
    pub fn structure(&mut self, w: &mut Writer, members: &[(u32, Layout)]) -> Id {
        let types: Ids = members.iter().map(|member| self.ty(w, member.1)).collect();
        let id = w.distinct(S::TypeStruct, &types);
        for (&(offset, mut member), index) in members.iter().zip(0..) {
            w.decorate_member(id, index, Decoration::Offset, &[offset]);
            while let LayoutData::Array { element, .. } = *w.types.layout_data(member) {
                if let Some(stride) = matrix_stride(&w.types, member) {
                    w.decorate_member(id, index, Decoration::MatrixStride, &[stride]);
                    w.decorate_member(id, index, Decoration::RowMajor, &[]);
                }
                member = element;
            }
        }
        id
    }
}

fn array(w: &mut Writer, element: Id, len: u32, stride: u32) -> Id {
    let id = match len {
        0 => w.distinct(S::TypeRuntimeArray, &[element]),
        _ => {
            let len = w.uint(len);
            w.distinct(S::TypeArray, &[element, len])
        }
    };
    w.decorate(id, Decoration::ArrayStride, &[stride]);
    id
}
