//! Fields, swizzles and subscripts.

use smallvec::SmallVec;
use wavecheck_ir::Shape as ResourceShape;

use super::Checker;
use super::scope::{Entity, Wanted};
use crate::ast::{self, Path};
use crate::error::{Pos, Res, bail};
use crate::hir::{ExprKind, Node};
use crate::types::{Object, Role, Scalar, Shape, StructId, Type};
use crate::value::Value;

type Picks = SmallVec<[u16; 4]>;

fn vector_picks(name: &str, width: u16) -> Option<Picks> {
    let letters = if name.starts_with(['r', 'g', 'b', 'a']) { "rgba" } else { "xyzw" };
    name.chars().map(|letter| letters.find(letter).map(|at| at as u16).filter(|&at| at < width)).collect()
}

/// Reads `_m00_m11`, which counts from 0, or `_11_22`, which counts from 1.
fn matrix_picks(name: &str, rows: u8, columns: u8) -> Option<Picks> {
    let pick = |cell: &str| {
        let (row, column) = match *cell.as_bytes() {
            [b'm', row, column] => (row.checked_sub(b'0')?, column.checked_sub(b'0')?),
            [row, column] => (row.checked_sub(b'1')?, column.checked_sub(b'1')?),
            _ => return None,
        };
        (row < rows && column < columns).then(|| u16::from(row * columns + column))
    };
    name.strip_prefix('_')?.split('_').map(pick).collect()
}

impl<'a> Checker<'a> {
    pub(super) fn has_role(&self, ty: Type, role: Role) -> bool {
        self.program.types.as_object(ty).is_some_and(|object| object.kind.role == role)
    }

    /// The object that `node` is, unless it belongs to a feature that is left out.
    pub(super) fn usable_object(&self, node: Node<'a>) -> Res<Option<Object>> {
        let object = self.program.types.as_object(node.ty);
        if let Some(Object { kind, .. }) = object
            && let Role::Refused(feature) = kind.role
        {
            return Err(node.pos.unsupported(format_args!("`{}` ({feature})", kind.name)));
        }
        Ok(object)
    }

    /// What a `ConstantBuffer` holds; anything else, unchanged.
    pub(super) fn unwrapped(&self, node: Node<'a>) -> Node<'a> {
        match self.program.types.as_object(node.ty) {
            Some(object) if object.kind.shape == ResourceShape::Constant => {
                self.node(node.pos, object.element, ExprKind::Contents(node))
            }
            _ => node,
        }
    }

    /// The texture of a `vk::SampledTexture…`, and its sampler; anything else, unchanged and alone.
    pub(super) fn texture_and_sampler(&self, node: Node<'a>) -> (Node<'a>, Option<Node<'a>>) {
        if !self.program.types.is_sampled_texture(node.ty) {
            return (node, None);
        }
        let field = |index: u32| {
            self.node(node.pos, self.program.types.fields(node.ty)[index as usize].ty.ty, ExprKind::Field(node, index))
        };
        (field(0), Some(field(1)))
    }

    /// The member of a struct that `path` names.
    pub(super) fn find_member(&mut self, class: StructId, path: &Path<'a>) -> Res<Option<Entity>> {
        self.complete(path.pos, Type::Struct(class))?;
        let scope = self.struct_sources[class].scope;
        let scope = if path.is_qualified() { self.qualifying_scope(path)?.unwrap_or(scope) } else { scope };
        Ok(self.find_in(scope, path.last.name, Wanted::Anything))
    }

    pub(super) fn member(&mut self, base: Node<'a>, path: &Path<'a>) -> Res<Node<'a>> {
        let (base, pos, name) = (self.unwrapped(base), path.pos, path.last.name);
        self.usable_object(base)?;
        let picks = match (base.ty, base.ty.shape()) {
            (Type::Struct(class), _) => match self.find_member(class, path)? {
                Some(Entity::Field(owner, index)) => return self.field(pos, base, owner, index),
                Some(entity) => return self.entity_value(pos, name, entity),
                None => None,
            },
            (Type::Array(_), _) if name == "Length" => {
                let len = self.program.types.as_array(base.ty).map_or(0, |array| array.len);
                return Ok(self.scalar_constant(pos, Value::int(Scalar::U32, len.into())));
            }
            (_, Shape::Matrix(rows, columns)) => matrix_picks(name, rows, columns),
            (_, shape) => vector_picks(name, shape.count()),
        };
        match picks.filter(|picks| picks.len() <= 4).zip(base.ty.scalar()) {
            Some((picks, scalar)) => Ok(self.swizzle(pos, base, scalar, &picks)),
            None => bail!(pos, "`{}` has no member `{name}`", self.show(base.ty)),
        }
    }

