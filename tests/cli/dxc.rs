//! DXC as a subject, played back from recordings.

use super::recorded::{Recorded, real_dxc, recorded_bugs};
use super::*;

#[test]
fn each_bug_found_in_dxc_shows_in_its_pass() {
    let names = recorded_bugs();
    assert!(names.len() >= 44);
    for name in names {
        let (dxc, file) = (Recorded::open(&name), own(&format!("corpus/found/{name}.hlsl")));
        let timeout = if name.ends_with("-hang") { "4s" } else { "1m" };
        assert_has(&dxc.run(0, &format!("test '{}' --timeout {timeout}", file.display())).out, &["1 passed"]);
    }
}

/// A test that is written for another version than the tool's is skipped where it should fail.
#[test]
fn a_bug_that_is_no_longer_seen_fails_its_test() {
    let dxc = Recorded::open("sound-under-the-same-version");
    let tests = own("corpus/found").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let header = |path: PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        let keys = ["// AGAINST: dxc", "// VERSION:", "// EXPECT:"];
        String::from_iter(text.split_inclusive('\n').filter(|line| keys.iter().any(|key| line.starts_with(key))))
    };
    let headers = std::collections::BTreeSet::from_iter(tests.map(header).filter(|header| header.contains("dxc")));
    assert!(!headers.is_empty());
    for header in headers {
        dxc.sandbox.write("a.hlsl", header + SCAN);
        assert_has(&dxc.run(1, "test a.hlsl").out, &["expected the verdict `differs`"]);
    }
}

#[test]
fn diff_takes_the_options_that_show_in_a_compiled_container() {
    let dxc = Recorded::open("container");
    let source = "float4 vs(float4 p : POSITION) : SV_Position { return p; }
                  uint ps() : SV_Target { return sizeof(half) * __SHADER_TARGET_MINOR; }";
    dxc.sandbox.write("a.hlsl", source);
    // wavecheck looks at a container's first bytes, and leaves the rest to dxc.
    dxc.sandbox.write("a.cso", "DXBC");
    if let Some(folder) = real_dxc() {
        let mut real = Command::new(folder.join("dxc"));
        real.args("a.hlsl -T ps_6_2 -E ps -enable-16bit-types -Fo a.cso".split(' ')).current_dir(dxc.sandbox.path("."));
        assert!(real.status().unwrap().success());
    }
    assert_has(&dxc.run(0, "diff a.hlsl a.cso").out, &["100% of the output compared"]);
    dxc.run(1, "diff a.hlsl a.cso -T ps_6_6");
}

#[test]
fn a_refusal_is_inconclusive_and_a_sound_compilation_is_equivalent() {
    let dxc = Recorded::open("sound-and-refused");
    dxc.sandbox.write("a.hlsl", SCAN);
    dxc.sandbox.write("new.hlsl", SCAN.replace("WavePrefixSum", "WaveMatch"));
    assert_has(&dxc.run(0, "check a.hlsl --against dxc").out, &["100% of the output compared"]);
    assert_has(&dxc.run(3, "check new.hlsl -T cs_6_0 --against dxc").out, &["refused it"]);
}
