//! DXC as a subject: what it makes of a shader must refine our reading of the source.

mod blame;
mod complaint;
mod pipeline;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use wavecheck_ir::{Language, Module};
use wavecheck_oracle::Rules;
use wavecheck_smith::Profile;

use self::blame::{Replay, Symptom};
use self::complaint::Complaint;
use super::Subject;
use super::build::with_libraries;
use super::options::ToolOptions;
use super::output::{self, Unread};
use crate::against::{Trial, USUAL_TIME, latitude, lines};
use crate::finding::{FRONT_END, Finding, Kind, Outcome};
use crate::input::{Case, Shader, find_dxc};
use crate::sys::{Limits, Output, ProcessEnd, Program, Result, Scratch, bail, clipped, files, process};

pub(super) const NAME: &str = "dxc";
/// The file that DXC writes SPIR-V to. It prints DXIL.
const SPIRV_FILE: &str = "output.spv";
const MAXIMAL_RECONVERGENCE: &str = "-fspv-enable-maximal-reconvergence";

struct Dxc {
    dxc: Program,
    /// Runs a list of passes. Without it, no pass can be named.
    dxopt: Option<Program>,
    /// The validator. Without it, no pass can be named for what only the validator sees.
    dxv: Option<Program>,
    knows_maximal_reconvergence: OnceLock<bool>,
}

pub(super) fn open(path: Option<&Path>, limits: Limits) -> Result<Box<dyn Subject>> {
    let dxc = find_dxc(path, limits)?;
    // One from another folder could belong to another version.
    let beside = |name| Program::find(name, dxc.path.parent(), "", limits).ok();
    Ok(Box::new(Dxc { dxopt: beside("dxopt"), dxv: beside("dxv"), dxc, knows_maximal_reconvergence: OnceLock::new() }))
}

/// What DXC's validator has against another compiler's DXIL, if the source cannot have earned it.
pub(super) fn objection(dxv: &Program, dxil: &Shader) -> Result<Option<String>> {
    let scratch = Scratch::new()?;
    let file = dxil.write_into(scratch.path())?;
    Ok(match Complaint::of(&dxv.run([file], scratch.path())?) {
        Some(Complaint::Invalid { message, blames_compiler: true }) => Some(message),
        _ => None,
    })
}

/// One shader, set up in a folder for DXC and its tools.
struct Job<'a> {
    tools: &'a Dxc,
    case: &'a Case,
    time: Duration,
    folder: &'a Path,
    /// The options, then the file.
    args: Vec<String>,
    is_spirv: bool,
}

impl<'a> Job<'a> {
    fn new(tools: &'a Dxc, case: &'a Case, time: Duration, folder: &'a Path) -> Result<Self> {
        if case.shader.language() != Language::Hlsl {
            bail!("{}: dxc takes HLSL", case.shader.path);
        }
        let input = case.shader.standalone();
        // The shader as given is read first, so that a mistake in it is reported at its own line.
        let mut options = ToolOptions::of(&input, &case.shader.load()?)?.options;
        options.output = options.spirv.then(|| SPIRV_FILE.into());
        let file: PathBuf = input.write_into(folder)?.file_name().unwrap_or_default().into();
        let args = options.to_args().into_iter().chain([file.display().to_string()]).collect();
        Ok(Self { tools, case, time, folder, args, is_spirv: options.spirv })
    }

    fn words(&self, extra: &[&str]) -> Vec<String> {
        extra.iter().map(|&word| word.into()).chain(self.args.iter().cloned()).collect()
    }

    fn compile(&self, extra: &[&str]) -> Result<Output> {
        self.tools.dxc.run(self.words(extra), self.folder)
    }

    fn command(&self, extra: &[&str]) -> String {
        format!("{NAME} {}", process::command_line(self.words(extra)))
    }

    /// The module that a successful run made.
    fn load(&self, ran: &Output) -> Result<Module, Unread> {
        let bytes =
            if self.is_spirv { files::read(&self.folder.join(SPIRV_FILE)) } else { Ok(ran.stdout.clone().into()) };
        // A run that the validator objected to may have written nothing.
        output::read(NAME, bytes.unwrap_or_default())
    }

    /// While a difference in the SPIR-V front end is reduced, the front end alone settles each step.
    fn check_front_end(&self) -> Result<Option<Outcome>> {
        if !self.is_spirv || self.case.suspects.iter().all(|pass| pass != FRONT_END) {
            return Ok(None);
        }
        let output = self.compile(&["-fcgl", "-Vd"])?;
        let after = Complaint::of(&output).is_none().then(|| self.load(&output).ok()).flatten();
        let mut outcome = after.map(|after| self.compare(self.case, after)).transpose()?;
        outcome
            .iter_mut()
            .flat_map(|outcome| &mut outcome.findings)
            .for_each(|finding| finding.pass = FRONT_END.into());
        Ok(outcome)
    }

    fn check(&self) -> Result<Outcome> {
        if let Some(outcome) = self.check_front_end()? {
            return Ok(outcome);
        }
        let output = self.compile(&[])?;
        let mut outcome = match Complaint::of(&output) {
            None => self.judge(&output, None)?,
            Some(Complaint::Refusal(why)) => Outcome::unjudged(format_args!("dxc refused it: {why}")),
            Some(Complaint::Crash(how)) => {
                let mut finding = Finding::new(Kind::Crash, NAME, how);
                self.blame(Symptom::Crash { has_hung: finding.has_hung() }, std::slice::from_mut(&mut finding))?;
                Outcome::only(finding, self.case.standalone())
            }
            Some(complaint @ Complaint::Invalid { .. }) => self.judge(&self.compile(&["-Vd"])?, Some(complaint))?,
        };
        outcome.findings.iter_mut().for_each(|finding| finding.commands.insert(0, self.command(&[])));
        Ok(outcome)
    }

