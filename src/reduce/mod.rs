//! Shrinks a finding: its program, its passes, its wave size and its inputs.

mod inputs;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use wavecheck_ir::{Language, Style};
use wavecheck_oracle::WAVE_SIZES;

use crate::check::Checker;
use crate::finding::{Finding, Outcome, Saved, agree};
use crate::input::Case;
use crate::sys::{Error, Result, guard};

/// While a hang is reduced, a pass that takes this long has hung. On such programs, others take under a thousandth.
const SHORT_TIME_LIMIT: Duration = Duration::from_millis(200);
/// The same for a run of an outside tool, which takes about a tenth of it.
const SHORT_TOOL_LIMIT: Duration = Duration::from_millis(600);

/// How long a reduction may go on. When that is over, its result is the smallest case so far.
#[derive(Clone, Debug)]
pub struct Budget {
    /// The most that it may take.
    pub time: Duration,
    /// Ends it at once when set.
    pub interrupt: Arc<AtomicBool>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { time: Duration::from_secs(30), interrupt: Arc::default() }
    }
}

impl Budget {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }
}

/// A smaller case with a finding in the same pass and of the same kind, and with no new undefined behaviour.
pub fn reduce(saved: &Saved, checker: &mut Checker, budget: &Budget) -> Result<Saved> {
    // An interruption ends the check under way too.
    shrink(saved, checker, budget).or_else(|error| if budget.is_interrupted() { Ok(saved.clone()) } else { Err(error) })
}

fn shrink(saved: &Saved, checker: &mut Checker, budget: &Budget) -> Result<Saved> {
    let has_hung = saved.finding.has_hung();
    if has_hung && saved.setup.against.is_some() {
        return reduce_hanging_tool(saved, checker, budget);
    }
    let usual_limit = checker.time_limit;
    if has_hung {
        checker.time_limit = SHORT_TIME_LIMIT;
    }
    let reduced = Reducer::start(saved, checker, budget).map(Reducer::finish);
    checker.time_limit = usual_limit;
    Saved::of(&reduced?, checker).ok_or_else(gone)
}

/// On a busy machine a sound run can outlast the short limit, so the result has to hang for the whole one too.
fn reduce_hanging_tool(saved: &Saved, checker: &mut Checker, budget: &Budget) -> Result<Saved> {
    let mut hasty = checker.with_tool_limit(SHORT_TOOL_LIMIT)?;
    let reduced = Reducer::start(saved, &mut hasty, budget)?.finish().witness.ok_or_else(gone)?;
    let mut outcome = checker.check(&Case { suspects: Vec::new(), ..reduced })?;
    let still_hangs = shows(&mut outcome, &saved.finding);
    Ok(Saved::of(&outcome, checker).filter(|_| still_hangs).unwrap_or_else(|| saved.clone()))
}

fn gone() -> Error {
    Error::new("the finding does not show any more, so there is nothing to reduce")
}

fn undefined_warnings(outcome: &Outcome) -> usize {
    outcome.warnings.iter().filter(|warning| warning.undefined).count()
}

/// Moves the finding that is the same bug as `wanted` to the front, if there is one.
fn shows(outcome: &mut Outcome, wanted: &Finding) -> bool {
    let same = |found: &Finding| {
        (&found.pass, found.kind) == (&wanted.pass, wanted.kind) && agree(&found.details(), &wanted.details())
    };
    outcome.findings.iter().position(same).map(|at| outcome.findings.swap(0, at)).is_some()
}

struct Reducer<'a> {
    checker: &'a mut Checker,
    budget: &'a Budget,
    start: Instant,
    wanted: &'a Finding,
    case: Case,
    outcome: Outcome,
    accepted: usize,
}

impl<'a> Reducer<'a> {
    fn start(saved: &'a Saved, checker: &'a mut Checker, budget: &'a Budget) -> Result<Self> {
        let (start, mut outcome) = (Instant::now(), checker.check(&saved.case)?);
        if !shows(&mut outcome, &saved.finding) {
            return Err(gone());
        }
        Ok(Self { checker, budget, start, wanted: &saved.finding, case: saved.case.clone(), outcome, accepted: 0 })
    }

