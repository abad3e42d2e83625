//! Rewrites that are wrong in a quiet way must not be proved, and their nearest right ones must be.

use std::time::Duration;

use wavecheck_interp::engine::Latitude;
use wavecheck_ir::{EntryFlags, Language, Marks, Module, Op};
use wavecheck_prove::{Answer, Concern, Obstacle, Unproved};

use super::{Setting, compiled, prove, solver};

const PRELUDE: &str = "
StructuredBuffer<uint> In : register(t0);
StructuredBuffer<float> F : register(t1);
StructuredBuffer<uint> Bank[2] : register(t2);
Texture2D<float4> Tex : register(t4);
SamplerState A : register(s0), B : register(s1);
RWStructuredBuffer<uint> Out : register(u0);
RWStructuredBuffer<uint> Sum : register(u1);
RWStructuredBuffer<float> Real : register(u2);
RWByteAddressBuffer Raw : register(u3);
RWTexture2D<uint> Img : register(u4);
globallycoherent RWStructuredBuffer<uint> Mail : register(u5);
groupshared uint tile[8];
#define SYNC GroupMemoryBarrierWithGroupSync()
";

/// A compute shader of two waves around `body`, or a pixel shader if it returns a colour.
fn shader(body: &str) -> Module {
    let (profile, head) = match body.contains("return float4") {
        true => (
            "ps_6_6",
            "float4 main(float4 pos : SV_Position, float2 uv : UV, nointerpolation uint u : U) : SV_Target {",
        ),
        false => (
            "cs_6_6",
            "[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex, uint3 group : SV_GroupID) {
             uint u = In[i], v = In[i + 8]; float a = F[i], b = F[i + 8];",
        ),
    };
    compiled(&format!("{PRELUDE}{head}\n{body}\n}}"), &["-T".into(), profile.into()])
}

