//! Reads a file that holds a shader: a plain one, a corpus test with directives and parts, or a saved finding.

use std::path::Path;
use std::str::FromStr;

use super::{
    Case, Content, Directive, Expectation, ExtraPasses, Part, PipelineFile, Reach, Setup, Shader, TEMPLATE, bundle,
    directives,
};
use crate::sys::{About, Error, Result, bail, files};

pub(crate) const FINDING_EXTENSION: &str = "finding";
/// The value of the `FORMAT` directive.
pub(crate) const FINDING_FORMAT: &str = "wavecheck finding 1";
/// The part that holds the finding itself, for reports.
pub(crate) const DETAILS_PART: &str = "details.json";

#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub case: Case,
    pub is_finding: bool,
    /// Its `against` is only ever the bare name of a tool: a file from someone else never says what to execute.
    pub setup: Setup,
    /// The version of that tool.
    pub version: Option<String>,
    pub expected: Expectation,
    /// The text of a finding's [`DETAILS_PART`].
    pub details: Option<String>,
    /// A directive with a key that is nearly one of ours.
    misspelt: Option<Error>,
}

fn list<T: FromStr>(value: &str) -> Result<Vec<T>> {
    value.split([',', ' ']).filter(|word| !word.is_empty()).map(single).collect()
}

fn single<T: FromStr>(word: &str) -> Result<T> {
    word.parse().map_err(|_| Error::new(format!("cannot use `{word}` here")))
}

impl Document {
    /// Reads any shader. Ordinary ones open with comments such as `WARNING: generated` or `PASSES: shadow, depth`, so
    /// directives count only beside one that is unmistakably ours.
    pub fn read(path: &Path, extra: ExtraPasses) -> Result<Self> {
        let shader = Shader::read(path)?;
        let is_ours = |text: &str| {
            bundle::directives(text).any(|found| directives::is_telling(found, extra))
                || text.contains("--- pipeline.yaml")
        };
        if shader.text().is_some_and(is_ours) || files::has_extension(path, &[FINDING_EXTENSION]) {
            Self::parse(path, shader)
        } else {
            Ok(Self::plain(shader))
        }
    }

    /// Reads a test, in which every directive counts.
    pub fn read_test(path: &Path) -> Result<Self> {
        let mut document = Self::parse(path, Shader::read(path)?)?;
        document.misspelt.take().map_or(Ok(document), Err).about(path.display())
    }

    fn parse(path: &Path, shader: Shader) -> Result<Self> {
        let Some(text) = shader.text() else { return Ok(Self::plain(shader)) };
        let (lead, parts) = bundle::split(text);
        let mut document = Self::plain(shader.clone());
        document.is_finding = bundle::directives(text).any(directives::is_finding_format);
        document.take_parts(path, lead, &parts).about(path.display())?;
        for directive in bundle::directives(text) {
            document.apply(directive, &parts).about(format_args!(
                "{}:{}: {}",
                path.display(),
                directive.line,
                directive.key
            ))?;
        }
        let args = document.case.shader.args.clone();
        document.others().for_each(|other| other.args.clone_from(&args));
        if document.is_finding || files::has_extension(path, &[FINDING_EXTENSION]) {
            document.confine().about(path.display())?;
        }
        Ok(document)
    }

    /// Keeps a finding from reading any file but itself.
    fn confine(&mut self) -> Result<()> {
        self.case.shader.reach = Reach::OwnFile;
        self.others().for_each(|other| other.reach = Reach::OwnFile);
        match self.case.inputs.pipeline.as_ref().and_then(PipelineFile::data_file) {
            Some(name) => bail!("its pipeline has `DataFile: {name}`, and a finding may read no other file"),
            None => Ok(()),
        }
    }

    fn plain(shader: Shader) -> Self {
        let (setup, version, expected, details, misspelt) = Default::default();
        Self { case: Case::new(shader), is_finding: false, setup, version, expected, details, misspelt }
    }

    fn others(&mut self) -> impl Iterator<Item = &mut Shader> {
        self.case.after.iter_mut().chain(&mut self.expected.same_ir)
    }

    /// Adds DXC options after the file's own, so that they win.
    pub fn add_args(&mut self, args: &[String]) {
        self.case.shader.args.extend_from_slice(args);
        self.others().for_each(|other| other.args.extend_from_slice(args));
    }

