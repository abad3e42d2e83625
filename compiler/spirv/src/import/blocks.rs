//! A function's blocks and the edges between them.

use rspirv::spirv::Op as S;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Importer, types};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};

pub(super) struct Block<'a> {
    pub phis: Vec<Id>,
    /// Everything but the label and the terminator.
    pub body: &'a [Instruction<'a>],
    pub merge: Option<&'a Instruction<'a>>,
    pub terminator: &'a Instruction<'a>,
    /// Each once.
    pub successors: Vec<Id>,
    /// A switch's literals, with their targets.
    pub cases: Vec<(u64, Id)>,
    /// The number of reachable blocks that branch here, back edges aside.
    pub forward_edges: u32,
    /// Its place in post-order.
    pub order: usize,
}

#[derive(Default)]
pub(super) struct Blocks<'a> {
    pub params: Vec<Id>,
    pub first: Id,
    blocks: FxHashMap<Id, Block<'a>>,
    /// What each phi takes from each predecessor.
    incoming: FxHashMap<(Id, Id), Id>,
}

fn is_terminator(op: S) -> bool {
    use S::*;
    matches!(
        op,
        Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Kill
            | TerminateInvocation
            | Unreachable
            | EmitMeshTasksEXT
            | IgnoreIntersectionKHR
            | TerminateRayKHR
    )
}

impl<'a> Blocks<'a> {
    pub fn new(importer: &Importer<'a>, function: Id) -> Result<Self> {
        let all = importer.source.onward(function)?;
        if all[0].op != S::Function {
            return Err(all[0].invalid("is used as a function"));
        }
        let mut blocks = Self::default();
        let mut open: Option<usize> = None;
        for (index, inst) in all.iter().enumerate().skip(1) {
            match (inst.op, open) {
                (S::FunctionParameter, None) => blocks.params.push(inst.id),
                (S::Line | S::NoLine | S::ExtInst, None) => {}
                (S::Label, None) => open = Some(index),
                (S::FunctionEnd, None) if blocks.first == 0 => return Err(all[0].invalid("has no body")),
                (S::FunctionEnd, None) => return blocks.order().map(|()| blocks),
                (_, None) => return Err(inst.invalid("is outside any block")),
                (S::Label | S::FunctionEnd, Some(label)) => {
                    return Err(all[label].invalid("begins an unfinished block"));
                }
                (op, Some(label)) if is_terminator(op) => {
                    blocks.add(importer, all[label].id, &all[label + 1..index], inst)?;
                    open = None;
                }
                _ => {}
            }
        }
        Err(all[0].invalid("is never ended"))
    }

    fn add(&mut self, importer: &Importer, label: Id, body: &'a [Instruction], last: &'a Instruction) -> Result<()> {
        let mut phis = Vec::new();
        for phi in body.iter().filter(|inst| inst.op == S::Phi) {
            phis.push(phi.id);
            self.incoming.extend(phi.operands.chunks_exact(2).map(|pair| ((phi.id, pair[1]), pair[0])));
        }
        let cases = if last.op == S::Switch { cases(importer, last)? } else { Vec::new() };
        let mut successors = match last.op {
            S::Branch => vec![last.word(0)?],
            S::BranchConditional => vec![last.word(1)?, last.word(2)?],
            S::Switch => cases.iter().map(|case| case.1).chain([last.word(1)?]).collect(),
            _ => Vec::new(),
        };
        let mut seen = FxHashSet::default();
        successors.retain(|&successor| seen.insert(successor));
        let merge = body.iter().rev().find(|inst| matches!(inst.op, S::LoopMerge | S::SelectionMerge));
        if self.first == 0 {
            self.first = label;
        }
        let block = Block { phis, body, merge, terminator: last, successors, cases, forward_edges: 0, order: 0 };
        self.blocks.insert(label, block);
        Ok(())
    }

    /// Numbers the reachable blocks in post-order, and counts the edges that are not back edges.
    fn order(&mut self) -> Result<()> {
        let (mut stack, mut finished) = (vec![(self.first, 0)], 0);
        let mut seen = FxHashSet::from_iter([self.first]);
        while let Some((label, next)) = stack.pop() {
            let block = self.get(label)?;
            let (successor, last) = (block.successors.get(next).copied(), block.terminator);
            let missing = || last.invalid("branches to something that is not a block of this function");
            let target = self.blocks.get_mut(&successor.unwrap_or(label)).ok_or_else(missing)?;
            let Some(successor) = successor else {
                finished += 1;
                target.order = finished;
                continue;
            };
            stack.push((label, next + 1));
            let is_new = seen.insert(successor);
            target.forward_edges += u32::from(is_new || target.order != 0);
            stack.extend(is_new.then_some((successor, 0)));
        }
        Ok(())
    }

    pub fn get(&self, label: Id) -> Result<&Block<'a>> {
        self.blocks.get(&label).ok_or_else(|| Error::invalid("expected a block of this function"))
    }

    pub fn incoming(&self, phi: Id, from: Id) -> Result<Id> {
        self.incoming.get(&(phi, from)).copied().ok_or_else(|| Error::invalid("a phi has no value for this branch"))
    }
}

fn cases(importer: &Importer, switch: &Instruction) -> Result<Vec<(u64, Id)>> {
    let selector = importer.source.def(switch.word(0)?).and_then(|selector| importer.ty(selector.ty));
    let scalar = selector.ok().and_then(|ty| ty.scalar()).ok_or_else(|| switch.invalid("needs an integer"))?;
    let words = scalar.bits().div_ceil(32) as usize;
    let case = |case: &[u32]| Some((types::literal(case.get(..words)?)? & scalar.mask(), *case.get(words)?));
    switch.from(2).chunks(words + 1).map(case).collect::<Option<_>>().ok_or_else(|| switch.invalid("has half a case"))
}
