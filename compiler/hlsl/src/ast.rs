//! The syntax tree. It lives in an arena, so a template is instantiated by checking the same nodes again.

use wavecheck_ir::InputPrimitive;

use crate::error::Pos;
use crate::lex::Number;

/// One name of a qualified name, with its template arguments if it has any.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment<'a> {
    pub name: &'a str,
    pub args: Option<&'a [TemplateArg<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Path<'a> {
    pub pos: Pos,
    /// It starts with `::`.
    pub rooted: bool,
    pub qualifiers: &'a [Segment<'a>],
    pub last: Segment<'a>,
}

impl<'a> Path<'a> {
    /// The name, if that is all there is to the path.
    pub fn plain(&self) -> Option<&'a str> {
        (!self.is_qualified() && self.last.args.is_none()).then_some(self.last.name)
    }

    pub fn is_qualified(&self) -> bool {
        self.rooted || !self.qualifiers.is_empty()
    }
}

/// A template argument, or the operand of `sizeof`. A bare name is read as a type, and the checker sorts it out.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TemplateArg<'a> {
    Type(&'a TypeName<'a>),
    Value(&'a Expr<'a>),
}

bitflags::bitflags! {
    /// The keywords that may stand around a type.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Mods: u32 {
        const CONST = 1;
        const STATIC = 1 << 1;
        const GROUPSHARED = 1 << 2;
        const UNIFORM = 1 << 3;
        const PRECISE = 1 << 4;
        const IN = 1 << 5;
        const OUT = 1 << 6;
        const ROW_MAJOR = 1 << 7;
        const COLUMN_MAJOR = 1 << 8;
        const UNORM = 1 << 9;
        const SNORM = 1 << 10;
        const COHERENT = 1 << 11;
        const NO_INTERPOLATION = 1 << 12;
        const NO_PERSPECTIVE = 1 << 13;
        const CENTROID = 1 << 14;
        const SAMPLE = 1 << 15;
        const LINEAR = 1 << 16;
        const VERTICES = 1 << 17;
        const PRIMITIVES = 1 << 18;
        const INDICES = 1 << 19;
        const PAYLOAD = 1 << 20;
        const UNSIGNED = 1 << 21;
        const TYPEDEF = 1 << 22;
        const POINT = 1 << 23;
        /// Not a keyword: `-Zpr` was given.
        const DEFAULT_ROW_MAJOR = 1 << 24;
        const LINE = 1 << 25;
        const TRIANGLE = 1 << 26;
        const LINE_ADJACENCY = 1 << 27;
        const TRIANGLE_ADJACENCY = 1 << 28;

        const ORIENTATION = Self::ROW_MAJOR.bits() | Self::COLUMN_MAJOR.bits();
        const INTERPOLATION = Self::NO_INTERPOLATION.bits() | Self::NO_PERSPECTIVE.bits()
            | Self::CENTROID.bits() | Self::SAMPLE.bits() | Self::LINEAR.bits();
    }
}

