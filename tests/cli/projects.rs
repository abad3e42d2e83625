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
    assert_has(
        &sandbox.read("results.xml"),
        &[r#"tests="4""#, r#"failures="1""#, r#"errors="1""#, "value finding in fold"],
    );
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

#[test]
fn a_table_that_applies_to_no_file_is_an_error() {
    let sandbox = Sandbox::new(&[("Src/blur.hlsl", SCAN), ("inner/a.hlsl", SCAN), ("inner/wavecheck.toml", "")]);
    for (path, code) in [("Src/blurr.hlsl", 2), ("*.hlsl", 2), ("inner/a.hlsl", 2), ("src/BLUR.*", 0), ("./Src", 0)] {
        sandbox.write("wavecheck.toml", format!("[[shader]]\npath = '{path}'\n"));
        for line in ["check .", "check Src/blur.hlsl"] {
            let ran = sandbox.run(code, line);
            assert_has(&ran.out, &["blur.hlsl: equivalent"]);
            assert_eq!(ran.err.contains(&format!("`path = \"{path}\"` matches no file")), code == 2, "{}", ran.err);
        }
    }
    let empty = Sandbox::new(&[("wavecheck.toml", "[[shader]]\npath = '*.frag'\n")]);
    assert_has(&empty.run(2, "check .").err, &["*.frag"]);
}

#[test]
fn a_project_may_name_shaders_with_any_ending() {
    let manifest = "[[shader]]\npath = 's/*.comp'\n[[shader]]\npath = 's/*'\nwave-sizes = [4]\n";
    let sandbox = Sandbox::new(&[("wavecheck.toml", manifest), ("s/a.comp", SCAN), ("s/notes.txt", "Not a shader.")]);
    assert_eq!(names(&sandbox.json(0, "check s")), ["s/a.comp ", "s/a.comp "]);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_checked_and_a_broken_link_is_an_error() {
    let sandbox = Sandbox::new(&[("s/a.hlsl", SCAN), ("common/round.hlsl", ROUND_DOWN)]);
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    link("../common", "s/linked");
    link(".", "s/again");
    link("nothing", "s/build");
    assert_eq!(names(&sandbox.json(1, &format!("check s --fault {FAULT}"))), ["s/a.hlsl", "s/linked/round.hlsl"]);
    link("nothing", "s/gone.hlsl");
    assert_has(&sandbox.run(2, "check s").err, &["gone.hlsl"]);
}
