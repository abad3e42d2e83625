//! Scopes, and what names mean in them.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Checker;
use super::template::TemplateId;
use crate::ast::{Path, Segment};
use crate::error::{Pos, Res, bail};
use crate::hir::{FunctionId, VarId};
use crate::limits;
use crate::types::{Qualified, StructId, Type, ids};
use crate::value::Value;

ids!(ScopeId, OverloadsId);

#[derive(Default)]
pub(super) struct Scope {
    pub parent: Option<ScopeId>,
    /// Scopes whose names show through: base classes and `using namespace`.
    pub imports: Vec<ScopeId>,
    /// The struct whose members these are.
    pub owner: Option<StructId>,
    pub has_names: bool,
    pub is_namespace: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Callable {
    Function(FunctionId),
    Template(TemplateId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entity {
    Variable(VarId),
    Field(StructId, u32),
    Functions(OverloadsId),
    Type(Qualified),
    /// An enumerator or a template's value parameter.
    Constant(Type, Value),
    Namespace(ScopeId),
    /// A template of a struct, alias or constant.
    Template(TemplateId),
}

impl Entity {
    pub fn is_value(self) -> bool {
        matches!(self, Entity::Variable(_) | Entity::Field(..) | Entity::Functions(_) | Entity::Constant(..))
    }
}

/// Which meanings of a name a lookup accepts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Anything,
    /// Types, templates and namespaces: a variable named like its type does not hide that type.
    NoValue,
}

impl<'a> Checker<'a> {
    pub(super) fn global_scope() -> ScopeId {
        ScopeId::new(0)
    }

    pub(super) fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), ..Scope::default() })
    }

    /// Checks a block, whose names go out of scope after it.
    pub(super) fn in_block<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.here.scope;
        self.here.scope = self.new_scope(outer);
        let result = step(self);
        self.here.scope = outer;
        result
    }

    pub(super) fn bind(&mut self, scope: ScopeId, name: &'a str, entity: Entity) -> Option<Entity> {
        self.scopes[scope].has_names = true;
        self.names.insert((scope, name), entity)
    }

    /// Declares a name in the current scope. An empty name declares nothing.
    pub(super) fn declare(&mut self, pos: Pos, name: &'a str, entity: Entity) -> Res<()> {
        if name.is_empty() {
            return Ok(());
        }
        match (self.bind(self.here.scope, name, entity), entity) {
            (None, _) => {}
            (Some(Entity::Type(old)), Entity::Type(new)) if old.ty == new.ty => {}
            // As in C, a value may share its name with a struct, which then lives on in a scope of its own.
            (Some(old @ Entity::Type(_)), new) if new.is_value() => {
                let hidden = self.scopes.push(Scope::default());
                self.bind(hidden, name, old);
                self.import(pos, self.here.scope, hidden)?;
            }
            (Some(old), new) if old == new => {}
            _ => bail!(pos, "`{name}` is already declared in this scope"),
        }
        Ok(())
    }

    pub(super) fn import(&mut self, pos: Pos, into: ScopeId, from: ScopeId) -> Res<()> {
        let imports = &mut self.scopes[into].imports;
        if !imports.contains(&from) {
            imports.push(from);
        }
        pos.within(imports.len(), limits::NESTING, "the number of base classes or namespaces in use")
    }

    pub(super) fn own(&self, scope: ScopeId, name: &str) -> Option<Entity> {
        self.scopes[scope].has_names.then(|| self.names.get(&(scope, name)).copied())?
    }

    /// Every meaning of a name in a scope and in those that it imports, nearest first.
    pub(super) fn meanings(&self, scope: ScopeId, name: &str) -> SmallVec<[Entity; 2]> {
        let mut scopes = SmallVec::<[ScopeId; 8]>::from_slice(&[scope]);
        let (mut found, mut next) = (SmallVec::new(), 0);
        while let Some(&scope) = scopes.get(next) {
            found.extend(self.own(scope, name));
            for &import in &self.scopes[scope].imports {
                if !scopes.contains(&import) {
                    scopes.push(import);
                }
            }
            next += 1;
        }
        found
    }

    /// Looks a name up in one scope. Functions from several namespaces overload one another.
    pub(super) fn find_in(&mut self, scope: ScopeId, name: &str, wanted: Wanted) -> Option<Entity> {
        let accepts = |entity: &Entity| wanted == Wanted::Anything || !entity.is_value();
        if self.scopes[scope].imports.is_empty() {
            return self.own(scope, name).filter(accepts);
        }
        let mut found = self.meanings(scope, name);
        found.retain(|entity| accepts(entity));
        if let ([Entity::Functions(_), _, ..], None) = (&found[..], self.scopes[scope].owner) {
            let sets =
                found.iter().filter_map(|entity| if let Entity::Functions(set) = entity { Some(*set) } else { None });
            let merged = sets.flat_map(|set| self.overloads[set].iter().copied()).collect();
            return Some(Entity::Functions(self.overloads.push(merged)));
        }
        found.first().copied()
    }

    /// Looks an unqualified name up from the current scope outwards.
    pub(super) fn find(&mut self, name: &str, wanted: Wanted) -> Option<Entity> {
        let mut scope = self.here.scope;
        loop {
            if let Some(entity) = self.find_in(scope, name, wanted) {
                return Some(entity);
            }
            scope = self.scopes[scope].parent?;
        }
    }

    /// The scope in which the last name of a path is looked up, if the path names one.
    pub(super) fn qualifying_scope(&mut self, path: &Path<'a>) -> Res<Option<ScopeId>> {
        let mut scope = path.rooted.then(Self::global_scope);
        for segment in path.qualifiers {
            scope = Some(self.scope_named(path.pos, scope, segment)?);
        }
        Ok(scope)
    }

    pub(super) fn scope_named(&mut self, pos: Pos, outer: Option<ScopeId>, segment: &Segment<'a>) -> Res<ScopeId> {
        let name = segment.name;
        match self.resolve_segment(pos, outer, segment, Wanted::NoValue)? {
            Some(Entity::Namespace(scope)) => Ok(scope),
            Some(Entity::Type(Qualified { ty: ty @ Type::Struct(id), .. })) => {
                self.instantiate(pos, ty)?;
                Ok(self.struct_sources[id].scope)
            }
            Some(Entity::Type(Qualified { ty: Type::Enum(id, _), .. })) => {
                Ok(self.enum_scopes[id].unwrap_or(self.here.scope))
            }

            _ => bail!(pos, "`{name}` is not a namespace, struct or enum"),
        }
    }

    /// What a path means, with a template's arguments applied. Intrinsics are not found here.
    pub(super) fn resolve(&mut self, path: &Path<'a>, wanted: Wanted) -> Res<Option<Entity>> {
        self.refuse_dx(path)?;
        let scope = self.qualifying_scope(path)?;
        self.resolve_segment(path.pos, scope, &path.last, wanted)
    }

    fn resolve_segment(
        &mut self,
        pos: Pos,
        scope: Option<ScopeId>,
        segment: &Segment<'a>,
        wanted: Wanted,
    ) -> Res<Option<Entity>> {
        let found = match scope {
            Some(scope) => self.find_in(scope, segment.name, wanted),
            None => self.find(segment.name, wanted),
        };
        let template = match found {
            None if scope.is_none_or(|scope| scope == Self::global_scope()) => {
                let ty = self.builtin_type(pos, segment)?;
                return match ty.map(|ty| Entity::Type(ty.into())).or_else(|| self.prelude(segment.name)) {
                    None if scope.is_none() && self.sees_vk() => self.vulkan_name(pos, segment),
                    found => Ok(found),
                };
            }
            None if scope == Some(self.vk) => return self.vulkan_name(pos, segment),
            Some(Entity::Template(template)) => template,
            // Within an instance, the template's name means that instance unless it has arguments.
            Some(Entity::Type(Qualified { ty: Type::Struct(id), .. })) if segment.args.is_some() => {
                let Some(instance) = &self.struct_sources[id].instance else {
                    bail!(pos, "`{}` is not a template", segment.name)
                };
                instance.template
            }
            other => return Ok(other),
        };
        self.nested(pos, |this| this.apply_template(pos, template, segment.args.unwrap_or_default())).map(Some)
    }
}
