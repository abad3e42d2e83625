//! Geometry, tessellation and ray stages, ray queries, physical pointers and nested interfaces. Assembly that is written
//! here is judged against HLSL that means the same, and emitted SPIR-V against the module that it came from.

use std::sync::Arc;

use wavecheck_hlsl::NoIncludes;
use wavecheck_ir::{InputPrimitive, Module, Rate, Space, Stage, Topology};
use wavecheck_oracle::{Baseline, Extent, Latitude, Plan, Rules};
use wavecheck_spirv::{ImportOptions, Need, Needs, Options, assemble, emit, import, import_all};

use super::emit::{validated, variants};
use super::{assembly, bytes, output};

fn compile(profile: &str, source: &str) -> Vec<Module> {
    let (options, _) = wavecheck_hlsl::Options::parse(&["-T", profile, "-spirv"].map(String::from)).unwrap();
    wavecheck_hlsl::compile_library(source, "test.hlsl", &options, &mut NoIncludes)
        .unwrap_or_else(|error| panic!("{error} in {source}"))
}

/// What the oracle finds, if anything. It must have compared something.
fn finding(before: &Module, after: &Module) -> Option<String> {
    let after = Arc::new(after.clone());
    let plan = Plan { latitude: Latitude::OUTSIDE_COMPILER, ..Plan::default() };
    let baseline = Baseline::new(Arc::new(before.clone()), &[&after], &plan).unwrap();
    let (judgement, next) = baseline.judge(after, Rules::default()).unwrap();
    let mut extent = Extent::default();
    extent.add_step(&judgement);
    extent.add_ends([&baseline, &next]);
    assert!(!judgement.findings.is_empty() || extent.compared > 0.8, "{} of\n{before}", extent.compared);
    judgement.findings.first().map(|finding| format!("{finding:?}"))
}

const TYPES: &str = "
struct V { float4 p : SV_Position; float2 uv : UV; float2 near : SV_ClipDistance0; float far : SV_ClipDistance1; };
struct C { float e[3] : SV_TessFactor; float i : SV_InsideTessFactor; float2 middle : MIDDLE; };
struct P { float2 colour; uint depth; bool hit; };
struct A { float3 normal; };
";

