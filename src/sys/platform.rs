//! Everything that differs between operating systems.

use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

#[cfg(target_os = "linux")]
use rustix::process::{Pid, PidfdFlags, Resource, Rlimit, getrlimit, pidfd_open, prlimit, setrlimit};

/// Keeps Ctrl-C at the terminal from reaching a child, and lets [`kill`] reach the child's own children.
pub(crate) fn detach(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
    command
}

/// Caps a worker's heap. Only Linux can do this to another process.
pub(crate) fn limit_heap(child: &Child, bytes: u64) {
    #[cfg(target_os = "linux")]
    {
        // The hard limit stays, so that `spawn_tool` can lift this one.
        set_limit(child, Resource::Data, Rlimit { current: Some(bytes), ..getrlimit(Resource::Data) });
        set_limit(child, Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (child, bytes);
}

#[cfg(target_os = "linux")]
fn set_limit(child: &Child, resource: Resource, limit: Rlimit) {
    // This fails only if the child has already ended, or is under a tighter limit.
    let _ = prlimit(Some(Pid::from_child(child)), resource, limit);
}

/// Starts a tool, with a cap on its processor time so that it ends even if we are killed first. It does not inherit
/// the cap on our heap, since a sanitizer reserves terabytes that it never uses: see [`memory_in_use`].
#[cfg(target_os = "linux")]
pub(crate) fn spawn_tool(command: &mut Command, time: Duration) -> std::io::Result<Child> {
    let own = getrlimit(Resource::Data);
    setrlimit(Resource::Data, Rlimit { current: own.maximum, ..own })?;
    let spawned = detach(command).spawn();
    setrlimit(Resource::Data, own)?;
    let child = spawned?;
    let seconds = (time.as_secs() + 2).saturating_mul(super::parallel::all_cores() as u64);
    for (resource, limit) in [(Resource::Core, 0), (Resource::Cpu, seconds)] {
        set_limit(&child, resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    Ok(child)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn spawn_tool(command: &mut Command, _: Duration) -> std::io::Result<Child> {
    detach(command).spawn()
}

/// Sleeps for `longest` at most, and not much past the end of a child that has run for `so_far`. Only Linux can wake us
/// when it ends.
pub(crate) fn nap_while_running(child: u32, so_far: Duration, longest: Duration) {
    #[cfg(target_os = "linux")]
    if let Some(Ok(process)) = Pid::from_raw(child as i32).map(|pid| pidfd_open(pid, PidfdFlags::empty())) {
        use rustix::event::{PollFd, PollFlags, poll};
        // A signal may cut it short, which does no harm.
        let _ = poll(&mut [PollFd::new(&process, PollFlags::IN)], longest.try_into().ok().as_ref());
        return;
    }
    let _ = child;
    std::thread::sleep((so_far / 32).clamp(Duration::from_micros(200), longest));
}

/// The bytes of memory that a child and its descendants have filled. Only Linux says.
pub(crate) fn memory_in_use(child: &Child) -> u64 {
    let kibibytes = |pid: u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    family(child.id()).into_iter().filter_map(kibibytes).sum::<u64>() << 10
}

/// Ends a child that was started with [`detach`], and all that it has started, unless it has ended already.
pub(crate) fn kill(child: &mut Child) {
    if !matches!(child.try_wait(), Ok(None)) {
        return;
    }
    #[cfg(unix)]
    for pid in family(child.id()).into_iter().filter_map(|pid| rustix::process::Pid::from_raw(pid as i32)) {
        // This fails for those that lead no group, which end with their leader's.
        let _ = rustix::process::kill_process_group(pid, rustix::process::Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

/// A process and, on Linux, its descendants. Wrappers such as `timeout` start groups of their own.
fn family(pid: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String = threads.filter_map(|it| std::fs::read_to_string(it.path().join("children")).ok()).collect();
    let children = children.split_whitespace().filter_map(|child| child.parse().ok());
    std::iter::once(pid).chain(children.flat_map(family)).collect()
}

/// What an exit status says of a program, or of the one that it wraps.
pub(crate) enum Fate {
    Exited(i32),
    /// With the status of the program that crashed.
    Crashed(ExitStatus),
    /// The loader or a shell could not start it.
    NeverStarted,
    /// It was asked to end, as by a job scheduler.
    Terminated,
}

#[cfg(unix)]
pub(crate) fn fate(status: ExitStatus) -> Fate {
    use std::os::unix::process::ExitStatusExt;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    // A shell adds 128 to the signal that ended its command.
    let signal = match status.code() {
        Some(126 | 127) => return Fate::NeverStarted,
        Some(code @ 129..=159) => code - 128,
        Some(code) => return Fate::Exited(code),
        None => status.signal().unwrap_or_default(),
    };
    if [SIGHUP, SIGINT, SIGTERM].contains(&signal) {
        Fate::Terminated
    } else {
        Fate::Crashed(ExitStatus::from_raw(signal))
    }
}

#[cfg(not(unix))]
pub(crate) fn fate(status: ExitStatus) -> Fate {
    // An exception is an exit code with the top bit set.
    match status.code().map(i32::cast_unsigned) {
        Some(0xC000_0135 | 0xC000_0139 | 0xC000_007B | 9009) => Fate::NeverStarted,
        Some(0xC000_013A) => Fate::Terminated,
        Some(code @ ..0x8000_0000) => Fate::Exited(code.cast_signed()),
        _ => Fate::Crashed(status),
    }
}

/// This program. On Linux it can still be started after a rebuild has replaced its file.
pub(crate) fn own_executable() -> std::io::Result<PathBuf> {
    let image = PathBuf::from("/proc/self/exe");
    let named = std::env::current_exe()?;
    Ok(if !named.exists() && image.exists() { image } else { named })
}

/// Splits a command line into words. On Windows a backslash is part of a path, not an escape.
pub(crate) fn split_command(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { shlex::split(&line.replace('\\', "\\\\")) } else { shlex::split(line) }
}

/// Makes glibc keep what this thread frees, and grow its heap in one step. Otherwise each large vector is mapped and
/// unmapped, and its pages are faulted in anew. glibc sets both thresholds by the largest mapped block yet freed.
pub(crate) fn widen_heap() {
    const BLOCK: usize = 16 << 20;
    if cfg!(target_env = "gnu") && cfg!(target_os = "linux") {
        for _ in 0..2 {
            drop(std::hint::black_box(Vec::<u8>::with_capacity(BLOCK)));
        }
    }
}
