//! The command line.

mod args;
mod check;
mod compile;
mod console;
mod diff;
mod dxc_options;
mod fuzz;
mod hunt;
mod init;
mod json;
mod list;
mod reduce;
mod report;
mod results;
mod run;
mod test;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use serde_json::json;

use self::args::{Cli, Command};
use self::console::Console;
use crate::check::{Checkers, Isolation, worker};
use crate::input::{ExtraPasses, Inputs, PipelineFile};
use crate::run::vulkan;
use crate::sys::{Error, Result, cleanup, guard, parallel, process};

/// How a command ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Clean,
    Inconclusive,
    BadInput,
    Finding,
    /// wavecheck itself crashed.
    Bug,
}

impl Exit {
    fn of(error: &Error) -> Self {
        if error.is_internal() { Self::Bug } else { Self::BadInput }
    }

    fn code(self) -> u8 {
        match self {
            Self::Clean => 0,
            Self::Finding => 1,
            Self::BadInput => 2,
            Self::Inconclusive => 3,
            // As for any Rust program that panics.
            Self::Bug => 101,
        }
    }
}

/// What every command is given.
struct Context {
    console: Console,
    /// DXC's options, without `-Fo`.
    args: Vec<String>,
    /// `-Fo`.
    output: Option<PathBuf>,
    wave_sizes: Vec<u32>,
    seed: Option<u64>,
    extra: ExtraPasses,
}

impl Context {
    fn inputs(&self, pipeline: Option<&Path>) -> Result<Inputs> {
        let (pipeline, wave_sizes) = (pipeline.map(PipelineFile::read).transpose()?, self.wave_sizes.clone());
        Ok(Inputs { pipeline, seed: self.seed.unwrap_or(0), wave_sizes, ..Inputs::default() })
    }

    fn checkers(&self, in_process: bool) -> Checkers {
        Checkers::new(self.extra, if in_process { Isolation::InProcess } else { Isolation::Worker })
    }
}

/// Runs wavecheck's whole command line, with `extra` as further passes. Call it first thing in `main`: the worker
/// processes of a campaign are this same executable.
pub fn main(extra: ExtraPasses) -> ExitCode {
    if let Err(error) = cleanup::watch_signals() {
        return fail(&Console::new(false), &error).code().into();
    }
    parallel::with_large_stack(|| match worker::serve(extra) {
        Some(()) => ExitCode::SUCCESS,
        None => command_line(extra).code().into(),
    })
}

fn command_line(extra: ExtraPasses) -> Exit {
    process::adopt_own_name();
    // It is no part of the grammar, so that completions do not offer it.
    if let [_, command, folder] = &std::env::args_os().collect::<Vec<_>>()[..]
        && command == vulkan::host::COMMAND
    {
        return vulkan::host::serve(folder.as_ref())
            .map_or_else(|error| fail(&Console::new(false), &error), |()| Exit::Clean);
    }
    let words = std::env::args_os()
        .map(|word| word.into_string().map_err(|word| Error::new(format!("{word:?} is not valid Unicode"))));
    let split = words.collect::<Result<_>>().and_then(dxc_options::split);
    let console = Console::new(std::env::args_os().any(|word| word == "--json"));
    let (mut options, cli) = match split.map(|(options, rest)| (options, Cli::try_parse_from(rest))) {
        Ok((options, Ok(cli))) => (options, cli),
        Ok((_, Err(message))) => {
            let _ = message.print();
            if !message.use_stderr() {
                return Exit::Clean;
            }
            console.document(|| json!({ "error": message.to_string() }));
            return Exit::BadInput;
        }
        Err(error) => return fail(&console, &error),
    };
    let output = options.output.take().map(PathBuf::from);
    let console = Console::new(cli.json);
    let context =
        Context { console, args: options.to_args(), output, wave_sizes: cli.wave_size, seed: cli.seed, extra };
    let result = guard::catch(|| dispatch(&cli.command, &context)).map_err(Error::internal).flatten();
    context.console.done();
    result
        .and_then(|exit| context.console.close().map(|()| exit))
        .unwrap_or_else(|error| fail(&context.console, &error))
}

fn fail(console: &Console, error: &Error) -> Exit {
    console.error(error);
    console.document(|| json!({ "error": error.to_string() }));
    Exit::of(error)
}

fn dispatch(command: &Command, context: &Context) -> Result<Exit> {
    match command {
        Command::Check(args) => check::check(args, context),
        Command::Diff(args) => diff::diff(args, context),
        Command::Init(args) => init::init(args, context),
        Command::Run(args) => run::run(args, context),
        Command::Compile(args) => compile::compile(args, context),
        Command::Opt(args) => compile::opt(args, context),
        Command::Flags(args) => compile::flags(args, context),
        Command::Test(args) => test::test(args, context),
        Command::Gen(args) => fuzz::generate(args, context),
        Command::Fuzz(args) => fuzz::fuzz(args, context),
        Command::Reduce(args) => reduce::reduce(args, context),
        Command::BugReport(args) => reduce::bug_report(args, context),
        Command::Report(args) => report::report(args, context),
        Command::Passes => Ok(list::passes(context)),
        Command::Faults(args) if args.hunt.is_some() => hunt::hunt(args, context),
        Command::Faults(_) => Ok(list::faults(context)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "wavecheck", &mut script);
            context.console.emit(script);
            Ok(Exit::Clean)
        }
    }
}
