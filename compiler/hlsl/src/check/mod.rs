//! The type checker: from the syntax tree to the checked program.
//!
//! Free functions are checked where they stand, methods after the declaration that holds them, and template
//! instances at the end, once something has used them.

mod addresses;
mod builtin;
mod call;
mod constant;
mod convert;
mod cost;
mod decl;
mod entry;
mod expr;
mod function;
mod member;
mod namespaces;
mod operator;
mod prelude;
mod scope;
mod stages;
mod stmt;
mod structs;
mod template;
mod types;
mod vulkan;

use bumpalo::Bump;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Pos, Res};
use crate::hir::{Block, BlockId, Expr, ExprKind, FunctionId, Node, Program};
use crate::types::{EnumId, StructId, Type};
use crate::value::Value;
use crate::{Options, ast, limits};
use function::Source;
use scope::{Callable, Entity, OverloadsId, Scope, ScopeId};
use structs::StructSource;
use template::{Template, TemplateId};

pub(crate) struct Checker<'a> {
    pub program: Program<'a>,
    arena: &'a Bump,
    options: &'a Options,
    scopes: PrimaryMap<ScopeId, Scope>,
    names: FxHashMap<(ScopeId, &'a str), Entity>,
    overloads: PrimaryMap<OverloadsId, Vec<Callable>>,
    templates: PrimaryMap<TemplateId, Template<'a>>,
    sources: PrimaryMap<FunctionId, Source<'a>>,
    struct_sources: PrimaryMap<StructId, StructSource<'a>>,
    enum_scopes: SecondaryMap<EnumId, Option<ScopeId>>,
    /// The enums with no stated type and no negative value, whose bit-fields have no sign.
    unsigned_enums: SecondaryMap<EnumId, bool>,
    /// The `vk::SampledTexture…` made for each texture type.
    sampled_textures: FxHashMap<Type, Type>,
    /// The structs of the prelude that have been made.
    prelude_structs: FxHashMap<&'static str, Type>,
    /// The type of an acceleration structure.
    scene: Type,
    /// Namespace `vk`, whose built-in names are made on use.
    vk: ScopeId,
    /// Methods whose bodies wait for the end of their class.
    waiting_methods: Vec<FunctionId>,
    /// Template instances that are used and not yet checked.
    waiting_instances: Vec<FunctionId>,
    /// The functions that call `DispatchMesh`, themselves or through others.
    mesh_dispatchers: FxHashSet<FunctionId>,
    here: Context,
    /// Calls and assignments checked so far.
    effects: usize,
    depth: usize,
    expressions: usize,
    instances: usize,
}

/// Where the code being checked stands.
#[derive(Clone, Copy)]
struct Context {
    scope: ScopeId,
    function: Option<FunctionId>,
    /// The constant buffer that uniforms go to.
    block: BlockId,
    /// How many template instances led here.
    template_depth: usize,
    can_break: bool,
    /// In a loop: whether a `continue` has been seen.
    continued: Option<bool>,
}

pub(crate) fn check<'a>(arena: &'a Bump, decls: &'a [ast::Decl<'a>], options: &'a Options) -> Res<Checker<'a>> {
    let (mut program, mut scopes) = (Program::default(), PrimaryMap::new());
    let block = program.blocks.push(Block { pos: Pos::START, name: "$Globals", ..Block::default() });
    let scope = scopes.push(Scope { is_namespace: true, ..Scope::default() });
    let vk = scopes.push(Scope { parent: Some(scope), is_namespace: true, ..Scope::default() });
    let mut checker = Checker {
        program,
        arena,
        options,
        scopes,
        names: FxHashMap::default(),
        overloads: PrimaryMap::new(),
        templates: PrimaryMap::new(),
        sources: PrimaryMap::new(),
        struct_sources: PrimaryMap::new(),
        enum_scopes: SecondaryMap::new(),
        unsigned_enums: SecondaryMap::new(),
        sampled_textures: FxHashMap::default(),
        prelude_structs: FxHashMap::default(),
        scene: Type::Void,
        vk,
        waiting_methods: Vec::new(),
        waiting_instances: Vec::new(),
        here: Context { scope, function: None, block, template_depth: 0, can_break: false, continued: None },
        mesh_dispatchers: FxHashSet::default(),
        effects: 0,
        depth: 0,
        expressions: 0,
        instances: 0,
    };
    let scene = ast::Segment { name: "RaytracingAccelerationStructure", args: None };
    checker.scene = checker.builtin_type(Pos::START, &scene)?.unwrap_or(Type::Void);
    checker.declarations(decls)?;
    while let Some(function) = checker.waiting_instances.pop().or_else(|| checker.waiting_methods.pop()) {
        checker.check_body(function)?;
    }
    Ok(checker)
}

impl<'a> Checker<'a> {
    fn node(&self, pos: Pos, ty: Type, kind: ExprKind<'a>) -> Node<'a> {
        self.arena.alloc(Expr { pos, ty, kind })
    }

    fn slice<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    fn constant(&self, pos: Pos, ty: Type, values: &[Value]) -> Node<'a> {
        self.node(pos, ty, ExprKind::Constant(self.slice(values)))
    }

    fn scalar_constant(&self, pos: Pos, value: Value) -> Node<'a> {
        self.constant(pos, value.scalar.into(), &[value])
    }

    fn show(&self, ty: Type) -> String {
        self.program.types.show(ty)
    }

    /// Does one step of a recursion that the parser's limit on nesting does not bound.
    fn nested<T>(&mut self, pos: Pos, step: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        pos.within(self.depth + 1, limits::TOTAL_DEPTH, "the combined nesting of expressions, types and templates")?;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Checks something in another context, and comes back even if that fails.
    fn within<T>(&mut self, context: Context, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.here, context);
        let result = step(self);
        self.here = outer;
        result
    }

    /// Checks something that was written in `scope`, outside any function.
    fn in_scope<T>(&mut self, scope: ScopeId, step: impl FnOnce(&mut Self) -> T) -> T {
        self.within(Context { scope, function: None, can_break: false, continued: None, ..self.here }, step)
    }
}
