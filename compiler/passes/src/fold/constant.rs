//! Evaluates instructions whose operands are constants.

use smallvec::SmallVec;
use wavecheck_ir::{Constant, Function, Imm, Op, Props, Scalar, Signature, Type, Types, Value};

use super::{Node, arithmetic};
use crate::editor::Editor;

/// The most scalars in a constant that the folder makes.
const MAX_LEAVES: u64 = 4096;
/// How deep [`evaluate_with`] looks.
const MAX_DEPTH: u32 = 4;

type Leaves = SmallVec<[u64; 16]>;

/// The constant that a node gives, if its operands are constants and its result is certain.
pub(crate) fn evaluate(e: &mut Editor, node: &Node) -> Option<Value> {
    let function: &Function = e.b.func;
    if node.args.iter().any(|&arg| function.as_constant(arg).is_none()) || node.op.has(Props::CONVERGENT) {
        return None;
    }
    let constant = match node.op.info().signature {
        Signature::Map(..) => Constant::from_leaves(&map(e, node)?),
        _ if node.op == Op::Extract => member(e.b.types, function, node)?,
        _ => Constant::from_leaves(&rearrange(e.b.types, function, node)?),
    };
    Some(e.b.func.constant(node.ty, constant))
}

fn map(e: &Editor, node: &Node) -> Option<Leaves> {
    let function: &Function = e.b.func;
    let (from, to) = (function.ty(node.args[0]).scalar()?, node.ty.scalar()?);
    let splats = node.args.iter().all(|&arg| function.as_bits(arg).is_some());
    let component = |index: usize| {
        let operands = node.args.iter().map(|&arg| function.as_constant(arg)?.leaf(index));
        let operands: SmallVec<[u64; 3]> = operands.collect::<Option<_>>()?;
        let bits = if from.is_float() || to.is_float() {
            arithmetic::float(node.op, from, to, &operands, node.is_fast())
        } else {
            arithmetic::integer(node.op, from, &operands)
        };
        Some(bits? & to.mask())
    };
    (0..if splats { 1 } else { node.ty.width().into() }).map(component).collect()
}

/// The position of a member's first scalar among those of the whole.
fn leaf_offset(types: &Types, whole: Type, index: u32) -> Option<usize> {
    let size = |index| types.member(whole, index).map(|member| types.leaf_count(member) as usize);
    match types.as_aggregate(whole) {
        Some(wavecheck_ir::Aggregate::Struct(_)) => (0..index).map(size).sum(),
        _ => Some(size(0)? * index as usize),
    }
}

fn member(types: &Types, function: &Function, node: &Node) -> Option<Constant> {
    let Imm::Index(index) = node.imm else { return None };
    match function.as_constant(node.args[0])? {
        Constant::Leaves(leaves) => {
            let start = leaf_offset(types, function.ty(node.args[0]), index)?;
            Some(Constant::from_leaves(leaves.get(start..start + types.leaf_count(node.ty) as usize)?))
        }
        Constant::Undef => Some(Constant::Undef),
        splat @ Constant::Splat(_) => crate::editor::is_data(node.ty).then(|| splat.clone()),
    }
}

/// The ops that only move scalars about.
fn rearrange(types: &Types, function: &Function, node: &Node) -> Option<Leaves> {
    let moves =
        matches!(node.op, Op::Construct | Op::Insert | Op::Shuffle | Op::Select | Op::Bitcast | Op::All | Op::Any);
    if !moves || types.leaf_count(node.ty) > MAX_LEAVES {
        return None;
    }
    let mut all = Leaves::new();
    for &arg in &node.args {
        let constant = function.as_constant(arg).filter(|&constant| *constant != Constant::Undef)?;
        all.extend((0..types.leaf_count(function.ty(arg)) as usize).filter_map(|index| constant.leaf(index)));
    }
    let first = function.ty(*node.args.first()?);
    let width = types.leaf_count(first) as usize;
    Some(match (node.op, &node.imm) {
        (Op::Insert, &Imm::Index(index)) => {
            all.copy_within(width.., leaf_offset(types, first, index)?);
            all[..width].into()
        }
        (Op::Shuffle, Imm::Components(components)) => components.iter().map(|&index| all[usize::from(index)]).collect(),
        (Op::Select, _) if width > 1 => {
            (0..width).map(|i| all[i + if all[i] == 0 { 2 * width } else { width }]).collect()
        }
        (Op::Bitcast, _) => bitcast(&all, first.scalar()?, node.ty.scalar()?),
        (Op::All, _) => smallvec::smallvec![all.iter().all(|&bit| bit != 0).into()],
        (Op::Any, _) => smallvec::smallvec![all.iter().any(|&bit| bit != 0).into()],
        (Op::Construct, _) => all,
        _ => return None,
    })
}

fn bitcast(leaves: &[u64], from: Scalar, to: Scalar) -> Leaves {
    let bytes: Vec<u8> =
        leaves.iter().flat_map(|leaf| leaf.to_le_bytes().into_iter().take(from.bytes() as usize)).collect();
    let join = |chunk: &[u8]| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    bytes.chunks(to.bytes() as usize).map(join).collect()
}

/// The bits of a small integer or boolean scalar expression, given those of the values that `known` knows.
pub(crate) fn evaluate_with(function: &Function, value: Value, known: &impl Fn(Value) -> Option<u64>) -> Option<u64> {
    fn at(function: &Function, value: Value, known: &impl Fn(Value) -> Option<u64>, depth: u32) -> Option<u64> {
        let Type::Num(to, 1) = function.ty(value) else { return None };
        if let Some(bits) = function.as_bits(value).or_else(|| known(value)) {
            return Some(bits);
        }
        let data = &function[function.def_inst(value)?];
        if depth == MAX_DEPTH || !matches!(data.op.info().signature, Signature::Map(..=2, ..)) {
            return None;
        }
        let mut operands = [0; 2];
        for (operand, &arg) in operands.iter_mut().zip(&data.args) {
            *operand = at(function, arg, known, depth + 1)?;
        }
        Some(arithmetic::integer(data.op, function.ty(data.args[0]).scalar()?, &operands)? & to.mask())
    }
    at(function, value, known, 0)
}
