//! What a pass must not do though no output shows it, each with a legal twin.

use std::sync::Arc;

use wavecheck_ir::{parse, verify};
use wavecheck_oracle::{Baseline, Plan, Rules};

const KERNEL: &str = "wir 1
target api=vulkan
entry @main stage=compute threads=(4, 1, 1)
resource @Box: handle<structured, read_write, i32, stride 4> vulkan=(0, 0) coherence=group
func @main() {
  %i: i32 = group_index
  %box: handle<structured, read_write, i32, stride 4> = handle @Box i32 0
  %p: ptr<buffer, i32> = buffer_ptr %box, %i, i32 0
  %spare: i32 = load %p
  %old: i32 = load %p
  %new: i32 = iadd %old, %i
  store %p, %new
  return
}
";

type Edits = &'static [(&'static str, &'static str)];

const VOLATILE: Edits = &[("=group", "=volatile")];
const COHERENT: Edits = &[("=group", "=coherent")];
const NO_SPARE: (&str, &str) = ("  %spare: i32 = load %p\n", "");
const PER_ACCESS: (&str, &str) = ("=coherent", "=per_access");
const VISIBLE: (&str, &str) = ("load %p", "load %p !visible");
const AVAILABLE: (&str, &str) = ("%p, %new", "%p, %new !available");
const BRANCH: (&str, &str) = ("  return", "  if ^a bool undef {\n    exit ^a\n  } {\n    exit ^a\n  }\n  return");

/// The edits that make `before`, those that make `after` of it, and a part of the finding's message.
const CASES: &[(Edits, Edits, Option<&str>)] = &[
    (VOLATILE, &[NO_SPARE], Some("volatile loads moved")),
    (COHERENT, &[NO_SPARE], None),
    (
        &[("%spare: i32 = load %p", "%spare: i32 = load %p !volatile")],
        &[("  %spare: i32 = load %p !volatile\n", "")],
        Some("volatile loads"),
    ),
    (
        &[("  store", "  store %p, %i !volatile\n  store")],
        &[("  store %p, %i !volatile\n", "")],
        Some("volatile stores"),
    ),
    (&[("  store", "  store %p, %i\n  store")], &[("  store %p, %i\n", "")], None),
    (COHERENT, &[PER_ACCESS, VISIBLE, AVAILABLE], None),
    (COHERENT, &[PER_ACCESS, VISIBLE], Some("one of its stores is not made available")),
    (COHERENT, &[PER_ACCESS, AVAILABLE], Some("one of its loads is not made visible")),
    (&[], &[("=group", "=per_access")], None),
    (&[], &[BRANCH], Some("a branch on an undefined value")),
    (&[("vulkan\nentry", "direct3d\nentry")], &[BRANCH], None),
    (&[BRANCH], &[NO_SPARE], None),
];

fn edited(text: &str, edits: Edits) -> String {
    edits.iter().fold(text.into(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

#[test]
fn volatile_accesses_coherence_and_defined_branches_are_held_to() {
    for &(first, second, expected) in CASES {
        let before = edited(KERNEL, first);
        let [old, new] = [&before, &edited(&before, second)].map(|text| Arc::new(parse(text).unwrap()));
        verify(&new).unwrap();
        let baseline = Baseline::new(old, &[], &Plan::default()).unwrap();
        let (judgement, _) = baseline.judge(new, Rules { is_own_pass: true, ..Rules::default() }).unwrap();
        let messages = Vec::from_iter(judgement.findings.iter().map(|finding| &finding.message));
        match expected {
            Some(text) => assert!(messages.len() == 1 && messages[0].contains(text), "{second:?}: {messages:?}"),
            None => assert!(messages.is_empty() && judgement.compared > 0, "{second:?}: {messages:?}"),
        }
    }
}
