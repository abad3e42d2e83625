//! What is emitted passes an independent validator, with no more than the features that it is meant to need.

use wasmparser::{Validator, WasmFeatures};
use wavecheck_ir::{Module, parse};
use wavecheck_smith::{Features, Profile, Unstructured, generate_ir, seed_bytes};
use wavecheck_wasm::compile;

/// Gives the size in bytes.
fn validate(module: &Module, flush: bool) -> usize {
    let bytes = compile(module, flush).unwrap().bytes;
    let features = WasmFeatures::WASM1 | WasmFeatures::SIMD | WasmFeatures::SATURATING_FLOAT_TO_INT;
    if let Err(error) = Validator::new_with_features(features).validate_all(&bytes) {
        panic!("{error}\n{module}");
    }
    bytes.len()
}

#[test]
fn generated_modules_give_valid_webassembly() {
    let profile = Profile::OURS.without(Features::FLOAT_ATOMICS);
    for seed in 0..300 {
        validate(&generate_ir(&mut Unstructured::new(&seed_bytes(seed)), &profile), seed % 2 == 0);
    }
}

/// One function could not hold a local for each of its values.
#[test]
fn a_long_shader_is_valid_and_grows_in_proportion() {
    let size = |steps: usize| {
        let step = |n| format!("%v{}: i32 = imul %v{n}, %v0\n", n + 1);
        let body: String = (0..steps).map(step).collect();
        let head = "wir 1\nentry @main\nglobal @total: shared i32\nfunc @main() {\n%v0: i32 = group_index\n";
        validate(&parse(&format!("{head}{body}store @total, %v{steps}\nreturn\n}}\n")).unwrap(), true)
    };
    assert!((9..=11).contains(&(size(60_000) / size(6000))));
}

#[test]
fn a_stage_that_does_not_run_is_refused_by_name() {
    let module = parse("wir 1\nentry @main stage=hull\nfunc @main() {\nreturn\n}\n").unwrap();
    assert_eq!(compile(&module, true).unwrap_err().to_string(), "the wasm engine does not run hull shaders");
}
