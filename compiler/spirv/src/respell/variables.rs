//! Other ways to keep values in variables, and to reach them.

use rspirv::spirv::{Decoration, GlslStd450Op as G, Op as S, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{Editor, Function, Inst, Operand, Operands, ids, words};
use crate::binary::Id;

/// A new variable of `function`.
fn local(editor: &mut Editor, function: &mut Function, pointee: Id) -> Id {
    let ty = editor.pointer_type(StorageClass::Function, pointee);
    function.blocks[0].insts.insert(0, editor.make(S::Variable, ty, words(&[StorageClass::Function as u32])));
    function.blocks[0].insts[0].id
}

/// Each phi becomes a load of a variable that its predecessors store to.
pub(super) fn for_phis(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for phi in Vec::from_iter(function.insts().filter(|inst| inst.op == S::Phi).cloned()) {
            let variable = local(editor, function, phi.ty);
            for pair in phi.operands.chunks(2) {
                let from = function.block(pair[1].word());
                from.insts.insert(from.end(), Inst::effect(S::Store, ids(&[variable, pair[0].word()])));
            }
            let load = Inst { op: S::Load, operands: ids(&[variable]), ..phi };
            editor.note(&load);
            function.insts_mut().filter(|inst| inst.id == load.id).for_each(|inst| inst.clone_from(&load));
        }
    });
}

/// Every argument is passed in a variable, as glslang and DXC do.
pub(super) fn for_parameters(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for at in 0..function.params.len() {
            let Inst { ty, id, .. } = function.params[at];
            if editor.pointer(id).is_none() {
                let pointer = editor.pointer_type(StorageClass::Function, ty);
                function.params[at] = editor.make(S::FunctionParameter, pointer, Operands::new());
                let (load, first) =
                    (Inst { op: S::Load, ty, id, operands: ids(&[function.params[at].id]) }, &mut function.blocks[0]);
                first.insts.insert(first.start(), load);
            }
        }
        let signature = Vec::from_iter([&function.header].into_iter().chain(&function.params).map(|inst| inst.ty));
        function.header.operands[1] = Operand::Id(editor.declare(S::TypeFunction, 0, ids(&signature)));
        for block in 0..function.blocks.len() {
            for call in
                Vec::from_iter(function.blocks[block].insts.iter().filter(|inst| inst.op == S::FunctionCall).cloned())
            {
                for (position, argument) in call.operands.iter().map(|operand| operand.word()).enumerate().skip(1) {
                    if editor.pointer(argument).is_none() {
                        let variable = local(editor, function, editor.type_of(argument));
                        let insts = &mut function.blocks[block].insts;
                        let at = insts.iter().position(|inst| inst.id == call.id).unwrap_or_default();
                        insts[at].operands[position] = Operand::Id(variable);
                        insts.insert(at, Inst::effect(S::Store, ids(&[variable, argument])));
                    }
                }
            }
        }
    });
}

/// `modf` and `frexp` in the older form, which stores one result.
pub(super) fn for_second_results(editor: &mut Editor) {
    let older = |inst: &Inst| {
        let forms = [(G::ModfStruct, G::Modf), (G::FrexpStruct, G::Frexp)];
        forms.into_iter().find(|form| inst.op == S::ExtInst && inst.word(1) == form.0 as u32).map(|form| form.1)
    };
    editor.each_function(|editor, function| {
        for (split, older) in Vec::from_iter(function.insts().filter_map(|inst| Some((inst.clone(), older(inst)?)))) {
            let [first, second] = [0, 1].map(|member| editor.member(split.ty, member));
            let variable = local(editor, function, second);
            let operands = [split.operands[0], Operand::Word(older as u32), split.operands[2], Operand::Id(variable)];
            let (call, load) =
                (editor.make(S::ExtInst, first, operands.into()), editor.make(S::Load, second, ids(&[variable])));
            let both = Inst { op: S::CompositeConstruct, operands: ids(&[call.id, load.id]), ..split };
            editor.note(&both);
            for block in &mut function.blocks {
                if let Some(at) = block.insts.iter().position(|inst| inst.id == both.id) {
                    block.insts.splice(at..=at, [&call, &load, &both].map(Inst::clone));
                }
            }
        }
    });
}

