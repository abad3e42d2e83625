//! What users stored with an earlier release still opens. That release wrote the files of `tests/stored`, but for the
//! shader and the project.

use super::*;

const ROUND: &str = "int-div-mul-cancelled";
const LOOPS: &str = "ssa-rewrite-loses-store";

fn stored() -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(&[]), own("tests/stored/0.1.0"));
    for entry in walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let name = entry.path().strip_prefix(&folder).unwrap();
        sandbox.write(name.to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[test]
fn findings_replay_reduce_and_report() {
    let sandbox = stored();
    let reported = sandbox.json(0, "report findings");
    let [loops, round] = &reported["findings"].as_array().unwrap()[..] else { panic!("{reported}") };
    for (finding, pass) in [(loops, "mem2reg"), (round, "fold")] {
        let file = finding["file"].as_str().unwrap();
        let replayed = &sandbox.json(1, &format!("check {file}"))["findings"][0];
        assert_eq!((&replayed["pass"], &replayed["values"]), (&pass.into(), &finding["values"]));
        sandbox.run(0, &format!("reduce {file} --time 1s"));
    }
}

#[test]
fn known_findings_and_lists_silence_their_own_bugs_only() {
    let sandbox = stored();
    for (fault, code) in [(ROUND, 0), (LOOPS, 0), ("sroa-padded-element-stride", 1), ("negate-pushed-into-udiv", 1)] {
        let shader = own(&format!("corpus/faults/{fault}.hlsl"));
        for known in ["findings", "known.txt"] {
            sandbox.run(code, &format!("check '{}' --fault {fault} --known {known}", shader.display()));
        }
    }
}

#[test]
fn a_campaign_resumes_with_all_that_it_had() {
    let sandbox = stored();
    let before: Value = serde_json::from_str(&sandbox.read("campaign/campaign.json")).unwrap();
    let hits = &before["entries"][0]["hits"];
    let reported = sandbox.json(0, "report campaign");
    assert_eq!((&reported["programs"], &reported["findings"][0]["hits"]), (&20.into(), hits));
    let resumed =
        sandbox.json(0, &format!("fuzz --fault {COMMON_FAULT} --seeds 0..60 --out campaign --known known.txt"));
    let [entry] = &resumed["known"].as_array().unwrap()[..] else { panic!("{resumed}") };
    assert!(resumed["programs"] == 60 && entry["hits"].as_u64() > hits.as_u64(), "{resumed}");
}

#[test]
fn ir_a_pipeline_and_a_project_mean_what_they_did() {
    let sandbox = stored();
    assert_eq!(sandbox.json(0, "diff scan.hlsl scan.wir --pipeline scan.yaml")["compared"], 1.0);
    let checked = sandbox.json(0, "check .");
    let [shader] = &checked["shaders"].as_array().unwrap()[..] else { panic!("{checked}") };
    assert_eq!((&shader["wave_sizes"], &shader["inputs"]), (&json!([8]), &1.into()));
}
