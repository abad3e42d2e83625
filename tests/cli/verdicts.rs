//! What "equivalent" needs, and what an inconclusive verdict says.

use crate::{Sandbox, assert_has, own};

/// No square is 2 in 32 bits, so the store behind that test is never compared.
const HIDDEN: &str = "StructuredBuffer<uint> In; RWStructuredBuffer<uint> Out, Rare;
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
  uint x = Out[i] = In[i] + i;
  if (x * x == 2)
    Rare[i] = x;
}";

const SLOW: &str = "RWStructuredBuffer<uint> Out;
[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {
  uint x = i;
  for (uint k = 0; k < 0x7fffffff; ++k) x = x * 3 + k;
  Out[i] = x;
}";

const SLOW_PIPELINE: &str = "Shaders: [ { Stage: Compute, Entry: main } ]
Buffers: [ { Name: Out, Format: UInt32, Stride: 4, FillSize: 256 } ]
DescriptorSets: [ { Resources: [ { Name: Out, Kind: RWStructuredBuffer, DirectXBinding: { Register: 0, Space: 0 } } ] } ]";

#[test]
fn an_output_that_was_never_compared_is_named_with_its_line() {
    let sandbox = Sandbox::new(&[("a.hlsl", HIDDEN)]);
    let said = sandbox.run(3, "check a.hlsl --html page.html").out;
    assert_has(&said, &["not compared: Rare at a.hlsl:5", "never ran: a.hlsl:5", "try: --inputs"]);
    let json = sandbox.json(3, "diff a.hlsl a.hlsl");
    assert_eq!((&json["uncompared"][0]["output"], &json["uncompared"][0]["line"]), (&"Rare".into(), &5.into()));
    assert_eq!(json["unreached"][0]["first"], 5);
}

#[test]
fn with_both_bars_at_zero_anything_compared_is_enough() {
    let sandbox = Sandbox::new(&[("a.hlsl", HIDDEN)]);
    sandbox.run(3, "check a.hlsl --min-coverage 0");
    sandbox.run(3, "check a.hlsl --min-compared 0 --min-coverage 1");
    sandbox.run(0, "check a.hlsl --min-compared 0 --min-coverage 0");
}

#[test]
fn a_check_that_runs_out_of_time_says_how_far_it_got() {
    let sandbox = Sandbox::new(&[("a.hlsl", SLOW), ("p.yaml", SLOW_PIPELINE)]);
    let said = sandbox.run(3, "diff a.hlsl a.hlsl --pipeline p.yaml --timeout 100ms").out;
    assert_has(&said, &["ran out of time at a.hlsl", "try: --timeout"]);
    assert_has(&sandbox.run(3, "diff a.hlsl a.hlsl --timeout 1ns").out, &["after the search had tried 1 input"]);
}

#[test]
fn the_first_command_of_the_readme_prints_what_it_shows() {
    let readme = std::fs::read_to_string(own("README.md")).unwrap();
    let (_, example) = readme.split_once("cargo run --profile quick --no-default-features -- ").unwrap();
    let mut paragraphs = example.split("\n\n");
    let (command, shown) = (paragraphs.next().unwrap(), paragraphs.next().unwrap());
    let sandbox = Sandbox::new(&[]);
    for file in ["examples/fmod.hlsl", "examples/fmod.spvasm"] {
        sandbox.write(file, std::fs::read(own(file)).unwrap());
    }
    assert_has(&sandbox.run(1, command).out, &shown.lines().map(str::trim).collect::<Vec<_>>());
}
