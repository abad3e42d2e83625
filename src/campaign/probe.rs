//! Learns which of the generator's features and of the spellings a subject refuses, from a few programs.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use wavecheck_smith::Program;

use super::Campaign;
use crate::against::Parts;
use crate::check::{Checker, Checkers, Generator, Recipe};
use crate::finding::Outcome;
use crate::input::Verdict;
use crate::sys::{Result, parallel};

/// The probe's seeds are the same for every shard, and apart from those that campaigns reach.
const FIRST_SEED: u64 = 1 << 48;
const ROUND: usize = 16;
const MOST_ROUNDS: usize = 24;
/// It has learned enough when so many programs without the features that it left out have had at most one refusal.
const ENOUGH: usize = 32;
/// How much likelier the refusals must be if a feature causes them: a logarithm, high enough for 150 features and spellings.
const EVIDENCE: f64 = 6.0;
/// A feature stays if fewer of its programs are refused.
const TOLERATED_SHARE: f64 = 0.25;

struct Sample {
    /// The names of its features and spellings.
    parts: BTreeSet<String>,
    is_refused: bool,
}

/// The features to leave out, besides those that the campaign leaves out already.
pub(super) fn refused(campaign: &Campaign, own: &Checker, checkers: &Checkers) -> Result<Vec<String>> {
    let recipe = &campaign.recipe;
    let wanted = BTreeSet::from_iter(Parts::named(&recipe.dialect.with)?.names());
    let (mut samples, mut refused) = (Vec::new(), Vec::new());
    for round in 0..MOST_ROUNDS {
        let mut recipe = Recipe { generator: Generator::Hlsl, corpus: Vec::new(), ..recipe.clone() };
        recipe.dialect.without.extend_from_slice(&refused);
        let profile = recipe.profile(own.subject())?;
        let new_worker = || {
            let (mut checkers, recipe) = (checkers.fork(), &recipe);
            move |seed| (seed, checkers.get(&campaign.setup).and_then(|checker| checker.check_seed(recipe, seed)))
        };
        let seeds = (0..ROUND).map(|at| FIRST_SEED + (round * ROUND + at) as u64);
        let failure = parallel::in_order(seeds, campaign.jobs, new_worker, |(seed, result)| match result {
            Err(error) if !error.is_about_input() => ControlFlow::Break(error),
            result => {
                let spellings = recipe.dialect.spellings(seed, own.subject()).unwrap_or_default();
                let parts = Parts { features: Program::features_of_seed(seed, &profile), spellings }.names().collect();
                samples.push(Sample { parts, is_refused: result.as_ref().map_or(true, was_never_run) });
                ControlFlow::Continue(())
            }
        });
        failure.map_or(Ok(()), Err)?;
        while let Some(part) = culprit(&samples, &wanted) {
            samples.retain(|sample| !sample.parts.contains(&part));
            refused.push(part);
        }
        let refusals = samples.iter().filter(|sample| sample.is_refused).count();
        let has_learned = samples.len() >= ENOUGH && (refusals <= 1 || refusals == samples.len());
        if has_learned || campaign.budget.is_interrupted() {
            break;
        }
    }
    Ok(refused)
}

fn was_never_run(outcome: &Outcome) -> bool {
    outcome.verdict == Verdict::Inconclusive && outcome.inputs == 0
}

/// The feature that best explains the refusals, if chance does not.
fn culprit(samples: &[Sample], kept: &BTreeSet<String>) -> Option<String> {
    let count = |keep: &dyn Fn(&Sample) -> bool| {
        let kept = || samples.iter().filter(|sample| keep(sample));
        Count { refused: kept().filter(|sample| sample.is_refused).count() as f64, all: kept().count() as f64 }
    };
    let evidence = |feature: &String| {
        let with = count(&|sample| sample.parts.contains(feature));
        let without = count(&|sample| !sample.parts.contains(feature));
        let is_worse = with.share() >= TOLERATED_SHARE && with.share() > without.share();
        let gain = with.likelihood() + without.likelihood() - count(&|_| true).likelihood();
        (is_worse && gain >= EVIDENCE).then(|| (feature.clone(), gain))
    };
    let used: BTreeSet<String> = samples.iter().flat_map(|sample| sample.parts.clone()).collect();
    used.difference(kept).filter_map(evidence).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(feature, _)| feature)
}

struct Count {
    refused: f64,
    all: f64,
}

impl Count {
    fn share(&self) -> f64 {
        self.refused / self.all.max(1.0)
    }

    /// The logarithm of how likely these refusals are, if each program is refused with the same chance.
    fn likelihood(&self) -> f64 {
        let term = |count: f64| if count > 0.0 { count * (count / self.all).ln() } else { 0.0 };
        term(self.refused) + term(self.all - self.refused)
    }
}

#[cfg(test)]
mod tests {
    use wavecheck_smith::{Features, Profile};

    use super::*;

    fn samples(is_refused: impl Fn(u64, Features) -> bool) -> Vec<Sample> {
        let sample = |seed| {
            let features = Program::features_of_seed(seed, &Profile::OURS);
            Sample { parts: features.names().collect(), is_refused: is_refused(seed, features) }
        };
        (0..96).map(sample).collect()
    }

    #[test]
    fn a_feature_is_blamed_only_for_its_own_refusals() {
        let of_doubles = samples(|seed, features| features.contains(Features::DOUBLES) && seed % 4 > 0);
        assert_eq!(culprit(&of_doubles, &[].into()), Some("doubles".into()));
        assert_eq!(culprit(&of_doubles, &["doubles".into()].into()), None);
        assert_eq!(culprit(&samples(|seed, _| seed % 3 == 0), &[].into()), None);
        assert_eq!(culprit(&samples(|_, _| true), &[].into()), None);
    }
}