const SHADERS: &[(&str, &str)] = &[
    (
        "gs_6_0",
        "[instance(2)] [maxvertexcount(4)]
        void main(lineadj V v[4], uint n : SV_GSInstanceID, uint id : SV_PrimitiveID, inout LineStream<V> s) {
            s.Append(v[n]); s.Append(v[n + 2]); s.RestartStrip(); if (id & 1) { s.Append(v[3]); s.Append(v[0]); } }",
    ),
    (
        "gs_6_0",
        "struct W { float4 p : SV_Position; bool odd : ODD; }; struct X { uint id : ID; };
        [maxvertexcount(2)] void main(point V v[1], uint id : SV_PrimitiveID, inout PointStream<W> a, inout PointStream<X> b) {
            W w = { v[0].p, (id & 1) != 0 }; X x = { id }; a.Append(w); b.Append(x); }",
    ),
    (
        "hs_6_0",
        r#"C constants(InputPatch<V, 3> v, OutputPatch<V, 3> o) { C c = { v[0].far, v[1].near.y, o[2].p.y, 2, o[1].uv }; return c; }
        [domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_ccw")] [outputcontrolpoints(3)]
        [patchconstantfunc("constants")]
        V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { V o = v[i]; o.p.y += v[2 - i].uv.x; return o; }"#,
    ),
    (
        "ds_6_0",
        r#"[domain("tri")] V main(C c, float3 w : SV_DomainLocation, OutputPatch<V, 3> v) {
            V o = v[1]; o.p = w.x * v[0].p + c.e[2]; o.uv = c.middle * c.i; return o; }"#,
    ),
    (
        "ms_6_5",
        r#"struct F { bool odd : ODD; };
        [outputtopology("triangle")] [numthreads(3, 1, 1)]
        void main(uint i : SV_GroupIndex, out vertices V v[3], out indices uint3 t[1], out primitives F f[1]) {
            SetMeshOutputCounts(3, 1); V own = { i.xxxx, 1, 2, i + 3, i + 4, i + 5 }; v[i] = own;
            if (i == 0) { t[0] = uint3(0, 2, 1); f[0].odd = true; } }"#,
    ),
    (
        "ps_6_0",
        "[[vk::input_attachment_index(1)]] SubpassInput<float4> In; [[vk::input_attachment_index(2)]] SubpassInputMS<uint2> Ms;
        float4 main() : SV_Target { return In.SubpassLoad() + Ms.SubpassLoad(0).y; }",
    ),
    (
        "cs_6_5",
        "RaytracingAccelerationStructure Scene; StructuredBuffer<float3> Way; RWStructuredBuffer<float4> Out;
        [numthreads(32, 1, 1)] void main(uint i : SV_GroupIndex) {
            RayDesc ray = { float3(0, 0, 0), 0.01, Way[i], 900 };
            RayQuery<RAY_FLAG_NONE> q; RayQuery<RAY_FLAG_FORCE_OPAQUE> solid;
            q.TraceRayInline(Scene, 0, 255, ray); solid.TraceRayInline(Scene, RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES, 255, ray);
            while (q.Proceed())
                if (q.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) q.CommitNonOpaqueTriangleHit();
                else if (q.CandidateProceduralPrimitiveNonOpaque()) q.CommitProceduralPrimitiveHit(1.5);
            solid.Proceed();
            Out[i] = float4(solid.RayFlags(), solid.CommittedStatus(), 0, 0);
            if (q.CommittedStatus() != COMMITTED_NOTHING) Out[i].zw = float2(q.CommittedRayT(), q.CommittedObjectToWorld3x4()[1][3]); }",
    ),
    (
        "cs_6_0",
        "struct Root { uint64_t from, to; }; [[vk::push_constant]] Root root;
        [numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {
            vk::RawBufferStore<uint2>(root.to + 8 * i, vk::RawBufferLoad<uint2>(root.from + 8 * i).yx); }",
    ),
    (
        "lib_6_5",
        r#"RaytracingAccelerationStructure Scene; RWStructuredBuffer<float4> Out;
        struct Record { float3 eye; }; [[vk::shader_record_ext]] ConstantBuffer<Record> record;
        [shader("raygeneration")] void Start() {
            P p = { 0, 1, 2, false }; RayDesc ray = { record.eye, 0.01, float3(DispatchRaysIndex()) + 1, 100 };
            TraceRay(Scene, 0, 255, 0, 1, 0, ray, p); if (p.hit) CallShader(1, p);
            uint3 at = DispatchRaysIndex(), size = DispatchRaysDimensions();
            Out[(at.z * size.y + at.y) * size.x + at.x] = float4(p.colour, p.depth, 1); }
        [shader("intersection")] void Probe() {
            A a = { ObjectRayOrigin() }; if (ReportHit(RayTMin() + 1, 3, a)) ReportHit(RayTCurrent() / 2, 4, a); }
        [shader("anyhit")] void Sift(inout P p, A a) {
            p.depth++; if (a.normal.x > 0.5) IgnoreHit(); if (HitKind() == 3) AcceptHitAndEndSearch(); p.hit = true; }
        [shader("closesthit")] void Touch(inout P p, A a) {
            p.colour = float2(ObjectToWorld3x4()[1][3], WorldToObject3x4()[2][0]) + a.normal.z;
            p.depth = InstanceID() + 3 * InstanceIndex() + 5 * PrimitiveIndex() + 7 * GeometryIndex(); }
        [shader("miss")] void Sky(inout P p) { p.colour = p.colour.yx + WorldRayDirection().xz; p.depth = RayFlags(); }
        [shader("callable")] void Twice(inout P p) { p.depth *= 2; }"#,
    ),
];

#[test]
fn each_stage_is_read_back_as_it_was_written() {
    for (profile, source) in SHADERS {
        let modules = compile(profile, &format!("{TYPES}{source}"));
        for (level, variant) in [0, 3, 3].into_iter().zip(variants()) {
            let mut optimised = modules.clone();
            for module in optimised.iter_mut().filter(|_| level > 0) {
                let passes = wavecheck_passes::pipeline(level);
                wavecheck_passes::run(&passes, module, &wavecheck_passes::Context::default()).unwrap();
            }
            let binary = validated(&Vec::from_iter(&optimised), variant);
            let read_back = import_all(&binary, ImportOptions::default()).unwrap();
            assert_eq!(read_back.len(), modules.len());
            for (before, after) in modules.iter().zip(&read_back) {
                assert_eq!(before.entry_name(), after.entry_name());
                assert_eq!(finding(before, after), None, "{source}");
            }
        }
    }
}

const COMMON: &str = "%void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32 %float2 = OpTypeVector %float 2 %float3 = OpTypeVector %float 3 %float4 = OpTypeVector %float 4
    %u0 = OpConstant %uint 0 %u1 = OpConstant %uint 1 %u2 = OpConstant %uint 2 %u3 = OpConstant %uint 3 %f1 = OpConstant %float 1";

fn stage(model: &str, preamble: &str, declarations: &str, body: &str) -> Module {
    let text = format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint {model} %main \"main\" {preamble} {COMMON}
        {declarations} %main = OpFunction %void None %fn %start = OpLabel {body} OpReturn OpFunctionEnd"
    );
    import(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn a_geometry_shader_reads_an_array_of_blocks() {
    let geometry = |vertex: &str| {
        stage(
            "Geometry",
            "%in %out OpExecutionMode %main InputLines OpExecutionMode %main OutputPoints OpExecutionMode %main OutputVertices 1
            OpDecorate %vertex Block OpMemberDecorate %vertex 0 BuiltIn PointSize OpMemberDecorate %vertex 1 BuiltIn Position",
            "%vertex = OpTypeStruct %float %float4 %line = OpTypeArray %vertex %u2 %line_at = OpTypePointer Input %line
            %vertex_at = OpTypePointer Output %vertex %from = OpTypePointer Input %float4 %to = OpTypePointer Output %float4
            %in = OpVariable %line_at Input %out = OpVariable %vertex_at Output",
            &format!("%a = OpAccessChain %from %in {vertex} %u1 %p = OpLoad %float4 %a %b = OpAccessChain %to %out %u1 OpStore %b %p OpEmitVertex"),
        )
    };
    let source = "struct V { float4 p : SV_Position; };
        [maxvertexcount(1)] void main(line V v[2], inout PointStream<V> s) { s.Append(v[1]); }";
    let wanted = &compile("gs_6_0", source)[0];
    let module = geometry("%u1");
    assert_eq!(module.entry.primitives.input, Some(InputPrimitive::Line));
    assert_eq!(module.entry.topology, Some(Topology::Point));
    assert_eq!(finding(wanted, &module), None);
    assert!(finding(wanted, &geometry("%u0")).is_some());
}

#[test]
fn an_array_of_structs_takes_locations_in_order_and_any_index() {
    let module = stage(
        "Vertex",
        "%index %out OpDecorate %index BuiltIn VertexIndex OpDecorate %out Location 2 OpName %out \"out.var.PAIR\"",
        "%rows = OpTypeArray %float %u2 %pair = OpTypeStruct %rows %uint %pairs = OpTypeArray %pair %u2
        %pairs_at = OpTypePointer Output %pairs %to = OpTypePointer Output %uint %from = OpTypePointer Input %uint
        %none = OpConstantNull %pairs %index = OpVariable %from Input %out = OpVariable %pairs_at Output %none",
        "%i = OpLoad %uint %index %odd = OpBitwiseAnd %uint %i %u1 %p = OpAccessChain %to %out %odd %u1 OpStore %p %u3",
    );
    let outputs = module.globals.values().filter(|global| global.space == Space::Output);
    let elements = outputs.filter_map(|global| global.interface.as_ref());
    assert_eq!(
        Vec::from_iter(elements.map(|element| (element.location, element.index, element.rate))),
        [(2, 0), (4, 2), (5, 3), (7, 5)].map(|(location, index)| (Some(location), index, Rate::Thread))
    );
    let source = "void main(uint i : SV_VertexID, [[vk::location(4)]] out uint a : PAIR2, [[vk::location(7)]] out uint b : PAIR5) {
        a = (i & 1) ? 0 : 3; b = 3 - a; }";
    assert_eq!(finding(&compile("vs_6_0", source)[0], &module), None);
}

#[test]
fn nvidias_any_hit_shader_ends_in_the_middle_of_a_block() {
    let module = stage(
        "AnyHitNV",
        "%matrix OpDecorate %matrix BuiltIn ObjectToWorldNV",
        "%transform = OpTypeMatrix %float3 4 %transform_at = OpTypePointer Input %transform %from = OpTypePointer Input %float
        %payload_at = OpTypePointer IncomingRayPayloadNV %float %payload = OpVariable %payload_at IncomingRayPayloadNV
        %matrix = OpVariable %transform_at Input",
        "%p = OpAccessChain %from %matrix %u3 %u1 %shift = OpLoad %float %p OpStore %payload %shift
        OpIgnoreIntersectionNV OpStore %payload %f1",
    );
    let source = r#"struct P { float x; };
        [shader("anyhit")] void main(inout P p, BuiltInTriangleIntersectionAttributes a) { p.x = ObjectToWorld3x4()[1][3]; IgnoreHit(); }"#;
    assert_eq!(module.entry.stage, Stage::AnyHit);
    assert_eq!(finding(&compile("lib_6_5", source)[0], &module), None);
}

#[test]
fn physical_pointers_are_stored_in_structs_and_lead_to_members() {
    let list = |element: &str| {
        stage(
            "GLCompute",
            "OpExecutionMode %main LocalSize 1 1 1 OpDecorate %push Block OpMemberDecorate %push 0 Offset 0
            OpMemberDecorate %node 0 Offset 0 OpMemberDecorate %node 1 Offset 8 OpDecorate %word_at ArrayStride 4",
            "OpTypeForwardPointer %node_at PhysicalStorageBuffer %node = OpTypeStruct %node_at %uint
            %node_at = OpTypePointer PhysicalStorageBuffer %node %link_at = OpTypePointer PhysicalStorageBuffer %node_at
            %word_at = OpTypePointer PhysicalStorageBuffer %uint %push = OpTypeStruct %node_at
            %push_at = OpTypePointer PushConstant %push %first_at = OpTypePointer PushConstant %node_at
            %root = OpVariable %push_at PushConstant",
            &format!(
                "%a = OpAccessChain %first_at %root %u0 %first = OpLoad %node_at %a %b = OpAccessChain %link_at %first %u0
                %next = OpLoad %node_at %b Aligned 8 %c = OpAccessChain %word_at %next %u1
                %d = OpPtrAccessChain %word_at %c {element} OpStore %d %u3 Aligned 4"
            ),
        )
    };
    let source = "struct Root { uint64_t first; }; [[vk::push_constant]] Root root;
        [numthreads(1, 1, 1)] void main() { vk::RawBufferStore<uint>(vk::RawBufferLoad<uint64_t>(root.first, 8) + 12, 3); }";
    let wanted = &compile("cs_6_0", source)[0];
    assert_eq!(finding(wanted, &list("%u1")), None);
    assert!(finding(wanted, &list("%u0")).is_some());
}

#[test]
fn float_atomics_are_read_written_and_asked_of_the_device() {
    let declarations = "%cell_at = OpTypePointer Workgroup %float | %none = OpConstantNull %float
        %cell = OpVariable %cell_at Workgroup %none | %both = OpConstant %uint 264";
    let body = "%a = OpAtomicFAddEXT %float %cell %u2 %u0 %f2 | OpControlBarrier %u2 %u2 %both
        %b = OpAtomicFMinEXT %float %cell %u2 %u0 %f9 | OpControlBarrier %u2 %u2 %both
        %total = OpLoad %float %cell | %r = OpConvertFToU %uint %total | OpStore %to %r";
    let module = import(assembly("", declarations, body).as_bytes()).unwrap();
    assert_eq!(output(&module), [9; 8]);
    assert_eq!(output(&import(&validated(&[&module], variants()[0])).unwrap()), [9; 8]);
    let needs = Needs::of(&emit(&module, &Options::default()).unwrap()).unwrap();
    assert_eq!(needs.features.iter().filter(|need| matches!(need, Need::Atomic(..))).count(), 2);
}

#[test]
fn raster_order_is_written_as_an_interlock() {
    let source = "RasterizerOrderedStructuredBuffer<uint> Count; void main() { Count[0] = Count[0] * 2 + 1; }";
    let binary = validated(&[&compile("ps_6_0", source)[0]], variants()[0]);
    assert_eq!(import(&binary).unwrap().entry.claims.verbatim, ["PixelInterlockOrderedEXT"]);
}

#[test]
fn a_damaged_library_is_read_or_refused() {
    let (profile, source) = SHADERS[SHADERS.len() - 1];
    let library = emit(&compile(profile, &format!("{TYPES}{source}"))[3], &Options::default()).unwrap();
    let queries = assembly(
        "",
        "%query = OpTypeRayQueryKHR | %pair = OpTypeArray %query %u2 | %pair_at = OpTypePointer Private %pair
        %query_at = OpTypePointer Private %query | %all = OpVariable %pair_at Private
        %long = OpTypeInt 64 0 | %far_at = OpTypePointer PhysicalStorageBuffer %uint4 | %cell_at = OpTypePointer PhysicalStorageBuffer %uint",
        "%q = OpAccessChain %query_at %all %id | %kind = OpRayQueryGetIntersectionTypeKHR %uint %q %u1
        %far = OpConvertUToPtr %far_at %kind | %cell = OpAccessChain %cell_at %far %id | %r = OpConvertPtrToU %uint %cell | OpStore %to %r",
    );
    for words in [library, assemble(&queries).unwrap()] {
        import_all(&bytes(&words), ImportOptions::default()).unwrap();
        for at in 1..words.len() {
            for word in [0, words[at] + 1, words[at].wrapping_sub(1), words[words.len() - at], u32::MAX] {
                let mut damaged = words.clone();
                damaged[at] = word;
                match import_all(&bytes(&damaged), ImportOptions::default()) {
                    Ok(modules) => modules.iter().for_each(|module| wavecheck_ir::verify(module).unwrap()),
                    Err(error) => assert!(error.position.is_some(), "{error}"),
                }
            }
        }
    }
}
