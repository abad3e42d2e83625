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

/// A discard, a derivative, a quad op, a sample, and inputs and outputs of several types.
const PIXEL: &str = "Texture2D<float4> Colours : register(t0);
SamplerState Sampler : register(s0);
struct Out { float4 colour : SV_Target0; uint2 bits : SV_Target1; float depth : SV_Depth; };
Out main(float4 place : SV_Position, float2 uv : TEXCOORD, nointerpolation uint id[2] : ID, bool front : SV_IsFrontFace) {
    Out o;
    o.colour = Colours.Sample(Sampler, uv) + ddx_fine(uv.x);
    o.bits = uint2(QuadReadAcrossY(id[0]) ^ id[1], front);
    o.depth = place.z;
    clip(uv.y - 0.3);
    return o;
}
";

const VERTEX: &str = "cbuffer Camera : register(b0) { float4x4 View; };
RWStructuredBuffer<uint> Count : register(u1);
float4 main(float3 place : POSITION, uint id : SV_VertexID, out uint tag : TAG) : SV_Position {
    InterlockedAdd(Count[0], 1);
    tag = 3 * id + 1;
    return mul(View, float4(place, 1));
}
";

#[test]
fn a_device_runs_vertex_and_pixel_shaders() {
    let Some(sandbox) = with_driver() else { return };
    for (source, profile) in [(PIXEL, "ps_6_6"), (VERTEX, "vs_6_6")] {
        sandbox.write("stage.hlsl", source);
        sandbox.run(0, &format!("compile stage.hlsl -T {profile} -spirv -Fo stage.spv"));
        for shader in [format!("stage.hlsl -T {profile}"), "stage.spv".into()] {
            let outcome = sandbox.json(0, &format!("check {shader} --against vulkan"));
            assert!(outcome["compared"].as_f64().unwrap() > 0.9, "{outcome}");
        }
    }
    sandbox.write("sum.hlsl", "float4 main(float4 p : P) : SV_Position { return WaveActiveSum(p); }");
    assert_has(
        &sandbox.json(3, "check sum.hlsl -T vs_6_0 --against vulkan").to_string(),
        &["wave ops in vertex shaders"],
    );
}

const DRAW: &str = "Shaders: [ { Stage: Vertex, Entry: main }, { Stage: Pixel, Entry: main } ]
Buffers:
  - { Name: Target, Format: Float32, Channels: 1, FillSize: 16, OutputProps: { Width: 2, Height: 2, Depth: 1 } }
DescriptorSets: []
Bindings: { RenderTarget: Target }
DispatchParameters: { VertexCount: 3 }
";

#[test]
fn a_device_runs_both_stages_of_a_draw() {
    let Some(sandbox) = with_driver() else { return };
    sandbox.write("draw.yaml", DRAW);
    let corners =
        "float4 main(uint i : SV_VertexID) : SV_Position { return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }";
    sandbox.write("corners.hlsl", corners);
    sandbox.write(
        "paint.hlsl",
        "float main(float4 p : SV_Position) : SV_Target { clip(p.x + p.y - 1.5); return p.x + 8 * p.y; }",
    );
    sandbox.run(0, "compile corners.hlsl -T vs_6_0 -spirv -Fo corners.spv");
    sandbox.run(0, "compile paint.hlsl -T ps_6_0 -spirv -Fo paint.spv");
    assert_has(&sandbox.run(0, "run draw.yaml corners.spv paint.spv --engine vulkan").out, &["[ 0, 5.5, 12.5, 13.5 ]"]);
}

#[test]
fn an_offset_that_wraps_is_no_fault_of_the_driver() {
    let Some(sandbox) = with_driver() else { return };
    let far = "StructuredBuffer<uint4> In; RWStructuredBuffer<uint> Out;
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = In[0x10000000 + i].y; }";
    sandbox.write("far.hlsl", far);
    let ran = sandbox.command("check far.hlsl --against vulkan").output().unwrap();
    assert!(matches!(ran.status.code(), Some(0 | 3)), "{ran:?}");
}

/// Stands before the system's loader. A shader with the constant `LOSES` loses its device for good, and one with
/// `EXHAUSTS` runs it out of memory.
const FAILING_LOADER: &str = r#"#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
typedef void *Lookup(void *, const char *);
typedef struct { int type; void *next; uint32_t flags; size_t bytes; uint32_t *words; } ModuleInfo;
static Lookup *of_device;
static void *lost;
static int create(void *device, ModuleInfo *info, void *allocator, void *module) {
    for (size_t at = 0; at < info->bytes / 4; at++) {
        if (info->words[at] == EXHAUSTS) return -2;
        if (info->words[at] == LOSES) lost = device;
    }
    return ((int (*)(void *, void *, void *, void *))of_device(device, "vkCreateShaderModule"))(device, info, allocator, module);
}
static int await(void *device, uint32_t count, void *fences, uint32_t all, uint64_t time) {
    int result = ((int (*)(void *, uint32_t, void *, uint32_t, uint64_t))of_device(device, "vkWaitForFences"))(device, count, fences, all, time);
    return device == lost ? -4 : result;
}
static void destroy(void *device, void *allocator) {
    if (device == lost) lost = 0;
    ((void (*)(void *, void *))of_device(device, "vkDestroyDevice"))(device, allocator);
}
static void *lookup(void *device, const char *name) {
    if (!strcmp(name, "vkCreateShaderModule")) return create;
    if (!strcmp(name, "vkWaitForFences")) return await;
    return strcmp(name, "vkDestroyDevice") ? of_device(device, name) : destroy;
}
void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Lookup *)dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr"))(instance, name);
    if (strcmp(name, "vkGetDeviceProcAddr")) return found;
    of_device = found;
    return lookup;
}
"#;

#[test]
#[cfg(target_os = "linux")]
fn a_lost_device_is_opened_again_and_one_without_memory_is_no_finding() {
    let Some(sandbox) = with_driver() else { return };
    sandbox.write("loader.c", FAILING_LOADER);
    let build = "-shared -fPIC -DLOSES=7654321 -DEXHAUSTS=1234567 loader.c -o loader.so -ldl";
    Ran::of(Command::new("cc").args(build.split(' ')).current_dir(sandbox.path(".")), 0);
    for (name, constant) in [("a", "7654321"), ("b", "2"), ("c", "1234567"), ("d", "3")] {
        sandbox.write(&format!("shaders/{name}.hlsl"), SCAN.replace("i + 1", &format!("i + {constant}")));
    }
    let outcome = sandbox.json(1, "check shaders --jobs 1 --against vulkan=./loader.so");
    assert_eq!(of_shaders(&outcome, "verdict"), ["differs", "equivalent", "inconclusive", "equivalent"]);
    assert_eq!(outcome["findings"][0]["kind"], "crash");
}
