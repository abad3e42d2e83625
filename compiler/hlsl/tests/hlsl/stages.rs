//! Geometry, tessellation and ray stages: what each declares, and what it hands to the next.

use wavecheck_hlsl::{NoIncludes, compile_library};
use wavecheck_interp::engine::{Ending, Program, Run, Settings};
use wavecheck_interp::inputs::{Inputs, Launch};
use wavecheck_ir::{Domain, InputPrimitive, Module, Op, Partitioning, Space, Stage, Topology, Winding};

use crate::interface::{bindings, signature};
use crate::{compile, options};

/// Runs one thread, whose inputs are the numbers from 1 up, in the order in which they are declared.
fn run(module: &Module) -> Run {
    let mut numbers = 1..;
    let inputs = module.globals.iter().filter(|(_, global)| global.space == Space::Input);
    let counted =
        inputs.map(|(id, global)| (id, numbers.by_ref().take(module.types.leaf_count(global.ty) as usize).collect()));
    let inputs = Inputs {
        buffers: Vec::new(),
        descriptors: Vec::new(),
        tables: Default::default(),
        heap: Vec::new(),
        spec_constants: Vec::new(),
        stage_inputs: counted.collect(),
        launch: Launch::Threads { helpers: vec![false] },
        rays: Default::default(),
    };
    let run = Program::new(module).unwrap().run(&inputs, &Settings::new(4));
    assert_eq!(run.ending, Ending::Finished);
    run
}

fn outputs(run: &Run) -> Vec<u64> {
    run.outputs.iter().flat_map(|output| &output.cells).map(|cell| cell.bits).collect()
}

#[test]
fn a_geometry_shader_sends_each_vertex_to_its_stream() {
    let source = "struct V { uint a : A; };
        void send(inout PointStream<V> stream, uint a) { V v = { a }; stream.Append(v); }
        [maxvertexcount(3)] [instance(2)]
        void main(line V v[2], uint id : SV_PrimitiveID, inout PointStream<V> first, inout PointStream<V> second) {
            send(second, v[1].a * 10); send(first, id); }";
    let module = compile(source, "");
    let stated = module.entry.primitives;
    assert_eq!((stated.input, stated.max_vertices, stated.instances), (Some(InputPrimitive::Line), Some(3), Some(2)));
    assert_eq!(module.entry.topology, Some(Topology::Point));
    assert_eq!(signature(&module)[..2], ["Input A0 Some(0) Vertex x2", "Input SV_PRIMITIVEID0 None Thread x1"]);
    let run = run(&module);
    let sent = run.effects[&0].0.iter().map(|it| (it.stream, run.outputs[it.stream as usize].cells[it.vertex].bits));
    assert_eq!(sent.collect::<Vec<_>>(), [(1, 20), (0, 3)]);
}

const TESSELLATION: &str = r#"struct Point { float2 z : Z; float4 p : SV_Position; };
    struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float b : B; };
    Patch constants(InputPatch<Point, 2> given, OutputPatch<Point, 5> made, out uint a : A) { a = 1; return (Patch)0; }
    [domain("tri")] [partitioning("integer")] [outputtopology("triangle_ccw")]
    [outputcontrolpoints(5)] [patchconstantfunc("constants")]
    Point hull(InputPatch<Point, 2> given, uint id : SV_OutputControlPointID) { return given[id % 2]; }
    [domain("tri")] float4 domain(OutputPatch<Point, 5> made, float3 at : SV_DomainLocation, Patch patch, uint a : A)
        : SV_Position { return made[a].p; }"#;

