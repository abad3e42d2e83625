//! Folders and `wavecheck.toml`.

use super::*;

const TWO_STAGES: &str = "float4 vs(float4 p : POSITION) : SV_Position { return p; }
float4 ps(float4 p : SV_Position) : SV_Target { return p.yxwz; }
";

fn names(json: &Value) -> Vec<String> {
    of_shaders(json, "name")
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

const SCALED: &str = "RWStructuredBuffer<uint> Out : register(u0);
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
#ifdef FAST
  Out[i] = i * SCALE;
#else
  Out[i] += SCALE;
#endif
}
";

#[test]
fn a_matrix_gives_every_permutation_and_an_override_adds_no_check() {
    let manifest = "extensions = ['comp']
[[shader]]
path = ['a.comp', 'b.comp']
matrix = { SCALE = [2, '3u'], FAST = [true, false] }
[[override]]
path = 'b.comp'
matrix.FAST = [false]
wave-sizes = [8]
";
    let sandbox =
        Sandbox::new(&[("wavecheck.toml", manifest), ("a.comp", SCALED), ("b.comp", SCALED), ("c.comp", SCAN)]);
    let json = sandbox.json(0, "check .");
    let expected = [
        "a.comp -D FAST=1 -D SCALE=2",
        "a.comp -D FAST=1 -D SCALE=3u",
        "a.comp -D SCALE=2",
        "a.comp -D SCALE=3u",
        "b.comp -D SCALE=2",
        "b.comp -D SCALE=3u",
        "c.comp",
    ];
    assert_eq!(
        Vec::from_iter(names(&json).iter().map(|name| name.replace('\'', ""))),
        expected.map(|name| format!("./{name}"))
    );
    assert_eq!(of_shaders(&json, "wave_sizes")[3..6], ["[32]", "[8]", "[8]"]);
}

#[test]
fn compile_takes_the_variant_that_its_options_pick() {
    let manifest = "args = ['-D', 'SCALE=7']\n[[shader]]\npath = 'a.hlsl'\nargs = ['-D', 'FAST', '-D', 'MODE=1']
[[shader]]\npath = 'a.hlsl'\nargs = ['-D', 'MODE=2']\n";
    let sandbox = Sandbox::new(&[("wavecheck.toml", manifest), ("a.hlsl", SCALED)]);
    for (options, op) in [("-D MODE=1", "imul"), ("-D MODE=2", "iadd"), ("", "iadd")] {
        assert_has(&sandbox.run(0, &format!("compile a.hlsl {options}")).out, &[op, "i32 7"]);
    }
}

#[test]
fn a_wrong_project_says_what_is_wrong() {
    for (manifest, error) in [
        ("matrix.SCALE = []", "no value"),
        ("matrix.SCALE = [[1]]", "line 1"),
        ("min-coverage = 90", "from 0 to 1"),
        ("[warnings]\nraces = 'deny'", "divergent-barrier, race"),
        ("set.Count = '9..1'", "is empty"),
        ("[[override]]\nargs = []", "needs a `path`"),
        ("[[shader]]\npath = 'a.hlsl'\nexclude = ['b']", "belong at the top"),
        ("[[override]]\npath = 'b.hlsl'", "matches no file"),
    ] {
        let sandbox = Sandbox::new(&[("wavecheck.toml", manifest), ("a.hlsl", SCAN)]);
        assert_has(&sandbox.run(2, "check .").err, &["wavecheck.toml", error]);
    }
}