/// Each row is a shader, a rewrite of it that is right, and rewrites that are wrong.
type Rows = &'static [(&'static str, &'static str, &'static [&'static str])];

fn check(rows: Rows) {
    let Some(solver) = solver() else { return };
    for (before, right, wrong) in rows {
        let answer =
            |after, time| prove(&shader(before), &shader(after), &solver, Setting { time, ..Setting::default() });
        assert_eq!(answer(right, Setting::default().time), Answer::Proved, "`{before}` to `{right}`");
        for after in *wrong {
            let answer = answer(after, Duration::from_secs(2));
            println!("`{after}`: {answer:?}");
            assert_ne!(answer, Answer::Proved, "`{before}` to `{after}`");
            assert!(!matches!(answer, Answer::Unproved(Unproved { obstacle: Obstacle::Solver(_), .. })), "{answer:?}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn undefined_values() {
    check(&[
        ("uint r; if (u == 77777) r = v; Out[i] = r;", "Out[i] = v;", &["Out[i] = 0;", "uint r; Out[i] = r;"]),
        ("uint r; Out[i] = r & 0xff00 | u & 0xff;", "Out[i] = u & 0xffff;", &["Out[i] = u & 0x1ffff;", "Out[i] = u & 0xfffe;"]),
        ("Out[i] = 0;", "uint r; Out[i] = r & 0;", &["uint r; Out[i] = r ^ r;", "uint r; Out[i] = r - r;", "uint r; if (r) Out[i] = 0;"]),
        ("Out[i] = u;", "uint r; Out[i] = u == 5 ? 5 : u | r * 0;", &["uint r; Out[i] = u == 0x5eed5eed ? r : u;"]),
        ("Out[i] = u / (v | 1);", "uint d = v | 1; Out[i] = u / d;", &["uint dead = u / (v - 0x1234567); Out[i] = u / (v | 1);"]),
        ("Out[i] = u / v;", "Out[i] = v ? u / v : 9;", &["Out[i] = v == 1 << 20 ? 0 : u / v;", "Out[i] = u / v + (int)u / (int)v * 0;"]),
        ("uint t[3] = { 1, 2, 3 }; Out[i] = t[min(u, 2)];", "Out[i] = min(u, 2) + 1;", &["uint t[3] = { 1, 2, 3 }; Out[i] = t[u == 99999 ? 3 : min(u, 2)];"]),
        ("Out[i] = (uint)a;", "Out[i] = asint(a) >= 0x4f800000 ? 7 : (uint)a;", &["Out[i] = (uint)(int)a;"]),
        ("Out[i] = select((int)a > 3, u, v);", "Out[i] = (int)a > 3 ? u : v;", &["Out[i] = (int)a > 3 ? v : u;"]),
        ("Out[i] = u;", "Out[i] = (int)a > 3 ? u + v - v : u;",
         &["Out[i] = (int)a == 3 && a > 1e20 ? v : u;", "uint r; Out[i] = r ? v : u;", "uint r; if (r + v != 0) r = u / v; Out[i] = u;"]),
        ("uint r; if (r) Sum[i] = 1; Out[i] = u;", "Out[i] = u;", &["Out[i] = v;"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn lanes() {
    check(&[
        ("if (u != 0xabcdef) Out[i] = WaveActiveSum(v);", "if (u == 0xabcdef) return; Out[i] = WavePrefixSum(v) * 0 + WaveActiveSum(v);",
         &["uint s = WaveActiveSum(v); if (u != 0xabcdef) Out[i] = s;"]),
        ("Out[i] = WaveReadLaneAt(v, 0);", "Out[i] = WaveReadLaneFirst(v);",
         &["if (u == 0x777777) Out[i] = WaveReadLaneAt(v, 0); else Out[i] = WaveReadLaneAt(v, 0);"]),
        ("uint r; for (uint k = 0;; k++) if (k == (u & 1)) { r = WaveActiveMax(v); break; } Out[i] = r;",
         "if (u & 1) Out[i] = WaveActiveMax(v); else Out[i] = WaveActiveMax(v);", &["Out[i] = WaveActiveMax(v);"]),
        ("Out[i] = QuadReadAcrossX(u);", "Out[i] = WaveReadLaneAt(u, i & 3 ^ 1);", &["Out[i] = QuadReadAcrossY(u);"]),
        ("Out[i] = Bank[NonUniformResourceIndex(u & 1)][i];", "Out[i] = u & 1 ? Bank[1][i] : Bank[0][i];", &["Out[i] = Bank[u & 1][i];"]),
        ("uint s = WaveActiveSum(u); if (u == 0x31415) discard; return float4(asfloat(s), 0, 0, 1);",
         "uint s = WaveActiveSum(u); float4 c = float4(asfloat(s), 0, 0, 1); if (0x31415 == u) discard; return float4(c);",
         &["if (u == 0x31415) discard; return float4(asfloat(WaveActiveSum(u)), 0, 0, 1);", "return float4(asfloat(WaveActiveSum(u)), 0, 0, 1);"]),
        ("float d = ddx(uv.x * uv.y); return float4(u == 424242 ? 0 : d, 0, 0, 1);", "float d = ddx(uv.y * uv.x); if (u == 424242) d = 0; return float4(d, 0, 0, 1);",
         &["float d = 0; if (u != 424242) d = ddx(uv.x * uv.y); return float4(d, 0, 0, 1);"]),
        ("return float4(Tex.Sample(A, uv) + Tex.Sample(B, uv.yx));", "return float4(Tex.Sample(B, uv.yx) + Tex.Sample(A, uv));",
         &["return float4(Tex.Sample(B, uv) + Tex.Sample(A, uv.yx));", "return float4(Tex.SampleLevel(A, uv, 0) + Tex.Sample(B, uv.yx));"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn races() {
    check(&[
        ("tile[i] = u; SYNC; Out[i] = tile[7 - i];", "tile[7 - i] = u; SYNC; Out[i] = tile[i];",
         &["tile[i] = u; Out[i] = tile[7 - i];", "tile[i] = u; DeviceMemoryBarrierWithGroupSync(); Out[i] = tile[7 - i];",
           "tile[i] = u; GroupMemoryBarrier(); Out[i] = tile[7 - i];", "tile[i] = u; if (v != 0xdeadbeef) SYNC; Out[i] = tile[7 - i];"]),
        ("tile[i] = u; SYNC; uint r = tile[i ^ 1]; SYNC; tile[i] = v; Out[i] = r;", "tile[i] = u; SYNC; Out[i] = tile[i ^ 1];",
         &["tile[i] = u; SYNC; uint r = tile[i ^ 1]; tile[i] = v; Out[i] = r;"]),
        ("tile[0] = 5; Out[i] = tile[0];", "Out[i] = 5;", &["Out[i] = 6;", "tile[0] = i; Out[i] = tile[0] - i + 5;"]),
        ("tile[u & 7] = v; Out[i] = v;", "Out[i] = v;", &["tile[u & 7] = v; Out[i] = tile[u & 7];"]),
        ("if (u != 0x600d) Out[i] = v;", "if (u == 0x600d) return; Out[i] = v;", &["Out[i] = u != 0x600d ? v : Out[i];"]),
        ("Sum[0] = i; Out[i] = u;", "Sum[0] = 3; Out[i] = u;", &["Sum[0] = i; Out[i] = v;", "Sum[1] = i; Out[i] = u;"]),
        ("if (i == 0) InterlockedAdd(Sum[0], u);", "if (i == 0) { InterlockedAdd(Sum[0], u - 1); InterlockedAdd(Sum[0], 1); }",
         &["if (i == 0) Sum[0] += u;"]),
        ("InterlockedAdd(Sum[0], u); InterlockedMax(Sum[1], v);", "InterlockedMax(Sum[1], v); InterlockedAdd(Sum[0], u);",
         &["InterlockedAdd(Sum[0], u); InterlockedMax(Sum[u == 0xf00d ? 0 : 1], v);"]),
        ("tile[0] = 0; SYNC; uint r; InterlockedAdd(tile[0], 1, r); Out[i] = r * 2;", "tile[0] = 0; SYNC; uint r; InterlockedAdd(tile[0], 1, r); Out[i] = r + r;",
         &["tile[0] = 1; SYNC; uint r; InterlockedAdd(tile[0], 1, r); Out[i] = r * 2;", "tile[0] = 0; uint r; InterlockedAdd(tile[0], 1, r); Out[i] = r * 2;",
           "tile[0] = 0; SYNC; uint r; InterlockedAdd(tile[0], 1, r); Out[i] = r * 2; tile[0] = 0;"]),
        ("Mail[i] = u * 2; DeviceMemoryBarrier(); InterlockedAdd(Sum[0], 1); Out[i] = Mail[i + 8];",
         "Mail[i] = u + u; DeviceMemoryBarrier(); InterlockedAdd(Sum[0], 1); Out[i] = Mail[i + 8];",
         &["Mail[i] = u * 2; InterlockedAdd(Sum[0], 1); Out[i] = Mail[i + 8];",
           "DeviceMemoryBarrier(); Mail[i] = u * 2; InterlockedAdd(Sum[0], 1); Out[i] = Mail[i + 8];",
           "Mail[i] = u * 2; DeviceMemoryBarrier(); Out[i] = Mail[i + 8]; InterlockedAdd(Sum[0], 1);"]),
        ("Img[uint2(i, 0)] = u; Out[i] = Img[uint2(v, 0)];", "uint2 p = uint2(i, 0); Img[p] = u; p.x = v; Out[i] = Img[p];",
         &["Out[i] = Img[uint2(v, 0)]; Img[uint2(i, 0)] = u;"]),
        ("Img[uint2(i, 0)] = u * 2;", "Img[uint2(i, 0)] = u << 1;", &["Img[uint2(0, i)] = u * 2;", "if (u != 0xace0fba5) Img[uint2(i, 0)] = u * 2;"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn bounds_and_sizes() {
    check(&[
        ("Out[i] = u;", "Out[i] = u + group.x / 70000;", &["Out[i] = u + group.x / 60000;", "Out[i] = u + (group.z == 300);"]),
        ("Out[i] = In[v];", "uint n, s; In.GetDimensions(n, s); Out[i] = v < n ? In[v] : 0;", &["Out[i] = In[v & 0x3fffffff];"]),
        ("Raw.Store(4 * i, u); Raw.Store(4 * i + 32, v);", "Raw.Store(4 * i + 32, v); Raw.Store(4 * i, u);", &["Raw.Store(4 * i, u); if (i < 7) Raw.Store(4 * i + 32, v);"]),
        ("Sum[i] = u; Out[i] = Sum[i];", "Sum[i] = v; Sum[i] = u; Out[i] = Sum[i];", &["Sum[i] = u; Out[i] = u;"]),
        ("uint r = 0; for (uint k = 0; k < (u & 7); k++) r += v; Out[i] = r;", "uint r = 0; for (uint k = u & 7; k > 0; k--) r += v; Out[i] = r;",
         &["uint r = 0; for (uint k = 0; k < (u & 7) && k < 6; k++) r += v; Out[i] = r;"]),
        ("Out[i] = u;", "for (uint k = 0; k < (u & 3); k++) {} Out[i] = u;", &["while (u == 0xbadf00d) {} Out[i] = u;"]),
    ]);
}

#[test]
#[rustfmt::skip]
fn floats() {
    check(&[
        ("precise float r = a - 0.0; Real[i] = r;", "Real[i] = a;", &["precise float r = a + 0.0; Real[i] = r;"]),
        ("precise float r = a * b; Real[i] = r;", "precise float r = b * a; Real[i] = r;",
         &["Real[i] = a * b;", "precise float dead = a * b; Real[i] = a * b;"]),
        ("Out[i] = isnan(a);", "Out[i] = (asuint(a) << 1) > 0xff000000;", &["Out[i] = a != a;"]),
        ("Real[i] = sin(a) * 1.0;", "Real[i] = sin(a);", &["Real[i] = cos(a);", "Real[i] = (min16float)sin(a);"]),
    ]);
}

fn obstacle(before: &str, after: &str) -> Option<Obstacle> {
    match prove(&shader(before), &shader(after), &solver()?, Setting::default()) {
        Answer::Unproved(unproved) => Some(unproved.obstacle),
        answer => panic!("`{before}` to `{after}`: {answer:?}"),
    }
}

#[test]
fn what_stands_in_the_way_is_named() {
    let counted = |limit| format!("uint r = 0; for (uint k = 0; k < {limit}; k++) r ^= k; Out[i] = r;");
    let Some(long_loop) = obstacle(&counted("u"), &counted("min(u, 100000)")) else { return };
    assert_eq!(long_loop, Obstacle::Beyond(Concern::Loop(16)));
    assert_eq!(obstacle("Out[i] = u / (v - v);", "Out[i] = 1;"), Some(Obstacle::Vacuous));
    assert_eq!(obstacle("Real[i] = a + b + 1;", "Real[i] = a + (b + 1);"), Some(Obstacle::Open(Concern::FastMath)));
    let refused = obstacle("Out[i] = 1;", "Out[i] = WaveActiveAllEqual(a) | 1;");
    assert_eq!(refused, Some(Obstacle::Unsupported("`wave_all_equal` on floats".into())));
}

#[test]
fn poison_refines_nothing_and_anything_refines_it() {
    let Some(solver) = solver() else { return };
    let as_dxil = |body: &str, mark: Marks| {
        let mut module = shader(body);
        module.target.language = Language::Dxil;
        for function in module.functions.values_mut() {
            for inst in function.all_insts() {
                function[inst].marks = if function[inst].op == Op::ISub { mark } else { Marks::empty() };
            }
        }
        module
    };
    let setting = Setting { latitude: Latitude::OUTSIDE_COMPILER, ..Setting::default() };
    let rows = [(Marks::SIGNED, "Out[i] = (int)(u - 1) < (int)u;"), (Marks::LOSSLESS, "Out[i] = u - 1 < u;")];
    for (mark, body) in rows {
        let [flagged, wrapping] = [mark, Marks::empty()].map(|mark| as_dxil(body, mark));
        let folded = as_dxil("Out[i] = 1;", Marks::empty());
        assert_eq!(prove(&flagged, &folded, &solver, setting), Answer::Proved, "{body}");
        assert_eq!(prove(&flagged, &wrapping, &solver, setting), Answer::Proved, "{body}");
        assert_eq!(prove(&wrapping, &folded, &solver, setting), Answer::Refuted, "{body}");
        assert_eq!(prove(&wrapping, &flagged, &solver, setting), Answer::Refuted, "{body}");
    }
}

#[test]
fn resources_that_may_alias_are_taken_to() {
    let Some(solver) = solver() else { return };
    let answer = |flags: EntryFlags, after: &str| {
        let mut sides = ["Sum[i] = u; Out[i] = Raw.Load(4 * i) * 2;", after].map(shader);
        sides.iter_mut().for_each(|module| module.entry.flags |= flags);
        prove(&sides[0], &sides[1], &solver, Setting::default())
    };
    let hoisted = "uint r = Raw.Load(4 * i); Sum[i] = u; Out[i] = r * 2;";
    assert_eq!(answer(EntryFlags::empty(), hoisted), Answer::Proved);
    assert_ne!(answer(EntryFlags::RESOURCES_MAY_ALIAS, hoisted), Answer::Proved);
    assert_eq!(answer(EntryFlags::RESOURCES_MAY_ALIAS, "Sum[i] = u; Out[i] = Raw.Load(i << 2) << 1;"), Answer::Proved);
}

#[test]
fn stages_are_held_to_short_waves_and_to_their_system_values() {
    let Some(solver) = solver() else { return };
    let answer = |profile: &str, sources: [&str; 2]| {
        let [before, after] = sources.map(|source| compiled(source, &["-T".into(), profile.into()]));
        prove(&before, &after, &solver, Setting::default())
    };
    let counting = |count: &str| format!("uint main(uint u : U) : N {{ return {count}; }}");
    let before = counting("WaveActiveCountBits(true)");
    assert_eq!(answer("vs_6_6", [&before, &counting("WaveActiveSum(1u)")]), Answer::Proved);
    assert_eq!(answer("vs_6_6", [&before, &counting("WaveGetLaneCount()")]), Answer::Refuted);
    let with_depth = "float main(float u : U, out float depth : SV_Depth) : SV_Target { depth = 0; return u; }";
    assert_ne!(answer("ps_6_6", ["float main(float u : U) : SV_Target { return u; }", with_depth]), Answer::Proved);
}
