//! The wasm engine: what it computes, its limits, and its threads.

mod ops;

use std::sync::Arc;

use wavecheck_interp::engine::{self, Ending, Run};
use wavecheck_interp::inputs::{Buffer, Descriptor, Inputs, Launch};
use wavecheck_interp::wasm::{Program, Settings, Tier};
use wavecheck_ir::{EntityRef, Module, ResourceId, SecondaryMap, parse};
use wavecheck_oracle::bind::bind;
use wavecheck_oracle::invent::invent;
use wavecheck_oracle::{Baseline, Plan};

use crate::engine::{EXPECTATIONS, words_of_out};
use crate::shader;

const RESOURCES: &str = "resource @In: handle<raw, read> register=(t, 0, 0)
resource @Out: handle<raw, read_write> register=(u, 0, 0)\n";

/// For a module whose first two resources are like [`RESOURCES`].
fn inputs(given: Vec<u8>, output_bytes: usize, groups: u32) -> Inputs {
    let mut tables = SecondaryMap::new();
    (0..2).for_each(|index| tables[ResourceId::new(index)] = vec![Some(index as u32)]);
    Inputs {
        rays: Default::default(),
        buffers: [("In", given), ("Out", vec![0; output_bytes])]
            .map(|(name, bytes)| Buffer { name: name.into(), bytes })
            .into(),
        descriptors: (0..2).map(|buffer| Descriptor::Buffer { buffer, counter: None }).collect(),
        tables,
        heap: Vec::new(),
        spec_constants: Vec::new(),
        stage_inputs: Vec::new(),
        launch: Launch::Groups { count: [groups, 1, 1], payload: Vec::new() },
    }
}

/// Thread `i` of the dispatch runs `body`, with the raw buffers of [`inputs`].
fn kernel(body: &str) -> Module {
    crate::compiled(
        "cs_6_6",
        &format!(
            "ByteAddressBuffer In : register(t0); RWByteAddressBuffer Out : register(u0);
            [numthreads(6, 1, 1)] void main(uint i : SV_DispatchThreadID) {{ uint u = In.Load(0); {body} }}"
        ),
    )
}

fn run(module: &Module, inputs: &Inputs, settings: Settings) -> Run {
    Program::new(module).unwrap().run(inputs, &settings)
}

#[test]
fn each_thread_computes_what_the_model_says() {
    for (body, expected) in EXPECTATIONS {
        let module = shader(body);
        let (program, inputs) = (Program::new(&module).unwrap(), bind(&invent(&[&module], 0), &module).unwrap());
        for wave_size in [4, 8, 16, 32, 64, 128] {
            for tier in [Tier::Baseline, Tier::Optimised] {
                let run = program.run(&inputs, &Settings { tier: Some(tier), ..Settings::new(wave_size) });
                let wanted: Vec<u32> = (0..32).map(|i| expected(i, wave_size)).collect();
                assert_eq!(words_of_out(&inputs, &run), wanted, "{body} at {wave_size}");
            }
        }
    }
}

#[test]
fn threads_leave_what_the_interpreter_leaves() {
    let bodies = [
        "Out.Store(4 * i, i * i);",
        "Out.InterlockedAdd(0, i); Out.InterlockedXor(4, i * 77); Out.InterlockedOr(8, 1 << i % 31);
         Out.Store(64 + 4 * i, i);",
        "Out.InterlockedMin(0, -int(i * 7 % 50)); Out.InterlockedMax(4, i * 7 % 50); Out.InterlockedAnd(8, i);",
        "Out.InterlockedAdd64(0, uint64_t(i) << 29); Out.InterlockedMin64(8, -int64_t(i % 41) << 33);",
        // These depend on the order of groups, so they need one thread.
        "uint old; Out.InterlockedAdd(0, 1, old); Out.Store(4 + 4 * i, old);",
        "uint old; Out.InterlockedExchange(0, i % 50, old);",
        "if (i < 30) Out.InterlockedMax(0, i); else Out.InterlockedAdd(0, i);",
    ];
    let inputs = inputs(vec![0; 4], 512, 10);
    for body in bodies {
        let module = kernel(body);
        let expected = engine::Program::new(&module).unwrap().run(&inputs, &engine::Settings::new(4));
        let actual = run(&module, &inputs, Settings { threads: 3, tier: Some(Tier::Baseline), ..Settings::new(4) });
        assert!(expected.memories[1].bytes().iter().any(|&byte| byte != 0), "{body}");
        assert_eq!(actual.memories[1].bytes(), expected.memories[1].bytes(), "{body}");
    }
}

