//! Every spelling gives a valid module, which the oracle cannot tell from the usual one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rspirv::grammar::INSTRUCTION_TABLE;
use rspirv::spirv::{GlslStd450Op, Op, SpvAmdShaderBallotOp, SpvAmdShaderTrinaryMinmaxOp};
use wavecheck_ir::Module;
use wavecheck_oracle::{Baseline, Kind, Latitude, Plan, Rules};
use wavecheck_smith::{Profile, Program, Unstructured, generate_ir, seed_bytes};
use wavecheck_spirv::{Demand, Options, Spellings, emit, import};

use super::bytes;
use super::emit::{compile, validated, variants};

fn program(seed: u64) -> Module {
    if seed % 5 == 1 {
        return generate_ir(&mut Unstructured::new(&seed_bytes(seed)), &Profile::SPIRV_OPT);
    }
    let program = Program::from_seed(seed, &Profile::SPIRV_OPT);
    let mut module = compile(&program.source, &program.args);
    let passes = &["propagate-precise", "sroa", "mem2reg"][..if seed.is_multiple_of(2) { 1 } else { 3 }];
    let passes =
        wavecheck_passes::complete(&Vec::from_iter(passes.iter().map(|name| wavecheck_passes::find(name).unwrap())));
    wavecheck_passes::run(&passes, &mut module, &wavecheck_passes::Context::default()).unwrap();
    module
}

/// Gives whether the spellings changed the module.
fn assert_same(seed: u64, module: &Module, spellings: Spellings) -> bool {
    let (usual, target) = variants()[[0, 0, 0, 1, 2][seed as usize % 7 % 5]];
    let (plain, options) = (emit(module, &usual).unwrap(), Options { spellings, ..usual });
    if emit(module, &options).unwrap()[5..] == plain[5..] {
        return false;
    }
    let (before, after) = (import(&bytes(&plain)).unwrap(), import(&validated(&[module], (options, target))).unwrap());
    let plan = Plan { seed, inputs: 1, latitude: Latitude::OUTSIDE_COMPILER, ..Plan::default() };
    let baseline = Baseline::new(Arc::new(before), &[&after], &plan).unwrap();
    let (judgement, _) = baseline.judge(Arc::new(after), Rules::default()).unwrap();
    let may_round = spellings.without(Spellings::demanding(Demand::Rounding)) != spellings;
    for finding in judgement.findings {
        let is_freedom = finding.kind == Kind::Precision || finding.message.contains("may now");
        assert!(may_round && is_freedom, "seed {seed}, {spellings}: {}", finding.message);
    }
    true
}

#[test]
fn each_spelling_applies_and_keeps_the_meaning() {
    let mut waiting: BTreeSet<&str> = Spellings::all().names().collect();
    for seed in 0..2000 {
        let module = program(seed);
        waiting.retain(|name| !assert_same(seed, &module, name.parse().unwrap()));
        if waiting.is_empty() {
            return;
        }
    }
    panic!("these never apply: {waiting:?}");
}

#[test]
fn spellings_can_be_combined() {
    for seed in 0..120 {
        let drawn = Spellings::all().each().zip(seed_bytes(!seed)).filter(|drawn| drawn.1 < 80);
        assert_same(seed, &program(seed), drawn.map(|drawn| drawn.0).collect());
    }
}

#[test]
fn a_list_reads_back_and_a_wrong_name_is_refused() {
    assert_eq!(Spellings::all().to_string().parse::<Spellings>().unwrap(), Spellings::all());
    assert!("greater,lesser".parse::<Spellings>().unwrap_err().to_string().contains("`lesser`"));
}

/// The words of `text` that follow one of `prefixes`.
fn names_after(text: &str, prefixes: &[&str]) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != ':');
    words.filter_map(|word| prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))).map(String::from).collect()
}

/// Those that the importer's source names, and the families that it knows by their names or their numbers.
fn imported_opcodes() -> BTreeSet<String> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = ["import", "tables"].into_iter().flat_map(|folder| std::fs::read_dir(source.join(folder)).unwrap());
    let text: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let mut names = names_after(&text, &["S::", "G::", "Ballot::", "Three::"]);
    names.retain(|name| name.starts_with(char::is_uppercase));
    let is_image = |op: Op| {
        (Op::ImageSampleImplicitLod..=Op::ImageQuerySamples).contains(&op)
            || format!("{op:?}").starts_with("ImageSparse")
    };
    let is_of_family =
        |&op: &Op| is_image(op) || (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op);
    names.extend(INSTRUCTION_TABLE.iter().map(|row| row.opcode).filter(is_of_family).map(|op| format!("{op:?}")));
    names
}

fn written_opcodes(words: &[u32]) -> Vec<String> {
    let (mut rest, mut names, mut sets) = (&words[5..], Vec::new(), BTreeMap::new());
    while let Some(&first) = rest.first() {
        let (own, op) = (rest.split_off(..first as usize >> 16).unwrap(), Op::from_u32(first & 0xffff).unwrap());
        names.push(format!("{op:?}"));
        match op {
            Op::ExtInstImport => _ = sets.insert(own[1], String::from_utf8(bytes(&own[2..])).unwrap()),
            Op::ExtInst => names.push(match sets[&own[3]].trim_end_matches('\0') {
                "GLSL.std.450" => format!("{:?}", GlslStd450Op::from_u32(own[4]).unwrap()),
                "SPV_AMD_shader_ballot" => format!("{:?}", SpvAmdShaderBallotOp::from_u32(own[4]).unwrap()),
                _ => format!("{:?}", SpvAmdShaderTrinaryMinmaxOp::from_u32(own[4]).unwrap()),
            }),
            _ => {}
        }
    }
    names
}

#[test]
fn every_opcode_that_is_imported_is_written_or_has_a_reason() {
    let manual = include_str!("../../../../docs/spirv.md");
    let reasons = manual.split_once("### Never written").unwrap().1.split("\n#").next().unwrap();
    let excused = names_after(reasons, &["Op"]);
    let mut missing = &imported_opcodes() - &excused;
    for seed in 0..10_000 {
        let options = Options {
            spellings: Spellings::drawn(&seed_bytes(!seed)),
            signed_integers: seed % 4 < 2,
            ..Options::default()
        };
        for name in written_opcodes(&emit(&program(seed), &options).unwrap()) {
            assert!(!excused.contains(&name), "{name} is written after all");
            missing.remove(&name);
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("never written: {missing:?}");
}
