//! The wasm engine from the command line.

use super::*;

#[test]
fn it_runs_pipelines() {
    let wrong = SCAN_PIPELINE.replace("3, 6", "3, 7");
    let sandbox = Sandbox::new(&[("scan.hlsl", SCAN), ("scan.yaml", SCAN_PIPELINE), ("wrong.yaml", &wrong)]);
    assert_has(&sandbox.run(0, "run scan.yaml scan.hlsl --engine wasm").out, &["[ 0, 1, 3, 6 ]"]);
    assert_has(&sandbox.run(1, "run wrong.yaml scan.hlsl --engine wasm").err, &["Out[3] is 6, expected 7"]);
}

#[test]
fn it_agrees_with_the_interpreter() {
    let sandbox = Sandbox::new(&[("all.hlsl", vulkan::DESCRIPTORS)]);
    let outcome = sandbox.json(0, "check all.hlsl --against wasm");
    assert!(outcome["compared"].as_f64().unwrap() > 0.9, "{outcome}");
    let campaign = sandbox.json(0, "fuzz --against wasm --seeds 0..10 --out campaign");
    assert_eq!(campaign["programs"], 10, "{campaign}");
    assert_has(&sandbox.run(2, "check all.hlsl --against wasm=wasmtime").err, &["built in"]);
}
