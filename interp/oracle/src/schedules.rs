//! Tries other orders of the groups and waves that pass values to each other, and of the primitives along a ray.
//!
//! The model runs one group after another, and changes over only where one waits. No legal rewrite changes what a
//! group does between two such places, so the two sides must agree under any schedule that both are given.

use wavecheck_interp::engine::{Order, Run, Schedule};

use crate::compare::Comparison;
use crate::{Case, Judgement, Reason};

/// Which runs a schedule is worth trying on.
#[derive(Clone, Copy, PartialEq)]
enum When {
    OrderMatters,
    /// And there are more than two groups.
    ManyGroups,
    WavesMet,
}

const fn of_groups(order: Order) -> Schedule {
    Schedule { order, waves: None }
}

const fn of_waves(order: Order) -> Schedule {
    Schedule { order: Order::Forward, waves: Some(order) }
}

const SCHEDULES: [(When, Schedule, &str); 5] = [
    (When::OrderMatters, of_groups(Order::Reversed), "groups, and the hits along a ray, come last first"),
    (When::ManyGroups, of_groups(Order::Shuffled { seed: 0 }), "groups run in a shuffled order"),
    (When::ManyGroups, of_groups(Order::Shuffled { seed: 1 }), "groups run in a shuffled order"),
    (When::WavesMet, of_waves(Order::Forward), "the waves of a group run one by one"),
    (When::WavesMet, of_waves(Order::Reversed), "the last wave of a group runs first"),
];

impl Comparison<'_> {
    /// `runs` agree under the usual schedule.
    pub fn judge_other_schedules(&self, runs: [&Run; 2], judgement: &mut Judgement) {
        let order_matters = runs.iter().any(|run| run.depends_on_order);
        let is_wanted = |when| match when {
            _ if self.case.schedule != Schedule::default() => false,
            When::OrderMatters => order_matters,
            When::ManyGroups => {
                let groups = self.case.pipeline.dispatch.groups.iter().map(|&count| u128::from(count));
                order_matters && groups.product::<u128>() > 2
            }
            When::WavesMet => runs.iter().any(|run| run.waves_met),
        };
        for (_, schedule, words) in SCHEDULES.into_iter().filter(|row| is_wanted(row.0)) {
            let case = Case { schedule, ..self.case.clone() };
            let other = Comparison { case: &case, may_round_again: false, ..*self };
            let before = self.before.program.run(self.before.inputs, &other.settings_after(runs[0]));
            judgement.effort += before.effort;
            if Reason::against(&before).is_some() {
                continue;
            }
            let after = self.after.program.run(self.after.inputs, &other.settings_after(&before));
            judgement.effort += after.effort;
            let mut found = Judgement::default();
            let _ = other.judge(&before, &after, &mut found);
            for mut finding in found.findings {
                finding.message += &format!(" when {words}");
                judgement.add(finding);
            }
        }
    }
}
