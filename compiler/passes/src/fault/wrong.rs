//! The wrong code of those faults that need more than a guard. Nothing here runs unless its fault is on.

use smallvec::SmallVec;
use wavecheck_ir::{ImageOperands, Imm, Inst, InstData, Marks, Op, Region, Scalar, ShaderFlags, Space, Type, Value};

use crate::analysis::{Object, Tree};
use crate::editor::Editor;
use crate::flags::Cause;
use crate::fold::{Node, evaluate};

/// Makes a return inside a loop skip the rest of the iteration, the counter's update included.
pub(crate) fn keep_looping(e: &mut Editor, ret: Inst) -> Option<()> {
    let the_loop = Tree::new(e.b.func).ancestors(ret).find(|&around| e.b.func[around].op == Op::Loop)?;
    let params = e.b.func[e.b.func[the_loop].regions[0]].params.clone();
    let data = &mut e.b.func[ret];
    (data.op, data.imm, data.args) = (Op::Repeat, Imm::Label(the_loop), params);
    e.changed = true;
    Some(())
}

pub(crate) fn drop_precise(e: &mut Editor, region: Region) {
    let mut insts = Vec::new();
    e.b.func.walk(region, &mut |inst| insts.push(inst));
    for inst in insts {
        e.b.func[inst].marks -= Marks::PRECISE;
    }
}

pub(crate) fn stores_shared(e: &Editor, inst: Inst) -> bool {
    let data = &e.b.func[inst];
    data.op == Op::Store && Object::of(e.b.func, e.b.types, data.args[0]).space() == Space::Shared
}

pub(crate) fn drop_hint(e: &mut Editor, branch: Inst) {
    e.changed |= e.b.func[branch].marks.contains(Marks::BRANCH);
    e.b.func[branch].marks -= Marks::BRANCH;
}

/// On a back edge, sends round each variable that an inner loop also writes as that loop left it. `carried` gives the
/// variables that a construct's jumps of one kind carry, as their last operands.
pub(crate) fn lose_stores_after_inner_loop(
    e: &mut Editor,
    tree: &Tree,
    jump: Inst,
    carried: impl Fn(Inst, Op) -> SmallVec<[usize; 8]>,
) {
    let function = &mut *e.b.func;
    let (Op::Repeat, Some(outer), Some(region)) = (function[jump].op, function[jump].label(), tree.region(jump)) else {
        return;
    };
    let going_round = carried(outer, Op::Repeat);
    let first = function[jump].args.len() - going_round.len();
    let inner_loops = Vec::from_iter(function[region].insts.iter().copied().filter(|&it| function[it].op == Op::Loop));
    for inner in inner_loops {
        let (left, results) = (carried(inner, Op::Exit), function[inner].results.clone());
        for (position, variable) in going_round.iter().enumerate() {
            if let Some(from_end) = left.iter().rev().position(|other| other == variable) {
                function[jump].args[first + position] = results[results.len() - 1 - from_end];
            }
        }
    }
}

/// The distance between a vector variable's elements, if the narrow ones were padded to 32 bits.
pub(crate) fn stride(e: &Editor, variable: Inst) -> u32 {
    let pointee = e.b.types.as_pointer(e.b.ty(e.b.func.result(variable))).map(|pointer| pointer.pointee);
    let is_short = pointee.and_then(|ty| ty.scalar()).map(Scalar::bits) == Some(16);
    if is_short || e.b.func[variable].marks.contains(Marks::RELAXED) { 2 } else { 1 }
}

pub(crate) fn narrow_coordinate(e: &mut Editor, inst: Inst, narrow: fn(&mut Editor, Value) -> Value) {
    if matches!(e.b.func[inst].op, Op::ImageSample | Op::ImageSampleExplicit) {
        let coordinate = narrow(e, e.b.func[inst].args[2]);
        e.b.func[inst].args[2] = e.b.convert(Op::FConvert, coordinate, Scalar::F32);
    }
}

pub(crate) fn frac_of_magnitude(e: &mut Editor, frac: &Node) -> Option<Value> {
    let magnitude = evaluate(e, &Node { op: Op::FAbs, ..frac.clone() })?;
    evaluate(e, &Node { args: [magnitude][..].into(), ..frac.clone() })
}

/// The op of an instruction, with `< 0` taken for `<= 0`.
pub(crate) fn clip_at_zero(e: &Editor, data: &InstData) -> Op {
    if data.op == Op::FLt && e.b.func.as_bits(data.args[1]) == Some(0) { Op::FLe } else { data.op }
}

/// The op for a product and a sum, whether or not the target has it.
pub(crate) fn fused_op(ty: Type) -> Op {
    if ty.scalar() == Some(Scalar::F64) { Op::Fma } else { Op::Mad }
}

pub(crate) fn is_operator(data: &InstData) -> bool {
    matches!(data.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem)
}

/// Lets a sample assign the flag that it should only add to.
pub(crate) fn overwrite_sample_flag(data: &InstData, flags: &mut ShaderFlags, causes: &mut Vec<Cause>) {
    if data.op == Op::ImageSample || matches!(data.imm, Imm::Image(optional) if optional.contains(ImageOperands::GRAD))
    {
        *flags -= ShaderFlags::SAMPLE_CMP_GRADIENT_OR_BIAS;
        causes.retain(|cause| cause.flag != ShaderFlags::SAMPLE_CMP_GRADIENT_OR_BIAS);
    }
}
