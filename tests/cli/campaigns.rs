//! `gen`, `fuzz` and `report`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

#[test]
fn generated_shaders_repeat_and_check_clean() {
    let sandbox = Sandbox::new(&[]);
    for generator in ["", "--ir"] {
        let [first, again, other] = [5, 5, 6].map(|seed| sandbox.run(0, &format!("gen --seed {seed} {generator}")).out);
        assert!(first == again && first != other);
        sandbox.write("generated", first);
        // About half of all generated IR has a tenth or more of dead code.
        sandbox.run(0, "check generated --min-compared 0 --min-coverage 0");
    }
}

#[test]
fn jobs_shards_and_resuming_change_no_count() {
    let sandbox = Sandbox::new(&[]);
    let whole = sandbox.json(0, "fuzz --seeds 0..24 --jobs 1 --out whole");
    assert_eq!((&whole["programs"], &whole["findings"]), (&24.into(), &json!([])));
    sandbox.run(0, "fuzz --seeds 8..16 --jobs 3 --out resumed");
    let resumed = sandbox.json(0, "fuzz --seeds 0..24 --jobs 3 --out resumed");
    for key in ["programs", "conclusive", "passes", "median_instructions"] {
        assert_eq!(resumed[key], whole[key], "{key}");
    }
    for shard in 1..=2 {
        assert_eq!(
            sandbox.json(0, &format!("fuzz --seeds 0..24 --shard {shard}/2 --out shards/{shard}"))["programs"],
            12
        );
    }
    let merged = sandbox.json(0, "report shards shards/1");
    assert_eq!((&merged["programs"], &merged["conclusive"]), (&whole["programs"], &whole["conclusive"]));
    assert_has(&sandbox.read("shards/report.html"), &["How often each pass fired", "mem2reg"]);
    assert_has(&sandbox.run(2, &format!("fuzz --fault {FAULT} --out whole")).err, &["fault"]);
}

#[test]
fn many_hits_are_one_entry_and_survive_a_kill() {
    let sandbox = Sandbox::new(&[]);
    let fuzz = format!("fuzz --fault {COMMON_FAULT} --out c --jobs 2");
    let mut campaign = sandbox.command(&fuzz).stdout(Stdio::piped()).spawn().unwrap();
    let reported = BufReader::new(campaign.stdout.take().unwrap())
        .lines()
        .map_while(Result::ok)
        .find(|line| line.contains("replay:"));
    assert_has(&sandbox.run(2, &fuzz).err, &["another campaign"]);
    campaign.kill().unwrap();
    campaign.wait().unwrap();
    sandbox.run(1, &format!("check '{}'", reported.unwrap().rsplit(' ').next().unwrap().trim_matches('\'')));

    let json = sandbox.json(1, &format!("{fuzz} --seeds 0..60"));
    let [finding] = &json["findings"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!((&finding["pass"], &finding["kind"]), (&"simplify-cfg".into(), &"contract".into()));
    assert!(finding["hits"].as_u64() > Some(1) && finding["lines"].as_u64() <= Some(20), "{finding}");
    assert_eq!(sandbox.json(0, "report c")["findings"][0]["hits"], finding["hits"]);
    sandbox.run(0, &format!("fuzz --fault {COMMON_FAULT} --seeds 0..20 --known c --out d"));
}

#[test]
fn the_fault_table_is_made_by_one_command() {
    let table = Sandbox::new(&[]).run(0, &format!("faults --hunt {COMMON_FAULT}")).out;
    assert_has(&table, &[&format!("| `{COMMON_FAULT}` | `simplify-cfg` | contract |"), "1 of 1 found"]);
}

#[test]
fn a_varied_shader_is_written_otherwise_and_does_the_same() {
    let source = "RWStructuredBuffer<uint> Out : register(u0);
uint mix(uint a, const uint b) { uint c = a * 3; c ^= b; if (c & 1) { c += a; } return c; }
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
    uint sum = Out[i];
    for (uint k = 0; k < 4; k++) { if (k == i) continue; sum = mix(sum, k); if (sum % 7 == 0) break; }
    sum += WavePrefixSum(sum);
    GroupMemoryBarrierWithGroupSync();
    Out[i] = sum;
}";
    let sandbox = Sandbox::new(&[("a.hlsl", source)]);
    let varied = Vec::from_iter((0..24).map(|seed| {
        let text = sandbox.run(0, &format!("gen --generator vary --corpus a.hlsl --seed {seed}")).out;
        sandbox.write("b.hlsl", &text);
        sandbox.run(0, "diff a.hlsl b.hlsl --min-compared 0 --min-coverage 0");
        text
    }));
    for change in ["wavecheck_donor", "wavecheck_part", "wavecheck_trip", "WaveGetLaneCount"] {
        assert!(varied.iter().any(|text| text.contains(change)), "{change}");
    }
}
