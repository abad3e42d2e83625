//! What a solver needs of a baseline, and the way back in for the inputs that it finds.

use std::sync::Arc;

use wavecheck_interp::engine::{Copied, Model};
use wavecheck_ir::{FuncId, Inst, Op};
use wavecheck_pipeline::{Pipeline, PipelineError};

use crate::baseline::{Chosen, Trial};
use crate::bind::bind;
use crate::{Baseline, Case, Reason};

impl Baseline {
    /// The model under which its module ran.
    pub fn model(&self) -> Model {
        self.model
    }

    /// One instruction from each stretch of code that no case ran, though it has not been shown never to run.
    pub fn unreached(&self) -> Vec<(FuncId, Inst)> {
        let Ok(program) = &self.program else { return Vec::new() };
        let runs = || self.trials.iter().filter_map(|trial| trial.run.as_deref().ok());
        let is_wanted = |copy: &&Copied| {
            self.facts(program).live[copy.segment as usize]
                && runs().all(|run| !run.reached[copy.segment as usize])
                && self.module.functions[copy.function][copy.inst].op != Op::Unreachable
        };
        let mut copies = Vec::from_iter(program.copies.iter().filter(is_wanted));
        copies.dedup_by_key(|copy| copy.segment);
        copies.into_iter().map(|copy| (copy.function, copy.inst)).collect()
    }

    /// Runs one more case, with the fuel and the deadline of the first. It has to come before any judgement.
    pub fn add_case(&mut self, pipeline: Arc<Pipeline>, wave_size: u32) -> Result<(), PipelineError> {
        let (Ok(program), Some(first)) = (&self.program, self.cases().first()) else { return Ok(()) };
        let inputs = Arc::new(bind(&pipeline, &self.module)?);
        let case = Case { pipeline, wave_size, ..first.clone() };
        let run = program.run(&inputs, &case.settings());
        self.trials.push(Trial { inputs, run: Reason::against(&run).map_or(Ok(Arc::new(run)), Err) });
        let cases = self.cases().iter().cloned().chain([case]).collect();
        self.chosen = Arc::new(Chosen {
            cases,
            warnings: self.chosen.warnings.clone(),
            pins: self.chosen.pins.clone(),
            ..*self.chosen
        });
        Ok(())
    }
}
