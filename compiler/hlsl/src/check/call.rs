//! Calls, and the choice between overloads.

use super::Checker;
use super::cost::{self, Cost};
use super::scope::{Callable, Entity, OverloadsId, Wanted};
use super::template::Arg;
use crate::ast::{self, Path};
use crate::error::{Pos, Res, bail};
use crate::hir::{Argument, ExprKind, FunctionId, Node, Passing};
use crate::intrinsics::{self, Form, Intrinsic};
use crate::types::Type;

/// What a call gives to choose an overload by.
pub(super) struct Site<'s, 'a> {
    pub pos: Pos,
    pub name: &'a str,
    pub explicit: Option<&'s [Arg]>,
    pub args: &'s [Node<'a>],
}

impl<'a> Checker<'a> {
    pub(super) fn call(&mut self, callee: &ast::Expr<'a>, args: &[&ast::Expr<'a>]) -> Res<Node<'a>> {
        match &callee.kind {
            ast::ExprKind::Path(path) => self.call_by_name(path, args),
            ast::ExprKind::Member(object, path) => {
                let object = self.expr(object)?;
                self.call_method(self.unwrapped(object), path, args)
            }
            _ => {
                let object = self.expr(callee)?;
                self.call_object(object, args)
            }
        }
    }

    fn call_object(&mut self, object: Node<'a>, args: &[&ast::Expr<'a>]) -> Res<Node<'a>> {
        let operands = [vec![object], self.exprs(args)?].concat();
        match self.overloaded(object.pos, "operator()", &operands)? {
            Some(call) => Ok(call),
            None => bail!(object.pos, "a `{}` cannot be called", self.show(object.ty)),
        }
    }

    fn call_by_name(&mut self, path: &Path<'a>, args: &[&ast::Expr<'a>]) -> Res<Node<'a>> {
        let (pos, name) = (path.pos, path.last.name);
        let builtins = if path.qualifiers.is_empty() { intrinsics::functions(name) } else { &[] };
        let set = match self.resolve(path, Wanted::Anything)? {
            Some(Entity::Type(ty)) => return self.construct(pos, ty.ty, args),
            Some(Entity::Functions(set)) => Some(set),
            Some(_) if builtins.is_empty() => {
                let object = self.expr(&ast::Expr { pos, kind: ast::ExprKind::Path(*path) })?;
                return self.call_object(object, args);
            }
            _ => None,
        };
        let explicit = path.last.args.map(|args| self.template_args(args)).transpose()?;
        let site = Site { pos, name, explicit: explicit.as_deref(), args: &self.exprs(args)? };
        if set.is_none()
            && self.looks_in_vk(path)
            && let Some(call) = self.vulkan_call(&site)?
        {
            return Ok(call);
        }
        let mut candidates = set.map(|set| self.overloads[set].clone()).unwrap_or_default();
        if !path.is_qualified() {
            self.add_associated(&site, &mut candidates);
        }
        let user = self.best_function(&site, &candidates)?;
        // As in DXC, an intrinsic that can take the call wins over any function but a method, however well that fits.
        let is_method = user.is_some_and(|id| self.enclosing_struct(self.sources[id].scope).is_some());
        let builtin = self
            .best_builtin(&site, None, builtins)
            .filter(|found| user.is_none() || !is_method && !found.is_refused());
        match (builtin, user) {
            (Some(found), _) => self.builtin_call(&site, None, found),
            (None, Some(function)) => self.function_call(&site, function, None),
            (None, None) if candidates.is_empty() && builtins.is_empty() => bail!(pos, "unknown function `{name}`"),
            (None, None) => Err(self.no_overload(&site)),
        }
    }

    /// Adds the functions of this name in the namespaces of the arguments' structs.
    fn add_associated(&self, site: &Site<'_, 'a>, candidates: &mut Vec<Callable>) {
        for arg in site.args {
            let Type::Struct(class) = self.program.types.innermost(arg.ty) else { continue };
            let mut scopes =
                std::iter::successors(Some(self.struct_sources[class].scope), |&scope| self.scopes[scope].parent);
            let set = scopes.find_map(|scope| match self.own(scope, site.name) {
                Some(Entity::Functions(set)) if self.scopes[scope].owner.is_none() => Some(set),
                _ => None,
            });
            for callable in set.iter().flat_map(|&set| &self.overloads[set]) {
                if !candidates.contains(callable) {
                    candidates.push(*callable);
                }
            }
        }
    }

    pub(super) fn no_overload(&self, site: &Site<'_, 'a>) -> Box<crate::error::Problem> {
        let types: Vec<String> = site.args.iter().map(|arg| self.show(arg.ty)).collect();
        site.pos.invalid(format_args!("no form of `{}` takes ({})", site.name, types.join(", ")))
    }

    fn call_method(&mut self, object: Node<'a>, path: &Path<'a>, args: &[&ast::Expr<'a>]) -> Res<Node<'a>> {
        let (object, sampler) = self.texture_and_sampler(object);
        let Type::Struct(class) = object.ty else {
            let explicit = self.template_args(path.last.args.unwrap_or_default())?;
            let takes_sampler = |row: &Intrinsic| row.params.first().is_some_and(|param| param.form == Form::Sampler);
            let sampler = sampler.filter(|_| intrinsics::methods(path.last.name).iter().any(takes_sampler));
            let args: Vec<Node> = sampler.into_iter().chain(self.exprs(args)?).collect();
            let site = Site { pos: path.pos, name: path.last.name, explicit: Some(&explicit), args: &args };
            return self.builtin_method(&site, object);
        };
        let Some(Entity::Functions(set)) = self.find_member(class, path)? else {
            let member = self.member(object, path)?;
            return self.call_object(member, args);
        };
        let explicit = path.last.args.map(|args| self.template_args(args)).transpose()?;
        let site =
            Site { pos: path.pos, name: path.last.name, explicit: explicit.as_deref(), args: &self.exprs(args)? };
        match self.best_function(&site, &self.overloads[set].clone())? {
            Some(function) => self.function_call(&site, function, Some(object)),
            None => Err(self.no_overload(&site)),
        }
    }

    fn methods(&mut self, ty: Type, name: &str) -> Option<OverloadsId> {
        let Type::Struct(class) = ty else { return None };
        match self.find_in(self.struct_sources[class].scope, name, Wanted::Anything) {
            Some(Entity::Functions(set)) => Some(set),
            _ => None,
        }
    }

    /// A call of the operator function `name`, if an operand is a struct or enum that has one for these operands.
    pub(super) fn overloaded(&mut self, pos: Pos, name: &'a str, operands: &[Node<'a>]) -> Res<Option<Node<'a>>> {
        if operands.iter().all(|operand| matches!(operand.ty, Type::Num(..))) {
            return Ok(None);
        }
        let object = self.unwrapped(operands[0]);
        if let Some(set) = self.methods(object.ty, name) {
            let site = Site { pos, name, explicit: None, args: &operands[1..] };
            if let Some(function) = self.best_function(&site, &self.overloads[set].clone())? {
                return self.function_call(&site, function, Some(object)).map(Some);
            }
        }
        let site = Site { pos, name, explicit: None, args: operands };
        let mut candidates = match self.find_in(Self::global_scope(), name, Wanted::Anything) {
            Some(Entity::Functions(set)) => self.overloads[set].clone(),
            _ => Vec::new(),
        };
        self.add_associated(&site, &mut candidates);
        self.best_function(&site, &candidates)?.map(|function| self.function_call(&site, function, None)).transpose()
    }

    /// The conversion operator of `from` that best gives `to`, or any number.
    pub(super) fn conversion_operator(&mut self, from: Type, to: Option<Type>) -> Option<FunctionId> {
        let set = self.methods(from, ast::CONVERSION)?;
        let costs = self.overloads[set].iter().filter_map(|&callable| {
            let Callable::Function(id) = callable else { return None };
            let result = self.program.functions[id].result.ty;
            Some((to.map_or(result.numeric().map(|_| 0), |to| self.cost(result, to))?, id))
        });
        costs.min().map(|(_, id)| id)
    }

    pub(super) fn user_conversion(&mut self, node: Node<'a>, to: Option<Type>) -> Res<Option<Node<'a>>> {
        let site = Site { pos: node.pos, name: ast::CONVERSION, explicit: None, args: &[] };
        self.conversion_operator(node.ty, to)
            .map(|function| self.function_call(&site, function, Some(node)))
            .transpose()
    }

    fn default_argument(&self, id: FunctionId, at: usize) -> Option<&'a ast::Expr<'a>> {
        let source = self.sources[id];
        [source.first, source.syntax].iter().find_map(|syntax| syntax.params.get(at)?.declarator.init)
    }

    fn function_cost(&mut self, site: &Site<'_, 'a>, id: FunctionId) -> Res<Option<Cost>> {
        let params = self.program.functions[id].params;
        let has_defaults = (site.args.len()..params.len()).all(|at| self.default_argument(id, at).is_some());
        let mut total = (site.args.len() <= params.len() && has_defaults).then_some(0);
        for (&arg, &param) in site.args.iter().zip(params) {
            let (formal, passing) = (self.program.variables[param].ty.ty, self.program.variables[param].passing());
            self.instantiate(site.pos, formal)?;
            total = total.and_then(|total: Cost| Some(total.saturating_add(self.passing_cost(arg, formal, passing)?)));
        }
        Ok(total)
    }

    /// The cheapest candidate. Among equals, a plain function beats a template, and a narrow template a general one.
    fn best_function(&mut self, site: &Site<'_, 'a>, candidates: &[Callable]) -> Res<Option<FunctionId>> {
        let mut ranked = Vec::new();
        for &callable in candidates {
            let (function, generality) = match callable {
                Callable::Function(id) => (Some(id).filter(|_| site.explicit.is_none()), 0),
                Callable::Template(id) => {
                    let types: Vec<Type> = site.args.iter().map(|arg| arg.ty).collect();
                    (
                        self.function_instance(site.pos, id, site.explicit.unwrap_or_default(), &types, None)?,
                        self.generality(id),
                    )
                }
            };
            if let Some(id) = function
                && let Some(cost) = self.function_cost(site, id)?
            {
                ranked.push((cost, generality, id));
            }
        }
        ranked.sort_unstable();
        ranked.dedup();
        if let [best, next, ..] = ranked[..]
            && cost::is_tie(best.0, next.0)
            && (best.1, next.1) == (0, 0)
        {
            let types: Vec<String> = site.args.iter().map(|arg| self.show(arg.ty)).collect();
            bail!(
                site.pos,
                "the call of `{}` is ambiguous: two forms take ({}) equally well",
                site.name,
                types.join(", ")
            );
        }
        Ok(ranked.first().map(|best| best.2))
    }

    pub(super) fn argument(&mut self, mut expr: Node<'a>, formal: Type, passing: Passing) -> Res<Argument<'a>> {
        if passing == Passing::In {
            return self.convert(expr, formal).map(|expr| Argument { expr, formal, passing });
        }
        // DXC lets a global resource be an `inout` argument, and never writes it back.
        if passing == Passing::InOut && matches!(formal, Type::Object(_)) && self.why_not_writable(expr).is_some() {
            return self.argument(expr, formal, Passing::In);
        }
        self.require_writable(expr)?;
        if !self.converts(formal, expr.ty) {
            expr = self.convert(expr, formal)?;
        }
        Ok(Argument { expr, formal, passing })
    }

    fn function_call(&mut self, site: &Site<'_, 'a>, id: FunctionId, object: Option<Node<'a>>) -> Res<Node<'a>> {
        let crate::hir::Function { this, params, result, .. } = self.program.functions[id];
        let mut arguments = Vec::with_capacity(params.len() + 1);
        if let Some(class) = this {
            let object = object.map_or_else(|| self.this(site.pos), Ok)?;
            let Some(expr) = self.to_base(object, class) else {
                bail!(site.pos, "`{}` needs an object of type `{}`", site.name, self.show(class));
            };
            // A method may write to its object, so one that cannot be written to is copied.
            let passing = if self.why_not_writable(expr).is_some() { Passing::In } else { Passing::Reference };
            arguments.push(Argument { expr, formal: class, passing });
        }
        for (at, &param) in params.iter().enumerate() {
            let (formal, passing) = (self.program.variables[param].ty.ty, self.program.variables[param].passing());
            self.complete(site.pos, formal)?;
            let expr = match (site.args.get(at), self.default_argument(id, at)) {
                (Some(arg), _) => arg,
                (None, Some(default)) => {
                    self.in_scope(self.sources[id].scope, |this| this.initialiser(default, formal))?
                }
                (None, None) => return Err(self.no_overload(site)),
            };
            arguments.push(self.argument(expr, formal, passing)?);
        }
        self.complete(site.pos, result.ty)?;
        self.use_function(id);
        if self.mesh_dispatchers.contains(&id) {
            self.mesh_dispatchers.extend(self.here.function);
        }
        self.effects += 1;
        Ok(self.node(site.pos, result.ty, ExprKind::Call(id, self.slice(&arguments))))
    }
}
