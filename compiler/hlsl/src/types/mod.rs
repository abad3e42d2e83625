//! HLSL's types. Matrix orientation is no part of a type: it travels beside one, in [`Qualified`].

mod object;
mod scalar;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::ast::Mods;
use crate::error::Pos;
pub(crate) use object::{ObjectKind, Role, object_name};
pub(crate) use scalar::{Family, Scalar, Shape, numeric_name};

/// Declares indices into the front end's tables.
macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(u32);
        cranelift_entity::entity_impl!($name);
    )*};
}
pub(crate) use ids;

ids!(ArrayId, StructId, EnumId, ObjectId, PointerId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    String,
    Num(Scalar, Shape),
    Enum(EnumId, Scalar),
    Array(ArrayId),
    Struct(StructId),
    Object(ObjectId),
    /// A `vk::BufferPointer`, which as a number is its address.
    Pointer(PointerId),
}

impl Type {
    pub const BOOL: Type = Type::Num(Scalar::Bool, Shape::Scalar);
    pub const UINT: Type = Type::Num(Scalar::U32, Shape::Scalar);

    pub fn vector(scalar: Scalar, width: u16) -> Type {
        Type::Num(scalar, Shape::of_width(width))
    }

    /// The component type and shape of a number, enum or pointer.
    pub fn numeric(self) -> Option<(Scalar, Shape)> {
        match self {
            Type::Num(scalar, shape) => Some((scalar, shape)),
            Type::Enum(_, scalar) => Some((scalar, Shape::Scalar)),
            Type::Pointer(_) => Some((Scalar::U64, Shape::Scalar)),
            _ => None,
        }
    }

    pub fn scalar(self) -> Option<Scalar> {
        self.numeric().map(|(scalar, _)| scalar)
    }

    /// The shape of a number; anything else counts as a scalar.
    pub fn shape(self) -> Shape {
        self.numeric().map_or(Shape::Scalar, |(_, shape)| shape)
    }

    pub fn with_scalar(self, scalar: Scalar) -> Type {
        Type::Num(scalar, self.shape())
    }

    /// The same type, with literal components given their default type.
    pub fn concrete(self) -> Type {
        if let Type::Num(scalar, shape) = self { Type::Num(scalar.concrete(), shape) } else { self }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Num(scalar, Shape::Scalar)
    }
}

/// A type with the modifiers that were written on it or on its typedef.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Qualified {
    pub ty: Type,
    pub mods: Mods,
}

impl Qualified {
    pub fn is_row_major(self) -> bool {
        self.mods.contains(Mods::ROW_MAJOR)
            || self.mods.contains(Mods::DEFAULT_ROW_MAJOR) && !self.mods.contains(Mods::COLUMN_MAJOR)
    }

