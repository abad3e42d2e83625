//! What a module shows to the outside: layouts, bindings, signatures, stages and marks.

use wavecheck_hlsl::{NoIncludes, Options, entry_points};
use wavecheck_ir::{Binding, Marks, Module, Op, Register, RegisterClass, Stage};

use crate::{compile, options};

/// The offset of each scalar in the first resource, and its stride.
pub(crate) fn layout(source: &str, args: &str) -> (Vec<u32>, u32) {
    let module = compile(source, args);
    let handle = module.types.as_handle(module.resources.values().next().unwrap().ty).unwrap();
    let mut offsets = Vec::new();
    module.types.for_each_offset(handle.element.unwrap(), 0, &mut |offset, _| offsets.push(offset));
    (offsets, handle.stride)
}

#[test]
fn raw_buffer_layouts() {
    let source = "struct Inner { float a; float3 b[2]; }; struct Outer { float a; Inner b[1]; float c; };
        RWByteAddressBuffer Bytes; [numthreads(1, 1, 1)] void main() { Bytes.Store(64, Bytes.Load<Outer>(0).c); }";
    let packed = [0, 4, 8, 12, 16, 20, 24, 28, 32];
    let spread = [0, 16, 32, 36, 40, 44, 48, 52, 64];
    for (args, expected) in [("", packed), ("-spirv", spread), ("-spirv -fvk-use-dx-raw-layout", packed)] {
        let module = compile(source, args);
        let mut insts = module.functions.values().flat_map(|it| it.all_insts().into_iter().map(move |inst| (it, inst)));
        let whole = insts.find_map(|(function, inst)| {
            let result = function[inst].results.first().filter(|_| function[inst].op == Op::BufferPtr)?;
            let (layout, mut offsets) = (module.types.as_pointer(function.ty(*result))?.layout?, vec![]);
            module.types.for_each_offset(layout, 0, &mut |offset, _| offsets.push(offset));
            (offsets.len() > 1).then_some(offsets)
        });
        assert_eq!(whole.unwrap(), expected, "{args}");
    }
}

#[test]
fn constant_buffer_layouts() {
    const MIXED: &str = "float a; float3 b; float c[2]; float d;";
    for (members, args, offsets) in [
        (MIXED, "", &[0, 4, 8, 12, 16, 32, 36][..]),
        (MIXED, "-spirv -fvk-use-dx-layout", &[0, 4, 8, 12, 16, 32, 36]),
        (MIXED, "-spirv", &[0, 4, 8, 12, 16, 32, 48]),
        (MIXED, "-spirv -fvk-use-glslang-layout", &[0, 4, 8, 12, 16, 32, 36]),
        (MIXED, "-spirv -fvk-use-scalar-layout", &[0, 4, 8, 12, 16, 20, 24]),
        (MIXED, "-spirv -fvk-use-gl-layout", &[0, 16, 20, 24, 32, 48, 64]),
        ("float3 a; float2 b; double c;", "", &[0, 4, 8, 16, 20, 24]),
        ("float a; float2x2 b; float c;", "", &[0, 16, 32, 20, 36, 40]),
        ("float a; float2x2 b; float c;", "-Zpr", &[0, 16, 20, 32, 36, 40]),
        ("float a; float2x1 b; struct { bool x; } c; float d;", "", &[0, 4, 8, 16, 20]),
        ("float a; half b, c; float d;", "-enable-16bit-types", &[0, 4, 6, 8]),
        ("float a; min16float b; float c;", "", &[0, 16, 32]),
        ("float a; struct { min16float x; } b; float c; min16float d;", "", &[0, 16, 20, 32]),
        ("float a; min16float b[1]; float c;", "", &[0, 16, 20]),
        ("half a; half2x1 b; half c;", "-enable-16bit-types", &[0, 2, 4, 10]),
        ("struct E {}; float a; E e; float b; struct { float x; E e; float y; } c;", "", &[0, 4, 16, 32]),
        ("float a : packoffset(c2.y); float2 b : packoffset(c0);", "", &[36, 0, 4]),
        ("float a; Texture2D t; float b;", "", &[0, 4]),
        ("_Pragma(\"pack_matrix(column_major)\") float a; float2x2 b;", "-Zpr", &[0, 16, 32, 20, 36]),
        ("typedef float2x2 M; _Pragma(\"pack_matrix(row_major)\") float a; M b;", "", &[0, 16, 20, 32, 36]),
        (
            "_Pragma(\"pack_matrix(column_major)\") typedef float2x2 M; _Pragma(\"pack_matrix(row_major)\") float a; M b;",
            "",
            &[0, 16, 32, 20, 36],
        ),
    ] {
        let source = format!("cbuffer C {{ {members} }} float main() : SV_Target {{ return a.x; }}");
        assert_eq!(layout(&source, args).0, offsets, "{members} {args}");
    }
}

