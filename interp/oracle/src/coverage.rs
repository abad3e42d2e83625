//! How much of a module ran.
//!
//! An instruction counts once, however often calls or passes have copied it, and ran if any copy did. It is left out
//! only if no copy can run on any input.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavecheck_interp::engine::{Copied, Facts, Program};
use wavecheck_ir::{Binding, Def, FuncId, Function, Imm, Inst, InstData, Loc, Module, Op, Origin, Space};

use crate::{Baseline, Side};

/// Consecutive lines of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lines {
    pub side: Side,
    pub first: Loc,
    pub last: u32,
}

/// What an instruction and its copies are known by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Identity {
    Origin(Origin),
    Own(FuncId, Inst),
}

impl Identity {
    pub fn of(module: &Module, copy: Copied) -> Self {
        match module.functions[copy.function][copy.inst].origin {
            Origin(0) => Self::Own(copy.function, copy.inst),
            origin => Self::Origin(origin),
        }
    }
}

#[derive(Default)]
pub(crate) struct Coverage {
    pub share: f64,
    pub unreached: Vec<Lines>,
    /// The instructions that write output and never ran, each with the output's name.
    pub unreached_writes: Vec<(String, Loc)>,
    /// Whether any instruction that can run writes output.
    pub can_write: bool,
}

impl Baseline {
    pub(crate) fn facts(&self, program: &Program) -> &Facts {
        self.facts.get_or_init(|| {
            program.facts(self.chosen.wave_sizes, &crate::pins::limits(&self.chosen.pins, &self.module))
        })
    }

    pub(crate) fn coverage(&self, side: Side) -> Coverage {
        let (module, Ok(program)) = (&*self.module, &self.program) else { return Coverage::default() };
        let runs: Vec<_> = self.trials.iter().filter_map(|trial| trial.run.as_deref().ok()).collect();
        let mut insts = FxHashMap::<Identity, (Copied, bool)>::default();
        for &copy in &program.copies {
            let has_run = runs.iter().any(|run| run.reached[copy.segment as usize]);
            let is_marker = || module.functions[copy.function][copy.inst].op == Op::Unreachable;
            if has_run || !is_marker() && self.facts(program).live[copy.segment as usize] {
                insts.entry(Identity::of(module, copy)).or_insert((copy, false)).1 |= has_run;
            }
        }
        let ran = insts.values().filter(|inst| inst.1).count();
        let mut coverage = Coverage { share: ran as f64 / insts.len().max(1) as f64, ..Coverage::default() };
        // For each line, its first instruction that never ran.
        let mut lines = BTreeMap::<(u16, u32), Option<Loc>>::new();
        for &(copy, has_run) in insts.values() {
            let function = &module.functions[copy.function];
            let data = &function[copy.inst];
            if let Some(name) = output_written(module, function, data) {
                coverage.can_write = true;
                coverage.unreached_writes.extend((!has_run).then(|| (name.into(), data.loc)));
            }
            if data.loc.line != 0 && ran < insts.len() {
                let first = lines.entry((data.loc.file, data.loc.line)).or_default();
                *first = first.iter().copied().chain((!has_run).then_some(data.loc)).min();
            }
        }
        let lines: Vec<Option<Loc>> = lines.into_values().collect();
        let stretches = lines.chunk_by(|a, b| a.zip(*b).is_some_and(|(a, b)| a.file == b.file));
        coverage.unreached = stretches
            .filter_map(|stretch| Some(Lines { side, first: stretch[0]?, last: stretch.last()?.as_ref()?.line }))
            .collect();
        coverage
    }
}

/// The name of the output that an instruction writes, if it writes any.
fn output_written<'m>(module: &'m Module, function: &Function, data: &InstData) -> Option<&'m str> {
    let target = match data.op {
        Op::Discard | Op::Kill => return Some("whether the pixel is discarded"),
        Op::SetMeshOutputCounts | Op::DispatchMesh => return Some("the counts of the mesh"),
        op if let Some(name) = crate::effects::name(op) => return Some(name),
        Op::ImageStore | Op::CounterIncrement | Op::CounterDecrement => data.args[0],
        Op::Store | Op::CopyMemory | Op::Atomic | Op::CompareExchange => {
            let space = module.types.as_pointer(function.ty(data.args[0]))?.space;
            matches!(space, Space::Buffer | Space::Texel | Space::Output).then_some(data.args[0])?
        }
        _ => return None,
    };
    let maker = |value| function.def_inst(value).map(|inst| &function[inst]);
    let root = std::iter::successors(Some(target), |&value| {
        maker(value)
            .filter(|made| matches!(made.op, Op::Access | Op::BufferPtr | Op::TexelPtr | Op::PointerCast | Op::Copy))
            .map(|made| made.args[0])
    });
    let root = root.last()?;
    match (function.def(root), maker(root).map(|made| &made.imm)) {
        (Def::Global(global), _) => Some(&module.globals[*global].name),
        // Instrumented code logs only what is undefined without it.
        (_, Some(Imm::Resource(id))) => {
            (module.resources[*id].binding != Binding::DebugLog).then_some(&module.resources[*id].name)
        }
        _ => Some("a resource"),
    }
}
