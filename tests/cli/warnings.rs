//! Warnings, and the reports that CI reads.

use super::*;

const RACE: &str = "groupshared uint tile[64];
uint exchange(uint i) {
  tile[i] = i;
  return tile[63 - i];
}
";

fn racy() -> Sandbox {
    let shader = "#include \"race me.hlsli\"\nRWStructuredBuffer<uint> Out, Sure;
[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {
  uint other = exchange(i);
  Sure[i] += i;
  if (other > 3) Out[other & 63] = other;
}";
    Sandbox::new(&[("s/race me.hlsli", RACE), ("s/a.hlsl", shader), ("s/b.hlsl", shader), ("s/scan.hlsl", SCAN)])
}

const LENIENT: &str = "check s --min-compared 0 --min-coverage 0";

#[test]
fn a_cause_is_told_once() {
    let sandbox = racy();
    assert_eq!(sandbox.run(0, LENIENT).err.matches("warning: ").count(), 1);
    let json = sandbox.json(0, LENIENT);
    let [warning] = &json["warnings"].as_array().unwrap()[..] else { panic!("{}", json["warnings"]) };
    assert_eq!(
        (&warning["kind"], &warning["undefined"], &warning["denied"]),
        (&json!("race"), &json!(true), &json!(false))
    );
}

#[test]
fn a_kind_can_be_denied_or_allowed() {
    let sandbox = racy();
    assert_has(
        &sandbox.run(1, &format!("{LENIENT} --deny race")).out,
        &["a.hlsl: denied (race)", "1 equivalent, 2 denied"],
    );
    sandbox.run(0, &format!("{LENIENT} --deny divergent-barrier"));
    assert_eq!(sandbox.run(0, &format!("{LENIENT} --allow race")).err.matches("warning").count(), 0);
    sandbox.write("s/wavecheck.toml", "warnings.race = 'deny'\n[[override]]\npath = 'a.hlsl'\nwarnings.all = 'allow'");
    assert_eq!(of_shaders(&sandbox.json(1, LENIENT), "standing"), ["equivalent", "denied", "equivalent"]);
    sandbox.run(0, &format!("{LENIENT} --allow race"));
    assert_has(&sandbox.run(2, "check s --deny races").err, &["no kind of warning"]);
}

#[test]
fn sarif_and_junit_carry_findings_warnings_and_shares() {
    let sandbox = racy();
    sandbox.write("s/round.hlsl", ROUND_DOWN);
    sandbox.run(1, &format!("{LENIENT} --fault {FAULT} --sarif out.sarif --junit out.xml"));
    let sarif: Value = serde_json::from_str(&sandbox.read("out.sarif")).unwrap();
    let brief = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        format!("{} {} {}", result["ruleId"], result["level"], place["artifactLocation"]["uri"]).replace('"', "")
    };
    let results = Vec::from_iter(sarif["runs"][0]["results"].as_array().unwrap().iter().map(brief));
    assert_eq!(results, ["warning/race warning s/race%20me.hlsli", "finding/value error s/round.hlsl"]);
    assert_has(
        &sandbox.read("out.xml"),
        &[r#"name="coverage" value="1""#, "a data race on group memory", "100% of the output compared"],
    );
}

#[test]
fn each_line_is_compared_only_run_or_never_reached() {
    let shader = "RWStructuredBuffer<uint> Out;
uint triple(uint x) {
  return x * 3;
}
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
  uint used = triple(i);
  uint idle = i * i;
  if (Out[i] == 5000)
    used = idle;
  uint lost = i + 9;
  Out[i] = used;
}";
    let sandbox = Sandbox::new(&[("a.hlsl", shader), ("zeros.yaml", SCAN_PIPELINE)]);
    sandbox.run(0, "check a.hlsl --pipeline zeros.yaml --lcov out.info --html out.html");
    let lines = [
        "SF:a.hlsl",
        "DA:3,1\nBRDA:3,0,0,1",
        "DA:9,0\nBRDA:9,0,0,-",
        "DA:10,1\nBRDA:10,0,0,0",
        "DA:11,1\nBRDA:11,0,0,1",
    ];
    assert_has(&sandbox.read("out.info"), &lines);
    assert_has(&sandbox.read("out.html"), &["never reached</td><td>    used = idle;", "only run</td><td>  uint lost"]);
}

#[test]
fn a_finding_shows_where_the_sides_part_at_the_line_that_the_source_names() {
    let shader = |factor| {
        format!(
            "RWStructuredBuffer<uint> Out;\n[numthreads(1, 1, 1)] void main() {{\n#line 40 \"made.fx\"\n  uint x = Out[0] * 7 + 1;\n  x *= {factor};\n  Out[0] = x + 1000;\n}}"
        )
    };
    let pipeline = SCAN_PIPELINE.replace("FillSize: 16", "Data: [2, 0, 0, 0]");
    let sandbox = Sandbox::new(&[("a.hlsl", &shader(3)), ("b.hlsl", &shader(5)), ("p.yaml", &pipeline)]);
    let story = sandbox.run(1, "diff a.hlsl b.hlsl --pipeline p.yaml").out;
    assert_has(
        &story,
        &[
            "at made.fx:42",
            "before  made.fx:41  imul 15, 3 = 45",
            "after   made.fx:41  imul 15, 5 = 75",
            "iadd 75, 1000 = 1075",
        ],
    );
    assert!(!story.contains("= 14") && story.lines().count() < 16, "{story}");
}

#[test]
fn an_image_is_shown_before_after_and_as_their_difference() {
    let shader = |gain| {
        format!(
            "RWTexture2D<float4> Out;\n[numthreads(8, 8, 1)] void main(uint2 at : SV_DispatchThreadID) {{ Out[at] = at.x > 3 ? at.y * {gain} : 0.5; }}"
        )
    };
    let sandbox = Sandbox::new(&[("a.hlsl", &shader("0.1")), ("b.hlsl", &shader("0.05"))]);
    sandbox.run(1, "diff a.hlsl b.hlsl --html out.html");
    assert_has(
        &sandbox.read("out.html"),
        &[r#"aria-label="Before""#, r#"aria-label="After""#, r#"aria-label="Difference""#, "#ffcc00"],
    );
}

#[test]
fn a_bug_report_has_all_that_a_maintainer_needs() {
    let sandbox = Sandbox::new(&[("a.hlsl", ROUND_DOWN)]);
    let saved = sandbox.json(1, &format!("check a.hlsl --fault {FAULT}"))["findings"][0]["file"]
        .as_str()
        .unwrap()
        .replace('\\', "/");
    let report = sandbox.run(0, &format!("bug-report {saved}")).out;
    assert_has(&report, &["# Wrong code from `fold`", "Seen in `wavecheck`", "## Expected", "## Actual", "/ 6"]);
    assert!(!report.contains("WaveActiveMax"), "{report}");
    let block = |language: &str| report.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
    let again = Sandbox::new(&[("shader.hlsl", block("hlsl")), ("pipeline.yaml", block("yaml"))]);
    again.run(1, block("sh").split_once(' ').unwrap().1);
}
