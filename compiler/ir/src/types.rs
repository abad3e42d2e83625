//! Types and buffer layouts, and the table that interns them.

use std::hash::Hash;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::HandleType;

/// A component type. Integers have no sign: ops do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "some names say it all")]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
}

impl Scalar {
    /// Its width.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    /// Size in a buffer, where a `bool` is a 32-bit word that is true unless zero.
    #[inline]
    pub const fn bytes(self) -> u32 {
        if matches!(self, Self::Bool) { 4 } else { self.bits() / 8 }
    }

    /// All of the type's bits set.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The bits read as a two's-complement number.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    /// Whether it is an integer. A boolean is none.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it is a float.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The integer type of this many bits.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}

ids! {
    AggregateId;
    PointerId;
    HandleId;
    /// An interned [`LayoutData`].
    Layout;
}

/// The type of a value. Within one module, equal types are `==`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// A scalar (width 1) or a vector up to [`Type::MAX_WIDTH`] wide.
    Num(Scalar, u16),
    /// An array or a struct: see [`Types::as_aggregate`].
    Aggregate(AggregateId),
    /// See [`Types::as_pointer`].
    Pointer(PointerId),
    /// See [`Types::as_handle`].
    Handle(HandleId),
}

impl Type {
    /// The most components of a vector.
    pub const MAX_WIDTH: u16 = 1024;
    /// A boolean.
    pub const BOOL: Self = Self::Num(Scalar::Bool, 1);
    /// A 16-bit integer, of either sign.
    pub const I16: Self = Self::Num(Scalar::I16, 1);
    /// A 32-bit integer, of either sign.
    pub const I32: Self = Self::Num(Scalar::I32, 1);
    /// A 64-bit integer, of either sign.
    pub const I64: Self = Self::Num(Scalar::I64, 1);
    /// A half.
    pub const F16: Self = Self::Num(Scalar::F16, 1);
    /// A float.
    pub const F32: Self = Self::Num(Scalar::F32, 1);
    /// A double.
    pub const F64: Self = Self::Num(Scalar::F64, 1);

    /// The component type of a scalar or vector.
    #[inline]
    pub const fn scalar(self) -> Option<Scalar> {
        if let Self::Num(scalar, _) = self { Some(scalar) } else { None }
    }

    /// The number of components of a vector; 1 for any other type.
    #[inline]
    pub const fn width(self) -> u16 {
        if let Self::Num(_, width) = self { width } else { 1 }
    }

    /// As many components of another scalar.
    #[inline]
    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self::Num(scalar, self.width())
    }

    /// Whether it has several components.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.width() > 1
    }

    /// Whether it is a float, or a vector of them.
    #[inline]
    pub fn is_float(self) -> bool {
        self.scalar().is_some_and(Scalar::is_float)
    }

    /// Whether it is an integer, or a vector of them.
    #[inline]
    pub fn is_int(self) -> bool {
        self.scalar().is_some_and(Scalar::is_int)
    }
}

impl From<Scalar> for Type {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self::Num(scalar, 1)
    }
}

/// Arrays and structs may hold numbers, aggregates and handles, but no pointers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// Length 0 is an array as long as its buffer; only a buffer pointer can point at one.
    Array(Type, u32),
    /// The types of its members.
    Struct(Arc<[Type]>),
}

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// A `var`.
    Local,
    /// A global of which each thread has its own.
    Private,
    /// Groupshared.
    Shared,
    /// Read-only stage input.
    Input,
    /// Stage output.
    Output,
    /// The read-only payload of a mesh shader.
    Payload,
    /// A constant, structured or raw buffer.
    Buffer,
    /// One texel, for atomics only.
    Texel,
}

/// The type of a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    /// The memory that it points into.
    pub space: Space,
    /// The type of what it points to.
    pub pointee: Type,
    /// Present exactly in [`Space::Buffer`].
    pub layout: Option<Layout>,
}

/// Where the scalars of a value lie in a buffer, in bytes.
///
/// A column-major matrix is an array of rows whose stride is one scalar, each row a vector whose stride is a column.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LayoutData {
    /// A scalar or a vector.
    Num {
        /// The type of a component.
        scalar: Scalar,
        /// How many there are.
        width: u16,
        /// The bytes from one to the next.
        stride: u32,
    },
    /// An array, or the rows of a matrix.
    Array {
        /// The layout of each.
        element: Layout,
        /// How many there are; 0 for as many as the buffer holds.
        len: u32,
        /// The bytes from one to the next.
        stride: u32,
    },
    /// Each member with its offset.
    Struct(Arc<[(u32, Layout)]>),
}

