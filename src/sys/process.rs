//! Runs outside programs: without a shell, under limits on time and memory.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::cleanup::{self, Cleanup};
use super::crash::LastWords;
use super::platform::{self, Fate};
use super::{About, Error, Result, files};

/// How [`ProcessEnd::Crash`] opens when a program ran out of time.
pub(crate) const HUNG_FOR: &str = "hung for";

/// The message about a pass that ran out of time.
pub(crate) const HUNG: &str = "did not finish within the time limit";

static STARTED_AS: OnceLock<String> = OnceLock::new();

/// Makes [`own_name`] the name by which the user started this process.
pub(crate) fn adopt_own_name() {
    STARTED_AS.get_or_init(|| std::env::args_os().next().unwrap_or_default().to_string_lossy().into());
}

/// The program to name in the commands that we suggest.
pub(crate) fn own_name() -> &'static str {
    STARTED_AS.get().map_or("wavecheck", String::as_str)
}

/// How long one pass or one run of a tool may take, and how much memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Past this it has hung.
    pub time: Duration,
    /// In bytes. Enforced on Linux.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 4 << 30 }
    }
}

/// An outside program that has been found.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub path: PathBuf,
    limits: Limits,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ProcessEnd {
    Success,
    /// It chose to exit with this code.
    Failure(i32),
    /// It crashed or ran out of time. The first line says which, and any second what tells this crash from others.
    Crash(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub ending: ProcessEnd,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// What the program had to say about a failure: from its first error on, or else from after its warnings.
    pub fn complaint(&self) -> String {
        const LINES: usize = 6;
        let streams = [&self.stderr, &self.stdout].map(|text| text.trim());
        let from_error = streams.iter().find_map(|text| Some((*text, text.lines().position(is_error)?)));
        let (said, first) = from_error.unwrap_or_else(|| {
            let said = streams[usize::from(streams[0].is_empty())];
            let is_warning = |line: &str| clipped(line).to_lowercase().trim_start_matches('[').starts_with("warn");
            (said, said.lines().position(|line| !is_warning(line)).unwrap_or(0))
        });
        said.lines().skip(first).take(LINES).map(clipped).collect::<Vec<_>>().join("\n")
    }
}

/// Whether a line opens an error, as `a.hlsl:1:2: error: …`, `ERROR: …`, `error[E1]: …` or `a(1): error 30: …` do.
fn is_error(line: &str) -> bool {
    let line = clipped(line).to_lowercase();
    line.split_once("error").is_some_and(|(before, after)| {
        let has_code =
            after.split_once(':').is_some_and(|(code, _)| code.trim().len() < 10 && !code.trim().contains(' '));
        // A line of quoted source follows a bar.
        has_code && !before.contains("warning") && !before.contains('|') && !before.ends_with(char::is_alphanumeric)
    })
}

/// As much of a line from a program as is worth keeping.
pub(crate) fn clipped(line: &str) -> String {
    const WIDTH: usize = 500;
    line.char_indices().nth(WIDTH).map_or_else(|| line.into(), |(at, _)| format!("{}...", &line[..at]))
}

impl Program {
    /// Finds `name` at `path` if there is one, else on PATH. `install` says where a user can get it.
    pub fn find(name: &str, path: Option<&Path>, install: &str, limits: Limits) -> Result<Self> {
        let found = match path {
            Some(path) if path.is_dir() => {
                which::which(std::path::absolute(path).about(path.display())?.join(name)).ok()
            }
            Some(path) => path.is_file().then(|| path.into()),
            None => which::which(name).ok(),
        };
        match (found, path) {
            (Some(found), _) => Ok(Self { path: std::path::absolute(&found).about(found.display())?, limits }),
            (None, Some(path)) => Err(Error::system(format_args!("{name} is not at {}", path.display()))),
            (None, None) => Err(Error::system(format_args!("{name} is not on PATH; {install}"))),
        }
    }

    /// The same program, which has hung after `limit` at the latest.
    pub fn with_time_limit(&self, limit: Duration) -> Self {
        Self { path: self.path.clone(), limits: Limits { time: self.limits.time.min(limit), ..self.limits } }
    }

    /// Runs the program in `folder` and waits for it. It is an error if the run says nothing about the program's input.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, folder: &Path) -> Result<Output> {
        let mut command = Command::new(&self.path);
        command.args(args).current_dir(folder).stdin(Stdio::null());
        let output = self.supervise(&mut command).about(format_args!("cannot run {}", self.path.display()))?;
        ensure_still_there(folder).map(|()| output)
    }

    fn supervise(&self, command: &mut Command) -> Result<Output> {
        // Files, since a full pipe would stall the child while we wait for it.
        let [stdout, stderr] = [capture()?, capture()?];
        let (child, cleanup) = Cleanup::of(|| {
            command
                .stdout(stdout.try_clone().map_err(Error::system)?)
                .stderr(stderr.try_clone().map_err(Error::system)?);
            let child = platform::spawn_tool(command, self.limits.time).map_err(Error::system)?;
            let child = Arc::new(Mutex::new(child));
            Ok((child.clone(), move || platform::kill(&mut cleanup::lock(&child))))
        })?;
        let waited = wait(&child, self.limits, [&stdout, &stderr]).map_err(Error::system)?;
        drop(cleanup);
        cleanup::ensure_running()?;
        let [stdout, stderr] = [stdout, stderr].map(|file| text_of(file).map_err(Error::system));
        let mut output = Output { ending: ProcessEnd::Success, stdout: stdout?, stderr: stderr? };
        output.ending = match waited {
            Waited::Ended(status) => ending(status, &output)?,
            Waited::TooLong => {
                ProcessEnd::Crash(format!("{HUNG_FOR} {}", humantime::format_duration(self.limits.time)))
            }
            Waited::TooLarge => ProcessEnd::Crash(format!("used more than {} MiB of memory", self.limits.memory >> 20)),
            Waited::TooLoud => ProcessEnd::Crash(format!("printed more than {} MiB", files::FILE_SIZE_LIMIT >> 20)),
        };
        Ok(output)
    }
}

