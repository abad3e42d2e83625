//! Templates: declaration, deduction and instantiation. A template's syntax is checked afresh for each instance,
//! in a scope that binds its parameters.

use rustc_hash::FxHashMap;

use super::scope::{Callable, Entity, ScopeId, Wanted};
use super::{Checker, Context};
use crate::ast::{
    self, BaseType, Decl, Dims, ExprKind, Mods, StructDef, TemplateArg, TemplateParam, TypeSpec, Variables,
};
use crate::error::{ErrorKind, Pos, Res, bail};
use crate::hir::FunctionId;
use crate::limits;
use crate::types::{Qualified, Role, Shape, StructId, Type, ids};
use crate::value::Value;

ids!(TemplateId);

type Params<'a> = &'a [TemplateParam<'a>];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Arg {
    Type(Qualified),
    Value(i128),
    Template(TemplateId),
}

#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub template: TemplateId,
    args: &'a [Arg],
}

#[derive(Clone, Copy)]
enum Pattern<'a> {
    Struct(&'a StructDef<'a>),
    Function(&'a ast::Function<'a>),
    /// An alias or a constant.
    Named(&'a Variables<'a>),
}

pub(super) struct Template<'a> {
    name: &'a str,
    params: Params<'a>,
    /// The parameters of the first declaration, which may hold the defaults.
    first_params: Params<'a>,
    pattern: Pattern<'a>,
    scope: ScopeId,
    specialisations: Vec<(Params<'a>, &'a [TemplateArg<'a>], Pattern<'a>)>,
    /// Methods and static members that are defined outside the struct.
    outside: Vec<(Params<'a>, &'a Decl<'a>)>,
    types: FxHashMap<&'a [Arg], Entity>,
    functions: FxHashMap<&'a [Arg], FunctionId>,
}

/// The arguments found so far for some template parameters.
struct Deduction<'a> {
    params: Params<'a>,
    args: Vec<Option<Arg>>,
    /// How many were written out, and so are not deduced.
    explicit: usize,
}

impl<'a> Deduction<'a> {
    fn new(params: Params<'a>, explicit: &[Arg]) -> Self {
        Deduction {
            params,
            args: (0..params.len()).map(|at| explicit.get(at).copied()).collect(),
            explicit: explicit.len(),
        }
    }

    /// Records that the parameter `path` names, if it names one, is `arg`. Fails if it was something else.
    fn record(&mut self, path: &ast::Path, arg: Arg) -> Option<()> {
        match self.params.iter().position(|param| Some(param.name) == path.plain()) {
            Some(at) if at >= self.explicit => (*self.args[at].get_or_insert(arg) == arg).then_some(()),
            _ => Some(()),
        }
    }

