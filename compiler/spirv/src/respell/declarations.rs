//! Other ways to write constants, decorations and what a module says about itself.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, FunctionControl, Op as S, SourceLanguage};
use rustc_hash::FxHashMap;

use super::editor::{Editor, Inst, Kind, Num, Operand, Operands, UINT, ids, mixed, words};
use crate::binary::{Id, string_words};

/// Gives `respell` each constant that code only computes with, and puts what it returns in its place.
fn replace_constants(editor: &mut Editor, mut respell: impl FnMut(&mut Editor, &Inst) -> Option<Id>) {
    let mut replaced = FxHashMap::default();
    editor.each_function(|editor, function| {
        let computes = |op: S| {
            (S::ConvertFToU..=S::BitCount).contains(&op)
                || matches!(op, S::Store | S::Phi | S::ReturnValue | S::BranchConditional | S::Switch)
                || (S::VectorExtractDynamic..=S::Transpose).contains(&op)
        };
        for operand in function.insts_mut().filter(|inst| computes(inst.op)).flat_map(|inst| &mut inst.operands) {
            let Operand::Id(id) = *operand else { continue };
            if editor.type_of(id) != 0 && editor.def(id).op.is_constant() {
                let new = *replaced.entry(id).or_insert_with(|| respell(editor, &editor.def(id).clone()));
                editor.has_changed |= new.is_some();
                *operand = Operand::Id(new.unwrap_or(id));
            }
        }
    });
}

/// Every zero is `OpConstantNull`, in a vector too.
pub(super) fn null_constants(editor: &mut Editor) {
    fn nulled(editor: &mut Editor, constant: &Inst) -> Option<Id> {
        if editor.bits(constant.id) == Some(0) {
            return Some(editor.declare(S::ConstantNull, constant.ty, Operands::new()));
        }
        let mut member = |id: Id| Operand::Id(nulled(editor, &editor.def(id).clone()).unwrap_or(id));
        let members = (constant.op == S::ConstantComposite)
            .then(|| constant.operands.iter().map(|it| member(it.word())).collect())?;
        Some(editor.declare(S::ConstantComposite, constant.ty, members))
    }
    replace_constants(editor, nulled);
}

/// Constants that could be specialised, but have no id by which to do so. An integer is a difference of two.
pub(super) fn specialisation_constants(editor: &mut Editor) {
    fn specialised(editor: &mut Editor, constant: &Inst) -> Option<Id> {
        let is_word = |num: &Num| num.bits == 32 && num.kind != Kind::Float;
        let (op, operands) = match constant.op {
            S::ConstantTrue => (S::SpecConstantTrue, Operands::new()),
            S::ConstantFalse => (S::SpecConstantFalse, Operands::new()),
            S::Constant if let Some(num) = editor.num(constant.ty).filter(is_word) => {
                let more = editor.distinct(S::SpecConstant, constant.ty, words(&[constant.word(0).wrapping_add(3)]));
                let difference = [Operand::Word(S::ISub as u32), Operand::Id(more), Operand::Id(editor.splat(num, 3))];
                (S::SpecConstantOp, Operands::from_slice(&difference))
            }
            S::Constant => (S::SpecConstant, constant.operands.clone()),
            S::ConstantComposite => {
                let mut members = constant.operands.clone();
                members[0] = Operand::Id(specialised(editor, &editor.def(constant.word(0)).clone())?);
                (S::SpecConstantComposite, members)
            }
            _ => return None,
        };
        Some(editor.distinct(op, constant.ty, operands))
    }
    replace_constants(editor, specialised);
}

pub(super) fn replicated_constants(editor: &mut Editor) {
    replace_constants(editor, |editor, constant| {
        let first = *constant.operands.first()?;
        let op = match constant.op {
            S::ConstantComposite if constant.operands.iter().all(|&member| member == first) => {
                S::ConstantCompositeReplicateEXT
            }
            // Only its first member was specialised, from the same constant as the others.
            S::SpecConstantComposite
                if editor.def(first.word()).operands == editor.def(constant.operands.last()?.word()).operands =>
            {
                let rest = &constant.operands[1..];
                let is_scalar = editor.num(constant.ty).is_some_and(|num| num.kind == Kind::Float);
                (is_scalar && rest.iter().all(|member| Some(member) == rest.last()))
                    .then_some(S::SpecConstantCompositeReplicateEXT)?
            }
            _ => return None,
        };
        Some(editor.declare(op, constant.ty, Operands::from_slice(&[first])))
    });
}

