use wavecheck_ir::{EntityRef, ResourceId};

use super::*;
use wavecheck_interp::inputs::Descriptor;

const PIPELINE: &str = "Shaders: [ { Stage: Compute, Entry: main } ]
Buffers:
  - { Name: Unbound, Format: Int32, Data: [ 0 ] }
  - { Name: Array, Format: Int32, ArraySize: 2, Counters: [ 5, 6 ], Data: [ [ 1 ], [ 2 ] ] }
  - { Name: Next, Format: Int32, Data: [ 3 ] }
  - { Name: Source, Format: Int32, Data: [ 4 ] }
DescriptorSets:
  - Resources:
    - { Name: Array, Kind: RWStructuredBuffer, HasCounter: true, DirectXBinding: { Register: 1, Space: 0 },
        VulkanBinding: { Binding: 7, CounterBinding: 8 } }
    - { Name: Next, Kind: RWStructuredBuffer, DirectXBinding: { Register: 3, Space: 0 }, VulkanBinding: { Binding: 1 } }
  - Resources:
    - { Name: Source, Kind: StructuredBuffer, DirectXBinding: { Register: 1, Space: 0 }, VulkanBinding: { Binding: 1 } }
";

fn pipeline(text: &str) -> Pipeline {
    Pipeline::parse(text, &mut |_| Err(String::new())).unwrap()
}

/// The first byte behind each descriptor of a resource declared as `name` and `binding`.
fn table(api: &str, name: &str, shape: &str, binding: &str) -> Result<Vec<Option<u8>>, PipelineError> {
    let ty = format!("handle<{shape}, read_write, i32>");
    let module = wavecheck_ir::parse(&format!(
        "wir 1\ntarget api={api}\nentry @main\nresource @{name}: {ty} {binding}
        func @main() {{\n%h: {ty} = handle @{name} i32 0\nreturn\n}}\n"
    ));
    let inputs = bind(&pipeline(PIPELINE), &module.unwrap())?;
    let first_byte = |descriptor: u32| match inputs.descriptors[descriptor as usize] {
        Descriptor::Buffer { buffer, .. } | Descriptor::Image { buffer, .. } => inputs.buffers[buffer].bytes[0],
        _ => unreachable!("the pipeline has only buffers and images"),
    };
    Ok(inputs.tables[ResourceId::new(0)].iter().map(|slot| slot.map(first_byte)).collect())
}

#[test]
fn resources_match_by_binding_then_by_name() {
    let cases: [(_, _, _, &[Option<u8>]); 8] = [
        ("direct3d", "Source", "register=(u, 3, 0) vulkan=(1, 1)", &[Some(3)]),
        ("vulkan", "Next", "register=(u, 3, 0) vulkan=(1, 1)", &[Some(4)]),
        ("direct3d", "X", "register=(t, 1, 0)", &[Some(4)]),
        ("direct3d", "X", "register=(u, 2, 0)", &[Some(2)]),
        ("direct3d", "X", "register=(u, 0, 0) count=unbounded", &[None, Some(1), Some(2), Some(3)]),
        ("direct3d", "Next", "register=(u, 9, 0)", &[Some(3)]),
        ("vulkan", "X", "vulkan=(0, 7) count=2", &[Some(1), Some(2)]),
        ("vulkan", "X", "vulkan=(0, 8) count=2", &[Some(5), Some(6)]),
    ];
    for (api, name, binding, expected) in cases {
        assert_eq!(table(api, name, "structured", binding).unwrap(), expected, "{api} {binding}");
    }
}

#[test]
fn mismatches_name_the_line() {
    let missing = table("direct3d", "X", "structured", "register=(u, 3, 1)").unwrap_err().to_string();
    assert_eq!(missing, "line 7: the shader uses `X` at register u3 of space 1, which the pipeline does not bind");
    let wrong = table("direct3d", "X", "texture2d", "register=(u, 3, 0)").unwrap_err().to_string();
    assert!(wrong.starts_with("line 11: `Next` is a RWStructuredBuffer"), "{wrong}");
}

#[test]
fn memories_go_back_to_their_buffers() {
    let mut pipeline = pipeline(PIPELINE);
    let memories: Vec<_> = (10..16).map(|byte| [byte, 0, 0, 0]).collect();
    write_back(&mut pipeline, |index| &memories[index]);
    let first_bytes: Vec<_> = pipeline.buffers.iter().flat_map(|buffer| &buffer.data).map(|block| block[0]).collect();
    assert_eq!((first_bytes, &pipeline.buffers[1].counters), (vec![0, 10, 11, 14, 15], &vec![12, 13]));
}

#[test]
fn vertex_attributes_are_converted_and_padded() {
    let pipeline = pipeline(
        "Shaders: [ { Stage: Vertex, Entry: main } ]
Buffers: [ { Name: V, Format: Float32, Data: [ 1, 2, 3, 4, 5, 6 ] } ]
Bindings:
  VertexBuffer: V
  VertexAttributes:
    - { Name: Position, Format: Float32, Channels: 2, Offset: 0 }
    - { Name: FOG1, Format: Float32, Channels: 1, Offset: 8 }",
    );
    let module = wavecheck_ir::parse(
        "wir 1\nentry @main stage=vertex
        global @p: input f32x4 semantic=(POSITION, 0)
        global @f: input f16 semantic=(FOG, 1)
        global @i: input i32 semantic=(SV_VERTEXID, 0)
        func @main() {\nreturn\n}\n",
    );
    let inputs = bind(&pipeline, &module.unwrap()).unwrap();
    let values: Vec<_> = inputs.stage_inputs.into_iter().map(|(_, values)| values).collect();
    let position = [1f32, 2.0, 0.0, 1.0, 4.0, 5.0, 0.0, 1.0].map(|value| u64::from(value.to_bits()));
    assert_eq!(values, [&position[..], &[0x4200, 0x4600], &[0, 1]]);
}