    /// The setup in which to replay it: the command line's, with the file's tool, fault and bound where that has none.
    pub fn replay_setup(&self, given: &Setup) -> Result<Setup> {
        if given.against.is_none() && self.setup.against.as_deref() == Some(TEMPLATE) {
            bail!("it was found with a command template; give that again with --against");
        }
        Ok(Setup {
            against: self.setup.against.as_ref().and(given.against.clone().or(self.setup.against.clone())),
            fault: given.fault.clone().filter(|_| self.setup.against.is_none()).or(self.setup.fault.clone()),
            max_id_bound: given.max_id_bound.or(self.setup.max_id_bound),
            limits: given.limits,
        })
    }

    fn take_parts(&mut self, path: &Path, lead: &str, parts: &[Part]) -> Result<()> {
        let beside = |name: &str| path.with_file_name(name).to_string_lossy().into_owned();
        let mut shaders = Vec::new();
        for part in parts {
            match part.name.rsplit_once('.').map(|(_, extension)| extension) {
                Some("yaml") => {
                    self.case.inputs.pipeline = Some(PipelineFile { path: beside(part.name), text: part.text.into() })
                }
                _ if part.name == DETAILS_PART => self.details = Some(part.text.into()),
                Some("txt") | None => {}
                _ => shaders.push(part),
            }
        }
        let is_header = |line: &str| {
            line.trim().is_empty() || ["//", "# ", ";"].iter().any(|mark| line.starts_with(mark)) || line == "#"
        };
        let includes = |folder: &dyn Fn(&str) -> String| {
            shaders.iter().map(|part| (folder(part.name), part.text.into())).collect()
        };
        if !lead.lines().all(is_header) {
            self.case.shader.content = Content::Text(lead.into());
            self.case.shader.includes = includes(&beside);
            return Ok(());
        }
        let side = |stem: &str| shaders.iter().copied().find(|part| part.name.starts_with(stem));
        let Some(main) = side("before.").or(shaders.first().copied()) else { bail!("it holds no shader") };
        self.case.shader = Shader { includes: includes(&str::to_owned), ..shader_of(main)? };
        self.case.after = side("before.").and(side("after.")).map(shader_of).transpose()?;
        Ok(())
    }

    fn apply(&mut self, Directive { key, value, line }: Directive, parts: &[Part]) -> Result<()> {
        let Self { case, setup, expected, .. } = self;
        match key {
            "FORMAT" if self.is_finding && value != FINDING_FORMAT => {
                bail!("this wavecheck reads `{FINDING_FORMAT}`, not `{value}`")
            }
            "ARGS" => case.shader.args.extend(shlex::split(value).ok_or(Error::new("a quote is not closed"))?),
            "PASSES" => case.passes.get_or_insert_default().extend(list(value)?),
            "WAVE-SIZE" => case.inputs.wave_sizes = list(value)?,
            "SEED" => case.inputs.seed = single(value)?,
            "AGAINST" if value.contains(['=', ' ', '{']) => bail!("expected the name of a tool"),
            "AGAINST" => setup.against = Some(value.into()),
            "VERSION" => self.version = Some(value.into()),
            "FAULT" => setup.fault = Some(value.into()),
            "MAX-ID-BOUND" => setup.max_id_bound = Some(single(value)?),
            "EXPECT" if value == "refused" => drop(expected.error.get_or_insert_default()),
            "EXPECT" => expected.verdict = single(value)?,
            "ERROR" => expected.error = Some(value.into()),
            "KIND" => expected.kinds = list(value)?,
            "PASS" => expected.pass = Some(value.into()),
            "FIRES" => expected.fires.extend(list(value)?),
            "UNCHANGED" => expected.unchanged.extend(list(value)?),
            "WARNING" => expected.warnings.push(value.into()),
            "SAME-IR" => match parts.iter().find(|part| part.name == value) {
                Some(part) => {
                    expected.same_ir.push(Shader { includes: case.shader.includes.clone(), ..shader_of(part)? })
                }
                None => bail!("there is no part `{value}`"),
            },
            _ => {
                let error = directives::meant_by(key)
                    .map(|meant| Error::new(format!("line {line}: `{key}` is no directive; `{meant}` is")));
                self.misspelt = self.misspelt.take().or(error);
            }
        }
        Ok(())
    }
}

fn shader_of(part: &Part) -> Result<Shader> {
    match part.name.strip_suffix(".hex") {
        Some(name) => {
            Shader::from_bytes(name, hex::decode(String::from_iter(part.text.split_whitespace())).about(part.name)?)
        }
        None => Ok(Shader::from_text(part.name, part.text, Vec::new())),
    }
}
