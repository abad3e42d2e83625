//! The checked program: names resolved, overloads chosen, templates instantiated and every conversion explicit.

use cranelift_entity::PrimaryMap;
use wavecheck_ir::{Binding, Marks, Primitives, Stage, SystemValue, Topology, WaveSizes};

use crate::ast::{BinaryOp, Mods, Register, Step, UnaryOp};
use crate::error::{Pos, Problem};
use crate::intrinsics::Intrinsic;
use crate::types::{Qualified, Type, Types, ids};
use crate::value::Value;

ids!(VarId, FunctionId, BlockId);

#[derive(Default)]
pub(crate) struct Program<'a> {
    pub types: Types<'a>,
    pub variables: PrimaryMap<VarId, Variable<'a>>,
    pub functions: PrimaryMap<FunctionId, Function<'a>>,
    /// The first is `$Globals`.
    pub blocks: PrimaryMap<BlockId, Block<'a>>,
    /// Something calls `GetAttributeAtVertex`.
    pub reads_vertex_attributes: bool,
    /// The `[[vk::…]]` attributes of variables and fields that have any, by where each is declared.
    pub vulkan: rustc_hash::FxHashMap<Pos, Vulkan>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Vulkan {
    /// Binding, then set.
    pub binding: Option<(u32, Option<u32>)>,
    pub counter_binding: Option<u32>,
    pub location: Option<u32>,
    pub offset: Option<u32>,
    pub blend_source: Option<u32>,
    pub built_in: Option<BuiltIn>,
    pub input_attachment: Option<u32>,
    pub is_shader_record: bool,
}

/// What `[[vk::builtin]]` names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BuiltIn {
    Value(SystemValue),
    HelperInvocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// A local variable or a parameter.
    Local,
    Static,
    /// A `static` in a function, initialised when control first reaches it.
    LocalStatic,
    GroupShared,
    /// Set from outside: its numbers lie in this constant buffer, and each of its resources has a binding.
    Uniform(BlockId),
    /// Set from outside with no descriptor: push constants, or a shader record.
    Inline(Binding),
    SpecConstant(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable<'a> {
    pub pos: Pos,
    pub name: &'a str,
    pub ty: Qualified,
    pub storage: Storage,
    pub init: Option<Node<'a>>,
    /// The initialiser does more than give a value, so it runs even if the variable is never used.
    pub init_has_effects: bool,
    /// The scalars of the initialiser, if that is constant and the variable is `const` or static.
    pub initial: Option<&'a [Value]>,
    pub semantic: Option<&'a str>,
    pub registers: &'a [Register<'a>],
    pub pack_offset: Option<u32>,
}

impl<'a> Variable<'a> {
    /// Its value, if that can never change.
    pub fn constant(&self) -> Option<&'a [Value]> {
        let settable = matches!(self.storage, Storage::Uniform(_) | Storage::Inline(_) | Storage::SpecConstant(_));
        self.initial.filter(|_| self.ty.mods.contains(Mods::CONST) && !settable)
    }

    pub fn passing(&self) -> Passing {
        match (self.ty.mods.contains(Mods::IN), self.ty.mods.contains(Mods::OUT)) {
            _ if self.ty.mods.contains(Mods::GROUPSHARED) => Passing::Reference,
            (true, true) => Passing::InOut,
            (false, true) => Passing::Out,
            _ if self.ty.mods.intersects(Mods::VERTICES | Mods::PRIMITIVES | Mods::INDICES) => Passing::Out,
            (_, false) => Passing::In,
        }
    }
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block<'a> {
    pub pos: Pos,
    pub name: &'a str,
    pub is_texture_buffer: bool,
    pub registers: &'a [Register<'a>],
    /// How many variables were declared before it.
    pub order: usize,
    /// How many were declared before its end.
    pub end: usize,
    /// The variables with numbers in it.
    pub members: Vec<VarId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Function<'a> {
    pub pos: Pos,
    pub name: &'a str,
    /// The type of `this`, in a method that is not static.
    pub this: Option<Type>,
    pub params: &'a [VarId],
    pub result: Qualified,
    pub semantic: Option<&'a str>,
    pub marks: Marks,
    pub body: Body<'a>,
}

#[derive(Clone, Debug)]
pub(crate) enum Body<'a> {
    Missing,
    Checked(&'a [Stmt<'a>]),
    /// It uses something unsupported, which matters only if the entry point can reach it.
    Refused(Box<Problem>),
}