#[derive(Clone, Debug)]
struct Table<K: EntityRef, V> {
    values: PrimaryMap<K, V>,
    ids: FxHashMap<V, K>,
}

/// Copies of a module share their tables until one of them needs a new type.
#[derive(Clone, Debug)]
struct Interner<K: EntityRef, V>(Arc<Table<K, V>>);

impl<K: EntityRef, V> Default for Interner<K, V> {
    fn default() -> Self {
        Self(Arc::new(Table { values: PrimaryMap::new(), ids: FxHashMap::default() }))
    }
}

impl<K: EntityRef, V: Clone + Eq + Hash> Interner<K, V> {
    fn intern(&mut self, value: V) -> K {
        if let Some(&known) = self.0.ids.get(&value) {
            return known;
        }
        let table = Arc::make_mut(&mut self.0);
        let id = table.values.push(value.clone());
        table.ids.insert(value, id);
        id
    }

    fn extends(&self, earlier: &Self) -> bool {
        Arc::ptr_eq(&self.0, &earlier.0)
            || self.0.values.as_values_slice().starts_with(earlier.0.values.as_values_slice())
    }
}

impl<K: EntityRef, V> std::ops::Index<K> for Interner<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        &self.0.values[id]
    }
}

/// A module's types.
#[derive(Clone, Debug, Default)]
pub struct Types {
    /// Each with its number of leaves.
    aggregates: Interner<AggregateId, (Aggregate, u64)>,
    pointers: Interner<PointerId, Pointer>,
    handles: Interner<HandleId, HandleType>,
    /// Each with the type of the value it lays out.
    layouts: Interner<Layout, (LayoutData, Type)>,
}

impl Types {
    /// Whether each id of `earlier` means the same here.
    pub(crate) fn extends(&self, earlier: &Self) -> bool {
        self.aggregates.extends(&earlier.aggregates)
            && self.pointers.extends(&earlier.pointers)
            && self.handles.extends(&earlier.handles)
            && self.layouts.extends(&earlier.layouts)
    }

    /// The type of an array. Like every type, it is made once.
    pub fn array(&mut self, element: Type, len: u32) -> Type {
        let leaves = self.leaf_count(element).saturating_mul(len.into());
        Type::Aggregate(self.aggregates.intern((Aggregate::Array(element, len), leaves)))
    }

    /// The type of a struct.
    pub fn structure(&mut self, members: &[Type]) -> Type {
        let leaves = members.iter().fold(0u64, |sum, &member| sum.saturating_add(self.leaf_count(member)));
        Type::Aggregate(self.aggregates.intern((Aggregate::Struct(members.into()), leaves)))
    }

    /// A pointer into any space but [`Space::Buffer`].
    pub fn pointer(&mut self, space: Space, pointee: Type) -> Type {
        Type::Pointer(self.pointers.intern(Pointer { space, pointee, layout: None }))
    }

    /// The type of a pointer to bytes of a buffer that are laid out so.
    pub fn buffer_pointer(&mut self, layout: Layout) -> Type {
        let pointer = Pointer { space: Space::Buffer, pointee: self.layout_type(layout), layout: Some(layout) };
        Type::Pointer(self.pointers.intern(pointer))
    }

    /// The type of a handle.
    pub fn handle(&mut self, handle: HandleType) -> Type {
        Type::Handle(self.handles.intern(handle))
    }

    /// A layout, made once.
    pub fn layout(&mut self, data: LayoutData) -> Layout {
        let ty = match data {
            LayoutData::Num { scalar, width, .. } => Type::Num(scalar, width),
            LayoutData::Array { element, len, .. } => self.array(self.layout_type(element), len),
            LayoutData::Struct(ref members) => {
                let members: Vec<Type> = members.iter().map(|&(_, member)| self.layout_type(member)).collect();
                self.structure(&members)
            }
        };
        let data = match data {
            LayoutData::Num { scalar, width: 1, .. } => LayoutData::Num { scalar, width: 1, stride: scalar.bytes() },
            other => other,
        };
        self.layouts.intern((data, ty))
    }

    /// The layout of a scalar or vector with no gaps.
    pub fn packed(&mut self, scalar: Scalar, width: u16) -> Layout {
        self.layout(LayoutData::Num { scalar, width, stride: scalar.bytes() })
    }

    /// What an array or a struct holds.
    #[inline]
    pub fn as_aggregate(&self, ty: Type) -> Option<&Aggregate> {
        if let Type::Aggregate(id) = ty { Some(&self.aggregates[id].0) } else { None }
    }

