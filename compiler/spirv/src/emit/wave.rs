//! Wave ops, built-in inputs, barriers, and the ops that belong to one stage.

use rspirv::spirv::{
    BuiltIn, Capability, GroupOperation as Group, MemorySemantics, Op as S, Scope, SpvAmdShaderBallotOp as Ballot,
};
use wavecheck_ir::{BarrierMode, Imm, InstData, Marks, Op, Reduction, Scalar, Stage, Type};

use super::function::Body;
use super::place::Root;
use crate::binary::Id;
use crate::tables::{self, to_spirv};

/// The wave ops whose operands follow the scope as they are.
const PLAIN: &[((S, Capability), Op)] = &[
    ((S::GroupNonUniformElect, Capability::GroupNonUniform), Op::WaveIsFirst),
    ((S::GroupNonUniformBallot, Capability::GroupNonUniformBallot), Op::WaveBallot),
    ((S::GroupNonUniformAllEqual, Capability::GroupNonUniformVote), Op::WaveAllEqual),
    ((S::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot), Op::WaveReadFirst),
    ((S::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle), Op::WaveReadLane),
    ((S::GroupNonUniformQuadBroadcast, Capability::GroupNonUniformQuad), Op::QuadReadLane),
    ((S::GroupNonUniformQuadSwap, Capability::GroupNonUniformQuad), Op::QuadSwap),
];

const GROUPS: &[((Group, bool), Op)] = &[
    ((Group::Reduce, false), Op::WaveReduce),
    ((Group::ExclusiveScan, false), Op::WavePrefix),
    ((Group::Reduce, true), Op::AmdReduce),
    ((Group::ExclusiveScan, true), Op::AmdPrefix),
    ((Group::InclusiveScan, true), Op::AmdInclusivePrefix),
];

/// The input that an op reads, if the stage has it.
fn built_in(stage: Stage, op: Op) -> Option<BuiltIn> {
    match op {
        Op::LaneIndex | Op::LaneCount => to_spirv(tables::BUILT_IN_OPS, op),
        Op::GroupIndex if stage == Stage::Hull => Some(BuiltIn::InvocationId),
        _ if stage.is_of_rays() => to_spirv(tables::LAUNCH_OPS, op),
        _ => to_spirv(tables::BUILT_IN_OPS, op).filter(|_| stage.is_dispatched()),
    }
}

impl Body<'_, '_> {
    pub fn wave(&mut self, data: &InstData) -> Option<Id> {
        let (stage, ty) = (self.e.module.entry.stage, data.results.first().map(|&result| self.func.ty(result)));
        match (data.op, &data.imm, ty) {
            (_, &Imm::Barrier(mode), _) => self.barrier(mode),
            (Op::Discard, ..) if stage == Stage::Pixel => {
                self.e.w.need(Capability::DemoteToHelperInvocation);
                self.e.w.effect(S::DemoteToHelperInvocation, &[]);
            }
            (Op::SetMeshOutputCounts, ..) => {
                let counts = [0, 1].map(|arg| self.unsigned_arg(data, arg));
                self.e.w.effect(S::SetMeshOutputsEXT, &counts);
            }
            (Op::EmitVertex | Op::EndPrimitive, &Imm::Index(stream), _) if stage == Stage::Geometry => {
                self.stream_op(data.op, stream);
            }
            (Op::DispatchMesh, ..) => self.dispatch_mesh(data),
            (Op::IsHelper, ..) if stage != Stage::Pixel => return Some(self.e.w.splat(Type::BOOL, 0)),
            (Op::IsHelper, ..) => {
                self.e.w.need(Capability::DemoteToHelperInvocation);
                self.e.w.extensions.insert("SPV_EXT_demote_to_helper_invocation");
                return Some(self.e.w.op(S::IsHelperInvocationEXT, Type::BOOL, &[]));
            }
            (Op::AmdWriteInvocation | Op::AmdMbcnt, _, Some(ty)) => {
                let op = if data.op == Op::AmdMbcnt { Ballot::MbcntAMD } else { Ballot::WriteInvocationAMD };
                let (args, ty) = (self.all_ids(&data.args), self.e.w.ty(ty));
                self.e.w.need(Capability::Groups);
                return Some(self.e.w.extended(tables::AMD_BALLOT_SET, op as u32, ty, &args));
            }
            (_, &Imm::Reduction(reduction), Some(ty)) => return self.reduce(data, reduction, ty),
            (op, _, Some(ty)) => {
                let built_in = built_in(stage, op).map(|built_in| self.e.load_built_in(built_in, ty));
                return built_in.or_else(|| self.exchange(data, ty));
            }
            _ => return None,
        }
        Some(0)
    }

    /// Vulkan has the forms without a stream only for a shader that has one stream.
    fn stream_op(&mut self, op: Op, stream: u32) {
        let [plain, named] = match op {
            Op::EmitVertex => [S::EmitVertex, S::EmitStreamVertex],
            _ => [S::EndPrimitive, S::EndStreamPrimitive],
        };
        let mut interfaces = self.e.module.globals.values().filter_map(|global| global.interface.as_ref());
        if stream == 0 && interfaces.all(|interface| interface.stream == 0) {
            return self.e.w.effect(plain, &[]);
        }
        let stream = self.e.w.uint(stream);
        self.e.w.need(Capability::GeometryStreams);
        self.e.w.effect(named, &[stream]);
    }

