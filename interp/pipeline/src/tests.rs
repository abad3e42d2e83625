use super::format::Digits;
use super::*;

const EVERY_KEY: &str = "\u{feff}# A comment.
---
Shaders:
- Stage: Vertex   # at the key's own indentation
  Entry: 'it''s'
  SpecializationConstants: [ { ConstantID: 3, Type: Bool, Value: true } ]
- { Stage: Pixel, Entry: \"main\" }
Buffers:
  - Name: In
    Format: Float32
    Stride: 8
    Data: &numbers [ 1.5, -0x1.8p1,, # two commas
 nan(0x1), 1e-45,
]
  - { Name: Copy, Format: Float32, Data: *numbers }
  - Name: Array
    Format: Int16
    ArraySize: 2
    Counters: [ 1, 2 ]
    Data:
      - [ -32768, 010 ]
      - [ 0x7fff, 0b11 ]
  - { Name: Cube, Format: UNorm8, Channels: 2, FillSize: 12, FillValue: 7,
      OutputProps: { Width: 1, Height: 1, Depth: 1, Layers: 6 } }
  - { Name: Capture, Format: Hex16, DataFile: frame 1.bin }
Samplers:
  - { Name: Shadow, Kind: SamplerComparison, ComparisonOp: Less, MipFilter: Linear, MaxLOD: 2 }
RuntimeSettings:
  DirectX:
    RootParameters:
      - { Kind: Constant, Name: Copy }
      - { Kind: DescriptorTable }
      - { Kind: RootDescriptor, Resource: { Name: In, Kind: StructuredBuffer } }
DescriptorSets:
  - Resources:
    - { Name: Array, Kind: RWStructuredBuffer, HasCounter: true,
        DirectXBinding: { Register: 1, Space: 2 }, VulkanBinding: { Binding: 0, CounterBinding: 4, Set: 9 } }
    - { Name: Cube, Kind: TextureCube, HeapIndex: 5 }
PushConstants:
  - Stage: Pixel
    Values: [ { Format: Hex8, Offset: 2, Data: [ 9 ] } ]
Bindings:
  VertexBuffer: In
  VertexAttributes: [ { Name: POSITION, Format: Float32, Channels: 2, Offset: 0 } ]
  StageInputs: [ { Semantic: COLOR1, Buffer: Copy }, { Location: 2, Buffer: In } ]
  Topology: PointList
DispatchParameters: { VertexCount: 2 }
Results:
  - { Result: Same, Rule: BufferFloatULP, ULPT: 1, Actual: In, Expected: Copy, DenormMode: FTZ }
...
ignored: [";

fn parse(text: &str) -> Result<Pipeline, PipelineError> {
    Pipeline::parse(text, &mut |path| match path {
        "frame 1.bin" => Ok(vec![1, 2, 3, 4]),
        _ => Err("no such file".into()),
    })
}

#[test]
fn reads_every_key_and_prints_it_back() {
    let pipeline = parse(&EVERY_KEY.replace('\n', "\r\n")).unwrap();
    let numbers: Vec<_> = DataFormat::Float32.numbers(&pipeline.buffers[1].data[0]).collect();
    assert_eq!(numbers, [0x3fc0_0000, 0xc040_0000, 0x7f80_0001, 1]);
    assert_eq!(pipeline.buffers[2].data, [[0, 0x80, 8, 0], [0xff, 0x7f, 3, 0]]);
    assert_eq!(pipeline.buffers[4].data, [[1, 2, 3, 4]]);
    assert_eq!(pipeline.shaders[0].entry, "it's");
    assert_eq!(pipeline.push_constant_bytes(Stage::Pixel), [0, 0, 9]);
    assert_eq!(pipeline.check_results(), []);

    let without_lines = |pipeline: &Pipeline| {
        let text = format!("{pipeline:#?}");
        text.lines().filter(|line| !line.contains("line: ")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(without_lines(&parse(&pipeline.to_string()).unwrap()), without_lines(&pipeline));
    assert!(parse(&pipeline.offloader_text()).is_ok());
}

#[test]
fn mistakes_name_their_line() {
    for (from, to, line, message) in [
        ("Stride: 8", "Strid: 8", 11, "unknown key `Strid`"),
        ("Stride: 8", "Stride: 12", 9, "do not fill its stride of 12"),
        ("Stride: 8", "Format: Int32", 11, "given twice"),
        ("    Stride: 8", "     Stride: 8", 11, "not indented"),
        ("-32768", "32768", 21, "`32768` is not a valid Int16"),
        ("1e-45,\n]", "1e-45,\n", 15, "expected `,` or the `]` for line 12"),
        ("ArraySize: 2", "ArraySize: 3", 16, "data for 2"),
        ("FillSize: 12", "FillSize: 14", 23, "need 12"),
        ("FillSize: 12", "FillSize: 99999999999", 23, "limit of 1024 MiB"),
        ("frame 1.bin", "other.bin", 25, "cannot read `other.bin`: no such file"),
        (", HeapIndex: 5", "", 38, "has no binding"),
        ("Name: Cube, Kind", "Name: Tube, Kind", 38, "`Buffers` has no `Tube`"),
        ("Stage: Vertex", "Stage: Hull", 7, "do not form a pipeline"),
        ("Stage: Vertex", "Stage: Compute", 7, "do not form a pipeline"),
        ("Expected: Copy", "Expected: Array", 49, "one float format"),
        ("*numbers", &"[".repeat(100), 15, "limit of 64 levels"),
    ] {
        let error = parse(&EVERY_KEY.replacen(from, to, 1)).unwrap_err();
        assert!(error.line == line && error.message.contains(message), "{to}: {error}");
    }
}

#[test]
fn damaged_text_is_refused_with_a_line_or_read() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..2000 {
        let mut text: Vec<char> = EVERY_KEY.chars().collect();
        let at = random.usize(..text.len());
        match random.choice("-:[]{},&*'\"#\n é09\0$".chars().collect::<Vec<_>>()).unwrap() {
            '$' => text.truncate(at),
            other => text[at] = other,
        }
        if let Err(error) = parse(&String::from_iter(text)) {
            assert!(error.line > 0, "{error}");
            refused += 1;
        }
    }
    assert!(refused > 1000);
}

#[test]
fn prints_as_the_offloader_does() {
    let floats = [(0.1f32, "0.1"), (100000.0, "100000"), (1e6, "1e+06"), (-0.0, "-0"), (1.234567e-5, "1.23457e-05")];
    for (value, text) in floats.into_iter().chain([(f32::NEG_INFINITY, "-inf"), (999999.9, "1e+06")]) {
        assert_eq!(DataFormat::Float32.spell(value.to_bits().into(), Digits::Six), text);
    }
    let buffers = vec![Buffer::new("B", DataFormat::Hex8, vec![0xab; 10])];
    let text = Pipeline { buffers, ..Default::default() }.offloader_text();
    let expected = "    Data:            [ 0xAB, 0xAB, 0xAB, 0xAB, 0xAB, 0xAB, 0xAB, 0xAB,
                       0xAB, 0xAB ]\n";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn rules_accept_what_the_suite_accepts() {
    for (format, rule, got, wanted, holds) in [
        ("Float32", "BufferExact", "0", "-0", false),
        ("Float32", "BufferFloatULP, ULPT: 0", "0", "-0", true),
        ("Float32", "BufferFloatULP, ULPT: 0", "nan", "-nan", true),
        ("Float32", "BufferFloatULP, ULPT: 9", "nan", "inf", false),
        ("Float32", "BufferFloatULP, ULPT: 1", "0x1.000002p0", "1", true),
        ("Float32", "BufferFloatULP, ULPT: 1", "0x1.000004p0", "1", false),
        ("Float32", "BufferFloatULP, ULPT: 0", "0", "1e-40", true),
        ("Float32", "BufferFloatULP, ULPT: 0, DenormMode: Preserve", "0", "1e-40", false),
        ("Float32", "BufferFloatULP, ULPT: 0, ZeroTolerance: 0.01", "-0.001", "0.001", true),
        ("Float16", "BufferFloatULP, ULPT: 3", "0x8001", "0x0001", true),
        ("Float16", "BufferFloatULP, ULPT: 0", "0", "0x0001", false),
        ("Float64", "BufferFloatEpsilon, Epsilon: 0.5", "1.5", "1", false),
        ("Float64", "BufferFloatEpsilon, Epsilon: 0.5", "1.25", "1", true),
        ("Int32", "BufferExact", "1, 2", "1", false),
    ] {
        let pipeline = parse(&format!(
            "Shaders: [ {{ Stage: Compute, Entry: main }} ]
Buffers: [ {{ Name: A, Format: {format}, Data: [ {got} ] }}, {{ Name: B, Format: {format}, Data: [ {wanted} ] }} ]
Results: [ {{ Result: R, Actual: A, Expected: B, Rule: {rule} }} ]"
        ));
        assert_eq!(pipeline.unwrap().check_results().is_empty(), holds, "{rule}: {got} for {wanted}");
    }
}