    /// What a pointer points to.
    #[inline]
    pub fn as_pointer(&self, ty: Type) -> Option<Pointer> {
        if let Type::Pointer(id) = ty { Some(self.pointers[id]) } else { None }
    }

    /// What a handle stands for.
    #[inline]
    pub fn as_handle(&self, ty: Type) -> Option<HandleType> {
        if let Type::Handle(id) = ty { Some(self.handles[id]) } else { None }
    }

    /// What a layout says.
    #[inline]
    pub fn layout_data(&self, layout: Layout) -> &LayoutData {
        &self.layouts[layout].0
    }

    /// The type of the value that a layout places.
    #[inline]
    pub fn layout_type(&self, layout: Layout) -> Type {
        self.layouts[layout].1
    }

    /// The number of components, elements or members of a vector or aggregate.
    #[inline]
    pub fn member_count(&self, ty: Type) -> Option<u32> {
        match self.as_aggregate(ty) {
            Some(Aggregate::Array(_, len)) => Some(*len),
            Some(Aggregate::Struct(members)) => Some(members.len() as u32),
            None => ty.is_vector().then(|| ty.width().into()),
        }
    }

    /// The type of a component, element or member. Only a struct's index is checked.
    #[inline]
    pub fn member(&self, ty: Type, index: u32) -> Option<Type> {
        match self.as_aggregate(ty) {
            Some(Aggregate::Array(element, _)) => Some(*element),
            Some(Aggregate::Struct(members)) => members.get(index as usize).copied(),
            None => ty.scalar().filter(|_| ty.is_vector()).map(Type::from),
        }
    }

    /// The type of a pointer to a member of what `pointer` points at.
    pub fn member_pointer(&mut self, pointer: Type, index: u32) -> Option<Type> {
        let Pointer { space, pointee, layout } = self.as_pointer(pointer)?;
        let member = self.member(pointee, index)?;
        let Some(layout) = layout else { return Some(self.pointer(space, member)) };
        let layout = match *self.layout_data(layout) {
            LayoutData::Num { scalar, .. } => self.packed(scalar, 1),
            LayoutData::Array { element, .. } => element,
            LayoutData::Struct(ref members) => members[index as usize].1,
        };
        Some(self.buffer_pointer(layout))
    }

    /// How many scalars and handles a value of this type holds, saturating.
    #[inline]
    pub fn leaf_count(&self, ty: Type) -> u64 {
        if let Type::Aggregate(id) = ty { self.aggregates[id].1 } else { ty.width().into() }
    }

    /// Calls `visit` with the type of each scalar and handle in a value, in order.
    pub fn for_each_leaf(&self, ty: Type, visit: &mut impl FnMut(Type)) {
        match self.as_aggregate(ty) {
            _ if self.leaf_count(ty) == 0 => {}
            Some(Aggregate::Array(element, len)) => (0..*len).for_each(|_| self.for_each_leaf(*element, visit)),
            Some(Aggregate::Struct(members)) => members.iter().for_each(|&member| self.for_each_leaf(member, visit)),
            None => (0..ty.width()).for_each(|_| visit(ty.scalar().map_or(ty, Type::from))),
        }
    }

    /// Calls `visit` with the byte offset and type of each scalar that a layout places, in order.
    pub fn for_each_offset(&self, layout: Layout, base: u32, visit: &mut impl FnMut(u32, Scalar)) {
        let at = |index: u32, stride: u32| base.wrapping_add(index.wrapping_mul(stride));
        match *self.layout_data(layout) {
            _ if self.leaf_count(self.layout_type(layout)) == 0 => {}
            LayoutData::Num { scalar, width, stride } => (0..width.into()).for_each(|i| visit(at(i, stride), scalar)),
            LayoutData::Array { element, len, stride } => {
                (0..len).for_each(|i| self.for_each_offset(element, at(i, stride), visit));
            }
            LayoutData::Struct(ref members) => {
                members.iter().for_each(|&(offset, member)| self.for_each_offset(member, at(1, offset), visit));
            }
        }
    }

    /// The offset just past the last byte that a layout places, saturating.
    pub fn extent(&self, layout: Layout) -> u32 {
        let last = |count: u32, stride: u32| count.saturating_sub(1).saturating_mul(stride);
        match *self.layout_data(layout) {
            LayoutData::Num { scalar, width, stride } => last(width.into(), stride).saturating_add(scalar.bytes()),
            LayoutData::Array { element, len, stride } => last(len, stride).saturating_add(self.extent(element)),
            LayoutData::Struct(ref members) => {
                members.iter().map(|&(offset, member)| offset.saturating_add(self.extent(member))).max().unwrap_or(0)
            }
        }
    }
}
