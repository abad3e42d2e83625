//! `fix-call-args`: where a `[noinline]` function is passed a pointer into a local aggregate, which SPIR-V forbids,
//! passes it a variable that is copied in before the call and back after it.
//!
//! Legality: no other argument can reach the same memory, or the callee would miss its own writes. The index is in
//! range, or the callee is certain to use the pointer, so that the copies cannot trap where the call did not.

use wavecheck_ir::{FuncId, Function, Inst, Marks, Module, Op, Props, SecondaryMap, Space, Type, Value};

use crate::analysis::{Aliases, Object, is_safe_address, root_pointer};
use crate::editor::{Edit, Editor, edit_functions, is_data};
use crate::{Context, Fault, PassError};

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    // For each `[noinline]` function, whether it always uses each parameter.
    let mut callees = SecondaryMap::<FuncId, Vec<bool>>::new();
    for (id, function) in module.functions.iter().filter(|(_, function)| function.marks.contains(Marks::NOINLINE)) {
        if function.result_types.iter().all(|&ty| is_data(ty)) {
            callees[id] = function.params().iter().map(|&param| always_uses(function, param)).collect();
        }
    }
    // A cast pointer may run on past the member that it was made for.
    let casts = |function: &Function| function.all_insts().into_iter().any(|inst| function[inst].op == Op::PointerCast);
    if callees.values().all(Vec::is_empty) || module.functions.values().any(casts) {
        return Ok(false);
    }
    Ok(edit_functions(module, context, |e| {
        let aliases = Aliases::new(e);
        e.rewrite(|e, inst| e.b.func[inst].callee().map_or(Edit::Keep, |it| fix(e, &aliases, inst, &callees[it])));
    }))
}

fn always_uses(function: &Function, param: Value) -> bool {
    let straight = function[function.body].insts.iter().map(|&inst| &function[inst]);
    straight
        .take_while(|data| !data.op.has(Props::CONSTRUCT) && data.op != Op::Call)
        .any(|data| matches!(data.op, Op::Load | Op::Store) && root_pointer(function, data.args[0]) == param)
}

fn fix(e: &mut Editor, aliases: &Aliases, call: Inst, always_used: &[bool]) -> Edit {
    let args = e.args(call);
    let local = |e: &Editor, arg: Value| {
        let pointer = e.b.types.as_pointer(e.b.ty(arg)).filter(|pointer| pointer.space == Space::Local)?;
        Some((Object::of(e.b.func, e.b.types, arg), pointer.pointee))
    };
    let mut copied: Vec<(Value, Value)> = Vec::new();
    for (position, (&arg, &used)) in args.iter().zip(always_used).enumerate() {
        let is_member = e.b.func.def_inst(arg).is_some_and(|inst| e.b.func[inst].op == Op::Access);
        let Some((object, pointee)): Option<(Object, Type)> = local(e, arg).filter(|_| is_member) else { continue };
        let overlaps = |other: Object| other == object || [other, object].contains(&Object::Any(Space::Local));
        let shared = args.iter().filter_map(|&other| local(e, other)).filter(|other| overlaps(other.0)).count() > 1;
        if (!shared || e.fault(Fault::InoutCopiedWhenAliased)) && (used || is_safe_address(e, aliases, arg)) {
            e.scaffolding(call);
            let temporary = e.b.var(pointee);
            e.b.effect(Op::CopyMemory, wavecheck_ir::Imm::None, &[temporary, arg]);
            e.b.func[call].args[position] = temporary;
            copied.push((arg, temporary));
        }
    }
    if copied.is_empty() {
        return Edit::Keep;
    }
    e.b.append(call);
    for (member, temporary) in copied {
        e.b.effect(Op::CopyMemory, wavecheck_ir::Imm::None, &[member, temporary]);
    }
    Edit::Placed
}
