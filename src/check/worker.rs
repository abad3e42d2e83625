//! Worker processes, so that a pass that overflows its stack, hangs or eats all memory ends only its own check.
//!
//! A worker is this same executable with [`MARKER`] in its environment. It answers one JSON line with another.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Local, Task};
use crate::finding::Outcome;
use crate::input::cache::{self, Reads};
use crate::input::{ExtraPasses, Setup};
use crate::sys::cleanup::{self, Cleanup, lock};
use crate::sys::{About, Error, Result, guard, platform, process};

pub(crate) const OUT_OF_MEMORY: &str = "ran out of memory";
const MARKER: &str = "WAVECHECK_WORKER";
/// How long a worker may take to clean up.
const GRACE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
struct Request<T> {
    task: T,
    trace: Trace,
    time_limit: Duration,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Now(Option<String>),
    Hung(String),
    /// With the files that it looked for.
    Done(Box<Result<Outcome>>, Reads),
}

/// How a worker ended without an answer.
pub(crate) struct Death {
    /// The pass that was running, if one was and the worker said so.
    pub pass: Option<String>,
    pub how: String,
}

/// Whether a worker announces each pass, which is too slow to do always.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Trace {
    Off,
    On,
}

pub(crate) struct Worker {
    child: Arc<Mutex<Child>>,
    replies: BufReader<ChildStdout>,
    stderr: File,
    _cleanup: Cleanup,
}

/// Hangs up on a worker, which then ends its tool, removes its files and exits.
fn dismiss(child: &mut Child) {
    child.stdin = None;
    let start = Instant::now();
    while start.elapsed() < GRACE && matches!(child.try_wait(), Ok(None)) {
        std::thread::sleep(Duration::from_micros(200));
    }
    platform::kill(child);
}

impl Worker {
    pub fn start(setup: &Setup) -> Result<Self> {
        let stderr = process::capture()?;
        let spawn = || -> std::io::Result<_> {
            let mut command = Command::new(platform::own_executable()?);
            command.env(MARKER, serde_json::to_string(setup)?).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child = platform::detach(command.stderr(stderr.try_clone()?)).spawn()?;
            platform::limit_heap(&child, setup.limits.memory);
            let replies = BufReader::new(child.stdout.take().ok_or(std::io::ErrorKind::BrokenPipe)?);
            let child = Arc::new(Mutex::new(child));
            Ok(((child.clone(), replies), move || dismiss(&mut lock(&child))))
        };
        let ((child, replies), _cleanup) =
            Cleanup::of(|| spawn().about("cannot start a worker process (--in-process needs none)"))?;
        Ok(Self { child, replies, stderr, _cleanup })
    }

    pub(super) fn ask(&mut self, task: &Task, trace: Trace, time_limit: Duration) -> Result<Result<Outcome>, Death> {
        let mut line = match serde_json::to_string(&Request { task, trace, time_limit }) {
            Ok(line) => line + "\n",
            Err(error) => return Ok(Err(Error::new(error))),
        };
        // If the worker is gone, reading says so.
        let _ = lock(&self.child).stdin.as_mut().map(|requests| requests.write_all(line.as_bytes()));
        let mut pass = None;
        loop {
            line.clear();
            if matches!(self.replies.read_line(&mut line), Ok(0)) {
                return Err(Death { pass, how: self.cause_of_death() });
            }
            match serde_json::from_str(&line) {
                Ok(Reply::Done(result, reads)) => {
                    cache::note(reads);
                    return Ok(*result);
                }
                Ok(Reply::Now(now)) => pass = now,
                Ok(Reply::Hung(pass)) => return Err(Death { pass: Some(pass), how: process::HUNG.into() }),
                // A pass or a driver printed it.
                Err(_) => {}
            }
        }
    }

    fn cause_of_death(&mut self) -> String {
        let status = lock(&self.child).wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let said = self.stderr.try_clone().and_then(process::text_of).unwrap_or_default();
        let signs = [("has overflowed its stack", "overflowed the stack"), ("memory allocation of", OUT_OF_MEMORY)];
        let sign = signs.iter().find(|(sign, _)| said.contains(sign));
        sign.map_or_else(|| format!("crashed ({status})"), |(_, how)| (*how).into())
    }
}

/// What the worker's main thread is doing, for its watchdog.
struct Activity {
    pass: Option<String>,
    /// Counted in the watchdog's ticks, so that a suspended machine is not taken for a hang.
    elapsed: Duration,
    time_limit: Duration,
}

static ACTIVITY: Mutex<Activity> =
    Mutex::new(Activity { pass: None, elapsed: Duration::ZERO, time_limit: Duration::MAX });
static TRACE: AtomicBool = AtomicBool::new(false);

fn activity() -> MutexGuard<'static, Activity> {
    lock(&ACTIVITY)
}

fn reply(reply: &Reply) {
    // The first line break ends anything that a pass left half printed.
    let line = serde_json::to_string(reply).map(|json| format!("\n{json}\n"));
    if !line.is_ok_and(|line| std::io::stdout().write_all(line.as_bytes()).is_ok()) {
        cleanup::exit(1);
    }
}

fn watch() {
    loop {
        std::thread::sleep(TICK);
        let mut activity = activity();
        activity.elapsed += TICK;
        if let (true, Some(pass)) = (activity.elapsed > activity.time_limit, &activity.pass) {
            reply(&Reply::Hung(pass.clone()));
            cleanup::exit(1);
        }
    }
}

/// The parent's requests. Its end of the pipe closes however it ends, and this process then ends too, even mid-check.
fn requests() -> Receiver<String> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let _ = std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        cleanup::exit(0);
    });
    receiver
}

/// If this process was started as a worker, serves its parent until that hangs up, and gives `Some`.
pub(crate) fn serve(extra: ExtraPasses) -> Option<()> {
    // A wavecheck that a worker starts as a tool inherits the marker, but it has arguments.
    let marker = std::env::var(MARKER).ok().filter(|_| std::env::args_os().len() == 1)?;
    let setup = serde_json::from_str(&marker).map_err(Error::new);
    let mut local = setup.and_then(|setup| Local::new(&setup, extra));
    guard::observe(Box::new(|pass| {
        let mut activity = activity();
        (activity.pass, activity.elapsed) = (pass.map(Into::into), Duration::ZERO);
        if TRACE.load(Ordering::Relaxed) {
            reply(&Reply::Now(activity.pass.clone()));
        }
    }));
    std::thread::spawn(watch);
    for line in requests() {
        let answer = |request: Request<Task>| {
            TRACE.store(request.trace == Trace::On, Ordering::Relaxed);
            activity().time_limit = request.time_limit;
            local.as_mut().map_err(|error| error.clone())?.perform(&request.task)
        };
        let (result, reads) = cache::recording(|| serde_json::from_str(&line).map_err(Error::new).and_then(answer));
        reply(&Reply::Done(Box::new(result), reads));
    }
    Some(())
}
