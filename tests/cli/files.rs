//! Files as people save them, and outputs that cannot be written.

use std::process::Stdio;

use super::*;

type Encode = fn(&str) -> Vec<u8>;

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let encodings: [Encode; 7] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.chars().map(|c| c as u8).collect(),
        |text| text.trim_end().into(),
        |text| text.replace("    Out", "\tOut").into(),
    ];
    let (declaration, body) = SCAN.split_once('\n').unwrap();
    let files = [
        (
            "mes données/scan é.hlsl",
            format!("// café\n#include \"INC\\Out.hlsli\"\n#include \"inc/../Inc/out.HLSLI\"\n{body}"),
        ),
        ("mes données/inc/out.hlsli", format!("#pragma once\n{declaration} // déjà\n")),
        ("mes données/scan.yaml", format!("# résumé\n{SCAN_PIPELINE}")),
    ];
    for encode in encodings {
        let sandbox = Sandbox::new(&[]);
        files.iter().for_each(|(name, text)| sandbox.write(name, encode(text)));
        assert_has(&sandbox.run(0, "run 'mes données/scan.yaml' 'mes données/scan é.hlsl'").out, &["[ 0, 1, 3, 6 ]"]);
    }
}

#[test]
fn ordinary_comments_are_no_directives() {
    let source = format!("// WARNING: generated\n// KIND: compute\n// ERROR: none\n//--- common.hlsli\n{SCAN}");
    assert_eq!(Sandbox::new(&[("s/scan.hlsl", &source)]).json(0, "check s")["compared"], 1.0);
}

#[test]
fn a_data_file_is_found_beside_its_pipeline() {
    let pipeline = SCAN_PIPELINE.replace("Data: [0, 1, 3, 6]", "DataFile: expected.bin");
    let sandbox = Sandbox::new(&[("scan.hlsl", SCAN), ("capture/scan.yaml", &pipeline)]);
    assert_has(&sandbox.run(2, "run capture/scan.yaml scan.hlsl").err, &["scan.yaml:6", "expected.bin"]);
    sandbox.write("capture/expected.bin", [0u32, 1, 3, 6].map(u32::to_le_bytes).concat());
    sandbox.run(0, "run capture/scan.yaml scan.hlsl");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Sandbox::new(&[]).command("gen --seed 1").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn colour_obeys_the_environment() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    let has_colour = |variables: &[&str]| {
        let mut command = sandbox.command("check a.hlsl");
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stdout.contains(&b'\x1b')
    };
    assert!(has_colour(&["CLICOLOR_FORCE"]) && !has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]) && !has_colour(&[]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Sandbox::new(&[]).command("gen --seed 1").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
}
