//! Subgroup instructions and built-ins. A subgroup is a wave.

use rspirv::spirv::{BuiltIn, GroupOperation as Group, Op as S, Scope, SpvAmdShaderBallotOp as Ballot};
use wavecheck_ir::{Args, Builder, Constant, Imm, Op, Reduction, Scalar, Type, Value};

use super::arithmetic::component;
use super::body::Body;
use crate::binary::Instruction;
use crate::error::{Error, Result};
use crate::pieces::{active_lanes, fold, members, resize, with_bits};
use crate::tables::{self, to_ir};

const BALLOT: Type = Type::Num(Scalar::I32, 4);

/// The instructions of the first subgroup extensions, as the core ones that they became. They have no scope operand.
const UNSCOPED: &[(S, S)] = &[
    (S::SubgroupBallotKHR, S::GroupNonUniformBallot),
    (S::SubgroupFirstInvocationKHR, S::GroupNonUniformBroadcastFirst),
    (S::SubgroupReadInvocationKHR, S::GroupNonUniformBroadcast),
    (S::SubgroupAllKHR, S::GroupNonUniformAll),
    (S::SubgroupAnyKHR, S::GroupNonUniformAny),
    (S::SubgroupAllEqualKHR, S::GroupNonUniformAllEqual),
    (S::GroupNonUniformQuadAllKHR, S::GroupNonUniformQuadAllKHR),
    (S::GroupNonUniformQuadAnyKHR, S::GroupNonUniformQuadAnyKHR),
    (S::GroupNonUniformPartitionEXT, S::GroupNonUniformPartitionEXT),
];

/// The lane masks: the lanes from this one plus the first number, up to this one plus the second. `None` is open.
const MASKS: &[(BuiltIn, [Option<u64>; 2])] = &[
    (BuiltIn::SubgroupEqMask, [Some(0), Some(1)]),
    (BuiltIn::SubgroupGeMask, [Some(0), None]),
    (BuiltIn::SubgroupGtMask, [Some(1), None]),
    (BuiltIn::SubgroupLeMask, [None, Some(1)]),
    (BuiltIn::SubgroupLtMask, [None, Some(0)]),
];

pub(super) fn is_computed(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::NumSubgroups | BuiltIn::WorkgroupSize)
        || to_ir(tables::BUILT_IN_OPS, built_in).is_some()
        || to_ir(MASKS, built_in).is_some()
}

/// The value of a built-in that [`is_computed`].
pub(super) fn computed(b: &mut Builder, built_in: BuiltIn, threads: [u32; 3]) -> Value {
    match (built_in, to_ir(tables::BUILT_IN_OPS, built_in), to_ir(MASKS, built_in)) {
        (_, Some(op), _) => b.op(op, &[]),
        (_, _, Some([from, to])) => {
            let (from, to) = (from.map(|step| past_lane(b, step)), to.map(|step| past_lane(b, step)));
            let (from, to) = (from.unwrap_or_else(|| b.i32(0)), to.unwrap_or_else(|| b.op(Op::LaneCount, &[])));
            lanes_between(b, from, to)
        }
        (BuiltIn::NumSubgroups, ..) => {
            let last = threads.iter().fold(1u32, |all, &side| all.wrapping_mul(side)).wrapping_sub(1);
            let args = [b.i32(last), b.op(Op::LaneCount, &[])];
            let last_wave = b.op(Op::UDiv, &args);
            with_bits(b, Op::IAdd, last_wave, 1)
        }
        _ => b.func.constant(Type::Num(Scalar::I32, 3), Constant::from_leaves(&threads.map(u64::from))),
    }
}

pub(super) fn low_64(b: &mut Builder, ballot: Value) -> Value {
    let low = b.swizzle(ballot, &[0, 1]);
    b.bitcast(low, Type::I64)
}

fn past_lane(b: &mut Builder, step: u64) -> Value {
    let lane = b.op(Op::LaneIndex, &[]);
    with_bits(b, Op::IAdd, lane, step)
}

/// The first lane of each word of a ballot.
fn word_starts(b: &mut Builder) -> Value {
    b.func.constant(BALLOT, Constant::from_leaves(&[0, 32, 64, 96]))
}

