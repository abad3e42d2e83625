//! The grammar of the command line. It is given the words that are not DXC's options.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use wavecheck_oracle::WAVE_SIZES;

use crate::campaign::{Shard, parse_seeds};
use crate::check::{Dialect, Generator, Proving, Recipe};
use crate::input::{Setting, Setup};
use crate::run::EngineKind;
use crate::sys::{Error, Limits, Result, parallel};

const OVERVIEW: &str = "\
A SHADER is HLSL, wavecheck IR, SPIR-V or DXIL, told apart by content. HLSL takes DXC's options in DXC's
spellings (-T cs_6_6, /E main, -D, -I, -HV, -enable-16bit-types, -Gis, -fvk-...), anywhere on the line.

Exit codes: 0 nothing found, 1 a finding or a failed test, 2 wrong or unsupported input, 3 inconclusive.

Examples:
  wavecheck check shaders/ --against dxc      which of DXC's passes breaks a shader?
  wavecheck diff blur.hlsl blur.spv           does the SPIR-V do what the source says?
  wavecheck run pipeline.yaml scan.hlsl       what does it compute?
  wavecheck fuzz --time 8h --out night        hunt for bugs";

/// Catches shader compilers changing what a shader does, with no GPU.
#[derive(Parser)]
#[command(name = "wavecheck", version, after_help = OVERVIEW, args_override_self = true)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "Common options")]
    pub json: bool,
    /// The wave sizes to run at [default: several; for `run`, the shader's own, else 32]
    #[arg(long, global = true, value_name = "N,...", value_delimiter = ',', value_parser = wave_size, help_heading = "Common options")]
    pub wave_size: Vec<u32>,
    /// The seed of invented inputs, or of the generated shader [default: 0]
    #[arg(long, global = true, value_name = "N", help_heading = "Common options")]
    pub seed: Option<u64>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run shaders before and after each pass, and name the first pass that breaks one
    #[command(after_help = "Examples:
  wavecheck check blur.hlsl -T cs_6_6 -D RADIUS=4
  wavecheck check shaders/ --against spirv-opt --junit results.xml
  wavecheck check scan.hlsl --pipeline scan.yaml --against dxc=/opt/dxc/bin/dxc --html report.html
  wavecheck check scan.hlsl --against 'slangc {hlsl} -entry {entry} -target spirv -o {out}'
  wavecheck check hash.hlsl --against spirv-opt --prove
  wavecheck check night/001-licm-value.finding")]
    Check(Check),
    /// Say whether AFTER refines BEFORE: two shaders in any languages, or two folders of them
    #[command(after_help = "Examples:
  wavecheck diff old.hlsl new.hlsl -T ps_6_6
  wavecheck diff scan.hlsl scan.ll --pipeline scan.yaml --html report.html
  wavecheck diff main/shaders branch/shaders      which shaders does a change affect?
  wavecheck diff shaders build/shaders            is a compiled shader stale?")]
    Diff(Diff),
    /// Write a wavecheck.toml from the DXC commands of a build
    #[command(after_help = "Examples:
  wavecheck init build.log
  wavecheck init build/compile_commands.json --root shaders")]
    Init(Init),
    /// Run a pipeline, check its Results and print its buffers
    #[command(after_help = "Examples:
  wavecheck run scan.yaml scan.hlsl --wave-size 4,32,128
  wavecheck run draw.yaml vertex.hlsl pixel.hlsl")]
    Run(Run),
    /// Compile a shader to optimised IR text or, with -spirv, to SPIR-V
    #[command(after_help = "Examples:
  wavecheck compile -T cs_6_6 scan.hlsl
  wavecheck compile -T ps_6_0 -spirv blur.hlsl -Fo blur.spv")]
    Compile(Compile),
    /// Print a shader's IR after exactly the given passes
    #[command(after_help = "Example:\n  wavecheck opt scan.hlsl --passes inline,sroa,mem2reg")]
    Opt(Compile),
    /// Print a shader's flags, each with its cause
    #[command(after_help = "Example:\n  wavecheck flags -T cs_6_6 scan.hlsl --json")]
    Flags(Compile),
    /// Run corpus files, saved findings and offload-test-suite tests as regression tests
    #[command(after_help = "Examples:
  wavecheck test corpus
  wavecheck test offload-test-suite/test/WaveOps --junit results.xml")]
    Test(Test),
    /// Print the shader that a seed generates
    #[command(after_help = "Examples:\n  wavecheck gen --seed 7\n  wavecheck gen --seed 7 --ir")]
    Gen(Gen),
    /// Check generated shaders until stopped, and keep each distinct finding, reduced
    #[command(after_help = "The same command resumes a campaign that was stopped.

