//! `sroa`: splits a struct or array variable into one variable for each member. First, a `static` that only the
//! entry uses becomes a variable of the entry, unless it is a table that is read by a run-time index.
//!
//! Legality: every use of the variable names a member by a constant or moves the whole, and no pointer into it is
//! cast. Each part keeps the marks of the whole, so `precise` survives. Vectors are never split.

use wavecheck_ir::{
    Args, Constant, Def, Function, GlobalId, Inst, Marks, Module, Op, SecondaryMap, Space, Type, Value,
};

use crate::analysis::root_pointer;
use crate::editor::{Edit, Editor, edit_functions};
use crate::table::Sparse;
use crate::{Context, PassError};

/// The longest array that is split.
const MAX_MEMBERS: u32 = 64;
/// The most scalars in a variable that is split or made local.
const MAX_LEAVES: u64 = 1024;

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    let statics = local_statics(module);
    Ok(edit_functions(module, context, |e| {
        if e.env.is_entry && !statics.is_empty() {
            localize(e, &statics);
        }
        // One level of nesting at a time.
        while split_variables(e) {}
    }))
}

#[derive(Clone, Copy, Default)]
struct StaticUses {
    address: Option<Value>,
    pinned: bool,
    written: bool,
    indexed: bool,
}

/// The statics that could be variables of the entry, each as the value of its address there.
fn local_statics(module: &Module) -> Vec<(GlobalId, Value)> {
    let fits = |id: GlobalId| {
        module.globals[id].space == Space::Private && module.types.leaf_count(module.globals[id].ty) <= MAX_LEAVES
    };
    if !module.globals.keys().any(fits) {
        return Vec::new();
    }
    let mut uses = SecondaryMap::<GlobalId, StaticUses>::new();
    for (id, function) in &module.functions {
        function.walk(function.body, &mut |inst| {
            let data = &function[inst];
            for (position, &arg) in data.args.iter().enumerate() {
                let Type::Pointer(_) = function.ty(arg) else { continue };
                let root = root_pointer(function, arg);
                let &Def::Global(global) = function.def(root) else { continue };
                // Any other user would have to change the space of a pointer type that it states.
                let plain = matches!(data.op, Op::Access | Op::Load | Op::Store | Op::CopyMemory);
                let uses = &mut uses[global];
                uses.address = Some(root);
                uses.pinned |= id != module.entry.function || !plain;
                uses.written |= matches!(data.op, Op::Store | Op::CopyMemory) && position == 0;
                uses.indexed |= data.op == Op::Access && function.as_bits(data.args[1]).is_none();
            }
        });
    }
    let movable = uses.iter().filter(|&(id, uses)| fits(id) && !uses.pinned && (uses.written || !uses.indexed));
    movable.filter_map(|(id, uses)| Some((id, uses.address?))).collect()
}

fn localize(e: &mut Editor, statics: &[(GlobalId, Value)]) {
    let insts = e.take(e.b.func.body);
    for &(id, address) in statics {
        let global = &e.env.globals[id];
        (e.b.loc, e.b.marks) = (global.loc, global.marks & (Marks::PRECISE | Marks::RELAXED));
        let var = e.b.var(global.ty);
        e.b.marks = Marks::empty();
        if global.initial != Constant::Undef {
            let initial = e.b.func.constant(global.ty, global.initial.clone());
            e.b.store(var, initial);
        }
        e.replace(address, var);
    }
    insts.into_iter().for_each(|inst| e.b.append(inst));
    super::retype_accesses(e, |_| true);
}

fn pointee(e: &Editor, pointer: Value) -> Option<Type> {
    Some(e.b.types.as_pointer(e.b.ty(pointer))?.pointee)
}

/// For each variable that can be split, its number of members.
fn candidates(e: &Editor) -> Option<Sparse<Value, Option<u32>>> {
    let function: &Function = e.b.func;
    let mut members = Sparse::<Value, Option<u32>>::default();
    let mut count = 0;
    function.walk(function.body, &mut |inst| {
        let data = &function[inst];
        if data.op == Op::Var {
            let var = data.results[0];
            let ty = pointee(e, var).filter(|&ty| matches!(ty, Type::Aggregate(_)));
            let ty = ty.filter(|&ty| e.b.types.leaf_count(ty) <= MAX_LEAVES);
            if let Some(len) = ty.and_then(|ty| e.b.types.member_count(ty)).filter(|&len| len <= MAX_MEMBERS) {
                members[var] = Some(len);
                count += 1;
            }
        } else if count > 0 {
            let whole =
                matches!(data.op, Op::Load | Op::Store | Op::CopyMemory) && !data.marks.contains(Marks::VOLATILE);
            for &arg in &data.args {
                let var = if data.op == Op::PointerCast { root_pointer(function, arg) } else { arg };
                let Some(len) = members[var] else { continue };
                let named = data.op == Op::Access && function.as_bits(data.args[1]).is_some_and(|i| i < len.into());
                if !whole && !named {
                    members[var] = None;
                    count -= 1;
                }
            }
        }
    });
    (count > 0).then_some(members)
}

fn split_variables(e: &mut Editor) -> bool {
    let Some(members) = candidates(e) else { return false };
    let mut parts = Sparse::<Value, Args>::default();
    e.rewrite(|e, inst| {
        let data = &e.b.func[inst];
        if data.op == Op::Var {
            let var = data.results[0];
            let (Some(len), Some(ty)) = (members[var], pointee(e, var)) else { return Edit::Keep };
            let types: Vec<Type> = (0..len).filter_map(|index| e.b.types.member(ty, index)).collect();
            parts[var] = types.into_iter().map(|ty| e.b.var(ty)).collect();
            return Edit::Remove;
        }
        match data.args.iter().find_map(|&arg| members[arg]) {
            Some(len) => split_use(e, inst, len, |pointer, index| parts[pointer].get(index as usize).copied()),
            None => Edit::Keep,
        }
    });
    true
}

fn split_use(e: &mut Editor, inst: Inst, len: u32, part: impl Fn(Value, u32) -> Option<Value>) -> Edit {
    let (op, args, marks) = (e.b.func[inst].op, e.args(inst), e.b.func[inst].marks);
    let member = |e: &mut Editor, pointer, index| part(pointer, index).unwrap_or_else(|| e.b.field(pointer, index));
    match op {
        Op::Access => {
            let pointer = member(e, args[0], e.b.func.as_bits(args[1]).unwrap_or(0) as u32);
            e.replace_inst(inst, pointer)
        }
        Op::Load => {
            let pointers: Args = (0..len).map(|index| member(e, args[0], index)).collect();
            let values: Args = pointers.into_iter().map(|pointer| e.b.load(pointer)).collect();
            let whole = e.b.construct(e.b.ty(e.b.func.result(inst)), &values);
            e.replace_inst(inst, whole)
        }
        _ => {
            for index in 0..len {
                let to = member(e, args[0], index);
                let from = if op == Op::Store { e.b.extract(args[1], index) } else { member(e, args[1], index) };
                let write = e.b.effect(op, wavecheck_ir::Imm::None, &[to, from]);
                e.b.func[write].marks = marks;
            }
            Edit::Remove
        }
    }
}
