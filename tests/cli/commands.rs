//! `compile`, `opt`, `run`, `flags`, `test` and the lists.

use super::*;

#[test]
fn compiled_ir_runs_and_results_are_checked() {
    let wrong = SCAN_PIPELINE.replace("3, 6]", "3, 7]");
    let sandbox = Sandbox::new(&[("scan.hlsl", SCAN), ("scan.yaml", SCAN_PIPELINE), ("wrong.yaml", &wrong)]);
    sandbox.run(0, "-T cs_6_0 compile /E main scan.hlsl -Fo scan.o");
    assert_has(&sandbox.run(0, "run scan.yaml scan.o").out, &["Name:            Out", "[ 0, 1, 3, 6 ]"]);
    assert_has(&sandbox.run(1, "run wrong.yaml scan.hlsl").err, &["Sums"]);
    let json = sandbox.json(0, "run scan.yaml scan.hlsl --wave-size 4,128");
    assert_eq!(json["runs"][1]["wave_size"], 128);
    assert_eq!(json["runs"][1]["buffers"][0]["bits"][0], json!([0, 1, 3, 6]));
}

#[test]
fn opt_runs_only_the_named_passes() {
    let sandbox = Sandbox::new(&[("a.hlsl", ROUND_DOWN)]);
    assert_has(&sandbox.run(0, "opt a.hlsl --passes mem2reg").out, &["call @"]);
    assert!(!sandbox.run(0, "opt a.hlsl --passes inline").out.contains("call @"));
}

#[test]
fn a_constant_expression_is_a_texel_offset_before_any_pass() {
    let source = "Texture2D T; SamplerState S; static const int K = 2;
                  float4 main(float2 uv : UV) : SV_Target { return T.Sample(S, uv, K * 2 - 1) + T.Load(0, int2(1, -2)); }";
    Sandbox::new(&[("a.hlsl", source)]).run(0, "compile a.hlsl -HV 202x -spirv --passes inline -Fo a.spv");
}

#[test]
fn flags_name_their_lines() {
    let json = Sandbox::new(&[("scan.hlsl", SCAN)]).json(0, "flags scan.hlsl -T cs_6_0");
    assert_eq!((&json["raw"], &json["features"], &json["global"]), (&0x80010.into(), &0x4000.into(), &0x10.into()));
    assert_eq!(json["flags"][1]["place"]["line"], 4);
}

#[test]
fn lists_and_completions_are_printed() {
    let sandbox = Sandbox::new(&[]);
    for (command, name) in [("passes", "jump-threading"), ("faults", "thread-noduplicate")] {
        assert!(sandbox.json(0, command).as_array().unwrap().iter().any(|row| row["name"] == name));
    }
    assert_has(&sandbox.run(0, "completions bash").out, &["--dump-pipeline"]);
}

#[test]
fn mistakes_exit_2_and_name_the_cause() {
    let sandbox = Sandbox::new(&[
        ("scan.hlsl", SCAN),
        ("bad.hlsl", &SCAN.replace("i + 1", "j")),
        ("bad.yaml", "Shaders: []\nBufers: []\n"),
    ]);
    let cases = [
        ("check absent.hlsl", "absent.hlsl"),
        ("check bad.hlsl", "bad.hlsl:4:"),
        ("check scan.hlsl --pipeline bad.yaml", "bad.yaml:2:"),
        ("check scan.hlsl --passes fold,flod", "no pass `flod`"),
        ("check scan.hlsl --fault none", "no fault `none`"),
        ("check scan.hlsl --against nothing", "--against nothing"),
        ("check scan.hlsl --wave-size 5", "4, 8, 16"),
        ("check scan.hlsl -Zork", "-Zork"),
        ("compile scan.hlsl -T hs_6_0", "needs [domain("),
        ("compile scan.hlsl -Fo absent/out", "cannot write"),
        ("fuzz --out c --shard 5/4", "I/N"),
        ("report .", "no campaign"),
    ];
    for (line, cause) in cases {
        assert_has(&sandbox.run(2, line).err, &[cause]);
    }
    assert_has(sandbox.json(2, "check bad.hlsl")["error"].as_str().unwrap(), &["bad.hlsl:4:"]);
}

