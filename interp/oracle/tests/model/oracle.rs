use std::sync::Arc;

use wavecheck_interp::engine::{Memory, Run};
use wavecheck_ir::Module;
use wavecheck_oracle::{Baseline, Extent, Judgement, Latitude, Plan, Rules};

use crate::shader;

/// The verdict, `before` and `after`. `same` needs all that `before` defines compared, `partly` something, and `unknown` nothing.
#[rustfmt::skip]
const PAIRS: &[(&str, &str, &str)] = &[
    // Integers and control.
    ("same", "Out[i] = u * 8;", "Out[i] = u << 3;"),
    ("value", "Out[i] = u / 64 * 64;", "Out[i] = u;"),
    ("value", "Out[i] = u;", "if (i != 17) Out[i] = u;"),
    ("value", "if (i < 9) Out[i] = u;", "Out[i] = u;"),
    ("same", "uint x = 1, y = u; for (uint k = 0; k < i; ++k) { uint t = x; x = y; y = t; } Out[i] = x;", "Out[i] = i & 1 ? u : 1;"),
    ("termination", "uint k = 0; while (k < i) ++k; Out[i] = k;", "uint k = 0; while (k != i) k += 2; Out[i] = k;"),
        // Resources that differ between lanes.
    ("contract", "Out[i] = Bank[NonUniformResourceIndex(i & 1)][0];", "Out[i] = Bank[i & 1][0];"),
    ("contract", "if (i & 1) Out[i] = Bank[1][0]; else Out[i] = Bank[0][0];", "Out[i] = Bank[i & 1][0];"),
    ("same", "Out[i] = Bank[NonUniformResourceIndex(i >> 8)][0];", "Out[i] = Bank[i >> 8][0];"),
    ("same", "if (i & 1) Out[i] = Bank[1][0];", "StructuredBuffer<uint> one = Bank[i & 1]; if (i & 1) Out[i] = one[0];"),
    ("same", "uint r = Sum[i]; Sum[i] = r + 1; Out[i] = r;", "uint dead = Sum[0]; uint r = Sum[i]; Sum[i] = r + 1; Out[i] = r;"),
    ("undefined", "uint r = Sum[i]; Sum[i] = r + 1; Out[i] = r;", "uint r = Sum[i]; Sum[0] = r + 1 + i; Out[i] = r;"),
    // Fast math.
    ("same", "Real[i] = (a + b) + c;", "Real[i] = a + (b + c);"),
    ("same", "Real[i] = a * b + a * c;", "Real[i] = a * (b + c);"),
    ("same", "Real[i] = (a + 1e6) - 1e6;", "Real[i] = a;"),
    ("same", "Real[i] = (a + 0.1) + 0.7;", "Real[i] = a + 0.8;"),
    ("same", "Real[i] = a * 0;", "Real[i] = 0;"),
    ("same", "Real[i] = lerp(a, b, c);", "Real[i] = a * (1 - c) + b * c;"),
    ("same", "Out[i] = float(i) * 0.5 + 1 > 4;", "Out[i] = i > 6;"),
    ("value", "Real[i] = a + b;", "Real[i] = a - b;"),
    ("value", "Real[i] = a * 0.1;", "Real[i] = a * 0.10001;"),
    ("value", "Real[i] = a * 0.3;", "Real[i] = f16tof32(f32tof16(a)) * 0.3;"),
    ("value", "Real[i] = frac(-0.25 - i);", "Real[i] = 0.25;"),
    ("same", "Out[i] = float(i + 1) * 0.1 * 10 < i + 1;", "Out[i] = 0;"),
    ("unknown", "Out[i] = float(i + 1) * 0.1 * 10 < i + 1;", "Out[i] = 1;"),
    ("partly", "uint r = 1; if (float(i + 1) * 0.1 * 10 == i + 1) r = 2; Out[i] = r;", "Out[i] = 2;"),
    ("partly", "Sum[i] = i; if (float(i + 1) * 0.1 * 10 != i + 1) Out[i] = 77;", "Sum[i] = i; Out[i] = 78;"),
    ("value", "Sum[i] = i; if (float(i + 1) * 0.1 * 10 != i + 1) Out[i] = 77;", "Sum[i] = 0;"),
    ("partly", "Out[i] = asuint(float(i + 1) * 0.1 * 0.7) & 1;", "Out[i] = asuint(float(i + 1) * 0.07) & 1;"),
    ("unknown", "Real[i] = (i + 1) * 0.3;", "Real[i] = min16float(i + 1) * min16float(0.3);"),
    // Precise.
    ("precision", "precise float p = (a + b) + c; Real[i] = p;", "precise float p = a + (b + c); Real[i] = p;"),
    ("precision", "precise float p = a * b + c; Real[i] = p;", "float p = a * b + c; Real[i] = p;"),
    ("precision", "precise float p = a * b + c; Real[i] = p * 3;", "float p = a * b + c; Real[i] = p * 3;"),
    ("precision", "precise float p = a * b + c; Out[i] = p > 0;", "float p = a * b + c; Out[i] = p > 0;"),
    ("same", "float t = a * b; precise float p = t + c; Real[i] = p;", "precise float t = a * b; precise float p = t + c; Real[i] = p;"),
    ("same", "float t = (a + b) - a; Real[i] = t; t = a * c; precise float p = t; Real[i + 32] = p;", "Real[i] = b; precise float p = a * c; Real[i + 32] = p;"),
    ("same", "Real[i] = a * b + c;", "precise float p = a * b + c; Real[i] = p;"),
    // Undefined values and behaviour.
    ("undefined", "Out[i] = i ? u / i : 0;", "uint q = u / i; Out[i] = i ? q : 0;"),
    ("unknown", "Out[i] = u / (i & 1);", "Out[i] = 5;"),
    ("undefined", "uint x = 0; if (i & 1) x = u; Out[i] = x;", "uint x; if (i & 1) x = u; Out[i] = x;"),
    ("same", "uint x; if (i & 1) x = u; Out[i] = x;", "Out[i] = u;"),
    ("same", "Out[i] = 0;", "uint x; Out[i] = x & 0;"),
    ("undefined", "Out[i] = 1;", "bool x; Out[i] = 1; if (x) Out[i] = 2;"),
    ("unknown", "Out[i] = 1;", "bool x; if (x) Out[i] = 1; else Out[i] = 1;"),
    ("undefined", "Out[i] = (uint)max(-3.0 - i, 0.0);", "Out[i] = (uint)(-3.0 - i);"),
    ("same", "Sum[i] = 1; Real[i] = Rows[0][i];", "Sum[i] = 1; Real[i] = Rows[0][i & 3];"),
    ("unknown", "Real[i] = Rows[0][i + 4];", "float4 row = Rows[0]; Real[i] = row[i + 4];"),
    ("value", "uint w; w = (w & ~0xff) | (u & 0xff); Out[i] = w << 24;", "Out[i] = u << 25;"),
    ("same", "uint w; w = (w & ~0xff) | (u & 0xff); Out[i] = w << 24;", "Out[i] = u << 24;"),
    ("same", "Out[i] = u & 15;", "uint w; w = (w << 4) + (u & 15); Out[i] = w & 15;"),
    ("undefined", "Out[i] = u & 31;", "uint w; w = (w << 4) + (u & 15); Out[i] = w & 31;"),
    ("value", "uint w; Out[i] = (w & 0xff) | u << 8;", "Out[i] = u << 9;"),
    ("same", "uint w; Out[i] = (w & 0xff) | u << 8;", "Out[i] = u << 8 | 77;"),
    ("same", "uint s = 0; [unroll(3)] for (uint k = 0; k < u; ++k) s += i + k; Out[i] = s;", "uint s = 0; for (uint k = 0; k < min(u, 3); ++k) s += i + k; Out[i] = s;"),
    ("undefined", "uint s = 0; for (uint k = 0; k < u; ++k) s += i + k; Out[i] = s;", "uint s = 0; [unroll(3)] for (uint k = 0; k < u; ++k) s += i + k; Out[i] = s;"),
    ("value", "Out[i] = isinf(a) ? 7 : u;", "Out[i] = u;"),
    ("same", "precise float unread = a * b; Out[i] = u;", "float unread = a * b; Out[i] = u;"),
    // Waves.
    ("convergence", "uint s = WaveActiveSum(i + 1); if (i & 1) Out[i] = s;", "if (i & 1) Out[i] = WaveActiveSum(i + 1);"),
    ("convergence", "for (uint k = 0;; ++k) if (k == (i & 3)) { Out[i] = WaveActiveCountBits(true); break; }", "Out[i] = WaveActiveCountBits(true);"),
    ("value", "Out[i] = WavePrefixSum(i + 1);", "Out[i] = WavePrefixSum(i + 1) + i + 1;"),
    ("convergence", "uint s = WaveReadLaneAt(i, 0); if (i & 1) Out[i] = s;", "if (i & 1) Out[i] = WaveReadLaneAt(i, 0);"),
    ("same", "Real[i] = WaveActiveSum(a) * 2;", "Real[i] = WaveActiveSum(a + a);"),
    ("convergence", "uint s = 0; for (uint k = 0; k <= (i & 3); ++k) s += WaveActiveSum(1); Out[i] = s;", "Out[i] = WaveActiveSum(1) * ((i & 3) + 1);"),
    // Barriers, races and atomics.
    ("undefined", "tile[i] = i; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[31 - i];", "tile[i] = i; Out[i] = tile[31 - i];"),
    ("undefined", "tile[i] = i; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[31 - i]; GroupMemoryBarrierWithGroupSync(); tile[i] = 99;", "tile[i] = i; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[31 - i]; tile[i] = 99;"),
    ("convergence", "GroupMemoryBarrierWithGroupSync(); Out[i] = i;", "if (i & 1) GroupMemoryBarrierWithGroupSync(); else GroupMemoryBarrierWithGroupSync(); Out[i] = i;"),
    ("same", "if (i == 0) Out[0] = 7;", "Out[0] = 7;"),
    ("undefined", "if (i == 31) Out[0] = i;", "Out[0] = i;"),
    ("same", "InterlockedAdd(Sum[0], 2 * i);", "InterlockedAdd(Sum[0], i); InterlockedAdd(Sum[0], i);"),
    ("partly", "InterlockedAdd(Sum[0], 1, Out[i]);", "InterlockedAdd(Sum[0], 1); Out[i] = 31 - i;"),
    ("value", "InterlockedAdd(Sum[i], 5, Out[i]);", "InterlockedAdd(Sum[i], 5); Out[i] = Sum[i];"),
    ("unknown", "uint old; InterlockedExchange(Sum[0], i, old);", "uint old; InterlockedExchange(Sum[0], 31 - i, old);"),
    // Pixels.
    ("same", "float2 at = uv * 3; if (odd) return float4(Tex.Sample(Smp, at)); return 0;", "float4 t = Tex.Sample(Smp, uv * 3); if (odd) return float4(t); return 0;"),
    ("undefined", "float2 at = uv * 3; if (odd) return float4(Tex.Sample(Smp, at)); return 0;", "if (odd) return float4(Tex.Sample(Smp, uv * 3)); return 0;"),
    ("convergence", "float d = ddx(uv.x * uv.y); if (odd) return float4(d, 0, 0, 0); return 0;", "float h = uv.x * uv.y; if (odd) return float4(ddx(h), 0, 0, 0); return 0;"),
    ("same", "if (odd) discard; return float4(ddx_fine(uv.x * 2), 0, 0, 0);", "float d = ddx_fine(uv.x * 2); if (odd) discard; return float4(d, 0, 0, 0);"),
    ("value", "clip(odd ? 0 : 1); return float4(uv, 0, 0);", "if (odd) discard; return float4(uv, 0, 0);"),
    ("value", "if (odd) discard; InterlockedAdd(Sum[0], 1); return float4(uv, 0, 0);", "InterlockedAdd(Sum[0], 1); if (odd) discard; return float4(uv, 0, 0);"),
    ("value", "return float4(Tex.Sample(Smp, uv));", "return float4(Tex.Sample(Smp, uv.yx));"),
];

