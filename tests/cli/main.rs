//! The `wavecheck` binary, driven as a user would.

mod cache;
mod campaigns;
mod checks;
mod commands;
#[cfg(unix)]
mod dxc;
mod files;
mod folders;
mod init;
mod known;
mod library;
mod limits;
#[cfg(unix)]
mod nights;
#[cfg(unix)]
mod presets;
mod projects;
mod proofs;
#[cfg(unix)]
mod recorded;
mod reports;
mod settings;
#[cfg(unix)]
mod spirv_tools;
mod stored;
#[cfg(unix)]
mod strangers;
mod templates;
#[cfg(unix)]
mod tools;
mod verdicts;
mod vulkan;
mod warnings;
#[cfg(feature = "wasm")]
mod wasm;

use std::fmt::Debug;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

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

/// The binary under test. `WAVECHECK_UNDER_TEST` names another, such as an earlier release.
fn wavecheck() -> PathBuf {
    std::env::var_os("WAVECHECK_UNDER_TEST").map_or(env!("CARGO_BIN_EXE_wavecheck").into(), PathBuf::from)
}

/// A file or folder of the repository.
fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A folder to run wavecheck in.
struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
struct Ran {
    out: String,
    err: String,
}

impl Ran {
    /// Runs a command, which must exit with `code`.
    #[track_caller]
    fn of(command: &mut Command, code: i32) -> Self {
        Self::from(command.output().unwrap(), code, command)
    }

    #[track_caller]
    fn from(output: Output, code: i32, command: &dyn Debug) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        assert_eq!(output.status.code(), Some(code), "{command:?}\n{out}{err}");
        Self { out, err }
    }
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

    /// Writes a shell script that can be started as a program.
    #[cfg(unix)]
    fn script(&self, name: &str, body: &str) {
        // Another process writes it. A file that we held open could be inherited by another test's child, and be busy.
        let write = r#"mkdir -p "$(dirname "$1")" && printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        assert!(
            Command::new("sh").args(["-c", write, "sh"]).arg(self.path(name)).arg(body).status().unwrap().success()
        );
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(wavecheck());
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    /// Runs a command line, which must exit with `code`.
    #[track_caller]
    fn run(&self, code: i32, line: &str) -> Ran {
        Ran::of(&mut self.command(line), code)
    }

    #[track_caller]
    fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.run(code, &format!("{line} --json")).out).unwrap()
    }
}

/// One key of each of a document's shaders.
fn of_shaders(json: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.replace('\\', "/"));
    json["shaders"].as_array().unwrap().iter().map(|shader| text(&shader[key])).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// Says that a test is skipped for want of a tool. CI installs every tool, so there it fails.
#[track_caller]
fn skip(why: &str) {
    assert!(std::env::var_os("WAVECHECK_REQUIRE_TOOLS").is_none(), "{why}");
    // Past the test runner's capture, so that it shows.
    std::io::stderr().write_all(format!("skipped: {why}\n").as_bytes()).unwrap();
}

/// Whether an outside program is there. If it is not, the test is skipped.
fn is_installed(program: &str) -> bool {
    let found = which::which(program).is_ok();
    if !found {
        skip(&format!("{program} is not on PATH"));
    }
    found
}
