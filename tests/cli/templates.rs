//! `--against` with a command template. wavecheck's own `compile` and the shell play the outside compilers.

use super::*;

fn compiler(options: &str) -> String {
    format!("--against '{} compile {{hlsl}} {{args}} {options} -o {{out}}.bin'", env!("CARGO_BIN_EXE_wavecheck"))
}

#[test]
fn a_command_is_judged_by_its_output() {
    let sandbox = Sandbox::new(&[("my shader.hlsl", ROUND_DOWN)]);
    sandbox.run(0, &format!("check 'my shader.hlsl' {}", compiler("")));
    let faulty = compiler(&format!("--fault {FAULT}"));
    let json = sandbox.json(1, &format!("check 'my shader.hlsl' {faulty}"));
    assert_eq!(json["findings"][0]["kind"], "value");

    // The file does not say what to execute.
    sandbox.write("x.finding", sandbox.read(json["findings"][0]["file"].as_str().unwrap()));
    assert_has(&sandbox.run(2, "check x.finding").err, &["--against"]);
    sandbox.run(1, &format!("check x.finding {faulty}"));
    sandbox.write("y.finding", sandbox.read("x.finding").replace("AGAINST: command", "AGAINST: cp {hlsl} {out}"));
    assert_has(&sandbox.run(2, "check y.finding").err, &["the name of a tool"]);
}

#[test]
fn a_crash_or_a_hang_is_a_finding_and_a_refusal_is_not() {
    let sandbox = Sandbox::new(&[
        ("a.hlsl", SCAN),
        ("crash", "kill -SEGV $$"),
        ("hang", "sleep 600"),
        ("refuse", "echo no >&2; exit 1"),
    ]);
    let check = |script: &str| format!("check a.hlsl --timeout 2s --against 'sh {script} {{hlsl}} {{out}}'");
    for script in ["crash", "hang"] {
        assert_eq!(sandbox.json(1, &check(script))["findings"][0]["kind"], "crash");
    }
    assert_eq!(sandbox.json(3, &check("refuse"))["reasons"][0], "sh refused it: no");
}