/// The decorations that many ids share come from groups.
pub(super) fn decoration_groups(editor: &mut Editor) {
    use Decoration::{DescriptorSet, NoContraction, NonWritable, RelaxedPrecision};
    for decoration in [NoContraction, RelaxedPrecision, DescriptorSet, NonWritable] {
        for (plain, grouped, target) in
            [(S::Decorate, S::GroupDecorate, 1), (S::MemberDecorate, S::GroupMemberDecorate, 2)]
        {
            let first = editor.globals.iter().find(|inst| inst.op == plain && inst.word(target) == decoration as u32);
            let Some(shared) = first.map(|inst| Operands::from_slice(&inst.operands[target..])) else { continue };
            let group = editor.id();
            let each = editor.globals.extract_if(.., |inst| inst.op == plain && inst.operands[target..] == shared[..]);
            let targets: Operands = each.flat_map(|inst| inst.operands.into_iter().take(target)).collect();
            let after_group = |rest: Operands| ids(&[group]).into_iter().chain(rest).collect();
            editor.globals.extend([
                Inst::effect(S::Decorate, after_group(shared)),
                Inst::effect(S::DecorationGroup, ids(&[group])),
                Inst::effect(grouped, after_group(targets)),
            ]);
        }
    }
}

/// Instructions that mean nothing, among the declarations and in every block.
pub(super) fn debug_instructions(editor: &mut Editor) {
    let file = editor.distinct(S::String, 0, words(&string_words("respelled.hlsl")));
    editor.state(S::Source, words(&[SourceLanguage::HLSL as u32, 660]));
    editor.state(S::ModuleProcessed, words(&string_words("wavecheck")));
    for structure in Vec::from_iter(
        editor.globals.iter().filter(|inst| inst.op == S::TypeStruct && !inst.operands.is_empty()).map(|it| it.id),
    ) {
        editor.state(S::MemberName, mixed(&[structure], &[&[0][..], &string_words("_m0")].concat()));
    }
    editor.each_function(|editor, function| {
        // A finding's place comes from the lines that the emitter wrote.
        let has_lines = function.insts().any(|inst| inst.op == S::Line);
        for (block, line) in function.blocks.iter_mut().zip(1..).filter(|_| !has_lines) {
            block.insts.insert(block.end(), Inst::effect(S::NoLine, Operands::new()));
            block.insts.insert(block.start(), Inst::effect(S::Line, mixed(&[file], &[line, 1])));
        }
        let first = &mut function.blocks[0];
        first.insts.insert(first.start(), Inst::effect(S::Nop, Operands::new()));
        editor.has_changed = true;
    });
}

pub(super) fn function_controls(editor: &mut Editor) {
    for function in editor.functions.iter_mut().skip(1).filter(|function| function.header.word(0) == 0) {
        function.header.operands[0] = Operand::Word(FunctionControl::INLINE.bits());
    }
}

/// The size of the only entry point's groups, as constants.
fn group_size(editor: &mut Editor) -> Option<(usize, [Id; 3])> {
    let states_it = |inst: &Inst| inst.op == S::ExecutionMode && inst.word(1) == ExecutionMode::LocalSize as u32;
    let is_alone = editor.globals.iter().filter(|inst| inst.op == S::EntryPoint).count() == 1;
    let at = editor.globals.iter().position(states_it).filter(|_| is_alone)?;
    Some((at, [2, 3, 4].map(|side| editor.splat(UINT, editor.globals[at].word(side).into()))))
}

/// The constant that glslang adds for the size of a group.
pub(super) fn workgroup_size(editor: &mut Editor) {
    if let Some((_, sides)) = group_size(editor) {
        let ty = editor.num_type(Num { width: 3, ..UINT });
        let size = editor.distinct(S::ConstantComposite, ty, ids(&sides));
        editor.state(S::Decorate, mixed(&[size], &[Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32]));
    }
}

pub(super) fn local_size_id(editor: &mut Editor) {
    if let Some((at, sides)) = group_size(editor).filter(|_| editor.minor >= 6) {
        let first = mixed(&[editor.globals[at].word(0)], &[ExecutionMode::LocalSizeId as u32]);
        editor.globals[at] = Inst::effect(S::ExecutionModeId, first.into_iter().chain(ids(&sides)).collect());
    }
}
