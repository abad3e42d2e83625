//! Edits to shaders of each stage that hands things to another, and to shaders that wait.

use wavecheck_oracle::Plan;

use crate::compiled;
use crate::oracle::{judge_modules, verdict};

/// DXC's options after `-T`, and a source.
type Shader = (&'static str, &'static str);

const GEOMETRY: Shader = ("gs_6_0", "
struct V { float4 p : SV_Position; float2 uv : UV; };
[maxvertexcount(6)] void main(triangle V v[3], uint id : SV_PrimitiveID, inout TriangleStream<V> s) { for (uint i = 0; i < 3; ++i) s.Append(v[i]);
s.RestartStrip(); if (id & 1) { s.Append(v[2]); s.Append(v[1]); s.Append(v[0]); } }");

const HULL: Shader = (
    "hs_6_0",
    r#"
struct V { float4 p : SV_Position; float2 uv : UV; };
struct C { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; float2 uv : UV; };
C constants(InputPatch<V, 3> v, OutputPatch<V, 3> o) { C c; c.e[0] = v[0].p.x; c.e[1] = v[1].p.x; c.e[2] = o[2].p.y; c.i = 2; c.uv = o[1].uv; return c; }
[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)] [patchconstantfunc("constants")]
V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { V o = v[i]; o.p.y += v[(i + 1) % 3].uv.x; return o; }"#,
);

const DOMAIN: Shader = (
    "ds_6_0",
    r#"
struct V { float4 p : SV_Position; float2 uv : UV; };
struct C { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; float2 uv : UV; };
[domain("tri")] V main(C c, float3 w : SV_DomainLocation, OutputPatch<V, 3> v) { V o; o.p = w.x * v[0].p + w.y * v[1].p + w.z * v[2].p; o.uv = c.uv; return o; }"#,
);

