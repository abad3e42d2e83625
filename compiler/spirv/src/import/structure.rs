//! Turns blocks into the region tree by following their merge instructions.
//!
//! A merge block follows its construct, whose results are the block's phis. A continue target follows a scope around
//! the loop's body, and a case that is fallen into follows a scope around the switch.

use rspirv::spirv::{LoopControl, Op as S, SelectionControl};
use rustc_hash::{FxHashMap, FxHashSet};
use wavecheck_ir::{Args, Imm, Inst, Marks, Op};

use super::blocks::{Block, Blocks};
use super::body::{Body, Item};
use crate::binary::{Id, Instruction};
use crate::error::{Error, Result};

/// The deepest nest of constructs.
const MAX_NESTING: usize = 250;

/// What a branch to a block turns into.
#[derive(Clone, Copy)]
enum Target {
    Exit { construct: Inst, taken: bool },
    Repeat(Inst),
}

/// A block to translate next in the current region, with the values of its phis.
type Next = Option<(Id, Args)>;

pub(super) struct Structurer<'b, 'i, 'a> {
    body: &'b mut Body<'i, 'a>,
    blocks: &'b Blocks<'a>,
    targets: FxHashMap<Id, Target>,
    visited: FxHashSet<Id>,
    depth: usize,
}

impl<'b, 'i, 'a> Structurer<'b, 'i, 'a> {
    pub fn run(body: &'b mut Body<'i, 'a>, blocks: &'b Blocks<'a>) -> Result<()> {
        let mut this = Self { body, blocks, targets: FxHashMap::default(), visited: FxHashSet::default(), depth: 0 };
        this.sequence(Some((blocks.first, Args::new())))
    }

    /// Translates blocks until the current region ends.
    fn sequence(&mut self, mut next: Next) -> Result<()> {
        while let Some((label, phis)) = next {
            let block = self.blocks.get(label)?;
            if !self.visited.insert(label) {
                return Err(block.terminator.invalid("ends a block where control flow joins outside any construct"));
            }
            next = match block.merge {
                Some(merge) if merge.op == S::LoopMerge => self.looping(label, block, merge, &phis),
                _ => self.block(label, block, &phis),
            }
            .map_err(|error| error.at(block.terminator.position))?;
        }
        Ok(())
    }

    fn within(&mut self, construct: Inst, region: usize, first: impl FnOnce(&mut Self) -> Result<Next>) -> Result<()> {
        if self.depth == MAX_NESTING {
            return Err(Error::limit("nested constructs", MAX_NESTING));
        }
        let (outer, loose) = (self.body.region, self.body.loose);
        (self.body.region, self.depth) = (self.body.func[construct].regions[region], self.depth + 1);
        let next = first(self)?;
        self.sequence(next)?;
        (self.body.region, self.body.loose, self.depth) = (outer, loose, self.depth - 1);
        Ok(())
    }

