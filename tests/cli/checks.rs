//! `check`, `diff` and `reduce`, and the findings that they save.

use super::*;

#[test]
fn a_sound_pipeline_is_equivalent() {
    let json = Sandbox::new(&[("a.hlsl", ROUND_DOWN)]).json(0, "check a.hlsl");
    assert_eq!(
        (&json["verdict"], &json["compared"], &json["coverage"]),
        (&"equivalent".into(), &1.0.into(), &1.0.into())
    );
    assert_eq!(json["findings"], json!([]));
}

#[test]
fn a_finding_is_told_saved_replayed_and_reduced() {
    let (head, rest) = ROUND_DOWN.split_at(ROUND_DOWN.find("[numthreads").unwrap());
    let sandbox = Sandbox::new(&[("a.hlsl", &format!("#include \"head.hlsli\"\n{rest}")), ("head.hlsli", head)]);
    let told = sandbox.run(1, &format!("check a.hlsl --fault {FAULT}")).out;
    assert_has(
        &told,
        &["value finding in fold", "a.hlsl:6", "Out[i] = roundDown", "wave size", "lane", "imul 0, 6 = 0", "replay: "],
    );
    assert!(!told.contains('\x1b'), "colour in a pipe");

    let json = sandbox.json(1, &format!("check a.hlsl --fault {FAULT}"));
    let elsewhere = Sandbox::new(&[("x.finding", &sandbox.read(json["findings"][0]["file"].as_str().unwrap()))]);
    let replayed = elsewhere.json(1, "check x.finding");
    for key in ["kind", "pass", "values", "thread", "wave_size"] {
        assert_eq!(replayed["findings"][0][key], json["findings"][0][key], "{key}");
    }
    elsewhere.run(1, "test x.finding");
    elsewhere.write("fixed.finding", elsewhere.read("x.finding").replace(&format!("# FAULT: {FAULT}\n"), ""));
    elsewhere.run(0, "test fixed.finding");
    assert_has(&elsewhere.run(2, "reduce fixed.finding").err, &["nothing to reduce"]);

    let reduced = elsewhere.json(0, "reduce x.finding");
    assert!(!reduced["source"].as_str().unwrap().contains("WaveActiveMax"), "{reduced}");
    let replayed = elsewhere.json(1, "check x.reduced.finding");
    assert_eq!((&replayed["findings"][0]["pass"], &replayed["findings"][0]["kind"]), (&"fold".into(), &"value".into()));
    assert!(replayed["shaders"][0]["passes"].as_array().unwrap().len() <= 4, "{replayed}");

    elsewhere.write("new.finding", elsewhere.read("x.finding").replace("wavecheck finding 1", "wavecheck finding 2"));
    assert_has(&elsewhere.run(2, "check new.finding").err, &["new.finding:1", "wavecheck finding 2"]);
}

#[test]
fn only_new_findings_fail_a_job() {
    let sandbox = Sandbox::new(&[("a.hlsl", ROUND_DOWN), ("other.txt", "# None of ours.\nwavecheck dce value\n")]);
    let check = format!("check a.hlsl --fault {FAULT}");
    let json = sandbox.json(1, &format!("{check} --known other.txt"));
    sandbox.write("known.txt", json["findings"][0]["cause"].as_str().unwrap());
    for known in ["known.txt", "wavecheck-findings"] {
        assert_eq!(sandbox.json(0, &format!("{check} --known {known}"))["findings"][0]["known"], true);
    }
}