impl Mods {
    /// The primitive that a geometry shader's parameter holds the vertices of.
    pub fn primitive(self) -> Option<InputPrimitive> {
        const PRIMITIVES: [(Mods, InputPrimitive); 5] = [
            (Mods::POINT, InputPrimitive::Point),
            (Mods::LINE, InputPrimitive::Line),
            (Mods::TRIANGLE, InputPrimitive::Triangle),
            (Mods::LINE_ADJACENCY, InputPrimitive::LineAdjacency),
            (Mods::TRIANGLE_ADJACENCY, InputPrimitive::TriangleAdjacency),
        ];
        PRIMITIVES.iter().find(|row| self.contains(row.0)).map(|row| row.1)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum BaseType<'a> {
    Named(Path<'a>),
    Struct(&'a StructDef<'a>),
    Enum(&'a EnumDef<'a>),
    /// `decltype(e)`.
    Of(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeSpec<'a> {
    pub pos: Pos,
    pub mods: Mods,
    /// The orientation that `#pragma pack_matrix` gives here, if any.
    pub packing: Mods,
    pub base: BaseType<'a>,
}

/// Array lengths, outermost first. `None` is `[]`.
pub(crate) type Dims<'a> = &'a [Option<&'a Expr<'a>>];

/// A type with no variable, as in a cast.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeName<'a> {
    pub spec: TypeSpec<'a>,
    pub dims: Dims<'a>,
}

impl<'a> TypeName<'a> {
    /// The path, if nothing else is written, so that it might name a value.
    pub fn bare_path(&self) -> Option<&Path<'a>> {
        match &self.spec.base {
            BaseType::Named(path) if self.dims.is_empty() && self.spec.mods.is_empty() => Some(path),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute<'a> {
    pub pos: Pos,
    /// `vk` in `[[vk::binding(0)]]`; empty if there is none.
    pub namespace: &'a str,
    pub name: &'a str,
    pub args: &'a [&'a Expr<'a>],
}

pub(crate) type Attributes<'a> = &'a [Attribute<'a>];

/// Finds an attribute of a namespace by name, in any letter case.
pub(crate) fn attribute<'a>(list: Attributes<'a>, namespace: &str, name: &str) -> Option<&'a Attribute<'a>> {
    list.iter().find(|found| found.namespace == namespace && found.name.eq_ignore_ascii_case(name))
}

/// `register(t3, space1)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register<'a> {
    /// The profile it applies to, as in `register(ps, t0)`; empty for all.
    pub profile: &'a str,
    /// The class letter in lower case, and the number.
    pub slot: Option<(u8, u32)>,
    pub space: Option<u32>,
}

/// What follows a name after colons.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Annotations<'a> {
    pub semantic: Option<&'a str>,
    pub registers: &'a [Register<'a>],
    /// `packoffset`, in bytes.
    pub pack_offset: Option<u32>,
    pub bit_width: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declarator<'a> {
    pub pos: Pos,
    /// The class of a static member defined outside it.
    pub owner: Option<&'a Path<'a>>,
    /// Empty for an unnamed parameter or bit-field.
    pub name: &'a str,
    /// Template arguments make it a specialisation.
    pub args: Option<&'a [TemplateArg<'a>]>,
    pub dims: Dims<'a>,
    pub annotations: Annotations<'a>,
    pub init: Option<&'a Expr<'a>>,
}

/// Variables, fields or typedefs of one base type. With no declarator it only defines that type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variables<'a> {
    pub attributes: Attributes<'a>,
    pub spec: TypeSpec<'a>,
    pub declarators: &'a [Declarator<'a>],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Param<'a> {
    pub attributes: Attributes<'a>,
    pub spec: TypeSpec<'a>,
    pub declarator: Declarator<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function<'a> {
    pub attributes: Attributes<'a>,
    pub result: TypeName<'a>,
    /// An operator is named `operator+`, `operator[]` and so on, and a conversion [`CONVERSION`].
    pub name: Path<'a>,
    pub params: &'a [Param<'a>],
    pub semantic: Option<&'a str>,
    pub body: Option<&'a [Stmt<'a>]>,
}

pub(crate) const CONVERSION: &str = "operator T";

