//! The constants that stood in the way of a verdict, which a user could pin.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use wavecheck_interp::engine::{Ending, Formula, Role, Settings, Source, Tape, Visit, Watch};
use wavecheck_interp::inputs::{Descriptor, Inputs};
use wavecheck_ir::ResourceId;

use crate::Baseline;

/// What one run may take.
const MOST_EFFORT: u64 = 1 << 22;
const MOST_CASES: usize = 4;

impl Baseline {
    /// The buffers and offsets of the numbers that made the shader undefined or endless, or that kept it out of code
    /// which never ran. Those that mattered most come first.
    pub fn obstacles(&self) -> Vec<(ResourceId, u32)> {
        let Ok(program) = &self.program else { return Vec::new() };
        let operations = &self.facts(program).operations;
        let runs: Vec<_> = self.trials.iter().filter_map(|trial| trial.run.as_deref().ok()).collect();
        let has_run = |segment: u32| runs.iter().any(|run| run.reached[segment as usize]);
        let unreached: Vec<u32> = operations.iter().filter(|it| !has_run(it.segment)).map(|it| it.step).collect();
        let guarded = |visit: &Visit| {
            let body = &operations[operations.binary_search_by_key(&visit.step, |it| it.step).ok()?].body;
            let [start, end] = [body.start, body.end].map(|step| unreached.partition_point(|&it| it < step));
            Some((end - start) as f64 / body.len().max(1) as f64 * (end - start) as f64)
        };
        let mut weights = BTreeMap::<(ResourceId, u32), f64>::new();
        for (case, trial) in self.cases().iter().zip(&self.trials).take(MOST_CASES) {
            let settings = Settings { stop_at_undefined_behaviour: false, ..case.settings() };
            let watch =
                |follow| program.watch(&trial.inputs, &settings, Watch { probes: &[], follow, effort: MOST_EFFORT });
            let failed = trial.run.is_err().then(|| watch(None).0);
            let event = failed.as_ref().and_then(|run| run.undefined_behaviour());
            let stuck =
                failed.as_ref().filter(|run| run.ending == Ending::OutOfFuel).and_then(|run| run.stuck_threads.first());
            let tape = watch(event.map(|event| event.thread).or(stuck.copied()).or(Some(0))).1.tape;
            let mut seen = FxHashSet::default();
            for visit in tape.visits.iter().filter(|visit| seen.insert(visit.step)) {
                let weight = match (event, stuck) {
                    (Some(event), _) => {
                        f64::from(event.step == Some(visit.step) || event.step.is_none() && visit.leaves)
                    }
                    (_, Some(_)) => f64::from(visit.leaves),
                    _ if matches!(visit.role, Role::Branch | Role::Switch) => guarded(visit).unwrap_or(0.0),
                    _ => 0.0,
                };
                if weight > 0.0 {
                    let numbers = numbers_behind(&tape, visit, &trial.inputs);
                    numbers.iter().for_each(|&it| *weights.entry(it).or_default() += weight / numbers.len() as f64);
                }
            }
        }
        let mut ranked: Vec<_> = weights.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.into_iter().map(|(number, _)| number).collect()
    }
}

/// The numbers in buffers from which the operands of a visit were computed.
fn numbers_behind(tape: &Tape, visit: &Visit, inputs: &Inputs) -> Vec<(ResourceId, u32)> {
    let resource = |memory: usize| {
        let is_it = |at: &u32| matches!(inputs.descriptors[*at as usize], Descriptor::Buffer { buffer, .. } if buffer == memory);
        inputs.tables.iter().find(|(_, table)| table.iter().flatten().any(is_it)).map(|(id, _)| id)
    };
    let (mut pending, mut seen, mut numbers) = (visit.operands.to_vec(), FxHashSet::default(), Vec::new());
    while let Some(node) = pending.pop() {
        match tape.nodes[node as usize].formula {
            _ if !seen.insert(node) => {}
            Formula::Input(Source::Bytes { buffer, offset }) => numbers.extend(resource(buffer).map(|id| (id, offset))),
            formula => pending.extend(formula.operands()),
        }
    }
    numbers
}
