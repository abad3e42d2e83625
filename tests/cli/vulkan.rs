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

/// A ray query, signed and three-channel images, and a gather with a negative offset.
const SCENES_AND_FORMATS: &str = "RaytracingAccelerationStructure Scene : register(t0);
StructuredBuffer<float3> Ways : register(t1);
Texture2D<float3> Colours : register(t2);
SamplerState Sampler : register(s0);
RWStructuredBuffer<uint> Out : register(u0);
RWBuffer<int> Least : register(u1);
RWTexture2D<float3> Picture : register(u2);
[numthreads(32, 1, 1)]
void main(uint i : SV_GroupIndex) {
    RayDesc ray = { float3(0, 0, 0), 0.01, Ways[i], 900 };
    RayQuery<RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES> q;
    q.TraceRayInline(Scene, 0, 255, ray);
    q.Proceed();
    Out[i] = q.CommittedStatus() == COMMITTED_NOTHING ? 1000 : q.CommittedInstanceID() * 16 + q.CommittedPrimitiveIndex();
    InterlockedMin(Least[i], -int(i));
    Picture[uint2(i, 0)] = Colours.Load(int3(i % 2, 1, 0)).zyx + Colours.Gather(Sampler, 0.3, int2(-1, 0)).x;
}
";

const ADDRESSES: &str = "struct Root { uint64_t to; }; [[vk::push_constant]] Root root;
[numthreads(1, 1, 1)] void main() { vk::RawBufferStore<uint>(root.to, 1); }";

#[test]
fn a_device_traces_rays_and_gets_formats_that_it_has() {
    let Some(sandbox) = with_driver() else { return };
    sandbox.write("rays.hlsl", SCENES_AND_FORMATS);
    let outcome = sandbox.json(0, "check rays.hlsl -T cs_6_5 --against vulkan");
    assert!(outcome["compared"].as_f64().unwrap() > 0.9, "{outcome}");
}

#[test]
fn what_a_device_cannot_be_given_is_named() {
    let Some(sandbox) = with_driver() else { return };
    sandbox.write("addresses.hlsl", ADDRESSES);
    let outcome = sandbox.json(3, "check addresses.hlsl -spirv --against vulkan");
    assert_has(&outcome.to_string(), &["buffer addresses"]);
    let mut command = sandbox.command("check scan.hlsl --against vulkan");
    let ran = Ran::of(command.env("WAVECHECK_VULKAN_DEVICE", "no such"), 2);
    assert_has(&ran.err, &["`no such`, and the devices are"]);
}

#[test]
fn a_missing_driver_says_what_to_install() {
    let sandbox = Sandbox::new(&[("scan.hlsl", SCAN)]);
    let ran = sandbox.run(2, "check scan.hlsl --against vulkan=absent.so");
    assert_has(&ran.err, &["absent.so", "install a Vulkan driver"]);
}