    fn value(&mut self, pattern: &ast::Expr, arg: Arg) -> Option<()> {
        if let ExprKind::Path(path) = &pattern.kind { self.record(path, arg) } else { Some(()) }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn template_decl(&mut self, params: Params<'a>, decl: &'a Decl<'a>) -> Res<()> {
        let inner = if let Decl::Template(_, inner) = decl { inner } else { decl };
        let class = match inner {
            Decl::Function(function) => function.name.qualifiers.last(),
            Decl::Variables(Variables { declarators: [member], .. }) => member.owner.map(|owner| &owner.last),
            _ => None,
        };
        if let Some(class) = class.filter(|class| class.args.is_some() && !params.is_empty())
            && let Some(Entity::Template(id)) = self.find(class.name, Wanted::NoValue)
        {
            self.templates[id].outside.push((params, decl));
            return Ok(());
        }
        match *inner {
            Decl::Function(function) => self.function_template(params, function),
            Decl::Variables(Variables { spec: TypeSpec { base: BaseType::Struct(def), .. }, .. }) => {
                self.struct_template(params, def)
            }
            Decl::Variables(variables @ Variables { declarators: [one], .. }) if one.owner.is_none() => {
                if let (Some(args), Some(Entity::Template(id))) = (one.args, self.own(self.here.scope, one.name)) {
                    self.templates[id].specialisations.push((params, args, Pattern::Named(variables)));
                    return Ok(());
                }
                let id = self.new_template(one.name, params, Pattern::Named(variables), self.here.scope);
                self.declare(one.pos, one.name, Entity::Template(id))
            }
            _ => self.declaration(inner),
        }
    }

    fn new_template(&mut self, name: &'a str, params: Params<'a>, pattern: Pattern<'a>, scope: ScopeId) -> TemplateId {
        let (specialisations, outside, types, functions) = Default::default();
        self.templates.push(Template {
            name,
            params,
            first_params: params,
            pattern,
            scope,
            specialisations,
            outside,
            types,
            functions,
        })
    }

    fn struct_template(&mut self, params: Params<'a>, def: &'a StructDef<'a>) -> Res<()> {
        let name = def.name.name;
        match (self.own(self.here.scope, name), def.name.args) {
            (Some(Entity::Template(_)), _) if def.members.is_none() => {}
            (Some(Entity::Template(id)), Some(args)) => {
                self.templates[id].specialisations.push((params, args, Pattern::Struct(def)))
            }
            (Some(Entity::Template(id)), None)
                if let Pattern::Struct(StructDef { members: None, .. }) = self.templates[id].pattern =>
            {
                (self.templates[id].params, self.templates[id].pattern) = (params, Pattern::Struct(def));
            }
            (_, Some(_)) => bail!(def.pos, "`{name}` is not a template"),
            (_, None) => {
                let id = self.new_template(name, params, Pattern::Struct(def), self.here.scope);
                self.declare(def.pos, name, Entity::Template(id))?;
            }
        }
        Ok(())
    }

    /// The function templates with this name in `scope`, with their syntax.
    fn function_templates(&self, scope: ScopeId, name: &str) -> Vec<(TemplateId, &'a ast::Function<'a>)> {
        let Some(Entity::Functions(set)) = self.own(scope, name) else { return Vec::new() };
        let template = |callable: &Callable| match *callable {
            Callable::Template(id) if let Pattern::Function(syntax) = self.templates[id].pattern => Some((id, syntax)),
            _ => None,
        };
        self.overloads[set].iter().filter_map(template).collect()
    }

    fn function_template(&mut self, params: Params<'a>, syntax: &'a ast::Function<'a>) -> Res<()> {
        let (pos, name) = (syntax.name.pos, syntax.name.last.name);
        let scope = self.qualifying_scope(&syntax.name)?.unwrap_or(self.here.scope);
        if params.is_empty() {
            return self.specialise_function(scope, syntax);
        }
        let awaits_body = |&(id, old): &(TemplateId, &ast::Function)| {
            old.body.is_none()
                && old.params.len() == syntax.params.len()
                && self.templates[id].params.len() == params.len()
        };
        let Some((id, first)) =
            self.function_templates(scope, name).into_iter().find(awaits_body).filter(|_| syntax.body.is_some())
        else {
            let id = self.new_template(name, params, Pattern::Function(syntax), scope);
            return self.add_overload(pos, name, Callable::Template(id));
        };
        // Outside its struct, the definition of a method does not repeat `static`.
        let mut definition = *syntax;
        definition.result.spec.mods |= first.result.spec.mods & Mods::STATIC;
        let syntax = &self.slice(&[definition])[0];
        (self.templates[id].params, self.templates[id].pattern) = (params, Pattern::Function(syntax));
        for (args, function) in self.templates[id].functions.clone() {
            if self.sources[function].syntax.body.is_none() {
                self.define_instance(function, params, args, scope, syntax)?;
            }
        }
        Ok(())
    }

    /// Gives a function that so far was only declared the definition `syntax`, read with `params` bound.
    fn define_instance(
        &mut self,
        id: FunctionId,
        params: Params<'a>,
        args: &[Arg],
        parent: ScopeId,
        syntax: &'a ast::Function<'a>,
    ) -> Res<bool> {
        let scope = self.bind_params(syntax.name.pos, parent, params, args)?;
        let function = self.signature(syntax, scope)?;
        let fits = self.same_signature(&self.program.functions[id], &function);
        if fits {
            self.redeclare(id, syntax, function)?;
            self.sources[id].scope = scope;
        }
        Ok(fits)
    }

    fn specialise_function(&mut self, scope: ScopeId, syntax: &'a ast::Function<'a>) -> Res<()> {
        let ast::Path { pos, last, .. } = syntax.name;
        let function = self.signature(syntax, scope)?;
        let types: Vec<Type> = function.params.iter().map(|&param| self.program.variables[param].ty.ty).collect();
        let explicit = self.template_args(last.args.unwrap_or_default())?;
        let mut chosen = None;
        for (template, _) in self.function_templates(scope, last.name) {
            let instance = self.function_instance(pos, template, &explicit, &types, Some(function.result.ty))?;
            chosen = chosen.or(instance.filter(|&id| self.same_signature(&self.program.functions[id], &function)));
        }
        // A method of one instance of a struct template is specialised in the same words.
        if let (None, Some(Entity::Functions(set))) = (chosen, self.own(scope, last.name)) {
            chosen = self.overloads[set].iter().find_map(|&callable| match callable {
                Callable::Function(id) => self.same_signature(&self.program.functions[id], &function).then_some(id),
                Callable::Template(_) => None,
            });
        }
        let Some(id) = chosen else { bail!(pos, "this `{}` specialises no template", last.name) };
        if syntax.body.is_some() {
            self.program.functions[id] = crate::hir::Function { this: self.program.functions[id].this, ..function };
            (self.sources[id].syntax, self.sources[id].scope) = (syntax, scope);
        }
        Ok(())
    }

    /// Finds the body of a method of a struct template that was written outside the struct.
    pub(super) fn adopt_outside_definition(&mut self, id: FunctionId) -> Res<()> {
        let scope = self.sources[id].scope;
        let Some(Type::Struct(class)) = self.enclosing_struct(scope) else { return Ok(()) };
        let Some(Instance { template, args }) = self.struct_sources[class].instance else { return Ok(()) };
        for (params, decl) in self.templates[template].outside.clone() {
            let (Decl::Function(syntax) | Decl::Template(_, &Decl::Function(syntax))) = *decl else { continue };
            if syntax.name.last.name == self.program.functions[id].name
                && self.define_instance(id, params, args, scope, syntax)?
            {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn template_arg(&mut self, arg: &TemplateArg<'a>) -> Res<Arg> {
        let name = match *arg {
            TemplateArg::Value(expr) => return self.constant_int(expr).map(Arg::Value),
            TemplateArg::Type(name) => name,
        };
        if let Some(name) = name.bare_path().and_then(ast::Path::plain)
            && let Some(Entity::Template(id)) = self.find(name, Wanted::Anything)
        {
            return Ok(Arg::Template(id));
        }
        let ty = match name.bare_path() {
            Some(path) => match self.resolve(path, Wanted::Anything)? {
                Some(Entity::Type(ty)) => ty,
                _ => {
                    return self
                        .constant_int(&ast::Expr { pos: path.pos, kind: ExprKind::Path(*path) })
                        .map(Arg::Value);
                }
            },
            None => self.type_name(name)?,
        };
        Ok(self.type_arg(ty))
    }

    /// A type as a template argument, without the modifiers that do not tell instances apart.
    fn type_arg(&self, ty: Qualified) -> Arg {
        let is_matrix = matches!(self.program.types.innermost(ty.ty), Type::Num(_, Shape::Matrix(..)));
        let mods = if is_matrix { ty.mods & Mods::ORIENTATION } else { ty.mods & (Mods::UNORM | Mods::SNORM) };
        Arg::Type(Qualified { ty: ty.ty.concrete(), mods })
    }

    pub(super) fn template_args(&mut self, args: &[TemplateArg<'a>]) -> Res<Vec<Arg>> {
        args.iter().map(|arg| self.template_arg(arg)).collect()
    }

    fn bind_param(&mut self, pos: Pos, scope: ScopeId, param: &TemplateParam<'a>, arg: Arg) -> Res<Arg> {
        let (entity, arg) = match (&param.value_type, arg) {
            // As in DXC, an argument loses its orientation.
            (None, Arg::Type(ty)) => (Entity::Type(ty.ty.into()), Arg::Type(ty.ty.into())),
            (None, Arg::Template(id)) => (Entity::Template(id), arg),
            (Some(spec), Arg::Value(number)) => {
                let ty = self.in_scope(scope, |this| this.type_spec(spec))?.ty;
                let Some(scalar) = ty.scalar() else {
                    bail!(spec.pos, "a template parameter cannot be a `{}`", self.show(ty))
                };
                let value = Value::int(crate::types::Scalar::I64, number as i64).convert(scalar);
                (Entity::Constant(ty, value), Arg::Value(value.as_int()))
            }
            (None, _) => bail!(pos, "template parameter `{}` needs a type", param.name),
            (Some(_), _) => bail!(pos, "template parameter `{}` needs a value", param.name),
        };
        self.bind(scope, param.name, entity);
        Ok(arg)
    }

    fn bind_params(&mut self, pos: Pos, parent: ScopeId, params: Params<'a>, args: &[Arg]) -> Res<ScopeId> {
        let scope = self.new_scope(parent);
        params.iter().zip(args).try_for_each(|(param, &arg)| self.bind_param(pos, scope, param, arg).map(drop))?;
        Ok(scope)
    }

    /// Fills the gaps in `given` with defaults, and makes a scope that binds the parameters.
    fn complete_args(&mut self, pos: Pos, id: TemplateId, given: &[Option<Arg>]) -> Res<(Vec<Arg>, ScopeId)> {
        let Template { name, params, first_params, scope, .. } = self.templates[id];
        if given.len() > params.len() {
            bail!(pos, "`{name}` takes {} template arguments, not {}", params.len(), given.len());
        }
        let (scope, mut args) = (self.new_scope(scope), Vec::new());
        for (at, param) in params.iter().enumerate() {
            let default = param.default.or_else(|| first_params.get(at)?.default);
            let arg = match (given.get(at).copied().flatten(), default) {
                (Some(arg), _) => arg,
                (None, Some(default)) => self.in_scope(scope, |this| this.template_arg(&default))?,
                (None, None) => bail!(pos, "`{name}` needs an argument for its template parameter `{}`", param.name),
            };
            args.push(self.bind_param(pos, scope, param, arg)?);
        }
        Ok((args, scope))
    }

    /// Checks part of a new instance in `scope`.
    fn in_instance<T>(&mut self, pos: Pos, scope: ScopeId, step: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        self.instances += 1;
        let template_depth = self.here.template_depth + 1;
        pos.within(self.instances, limits::TEMPLATE_INSTANCES, "the number of template instances")?;
        pos.within(template_depth, limits::TEMPLATE_DEPTH, "the template depth")?;
        self.within(Context { template_depth, ..self.here }, |this| this.in_scope(scope, step))
    }

    /// The instance of a struct, alias or constant template. A struct is defined later, by [`Self::instantiate`].
    pub(super) fn apply_template(&mut self, pos: Pos, id: TemplateId, written: &[TemplateArg<'a>]) -> Res<Entity> {
        let given: Vec<_> = self.template_args(written)?.into_iter().map(Some).collect();
        let (args, scope) = self.complete_args(pos, id, &given)?;
        if let Some(&entity) = self.templates[id].types.get(&args[..]) {
            return Ok(entity);
        }
        let (args, name) = (self.slice(&args), self.templates[id].name);
        let entity = if let Pattern::Named(variables) = self.templates[id].pattern {
            let (mut variables, scope) = match self.best_specialisation(pos, Instance { template: id, args })? {
                Some((Pattern::Named(special), scope)) => (*special, scope),
                _ => (*variables, scope),
            };
            variables.spec.mods |= Mods::STATIC;
            self.in_instance(pos, scope, |this| this.variables(&variables, &mut |_, _| {}))?;
            match self.own(scope, name) {
                Some(Entity::Type(ty)) => Entity::Type(Qualified { mods: ty.mods - Mods::STATIC, ..ty }),
                other => other.ok_or_else(|| pos.invalid("this template declares nothing"))?,
            }
        } else {
            let class = self.new_struct(self.instance_name(name, args), scope);
            self.struct_sources[class].instance = Some(Instance { template: id, args });
            Entity::Type(Type::Struct(class).into())
        };
        self.templates[id].types.insert(args, entity);
        Ok(entity)
    }

    fn instance_name(&self, name: &str, args: &[Arg]) -> String {
        const LONGEST: usize = 200;
        let show = |arg: &Arg| match *arg {
            Arg::Type(ty) => self.show(ty.ty),
            Arg::Value(value) => value.to_string(),
            Arg::Template(id) => self.templates[id].name.into(),
        };
        let list = args.iter().map(show).collect::<Vec<_>>().join(", ");
        format!("{name}<{}>", if list.len() > LONGEST { "…" } else { &list })
    }

    /// Defines an instance of a struct template, if `ty` is one that is still waiting.
    pub(super) fn instantiate(&mut self, pos: Pos, ty: Type) -> Res<()> {
        let Type::Struct(class) = ty else { return Ok(()) };
        let source = &self.struct_sources[class];
        let (Some(instance), false, scope) = (source.instance, source.is_started, source.scope) else { return Ok(()) };
        let Pattern::Struct(mut def) = self.templates[instance.template].pattern else { return Ok(()) };
        self.in_instance(pos, scope, |this| {
            if let Some((Pattern::Struct(special), params_scope)) = this.best_specialisation(pos, instance)? {
                (def, this.scopes[scope].parent) = (special, Some(params_scope));
            }
            if def.members.is_none() {
                return Ok(());
            }
            this.bind(scope, def.name.name, Entity::Type(ty.into()));
            this.define_struct(class, def)?;
            this.define_outside_statics(pos, class, instance)
        })
    }

    fn define_outside_statics(&mut self, pos: Pos, class: StructId, instance: Instance<'a>) -> Res<()> {
        for (params, decl) in self.templates[instance.template].outside.clone() {
            if let Decl::Variables(_) = decl {
                let scope = self.bind_params(pos, self.struct_sources[class].scope, params, instance.args)?;
                self.in_scope(scope, |this| this.declaration(decl))?;
            }
        }
        Ok(())
    }

    /// Of the specialisations that match, the one that spells out most of its arguments.
    fn best_specialisation(&mut self, pos: Pos, instance: Instance<'a>) -> Res<Option<(Pattern<'a>, ScopeId)>> {
        let mut best = None;
        for (params, patterns, def) in self.templates[instance.template].specialisations.clone() {
            let mut deduction = Deduction::new(params, &[]);
            let args = self
                .deduce_args(&mut deduction, patterns, instance.args)
                .and(deduction.args.into_iter().collect::<Option<Vec<_>>>());
            let Some(args) = args else { continue };
            let matched = Self::substitution(
                self.bind_params(pos, self.templates[instance.template].scope, params, &args).and_then(|scope| {
                    let given: Vec<_> =
                        self.in_scope(scope, |this| this.template_args(patterns))?.into_iter().map(Some).collect();
                    Ok((self.complete_args(pos, instance.template, &given)?.0 == instance.args).then_some(scope))
                }),
            )?;
            let is_bare = |pattern: &&TemplateArg| match pattern {
                TemplateArg::Type(name) => Self::is_param(params, name.bare_path()),
                TemplateArg::Value(_) => false,
            };
            let rank = (patterns.iter().filter(is_bare).count(), params.len());
            if let Some(scope) = matched.flatten().filter(|_| best.is_none_or(|(best, _)| rank < best)) {
                best = Some((rank, (def, scope)));
            }
        }
        Ok(best.map(|(_, found)| found))
    }

    fn is_param(params: Params, path: Option<&ast::Path>) -> bool {
        params.iter().any(|param| Some(param.name) == path.and_then(ast::Path::plain))
    }

    /// A failure to substitute arguments is no error: it rules the candidate out.
    fn substitution<T>(result: Res<T>) -> Res<Option<T>> {
        match result {
            Err(problem) if problem.kind == ErrorKind::Invalid => Ok(None),
            other => other.map(Some),
        }
    }

    /// One more than the number of a function template's parameters that take any type. Overloading prefers fewer.
    pub(super) fn generality(&self, id: TemplateId) -> usize {
        let Template { params, pattern: Pattern::Function(syntax), .. } = self.templates[id] else { return 0 };
        let is_bare = |param: &&ast::Param| {
            param.declarator.dims.is_empty()
                && matches!(&param.spec.base, BaseType::Named(path) if Self::is_param(params, Some(path)))
        };
        syntax.params.iter().filter(is_bare).count() + 1
    }

    /// The instance of a function template that a call with arguments of these types means, if any.
    pub(super) fn function_instance(
        &mut self,
        pos: Pos,
        id: TemplateId,
        explicit: &[Arg],
        types: &[Type],
        result: Option<Type>,
    ) -> Res<Option<FunctionId>> {
        let Template { params, pattern: Pattern::Function(syntax), .. } = self.templates[id] else { return Ok(None) };
        let mut deduction = Deduction::new(params, explicit);
        // A literal decides only what no typed argument does.
        let (literal, typed): (Vec<_>, Vec<_>) =
            syntax.params.iter().zip(types).partition(|(_, ty)| ty.concrete() != **ty);
        let fits = typed
            .iter()
            .all(|&(param, &ty)| self.deduce(&mut deduction, &param.spec, param.declarator.dims, ty.into()).is_some());
        if !fits || explicit.len() > params.len() || types.len() > syntax.params.len() {
            return Ok(None);
        }
        for (param, &ty) in literal {
            self.deduce(&mut deduction, &param.spec, param.declarator.dims, ty.into());
        }
        if let Some(result) = result {
            self.deduce(&mut deduction, &syntax.result.spec, syntax.result.dims, result.into());
        }
        let instance = self.complete_args(pos, id, &deduction.args).and_then(|(args, scope)| {
            if let Some(&function) = self.templates[id].functions.get(&args[..]) {
                return Ok(function);
            }
            let function = self.in_instance(pos, scope, |this| {
                let function = this.signature(syntax, scope)?;
                Ok(this.add_function(function, syntax, scope))
            })?;
            let args = self.slice(&args);
            self.templates[id].functions.insert(args, function);
            Ok(function)
        });
        Self::substitution(instance)
    }

    fn deduce_args(&self, deduction: &mut Deduction<'a>, patterns: &[TemplateArg<'a>], args: &[Arg]) -> Option<()> {
        patterns.iter().zip(args).try_for_each(|(pattern, &arg)| match (pattern, arg) {
            (TemplateArg::Type(name), Arg::Type(ty)) => self.deduce(deduction, &name.spec, name.dims, ty),
            (TemplateArg::Type(name), _) => deduction.record(name.bare_path()?, arg),
            (TemplateArg::Value(expr), _) => deduction.value(expr, arg),
        })
    }

    /// Learns what it can from a written type that is to be `ty`. Fails only on a contradiction.
    fn deduce(
        &self,
        deduction: &mut Deduction<'a>,
        spec: &TypeSpec<'a>,
        dims: Dims<'a>,
        mut ty: Qualified,
    ) -> Option<()> {
        for dim in dims {
            let array = self.program.types.as_array(ty.ty)?;
            dim.map_or(Some(()), |len| deduction.value(len, Arg::Value(array.len.into())))?;
            ty.ty = array.element;
        }
        let BaseType::Named(path) = &spec.base else { return Some(()) };
        let Some(patterns) = path.last.args else { return deduction.record(path, self.type_arg(ty)) };
        let size = |size: u16| Arg::Value(size.into());
        let args = match (path.last.name, ty.ty) {
            ("vector", Type::Num(scalar, Shape::Vector(width))) => {
                vec![self.type_arg(Type::from(scalar).into()), size(width)]
            }
            ("matrix", Type::Num(scalar, Shape::Matrix(rows, columns))) => {
                vec![self.type_arg(Type::from(scalar).into()), size(rows.into()), size(columns.into())]
            }
            ("BufferPointer", _) if let Some(pointer) = self.program.types.as_pointer(ty.ty) => {
                vec![self.type_arg(pointer.pointee.into()), Arg::Value(pointer.alignment.into())]
            }
            ("InputPatch" | "OutputPatch", _) if let Some(array) = self.program.types.as_array(ty.ty) => {
                vec![self.type_arg(array.element.into()), Arg::Value(array.len.into())]
            }
            ("RayQuery", _) if let Some(Role::RayQuery(flags)) = self.program.types.role(ty.ty) => {
                vec![Arg::Value(flags.into())]
            }
            (name, Type::Struct(_)) => self.instance_args(name, ty.ty).unwrap_or_default().to_vec(),
            (name, _) => {
                let object = self.program.types.as_object(ty.ty).filter(|object| object.kind.name == name);
                object.map(|object| self.type_arg(object.element.into())).into_iter().collect()
            }
        };
        self.deduce_args(deduction, patterns, &args)
    }

    /// The arguments of the template `name`, if `ty` or one of its bases is an instance of it.
    fn instance_args(&self, name: &str, ty: Type) -> Option<&'a [Arg]> {
        let Type::Struct(class) = ty else { return None };
        let own = self.struct_sources[class].instance.filter(|instance| self.templates[instance.template].name == name);
        let mut bases = self.program.types.fields(ty).iter().take_while(|field| field.is_base());
        own.map(|instance| instance.args).or_else(|| bases.find_map(|base| self.instance_args(name, base.ty.ty)))
    }
}
