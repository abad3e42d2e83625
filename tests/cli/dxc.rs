//! DXC as a subject. Each test says so if `dxc` is missing. The bugs in `corpus/found` test the naming of its passes.

use super::*;

#[test]
fn diff_takes_the_options_that_show_in_a_compiled_container() {
    if !is_installed("dxc") {
        return;
    }
    let source = "float4 vs(float4 p : POSITION) : SV_Position { return p; }
                  uint ps() : SV_Target { return sizeof(half) * __SHADER_TARGET_MINOR; }";
    let sandbox = Sandbox::new(&[("a.hlsl", source)]);
    let mut dxc = Command::new("dxc");
    dxc.args("a.hlsl -T ps_6_2 -E ps -enable-16bit-types -Fo a.cso".split(' ')).current_dir(sandbox.path("."));
    assert!(dxc.status().unwrap().success());
    assert_eq!(sandbox.json(0, "diff a.hlsl a.cso")["compared"], 1.0);
    sandbox.run(1, "diff a.hlsl a.cso -T ps_6_6");
}

#[test]
fn a_refusal_is_inconclusive_and_a_sound_compilation_is_equivalent() {
    if !is_installed("dxc") {
        return;
    }
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("new.hlsl", &SCAN.replace("WavePrefixSum", "WaveMatch"))]);
    assert_eq!(sandbox.json(0, "check a.hlsl --against dxc")["compared"], 1.0);
    assert_has(&sandbox.run(3, "check new.hlsl -T cs_6_0 --against dxc").out, &["refused it"]);
}
