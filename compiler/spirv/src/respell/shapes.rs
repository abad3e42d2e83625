//! Other constructs for the same choices.

use rspirv::spirv::Op as S;
use rustc_hash::FxHashSet;

use super::blocks::{branch, cut};
use super::editor::{BOOL, Block, Editor, Function, Inst, Operand, UINT, ids, mixed};
use crate::binary::Id;

fn selection(condition: Id, arms: [Id; 2], merge: Id) -> [Inst; 2] {
    [
        Inst::effect(S::SelectionMerge, mixed(&[merge], &[0])),
        Inst::effect(S::BranchConditional, ids(&[condition, arms[0], arms[1]])),
    ]
}

/// A select on one condition becomes a branch and a phi.
pub(super) fn branches_for_selects(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for at in (0..function.blocks.len()).rev() {
            let is_whole = |editor: &Editor, inst: &Inst| {
                inst.op == S::Select && editor.num(editor.type_of(inst.word(0))) == Some(BOOL)
            };
            while let Some(position) = function.blocks[at].insts.iter().rposition(|inst| is_whole(editor, inst)) {
                if function.blocks[at].is_loop_header() {
                    break;
                }
                let (header, arm, merge) =
                    (function.blocks[at].label, editor.id(), cut(editor, function, at, position));
                let select = &mut function.blocks[at + 1].insts[0];
                let condition = select.word(0);
                (select.op, select.operands) = (S::Phi, ids(&[select.word(1), arm, select.word(2), header]));
                editor.note(select);
                function.blocks[at].insts.extend(selection(condition, [arm, merge], merge));
                function.blocks.insert(at + 1, Block { label: arm, insts: vec![branch(merge)] });
            }
        }
    });
}

/// Before the last store of each block, a branch on a constant that would store something undefined there.
pub(super) fn dead_branches(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for at in (0..function.blocks.len()).rev() {
            let block = &function.blocks[at];
            let last = block.insts.iter().rposition(|inst| inst.op == S::Store).filter(|_| !block.is_loop_header());
            let Some(position) = last else { continue };
            let store = block.insts[position].clone();
            let junk = editor.make(S::Undef, editor.type_of(store.word(1)), ids(&[]));
            let (arm, merge) = (editor.id(), cut(editor, function, at, position + 1));
            function.blocks[at].insts.extend(selection(editor.splat(BOOL, 0), [arm, merge], merge));
            let mut wrong = store;
            wrong.operands[1] = Operand::Id(junk.id);
            function.blocks.insert(at + 1, Block { label: arm, insts: vec![junk, wrong, branch(merge)] });
        }
    });
}

/// The merge block of the selection that block `at` begins, if it may become a switch: nothing in it leaves another
/// switch, and no arm is a way out of it but to that block.
fn switchable(function: &Function, at: usize) -> Option<Id> {
    let header = &function.blocks[at];
    let merge = header
        .merge()
        .filter(|merge| merge.op == S::SelectionMerge && header.terminator().op == S::BranchConditional)?;
    let (merge, end) = (merge.word(0), function.position(merge.word(0)));
    let is_switch = |block: &&Block| block.terminator().op == S::Switch;
    let outer: FxHashSet<Id> =
        function.blocks[..at].iter().filter(is_switch).filter_map(|block| Some(block.merge()?.word(0))).collect();
    let leaves = function.blocks[at..end].iter().flat_map(Block::successors).any(|next| outer.contains(&next));
    (!leaves).then_some(merge)
}

/// Ends block `at` with a switch on its condition, whose case 1 is the first arm and whose default is `otherwise`.
fn make_switch(editor: &mut Editor, function: &mut Function, at: usize, otherwise: Id) {
    let block = &mut function.blocks[at];
    let (condition, then) = (block.terminator().word(0), block.terminator().word(1));
    let operands = ids(&[condition, editor.splat(UINT, 1), editor.splat(UINT, 0)]);
    let ty = editor.num_type(UINT);
    let selector = editor.make(S::Select, ty, operands);
    let operands = [Operand::Id(selector.id), Operand::Id(otherwise), Operand::Word(1), Operand::Id(then)];
    block.insts.insert(block.end(), selector);
    block.insts.pop();
    block.insts.push(Inst::effect(S::Switch, operands.into()));
}

/// An `if` with both arms becomes a switch.
pub(super) fn switches_for_branches(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for at in 0..function.blocks.len() {
            let block = &function.blocks[at];
            if switchable(function, at).is_some_and(|merge| block.successors().all(|arm| arm != merge)) {
                let otherwise = block.terminator().word(2);
                make_switch(editor, function, at, otherwise);
            }
        }
    });
}

/// An `if` with one arm becomes a switch whose case falls into its default, where the phis then stand.
pub(super) fn fall_through(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for header in Vec::from_iter(function.blocks.iter().map(|block| block.label)) {
            let at = function.position(header);
            let Some(merge) =
                switchable(function, at).filter(|&merge| function.blocks[at].terminator().word(2) == merge)
            else {
                continue;
            };
            let end = function.position(merge);
            let start = function.blocks[end].start();
            let after = cut(editor, function, end, start);
            function.blocks[end].insts.push(branch(after));
            let block = &mut function.blocks[at];
            let position = block.end();
            block.insts[position].replace(merge, after);
            make_switch(editor, function, at, merge);
        }
    });
}

/// Each switch names some of the values that its default takes.
pub(super) fn shared_cases(editor: &mut Editor) {
    // Lanes that reach one block by different cases need not run together.
    let needs_partners = |inst: &Inst| {
        let name = format!("{:?}", inst.op);
        ["Group", "DPd", "Implicit", "QueryLod", "ControlBarrier"].iter().any(|part| name.contains(part))
    };
    if editor.functions.iter().flat_map(Function::insts).any(needs_partners) {
        return;
    }
    editor.each_function(|editor, function| {
        for switch in function.insts_mut().filter(|inst| inst.op == S::Switch) {
            if editor.num(editor.type_of(switch.word(0))).is_some_and(|num| num.bits == 32) {
                let free = [0, 3, u32::MAX].into_iter().find(|&value| !switch.operands.contains(&Operand::Word(value)));
                let default = switch.operands[1];
                switch.operands.extend(free.into_iter().flat_map(|value| [Operand::Word(value), default]));
            }
        }
    });
}