/// A constant that the first block stores in a variable, before any other use, becomes its initialiser.
pub(super) fn initialisers(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        let insts = &mut function.blocks[0].insts;
        for at in (0..insts.len()).rev() {
            let first_use =
                (insts[at].op == S::Variable).then(|| insts.iter().position(|inst| inst.uses(insts[at].id)));
            let sets_constant =
                |&user: &usize| insts[user].op == S::Store && editor.def(insts[user].word(1)).op.is_constant();
            if let Some(store) = first_use.flatten().filter(sets_constant) {
                let value = insts.remove(store).operands[1];
                insts[at].operands.push(value);
            }
        }
    });
}

/// Variables that no call is given move to module level.
pub(super) fn make_private(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        let mut roots = FxHashMap::default();
        for inst in function.insts() {
            match inst.op {
                // An initialiser runs at each call.
                S::Variable if inst.operands.len() == 1 => _ = roots.insert(inst.id, inst.id),
                S::AccessChain => roots.extend(roots.get(&inst.word(0)).map(|&root| (inst.id, root))),
                _ => {}
            }
        }
        let others = function.insts().filter(|inst| !matches!(inst.op, S::Load | S::Store | S::AccessChain));
        let pointers = others.flat_map(|inst| &inst.operands).filter(|operand| matches!(operand, Operand::Id(_)));
        let escaping: FxHashSet<Id> = pointers.filter_map(|pointer| roots.get(&pointer.word()).copied()).collect();
        let moves = |inst: &Inst| roots.get(&inst.id).is_some_and(|root| !escaping.contains(root));
        for inst in function.insts_mut().filter(|inst| moves(inst)) {
            inst.ty = editor.pointer_type(StorageClass::Private, editor.def(inst.ty).word(1));
            editor.note(inst);
        }
        for variable in function.blocks[0].insts.extract_if(.., |inst| inst.op == S::Variable && moves(inst)) {
            let entry_points = editor.globals.iter_mut().filter(|inst| inst.op == S::EntryPoint && editor.minor >= 4);
            entry_points.for_each(|entry| entry.operands.push(Operand::Id(variable.id)));
            editor.globals.push(Inst { operands: words(&[StorageClass::Private as u32]), ..variable });
        }
    });
}

/// A store of what was loaded, with nothing between them that writes, becomes a copy.
pub(super) fn copy_memory(editor: &mut Editor) {
    editor.each_function(|editor, function| {
        for block in &mut function.blocks {
            for at in 0..block.insts.len() {
                let store = &block.insts[at];
                let earlier = block.insts[..at].iter().rev();
                let load = earlier
                    .take_while(|inst| matches!(inst.op, S::Load | S::AccessChain))
                    .find(|inst| inst.id == store.word(1));
                let is_plain = |load: &&Inst| {
                    let from = editor.pointer(load.word(0)).map(|pointer| pointer.0);
                    (store.op, store.operands.len(), load.operands.len()) == (S::Store, 2, 1)
                        && from != Some(StorageClass::Input)
                };
                if let Some(load) = load.filter(is_plain) {
                    block.insts[at] = Inst::effect(S::CopyMemory, ids(&[store.word(0), load.word(0)]));
                }
            }
        }
    });
}

/// An access chain for each index.
pub(super) fn split_chains(editor: &mut Editor) {
    let non_uniform: FxHashSet<Id> = editor.decorated(Decoration::NonUniform).map(|inst| inst.word(0)).collect();
    editor.each_function(|editor, function| {
        for block in &mut function.blocks {
            for mut inst in std::mem::take(&mut block.insts) {
                let is_chain =
                    matches!(inst.op, S::AccessChain | S::InBoundsAccessChain) && !non_uniform.contains(&inst.id);
                while let Some((class, whole)) =
                    editor.pointer(inst.word(0)).filter(|_| is_chain && inst.operands.len() > 2)
                {
                    let member = editor.member(whole, editor.bits(inst.word(1)).unwrap_or(0) as u32);
                    let ty = editor.pointer_type(class, member);
                    let step = editor.make(inst.op, ty, inst.operands.drain(..2).collect());
                    inst.operands.insert(0, Operand::Id(step.id));
                    block.insts.push(step);
                }
                block.insts.push(inst);
            }
        }
    });
}