#[test]
fn diff_shows_the_lanes_and_the_page_keeps_text_as_text() {
    let shader =
        |body: &str| SCAN.replace("Out[i] = WavePrefixSum(i + 1);", &format!("{body} // <script>alert(1)</script>"));
    let (inside, hoisted) =
        (shader("if (i & 1) Out[i] = WaveActiveSum(i);"), shader("uint s = WaveActiveSum(i); if (i & 1) Out[i] = s;"));
    let sandbox = Sandbox::new(&[("a&b.hlsl", &inside), ("after.hlsl", &hoisted)]);
    sandbox.run(0, "diff a&b.hlsl a&b.hlsl");
    assert_has(
        &sandbox.run(1, "diff a&b.hlsl after.hlsl --wave-size 4 --html page.html").out,
        &["convergence", ".1.1", "1111"],
    );
    let page = sandbox.read("page.html");
    assert_has(&page, &["a&amp;b.hlsl", "&lt;script&gt;", "class=\"lanes\"", "class=\"changed guilty\""]);
    assert!(!page.contains("<script") && !page.contains("http://") && !page.contains("https://"));
}

#[test]
fn a_precise_field_or_out_parameter_fixes_the_bits_of_an_output() {
    let main = |body: &str| format!("float main(float x : X) : SV_Target {{ {body} }}");
    for before in [
        format!("void f(float x, precise out float y) {{ y = x * 7.9 + x; }} {}", main("float y; f(x, y); return y;")),
        main("struct S { precise float y; } s; s.y = x * 7.9 + x; return s.y;"),
        main("struct S { float z; precise float y; } s[1] = { 0, x * 7.9 + x }; return s[0].y;"),
    ] {
        let sandbox = Sandbox::new(&[("a.hlsl", &before), ("b.hlsl", &main("return x * 8.9;"))]);
        assert_eq!(sandbox.json(1, "diff a.hlsl b.hlsl")["findings"][0]["kind"], "precision", "{before}");
    }
}

#[test]
fn what_cannot_be_compared_is_inconclusive() {
    let trap = SCAN.replace("WavePrefixSum(i + 1)", "8 / i");
    let sandbox = Sandbox::new(&[("trap.hlsl", &trap)]);
    assert_has(&sandbox.run(3, "check trap.hlsl").err, &["warning", "trap.hlsl:4"]);
}

#[test]
fn dumped_inputs_can_be_used_again() {
    let sandbox = Sandbox::new(&[("a.hlsl", ROUND_DOWN)]);
    sandbox.run(0, "check a.hlsl --dump-pipeline inputs.yaml");
    sandbox.run(0, "run inputs.yaml a.hlsl");
    sandbox.run(1, &format!("check a.hlsl --pipeline inputs.yaml --fault {FAULT}"));
}

#[test]
fn an_ordinary_comment_is_no_directive() {
    let sandbox = Sandbox::new(&[]);
    let comments = [
        "PASSES: shadow, depth",
        "PASSES: 2",
        "PASSES: we fold the two blurs",
        "PASSES:",
        "ARGS: none",
        "ARGS: it's a thread's index",
        "WAVE-SIZE: any",
        "EXPECT: a soft edge",
        "AGAINST: the depth buffer",
    ];
    for comment in comments {
        sandbox.write("a.hlsl", format!("// {comment}\n{ROUND_DOWN}"));
        assert_eq!(
            sandbox.json(1, &format!("check a.hlsl --fault {FAULT}"))["findings"][0]["pass"],
            "fold",
            "{comment}"
        );
    }
    sandbox.write("a.hlsl", format!("// PASSES: inline, dce\n{ROUND_DOWN}"));
    sandbox.run(0, &format!("check a.hlsl --fault {FAULT}"));
    sandbox.write("a.hlsl", format!("// PASSES: inline,dec\n{ROUND_DOWN}"));
    assert_has(&sandbox.run(2, "check a.hlsl").err, &["a.hlsl", "`dec`"]);
}

#[test]
fn diff_takes_every_option_that_the_manual_gives_it() {
    let manual = include_str!("../../docs/command-line.md");
    let shared = manual.split("## Options of `check` and `diff`").nth(1).unwrap().split("\n#").next().unwrap();
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    let help = sandbox.run(0, "diff --help").out;
    let options = regex_lite::Regex::new("`(--[a-z-]+)").unwrap();
    assert_has(&help, &Vec::from_iter(options.captures_iter(shared).map(|found| found.get(1).unwrap().as_str())));
    sandbox.run(0, "diff a.hlsl a.hlsl --jobs 2");
}
