//! How one thread computed its values from the inputs, in a form that can be evaluated again on other inputs.

use wavecheck_ir::{GlobalId, Op, Scalar};

use super::arith::{self, Arith};
use super::shadow::Cell;
use super::watch::{Role, StepIndex};
use crate::inputs::BufferIndex;

/// A position in [`Tape::nodes`]. Operands come before their uses.
pub type NodeId = u32;

/// A number that the application supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Source {
    Bytes {
        buffer: BufferIndex,
        offset: u32,
    },
    /// A factor on one channel of every texel of an image, which a filtered sample takes on too.
    Gain {
        buffer: BufferIndex,
        channel: u8,
    },
    /// Likewise a term, added after the factor.
    Bias {
        buffer: BufferIndex,
        channel: u8,
    },
    /// One scalar of the thread's input.
    StageInput {
        global: GlobalId,
        index: u32,
    },
    /// The position of the thread's group along an axis.
    Group(u8),
    SpecConstant(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Formula {
    /// No input has a part in it, as far as the tape knows.
    Fixed,
    Input(Source),
    /// Operands that the op lacks are [`Tape::ZERO`].
    Apply(Arith, [NodeId; 3]),
    /// A condition, then what it gives if true and if false.
    Select([NodeId; 3]),
    /// It comes from another thread, whose inputs would have to be like this one's for it to follow this node.
    Like(NodeId),
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub formula: Formula,
    pub scalar: Scalar,
    pub value: Cell,
}

/// One time that the thread ran a step on operands that depend on the inputs.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub step: StepIndex,
    pub role: Role,
    pub scalar: Scalar,
    pub operands: [NodeId; 2],
    /// [`Tape::ZERO`] unless it is arithmetic or a select.
    pub result: NodeId,
    /// The visit to the nearest branch without which the thread would not be here.
    pub guard: Option<u32>,
    /// It is a branch, and one of its arms leaves the construct around it.
    pub leaves: bool,
}

#[derive(Clone, Debug)]
pub struct Tape {
    pub nodes: Vec<Node>,
    pub visits: Vec<Visit>,
    /// For each segment that the thread ran, its guard when it first did.
    pub arrivals: Vec<(u32, Option<u32>)>,
    /// What the thread stored in resources, and then what its stage outputs hold. Only a traced run has these, and its
    /// tape also has the values in which no input has a part.
    pub written: Vec<NodeId>,
}

impl Default for Tape {
    fn default() -> Self {
        let zero = Node { formula: Formula::Fixed, scalar: Scalar::I32, value: Cell::default() };
        Self { nodes: vec![zero], visits: Vec::new(), arrivals: Vec::new(), written: Vec::new() }
    }
}

impl Formula {
    pub fn operands(&self) -> &[NodeId] {
        match self {
            Self::Fixed | Self::Input(_) => &[],
            Self::Apply(_, operands) | Self::Select(operands) => operands,
            Self::Like(other) => std::slice::from_ref(other),
        }
    }
}

impl Tape {
    pub const ZERO: NodeId = 0;

    #[inline]
    pub fn value(&self, node: NodeId) -> Cell {
        self.nodes[node as usize].value
    }

    #[inline]
    pub fn is_fixed(&self, node: NodeId) -> bool {
        matches!(self.nodes[node as usize].formula, Formula::Fixed)
    }

    /// What a node's formula makes of its operands as they are now.
    #[inline]
    pub fn evaluate(&self, node: NodeId) -> Cell {
        match self.nodes[node as usize].formula {
            Formula::Fixed | Formula::Input(_) => self.value(node),
            Formula::Apply(arith, operands) => arith.apply(operands.map(|operand| self.value(operand))).0,
            Formula::Select([test, then, other]) => {
                arith::select(self.value(test), self.value(then), self.value(other))
            }
            Formula::Like(other) => self.value(other),
        }
    }

    pub(super) fn push(&mut self, formula: Formula, scalar: Scalar, value: Cell) -> NodeId {
        self.nodes.push(Node { formula, scalar, value });
        self.nodes.len() as NodeId - 1
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> NodeId {
        self.push(Formula::Fixed, scalar, Cell::clean(bits & scalar.mask()))
    }

    /// Adds an op from one type to another, evaluated as written.
    pub fn apply(&mut self, op: Op, [from, to]: [Scalar; 2], [a, b]: [NodeId; 2]) -> NodeId {
        let arith = Arith { to, strictness: arith::Strictness::Precise, ..Arith::plain(op, from) };
        let node = self.push(Formula::Apply(arith, [a, b, Self::ZERO]), to, Cell::default());
        self.nodes[node as usize].value = self.evaluate(node);
        node
    }

    /// Adds an op whose second operand is a constant.
    pub fn apply_constant(&mut self, op: Op, scalar: Scalar, operand: NodeId, bits: u64) -> NodeId {
        let constant = self.constant(scalar, bits);
        self.apply(op, [scalar; 2], [operand, constant])
    }
}
