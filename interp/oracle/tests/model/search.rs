//! Pairs that differ only on inputs which have to be sought, and their legal twins.

use std::sync::Arc;
use std::time::Instant;

use wavecheck_ir::Module;
use wavecheck_oracle::{Baseline, Doubt, Extent, Plan, Reason};

use crate::compiled;
use crate::oracle::{judge_modules, verdict};

const PRELUDE: &str = "
cbuffer Settings : register(b0) { uint Mode, Flags, Count; int Bank; float Gain; float2 Pixel; uint2 Size; };
StructuredBuffer<uint> U : register(t0);
StructuredBuffer<float3> V : register(t1);
Texture2D<float4> Image : register(t2);
Texture2DArray<float> Layers : register(t3);
StructuredBuffer<uint> Banks[] : register(t0, space1);
SamplerState Smooth : register(s0);
RWStructuredBuffer<uint> Out : register(u0);
RWStructuredBuffer<float> Real : register(u1);
RWTexture2D<float4> Target : register(u2);
static const uint Steps[6] = { 2, 7, 1, 8, 28, 18 };
groupshared uint tile[16];
";

pub fn kernel(body: &str) -> Module {
    let (threads, own) =
        if body.contains("Target") { ("4, 4", "") } else { ("16, 1", "uint i = id.x, u = U[i]; float3 v = V[i];") };
    let head = format!("[numthreads({threads}, 1)] void main(uint3 id : SV_DispatchThreadID, uint t : SV_GroupIndex)");
    compiled("cs_6_6", &format!("{PRELUDE}{head} {{ {own}\n{body}\n}}"))
}

/// A body with `@` in it, what stands there before, a wrong replacement and a right one.
#[rustfmt::skip]
const EDITS: &[[&str; 4]] = &[
    // Guards.
    ["Out[i] = Steps[@];", "min(u, 5)", "u", "u > 5 ? 5 : u"],
    ["Out[i] = Steps[@];", "clamp(int(u), 0, 5)", "min(int(u), 5)", "max(min(int(u), 5), 0)"],
    ["Out[i] = 999 / (@);", "u | 2", "u", "2 | u"],
    ["Out[i] = U[@];", "u & 1023", "u", "u % 1024"],
    ["Out[i] = uint(@ * 9);", "abs(v.x)", "v.x", "max(v.x, -v.x)"],
    ["Real[i] = sqrt(@);", "max(1 - v.x * v.x, 0)", "1 - v.x * v.x", "max(0, 1 - v.x * v.x)"],
    ["Real[i] = acos(@);", "clamp(v.x, -1, 1)", "v.x", "min(max(v.x, -1), 1)"],
    ["Real[i] = @;", "v.y == 0 ? 0 : v.x / v.y", "v.x / v.y", "v.y != 0 ? v.x / v.y : 0"],
    // Branches that chance does not take.
    ["Out[i] = u; if ((u ^ 0x5bd1e995) * 5 + Mode == 77777) Out[i] = @;", "u * 2", "u * 3", "u << 1"],
    ["Out[i] = u; if (Mode == 11 && (Flags >> 20 & 7) == 5 && u % 97 == 13) Out[i] = @;", "u * 2", "u * 3", "u << 1"],
    ["Real[i] = v.x; if (abs(length(v) - 40) < 0.25) Real[i] = @;", "v.y * 2", "v.y * 3", "v.y + v.y"],
    ["Real[i] = v.x; if (Image.SampleLevel(Smooth, v.xy, 0).g > 300) Real[i] = @;", "v.y * 2", "v.y * 3", "v.y + v.y"],
    ["Out[i] = u; if (i > 700) Out[i] = @;", "u * 2", "u * 3", "u << 1"],
    ["tile[t] = u; GroupMemoryBarrierWithGroupSync(); Out[i] = u; if (tile[t ^ 1] * 3 == 123456) Out[i] = @;", "u * 2", "u * 3", "u << 1"],
    // Sizes.
    ["uint sum = 0; for (uint k = 0; k < @; ++k) sum += U[k] + i; Out[i] = sum;", "Count", "min(Count, 200)", "Count + 0"],
    ["uint sum = 0; for (uint k = t; k < (Count + 255) / 256 * 256; k += 16) sum += @; Out[i] = sum;", "U[k]", "U[k & 255]", "U[k + 0]"],
    ["Target[id.xy] = Image.SampleLevel(Smooth, (id.xy + 0.5) * Pixel, @);", "2", "3", "1 + 1"],
    ["Target[id.xy] = Layers.SampleLevel(Smooth, float3((id.xy + 0.5) * Pixel, @), 0);", "9", "8", "3 * 3"],
    ["if (@) return; Target[id.xy] = Image[id.xy] + 1;", "any(id.xy >= Size)", "id.x >= Size.x", "!all(id.xy < Size)"],
    ["uint2 size; Image.GetDimensions(size.x, size.y); Target[id.xy] = Image[id.xy] / @;", "size.x", "size.y", "float(size.x)"],
    // Inputs that would collapse, and results that are masked.
    ["Real[i] = sqrt(v.x) + @ * sqrt(0.01 - -v.x * -v.x + v.x);", "2", "3", "(1 + 1)"],
    ["Real[i] = v.z + saturate(v.x - 30) * saturate(-50 - v.y) * saturate(Gain - 9) * @;", "v.z", "v.y", "(v.z * 1)"],
    // Fields of one word.
    ["Out[i] = 0; Real[i] = min16float(u & 255) / 255 + min16float(@ & 255) / 255;", "u >> 16", "u >> 17", "u / 65536"],
    // The ends of a type.
    ["Out[i] = @;", "int(u) / 2", "u == 0x80000000 ? 0 : int(u) / 2", "(int(u) + int(u >> 31)) >> 1"],
    ["Out[i] = @;", "u / 3", "(u + 1) / 3 - ((u + 1) % 3 == 0)", "uint(uint64_t(u) * 0xaaaaaaab >> 33)"],
    ["Out[i] = @;", "abs(int(u)) < 0", "0", "u == 0x80000000"],
];

