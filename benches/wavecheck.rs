//! Benchmarks on generated shaders and on the corpus: `cargo bench`, or `cargo bench -- passes/fold` for a part.
//!
//! Throughput is in steps for the interpreter, in programs for whole checks, and otherwise in IR instructions.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Duration;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use wavecheck::{Case, Checker, Generator, Recipe, Setup, Shader};
use wavecheck_interp::engine::{Program, Settings};
use wavecheck_ir::Module;
use wavecheck_oracle::bind::bind;
use wavecheck_oracle::invent::invent;
use wavecheck_passes::Context;

const PROGRAMS: u64 = 100;
/// Cranelift is slow to compile.
const WASM_PROGRAMS: usize = 10;

fn checker() -> Checker {
    Checker::new(&Setup::default(), &[]).unwrap()
}

fn generated() -> Vec<Case> {
    let (recipe, mut checker) = (Recipe { generator: Generator::Hlsl, ..Recipe::default() }, checker());
    (0..PROGRAMS).map(|seed| checker.generate(&recipe, seed).unwrap()).collect()
}

fn modules() -> Vec<Module> {
    generated().iter().map(|case| case.shader.load().unwrap()).collect()
}

fn optimised() -> Vec<Module> {
    let mut modules = modules();
    modules.iter_mut().for_each(optimise);
    modules
}

fn optimise(module: &mut Module) {
    wavecheck_passes::run(&wavecheck_passes::pipeline(3), module, &Context::default()).unwrap();
}

fn instructions(modules: &[Module]) -> Throughput {
    Throughput::Elements(modules.iter().map(Module::inst_count).sum::<usize>() as u64)
}

/// The corpus files with this extension.
fn corpus_files(extension: &str) -> impl Iterator<Item = PathBuf> {
    let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus")).sort_by_file_name();
    let paths = files.into_iter().flatten().map(walkdir::DirEntry::into_path);
    paths.filter(move |path| path.extension().is_some_and(|found| found == extension))
}

fn corpus(extension: &str) -> Vec<Shader> {
    corpus_files(extension).map(|path| Shader::read(path).unwrap()).filter(|shader| shader.load().is_ok()).collect()
}

/// DXC's output, which the corpus holds as the last part of a file.
fn recorded_dxil() -> Vec<Shader> {
    let part = |text: String| Some(Shader::from_text("a.ll", text.split_once("//--- after.ll\n")?.1, Vec::new()));
    let parts = corpus_files("hlsl").filter_map(|path| part(std::fs::read_to_string(path).unwrap()));
    parts.filter(|shader| shader.load().is_ok()).collect()
}

/// Each language to verified IR, and back out.
fn reading_and_writing(criterion: &mut Criterion) {
    let (modules, options) = (optimised(), wavecheck_spirv::Options::default());
    let spirv = |module| {
        let words = wavecheck_spirv::emit(module, &options).ok()?;
        Shader::from_bytes("a.spv", words.into_iter().flat_map(u32::to_le_bytes).collect()).ok()
    };
    let languages: [(&str, Vec<Shader>); 4] = [
        ("hlsl", generated().into_iter().map(|case| case.shader).collect()),
        ("ir", modules.iter().map(|module| Shader::from_text("a.wir", module.to_string(), Vec::new())).collect()),
        ("spirv", modules.iter().filter_map(spirv).collect()),
        ("dxil", recorded_dxil()),
    ];
    let mut group = criterion.benchmark_group("read");
    for (language, shaders) in &languages {
        assert!(!shaders.is_empty(), "there is no {language} to read");
        let read = || shaders.iter().map(|shader| shader.load().unwrap()).collect::<Vec<_>>();
        group.throughput(instructions(&read())).bench_function(*language, |bencher| bencher.iter(read));
    }
    group.finish();
    let mut group = criterion.benchmark_group("write");
    group.throughput(instructions(&modules));
    group.bench_function("ir", |bencher| bencher.iter(|| modules.iter().map(Module::to_string).collect::<Vec<_>>()));
    group.bench_function("spirv", |bencher| bencher.iter(|| modules.iter().filter_map(spirv).count()));
}