Examples:
  wavecheck fuzz --seeds 0..20000 --out campaign
  wavecheck fuzz --against spirv-opt --time 8h --known known.txt --out night
  wavecheck fuzz --corpus shaders/ --shard 3/16 --time 1h --out night/3")]
    Fuzz(Fuzz),
    /// Shrink a finding: its shader, inputs, threads and passes
    #[command(after_help = "Example:\n  wavecheck reduce wavecheck-findings/blur-licm-value-3fa2c1.finding")]
    Reduce(Reduce),
    /// Reduce a finding, and write it as Markdown for the tool's tracker
    #[command(after_help = "Example:\n  wavecheck bug-report night/001-ccp-value.finding -o issue.md")]
    BugReport(BugReport),
    /// Write one HTML page for one or more campaigns
    #[command(after_help = "Example:\n  wavecheck report night/ --html night.html")]
    Report(Report),
    /// List the passes
    Passes,
    /// List the planted faults, or measure how soon fuzzing finds each
    #[command(after_help = "Example:\n  wavecheck faults --hunt --seeds 0..20000")]
    Faults(Faults),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  wavecheck completions bash > ~/.local/share/bash-completion/completions/wavecheck"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(super) struct Check {
    /// Shaders, folders of them, or saved findings
    #[arg(required = true, value_name = "SHADER")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub comparison: Comparison,
    #[command(flatten)]
    pub subject: SubjectOptions,
    #[command(flatten)]
    pub workers: Workers,
}

#[derive(Args)]
pub(super) struct Diff {
    /// The shader as it is meant, or a folder
    pub before: PathBuf,
    /// What became of it
    pub after: PathBuf,
    #[command(flatten)]
    pub comparison: Comparison,
    /// After this long the verdict is inconclusive [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub timeout: Option<Duration>,
    /// An include folder for BEFORE alone
    #[arg(long, value_name = "DIR")]
    pub before_include: Vec<PathBuf>,
    /// An include folder for AFTER alone
    #[arg(long, value_name = "DIR")]
    pub after_include: Vec<PathBuf>,
    #[command(flatten)]
    pub workers: Workers,
}

#[derive(Args)]
pub(super) struct Init {
    /// Build logs that show each command, or compile_commands.json
    #[arg(required = true, value_name = "LOG")]
    pub logs: Vec<PathBuf>,
    /// The folder that holds the shaders, in which the file is written
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    /// Replace a wavecheck.toml that is there
    #[arg(long)]
    pub force: bool,
}

/// What `check` and `diff` share.
#[derive(Args)]
pub(super) struct Comparison {
    /// The inputs, as offload-test-suite YAML [default: invented from the shader]
    #[arg(long, value_name = "FILE")]
    pub pipeline: Option<PathBuf>,
    /// How many invented inputs to keep; the search for them takes time in proportion [default: 6]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000), conflicts_with = "pipeline")]
    pub inputs: Option<u32>,
    /// Hold a constant to a value or a range on invented inputs: Count=1000, 'Index=0..63'
    #[arg(long, value_name = "NAME=VALUE", conflicts_with = "pipeline")]
    pub set: Vec<Setting>,
    /// Save the inputs for editing: those of the finding, or else the first invented
    #[arg(long, value_name = "FILE")]
    pub dump_pipeline: Option<PathBuf>,
    /// Below this share of the output compared (0 to 1), the verdict is inconclusive [default: 0.9]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub min_compared: Option<f64>,
    /// Likewise for the share of the shader that ran on invented inputs [default: 0.9]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub min_coverage: Option<f64>,
    /// Findings that do not fail the run: a list of causes, a saved finding, or a folder of them
    #[arg(long, value_name = "PATH")]
    pub known: Vec<PathBuf>,
    /// Kinds of warning that fail the run, such as race or divergent-barrier; or all
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    pub deny: Vec<String>,
    /// Kinds of warning to leave out
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Keep verdicts in this folder, and check only what has changed since
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Where findings are saved
    #[arg(long, value_name = "DIR", default_value = "wavecheck-findings")]
    pub out: PathBuf,
    /// Reduce each finding before saving it
    #[arg(long)]
    pub reduce: bool,
    /// Write a report as one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write findings and warnings as SARIF, for a pull request
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Write which lines ran, and which were compared, as LCOV
    #[arg(long, value_name = "FILE")]
    pub lcov: Option<PathBuf>,
    /// If the tests find nothing, try to prove each step for all inputs; needs Z3 or Bitwuzla
    #[arg(long, help_heading = "Proof")]
    prove: bool,
    /// The solver, or its folder [default: from PATH]
    #[arg(long, value_name = "PATH", requires = "prove", help_heading = "Proof")]
    solver: Option<PathBuf>,
    /// How far to unroll a loop whose count depends on the inputs
    #[arg(long, value_name = "N", default_value_t = Proving::default().unroll, value_parser = clap::value_parser!(u32).range(1..=4096), requires = "prove", help_heading = "Proof")]
    prove_unroll: u32,
    /// The most time to spend on proving one step [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = time, requires = "prove", help_heading = "Proof")]
    prove_time: Option<Duration>,
}