const QUERY: Shader = ("cs_6_5", "
RaytracingAccelerationStructure Scene; StructuredBuffer<float3> Way; RWStructuredBuffer<float4> Out;
[numthreads(32, 1, 1)] void main(uint i : SV_GroupIndex) { RayDesc ray = { float3(0, 0, 0), 0.01, normalize(Way[i]), 900 };
RayQuery<RAY_FLAG_NONE> q; q.TraceRayInline(Scene, 0, 255, ray);
while (q.Proceed()) if (q.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) { if (q.CandidateTriangleBarycentrics().x < 0.5) q.CommitNonOpaqueTriangleHit(); } else q.CommitProceduralPrimitiveHit(1.5);
Out[i] = q.CommittedStatus() == COMMITTED_NOTHING ? -1 : float4(q.CommittedRayT(), q.CommittedInstanceID(), q.CommittedPrimitiveIndex(), q.CommittedObjectToWorld3x4()[1][2]); }");

const GENERATION: Shader = (
    "lib_6_5",
    r#"
struct P { float3 colour; uint depth; bool hit; };
RaytracingAccelerationStructure Scene; RWTexture2D<float4> Out; cbuffer K { float3 eye; };
[shader("raygeneration")] void main() { uint2 at = DispatchRaysIndex().xy; P p = { float3(0, 0, 1), 1, false };
RayDesc ray = { eye, 0.01, float3((at + 0.5) / DispatchRaysDimensions().xy, 1), 100 }; TraceRay(Scene, 0, 255, 0, 1, 0, ray, p);
if (p.hit) { ray.TMax = 5; TraceRay(Scene, 4, 255, 1, 1, 1, ray, p); } Out[at] = float4(p.colour, p.depth); }"#,
);

const ANY_HIT: Shader = (
    "lib_6_5",
    r#"
struct P { float3 colour; uint depth; bool hit; };
[shader("anyhit")] void main(inout P p, BuiltInTriangleIntersectionAttributes a) { p.depth++; if (a.barycentrics.x > 0.5) IgnoreHit();
p.colour = mul(ObjectToWorld3x4(), float4(ObjectRayOrigin(), 1)) * RayTCurrent(); if (HitKind() == 254) AcceptHitAndEndSearch(); }"#,
);

const INTERSECTION: Shader = (
    "lib_6_5",
    r#"
struct A { float2 at; };
[shader("intersection")] void main() { A a = { ObjectRayOrigin().xy }; if (!ReportHit(RayTMin() + 1, 3, a)) return; a.at.x = RayTCurrent(); ReportHit(RayTMin() + 0.5, 4, a); }"#,
);

const ADDRESSES: Shader = ("cs_6_5 -spirv", "
struct K { uint64_t from, to; }; [[vk::push_constant]] K k; RWStructuredBuffer<float> Out;
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { Out[i] = vk::RawBufferLoad<float>(k.from + 4 * i) * 2; vk::RawBufferStore<uint>(k.to + 4 * i, i + 1); }");

const WAVES: Shader = ("cs_6_6", "
StructuredBuffer<uint> U; RWStructuredBuffer<uint> Out; groupshared uint flag, data;
[WaveSize(32)] [numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) { uint s = 0; if (i == 0) flag = 0; GroupMemoryBarrierWithGroupSync();
if (i == 0) { do InterlockedOr(flag, 0, s); while (s == 0); GroupMemoryBarrier(); Out[0] = data; }
if (i == 40) { data = U[0] + 1; GroupMemoryBarrier(); InterlockedOr(flag, 1); } }");

const LATER_GROUP: Shader = ("cs_6_6", "
StructuredBuffer<uint> U; globallycoherent RWStructuredBuffer<uint> Chain; RWStructuredBuffer<uint> Out;
[numthreads(1, 1, 1)] void main(uint g : SV_GroupID) { uint s = 1, old; if (g == 0) { do InterlockedOr(Chain[1], 0, s); while (s == 0); }
InterlockedExchange(Chain[g], (s + 2 * U[g]) | 1, old); Out[g] = s; }");

/// A shader, a piece of it, what that becomes, and the verdict.
#[rustfmt::skip]
const EDITS: &[(Shader, &str, &str, &str)] = &[
    (GEOMETRY, "v[i]", "v[2 - i]", "value"),
    (GEOMETRY, "s.RestartStrip();", "", "value"),
    (GEOMETRY, "id & 1", "id & 2", "value"),
    (GEOMETRY, "count(6)", "count(7)", "contract"),
    (GEOMETRY, "s.RestartStrip(); if (id & 1) {", "if (id & 1) { s.RestartStrip(); s.RestartStrip();", "same"),
    (HULL, "o[2].p.y", "v[2].p.y", "value"),
    (HULL, "(i + 1) % 3", "(i + 2) % 3", "value"),
    (HULL, "triangle_cw", "triangle_ccw", "contract"),
    (HULL, "(i + 1) % 3", "i == 2 ? 0 : i + 1", "same"),
    (DOMAIN, "w.z * v[2]", "w.z * v[1]", "value"),
    (DOMAIN, "c.uv;", "v[0].uv;", "value"),
    (DOMAIN, "w.x * v[0].p + w.y * v[1].p", "v[1].p * w.y + v[0].p * w.x", "same"),
    (QUERY, ".x < 0.5", ".y < 0.5", "value"),
    (QUERY, "CommittedInstanceID", "CommittedInstanceIndex", "value"),
    (QUERY, "<RAY_FLAG_NONE>", "<RAY_FLAG_CULL_BACK_FACING_TRIANGLES>", "value"),
    (QUERY, "Hit(1.5)", "Hit(1.75)", "value"),
    (QUERY, "[1][2]", "[2][1]", "value"),
    (QUERY, "0, 255", "0, 15", "value"),
    (QUERY, "normalize(Way[i])", "Way[i] / length(Way[i])", "same"),
    (GENERATION, "4, 255, 1, 1, 1", "4, 255, 1, 1, 0", "value"),
    (GENERATION, "TMax = 5", "TMax = 6", "value"),
    (GENERATION, "0, 1), 1, false", "0, 1), 2, false", "value"),
    (GENERATION, "p.hit)", "!p.hit)", "value"),
    (GENERATION, "4, 255,", "4, 511,", "same"),
    (ANY_HIT, "IgnoreHit()", "AcceptHitAndEndSearch()", "value"),
    (ANY_HIT, "p.depth++; if (a.barycentrics.x > 0.5) IgnoreHit();", "if (a.barycentrics.x > 0.5) IgnoreHit(); p.depth++;", "value"),
    (ANY_HIT, "ObjectToWorld", "WorldToObject", "value"),
    (ANY_HIT, "== 254", "== 255", "value"),
    (ANY_HIT, "p.depth++", "p.depth += 1", "same"),
    (INTERSECTION, "a.at.x = RayTCurrent();", "a.at.x = RayTMin() + 1;", "same"),
    (INTERSECTION, "0.5, 4", "0.5, 5", "value"),
    (INTERSECTION, "if (!ReportHit(RayTMin() + 1, 3, a)) return;", "ReportHit(RayTMin() + 1, 3, a);", "value"),
    (ADDRESSES, "k.from + 4 * i", "k.from + 8 * i", "value"),
    (ADDRESSES, "i + 1)", "i)", "value"),
    (ADDRESSES, "k.to + 4 * i", "k.to + (i << 2)", "same"),
    (WAVES, "do InterlockedOr(flag, 0, s); while (s == 0);", "InterlockedOr(flag, 0, s);", "undefined"),
    (WAVES, "U[0] + 1", "U[0] + 2", "value"),
    (WAVES, "do InterlockedOr(flag, 0, s); while (s == 0);", "while (s == 0) InterlockedAdd(flag, 0, s);", "same"),
    (LATER_GROUP, "Out[g] = s;", "Out[g] = s ^ (g == 0);", "value"),
    (LATER_GROUP, "do InterlockedOr(Chain[1], 0, s); while (s == 0);", "InterlockedOr(Chain[1], 0, s);", "value"),
    (LATER_GROUP, "do InterlockedOr(Chain[1], 0, s); while (s == 0);", "for (s = 0; s == 0;) InterlockedAdd(Chain[1], 0, s);", "same"),
];

#[test]
fn each_edit_gets_its_verdict() {
    let judge = |&((profile, source), from, to, expected): &(Shader, &str, &str, &str)| {
        assert_eq!(source.matches(from).count(), 1, "{from}");
        let [old, new] = [source, &source.replace(from, to)].map(|text| compiled(profile, text));
        let found = verdict(&judge_modules(old, new, &Plan::default()));
        (found != expected).then(|| format!("{found} for {from} as {to}"))
    };
    let wrong: Vec<_> = EDITS.iter().filter_map(judge).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
