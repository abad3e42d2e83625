//! Each shader marks the paths that it takes in `Out`, and is run on what is invented for it.

use wavecheck_ir::Module;

use wavecheck_pipeline::DataFormat;

use super::*;
use crate::bind::bind;
use wavecheck_interp::engine::{Ending, Program, Run, Settings};

const PRELUDE: &str = "resource @Out: handle<structured, read_write, i32, stride 4> register=(u, 0, 0)
resource @Constants: handle<constant, read, stride 32> register=(b, 0, 0)
resource @Raw: handle<raw, read> register=(t, 0, 0)
global @table: private [3 x i32] = (7, 8, 9)
global @number: input i32 semantic=(NUMBER, 0) interpolation=flat
global @real: input f32 semantic=(REAL, 0)
global @colour: output f32 semantic=(SV_TARGET, 0)
func @mark(%at: i32) {
  %out: handle<structured, read_write, i32, stride 4> = handle @Out i32 0
  %word: ptr<buffer, i32> = buffer_ptr %out, %at, i32 0
  store %word, i32 24680
  return
}
func @word(%offset: i32): (i32) {
  %raw: handle<raw, read> = handle @Raw i32 0
  %at: ptr<buffer, i32> = buffer_ptr %raw, i32 0, %offset
  %value: i32 = load %at
  return %value
}";

/// A pixel shader. `%row` is the second row of a constant buffer of no declared type, as in DXIL.
fn shader(body: &str) -> Module {
    let text = format!(
        "wir 1\nentry @main stage=pixel\n{PRELUDE}\nfunc @main() {{
        %constants: handle<constant, read, stride 32> = handle @Constants i32 0
        %rows: ptr<buffer, i32x4> = buffer_ptr %constants, i32 0, i32 16
        %row: i32x4 = load %rows
        %n: i32 = load @number
        %x: f32 = load @real
        store @colour, %x
        {}\nreturn\n}}\n",
        body.replace("; ", "\n")
    );
    let module = wavecheck_ir::parse(&text).unwrap();
    wavecheck_ir::verify(&module).unwrap();
    module
}

fn run(module: &Module, pipeline: &Pipeline) -> Run {
    Program::new(module).unwrap().run(&bind(pipeline, module).unwrap(), &Settings::new(8))
}

fn marks(pipeline: &Pipeline, run: &Run) -> Vec<usize> {
    let words = pipeline.buffer_index("Out").map(|out| DataFormat::UInt32.numbers(run.memories[out].bytes()));
    words.into_iter().flatten().enumerate().filter(|&(_, word)| word == 24680).map(|(at, _)| at).collect()
}

/// The seeds whose styles stay within what is known to be defined.
fn careful_seeds() -> impl Iterator<Item = u64> {
    (0..4 * STYLE_COUNT).filter(|seed| ![2, 5, 6].contains(&(seed % STYLE_COUNT)))
}

#[test]
fn careful_styles_keep_shaders_defined() {
    for body in [
        "%d: i32 = extract (2) %row; %q: i32 = udiv %n, %d",
        "%i: i32 = isub %n, i32 100; %p: ptr<private, i32> = access @table, %i; %v: i32 = load %p",
        "%y: f32 = fmul %x, f32 8.0; %i: i32 = ftou %y; %p: ptr<private, i32> = access @table, %i; %v: i32 = load %p",
        "%v: i32 = call @word %n; %q: i32 = srem i32 5, %v",
        "%limit: i32 = extract (0) %row
         loop ^l i32 0 as (%i: i32) {; %done: bool = sle %limit, %i; if ^d %done {; exit ^l; } {; exit ^d; }
           %p: ptr<private, i32> = access @table, %i; %v: i32 = load %p; %j: i32 = iadd %i, i32 1; repeat ^l %j; }",
        "%c: bool = flt %x, f32 0.5; %d: f32 = if ^c %c {; %e: f32 = ddx_fine %x; exit ^c %e; } {; exit ^c %x; }; store @colour, %d",
        " %out: handle<structured, read_write, i32, stride 4> = handle @Out i32 0
         %to: ptr<buffer, i32> = buffer_ptr %out, %n, i32 0; %old: i32 = load %to; %new: i32 = iadd %old, i32 1; store %to, %new",
    ] {
        let module = shader(body);
        let inventor = Inventor::new(&[&module]);
        for seed in careful_seeds() {
            let run = run(&module, &inventor.draft(seed, Scale::Usual).pipeline);
            assert_eq!((&run.ending, &run.events[..]), (&Ending::Finished, &[][..]), "{body}\n{}", inventor.draft(seed, Scale::Usual).pipeline);
        }
    }
}

