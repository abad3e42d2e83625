//! Any compiler as a subject, from a preset or a command template: HLSL or SPIR-V in, and a shader out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wavecheck_hlsl::Options;
use wavecheck_ir::{Language, Marks, Module, Stage};
use wavecheck_oracle::Rules;
use wavecheck_smith::{Features, Profile};
use wavecheck_spirv::Spellings;

use super::build::with_libraries;
use super::options::ToolOptions;
use super::spirv_tools::{self, ASSEMBLY};
use super::template::{ARGS, HLSL, IN, OUT, SPIRV, Template, Whereabouts};
use super::translation::{self, Translated};
use super::validators::Validators;
use super::{Parts, Subject, Trial, USUAL_TIME, latitude, lines, output};
use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, Preset, Shader, TEMPLATE, parse_options};
use crate::sys::{About, Error, Limits, ProcessEnd, Result, Scratch, bail, clipped, files, platform, process};

/// The name of each command's output, to which its template may add an extension.
const OUTPUT_STEMS: [&str; 2] = ["output", "compiled"];

/// The generator's features that a tool cannot be given without an option, or without all of some stages.
const NEED_OPTIONS: [(Features, &str); 2] =
    [(Features::BITS_16, "-enable-16bit-types"), (Features::STRICT_MATH, "-Gis")];
const NEED_STAGES: [(Features, &[Stage]); 4] = [
    (Features::GRAPHICS_STAGES, &[Stage::Vertex, Stage::Pixel]),
    (Features::MESH_STAGES, &[Stage::Mesh, Stage::Amplification]),
    (Features::PRIMITIVE_STAGES, &[Stage::Geometry, Stage::Hull, Stage::Domain]),
    (Features::RAY_STAGES, &[Stage::RayGeneration, Stage::ClosestHit, Stage::Miss]),
];

/// Where a preset comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// With the path of its program, if the user gave one.
    BuiltIn(Option<&'a Path>),
    /// This `wavecheck.toml`.
    File(&'a Path),
    Template,
}

pub(super) struct Command {
    name: String,
    preset: Preset,
    first: Template,
    then: Option<Template>,
    /// Where the commands run.
    folder: PathBuf,
    /// The preset's own file, or its program's libraries.
    other_files: Vec<PathBuf>,
    stages: Vec<Stage>,
    without: Parts,
    validators: Validators,
}

/// One shader, as the command is given it.
struct Job<'a> {
    case: &'a Case,
    time: Duration,
    input: Shader,
    /// What the input means, if it is SPIR-V. What HLSL means depends on what it is compiled to.
    reference: Option<Module>,
    given: ToolOptions,
    translated: Translated,
}

impl Job<'_> {
    fn only(&self, finding: Finding) -> Outcome {
        Outcome::only(finding, self.case.standalone())
    }
}

impl Command {
    pub fn open(name: &str, preset: Preset, origin: Origin, limits: Limits) -> Result<Box<dyn Subject>> {
        let folder = if let Origin::File(file) = origin { files::folder_of(file) } else { Path::new(".") };
        let path = if let Origin::BuiltIn(path) = origin { path } else { None };
        let at = Whereabouts { folder, path, install: preset.install.as_deref().unwrap_or("give its path") };
        let first = Template::new(&preset.command, &[HLSL, SPIRV], at, limits)?;
        let then =
            preset.then.as_ref().map(|then| Template::new(then, &[IN], Whereabouts { path: None, ..at }, limits));
        let stage = |name: &String| name.parse().map_err(|_| Error::new(format!("`{name}` is not a stage")));
        let about = format!("preset `{name}`");
        parse_options(&preset.assumes).and(parse_options(&preset.output_args)).about(&about)?;
        Ok(Box::new(Self {
            name: name.into(),
            then: then.transpose()?,
            folder: folder.into(),
            other_files: match origin {
                Origin::BuiltIn(_) => with_libraries(&first.program.path, name).split_off(1),
                Origin::File(file) => vec![file.into()],
                Origin::Template => Vec::new(),
            },
            first,
            stages: preset.stages.iter().map(stage).collect::<Result<_>>().about(&about)?,
            without: Parts::named(&preset.without).about(&about)?,
            validators: Validators::on_path(limits),
            preset,
        }))
    }

