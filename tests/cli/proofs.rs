//! `--prove`.

use super::*;

/// A wave sums a hash of its inputs, each as `TERM` has it.
const HASHED: &str = "StructuredBuffer<uint> In : register(t0);
RWStructuredBuffer<uint> Out : register(u1);
uint mix(uint x) {
    x = (x ^ x >> 16) * 0x45d9f3b;
    x = (x ^ x >> 16) * 0x45d9f3b;
    return x ^ x >> 16;
}
[numthreads(8, 1, 1)]
void main(uint i : SV_DispatchThreadID) {
    uint h = mix(In[i]);
    Out[i] = WaveActiveSum(TERM);
}
";

/// No search finds the input that takes this branch.
const LOCKED: &str = "StructuredBuffer<uint> In : register(t0);
RWStructuredBuffer<uint> Out : register(u1);
[numthreads(1, 1, 1)]
void main() {
    uint x = In[0], r = 0;
    for (uint k = 0; k < In[1] % 100; k++)
        r += k;
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    if (x == 0x2545f491)
        Out[1] = SECRET;
    Out[0] = r;
}
";

fn has_solver() -> bool {
    which::which("bitwuzla").is_ok() || is_installed("z3")
}

/// Far more than any of these needs, so that a busy machine does not fail a test.
const PROVE: &str = "--prove --prove-time 5m";

#[test]
fn a_rewrite_that_is_wrong_for_one_input_is_caught_and_replays() {
    if !has_solver() {
        return;
    }
    // The term that is added is 1 for one value of the hash, and has no comparison for the search to steer by.
    let [before, wrong] = ["h / 5", "h / 5 + (((h ^ 0x7e57ab1e) - 1 & ~(h ^ 0x7e57ab1e)) >> 31)"]
        .map(|term| HASHED.replace("TERM", term));
    let sandbox = Sandbox::new(&[("a.hlsl", &before), ("b.hlsl", &wrong)]);
    assert_eq!(sandbox.json(0, "diff a.hlsl b.hlsl")["verdict"], "equivalent");
    let json = sandbox.json(1, &format!("diff a.hlsl b.hlsl {PROVE}"));
    assert_eq!((&json["proved"], &json["findings"][0]["kind"]), (&json!(false), &json!("value")));
    let file = json["findings"][0]["file"].as_str().unwrap();
    assert_has(&sandbox.run(1, &format!("check {file}")).out, &["value finding", "WaveActiveSum"]);
    sandbox.run(0, &format!("reduce {file} -o small.finding --time 5s"));
    sandbox.run(1, "check small.finding");
}

#[test]
fn a_counterexample_is_blamed_on_its_pass_and_rule() {
    if !has_solver() {
        return;
    }
    let sandbox = Sandbox::new(&[("a.hlsl", &LOCKED.replace("% 100", "% 4").replace("SECRET", "In[2] / 6 * 6"))]);
    sandbox.run(3, &format!("check a.hlsl --fault {FAULT}"));
    let finding = &sandbox.json(1, &format!("check a.hlsl --fault {FAULT} {PROVE}"))["findings"][0];
    assert_eq!([&finding["pass"], &finding["rules"]], [&json!("fold"), &json!(["integer/undo_division"])]);
}

#[test]
fn a_proof_states_its_bounds_and_settles_the_verdict() {
    if !has_solver() {
        return;
    }
    let locked = LOCKED.replace("% 100", "% 4");
    let sandbox = Sandbox::new(&[
        ("a.hlsl", &locked.replace("SECRET", "x * 3")),
        ("b.hlsl", &locked.replace("SECRET", "x + x + x")),
    ]);
    sandbox.run(3, "diff a.hlsl b.hlsl");
    let ran = sandbox.run(0, &format!("diff a.hlsl b.hlsl {PROVE} --wave-size 8 --prove-unroll 5 --html page.html"));
    assert_has(&ran.out, &["equivalent", "proved: for all data", "wave size 8", "up to 5 times"]);
    assert_has(&sandbox.read("page.html"), &["proved: for all data"]);
}

#[test]
fn each_pass_is_proved_in_a_worker() {
    if !has_solver() {
        return;
    }
    let sandbox = Sandbox::new(&[("a.hlsl", &HASHED.replace("TERM", "h * 4 + 0"))]);
    let json = sandbox.json(0, &format!("check a.hlsl {PROVE}"));
    let shader = &json["shaders"][0];
    let changed = shader["passes"].as_array().unwrap().iter().filter(|pass| pass["changed"] == true);
    let steps = shader["proof"]["steps"].as_array().unwrap();
    assert!(steps.len() > 3 && steps.iter().map(|step| &step["pass"]).eq(changed.map(|pass| &pass["pass"])), "{json}");
    assert_eq!([&json["proved"], &shader["proved"]], [&json!(true); 2]);
    assert_eq!(shader["proof"]["wave_sizes"], json!([4]));
    if is_installed("spirv-opt") {
        assert_eq!(sandbox.json(0, &format!("check a.hlsl --against spirv-opt {PROVE}"))["proved"], true);
    }
    assert!(sandbox.json(0, "check a.hlsl").get("proved").is_none());
}