/// Each pass on the modules as the pipeline first hands them to it, or else as it leaves them.
fn passes(criterion: &mut Criterion) {
    let (mut current, mut inputs, context) = (modules(), BTreeMap::new(), Context::default());
    let mut group = criterion.benchmark_group("passes");
    group.throughput(instructions(&current)).bench_function("-O3", |bencher| {
        bencher.iter_batched_ref(
            || current.clone(),
            |modules| modules.iter_mut().for_each(optimise),
            BatchSize::LargeInput,
        );
    });
    for pass in wavecheck_passes::pipeline(3) {
        inputs.entry(pass.name()).or_insert_with(|| current.clone());
        current.iter_mut().for_each(|module| _ = pass.run(module, &context));
    }
    for pass in wavecheck_passes::all() {
        let input = inputs.get(pass.name()).unwrap_or(&current);
        let run =
            |modules: &mut Vec<Module>| modules.iter_mut().for_each(|module| _ = black_box(pass.run(module, &context)));
        group.throughput(instructions(input));
        group.bench_function(pass.name(), |bencher| {
            bencher.iter_batched_ref(|| input.clone(), run, BatchSize::LargeInput)
        });
    }
}

fn interpreter(criterion: &mut Criterion) {
    let modules = optimised();
    let prepare = || modules.iter().map(|module| Program::new(module).unwrap()).collect::<Vec<_>>();
    let mut group = criterion.benchmark_group("interpreter");
    group.throughput(instructions(&modules)).bench_function("prepare", |bencher| bencher.iter(prepare));
    let inputs: Vec<_> = modules.iter().map(|module| bind(&invent(&[module], 0), module).unwrap()).collect();
    let programs = prepare();
    for wave_size in [4, 32, 128] {
        let run = || {
            programs
                .iter()
                .zip(&inputs)
                .map(|(program, inputs)| program.run(inputs, &Settings::new(wave_size)).fuel_used)
                .sum()
        };
        group
            .throughput(Throughput::Elements(run()))
            .bench_function(format!("wave-{wave_size}"), |bencher| bencher.iter(run));
    }
}

/// From IR to results, compilation included, since that is most of a small run.
fn wasm(criterion: &mut Criterion) {
    use wavecheck_interp::wasm::{Program, Settings, Tier};
    let modules = &optimised()[..WASM_PROGRAMS];
    let inputs: Vec<_> = modules.iter().map(|module| bind(&invent(&[module], 0), module).unwrap()).collect();
    let mut group = criterion.benchmark_group("wasm");
    group.throughput(instructions(modules));
    for (name, tier) in [("baseline", Tier::Baseline), ("optimised", Tier::Optimised)] {
        let settings = Settings { tier: Some(tier), ..Settings::new(32) };
        let run = |(module, inputs)| Program::new(module).unwrap().run(inputs, &settings).ending;
        group.bench_function(name, |bencher| bencher.iter(|| modules.iter().zip(&inputs).map(run).collect::<Vec<_>>()));
    }
}

/// Whole checks, with every pass judged.
fn checks(criterion: &mut Criterion) {
    let (mut checker, mut group) = (checker(), criterion.benchmark_group("check"));
    let cases: Vec<Case> = corpus("hlsl").into_iter().map(Case::new).collect();
    group.throughput(Throughput::Elements(cases.len() as u64));
    group.bench_function("corpus", |bencher| {
        bencher.iter(|| cases.iter().filter_map(|case| checker.check(case).ok()).count())
    });
    group.throughput(Throughput::Elements(PROGRAMS));
    for (name, generator) in [("fuzz-hlsl", Generator::Hlsl), ("fuzz-ir", Generator::Ir)] {
        let recipe = Recipe { generator, ..Recipe::default() };
        group.bench_function(name, |bencher| {
            bencher.iter(|| (0..PROGRAMS).filter_map(|seed| checker.check_seed(&recipe, seed).ok()).count())
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = reading_and_writing, passes, interpreter, wasm, checks
}
criterion_main!(benches);