fn lanes_below(b: &mut Builder, end: Value) -> Value {
    let args = [b.broadcast(end, 4), word_starts(b)];
    let reach = b.op(Op::ISub, &args);
    let reach = with_bits(b, Op::SMax, reach, 0);
    let (ones, count) = (b.func.splat(BALLOT, u64::MAX), with_bits(b, Op::And, reach, 31));
    let above = b.op(Op::Shl, &[ones, count]);
    let args = [with_bits(b, Op::SLt, reach, 32), b.op(Op::Not, &[above]), ones];
    b.op(Op::Select, &args)
}

fn lanes_between(b: &mut Builder, from: Value, to: Value) -> Value {
    let masks = [lanes_below(b, from), lanes_below(b, to)];
    b.op(Op::Xor, &masks)
}

fn keep_below(b: &mut Builder, ballot: Value, end: Value) -> Value {
    let mask = lanes_below(b, end);
    b.op(Op::And, &[ballot, mask])
}

fn ballot_bit(b: &mut Builder, ballot: Value, lane: Value) -> Value {
    let (word, bit) = (with_bits(b, Op::LShr, lane, 5), with_bits(b, Op::And, lane, 31));
    let word = with_bits(b, Op::And, word, 3);
    let word = component(b, ballot, word);
    let shifted = b.op(Op::LShr, &[word, bit]);
    let bit = with_bits(b, Op::And, shifted, 1);
    with_bits(b, Op::INe, bit, 0)
}

/// The lowest or highest lane of a ballot. A word with no bit gives -1, which loses either way.
fn find_lane(b: &mut Builder, ballot: Value, highest: bool) -> Value {
    let count = b.op(Op::LaneCount, &[]);
    let ballot = keep_below(b, ballot, count);
    let args = [b.op(if highest { Op::FirstBitHigh } else { Op::FirstBitLow }, &[ballot]), word_starts(b)];
    let lanes = b.op(Op::Or, &args);
    let lanes = members(b, lanes);
    fold(b, if highest { Op::SMax } else { Op::UMin }, &lanes)
}

fn bit_count(b: &mut Builder, group: Group, ballot: Value) -> Value {
    let end = match group {
        Group::InclusiveScan => past_lane(b, 1),
        Group::ExclusiveScan => past_lane(b, 0),
        _ => b.op(Op::LaneCount, &[]),
    };
    let counted = keep_below(b, ballot, end);
    let counts = b.op(Op::CountBits, &[counted]);
    let counts = members(b, counts);
    fold(b, Op::IAdd, &counts)
}

fn reduce(b: &mut Builder, reduction: Reduction, group: Group, args: &[Value]) -> Option<Value> {
    let imm = Imm::Reduction(reduction);
    Some(match (group, args) {
        (Group::Reduce, [_]) => b.op_with(Op::WaveReduce, imm, args),
        (Group::ExclusiveScan, [_]) => b.op_with(Op::WavePrefix, imm, args),
        (Group::PartitionedExclusiveScanEXT, [_, _]) => b.op_with(Op::WaveMultiPrefix, imm, args),
        (Group::InclusiveScan, &[value]) | (Group::PartitionedInclusiveScanEXT, &[value, _]) => {
            let before = b.op_with(if args.len() == 1 { Op::WavePrefix } else { Op::WaveMultiPrefix }, imm, args);
            b.op(reduction.op(), &[before, value])
        }
        (Group::PartitionedReduceEXT, &[_, mask]) => {
            let (running, active) = (reduce(b, reduction, Group::PartitionedInclusiveScanEXT, args)?, active_lanes(b));
            let present = b.op(Op::And, &[mask, active]);
            let last = find_lane(b, present, true);
            b.op(Op::WaveReadLane, &[running, last])
        }
        (Group::ClusteredReduce, &[value, size]) => {
            let (lane, size) = (past_lane(b, 0), b.func.as_bits(size)?);
            let first = with_bits(b, Op::And, lane, size.wrapping_neg());
            let end = with_bits(b, Op::IAdd, first, size);
            let cluster = lanes_between(b, first, end);
            reduce(b, reduction, Group::PartitionedReduceEXT, &[value, cluster])?
        }
        _ => return None,
    })
}

