//! The prover, on written and generated shaders. The tests that need a solver are skipped without one.

mod agreement;
mod mutants;
mod passes;
mod rules;
mod soundness;

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use wavecheck_hlsl::{NoIncludes, Options, compile};
use wavecheck_interp::engine::{Latitude, Model};
use wavecheck_ir::Module;
use wavecheck_oracle::invent::invent;
use wavecheck_oracle::{Baseline, Plan, Rules};
use wavecheck_pipeline::Pipeline;
use wavecheck_prove::{Algebra, Answer, Sizes, Solver, SolverError, Subject, Task};

struct Program(PathBuf);

impl Solver for Program {
    fn run(&self, script: &str, time: Duration) -> Result<String, SolverError> {
        let folder = tempfile::tempdir().unwrap();
        let [question, reply] = ["question.smt2", "reply"].map(|name| folder.path().join(name));
        std::fs::write(&question, script).unwrap();
        let output = std::fs::File::create(&reply).unwrap();
        let mut child = Command::new(&self.0).arg(question).stdout(output).stderr(Stdio::null()).spawn().unwrap();
        let start = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if start.elapsed() > time {
                child.kill().unwrap();
                child.wait().unwrap();
                return Err(SolverError::OutOfTime);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(std::fs::read_to_string(reply).unwrap())
    }
}

/// The solver on PATH. CI installs one, so there its absence fails the test.
fn solver() -> Option<Program> {
    let found = ["z3", "bitwuzla"].iter().find_map(|name| which::which(name).ok());
    if found.is_none() {
        assert!(std::env::var_os("WAVECHECK_REQUIRE_TOOLS").is_none(), "no solver is on PATH");
        // Past the test runner's capture, so that it shows.
        std::io::stderr().write_all(b"skipped: no solver is on PATH\n").unwrap();
    }
    found.map(Program)
}

fn compiled(source: &str, args: &[String]) -> Module {
    let (options, _) = Options::parse(args).unwrap();
    compile(source, "test.hlsl", &options, &mut NoIncludes).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

/// How a test asks for a proof.
#[derive(Clone, Copy)]
struct Setting {
    latitude: Latitude,
    rules: Rules,
    algebra: Algebra,
    time: Duration,
}

impl Default for Setting {
    fn default() -> Self {
        // The time is far more than any test needs, so that a busy machine does not fail one.
        let time = Duration::from_secs(200);
        Self { latitude: Latitude::empty(), rules: Rules::default(), algebra: Algebra::Normalised, time }
    }
}

fn task<'a>(pipeline: &'a Pipeline, solver: &'a dyn Solver, setting: Setting) -> Task<'a> {
    Task {
        pipeline,
        sizes: Sizes::Free,
        wave_size: 4,
        unroll: 16,
        time: setting.time,
        algebra: setting.algebra,
        solver,
    }
}

/// What the oracle has against `after` on one pipeline.
fn findings(before: &Module, after: &Module, pipeline: Pipeline, setting: Setting) -> Vec<wavecheck_oracle::Finding> {
    let plan = Plan {
        pipeline: Some(Arc::new(pipeline)),
        wave_sizes: vec![4],
        latitude: setting.latitude,
        fuel: Some(1 << 20),
        ..Plan::default()
    };
    let baseline = Baseline::new(Arc::new(before.clone()), &[after], &plan).unwrap();
    baseline.judge(Arc::new(after.clone()), setting.rules).unwrap().0.findings
}

/// The prover's own answer. The interpreter sees only the inputs that the prover asks it about.
fn prove(before: &Module, after: &Module, solver: &dyn Solver, setting: Setting) -> Answer {
    let pipeline = invent(&[before, after], 0);
    let model = Model {
        latitude: setting.latitude,
        quad_tiles: Model::of(before).quad_tiles || Model::of(after).quad_tiles,
        loop_limits: !setting.rules.is_own_pass,
        ..Model::default()
    };
    let mut confirm = |pipeline| findings(before, after, pipeline, setting).iter().any(|it| it.case.is_some());
    let [old, new] = [before, after].map(|module| Subject { module, model });
    task(&pipeline, solver, setting).prove(old, new, &mut confirm)
}

/// The seeds of a test of generated programs: `WAVECHECK_SEEDS=A..B`, or else the usual ones.
fn seeds(usual: Range<u64>) -> Range<u64> {
    let given = std::env::var("WAVECHECK_SEEDS").ok();
    let range = given.as_ref().and_then(|text| text.split_once(".."));
    range.map_or(usual, |(first, end)| first.parse().unwrap()..end.parse().unwrap())
}