    pub fn with_type(self, ty: Type) -> Qualified {
        Qualified { ty, ..self }
    }
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Qualified {
        Qualified { ty, mods: Mods::empty() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Array {
    pub element: Type,
    /// 0 when it has no length.
    pub len: u32,
    pub patch: Option<Patch>,
}

/// What tells an array of control points from a plain one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Patch {
    Input,
    Output,
}

impl Patch {
    pub fn name(self) -> &'static str {
        match self {
            Patch::Input => "InputPatch",
            Patch::Output => "OutputPatch",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    pub pointee: Type,
    /// 0 when it is not stated.
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    /// `void` for an object with no element.
    pub element: Type,
    /// Of an element that is a matrix, or an array of them.
    pub row_major: bool,
    /// `unorm` or `snorm`, if its element has either.
    pub norm: Mods,
}

impl Object {
    pub fn qualified_element(self) -> Qualified {
        Qualified { ty: self.element, mods: if self.row_major { Mods::ROW_MAJOR } else { Mods::empty() } }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BitRange {
    pub offset: u32,
    pub width: u32,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field<'a> {
    pub pos: Pos,
    /// Empty for a base class and for padding bits.
    pub name: &'a str,
    pub ty: Qualified,
    pub semantic: Option<&'a str>,
    /// Which member of the IR struct holds it. Neighbouring bit-fields share one.
    pub member: u32,
    pub bits: Option<BitRange>,
}

impl Field<'_> {
    pub fn is_base(&self) -> bool {
        self.name.is_empty() && self.bits.is_none()
    }

    /// Whether it starts a member of the IR struct.
    pub fn starts_member(&self) -> bool {
        self.bits.is_none_or(|bits| bits.offset == 0)
    }

    /// The type of the IR member that holds it.
    pub fn stored_type(&self) -> Type {
        if self.bits.is_some() && self.ty.ty.scalar() == Some(Scalar::Bool) { Type::UINT } else { self.ty.ty }
    }

    /// Whether an initialiser list gives it a value.
    pub fn takes_value(&self) -> bool {
        !self.name.is_empty() || self.is_base()
    }
}

/// What a type holds, at any depth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contents {
    /// Scalars and objects, as an initialiser list counts them.
    pub leaves: u64,
    /// As `leaves`, but an empty struct or an array with no length counts too. It bounds the work of a walk.
    pub weight: u64,
    pub depth: usize,
    pub numbers: bool,
    pub objects: bool,
    pub ray_queries: bool,
    pub bit_fields: bool,
    pub precise_fields: bool,
    pub unsized_arrays: bool,
}

impl Contents {
    pub fn add(&mut self, part: Contents) {
        self.leaves = self.leaves.saturating_add(part.leaves);
        self.weight = self.weight.saturating_add(part.weight);
        self.depth = self.depth.max(part.depth + 1);
        self.numbers |= part.numbers;
        self.objects |= part.objects;
        self.ray_queries |= part.ray_queries;
        self.bit_fields |= part.bit_fields;
        self.precise_fields |= part.precise_fields;
        self.unsized_arrays |= part.unsized_arrays;
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Struct<'a> {
    pub name: String,
    pub fields: Vec<Field<'a>>,
    pub contents: Contents,
    pub is_complete: bool,
    /// It is a `vk::SampledTexture…`: a texture and a sampler with one binding.
    pub is_sampled_texture: bool,
}

/// The types of one shader.
#[derive(Default)]
pub(crate) struct Types<'a> {
    pub structs: PrimaryMap<StructId, Struct<'a>>,
    pub enums: PrimaryMap<EnumId, &'a str>,
    arrays: PrimaryMap<ArrayId, Array>,
    objects: PrimaryMap<ObjectId, Object>,
    array_ids: FxHashMap<Array, ArrayId>,
    object_ids: FxHashMap<Object, ObjectId>,
    pointers: PrimaryMap<PointerId, Pointer>,
    pointer_ids: FxHashMap<Pointer, PointerId>,
}

impl<'a> Types<'a> {
    pub fn array(&mut self, element: Type, len: u32) -> Type {
        self.array_of(Array { element, len, patch: None })
    }

    pub fn array_of(&mut self, array: Array) -> Type {
        Type::Array(*self.array_ids.entry(array).or_insert_with(|| self.arrays.push(array)))
    }

    pub fn pointer(&mut self, pointer: Pointer) -> Type {
        Type::Pointer(*self.pointer_ids.entry(pointer).or_insert_with(|| self.pointers.push(pointer)))
    }

    pub fn as_pointer(&self, ty: Type) -> Option<Pointer> {
        if let Type::Pointer(id) = ty { Some(self.pointers[id]) } else { None }
    }

    pub fn role(&self, ty: Type) -> Option<Role> {
        self.as_object(ty).map(|object| object.kind.role)
    }

    pub fn object(&mut self, object: Object) -> Type {
        Type::Object(*self.object_ids.entry(object).or_insert_with(|| self.objects.push(object)))
    }

    pub fn as_array(&self, ty: Type) -> Option<Array> {
        if let Type::Array(id) = ty { Some(self.arrays[id]) } else { None }
    }

    pub fn as_object(&self, ty: Type) -> Option<Object> {
        if let Type::Object(id) = ty { Some(self.objects[id]) } else { None }
    }

    /// A struct's fields, base classes first; none for any other type.
    pub fn fields(&self, ty: Type) -> &[Field<'a>] {
        if let Type::Struct(id) = ty { &self.structs[id].fields } else { &[] }
    }

    pub fn is_sampled_texture(&self, ty: Type) -> bool {
        matches!(ty, Type::Struct(id) if self.structs[id].is_sampled_texture)
    }

    /// The type with all array dimensions taken off.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    pub fn contents(&self, ty: Type) -> Contents {
        let leaf = |count: u64| Contents { leaves: count, weight: count, ..Contents::default() };
        match ty {
            Type::Void | Type::String => Contents::default(),
            Type::Num(..) | Type::Enum(..) | Type::Pointer(_) => {
                Contents { numbers: true, ..leaf(ty.shape().count().into()) }
            }
            Type::Object(id) => Contents {
                objects: true,
                ray_queries: matches!(self.objects[id].kind.role, Role::RayQuery(_)),
                ..leaf(1)
            },
            Type::Struct(id) => {
                let contents = self.structs[id].contents;
                Contents { weight: contents.weight.max(1), ..contents }
            }
            Type::Array(id) => {
                let Array { element, len, .. } = self.arrays[id];
                let each = self.contents(element);
                Contents {
                    leaves: each.leaves.saturating_mul(len.into()),
                    weight: each.weight.saturating_mul(len.max(1).into()),
                    depth: each.depth + 1,
                    unsized_arrays: each.unsized_arrays || len == 0,
                    ..each
                }
            }
        }
    }

    /// Calls `visit` with the type of each scalar and object in a value, in the order of an initialiser list.
    pub fn for_each_leaf(&self, ty: Type, visit: &mut impl FnMut(Type)) {
        if let Some((scalar, shape)) = ty.numeric() {
            (0..shape.count()).for_each(|_| visit(scalar.into()));
        } else if let Some(Array { element, len, .. }) = self.as_array(ty) {
            (0..len).for_each(|_| self.for_each_leaf(element, visit));
        } else if let Type::Object(_) = ty {
            visit(ty);
        }
        self.fields(ty)
            .iter()
            .filter(|field| field.takes_value())
            .for_each(|field| self.for_each_leaf(field.ty.ty, visit));
    }

    /// The component type and the number of channels of a texel of this type.
    pub fn channels(&self, element: Type) -> (Scalar, u16) {
        let mut first = None;
        self.for_each_leaf(element, &mut |leaf| first = first.or(leaf.scalar()));
        (first.filter(|&scalar| scalar != Scalar::Bool).unwrap_or(Scalar::U32), self.contents(element).leaves as u16)
    }

    /// The fields that lead from `derived` to its base class `base`.
    pub fn path_to_base(&self, derived: Type, base: Type) -> Option<Vec<u32>> {
        if derived == base {
            return Some(Vec::new());
        }
        let mut bases = self.fields(derived).iter().zip(0..).take_while(|(field, _)| field.is_base());
        bases.find_map(|(field, index)| Some([vec![index], self.path_to_base(field.ty.ty, base)?].concat()))
    }

    /// The type as HLSL writes it.
    pub fn show(&self, ty: Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::String => "string".into(),
            Type::Num(scalar, Shape::Scalar) => scalar.to_string(),
            Type::Num(scalar, Shape::Vector(width @ ..=4)) => format!("{scalar}{width}"),
            Type::Num(scalar, Shape::Vector(width)) => format!("vector<{scalar}, {width}>"),
            Type::Num(scalar, Shape::Matrix(rows, columns)) => format!("{scalar}{rows}x{columns}"),
            Type::Enum(id, _) => self.enums[id].into(),
            Type::Struct(id) => self.structs[id].name.clone(),
            Type::Pointer(id) => format!("vk::BufferPointer<{}>", self.show(self.pointers[id].pointee)),
            Type::Array(id) if let Array { element, len, patch: Some(patch) } = self.arrays[id] => {
                format!("{}<{}, {len}>", patch.name(), self.show(element))
            }
            Type::Array(_) => {
                let dims = std::iter::successors(self.as_array(ty), |array| self.as_array(array.element));
                let dim = |array: Array| if array.len == 0 { "[]".into() } else { format!("[{}]", array.len) };
                self.show(self.innermost(ty)) + &dims.map(dim).collect::<String>()
            }
            Type::Object(id) => match self.objects[id] {
                Object { kind, element: Type::Void, .. } => kind.name.into(),
                Object { kind, element, .. } => format!("{}<{}>", kind.name, self.show(element)),
            },
        }
    }
}
