//! The entry point and its execution modes.

use rspirv::spirv::{BuiltIn, Capability, ExecutionMode as Mode, StorageClass};
use wavecheck_ir::{
    Denorm, EntryFlags, Marks, Op, Partitioning, Props, Rate, ShaderFlags, Space, Stage, SystemValue, Topology,
};

use super::{Emitter, Vulkan};
use crate::binary::{self, Id};
use crate::tables::{self, to_spirv};

impl Emitter<'_> {
    pub(super) fn declare_entry(&mut self, main: Id) {
        let (module, stage) = (self.module, self.module.entry.stage);
        let Some(model) = stage.info().spirv_model else {
            self.w.refuse(format!("the {stage} stage"));
            return;
        };
        self.w.need(match stage {
            Stage::Mesh | Stage::Amplification => Capability::MeshShadingEXT,
            Stage::Hull | Stage::Domain => Capability::Tessellation,
            Stage::Geometry => Capability::Geometry,
            _ if stage.is_of_rays() => Capability::RayTracingKHR,
            _ => Capability::Shader,
        });
        let is_listed =
            |class| self.options.target > Vulkan::V1_1 || matches!(class, StorageClass::Input | StorageClass::Output);
        let mut rest = binary::string_words(&module.functions[module.entry.function].name);
        rest.extend(self.w.variables.iter().filter(|variable| is_listed(variable.1)).map(|variable| variable.0));
        self.w.entry_point(model, main, &rest);

        let mut modes = self.stage_modes();
        self.primitive_modes(&mut modes);
        self.code_modes(&mut modes);
        if self.needs_interlock() {
            self.w.need(Capability::FragmentShaderPixelInterlockEXT);
            modes.push((Mode::PixelInterlockOrderedEXT, Vec::new()));
        }
        for (mode, parameters) in modes {
            self.w.mode(main, mode, &parameters);
        }
    }

    fn stage_modes(&self) -> Vec<(Mode, Vec<u32>)> {
        let (module, entry) = (self.module, &self.module.entry);
        let outputs = || {
            let outputs = module.globals.values().filter(|global| global.space == Space::Output);
            outputs.filter_map(|global| Some((global.interface.as_ref()?, global.ty)))
        };
        let most = |rate| {
            let lengths = outputs().filter(|(interface, _)| interface.rate == rate);
            vec![lengths.filter_map(|(_, ty)| module.types.member_count(ty)).max().unwrap_or(1)]
        };
        let mut modes = Vec::from_iter(entry.stage.is_dispatched().then(|| (Mode::LocalSize, entry.threads.to_vec())));
        if entry.stage == Stage::Mesh {
            modes.extend([
                (Mode::OutputVertices, most(Rate::Vertex)),
                (Mode::OutputPrimitivesEXT, most(Rate::Primitive)),
            ]);
            let topology = to_spirv(tables::MESH_TOPOLOGIES, entry.topology.unwrap_or(Topology::Triangle));
            modes.extend(topology.map(|mode| (mode, Vec::new())));
        }
        if entry.stage == Stage::Pixel {
            let is_depth = |&value: &SystemValue| to_spirv(tables::SYSTEM_VALUES, value) == Some(BuiltIn::FragDepth);
            let depth = outputs().filter_map(|(interface, _)| interface.system()).find(is_depth);
            let early = module.target.options.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
            let chosen = [
                Some(Mode::OriginUpperLeft),
                early.then_some(Mode::EarlyFragmentTests),
                depth.map(|_| Mode::DepthReplacing),
                depth.and_then(|value| to_spirv(tables::DEPTH_MODES, value)),
            ];
            modes.extend(chosen.into_iter().flatten().map(|mode| (mode, Vec::new())));
        }
        modes
    }

    fn primitive_modes(&mut self, modes: &mut Vec<(Mode, Vec<u32>)>) {
        let entry = &self.module.entry;
        let own = entry.primitives;
        let stated = match entry.stage {
            Stage::Geometry => {
                modes.push((Mode::Invocations, vec![own.instances.unwrap_or(1)]));
                modes.extend(own.max_vertices.map(|most| (Mode::OutputVertices, vec![most])));
                if own.input.is_none() || own.max_vertices.is_none() || entry.topology.is_none() {
                    self.w.refuse("a geometry shader that takes a patch, or does not state what it emits");
                }
                vec![
                    own.input.and_then(|input| to_spirv(tables::INPUT_PRIMITIVES, input)),
                    entry.topology.and_then(|topology| to_spirv(tables::STRIP_TOPOLOGIES, topology)),
                ]
            }
            Stage::Hull | Stage::Domain => {
                modes.extend((entry.stage == Stage::Hull).then(|| (Mode::OutputVertices, vec![entry.threads[0]])));
                if own.partitioning == Some(Partitioning::Pow2) {
                    self.w.refuse("the partitioning pow2");
                }
                vec![
                    own.domain.and_then(|domain| to_spirv(tables::DOMAINS, domain)),
                    own.partitioning.and_then(|partitioning| to_spirv(tables::PARTITIONINGS, partitioning)),
                    own.winding.and_then(|winding| to_spirv(tables::WINDINGS, winding)),
                    entry.topology.and_then(|topology| to_spirv(tables::PATCH_TOPOLOGIES, topology)),
                ]
            }
            _ => return,
        };
        modes.extend(stated.into_iter().flatten().map(|mode| (mode, Vec::new())));
    }

    /// The modes that the instructions call for.
    fn code_modes(&mut self, modes: &mut Vec<(Mode, Vec<u32>)>) {
        let (module, entry) = (self.module, &self.module.entry);
        let (mut derivatives, mut waves, mut precise) = (false, false, false);
        // Vulkan promises no reconvergence to a shader whose rays may move to other waves.
        let mut repacks = false;
        for function in module.functions.values() {
            function.walk(function.body, &mut |inst| {
                let (data, flags) = (&function[inst], function[inst].op.info().flags);
                derivatives |= flags.contains(ShaderFlags::USES_DERIVATIVES);
                waves |= flags.contains(ShaderFlags::WAVE_OPS) && data.op.has(Props::CONVERGENT);
                repacks |= matches!(data.op, Op::TraceRay | Op::CallShader | Op::ReportHit);
                precise |= data.marks.intersects(Marks::PRECISE | Marks::KEEPS_NAN | Marks::KEEPS_SIGN);
            });
        }
        let mut add = |mode, capability, parameters: &[u32]| {
            self.w.need(capability);
            modes.push((mode, parameters.to_vec()));
        };
        let is_stated = entry.flags.intersects(EntryFlags::QUADS_IN_RUNS | EntryFlags::QUADS_IN_TILES);
        let in_runs =
            if is_stated { entry.flags.contains(EntryFlags::QUADS_IN_RUNS) } else { entry.threads[1..] == [1, 1] };
        match (is_stated || derivatives && entry.stage.is_dispatched(), in_runs) {
            (true, true) => add(Mode::DerivativeGroupLinearKHR, Capability::ComputeDerivativeGroupLinearKHR, &[]),
            (true, false) => add(Mode::DerivativeGroupQuadsKHR, Capability::ComputeDerivativeGroupQuadsKHR, &[]),
            (false, _) => {}
        }
        match module.target.denorm {
            Denorm::Preserve => add(Mode::DenormPreserve, Capability::DenormPreserve, &[32]),
            Denorm::Flush => add(Mode::DenormFlushToZero, Capability::DenormFlushToZero, &[32]),
            Denorm::Any => {}
        }
        if precise {
            add(Mode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve, &[32]);
        }
        let asked = entry.flags.intersects(EntryFlags::MAXIMAL_RECONVERGENCE | EntryFlags::WAVE_OPS_INCLUDE_HELPERS);
        if !repacks && (asked || self.options.maximal_reconvergence && waves && entry.stage != Stage::Pixel) {
            add(Mode::MaximallyReconvergesKHR, Capability::Shader, &[]);
            self.w.extensions.insert("SPV_KHR_maximal_reconvergence");
        }
    }
}
