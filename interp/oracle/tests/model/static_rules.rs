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