    pub(super) fn swizzle(&self, pos: Pos, base: Node<'a>, scalar: Scalar, picks: &[u16]) -> Node<'a> {
        let ty = Type::vector(scalar, picks.len() as u16);
        match base.kind {
            ExprKind::Constant(values) => {
                self.constant(pos, ty, &picks.iter().map(|&pick| values[usize::from(pick)]).collect::<Vec<_>>())
            }
            _ => self.node(pos, ty, ExprKind::Swizzle(base, self.slice(picks))),
        }
    }

    /// A field of `owner`, which is the struct of `base` or one of its bases.
    pub(super) fn field(&mut self, pos: Pos, base: Node<'a>, owner: StructId, index: u32) -> Res<Node<'a>> {
        let Some(base) = self.to_base(base, Type::Struct(owner)) else {
            bail!(pos, "this is a field of `{}`, not of `{}`", self.show(Type::Struct(owner)), self.show(base.ty));
        };
        let ty = self.program.types.structs[owner].fields[index as usize].ty.ty;
        Ok(self.node(pos, ty, ExprKind::Field(base, index)))
    }

    /// The part of `node` that is its base class `base`.
    pub(super) fn to_base(&self, node: Node<'a>, base: Type) -> Option<Node<'a>> {
        let path = self.program.types.path_to_base(node.ty, base)?;
        Some(path.into_iter().fold(node, |node, index| {
            self.node(node.pos, self.program.types.fields(node.ty)[index as usize].ty.ty, ExprKind::Field(node, index))
        }))
    }

    fn index(&mut self, index: Node<'a>, width: u16) -> Res<Node<'a>> {
        let is_signed = index.ty.scalar().is_some_and(Scalar::is_signed);
        self.convert(index, Type::vector(if is_signed { Scalar::I32 } else { Scalar::U32 }, width))
    }

    pub(super) fn subscript(&mut self, pos: Pos, base: &ast::Expr<'a>, index: &ast::Expr<'a>) -> Res<Node<'a>> {
        // `texture.mips[level][place]` and `texture.sample[number][place]`.
        if let ast::ExprKind::Index(inner, level) = base.kind
            && let ast::ExprKind::Member(texture, member) = inner.kind
            && matches!(member.last.name, "mips" | "sample")
        {
            let (texture, level, index) = (self.expr(texture)?, self.expr(level)?, self.expr(index)?);
            let texture = self.texture_and_sampler(texture).0;
            if let Some(object) = self.usable_object(texture)?.filter(|object| object.kind.shape.is_image()) {
                let level = self.index(level, 1)?;
                return self.element(pos, texture, object, index, Some(level));
            }
            let member = self.member(texture, member)?;
            let base = self.indexed(base.pos, member, level)?;
            return self.indexed(pos, base, index);
        }
        let (base, index) = (self.expr(base)?, self.expr(index)?);
        self.indexed(pos, base, index)
    }

    fn indexed(&mut self, pos: Pos, base: Node<'a>, index: Node<'a>) -> Res<Node<'a>> {
        let base = self.texture_and_sampler(self.unwrapped(base)).0;
        if let Some(call) = self.overloaded(pos, "operator[]", &[base, index])? {
            return Ok(call);
        }
        if let Some(object) = self.usable_object(base)? {
            return self.element(pos, base, object, index, None);
        }
        let (ty, len) = match (base.ty, self.program.types.as_array(base.ty)) {
            (Type::Num(scalar, Shape::Vector(width)), _) => (scalar.into(), Some(width)),
            (Type::Num(scalar, Shape::Matrix(rows, columns)), _) => {
                (Type::Num(scalar, Shape::Vector(columns.into())), Some(rows.into()))
            }
            (_, Some(array)) => (array.element, None),
            _ => bail!(pos, "a `{}` cannot be indexed", self.show(base.ty)),
        };
        let index = self.index(index, 1)?;
        if let Some((at, len)) = index.as_value().zip(len).filter(|&(at, len)| !(0..len.into()).contains(&at.as_int()))
        {
            bail!(index.pos, "index {} is out of range for a `{}`, which has {len}", at.as_int(), self.show(base.ty));
        }
        Ok(self.node(pos, ty, ExprKind::Index(base, index)))
    }

    fn element(
        &mut self,
        pos: Pos,
        base: Node<'a>,
        object: Object,
        index: Node<'a>,
        level: Option<Node<'a>>,
    ) -> Res<Node<'a>> {
        let shape = object.kind.shape;
        if object.kind.role == Role::Heap {
            let (ty, index) = (self.special_object("heap descriptor", Role::HeapEntry), self.index(index, 1)?);
            return Ok(self.node(pos, ty, ExprKind::HeapEntry(index)));
        }
        if object.kind.role != Role::Plain
            || shape.is_cube()
            || shape.is_subpass()
            || !shape.is_image() && shape != ResourceShape::Structured
        {
            bail!(pos, "a `{}` cannot be indexed", object.kind.name);
        }
        let index = self.convert(index, Type::vector(Scalar::U32, shape.coordinates().max(1)))?;
        Ok(self.node(pos, object.element, ExprKind::Element { object: base, index, level }))
    }
}
