//! A finding as one self-contained text file, which [`crate::input::Document`] reads back.

use std::fmt::Write;
use std::path::Path;

use super::{Cause, Finding, plain};
use crate::input::{Case, Content, DETAILS_PART, FINDING_FORMAT, Setup, Shader, TEMPLATE, bundle};
use crate::sys::{Result, files, process};

/// What stands for a subject in the findings of `diff`.
pub(crate) const DIFF: &str = "diff";

/// A finding, with everything needed to show it again.
#[derive(Clone, Debug)]
pub struct Saved {
    /// What went wrong.
    pub finding: Finding,
    /// The shader, its inputs and the passes.
    pub case: Case,
    pub(crate) setup: Setup,
    pub(crate) subject: String,
    pub(crate) version: Option<String>,
}

impl Saved {
    /// What it has in common with other findings of the same bug.
    pub fn cause(&self) -> Cause {
        self.cause_of(&self.finding)
    }

    /// The cause of any finding against the same subject.
    pub(crate) fn cause_of(&self, finding: &Finding) -> Cause {
        Cause::in_shader(&self.subject, finding, &self.case.shader)
    }

    /// The number of lines of code in the shader.
    pub fn lines(&self) -> usize {
        self.case.shader.text().map_or(0, |text| text.lines().filter(|line| !line.trim().is_empty()).count())
    }

    /// The command that shows the finding again from the file at `path`. A file names its tool but never says what
    /// to execute, so a tool's path or a command template has to be given again.
    pub fn replay_command(&self, path: &Path) -> String {
        let path = path.to_string_lossy();
        let against = self.setup.against.as_deref().filter(|against| *against != self.subject || *against == TEMPLATE);
        let options = against.into_iter().flat_map(|against| ["--against", against]);
        process::command_line([process::own_name(), "check", &path].into_iter().chain(options))
    }

    /// The pass and the kind, fit for a file name.
    pub(crate) fn file_stem(&self) -> String {
        let pass: Vec<&str> =
            self.finding.pass.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        format!("{:.60}-{}", pass.join("-"), self.finding.kind)
    }

    /// Writes the file, all of it or none.
    pub fn write(&self, path: &Path) -> Result<()> {
        files::write(path, self.text(path))
    }

    /// As [`Saved::write`], under a name that we chose: see [`files::replace`].
    pub(crate) fn replace(&self, path: &Path) -> Result<()> {
        files::replace(path, self.text(path))
    }

    fn text(&self, path: &Path) -> String {
        let Self { finding, case, setup, .. } = self;
        let list = |numbers: &[u32]| numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let directives = [
            ("FORMAT", Some(FINDING_FORMAT.into())),
            ("PASS", Some(finding.pass.clone())),
            ("KIND", Some(finding.kind.to_string())),
            ("CAUSE", Some(self.cause().to_string())),
            ("SOURCE", Some(case.shader.path.clone())),
            ("AGAINST", setup.against.as_ref().map(|_| self.subject.clone())),
            ("VERSION", self.version.clone()),
            ("FAULT", setup.fault.clone()),
            ("MAX-ID-BOUND", setup.max_id_bound.map(|bound| bound.to_string())),
            ("ARGS", Some(process::command_line(&case.shader.args)).filter(|args| !args.is_empty())),
            ("PASSES", case.passes.as_ref().map(|passes| passes.join(","))),
            ("WAVE-SIZE", Some(list(&case.inputs.wave_sizes)).filter(|sizes| !sizes.is_empty())),
            ("SEED", case.inputs.pipeline.is_none().then(|| case.inputs.seed.to_string())),
        ];
        let mut text = String::new();
        for (key, value) in directives.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            let _ = writeln!(text, "# {key}: {}", value.replace('\n', " "));
        }
        let story = format!("{}  replay: {}\n", plain(&finding.story()), self.replay_command(path));
        bundle::push_part(&mut text, "story.txt", &story);
        match &case.after {
            Some(after) => [("before", &case.shader), ("after", after)]
                .iter()
                .for_each(|side| push_shader(&mut text, side.0, side.1)),
            None => push_shader(&mut text, "shader", &case.shader),
        }
        if let Some(pipeline) = &case.inputs.pipeline {
            bundle::push_part(&mut text, "pipeline.yaml", &pipeline.text);
        }
        finding.files.iter().for_each(|(name, file)| bundle::push_part(&mut text, name, file));
        let details = Finding { files: Vec::new(), ..finding.clone() };
        bundle::push_part(&mut text, DETAILS_PART, &serde_json::to_string(&details).unwrap_or_default());
        text
    }
}

fn push_shader(text: &mut String, stem: &str, shader: &Shader) {
    const BYTES_IN_A_LINE: usize = 32;
    let name = format!("{stem}.{}", shader.extension());
    match &shader.content {
        Content::Text(source) => bundle::push_part(text, &name, source),
        Content::Module(module) => bundle::push_part(text, &name, &module.to_string()),
        Content::Binary(bytes) => {
            let lines: Vec<String> = bytes.chunks(BYTES_IN_A_LINE).map(hex::encode).collect();
            bundle::push_part(text, &format!("{name}.hex"), &lines.join("\n"));
        }
    }
}
