//! Inputs that are too large, or damaged. Each compiler crate tests its own limits one by one.

use super::*;

fn shader(declarations: &str, body: &str) -> String {
    format!("{declarations}\n{}", SCAN.replace("Out[i] = WavePrefixSum(i + 1);", body))
}

#[test]
fn past_a_limit_the_exit_code_is_2_and_the_message_names_it() {
    let calls: String = (1..3000).map(|n| format!("uint f{n}(uint x) {{ return f{}(x) + 1; }}\n", n - 1)).collect();
    let large_group = shader("", "uint a[1000000]; a[i] = i; GroupMemoryBarrierWithGroupSync(); Out[i] = a[i];");
    let cases = [
        (shader("#include \"a.hlsl\"", ""), "#include depth"),
        (shader("", &format!("Out[i] = {}1;", "- ".repeat(50_000))), "nesting depth"),
        (shader("", "uint a[2000000000];"), "array's length"),
        (SCAN.replace("4, 1, 1", "4096, 4096, 1"), "threads in a group"),
        (shader(&format!("uint f0(uint x) {{ return x; }}\n{calls}"), "Out[i] = f2999(i);"), "nest deeper"),
        (large_group.replace("4, 1, 1", "1024, 1, 1"), "a group exceeds"),
    ];
    for (source, limit) in cases {
        assert_has(&Sandbox::new(&[("a.hlsl", &source)]).run(2, "check a.hlsl").err, &[limit, "limit of"]);
    }

    let launch = format!("{SCAN_PIPELINE}DispatchParameters:\n  DispatchGroupCount: [65535, 65535, 65535]\n");
    for pipeline in [launch, SCAN_PIPELINE.replace("FillSize: 16", "FillSize: 40000000000")] {
        let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("a.yaml", &pipeline)]);
        for line in ["run a.yaml a.hlsl", "check a.hlsl --pipeline a.yaml"] {
            assert_has(&sandbox.run(2, line).err, &["limit of"]);
        }
    }
}

#[test]
fn a_damaged_file_is_refused_with_a_position() {
    let tabbed = SCAN_PIPELINE.replace("    Entry", "\tEntry");
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("cut.yaml", &SCAN_PIPELINE[..80]), ("tab.yaml", &tabbed)]);
    for (name, options, position) in [("a.spv", "-spirv", "a.spv: byte "), ("a.wir", "", "a.wir:")] {
        sandbox.run(0, &format!("compile a.hlsl {options} -Fo {name}"));
        let whole = std::fs::read(sandbox.path(name)).unwrap();
        sandbox.write(name, &whole[..whole.len() - 22]);
        assert_has(&sandbox.run(2, &format!("check {name}")).err, &[position]);
    }
    assert_has(&sandbox.run(2, "run cut.yaml a.hlsl").err, &["cut.yaml:5"]);
    assert_has(&sandbox.run(2, "run tab.yaml a.hlsl").err, &["tab.yaml:3", "tabs"]);
}