    fn templates(&self) -> impl Iterator<Item = &Template> {
        std::iter::once(&self.first).chain(&self.then)
    }

    fn takes_stage(&self, stage: Stage) -> bool {
        self.stages.is_empty() || self.stages.contains(&stage)
    }

    fn translate(&self, options: &Options) -> Translated {
        // wavecheck's own compiler has obeyed the options of what it gives as SPIR-V.
        if self.first.mentions(SPIRV) || self.first.mentions(ARGS) {
            return Translated::default();
        }
        let mut translated = translation::translate(options, &self.preset.options);
        translated.lacking.retain(|option| !option.split(' ').all(|word| self.first.mentions(word)));
        translated
    }

    fn job<'a>(&self, case: &'a Case, time: Duration) -> Result<Job<'a>> {
        let args = translation::with_assumed(&case.shader.args, &self.preset.assumes);
        let shader = Shader { args, ..case.shader.clone() };
        // The shader as given is read first, so that a mistake in it is reported at its own line.
        let (module, input, reference);
        match (self.first.mentions(SPIRV), shader.language()) {
            (true, Language::Spirv) => {
                (module, input) = (shader.load()?, shader.to_spirv()?);
                reference = Some(module.clone());
            }
            (true, _) => {
                module = shader.for_spirv().load()?;
                let Preset { maximal_reconvergence, signed_casts, .. } = self.preset;
                let options =
                    wavecheck_spirv::Options { maximal_reconvergence, signed_casts, ..shader.spirv_options()? };
                let (binary, meaning) = output::emitted(&shader, &module, options)?;
                (input, reference) = (Shader::from_bytes(&shader.path, binary)?, Some(meaning));
            }
            (false, Language::Hlsl) => {
                (module, reference) = (shader.load()?, None);
                // A command that is not handed the options must still see the macros that they define.
                let has_macros = !self.first.mentions(ARGS) && !shader.options()?.defines.is_empty();
                input = shader.preprocessed().filter(|_| has_macros).map_or_else(|| shader.standalone(), |it| it.0);
            }
            (false, _) => bail!("{}: the command takes HLSL", shader.path),
        }
        let given = ToolOptions::of(&input, &module)?;
        let mut translated = self.translate(&given.options);
        // What is assumed needs no words.
        let assumed = self.translate(&parse_options(&self.preset.assumes)?).lacking;
        translated.lacking.retain(|option| !assumed.contains(option));
        Ok(Job { case, time, input, reference, given, translated })
    }

    /// Runs the commands, the first with `extra` words, and judges what they leave.
    fn attempt(&self, job: &Job, extra: &[String]) -> Result<Outcome> {
        let scratch = Scratch::new()?;
        let mut file = job.input.write_into(scratch.path())?;
        let (mut commands, mut stopped) = (Vec::new(), None);
        for (index, (template, stem)) in self.templates().zip(OUTPUT_STEMS).enumerate() {
            let is_first = index == 0;
            let expand = |input: &Path, output: &Path| -> Result<Vec<String>> {
                let words = template.expand(&job.given, input, output).about(&job.input.path)?;
                Ok(if is_first { [&words, &job.translated.words, extra].concat() } else { words })
            };
            let plain = expand(Path::new(file.file_name().unwrap_or_default()), Path::new(stem))?;
            commands.push(process::command_line(plain));
            let ran = template.program.run(&expand(&file, &scratch.path().join(stem))?[1..], &self.folder)?;
            let complaint = ran.complaint().replace(&scratch.path().join("").display().to_string(), "");
            // A command may well move its input to its output.
            process::ensure_still_there(if ran.ending == ProcessEnd::Success { scratch.path() } else { &file })?;
            stopped = match &ran.ending {
                ProcessEnd::Success => None,
                ProcessEnd::Failure(_) if is_first => {
                    Some(Outcome::unjudged(format_args!("{} refused it: {complaint}", template.name)))
                }
                ProcessEnd::Failure(_) => {
                    let message =
                        format!("{}\n{} refuses its output", complaint.lines().next().unwrap_or(""), template.name);
                    Some(job.only(Finding::new(Kind::Invalid, &self.first.name, message)))
                }
                ProcessEnd::Crash(how) => {
                    let notes = Vec::from_iter(Some(complaint).filter(|said| !said.is_empty()));
                    Some(job.only(Finding { notes, ..Finding::new(Kind::Crash, &template.name, how) }))
                }
            };
            if stopped.is_some() {
                break;
            }
            file = written(scratch.path(), stem, &template.name)?;
        }
        let mut outcome = stopped.map_or_else(|| self.judge(job, &file), Ok)?;
        // Those who maintain the tool have no wavecheck to make its input with.
        let input = job.input.binary().filter(|_| !outcome.findings.is_empty() && !job.case.is_being_reduced());
        let assembly = input.map(|binary| self.validators.assembly(binary)).transpose()?.flatten();
        commands.splice(
            ..0,
            input.filter(|_| assembly.is_some()).map(|binary| spirv_tools::assembling(binary, "shader.spv")),
        );
        for finding in &mut outcome.findings {
            finding.commands.clone_from(&commands);
            finding.files.extend(assembly.clone().map(|text| (ASSEMBLY.into(), text)));
        }
        Ok(outcome)
    }

    fn judge(&self, job: &Job, file: &Path) -> Result<Outcome> {
        let pass = &self.first.name;
        let mut written = match output::shader(pass, files::read(file)?) {
            Ok(written) => written,
            Err(unread) => return unread.outcome(pass, job.case),
        };
        if written.language() == Language::Hlsl {
            written.args = self.output_args(job, &written);
        }
        let loaded = match output::load(&written) {
            Err(broken @ output::Unread::Broken(_)) => return broken.outcome(pass, job.case),
            loaded => loaded,
        };
        if let Some(objection) = self.validators.objection(&written)? {
            if let Some(earlier) = self.validators.objection(&job.input)? {
                return Ok(Outcome::unjudged(format_args!("the SPIR-V that it was given is invalid too: {earlier}")));
            }
            return Ok(job.only(Finding::new(Kind::Invalid, pass, objection)));
        }
        let mut after = match loaded {
            Ok(after) => after,
            Err(unread) => return unread.outcome(pass, job.case),
        };
        lines::name_source(&mut after, &job.input);
        let mut reference = job.reference.clone().map_or_else(|| job.input.load_beside(&after), Ok)?;
        if job.reference.is_some() && written.language() == Language::Hlsl {
            free_constant_arithmetic(&mut reference);
        }
        wavecheck_oracle::match_by_location(&reference, &mut after);
        let latitude = latitude([job.input.language(), written.language()]);
        let mut trial = Trial::start(job.case, job.time, reference, &[&after], latitude)?;
        let findings = trial.step(pass, after, Rules::default())?;
        Ok(trial.convict(findings))
    }

    /// The options to read HLSL with that the command has written.
    fn output_args(&self, job: &Job, written: &Shader) -> Vec<String> {
        let ToolOptions { options, entry, profile } = &job.given;
        let mut args = match job.input.language() {
            // Its registers stand for the input's bindings, and its layouts are Direct3D's.
            Language::Spirv => ["-T", &format!("{}_6_8", profile.stage.info().profile), "-spirv", "-fvk-use-dx-layout"]
                .map(String::from)
                .into(),
            _ => Options { entry: None, ..options.clone() }.to_args(),
        };
        args.extend_from_slice(&self.preset.output_args);
        let entry_points = Shader { args: args.clone(), ..written.clone() }.entry_points();
        if entry_points.ok().flatten().is_some_and(|all| all.iter().any(|found| found.name == *entry)) {
            args.extend(["-E".into(), entry.clone()]);
        }
        args
    }
}

