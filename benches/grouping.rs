//! How well findings are grouped, on the planted faults two at a time: `cargo bench --bench grouping [-- SEEDS]`.
//!
//! Each fault gives its corpus shader's finding and those of its first few generated programs, each as found and
//! reduced. A pair of faults is merged if any finding of one, given to `--known`, would hide any of the other.

use std::path::Path;
use std::process::Command;

use wavecheck::passes::Fault;
use wavecheck::{Budget, Cause, Checker, Recipe, Saved, Setup, reduce};

const HITS: usize = 8;
const USUAL_SEEDS: u64 = 3000;

#[derive(Default)]
struct Causes {
    as_found: Vec<Cause>,
    reduced: Vec<Cause>,
}

impl Causes {
    fn of(fault: Fault, seeds: u64) -> Self {
        let mut causes = Self { as_found: vec![of_corpus(fault, &[])], reduced: vec![of_corpus(fault, &["--reduce"])] };
        let mut checker = Checker::new(&Setup { fault: Some(fault.name().into()), ..Setup::default() }, &[]).unwrap();
        for seed in 0..seeds {
            let outcome = checker.check_seed(&Recipe::default(), seed).ok();
            if let Some(hit) = outcome.and_then(|outcome| Saved::of(&outcome, &checker)) {
                causes.as_found.push(hit.cause());
                causes.reduced.push(reduce(&hit, &mut checker, &Budget::default()).unwrap_or(hit).cause());
            }
            if causes.reduced.len() > HITS {
                break;
            }
        }
        causes
    }

    fn all(&self) -> impl Iterator<Item = &Cause> {
        self.as_found.iter().chain(&self.reduced)
    }

    /// How many entries a campaign would make of the reduced ones.
    fn entries(&self) -> usize {
        let mut entries: Vec<&Cause> = Vec::new();
        for cause in &self.reduced {
            if !entries.iter().any(|entry| entry.explains(cause)) {
                entries.push(cause);
            }
        }
        entries.len()
    }
}

/// The cause that the saved finding of the fault's corpus shader has.
fn of_corpus(fault: Fault, options: &[&str]) -> Cause {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/faults");
    let mut shaders = corpus.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let shader = shaders.find(|path| path.file_stem().is_some_and(|stem| stem == fault.name())).unwrap();
    let out = tempfile::tempdir().unwrap();
    let mut check = Command::new(env!("CARGO_BIN_EXE_wavecheck"));
    check.arg("check").arg(shader).args(["--fault", fault.name(), "--out"]).arg(out.path()).args(options);
    check.output().unwrap();
    let saved = std::fs::read_to_string(out.path().read_dir().unwrap().next().unwrap().unwrap().path()).unwrap();
    saved.lines().find_map(|line| line.strip_prefix("# CAUSE: ")).unwrap().parse().unwrap()
}

fn measure() {
    let seeds = std::env::args().skip(1).find_map(|word| word.parse().ok()).unwrap_or(USUAL_SEEDS);
    let faults: Vec<(Fault, Causes)> = Fault::ALL.iter().map(|&fault| (fault, Causes::of(fault, seeds))).collect();
    let mut merged = 0;
    for (known, own) in &faults {
        println!("{}: {} findings in {} entries", known.name(), own.reduced.len(), own.entries());
        for (other, others) in faults.iter().filter(|(other, _)| other != known) {
            if let Some(hidden) = others.all().find(|cause| own.all().any(|known| known.explains(cause))) {
                println!("  hides {}: {hidden}", other.name());
                merged += 1;
            }
        }
    }
    let findings: usize = faults.iter().map(|(_, causes)| causes.reduced.len()).sum();
    let entries: usize = faults.iter().map(|(_, causes)| causes.entries()).sum();
    let split = faults.iter().filter(|(_, causes)| causes.entries() > 1).count();
    println!("{merged} of {} ordered pairs of faults are merged", faults.len() * (faults.len() - 1));
    println!("{split} of {} faults are split; {findings} reduced findings make {entries} entries", faults.len());
}

fn main() {
    std::thread::Builder::new().stack_size(256 << 20).spawn(measure).unwrap().join().unwrap();
}
