//! Our own passes as a subject, with any that a user of the library has added.

use std::time::{Duration, Instant};

use wavecheck_ir::{Module, VerifyError};
use wavecheck_oracle::{Plan, Rules};
use wavecheck_passes::{Context, Fault, Intent, Pass, PassError};
use wavecheck_smith::{Profile, Unstructured, pass_order};

use super::{ExtraPasses, Purpose, Subject, Trial};
use crate::finding::{Changes, Finding, Kind, Outcome};
use crate::input::{Case, Setup, Shader};
use crate::sys::{About, Error, Result, bail, guard};

/// The name of this subject.
pub(crate) const OWN: &str = "wavecheck";

/// How many of 256 programs of a campaign get the passes in a random order.
const SHUFFLED_IN_256: u8 = 150;

pub(crate) struct Passes {
    fault: Option<Fault>,
    max_id_bound: Option<u32>,
    extra: ExtraPasses,
}

/// What one run of a pass came to.
enum Made {
    Nothing,
    Sound(Module),
    Invalid(Module, VerifyError),
    Panic(String),
    Refusal(PassError),
}

struct Ran {
    pass: &'static dyn Pass,
    made: Made,
    rules_fired: Vec<&'static str>,
}

impl Made {
    fn module(&self) -> Option<&Module> {
        if let Self::Sound(module) = self { Some(module) } else { None }
    }
}

impl Passes {
    pub fn new(setup: &Setup, extra: ExtraPasses) -> Result<Self> {
        let unknown = |name| Error::new(format!("there is no fault `{name}`; `wavecheck faults` lists them"));
        let fault = setup.fault.as_ref().map(|name| Fault::find(name).ok_or_else(|| unknown(name))).transpose()?;
        Ok(Self { fault, max_id_bound: setup.max_id_bound, extra })
    }

    /// Every pass that can be named.
    pub fn all(extra: ExtraPasses) -> impl Iterator<Item = &'static dyn Pass> {
        wavecheck_passes::all().into_iter().chain(extra.iter().copied())
    }

    fn find(&self, name: &str) -> Result<&'static dyn Pass> {
        let found =
            self.extra.iter().copied().find(|pass| pass.name() == name).or_else(|| wavecheck_passes::find(name));
        found.ok_or_else(|| Error::new(format!("there is no pass `{name}`; `wavecheck passes` lists them")))
    }

    fn usual(&self, level: u8) -> Vec<&'static dyn Pass> {
        let mut list = wavecheck_passes::pipeline(level);
        // The last pass works out the shader flags, so it has to see what the others leave.
        let last = list.len().saturating_sub(1);
        list.splice(last..last, self.extra.iter().copied());
        list
    }

    /// The named passes with their prerequisites, or else those of the shader's `-O` level.
    fn list(&self, shader: &Shader, names: Option<&[String]>) -> Result<Vec<&'static dyn Pass>> {
        let list = match names {
            Some(names) => names.iter().map(|name| self.find(name)).collect::<Result<_>>().about(&shader.path)?,
            None => {
                let mut list = self.usual(shader.options()?.opt_level);
                // A fault in a pass that is not usually run would otherwise be switched on in vain.
                let host = self.fault.and_then(|fault| wavecheck_passes::find(fault.pass()));
                let absent = host.filter(|host| list.iter().all(|pass| pass.name() != host.name()));
                list.extend(absent);
                list
            }
        };
        Ok(wavecheck_passes::complete(&list))
    }

    fn context(&self, disabled_rule: Option<&'static str>) -> Context {
        Context { fault: self.fault, max_id_bound: self.max_id_bound, disabled_rule, ..Context::default() }
    }

    /// Runs the passes and checks none of them.
    pub fn optimise(&self, shader: &Shader, names: Option<&[String]>) -> Result<Module> {
        let (list, mut module) = (self.list(shader, names)?, shader.load()?);
        if let Err((pass, error)) = wavecheck_passes::run(&list, &mut module, &self.context(None)) {
            bail!("{}: {pass}: {error}", shader.path);
        }
        let invalid = |error| {
            Error::internal(format!("optimised {} to invalid IR ({error}); `check` names the pass", shader.path))
        };
        wavecheck_ir::verify(&module).map_err(invalid).map(|()| module)
    }

    /// Runs the passes until one leaves nothing for the next, or time is up.
    fn run_all(&self, list: Vec<&'static dyn Pass>, first: &Module, deadline: Option<Instant>) -> Vec<Ran> {
        let (mut module, mut all) = (first.clone(), Vec::<Ran>::new());
        // The passes that have run since the last change, and so would change nothing now.
        let mut idle = Vec::new();
        for pass in list {
            let (name, context) = (pass.name(), self.context(None));
            let last = all.iter().rev().find_map(|ran| ran.made.module()).unwrap_or(first);
            let made = match (!idle.contains(&name)).then(|| guard::blame(name, || pass.run(&mut module, &context))) {
                None => Made::Nothing,
                Some(Ok(Ok(false))) if is_unchanged(&module, last) => Made::Nothing,
                Some(Ok(Ok(_))) => match wavecheck_ir::verify(&module) {
                    Ok(()) => Made::Sound(module.clone()),
                    Err(error) => Made::Invalid(module.clone(), error),
                },
                Some(Ok(Err(error))) => Made::Refusal(error),
                Some(Err(panic)) => Made::Panic(panic),
            };
            let goes_on = matches!(made, Made::Nothing | Made::Sound(_));
            if made.module().is_some() {
                idle.clear()
            } else {
                idle.push(name)
            }
            all.push(Ran { pass, made, rules_fired: context.rules_fired.take() });
            if !goes_on || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                break;
            }
        }
        all
    }

    /// Those of the rules that fired without which `pass` breaks nothing. `trial` stands just before that pass.
    fn guilty_rules(&self, trial: &Trial, pass: &dyn Pass, fired: &[&'static str]) -> Vec<String> {
        let cures = |rule: &&&'static str| {
            let mut module = trial.current().clone();
            let ran = guard::blame(pass.name(), || pass.run(&mut module, &self.context(Some(rule))));
            matches!(ran, Ok(Ok(_))) && trial.accepts(module, rules(pass))
        };
        // Rules that fired earlier may only have prepared the ground.
        fired.iter().rev().filter(cures).map(|&rule| rule.into()).collect()
    }
}

