//! The wasm engine as a subject: it runs the shader, and the interpreter judges all that it leaves, bit for bit.

use std::path::Path;
use std::time::Duration;

use wavecheck_interp::engine::Ending;
use wavecheck_interp::wasm::{Program, Settings};
use wavecheck_oracle::{Judgement, Latitude};
use wavecheck_smith::{Features, Profile};

use super::{Subject, Trial};
use crate::finding::{Finding, Kind, Outcome};
use crate::input::Case;
use crate::sys::{Limits, Result, bail, guard};

pub(super) const NAME: &str = "wasm";
const OUT_OF_FUEL: &str = "it runs out of fuel, though the interpreter finishes";

struct Wasm;

pub(super) fn open(path: Option<&Path>, _: Limits) -> Result<Box<dyn Subject>> {
    if path.is_some() {
        bail!("the wasm engine is built in, so --against {NAME} takes no path");
    }
    Ok(Box::new(Wasm))
}

impl Subject for Wasm {
    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn profile(&self) -> Profile {
        Profile::OURS.without(Features::FLOAT_ATOMICS)
    }

    fn takes_ir(&self) -> bool {
        true
    }

    fn accepts(&self, _: &[String]) -> Result<()> {
        bail!("the wasm engine has no --passes")
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let mut trial = Trial::start(case, time, case.shader.load()?, &[], Latitude::GROUP_ORDER)?;
        let judged = || Program::for_oracle(trial.current()).map(|program| judge(&program, &trial));
        let findings = match guard::blame(NAME, judged) {
            Ok(Ok(Ok(judgement))) => trial.weigh(NAME, judgement, None),
            Ok(Ok(Err(Ending::Unsupported(why)))) | Err(why) => vec![Finding::new(Kind::Crash, NAME, why)],
            Ok(Ok(Err(_))) => vec![Finding::new(Kind::Termination, NAME, OUT_OF_FUEL)],
            Ok(Err(unsupported)) => return Ok(Outcome::unjudged(unsupported)),
        };
        Ok(trial.convict(findings))
    }
}

/// Runs each case that proves something, until one differs. Fails if the engine does not finish one.
fn judge(program: &Program, trial: &Trial) -> Result<Judgement, Ending> {
    let (baseline, mut whole) = (trial.baseline(), Judgement::default());
    for (index, case) in baseline.cases().iter().enumerate() {
        whole.extend(baseline.judge_engine(index, |inputs| program.run(inputs, &Settings::new(case.wave_size)))?);
        if !whole.findings.is_empty() {
            break;
        }
    }
    Ok(whole)
}
