use std::sync::Arc;

use wavecheck_ir::{parse, verify};
use wavecheck_oracle::{Baseline, Kind, Plan, Rules};

const MESH: &str = "wir 1
entry @main stage=mesh threads=(4, 1, 1) topology=triangle
global @out: output [4 x f32] semantic=(VALUE, 0) rate=vertex
func @main() {
  %i: i32 = group_index
  %x: f32 = utof %i
  %y: f32 = fmul %x, f32 0.3 !precise from 7
  if ^a bool true !branch from 8 {
    set_mesh_output_counts i32 4, i32 0
    exit ^a
  } {
    return
  }
  %p: ptr<output, f32> = access @out, %i
  store %p, %x
  return
}
";

/// What our pass replaces in `MESH`, by what, and the finding.
const EDITS: &[(&str, &str, Option<Kind>)] = &[
    ("  %y: f32 = fmul %x, f32 0.3 !precise from 7\n", "", None),
    (" !precise", "", Some(Kind::Precision)),
    (" !branch", "", Some(Kind::Contract)),
    ("    return\n", "    set_mesh_output_counts i32 4, i32 0\n    return\n", Some(Kind::Duplication)),
    ("    return\n", "    exit ^a\n", Some(Kind::Duplication)),
    ("  %p:", "  %d: f64 = fconvert %x\n  %p:", Some(Kind::Contract)),
    ("global", "shader_flags ()\nglobal", None),
    ("global", "shader_flags (wave_ops)\nglobal", Some(Kind::Contract)),
    ("global", "shader_flags (view_id)\nglobal", Some(Kind::Contract)),
    ("global", "shader_flags (mesh_derivatives)\nglobal", Some(Kind::Contract)),
    ("global", "shader_flags (rovs)\nglobal", Some(Kind::Contract)),
    ("global", "shader_flags (raw_and_structured_in_sm4)\nglobal", Some(Kind::Contract)),
    ("global", "shader_flags (raytracing_1_1)\nglobal", Some(Kind::Contract)),
    ("global", "shader_flags (disable_optimizations)\nglobal", Some(Kind::Contract)),
    ("threads=(4", "threads=(2", Some(Kind::Contract)),
];

#[test]
fn rules_that_no_output_shows_are_held_to() {
    let baseline = Baseline::new(Arc::new(parse(MESH).unwrap()), &[], &Plan::default()).unwrap();
    for &(old, new, kind) in EDITS {
        assert!(MESH.contains(old));
        let after = parse(&MESH.replace(old, new)).unwrap();
        verify(&after).unwrap();
        let (judgement, _) = baseline.judge(Arc::new(after), Rules { is_own_pass: true, ..Rules::default() }).unwrap();
        assert_eq!(judgement.findings.first().map(|finding| finding.kind), kind, "{old} -> {new}");
    }
}

#[test]
fn a_float_conversion_does_not_excuse_a_new_double_extension() {
    let doubles = MESH.replace("  %p:", "  %d: f64 = fconvert %x\n  %e: f64 = mad %d, %d, %d\n  %p:");
    let baseline = Baseline::new(Arc::new(parse(&doubles).unwrap()), &[], &Plan::default()).unwrap();
    let after = Arc::new(parse(&doubles.replace("mad", "fma")).unwrap());
    let (judgement, _) = baseline.judge(after, Rules { is_own_pass: true, ..Rules::default() }).unwrap();
    assert!(judgement.findings[0].message.ends_with("double_extensions"), "{:?}", judgement.findings);
}

#[test]
fn only_a_pass_that_means_to_may_relax_an_op_and_never_a_precise_one() {
    let relaxed =
        MESH.replace("  %p:", "  %low: f32 = fadd %x, %x !relaxed from 5\n  %z: f32 = fsub %x, %x from 6\n  %copy: f32 = fsub %x, %x !precise from 6\n  %p:");
    let baseline = Baseline::new(Arc::new(parse(&relaxed).unwrap()), &[], &Plan::default()).unwrap();
    let cases = [
        ("%x from 6", "%x !relaxed from 6", false, Some(Kind::Precision)),
        ("%x from 6", "%x !relaxed from 6", true, None),
        (" from 7", " !relaxed from 7", true, Some(Kind::Precision)),
        (" !relaxed from 5", " from 5", false, None),
    ];
    for (old, new, may_lower_precision, kind) in cases {
        let after = Arc::new(parse(&relaxed.replace(old, new)).unwrap());
        let rules = Rules { is_own_pass: true, may_lower_precision, ..Rules::default() };
        assert_eq!(baseline.judge(after, rules).unwrap().0.findings.first().map(|it| it.kind), kind, "{old} -> {new}");
    }
}

#[test]
fn a_viewport_index_needs_its_flag_only_before_a_geometry_shader() {
    let cases = [("vertex", "output", true), ("pixel", "input", false)];
    for (stage, space, is_needed) in cases {
        let module = |flags: &str| {
            let text = format!(
                "wir 1\nentry @main stage={stage}\n{flags}global @layer: {space} i32 semantic=(SV_VIEWPORTARRAYINDEX, 0)\n\
                 func @main() {{\n  return\n}}\n"
            );
            Arc::new(parse(&text).unwrap())
        };
        let baseline = Baseline::new(module(""), &[], &Plan::default()).unwrap();
        let objects = |flags| !baseline.judge(module(flags), Rules::default()).unwrap().0.findings.is_empty();
        assert_eq!(
            [objects("shader_flags ()\n"), objects("shader_flags (viewport_and_rt_index)\n")],
            [is_needed, !is_needed]
        );
    }
}