    fn finish(mut self) -> Outcome {
        // Many candidates never end, and each of those burns all the fuel that it is given.
        [16, 20, 24].into_iter().any(|power| self.attempt(|case| case.inputs.fuel = Some(1 << power)));
        self.shrink_wave_size();
        // An outside tool's passes cost far more than the shader's runs, so a short list speeds up all that follows.
        if self.checker.setup().against.is_some() {
            self.shrink_passes();
            self.shrink_spellings();
        }
        self.shrink_program();
        let before = self.accepted;
        self.shrink_spellings();
        self.shrink_wave_size();
        self.shrink_passes();
        // With fewer passes before the guilty one, or fewer lanes, more of the program may go.
        if self.accepted > before {
            self.shrink_program();
            self.shrink_passes();
        }
        // Tidy inputs are cheap, so they get time even when the program has used it all.
        self.start = self.start.max(Instant::now().checked_sub(self.budget.time * 3 / 4).unwrap_or(self.start));
        inputs::shrink(&mut self);
        // An outside tool's source lines and commands were left out meanwhile.
        let is_bare = self.checker.setup().against.is_some() && self.accepted > 0;
        let whole = is_bare.then(|| self.checker.check(&Case { suspects: Vec::new(), ..self.case }).ok()).flatten();
        whole.and_then(|mut whole| shows(&mut whole, self.wanted).then_some(whole)).unwrap_or(self.outcome)
    }

    fn is_out_of_time(&self) -> bool {
        self.start.elapsed() >= self.budget.time || self.budget.is_interrupted()
    }

    /// Makes an edit to the case, and keeps it if the finding stays.
    fn attempt(&mut self, edit: impl FnOnce(&mut Case)) -> bool {
        if self.is_out_of_time() {
            return false;
        }
        let mut case = self.case.clone();
        let Finding { pass, rules, .. } = &self.outcome.findings[0];
        case.suspects = if self.checker.setup().against.is_some() { vec![pass.clone()] } else { rules.clone() };
        edit(&mut case);
        let Ok(mut outcome) = self.checker.check(&case) else { return false };
        let keep =
            shows(&mut outcome, self.wanted) && undefined_warnings(&outcome) <= undefined_warnings(&self.outcome);
        if keep {
            (self.case, self.outcome, self.accepted) = (case, outcome, self.accepted + 1);
        }
        keep
    }

    fn shrink_wave_size(&mut self) {
        let [current] = self.case.inputs.wave_sizes[..] else { return };
        let smaller: BTreeSet<u32> = WAVE_SIZES.into_iter().filter(|&size| size < current).collect();
        smaller.into_iter().any(|size| self.attempt(|case| case.inputs.wave_sizes = vec![size]));
    }

    fn shrink_passes(&mut self) {
        let count = self.case.passes.as_ref().map_or(0, Vec::len);
        for length in halvings(count) {
            let mut end = self.case.passes.as_ref().map_or(0, Vec::len);
            while end > 0 {
                let start = end.saturating_sub(length);
                self.attempt(|case| case.passes.iter_mut().for_each(|passes| drop(passes.drain(start..end))));
                end = start;
            }
        }
    }

    fn shrink_spellings(&mut self) {
        let all = Vec::from_iter(self.case.shader.spellings().unwrap_or_default().each());
        for group in [all.len().max(1)].into_iter().chain(halvings(all.len())).flat_map(|length| all.chunks(length)) {
            let current = self.case.shader.spellings().unwrap_or_default();
            let fewer = current.without(group.iter().copied().collect());
            if fewer != current {
                self.attempt(|case| case.shader.set_spellings(fewer));
            }
        }
    }

    fn shrink_program(&mut self) {
        // In a pair, the two sides would have to shrink in step.
        if self.case.after.is_some() {
            return;
        }
        let (shader, deadline) = (self.case.shader.clone(), self.start + self.budget.time);
        let mut keeps = |text: &str| self.attempt(|case| case.shader = shader.with_text(text));
        // Should the reducer itself fail, the last case that it kept stands.
        let _ = guard::catch(|| match (shader.language(), shader.text()) {
            (Language::Hlsl, Some(text)) => drop(wavecheck_smith::reduce_hlsl(text, deadline, &mut keeps)),
            _ => {
                let Some(module) = shader.load().ok().filter(|module| keeps(&module.display(Style::Bare).to_string()))
                else {
                    return;
                };
                drop(wavecheck_smith::reduce_ir(&module, deadline, &mut |module| {
                    keeps(&module.display(Style::Bare).to_string())
                }));
            }
        });
    }
}

/// Half of `count`, then a quarter, and so on down to 1.
fn halvings(count: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(count.div_ceil(2)).filter(|&half| half > 0), |&length| {
        (length > 1).then(|| length.div_ceil(2))
    })
}
