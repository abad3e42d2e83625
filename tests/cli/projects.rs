//! Folders and `wavecheck.toml`.

use super::*;

const TWO_STAGES: &str = "float4 vs(float4 p : POSITION) : SV_Position { return p; }
float4 ps(float4 p : SV_Position) : SV_Target { return p.yxwz; }
";

fn names(json: &Value) -> Vec<String> {
    json["shaders"]
        .as_array()
        .unwrap()
        .iter()
        .map(|shader| shader["name"].as_str().unwrap().replace('\\', "/"))
        .collect()
}

#[test]
fn a_folder_is_checked_past_a_bad_file() {
    let sandbox = Sandbox::new(&[
        ("s/a.hlsl", "void main( {"),
        ("s/b/draw.hlsl", TWO_STAGES),
        ("s/common.hlsl", "float twice(float x) { return 2 * x; }"),
        ("s/round.hlsl", ROUND_DOWN),
        ("s/notes.txt", "not a shader"),
    ]);
    let json = sandbox.json(2, "check s");
    assert_eq!(names(&json), ["s/a.hlsl", "s/b/draw.hlsl -E vs", "s/b/draw.hlsl -E ps", "s/round.hlsl"]);
    let ran = sandbox.run(1, &format!("check s --fault {FAULT} --junit results.xml --jobs 3"));
    assert_has(&ran.out, &["4 shaders: 2 equivalent, 1 differs, 1 error"]);
    assert_has(&sandbox.read("results.xml"), &[r#"tests="4" failures="1" errors="1""#, "value finding in fold"]);
}

#[test]
fn a_project_gives_each_shader_its_options() {
    let manifest = r#"
        args = ["-I", "include"]
        wave-sizes = [8]
        exclude = ["old"]
        [[shader]]
        path = "src/*.hlsl"
        args = ["-D", "STEP=1"]
        pipeline = "scan.yaml"
        [[shader]]
        path = "src/scan.hlsl"
        args = ["-DSTEP=2"]
        wave-sizes = [4, 16]
    "#;
    let (declaration, body) = SCAN.split_once('\n').unwrap();
    let sandbox = Sandbox::new(&[
        ("p/wavecheck.toml", manifest),
        ("p/scan.yaml", SCAN_PIPELINE),
        ("p/include/out.hlsli", declaration),
        ("p/src/scan.hlsl", &format!("#include <out.hlsli>\n{}", body.replace("+ 1", "+ STEP"))),
        ("p/old/broken.hlsl", "?"),
    ]);
    let json = sandbox.json(0, "check p");
    let sizes: Vec<String> =
        json["shaders"].as_array().unwrap().iter().map(|shader| shader["wave_sizes"].to_string()).collect();
    assert_eq!(sizes, ["[8]", "[4,16]"]);
    sandbox.write("p/wavecheck.toml", "\nwave-size = [8]\n");
    assert_has(&sandbox.run(2, "check p/src").err, &["wavecheck.toml", "line 2", "wave-size"]);
}
