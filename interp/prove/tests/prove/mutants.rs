//! Random edits to generated programs. Where the prover calls one harmless, the oracle's search must agree.

use std::sync::Arc;
use std::time::Duration;

use wavecheck_hlsl::{NoIncludes, Options, compile};
use wavecheck_ir::Module;
use wavecheck_oracle::{Baseline, Plan, Rules};
use wavecheck_prove::Answer;
use wavecheck_smith::{Features, Profile, Program, Unstructured, generate_ir, mutate_hlsl, mutate_ir, seed_bytes};

use super::{Setting, compiled, prove, seeds, solver};

const PROFILE: Profile = Profile::OURS.without(Features::MESH_STAGES).without(Features::MEMORY_MODEL);
const MUTANTS: u64 = 4;

/// The program of a seed, in HLSL or in IR, and those of its mutants that are valid.
fn family(seed: u64) -> (Module, Vec<Module>) {
    let bytes = (0..MUTANTS).map(|mutant| seed_bytes(!(seed * MUTANTS + mutant)));
    if seed % 3 == 2 {
        let module = generate_ir(&mut Unstructured::new(&seed_bytes(seed)), &PROFILE);
        let mutants = bytes.map(|bytes| mutate_ir(&mut Unstructured::new(&bytes), &module)).collect();
        return (module, mutants);
    }
    let Program { source, args } = Program::from_seed(seed, &PROFILE);
    let (options, _) = Options::parse(&args).unwrap();
    let mutants = bytes.map(|bytes| mutate_hlsl(&mut Unstructured::new(&bytes), &source));
    (
        compiled(&source, &args),
        mutants.filter_map(|text| compile(&text, "mutant.hlsl", &options, &mut NoIncludes).ok()).collect(),
    )
}

#[test]
fn no_edit_that_the_oracle_finds_is_proved() {
    let Some(solver) = solver() else { return };
    let mut answers = [0; 3];
    for seed in seeds(0..9) {
        let (original, mutants) = family(seed);
        if original.entry.wave_sizes.is_some_and(|sizes| sizes.min > 4) {
            continue;
        }
        // Backwards too, since only a mutant has undefined values and races to be refined.
        for (at, [before, after]) in mutants.iter().flat_map(|it| [[&original, it], [it, &original]]).enumerate() {
            let answer =
                prove(before, after, &solver, Setting { time: Duration::from_millis(500), ..Setting::default() });
            answers[[Answer::Proved, Answer::Refuted].iter().position(|it| *it == answer).unwrap_or(2)] += 1;
            if answer == Answer::Proved {
                let plan = Plan { wave_sizes: vec![4], inputs: 2, is_one_step: true, ..Plan::default() };
                let baseline = Baseline::new(Arc::new(before.clone()), &[after], &plan).unwrap();
                let (judgement, _) = baseline.judge(Arc::new(after.clone()), Rules::default()).unwrap();
                let found = judgement.findings.iter().find(|finding| finding.case.is_some());
                assert_eq!(found, None, "seed {seed}, edit {at}");
            }
        }
    }
    println!("proved, refuted and neither: {answers:?}");
    assert!(answers[0] > 0 && answers[1] > 0, "{answers:?}");
}
