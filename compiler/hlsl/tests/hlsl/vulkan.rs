//! What HLSL has only for Vulkan.

use wavecheck_hlsl::{NoIncludes, heap_bindings};
use wavecheck_interp::engine::{Program, Settings};
use wavecheck_interp::inputs::{Buffer, Descriptor, Inputs, Launch};
use wavecheck_ir::{Binding, Shape};

use crate::interface::{bindings, layout, signature};
use crate::{compile, options};

#[test]
fn addresses_lead_to_memory() {
    let source = "struct Base { uint value; }; struct Node; typedef vk::BufferPointer<Node, 8> Link;
        struct Node : Base { Link next; };
        template <typename T> T read(vk::BufferPointer<T> pointer) { return pointer.Get(); }
        [numthreads(1, 1, 1)] void main() {
            Link head = Link(0x100000000);
            head.Get().next = Link((uint64_t)head + sizeof(Node));
            head.Get().next.Get().value = 7;
            InterlockedAdd(head.Get().next.Get().value, 2);
            vk::static_pointer_cast<Base>(head).Get().value = read(vk::reinterpret_pointer_cast<uint>(head.Get().next));
            using namespace vk;
            RawBufferStore<float2>(0x100000018, RawBufferLoad(0x100000000), 8);
        }";
    let module = compile(source, "-spirv");
    let mut inputs = Inputs {
        buffers: vec![Buffer { name: "memory".into(), bytes: vec![0; 32] }],
        descriptors: vec![Descriptor::Addressed { buffer: 0, address: 1 << 32 }],
        tables: Default::default(),
        heap: Vec::new(),
        spec_constants: Vec::new(),
        stage_inputs: Vec::new(),
        launch: Launch::Groups { count: [1; 3], payload: Vec::new() },
        rays: Default::default(),
    };
    inputs.tables[module.resources.keys().next().unwrap()] = vec![Some(0)];
    let run = Program::new(&module).unwrap().run(&inputs, &Settings::new(4));
    let words: Vec<u32> = run.memories[0].bytes().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    assert_eq!(words, [9, 0, 16, 1, 9, 0, 9f32.to_bits(), 9f32.to_bits()]);
}

#[test]
fn a_shader_record_is_packed_as_a_structured_buffer() {
    const MAIN: &str = r#"struct P { float x; }; [shader("miss")] void main(inout P p) { p.x = A[1]; }"#;
    for (record, define) in [
        ("[[vk::shader_record_ext]] cbuffer Record { float a[2]; };", "A=a"),
        ("struct R { float a[2]; }; [[vk::shader_record_ext]] ConstantBuffer<R> r;", "A=r.a"),
    ] {
        let source = format!("{record} {MAIN}");
        let args = format!("-spirv -D {define}");
        assert_eq!(layout(&source, &args).0, [0, 4]);
        assert_eq!(compile(&source, &args).resources.values().next().unwrap().binding, Binding::ShaderRecord);
        assert_eq!(layout(&source, &format!("-D {define}")).0, [0, 16], "Direct3D has no such attribute");
    }
}

#[test]
fn a_subpass_input_is_read_where_the_pixel_is() {
    let source = "[[vk::input_attachment_index(3)]] SubpassInputMS<int2> earlier;
        int2 main() : SV_Target { return earlier.SubpassLoad(1); }";
    let module = compile(source, "-spirv");
    let resource = module.resources.values().next().unwrap();
    assert_eq!(module.types.as_handle(resource.ty).unwrap().shape, Shape::SubpassMs);
    assert_eq!(resource.claims.verbatim, ["InputAttachmentIndex 3"]);
    assert!(signature(&module).contains(&"Input SV_POSITION0 None Thread x4".into()));
}

#[test]
fn sampled_cubes_are_a_texture_and_a_sampler() {
    let source = "vk::SampledTextureCUBEArray<float4> sky; float4 main() : SV_Target { return sky.SampleLevel(1, 0); }";
    let module = compile(source, "-spirv");
    let shapes: Vec<_> = module.resources.values().map(|it| module.types.as_handle(it.ty).unwrap().shape).collect();
    assert_eq!(shapes, [Shape::TextureCubeArray, Shape::Sampler]);
}

#[test]
fn a_system_value_has_a_location_where_it_is_no_built_in() {
    let source = r#"float4 main(float4 p : SV_Position, double3 d : D, [[vk::builtin("DrawIndex")]] int draw : DRAW,
        float f : F, out uint i : SV_InstanceID) : SV_Position { i = 0; return p; }"#;
    let expected = [
        "Output SV_POSITION0 None Thread x4",
        "Input SV_POSITION0 Some(0) Thread x4",
        "Input D0 Some(1) Thread x3",
        "Input SV_DRAWINDEX0 None Thread x1",
        "Input F0 Some(3) Thread x1",
        "Output SV_INSTANCEID0 Some(0) Thread x1",
    ];
    assert_eq!(signature(&compile(source, "-T vs_6_0 -spirv")), expected);
}

#[test]
fn heaps_are_bound_after_every_declared_resource() {
    let source = "Texture2D unused; void main() {
        AppendStructuredBuffer<uint> log = ResourceDescriptorHeap[1]; log.Append(1); }";
    let bound = |args: &str| {
        let heaps = heap_bindings(source, "heaps.hlsl", &options(args), &mut NoIncludes).unwrap();
        [heaps.resources, heaps.samplers, heaps.counters].map(|heap| heap.map(|heap| (heap.set, heap.binding)))
    };
    assert_eq!(bound("-T vs_6_6 -spirv"), [Some((0, 1)), None, Some((0, 2))]);
    assert_eq!(bound("-T vs_6_6 -spirv -fvk-bind-counter-heap 0 0"), [Some((0, 2)), None, Some((0, 0))]);
}

#[test]
fn blocks_and_structs_take_bindings_as_in_dxc() {
    let source = "cbuffer Empty { Buffer<float> a; } cbuffer Mixed { float x; Buffer<float> b; }
        struct S { Buffer<float> three[3]; Buffer<float> one; } s[1][2];
        float main() : SV_Target { return a[0] + b[0] + x + s[0][1].one[0]; }";
    let expected = ["Mixed b0 space0 0.2", "a t0 space0 0.0", "b t1 space0 0.1", "s[1].one t2 space0 0.10"];
    assert_eq!(bindings(&compile(source, "-spirv")), expected);
}

#[test]
fn globals_with_no_register_come_last() {
    let source = "float a; float b : register(c1); float main() : SV_Target { return a; }";
    assert_eq!(layout(source, "-spirv").0, [20, 16]);
}