/// SPIR-V's arithmetic on constants is read as precise whatever it says, which HLSL's is not.
fn free_constant_arithmetic(module: &mut Module) {
    for function in module.functions.values_mut() {
        for inst in function.all_insts() {
            if function[inst].args.iter().all(|&arg| function.as_constant(arg).is_some()) {
                function[inst].marks -= Marks::PRECISE;
            }
        }
    }
}

/// The file of this stem that `tool` left in `folder`.
fn written(folder: &Path, stem: &str, tool: &str) -> Result<PathBuf> {
    let files = std::fs::read_dir(folder).about(folder.display())?.flatten().map(|entry| entry.path());
    let found = files.filter(|path| path.file_stem().is_some_and(|own| own == stem)).min();
    found.ok_or_else(|| Error::new(format!("{tool} succeeded, but wrote nothing at {OUT}")))
}

impl Subject for Command {
    fn name(&self) -> &str {
        &self.name
    }

    fn version(&self) -> Option<String> {
        let words = platform::split_command(self.preset.version.as_ref()?)?;
        let ran = self.first.program.run(words, &self.folder).ok().filter(|ran| ran.ending == ProcessEnd::Success)?;
        ran.stdout.lines().chain(ran.stderr.lines()).next().map(|line| clipped(line.trim()))
    }