fn exchange(b: &mut Builder, op: S, args: &[Value]) -> Option<Value> {
    let (&value, rest) = args.split_first()?;
    let rest: Args = rest.iter().map(|&operand| resize(b, operand, Scalar::I32, Op::ZExt)).collect();
    let is_fixed = rest.iter().all(|&operand| b.func.as_bits(operand).is_some());
    let mut from_lane = |op, operand| {
        let lane = b.op(Op::LaneIndex, &[]);
        b.op(op, &[lane, operand])
    };
    let lane = match (op, &*rest) {
        (S::GroupNonUniformBroadcast, &[lane]) if !is_fixed => {
            let (is_uniform, undefined) = (b.op(Op::WaveAllEqual, &[lane]), b.func.undef(b.ty(value)));
            let read = b.op(Op::WaveReadLane, &[value, lane]);
            return Some(b.op(Op::Select, &[is_uniform, read, undefined]));
        }
        (S::GroupNonUniformBroadcast | S::GroupNonUniformShuffle, &[lane]) => lane,
        (S::GroupNonUniformShuffleXor, &[mask]) => from_lane(Op::Xor, mask),
        (S::GroupNonUniformShuffleUp, &[delta]) => from_lane(Op::ISub, delta),
        (S::GroupNonUniformShuffleDown, &[delta]) => from_lane(Op::IAdd, delta),
        (S::GroupNonUniformRotateKHR, &[delta, ref cluster @ ..]) => {
            let moved = from_lane(Op::IAdd, delta);
            let size = cluster.first().copied().unwrap_or_else(|| b.op(Op::LaneCount, &[]));
            let (within, across, lane) = (with_bits(b, Op::ISub, size, 1), b.op(Op::INeg, &[size]), past_lane(b, 0));
            let parts = [b.op(Op::And, &[moved, within]), b.op(Op::And, &[lane, across])];
            b.op(Op::Or, &parts)
        }
        (S::GroupNonUniformQuadBroadcast, &[lane]) => return Some(b.op(Op::QuadReadLane, &[value, lane])),
        (S::GroupNonUniformQuadSwap, &[direction]) => {
            let direction = b.func.as_bits(direction).filter(|&direction| direction < 3)?;
            return Some(b.op_with(Op::QuadSwap, Imm::Index(direction as u32 + 1), &[value]));
        }
        _ => return None,
    };
    Some(b.op(Op::WaveReadLane, &[value, lane]))
}

fn vote(b: &mut Builder, op: S, args: &[Value]) -> Option<Value> {
    let (and, or) = (Imm::Reduction(Reduction::And), Imm::Reduction(Reduction::Or));
    Some(match (op, args) {
        (S::GroupNonUniformElect, []) => b.op(Op::WaveIsFirst, args),
        (S::GroupNonUniformAll, [_]) => b.op_with(Op::WaveReduce, and, args),
        (S::GroupNonUniformAny, [_]) => b.op_with(Op::WaveReduce, or, args),
        (S::GroupNonUniformQuadAllKHR, [_]) => b.op_with(Op::QuadReduce, and, args),
        (S::GroupNonUniformQuadAnyKHR, [_]) => b.op_with(Op::QuadReduce, or, args),
        (S::GroupNonUniformAllEqual, [_]) => {
            let each = b.op(Op::WaveAllEqual, args);
            if b.ty(each).is_vector() { b.op(Op::All, &[each]) } else { each }
        }
        (S::GroupNonUniformBroadcastFirst, [_]) => b.op(Op::WaveReadFirst, args),
        (S::GroupNonUniformBallot, [_]) => b.op(Op::WaveBallot, args),
        (S::GroupNonUniformPartitionEXT, [_]) => b.op(Op::WaveMatch, args),
        (S::GroupNonUniformInverseBallot, &[ballot]) => {
            let lane = b.op(Op::LaneIndex, &[]);
            ballot_bit(b, ballot, lane)
        }
        (S::GroupNonUniformBallotBitExtract, &[ballot, lane]) => {
            let lane = resize(b, lane, Scalar::I32, Op::ZExt);
            ballot_bit(b, ballot, lane)
        }
        (S::GroupNonUniformBallotFindLSB, &[ballot]) => find_lane(b, ballot, false),
        (S::GroupNonUniformBallotFindMSB, &[ballot]) => find_lane(b, ballot, true),
        _ => return None,
    })
}