#[derive(Args)]
#[command(next_help_heading = "Passes")]
pub(super) struct OwnPasses {
    /// Run exactly these passes [default: the -O3 pipeline, or the tool's own]
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    passes: Option<String>,
    /// Switch on a planted fault; `wavecheck faults` lists them
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    /// A pass that needs more ids than this stops with an error
    #[arg(long, value_name = "N")]
    max_id_bound: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "What to check")]
pub(super) struct SubjectOptions {
    /// dxc, glslang, slang, clang, spirv-opt, spirv-cross, spirv-cross-hlsl, naga, vulkan or wasm; NAME=PATH; a preset in
    /// wavecheck.toml; or a command with {hlsl} or {spirv}, and {out}
    #[arg(long, value_name = "TOOL")]
    against: Option<String>,
    /// A pass or a tool that takes longer has hung; `check` also gives up on a shader after it [default: 10s; for a shader, 60s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub timeout: Option<Duration>,
    /// The memory that a pass or a tool may use, on Linux
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().memory >> 20, value_parser = clap::value_parser!(u64).range(512..1 << 40))]
    memory_limit: u64,
    #[command(flatten)]
    pub own: OwnPasses,
}

#[derive(Args)]
#[command(next_help_heading = "Processes")]
pub(super) struct Workers {
    /// How many checks to run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// Start no worker processes, as a debugger or a profiler needs; a hang or a stack overflow is then not caught
    #[arg(long)]
    pub in_process: bool,
}

#[derive(Args)]
pub(super) struct Run {
    /// The offload-test-suite YAML
    pub pipeline: PathBuf,
    /// One shader for each of its stages, in its order
    #[arg(required = true, value_name = "SHADER")]
    pub shaders: Vec<PathBuf>,
    /// What runs the shaders
    #[arg(long, value_enum, default_value_t)]
    pub engine: EngineKind,
}

#[derive(Args)]
pub(super) struct Compile {
    /// The shader
    pub shader: PathBuf,
    /// Write the result here; the same as -Fo
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub own: OwnPasses,
}

#[derive(Args)]
pub(super) struct Test {
    /// Tests, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// What runs offload-test-suite tests
    #[arg(long, value_enum, default_value_t)]
    pub engine: EngineKind,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub subject: SubjectOptions,
    #[command(flatten)]
    pub workers: Workers,
}

#[derive(Args)]
pub(super) struct Gen {
    /// Generate IR, not HLSL; the same as --generator ir
    #[arg(long, conflicts_with = "generator")]
    pub ir: bool,
    /// Where the program comes from; with `mixed` it is the one that `fuzz` checks [default: hlsl]
    #[arg(long, value_enum)]
    pub generator: Option<Generator>,
    /// Mutate one of these shaders, or one under these folders
    #[arg(long, value_name = "PATH")]
    pub corpus: Vec<PathBuf>,
    /// Keep away from these findings, as `fuzz` does
    #[arg(long, value_name = "PATH")]
    pub known: Vec<PathBuf>,
    #[command(flatten)]
    pub features: FeatureOptions,
    #[command(flatten)]
    pub subject: SubjectOptions,
}

#[derive(Args)]
pub(super) struct FeatureOptions {
    /// Use these features of the generator, though the tool is not thought to have them
    #[arg(long, value_name = "FEATURE,...", value_delimiter = ',')]
    with: Vec<String>,
    /// Leave out these features, such as doubles or mesh-stages; a wrong name lists them all
    #[arg(long, value_name = "FEATURE,...", value_delimiter = ',')]
    without: Vec<String>,
}

impl FeatureOptions {
    pub fn dialect(&self) -> Dialect {
        Dialect::new(self.with.clone(), self.without.clone())
    }
}

