//! Runs outside programs: without a shell, under limits on time and memory.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::error::{About, Result, bail};
use crate::{files, platform};

/// How [`Ending::Crash`] opens when a program ran out of time.
pub(crate) const HUNG_FOR: &str = "hung for";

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
pub(crate) enum Ending {
    Success,
    /// It chose to exit with this code.
    Failure(i32),
    /// It was killed by a signal, or ran out of time. The text says which.
    Crash(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The first lines of what the program had to say about a failure.
    pub fn complaint(&self) -> String {
        const LINES: usize = 6;
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        said.trim().lines().take(LINES).collect::<Vec<_>>().join("\n")
    }
}

impl Program {
    /// Finds `name` at `path` if there is one, else on PATH. `install` says where a user can get it.
    pub fn find(name: &str, path: Option<&Path>, install: &str, limits: Limits) -> Result<Self> {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let in_folder = |folder: PathBuf| {
            platform::program_names(name).into_iter().map(|name| folder.join(name)).find(|file| file.is_file())
        };
        let found = match path {
            Some(path) if path.is_dir() => in_folder(path.into()),
            Some(path) => path.is_file().then(|| path.into()),
            None => std::env::split_paths(&folders).find_map(in_folder),
        };
        match (found, path) {
            (Some(found), _) => Ok(Self { path: std::path::absolute(&found).about(found.display())?, limits }),
            (None, Some(path)) => bail!("{name} is not at {}", path.display()),
            (None, None) => bail!("{name} is not on PATH; {install}"),
        }
    }

    /// The same program, which has hung after `limit` at the latest.
    pub fn with_time_limit(&self, limit: Duration) -> Self {
        Self { path: self.path.clone(), limits: Limits { time: self.limits.time.min(limit), ..self.limits } }
    }

    /// Runs the program in `folder` and waits for it.
    pub fn run(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>, folder: &Path) -> Result<Output> {
        let attempt = || -> std::io::Result<Output> {
            // Files, since a full pipe would stall the child while we wait for it.
            let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
            let mut command = Command::new(&self.path);
            command.args(args).current_dir(folder).stdin(Stdio::null());
            let mut child =
                platform::detach(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?)).spawn()?;
            platform::confine(&child, self.limits.memory, Some(self.limits.time));
            let ending = match wait(&mut child, self.limits.time)? {
                None => Ending::Crash(format!("{HUNG_FOR} {}", humantime::format_duration(self.limits.time))),
                Some(status) if status.success() => Ending::Success,
                Some(status) if platform::crashed(status) => Ending::Crash(format!("crashed ({status})")),
                Some(status) => Ending::Failure(status.code().unwrap_or(1)),
            };
            Ok(Output { ending, stdout: text_of(stdout)?, stderr: text_of(stderr)? })
        };
        attempt().about(format_args!("cannot run {}", self.path.display()))
    }
}

/// Waits for `child`, or kills it after `limit` and gives `None`.
fn wait(child: &mut Child, limit: Duration) -> std::io::Result<Option<ExitStatus>> {
    const LONGEST_NAP: Duration = Duration::from_millis(20);
    let mut waited = Duration::ZERO;
    while waited < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        let start = Instant::now();
        std::thread::sleep((waited / 32).clamp(Duration::from_micros(200), LONGEST_NAP));
        // Time in which the machine was suspended does not count.
        waited += start.elapsed().min(2 * LONGEST_NAP);
    }
    platform::kill(child);
    Ok(None)
}

/// What a child wrote to a file that it shared with us.
pub(crate) fn text_of(mut file: File) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(files::FILE_SIZE_LIMIT).read_to_end(&mut bytes)?;
    Ok(files::decode(&bytes))
}

/// A folder for a tool's files, removed when dropped.
pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("wavecheck-").tempdir().about("cannot make a temporary folder")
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
        assert_eq!(run("exit 3").ending, Ending::Failure(3));
        assert!(matches!(run("kill -SEGV $$").ending, Ending::Crash(why) if why.contains("SIGSEGV")));
        assert!(matches!(run("sleep 600").ending, Ending::Crash(why) if why.contains("hung")));
    }

    #[test]
    fn a_command_line_reads_back() {
        let words = ["a b", "it's", "", "-DX=1", "$HOME"];
        assert_eq!(shlex::split(&command_line(words)).unwrap(), words);
    }
}