/// The instructions of `SPV_AMD_shader_ballot`. Its swizzles read zero from an inactive lane.
pub(super) fn amd_ballot(b: &mut Builder, op: Ballot, args: &[Value]) -> Option<Value> {
    let (value, source) = match (op, args) {
        (Ballot::WriteInvocationAMD, _) => return Some(b.op(Op::AmdWriteInvocation, args)),
        (Ballot::MbcntAMD, &[mask]) => {
            let mask = resize(b, mask, Scalar::I64, Op::ZExt);
            return Some(b.op(Op::AmdMbcnt, &[mask]));
        }
        (Ballot::SwizzleInvocationsAMD, &[value, offsets]) => {
            let lane = b.op(Op::LaneIndex, &[]);
            let in_quad = with_bits(b, Op::And, lane, 3);
            let parts = [with_bits(b, Op::And, lane, !3), component(b, offsets, in_quad)];
            (value, b.op(Op::IAdd, &parts))
        }
        (Ballot::SwizzleInvocationsMaskedAMD, &[value, masks]) => {
            let (lane, masks) = (b.op(Op::LaneIndex, &[]), members(b, masks));
            let steps = [Op::And, Op::Or, Op::Xor].into_iter().zip(masks);
            let moved = steps.fold(lane, |lane, (op, mask)| b.op(op, &[lane, mask]));
            let parts = [with_bits(b, Op::And, moved, 31), with_bits(b, Op::And, lane, !31)];
            (value, b.op(Op::Or, &parts))
        }
        _ => return None,
    };
    let active = active_lanes(b);
    let args = [ballot_bit(b, active, source), b.op(Op::WaveReadLane, &[value, source]), b.func.splat(b.ty(value), 0)];
    Some(b.op(Op::Select, &args))
}

impl Body<'_, '_> {
    pub fn wave(&mut self, inst: &Instruction, ty: Type) -> Result<Option<Value>> {
        let reduction = to_ir(tables::REDUCTIONS, inst.op).or_else(|| to_ir(tables::LOGICAL_REDUCTIONS, inst.op));
        let (amd, unscoped) = (to_ir(tables::AMD_REDUCTIONS, inst.op), to_ir(UNSCOPED, inst.op));
        let is_core = (S::GroupNonUniformElect..=S::GroupNonUniformQuadSwap).contains(&inst.op);
        if !is_core && inst.op != S::GroupNonUniformRotateKHR && amd.is_none() && unscoped.is_none() {
            return Ok(None);
        }
        if unscoped.is_none() && self.importer.integer(inst.word(0)?)? != Scope::Subgroup as u32 {
            return Err(Error::unsupported(format!("Op{:?} across more than a subgroup", inst.op)));
        }
        let value = if reduction.is_some() || amd.is_some() || inst.op == S::GroupNonUniformBallotBitCount {
            let (group, args) = (inst.enumerant(1, Group::from_u32)?, self.values(inst.from(2))?);
            let b = &mut self.b();
            match (reduction, amd, group) {
                (Some(reduction), ..) => reduce(b, reduction, group, &args),
                (_, Some(amd), Group::Reduce) => Some(b.op_with(Op::AmdReduce, Imm::Reduction(amd), &args)),
                (_, Some(amd), Group::ExclusiveScan) => Some(b.op_with(Op::AmdPrefix, Imm::Reduction(amd), &args)),
                (_, Some(amd), _) => Some(b.op_with(Op::AmdInclusivePrefix, Imm::Reduction(amd), &args)),
                _ => args.first().map(|&ballot| bit_count(b, group, ballot)),
            }
        } else {
            let (op, args) = (unscoped.unwrap_or(inst.op), self.values(inst.from(unscoped.is_none().into()))?);
            vote(&mut self.b(), op, &args).or_else(|| exchange(&mut self.b(), op, &args))
        };
        let value = value.ok_or_else(|| inst.invalid("has operands that do not fit it"))?;
        Ok(Some(resize(&mut self.b(), value, ty.scalar().unwrap_or(Scalar::I32), Op::ZExt)))
    }
}