#[test]
fn every_seed_finds_each_wrong_edit_and_passes_its_twin() {
    let mut wrong = Vec::new();
    for [body, before, illegal, legal] in EDITS {
        let judge = |after: &str, seed| {
            let [before, after] = [before, after].map(|text| kernel(&body.replace('@', text)));
            judge_modules(before, after, &Plan { seed, ..Plan::default() })
        };
        let missed = (0..4).filter(|&seed| judge(illegal, seed).judgement.findings.is_empty());
        wrong.extend(missed.map(|seed| format!("missed {illegal} in {body} from seed {seed}")));
        let twin = judge(legal, 0);
        if !twin.judgement.findings.is_empty() || twin.extent.compared < 0.9 || twin.extent.coverage < 1.0 {
            wrong.push(format!("{} for {legal} in {body}: {:?}", verdict(&twin), twin.extent));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_steps_of_a_quotient_are_sought_on_the_launches_that_do_not_race() {
    let judge = |after: &str, seed| {
        let racing = "if (t > 0 || id.x == 16) { if (t == 0) Out[0] = 1; return; }";
        let [before, after] = ["31", after].map(|n| kernel(&format!("{racing} Out[0] = (min(Count, 99) + {n}) / 32;")));
        judge_modules(before, after, &Plan { seed, ..Plan::default() })
    };
    for seed in 0..4 {
        assert_eq!(verdict(&judge("33", seed)), "value", "{seed}");
    }
    // Every launch of more than one group races, and the verdict owns up to that.
    let twin = judge("32 - 1", 0);
    assert_eq!(verdict(&twin), "partly");
    assert!(twin.extent.reasons.contains(&Reason::Doubt(Doubt::Race)), "{:?}", twin.extent);
}

#[test]
fn a_seed_repeats_and_another_does_not() {
    let module = Arc::new(kernel("Out[i] = u; if (u * 3 == Count + 5000) Out[i] = 1;"));
    let inputs = |seed| {
        let baseline = Baseline::new(module.clone(), &[], &Plan { seed, ..Plan::default() }).unwrap();
        baseline.cases().iter().map(|case| case.pipeline.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(inputs(5), inputs(5));
    assert_ne!(inputs(5), inputs(6));
}

#[test]
fn a_resolution_agrees_with_its_reciprocal_and_its_image() {
    let module = kernel("if (all(id.xy < Size)) Target[id.xy] = Image.SampleLevel(Smooth, (id.xy + 0.5) * Pixel, 0);");
    let pipeline = wavecheck_oracle::invent::invent(&[&module], 0);
    let words = pipeline.buffer("Settings").unwrap().data[0].as_chunks::<4>().0;
    let [width, height, _] = pipeline.buffer("Image").unwrap().extent.unwrap().size;
    assert_ne!(width, height);
    assert_eq!([8, 9].map(|word| u32::from_le_bytes(words[word])), [width, height]);
    assert_eq!([5, 6].map(|word| f32::from_le_bytes(words[word])), [width, height].map(|side| 1.0 / side as f32));
    assert!(pipeline.dispatch.groups[0] > 1 && pipeline.dispatch.groups[1] > 1);
}

#[test]
fn what_only_invented_inputs_break_is_no_warning() {
    for body in [
        "Out[i] = Banks[max(Bank, 0)][i];",
        "Out[i] = Banks[Bank * Mode + u % 1 + 70][i];",
        "Out[i] = Steps[u * u + Flags];",
        "Out[i] = u / (Mode & Flags & 64);",
        "Out[i] = uint(v.x - v.y * Gain);",
        "Out[u >> 3] = i;",
        "Out[t] = u;",
        "uint sum = 0; for (uint k = 0; k < Count * Mode; ++k) sum += Steps[k]; Out[i] = sum;",
    ] {
        let baseline = Baseline::new(Arc::new(kernel(body)), &[], &Plan::default()).unwrap();
        assert_eq!(baseline.warnings(), [], "{body}");
        assert!(baseline.is_defined(0), "{body}");
    }
}

#[test]
fn a_search_that_is_out_of_time_says_so() {
    let plan = Plan { deadline: Some(Instant::now()), ..Plan::default() };
    let baseline = Baseline::new(Arc::new(kernel("Out[i] = u;")), &[], &plan).unwrap();
    let mut extent = Extent::default();
    extent.add_ends([&baseline; 2]);
    assert_eq!((extent.compared, extent.reasons.first()), (0.0, Some(&Reason::OutOfTime)));
}

#[test]
fn two_registers_share_a_buffer_only_where_the_options_allow_it() {
    let copy = |profile: &str, last: &str| {
        let resources = "RWStructuredBuffer<uint> From : register(u0), To : register(u1);";
        let head = "[numthreads(16, 1, 1)] void main(uint i : SV_DispatchThreadID)";
        compiled(
            profile,
            &format!("{resources} {head} {{ uint first = From[i]; To[i] = first + 1; To[i] += {last}; }}"),
        )
    };
    for (profile, differs) in [("cs_6_6 -res-may-alias", true), ("cs_6_6", false)] {
        let judged = judge_modules(copy(profile, "From[i]"), copy(profile, "first"), &Plan::default());
        assert_eq!(!judged.judgement.findings.is_empty(), differs, "{profile}");
    }
}
