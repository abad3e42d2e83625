//! The `wavecheck` command.

fn main() -> std::process::ExitCode {
    wavecheck::main(&[])
}
