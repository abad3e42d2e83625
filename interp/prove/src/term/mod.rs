//! Terms: formulas over bit vectors, each stored once.
//!
//! Terms are brought to a normal form as they are built, so what two shaders share becomes one term and never reaches
//! the solver. A boolean has width 1, and a float is its bits. A term's operands have lower numbers than it has.

mod arith;
mod bits;
mod logic;
mod range;
mod value;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavecheck_ir::{Op, Scalar};

pub(crate) use range::Range;
pub(crate) use value::{compute, float_type, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(u32);

pub(crate) const FALSE: Term = Term(0);
pub(crate) const TRUE: Term = Term(1);

pub(crate) type Terms = SmallVec<[Term; 4]>;

/// What a run is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// The bytes in a buffer.
    Size(u32),
    GroupId(u8),
    GroupCount(u8),
    /// Whether a pixel starts as a helper.
    Helper(u32),
    /// Whether the draw ends before this vertex.
    Absent(u32),
    /// Whether the specialisation constant with this id is given a value, and that value.
    Specialised(u32),
    SpecConstant(u32),
    /// The x or y of a pixel's position, which is a float from 0 to 32,768.
    Position {
        row: u32,
        component: u32,
        thread: u32,
    },
    /// One component of one row of the signature.
    Stage {
        row: u32,
        copy: u32,
        component: u32,
        thread: u32,
    },
}

/// A function of which nothing is known, but that both sides have the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unknown {
    /// What a thread's nth atomic returns.
    Returned,
    /// What it leaves in memory.
    Left,
    /// What a thread loads from memory that something else may change.
    Loaded,
    /// One channel of an image op, which has these optional operands.
    Image { op: Op, operands: u16, channel: u8, scalar: Scalar },
}

bitflags::bitflags! {
    /// How a float op may depart from IEEE 754.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(crate) struct Freedoms: u8 {
        /// It may be rewritten as if over the reals.
        const FAST = 1 << 0;
        /// It has a tolerance, or is part of a whole that may be fused or reordered.
        const OPEN = 1 << 1;
        const RELAXED = 1 << 2;
        const IGNORES_NAN = 1 << 3;
        const IGNORES_SIGN = 1 << 4;
    }
}

/// The integer ops mean what SMT-LIB says, also for a zero divisor and an oversized shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Const(u64),
    Input(Input),
    /// `address, size`: what a buffer holds before the run, or zero past its end.
    Load(u32),
    Unknown(Unknown),
    /// With any freedom, it is an uninterpreted function.
    Float(Op, Freedoms),
    /// `test, then, else`: a node of an ordered decision diagram, the normal form of booleans.
    Branch,
    /// `condition, then, else`, left as it is.
    Mux,
    /// A disjunction, left as it is.
    Any,
    /// `guard, value, ...`, where exactly one guard holds.
    Cases,
    Add,
    /// Times a constant.
    Scale(u64),
    Mul,
    And,
    Or,
    Xor,
    UMin,
    UMax,
    SMin,
    SMax,
    Shl,
    LShr,
    AShr,
    UDiv,
    URem,
    SDiv,
    SRem,
    UMulHigh,
    SMulHigh,
    Eq,
    ULt,
    SLt,
    Trunc,
    ZExt,
    SExt,
    CountBits,
    ReverseBits,
    /// The number of the highest set bit, or -1.
    HighestBit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub kind: Kind,
    pub width: u32,
    pub args: Terms,
}

/// Whether integer terms are simplified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algebra {
    /// They are, and most proofs then need no solver.
    #[default]
    Normalised,
    /// Only constants are folded, so that an identity is proved by the solver and not by a rule of ours.
    Literal,
}

pub(crate) struct Graph {
    nodes: Vec<Node>,
    ranges: Vec<Range>,
    ids: FxHashMap<Node, Term>,
    decisions: logic::Memo,
    algebra: Algebra,
}

