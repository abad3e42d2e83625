//! The targets that run generated programs through the passes, or on both engines.

use std::cell::RefCell;
use std::env;
use std::path::PathBuf;
use std::thread::LocalKey;

use wavecheck::{Case, Cause, Checker, Known, Saved, Setup, Store};
use wavecheck_ir::{Module, parse};
use wavecheck_passes::Context;

use crate::{AnyProgram, HlslProgram, IrProgram, Verdict};

/// Where findings go when no folder is named.
const ARTIFACTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/artifacts/findings");

/// Checks programs, and saves what they find.
pub struct Session {
    checker: Checker,
    known: Known,
    folder: PathBuf,
    /// Whether a finding ends the run.
    stops: bool,
    /// The causes that this process has recorded, whose further hits are not worth reducing.
    recorded: Vec<Cause>,
}

impl Session {
    /// A session that saves findings in `folder`. Unless it `stops`, it carries on after each.
    pub fn new(fault: Option<String>, known: Known, folder: PathBuf, stops: bool) -> wavecheck::Result<Self> {
        Self::with_setup(&Setup { fault, ..Setup::default() }, known, folder, stops)
    }

    fn with_setup(setup: &Setup, known: Known, folder: PathBuf, stops: bool) -> wavecheck::Result<Self> {
        Ok(Self { checker: Checker::new(setup, &[])?, known, folder, stops, recorded: Vec::new() })
    }

    /// Without `against`, the subject is our passes.
    fn from_environment(against: Option<&str>) -> wavecheck::Result<Self> {
        let setting = |name| env::var_os(name).filter(|value| !value.is_empty());
        let fault = setting("WAVECHECK_FAULT").map(|name| name.to_string_lossy().into());
        let known = Known::read(&Vec::from_iter(setting("WAVECHECK_KNOWN")))?;
        let folder = setting("WAVECHECK_OUT");
        let setup = Setup { fault, against: against.map(Into::into), ..Setup::default() };
        Self::with_setup(&setup, known, folder.clone().map_or(ARTIFACTS.into(), PathBuf::from), folder.is_none())
    }

    /// Checks every pass on `case`. A generated program that cannot be checked is a failure too.
    pub fn check(&mut self, case: &Case) -> Verdict {
        let outcome = self.checker.check(case).map_err(|error| error.to_string())?;
        let Some(hit) = Saved::of(&outcome, &self.checker) else { return Ok(()) };
        let cause = hit.cause();
        if self.known.covers(&cause) || self.recorded.iter().any(|recorded| recorded.explains(&cause)) {
            return Ok(());
        }
        let saved = Store::open(&self.folder, self.known.clone())
            .and_then(|mut store| store.record(hit, &mut self.checker, None).and_then(|new| store.save().map(|()| new)))
            .map_err(|error| format!("{}\ncannot save this finding: {error}", outcome.story()))?;
        let story = match &saved {
            Some((reduced, path)) => {
                let shader = reduced.case.shader.text().unwrap_or_default();
                format!("{}\nreduced, and saved as {}:\n\n{shader}", outcome.story(), path.display())
            }
            None => format!("{}\nthis bug is already in {}", outcome.story(), self.folder.display()),
        };
        if self.stops {
            return Err(story);
        }
        self.recorded.push(cause);
        if saved.is_some() {
            eprintln!("{story}");
        }
        Ok(())
    }
}

type Shared = RefCell<wavecheck::Result<Session>>;

thread_local! {
    static PASSES: Shared = RefCell::new(Session::from_environment(None));
    static ENGINES: Shared = RefCell::new(Session::from_environment(Some("wasm")));
}

fn check(session: &'static LocalKey<Shared>, case: &Case) -> Verdict {
    session.with_borrow_mut(|session| session.as_mut().map_err(|error| error.to_string())?.check(case))
}

/// Checks every pass on a generated HLSL shader, with the settings in the environment.
pub fn hlsl_passes(program: HlslProgram) -> Verdict {
    check(&PASSES, &program.case())
}

/// Checks every pass on a generated module, with the settings in the environment.
pub fn ir_passes(program: IrProgram) -> Verdict {
    check(&PASSES, &program.case())
}

/// Checks that the interpreter and the wasm engine agree on a generated program, with the settings in the environment.
pub fn engines(program: AnyProgram) -> Verdict {
    let mut case = program.case();
    case.passes = None;
    check(&ENGINES, &case)
}

/// Checks that a generated module parses back from its text, and again once optimised.
pub fn ir_round_trip(IrProgram { mut module, .. }: IrProgram) -> Verdict {
    round_trip(&module)?;
    // A pass that gives up leaves a valid module, which is all that matters here.
    let _ = wavecheck_passes::run(&wavecheck_passes::pipeline(3), &mut module, &Context::default());
    round_trip(&module)
}

pub(crate) fn round_trip(module: &Module) -> Verdict {
    let text = module.to_string();
    let again = parse(&text).map_err(|error| format!("printed IR does not parse: {error}\n{text}"))?.to_string();
    if again == text { Ok(()) } else { Err(format!("this IR:\n{text}\nparses back as:\n{again}")) }
}
