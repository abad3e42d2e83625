//! Differences that error bounds leave open.

use wavecheck_oracle::Plan;

use crate::oracle::judge_modules;
use crate::search::kernel;

/// Exact inputs would make the bounds zero.
const INEXACT: &str =
    "float x = frac(v.x * 0.37 + i * 0.113) * 0.9 + 0.05, y = frac(v.y * 0.71 + i * 0.271) * 0.9 + 0.05;";

/// A body with `@` in it, what stands there before, a wrong replacement, and right ones.
#[rustfmt::skip]
const EDITS: &[(&str, &str, &str, &[&str])] = &[
    ("Out[i] = f32tof16(x * 0.3) | f32tof16(@) << 16;", "x * y * 0.7", "x * y * 0.77", &["x * (y * 0.7)", "x * y / (1 / 0.7)"]),
    ("Out[i] = f32tof16(@) | f32tof16(x * 0.3) << 16;", "x * 0.7 + y * 0.7", "x * 0.7 - y * 0.7", &["(x + y) * 0.7"]),
    ("Real[i] = asfloat(0x7ef07ebb - asuint(@));", "x * 0.3 * 7", "x * 0.3 * 7.1", &["x * 2.1"]),
    ("Out[i] = asuint(@) ^ 0x80000000;", "x * y + x", "-x * y + x", &["x * (y + 1)"]),
    ("float best = 0; for (uint k = 0; k < 4; ++k) if (x * 0.3 * y > best) best = x * y * 0.3; Real[i] = @;", "best", "best * 1.01", &["best * 3 / 3"]),
    ("min16float h = min16float(x); for (uint k = 0; k < 12; ++k) h = h * (1 - h) + min16float(y) * 0.3; Real[i] = @;", "h", "h * 1.1", &["h * 0.3 / 0.3"]),
    ("float h = @; Out[i] = frac(h) < 0.001;", "min16float(x * 9 + 4000) + min16float(0.3)", "", &["f16tof32(f32tof16(x * 9 + 4000.3))"]),
    ("Real[i] = sin(x * 977.3 + 5000) @;", "* y", "* y + 3", &["* y * 3 / 3"]),
    ("Real[i] = frac(sin(@) * 43758.5);", "x * 977.3 + y * 977.3 + 5000", "", &["(x + y) * 977.3 + 5000"]),
    ("float one = asfloat(u & 0x10000 | 0x3f800000); Real[i] = @;", "-0.7 - (one - 1.7)", "1.001 - one", &["1 - one"]),
    // Ties, which a legal rewrite may settle either way.
    ("Out[i] = u + uint(@);", "(i + 1) * 0.1 * 10", "(i + 3.5) * 0.1 * 10", &["i + 1", "(i + 1) * 10 * 0.1"]),
    ("Real[i] = x + (@ ? 1 : 2);", "x * 0.1 * 10 == x && y * 0.1 * 10 == y", "", &["true"]),
    ("Real[i] = x + (@ ? 1 : 2);", "all(float4(x, y, x + y, x * y) * 0.1 * 10 >= float4(x, y, x + y, x * y))", "", &["true"]),
];

#[test]
fn other_roundings_tell_a_wrong_edit_from_a_regrouping() {
    let mut wrong = Vec::new();
    for &(body, before, illegal, legal) in EDITS {
        let is_found = |after: &str| {
            let [before, after] = [before, after].map(|text| kernel(&format!("{INEXACT} {}", body.replace('@', text))));
            !judge_modules(before, after, &Plan::default()).judgement.findings.is_empty()
        };
        wrong.extend((!illegal.is_empty() && !is_found(illegal)).then(|| format!("missed {illegal} in {body}")));
        wrong.extend(legal.iter().filter(|twin| is_found(twin)).map(|twin| format!("blamed {twin} in {body}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
