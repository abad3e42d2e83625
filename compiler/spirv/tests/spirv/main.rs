//! Tests of SPIR-V import and emission. Both are judged by running the result on the interpreter.

mod emit;
mod errors;
mod import;
mod spellings;
mod stages;

use wavecheck_interp::engine::{Ending, Program, Run, Settings};
use wavecheck_ir::Module;
use wavecheck_oracle::bind::bind;
use wavecheck_pipeline::Pipeline;

/// One buffer of 16 zeros at binding 0, and one that counts from 1 at binding 1.
const PIPELINE: &str = "
Shaders: [{Stage: Compute, Entry: main, SpecializationConstants: [{ConstantID: 7, Type: UInt32, Value: 40}]}]
Buffers:
  - {Name: Out, Format: UInt32, Stride: 4, FillSize: 64}
  - {Name: In, Format: UInt32, Stride: 4, Data: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
DescriptorSets:
  - Resources:
    - {Name: Out, Kind: RWStructuredBuffer, DirectXBinding: {Register: 0, Space: 0}, VulkanBinding: {Binding: 0}}
    - {Name: In, Kind: RWStructuredBuffer, DirectXBinding: {Register: 1, Space: 0}, VulkanBinding: {Binding: 1}}
";

fn run(module: &Module, pipeline: &Pipeline) -> Run {
    let run = Program::new(module).unwrap().run(&bind(pipeline, module).unwrap(), &Settings::new(8));
    assert_eq!(run.ending, Ending::Finished);
    run
}

/// What a module leaves in the first buffer of [`PIPELINE`], less the zeros at its end.
fn output(module: &Module) -> Vec<u32> {
    let run = run(module, &Pipeline::parse(PIPELINE, &mut |name| Err(name.into())).unwrap());
    let mut words: Vec<u32> = run.memories[0].bytes().as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    while words.pop_if(|last| *last == 0).is_some() {}
    words
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// A compute shader of eight threads. `%id` is the thread's index, `%to` points at its element of the output, and the
/// integers and floats from 0 to 9 are `%u0` and `%f0` and so on. `|` ends a line.
fn assembly(decorations: &str, declarations: &str, body: &str) -> String {
    let numbers = (0..10).map(|n| format!("%u{n} = OpConstant %uint {n} | %f{n} = OpConstant %float {n} | "));
    let numbers: String = numbers.collect();
    let text = format!(
        r#"OpCapability Shader | %glsl = OpExtInstImport "GLSL.std.450" | OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %index %Out | OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex | OpDecorate %words ArrayStride 4 | OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0 | OpDecorate %Out DescriptorSet 0 | OpDecorate %Out Binding 0 | {decorations}
        %void = OpTypeVoid | %action = OpTypeFunction %void | %bool = OpTypeBool | %true = OpConstantTrue %bool
        %uint = OpTypeInt 32 0 | %int = OpTypeInt 32 1 | %float = OpTypeFloat 32 | %uint4 = OpTypeVector %uint 4
        %float2 = OpTypeVector %float 2 | %matrix = OpTypeMatrix %float2 2 | {numbers}
        %words = OpTypeRuntimeArray %uint | %block = OpTypeStruct %words | %word_at = OpTypePointer StorageBuffer %uint
        %block_at = OpTypePointer StorageBuffer %block | %Out = OpVariable %block_at StorageBuffer
        %input_at = OpTypePointer Input %uint | %index = OpVariable %input_at Input | {declarations}
        %main = OpFunction %void None %action | %entry = OpLabel | %id = OpLoad %uint %index
        %to = OpAccessChain %word_at %Out %u0 %id | {body} | OpReturn | OpFunctionEnd"#
    );
    text.replace(" | ", "\n")
}
