//! A graph of where numbers flow in a shader, ignoring the order of execution. Demands travel
//! against its edges to the inputs, and estimates of indices travel along them.

use smallvec::SmallVec;
use wavecheck_ir::{Op, ResourceId};

use super::demand::{Demand, Range, Uses};

/// How often a cell's range and notable values may change. Around a loop they never settle.
const MAX_REVISIONS: u8 = 8;
/// How many levels of calls a thread's position is followed through.
const CALL_DEPTH: usize = 3;
const MAX_ESTIMATE_DEPTH: u32 = 48;
/// What a number is taken to be when nothing says otherwise.
const SMALL: Range = Range::new(0.0, 15.0);

/// One scalar of a value or a variable. All the elements of an array share their cells.
pub(super) type Cell = u32;

/// The cells of one value; for a pointer, those of what it points at. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub first: Cell,
    pub len: u32,
}

impl Span {
    /// Wraps around, so that a scalar stands for each component of a vector.
    pub fn at(self, index: u32) -> Cell {
        self.first + index % self.len
    }

    /// A part, or the whole where the parts are not told apart.
    pub fn part(self, offset: u32, len: u32) -> Self {
        if offset.saturating_add(len) <= self.len { Self { first: self.first + offset, len } } else { self }
    }

    pub fn cells(self) -> std::ops::Range<Cell> {
        self.first..self.first + self.len
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rule {
    /// Any of its inputs. With none, it comes from outside the shader.
    Merge,
    Constant(f64),
    Apply(Op),
    /// An index of a thread or group, up to this.
    UpTo(u32),
    Handle(HandleSource),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum HandleSource {
    Resource(ResourceId),
    /// A `heap_handle` instruction, by its number.
    Heap(usize),
}

struct Node {
    rule: Rule,
    inputs: SmallVec<[Cell; 4]>,
    demand: Demand,
    revisions: u8,
    estimate: Option<Range>,
}

#[derive(Default)]
pub(super) struct Flow {
    nodes: Vec<Node>,
    /// The cells whose demand has grown since it was last handed to their inputs.
    pending: Vec<Cell>,
}

impl Flow {
    pub fn add(&mut self, rule: Rule, inputs: impl IntoIterator<Item = Cell>) -> Cell {
        let inputs = inputs.into_iter().collect();
        self.nodes.push(Node { rule, inputs, demand: Demand::default(), revisions: 0, estimate: None });
        self.nodes.len() as Cell - 1
    }

    /// `len` new cells, each made by `add`.
    pub fn span(&mut self, len: u32, mut add: impl FnMut(&mut Self, u32) -> Cell) -> Span {
        let first = self.nodes.len() as Cell;
        (0..len).for_each(|index| _ = add(self, index));
        Span { first, len }
    }

    pub fn fresh(&mut self, len: u32) -> Span {
        self.span(len, |flow, _| flow.add(Rule::Merge, []))
    }

    /// Lets `from` flow into `into`, cell by cell.
    pub fn feed(&mut self, into: Span, from: Span) {
        for index in 0..into.len.max(from.len) {
            let node = &mut self.nodes[into.at(index) as usize];
            if node.rule == Rule::Merge && node.inputs.last() != Some(&from.at(index)) {
                node.inputs.push(from.at(index));
            }
        }
    }

    pub fn demand(&self, cell: Cell) -> &Demand {
        &self.nodes[cell as usize].demand
    }

    pub fn ask(&mut self, cell: Cell, demand: &Demand) {
        let node = &mut self.nodes[cell as usize];
        let new_uses = !node.demand.uses.contains(demand.uses);
        node.demand.uses |= demand.uses;
        let new_numbers = node.revisions < MAX_REVISIONS && node.demand.add_numbers(demand);
        if new_uses || new_numbers {
            self.pending.push(cell);
        }
    }

    pub fn ask_all(&mut self, span: Span, demand: impl Into<Demand>) {
        let demand = demand.into();
        span.cells().for_each(|cell| self.ask(cell, &demand));
    }

    /// Hands every demand back towards the inputs of the shader.
    pub fn propagate(&mut self) {
        while !self.pending.is_empty() {
            let mut round = std::mem::take(&mut self.pending);
            round.sort_unstable();
            round.dedup();
            round.into_iter().rev().for_each(|cell| self.hand_back(cell));
        }
    }

    fn hand_back(&mut self, cell: Cell) {
        let node = &mut self.nodes[cell as usize];
        node.revisions = node.revisions.saturating_add(!node.inputs.is_empty() as u8);
        let (rule, inputs, demand) = (node.rule, node.inputs.clone(), node.demand.clone());
        for (position, &input) in inputs.iter().enumerate() {
            match rule {
                _ if matches!(self.nodes[input as usize].rule, Rule::Constant(_)) => {}
                Rule::Apply(op) => {
                    let other = (inputs.len() == 2).then(|| self.constant(inputs[1 - position])).flatten();
                    self.ask(input, &demand.through(op, position, other));
                }
                _ => self.ask(input, &demand),
            }
        }
    }

    /// Forgets all that would keep a number from some value.
    pub fn drop_limits(&mut self) {
        for node in &mut self.nodes {
            (node.demand.uses, node.demand.range) = (node.demand.uses & Uses::TYPES, Range::ALL);
        }
    }

    /// Asks what a position is compared with or divided by to be an extent, and what scales it to be a reciprocal.
    pub fn ask_sizes(&mut self, positions: impl Iterator<Item = (Cell, usize)>) {
        use Op::*;
        let mut axes = vec![None; self.nodes.len()];
        positions.for_each(|(cell, axis)| axes[cell as usize] = Some(axis));
        // A callee comes before its callers, so each level of calls takes a round.
        for _ in 0..CALL_DEPTH {
            for (cell, node) in self.nodes.iter().enumerate() {
                let keeps_axis = match node.rule {
                    Rule::Apply(IMul | Shl) => node.inputs.iter().any(|&input| self.constant(input).is_some()),
                    rule => matches!(rule, Rule::Merge | Rule::Apply(SToF | UToF | FToS | FToU | Floor | IAdd | FAdd)),
                };
                if keeps_axis && axes[cell].is_none() {
                    axes[cell] = node.inputs.iter().find_map(|&input| axes[input as usize]);
                }
            }
        }
        for cell in 0..self.nodes.len() {
            let (Rule::Apply(op), &[a, b, ..]) = (self.nodes[cell].rule, &self.nodes[cell].inputs[..]) else {
                continue;
            };
            let (size, axis) = match (axes[a as usize], axes[b as usize]) {
                (Some(axis), None) => (b, axis),
                (None, Some(axis)) if op != FDiv => (a, axis),
                _ => continue,
            };
            match op {
                FMul | Mad => self.ask(size, &Uses::RECIPROCAL[axis].into()),
                FDiv | SLt | SLe | ULt | ULe | FLt | FLe => self.ask(size, &Uses::EXTENT[axis].into()),
                _ => {}
            }
        }
    }

    /// What a cell was converted from, if it is a conversion.
    pub fn unconverted(&self, cell: Cell) -> Cell {
        match (self.nodes[cell as usize].rule, &self.nodes[cell as usize].inputs[..]) {
            (Rule::Apply(Op::SToF | Op::UToF | Op::FConvert | Op::SExt | Op::ZExt), &[from]) => from,
            _ => cell,
        }
    }

    /// The number in a cell that only ever holds one, seen through a few variables.
    pub fn constant(&self, mut cell: Cell) -> Option<f64> {
        for _ in 0..4 {
            match (self.nodes[cell as usize].rule, &self.nodes[cell as usize].inputs[..]) {
                (Rule::Constant(value), _) => return Some(value),
                (Rule::Merge, &[only]) => cell = only,
                _ => cell = self.unconverted(cell),
            }
        }
        None
    }

    /// An integer as `start + step * k` for some `k`; `step` is 0 for a constant.
    pub fn progression(&self, cell: Cell) -> (u32, u32) {
        self.progression_within(cell, 6)
    }

    fn progression_within(&self, cell: Cell, depth: u32) -> (u32, u32) {
        let node = &self.nodes[cell as usize];
        let of = |input| self.progression_within(input, depth - 1);
        match (node.rule, &node.inputs[..]) {
            (Rule::Constant(value), _) => (value as i64 as u32, 0),
            _ if depth == 0 => (0, 1),
            (Rule::Merge, &[only]) => of(only),
            (Rule::Apply(op), &[a, b]) => match (op, of(a), of(b)) {
                (Op::IAdd | Op::Or, (a, step), (b, other_step)) => (a.wrapping_add(b), gcd(step, other_step)),
                (Op::IMul, (start, step), (by, 0)) | (Op::IMul, (by, 0), (start, step)) => {
                    (start.wrapping_mul(by), step.wrapping_mul(by))
                }
                (Op::Shl, (start, step), (by, 0)) => (start.wrapping_shl(by), step.wrapping_shl(by)),
                _ => (0, 1),
            },
            _ => (0, 1),
        }
    }

    /// Where the handle in a cell may come from.
    pub fn handles(&self, cell: Cell) -> Vec<HandleSource> {
        let (mut found, mut stack) = (Vec::new(), vec![cell]);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(cell) = stack.pop() {
            match self.nodes[cell as usize].rule {
                _ if !seen.insert(cell) => {}
                Rule::Handle(source) => found.push(source),
                _ => stack.extend(&self.nodes[cell as usize].inputs),
            }
        }
        found
    }

    /// A guess at the values of an index, when the inputs meet their demands.
    pub fn estimate(&mut self, cell: Cell) -> Range {
        self.estimate_within(cell, MAX_ESTIMATE_DEPTH)
    }

    fn estimate_within(&mut self, cell: Cell, depth: u32) -> Range {
        let node = &mut self.nodes[cell as usize];
        if let Some(known) = node.estimate {
            return known;
        }
        let Demand { uses, range, notable } = &node.demand;
        let counted = notable.iter().filter(|_| uses.contains(Uses::BOUNDS_LOOP)).copied().reduce(f64::max);
        let unknown = match counted {
            Some(limit) if !node.inputs.is_empty() => Range::new(0.0, (limit - 1.0).max(0.0)),
            _ => range.meet(SMALL).unwrap_or(Range::new(range.low.max(0.0), range.low.max(0.0))),
        };
        // This is what a cycle sees, so a counter is taken to run up to what it is compared with.
        node.estimate = Some(unknown);
        let (rule, inputs) = (node.rule, if depth == 0 { SmallVec::new() } else { node.inputs.clone() });
        let operands: SmallVec<[Range; 4]> =
            inputs.iter().map(|&input| self.estimate_within(input, depth - 1)).collect();
        let estimate = match (rule, &operands[..]) {
            (Rule::Constant(value), _) => Range::new(value, value),
            (Rule::UpTo(last), _) => Range::new(0.0, last.into()),
            (Rule::Apply(op), &[a, b]) => combine(op, a, b),
            _ => operands.iter().copied().reduce(Range::hull).unwrap_or(unknown),
        };
        self.nodes[cell as usize].estimate = Some(estimate);
        estimate
    }
}

fn combine(op: Op, a: Range, b: Range) -> Range {
    match op {
        Op::IAdd | Op::FAdd | Op::Or | Op::Xor => Range::new(a.low + b.low, a.high + b.high),
        Op::ISub | Op::FSub => Range::new(a.low - b.high, a.high - b.low),
        Op::IMul | Op::FMul => Range::new(a.low * b.low, a.high * b.high),
        Op::Shl => Range::new(a.low * b.low.exp2(), a.high * b.high.exp2()),
        Op::LShr | Op::AShr => Range::new(0.0, a.high / b.low.exp2()),
        Op::UDiv | Op::SDiv => Range::new(0.0, a.high / b.low.max(1.0)),
        Op::URem | Op::SRem => Range::new(0.0, b.high - 1.0),
        Op::And | Op::UMin | Op::SMin => {
            let limit = [a, b].into_iter().find(|side| side.low == side.high && side.low >= 0.0);
            Range::new(0.0, limit.map_or(a.high.max(b.high), |limit| limit.high))
        }
        _ => a.hull(b),
    }
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
