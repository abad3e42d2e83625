//! Runs the shaders in `tests/shaders`, which state what the language computes. The first line of each gives its options.

use std::fs;
use std::path::Path;

use wavecheck_interp::engine::{Ending, Program, Settings};
use wavecheck_interp::inputs::{Buffer, Descriptor, Inputs, Launch};
use wavecheck_ir::{Binding, Module};

use crate::{Files, options};

/// How many checks ran, and the line of the last that failed, or 0.
fn run(module: &Module) -> [u32; 2] {
    let mut inputs = Inputs {
        rays: Default::default(),
        buffers: ["results", "scratch"].map(|name| Buffer { name: name.into(), bytes: vec![0; 256] }).into(),
        descriptors: (0..2).map(|buffer| Descriptor::Buffer { buffer, counter: None }).collect(),
        tables: Default::default(),
        heap: Vec::new(),
        spec_constants: Vec::new(),
        stage_inputs: Vec::new(),
        launch: Launch::Groups { count: [1; 3], payload: Vec::new() },
    };
    for (id, resource) in module.resources.iter() {
        let Binding::Descriptor { register: Some(register), .. } = resource.binding else { panic!("{resource:?}") };
        inputs.tables[id] = vec![Some(register.index)];
    }
    let run = Program::new(module).unwrap().run(&inputs, &Settings::new(4));
    assert_eq!((&run.ending, &run.events[..]), (&Ending::Finished, &[][..]));
    let words = run.memories[0].bytes().as_chunks().0;
    [0, 1].map(|at| u32::from_le_bytes(words[at]))
}

fn run_source(source: &str, args: &str) -> [u32; 2] {
    let mut header = Files(&[("check.hlsli", include_str!("../shaders/check.hlsli"))]);
    let module = wavecheck_hlsl::compile(source, "test.hlsl", &options(args), &mut header)
        .unwrap_or_else(|error| panic!("{error}"));
    wavecheck_ir::verify(&module).unwrap();
    run(&module)
}

#[test]
fn every_check_holds() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders")).unwrap();
    let paths: Vec<_> =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "hlsl").collect();
    assert!(!paths.is_empty());
    for path in paths {
        let source = fs::read_to_string(&path).unwrap();
        let checks = source.matches("CHECK(").count() + source.matches("NEAR(").count();
        let args = source.lines().next().unwrap().trim_start_matches('/');
        assert_eq!(run_source(&source, args), [checks as u32, 0], "checks run and failing line in {}", path.display());
    }
}

#[test]
fn a_false_check_is_noticed() {
    assert_eq!(run_source("#include \"check.hlsli\"\nMAIN { CHECK(true);\nCHECK(1 > 2); }", ""), [2, 3]);
}

#[test]
fn spirv_has_rules_of_its_own() {
    let source = "#include \"check.hlsli\"
        static int order = 0;
        int step(int digit) { order = order * 10 + digit; return digit; }
        void two(int a, int b) {}
        MAIN {
            two(step(1), step(2));
            CHECK(order == (SPIRV ? 12 : 21));
            float nan = asfloat(HIDE(uint, 0x7FC00000)), exponent;
            CHECK((nan != nan) != SPIRV);
            CHECK(frexp(HIDE(float, -3), exponent) == (SPIRV ? -0.75 : 0.75));
        }";
    assert_eq!(run_source(source, "-spirv -D SPIRV=true"), [3, 0]);
    assert_eq!(run_source(source, "-D SPIRV=false"), [3, 0]);
}