#[test]
fn a_block_in_a_namespace_is_seen_outside_it() {
    assert_eq!(layout("namespace N { cbuffer C { float a; } } float main() : SV_Target { return a; }", "").0, [0]);
}

#[test]
fn the_register_of_a_resource_in_a_global_struct_is_its_row_too() {
    let source = "struct S { Texture2D t; float a; } s : register(t3); float main() : SV_Target { return s.a; }";
    assert_eq!([layout(source, "").0, layout(source, "-spirv").0], [[48], [0]]);
}

#[test]
fn structured_buffer_layouts() {
    for (element, args, offsets, stride) in [
        ("float3", "", &[0, 4, 8][..], 12),
        ("float3", "-spirv", &[0, 4, 8], 16),
        ("S", "", &[0, 8, 16], 24),
        ("float2x2", "", &[0, 8, 4, 12], 16),
        ("row_major float2x2", "", &[0, 8, 4, 12], 16),
        ("float2x2", "-Zpr", &[0, 4, 8, 12], 16),
    ] {
        let source = format!(
            "struct S {{ bool a; double b; int c; }}; StructuredBuffer<{element}> b; float main() : SV_Target {{ return (float)b[0]; }}"
        );
        assert_eq!(layout(&source, args), (offsets.to_vec(), stride), "{element} {args}");
    }
}

/// Each resource as `name register space set binding [counter]`, sorted.
pub(crate) fn bindings(module: &Module) -> Vec<String> {
    let describe = |resource: &wavecheck_ir::Resource| match resource.binding {
        Binding::Descriptor { register: Some(register), vulkan: Some(vulkan) } => {
            let (class, counter) =
                (<&str>::from(register.class), vulkan.counter.map_or(String::new(), |counter| format!(" +{counter}")));
            format!(
                "{} {class}{} space{} {}.{}{counter}",
                resource.name, register.index, register.space, vulkan.set, vulkan.binding
            )
        }
        other => format!("{} {other:?}", resource.name),
    };
    let mut all: Vec<String> = module.resources.values().map(describe).collect();
    all.sort();
    all
}

#[test]
fn registers_go_to_used_resources_and_vulkan_bindings_to_all() {
    let source = "
        Buffer<float> unused, pair[2], single;
        Buffer<float> fixed : register(t1);
        [[vk::binding(7, 2)]] Buffer<float> elsewhere[] : register(t0, space3);
        struct Both { Buffer<float> a; float scale; RWBuffer<float> b; } both : register(u4);
        RWStructuredBuffer<float> counted;
        struct Push { float value; };
        [[vk::push_constant]] Push push;
        float main() : SV_Target {
            return pair[1][0] + single[0] + fixed[0] + elsewhere[9][0] + both.b[0] * both.scale + counted.IncrementCounter() + push.value;
        }";
    let expected = [
        "$Globals b0 space0 0.5",
        "both.b u4 space0 0.4",
        "counted u0 space0 0.7 +8",
        "elsewhere t0 space3 2.7",
        "fixed t1 space0 0.1",
        "pair t2 space0 0.2",
        "push PushConstants",
        "single t0 space0 0.3",
    ];
    assert_eq!(bindings(&compile(source, "-spirv")), expected);
    assert!(bindings(&compile(source, "-spirv -fvk-t-shift 20 0")).contains(&"fixed t1 space0 0.21".into()));
}

pub(crate) fn signature(module: &Module) -> Vec<String> {
    let elements = module.globals.values().filter_map(|global| Some((global, global.interface.as_ref()?)));
    let describe = |(global, element): (&wavecheck_ir::Global, &wavecheck_ir::Interface)| {
        format!(
            "{:?} {}{} {:?} {:?} x{}",
            global.space,
            element.semantic,
            element.index,
            element.location,
            element.rate,
            module.types.leaf_count(global.ty)
        )
    };
    elements.map(describe).collect()
}

