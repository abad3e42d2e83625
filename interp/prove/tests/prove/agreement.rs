//! Holds the evaluator to the interpreter, on generated programs with concrete inputs. It needs no solver.

use wavecheck_interp::engine::{Cell, Ending, Model, Program, Run, Settings, Tags};
use wavecheck_ir::{Module, Stage};
use wavecheck_oracle::bind::bind;
use wavecheck_oracle::invent::invent;
use wavecheck_prove::{Evaluation, Subject, Task};
use wavecheck_smith::{Features, Profile, Unstructured, generate_ir, mutate_ir, seed_bytes};

use super::{Setting, compiled, seeds, task};

/// What the prover refuses, or knows only as unknown functions.
const PROFILE: Profile = Profile::OURS
    .without(Features::TEXTURES)
    .without(Features::MESH_STAGES)
    .without(Features::MEMORY_MODEL)
    .without(Features::ALIASED_RESOURCES);

#[derive(Debug, Default)]
struct Tally {
    programs: u64,
    scalars: u64,
    undefined: u64,
}

impl Tally {
    /// What the interpreter is sure of, the evaluator has to give, and what it leaves undefined likewise.
    fn compare(&mut self, theirs: Cell, ours: Option<u64>, what: impl Fn() -> String) {
        let tags = theirs.shadow.tags;
        if !tags.is_tainted() && !tags.contains(Tags::ANY_NAN) {
            assert_eq!(ours, Some(theirs.bits), "{}", what());
            self.scalars += 1;
        } else if tags.contains(Tags::UNDEFINED) && !tags.intersects(Tags::PARTLY | Tags::UNKNOWN) {
            // Once a read of a word has raced, the interpreter spoils every read of it, even by its only writer.
            assert!(
                ours.is_none() || tags.contains(Tags::RACED) && ours == Some(theirs.bits),
                "{} is {tags:?}",
                what()
            );
            self.undefined += u64::from(ours.is_none());
        }
    }

    fn add(&mut self, run: &Run, evaluation: &Evaluation, name: &str) {
        self.programs += 1;
        for (memory, bytes) in run.memories.iter().zip(&evaluation.buffers) {
            for (offset, unit) in (0..).step_by(memory.unit()).zip(bytes.chunks_exact(memory.unit())) {
                let ours = unit.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from((*byte)?)));
                let theirs = memory.peek(offset, memory.unit());
                if memory.place(offset).is_some() || ours != Some(theirs.bits) {
                    self.compare(theirs, ours, || format!("{name}: byte {offset} of {}", memory.name));
                }
            }
        }
        for (thread, (theirs, (is_discarded, ours))) in run.discarded.iter().zip(&evaluation.threads).enumerate() {
            self.compare(*theirs, Some((*is_discarded).into()), || format!("{name}: the discard of {thread}"));
            let cells = run.outputs.iter().flat_map(|output| {
                let count = output.cells.len() / run.discarded.len();
                &output.cells[thread * count..][..count]
            });
            for (at, (&theirs, &ours)) in cells.zip(ours).enumerate().filter(|_| !is_discarded) {
                self.compare(theirs, ours, || format!("{name}: output {at} of thread {thread}"));
            }
        }
    }

    fn check(&mut self, module: &Module, seed: u64, name: &str) {
        let wave_size = module.entry.wave_sizes.map_or([4, 4, 8, 32][seed as usize % 4], |sizes| sizes.min);
        let mut pipeline = invent(&[module], seed);
        pipeline.dispatch.groups = [1; 3];
        let threads = if module.entry.stage == Stage::Pixel {
            &mut pipeline.dispatch.pixel_count
        } else {
            &mut pipeline.dispatch.vertex_count
        };
        threads.iter_mut().for_each(|threads| *threads = wave_size);
        pipeline.dispatch.helper_lanes.retain(|&lane| lane < wave_size);
        let model = Model::of(module);
        let (Ok(program), Ok(inputs)) = (Program::with_model(module, model), bind(&pipeline, module)) else { return };
        let run = program.run(&inputs, &Settings { fuel: 1 << 20, ..Settings::new(wave_size) });
        let no_solver = super::Program("none".into());
        let task = Task { wave_size, unroll: 6, ..task(&pipeline, &no_solver, Setting::default()) };
        if run.ending != Ending::Finished || !run.unsure_threads.is_empty() {
            return;
        }
        let Ok(evaluation) = task.evaluate(Subject { module, model }) else { return };
        assert_eq!(evaluation.has_undefined_behaviour, run.undefined_behaviour().is_some(), "{name}: {:?}", run.events);
        if !evaluation.has_undefined_behaviour {
            self.add(&run, &evaluation, name);
        }
    }
}

#[test]
fn on_generated_hlsl() {
    let mut tally = Tally::default();
    for seed in seeds(0..40) {
        let program = wavecheck_smith::Program::from_seed(seed, &PROFILE);
        tally.check(&compiled(&program.source, &program.args), seed, &format!("HLSL {seed}"));
    }
    println!("{tally:?}");
    assert!(tally.programs * 2 > seeds(0..40).count() as u64 && tally.scalars > 1000, "{tally:?}");
}

/// Mutants have what generated programs are free of: undefined values, undefined behaviour and races.
#[test]
fn on_generated_ir_and_its_mutants() {
    let mut tally = Tally::default();
    for seed in seeds(0..30) {
        let module = generate_ir(&mut Unstructured::new(&seed_bytes(seed)), &PROFILE);
        tally.check(&module, seed, &format!("IR {seed}"));
        let mutant = mutate_ir(&mut Unstructured::new(&seed_bytes(!seed)), &module);
        tally.check(&mutant, seed, &format!("mutant {seed}"));
    }
    println!("{tally:?}");
    assert!(tally.programs > seeds(0..30).count() as u64 && tally.scalars > 1000, "{tally:?}");
}
