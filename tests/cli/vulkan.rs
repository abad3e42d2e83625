//! A real Vulkan driver against the model. Without a driver, these say that they were skipped.

use super::*;

/// Every kind of descriptor, and a loop whose lanes leave at different times.
pub(super) const DESCRIPTORS: &str = "cbuffer Constants : register(b0) { uint Rounds; float Scale; };
StructuredBuffer<uint2> Pairs[2] : register(t0);
ByteAddressBuffer Raw : register(t2);
Buffer<float4> Typed : register(t3);
Texture2DArray<float4> Layers : register(t4);
SamplerState Sampler : register(s0);
RWStructuredBuffer<uint> Out : register(u0);
RWTexture2D<float> Picture : register(u1);
[numthreads(8, 1, 1)]
void main(uint i : SV_GroupIndex) {
    uint sum = Pairs[1][i].y + Raw.Load(4 * i);
    for (uint round = 0; round < (Rounds + i) % 5; round++)
        sum += WavePrefixSum(sum);
    Out[i] = sum;
    Out.IncrementCounter();
    float sampled = Layers.SampleLevel(Sampler, float3(i / 8.0 + 0.03, 0.3, 1), 1).y;
    Picture[uint2(i, 1)] = Typed[i].z * Scale + sampled + Layers.Load(int4(i % 2, 1, 2, 1)).x;
}
";

fn with_driver() -> Option<Sandbox> {
    let wrong = SCAN_PIPELINE.replace("3, 6", "3, 7");
    let files = [("scan.hlsl", SCAN), ("scan.yaml", SCAN_PIPELINE), ("wrong.yaml", &wrong), ("all.hlsl", DESCRIPTORS)];
    let sandbox = Sandbox::new(&files);
    let said = sandbox.command("run scan.yaml scan.hlsl --engine vulkan").output().unwrap().stderr;
    if String::from_utf8_lossy(&said).contains("install a Vulkan driver") {
        skip("there is no Vulkan driver");
        return None;
    }
    Some(sandbox)
}

#[test]
fn a_device_runs_pipelines() {
    let Some(sandbox) = with_driver() else { return };
    sandbox.run(0, "compile scan.hlsl -spirv -Fo scan.spv");
    for shader in ["scan.hlsl", "scan.spv"] {
        assert_has(&sandbox.run(0, &format!("run scan.yaml {shader} --engine vulkan")).out, &["[ 0, 1, 3, 6 ]"]);
    }
    assert_has(&sandbox.run(1, "run wrong.yaml scan.hlsl --engine vulkan").err, &["Out[3] is 6, expected 7"]);
}

#[test]
fn a_device_agrees_with_the_model() {
    let Some(sandbox) = with_driver() else { return };
    let outcome = sandbox.json(0, "check all.hlsl --against vulkan");
    assert!(outcome["compared"].as_f64().unwrap() > 0.9, "{outcome}");
}

#[test]
fn a_missing_driver_says_what_to_install() {
    let sandbox = Sandbox::new(&[("scan.hlsl", SCAN)]);
    let ran = sandbox.run(2, "check scan.hlsl --against vulkan=absent.so");
    assert_has(&ran.err, &["absent.so", "install a Vulkan driver"]);
}
