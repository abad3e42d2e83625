//! Struct and enum definitions.

use super::Checker;
use super::scope::{Entity, ScopeId, Wanted};
use super::template::Instance;
use crate::ast::{self, Attributes, Declarator, EnumDef, Mods, StructDef};
use crate::error::{Pos, Res, bail};
use crate::types::{BitRange, Field, Qualified, Scalar, Shape, Struct, StructId, Type};
use crate::value::Value;

pub(super) const UNNAMED_STRUCT: &str = "unnamed struct";

/// What the checker knows of a struct beyond its type.
pub(super) struct StructSource<'a> {
    pub scope: ScopeId,
    pub instance: Option<Instance<'a>>,
    /// Its definition has begun.
    pub is_started: bool,
    pub is_interface: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn new_struct(&mut self, name: String, parent: ScopeId) -> StructId {
        let scope = self.new_scope(parent);
        self.program.types.structs.push(Struct { name, ..Struct::default() });
        let id =
            self.struct_sources.push(StructSource { scope, instance: None, is_started: false, is_interface: false });
        self.scopes[scope].owner = Some(id);
        id
    }

    pub(super) fn struct_decl(&mut self, def: &StructDef<'a>) -> Res<Type> {
        let name = def.name.name;
        let id = match self.own(self.here.scope, name) {
            Some(Entity::Type(Qualified { ty: Type::Struct(id), .. })) => id,
            _ => {
                let id = self.new_struct(if name.is_empty() { UNNAMED_STRUCT } else { name }.into(), self.here.scope);
                self.declare(def.pos, name, Entity::Type(Type::Struct(id).into()))?;
                id
            }
        };
        if def.members.is_some() {
            self.define_struct(id, def)?;
        }
        Ok(Type::Struct(id))
    }

    pub(super) fn define_struct(&mut self, id: StructId, def: &StructDef<'a>) -> Res<()> {
        let source = &mut self.struct_sources[id];
        if std::mem::replace(&mut source.is_started, true) {
            bail!(def.pos, "`{}` is already defined", def.name.name);
        }
        source.is_interface = def.is_interface;
        let scope = source.scope;
        self.in_scope(scope, |this| {
            for path in def.bases {
                let Some(Entity::Type(Qualified { ty: ty @ Type::Struct(base), .. })) =
                    this.resolve(path, Wanted::NoValue)?
                else {
                    bail!(path.pos, "`{}` is not a struct", path.last.name);
                };
                this.complete(path.pos, ty)?;
                if !this.struct_sources[base].is_interface {
                    this.import(path.pos, scope, this.struct_sources[base].scope)?;
                    this.add_field(id, Self::plain_field(path.pos, "", ty))?;
                }
            }
            this.nested(def.pos, |this| {
                def.members.unwrap_or_default().iter().try_for_each(|member| this.declaration(member))
            })
        })?;
        self.program.types.structs[id].is_complete = true;
        Ok(())
    }

    pub(super) fn plain_field(pos: Pos, name: &'a str, ty: Type) -> Field<'a> {
        Field { pos, name, ty: ty.into(), semantic: None, member: 0, bits: None }
    }

    pub(super) fn field_decl(
        &mut self,
        id: StructId,
        attributes: Attributes<'a>,
        ty: Qualified,
        declarator: &Declarator<'a>,
    ) -> Res<()> {
        let Declarator { pos, name, annotations, .. } = *declarator;
        self.complete(pos, ty.ty)?;
        if let Some(init) = declarator.init {
            bail!(init.pos, "a field cannot have an initialiser");
        }
        if matches!(ty.ty, Type::Void | Type::String) {
            bail!(pos, "a field cannot have type `{}`", self.show(ty.ty));
        }
        self.vulkan_attributes(pos, attributes)?;
        let bits = annotations.bit_width.map(|width| self.bit_range(id, ty.ty, width)).transpose()?;
        self.add_field(id, Field { pos, name, ty, semantic: annotations.semantic, member: 0, bits })
    }

    /// A bit-field goes after the one before it, if that has a type of the same size and leaves room.
    fn bit_range(&mut self, id: StructId, ty: Type, width: &ast::Expr<'a>) -> Res<BitRange> {
        let Some((scalar, Shape::Scalar)) = ty.numeric().filter(|(scalar, _)| !scalar.is_float()) else {
            bail!(width.pos, "a bit-field cannot have type `{}`", self.show(ty));
        };
        let unit = |scalar: Scalar| scalar.stored().bytes() * 8;
        let width = match self.constant_int(width)? {
            bits if (0..=unit(scalar).into()).contains(&bits) => bits as u32,
            bits => bail!(width.pos, "`{}` does not have {bits} bits", self.show(ty)),
        };
        let previous = self.program.types.structs[id]
            .fields
            .last()
            .filter(|last| last.ty.ty.scalar().map(unit) == Some(unit(scalar)));
        let used = previous.and_then(|last| last.bits).map_or(0, |bits| bits.offset + bits.width);
        let is_signed = scalar.is_signed() && !matches!(ty, Type::Enum(id, _) if self.unsigned_enums[id]);
        Ok(match width {
            // An empty bit-field is padding up to the end of the word.
            0 if used > 0 => BitRange { offset: used, width: unit(scalar) - used, is_signed },
            _ => BitRange { offset: if used + width <= unit(scalar) { used } else { 0 }, width, is_signed },
        })
    }

    pub(super) fn add_field(&mut self, id: StructId, mut field: Field<'a>) -> Res<()> {
        if field.bits.is_some_and(|bits| bits.width == 0) {
            return Ok(());
        }
        let mut contents = self.program.types.contents(field.ty.ty);
        contents.bit_fields |= field.bits.is_some();
        contents.precise_fields |= field.ty.mods.contains(Mods::PRECISE);
        contents.leaves *= u64::from(field.takes_value());
        let def = &mut self.program.types.structs[id];
        field.member = def.fields.last().map_or(0, |last| last.member + u32::from(field.starts_member()));
        def.contents.add(contents);
        def.fields.push(field);
        let entity = Entity::Field(id, def.fields.len() as u32 - 1);
        self.in_scope(self.struct_sources[id].scope, |this| this.declare(field.pos, field.name, entity))?;
        self.within_size_limits(field.pos, Type::Struct(id))
    }

    /// Whether an enum's values fit a `uint` and not an `int`. Any mistake in them is reported when they are declared.
    fn needs_top_bit(&mut self, def: &EnumDef<'a>) -> bool {
        let (scope, mut next, mut numbers) = (self.new_scope(self.here.scope), 0, Vec::new());
        for &(pos, name, init) in def.values {
            let number =
                init.and_then(|init| self.in_scope(scope, |this| this.constant_int(init)).ok()).unwrap_or(next);
            let scalar = if number > i32::MAX.into() { Scalar::U32 } else { Scalar::I32 };
            let entity = Entity::Constant(Type::Num(scalar, Shape::Scalar), Value::int(scalar, number as i64));
            let _ = self.in_scope(scope, |this| this.declare(pos, name, entity));
            numbers.push(number);
            next = number.wrapping_add(1);
        }
        numbers.iter().all(|&number| number >= 0) && numbers.iter().any(|&number| number > i32::MAX.into())
    }

    pub(super) fn enum_decl(&mut self, pos: Pos, def: &EnumDef<'a>) -> Res<Type> {
        let scalar = match &def.underlying {
            Some(spec) => match self.type_spec(spec)?.ty {
                Type::Num(scalar, Shape::Scalar) if !scalar.is_float() => scalar,
                other => bail!(spec.pos, "an enum cannot be based on `{}`", self.show(other)),
            },
            None if !def.scoped && self.needs_top_bit(def) => Scalar::U32,
            None => Scalar::I32,
        };
        let (ty, id) = match self.own(self.here.scope, def.name) {
            Some(Entity::Type(Qualified { ty: ty @ Type::Enum(id, _), .. })) => (ty, id),
            _ => {
                let id = self.program.types.enums.push(if def.name.is_empty() { "unnamed enum" } else { def.name });
                (Type::Enum(id, scalar), id)
            }
        };
        self.declare(pos, def.name, Entity::Type(ty.into()))?;
        let scope = self.new_scope(self.here.scope);
        self.enum_scopes[id] = Some(scope);
        self.unsigned_enums[id] = def.underlying.is_none() && !def.scoped;
        let mut next = 0;
        for &(pos, name, init) in def.values {
            let number = init.map_or(Ok(next), |init| self.in_scope(scope, |this| this.constant_int(init)))?;
            let entity = Entity::Constant(ty, Value::int(ty.scalar().unwrap_or(scalar), number as i64));
            self.in_scope(scope, |this| this.declare(pos, name, entity))?;
            if !def.scoped {
                self.declare(pos, name, entity)?;
            }
            self.unsigned_enums[id] &= number >= 0;
            next = number.wrapping_add(1);
        }
        Ok(ty)
    }
}
