//! `--cache`.

use super::*;

#[test]
fn only_what_a_change_touches_is_checked_again() {
    let including = format!("#include <step.hlsli>\n{}", SCAN.replace("+ 1", "+ STEP"));
    let sandbox =
        Sandbox::new(&[("s/a.hlsl", &including), ("s/b.hlsl", ROUND_DOWN), ("far/step.hlsli", "#define STEP 1")]);
    let cached = |code, options: &str| {
        of_shaders(&sandbox.json(code, &format!("check s -I near -I far --cache kept {options}")), "cached")
    };
    assert_eq!(cached(0, ""), ["false", "false"]);
    assert_eq!(cached(0, "--jobs 1 --in-process"), ["true", "true"]);
    sandbox.write("far/step.hlsli", "#define STEP 2");
    assert_eq!(cached(0, ""), ["false", "true"]);
    sandbox.write("near/step.hlsli", "#define STEP 3");
    assert_eq!(cached(0, ""), ["false", "true"]);
    sandbox.write("s/b.hlsl", ROUND_DOWN.replace("i > 2", "i > 3"));
    assert_eq!(cached(0, ""), ["true", "false"]);
    for options in ["-D MORE", "--seed 5", "--min-coverage 0.5", "--passes inline,fold"] {
        assert_eq!(cached(0, options), ["false", "false"], "{options}");
    }
    let with_fault = format!("--fault {FAULT}");
    assert_eq!(cached(1, &with_fault), ["false", "false"]);
    std::fs::remove_dir_all(sandbox.path("wavecheck-findings")).unwrap();
    assert_eq!(cached(1, &with_fault), ["true", "true"]);
    assert_eq!(std::fs::read_dir(sandbox.path("wavecheck-findings")).unwrap().count(), 1);
}

#[test]
fn a_damaged_entry_is_made_again_and_a_check_that_ran_out_of_time_is_not_kept() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    let cached = |code, options: &str| {
        of_shaders(&sandbox.json(code, &format!("check a.hlsl --in-process --cache kept {options}")), "cached")
    };
    cached(0, "");
    std::fs::read_dir(sandbox.path("kept"))
        .unwrap()
        .for_each(|entry| std::fs::write(entry.unwrap().path(), "{").unwrap());
    assert_eq!([cached(0, ""), cached(0, "")], [["false"], ["true"]]);
    assert_eq!([cached(3, "--timeout 1ns"), cached(3, "--timeout 1ns")], [["false"], ["false"]]);
}

#[cfg(unix)]
#[test]
fn another_build_of_the_tool_is_checked_again() {
    let sandbox = Sandbox::new(&[("a.hlsl", SCAN)]);
    let line = "check a.hlsl --against './tool {spirv} {out}' --cache kept";
    for (script, cached) in [("cp $1 $2", "false"), ("cp $1 $2", "true"), ("cat $1 > $2", "false")] {
        sandbox.script("tool", script);
        assert_eq!(of_shaders(&sandbox.json(0, line), "cached"), [cached]);
    }
}
