//! What the search still wants of one side: for each op, the classes of operand that no input has given it.

use rustc_hash::FxHashSet;
use wavecheck_interp::engine::{Facts, Operation, Probe, Program, Role, Sources, StepIndex, Threads};

use super::classes::{Purpose, classes, is_open};

/// How well a goal has been met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Open,
    /// By this thread of this input, on whose outputs a wrong result could pass unnoticed.
    Blurred {
        input: usize,
        thread: u32,
    },
    Met,
}

pub(super) struct Goal {
    /// An index into [`Facts::operations`].
    pub operation: usize,
    pub probe: Probe,
    pub purpose: Purpose,
    /// It is in code that the other side lacks, or leads to some.
    pub is_changed: bool,
    pub progress: Progress,
    pub tries: u32,
}

/// For each purpose: how long a goal waits for its turn, and how many tries it gets.
const SCHEDULE: [(Purpose, u32, u32); 6] = [
    (Purpose::Arm, 1, 8),
    (Purpose::Choice, 4, 3),
    (Purpose::Edge, 6, 2),
    (Purpose::Length, 8, 2),
    (Purpose::Tie, 10, 2),
    (Purpose::Special, 16, 1),
];

impl Goal {
    /// The lower, the sooner. `None` once it is met or given up.
    pub fn turn(&self) -> Option<u32> {
        let (_, wait, tries) = SCHEDULE[self.purpose as usize];
        let is_blurred = matches!(self.progress, Progress::Blurred { .. });
        let turn = wait * (self.tries + 1) * if self.is_changed { 1 } else { 3 } * if is_blurred { 3 } else { 1 };
        let tries = if is_blurred { tries.min(3) } else { tries } + u32::from(self.is_changed);
        (self.progress != Progress::Met && self.tries < tries).then_some(turn)
    }
}

/// The goals of one side, in the order of their steps.
#[derive(Default)]
pub(super) struct Goals {
    pub all: Vec<Goal>,
    /// The steps whose values the other side does not compute, in order.
    pub changed: Vec<StepIndex>,
    pub changed_segments: Vec<u32>,
}

impl Goals {
    /// `other` is the other side, if it is known. `wanted` picks among the goals.
    pub fn new(
        program: &Program,
        facts: &Facts,
        other: Option<&Facts>,
        wanted: impl Fn(&Goal, &Operation) -> bool,
    ) -> Self {
        let theirs: Option<FxHashSet<u64>> = other.map(|other| other.fingerprints.iter().map(|at| at.1).collect());
        let is_new = |fingerprint: u64| theirs.as_ref().is_some_and(|theirs| !theirs.contains(&fingerprint));
        let changed: Vec<StepIndex> = facts.fingerprints.iter().filter(|at| is_new(at.1)).map(|at| at.0).collect();
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for (index, operation) in facts.operations.iter().enumerate() {
            let is_control = matches!(operation.role, Role::Branch | Role::Switch | Role::Repeat);
            let is_given = operation.operands.iter().any(|operand| operand.sources.intersects(Sources::APPLICATION));
            let is_wanted = is_control || is_given && seen.insert((operation.segment, operation.fingerprint));
            if !is_wanted {
                continue;
            }
            let first_inside = changed.get(changed.partition_point(|&step| step < operation.body.start));
            let is_changed =
                is_new(operation.fingerprint) || first_inside.is_some_and(|step| operation.body.contains(step));
            for (purpose, test) in classes(operation).into_iter().filter(|class| is_open(&class.1, operation)) {
                let probe = Probe { step: operation.step, test };
                let goal = Goal { operation: index, probe, purpose, is_changed, progress: Progress::Open, tries: 0 };
                all.extend(wanted(&goal, operation).then_some(goal));
            }
        }
        let mut changed_segments: Vec<u32> =
            changed.iter().filter_map(|&step| Some(program.copy_at(step)?.segment)).collect();
        changed_segments.dedup();
        Self { all, changed, changed_segments }
    }

    pub fn retry_changed(&mut self) {
        self.all.iter_mut().filter(|goal| goal.is_changed).for_each(|goal| goal.tries = goal.tries.min(1));
    }

    /// The goals that a run should look out for, and their probes.
    pub fn watched(&self) -> (Vec<usize>, Vec<Probe>) {
        let is_watched =
            |goal: &Goal| goal.progress != Progress::Met && (goal.purpose == Purpose::Arm || goal.turn().is_some());
        self.all
            .iter()
            .enumerate()
            .filter(|(_, goal)| is_watched(goal))
            .map(|(index, goal)| (index, goal.probe))
            .unzip()
    }

    /// Takes in the threads of one input that passed the watched goals. Gives how many goals that advanced.
    pub fn advance(
        &mut self,
        watched: &[usize],
        passed: &[Threads],
        input: usize,
        is_sharp: impl Fn(u32) -> bool,
    ) -> usize {
        let mut advanced = 0;
        for (&index, threads) in watched.iter().zip(passed) {
            let (goal, Some(thread)) = (&mut self.all[index], threads.iter().next()) else { continue };
            let is_met = threads.iter().any(&is_sharp);
            if is_met || goal.progress == Progress::Open {
                goal.progress = if is_met { Progress::Met } else { Progress::Blurred { input, thread } };
                (goal.tries, advanced) = (0, advanced + 1);
            }
        }
        advanced
    }
}
