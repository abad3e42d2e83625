//! `--set`.

use super::*;

fn shader(body: &str) -> String {
    format!(
        "struct View {{ float zoom; uint key; }};\ncbuffer Frame : register(b0) {{ uint Count; View view; }};
RWStructuredBuffer<uint> Out : register(u0);\n[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{\n{body}\n}}\n"
    )
}

#[test]
fn a_bound_keeps_out_inputs_that_no_application_gives() {
    let [before, after] = ["min(Count, 63)", "Count"].map(|value| shader(&format!("Out[i] = {value} * i;")));
    let sandbox = Sandbox::new(&[("a.hlsl", &before), ("b.hlsl", &after)]);
    sandbox.run(0, "compile b.hlsl -spirv -Fo b.spv");
    for after in ["b.hlsl", "b.spv"] {
        for (options, code) in
            [("", 1), ("--set Count=0..63", 0), ("--set Count=0..64", 1), ("--set Count=7", 0), ("--set Count=1000", 1)]
        {
            sandbox.run(code, &format!("diff a.hlsl {after} {options}"));
        }
    }
    sandbox.write("wavecheck.toml", "set = { Count = '0..63', view.zoom = 0.5 }");
    sandbox.run(0, "diff a.hlsl b.hlsl");
    sandbox.run(1, "diff a.hlsl b.hlsl --set Count=64");
}

#[test]
fn an_inconclusive_verdict_names_the_constant_that_helps() {
    let hash = "uint h = view.key; for (uint k = 0; k < 4; ++k) h = (h ^ h >> 15) * (h | 0x2c1b3c6d);";
    let wanted = (0..4).fold(77_777u32, |h, _| (h ^ h >> 15).wrapping_mul(h | 0x2c1b_3c6d));
    let sandbox =
        Sandbox::new(&[("a.hlsl", &shader(&format!("{hash}\nif (h == {wanted}u) Out[i] = Out[i] * 3 + Count;")))]);
    assert_has(&sandbox.run(3, "check a.hlsl").out, &["try: --set", "key=0..63"]);
    sandbox.run(0, "check a.hlsl --set key=77777");
}

#[test]
fn code_that_a_setting_rules_out_does_not_lower_the_coverage() {
    let body = "if (Count == 1) Out[i] += i; else Out[i] = WavePrefixSum(Out[i] * Out[i] + view.key);";
    let json = Sandbox::new(&[("a.hlsl", &shader(body))]).json(0, "check a.hlsl --set Count=1");
    assert_eq!(json["coverage"], 1.0);
}

#[test]
fn a_setting_that_names_nothing_is_an_error() {
    let sandbox = Sandbox::new(&[("s/a.hlsl", &shader("Out[i] += Count;")), ("s/b.hlsl", SCAN)]);
    sandbox.run(0, "check s --set Count=3");
    assert_has(&sandbox.run(2, "check s --set Cuont=3").err, &["Cuont=3", "names no member"]);
    assert_has(&sandbox.run(2, "check s --set Count=-3").err, &["cannot hold -3"]);
}
