
#[test]
fn a_device_is_held_to_the_word_that_the_model_wrote() {
    let text = "wir 1
entry @main
resource @Out: handle<structured, read_write, i32, stride 4> register=(u, 0, 0)
func @main() {
  %out: handle<structured, read_write, i32, stride 4> = handle @Out i32 0
  %word: ptr<buffer, i32> = buffer_ptr %out, i32 0, i32 0
  store %word, i32 7
  return
}
";
    let plan = super::Plan { latitude: super::Latitude::all(), ..Default::default() };
    let baseline = super::Baseline::new(wavecheck_ir::parse(text).unwrap().into(), &[], &plan).unwrap();
    for (word, findings) in [(7u32, 0), (8, 1)] {
        let mut bytes = baseline.cases()[0].pipeline.buffers[0].data[0].clone();
        bytes[..4].copy_from_slice(&word.to_le_bytes());
        assert_eq!(baseline.judge_buffers(0, vec![bytes]).findings.len(), findings, "{word}");
    }
}
