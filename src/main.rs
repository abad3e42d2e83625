//! The `wavecheck` command.

// A check makes and drops many small modules and programs, at which the system's allocator is slow.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    wavecheck::main(&[])
}