pub struct Judged {
    pub baseline: Baseline,
    pub judgement: Judgement,
    pub extent: Extent,
}

pub fn judge_modules(before: Module, after: Module, plan: &Plan) -> Judged {
    let after = Arc::new(after);
    let baseline = Baseline::new(Arc::new(before), &[&after], plan).unwrap();
    let (judgement, next) = baseline.judge(after, Rules::default()).unwrap();
    let mut extent = Extent::default();
    extent.add_step(&judgement);
    extent.add_ends([&baseline, &next]);
    Judged { baseline, judgement, extent }
}

fn judge(before: &str, after: &str, latitude: Latitude) -> Judged {
    judge_modules(shader(before), shader(after), &Plan { latitude, ..Plan::default() })
}

pub fn verdict(Judged { judgement, extent, .. }: &Judged) -> String {
    match judgement.findings.first() {
        Some(finding) => finding.kind.to_string(),
        None if extent.compared == 0.0 => "unknown".into(),
        None if extent.compared > 0.9 && extent.gaps.is_empty() => "same".into(),
        None => "partly".into(),
    }
}

#[test]
fn each_pair_gets_its_verdict() {
    let verdicts = PAIRS
        .iter()
        .map(|&(expected, before, after)| (expected, verdict(&judge(before, after, Latitude::empty())), before, after));
    let wrong: Vec<_> = verdicts.filter(|(expected, found, ..)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn signed_overflow_wraps_except_against_dxc() {
    let (before, after) = ("int x = 0x7fffffff - (i >> 8); Out[i] = x + 1 > x;", "Out[i] = 1;");
    assert_eq!(verdict(&judge(before, after, Latitude::empty())), "value");
    assert_eq!(verdict(&judge(before, after, Latitude::OUTSIDE_COMPILER | Latitude::SIGNED_OVERFLOW)), "unknown");
}

#[test]
fn a_finding_names_the_thread_and_both_sets_of_lanes() {
    let Judged { baseline, judgement, .. } = judge(
        "uint s = WaveActiveSum(1); if (i & 1) Out[i] = s;",
        "if (i & 1) Out[i] = WaveActiveSum(1);",
        Latitude::empty(),
    );
    let finding = &judgement.findings[0];
    let lanes = finding.lanes.as_ref().unwrap();
    assert_eq!(baseline.cases()[finding.case.unwrap()].wave_size, 32);
    assert_eq!(
        (finding.thread, lanes.before, lanes.after, finding.differing),
        (Some(1), 0xffff_ffff, 0xaaaa_aaaa, 0xaaaa_aaaa)
    );
}

#[test]
fn a_shader_is_warned_about_on_the_line_at_fault() {
    let cases = [
        ("Out[i] = u / (i & 1);", "division by zero"),
        ("uint t[2] = { 1, 2 }; Out[i] = t[i];", "out of range"),
        ("uint x; Out[i] = x;", "undefined value"),
        ("Out[0] = i;", "data race"),
        ("Out[i] = Bank[i & 1][0];", "NonUniformResourceIndex"),
        ("if (i & 1) GroupMemoryBarrierWithGroupSync();", "barrier"),
        ("Out[i] = WaveGetLaneCount();", "differs between wave sizes"),
        ("while (i < 99) Out[i] = 1;", "does not finish"),
    ];
    for (body, text) in cases {
        let baseline =
            Baseline::new(Arc::new(shader(body)), &[], &Plan { fuel: Some(10_000), ..Plan::default() }).unwrap();
        let warnings = baseline.warnings();
        assert!(
            warnings.iter().any(|warning| warning.message.contains(text) && warning.loc.line == 12),
            "{body}: {warnings:?}"
        );
    }
}

#[test]
fn a_device_is_held_to_the_word_that_the_model_wrote() {
    let text = "wir 1
entry @main
resource @Out: handle<structured, read_write, i32, stride 4> register=(u, 0, 0)
func @main() {
  %out: handle<structured, read_write, i32, stride 4> = handle @Out i32 0
  %word: ptr<buffer, i32> = buffer_ptr %out, i32 0, i32 0
  store %word, i32 7
  return
}
";
    let plan = Plan { latitude: Latitude::all(), ..Default::default() };
    let baseline = Baseline::new(wavecheck_ir::parse(text).unwrap().into(), &[], &plan).unwrap();
    for (word, findings) in [(7u32, 0), (8, 1)] {
        let given = &baseline.cases()[0].pipeline.buffers[0];
        let mut bytes = given.data[0].clone();
        bytes[..4].copy_from_slice(&word.to_le_bytes());
        let left =
            Run { memories: vec![Memory::observed(given.name.clone(), &given.data[0], bytes)], ..Run::default() };
        assert_eq!(baseline.judge_device(0, &left).findings.len(), findings, "{word}");
    }
}