    /// While `fill` runs, a branch to `after` leaves `construct`, unless an outer construct has claimed that block.
    fn ending_at(&mut self, construct: Inst, after: Id, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Next> {
        let claimed = self.targets.contains_key(&after);
        self.targets.entry(after).or_insert(Target::Exit { construct, taken: false });
        fill(self)?;
        if !claimed && matches!(self.targets.remove(&after), Some(Target::Exit { taken: true, .. })) {
            return Ok(Some((after, self.body.func[construct].results.clone())));
        }
        self.body.b().unreachable();
        Ok(None)
    }

    fn scope(&mut self, after: Id, first: impl FnOnce(&mut Self) -> Result<Next>) -> Result<Next> {
        let scope = self.body.b().scope(&[]);
        self.ending_at(scope, after, |this| this.within(scope, 0, first))
    }

    fn branch(&mut self, from: Id, to: Id) -> Result<Next> {
        let phis = self.blocks.get(to)?.phis.iter();
        let values = phis.map(|&phi| self.body.value(self.blocks.incoming(phi, from)?)).collect::<Result<Args>>()?;
        match self.targets.get_mut(&to) {
            None => return Ok(Some((to, values))),
            Some(&mut Target::Repeat(the_loop)) => self.body.b().repeat(the_loop, &values),
            Some(Target::Exit { construct, taken }) => {
                if !std::mem::replace(taken, true) {
                    for &value in &values {
                        self.body.func.add_result(*construct, self.body.func.ty(value));
                    }
                }
                self.body.b().exit(*construct, &values)
            }
        };
        Ok(None)
    }

    fn looping(&mut self, header: Id, block: &'b Block<'a>, merge: &Instruction, initial: &Args) -> Result<Next> {
        let (after, latch, control) = (merge.word(0)?, merge.word(1)?, LoopControl::from_bits_retain(merge.word(2)?));
        self.body.locate(merge);
        let the_loop = self.body.b().loop_with(initial, &[]);
        let marks = &mut self.body.func[the_loop].marks;
        marks.set(Marks::UNROLL, control.contains(LoopControl::UNROLL));
        marks.set(Marks::DONT_UNROLL, control.contains(LoopControl::DONT_UNROLL));
        let params = self.body.func[self.body.func[the_loop].regions[0]].params.clone();
        self.targets.insert(header, Target::Repeat(the_loop));
        let next = self.ending_at(the_loop, after, |this| {
            this.within(the_loop, 0, |this| match latch == header {
                true => this.block(header, block, &params),
                false => this.scope(latch, |this| this.block(header, block, &params)),
            })
        });
        self.targets.remove(&header);
        next
    }

    fn block(&mut self, label: Id, block: &'b Block<'a>, phis: &Args) -> Result<Next> {
        self.body.items.extend(block.phis.iter().copied().zip(phis.iter().map(|&value| Item::Value(value))));
        block.body.iter().try_for_each(|inst| self.body.instruction(inst))?;
        let last = block.terminator;
        self.body.locate(last);
        let merge = block.merge.filter(|merge| merge.op == S::SelectionMerge);
        match (last.op, merge) {
            (S::Branch, _) => self.branch(label, last.word(0)?),
            (S::BranchConditional, None) => self.conditional_exit(label, last),
            (S::BranchConditional, Some(merge)) if block.successors.len() == 1 => {
                self.scope(merge.word(0)?, |this| this.branch(label, block.successors[0]))
            }
            (S::BranchConditional, Some(merge)) => {
                let condition = self.body.operand(last, 0)?;
                let selection = self.body.b().if_else(condition, &[]);
                self.body.func[selection].marks = hints(merge)?;
                self.ending_at(selection, merge.word(0)?, |this| {
                    this.arms(selection, label, &block.successors, |_| false)
                })
            }
            (S::Switch, Some(merge)) => self.switch(label, block, merge),
            (S::Switch, None) => Err(last.invalid("has no OpSelectionMerge")),
            _ => self.body.leave(last).map(|()| None),
        }
    }

    fn arms(&mut self, construct: Inst, from: Id, targets: &[Id], is_loose: impl Fn(Id) -> bool) -> Result<()> {
        targets.iter().enumerate().try_for_each(|(region, &target)| {
            self.within(construct, region, |this| {
                this.body.loose |= is_loose(target);
                this.branch(from, target)
            })
        })
    }

    /// A branch with no merge: one side leaves a construct, and the other goes on in this region.
    fn conditional_exit(&mut self, from: Id, branch: &Instruction) -> Result<Next> {
        let sides = [branch.word(1)?, branch.word(2)?];
        if sides[0] == sides[1] {
            return self.branch(from, sides[0]);
        }
        let condition = self.body.operand(branch, 0)?;
        let test = self.body.b().if_else(condition, &[]);
        let onward = usize::from(self.targets.contains_key(&sides[0]));
        self.within(test, 1 - onward, |this| this.branch(from, sides[1 - onward]))?;
        self.body.b().within(test, onward, |b| b.exit(test, &[]));
        self.branch(from, sides[onward])
    }

    fn switch(&mut self, from: Id, block: &'b Block<'a>, merge: &Instruction) -> Result<Next> {
        let after = merge.word(0)?;
        let mut joins = Vec::new();
        for &target in block.successors.iter().filter(|&target| *target != after && !self.targets.contains_key(target))
        {
            let case = self.blocks.get(target)?;
            joins.extend((case.forward_edges > 1).then_some((case.order, target)));
        }
        joins.sort_unstable();
        if joins.is_empty() {
            return self.fall_through(from, block, merge, &[]);
        }
        self.scope(after, |this| this.fall_through(from, block, merge, &joins))
    }

    /// Opens a scope for each case that another falls into, the last outermost, and puts the switch inside them all.
    fn fall_through(&mut self, from: Id, block: &Block, merge: &Instruction, joins: &[(usize, Id)]) -> Result<Next> {
        if let [(_, last), earlier @ ..] = joins {
            let next = self.scope(*last, |this| this.fall_through(from, block, merge, earlier));
            self.body.loose = true;
            return next;
        }
        let default = block.terminator.word(1)?;
        let mut targets: Vec<Id> = block.successors.iter().copied().filter(|&target| target != default).collect();
        targets.push(default);
        let regions: FxHashMap<Id, u32> = targets.iter().copied().zip(0..).collect();
        let mut labels = FxHashMap::from_iter([(default, 1)]);
        block.cases.iter().for_each(|case| *labels.entry(case.1).or_default() += 1);
        let cases = block.cases.iter().map(|&(bits, target)| (bits, regions[&target])).collect();
        let selector = self.body.operand(block.terminator, 0)?;
        let switch = self.body.b().construct_inst(Op::Switch, Imm::Cases(cases), &[selector], targets.len(), &[]);
        self.body.func[switch].marks = hints(merge)?;
        self.ending_at(switch, merge.word(0)?, |this| this.arms(switch, from, &targets, |target| labels[&target] > 1))
    }
}

fn hints(merge: &Instruction) -> Result<Marks> {
    let (control, mut marks) = (SelectionControl::from_bits_retain(merge.word(1)?), Marks::empty());
    marks.set(Marks::FLATTEN, control.contains(SelectionControl::FLATTEN));
    marks.set(Marks::BRANCH, control.contains(SelectionControl::DONT_FLATTEN));
    Ok(marks)
}
