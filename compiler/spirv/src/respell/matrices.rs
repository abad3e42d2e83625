//! Matrix types, in place of the arrays of vectors that the emitter writes for them.

use rspirv::spirv::{Decoration, Op as S, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{Editor, Inst, Kind, Operand, mixed};
use crate::binary::Id;

/// The type inside any number of arrays, unless one of them is `stop`.
fn innermost(editor: &Editor, mut ty: Id, stop: impl Fn(Id) -> bool) -> Id {
    while !stop(ty) && matches!(editor.def(ty).op, S::TypeArray | S::TypeRuntimeArray) {
        ty = editor.def(ty).word(0);
    }
    ty
}

/// A column's type and the number of columns, if the type could be a matrix.
fn shape(editor: &Editor, ty: &Inst) -> Option<(Id, u32)> {
    let column = editor.num(ty.word(0)).filter(|_| ty.op == S::TypeArray)?;
    let columns = editor.bits(ty.word(1)).filter(|columns| (2..=4).contains(columns))?;
    (column.kind == Kind::Float && column.width > 1).then_some((ty.word(0), columns as u32))
}

pub(super) fn from_arrays(editor: &mut Editor) {
    // In a stage's interface, an array may stand for vertices.
    let is_interface = |inst: &&Inst| {
        inst.op == S::TypePointer && [StorageClass::Input as u32, StorageClass::Output as u32].contains(&inst.word(0))
    };
    let could_be = |ty| shape(editor, editor.def(ty)).is_some();
    let inside = |pointer: &Inst| shape(editor, editor.def(innermost(editor, pointer.word(1), could_be)));
    let barred: FxHashSet<_> = editor.globals.iter().filter(is_interface).filter_map(inside).collect();
    let shaped = |inst: &Inst| Some((inst.id, shape(editor, inst).filter(|shape| !barred.contains(shape))?));
    let shapes: FxHashMap<Id, (Id, u32)> = editor.globals.iter().filter_map(shaped).collect();
    let strides: FxHashMap<Id, u32> =
        editor.decorated(Decoration::ArrayStride).map(|inst| (inst.word(0), inst.word(2))).collect();

    for structure in Vec::from_iter(editor.globals.iter().filter(|inst| inst.op == S::TypeStruct).cloned()) {
        for (member, index) in structure.operands.iter().zip(0..) {
            let matrix = innermost(editor, member.word(), |ty| shapes.contains_key(&ty));
            if let Some(&stride) = strides.get(&matrix).filter(|_| shapes.contains_key(&matrix)) {
                editor.state(S::MemberDecorate, mixed(&[structure.id], &[index, Decoration::ColMajor as u32]));
                editor.state(
                    S::MemberDecorate,
                    mixed(&[structure.id], &[index, Decoration::MatrixStride as u32, stride]),
                );
            }
        }
    }
    editor.globals.retain(|inst| inst.op != S::Decorate || !shapes.contains_key(&inst.word(0)));
    for inst in &mut editor.globals {
        if let Some(&(column, columns)) = shapes.get(&inst.id) {
            (inst.op, inst.operands) = (S::TypeMatrix, mixed(&[column], &[columns]));
        }
    }
    merge_equal_types(editor);
}

/// SPIR-V lets only structs and arrays be declared twice.
fn merge_equal_types(editor: &mut Editor) {
    let (mut first, mut same) = (FxHashMap::default(), FxHashMap::default());
    let rename = |inst: &mut Inst, same: &FxHashMap<Id, Id>| {
        let kept = |id| same.get(&id).copied().unwrap_or(id);
        inst.ty = kept(inst.ty);
        inst.operands
            .iter_mut()
            .filter(|it| matches!(it, Operand::Id(_)))
            .for_each(|it| *it = Operand::Id(kept(it.word())));
    };
    for mut inst in std::mem::take(&mut editor.globals) {
        rename(&mut inst, &same);
        let is_unique = matches!(inst.op, S::TypeMatrix | S::TypePointer | S::TypeFunction);
        match is_unique.then(|| *first.entry((inst.op, inst.operands.clone())).or_insert(inst.id)) {
            Some(earlier) if earlier != inst.id => _ = same.insert(inst.id, earlier),
            _ => {
                editor.note(&inst);
                editor.globals.push(inst);
            }
        }
    }
    editor.index_declarations();
    editor.each_function(|editor, function| {
        let code = function.blocks.iter_mut().flat_map(|block| &mut block.insts);
        for inst in [&mut function.header].into_iter().chain(&mut function.params).chain(code) {
            rename(inst, &same);
            if inst.op == S::CopyLogical && editor.type_of(inst.word(0)) == inst.ty {
                inst.op = S::CopyObject;
            }
            editor.note(inst);
        }
    });
}
