//! Function declarations and bodies.

use wavecheck_ir::Marks;

use super::scope::{Callable, Entity, ScopeId};
use super::{Checker, Context};
use crate::ast::{self, Mods, attribute};
use crate::error::{ErrorKind, Pos, Res, bail};
use crate::hir::{Body, Function, FunctionId, Storage, VarId};
use crate::types::Type;

/// Where a function was written.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    /// The definition, if there is one yet.
    pub syntax: &'a ast::Function<'a>,
    /// The first declaration, which may hold the default arguments and attributes.
    pub first: &'a ast::Function<'a>,
    pub scope: ScopeId,
    /// Above 0 in a template instance, whose body is checked only once it is used.
    pub template_depth: usize,
    pub is_used: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn function_decl(&mut self, syntax: &'a ast::Function<'a>) -> Res<()> {
        let (pos, name) = (syntax.name.pos, syntax.name.last.name);
        if self.here.function.is_some() {
            return self.local_function_decl(syntax);
        }
        let outside = self.qualifying_scope(&syntax.name)?;
        let scope = outside.unwrap_or(self.here.scope);
        let function = self.signature(syntax, scope)?;
        let id = match self.declared_before(scope, &function) {
            Some(id) => self.redeclare(id, syntax, function)?,
            None if outside.is_some() => bail!(pos, "this `{name}` matches no declaration"),
            None => {
                let id = self.add_function(function, syntax, scope);
                self.add_overload(pos, name, Callable::Function(id)).map(|()| id)?
            }
        };
        if syntax.body.is_none() || self.sources[id].template_depth > 0 {
            return Ok(());
        }
        if self.scopes[self.here.scope].owner.is_some() {
            self.waiting_methods.push(id);
            return Ok(());
        }
        self.check_body(id)
    }

    /// A declaration in a block names a function of the namespace around it.
    fn local_function_decl(&mut self, syntax: &'a ast::Function<'a>) -> Res<()> {
        let ast::Path { pos, last, .. } = syntax.name;
        if syntax.body.is_some() {
            bail!(pos, "a function cannot be defined inside another");
        }
        let mut scopes = std::iter::successors(Some(self.here.scope), |&scope| self.scopes[scope].parent);
        let namespace = scopes.find(|&scope| self.scopes[scope].is_namespace).unwrap_or(Self::global_scope());
        let function = Function { this: None, ..self.signature(syntax, self.here.scope)? };
        let id = match self.declared_before(namespace, &function) {
            Some(id) => self.redeclare(id, syntax, function)?,
            None => self.add_function(function, syntax, namespace),
        };
        self.in_scope(namespace, |this| this.add_overload(pos, last.name, Callable::Function(id)))?;
        self.add_overload(pos, last.name, Callable::Function(id))
    }

    pub(super) fn add_function(
        &mut self,
        function: Function<'a>,
        syntax: &'a ast::Function<'a>,
        scope: ScopeId,
    ) -> FunctionId {
        self.program.functions.push(function);
        self.sources.push(Source {
            syntax,
            first: syntax,
            scope,
            template_depth: self.here.template_depth,
            is_used: false,
        })
    }

    pub(super) fn add_overload(&mut self, pos: Pos, name: &'a str, callable: Callable) -> Res<()> {
        if let Some(Entity::Functions(set)) = self.own(self.here.scope, name) {
            let set = &mut self.overloads[set];
            if !set.contains(&callable) {
                set.push(callable);
            }
            return pos.within(set.len(), crate::limits::OVERLOADS, "the number of overloads of one name");
        }
        let set = self.overloads.push(vec![callable]);
        self.declare(pos, name, Entity::Functions(set))
    }

    /// The struct that code in `scope` is a member of.
    pub(super) fn enclosing_struct(&self, scope: ScopeId) -> Option<Type> {
        let mut scopes = std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent);
        scopes.find_map(|scope| self.scopes[scope].owner).map(Type::Struct)
    }

    /// A function with no body yet, whose parameters are read in `scope`.
    pub(super) fn signature(&mut self, syntax: &ast::Function<'a>, scope: ScopeId) -> Res<Function<'a>> {
        self.in_scope(scope, |this| {
            let result = this.type_name(&syntax.result)?;
            let params = syntax.params.iter().map(|param| this.param(param)).collect::<Res<Vec<_>>>()?;
            this.vulkan_attributes(syntax.name.pos, syntax.attributes)?;
            let no_inline = attribute(syntax.attributes, "", "noinline").is_some();
            Ok(Function {
                pos: syntax.name.pos,
                name: syntax.name.last.name,
                this: this.enclosing_struct(scope).filter(|_| !result.mods.contains(Mods::STATIC)),
                params: this.slice(&params),
                result,
                semantic: syntax.semantic,
                marks: if no_inline { Marks::NOINLINE } else { Marks::empty() },
                body: Body::Missing,
            })
        })
    }

    fn param(&mut self, param: &ast::Param<'a>) -> Res<VarId> {
        let pos = param.declarator.pos;
        let base = self.type_spec(&param.spec)?;
        let ty = self.with_dims(pos, base, param.declarator.dims)?;
        if ty.ty == Type::Void {
            bail!(pos, "a parameter cannot have type `void`");
        }
        self.vulkan_attributes(pos, param.attributes)?;
        Ok(self.new_variable(ty, Storage::Local, &param.declarator))
    }

    pub(super) fn same_signature(&self, a: &Function, b: &Function) -> bool {
        let key = |&id: &VarId| {
            let param = &self.program.variables[id];
            (param.ty.ty, param.passing() == crate::hir::Passing::In)
        };
        a.params.iter().map(key).eq(b.params.iter().map(key))
            && (a.name != ast::CONVERSION || a.result.ty == b.result.ty)
    }

    fn declared_before(&self, scope: ScopeId, function: &Function<'a>) -> Option<FunctionId> {
        let Some(Entity::Functions(set)) = self.own(scope, function.name) else { return None };
        self.overloads[set].iter().find_map(|&callable| match callable {
            Callable::Function(id) if self.sources[id].scope == scope => {
                self.same_signature(&self.program.functions[id], function).then_some(id)
            }
            _ => None,
        })
    }

    pub(super) fn redeclare(
        &mut self,
        id: FunctionId,
        syntax: &'a ast::Function<'a>,
        new: Function<'a>,
    ) -> Res<FunctionId> {
        let old = &mut self.program.functions[id];
        if old.result.ty != new.result.ty {
            bail!(new.pos, "`{}` was declared with another return type", new.name);
        }
        if syntax.body.is_some() {
            if self.sources[id].syntax.body.is_some() {
                bail!(new.pos, "`{}` is already defined", new.name);
            }
            *old = Function {
                this: old.this,
                marks: old.marks | new.marks,
                semantic: new.semantic.or(old.semantic),
                ..new
            };
            self.sources[id].syntax = syntax;
        }
        Ok(id)
    }

    /// Notes that a function is called, so that its body is checked if it is a template instance.
    pub(super) fn use_function(&mut self, id: FunctionId) {
        let source = &mut self.sources[id];
        if !std::mem::replace(&mut source.is_used, true) && source.template_depth > 0 {
            self.waiting_instances.push(id);
        }
    }

    pub(super) fn check_body(&mut self, id: FunctionId) -> Res<()> {
        if self.sources[id].syntax.body.is_none() {
            self.adopt_outside_definition(id)?;
        }
        let Source { syntax, scope, template_depth, .. } = self.sources[id];
        let Some(statements) = syntax.body else { return Ok(()) };
        let scope = self.new_scope(scope);
        let context =
            Context { scope, function: Some(id), template_depth, can_break: false, continued: None, ..self.here };
        let checked = self.within(context, |this| {
            let Function { pos, params, result, .. } = this.program.functions[id];
            this.complete(pos, result.ty)?;
            for &param in params {
                let crate::hir::Variable { pos, name, ty, .. } = this.program.variables[param];
                this.complete(pos, ty.ty)?;
                this.declare(pos, name, Entity::Variable(param))?;
            }
            this.block_of(statements)
        });
        self.program.functions[id].body = match checked {
            Ok(body) => Body::Checked(body),
            Err(problem) if problem.kind == ErrorKind::Unsupported => Body::Refused(problem),
            Err(problem) => return Err(problem),
        };
        Ok(())
    }
}
