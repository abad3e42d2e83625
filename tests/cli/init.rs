//! `init`.

use super::*;

fn project() -> Sandbox {
    let scan = format!("#include <out.hlsli>\n{}", SCAN.split_once('\n').unwrap().1.replace("+ 1", "+ STEP"));
    Sandbox::new(&[
        ("shaders/scan.hlsl", &scan),
        ("shaders/round down.hlsl", ROUND_DOWN),
        ("shaders/broken.hlsl", "?"),
        ("include/out.hlsli", SCAN.lines().next().unwrap()),
    ])
}

#[test]
fn a_windows_log_from_another_machine_becomes_a_project() {
    let sandbox = project();
    let scan = |step| {
        format!(
            r"3>C:\Kits\dxc.exe /T cs_6_6 /I C:\work\game\include /D STEP={step} /Fd out\scan.pdb /Fo out\scan_{step}.cso C:\work\game\shaders\scan.hlsl"
        )
    };
    let round = r#""C:\Program Files\dxc.exe" -T cs_6_0 -IC:\work\game\include "C:\work\game\shaders\round down.hlsl" > log.txt"#;
    let lines = ["Looking for dxc - found", &scan(2), &scan(4), round, r"dxc -T cs_6_0 gone.hlsl"];
    let utf16: Vec<u8> = format!("\u{feff}{}", lines.join("\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("build.log", utf16);
    assert_has(&sandbox.run(0, "init build.log").err, &["build.log:5", "gone.hlsl"]);
    assert_has(
        &sandbox.read("wavecheck.toml"),
        &[r#"["-I", "include"]"#, "STEP = [2, 4]", "{stem}_{STEP}.cso", "broken.hlsl"],
    );
    assert_eq!(of_shaders(&sandbox.json(0, "check ."), "verdict"), ["equivalent"; 3]);
    assert_has(&sandbox.run(2, "init build.log").err, &["--force"]);
}

#[test]
fn compile_commands_become_a_project() {
    let sandbox = project();
    let build = sandbox.path("build");
    let commands = json!([
        { "directory": build, "command": "cc -c ../main.c", "file": "../main.c" },
        { "directory": build, "command": "cd ../shaders && /usr/bin/dxc -T cs_6_0 -I ../include -DSTEP=1 -DA scan.hlsl" },
        { "directory": build, "arguments": ["dxc", "-Tcs_6_0", "-I../include", "-DSTEP=2", "../shaders/scan.hlsl"] },
    ]);
    sandbox.write("build/compile_commands.json", commands.to_string());
    assert_eq!(sandbox.json(0, "init build/compile_commands.json")["shaders"], 2);
    // Two of the four permutations are no matrix.
    assert_eq!(of_shaders(&sandbox.json(0, "check ."), "verdict"), ["equivalent"; 2]);
    sandbox.write("empty.log", "make: Nothing to be done.");
    assert_has(&sandbox.run(2, "init empty.log --force").err, &["found no command"]);
    assert_has(&sandbox.read("wavecheck.toml"), &["scan.hlsl"]);
}