/// The entry point, with its attributes worked out.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub function: FunctionId,
    pub stage: Stage,
    pub threads: [u32; 3],
    pub wave_sizes: Option<WaveSizes>,
    pub topology: Option<Topology>,
    pub primitives: Primitives,
    /// Of a hull shader.
    pub patch_constants: Option<FunctionId>,
    pub early_depth_stencil: bool,
    pub wave_ops_include_helpers: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stmt<'a> {
    pub pos: Pos,
    pub kind: StmtKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StmtKind<'a> {
    Declare(VarId),
    Expr(Node<'a>),
    If { hints: Marks, condition: Node<'a>, then: &'a [Stmt<'a>], otherwise: &'a [Stmt<'a>] },
    Switch { hints: Marks, selector: Node<'a>, sections: &'a [Section<'a>] },
    Loop(&'a Loop<'a>),
    Break,
    Continue,
    Discard,
    Return(Option<Node<'a>>),
}

/// The labels and statements of one part of a `switch`. A label of `None` is `default`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Section<'a> {
    pub labels: &'a [Option<Value>],
    pub body: &'a [Stmt<'a>],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop<'a> {
    pub hints: Marks,
    pub unroll_count: Option<u32>,
    /// Declares the variable of a condition that has one.
    pub prelude: &'a [Stmt<'a>],
    pub test_before: Option<Node<'a>>,
    pub body: &'a [Stmt<'a>],
    pub has_continue: bool,
    pub step: Option<Node<'a>>,
    pub test_after: Option<Node<'a>>,
}

pub(crate) type Node<'a> = &'a Expr<'a>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr<'a> {
    pub pos: Pos,
    pub ty: Type,
    pub kind: ExprKind<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    In,
    Out,
    InOut,
    /// The place itself: the target of an atomic, `this`, or a `groupshared` parameter.
    Reference,
}

/// An `in` argument has already been converted to `formal`. The others are places, converted when copied.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument<'a> {
    pub expr: Node<'a>,
    pub formal: Type,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ExprKind<'a> {
    /// Every scalar of the value, in order.
    Constant(&'a [Value]),
    /// A string, a descriptor heap or a new ray query: something that is made of nothing.
    Nothing,
    Variable(VarId),
    This,
    /// An index into the struct's fields.
    Field(Node<'a>, u32),
    /// An element of an array, a row of a matrix or a component of a vector.
    Index(Node<'a>, Node<'a>),
    /// Components of a scalar, vector or matrix, counted row by row.
    Swizzle(Node<'a>, &'a [u16]),
    /// What a `ConstantBuffer` holds.
    Contents(Node<'a>),
    /// An element of a buffer or texture. `level` is the mip level or the sample.
    Element {
        object: Node<'a>,
        index: Node<'a>,
        level: Option<Node<'a>>,
    },
    /// The memory at a 64-bit address.
    Pointee(Node<'a>),
    /// The descriptor with this index in its heap.
    HeapEntry(Node<'a>),
    /// Any conversion or cast to the node's type.
    Convert(Node<'a>),
    /// The scalars of all the operands, converted and laid end to end.
    Compose(&'a [Node<'a>]),
    Unary(UnaryOp, Node<'a>),
    /// Both operands have one type and both are evaluated.
    Binary(BinaryOp, Node<'a>, Node<'a>),
    /// `&&` or `||`, evaluating the right operand only if it is needed.
    ShortCircuit(BinaryOp, Node<'a>, Node<'a>),
    /// `?:`, evaluating one arm.
    Conditional(Node<'a>, Node<'a>, Node<'a>),
    /// `?:`, evaluating both arms and choosing by component.
    Select(Node<'a>, Node<'a>, Node<'a>),
    /// With an operator, it works in the value's type.
    Assign(Option<BinaryOp>, Node<'a>, Node<'a>),
    Step(Step, Node<'a>),
    Comma(&'a [Node<'a>]),
    /// A method's object is its first argument; likewise the next.
    Call(FunctionId, &'a [Argument<'a>]),
    Intrinsic(&'static Intrinsic, &'a [Argument<'a>]),
}

impl<'a> Expr<'a> {
    /// The value of a constant scalar.
    pub fn as_value(&self) -> Option<Value> {
        if let ExprKind::Constant(&[value]) = self.kind { Some(value) } else { None }
    }

    /// The operand that a chain such as `a + b < c && d` goes on through. Chains can be far longer than the limit on
    /// nesting, so they are walked with a loop.
    pub fn chained(&self) -> Option<Node<'a>> {
        match self.kind {
            ExprKind::Binary(_, left, _) | ExprKind::ShortCircuit(_, left, _) | ExprKind::Convert(left) => Some(left),
            _ => None,
        }
    }

    /// The variable that this is a part of.
    pub fn root(&self) -> Option<VarId> {
        match self.kind {
            ExprKind::Variable(id) => Some(id),
            ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => base.root(),
            _ => None,
        }
    }
}
