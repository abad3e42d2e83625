//! Declarations of variables, typedefs, namespaces and constant buffers.

use wavecheck_ir::Binding;

use super::scope::{Entity, Wanted};
use super::{Checker, Context};
use crate::ast::{self, Attributes, BaseType, Decl, Declarator, Mods, Variables, attribute};
use crate::error::{Pos, Res, bail};
use crate::hir::{Block, Storage, VarId, Variable};
use crate::types::{Qualified, Role, Type};

impl<'a> Checker<'a> {
    /// The declarations of a file, namespace or constant buffer.
    pub(super) fn declarations(&mut self, decls: &'a [Decl<'a>]) -> Res<()> {
        for decl in decls {
            self.declaration(decl)?;
            while let Some(method) = self.waiting_methods.pop() {
                self.check_body(method)?;
            }
        }
        Ok(())
    }

    pub(super) fn declaration(&mut self, decl: &'a Decl<'a>) -> Res<()> {
        match *decl {
            Decl::Variables(variables) => self.variables(variables, &mut |_, _| {}),
            Decl::Function(function) => self.function_decl(function),
            Decl::Namespace(pos, name, members) => self.namespace(pos, name, members),
            Decl::Block(block) => self.block(block),
            Decl::Template(params, decl) => self.template_decl(params, decl),
            Decl::UsingNamespace(path) => {
                let outer = self.qualifying_scope(path)?;
                let scope = self.scope_named(path.pos, outer, &path.last)?;
                self.import(path.pos, self.here.scope, scope)
            }
            Decl::Using(path) => self.using(path),
            Decl::StaticAssert(test, message) => match self.constant_int(test)? {
                0 => bail!(test.pos, "static assertion failed: {message}"),
                _ => Ok(()),
            },
            Decl::Empty => Ok(()),
        }
    }

    fn namespace(&mut self, pos: Pos, name: &'a str, members: &'a [Decl<'a>]) -> Res<()> {
        let scope = match self.own(self.here.scope, name) {
            Some(Entity::Namespace(scope)) => scope,
            _ if name == "vk" && self.here.scope == Self::global_scope() => self.vk,
            _ => self.new_scope(self.here.scope),
        };
        self.scopes[scope].is_namespace = true;
        self.declare(pos, name, Entity::Namespace(scope))?;
        if name.is_empty() {
            self.import(pos, self.here.scope, scope)?;
        }
        self.in_scope(scope, |this| this.declarations(members))
    }

    fn using(&mut self, path: &ast::Path<'a>) -> Res<()> {
        let name = path.last.name;
        let scope = self.qualifying_scope(path)?.unwrap_or(self.here.scope);
        match self.find_in(scope, name, Wanted::Anything) {
            Some(Entity::Functions(set)) => self.overloads[set]
                .clone()
                .into_iter()
                .try_for_each(|callable| self.add_overload(path.pos, name, callable)),
            Some(entity) => self.declare(path.pos, name, entity),
            None => bail!(path.pos, "unknown name `{name}`"),
        }
    }

    fn block(&mut self, block: &ast::Block<'a>) -> Res<()> {
        let ast::Block { pos, name, is_texture_buffer, registers, .. } = *block;
        self.vulkan_attributes(pos, block.attributes)?;
        let order = self.program.variables.len();
        let id = self.program.blocks.push(Block {
            pos,
            name,
            is_texture_buffer,
            registers,
            order,
            end: order,
            members: Vec::new(),
        });
        self.within(Context { block: id, ..self.here }, |this| this.declarations(block.members))?;
        self.program.blocks[id].end = self.program.variables.len();
        // DXC lets the members of a block in a namespace be seen outside it.
        let global = Self::global_scope();
        for member in self.program.blocks[id].members.clone() {
            let Variable { pos, name, .. } = self.program.variables[member];
            if self.own(self.here.scope, name).is_some() && self.own(global, name).is_none() {
                self.in_scope(global, |this| this.declare(pos, name, Entity::Variable(member)))?;
            }
        }
        Ok(())
    }

    /// Declares typedefs, fields or variables, and tells `declared` of each variable.
    pub(super) fn variables(&mut self, decl: &Variables<'a>, declared: &mut dyn FnMut(Pos, VarId)) -> Res<()> {
        let spec = &decl.spec;
        let is_auto = matches!(spec.base, BaseType::Named(path) if path.plain() == Some("auto"));
        let base = if is_auto { Qualified { ty: Type::Void, mods: spec.mods } } else { self.type_spec(spec)? };
        for declarator in decl.declarators {
            let pos = declarator.pos;
            let mut ty = self.with_dims(pos, base, declarator.dims)?;
            if let (true, Some(init)) = (is_auto, declarator.init) {
                ty.ty = self.expr(init)?.ty.concrete();
            }
            let owner = self.scopes[self.here.scope].owner;
            match (owner, declarator.owner) {
                _ if spec.mods.contains(Mods::TYPEDEF) => self.declare(pos, declarator.name, Entity::Type(ty))?,
                (Some(owner), _) if !ty.mods.contains(Mods::STATIC) => {
                    self.field_decl(owner, decl.attributes, ty, declarator)?
                }
                (_, Some(class)) => self.define_static_member(class, ty, declarator)?,
                _ if let Some(array) = self.unbounded_array(ty.ty, declarator.init)? => {
                    self.declare(pos, declarator.name, Entity::Variable(array))?
                }
                _ => declared(pos, self.variable(decl.attributes, ty, declarator)?),
            }
        }
        Ok(())
    }

    /// The unbounded array of resources that a variable starts as. It cannot be copied, so the variable is another
    /// name for it.
    fn unbounded_array(&mut self, ty: Type, init: Option<&ast::Expr<'a>>) -> Res<Option<VarId>> {
        let (Type::Array(_), Some(ast::Expr { kind: ast::ExprKind::Path(path), .. })) = (ty, init) else {
            return Ok(None);
        };
        let Some(Entity::Variable(id)) = self.resolve(path, Wanted::Anything)? else { return Ok(None) };
        let source = self.program.variables[id].ty.ty;
        Ok((self.program.types.contents(source).unsized_arrays && self.converts(source, ty)).then_some(id))
    }

    fn storage(&mut self, attributes: Attributes<'a>, mods: Mods) -> Res<Storage> {
        let in_function = self.here.function.is_some();
        let is_for_dxil = self.options.for_dxil;
        let of_vulkan = |name| attribute(attributes, "vk", name).filter(|_| !is_for_dxil);
        let constant_id = of_vulkan("constant_id").and_then(|found| found.args.first());
        Ok(match constant_id {
            Some(id) => Storage::SpecConstant(self.constant_u32(id)?),
            None if mods.contains(Mods::GROUPSHARED) => Storage::GroupShared,
            None if mods.contains(Mods::STATIC) && in_function => Storage::LocalStatic,
            None if mods.contains(Mods::STATIC) => Storage::Static,
            None if in_function => Storage::Local,
            None if of_vulkan("push_constant").is_some() => Storage::Inline(Binding::PushConstants),
            None if self.is_shader_record(attributes) => Storage::Inline(Binding::ShaderRecord),
            None => Storage::Uniform(self.here.block),
        })
    }

    pub(super) fn new_variable(&mut self, ty: Qualified, storage: Storage, declarator: &Declarator<'a>) -> VarId {
        let Declarator { pos, name, annotations, .. } = *declarator;
        let ast::Annotations { semantic, registers, pack_offset, .. } = annotations;
        let (init, initial, init_has_effects) = (None, None, false);
        self.program.variables.push(Variable {
            pos,
            name,
            ty,
            storage,
            init,
            init_has_effects,
            initial,
            semantic,
            registers,
            pack_offset,
        })
    }

    fn variable(&mut self, attributes: Attributes<'a>, ty: Qualified, declarator: &Declarator<'a>) -> Res<VarId> {
        let Declarator { pos, name, .. } = *declarator;
        self.complete(pos, ty.ty)?;
        if ty.ty == Type::Void || name.is_empty() || declarator.annotations.bit_width.is_some() {
            bail!(pos, "this is not a valid variable");
        }
        self.vulkan_attributes(pos, attributes)?;
        let storage = self.storage(attributes, ty.mods)?;
        let id = self.new_variable(ty, storage, declarator);
        if self.leaks_loop_variables() && self.here.function.is_some() {
            self.redeclare_loop_variable(name);
        }
        self.declare(pos, name, Entity::Variable(id))?;
        let object = self.program.types.as_object(self.program.types.innermost(ty.ty));
        if !object.is_some_and(|object| matches!(object.kind.role, Role::Refused(_))) {
            self.initialise(id, declarator.init)?;
        }
        let contents = self.program.types.contents(self.program.variables[id].ty.ty);
        match storage {
            Storage::Uniform(block) if contents.numbers || !contents.objects && ty.ty != Type::String => {
                self.program.blocks[block].members.push(id);
            }
            Storage::Uniform(_) => return Ok(id),
            Storage::SpecConstant(_) if self.program.variables[id].initial.is_none_or(|values| values.len() != 1) => {
                bail!(pos, "a specialisation constant needs a constant scalar as its default");
            }
            _ => {}
        }
        if contents.unsized_arrays && self.scopes[self.here.scope].owner.is_none() && !contents.objects {
            bail!(pos, "the array `{name}` needs a length or an initialiser");
        }
        Ok(id)
    }

    fn initialise(&mut self, id: VarId, init: Option<&ast::Expr<'a>>) -> Res<()> {
        let Some(init) = init else { return Ok(()) };
        let (Variable { ty, storage, .. }, effects) = (self.program.variables[id].clone(), self.effects);
        let value = self.initialiser(init, ty.ty)?;
        let may_be_needed = storage != Storage::Local || ty.mods.contains(Mods::CONST);
        let initial = may_be_needed.then(|| self.evaluate(value)).flatten();
        let variable = &mut self.program.variables[id];
        variable.ty.ty = value.ty;
        // DXC passes over the initialisers of uniforms and of groupshared memory.
        if !matches!(storage, Storage::Uniform(_) | Storage::Inline(_) | Storage::GroupShared) {
            (variable.init, variable.initial) = (Some(value), initial);
            variable.init_has_effects = self.effects > effects;
        }
        Ok(())
    }

    fn define_static_member(&mut self, class: &ast::Path<'a>, ty: Qualified, declarator: &Declarator<'a>) -> Res<()> {
        let outer = self.qualifying_scope(class)?;
        let scope = self.scope_named(class.pos, outer, &class.last)?;
        let Some(Entity::Variable(id)) = self.own(scope, declarator.name) else {
            bail!(declarator.pos, "`{}` has no static member `{}`", class.last.name, declarator.name);
        };
        self.program.variables[id].ty.ty = ty.ty;
        self.in_scope(scope, |this| this.initialise(id, declarator.init))
    }
}
