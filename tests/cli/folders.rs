//! `diff` of two folders.

use super::*;

const HEADER: &str = "uint scale(uint x) { return x * 3; }\nuint unused(uint x) { return x + 1; }\n";

fn shader(body: &str) -> String {
    format!(
        "#include <common.hlsli>\nRWStructuredBuffer<uint> Out : register(u0);\n[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{ {body} }}\n"
    )
}

/// Two trees, which differ only in this header.
fn trees(new_header: &str) -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    for (side, header) in [("old", HEADER), ("new", new_header)] {
        sandbox.write(&format!("{side}/include/common.hlsli"), header);
        sandbox.write(&format!("{side}/s/library.hlsl"), "uint twice(uint x) { return 2 * x; }");
        sandbox.write(&format!("{side}/s/plain.hlsl"), shader("Out[i] += i;"));
        sandbox.write(&format!("{side}/s/scaled.hlsl"), shader("Out[i] = scale(Out[i]);"));
    }
    sandbox
}

#[test]
fn an_edit_of_a_header_is_reported_with_the_shaders_that_it_affects() {
    let edits =
        [("x * 3", "x * 5", 1, "differs"), ("x * 3", "x + 2 * x", 0, "equivalent"), ("x + 1", "x + 2", 0, "unchanged")];
    for (from, to, code, standing) in edits {
        let sandbox = trees(&format!("// A new line.\n{}", HEADER.replace(from, to)));
        let apart = "--before-include old/include --after-include new/include";
        for options in ["-I old/include", "-I new/include", "-I include", apart] {
            let json = sandbox.json(code, &format!("diff old/s new/s {options}"));
            assert_eq!(of_shaders(&json, "name"), ["new/s/plain.hlsl", "new/s/scaled.hlsl"]);
            assert_eq!(of_shaders(&json, "standing"), ["unchanged", standing], "{options}");
        }
        // The project of either side serves both.
        for side in ["new", "old"] {
            sandbox.write(&format!("{side}/wavecheck.toml"), "args = ['-I', 'include']");
            assert_eq!(of_shaders(&sandbox.json(code, "diff old new"), "standing"), ["unchanged", standing]);
            sandbox.run(code, "diff old/s/scaled.hlsl new/s/scaled.hlsl");
        }
    }
}

#[test]
fn each_side_has_the_options_of_its_own_project() {
    let sandbox = trees(HEADER);
    for (side, factor) in [("old", 3), ("new", 4)] {
        sandbox.write(&format!("{side}/wavecheck.toml"), format!("args = ['-I', 'include', '-D', 'FACTOR={factor}']"));
        sandbox.write(&format!("{side}/s/plain.hlsl"), shader("Out[i] *= FACTOR;"));
    }
    assert_eq!(of_shaders(&sandbox.json(1, "diff old new"), "standing"), ["differs", "unchanged"]);
}

#[test]
fn files_without_a_counterpart_are_named() {
    let sandbox = trees(HEADER);
    sandbox.write("old/s/gone.hlsl", SCAN);
    sandbox.write("new/s/fresh.hlsl", SCAN);
    let ran = sandbox.run(0, "diff old new -I include");
    assert_has(&ran.out, &["only in BEFORE", "gone.hlsl", "only in AFTER", "fresh.hlsl", "2 shaders: 2 unchanged"]);
    assert_has(&sandbox.run(2, "diff old/include new/s").err, &["has a counterpart"]);
    assert_has(&sandbox.run(2, "diff old new/s/fresh.hlsl").err, &["two files or two folders"]);
}

#[test]
fn a_stale_binary_is_found_beside_its_source_or_in_a_build() {
    let sandbox = Sandbox::new(&[
        ("s/scan.hlsl", SCAN),
        ("s/round.comp", ROUND_DOWN),
        ("s/wavecheck.toml", "extensions = ['comp']"),
        ("out/.keep", ""),
    ]);
    for folder in ["s", "out"] {
        sandbox.run(0, &format!("compile s/scan.hlsl -spirv -Fo {folder}/scan.spv"));
        sandbox.run(0, &format!("compile s/round.comp -spirv -Fo {folder}/round.comp.spv"));
    }
    for (source, code, standing) in [(SCAN.into(), 0, "equivalent"), (SCAN.replace("+ 1", "+ 2"), 1, "differs")] {
        sandbox.write("s/scan.hlsl", source);
        for line in ["diff s s", "diff s out"] {
            assert_eq!(of_shaders(&sandbox.json(code, line), "standing"), ["equivalent", standing], "{line}");
        }
    }
}

#[test]
fn each_permutation_goes_with_its_own_output() {
    let manifest = "[[shader]]\npath = 'scan.hlsl'\nmatrix.STEP = [1, 2]\n";
    let sandbox = Sandbox::new(&[
        ("s/scan.hlsl", &SCAN.replace("+ 1", "+ STEP")),
        ("s/wavecheck.toml", manifest),
        ("out/.keep", ""),
    ]);
    for (step, file) in [(1, "scan"), (1, "scan_1"), (3, "scan_2")] {
        sandbox.run(0, &format!("compile s/scan.hlsl -D STEP={step} -spirv -Fo out/{file}.spv"));
    }
    assert_has(&sandbox.run(2, "diff s out").err, &["2 ways", "`output`"]);
    sandbox.write("s/wavecheck.toml", format!("{manifest}output = '{{stem}}_{{STEP}}.spv'"));
    assert_eq!(of_shaders(&sandbox.json(1, "diff s out"), "standing"), ["equivalent", "differs"]);
    sandbox.run(0, "diff s/scan.hlsl out/scan_1.spv");
}
