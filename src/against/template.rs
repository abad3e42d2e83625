//! Any compiler as a subject: a command that makes SPIR-V or DXIL from HLSL, or SPIR-V from SPIR-V.

use std::path::Path;

use wavecheck_interp::oracle::Rules;
use wavecheck_ir::{Language, Module};
use wavecheck_smith::Profile;

use super::{Subject, TEMPLATE, spelled_out};
use crate::error::{About, Result, bail};
use crate::process::{self, Ending, Limits, Program};
use crate::trial::{Trial, latitude};
use crate::{Case, Finding, Kind, Outcome, Shader, platform};

const HLSL: &str = "{hlsl}";
const SPIRV: &str = "{spirv}";
const OUT: &str = "{out}";
/// A whole word, which becomes DXC's options.
const ARGS: &str = "{args}";
/// The name of the output, to which the template may add an extension.
const OUTPUT_STEM: &str = "output";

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
        let (options, entry, profile) = spelled_out(shader, module)?;
        let (input, output) = (input.display().to_string(), output.display().to_string());
        let values = [
            ("{entry}", entry),
            ("{profile}", profile.to_string()),
            ("{stage}", profile.stage.to_string()),
            (HLSL, input.clone()),
            (SPIRV, input),
            (OUT, output),
        ];
        let expand = |word: &String| match word.as_str() {
            ARGS => options.to_args(),
            _ => vec![values.iter().fold(word.clone(), |word, (placeholder, value)| word.replace(placeholder, value))],
        };
        Ok(self.words.iter().flat_map(expand).collect())
    }

    /// Judges what the command left in `folder`.
    fn judge(&self, case: &Case, input: &Shader, folder: &Path) -> Result<Outcome> {
        let files = std::fs::read_dir(folder).about(folder.display())?.flatten().map(|entry| entry.path());
        let Some(path) = files.filter(|path| path.file_stem().is_some_and(|stem| stem == OUTPUT_STEM)).min() else {
            bail!("{} succeeded, but wrote nothing at {OUT}", self.name);
        };
        let output = Shader::from_bytes(&format!("the output of {}", self.name), crate::files::read(&path)?)?;
        let after = match output.load() {
            Ok(after) => after,
            Err(error) => return Ok(Outcome::unjudged(error)),
        };
        let mut trial = Trial::start(case, input.load_beside(&after)?, &[&after], latitude([output.language()]))?;
        let findings = trial.step(&self.name, after, Rules::default())?;
        Ok(trial.convict(findings))
    }
}

impl Subject for Template {
    fn name(&self) -> &str {
        TEMPLATE
    }

    fn version(&self) -> Option<String> {
        None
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

    fn check(&self, case: &Case) -> Result<Outcome> {
        // The shader as given is read first, so that a mistake in it is reported at its own line.
        let (module, input) = (case.shader.load()?, self.input(&case.shader)?);
        let scratch = process::scratch_folder()?;
        let file = input.write_into(scratch.path())?;
        let words = self.expand(&input, &module, &file, &scratch.path().join(OUTPUT_STEM))?;
        let ran = self.program.run(&words[1..], Path::new("."))?;
        let mut outcome = match &ran.ending {
            Ending::Success => self.judge(case, &input, scratch.path())?,
            Ending::Failure(_) => Outcome::unjudged(format_args!("{} refused it: {}", self.name, ran.complaint())),
            Ending::Crash(how) => {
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