impl Subject for Passes {
    fn name(&self) -> &str {
        OWN
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn profile(&self) -> Profile {
        Profile::OURS
    }

    fn takes_ir(&self) -> bool {
        true
    }

    fn accepts(&self, passes: &[String]) -> Result<()> {
        passes.iter().try_for_each(|name| self.find(name).map(drop))
    }

    fn vary(&self, case: &mut Case, seed: u64) {
        let bytes = Purpose::Passes.bytes(seed);
        // The list is always spelt out, so that it cannot depend on which fault is on.
        case.passes.get_or_insert_with(|| {
            let usual = self.usual(case.shader.options().map_or(3, |options| options.opt_level));
            // A pass that is not usually run gets its only exercise in random orders, so it is drawn more often.
            let is_unusual = |pass: &&dyn Pass| usual.iter().all(|other| other.name() != pass.name());
            let all: Vec<_> = Self::all(self.extra).chain(Self::all(self.extra).filter(is_unusual)).collect();
            let list = if bytes[0] < SHUFFLED_IN_256 {
                pass_order(&mut Unstructured::new(&bytes[1..]), &usual, &all)
            } else {
                usual
            };
            list.iter().map(|pass| pass.name().into()).collect()
        });
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let (list, first) = (self.list(&case.shader, case.passes.as_deref())?, case.shader.load()?);
        // They all run before any is judged, so that what they leave has a say in the inputs.
        let deadline = Instant::now().checked_add(time);
        let all = self.run_all(list, &first, deadline);
        let last = Vec::from_iter(all.iter().rev().find_map(|ran| ran.made.module()));
        let may_lower_precision = all.iter().any(|ran| rules(ran.pass).may_lower_precision);
        let mut trial =
            Trial::start_with(case, first, &last, Plan { may_lower_precision, deadline, ..Plan::default() })?;
        for Ran { pass, made, rules_fired: mut fired } in all {
            let name = pass.name();
            let mut findings = match made {
                Made::Nothing => {
                    trial.idle(name);
                    continue;
                }
                Made::Sound(module) => trial.step(name, module, rules(pass))?,
                Made::Invalid(module, error) => vec![invalid(&trial, case, name, &module, &error)],
                Made::Panic(panic) => vec![Finding::new(Kind::Crash, name, panic)],
                Made::Refusal(error) => return Err(error).about(format_args!("{}: {name}", case.shader.path)),
            };
            if !findings.is_empty() {
                fired.retain(|rule| !case.is_being_reduced() || case.suspects.iter().any(|suspect| suspect == rule));
                let rules = self.guilty_rules(&trial, pass, &fired);
                findings.iter_mut().for_each(|finding| finding.rules.clone_from(&rules));
                return Ok(trial.convict(findings).with_steps_as_passes());
            }
        }
        Ok(trial.finish())
    }
}

fn rules(pass: &dyn Pass) -> Rules {
    let intends = |change| pass.intent().contains(change);
    Rules {
        is_own_pass: true,
        may_lower_precision: intends(Intent::PRECISION),
        may_add_features: intends(Intent::FEATURES),
    }
}

fn invalid(trial: &Trial, case: &Case, pass: &str, module: &Module, error: &VerifyError) -> Finding {
    Finding {
        place: case.shader.place(module, error.loc),
        // The printer may assume what the verifier has just denied.
        changes: guard::catch(|| Changes::between(trial.current(), module)).unwrap_or_default(),
        ..Finding::new(Kind::Invalid, pass, error.to_string())
    }
}

/// Whether a pass that says it changed nothing is right. This costs far less than the pass did.
fn is_unchanged(after: &Module, before: &Module) -> bool {
    (after.precision, after.declared_flags) == (before.precision, before.declared_flags) && after.has_code_of(before)
}
