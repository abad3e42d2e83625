//! Tries the groups in another order, where they pass values to each other.
//!
//! The model runs one group after another. No legal rewrite changes what a group does when it runs alone, so the two
//! sides must agree in any order that both are given. An order in which `before` waits for ever proves something too:
//! `after` has to wait there as well, or give the results that it would have waited for.

use wavecheck_interp::engine::{Ending, Run};
use wavecheck_ir::Stage;

use crate::compare::Comparison;
use crate::{Judgement, Reason};

impl Comparison<'_> {
    /// `runs` agree, with the groups in their own order.
    pub fn judge_reversed(&self, runs: [&Run; 2], judgement: &mut Judgement) {
        let is_worth_it = runs.iter().any(|run| run.groups_met) && self.before.module.entry.stage == Stage::Compute;
        if self.case.reversed || !is_worth_it {
            return;
        }
        let case = self.case.reversed();
        let reversed = Comparison { case: &case, may_round_again: false, ..*self };
        let settings = reversed.settings_after(runs[0]);
        let [before, after] = [self.before, self.after].map(|side| side.program.run(side.inputs, &settings));
        let mut found = Judgement::default();
        let how = match (&before.ending, Reason::against(&before), Reason::against(&after)) {
            (_, None, _) => {
                let _ = reversed.judge(&before, &after, &mut found);
                ""
            }
            (Ending::OutOfFuel, _, None) => {
                let _ = reversed.judge(runs[0], &after, &mut found);
                ", for which it used to wait"
            }
            _ => "",
        };
        judgement.effort += before.effort + after.effort;
        for mut finding in found.findings {
            finding.message += &format!(" when a group runs before those ahead of it{how}");
            judgement.add(finding);
        }
    }
}
