//! Decides how the blocks of a reducible graph nest, and so where lanes rejoin. DXIL does not say.
//!
//! The policy: lanes rejoin at every block with several forward predecessors, once in each iteration of the
//! natural loops around it; and a block that cannot reach a loop's back edge runs after that loop, with the lanes of
//! all its iterations. A branch on a constant keeps both edges, which is how `dx.break` holds a block in its loop.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::llvm::{Block, Name};

/// A reachable block. Nodes are numbered in reverse postorder, so only a back edge leads to an earlier one.
pub(crate) struct Node<'a> {
    pub block: &'a Block<'a>,
    /// Each once, in the order of the terminator.
    pub successors: Vec<usize>,
    /// The blocks that branch back to it. It heads a loop if there are any.
    pub latches: Vec<usize>,
    /// Whether it goes inside the branch of its only predecessor, and so is in none of the lists below.
    pub is_inline: bool,
    /// The blocks that come after its branch, in order.
    pub joins: Vec<usize>,
    /// The blocks that come after its loop, in order.
    pub exits: Vec<usize>,
    /// The number of blocks that it dominates.
    pub weight: usize,
    /// Whether a driver could reasonably run it with other lanes than the policy does.
    pub is_ambiguous: bool,
    forward_predecessors: Vec<usize>,
    dominator: usize,
    /// The header of the innermost loop around it, not counting its own.
    enclosing: Option<usize>,
}

pub(crate) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    pub by_name: FxHashMap<Name<'a>, usize>,
}

impl<'a> Graph<'a> {
    pub fn new(blocks: &'a [Block<'a>]) -> Result<Self> {
        let order = reverse_postorder(blocks)?;
        let by_name: FxHashMap<_, _> = order.iter().zip(0..).map(|(block, index)| (block.name, index)).collect();
        let mut graph = Self { nodes: order.into_iter().map(|block| Node::new(block, &by_name)).collect(), by_name };
        graph.find_dominators();
        graph.find_loops()?;
        graph.place();
        Ok(graph)
    }

    /// Back edges change no dominator in a reducible graph, so one pass is enough.
    fn find_dominators(&mut self) {
        for index in 0..self.nodes.len() {
            // Latest first, so that a long chain of early exits is climbed once.
            let predecessors = self.nodes[index].forward_predecessors.iter().rev().copied();
            self.nodes[index].dominator = predecessors.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
            for successor in self.nodes[index].successors.clone() {
                let node = &mut self.nodes[successor];
                if successor > index { &mut node.forward_predecessors } else { &mut node.latches }.push(index);
            }
        }
        for index in (1..self.nodes.len()).rev() {
            let Node { dominator, weight, .. } = self.nodes[index];
            self.nodes[dominator].weight += weight;
        }
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.nodes[a.max(b)].dominator);
        }
        a
    }

    /// Inner loops first; a finished loop then stands for all its blocks.
    fn find_loops(&mut self) -> Result<()> {
        let mut stand_in: Vec<usize> = (0..self.nodes.len()).collect();
        for header in (0..self.nodes.len()).rev() {
            let mut pending = self.nodes[header].latches.clone();
            while let Some(mut member) = pending.pop() {
                while stand_in[member] != member {
                    stand_in[member] = stand_in[stand_in[member]];
                    member = stand_in[member];
                }
                if member < header {
                    let at = self.nodes[member].block.end.at;
                    return Err(at.error("irreducible control flow is not supported: a loop has a second way in"));
                } else if member != header {
                    stand_in[member] = header;
                    self.nodes[member].enclosing = Some(header);
                    pending.extend(&self.nodes[member].forward_predecessors);
                }
            }
        }
        Ok(())
    }

    fn place(&mut self) {
        for index in 1..self.nodes.len() {
            let Node { dominator, enclosing, .. } = self.nodes[index];
            let above = &self.nodes[dominator];
            let innermost = if above.latches.is_empty() { above.enclosing } else { Some(dominator) };
            let loops = std::iter::successors(innermost, |&header| self.nodes[header].enclosing);
            match loops.take_while(|&header| Some(header) != enclosing).last() {
                Some(left) => self.nodes[left].exits.push(index),
                None if self.nodes[index].forward_predecessors.len() > 1 => self.nodes[dominator].joins.push(index),
                None => self.nodes[index].is_inline = true,
            }
        }
        for index in 0..self.nodes.len() {
            let node = &self.nodes[index];
            // Of several places to rejoin, only the last is where all the lanes have to meet.
            let early = |followers: &[usize]| followers.iter().rev().skip(1).copied().collect::<Vec<_>>();
            let inherited = node.is_inline && self.nodes[node.dominator].is_ambiguous;
            let lone_exits = node.exits.iter().copied().filter(|&e| self.nodes[e].forward_predecessors.len() == 1);
            for ambiguous in [early(&node.joins), early(&node.exits), lone_exits.collect()].concat() {
                self.nodes[ambiguous].is_ambiguous = true;
            }
            self.nodes[index].is_ambiguous |= inherited;
        }
    }
}

impl<'a> Node<'a> {
    fn new(block: &'a Block<'a>, by_name: &FxHashMap<Name<'a>, usize>) -> Self {
        let mut seen = FxHashSet::default();
        let targets = block.end.what.targets().into_iter().map(|target| by_name[&target]);
        Self {
            block,
            successors: targets.filter(|&target| seen.insert(target)).collect(),
            latches: Vec::new(),
            is_inline: false,
            joins: Vec::new(),
            exits: Vec::new(),
            weight: 1,
            is_ambiguous: false,
            forward_predecessors: Vec::new(),
            dominator: 0,
            enclosing: None,
        }
    }
}

fn reverse_postorder<'a>(blocks: &'a [Block<'a>]) -> Result<Vec<&'a Block<'a>>> {
    let mut by_name = FxHashMap::default();
    for block in blocks {
        if by_name.insert(block.name, block).is_some() {
            return Err(block.end.at.error(format!("there are two blocks called {}", block.name)));
        }
    }
    let mut stack: Vec<_> = blocks.iter().take(1).map(|entry| (entry, entry.end.what.targets())).collect();
    let mut seen: FxHashSet<_> = stack.iter().map(|(entry, _)| entry.name).collect();
    let mut order = Vec::new();
    while let Some((block, targets)) = stack.last_mut() {
        match targets.pop() {
            None => order.extend(stack.pop().map(|(block, _)| block)),
            Some(target) if seen.insert(target) => {
                let next = by_name.get(&target).ok_or_else(|| block.end.at.error(format!("no block is {target}")))?;
                stack.push((next, next.end.what.targets()));
            }
            Some(_) => {}
        }
    }
    order.reverse();
    Ok(order)
}
