//! The `wavecheck` binary, driven as a user would.

mod campaigns;
mod checks;
mod commands;
mod dxc;
mod files;
mod library;
mod limits;
mod projects;
mod reports;
#[cfg(unix)]
mod spirv_tools;
mod templates;
mod vulkan;
#[cfg(feature = "wasm")]
mod wasm;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

/// Four lanes count the lanes below them.
const SCAN: &str = "RWStructuredBuffer<uint> Out : register(u0);
[numthreads(4, 1, 1)]
void main(uint i : SV_GroupIndex) {
    Out[i] = WavePrefixSum(i + 1);
}
";

const SCAN_PIPELINE: &str = "Shaders:
  - Stage: Compute
    Entry: main
Buffers:
  - { Name: Out, Format: UInt32, Stride: 4, FillSize: 16 }
  - { Name: Expected, Format: UInt32, Stride: 4, Data: [0, 1, 3, 6] }
Results:
  - { Result: Sums, Rule: BufferExact, Actual: Out, Expected: Expected }
DescriptorSets:
  - Resources:
    - { Name: Out, Kind: RWStructuredBuffer, DirectXBinding: { Register: 0, Space: 0 }, VulkanBinding: { Binding: 0 } }
";

/// A fault that many programs show.
const COMMON_FAULT: &str = "branch-hint-dropped";

/// The fault that [`ROUND_DOWN`] shows.
const FAULT: &str = "int-div-mul-cancelled";

const ROUND_DOWN: &str = "RWStructuredBuffer<uint> Out : register(u0);
RWStructuredBuffer<uint> Other : register(u1);
uint roundDown(uint x) { return x / 6 * 6; }
[numthreads(8, 1, 1)]
void main(uint i : SV_GroupIndex) {
    if (i > 2)
        Other[i] = WaveActiveMax(Other[i]) + 1;
    Out[i] = roundDown(i + 1);
}
";

/// A folder to run wavecheck in.
struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Sandbox {
    fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavecheck"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    /// Runs a command line, which must exit with `code`.
    #[track_caller]
    fn run(&self, code: i32, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        let ran = Ran { code: output.status.code().unwrap_or(-1), out, err };
        assert_eq!(ran.code, code, "wavecheck {line}\n{}{}", ran.out, ran.err);
        ran
    }

    #[track_caller]
    fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.run(code, &format!("{line} --json")).out).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// Whether an outside program is there. If it is not, says that the test is skipped.
fn is_installed(program: &str) -> bool {
    let found = Command::new(program).arg("--version").output().is_ok();
    if !found {
        eprintln!("skipped: {program} is not on PATH");
    }
    found
}
