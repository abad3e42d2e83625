//! The shares that a verdict rests on.

use wavecheck_oracle::{Extent, Plan, Why};

use crate::oracle::judge_modules;
use crate::search::kernel;

/// No input that the search can find makes this true, and nothing shows that none does.
const NEVER: &str = "reversebits(u * u) * u == 1234567 * (u | 1) + 2";

fn extent(before: &str, after: &str) -> Extent {
    let [before, after] = [before, after].map(|body| kernel(&body.replace("NEVER", NEVER)));
    let judged = judge_modules(before, after, &Plan::default());
    assert_eq!(judged.judgement.findings, []);
    judged.extent
}

fn gaps(extent: &Extent) -> Vec<(Why, &str)> {
    extent.gaps.iter().map(|gap| (gap.why, gap.output.as_str())).collect()
}

#[test]
fn a_store_that_never_ran_is_named_with_its_line() {
    let body = "Out[i] = u;\nif (NEVER)\nReal[i] = v.x;";
    let extent = extent(body, body);
    assert_eq!((gaps(&extent), extent.compared), (vec![(Why::NeverRan, "Real")], 0.5));
    let line = extent.gaps.first().unwrap().loc.line;
    assert!(extent.unreached.iter().any(|lines| lines.last == line), "{extent:?}");
}

#[test]
fn writing_nothing_compares_nothing_unless_nothing_can_be_written() {
    for (body, compared) in [("if (NEVER) Out[i] = u;", 0.0), ("", 1.0), ("if (t > 16) Out[i] = u;", 1.0)] {
        assert_eq!(extent(body, body).compared, compared, "{body}");
    }
}

#[test]
fn coverage_leaves_out_only_what_cannot_run_and_is_the_lesser_of_the_sides() {
    let (plain, more) = ("Out[i] = u;", "uint r = u; if (@) r = u * u + 3 * u + Mode * Flags; Out[i] = r;");
    for dead in ["t >= 16", "(u & 7) > 9", "Steps[t % 6] == 100", "WaveGetLaneCount() < 4"] {
        assert_eq!(extent(plain, &more.replace('@', dead)).coverage, 1.0, "{dead}");
    }
    let live = more.replace('@', "NEVER");
    assert!(extent(plain, &live).coverage < 0.95 && extent(&live, plain).coverage < 0.95);
}

#[test]
fn many_easy_bytes_do_not_carry_a_place_that_is_unresolved() {
    let body = "for (uint k = 0; k < 64; ++k) Real[i * 64 + k] = v.x; Out[i] = @;";
    let extent = extent(&body.replace('@', "float(i + 1) * 0.1 * 10 == i + 1"), &body.replace('@', "2"));
    assert!(gaps(&extent) == [(Why::Unresolved, "Out")] && extent.compared == 0.5, "{extent:?}");
}

#[test]
fn an_output_that_never_varies_is_not_compared() {
    let body = "Out[i] = u * uint(NEVER);";
    assert_eq!(gaps(&extent(body, body)), [(Why::NeverVaried, "Out")]);
    assert_eq!(gaps(&extent("Out[i] = u - u;", "Out[i] = 0;")), []);
}

#[test]
fn what_before_leaves_undefined_counts_neither_way() {
    let extent = extent("float x; Real[i] = x; Out[i] = u;", "Real[i] = 3; Out[i] = u;");
    assert_eq!((gaps(&extent), extent.compared), (vec![], 1.0));
}

#[test]
fn equal_bits_are_a_witness() {
    let body = "uint at; InterlockedAdd(Out[0], 1, at); Real[at] = frac(sin(v.x * 0.3) * 43758.5);";
    let extent = extent(body, body);
    assert_eq!((gaps(&extent), extent.compared), (vec![], 1.0));
}

#[test]
fn a_constant_that_overwrites_an_input_is_not_expected_to_vary() {
    let shader = || {
        crate::compiled(
            "lib_6_5",
            "struct P { float a; uint b; }; [shader(\"miss\")] void main(inout P p) { p.a *= 2; p.b = 1; }",
        )
    };
    assert_eq!(crate::oracle::judge_modules(shader(), shader(), &Default::default()).extent.compared, 1.0);
}
