use wavecheck_interp::engine::{Ending, EventKind, Program, Run, Settings};
use wavecheck_interp::inputs::Inputs;
use wavecheck_ir::{Module, parse};
use wavecheck_oracle::bind::bind;
use wavecheck_oracle::invent::invent;

use crate::{shader, shader_of};

fn run(module: &Module, wave_size: u32) -> (Ending, Vec<u32>) {
    let inputs = bind(&invent(&[module], 0), module).unwrap();
    let run = Program::new(module).unwrap().run(&inputs, &Settings::new(wave_size));
    (run.ending.clone(), words_of_out(&inputs, &run))
}

pub fn words_of_out(inputs: &Inputs, run: &Run) -> Vec<u32> {
    let out = inputs.buffers.iter().position(|buffer| buffer.name == "Out");
    let words = out.map_or(&[][..], |out| run.memories[out].bytes()).as_chunks().0;
    words.iter().take(32).map(|&word| u32::from_le_bytes(word)).collect()
}

/// A body, and what thread `i` must leave in `Out[i]` at wave size `w` (of which at most 32 lanes are filled).
type Expectation = (&'static str, fn(u32, u32) -> u32);

#[rustfmt::skip]
pub const EXPECTATIONS: &[Expectation] = &[
    ("Out[i] = WaveGetLaneIndex() + 1000 * WaveGetLaneCount();", |i, w| i % w + 1000 * w),
    ("Out[i] = WavePrefixSum(3);", |i, w| i % w * 3),
    ("Out[i] = i & 1 ? WaveActiveCountBits(true) : WaveReadLaneFirst(i);", |i, w| if i & 1 == 1 { w.min(32) / 2 } else { i / w * w }),
    // Lanes that break in different iterations do not meet before the loop's end.
    ("for (uint k = 0;; ++k) if (k == i % 4) { Out[i] = WaveActiveSum(1); break; } Out[i] += 100 * WaveActiveSum(1);", |_, w| w.min(32) / 4 + 100 * w.min(32)),
    ("uint n = 0; switch (i % 4) { case 0: n = 100; case 1: n += WaveActiveSum(1); break; default: n = 7; } Out[i] = n;", |i, w| [100 + w.min(32) / 2, w.min(32) / 2, 7, 7][i as usize % 4]),
    ("Out[i] = QuadReadAcrossDiagonal(i) + 100 * QuadReadLaneAt(i, 2);", |i, _| (i ^ 3) + 100 * (i & !3 | 2)),
    ("tile[i] = i * i; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[31 - i];", |i, _| (31 - i) * (31 - i)),
    ("uint t[4] = { 1, 2, 3, 4 }; t[i % 4] += i; Out[i] = t[1] * 100 + t[i % 4];", |i, _| (2 + if i % 4 == 1 { i } else { 0 }) * 100 + i % 4 + 1 + i),
    ("Out[i] = (0xfffffff0 + i / 4) / (i + 1) + (0xfffffff0 + i / 4) % (i + 7);", |i, _| ((0xffff_fff0 + i / 4) / (i + 1)).wrapping_add((0xffff_fff0 + i / 4) % (i + 7))),
    ("Out[i] = uint((uint64_t(i) << 40 | 5) * 3 >> 38);", |i, _| i * 12),
    ("Out[i] = asuint(float(i) / 3 + 0.1);", |i, _| (i as f32 / 3.0 + 0.1).to_bits()),
        ("Out[i] = WavePrefixSum(i) + 1000 * WaveActiveSum(i & 1);", |i, w| (i / w * w..i).sum::<u32>() + 500 * w.min(32)),
    ("uint64_t t[3] = { 1, 2, 3 }; t[i / 12] += uint64_t(i) << 32; Out[i] = uint(t[i / 12] >> 32) * 10 + uint(t[i / 12]);", |i, _| i * 10 + i / 12 + 1),
    ("tile[i] = i * 3; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[5] * 100 + tile[i / 16];", |i, _| 1500 + i / 16 * 3),
    // What hardware does where the result is undefined.
    ("Out[i] = 7 / (i & 1) + uint(-1.0 - i);", |i, _| if i & 1 == 1 { 7 } else { u32::MAX }),
    ("Out[i] = asuint(asfloat(i) * 1.5);", |_, _| 0),
];

#[test]
fn each_thread_computes_what_the_model_says() {
    for (body, expected) in EXPECTATIONS {
        let module = shader(body);
        for wave_size in [4, 16, 32, 128] {
            let wanted = (0..32).map(|i| expected(i, wave_size)).collect();
            assert_eq!(run(&module, wave_size), (Ending::Finished, wanted), "{body} at {wave_size}");
        }
    }
}

#[test]
fn an_opaque_op_ends_the_run_by_name() {
    let module = parse("wir 1\nentry @main\nfunc @main() {\nopaque TraceRay (writes) ()\nreturn\n}\n").unwrap();
    assert_eq!(run(&module, 32).0, Ending::Unsupported("the model cannot run TraceRay".into()));
}

/// Loads that many threads make of one word take a short cut, which must leave the same record.
#[test]
fn a_write_races_with_reads_that_threads_share() {
    for (index, writer, races) in
        [("3", 0, true), ("3", 99, true), ("i % 16", 3, true), ("i % 16", 115, true), ("4", 0, false)]
    {
        let body = format!(
            "if (i < 32) tile[i] = i; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[{index}]; if (i == {writer}) tile[3] = 77;"
        );
        let module = shader_of(128, &body);
        let run =
            Program::new(&module).unwrap().run(&bind(&invent(&[&module], 0), &module).unwrap(), &Settings::new(32));
        assert_eq!(run.events.iter().any(|event| event.kind == EventKind::Race), races, "{body}");
    }
}

#[test]
fn a_variable_stays_undefined_in_the_lanes_that_never_set_it() {
    for (threads, condition, undefined) in
        [(12, "i < 12", false), (12, "i < 11", true), (40, "i != 39", true), (40, "i < 40", false)]
    {
        let module =
            shader_of(threads, &format!("uint v; if (i & 1) {{ if ({condition}) v = 1; }} else v = 2; Out[i] = v;"));
        let run =
            Program::new(&module).unwrap().run(&bind(&invent(&[&module], 0), &module).unwrap(), &Settings::new(4));
        assert_eq!(run.events.iter().any(|event| event.kind == EventKind::UndefinedValue), undefined, "{condition}");
    }
}
