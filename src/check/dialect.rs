//! What a campaign's programs may use, beyond what their subject says, and what they keep away from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wavecheck_smith::{Profile, Program};
use wavecheck_spirv::Spellings;

use crate::against::{OWN, Parts, Purpose, Subject};
use crate::finding::{Known, uses};
use crate::input::{last_tool, parse_options};
use crate::sys::Result;

/// How many of 256 seeds take no notice of known bugs, so that a new bug beside a known one is still met.
const UNSTEERED_IN_256: u8 = 48;
/// How many other programs a seed tries in place of one that would meet a known bug. More would favour small programs.
const REDRAWS: u64 = 3;
/// What so large a share of programs uses is too common to be kept away from.
const COMMON_SHARE: f64 = 0.25;
/// The programs on which that share is measured.
const SAMPLE: u64 = 40;

/// Changes to what generated programs use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    /// Features and spellings to use although the subject is not thought to have them.
    pub with: Vec<String>,
    /// Those to leave out.
    pub without: Vec<String>,
    /// For each known bug, what a program uses that meets it.
    avoided_uses: Vec<BTreeSet<String>>,
    /// The spellings that known bugs need.
    avoided_spellings: BTreeSet<String>,
    /// The passes with known bugs.
    avoided_passes: BTreeSet<String>,
}

impl Dialect {
    /// The subject's own, with these features added and left out.
    pub fn new(with: Vec<String>, without: Vec<String>) -> Self {
        Self { with, without, ..Self::default() }
    }

    pub(crate) fn apply(&self, profile: Profile) -> Result<Profile> {
        let with = Parts::named(&self.with)?.features;
        let widened = Profile { features: profile.features | with, rare: profile.rare - with };
        Ok(widened.without(Parts::named(&self.without)?.features))
    }

    /// The spellings that its SPIR-V may be written in.
    pub(crate) fn allowed_spellings(&self, subject: &dyn Subject) -> Result<Spellings> {
        let with = Some(Parts::named(&self.with)?.spellings).filter(|_| subject.takes_spirv() && subject.takes_ir());
        Ok(Spellings::from_iter(with.into_iter().chain([subject.spellings()]))
            .without(Parts::named(&self.without)?.spellings))
    }

    /// What its programs must not use.
    pub(super) fn barred_uses(&self, subject: &dyn Subject) -> Result<BTreeSet<String>> {
        Ok(&(&subject.barred_uses() - &Parts::named(&self.with)?.uses) | &Parts::named(&self.without)?.uses)
    }

    /// The spellings of a seed.
    pub(crate) fn spellings(&self, seed: u64, subject: &dyn Subject) -> Result<Spellings> {
        let mut allowed = self.allowed_spellings(subject)?;
        if allowed.is_empty() {
            return Ok(allowed);
        }
        if Self::steers(seed) {
            allowed =
                allowed.without(self.avoided_spellings.iter().filter_map(|name| Spellings::named(name)).collect());
        }
        Ok(Spellings::drawn(&Purpose::Spellings.bytes(seed)).without(Spellings::all().without(allowed)))
    }

    /// Makes most seeds keep away from the known bugs of an outside tool.
    pub(crate) fn steer(&mut self, known: &Known, subject: &dyn Subject, args: &[String]) -> Result<()> {
        let mut causes = Vec::from_iter(known.of_subject(last_tool(subject.name())).filter(|_| subject.name() != OWN));
        let is_for_spirv = subject.name() == "dxc" && parse_options(args)?.spirv;
        causes.retain(|cause| cause.uses().contains(uses::SPIRV) == is_for_spirv);
        self.avoided_passes = causes.iter().map(|cause| cause.pass().to_owned()).collect();
        let needed = causes.iter().flat_map(|cause| cause.uses()).filter_map(|name| name.strip_prefix(uses::SPELLING));
        self.avoided_spellings = needed.map(Into::into).collect();
        let mut sets = Vec::from_iter(
            causes.iter().map(|cause| cause.uses() - &[uses::SPIRV.into()].into()).filter(|set| !set.is_empty()),
        );
        if !sets.is_empty() {
            let profile = self.apply(subject.profile())?;
            let sample = Vec::from_iter((0..SAMPLE).map(|seed| uses::of(&Program::from_seed(seed, &profile).source)));
            let share = |set: &BTreeSet<String>| {
                sample.iter().filter(|used| set.is_subset(used)).count() as f64 / SAMPLE as f64
            };
            sets.retain(|set| share(set) < COMMON_SHARE);
        }
        self.avoided_uses = sets;
        Ok(())
    }

    fn steers(seed: u64) -> bool {
        Purpose::Steering.bytes(seed)[0] >= UNSTEERED_IN_256
    }

    /// The HLSL of a seed.
    pub(super) fn program(&self, seed: u64, profile: &Profile) -> Program {
        let mut program = Program::from_seed(seed, profile);
        if self.avoided_uses.is_empty() || !Self::steers(seed) {
            return program;
        }
        for redraw in 1..=REDRAWS {
            if !uses::has_one_of(&program.source, &self.avoided_uses) {
                break;
            }
            // Far above the seeds that a campaign reaches.
            program = Program::from_seed(seed ^ redraw << 56, profile);
        }
        program
    }

    /// Takes the passes with known bugs out of a list that was drawn for a seed.
    pub(super) fn switch_off(&self, passes: &mut Vec<String>, seed: u64) {
        if !self.avoided_passes.is_empty() && Self::steers(seed) {
            // A tool may print `loop-unroll` for `loop-unroll-partial=2`.
            passes.retain(|pass| !self.avoided_passes.iter().any(|avoided| pass.starts_with(avoided)));
        }
    }
}
