//! DXC's options, which may stand anywhere on the command line.

use std::path::Path;

use clap::CommandFactory;
use wavecheck_hlsl::Options;

use super::args::Cli;
use crate::sys::{Error, Result, bail};

/// Picks DXC's options out of the command line, and gives them with the words that are left for clap.
pub(super) fn split(words: Vec<String>) -> Result<(Options, Vec<String>)> {
    // No argument holds a zero byte, so one in front hides a word from DXC's grammar.
    const HIDDEN: char = '\0';
    let grammar = Cli::command();
    let options = || grammar.get_subcommands().chain([&grammar]).flat_map(|command| command.get_arguments());
    let takes_value = |word: &str| {
        let is_named = |option: &clap::Arg| word.strip_prefix("--").is_some_and(|name| option.get_long() == Some(name));
        word == "-o" || options().any(|option| is_named(option) && option.get_action().takes_values())
    };
    let end = words.iter().position(|word| word == "--");
    let marked = words.iter().enumerate().map(|(at, word)| {
        // A folder such as /Data is not the option /D.
        let is_path = word.starts_with('/')
            && !word[1..].contains('/')
            && Path::new(word).exists()
            && !words[at.max(1) - 1].starts_with('-');
        let is_ours = at == 0 || is_path || takes_value(&words[at - 1]) || end.is_some_and(|end| at > end);
        if is_ours { format!("{HIDDEN}{word}") } else { word.clone() }
    });
    let (options, rest) = Options::parse(&marked.collect::<Vec<_>>()).map_err(Error::new)?;
    let is_foreign =
        |word: &&String| word.len() > 2 && word.starts_with('-') && !word.starts_with("--") && !word.starts_with("-j");
    if let Some(word) = rest.iter().find(is_foreign) {
        bail!(
            "unknown option `{word}`: it is not one of DXC's that wavecheck knows, and wavecheck's own start with `--`"
        );
    }
    Ok((options, rest.into_iter().map(|word| word.trim_start_matches(HIDDEN).into()).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dxc_options_may_stand_anywhere() {
        Cli::command().debug_assert();
        let line = "wavecheck -T cs_6_6 check /E go a.hlsl --passes -O3 -DX=2 --json -j4 -- -Od";
        let (options, rest) = split(line.split(' ').map(Into::into).collect()).unwrap();
        assert_eq!(options.to_args().join(" "), "-T cs_6_6 -E go -D X=2");
        assert_eq!(rest.join(" "), "wavecheck check a.hlsl --passes -O3 --json -j4 -- -Od");
    }
}