#[test]
fn hull_and_domain_shaders_agree_on_locations() {
    let hull = compile(TESSELLATION, "-E hull -spirv");
    assert_eq!((hull.entry.stage, hull.entry.threads), (Stage::Hull, [5, 1, 1]));
    let stated = hull.entry.primitives;
    assert_eq!(stated.domain, Some(Domain::Tri));
    assert_eq!((stated.partitioning, stated.winding), (Some(Partitioning::Integer), Some(Winding::CounterClockwise)));
    let elements = |module: &Module, space: &str| {
        let mut all: Vec<_> =
            signature(module).iter().filter_map(|it| it.strip_prefix(space)).map(String::from).collect();
        all.retain(|element| !element.contains("Thread"));
        all.sort();
        all
    };
    let expected = [
        "A0 Some(0) Patch x1",
        "B0 Some(1) Patch x1",
        "SV_INSIDETESSFACTOR0 None Patch x1",
        "SV_POSITION0 None Vertex x20",
        "SV_TESSFACTOR0 None Patch x3",
        "Z0 Some(2) Vertex x10",
    ];
    assert_eq!(elements(&hull, "Output "), expected);
    assert_eq!(elements(&compile(TESSELLATION, "-E domain -spirv"), "Input "), expected);
    assert_eq!(elements(&hull, "Input "), ["SV_POSITION0 None Vertex x8", "Z0 Some(0) Vertex x4"]);
}

#[test]
fn a_payload_lies_in_the_order_of_its_target() {
    let source = r#"struct P { uint2x2 m; }; [shader("miss")] void main(inout P p) { p.m[0][1] *= 10; }"#;
    assert_eq!(outputs(&run(&compile(source, ""))), [1, 2, 30, 4]);
    assert_eq!(outputs(&run(&compile(source, "-Zpr"))), [1, 20, 3, 4]);
    assert_eq!(outputs(&run(&compile(source, "-spirv"))), [1, 20, 3, 4]);
}

#[test]
fn an_any_hit_shader_keeps_its_payload_however_it_ends() {
    let source = r#"struct P { uint a, b; }; struct A { uint c; };
        void stop(inout P p) { p.b = 70; IgnoreHit(); }
        [shader("anyhit")] void main(inout P p, A at) { p.a += at.c; stop(p); p.a = 0; }"#;
    assert_eq!(outputs(&run(&compile(source, ""))), [4, 70]);
}

#[test]
fn the_entry_points_of_a_library_share_registers() {
    let source = r#"RWBuffer<uint> unused, a, b; struct P { uint x; };
        [shader("miss")] void second(inout P p) { b[0] = p.x; }
        export void plain() {}
        [shader("compute")] [numthreads(2, 1, 1)] void first() { a[0] = 1; }"#;
    let modules = compile_library(source, "library.hlsl", &options("-T lib_6_5"), &mut NoIncludes).unwrap();
    let stages: Vec<Stage> = modules.iter().map(|module| module.entry.stage).collect();
    assert_eq!(stages, [Stage::Miss, Stage::Compute]);
    assert_eq!(modules.iter().flat_map(bindings).collect::<Vec<_>>(), ["b u1 space0 0.2", "a u0 space0 0.1"]);
    assert_eq!(compile(source, "-T lib_6_5 -E first").entry.stage, Stage::Compute);
    assert_eq!(compile(source, "-T lib_6_5 -E main").entry.stage, Stage::Miss);
}

#[test]
fn each_declared_ray_query_is_made_once_with_its_flags() {
    let source = "struct S { float a; RayQuery<4> two[2]; }; static RayQuery<RAY_FLAG_CULL_OPAQUE> kept;
        void stop(out RayQuery<4> query) { query.Abort(); }
        [numthreads(1, 1, 1)] void main() { S s; RayQuery<4> copy = s.two[1]; stop(copy); kept.Abort(); }";
    let module = compile(source, "");
    let mut flags = Vec::new();
    for function in module.functions.values() {
        let made = function.all_insts().into_iter().filter(|&inst| function[inst].op == Op::NewQuery);
        flags.extend(made.map(|inst| function.as_bits(function[inst].args[0]).unwrap()));
    }
    assert_eq!(flags, [4, 4, 0x40]);
}
