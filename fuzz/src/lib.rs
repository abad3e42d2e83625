//! The bodies of the cargo-fuzz targets, kept in a library so that `cargo test` runs them too.
//!
//! Each returns the text to crash with, if it finds something.

mod edits;
mod novelty;
mod parsers;
mod passes;
mod programs;

pub use arbitrary::{Arbitrary, Unstructured};
pub use edits::mutate;
pub use novelty::is_novel;
pub use parsers::{parse_dxil, parse_hlsl, parse_ir, parse_pipeline, parse_spirv, parse_spirv_assembly};
pub use passes::{Session, engines, hlsl_passes, ir_passes, ir_round_trip};
pub use programs::{AnyProgram, HlslProgram, IrProgram};

/// What a target says of one input: nothing, or the story of a finding.
pub type Verdict = Result<(), String>;

/// Makes the function `$body` of this crate a libFuzzer target or, in a build without libFuzzer, a
/// program that runs it on the files named on the command line.
#[macro_export]
macro_rules! target {
    // An input is kept only if the passes did something new with it, and is changed a statement at a time.
    ($body:ident: $input:ty, by passes) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(init: $crate::leave_entropic_schedule(), |input: $input| -> libfuzzer_sys::Corpus {
            let case = input.case();
            if let Err(story) = $crate::$body(input) {
                panic!("{story}");
            }
            if $crate::is_novel(&case) { libfuzzer_sys::Corpus::Keep } else { libfuzzer_sys::Corpus::Reject }
        });

        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, dice: u32| {
            $crate::mutate(&mut data[..most], size, dice)
        });

        $crate::target!(@replay $body: $input);
    };
    ($body:ident: $input:ty) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|input: $input| {
            if let Err(story) = $crate::$body(input) {
                panic!("{story}");
            }
        });

        $crate::target!(@replay $body: $input);
    };
    (@replay $body:ident: $input:ty) => {
        #[cfg(not(fuzzing))]
        fn main() -> std::process::ExitCode {
            $crate::replay(|bytes| {
                let input = <$input as $crate::Arbitrary>::arbitrary_take_rest($crate::Unstructured::new(bytes));
                $crate::$body(input.map_err(|error| error.to_string())?)
            })
        }
    };
}

/// Starts the target again with `-entropic=0`, unless the user has chosen. A program has so many features that
/// libFuzzer's usual schedule would take more of the time than the checks.
pub fn leave_entropic_schedule() {
    #[cfg(unix)]
    if let Ok(own) = std::env::current_exe()
        && !std::env::args_os().any(|word| word.as_encoded_bytes().starts_with(b"-entropic="))
    {
        use std::os::unix::process::CommandExt;
        // If that fails, the run is only slower.
        let _ = std::process::Command::new(own).arg("-entropic=0").args(std::env::args_os().skip(1)).exec();
    }
}

/// Runs `body` on each file named on the command line, and fails if any gives a finding.
pub fn replay(body: impl Fn(&[u8]) -> Verdict) -> std::process::ExitCode {
    let mut code = std::process::ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        if let Err(story) = std::fs::read(&path).map_err(|error| error.to_string()).and_then(|bytes| body(&bytes)) {
            eprintln!("{path}: {story}");
            code = std::process::ExitCode::FAILURE;
        }
    }
    code
}
