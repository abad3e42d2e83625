//! What a run of `after` must not do, though no output of that run shows it.

use wavecheck_interp::engine::{Direction, Run, StepIndex, Traffic};
use wavecheck_ir::{Api, Coherence, EntryFlags};

use crate::compare::Comparison;
use crate::warnings::UNMARKED_DIVERGENCE;
use crate::{Finding, Kind, Side};

const DIRECTIONS: [(Direction, &str, &str); 2] =
    [(Direction::Load, "loads", "visible"), (Direction::Store, "stores", "available")];

impl Comparison<'_> {
    pub fn misconduct(&self, runs: [&Run; 2]) -> impl Iterator<Item = Finding> {
        let all = [
            self.unmarked_divergence(runs),
            self.undefined_branch(runs),
            self.lost_volatile_access(runs),
            self.lost_coherence(runs),
        ];
        all.into_iter().flatten().map(|finding| Finding { case: Some(self.index), ..finding })
    }

    fn at_step(&self, finding: Finding, step: StepIndex) -> Finding {
        finding.at(Side::After, self.after.program.loc(step))
    }

    fn unmarked_divergence(&self, [before, after]: [&Run; 2]) -> Option<Finding> {
        let (step, thread) = after.unmarked_divergence.filter(|_| before.unmarked_divergence.is_none())?;
        let finding = Finding { thread: Some(thread), ..Finding::new(Kind::Contract, UNMARKED_DIVERGENCE) };
        (!before.unsure_threads.contains(&thread)).then(|| self.at_step(finding, step))
    }

    /// It is undefined behaviour in SPIR-V, even where both ways lead to the same result. In DXIL it is not.
    fn undefined_branch(&self, [before, after]: [&Run; 2]) -> Option<Finding> {
        let (step, thread) = after.undefined_branch?;
        let is_new = before.unsure_threads.is_empty() && !self.rules.may_lower_precision;
        let finding = Finding::new(Kind::Undefined, "new undefined behaviour: a branch on an undefined value");
        (is_new && self.rules.is_own_pass && self.after.module.target.api == Api::Vulkan)
            .then(|| self.at_step(Finding { thread: Some(thread), ..finding }, step))
    }

    /// There may be more, since a pass that cannot trace a pointer takes it to be volatile.
    fn lost_volatile_access(&self, runs: [&Run; 2]) -> Option<Finding> {
        // How often a loop waits is up to the schedule.
        let is_sure = |run: &&Run| run.unsure_threads.is_empty() && !run.depends_on_order && !run.waves_met;
        DIRECTIONS.into_iter().filter(|_| self.rules.is_own_pass).find_map(|(direction, accesses, _)| {
            let [was, is] = runs.map(|run| run.traffic(direction).volatile_bytes);
            let message = || format!("volatile {accesses} moved {was} bytes, and now move only {is}");
            (is < was && runs.iter().all(is_sure)).then(|| Finding::new(Kind::Contract, message()))
        })
    }

    /// Under Vulkan's memory model, each access carries what the resource used to declare.
    fn lost_coherence(&self, runs: [&Run; 2]) -> Option<Finding> {
        let after = self.after.module;
        DIRECTIONS.into_iter().find_map(|(direction, accesses, made)| {
            let [old, new]: [&Traffic; 2] = runs.map(|run| run.traffic(direction));
            let (buffer, step) = (old.sharing.iter().zip(&new.sharing).enumerate())
                .filter(|(_, (was, _))| was.is_coherent && was.private.is_none())
                .find_map(|(buffer, (_, is))| Some((buffer, is.private?)))?;
            let is_per_access = after.entry.flags.contains(EntryFlags::VULKAN_MEMORY_MODEL)
                || after.resources.values().any(|resource| resource.coherence == Coherence::PerAccess);
            let name = &self.before.inputs.buffers[buffer].name;
            let message = format!("{name} was globally coherent, and one of its {accesses} is not made {made}");
            is_per_access.then(|| self.at_step(Finding::new(Kind::Contract, message), step))
        })
    }
}
