//! Follows the `RUN` lines of an offload-test-suite test, with wavecheck as the compiler and as the device.
//! Nothing is written to disk and no program is started.

use std::collections::HashMap;
use std::path::Path;

use wavecheck_hlsl::Options;
use wavecheck_ir::Module;

use super::filecheck::Checks;
use super::{NotPassed, Settings, Tested, lit};
use crate::against::Passes;
use crate::check::Checkers;
use crate::input::{Part, PipelineFile, Shader, bundle};
use crate::run::execute;
use crate::sys::{Error, Result, bail, files};

struct Script<'a> {
    path: &'a Path,
    text: &'a str,
    parts: Vec<Part<'a>>,
    settings: &'a Settings,
    passes: Passes,
    api: &'static str,
    /// What each `-Fo` named.
    objects: HashMap<String, Vec<(Shader, Module)>>,
    /// What each `>` or `-o` named.
    outputs: HashMap<String, String>,
}

pub(super) fn run(path: &Path, settings: &Settings, checkers: &Checkers) -> Tested {
    let text = files::read_text(path)?;
    let api =
        lit::api(&text, settings.device.apis())?.ok_or(NotPassed::Skipped("it is for another platform".into()))?;
    let commands = lit::commands(&text, api)?;
    if commands.is_empty() {
        return Err(Error::new("it has no RUN line").into());
    }
    let (parts, passes) = (bundle::split(&text).1, Passes::new(&settings.setup, checkers.extra())?);
    let (objects, outputs) = Default::default();
    let mut script = Script { path, text: &text, parts, settings, passes, api, objects, outputs };
    commands.iter().try_for_each(|words| script.pipe(words))
}

impl Script<'_> {
    /// Runs commands that are joined by `|`.
    fn pipe(&mut self, words: &[String]) -> Tested {
        let mut printed = String::new();
        for command in words.split(|word| word == "|") {
            let command: Vec<String> = command.iter().filter(|word| *word != "2>&1").cloned().collect();
            let (command, target) = match &command[..] {
                [command @ .., arrow, target] if arrow == ">" => (command, Some(target)),
                command => (command, None),
            };
            printed = self.command(command, &printed)?;
            self.outputs.extend(target.map(|target| (target.clone(), printed.clone())));
        }
        Ok(())
    }

    fn command(&mut self, words: &[String], input: &str) -> Result<String, NotPassed> {
        let Some((program, args)) = words.split_first() else { return Ok(String::new()) };
        match program.as_str() {
            "split-file" => Ok(String::new()),
            "%dxc_target" | "%dxc_target_lib" => Ok(self.compile(args).map(|()| String::new())?),
            "%offloader" => self.offload(args),
            "FileCheck" => self.file_check(args, input).map(|()| String::new()),
            other => Err(NotPassed::Skipped(format!("`{other}` in a RUN line is not supported"))),
        }
    }

    /// The name and text of a part, or of a file beside the test.
    fn file(&self, word: &str) -> Result<(String, String)> {
        if let Some(name) = word.strip_prefix("%t/") {
            let Some(part) = self.parts.iter().find(|part| part.name == name) else { bail!("it has no part `{name}`") };
            return Ok((name.into(), part.text.into()));
        }
        let folder = files::folder_of(self.path).to_string_lossy();
        let path = word.replace("%s", &self.path.to_string_lossy()).replace("%S", &folder).replace("%p", &folder);
        files::read_text(Path::new(&path)).map(|text| (path, text))
    }

    fn compile(&mut self, args: &[String]) -> Result<()> {
        let (options, rest) = Options::parse(args).map_err(Error::new)?;
        let ([source], Some(object)) = (&rest[..], &options.output) else {
            bail!("expected one source and -Fo in `%dxc_target {}`", args.join(" "));
        };
        let mut args = [options.to_args(), self.settings.args.clone()].concat();
        if self.api == "Vulkan" {
            args.splice(0..0, ["-spirv".into(), "-fspv-target-env=vulkan1.3".into()]);
        }
        let (name, text) = self.file(source)?;
        let includes = self.parts.iter().map(|part| (part.name.into(), part.text.into())).collect();
        let shader = Shader { includes, ..Shader::from_text(&name, text, args) };
        let optimised = |entry: Shader| self.passes.optimise(&entry, None).map(|module| (entry, module));
        let entries = shader.split()?.into_iter().map(optimised).collect::<Result<_>>()?;
        self.objects.insert(object.clone(), entries);
        Ok(())
    }

    fn offload(&self, args: &[String]) -> Result<String, NotPassed> {
        let pipeline = args.iter().find(|word| files::has_extension(word, &["yaml"]));
        let (path, text) = self.file(pipeline.ok_or(Error::new("`%offloader` is given no pipeline"))?)?;
        let shaders: Vec<_> = args.iter().filter_map(|word| self.objects.get(word).cloned()).flatten().collect();
        let wave_size = self.settings.wave_sizes.first().copied().or(lit::wave_size(self.text));
        let file = PipelineFile { path, text };
        let ran = execute::run(&file, file.parse()?, &shaders, wave_size, self.settings.device)?;
        match ran.unfinished.iter().chain(&ran.failures).cloned().collect::<Vec<_>>() {
            problems if problems.is_empty() => Ok(ran.pipeline.offloader_text()),
            problems => Err(NotPassed::Failed(problems.join("\n"))),
        }
    }

    fn file_check(&self, args: &[String], input: &str) -> Tested {
        let (mut prefixes, mut input) = (Vec::new(), input);
        let mut words = args.iter().flat_map(|word| word.splitn(2, '='));
        while let Some(word) = words.next() {
            match word.trim_start_matches('-') {
                "%s" => {}
                "check-prefix" | "check-prefixes" => {
                    prefixes.extend(words.next().into_iter().flat_map(|list| list.split(',')))
                }
                "input-file" | "<" => {
                    input = words.next().and_then(|name| self.outputs.get(name)).map_or("", String::as_str)
                }
                _ => return Err(NotPassed::Skipped(format!("FileCheck's `{word}` is not supported"))),
            }
        }
        let checks = Checks::parse(self.text, if prefixes.is_empty() { &["CHECK"] } else { &prefixes });
        if checks.is_empty() {
            return Err(Error::new("FileCheck has no check lines").into());
        }
        checks.verify(input).map_err(NotPassed::Failed)
    }
}
