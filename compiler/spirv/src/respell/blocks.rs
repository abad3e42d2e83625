//! The same constructs in more blocks or fewer, or in another order.

use rspirv::spirv::Op as S;
use rustc_hash::FxHashSet;

use super::editor::{Block, Editor, Function, Inst, Operand, ids};
use crate::binary::Id;

pub(super) fn branch(to: Id) -> Inst {
    Inst::effect(S::Branch, ids(&[to]))
}

/// Moves the instructions of a block from `at` on into a new one after it, which leaves the first unfinished.
pub(super) fn cut(editor: &mut Editor, function: &mut Function, block: usize, at: usize) -> Id {
    let (old, label) = (function.blocks[block].label, editor.id());
    let insts = function.blocks[block].insts.split_off(at);
    function.blocks.insert(block + 1, Block { label, insts });
    function.rename_predecessor(old, label);
    label
}

/// Whether only one branch names the block, and no merge instruction.
fn has_one_way_in(function: &Function, label: Id) -> bool {
    let naming = function.insts().filter(|inst| inst.op != S::Phi).flat_map(|inst| &inst.operands);
    naming.filter(|&&operand| operand == Operand::Id(label)).count() == 1
}

/// A loop's header takes in the block after it, so that the first test ends the header, as in DXC's loops.
pub(super) fn tests_in_headers(editor: &mut Editor) {
    editor.each_function(|_, function| {
        for header in
            Vec::from_iter(function.blocks.iter().filter(|block| block.is_loop_header()).map(|block| block.label))
        {
            let next = function.block(header).terminator().word(0);
            let block = function.block(next);
            if block.merge().is_some() || !matches!(block.terminator().op, S::Branch | S::BranchConditional) {
                continue;
            }
            let position = function.position(next);
            let mut taken = function.blocks.remove(position).insts;
            let (last, block) = (taken.pop(), function.block(header));
            let end = block.end();
            block.insts.splice(end..end, taken);
            block.insts.pop();
            block.insts.extend(last);
            function.rename_predecessor(next, header);
        }
    });
}

/// A branch goes straight to where an empty arm or case would have sent it.
pub(super) fn merge_empty_arms(editor: &mut Editor) {
    editor.each_function(|_, function| {
        let is_empty = |block: &&Block| block.insts.len() == 1 && block.terminator().op == S::Branch;
        for arm in Vec::from_iter(function.blocks.iter().filter(is_empty).map(|block| block.label)) {
            let target = function.block(arm).terminator().word(0);
            let Some(from) = function.blocks.iter().position(|block| block.successors().any(|next| next == arm)) else {
                continue;
            };
            let header = &function.blocks[from];
            let Some(merge) = header.merge().filter(|merge| merge.op == S::SelectionMerge) else { continue };
            // A case may only lead to the switch's own merge block.
            let may_lead_there = header.terminator().op == S::BranchConditional || merge.word(0) == target;
            if may_lead_there && has_one_way_in(function, arm) && header.successors().all(|next| next != target) {
                let label = header.label;
                function.blocks[from].insts.last_mut().into_iter().for_each(|last| last.replace(arm, target));
                function.rename_predecessor(arm, label);
                function.blocks.retain(|block| block.label != arm);
            }
        }
    });
}

/// Each block ends in one of its own, which is given the condition by a phi with one operand.
pub(super) fn split(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for at in (0..function.blocks.len()).rev() {
            let block = &function.blocks[at];
            if block.is_loop_header() || block.terminator().op == S::Unreachable {
                continue;
            }
            let (first, end) = (block.label, block.end());
            let second = cut(editor, function, at, end);
            function.blocks[at].insts.push(branch(second));
            let insts = &mut function.blocks[at + 1].insts;
            if let Some(last) = insts.last_mut().filter(|last| matches!(last.op, S::BranchConditional | S::ReturnValue))
            {
                let phi = editor.make(S::Phi, editor.type_of(last.word(0)), ids(&[last.word(0), first]));
                last.operands[0] = Operand::Id(phi.id);
                insts.insert(0, phi);
            }
        }
    });
}

/// Lays the arms of each branch out the other way round, which only dominance limits.
pub(super) fn reorder(editor: &mut Editor) {
    editor.each_function(|_, function| {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([0]));
        let mut stack = vec![(0, 0)];
        while let Some((at, visited)) = stack.pop() {
            let block = &function.blocks[at];
            let ends =
                block.merge().into_iter().flat_map(|merge| &merge.operands).filter(|it| matches!(it, Operand::Id(_)));
            let Some(next) = ends.map(|end| end.word()).chain(block.successors()).nth(visited) else {
                order.push(block.label);
                continue;
            };
            let next = function.position(next);
            stack.push((at, visited + 1));
            stack.extend(seen.insert(next).then_some((next, 0)));
        }
        function.blocks.sort_by_cached_key(|block| {
            order.iter().rev().position(|&label| label == block.label).unwrap_or(usize::MAX)
        });
    });
}
