//! Any compiler as a subject: a command that makes SPIR-V or DXIL from HLSL, or SPIR-V from SPIR-V.

use std::path::{Path, PathBuf};
use std::time::Duration;

use wavecheck_ir::{Language, Module};
use wavecheck_oracle::Rules;
use wavecheck_smith::Profile;

use super::options::ToolOptions;
use super::{Subject, Trial, latitude, output};
use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, Shader, TEMPLATE};
use crate::sys::{About, Limits, ProcessEnd, Program, Result, Scratch, bail, files, platform, process};

const HLSL: &str = "{hlsl}";
const SPIRV: &str = "{spirv}";
const ENTRY: &str = "{entry}";
const OUT: &str = "{out}";
/// A whole word, which becomes DXC's options.
const ARGS: &str = "{args}";
/// The name of the output, to which the template may add an extension.
const OUTPUT_STEM: &str = "output";

/// The programs that run the file after them, and the extensions of other code that a command may name.
const INTERPRETERS: [&str; 6] = ["sh", "bash", "dash", "python", "perl", "node"];
const SCRIPTS: [&str; 8] = ["sh", "py", "js", "ps1", "jar", "wasm", "so", "dll"];

pub(super) struct Template {
    program: Program,
    /// The program as the user wrote it, then its arguments.
    words: Vec<String>,
    /// The program's name, which stands for a pass.
    name: String,
}

impl Template {
    pub fn new(template: &str, limits: Limits) -> Result<Self> {
        let words = platform::split_command(template).unwrap_or_default();
        let mentions = |placeholder| words.iter().skip(1).any(|word| word.contains(placeholder));
        if mentions(HLSL) == mentions(SPIRV) || !mentions(OUT) {
            bail!("--against {template}: a command needs a program, then one of {HLSL} and {SPIRV}, and {OUT}");
        }
        let path = Path::new(&words[0]);
        let program =
            Program::find(&words[0], (path.components().count() > 1).then_some(path), "give its path", limits)?;
        Ok(Self { program, name: path.file_stem().unwrap_or_default().to_string_lossy().into(), words })
    }

    fn mentions(&self, placeholder: &str) -> bool {
        self.words.iter().any(|word| word.contains(placeholder))
    }

    /// What the command is given, which is also the reference for what it makes.
    fn input(&self, shader: &Shader) -> Result<Shader> {
        if self.mentions(SPIRV) {
            return shader.to_spirv();
        }
        if shader.language() != Language::Hlsl {
            bail!("{}: the command takes HLSL", shader.path);
        }
        // A command that is not handed the options must still see the macros that they define.
        let has_macros = !self.mentions(ARGS) && !shader.options()?.defines.is_empty();
        Ok(shader.preprocessed().filter(|_| has_macros).map_or_else(|| shader.standalone(), |(whole, _)| whole))
    }

    fn expand(&self, shader: &Shader, module: &Module, input: &Path, output: &Path) -> Result<Vec<String>> {
        let ToolOptions { options, entry, profile } = ToolOptions::of(shader, module)?;
        // SPIR-V allows any text as a name, and a word with spaces is likely to be a script.
        let is_in_script = self.words.iter().any(|word| word.contains(ENTRY) && word.contains(char::is_whitespace));
        if is_in_script && !entry.chars().all(|c| c.is_alphanumeric() || "_.{}".contains(c)) {
            bail!("{}: the entry point `{entry}` could be read as code; make {ENTRY} a word of its own", shader.path);
        }
        let values = [
            (ENTRY, entry),
            ("{profile}", profile.to_string()),
            ("{stage}", profile.stage.to_string()),
            (HLSL, input.display().to_string()),
            (SPIRV, input.display().to_string()),
            (OUT, output.display().to_string()),
        ];
        let expand = |word: &String| if word == ARGS { options.to_args() } else { vec![fill(word, &values)] };
        Ok(self.words.iter().flat_map(expand).collect())
    }