    fn files(&self) -> Vec<PathBuf> {
        let of = |template: &Template| [vec![template.program.path.clone()], template.scripts(&self.folder)].concat();
        self.templates().flat_map(of).chain(self.other_files.iter().cloned()).collect()
    }

    fn profile(&self) -> Profile {
        // Which of the two an HLSL compiler makes is not known until it has run.
        let mut profile = match self.takes_spirv() {
            true => Profile::SPIRV_OPT,
            false => {
                Profile { features: Profile::HLSL_TO_SPIRV.features & Profile::DXC.features, rare: Features::empty() }
            }
        };
        for (feature, option) in NEED_OPTIONS {
            profile.features.set(feature, profile.features.contains(feature) && self.takes_option(&[option.into()]));
        }
        for (feature, stages) in NEED_STAGES {
            profile.features.set(feature, stages.iter().all(|&stage| self.takes_stage(stage)));
        }
        profile.without(self.without.features)
    }

    fn spellings(&self) -> Spellings {
        if self.takes_spirv() { Spellings::all().without(self.without.spellings) } else { Spellings::default() }
    }

    fn barred_uses(&self) -> BTreeSet<String> {
        self.without.uses.clone()
    }

    fn takes_spirv(&self) -> bool {
        self.first.mentions(SPIRV)
    }

    fn produce(&self, case: &Case) -> Result<Result<Shader, String>> {
        let mut case = case.clone();
        case.shader.args.push("-Od".into());
        let (job, scratch) = (self.job(&case, USUAL_TIME)?, Scratch::new()?);
        let file = job.input.write_into(scratch.path())?;
        let words =
            self.first.expand(&job.given, &file, &scratch.path().join(OUTPUT_STEMS[0])).about(&job.input.path)?;
        let ran = self.first.program.run(&[words, job.translated.words].concat()[1..], &self.folder)?;
        if ran.ending != ProcessEnd::Success {
            return Ok(Err(ran.complaint()));
        }
        Shader::read(written(scratch.path(), OUTPUT_STEMS[0], &self.first.name)?).map(Ok)
    }

    fn takes_ir(&self) -> bool {
        self.first.mentions(SPIRV)
    }

    fn takes_option(&self, words: &[String]) -> bool {
        parse_options(words).is_ok_and(|options| self.translate(&options).lacking.is_empty())
    }

    fn accepts(&self, _: &[String]) -> Result<()> {
        bail!("a command has no --passes; write them into the command")
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let job = self.job(case, time)?;
        let (stage, lacking) = (job.given.profile.stage, job.translated.lacking.first());
        if !self.takes_stage(stage) {
            return Ok(Outcome::unjudged(format_args!("the preset {} takes no {stage} shaders", self.name)));
        }
        if let Some(option) = lacking.filter(|_| self.name != TEMPLATE) {
            return Ok(Outcome::unjudged(translation::refusal(option, &self.name)));
        }
        let mut outcome = self.attempt(&job, &[])?;
        // A template may have the option in its tool's own words, so only a difference is in doubt.
        let is_in_doubt = outcome.findings.iter().any(|finding| !matches!(finding.kind, Kind::Crash | Kind::Invalid));
        if let Some(option) = lacking.filter(|_| is_in_doubt) {
            return Ok(Outcome::unjudged(format_args!(
                "the output differs, but {option} changes what the shader means and the command was not given it; \
                 add {ARGS}, or write a preset"
            )));
        }
        if let Some(extra) = self.preset.lines.as_deref().and_then(platform::split_command) {
            lines::locate(&mut outcome, |witness| self.attempt(&self.job(witness, time)?, &extra).map(Some))?;
        }
        Ok(outcome)
    }
}
