use super::*;
use crate::bind::debug_records;
use wavecheck_interp::engine::{Program, Settings};
use wavecheck_pipeline::DataFormat;

const VERTEX: &str = "entry @main stage=vertex
global @in: input f32x4 semantic=(POSITION, 0)
global @position: output f32x4 semantic=(SV_POSITION, 0)
global @shade: output f32 semantic=(SHADE, 0)
func @main() {
  %p: f32x4 = load @in
  store @position, %p
  %x: f32 = extract (0) %p
  store @shade, %x
  return
}";

/// Gives its input and that input's slope, and discards the right edge.
const PIXEL: &str = "entry @main stage=pixel
global @shade: input f32 semantic=(SHADE, 0)
global @colour: output f32x2 semantic=(SV_TARGET, 0)
func @main() {
  %s: f32 = load @shade
  %edge: bool = flt f32 0.5, %s
  if ^edge %edge {
    discard
    exit ^edge
  } {
    exit ^edge
  }
  %slope: f32 = ddx_fine %s
  %c: f32x2 = construct %s, %slope
  store @colour, %c
  return
}";

const AMPLIFICATION: &str = "entry @main stage=amplification
global @payload: shared f32
func @main() {
  store @payload, f32 0.25
  dispatch_mesh i32 2, i32 1, i32 1, @payload
  return
}";

/// Each group draws one point, a pixel further right, with the payload as its shade.
const MESH: &str = "entry @main stage=mesh topology=point
global @position: output [1 x f32x4] semantic=(SV_POSITION, 0) rate=vertex
global @shade: output [1 x f32] semantic=(SHADE, 0) rate=primitive
global @indices: output [1 x i32] semantic=(SV_INDICES, 0) rate=primitive
func @main() {
  set_mesh_output_counts i32 1, i32 1
  %payload: ptr<payload, f32> = get_mesh_payload
  %s: f32 = load %payload
  %group: i32x3 = group_id
  %g: i32 = extract (0) %group
  %f: f32 = utof %g
  %x: f32 = mad %f, f32 0.5, f32 -0.25
  %p: f32x4 = construct %x, f32 0.0, f32 0.5, f32 1.0
  %vertex: ptr<output, f32x4> = access @position, i32 0
  store %vertex, %p
  %primitive: ptr<output, f32> = access @shade, i32 0
  store %primitive, %s
  store @indices, [1 x i32] 0
  return
}";

fn draw(stages: &str, shaders: &[&str], bindings: &str) -> Result<Vec<f32>, PipelineError> {
    let stages: Vec<_> = stages.split(' ').map(|stage| format!("{{ Stage: {stage}, Entry: main }}")).collect();
    let text = format!(
        "Shaders: [ {} ]
Buffers:
  - {{ Name: Target, Format: Float32, Channels: 2, FillSize: 32, FillValue: 9, OutputProps: {{ Width: 4 }} }}
  - {{ Name: Vertices, Format: Float32, Data: [ -1, -3, 0.5,  3, 0, 0.5,  -1, 3, 0.5,   -1, -3, 0.75,  -1, 3, 0.75,  0, 0, 0.75 ] }}
Bindings: {{ RenderTarget: Target, {bindings} }}",
        stages.join(", ")
    );
    let mut pipeline = Pipeline::parse(&text, &mut |_| Err(String::new()))?;
    let modules: Vec<_> =
        shaders.iter().map(|text| wavecheck_ir::parse(&format!("wir 1\n{text}\n")).unwrap()).collect();
    execute::<PipelineError>(&mut pipeline, &Vec::from_iter(&modules), &mut |module, inputs| {
        wavecheck_ir::verify(module).unwrap();
        let run = Program::new(module).unwrap().run(inputs, &Settings::new(4));
        assert_eq!((&run.events[..], &debug_records(inputs, &run)[..]), (&[][..], &[][..]));
        Ok(run)
    })?;
    Ok(DataFormat::Float32.numbers(&pipeline.buffers[0].data[0]).map(|bits| f32::from_bits(bits as u32)).collect())
}

#[test]
fn triangles_are_interpolated_with_helper_lanes_and_discards() {
    let bindings =
        "VertexBuffer: Vertices, VertexAttributes: [ { Name: POSITION, Format: Float32, Channels: 3, Offset: 0 } ]";
    let image = draw("Vertex Pixel", &[PIXEL, VERTEX], bindings).unwrap();
    assert_eq!(image, [-0.75, 0.5, -0.25, 0.5, 0.25, 0.5, 0.0, 0.0]);
}

#[test]
fn amplification_launches_mesh_groups_with_its_payload() {
    let image = draw("Amplification Mesh Pixel", &[AMPLIFICATION, MESH, PIXEL], "").unwrap();
    assert_eq!(image, [0.0, 0.0, 0.25, 0.0, 0.25, 0.0, 0.0, 0.0]);
}

#[test]
fn the_shaders_must_be_those_of_the_pipeline() {
    let error = draw("Vertex Pixel", &[VERTEX], "").unwrap_err().to_string();
    assert_eq!(error, "line 1: the pipeline needs the stages [vertex, pixel], but was given [vertex]");
    let error = draw("Vertex Pixel", &[VERTEX, PIXEL], "").unwrap_err().to_string();
    assert_eq!(error, "line 5: a vertex shader needs a `VertexBuffer` or a `VertexCount`");
}
