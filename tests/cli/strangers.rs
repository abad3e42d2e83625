//! Findings, campaign folders and projects that came from someone else.

use std::os::unix::fs::symlink;

use super::*;

const PRECIOUS: &str = "precious";

fn finding(directives: &str, shader: &str) -> String {
    format!("# FORMAT: wavecheck finding 1\n{directives}#--- shader.hlsl\n{shader}")
}

/// A sandbox with a `dxc` that logs its arguments and its source, and then crashes.
fn with_spy() -> Sandbox {
    let sandbox = Sandbox::new(&[("log", "")]);
    let log = sandbox.path("log").display().to_string();
    sandbox.script("dxc", &format!("echo \"$@\" >> '{log}'; cat shader.hlsl >> '{log}'; kill -SEGV $$"));
    sandbox
}

#[test]
fn no_option_that_names_an_output_reaches_a_tool() {
    let outputs = "-Fc /else.where/a -Fo /else.where/b /Fh else.where/c -Fe/else.where/d -Fd /else.where/e -Fre /else.where/f -Frs /else.where/g -Fsh /else.where/h";
    let sandbox = with_spy();
    sandbox.write("a.finding", finding(&format!("# AGAINST: dxc\n# ARGS: -Zpr -opt-disable gvn {outputs}\n"), SCAN));
    sandbox.write("p/a.hlsl", SCAN);
    sandbox.write("p/wavecheck.toml", format!("args = {:?}", Vec::from_iter(outputs.split(' '))));
    for (code, line) in
        [(1, "test a.finding"), (1, "check a.finding"), (0, "reduce a.finding --time 1s"), (1, "check p")]
    {
        sandbox.run(code, &format!("{line} --against dxc=./dxc"));
    }
    sandbox.run(1, "check p a.finding --against './dxc {hlsl} {args} {out}'");
    let log = sandbox.read("log");
    assert_has(&log, &["-Zpr", "-opt-disable gvn"]);
    assert!(!log.contains("else.where"), "{log}");
}

#[test]
fn a_value_cannot_smuggle_an_option_or_a_file() {
    let sandbox = with_spy();
    for args in ["-binding-table-define T", "-opt-disable -Fcx", "-encoding @x", "-I @x", "-vkbr a b c /Fcx", "-Wl,/x"]
    {
        sandbox.write("a.finding", finding(&format!("# ARGS: {args}\n"), SCAN));
        assert_has(&sandbox.run(2, "check a.finding --against dxc=./dxc").err, &["no tool is given it"]);
    }
    assert_eq!(sandbox.read("log"), "");
}

#[test]
fn the_name_of_an_entry_point_stays_text() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN), ("tool", r#"echo "$3" > entry; cp "$1" "$2""#)]);
    sandbox.run(0, "compile a.hlsl -spirv -Fo a.spv");
    sandbox.run(0, "check a.spv -E {out} --against 'sh tool {spirv} {out} {entry}'");
    assert_eq!(sandbox.read("entry"), "{out}\n");
    sandbox.run(2, "check a.spv -E -ofile --against 'sh tool {spirv} {out} {entry}'");
    sandbox.run(2, r#"check a.spv -E ';touch x' --against 'sh -c "cp {spirv} {out}; echo {entry}"'"#);
    assert!(!sandbox.path("x").exists());
}

#[test]
fn a_finding_reads_no_other_file() {
    let sandbox = Sandbox::new(&[("secret.h", "precious"), ("secret.bin", "preciousprecious")]);
    let (header, data) = (sandbox.path("secret.h"), sandbox.path("secret.bin"));
    let pipeline = SCAN_PIPELINE.replace("FillSize: 16", &format!("DataFile: {}", data.display()));
    let texts = [
        finding("", &format!("#include {header:?}\n{SCAN}")),
        finding("# ARGS: -I .\n", &format!("#include <secret.h>\n{SCAN}")),
        finding("", &format!("{SCAN}#--- pipeline.yaml\n{pipeline}")),
        format!("#include \"secret.h\"\n{SCAN}"),
    ];
    for text in texts {
        sandbox.write("a.finding", &text);
        for command in ["check --html report.html", "test", "reduce", "compile"] {
            let ran = sandbox.run(2, &format!("{command} a.finding"));
            let said = format!("{}{}{}", ran.out, ran.err, sandbox.read("report.html"));
            assert_has(&said, &["may read no other file"]);
            assert!(!said.contains(PRECIOUS), "{said}");
        }
    }
    sandbox.write("a.finding", finding("", &format!("#include \"own.h\"\n{SCAN}#--- own.h\n// Nothing.\n")));
    sandbox.run(0, "check a.finding");
}

#[test]
fn a_finding_makes_no_tool_read_another_file() {
    let sandbox = with_spy();
    let openings = [
        (1, "#ifdef THEIRS\n#include \"/secret\"\n#endif"),
        (1, "#ifdef THEIRS\n#inc\\\nlude \"/secret\"\n#endif"),
        (2, "#define HASH #\nHASH include \"/secret\""),
    ];
    for (code, opening) in openings {
        sandbox.write("a.finding", finding("", &format!("{opening}\n{SCAN}")));
        sandbox.run(code, "check a.finding --against dxc=./dxc");
    }
    let log = sandbox.read("log");
    assert!(log.contains("WavePrefixSum") && !log.contains("secret"), "{log}");
}

#[test]
fn a_campaign_writes_only_in_its_folder() {
    let sandbox = Sandbox::new(&[("x.finding", PRECIOUS)]);
    let fuzz = |seeds| format!("fuzz --fault {COMMON_FAULT} --seeds 0..{seeds} --reduce-time 1s --out c");
    sandbox.run(1, &format!("{} --max-findings 1", fuzz(60)));
    let mut state: Value = serde_json::from_str(&sandbox.read("c/campaign.json")).unwrap();
    // Any later hit is smaller, and so takes the example's place.
    state["entries"][0]["lines"] = 9999.into();
    state["done"] = json!([]);
    for file in ["../x.finding", sandbox.path("x.finding").to_str().unwrap(), "campaign.json"] {
        state["entries"][0]["file"] = file.into();
        sandbox.write("c/campaign.json", state.to_string());
        for line in [&*fuzz(60), "report c"] {
            assert_has(&sandbox.run(2, line).err, &["campaign.json", "not the name of a finding"]);
        }
    }
    state["entries"][0]["file"] = "link.finding".into();
    sandbox.write("c/campaign.json", state.to_string());
    std::fs::remove_file(sandbox.path("c/.lock")).unwrap();
    for link in ["link.finding", ".lock", "report.html", "link.reduced.finding"] {
        symlink("../x.finding", sandbox.path("c").join(link)).unwrap();
    }
    sandbox.run(1, &fuzz(60));
    sandbox.run(0, "reduce c/link.finding --time 1s");
    sandbox.run(0, "report c");
    assert_eq!(sandbox.read("x.finding"), PRECIOUS);
}
