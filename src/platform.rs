//! Everything that differs between operating systems.

use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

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

/// Caps a child's heap, and its processor time so that it ends even if we are killed first. Only Linux can do this
/// to another process; elsewhere the time limit that we enforce by waiting is the only one.
#[cfg(target_os = "linux")]
pub(crate) fn confine(child: &Child, memory: u64, time: Option<Duration>) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
    let seconds = time.map(|time| (time.as_secs() + 2).saturating_mul(cores));
    for (resource, limit) in [(Resource::Data, Some(memory)), (Resource::Core, Some(0)), (Resource::Cpu, seconds)] {
        if limit.is_some() {
            // This fails only if the child has already ended, or is under a tighter limit.
            let _ = prlimit(Some(Pid::from_child(child)), resource, Rlimit { current: limit, maximum: limit });
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn confine(_: &Child, _memory: u64, _time: Option<Duration>) {}

/// Ends a child that was started with [`detach`] and has not been waited for.
pub(crate) fn kill(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    let _ = child.kill();
    let _ = child.wait();
}

/// Whether a process ended by a signal or an unhandled exception, and not by its own choice.
pub(crate) fn crashed(status: ExitStatus) -> bool {
    // Windows reports an exception as an exit code with the top bit set.
    status.code().is_none_or(|code| cfg!(windows) && code < 0)
}

/// This program. On Linux it can still be started after a rebuild has replaced its file.
pub(crate) fn own_executable() -> std::io::Result<PathBuf> {
    let image = PathBuf::from("/proc/self/exe");
    let named = std::env::current_exe()?;
    Ok(if !named.exists() && image.exists() { image } else { named })
}

/// The file names that a program called `name` may have.
pub(crate) fn program_names(name: &str) -> Vec<String> {
    let suffixes: &[&str] = if cfg!(windows) { &[".exe", ""] } else { &[""] };
    suffixes.iter().map(|suffix| format!("{name}{suffix}")).collect()
}

/// Makes temporary files that get the permissions of any new file, since they are to be renamed and kept.
pub(crate) fn ordinary_file() -> tempfile::Builder<'static, 'static> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder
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
