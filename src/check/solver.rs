//! The SMT solver behind `--prove`: an outside program, run once for each question.

use std::path::Path;
use std::time::Duration;

use wavecheck_prove::{Solver, SolverError};

use crate::sys::process::HUNG_FOR;
use crate::sys::{Error, Limits, ProcessEnd, Program, Result, Scratch};

/// The programs that are looked for on PATH, the better first. Each takes a script as its one argument.
const NAMES: [&str; 2] = ["z3", "bitwuzla"];
const SCRIPT: &str = "question.smt2";

pub(crate) struct OutsideSolver {
    program: Program,
    scratch: Scratch,
}

impl OutsideSolver {
    pub fn find(path: Option<&Path>, limits: Limits) -> Result<Self> {
        // Each question brings its own limit.
        let limits = Limits { time: Duration::MAX, ..limits };
        let program =
            NAMES.iter().find_map(|name| Program::find(name, path, "", limits).ok()).ok_or_else(|| match path {
                Some(path) => Error::system(format_args!("there is no solver at {}", path.display())),
                None => Error::system(
                    "--prove needs an SMT solver, and neither z3 nor bitwuzla is on PATH; \
                 `pip install z3-solver` or conda-forge's z3-solver gives one, and --solver names one elsewhere",
                ),
            })?;
        Ok(Self { program, scratch: Scratch::new()? })
    }

    /// Fails unless it gets one easy question of each kind right.
    pub fn try_out(&self) -> Result<()> {
        for (bound, verdict) in [("#x00", "unsat"), ("#x01", "sat")] {
            let script =
                format!("(set-logic QF_BV)\n(declare-const x (_ BitVec 8))\n(assert (bvult x {bound}))\n(check-sat)\n");
            let said = match self.run(&script, Limits::default().time) {
                Ok(said) if said.trim() == verdict => continue,
                Ok(said) => format!("it said `{:.200}`", said.trim()),
                Err(SolverError::Failed(why)) => why,
                Err(SolverError::OutOfTime) => "it does not answer".into(),
            };
            return Err(Error::system(format_args!(
                "{} does not work as an SMT solver: {said}",
                self.program.path.display()
            )));
        }
        Ok(())
    }
}

impl Solver for OutsideSolver {
    fn run(&self, script: &str, time: Duration) -> Result<String, SolverError> {
        let folder = self.scratch.path();
        std::fs::write(folder.join(SCRIPT), script).map_err(|error| SolverError::Failed(error.to_string()))?;
        let ran = self.program.with_time_limit(time).run([SCRIPT], folder);
        let output = ran.map_err(|error| SolverError::Failed(error.to_string()))?;
        match &output.ending {
            ProcessEnd::Crash(how) if how.starts_with(HUNG_FOR) => Err(SolverError::OutOfTime),
            ProcessEnd::Crash(how) => Err(SolverError::Failed(format!("it {}", how.lines().next().unwrap_or(how)))),
            // After `unsat` there are no values to give, which counts as a failure.
            ProcessEnd::Failure(_) if output.stdout.trim().is_empty() => Err(SolverError::Failed(output.complaint())),
            ProcessEnd::Success | ProcessEnd::Failure(_) => Ok(output.stdout),
        }
    }
}