impl Graph {
    pub fn new(algebra: Algebra) -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            ranges: Vec::new(),
            ids: FxHashMap::default(),
            decisions: logic::Memo::default(),
            algebra,
        };
        graph.constant(1, 0);
        graph.constant(1, 1);
        graph
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub fn kind(&self, term: Term) -> Kind {
        self.node(term).kind
    }

    pub fn args(&self, term: Term) -> &[Term] {
        &self.node(term).args
    }

    pub fn width(&self, term: Term) -> u32 {
        self.node(term).width
    }

    pub fn range(&self, term: Term) -> Range {
        self.ranges[term.0 as usize]
    }

    pub fn value(&self, term: Term) -> Option<u64> {
        if let Kind::Const(bits) = self.kind(term) { Some(bits) } else { None }
    }

    pub fn constant(&mut self, width: u32, bits: u64) -> Term {
        self.intern(Kind::Const(bits & mask(width)), width, &[])
    }

    pub fn word(&mut self, bits: u32) -> Term {
        self.constant(32, bits.into())
    }

    /// A constant as wide as `like`.
    pub fn like(&mut self, like: Term, bits: u64) -> Term {
        self.constant(self.width(like), bits)
    }

    pub fn input(&mut self, input: Input, width: u32) -> Term {
        self.intern(Kind::Input(input), width, &[])
    }

    /// Stores a node as it is, unless it can have only one value.
    fn intern(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        let node = Node { kind, width, args: Terms::from_slice(args) };
        if let Some(&known) = self.ids.get(&node) {
            return known;
        }
        let range = match kind {
            Kind::Const(bits) => Range::only(bits),
            _ if self.algebra == Algebra::Literal => Range::all(width),
            _ => self.range_of(&node),
        };
        if range.least == range.most && !matches!(kind, Kind::Const(_)) {
            return self.constant(width, range.least);
        }
        let term = Term(self.nodes.len() as u32);
        self.nodes.push(node.clone());
        self.ranges.push(range);
        self.ids.insert(node, term);
        term
    }

    /// The normal form of any node.
    pub fn make(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        match kind {
            Kind::Const(_) | Kind::Input(_) | Kind::Load(_) | Kind::Unknown(_) => self.intern(kind, width, args),
            Kind::Float(op, freedoms) => self.float(op, freedoms, width, args),
            Kind::Branch => self.ite(args[0], args[1], args[2]),
            Kind::Mux => self.mux(args[0], args[1], args[2]),
            Kind::Any => self.any(args.iter().copied()),
            Kind::Cases => self.cases(&Vec::from_iter(args.chunks(2).map(|case| (case[0], case[1])))),
            _ if self.width(args[0]) == 1 => self.on_booleans(kind, width, args),
            _ => match self.on_constants(kind, width, args) {
                Some(folded) => folded,
                None if self.algebra == Algebra::Literal => self.intern(kind, width, args),
                None => self.simplified(kind, width, args),
            },
        }
    }

    /// An op whose result is as wide as its operands.
    pub fn op(&mut self, kind: Kind, args: &[Term]) -> Term {
        self.make(kind, self.width(args[0]), args)
    }

    /// `op` with a constant for its second operand.
    pub fn op_with(&mut self, kind: Kind, term: Term, bits: u64) -> Term {
        let constant = self.like(term, bits);
        self.op(kind, &[term, constant])
    }

    /// Every term that `roots` depend on, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.cone_until(roots, |_| false)
    }

    /// As [`Graph::cone`], without the operands of the terms at which it stops.
    pub fn cone_until(&self, roots: impl IntoIterator<Item = Term>, stops: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut pending = Vec::from_iter(roots);
        while let Some(term) = pending.pop() {
            if seen.insert(term) && !stops(term) {
                pending.extend_from_slice(self.args(term));
            }
        }
        let mut cone = Vec::from_iter(seen);
        cone.sort_unstable();
        cone
    }

    /// Folds only where every implementation agrees, or where fast math lets a compiler do so.
    fn float(&mut self, op: Op, freedoms: Freedoms, width: u32, args: &[Term]) -> Term {
        let kind = Kind::Float(op, freedoms);
        let is_foldable = !freedoms.contains(Freedoms::RELAXED)
            && (freedoms.contains(Freedoms::FAST) || !freedoms.contains(Freedoms::OPEN));
        let values: Option<Vec<u64>> = args.iter().map(|&arg| self.value(arg)).collect();
        if let Some(values) = values.filter(|_| is_foldable) {
            let from = self.width(args[0]);
            let result = compute(kind, width, from, &values);
            if value::is_ordinary(op, [from, width], &values, result) {
                return self.constant(width, result);
            }
        }
        self.intern(kind, width, args)
    }
}

#[cfg(test)]
mod tests;
