//! Runs the body of each cargo-fuzz target, seeded and briefly, and the reducer under the real oracle.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use wavecheck::{Case, Checker, Known, Setup, Shader};
use wavecheck_fuzz::*;
use wavecheck_smith::{reduce_hlsl, seed_bytes};

/// What libFuzzer would give for a seed and a few patches.
fn input<T: for<'a> Arbitrary<'a>>(seed: u64) -> T {
    let bytes = [&seed.to_le_bytes(), &seed_bytes(seed)[..seed as usize % 4 * 3]].concat();
    T::arbitrary_take_rest(Unstructured::new(&bytes)).unwrap()
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    // It is absent on the first run.
    let _ = fs::remove_dir_all(&folder);
    folder
}

#[test]
fn generated_programs_are_well_defined_conclusive_and_survive_the_passes() {
    let mut checker = Checker::new(&Setup::default(), &[]).unwrap();
    let cases: Vec<Case> =
        (0..60).flat_map(|seed| [input::<HlslProgram>(seed).case(), input::<IrProgram>(seed).case()]).collect();
    let mut conclusive = 0;
    for case in &cases {
        let outcome = checker.check(case).unwrap();
        assert!(outcome.findings.is_empty(), "seed {}: {}", case.inputs.seed, outcome.story());
        assert!(
            outcome.warnings.iter().all(|warning| !warning.undefined),
            "seed {}: {:?}",
            case.inputs.seed,
            outcome.warnings
        );
        conclusive += usize::from(outcome.compared >= 0.9);
    }
    assert!(conclusive * 100 >= cases.len() * 90, "{conclusive} of {}", cases.len());
}

#[test]
fn the_engines_agree_on_generated_programs() {
    (0..100).try_for_each(|seed| engines(input(seed))).unwrap();
}

#[test]
fn a_mutated_input_is_often_a_related_program() {
    let source = |bytes: &[u8]| format!("{:?}", HlslProgram::arbitrary_take_rest(Unstructured::new(bytes)).unwrap());
    let (mut changed, mut related) = (0, 0);
    for seed in 0..100u32 {
        let mut data = [u64::from(seed).to_le_bytes().to_vec(), vec![0; 100]].concat();
        let before = source(&data[..8]);
        let size = mutate(&mut data, 8, seed);
        let after = source(&data[..size]);
        changed += usize::from(after != before);
        related += usize::from(
            after != before && after.lines().filter(|line| before.contains(line)).count() * 2 > after.lines().count(),
        );
    }
    // Half of the mutations start afresh, and an edit can renumber all later names.
    assert!(changed > 70 && related > 15, "{changed} {related}");
    assert_eq!([0, 3, 8].map(|room| mutate(&mut vec![0; room], 0, 1)), [0, 3, 8]);
}

#[test]
fn a_program_is_novel_only_once() {
    let case = input::<HlslProgram>(1).case();
    assert!(is_novel(&case) && !is_novel(&case));
}

#[test]
fn generated_ir_parses_back() {
    (0..60).try_for_each(|seed| ir_round_trip(input(seed))).unwrap();
}

#[test]
fn a_fault_stops_a_run_with_a_story_and_is_saved_once_overnight() {
    let session = |folder: &Path, stops| {
        Session::new(Some("drop-precise".into()), Known::default(), folder.into(), stops).unwrap()
    };
    let mut stopping = session(&empty_folder("stopping"), true);
    let (seed, story) =
        (0..300).find_map(|seed| Some((seed, stopping.check(&input::<HlslProgram>(seed).case()).err()?))).unwrap();
    assert!(story.contains("precision") && story.contains("void main("), "{story}");

    let folder = empty_folder("overnight");
    let mut overnight = session(&folder, false);
    (0..2).try_for_each(|_| overnight.check(&input::<HlslProgram>(seed).case())).unwrap();
    let saved = fs::read_dir(folder)
        .unwrap()
        .filter(|file| file.as_ref().unwrap().path().extension() == Some("finding".as_ref()));
    assert_eq!(saved.count(), 1);
}

#[test]
fn each_parser_survives_damage_to_its_seed_corpus() {
    let targets = [
        ("parse_hlsl", parse_hlsl as fn(&[u8]) -> Verdict),
        ("parse_ir", parse_ir),
        ("parse_spirv", parse_spirv),
        ("parse_spirv_assembly", parse_spirv_assembly),
        ("parse_dxil", parse_dxil),
        ("parse_pipeline", parse_pipeline),
    ];
    for (name, body) in targets {
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(name)).unwrap();
        // libFuzzer's own additions have no extension.
        let seeds: Vec<_> = files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some()).collect();
        assert!(!seeds.is_empty(), "{name}");
        for (path, round) in seeds.iter().flat_map(|path| (0..60).map(move |round| (path, round))) {
            let mut bytes = fs::read(path).unwrap();
            let random = seed_bytes(round);
            let [at, from] = [0, 2].map(|i| usize::from(u16::from_le_bytes([random[i], random[i + 1]])) % bytes.len());
            match round % 4 {
                0 => bytes.truncate(if round == 0 { bytes.len() } else { at }),
                1 => bytes[at] = random[4],
                2 => bytes[at] = bytes[from],
                _ => drop(bytes.drain(at..(at + 4).min(bytes.len()))),
            }
            body(&bytes).unwrap_or_else(|story| panic!("{}, round {round}: {story}", path.display()));
        }
    }
}

#[test]
fn a_shader_written_by_hand_is_reduced_to_its_bug() {
    let source = include_str!("../corpus/parse_hlsl/tiles.hlsl");
    let setup = Setup { fault: Some("int-div-mul-cancelled".into()), ..Setup::default() };
    let mut checker = Checker::new(&setup, &[]).unwrap();
    let mut fails = |text: &str| {
        let mut case = Case::new(Shader::from_text("tiles.hlsl", text, Vec::new()));
        case.inputs.count = Some(1);
        checker.check(&case).is_ok_and(|outcome| outcome.findings.iter().any(|finding| finding.pass == "fold"))
    };
    let reduced = reduce_hlsl(source, Instant::now() + Duration::from_secs(86_400), &mut fails).unwrap();
    assert!(fails(&reduced) && reduced.lines().count() <= 8, "{reduced}");
}