#[derive(Args)]
pub(super) struct Fuzz {
    /// The campaign's folder
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The seeds to run [default: from --seed on, without end]
    #[arg(long, value_name = "A..B", value_parser = parse_seeds)]
    pub seeds: Option<Range<u64>>,
    /// Stop after this long, such as 90s or 8h
    #[arg(long, value_parser = time)]
    pub time: Option<Duration>,
    /// Stop at this many distinct findings
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max_findings: Option<u32>,
    /// Run only every Nth seed, from I on: one machine's share
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Where programs come from
    #[arg(long, value_enum, default_value_t)]
    pub generator: Generator,
    /// Mutate these shaders, or those under these folders, for half of the seeds
    #[arg(long, value_name = "PATH")]
    pub corpus: Vec<PathBuf>,
    /// Findings that do not fail the run: a list of causes, a saved finding, or a folder of them
    #[arg(long, value_name = "PATH")]
    pub known: Vec<PathBuf>,
    /// The most time to spend on reducing one finding
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time)]
    pub reduce_time: Duration,
    #[command(flatten)]
    pub features: FeatureOptions,
    /// Do not begin by learning which features the tool refuses
    #[arg(long)]
    pub no_probe: bool,
    #[command(flatten)]
    pub subject: SubjectOptions,
    #[command(flatten)]
    pub workers: Workers,
}

#[derive(Args)]
pub(super) struct Reduce {
    /// A saved finding, or a shader on which `check` finds something
    pub finding: PathBuf,
    /// Where to save the result [default: beside it, as NAME.reduced.finding]
    #[arg(long, short, value_name = "FILE", alias = "out")]
    pub output: Option<PathBuf>,
    /// The inputs of a shader [default: invented from it]
    #[arg(long, value_name = "FILE")]
    pub pipeline: Option<PathBuf>,
    /// Stop after this long, with the smallest case so far
    #[arg(long, default_value = "5m", value_parser = time)]
    pub time: Duration,
    #[command(flatten)]
    pub subject: SubjectOptions,
}

#[derive(Args)]
pub(super) struct BugReport {
    /// A saved finding, or a shader on which `check` finds something
    pub finding: PathBuf,
    /// Write it here [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The most time to spend on reducing it
    #[arg(long, default_value = "1m", value_parser = time)]
    pub time: Duration,
    #[command(flatten)]
    pub subject: SubjectOptions,
}

#[derive(Args)]
pub(super) struct Report {
    /// Campaign folders, folders above them, or saved findings
    #[arg(required = true, value_name = "DIR")]
    pub paths: Vec<PathBuf>,
    /// Where to write the page [default: report.html in the first folder]
    #[arg(long, short = 'o', value_name = "FILE", aliases = ["out", "output"])]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Faults {
    /// Fuzz with each fault until it is found, and print a Markdown table; with names, only those faults
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',')]
    pub hunt: Option<Vec<String>>,
    /// The seeds that each hunt may use
    #[arg(long, value_name = "A..B", default_value = "0..20000", value_parser = parse_seeds, requires = "hunt")]
    pub seeds: Range<u64>,
    /// Keep each hunt's campaign in a folder under this one
    #[arg(long, value_name = "DIR", requires = "hunt")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub workers: Workers,
}

impl Comparison {
    pub fn proving(&self) -> Option<Proving> {
        let time = self.prove_time.unwrap_or(Proving::default().time);
        self.prove.then(|| Proving { solver: self.solver.clone(), unroll: self.prove_unroll, time })
    }
}

impl OwnPasses {
    pub fn list(&self) -> Option<Vec<String>> {
        let names = self.passes.as_ref()?.split([',', ' ']).filter(|name| !name.is_empty());
        Some(names.map(Into::into).collect())
    }

    pub fn setup(&self) -> Setup {
        Setup { fault: self.fault.clone(), max_id_bound: self.max_id_bound, ..Setup::default() }
    }
}

impl SubjectOptions {
    pub fn setup(&self) -> Setup {
        let limits = Limits { time: self.timeout.unwrap_or(Limits::default().time), memory: self.memory_limit << 20 };
        Setup { against: self.against.as_deref().map(crate::against::as_typed), limits, ..self.own.setup() }
    }

    pub fn recipe(
        &self,
        generator: Generator,
        corpus: &[PathBuf],
        dialect: Dialect,
        context: &super::Context,
    ) -> Recipe {
        let (args, wave_sizes) = (context.args.clone(), context.wave_sizes.clone());
        Recipe { generator, corpus: corpus.into(), passes: self.own.list(), args, wave_sizes, dialect }
    }
}

impl Workers {
    pub fn jobs(&self) -> usize {
        self.jobs.map_or_else(parallel::all_cores, usize::from)
    }
}

fn wave_size(text: &str) -> Result<u32> {
    text.trim()
        .parse()
        .ok()
        .filter(|size| WAVE_SIZES.contains(size))
        .ok_or(Error::new("a wave size is 4, 8, 16, 32, 64 or 128"))
}

fn share(text: &str) -> Result<f64> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or(Error::new("a share is a number from 0 to 1"))
}

/// A time with units. A bare number is seconds.
fn time(text: &str) -> Result<Duration> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text)).map_err(Error::new)
}
