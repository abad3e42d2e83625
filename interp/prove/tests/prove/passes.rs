//! Our own passes: their steps on generated programs are proved, and those with a planted fault are not.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use wavecheck_ir::Module;
use wavecheck_oracle::Rules;
use wavecheck_oracle::invent::invent;
use wavecheck_passes::{Context, Fault, Pass};
use wavecheck_prove::Answer;
use wavecheck_smith::{Features, Profile, Program};

use super::{Setting, compiled, findings, prove, seeds, solver};

/// Compute shaders with no floats and no images.
const INTEGER_COMPUTE: Profile = Profile::OURS
    .without(Features::FLOATS.union(Features::ROUNDING).union(Features::DOUBLES).union(Features::STRICT_MATH))
    .without(Features::TEXTURES.union(Features::DERIVATIVES))
    .without(Features::GRAPHICS_STAGES.union(Features::MESH_STAGES));

fn own_passes(seconds: u64) -> Setting {
    let rules = Rules { is_own_pass: true, ..Rules::default() };
    Setting { rules, time: Duration::from_secs(seconds), ..Setting::default() }
}

/// Each pass that changes a module, with the module before it and after. It stops at one that fails.
fn steps(mut module: Module, passes: &[&'static dyn Pass], fault: Option<Fault>) -> Vec<(&'static str, [Module; 2])> {
    let mut steps = Vec::new();
    for &pass in passes {
        let before = module.clone();
        match catch_unwind(AssertUnwindSafe(|| pass.run(&mut module, &Context { fault, ..Context::default() }))) {
            Ok(Ok(false)) => {}
            Ok(Ok(true)) if wavecheck_ir::verify(&module).is_ok() => {
                steps.push((pass.name(), [before, module.clone()]))
            }
            _ => break,
        }
    }
    steps
}

/// With `--nocapture` it prints the figures of the manual.
#[test]
fn most_steps_of_integer_programs_are_proved() {
    let Some(solver) = solver() else { return };
    let mut counts: BTreeMap<&str, [u32; 2]> = BTreeMap::new();
    for seed in seeds(2..6) {
        let Program { source, args } = Program::from_seed(seed, &INTEGER_COMPUTE);
        for (pass, [before, after]) in steps(compiled(&source, &args), &wavecheck_passes::pipeline(3), None) {
            let start = Instant::now();
            let answer = prove(&before, &after, &solver, own_passes(10));
            println!("seed {seed}, {pass}, {:.2} s: {answer:?}", start.elapsed().as_secs_f64());
            assert_ne!(answer, Answer::Refuted, "seed {seed}, {pass}");
            let count = counts.entry(pass).or_default();
            *count = [count[0] + u32::from(answer == Answer::Proved), count[1] + 1];
        }
    }
    let [proved, all] = [0, 1].map(|at| counts.values().map(|count| count[at]).sum::<u32>());
    println!("{proved} of {all} steps: {counts:?}");
    assert!(proved * 2 > all, "{proved} of {all}");
}

/// What a line such as `// ARGS: …` says.
fn directive<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.trim_start_matches(['/', '#', ';', ' ']).strip_prefix(key)?.strip_prefix(": "))
}

/// The prover is on its own here. In a check, the tests would have found each fault before it was asked.
#[test]
fn no_planted_fault_is_proved() {
    let Some(solver) = solver() else { return };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/faults");
    let mut judged = 0;
    for &fault in Fault::ALL {
        let read = |extension| std::fs::read_to_string(folder.join(format!("{}.{extension}", fault.name()))).ok();
        let Some(text) = read("hlsl").or_else(|| read("wir")) else { continue };
        let code = text.split("\n#---").next().unwrap().split("\n//---").next().unwrap();
        let args = Vec::from_iter(directive(code, "ARGS").unwrap_or("").split_whitespace().map(String::from));
        let module = wavecheck_ir::parse(code).unwrap_or_else(|_| compiled(code, &args));
        let named = directive(code, "PASSES").map(|list| list.split([',', ' ']).filter_map(wavecheck_passes::find));
        let mut passes = named.map_or_else(|| wavecheck_passes::pipeline(3), Iterator::collect);
        passes.extend(
            wavecheck_passes::find(fault.pass()).filter(|host| passes.iter().all(|it| it.name() != host.name())),
        );
        // What the code alone shows is the oracle's to find, and what shows only in a run is the prover's.
        let shows = |[before, after]: &[Module; 2]| {
            let found = |seed| findings(before, after, invent(&[before, after], seed), own_passes(0));
            (0..4).map(found).find(|found| !found.is_empty()).map(|found| found.iter().all(|it| it.case.is_some()))
        };
        let steps = steps(module, &wavecheck_passes::complete(&passes), Some(fault));
        if let Some((true, [before, after])) = steps.iter().find_map(|(_, sides)| Some((shows(sides)?, sides))) {
            let answer = prove(before, after, &solver, own_passes(1));
            println!("{}: {answer:?}", fault.name());
            assert_ne!(answer, Answer::Proved, "{}", fault.name());
            judged += 1;
        }
    }
    assert!(judged >= 20, "only {judged} faults came before the prover");
}