    /// Compares what DXC made with the source. If the validator objected, it was made with validation off.
    fn judge(&self, output: &Output, objection: Option<Complaint>) -> Result<Outcome> {
        let after = match (self.load(output), &objection) {
            (Ok(after), _) => after,
            (Err(unread), None) => return unread.outcome(NAME, self.case),
            (Err(_), Some(objection)) => return self.invalid(objection),
        };
        let mut outcome = self.compare(self.case, after)?;
        let (Some(first), Some(witness)) = (outcome.findings.first_mut(), &outcome.witness) else {
            return objection.map_or(Ok(outcome), |objection| self.invalid(&objection));
        };
        first.notes.extend(objection.map(|objection| format!("DXC's validator rejects it too: {objection}")));
        self.blame(Symptom::Differs(first.kind, witness), &mut outcome.findings)?;
        outcome.steps.iter_mut().for_each(|step| step.pass.clone_from(&outcome.findings[0].pass));
        lines::locate(&mut outcome, |witness| self.with_lines(witness))?;
        Ok(outcome)
    }

    /// The comparison when DXC keeps debug information.
    fn with_lines(&self, witness: &Case) -> Result<Option<Outcome>> {
        let extra: &[&str] =
            if self.is_spirv { &["-fspv-debug=line", "-Vd"] } else { &["-Zi", "-Qembed_debug", "-Vd"] };
        let Ok(mut after) = self.load(&self.compile(extra)?) else { return Ok(None) };
        lines::name_source(&mut after, &self.case.shader);
        self.compare(witness, after).map(Some)
    }

    fn compare(&self, case: &Case, after: Module) -> Result<Outcome> {
        let mut trial = Trial::start(
            case,
            self.time,
            self.case.shader.load_beside(&after)?,
            &[&after],
            latitude([after.target.language]),
        )?;
        let findings = trial.step(NAME, after, Rules::default())?;
        Ok(trial.convict(findings))
    }

    /// The outcome when the validator objects to code in which the oracle sees nothing wrong.
    fn invalid(&self, objection: &Complaint) -> Result<Outcome> {
        if !matches!(objection, Complaint::Invalid { blames_compiler: true, .. }) {
            return Ok(Outcome::unjudged(format_args!("DXC's validator refused it: {objection}")));
        }
        let mut finding = Finding::new(Kind::Invalid, NAME, objection.to_string());
        self.blame(Symptom::Rejected(objection), std::slice::from_mut(&mut finding))?;
        Ok(Outcome::only(finding, self.case.standalone()))
    }

    /// Names the guilty pass in each finding, or says why it cannot be named.
    fn blame(&self, symptom: Symptom<'_>, findings: &mut [Finding]) -> Result<()> {
        let blame = if self.is_spirv { self.blame_for_spirv(symptom)? } else { Replay::blame(self, symptom)? };
        findings.iter_mut().for_each(|finding| blame.record(finding));
        Ok(())
    }
}

impl Subject for Dxc {
    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> Option<String> {
        let output = self.dxc.run(["--version"], Path::new(".")).ok()?;
        output.stdout.lines().next().filter(|_| output.ending == ProcessEnd::Success).map(|line| clipped(line.trim()))
    }

    fn files(&self) -> Vec<PathBuf> {
        with_libraries(&self.dxc.path, "dxcompiler")
    }

    fn profile(&self) -> Profile {
        Profile::DXC
    }

    /// DXC legalises its SPIR-V at every level, so some of spirv-opt's passes have run on it.
    fn produce(&self, case: &Case) -> Result<Result<Shader, String>> {
        let mut case = Case { shader: case.shader.for_spirv(), ..case.clone() };
        case.shader.args.push("-Od".into());
        self.vary(&mut case, 0);
        let scratch = Scratch::new()?;
        match Complaint::of(&Job::new(self, &case, USUAL_TIME, scratch.path())?.compile(&[])?) {
            Some(complaint) => Ok(Err(complaint.to_string())),
            None => Shader::read(scratch.path().join(SPIRV_FILE)).map(Ok),
        }
    }

    fn takes_ir(&self) -> bool {
        false
    }

    fn accepts(&self, _: &[String]) -> Result<()> {
        bail!("dxc has no --passes; choose them with -O0 to -O3 and -opt-disable")
    }

    /// The generator has varied the shader model already.
    fn vary(&self, case: &mut Case, seed: u64) {
        const LEVELS: [&str; 8] = ["-O3", "-O3", "-O1", "-O3", "-Od", "-O3", "-O2", "-O3"];
        let is_level = |arg: &String| matches!(arg.as_bytes(), [b'-' | b'/', b'O', _]);
        // Wave ops need Vulkan 1.1, and some stages need more.
        if case.shader.options().is_ok_and(|options| options.spirv && !options.has("fspv-target-env=")) {
            case.shader.args.push("-fspv-target-env=vulkan1.3".into());
        }
        // Without it, DXC does not promise that a wave op before a `break` stays in its loop.
        let knows =
            || self.dxc.run(["-help"], Path::new(".")).is_ok_and(|ran| ran.stdout.contains(MAXIMAL_RECONVERGENCE));
        let is_spirv = case.shader.options().is_ok_and(|options| options.spirv);
        if is_spirv && *self.knows_maximal_reconvergence.get_or_init(knows) {
            case.shader.args.push(MAXIMAL_RECONVERGENCE.into());
        }
        if !case.shader.args.iter().any(is_level) {
            case.shader.args.push(LEVELS[(seed % LEVELS.len() as u64) as usize].into());
        }
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        Job::new(self, case, time, Scratch::new()?.path())?.check()
    }
}