#[test]
fn the_styles_reach_both_sides_of_unlikely_branches() {
    for condition in [
        "%c: bool = ieq %n, i32 123456",
        "%k: i32 = extract (1) %row; %m: i32 = imul %k, i32 3; %c: bool = ieq %m, i32 -999",
        "%y: f32 = fadd %x, f32 10.0; %c: bool = flt f32 5000.0, %y",
        "%k: i32 = extract (3) %row; %f: f32 = bitcast %k; %c: bool = flt f32 0.25, %f",
        "%b: i32 = and %n, i32 1048576; %c: bool = ine %b, i32 0",
        "%v: i32 = call @word i32 36; %c: bool = ieq %v, i32 77777",
    ] {
        let module = shader(&format!(
            "{condition}; if ^c %c {{; call @mark i32 0; exit ^c; }} {{; call @mark i32 1; exit ^c; }}"
        ));
        let inventor = Inventor::new(&[&module]);
        let pipelines = (0..STYLE_COUNT).map(|seed| inventor.draft(seed, Scale::Usual).pipeline);
        let reached: Vec<_> = pipelines.flat_map(|pipeline| marks(&pipeline, &run(&module, &pipeline))).collect();
        assert!(reached.contains(&0) && reached.contains(&1), "{condition}: {reached:?}");
    }
}

#[test]
fn buffers_grow_to_the_indices_used() {
    let module = shader("call @mark i32 1000");
    let pipeline = invent(&[&module], 0);
    assert_eq!(marks(&pipeline, &run(&module, &pipeline)), [1000]);
}

#[test]
fn a_short_array_of_resources_is_bound_whole() {
    let text = "wir 1
        entry @main stage=compute threads=(1, 1, 1)
        resource @Bank: handle<structured, read_write, i32, stride 4> count=9 register=(u, 0, 0)
        func @main() {
          %large: i32 = reverse_bits i32 4
          %last: i32 = umin %large, i32 8
          %out: handle<structured, read_write, i32, stride 4> = handle @Bank %last
          %word: ptr<buffer, i32> = buffer_ptr %out, i32 0, i32 0
          store %word, i32 1
          return
        }";
    let module = wavecheck_ir::parse(text).unwrap();
    assert_eq!(bind(&invent(&[&module], 0), &module).unwrap().buffers.len(), 9);
}

#[test]
fn two_forms_of_a_shader_get_the_same_bytes_and_the_text_reads_back() {
    let typed = shader("%v: i32 = call @word %n; call @mark %v");
    let mut stripped = typed.clone();
    stripped.resources.values_mut().for_each(|resource| resource.name.clear());
    stripped.globals.values_mut().for_each(|global| global.name.clear());
    for seed in 0..STYLE_COUNT {
        let pipeline = invent(&[&typed, &stripped], seed);
        assert_eq!(pipeline.sets[0].len(), 3);
        let reread = Pipeline::parse(&pipeline.to_string(), &mut |_| Err(String::new())).unwrap();
        assert_eq!(format!("{:?}", bind(&reread, &stripped)), format!("{:?}", bind(&pipeline, &typed)));
    }
}
