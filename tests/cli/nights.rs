//! Campaigns in which something goes wrong with the machine or the tool.

use super::*;

/// A campaign against a tool that copies its input, and that on its sixth run does `mishap` first.
fn night(mishap: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[("tmp/.keep", "")]);
    sandbox.script("tool", &format!("echo >> runs\nif [ $(wc -l < runs) = 6 ]; then {mishap}; fi\ncp \"$1\" \"$2\""));
    sandbox
}

fn fuzz(sandbox: &Sandbox, code: i32, seeds: &str, program: &str) -> Ran {
    let line = format!("fuzz --seeds {seeds} --jobs 1 --generator ir --out c --against '{program} {{spirv}} {{out}}'");
    Ran::of(sandbox.command(&line).env("TMPDIR", sandbox.path("tmp")), code)
}

fn state(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("c/campaign.json")).unwrap()
}

#[test]
fn a_failure_of_the_machine_stops_a_campaign_and_uses_up_no_seed() {
    let mishaps = [
        ("./tool", "mv tool away"),
        ("sh tool", "mv tool away"),
        ("./tool", "rm -r tmp"),
        ("./tool", "echo 'error while loading shared libraries' >&2; exit 127"),
        ("./tool", "echo 'No space left on device' >&2; exit 1"),
        ("./tool", "kill -TERM $$"),
    ];
    for (program, mishap) in mishaps {
        let sandbox = night(mishap);
        assert_has(&fuzz(&sandbox, 2, "0..20", program).err, &["still to run"]);
        let stopped = state(&sandbox);
        let programs = stopped["tally"]["programs"].as_u64().unwrap();
        assert!(programs <= 5 && stopped["entries"] == json!([]), "{mishap}: {stopped}");
        assert_eq!(stopped["done"][0]["end"].as_u64().unwrap_or(0), programs, "{mishap}");

        let _ = std::fs::rename(sandbox.path("away"), sandbox.path("tool"));
        sandbox.write("tmp/.keep", "");
        fuzz(&sandbox, 0, "0..20", program);
        let resumed = state(&sandbox)["tally"].take();
        assert!(resumed["programs"] == 20 && resumed["conclusive"].as_u64() > Some(15), "{mishap}: {resumed}");
    }
}

#[test]
fn a_campaign_that_is_mostly_inconclusive_is_no_pass() {
    let refusing = night("touch broken; fi; if [ -e broken ]; then exit 1");
    assert_has(&fuzz(&refusing, 3, "0..20", "./tool").err, &["of 20 programs"]);
    fuzz(&refusing, 3, "0..20", "./tool");

    // Nor after a longer and better one in the same folder.
    let later = night("true; fi; if [ -e broken ]; then exit 1");
    fuzz(&later, 0, "0..20", "./tool");
    later.write("broken", "");
    fuzz(&later, 3, "0..24", "./tool");
}

#[test]
fn a_campaign_knows_the_build_of_its_subject() {
    for program in ["./tool", "sh tool"] {
        let sandbox = night("true");
        let first = sandbox.read("tool");
        fuzz(&sandbox, 0, "0..4", program);
        sandbox.script("tool", "kill -SEGV $$");
        assert_has(&fuzz(&sandbox, 2, "0..4", program).err, &["another build"]);
        // The same bytes are the same build, however new the file.
        sandbox.script("tool", first.trim_end().split_once('\n').unwrap().1);
        fuzz(&sandbox, 0, "0..8", program);
    }
    assert_has(&fuzz(&night("echo '# Rebuilt.' >> tool"), 2, "0..20", "./tool").err, &["tool has changed"]);
}
