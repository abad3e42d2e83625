//! The generators, mutators and reducers on their own. The root package's tests run what they make.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use wavecheck_ir::{Module, Op, Props, Signature, verify};
use wavecheck_smith::{
    Features, Profile, Program, ReduceError, Unstructured, generate_hlsl, generate_ir, mutate_hlsl, mutate_ir,
    pass_order, reduce_hlsl, reduce_ir, seed_bytes,
};

const PROFILES: [Profile; 5] = [Profile::OURS, Profile::DXC, Profile::SPIRV_OPT, Profile::VULKAN, Profile::GLSLANG];

fn hlsl(bytes: &[u8]) -> Program {
    generate_hlsl(&mut Unstructured::new(bytes), &Profile::OURS)
}

fn ir(seed: u64, profile: &Profile) -> Module {
    generate_ir(&mut Unstructured::new(&seed_bytes(seed)), profile)
}

fn ops(module: &Module) -> Vec<Op> {
    module
        .functions
        .values()
        .flat_map(|function| function.all_insts().into_iter().map(|inst| function[inst].op))
        .collect()
}

fn no_deadline() -> Instant {
    Instant::now() + Duration::from_secs(86_400)
}

#[test]
fn a_seed_always_gives_the_same_bytes() {
    assert_eq!(seed_bytes(0)[..8], 0xa706_dd2f_4d19_7e6f_u64.to_le_bytes());
    assert_ne!(seed_bytes(1), seed_bytes(2));
}

#[test]
fn any_bytes_give_a_program() {
    let edges = [vec![], vec![0; 8192], vec![255; 8192], vec![128; 8192]];
    let cut = (0..200).map(|seed| seed_bytes(seed)[..seed as usize * 7].to_vec());
    for bytes in edges.into_iter().chain(cut) {
        assert!(hlsl(&bytes).source.contains(" main("));
        verify(&generate_ir(&mut Unstructured::new(&bytes), &Profile::OURS)).unwrap();
    }
}

#[test]
fn changing_one_byte_mostly_keeps_the_program() {
    let mut kept: Vec<usize> = Vec::new();
    for seed in 0..150 {
        let mut bytes = seed_bytes(seed);
        let before = hlsl(&bytes).source;
        // The first byte of a record picks the kind of statement, which is the largest change.
        bytes[(12 + seed as usize % 16) * 32 + seed as usize % 4] ^= 0x55;
        let after = hlsl(&bytes).source;
        let lines: BTreeSet<&str> = after.lines().collect();
        kept.push(100 * before.lines().filter(|line| lines.contains(line)).count() / before.lines().count());
    }
    kept.sort_unstable();
    assert!(kept[kept.len() / 2] >= 70, "{kept:?}");
}

#[test]
fn a_profile_keeps_out_what_it_lacks() {
    let cases = [
        (Features::WAVES, "WaveActive"),
        (Features::INT_64, "int64_t"),
        (Features::BITS_16, "int16_t"),
        (Features::MODERN, "select("),
        (Features::LONG_VECTORS, "vector<"),
        (Features::DERIVATIVES, "ddx"),
        (Features::MESH_STAGES, "SetMeshOutputCounts"),
        (Features::NOINLINE, "noinline"),
        (Features::BARRIERS, "Barrier"),
        (Features::PRECISE, "precise"),
    ];
    for (feature, word) in cases {
        let uses = |profile: Profile| (0..120).any(|seed| Program::from_seed(seed, &profile).source.contains(word));
        assert!(uses(Profile::OURS) && !uses(Profile::OURS.without(feature)), "{word}");
    }
}

#[test]
fn a_pointer_is_passed_twice_only_where_the_profile_allows_it() {
    let passes_twice = |profile: Profile| {
        (0..200).map(|seed| ir(seed, &profile)).any(|module| {
            module.functions.values().any(|function| {
                let mut calls = function.all_insts().into_iter().filter(|&inst| function[inst].op == Op::Call);
                calls.any(|call| {
                    let is_pointer = |arg: &&_| module.types.as_pointer(function.ty(**arg)).is_some();
                    let pointers = || function[call].args.iter().filter(is_pointer);
                    pointers().collect::<BTreeSet<_>>().len() < pointers().count()
                })
            })
        })
    };
    assert!(passes_twice(Profile::SPIRV_OPT) && !passes_twice(Profile::SPIRV_OPT.without(Features::ALIASED_POINTERS)));
}

#[test]
fn a_varied_condition_keeps_the_guard_of_its_divisor() {
    let mut guards = 0;
    for seed in (0..200).chain([20_946_849, 20_898_988, 20_794_433, 20_759_565]) {
        let source = Program::from_seed(seed, &Profile::OURS).source;
        for guard in ["(h | (uint)(h ", "(tid | (uint)(tid "] {
            for relation in source.split(guard).skip(1) {
                assert!(relation.starts_with("== 0u"), "{source}");
                guards += 1;
            }
        }
    }
    assert!(guards >= 4);
}