    /// Judges what the command left in `folder`.
    fn judge(&self, case: &Case, time: Duration, input: &Shader, folder: &Path) -> Result<Outcome> {
        let files = std::fs::read_dir(folder).about(folder.display())?.flatten().map(|entry| entry.path());
        let Some(path) = files.filter(|path| path.file_stem().is_some_and(|stem| stem == OUTPUT_STEM)).min() else {
            bail!("{} succeeded, but wrote nothing at {OUT}", self.name);
        };
        let (language, after) = match output::read(&self.name, files::read(&path)?) {
            Ok(read) => read,
            Err(unread) => return unread.outcome(&self.name, case),
        };
        let mut trial = Trial::start(case, time, input.load_beside(&after)?, &[&after], latitude([language]))?;
        let findings = trial.step(&self.name, after, Rules::default())?;
        Ok(trial.convict(findings))
    }
}

/// Replaces the placeholders in `word`, but none that a value brings with it.
fn fill(word: &str, values: &[(&str, String)]) -> String {
    let places = values.iter().filter_map(|(placeholder, value)| Some((word.split_once(placeholder)?, value)));
    match places.min_by_key(|((before, _), _)| before.len()) {
        Some(((before, after), value)) => format!("{before}{value}{}", fill(after, values)),
        None => word.into(),
    }
}

impl Subject for Template {
    fn name(&self) -> &str {
        TEMPLATE
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn files(&self) -> Vec<PathBuf> {
        // Other files that the command names may be its logs, or its state.
        let is_code = |word: &&String| {
            let path = Path::new(word);
            path.is_file() && (files::has_extension(path, &SCRIPTS) || which::which(Path::new(".").join(path)).is_ok())
        };
        let is_interpreter = INTERPRETERS.contains(&self.name.trim_end_matches(char::is_numeric));
        let script = self.words.get(1).filter(|word| is_interpreter && Path::new(word).is_file());
        let scripts = script.into_iter().chain(self.words[1..].iter().filter(is_code));
        std::iter::once(self.program.path.clone()).chain(scripts.map(PathBuf::from)).collect()
    }

    fn profile(&self) -> Profile {
        // Which of the two an HLSL compiler makes is not known until it has run.
        if self.mentions(SPIRV) {
            Profile::SPIRV_OPT
        } else {
            Profile { features: Profile::SPIRV_OPT.features & Profile::DXC.features, ..Profile::DXC }
        }
    }

    fn takes_ir(&self) -> bool {
        self.mentions(SPIRV)
    }

    fn accepts(&self, _: &[String]) -> Result<()> {
        bail!("a command has no --passes; write them into the command")
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        // The shader as given is read first, so that a mistake in it is reported at its own line.
        let (module, input) = (case.shader.load()?, self.input(&case.shader)?);
        let scratch = Scratch::new()?;
        let file = input.write_into(scratch.path())?;
        let words = self.expand(&input, &module, &file, &scratch.path().join(OUTPUT_STEM))?;
        let ran = self.program.run(&words[1..], Path::new("."))?;
        // A command may well move its input to its output.
        process::ensure_still_there(if ran.ending == ProcessEnd::Success { scratch.path() } else { &file })?;
        let mut outcome = match &ran.ending {
            ProcessEnd::Success => self.judge(case, time, &input, scratch.path())?,
            ProcessEnd::Failure(_) => Outcome::unjudged(format_args!("{} refused it: {}", self.name, ran.complaint())),
            ProcessEnd::Crash(how) => {
                let notes = Vec::from_iter(Some(ran.complaint()).filter(|said| !said.is_empty()));
                Outcome::only(Finding { notes, ..Finding::new(Kind::Crash, &self.name, how) }, case.standalone())
            }
        };
        let plain_input = Path::new(file.file_name().unwrap_or_default());
        let command = process::command_line(self.expand(&input, &module, plain_input, Path::new(OUTPUT_STEM))?);
        outcome.findings.iter_mut().for_each(|finding| finding.commands = vec![command.clone()]);
        Ok(outcome)
    }
}