#[test]
fn every_directive_can_pass_and_fail() {
    let fault = format!("FAULT: {FAULT}\n// EXPECT: differs");
    let twin = format!("//--- twin.hlsl\n{}", ROUND_DOWN.replace("i + 1", "1 + i"));
    let cases = [
        ("FIRES: inline", "", true),
        ("UNCHANGED: inline", "", false),
        ("PASSES: inline,inline\n// FIRES: fold", "", false),
        ("CHECK: udiv\n// CHECK-NOT: call", "", true),
        ("CHECK: sdiv", "", false),
        ("SAME-IR: twin.hlsl", twin.as_str(), true),
        ("SAME-IR: twin.hlsl", &twin.replace("1 + i", "2 + i"), false),
        (&format!("{fault}\n// KIND: value\n// PASS: fold"), "", true),
        (&format!("{fault}\n// KIND: precision"), "", false),
        (&format!("{fault}\n// PASS: dce"), "", false),
        ("EXPECT: differs", "", false),
        ("ERROR: nonsense", "nonsense", true),
        ("EXPECT: refused", "", false),
        ("WARNING: race", "", false),
    ];
    let sandbox = Sandbox::new(&[]);
    for (at, (directives, tail, _)) in cases.iter().enumerate() {
        sandbox.write(&format!("corpus/{at:02}.hlsl"), format!("// {directives}\n{ROUND_DOWN}{tail}"));
    }
    let json = sandbox.json(1, "test corpus --junit results.xml");
    for ((directives, _, passes), result) in cases.iter().zip(json["tests"].as_array().unwrap()) {
        assert_eq!(result["status"], if *passes { "passed" } else { "failed" }, "{directives}: {result}");
    }
    assert_has(&sandbox.read("results.xml"), &[r#"tests="14""#, r#"failures="9""#]);
    sandbox.write("typo.hlsl", format!("// ARGS: -Od\n// FIRE: inline\n{SCAN}"));
    assert_has(&sandbox.run(2, "test typo.hlsl").out, &["`FIRE` is no directive"]);
}

#[test]
fn offload_tests_run_as_they_are() {
    let test = format!(
        "#--- source.hlsl\n{SCAN}//--- pipeline.yaml\n{SCAN_PIPELINE}#--- end\n# RUN: split-file %s %t\n\
         # RUN: %dxc_target -T cs_6_0 -Fo %t.o %t/source.hlsl\n# RUN: %offloader %t/pipeline.yaml %t.o | FileCheck %s\n\
         # CHECK: Name: Out\n# CHECK: Data: [ 0, 1, 3, 6 ]\n"
    );
    let (other_check, other_result) = (test.replace("3, 6 ]", "3, 5 ]"), test.replace("3, 6]", "3, 5]"));
    let metal = format!("{test}# REQUIRES: Metal\n");
    let sandbox =
        Sandbox::new(&[("a.test", &test), ("b.test", &other_check), ("c.test", &other_result), ("d.test", &metal)]);
    assert_has(
        &sandbox.run(1, "test a.test b.test c.test d.test").out,
        &["PASS  a.test", "FAIL  b.test", "FAIL  c.test", "SKIP  d.test"],
    );
}

#[test]
fn our_corpus_passes() {
    let ran = Ran::of(Sandbox::new(&[]).command("test").arg(own("corpus")), 0);
    // DXC's tests run on its recorded output too. A preset's bugs are a record of what was found in a tool that CI does
    // not install, and a bug may be fixed in another version of a tool.
    let absent = ["dxc", "slangc", "clang", "spirv-cross", "naga"].map(|tool| format!("{tool} is not on PATH"));
    let is_excused =
        |line: &&str| absent.iter().any(|text| line.contains(text)) || line.contains("it does not show in");
    for line in ran.out.lines().filter(|line| line.starts_with("SKIP") && !is_excused(line)) {
        skip(line);
    }
}
