//! The syntax tree of an LLVM module. It borrows from the text.

use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Metadata;
use crate::error::Position;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ty<'a> {
    Void,
    Int(u32),
    /// By its number of bits.
    Float(u32),
    /// With its address space.
    Pointer(Rc<Ty<'a>>, u32),
    Vector(u32, Rc<Ty<'a>>),
    Array(u32, Rc<Ty<'a>>),
    Struct(Rc<[Ty<'a>]>),
    Named(&'a str),
    /// By its result.
    Function(Rc<Ty<'a>>),
    Metadata,
    Opaque,
}

impl Ty<'_> {
    /// A vector's component type, or else the type itself.
    pub fn component(&self) -> &Self {
        if let Self::Vector(_, component) = self { component } else { self }
    }
}

/// The name of a local value or block. Unnamed ones are numbered in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name<'a> {
    Number(u32),
    Text(&'a str),
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(text: &'a str) -> Self {
        text.parse().map_or(Self::Text(text), Self::Number)
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "%{number}"),
            Self::Text(text) => write!(f, "%{text}"),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Val<'a> {
    Local(Name<'a>),
    Global(&'a str),
    /// Sign-extended.
    Int(u64),
    Float(f64),
    /// `zeroinitializer` or `null`.
    Zero,
    Undef,
    Members(Vec<Operand<'a>>),
    Expression(Box<Operation<'a>>),
}

#[derive(Debug)]
pub(crate) struct Operand<'a> {
    pub ty: Ty<'a>,
    pub val: Val<'a>,
}

impl Operand<'_> {
    /// The low 32 bits of a constant integer.
    pub fn int(&self) -> Option<u32> {
        match (&self.val, &self.ty) {
            (Val::Int(bits), &Ty::Int(width @ 1..32)) => Some(*bits as u32 & ((1 << width) - 1)),
            (Val::Int(bits), _) => Some(*bits as u32),
            (Val::Zero, _) => Some(0),
            _ => None,
        }
    }

    /// The constant integer in one member of a constant struct.
    pub fn member(&self, index: usize) -> Option<u32> {
        match &self.val {
            Val::Members(members) => members.get(index)?.int(),
            Val::Zero => Some(0),
            _ => None,
        }
    }

    pub fn is_undef(&self) -> bool {
        matches!(self.val, Val::Undef)
    }
}

/// What an instruction or a constant expression computes.
#[derive(Debug)]
pub(crate) struct Operation<'a> {
    pub opcode: &'a str,
    /// The words around the opcode: `fast`, `nsw`, `volatile`, a comparison's predicate, an atomic's operation.
    pub words: Vec<&'a str>,
    /// The type that it names by itself: what a call gives, a cast makes or an `alloca` holds.
    pub ty: Ty<'a>,
    /// The function that a call names.
    pub callee: &'a str,
    /// The indices of `extractvalue` and `insertvalue` come last, as constants.
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub(crate) struct Instruction<'a, T> {
    pub result: Option<Name<'a>>,
    pub what: T,
    /// Its metadata: the kind, and the number of the node.
    pub attached: Vec<(&'a str, u32)>,
    pub at: Position,
}

impl<T> Instruction<'_, T> {
    pub fn attachment(&self, kind: &str) -> Option<u32> {
        self.attached.iter().find(|(name, _)| *name == kind).map(|&(_, node)| node)
    }
}

#[derive(Debug)]
pub(crate) struct Phi<'a> {
    pub ty: Ty<'a>,
    pub incoming: FxHashMap<Name<'a>, Operand<'a>>,
}

#[derive(Debug)]
pub(crate) enum Terminator<'a> {
    Jump(Name<'a>),
    Branch(Operand<'a>, [Name<'a>; 2]),
    Switch { selector: Operand<'a>, default: Name<'a>, cases: Vec<(u64, Name<'a>)> },
    Return(Option<Operand<'a>>),
    Unreachable,
}

impl<'a> Terminator<'a> {
    /// Where it may go, with repeats. A switch's default is last.
    pub fn targets(&self) -> Vec<Name<'a>> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Branch(_, targets) => targets.to_vec(),
            Self::Switch { default, cases, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            Self::Return(_) | Self::Unreachable => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Block<'a> {
    pub name: Name<'a>,
    pub phis: Vec<Instruction<'a, Phi<'a>>>,
    pub body: Vec<Instruction<'a, Operation<'a>>>,
    pub end: Instruction<'a, Terminator<'a>>,
}

#[derive(Debug)]
pub(crate) struct Function<'a> {
    pub name: &'a str,
    pub result: Ty<'a>,
    pub params: Vec<(Ty<'a>, Name<'a>)>,
    /// The attribute group that it names.
    pub group: Option<&'a str>,
    /// Empty in a declaration.
    pub blocks: Vec<Block<'a>>,
    pub at: Position,
}

impl<'a> Function<'a> {
    pub fn operations(&self) -> impl Iterator<Item = &Operation<'a>> {
        self.blocks.iter().flat_map(|block| &block.body).map(|instruction| &instruction.what)
    }
}

#[derive(Debug)]
pub(crate) struct Global<'a> {
    pub name: &'a str,
    pub address_space: u32,
    pub is_constant: bool,
    /// Undefined in an external one.
    pub initial: Operand<'a>,
    pub at: Position,
}

#[derive(Debug, Default)]
pub(crate) struct Module<'a> {
    /// The comments before the first item.
    pub header: &'a str,
    pub data_layout: &'a str,
    pub types: FxHashMap<&'a str, Ty<'a>>,
    pub globals: Vec<Global<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Each group's attributes, with their values.
    pub groups: FxHashMap<&'a str, Vec<(&'a str, &'a str)>>,
    /// Numbered and named nodes.
    pub metadata: FxHashMap<Name<'a>, (Metadata<'a>, Position)>,
}

impl<'a> Module<'a> {
    /// The value of a function's attribute; empty if it has none.
    pub fn attribute(&self, function: &Function<'a>, name: &str) -> Option<&'a str> {
        self.groups.get(function.group?)?.iter().find(|(key, _)| *key == name).map(|&(_, value)| value)
    }

    /// The definition of a named type, or else the type itself.
    pub fn resolve<'t>(&'t self, ty: &'t Ty<'a>) -> &'t Ty<'a> {
        if let Ty::Named(name) = ty { self.types.get(name).unwrap_or(ty) } else { ty }
    }
}
