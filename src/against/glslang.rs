//! glslang's HLSL front end as a subject: its SPIR-V is compared with our reading of the source.

use std::path::{Path, PathBuf};
use std::time::Duration;

use wavecheck_hlsl::Version;
use wavecheck_ir::{Language, Stage};
use wavecheck_oracle::{Latitude, Rules};
use wavecheck_smith::Profile;

use super::build::with_libraries;
use super::options::ToolOptions;
use super::spirv_tools::{BEFORE_LEGALISATION, OUTPUT, SpirvTools};
use super::{Subject, Trial, USUAL_TIME, lines, output, translation};
use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, Shader};
use crate::sys::{Limits, Output, ProcessEnd, Program, Result, Scratch, bail, clipped, files, process};

pub(super) const NAME: &str = "glslang";

/// glslang cannot say which of its steps did what, but it can leave out the second.
const FRONT_END: &str = "front end";
const OPTIMISER: &str = "optimiser";

const LAYOUT: &str = "-fvk-use-glslang-layout";

/// glslang's words for DXC's options.
const OPTIONS: [(&str, &str); 6] = [
    ("-HV 2016", ""),
    ("-HV 2017", ""),
    ("-HV 2018", ""),
    ("-enable-16bit-types", "--hlsl-enable-16bit-types"),
    ("-fvk-invert-y", "--invert-y"),
    ("-fvk-use-dx-position-w", "--hlsl-dx-position-w"),
];

const STAGES: [(Stage, &str); 3] = [(Stage::Compute, "comp"), (Stage::Vertex, "vert"), (Stage::Pixel, "frag")];

pub(super) struct Glslang {
    program: Program,
    /// Validates the output, where it is installed.
    validator: Option<SpirvTools>,
}

/// What glslang is asked to compile.
struct Job<'a> {
    case: &'a Case,
    time: Duration,
    /// An option of the shader's that glslang cannot be given.
    lacking: Option<String>,
    source: Shader,
    /// The source as glslang reads it.
    meant: Shader,
    arguments: Vec<String>,
}

impl Glslang {
    pub fn open(path: Option<&Path>, limits: Limits) -> Result<Box<dyn Subject>> {
        let install = "it comes with the Vulkan SDK, in conda-forge's `glslang` and in Debian's `glslang-tools`";
        let program = Program::find(NAME, path, install, limits)
            .or_else(|error| Program::find("glslangValidator", path, install, limits).map_err(|_| error))?;
        let validator =
            SpirvTools::find(program.path.parent(), limits).or_else(|_| SpirvTools::find(None, limits)).ok();
        Ok(Box::new(Self { program, validator }))
    }

    /// Compiles with `extra` options, and blames whatever is wrong on `step`.
    fn attempt(&self, job: &Job, step: &str, extra: &[&str]) -> Result<Outcome> {
        let scratch = Scratch::new()?;
        let arguments = job.command(scratch.path(), extra)?;
        let ran = self.program.run(&arguments, scratch.path())?;
        let only = |kind, message: &str| Outcome::only(Finding::new(kind, step, message), job.case.standalone());
        let mut outcome = match &ran.ending {
            ProcessEnd::Failure(_) => {
                return Ok(Outcome::unjudged(format_args!("{NAME} refused it: {}", refusal(&ran))));
            }
            ProcessEnd::Crash(how) => only(Kind::Crash, how),
            ProcessEnd::Success => {
                let binary = files::read(&scratch.path().join(OUTPUT))?;
                // Until it is optimised, glslang's output may hold resources in ways that Vulkan forbids.
                let objection = self
                    .validator
                    .as_ref()
                    .map(|tools| tools.objection(&binary, if step == FRONT_END { &[BEFORE_LEGALISATION] } else { &[] }))
                    .transpose()?;
                match (objection.flatten(), output::read(NAME, binary)) {
                    (Some(objection), _) => only(Kind::Invalid, &objection),
                    (None, Err(unread)) => unread.outcome(step, job.case)?,
                    (None, Ok(mut after)) => {
                        lines::name_source(&mut after, &job.source);
                        let mut trial = Trial::start(
                            job.case,
                            job.time,
                            job.meant.load_beside(&after)?,
                            &[&after],
                            Latitude::OUTSIDE_COMPILER,
                        )?;
                        let findings = trial.step(step, after, Rules::default())?;
                        trial.convict(findings)
                    }
                }
            }
        };
        let command = process::command_line([NAME.into()].into_iter().chain(arguments));
        outcome.findings.iter_mut().for_each(|finding| finding.commands = vec![command.clone()]);
        Ok(outcome)
    }
}

