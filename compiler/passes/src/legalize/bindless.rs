//! `instrument-bindless`: checks each access through a descriptor, and logs and skips a bad one, which reads zero.
//!
//! Legality: a valid access runs as before, and while all are valid every lane takes the same arm, so derivatives
//! keep their quads. It checks the handles that it can trace to a binding: not those from a heap, nor those that a
//! branch or a `[noinline]` call hands over.

use wavecheck_ir::{
    Args, Binding, Builder, DebugError, EntityRef, FuncId, Imm, Inst, LayoutData, Marks, Module, Op, Props, Shape,
    Type, Value,
};

use crate::analysis::{Object, root_pointer};
use crate::editor::{Edit, Editor, edit_functions};
use crate::{Context, PassError};

pub(crate) fn run(module: &mut Module, context: &Context) -> Result<bool, PassError> {
    if module.resources.values().any(|resource| resource.binding == Binding::DebugLog) {
        return Ok(false);
    }
    let check = module.functions.next_key();
    let mut sets = Vec::new();
    let changed = edit_functions(module, context, |e| {
        e.rewrite(split_copy);
        e.rewrite(|e, inst| guard(e, inst, check, &mut sets));
    });
    if changed {
        sets.sort_unstable();
        sets.dedup();
        super::bindless_check::add(module, &sets);
    }
    Ok(changed)
}

/// A copy from a buffer still has to store its zeros when the load is skipped.
fn split_copy(e: &mut Editor, inst: Inst) -> Edit {
    let data = &e.b.func[inst];
    if data.op != Op::CopyMemory || !matches!(Object::of(e.b.func, e.b.types, data.args[1]), Object::Resource(_)) {
        return Edit::Keep;
    }
    let (args, marks) = (e.args(inst), data.marks);
    e.b.marks = marks - Marks::AVAILABLE;
    let value = e.b.load(args[1]);
    e.b.marks = marks - Marks::VISIBLE;
    e.b.store(args[0], value);
    Edit::Remove
}

fn guard(e: &mut Editor, access: Inst, check: FuncId, sets: &mut Vec<u32>) -> Edit {
    let op = e.b.func[access].op;
    if !op.has(Props::MAY_TRAP) || op.has(Props::NO_DUPLICATE) || matches!(op, Op::Call | Op::Opaque) {
        return Edit::Keep;
    }
    e.scaffolding(access);
    let mut verdicts = Args::new();
    for operand in e.args(access) {
        if let Some((set, args)) = describe(e, access, operand) {
            let call = e.b.call(check, &args, &[Type::BOOL]);
            verdicts.push(e.b.func.result(call));
            sets.push(set);
        }
    }
    let Some(is_valid) = verdicts.into_iter().reduce(|a, b| e.b.op(Op::And, &[a, b])) else { return Edit::Keep };
    let results = e.results(access);
    let zeros: Args = results.iter().map(|&result| e.b.func.splat(e.b.func.ty(result), 0)).collect();
    e.b.marks = Marks::BRANCH;
    let branch = e.b.if_else(is_valid, &e.types_of(&results));
    e.b.marks = Marks::empty();
    e.b.within(branch, 0, |b| {
        b.append(access);
        b.exit(branch, &results);
    });
    e.b.within(branch, 1, |b| b.exit(branch, &zeros));
    e.replace_all(&results, &e.results(branch));
    Edit::Placed
}

/// If an operand leads to a descriptor: its set, and the arguments of the check.
fn describe(e: &mut Editor, access: Inst, operand: Value) -> Option<(u32, [Value; 7])> {
    let handle = e.b.func.def_inst(root_pointer(e.b.func, operand))?;
    let Imm::Resource(id) = e.b.func[handle].imm else { return None };
    let resource = &e.env.resources[id];
    let ((set, binding), shape) = (resource.set_and_binding()?, e.b.types.as_handle(resource.ty)?.shape);
    let (position, error) = match shape {
        Shape::TypedBuffer => (texel(&e.b, access, operand), DebugError::TexelBounds),
        _ => (last_position(&mut e.b, operand, shape), DebugError::BufferBounds),
    };
    let error = position.map_or(0, |_| error as u32);
    let constants = [id.index() as u32, set, binding, 0, error, e.b.loc.line].map(|constant| e.b.i32(constant));
    let [id, set_number, binding, zero, error, line] = constants;
    Some((set, [id, set_number, binding, e.b.func[handle].args[0], position.unwrap_or(zero), error, line]))
}

/// The texel of a typed buffer that an access names, if it names one.
fn texel(b: &Builder, access: Inst, operand: Value) -> Option<Value> {
    let mut addressing = [Some(access), b.func.def_inst(operand)].into_iter().flatten().map(|inst| &b.func[inst]);
    addressing.find(|data| matches!(data.op, Op::ImageLoad | Op::ImageStore | Op::TexelPtr)).map(|data| data.args[1])
}

/// The element of a structured buffer, or the last byte of another, that a pointer covers. Sums saturate.
fn last_position(b: &mut Builder, pointer: Value, shape: Shape) -> Option<Value> {
    let layout = b.types.as_pointer(b.ty(pointer))?.layout?;
    let mut position = b.i32(b.types.extent(layout).saturating_sub(1));
    let mut step = b.func.def_inst(pointer)?;
    loop {
        let (op, args) = (b.func[step].op, b.func[step].args.clone());
        let offset = match op {
            Op::BufferPtr if shape == Shape::Structured => return Some(args[1]),
            Op::BufferPtr => return Some(saturating_add(b, position, args[2])),
            Op::Access if shape != Shape::Structured => Some(member_offset(b, args[0], args[1])?),
            _ => None,
        };
        position = offset.map_or(position, |offset| saturating_add(b, position, offset));
        step = b.func.def_inst(args[0])?;
    }
}

fn member_offset(b: &mut Builder, base: Value, index: Value) -> Option<Value> {
    let stride = match b.types.layout_data(b.types.as_pointer(b.ty(base))?.layout?) {
        LayoutData::Struct(members) => return Some(b.i32(members.get(b.func.as_bits(index)? as usize)?.0)),
        LayoutData::Num { stride, .. } | LayoutData::Array { stride, .. } => *stride,
    };
    let [most, stride] = [u32::MAX / stride.max(1), stride].map(|constant| b.i32(constant));
    let index = b.op(Op::UMin, &[index, most]);
    Some(b.op(Op::IMul, &[index, stride]))
}

fn saturating_add(b: &mut Builder, x: Value, y: Value) -> Value {
    if let Some((x, y)) = b.func.as_bits(x).zip(b.func.as_bits(y)) {
        return b.i32((x as u32).saturating_add(y as u32));
    }
    let room = b.op(Op::Not, &[x]);
    let y = b.op(Op::UMin, &[y, room]);
    b.op(Op::IAdd, &[x, y])
}