#[test]
fn a_step_that_is_not_proved_says_why_and_the_solver_widens_the_search() {
    if !has_solver() {
        return;
    }
    let sandbox = Sandbox::new(&[
        ("a.hlsl", &LOCKED.replace("SECRET", "x * 3")),
        ("b.hlsl", &LOCKED.replace("SECRET", "x + x + x")),
    ]);
    assert!(sandbox.json(3, "diff a.hlsl b.hlsl --min-compared 0.1")["coverage"].as_f64().unwrap() < 1.0);
    let json = sandbox.json(0, &format!("diff a.hlsl b.hlsl --min-compared 0.1 {PROVE}"));
    let proof = &json["shaders"][0]["proof"];
    assert_eq!((&json["proved"], &json["coverage"], &proof["solved_inputs"]), (&json!(false), &json!(1.0), &json!(1)));
    assert_has(proof["steps"][0]["reason"].as_str().unwrap(), &["a loop may go round more than 16 times", "a.hlsl:6"]);
    assert_eq!(sandbox.json(0, &format!("diff a.hlsl b.hlsl {PROVE} --prove-unroll 100"))["proved"], true);
}

#[test]
fn a_finding_or_a_changed_declaration_is_never_proved() {
    if !has_solver() {
        return;
    }
    let moved = SCAN.replace("register(u0)", "register(u3)");
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("b.hlsl", &moved), ("round.hlsl", ROUND_DOWN)]);
    assert_eq!(sandbox.json(1, "diff a.hlsl b.hlsl --prove")["proved"], false);
    assert_eq!(sandbox.json(1, &format!("check round.hlsl --fault {FAULT} --prove"))["proved"], false);
    // One shader that cannot be read is enough.
    sandbox.write("broken.hlsl", "[numthreads(1, 1, 1)] void main() { oops }");
    assert_eq!(sandbox.json(2, &format!("check a.hlsl broken.hlsl {PROVE}"))["proved"], false);
}

#[test]
fn without_a_solver_it_says_how_to_get_one() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    let without_path = |line: &str, code| Ran::of(sandbox.command(line).env("PATH", sandbox.path("empty")), code);
    assert_has(&without_path("check a.hlsl --prove", 2).err, &["z3", "pip install z3-solver"]);
    without_path("check a.hlsl", 0);
    assert_has(&sandbox.run(2, "check a.hlsl --prove --solver nowhere").err, &["no solver at nowhere"]);
    assert_has(&sandbox.run(2, "check a.hlsl --prove-unroll 3").err, &["--prove"]);
}

#[cfg(unix)]
#[test]
fn a_solver_that_fails_or_hangs_proves_nothing() {
    let [before, after] = ["h % 8", "h - (h >> 3) * 7 - (h >> 3)"].map(|term| HASHED.replace("TERM", term));
    let sandbox = Sandbox::new(&[("a.hlsl", &before), ("b.hlsl", &after)]);
    sandbox.script("yes-man", "echo unsat");
    assert_has(&sandbox.run(2, "diff a.hlsl b.hlsl --prove --solver yes-man").err, &["does not work as an SMT solver"]);
    let answers_the_trial =
        "grep -q 'x #x00' \"$1\" && echo unsat && exit; grep -q 'x #x01' \"$1\" && echo sat && exit";
    let rows =
        [("sleep 60", "ran out of time"), ("kill -SEGV $$", "crashed"), ("echo '(error \"no\")'; echo unsat", "error")];
    for (body, reason) in rows {
        sandbox.script("solver", &format!("{answers_the_trial}\n{body}"));
        let json = sandbox.json(0, "diff a.hlsl b.hlsl --prove --prove-time 2s --solver solver");
        assert_eq!(json["proved"], false);
        assert_has(json["shaders"][0]["proof"]["steps"][0]["reason"].as_str().unwrap(), &[reason]);
    }
}

#[test]
fn dense_arithmetic_compiles_and_is_defined() {
    let sandbox = Sandbox::new(&[]);
    for seed in 0..12 {
        sandbox.write(
            &format!("dense/{seed}.hlsl"),
            sandbox.run(0, &format!("gen --generator arithmetic --seed {seed}")).out,
        );
    }
    let json = sandbox.json(0, "check dense --min-compared 0 --min-coverage 0");
    assert_eq!((json["shaders"].as_array().unwrap().len(), &json["warnings"]), (12, &json!([])));
}