    pub fn unsigned_arg(&mut self, data: &InstData, arg: usize) -> Id {
        match self.func.as_bits(data.args[arg]) {
            Some(bits) => self.e.w.uint(bits as u32),
            None => {
                let id = self.id(data.args[arg]);
                self.e.w.unsigned(id, Type::I32)
            }
        }
    }

    fn exchange(&mut self, data: &InstData, ty: Type) -> Option<Id> {
        let (op, capability) = to_spirv(PLAIN, data.op)?;
        let mut operands = vec![self.e.w.uint(Scope::Subgroup as u32)];
        operands.extend(data.args.first().map(|&value| self.id(value)));
        operands.extend((data.args.len() > 1).then(|| self.unsigned_arg(data, 1)));
        operands.extend(data.index().map(|mask| self.e.w.uint(mask - 1)));
        self.e.w.need(capability);
        Some(if data.op == Op::WaveBallot {
            self.e.w.unsigned_op(op, ty, &operands)
        } else {
            self.e.w.op(op, ty, &operands)
        })
    }

    fn reduce(&mut self, data: &InstData, reduction: Reduction, ty: Type) -> Option<Id> {
        let ((group, is_amd), value) = (to_spirv(GROUPS, data.op)?, self.id(data.args[0]));
        let w = &mut self.e.w;
        let scope = w.uint(Scope::Subgroup as u32);
        if let (Type::BOOL, Group::Reduce, Reduction::And | Reduction::Or) = (ty, group, reduction) {
            w.need(Capability::GroupNonUniformVote);
            let op = if reduction == Reduction::And { S::GroupNonUniformAll } else { S::GroupNonUniformAny };
            return Some(w.op(op, ty, &[scope, value]));
        }
        let table = if ty.scalar() == Some(Scalar::Bool) { tables::LOGICAL_REDUCTIONS } else { tables::REDUCTIONS };
        let amd = to_spirv(tables::AMD_REDUCTIONS, reduction).filter(|_| is_amd);
        w.need(if amd.is_some() { Capability::Groups } else { Capability::GroupNonUniformArithmetic });
        let op = amd.or_else(|| to_spirv(table, reduction))?;
        if matches!(reduction, Reduction::UMin | Reduction::UMax) {
            let value = w.unsigned(value, ty);
            return Some(w.unsigned_op(op, ty, &[scope, group as u32, value]));
        }
        if self.e.options.signed_casts && matches!(op, S::GroupNonUniformSMin | S::GroupNonUniformSMax) {
            let signed = w.signed_type(ty);
            let value = w.recast(value, ty, signed);
            let result = w.raw(op, signed, &[scope, group as u32, value]);
            return Some(w.op(S::Bitcast, ty, &[result]));
        }
        Some(w.op(op, ty, &[scope, group as u32, value]))
    }

    fn barrier(&mut self, mode: BarrierMode) {
        let stage = self.e.module.entry.stage;
        let has_groups = stage.is_dispatched();
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, mode.contains(BarrierMode::SHARED_FENCE) && has_groups);
        let fences_resources = mode.intersects(BarrierMode::DEVICE_FENCE | BarrierMode::GROUP_FENCE);
        semantics.set(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY, fences_resources);
        semantics.set(MemorySemantics::ACQUIRE_RELEASE, !semantics.is_empty());
        let memory =
            if mode.contains(BarrierMode::DEVICE_FENCE) || !has_groups { Scope::Device } else { Scope::Workgroup };
        let is_of_wave = mode & (BarrierMode::WITHIN_WAVE | BarrierMode::SYNC) == BarrierMode::WITHIN_WAVE;
        let execution = if is_of_wave { Scope::Subgroup } else { Scope::Workgroup };
        let operands = [execution as u32, memory as u32, semantics.bits()].map(|word| self.e.w.uint(word));
        if is_of_wave || mode.contains(BarrierMode::SYNC) && has_groups {
            self.e.w.effect(S::ControlBarrier, &operands);
        } else if !semantics.is_empty() {
            self.e.w.effect(S::MemoryBarrier, &operands[1..]);
        }
        // It orders a patch's outputs without naming them.
        if stage == Stage::Hull && mode.contains(BarrierMode::SYNC) {
            let words = [Scope::Workgroup as u32, Scope::Invocation as u32, MemorySemantics::RELAXED.bits()];
            let operands = words.map(|word| self.e.w.uint(word));
            self.e.w.effect(S::ControlBarrier, &operands);
        }
    }

    /// The first thread copies the payload to where Vulkan wants it.
    fn dispatch_mesh(&mut self, data: &InstData) {
        let mut operands = [0, 1, 2].map(|arg| self.unsigned_arg(data, arg)).to_vec();
        let (place, pointer, ty) = (self.place(data.args[3]), self.func.ty(data.args[3]), self.pointee(data.args[3]));
        if self.e.w.types.leaf_count(ty) > 0 {
            self.barrier(BarrierMode::SYNC | BarrierMode::SHARED_FENCE);
            let sides = [self.e.load_built_in(BuiltIn::LocalInvocationIndex, Type::I32), self.e.w.int(0)];
            let is_first = self.e.w.op(S::IEqual, Type::BOOL, &sides);
            self.when(is_first, |this| {
                let payload = this.load(&place, pointer, Marks::empty());
                let pointer = this.e.w.types.pointer(wavecheck_ir::Space::Payload, ty);
                this.store(&Root::Payload(ty).into(), pointer, payload, Marks::empty());
            });
            operands.push(self.e.payload(ty));
        }
        self.end(S::EmitMeshTasksEXT, &operands);
    }
}
