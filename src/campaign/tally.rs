//! A campaign's counts. They take the same room however long it runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::{Outcome, gist};
use crate::input::Verdict;
use crate::sys::Result;

/// A program is conclusive when at least this share of its output was compared.
const CONCLUSIVE_SHARE: f64 = 0.9;
/// Distinct reasons kept. Later ones are counted together.
const REASON_LIMIT: usize = 100;
/// Programs with more instructions count as having this many.
const LARGEST_SIZE: usize = 10_000;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PassCount {
    /// Programs that the pass was given.
    pub given: u64,
    /// Those that it changed.
    pub changed: u64,
}

impl PassCount {
    pub fn share(self) -> f64 {
        self.changed as f64 / self.given.max(1) as f64
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reason {
    pub programs: u64,
    /// The first such program, and what was said of it in full.
    pub seed: u64,
    pub example: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub programs: u64,
    pub conclusive: u64,
    pub seconds: f64,
    pub passes: BTreeMap<String, PassCount>,
    /// Why programs were inconclusive.
    pub reasons: BTreeMap<String, Reason>,
    /// How many programs had each number of instructions.
    sizes: BTreeMap<usize, u64>,
}

impl Tally {
    pub fn add(&mut self, seed: u64, result: &Result<Outcome>) {
        self.programs += 1;
        let outcome = match result {
            Ok(outcome) => outcome,
            Err(error) => return self.add_reason(seed, &error.to_string()),
        };
        // A tool's crash is a finding before the program has been measured.
        if outcome.instructions > 0 {
            *self.sizes.entry(outcome.instructions.min(LARGEST_SIZE)).or_default() += 1;
        }
        let mut changed = BTreeMap::<&str, bool>::new();
        outcome.steps.iter().for_each(|step| *changed.entry(&step.pass).or_default() |= step.changed);
        for (pass, changed) in changed {
            self.add_pass(pass, PassCount { given: 1, changed: changed.into() });
        }
        match outcome.verdict {
            Verdict::Differs => self.conclusive += 1,
            Verdict::Equivalent if outcome.compared >= CONCLUSIVE_SHARE => self.conclusive += 1,
            _ => self.add_reason(seed, outcome.reasons.first().map_or("too little was compared", String::as_str)),
        }
    }

    fn add_pass(&mut self, pass: &str, more: PassCount) {
        let count = self.passes.entry(pass.into()).or_default();
        *count = PassCount { given: count.given + more.given, changed: count.changed + more.changed };
    }

    fn add_reason(&mut self, seed: u64, reason: &str) {
        let key = Some(gist(reason)).filter(|key| self.reasons.len() < REASON_LIMIT || self.reasons.contains_key(key));
        let example = key.as_ref().and(reason.lines().next()).unwrap_or("other reasons").into();
        self.reasons.entry(key.unwrap_or_default()).or_insert(Reason { programs: 0, seed, example }).programs += 1;
    }

    /// Adds another campaign's counts.
    pub fn merge(&mut self, other: &Self) {
        self.programs += other.programs;
        self.conclusive += other.conclusive;
        self.seconds += other.seconds;
        other.passes.iter().for_each(|(pass, count)| self.add_pass(pass, *count));
        other.sizes.iter().for_each(|(size, programs)| *self.sizes.entry(*size).or_default() += programs);
        for (key, reason) in &other.reasons {
            self.reasons.entry(key.clone()).or_insert(Reason { programs: 0, ..reason.clone() }).programs +=
                reason.programs;
        }
    }

    /// The counts of the passes, unless all always fired, as with a tool that is judged as a whole.
    pub fn compared_passes(&self) -> impl Iterator<Item = (&String, &PassCount)> {
        let is_telling = self.passes.values().any(|count| count.changed < count.given);
        self.passes.iter().filter(move |_| is_telling)
    }

    pub fn is_mostly_inconclusive(&self) -> bool {
        2 * self.conclusive < self.programs
    }

    pub fn conclusive_share(&self) -> f64 {
        self.conclusive as f64 / self.programs.max(1) as f64
    }

    pub fn median_instructions(&self) -> usize {
        let mut below = self.sizes.values().sum::<u64>().div_ceil(2);
        let reaches_middle = |&(_, programs): &(&usize, &u64)| {
            below = below.saturating_sub(*programs);
            below == 0
        };
        self.sizes.iter().find(reaches_middle).map_or(0, |(size, _)| *size)
    }

    /// The reasons, commonest first.
    pub fn ranked_reasons(&self) -> Vec<&Reason> {
        let mut reasons: Vec<_> = self.reasons.values().collect();
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.programs));
        reasons
    }
}
