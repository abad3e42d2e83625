//! `--known`.

use wavecheck::passes::Fault;

use super::*;

/// Runs `check` on the fault's own shader, with the fault on.
fn check(sandbox: &Sandbox, code: i32, fault: Fault, options: &str) -> Value {
    let mut shaders = own("corpus/faults").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let shader = shaders.find(|path| path.file_stem().is_some_and(|stem| stem == fault.name())).unwrap();
    sandbox.json(code, &format!("check '{}' --fault {} {options}", shader.display(), fault.name()))
}

#[test]
fn no_planted_fault_hides_another() {
    let sandbox = Sandbox::new(&[]);
    // A cause holds its pass, so only faults of one pass could.
    let neighbours =
        |fault: Fault| Fault::ALL.iter().filter(move |other| other.pass() == fault.pass() && **other != fault);
    let faults = || Fault::ALL.iter().copied().filter(|&fault| neighbours(fault).count() > 0);
    for fault in faults() {
        let name = fault.name();
        let found = check(&sandbox, 1, fault, &format!("--out {name}/found"));
        sandbox.write(&format!("{name}.txt"), found["findings"][0]["cause"].as_str().unwrap());
        check(&sandbox, 1, fault, &format!("--reduce --out {name}/reduced"));
    }
    for fault in faults() {
        let others = neighbours(fault).map(|other| format!("--known {0} --known {0}.txt ", other.name()));
        check(&sandbox, 1, fault, &String::from_iter(others));
        check(&sandbox, 0, fault, &format!("--known {}/found", fault.name()));
        check(&sandbox, 0, fault, &format!("--known {}.txt", fault.name()));
    }
}

#[test]
fn only_a_short_line_of_a_list_stands_for_many_bugs() {
    let sandbox = Sandbox::new(&[]);
    let lines = [
        ("wavecheck fold value", 0),
        ("wavecheck fold value detail=integer/undo_division", 0),
        ("wavecheck fold value detail=constant", 1),
        ("wavecheck fold value ops=none", 1),
    ];
    for (line, code) in lines {
        sandbox.write("known.txt", line);
        check(&sandbox, code, Fault::IntDivMulCancelled, "--known known.txt");
    }
    sandbox.write("a.finding", "# FORMAT: wavecheck finding 1\n# CAUSE: wavecheck fold value\n");
    check(&sandbox, 1, Fault::IntDivMulCancelled, "--known a.finding");
}

#[test]
fn a_campaign_finds_one_fault_of_a_pass_while_another_is_known() {
    let sandbox = Sandbox::new(&[]);
    let fuzz = |code, fault: Fault, options: &str| {
        sandbox.run(code, &format!("fuzz --fault {} --seeds 0..300 --max-findings 1 {options}", fault.name()));
    };
    fuzz(1, Fault::IeeeStrictMissesIntrinsics, "--out a");
    fuzz(1, Fault::PreciseStopsAtLoads, "--out b --known a");
    fuzz(0, Fault::IeeeStrictMissesIntrinsics, "--out c --known a");
}

#[cfg(unix)]
#[test]
fn a_known_bug_of_a_whole_compiler_hides_no_other() {
    let sandbox = Sandbox::new(&[]);
    let shader = |value: &str| {
        format!(
            "RWStructuredBuffer<uint> Out; [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {{ Out[i] = {value}; }}"
        )
    };
    sandbox.write("round.hlsl", shader("(i + 1) / 6 * 6"));
    sandbox.write("negate.hlsl", shader("-((i + 7) / 3)"));
    let check = |code, fault: Fault, options: &str| {
        sandbox.script(
            "cc",
            &format!("exec '{}' compile \"$1\" --fault {} -o \"$2\"", wavecheck().display(), fault.name()),
        );
        sandbox.run(code, &format!("check --against './cc {{hlsl}} {{out}}' {options}"));
    };
    check(1, Fault::IntDivMulCancelled, "round.hlsl --out known");
    check(0, Fault::IntDivMulCancelled, "round.hlsl --known known");
    check(1, Fault::NegatePushedIntoUdiv, "negate.hlsl --known known");
}