/// Fails if one of our temporary files or folders has been removed, so that no program is blamed for missing it.
pub(crate) fn ensure_still_there(path: &Path) -> Result<()> {
    std::fs::metadata(path).map(drop).about(format_args!("{} was removed while in use", path.display()))
}

/// A nameless file for what a child prints.
pub(crate) fn capture() -> Result<File> {
    tempfile::tempfile().about(format_args!("cannot make a temporary file in {}", std::env::temp_dir().display()))
}

fn ending(status: ExitStatus, output: &Output) -> Result<ProcessEnd> {
    let words = || LastWords::of(&output.stderr);
    let crash = |how: String| {
        let signature = words().signature().map(|signature| format!("\n{signature}"));
        ProcessEnd::Crash(format!("crashed {how}{}", signature.unwrap_or_default()))
    };
    match platform::fate(status) {
        Fate::Exited(0) => Ok(ProcessEnd::Success),
        Fate::Exited(code) if words().tell_of_a_crash() => Ok(crash(format!("with exit code {code}"))),
        Fate::Exited(_) if output.stderr.contains("No space left on device") => Err(Error::system(output.complaint())),
        Fate::Exited(code) => Ok(ProcessEnd::Failure(code)),
        Fate::Crashed(status) => Ok(crash(format!("({status})"))),
        Fate::NeverStarted => Err(Error::system(format_args!("it does not start ({status}): {}", output.complaint()))),
        Fate::Terminated => Err(Error::system(format_args!("something else ended it ({status})"))),
    }
}

enum Waited {
    Ended(ExitStatus),
    TooLong,
    TooLoud,
    TooLarge,
}

fn wait(child: &Mutex<Child>, limits: Limits, outputs: [&File; 2]) -> std::io::Result<Waited> {
    const LONGEST_NAP: Duration = Duration::from_millis(20);
    let mut waited = Duration::ZERO;
    let (id, mut next_weighing) = (cleanup::lock(child).id(), LONGEST_NAP);
    while waited < limits.time {
        if let Some(status) = cleanup::lock(child).try_wait()? {
            return Ok(Waited::Ended(status));
        }
        if outputs.iter().any(|file| file.metadata().is_ok_and(|file| file.len() > files::FILE_SIZE_LIMIT)) {
            return Ok(Waited::TooLoud);
        }
        // Most runs are over before there is any need to look.
        if waited >= next_weighing {
            next_weighing = waited + LONGEST_NAP;
            if platform::memory_in_use(&cleanup::lock(child)) > limits.memory {
                return Ok(Waited::TooLarge);
            }
        }
        let start = Instant::now();
        platform::nap_while_running(id, waited, LONGEST_NAP);
        // Time in which the machine was suspended does not count.
        waited += start.elapsed().min(2 * LONGEST_NAP);
    }
    Ok(Waited::TooLong)
}

/// What a child wrote to a file that it shared with us.
pub(crate) fn text_of(mut file: File) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(files::FILE_SIZE_LIMIT).read_to_end(&mut bytes)?;
    Ok(files::decode(&bytes))
}

/// Words as one line that a shell reads back as those words.
pub(crate) fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| {
        let plain = |c: char| c.is_alphanumeric() || "-_./=,:+@%".contains(c);
        if !word.is_empty() && word.chars().all(plain) {
            word.into()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<String>>().join(" ")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn endings_are_told_apart() {
        let limits = Limits { time: Duration::from_secs(2), ..Limits::default() };
        let shell = Program::find("sh", None, "", limits).unwrap();
        let run = |script: &str| shell.run(["-c", script], Path::new(".")).unwrap();
        assert_eq!(run("echo out").stdout, "out\n");
        assert_eq!(run("exit 3").ending, ProcessEnd::Failure(3));
        assert!(matches!(run("kill -SEGV $$").ending, ProcessEnd::Crash(why) if why.contains("SIGSEGV")));
        assert!(matches!(run("sleep 600").ending, ProcessEnd::Crash(why) if why.contains("hung")));
    }

    #[test]
    fn a_command_line_reads_back() {
        let words = ["a b", "it's", "", "-DX=1", "$HOME"];
        assert_eq!(shlex::split(&command_line(words)).unwrap(), words);
    }
}