#[test]
fn waves_that_a_branch_or_a_loop_has_left_are_skipped_and_come_back() {
    let module = crate::compiled(
        "cs_6_6",
        "ByteAddressBuffer In : register(t0); RWByteAddressBuffer Out : register(u0);
        [numthreads(200, 1, 1)] void main(uint i : SV_GroupIndex) {
            uint x = i + In.Load(0);
            if (i >= 70 && i < 150) {
                x = WavePrefixSum(x);
                for (uint k = 0; k < i / 40; ++k) x += WaveActiveMax(x) & 255;
                if (i == 149) x += WaveActiveSum(i);
            }
            for (uint n = i % 7; n > 0; --n) x = x * 3 + n;
            Out.Store(4 * i, x + WaveActiveSum(x));
        }",
    );
    let inputs = inputs(vec![5, 0, 0, 0], 800, 1);
    for wave_size in [4, 8, 32, 128] {
        let expected = engine::Program::new(&module).unwrap().run(&inputs, &engine::Settings::new(wave_size));
        for tier in [Tier::Baseline, Tier::Optimised] {
            let actual = run(&module, &inputs, Settings { tier: Some(tier), ..Settings::new(wave_size) });
            assert_eq!(actual.memories[1].bytes(), expected.memories[1].bytes(), "{tier:?} at {wave_size}");
        }
    }
}

#[test]
fn a_long_run_starts_again_optimised_and_counts_nothing_twice() {
    let module = kernel(
        "Out.InterlockedAdd(0, 1); uint x = 0; for (uint k = 0; k < u; k++) x += k & 1; Out.InterlockedAdd(4, x);",
    );
    for (rounds, groups) in [(100_000u32, 2), (1000, 200)] {
        let run =
            run(&module, &inputs(rounds.to_le_bytes().into(), 8, groups), Settings { threads: 2, ..Settings::new(4) });
        assert_eq!(run.memories[1].bytes(), [6 * groups, 3 * groups * rounds].map(u32::to_le_bytes).concat());
    }
}

#[test]
fn what_is_out_of_range_reads_zero_and_is_not_written() {
    let module = kernel(
        "uint own[40] = (uint[40])7; own[u + i] = 9; Out.Store(u + 4 * i, 1); Out.Store(4 * i + 2, 1);
         Out.Store(4 * i, 1 + own[u] + In.Load(u) + In.Load2(0).y + own[39]);",
    );
    for index in [64, 1 << 30, 1 << 31, u32::MAX - 31] {
        let run = run(&module, &inputs(index.to_le_bytes().into(), 32, 1), Settings::new(4));
        assert_eq!(run.memories[1].bytes(), [8, 8, 8, 8, 8, 8, 0, 0].map(u32::to_le_bytes).concat(), "{index}");
    }
}

#[test]
fn limits_and_opaque_ops_end_a_run_by_name() {
    let (inputs, usual) = (inputs(vec![0; 4], 1 << 20, 1), Settings::new(32));
    let ending = |module: &Module, settings| run(module, &inputs, settings).ending;
    let endless = kernel("while (u == 0) Out.Store(0, i);");
    assert_eq!(ending(&endless, Settings { fuel: 1 << 23, ..usual }), Ending::OutOfFuel);
    let too_large = Ending::Unsupported("the run exceeds the wasm engine's limit of 1048576 bytes of memory".into());
    assert_eq!(ending(&endless, Settings { memory: 1 << 20, ..usual }), too_large);

    let opaque = |reached: bool| {
        let body =
            format!("if ^test bool {reached} {{\nopaque TraceRay (writes) ()\nexit ^test\n}} {{\nexit ^test\n}}");
        parse(&format!("wir 1\nentry @main\nfunc @main() {{\n{body}\nreturn\n}}\n")).unwrap()
    };
    assert_eq!(ending(&opaque(true), usual), Ending::Unsupported("the model cannot run TraceRay".into()));
    assert_eq!(ending(&opaque(false), usual), Ending::Finished);
}

#[test]
fn the_oracle_holds_an_engine_to_the_last_bit_of_buffers_and_stage_outputs() {
    for body in ["Real[i] = a * b + c * 1.0;", "if (odd) discard; return float4(ddx(uv) * 0.3 + uv * 1.0, 0, 1);"] {
        let baseline = Baseline::new(Arc::new(shader(body)), &[], &Plan::default()).unwrap();
        let judge = |body: &str| {
            let program = Program::for_oracle(&shader(body)).unwrap();
            let judged = |(index, case): (usize, &wavecheck_oracle::Case)| {
                baseline.judge_engine(index, |inputs| program.run(inputs, &Settings::new(case.wave_size))).unwrap()
            };
            let judgements: Vec<_> = baseline.cases().iter().enumerate().map(judged).collect();
            assert!(judgements.iter().any(|judgement| judgement.compared > 0), "{body}");
            judgements.iter().any(|judgement| !judgement.findings.is_empty())
        };
        assert!(!judge(body), "{body}");
        assert!(judge(&body.replace("* 1.0", "* 1.00000012")), "{body}");
    }
}
