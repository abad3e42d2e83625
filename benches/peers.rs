//! wavecheck beside its peers, measured in one run: `taskset -c 0 cargo bench --bench peers -- FOLDER`.
//!
//! `glslang`, `spirv-opt` and a Vulkan driver must be at hand. The rows about DXC need `dxc` on PATH. Short work is timed
//! as the fastest of several runs, and all work in turn with what it is compared with.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

use clap::{Parser, ValueEnum};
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

const OUTSIDE_PARTS: u32 = 3;
const FOUND: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/found");

#[derive(Parser)]
struct Options {
    /// Holds `large.hlsl`, and kernels as offload-test-suite `.test` files, one of them `scan.test`
    folder: Option<PathBuf>,
    /// Real shaders to check. Each line has a folder, a tab, and the arguments with which DXC compiles one there
    #[arg(long)]
    shaders: Option<PathBuf>,
    /// Another build of wavecheck, to race on the faults that it has
    #[arg(long)]
    earlier: Option<PathBuf>,
    /// Leave out the other parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Compiler,
    Checker,
    Fuzzer,
    Outside,
    Shaders,
    Faults,
    Engines,
}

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
        format!("{:.2} of its speed", theirs / ours)
    };
    println!("| {work} | {:.2} | {peer} | {:.2} | {ratio} |", ours * 1e3, theirs * 1e3);
}

fn has_dxc() -> bool {
    which::which("dxc").is_ok()
}

/// The seconds that a command takes, whatever its verdict.
fn time_in(folder: &Path, program: impl AsRef<OsStr>, args: &[&str]) -> f64 {
    timed(|| drop(Command::new(program).args(args).current_dir(folder).output().unwrap()))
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
        if has_dxc() {
            let dxc = format!("{SPIRV} large.hlsl -Fo theirs.spv");
            let times = fastest(SHORT_RUNS, || [self.time(WAVECHECK, &ours), self.time("dxc", &dxc)]);
            row("`compile -spirv`, whole process", "DXC", times);
        }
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

    /// A campaign against a tool, and one plain run of the tool on each of its programs. The findings are blamed on
    /// their passes but not reduced, which a long campaign does only for its first few.
    fn outside(&self, tool: &str, plain: impl Fn(&str, &str) -> f64) {
        let (mut times, chosen) = ([0.0; 2], ["--against", tool, "--known", FOUND]);
        for part in 0..OUTSIDE_PARTS {
            let seeds = part * PROGRAMS_IN_PART..(part + 1) * PROGRAMS_IN_PART;
            let line = format!("fuzz --seeds {seeds:?} --jobs 1 --no-probe --reduce-time 0s --out {tool}{part}");
            times[0] += time_in(self.0.path(), WAVECHECK, &Vec::from_iter(line.split(' ').chain(chosen)));
            for seed in seeds {
                let generate = ["gen", "--generator", "mixed", "--seed", &seed.to_string()];
                let text = Command::new(WAVECHECK).args(generate).args(chosen).output().unwrap().stdout;
                let text = String::from_utf8(text).unwrap();
                let file = if text.lines().any(|line| line == "wir 1") { "seed.wir" } else { "seed.hlsl" };
                std::fs::write(self.path(file), &text).unwrap();
                times[1] +=
                    plain(file, text.lines().find_map(|line| line.split_once(" ARGS: ")).unzip().1.unwrap_or(""));
            }
        }
        let each = times.map(|sum| sum / f64::from(OUTSIDE_PARTS * PROGRAMS_IN_PART));
        row(&format!("`fuzz --against {tool}`, one program"), "one plain run of the tool on it", each);
    }

    fn outside_tools(&self) {
        let plainly = |tool, line: &str| time_in(self.0.path(), tool, &Vec::from_iter(line.split_whitespace()));
        self.outside("spirv-opt", |file, args| {
            self.run(WAVECHECK, &format!("compile -spirv {args} {file} --passes=propagate-precise -Fo seed.spv"));
            plainly("spirv-opt", "-O --scalar-block-layout seed.spv -o optimised.spv")
        });
        if has_dxc() {
            self.outside("dxc", |file, args| plainly("dxc", &format!("{args} {file} -Fo seed.dxil")));
        }
    }

    fn shaders(&self, list: &Path) -> String {
        let (mut sums, mut slowest, list) = ([0.0; 2], 0f64, std::fs::read_to_string(list).unwrap());
        let out = self.path("out").to_string_lossy().into_owned();
        for (folder, line) in list.lines().map(|line| line.split_once('\t').expect("a folder, a tab and arguments")) {
            let words = shlex::split(line).expect("quotes are closed");
            let (folder, args) = (Path::new(folder), Vec::from_iter(words.iter().map(String::as_str)));
            let ours = time_in(folder, WAVECHECK, &[&["check", "--jobs", "1", "--out", &out], &args[..]].concat());
            let theirs = time_in(folder, "dxc", &[&["-Fo", &format!("{out}.bin")], &args[..]].concat());
            (sums, slowest) = ([sums[0] + ours, sums[1] + theirs], slowest.max(ours));
        }
        row(&format!("`check` of {} shaders", list.lines().count()), "DXC only compiling them", sums);
        format!("The slowest `check` takes {slowest:.1} s.")
    }

    fn faults(&self, earlier: &Path) {
        let listed = Command::new(earlier).args(["faults", "--json"]).output().unwrap().stdout;
        let listed: Value = serde_json::from_slice(&listed).unwrap();
        let names = Vec::from_iter(listed.as_array().unwrap().iter().filter_map(|fault| fault["name"].as_str()));
        let mut sums = [0.0; 2];
        for name in &names {
            for (sum, program) in sums.iter_mut().zip([Path::new(WAVECHECK), earlier]) {
                *sum += time_in(self.0.path(), program, &["faults", "--jobs", "1", "--hunt", name]);
            }
        }
        row(&format!("`faults --hunt` of {} faults", names.len()), "the earlier build", sums);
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
    let Options { folder, shaders, earlier, only, .. } = Options::parse();
    let Some(folder) = folder.filter(|folder| folder.is_dir()) else {
        return println!("peers: skipped, since no folder of workloads was given");
    };
    let bench = Bench(tempfile::tempdir().unwrap());
    std::fs::copy(folder.join("large.hlsl"), bench.path("large.hlsl")).expect("the folder holds large.hlsl");
    let tests = glob::glob(&format!("{}/*.test", glob::Pattern::escape(&folder.to_string_lossy()))).unwrap();
    let kernels: Vec<String> = tests.flatten().map(|test| bench.unpack(&test)).collect();
    println!("| Work | ms | Peer | ms | Ratio |\n|---|--:|---|--:|---|");
    let mut notes = Vec::new();
    for part in Part::value_variants().iter().filter(|part| only.is_empty() || only.contains(part)) {
        match part {
            Part::Compiler => notes.push(bench.compiler()),
            Part::Checker => bench.checker(),
            Part::Fuzzer => bench.fuzzer(),
            Part::Outside => bench.outside_tools(),
            Part::Shaders => notes.extend(shaders.iter().map(|list| bench.shaders(list))),
            Part::Faults => earlier.iter().for_each(|program| bench.faults(&std::path::absolute(program).unwrap())),
            Part::Engines => bench.engines(&kernels),
        }
    }
    println!("\n{}", notes.join(" "));
}
