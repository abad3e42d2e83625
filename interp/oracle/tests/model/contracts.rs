//! Declarations that no run shows, each changed in a way that matters and in one that does not.

use wavecheck_oracle::Plan;

use crate::compiled;
use crate::oracle::{judge_modules, verdict};

const PIXEL: &str = "float4 main(@ float2 uv : UV, float3 n : NORMAL) : SV_Target { return float4(uv, n.xy); }";
const NESTED: &str = "struct V { centroid float2 uv : UV; }; float4 main(@ V v) : SV_Target { return v.uv.xyxy; }";
const UNREAD: &str = "float4 main(@ float2 uv : UV, float4 c : COLOR) : SV_Target { return c; }";
const EARLY: &str = "@ float4 main(float4 c : COLOR) : SV_Target { return c; }";
const KERNEL: &str =
    "RWStructuredBuffer<uint> B; @ [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { B[i] += i; }";
const RESOURCE: &str = "@; [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { B[i] = B[i] * 0.5 + i; }";
const HEAP: &str = "[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { @ RWStructuredBuffer<uint> b = ResourceDescriptorHeap[3]; b[i] += i; }";

/// A shader with `@` in it, what stands there before and after, and a part of the finding's message.
#[rustfmt::skip]
const CHANGES: &[(&str, &str, &str, Option<&str>)] = &[
    (PIXEL, "noperspective centroid", "noperspective", Some("without perspective at the centroid and is")),
    (PIXEL, "", "sample", Some("is interpolated at each sample")),
    (PIXEL, "nointerpolation", "noperspective", Some("was flat")),
    (PIXEL, "linear", "", None),
    (PIXEL, "sample centroid", "sample", None),
    (NESTED, "nointerpolation", "", Some("was flat and is interpolated at the centroid")),
    // A parameter is read on entry, whatever the body does with it.
    (UNREAD, "centroid", "", Some("was interpolated at the centroid")),
    (EARLY, "[earlydepthstencil]", "", Some("no longer forced")),
    (EARLY, "", "[earlydepthstencil]", Some("now forced")),
    (KERNEL, "[WaveSize(32)]", "[WaveSize(64)]", Some("wave size was 32 and is 64")),
    (KERNEL, "[WaveSize(16)]", "", Some("wave size was 16 and is any")),
    (RESOURCE, "RWBuffer<float> B : register(u2)", "RWBuffer<float> B : register(u2, space1)", Some("is at register u2 of space 1")),
    (RESOURCE, "RWBuffer<float> B", "RWBuffer<float> B : register(u5)", None),
    (RESOURCE, "RWBuffer<snorm float> B", "RWBuffer<unorm float> B", Some("had snorm texels")),
    (RESOURCE, "typedef unorm float T; RWBuffer<T> B", "RWBuffer<unorm float> B", None),
    (RESOURCE, "globallycoherent RWBuffer<float> B", "RWBuffer<float> B", Some("no longer globally coherent")),
    (RESOURCE, "RWBuffer<float> B", "globallycoherent RWBuffer<float> B", None),
    (HEAP, "globallycoherent", "", Some("from the heap is no longer")),
    (HEAP, "", "globallycoherent", None),
];

#[test]
fn a_changed_declaration_is_a_finding_only_if_something_relies_on_it() {
    for &(shader, before, after, expected) in CHANGES {
        let profile = if shader.contains("numthreads") { "cs_6_6" } else { "ps_6_6" };
        let [old, new] = [before, after].map(|text| compiled(profile, &shader.replace('@', text)));
        let judged = judge_modules(old, new, &Plan::default());
        let messages: Vec<&str> = judged.judgement.findings.iter().map(|finding| &*finding.message).collect();
        match expected {
            Some(text) => assert!(
                verdict(&judged) == "contract" && messages[0].contains(text),
                "{before} to {after}: {messages:?}"
            ),
            None => assert_eq!(verdict(&judged), "same", "{before} to {after}: {messages:?}"),
        }
    }
}

#[test]
fn a_difference_of_layout_is_named() {
    let shader = "struct S { uint a; @ }; RWStructuredBuffer<S> B; [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { B[i].a = i + 77; }";
    let [old, new] = ["uint b;", "uint2 b;"].map(|text| compiled("cs_6_6", &shader.replace('@', text)));
    let message = &judge_modules(old, new, &Plan::default()).judgement.findings[0].message;
    assert!(message.ends_with("B has stride 8 against 12"), "{message}");
}