#[test]
fn signatures() {
    let vertex = "struct Inner { float a : IGNORED; float2 b[2]; };
        float4 main(Inner i : Tex3, float2x3 m : M, uint id : SV_VertexID, [[vk::location(9)]] out float o : O) : SV_Position { o = 1; return 0; }";
    let expected = [
        "Output SV_POSITION0 None Thread x4",
        "Input TEX3 Some(0) Thread x1",
        "Input TEX4 Some(1) Thread x4",
        "Input M0 Some(3) Thread x6",
        "Input SV_VERTEXID0 None Thread x1",
        "Output O0 Some(9) Thread x1",
    ];
    assert_eq!(signature(&compile(vertex, "")), expected);

    let points = "void main([[vk::builtin(\"PointSize\")]] out float s : PSIZE, out float o : O) { s = o = 1; }";
    assert_eq!(
        signature(&compile(points, "-T vs_6_0 -spirv")),
        ["Output SV_POINTSIZE0 None Thread x1", "Output O0 Some(0) Thread x1"]
    );

    let mesh = "struct V { float4 p : SV_Position; }; void put(out vertices V v[3]) { v[1].p.y = 1; }
        [numthreads(1, 1, 1)] [outputtopology(\"line\")] void main(out vertices V v[3], out indices uint2 i[5]) { SetMeshOutputCounts(2, 0); put(v); }";
    let module = compile(mesh, "");
    assert_eq!(signature(&module), ["Output SV_POSITION0 None Vertex x12", "Output SV_INDICES0 None Primitive x10"]);
    assert_eq!(marks_of(&module, Op::Store).len(), 1, "only what the shader writes is written");

    let pixel = "float third(float a) { return GetAttributeAtVertex(a, 2); } float main(nointerpolation float a : A) : SV_Target2 { return third(a); }";
    assert_eq!(signature(&compile(pixel, "")), ["Output SV_TARGET2 Some(2) Thread x1", "Input A0 Some(0) Vertex x3"]);
}

#[test]
fn entry_points_and_their_stages() {
    let source = "struct P { int a; }; groupshared P p;
        void launch() { DispatchMesh(1, 1, 1, p); }
        float4 helper() : SV_Target { return 0; }
        float4 pixel() : SV_Target { return helper(); }
        void vertex(out float4 p : SV_Position) { p = 0; }
        [numthreads(1, 1, 1)] void compute() {}
        [numthreads(1, 1, 1)] void task() { launch(); }
        [numthreads(1, 1, 1)] [outputtopology(\"line\")] void mesh() {}
        [shader(\"miss\")] void miss() {}";
    let found = entry_points(source, "a.hlsl", &options(""), &mut NoIncludes).unwrap();
    let found: Vec<_> = found.iter().map(|entry| (entry.name.as_str(), entry.stage)).collect();
    assert_eq!(
        found,
        [
            ("pixel", Stage::Pixel),
            ("vertex", Stage::Vertex),
            ("compute", Stage::Compute),
            ("task", Stage::Amplification),
            ("mesh", Stage::Mesh),
            ("miss", Stage::Miss)
        ]
    );
    assert_eq!(compile(source, "-T as_6_5").entry.stage, Stage::Amplification);
}

fn marks_of(module: &Module, op: Op) -> Vec<Marks> {
    let insts = module
        .functions
        .values()
        .flat_map(|function| function.all_insts().into_iter().map(move |inst| &function[inst]));
    insts.filter(|inst| inst.op == op).map(|inst| inst.marks).collect()
}

#[test]
fn marks() {
    for (body, args, op, mark) in [
        ("precise float y = x;", "", Op::Var, Marks::PRECISE),
        ("struct S { precise float a; } s; s.a = x;", "", Op::Copy, Marks::PRECISE),
        ("struct S { precise float a; } s = {x};", "", Op::Copy, Marks::PRECISE),
        ("x *= x;", "-Gis", Op::FMul, Marks::PRECISE),
        ("min16float y = x; y *= y;", "", Op::FMul, Marks::RELAXED),
        ("i += 1;", "", Op::IAdd, Marks::SIGNED),
        ("[branch] if (i) x = 1;", "", Op::If, Marks::BRANCH),
        ("[unroll(2)] while (i) i--;", "", Op::Loop, Marks::UNROLL),
        ("switch (i) { case 1: case 2: x = WaveActiveSum(x); }", "", Op::WaveReduce, Marks::LOOSE),
        ("int j = NonUniformResourceIndex(i); x = b[j + 1][0];", "", Op::Handle, Marks::NON_UNIFORM),
        (
            "Buffer<float> h = ResourceDescriptorHeap[NonUniformResourceIndex(i)];",
            "",
            Op::HeapHandle,
            Marks::NON_UNIFORM,
        ),
    ] {
        let shader = |body| {
            format!(
                "Buffer<float> b[4]; float main(float x : X, int i : I) : SV_Target {{ {body} return x + b[i][0]; }}"
            )
        };
        let is_marked = |module: Module| marks_of(&module, op).iter().any(|marks| marks.contains(mark));
        assert!(is_marked(compile(&shader(body), args)) && !is_marked(compile(&shader(""), "")), "{body}");
    }
}

#[test]
fn discard_ends_the_thread_only_for_older_vulkan() {
    let source = "float main(float x : X) : SV_Target { clip(x); return x; }";
    for (args, op) in [("", Op::Discard), ("-spirv", Op::Kill), ("-spirv -fspv-target-env=vulkan1.3", Op::Discard)] {
        assert_eq!(marks_of(&compile(source, args), op).len(), 1, "{args}");
    }
}

#[test]
fn vulkan_position_options() {
    let (vertex, pixel) =
        ("float4 main() : SV_Position { return 1; }", "float main(float4 p : SV_Position) : SV_Target { return p.w; }");
    for (source, option, op) in [(vertex, "-fvk-invert-y", Op::FNeg), (pixel, "-fvk-use-dx-position-w", Op::FDiv)] {
        let count = |args: &str| marks_of(&compile(source, args), op).len();
        assert_eq!([count("-spirv"), count(&format!("-spirv {option}"))], [0, 1], "{option}");
    }
}

#[test]
fn a_sampled_texture_is_two_resources_with_one_binding() {
    let source =
        "vk::SampledTexture2D<float> a, b[2]; float main() : SV_Target { return a.Sample(0.5) + b[1].Load(0); }";
    let expected = ["a s0 space0 0.0", "a t0 space0 0.0", "b t1 space0 0.1"];
    assert_eq!(bindings(&compile(source, "-spirv")), expected);
}

#[test]
fn an_array_of_structs_takes_its_registers_element_by_element() {
    let source =
        "struct S { Buffer<float> a, b; } s[4] : register(t10); float main() : SV_Target { return s[2].b[0]; }";
    assert_eq!(bindings(&compile(source, "")), ["s.2.b t15 space0 0.15"]);
    assert_eq!(bindings(&compile(source, "-spirv")), ["s[2].b t15 space0 0.15"]);
}

#[test]
fn registers_that_another_compiler_chose_are_followed_by_its_names() {
    let source = "struct Base { Buffer<float> a[2]; }; struct S : Base {};
        namespace N { Buffer<float> b; S s; } Buffer<float> b;
        float main() : SV_Target { return b[0] + N::b[0] + N::s.a[1][0]; }";
    let at = |index| Register { class: RegisterClass::T, index, space: 0 };
    let chosen_registers = vec![("b".into(), at(7)), ("b".into(), at(5)), ("N::s.Base.a.1".into(), at(3))];
    let options = Options { chosen_registers, ..options("") };
    let module = wavecheck_hlsl::compile(source, "a.hlsl", &options, &mut NoIncludes).unwrap();
    assert_eq!(bindings(&module), ["b t5 space0 0.5", "b t7 space0 0.7", "s.Base.a.1 t3 space0 0.3"]);
}

#[test]
fn a_raw_buffer_takes_a_float_as_unsigned_but_for_min_and_max() {
    for (method, op) in [("Add", Op::FToU), ("Xor", Op::FToU), ("Or64", Op::FToU), ("Min", Op::FToS)] {
        let source = format!("RWByteAddressBuffer B; void main(float a : A) {{ B.Interlocked{method}(0, a); }}");
        assert_eq!(marks_of(&compile(&source, "-T ps_6_6"), op).len(), 1, "{method}");
    }
}
