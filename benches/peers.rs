//! wavecheck beside its peers, measured in one run: `taskset -c 0 cargo bench --bench peers -- FOLDER`.
//!
//! FOLDER holds `large.hlsl` and kernels as offload-test-suite `.test` files, one of them `scan.test`. `glslang`,
//! `spirv-opt` and a Vulkan driver must be at hand. Each figure is the fastest of several runs, taken in turn with
//! those that it is compared with.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use regex_lite::Regex;
use serde_json::Value;
use wavecheck::Shader;

const WAVECHECK: &str = env!("CARGO_BIN_EXE_wavecheck");
const RUNS: usize = 7;
/// For work that takes a few milliseconds.
const SHORT_RUNS: usize = 30;
const GLSLANG: &str = "-D -V -e main -S comp --target-env vulkan1.3";
const SPIRV: &str = "-T cs_6_5 -spirv -fspv-target-env=vulkan1.3";
/// A campaign is timed in parts, between runs of its peer.
const FUZZ_PARTS: u32 = 10;
const PROGRAMS_IN_PART: u32 = 200;

/// A scratch folder, in which commands run.
struct Bench(tempfile::TempDir);

/// The least of each of the times that `measure` gives. Taking them together lets a slow spell fall on all.
fn fastest<const N: usize>(runs: usize, measure: impl FnMut() -> [f64; N]) -> [f64; N] {
    let least = |least: [f64; N], times: [f64; N]| std::array::from_fn(|i| least[i].min(times[i]));
    std::iter::repeat_with(measure).take(runs).fold([f64::INFINITY; N], least)
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn row(work: &str, peer: &str, [ours, theirs]: [f64; 2]) {
    let ratio = if ours <= theirs {
        format!("{:.1}× faster", theirs / ours)
    } else {
        format!("{:.1}× its time", ours / theirs)
    };
    println!("| {work} | {:.2} | {peer} | {:.2} | {ratio} |", ours * 1e3, theirs * 1e3);
}

impl Bench {
    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, program: &str, line: &str) -> Output {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(self.0.path());
        let output = command.env("LP_NUM_THREADS", "1").env("MESA_SHADER_CACHE_DISABLE", "true").output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        assert!(output.status.success(), "{program} {line}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    fn time(&self, program: &str, line: &str) -> f64 {
        timed(|| drop(self.run(program, line)))
    }

    /// Peak memory in MiB, where GNU time is installed.
    fn memory(&self, program: &str, line: &str) -> Option<f64> {
        let time = Some("/usr/bin/time").filter(|time| Path::new(time).exists())?;
        let said = self.run(time, &format!("-f %M {program} {line}")).stderr;
        String::from_utf8_lossy(&said).lines().last()?.parse().ok().map(|kib: f64| kib / 1024.0)
    }

    /// Writes a test's shader and pipeline as `NAME.hlsl` and `NAME.yaml`.
    fn unpack(&self, test: &Path) -> String {
        let (text, name) = (std::fs::read_to_string(test).unwrap(), test.file_stem().unwrap().to_string_lossy());
        for part in text.replace("\n//--- ", "\n#--- ").split("#--- ") {
            if let Some((extension, body)) =
                part.split_once('\n').and_then(|(title, body)| Some((title.trim().split_once('.')?.1, body)))
            {
                std::fs::write(self.path(&format!("{name}.{extension}")), body).unwrap();
            }
        }
        name.into()
    }

    /// The seconds that an engine took, without the start of a process or the reading of files.
    fn engine(&self, pipeline: &str, shader: &str, engine: &str) -> f64 {
        let json = self.run(WAVECHECK, &format!("run {pipeline} {shader} --engine {engine} --json")).stdout;
        serde_json::from_slice::<Value>(&json).unwrap()["runs"][0]["seconds"].as_f64().unwrap()
    }

    fn compiler(&self) -> String {
        let (ours, theirs) =
            (format!("compile {SPIRV} large.hlsl -Fo ours.spv"), format!("{GLSLANG} large.hlsl -o theirs.spv"));
        let times = fastest(SHORT_RUNS, || [self.time(WAVECHECK, &ours), self.time("glslang", &theirs)]);
        row("`compile -spirv`, whole process", "glslang with its optimiser", times);
        let memory = self.memory(WAVECHECK, &ours).zip(self.memory("glslang", &theirs));

        let mut shader = Shader::read(self.path("large.hlsl")).unwrap();
        shader.args = SPIRV.split(' ').map(Into::into).collect();
        let (module, passes) = (shader.load().unwrap(), wavecheck_passes::pipeline(3));
        let ours = || {
            let mut module = module.clone();
            timed(|| _ = wavecheck_passes::run(&passes, &mut module, &Default::default()).unwrap())
        };
        self.run("glslang", &format!("{GLSLANG} -Od large.hlsl -o plain.spv"));
        let theirs = || self.time("spirv-opt", "-O --skip-validation plain.spv -o optimised.spv");
        row("The `-O3` passes", "`spirv-opt -O`", fastest(SHORT_RUNS, || [ours(), theirs()]));
        let [ours, theirs] =
            ["ours.spv", "optimised.spv"].map(|name| code_size(&std::fs::read(self.path(name)).unwrap()));
        let memory = memory.map_or(String::new(), |(ours, theirs)| {
            format!(" Compiling takes {ours:.0} MiB, and glslang {theirs:.0} MiB.")
        });
        format!(
            "The passes leave {ours} SPIR-V instructions, {:.2}× spirv-opt's {theirs}.{memory}",
            ours as f64 / theirs as f64
        )
    }

    /// Writes `one.yaml`: a kernel's pipeline with one group, and so with no results to expect.
    fn one_group(&self, kernel: &str) {
        let pipeline = std::fs::read_to_string(self.path(&format!("{kernel}.yaml"))).unwrap();
        let one_group =
            Regex::new(r"DispatchGroupCount:.*").unwrap().replace(&pipeline, "DispatchGroupCount: [1, 1, 1]");
        let unchecked = Regex::new(r"(?m)^Results:\n(?:[ -].*\n)*").unwrap().replace(&one_group, "");
        std::fs::write(self.path("one.yaml"), &*unchecked).unwrap();
    }

    fn checker(&self) {
        self.one_group("scan");
        let ours = || self.time(WAVECHECK, "check -T cs_6_5 scan.hlsl --pipeline one.yaml --wave-size 8");

        self.run(WAVECHECK, &format!("compile {SPIRV} scan.hlsl --passes= -Fo scan.spv"));
        let log = String::from_utf8(self.run("spirv-opt", "-O --print-all scan.spv -o optimised.spv").stderr).unwrap();
        let mut stages: Vec<&str> =
            log.split("; IR ").filter_map(|stage| Some(stage.split_once('\n')?.1.trim())).collect();
        stages.dedup();
        let on_device = |stage: &&str| {
            std::fs::write(self.path("stage.spvasm"), stage).unwrap();
            self.engine("one.yaml", "stage.spvasm", "vulkan")
        };
        let peer = format!("{} `spirv-opt -O` stages on the device", stages.len());
        row("`check` of one group of `scan`", &peer, fastest(RUNS, || [ours(), stages.iter().map(on_device).sum()]));
    }

    /// Both are rates, and so means.
    fn fuzzer(&self) {
        let (mut ours, mut theirs) = (0.0, 0.0);
        for part in 0..FUZZ_PARTS {
            let seeds = format!("{}..{}", part * PROGRAMS_IN_PART, (part + 1) * PROGRAMS_IN_PART);
            ours += self.time(WAVECHECK, &format!("fuzz --seeds {seeds} --jobs 1 --out campaign{part}"));
            theirs +=
                (0..RUNS).map(|_| self.time("glslang", &format!("{GLSLANG} scan.hlsl -o theirs.spv"))).sum::<f64>();
        }
        let times = [ours / f64::from(PROGRAMS_IN_PART), theirs / RUNS as f64].map(|sum| sum / f64::from(FUZZ_PARTS));
        row("`fuzz`, one program", "glslang on `scan`", times);
    }

    fn engines(&self, kernels: &[String]) {
        let measure = |name: &String| {
            self.run(WAVECHECK, &format!("compile {SPIRV} {name}.hlsl -Fo kernel.spv"));
            self.run(WAVECHECK, &format!("compile -T cs_6_5 {name}.hlsl -Fo kernel.wir"));
            self.one_group(name);
            let whole = format!("{name}.yaml");
            let runs = [
                (&*whole, "kernel.wir", "interp"),
                (&whole, "kernel.wir", "wasm"),
                (&whole, "kernel.spv", "vulkan"),
                ("one.yaml", "kernel.spv", "vulkan"),
            ];
            let [interp, wasm, first, one_group] =
                fastest(RUNS, || runs.map(|(pipeline, shader, engine)| self.engine(pipeline, shader, engine)));
            // A first dispatch of one group is all but only compilation.
            assert!(first > one_group, "the machine is too busy to time {name}");
            [[interp, first - one_group], [wasm, first]]
        };
        let times: Vec<[[f64; 2]; 2]> = kernels.iter().map(measure).collect();
        let engines = [("the interpreter", "a dispatch on the device"), ("wasm", "the device's first dispatch")];
        for (index, (engine, peer)) in engines.into_iter().enumerate() {
            for (name, times) in kernels.iter().zip(&times) {
                row(&format!("`{name}` on {engine}"), peer, times[index]);
            }
            let mean =
                |side: usize| times.iter().map(|times| times[index][side].powf(1.0 / kernels.len() as f64)).product();
            row(&format!("Geometric mean on {engine}"), peer, [mean(0), mean(1)]);
        }
    }
}

/// The instructions of a SPIR-V binary from its first function on.
fn code_size(binary: &[u8]) -> usize {
    const HEADER_WORDS: usize = 5;
    const OP_FUNCTION: u32 = 54;
    let words: Vec<u32> = binary.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let starts = std::iter::successors(Some(HEADER_WORDS), |&at| {
        Some(at + (words[at] >> 16) as usize).filter(|&next| next < words.len())
    });
    starts.skip_while(|&at| words[at] & 0xffff != OP_FUNCTION).count()
}

fn main() {
    let Some(folder) = std::env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir()) else {
        return println!("peers: skipped, since no folder of workloads was given");
    };
    let bench = Bench(tempfile::tempdir().unwrap());
    std::fs::copy(folder.join("large.hlsl"), bench.path("large.hlsl")).expect("the folder holds large.hlsl");
    let tests = glob::glob(&format!("{}/*.test", glob::Pattern::escape(&folder.to_string_lossy()))).unwrap();
    let kernels: Vec<String> = tests.flatten().map(|test| bench.unpack(&test)).collect();
    println!("| Work | ms | Peer | ms | Ratio |\n|---|--:|---|--:|---|");
    let sizes = bench.compiler();
    bench.checker();
    bench.fuzzer();
    bench.engines(&kernels);
    println!("\n{sizes}");
}