#[derive(Clone, Copy, Debug)]
pub(crate) struct StructDef<'a> {
    pub pos: Pos,
    /// Empty if it has none. Template arguments make it a specialisation.
    pub name: Segment<'a>,
    pub bases: &'a [Path<'a>],
    pub is_interface: bool,
    /// `None` in a forward declaration.
    pub members: Option<&'a [Decl<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct EnumDef<'a> {
    pub name: &'a str,
    pub scoped: bool,
    pub underlying: Option<TypeSpec<'a>>,
    pub values: &'a [(Pos, &'a str, Option<&'a Expr<'a>>)],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TemplateParam<'a> {
    pub name: &'a str,
    /// The type of a value parameter; `None` for a type parameter.
    pub value_type: Option<TypeSpec<'a>>,
    pub default: Option<TemplateArg<'a>>,
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block<'a> {
    pub pos: Pos,
    pub attributes: Attributes<'a>,
    pub is_texture_buffer: bool,
    pub name: &'a str,
    pub registers: &'a [Register<'a>],
    pub members: &'a [Decl<'a>],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Decl<'a> {
    Variables(&'a Variables<'a>),
    Function(&'a Function<'a>),
    Namespace(Pos, &'a str, &'a [Decl<'a>]),
    Block(&'a Block<'a>),
    Template(&'a [TemplateParam<'a>], &'a Decl<'a>),
    UsingNamespace(&'a Path<'a>),
    Using(&'a Path<'a>),
    StaticAssert(&'a Expr<'a>, &'a str),
    /// `;`, or effect syntax, which means nothing to a shader.
    Empty,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stmt<'a> {
    pub pos: Pos,
    pub attributes: Attributes<'a>,
    pub kind: StmtKind<'a>,
}

/// The condition of an `if`, `switch` or loop, which may declare the variable that it tests.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Condition<'a> {
    pub declared: Option<&'a Variables<'a>>,
    pub test: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StmtKind<'a> {
    Decl(Decl<'a>),
    Expr(&'a Expr<'a>),
    Block(&'a [Stmt<'a>]),
    If(Condition<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Switch(Condition<'a>, &'a [Stmt<'a>]),
    /// `case e:` or `default:`, standing on its own.
    Label(Option<&'a Expr<'a>>),
    /// `for` and `while`.
    For {
        init: Option<&'a Stmt<'a>>,
        condition: Option<Condition<'a>>,
        step: Option<&'a Expr<'a>>,
        body: &'a Stmt<'a>,
    },
    DoWhile(&'a Stmt<'a>, &'a Expr<'a>),
    Break,
    Continue,
    Discard,
    Return(Option<&'a Expr<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expr<'a> {
    pub pos: Pos,
    pub kind: ExprKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ExprKind<'a> {
    Number(Number),
    Bool(bool),
    String(&'a str),
    Path(Path<'a>),
    This,
    Unary(UnaryOp, &'a Expr<'a>),
    Step(Step, &'a Expr<'a>),
    Binary(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    Assign(Option<BinaryOp>, &'a Expr<'a>, &'a Expr<'a>),
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    Comma(&'a [&'a Expr<'a>]),
    Cast(&'a TypeName<'a>, &'a Expr<'a>),
    /// A constructor whose type is more than a path, such as `unsigned int2(1, 2)`.
    Construct(&'a TypeName<'a>, &'a [&'a Expr<'a>]),
    Call(&'a Expr<'a>, &'a [&'a Expr<'a>]),
    /// The path is qualified in `derived.Base::member`.
    Member(&'a Expr<'a>, &'a Path<'a>),
    Index(&'a Expr<'a>, &'a Expr<'a>),
    SizeOf(TemplateArg<'a>),
    List(&'a [&'a Expr<'a>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOp {
    Plus,
    Minus,
    Not,
    Complement,
}

/// `++` or `--`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub op: BinaryOp,
    pub postfix: bool,
}

macro_rules! binary_ops {
    ($($name:ident $text:literal $precedence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum BinaryOp { $($name,)* }

        impl BinaryOp {
            pub fn from_text(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$name),)* _ => None }
            }

            /// The name of a method that overloads it.
            pub fn method(self) -> &'static str {
                match self { $(Self::$name => concat!("operator", $text),)* }
            }

            /// Higher binds tighter.
            pub fn precedence(self) -> u8 {
                match self { $(Self::$name => $precedence,)* }
            }
        }
    };
}

binary_ops! {
    Mul "*" 10, Div "/" 10, Rem "%" 10,
    Add "+" 9, Sub "-" 9,
    Shl "<<" 8, Shr ">>" 8,
    Lt "<" 7, Le "<=" 7, Gt ">" 7, Ge ">=" 7,
    Eq "==" 6, Ne "!=" 6,
    And "&" 5,
    Xor "^" 4,
    Or "|" 3,
    LogicalAnd "&&" 2,
    LogicalOr "||" 1,
}

impl BinaryOp {
    pub fn text(self) -> &'static str {
        &self.method()["operator".len()..]
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::LogicalAnd | Self::LogicalOr)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Gt | Self::Ge | Self::Eq | Self::Ne)
    }
}
