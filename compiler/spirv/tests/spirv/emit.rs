//! Emitted SPIR-V computes what the IR did, once it is read back, and spirv-val accepts it where that is installed.

use std::io::Write;
use std::process::{Command, Stdio};

use wavecheck_hlsl::NoIncludes;
use wavecheck_ir::Module;
use wavecheck_oracle::invent::invent;
use wavecheck_smith::{Features, Profile, Program};
use wavecheck_spirv::{Options, Vulkan, emit, emit_all, import};

use super::{bytes, output, run};

pub(super) fn variants() -> [(Options, &'static str); 3] {
    let usual = Options::default();
    [
        (usual, "vulkan1.3"),
        (Options { target: Vulkan::V1_2, signed_integers: true, scopes_as_loops: true, ..usual }, "vulkan1.2"),
        (Options { target: Vulkan::V1_1, signed_casts: true, debug_lines: true, ..usual }, "vulkan1.1"),
    ]
}

fn round_trip(module: &Module, variant: (Options, &str)) -> Module {
    import(&validated(&[module], variant)).unwrap()
}

pub(super) fn validated(modules: &[&Module], (options, target): (Options, &str)) -> Vec<u8> {
    let words = emit_all(modules, &options).unwrap();
    let target = if words[1] == 0x1_0400 { "vulkan1.1spv1.4" } else { target };
    let binary = bytes(&words);
    let mut command = Command::new("spirv-val");
    match command.args(["--target-env", target, "--scalar-block-layout", "-"]).stdin(Stdio::piped()).spawn() {
        Ok(mut validator) => {
            validator.stdin.take().unwrap().write_all(&binary).unwrap();
            assert!(validator.wait().unwrap().success(), "{options:?}\n{}", modules[0]);
        }
        Err(error) if std::env::var_os("WAVECHECK_REQUIRE_TOOLS").is_some() => panic!("spirv-val: {error}"),
        Err(_) => eprintln!("skipped validation: spirv-val is not on PATH"),
    }
    binary
}

pub(super) fn compile(source: &str, args: &[String]) -> Module {
    let (options, _) = wavecheck_hlsl::Options::parse(&[args, &["-spirv".into()]].concat()).unwrap();
    wavecheck_hlsl::compile(source, "test.hlsl", &options, &mut NoIncludes).unwrap()
}

fn assert_computes(module: &Module, expected: &[u32]) {
    for variant in variants() {
        assert_eq!(output(&round_trip(module, variant)), expected, "{variant:?}\n{module}");
    }
}

/// Four threads, with `%id` and the buffers `%out` and `%in`.
fn ir(body: &str) -> Module {
    let buffer = "handle<structured, read_write, i32, stride 4>";
    let text = format!(
        "wir 1\nentry @main stage=compute threads=(4, 1, 1)
        resource @Out: {buffer} vulkan=(0, 0)\nresource @In: {buffer} vulkan=(0, 1)
        func @main() {{\n%id: i32 = group_index\n%out: {buffer} = handle @Out i32 0\n%in: {buffer} = handle @In i32 0
        {body}\n%to: ptr<buffer, i32> = buffer_ptr %out, %id, i32 0\nstore %to, %r\nreturn\n}}"
    );
    let module = wavecheck_ir::parse(&text.replace("; ", "\n").replace("BUFFER", buffer)).unwrap();
    wavecheck_ir::verify(&module).unwrap();
    module
}

#[test]
fn deep_exits_carry_their_values_and_keep_their_lanes() {
    let module = ir("%r: i32 = loop ^outer i32 0 as (%i: i32) {
        %next: i32 = iadd %i, i32 1
        %inner: i32 = loop ^inner {
            %is_turn: bool = ieq %i, %id; %late: bool = ule i32 2, %id
            if ^late %late {; %both: i32 = wave_reduce iadd i32 10; exit ^outer %both; } {; exit ^late; }
            if ^turn %is_turn {; exit ^inner %next; } {; repeat ^outer %next; }
            unreachable
        }
        %alone: i32 = wave_reduce iadd %inner; exit ^outer %alone\n}");
    assert_computes(&module, &[1, 2, 20, 20]);
}

#[test]
fn an_if_can_be_left_from_a_loop_that_has_another_way_out() {
    let module = ir("%low: bool = ult %id, i32 2; %first: bool = ieq %id, i32 0
        %r: i32 = if ^outer %low {
            loop ^inner {; if ^test %first {; exit ^outer i32 5; } {; exit ^inner; }; unreachable; }
            exit ^outer i32 6; } {; exit ^outer i32 7; }");
    assert_computes(&module, &[5, 6, 7, 7]);
}

#[test]
fn pointers_and_handles_may_be_chosen_at_run_time() {
    let low = "%low: bool = ult %id, i32 2";
    let pointers = "%a: ptr<local, i32x2> = var; %b: ptr<local, i32x2> = var; store %a, i32x2 5; store %b, i32x2 7
        %p: ptr<local, i32x2> = select %low, %a, %b; %q: ptr<local, i32> = access %p, i32 1; store %q, %id
        %whole: i32x2 = load %a; %r: i32 = extract (1) %whole";
    let handles = "%h: BUFFER = select %low, %out, %in; %p: ptr<buffer, i32> = buffer_ptr %h, i32 9, i32 0
        %x: i32 = load %p; %r: i32 = iadd %x, i32 1";
    let cast = "%a: ptr<local, i32x4> = var; store %a, i32x4 3; %c: ptr<local, i64x2> = pointer_cast %a
        %half: i32 = lshr %id, i32 1; %p: ptr<local, i64> = access %c, %half; store %p, i64 9
        %q: ptr<local, i32> = access %a, i32 2; %r: i32 = load %q";
    for (body, expected) in [(pointers, [0, 1, 5, 5]), (handles, [1, 1, 11, 11]), (cast, [3, 3, 9, 9])] {
        assert_computes(&ir(&format!("{low}; {body}")), &expected);
    }
}

#[test]
fn what_vulkan_lacks_is_built_from_what_it_has() {
    let cases: [(&str, [u32; 4]); 8] = [
        ("vector<uint, 6> v = {1, 2, 3, 4, 5, 6}; v[i] = 0; r = dot(v, v * 2)", [180, 174, 164, 150]),
        ("r = firstbithigh(uint64_t(1) << (i * 20)) + countbits(~uint64_t(i))", [64, 83, 103, 122]),
        ("r = firstbitlow(uint64_t(i) << 31) + 2", [1, 33, 34, 33]),
        ("r = reversebits(uint16_t(i + 1))", [0x8000, 0x4000, 0xc000, 0x2000]),
        ("r = WaveMatch(i % 3).x", [9, 2, 4, 9]),
        ("r = WaveMultiPrefixSum(i + 1, WaveMatch(i & 1)) + 1", [1, 1, 2, 3]),
        ("In.Store<uint16_t>(16 * i + 2, uint16_t(1)); r = In.Load(16 * i)", [0x1_0001, 0x1_0005, 0x1_0009, 0x1_000d]),
        ("uint a[4] = {1, 2, 3, 4}; twice(a[i]); r = a[1]", [2, 4, 2, 2]),
    ];
    for (statements, expected) in cases {
        let source = format!(
            "RWStructuredBuffer<uint> Out : register(u0); RWByteAddressBuffer In : register(u1);
            void twice(inout uint x) {{ x *= 2; }}
            [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{ uint r; {statements}; Out[i] = r; }}"
        );
        assert_computes(&compile(&source, &["-Tcs_6_9".into(), "-enable-16bit-types".into()]), &expected);
    }
}

#[test]
fn stage_interfaces_keep_their_semantics() {
    let cases: [(&str, &str, &[&str]); 3] = [
        (
            "vs",
            "void main(uint v : SV_VertexID, out float4 p : SV_Position, out float2 c : SV_ClipDistance0,
                out float d : SV_ClipDistance1, out bool b : FLAG2) { p = v; c = 1; d = 2; b = v; }",
            &["FLAG", "SV_CLIPDISTANCE", "SV_POSITION", "SV_VERTEXID"],
        ),
        (
            "ps",
            "float4 main(uint f : SV_IsFrontFace, out uint c : SV_Coverage, out float d : SV_DepthLessEqual) : SV_Target1
                { c = f; d = 0; return 1; }",
            &["SV_COVERAGE", "SV_DEPTHLESSEQUAL", "SV_ISFRONTFACE", "SV_TARGET"],
        ),
        (
            "ms",
            "struct V { float4 p : SV_Position; }; struct P { uint n : N; }; [outputtopology(\"line\")] [numthreads(1, 1, 1)]
            void main(in payload P from, out vertices V v[2], out indices uint2 i[1], out primitives P p[1])
                { SetMeshOutputCounts(2, 1); v[0].p = 1; i[0] = uint2(0, 1); p[0] = from; }",
            &["N", "SV_INDICES", "SV_POSITION"],
        ),
    ];
    for (stage, source, expected) in cases {
        let module = round_trip(&compile(source, &[format!("-T{stage}_6_6")]), variants()[0]);
        let mut semantics =
            Vec::from_iter(module.globals.values().filter_map(|global| Some(&*global.interface.as_ref()?.semantic)));
        semantics.sort_unstable();
        assert_eq!(semantics, expected);
    }
}

#[test]
fn what_cannot_be_written_is_named_with_its_line() {
    let source = "Texture2D t; SamplerState s;\nfloat4 main(int2 o : O) : SV_Target { return t.Sample(s, 0.5, o); }";
    let error = emit(&compile(source, &["-Tps_6_7".into()]), &Options::default()).unwrap_err();
    assert_eq!(error.to_string(), "test.hlsl:2: unsupported in SPIR-V: sampling with an offset that is not constant");
}

/// With exact arithmetic only, the two runs must leave the same bytes.
#[test]
fn generated_programs_compute_the_same() {
    let inexact = Features::ROUNDING | Features::MIN_PRECISION | Features::DERIVATIVES | Features::TEXTURES;
    let profile = Profile::OURS.without(inexact | Features::GRAPHICS_STAGES | Features::MESH_STAGES);
    for seed in 0..60 {
        let program = Program::from_seed(seed, &profile);
        let mut module = compile(&program.source, &program.args);
        let passes = if seed % 2 == 0 { wavecheck_passes::pipeline(3) } else { Vec::new() };
        wavecheck_passes::run(&passes, &mut module, &wavecheck_passes::Context::default()).unwrap();
        let (pipeline, read_back) = (invent(&[&module], seed), round_trip(&module, variants()[seed as usize % 3]));
        let [before, after] = [&module, &read_back].map(|module| {
            Vec::from_iter(
                run(module, &pipeline)
                    .memories
                    .iter()
                    .take(pipeline.buffers.len())
                    .map(|memory| memory.bytes().to_vec()),
            )
        });
        assert!(before == after, "seed {seed}");
    }
}

#[test]
fn parameters_are_marked_only_where_they_may_alias() {
    let marks = |arguments: &str| {
        let pair = "%a: ptr<local, i32>, %b: ptr<local, i32>";
        let text = format!(
            "wir 1; entry @main stage=compute threads=(1, 1, 1)
            func @main() {{; %x: ptr<local, i32> = var; %y: ptr<local, i32> = var; call @outer {arguments}; return; }}
            func @outer({pair}) {{; call @inner %a, %b; return; }}
            func @inner({pair}) {{; store %a, i32 1; store %b, i32 2; return; }}"
        );
        let module = wavecheck_ir::parse(&text.replace("; ", "\n")).unwrap();
        let binary = validated(&[&module], variants()[0]);
        let words = Vec::from_iter(binary.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        // `OpDecorate` of three words, with `Aliased`.
        words.windows(3).filter(|words| [words[0], words[2]] == [3 << 16 | 71, 20]).count()
    };
    assert_eq!((marks("%x, %y"), marks("%x, %x")), (0, 4));
}