#[test]
fn every_stage_and_vulkan_feature_is_written_where_the_profile_has_it() {
    let cases: [(Features, &[&str]); 4] = [
        (
            Features::PRIMITIVE_STAGES,
            &["stream.Append", "RestartStrip", "Outcome constants", "Patch constants", "SV_DomainLocation"],
        ),
        (
            Features::RAY_STAGES,
            &[
                "raygeneration",
                "anyhit",
                "closesthit",
                "\"miss",
                "callable",
                "TraceRay(",
                "CallShader",
                "ReportHit",
                "IgnoreHit",
            ],
        ),
        (Features::RAY_QUERIES, &["TraceRayInline"]),
        (Features::ADDRESSES, &["Far.Get()", "RawBufferLoad", "RawBufferStore"]),
    ];
    let text = |profile: Profile| (0..1500).map(|seed| Program::from_seed(seed, &profile).source).collect::<String>();
    let with = text(Profile::OURS);
    let without = text(cases.iter().fold(Profile::OURS, |profile, case| profile.without(case.0)));
    for word in cases.iter().flat_map(|case| case.1) {
        assert!(with.contains(word) && !without.contains(word), "{word}");
    }
}

#[test]
fn generated_ir_is_valid_and_reaches_the_op_table() {
    let mut seen = BTreeSet::new();
    for seed in 0..1500 {
        let module = ir(seed, &PROFILES[if seed % 4 == 0 { seed as usize % 5 } else { 0 }]);
        verify(&module).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{module}"));
        seen.extend(ops(&module));
    }
    let component_wise = |op: &Op| matches!(op.info().signature, Signature::Map(..) | Signature::MapWith(..));
    let missing: Vec<Op> = Op::ALL.iter().copied().filter(|op| component_wise(op) && !seen.contains(op)).collect();
    assert_eq!(missing, [Op::F32ToF16Bits, Op::SpecConstant]);
    for op in [Op::Kill, Op::CopyMemory, Op::ModfStore, Op::AmdWriteInvocation, Op::AmdMbcnt] {
        assert!(seen.contains(&op), "{op:?}");
    }
}

#[test]
fn pass_orders_vary_and_use_every_pass() {
    let (pipeline, all): (Vec<u32>, Vec<u32>) = ((0..20).collect(), (0..30).collect());
    let orders: BTreeSet<_> =
        (0..50).map(|seed| pass_order(&mut Unstructured::new(&seed_bytes(seed)), &pipeline, &all)).collect();
    assert_eq!(orders.len(), 50);
    assert_eq!(orders.into_iter().flatten().collect::<BTreeSet<_>>().len(), all.len());
}

#[test]
fn mutants_differ_and_ir_mutants_verify() {
    let (mut hlsl_changed, mut ir_changed) = (0, 0);
    for seed in 0..50 {
        let bytes = seed_bytes(seed + 1000);
        let source = Program::from_seed(seed, &Profile::OURS).source;
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        hlsl_changed +=
            usize::from(squeezed(&mutate_hlsl(&mut Unstructured::new(&bytes), &source)) != squeezed(&source));
        let module = ir(seed, &Profile::OURS);
        let mutant = mutate_ir(&mut Unstructured::new(&bytes), &module);
        verify(&mutant).unwrap();
        ir_changed += usize::from(mutant.to_string() != module.to_string());
    }
    assert!(hlsl_changed >= 45 && ir_changed >= 45, "{hlsl_changed} {ir_changed}");
}

#[test]
fn broken_text_can_be_mutated_and_reduced() {
    let source = Program::from_seed(5, &Profile::OURS).source;
    let cuts = (0..source.len()).step_by(97).flat_map(|at| [&source[..at], &source[at..]]);
    let odd = [
        "",
        "if",
        "do",
        "x(",
        "} else {",
        "a = ;",
        "[",
        "for (;;",
        "case",
        "\"é",
        "#if\n#endif\n#endif",
        "f(,) {} f(,);",
    ];
    for (seed, text) in cuts.chain(odd).enumerate() {
        mutate_hlsl(&mut Unstructured::new(&seed_bytes(seed as u64)), text);
        let most = text.matches('(').count() / 8;
        let reduced = reduce_hlsl(text, no_deadline(), &mut |text| text.matches('(').count() >= most).unwrap();
        assert!(reduced.matches('(').count() >= most);
    }
}

#[test]
fn a_field_goes_with_its_item_in_an_initialiser_list() {
    let text = "struct S { int a; int b; int c; }; void main() { S s = { 1, 22, 3 }; }";
    let mut is_whole = |text: &str| {
        let has = |part| text.contains(part);
        has("int b;") && has("S s = {") && has("22") && text.matches("int").count() == text.matches(',').count() + 1
    };
    assert_eq!(reduce_hlsl(text, no_deadline(), &mut is_whole).unwrap().matches("int").count(), 1);
}

#[test]
fn the_ir_reducer_keeps_only_what_the_predicate_needs() {
    let mut reduced = 0;
    for seed in 0..12 {
        let module = ir(seed, &Profile::OURS);
        let mut divides_in_loop = |module: &Module| {
            verify(module).unwrap();
            let ops = ops(module);
            ops.contains(&Op::UDiv) && ops.contains(&Op::Repeat)
        };
        match reduce_ir(&module, no_deadline(), &mut divides_in_loop) {
            Ok(small) => {
                let work = ops(&small).iter().filter(|op| !op.has(Props::TERMINATOR | Props::CONSTRUCT)).count();
                assert!(divides_in_loop(&small) && work <= 3 && small.entry.threads == [1; 3], "{small}");
                reduced += 1;
            }
            Err(ReduceError::NotInteresting) => assert!(!divides_in_loop(&module)),
        }
    }
    assert!(reduced >= 3);
}
