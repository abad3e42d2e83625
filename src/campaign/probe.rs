//! Learns what a subject refuses, from a few programs: features of the generator, spellings, intrinsics or ops.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::Campaign;
use crate::against::{Parts, Subject};
use crate::check::{Checkers, Programs, Recipe};
use crate::finding::{Outcome, gist};
use crate::input::Verdict;
use crate::sys::{Result, parallel};

/// The probe's seeds are the same for every shard, and apart from those that campaigns reach.
const FIRST_SEED: u64 = 1 << 48;
const ROUND: u64 = 16;
/// It takes at most a quarter as many programs as the campaign has, within these bounds.
const ROUNDS: (u64, u64) = (10, 32);
/// It has learned enough when so many programs without the parts that it left out have had at most one refusal.
const ENOUGH: usize = 32;
/// How much likelier the refusals must be if a part causes them: a logarithm, high enough for a few hundred parts.
const EVIDENCE: f64 = 7.0;
/// A part stays if fewer of its programs are refused.
const TOLERATED_SHARE: f64 = 0.25;

struct Sample {
    parts: BTreeSet<String>,
    is_ir: bool,
    /// The gist of why it was refused.
    refusal: Option<String>,
}

/// The parts to leave out, besides those that the campaign leaves out already.
pub(super) fn refused(campaign: &Campaign, subject: &dyn Subject, checkers: &Checkers) -> Result<Vec<String>> {
    let mut settled = BTreeSet::from_iter(Parts::named(&campaign.recipe.dialect.with)?.names());
    let (mut samples, mut refused) = (Vec::new(), Vec::new());
    for round in 0..((campaign.seeds.end - campaign.seeds.start) / (4 * ROUND)).clamp(ROUNDS.0, ROUNDS.1) {
        let mut recipe = Recipe { corpus: Vec::new(), ..campaign.recipe.clone() };
        recipe.dialect.without.extend_from_slice(&refused);
        let programs = Programs::new(&recipe)?;
        let new_worker = || {
            let (mut checkers, recipe) = (checkers.fork(), &recipe);
            move |seed| (seed, checkers.get(&campaign.setup).and_then(|checker| checker.check_seed(recipe, seed)))
        };
        let seeds = (0..ROUND).map(|at| FIRST_SEED + round * ROUND + at);
        let failure = parallel::in_order(seeds, campaign.jobs, new_worker, |(seed, result)| {
            match (result, programs.parts(seed, subject)) {
                (Err(error), _) if !error.is_about_input() => ControlFlow::Break(error),
                (_, Err(error)) => ControlFlow::Break(error),
                (result, Ok((parts, is_ir))) => {
                    samples.push(Sample { parts: parts.names().collect(), is_ir, refusal: refusal(&result) });
                    ControlFlow::Continue(())
                }
            }
        });
        failure.map_or(Ok(()), Err)?;
        while let Some(part) = culprit(&samples, &settled) {
            samples.retain(|sample| !sample.parts.contains(&part));
            settled.insert(part.clone());
            refused.push(part);
        }
        let refusals = samples.iter().filter(|sample| sample.refusal.is_some()).count();
        let has_learned = samples.len() >= ENOUGH && (refusals * ENOUGH <= samples.len() || refusals == samples.len());
        if has_learned || campaign.budget.is_interrupted() {
            break;
        }
    }
    Ok(refused)
}

fn refusal(result: &Result<Outcome>) -> Option<String> {
    match result {
        Ok(outcome) if outcome.verdict != Verdict::Inconclusive || outcome.inputs > 0 => None,
        Ok(outcome) => Some(gist(outcome.reasons.first().map_or("", String::as_str))),
        Err(error) => Some(gist(&error.to_string())),
    }
}

/// The part that best explains the refusals for one reason, if chance does not. Other reasons would only blur that.
fn culprit(samples: &[Sample], kept: &BTreeSet<String>) -> Option<String> {
    let suspects = samples.iter().filter_map(|sample| Some((sample.refusal.as_ref()?, sample.parts.difference(kept))));
    let suspects: BTreeSet<_> = suspects.flat_map(|(reason, parts)| parts.map(move |part| (reason, part))).collect();
    let evidence = |(reason, part): (&String, &String)| {
        let [mut with, mut without] = [Count::default(); 2];
        // Only IR has ops, so among all programs any common op would seem to explain what IR alone is refused for.
        let has_it = [false, true].map(|is_ir| samples.iter().any(|it| it.is_ir == is_ir && it.parts.contains(part)));
        let counts =
            |it: &&Sample| has_it[usize::from(it.is_ir)] && it.refusal.as_ref().is_none_or(|own| own == reason);
        for sample in samples.iter().filter(counts) {
            let count = if sample.parts.contains(part) { &mut with } else { &mut without };
            *count = count.and(Count { refused: sample.refusal.iter().count() as f64, all: 1.0 });
        }
        let is_worse = with.share() >= TOLERATED_SHARE && with.share() > without.share();
        let gain = with.likelihood() + without.likelihood() - with.and(without).likelihood();
        (is_worse && gain >= EVIDENCE).then(|| (part.clone(), gain))
    };
    suspects.into_iter().filter_map(evidence).min_by(|a, b| b.1.total_cmp(&a.1)).map(|(part, _)| part)
}

#[derive(Clone, Copy, Default)]
struct Count {
    refused: f64,
    all: f64,
}

impl Count {
    fn and(self, other: Self) -> Self {
        Self { refused: self.refused + other.refused, all: self.all + other.all }
    }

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
    use wavecheck_smith::{Features, Profile, Program};

    use super::*;

    fn samples(is_refused: impl Fn(u64, Features) -> bool) -> Vec<Sample> {
        let sample = |seed| {
            let features = Program::features_of_seed(seed, &Profile::OURS);
            Sample {
                parts: features.names().collect(),
                is_ir: false,
                refusal: is_refused(seed, features).then(String::new),
            }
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

    #[test]
    fn a_rare_refusal_is_learned_among_many_of_another_kind() {
        let mut all = samples(|seed, _| seed % 2 == 0);
        for sample in all.iter_mut().skip(1).step_by(32) {
            sample.parts.insert("use-msad4".into());
            sample.refusal = Some("no such intrinsic".into());
        }
        assert_eq!(culprit(&all, &[].into()), Some("use-msad4".into()));
    }
}