fn refusal(ran: &Output) -> String {
    let error = ran.stdout.lines().find(|line| line.starts_with("ERROR:") || line.contains("Linking"));
    error.map_or_else(|| ran.complaint(), clipped)
}

impl<'a> Job<'a> {
    /// Writes the source into `folder`, and gives the arguments that compile it there.
    fn command(&self, folder: &Path, extra: &[&str]) -> Result<Vec<String>> {
        let file = self.source.write_into(folder)?;
        let last = [&*file.file_name().unwrap_or_default().to_string_lossy(), "-o", OUTPUT].map(String::from);
        Ok(self.arguments.iter().cloned().chain(extra.iter().map(|&word| word.into())).chain(last).collect())
    }

    fn of(case: &'a Case, time: Duration) -> Result<Self> {
        let mut shader = case.shader.for_spirv();
        if shader.language() != Language::Hlsl {
            bail!("{}: --against {NAME} takes HLSL", shader.path);
        }
        // glslang knows no later language, so `&&`, `||` and `?:` evaluate all their operands.
        shader.args.splice(..0, ["-HV", "2018"].map(String::from));
        let meant = Shader { args: [&shader.args[..], &[LAYOUT.into()]].concat(), ..shader.clone() };
        let reference = meant.load()?;
        let options = ToolOptions::of(&shader, &reference)?.options;
        let Some((_, stage)) = STAGES.iter().find(|row| row.0 == reference.entry.stage) else {
            bail!("{}: {NAME} compiles no {} shaders from HLSL", shader.path, reference.entry.stage);
        };
        let entry = &reference.functions[reference.entry.function].name;
        let mut arguments = ["-D", "-V", "-e", entry, "-S", stage, "--target-env", "vulkan1.3", "--auto-map-bindings"]
            .map(String::from)
            .to_vec();
        arguments.extend(options.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        let translated = translation::translate(&options, &OPTIONS.map(|row| (row.0.into(), row.1.into())).into());
        arguments.extend(translated.words);
        let later_language = (options.version == Version::V2021).then(|| "-HV 2021".into());
        let lacking = translated.lacking.into_iter().next().or(later_language);
        Ok(Self { case, time, lacking, source: shader.standalone(), meant, arguments })
    }
}

impl Subject for Glslang {
    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> Option<String> {
        self.program.run(["--version"], Path::new(".")).ok()?.stdout.lines().next().map(|line| clipped(line.trim()))
    }

    fn files(&self) -> Vec<PathBuf> {
        with_libraries(&self.program.path, NAME)
    }

    fn profile(&self) -> Profile {
        Profile::GLSLANG
    }

    fn produce(&self, case: &Case) -> Result<Result<Shader, String>> {
        let (job, scratch) = (Job::of(case, USUAL_TIME)?, Scratch::new()?);
        let ran = self.program.run(job.command(scratch.path(), &["-Od"])?, scratch.path())?;
        if ran.ending != ProcessEnd::Success {
            return Ok(Err(refusal(&ran)));
        }
        Shader::read(scratch.path().join(OUTPUT)).map(Ok)
    }

    fn takes_ir(&self) -> bool {
        false
    }

    fn accepts(&self, _: &[String]) -> Result<()> {
        bail!("{NAME} has no --passes; check its output with --against spirv-opt for those")
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        let job = Job::of(case, time)?;
        if let Some(option) = &job.lacking {
            return Ok(Outcome::unjudged(translation::refusal(option, NAME)));
        }
        let optimised = self.attempt(&job, OPTIMISER, &[])?;
        if optimised.findings.is_empty() {
            return Ok(optimised);
        }
        let plain = self.attempt(&job, FRONT_END, &["-Od"])?;
        let (mut outcome, step, extra) = if plain.findings.is_empty() {
            (optimised, OPTIMISER, &["-g"][..])
        } else {
            (plain, FRONT_END, &["-Od", "-g"][..])
        };
        lines::locate(&mut outcome, |witness| self.attempt(&Job::of(witness, time)?, step, extra).map(Some))?;
        Ok(outcome)
    }
}
