//! wavecheck beside its peers, measured in one run: `taskset -c 0 cargo bench --bench peers -- FOLDER`.
//!
//! FOLDER holds `large.hlsl` and kernels as offload-test-suite `.test` files, one of them `scan.test`. `glslang`,
//! `spirv-opt` and a Vulkan driver must be at hand. Each figure is the fastest of several runs.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use regex_lite::Regex;
use serde_json::Value;
use wavecheck::Shader;

const WAVECHECK: &str = env!("CARGO_BIN_EXE_wavecheck");
const RUNS: usize = 5;
const GLSLANG: &str = "-D -V -e main -S comp --target-env vulkan1.3";
const SPIRV: &str = "-T cs_6_5 -spirv -fspv-target-env=vulkan1.3";
const FUZZ_PROGRAMS: u32 = 1000;

/// A scratch folder, in which commands run.
struct Bench(tempfile::TempDir);

fn fastest(measure: impl FnMut() -> f64) -> f64 {
    std::iter::repeat_with(measure).take(RUNS).fold(f64::INFINITY, f64::min)
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn row(work: &str, peer: &str, ours: f64, theirs: f64) {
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
        fastest(|| timed(|| drop(self.run(program, line))))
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
        row(
            "`compile -spirv`, whole process",
            "glslang with its optimiser",
            self.time(WAVECHECK, &ours),
            self.time("glslang", &theirs),
        );
        let memory = self.memory(WAVECHECK, &ours).zip(self.memory("glslang", &theirs));

        let mut shader = Shader::read(self.path("large.hlsl")).unwrap();
        shader.args = SPIRV.split(' ').map(Into::into).collect();
        let (module, passes) = (shader.load().unwrap(), wavecheck_passes::pipeline(3));
        let passes = fastest(|| {
            let mut module = module.clone();
            timed(|| _ = wavecheck_passes::run(&passes, &mut module, &Default::default()).unwrap())
        });
        self.run("glslang", &format!("{GLSLANG} -Od large.hlsl -o plain.spv"));
        row(
            "The `-O3` passes",
            "`spirv-opt -O`",
            passes,
            self.time("spirv-opt", "-O --skip-validation plain.spv -o optimised.spv"),
        );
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
        let ours = self.time(WAVECHECK, "check -T cs_6_5 scan.hlsl --pipeline one.yaml --wave-size 8");

        self.run(WAVECHECK, &format!("compile {SPIRV} scan.hlsl --passes= -Fo scan.spv"));
        let log = String::from_utf8(self.run("spirv-opt", "-O --print-all scan.spv -o optimised.spv").stderr).unwrap();
        let mut stages: Vec<&str> =
            log.split("; IR ").filter_map(|stage| Some(stage.split_once('\n')?.1.trim())).collect();
        stages.dedup();
        let on_device = |stage: &&str| {
            std::fs::write(self.path("stage.spvasm"), stage).unwrap();
            fastest(|| self.engine("one.yaml", "stage.spvasm", "vulkan"))
        };
        let peer = format!("{} `spirv-opt -O` stages on the device", stages.len());
        row("`check` of one group of `scan`", &peer, ours, stages.iter().map(on_device).sum());

        let campaign =
            timed(|| drop(self.run(WAVECHECK, &format!("fuzz --seeds 0..{FUZZ_PROGRAMS} --jobs 1 --out campaign"))));
        let theirs = self.time("glslang", &format!("{GLSLANG} scan.hlsl -o theirs.spv"));
        row("`fuzz`, one program", "glslang on `scan`", campaign / f64::from(FUZZ_PROGRAMS), theirs);
    }

    fn engines(&self, kernels: &[String]) {
        let measure = |name: &String| {
            self.run(WAVECHECK, &format!("compile {SPIRV} {name}.hlsl -Fo kernel.spv"));
            self.run(WAVECHECK, &format!("compile -T cs_6_5 {name}.hlsl -Fo kernel.wir"));
            self.one_group(name);
            let (whole, time) =
                (format!("{name}.yaml"), |pipeline, shader, engine| fastest(|| self.engine(pipeline, shader, engine)));
            let first = time(&whole, "kernel.spv", "vulkan");
            // A first dispatch of one group is all but only compilation.
            let later = first - time("one.yaml", "kernel.spv", "vulkan");
            [[time(&whole, "kernel.wir", "interp"), later], [time(&whole, "kernel.wir", "wasm"), first]]
        };
        let times: Vec<[[f64; 2]; 2]> = kernels.iter().map(measure).collect();
        let engines = [("the interpreter", "a dispatch on the device"), ("wasm", "the device's first dispatch")];
        for (index, (engine, peer)) in engines.into_iter().enumerate() {
            for (name, times) in kernels.iter().zip(&times) {
                row(&format!("`{name}` on {engine}"), peer, times[index][0], times[index][1]);
            }
            let mean =
                |side: usize| times.iter().map(|times| times[index][side].powf(1.0 / kernels.len() as f64)).product();
            row(&format!("Geometric mean on {engine}"), peer, mean(0), mean(1));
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
    bench.engines(&kernels);
    println!("\n{sizes}");
}
