//! The entry point and its execution modes.

use rspirv::spirv::{Capability, ExecutionMode as Mode, Op as S, StorageClass};
use wavecheck_ir::{Denorm, EntryFlags, Marks, Props, Rate, ShaderFlags, Space, Stage, Topology};

use super::{Emitter, Vulkan};
use crate::binary::{self, Id};
use crate::tables::{self, to_spirv};

impl Emitter<'_> {
    pub(super) fn declare_entry(&mut self, main: Id) {
        let (module, stage) = (self.module, self.module.entry.stage);
        let Some(model) = to_spirv(tables::STAGES, stage) else {
            self.w.refuse(format!("the {stage} stage"));
            return;
        };
        if matches!(stage, Stage::Mesh | Stage::Amplification) {
            self.w.need(Capability::MeshShadingEXT);
            if self.options.target == Vulkan::V1_1 {
                self.w.refuse("mesh and amplification shaders before Vulkan 1.2");
            }
        }
        let is_listed =
            |class| self.options.target > Vulkan::V1_1 || matches!(class, StorageClass::Input | StorageClass::Output);
        let mut rest = binary::string_words(&module.functions[module.entry.function].name);
        rest.extend(self.w.variables.iter().filter(|variable| is_listed(variable.1)).map(|variable| variable.0));
        self.w.entry_instruction(S::EntryPoint, &[model as u32, main], &rest);

        let mut modes = self.stage_modes();
        self.code_modes(&mut modes);
        for (mode, parameters) in modes {
            self.w.entry_instruction(S::ExecutionMode, &[main, mode as u32], &parameters);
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
        let mut modes = Vec::from_iter(entry.stage.has_groups().then(|| (Mode::LocalSize, entry.threads.to_vec())));
        if entry.stage == Stage::Mesh {
            modes.extend([
                (Mode::OutputVertices, most(Rate::Vertex)),
                (Mode::OutputPrimitivesEXT, most(Rate::Primitive)),
            ]);
            let topology = to_spirv(tables::TOPOLOGIES, entry.topology.unwrap_or(Topology::Triangle));
            modes.extend(topology.map(|mode| (mode, Vec::new())));
        }
        if entry.stage == Stage::Pixel {
            let depth = outputs().map(|(interface, _)| &*interface.semantic).find(|name| name.starts_with("SV_DEPTH"));
            let early = module.target.options.contains(ShaderFlags::EARLY_DEPTH_STENCIL);
            let chosen = [
                Some(Mode::OriginUpperLeft),
                early.then_some(Mode::EarlyFragmentTests),
                depth.map(|_| Mode::DepthReplacing),
                depth.and_then(|semantic| to_spirv(tables::DEPTH_MODES, semantic)),
            ];
            modes.extend(chosen.into_iter().flatten().map(|mode| (mode, Vec::new())));
        }
        modes
    }

    /// The modes that the instructions call for.
    fn code_modes(&mut self, modes: &mut Vec<(Mode, Vec<u32>)>) {
        let (module, entry) = (self.module, &self.module.entry);
        let (mut derivatives, mut waves, mut precise) = (false, false, false);
        for function in module.functions.values() {
            function.walk(function.body, &mut |inst| {
                let (data, flags) = (&function[inst], function[inst].op.info().flags);
                derivatives |= flags.contains(ShaderFlags::USES_DERIVATIVES);
                waves |= flags.contains(ShaderFlags::WAVE_OPS) && data.op.has(Props::CONVERGENT);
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
        match (is_stated || derivatives && entry.stage.has_groups(), in_runs) {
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
        if asked || self.options.maximal_reconvergence && waves && entry.stage != Stage::Pixel {
            add(Mode::MaximallyReconvergesKHR, Capability::Shader, &[]);
            self.w.extensions.insert("SPV_KHR_maximal_reconvergence");
        }
    }
}
