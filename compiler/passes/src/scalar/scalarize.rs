//! `scalarize`: below shader model 6.9, where DXIL has no vectors, does vector arithmetic one component at a time and
//! passes the components through exits and loops one by one. Vectors stay native from 6.9, and for Vulkan.
//!
//! Legality: each scalar instruction has the marks of the vector one. Convergent ops stay whole, since a derivative
//! reads its operand in lanes that would not have run the `extract`.

use wavecheck_ir::{Api, Args, Imm, Inst, Marks, Op, Props, Signature, Type, Value, Version};

use crate::editor::{Edit, Editor};
use crate::fault::{Fault, wrong};

/// The widest vector that is split.
const MAX_WIDTH: u16 = 16;

pub(crate) fn run(e: &mut Editor) {
    if e.env.target.api == Api::Vulkan || e.env.target.shader_model >= Version(6, 9) {
        return;
    }
    e.rewrite(|e, inst| {
        let data = &e.b.func[inst];
        let by_component = data.op == Op::Select || matches!(data.op.info().signature, Signature::Map(..));
        match data.op {
            Op::Exit | Op::Repeat => split_operands(e, inst),
            op if op.has(Props::CONSTRUCT) => return split_construct(e, inst),
            Op::SpecConstant => {}
            op if by_component && !op.has(Props::CONVERGENT) && splits(e.b.ty(data.results[0])) => {
                return split_op(e, inst);
            }
            _ => {}
        }
        Edit::Keep
    });
}

fn splits(ty: Type) -> bool {
    (2..=MAX_WIDTH).contains(&ty.width())
}

fn component_type(ty: Type) -> Type {
    ty.scalar().map_or(ty, Type::from)
}

/// One component of a vector. A scalar is each of its own.
fn component(e: &mut Editor, value: Value, index: u16) -> Value {
    let (function, ty) = (&*e.b.func, e.b.ty(value));
    let built = function.def_inst(value).map(|inst| &function[inst]);
    match built.filter(|data| data.op == Op::Construct && data.args.len() == usize::from(ty.width())) {
        _ if !ty.is_vector() => value,
        Some(data) => data.args[usize::from(index)],
        None => match function.as_constant(value).and_then(|constant| constant.leaf(index.into())) {
            Some(bits) => e.b.func.splat(component_type(ty), bits),
            None => e.b.extract(value, index.into()),
        },
    }
}

fn split_op(e: &mut Editor, inst: Inst) -> Edit {
    let (data, ty) = (e.b.func[inst].clone(), e.b.ty(e.b.func.result(inst)));
    let op = if e.fault(Fault::ClipDiscardsZero) { wrong::clip_at_zero(e, &data) } else { data.op };
    let mut parts = Args::new();
    for index in 0..ty.width() {
        e.b.marks = Marks::empty();
        let args: Args = data.args.iter().map(|&arg| component(e, arg, index)).collect();
        e.b.marks = data.marks;
        parts.push(e.b.typed(op, data.imm.clone(), &args, component_type(ty)));
    }
    e.b.marks = Marks::empty();
    let whole = e.b.construct(ty, &parts);
    e.replace_inst(inst, whole)
}

fn split_operands(e: &mut Editor, inst: Inst) {
    let args = e.args(inst);
    if args.iter().any(|&arg| splits(e.b.ty(arg))) {
        let mut scalars = Args::new();
        for arg in args {
            match e.b.ty(arg) {
                ty if splits(ty) => scalars.extend((0..ty.width()).map(|index| component(e, arg, index))),
                _ => scalars.push(arg),
            }
        }
        e.b.func[inst].args = scalars;
        e.changed = true;
    }
}

/// Gives the scalars, made by `fresh`, that take the place of `values`. Each vector among those becomes the result of
/// a `construct`, so its users need no change.
fn split_definitions(e: &mut Editor, values: &[Value], mut fresh: impl FnMut(&mut Editor, Type) -> Value) -> Args {
    let mut scalars = Args::new();
    for &value in values {
        let ty = e.b.ty(value);
        if splits(ty) {
            let parts: Args = (0..ty.width()).map(|_| fresh(e, component_type(ty))).collect();
            let whole = e.b.inst(Op::Construct, Imm::None, &parts, &[]);
            e.b.func.set_results(whole, Args::from_elem(value, 1));
            scalars.extend(parts);
        } else {
            scalars.push(value);
        }
    }
    scalars
}

fn split_construct(e: &mut Editor, construct: Inst) -> Edit {
    let (outside, body) = (e.b.region, e.b.func[construct].regions[0]);
    let (params, results) = (e.b.func[body].params.clone(), e.results(construct));
    if params.iter().any(|&param| splits(e.b.ty(param))) {
        split_operands(e, construct);
        let insts = e.take(body);
        let scalars = split_definitions(e, &params, |e, ty| e.b.func.add_param(body, ty));
        e.b.func.set_params(body, scalars);
        insts.into_iter().for_each(|inst| e.b.append(inst));
        e.b.region = outside;
    }
    if !results.iter().any(|&result| splits(e.b.ty(result))) {
        return Edit::Keep;
    }
    e.b.append(construct);
    let scalars = split_definitions(e, &results, |e, ty| e.b.func.add_result(construct, ty));
    e.b.func.set_results(construct, scalars);
    Edit::Placed
}
