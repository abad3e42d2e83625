//! spirv-opt as a subject. It runs the whole list once; only when the result is wrong are the passes judged one by one.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use wavecheck_ir::{Language, Module};
use wavecheck_oracle::{Latitude, Plan, Rules};
use wavecheck_smith::Profile;
use wavecheck_spirv::{Options, Spellings};

use super::build::with_libraries;
use super::spirv_tools::{self, ASSEMBLY, BEFORE_LEGALISATION, INPUT, Log, NAME, SpirvTools};
use super::{Passes, Purpose, Subject, Trial, lines, output};
use crate::finding::{Finding, Kind, Outcome};
use crate::input::{Case, Setup, Shader, Verdict};
use crate::sys::{Limits, Output, ProcessEnd, Result, bail, process};

/// The lists that spirv-opt has names for. Each pass in them has a flag of the name that it prints.
const RECIPES: [&str; 2] = ["O", "Os"];

const PRINT_ALL: &str = "print-all";
const SKIP_VALIDATION: &str = "skip-validation";

/// Words in a list of passes that are not spirv-opt's, but choose the SPIR-V that it is given for HLSL or IR.
const SIGNED: &str = "emit-signed";
const CASTS: &str = "emit-signed-casts";
const LOOPS: &str = "emit-scopes-as-loops";
const SSA: &str = "emit-ssa";

const MIXED_SIGNS: &str = "mixed-signs";

/// What most passes need before they find anything to do.
const OPENING: &[&str] = &[
    "wrap-opkill",
    "eliminate-dead-branches",
    "merge-return",
    "inline-entry-points-exhaustive",
    "eliminate-dead-functions",
    "private-to-local",
    "scalar-replacement=0",
    "convert-local-access-chains",
    "ssa-rewrite",
    "eliminate-dead-code-aggressive",
];

/// The passes that promise to keep what a shader does, and that random lists are drawn from.
const POOL: &[&str] = &[
    "amd-ext-to-khr",
    "ccp",
    "cfg-cleanup",
    "combine-access-chains",
    "convert-local-access-chains",
    "copy-propagate-arrays",
    "eliminate-dead-branches",
    "eliminate-dead-code-aggressive",
    "eliminate-dead-const",
    "eliminate-dead-inserts",
    "eliminate-dead-members",
    "eliminate-dead-variables",
    "eliminate-local-single-block",
    "eliminate-local-single-store",
    "fix-func-call-param",
    "if-conversion",
    "inline-entry-points-exhaustive",
    "local-redundancy-elimination",
    "loop-fission=4",
    "loop-fusion=64",
    "loop-invariant-code-motion",
    "loop-peeling",
    "loop-unroll",
    "loop-unroll-partial=2",
    "loop-unswitch",
    "merge-blocks",
    "private-to-local",
    "reduce-load-size",
    "redundancy-elimination",
    "scalar-replacement=0",
    "simplify-instructions",
    "ssa-rewrite",
    "strength-reduction",
    "unify-const",
    "vector-dce",
];
const LONGEST_RANDOM_LIST: usize = 12;
const TARGETS: [&str; 2] = ["vulkan1.1", "vulkan1.2"];

pub(super) struct SpirvOpt {
    tools: SpirvTools,
    /// The passes of each of [`RECIPES`], once they have been asked for.
    recipes: [OnceLock<Vec<String>>; 2],
}

/// What spirv-opt is given, and what that means.
struct Input {
    binary: Vec<u8>,
    reference: Module,
    /// The words of the list that shaped the binary, and those that are passes.
    shaping: Vec<String>,
    passes: Vec<String>,
}

/// `ccp` and `--ccp` are one pass, as are `O` and `-O`.
fn bare(pass: &str) -> &str {
    pass.trim_start_matches('-')
}

fn flags(passes: &[String]) -> Vec<String> {
    let flag = |pass: &str| format!("{}{pass}", if RECIPES.contains(&pass) { "-" } else { "--" });
    passes.iter().map(|pass| flag(bare(pass))).collect()
}

fn import(bytes: &[u8]) -> Result<Module> {
    Shader::from_bytes(&format!("the output of {NAME}"), bytes.into())?.load()
}

/// An old spirv-opt rejects some valid modules, so there is no telling who is wrong.
fn not_accepted(objection: &str) -> Outcome {
    Outcome::unjudged(format_args!("{NAME} finds the SPIR-V that wavecheck wrote for it invalid: {objection}"))
}

/// Starts a trial of passes one by one, of which `last` is the end result if that is known.
fn start<'a>(case: &'a Case, time: Duration, reference: Module, last: Option<&Module>) -> Result<Trial<'a>> {
    let plan =
        Plan { latitude: Latitude::OUTSIDE_COMPILER, deadline: Instant::now().checked_add(time), ..Plan::default() };
    Trial::start_with(case, reference, last.as_slice(), plan)
}

impl Input {
    fn of(case: &Case, tools: &SpirvTools, debug_lines: bool) -> Result<Self> {
        let (shader, words) = (&case.shader, case.passes.clone().unwrap_or_else(|| vec![RECIPES[0].into()]));
        let (shaping, passes): (Vec<_>, _) =
            words.into_iter().partition(|word| [SIGNED, CASTS, LOOPS, SSA].contains(&&**word));
        if shader.language() == Language::Spirv {
            let (reference, binary) = (shader.load()?, shader.to_spirv()?.binary().unwrap_or_default().into());
            return Ok(Self { binary, reference, shaping, passes });
        }
        let has = |word| shaping.iter().any(|given| given == word);
        let own = ["propagate-precise", "sroa", "mem2reg"].map(String::from);
        let own = Some(&own[..if has(SSA) { own.len() } else { 1 }]);
        let module = Passes::new(&Setup::default(), &[])?.optimise(&shader.for_spirv(), own)?;
        let given = shader.spirv_options()?;
        let options = Options {
            signed_integers: has(SIGNED),
            signed_casts: has(CASTS),
            scopes_as_loops: has(LOOPS),
            maximal_reconvergence: tools.knows_maximal_reconvergence()?,
            debug_lines: debug_lines || given.debug_lines,
            ..given
        };
        let (binary, reference) = output::emitted(shader, &module, options)?;
        Ok(Self { binary, reference, shaping, passes })
    }
}

/// How the modules of a log are read and validated.
#[derive(Clone, Copy)]
struct Dialect {
    minor_version: u8,
    /// `None` where the modules are known to be valid.
    relaxations: Option<&'static [&'static str]>,
}

impl SpirvOpt {
    pub fn open(path: Option<&Path>, limits: Limits) -> Result<Box<dyn Subject>> {
        Ok(Box::new(Self { tools: SpirvTools::find(path, limits)?, recipes: Default::default() }))
    }

    /// Judges each module of a log against the one before. `ending` is that of the run that wrote it.
    fn follow(&self, mut trial: Trial, log: &Log, dialect: Dialect, ending: &ProcessEnd) -> Result<Outcome> {
        for (&pass, index) in log.passes.iter().zip(1..log.modules.len()) {
            if log.modules[index] == log.modules[index - 1] {
                trial.idle(pass);
                continue;
            }
            let binary = log.binary(index, dialect.minor_version)?;
            let objection = dialect.relaxations.map(|relaxations| self.tools.objection(&binary, relaxations));
            let findings = match (objection.transpose()?.flatten(), import(&binary)) {
                (Some(objection), _) => vec![Finding::new(Kind::Invalid, pass, objection)],
                (None, Ok(after)) => trial.step(pass, after, Rules::default())?,
                (None, Err(error)) => return Ok(Outcome::unjudged(error)),
            };
            if !findings.is_empty() {
                return Ok(trial.convict(findings));
            }
        }
        Ok(match (log.passes.get(log.modules.len() - 1), ending) {
            (Some(pass), ProcessEnd::Crash(how)) => trial.convict(vec![Finding::new(Kind::Crash, pass, how)]),
            (Some(pass), _) => Outcome::unjudged(format_args!("the log ends during {pass}")),
            (None, _) => trial.finish(),
        })
    }

    /// A saved log is read in the first dialect in which its first module is valid.
    fn check_log(&self, case: &Case, time: Duration, log: &Log) -> Result<Outcome> {
        let mut complaint = None;
        for relaxations in [&[][..], &[BEFORE_LEGALISATION]] {
            for minor_version in [6, 5, 4, 3, 0] {
                let first = log.binary(0, minor_version)?;
                let Some(objection) = self.tools.objection(&first, relaxations)? else {
                    let last = log.binary(log.modules.len() - 1, minor_version).and_then(|last| import(&last));
                    let trial = start(case, time, import(&first)?, last.as_ref().ok())?;
                    return self.follow(
                        trial,
                        log,
                        Dialect { minor_version, relaxations: Some(relaxations) },
                        &ProcessEnd::Success,
                    );
                };
                complaint.get_or_insert(objection);
            }
        }
        bail!("{}: the log's first module is invalid: {}", case.shader.path, complaint.unwrap_or_default())
    }

    /// Judges the end result. `None` if there is none because a pass crashed or wrote an invalid module.
    fn check_end(
        &self,
        case: &Case,
        time: Duration,
        input: &Input,
        ran: &Output,
        written: Option<Vec<u8>>,
    ) -> Result<Option<Outcome>> {
        let output = match (&ran.ending, written) {
            (_, Some(output)) => output,
            (ProcessEnd::Crash(_), _) => return Ok(None),
            _ => {
                return match (self.tools.objection(&input.binary, &[])?, case.shader.language()) {
                    (Some(objection), Language::Spirv) => bail!("{}: invalid SPIR-V: {objection}", case.shader.path),
                    (Some(objection), _) => Ok(Some(not_accepted(&objection))),
                    _ if ran.stderr.contains("Unknown flag") => bail!("{NAME}: {}", ran.complaint()),
                    _ => Ok(Some(Outcome::unjudged(format_args!("{NAME} refused it: {}", ran.complaint())))),
                };
            }
        };
        if self.tools.objection(&output, &[])?.is_some() {
            return Ok(None);
        }
        let after = match import(&output) {
            Ok(after) => after,
            Err(error) => return Ok(Some(Outcome::unjudged(error))),
        };
        let mut trial = Trial::start(case, time, input.reference.clone(), &[&after], Latitude::OUTSIDE_COMPILER)?;
        let findings = trial.step(NAME, after, Rules::default())?;
        Ok(Some(trial.convict(findings)))
    }

    /// Whether the passes do right once each instruction has operands of its own sign. Folders that go by the type
    /// have bugs that nearly any program can meet, and which would otherwise look like many.
    fn is_cured_by_casts(&self, witness: &Case, time: Duration) -> Result<bool> {
        let mut passes = witness.passes.clone().unwrap_or_else(|| vec![RECIPES[0].into()]);
        if witness.shader.language() == Language::Spirv || passes.iter().any(|word| word == CASTS) {
            return Ok(false);
        }
        passes.retain(|word| word != SIGNED);
        passes.push(CASTS.into());
        let case = Case { passes: Some(passes), ..witness.clone() };
        let input = Input::of(&case, &self.tools, false)?;
        let (ran, written) = self.tools.run(&input.binary, &flags(&input.passes))?;
        Ok(self.check_end(&case, time, &input, &ran, written)?.is_some_and(|end| end.verdict == Verdict::Equivalent))
    }

    /// A list with the passes of `-O` and `-Os` in their place, so that they can be reduced one by one.
    fn spelt_out(&self, list: &[String]) -> Result<Vec<String>> {
        let mut passes = Vec::new();
        for pass in list.iter().map(|pass| bare(pass)) {
            let Some(known) = RECIPES.iter().position(|&name| name == pass).map(|at| &self.recipes[at]) else {
                passes.push(pass.into());
                continue;
            };
            if known.get().is_none() {
                let empty = spirv_tools::empty_shader("", "")?;
                let (ran, _) = self.tools.run(&empty, &flags(&[pass.into(), PRINT_ALL.into()]))?;
                known.get_or_init(|| {
                    Log::parse(&ran.stderr).into_iter().flat_map(|log| log.passes).map(String::from).collect()
                });
            }
            passes.extend(known.get().into_iter().flatten().cloned());
        }
        Ok(passes)
    }

    /// Finds the guilty pass, if one can be shown to be. `whole` is how the plain run of all the passes ended.
    fn blame(&self, case: &Case, time: Duration, input: &Input, whole: &ProcessEnd) -> Result<Option<Outcome>> {
        let mut passes = self.spelt_out(&input.passes)?;
        let with = |options: &[&str]| {
            let words = passes.iter().cloned().chain(options.iter().map(|&option| option.into()));
            self.tools.run(&input.binary, &flags(&Vec::from_iter(words))).map(|(ran, _)| ran)
        };
        // If spirv-opt finds every module valid, they need not be validated with a run for each.
        let checked = with(&[PRINT_ALL, "validate-after-all"])?;
        let is_valid = !matches!(checked.ending, ProcessEnd::Failure(_));
        let ran = if is_valid { checked } else { with(&[PRINT_ALL])? };
        let trial = start(case, time, input.reference.clone(), None)?;
        // The last words of a run that prints every module may be just the end of one.
        let ending = match (&ran.ending, whole) {
            (ProcessEnd::Crash(_), ProcessEnd::Crash(_)) => whole.clone(),
            (ProcessEnd::Crash(how), _) => ProcessEnd::Crash(how.lines().take(1).collect()),
            (ending, _) => ending.clone(),
        };
        let mut outcome = match (Log::parse(&ran.stderr), &ending) {
            (Some(log), ending) => {
                let (minor_version, relaxations) =
                    (spirv_tools::minor_version(&input.binary), (!is_valid).then_some(&[][..]));
                self.follow(trial, &log, Dialect { minor_version, relaxations }, ending)?
            }
            (None, ProcessEnd::Crash(how)) => trial.convict(vec![Finding::new(Kind::Crash, "reading", how)]),
            (None, _) => bail!("{NAME} printed no module: {}", ran.complaint()),
        };
        let Some(kind) = outcome.findings.first().map(|finding| finding.kind) else {
            return Ok(None);
        };
        passes.truncate(outcome.steps.len());
        let assembly = Log::parse(&ran.stderr).map(|log| (ASSEMBLY.into(), log.modules[0].into()));
        let commands = commands(&input.binary, &passes, kind);
        for finding in &mut outcome.findings {
            finding.commands.clone_from(&commands);
            finding.files = Vec::from_iter(assembly.clone());
        }
        outcome.witness.iter_mut().for_each(|witness| witness.passes = Some([&*input.shaping, &passes].concat()));
        Ok(Some(outcome))
    }
}

fn commands(binary: &[u8], passes: &[String], kind: Kind) -> Vec<String> {
    let target = spirv_tools::target_env(binary);
    let optimise = [NAME.into()].into_iter().chain(SpirvTools::arguments(binary, &flags(passes)));
    let inspect = match kind {
        Kind::Crash => None,
        Kind::Invalid => {
            Some(format!("spirv-val --target-env {target} {} {}", spirv_tools::LAYOUT, spirv_tools::OUTPUT))
        }
        _ => Some(format!("spirv-diff {INPUT} {}", spirv_tools::OUTPUT)),
    };
    [spirv_tools::assembling(binary, INPUT), process::command_line(optimise)].into_iter().chain(inspect).collect()
}

impl Subject for SpirvOpt {
    fn name(&self) -> &str {
        NAME
    }

    fn version(&self) -> Option<String> {
        self.tools.version()
    }

    fn files(&self) -> Vec<PathBuf> {
        with_libraries(self.tools.path(), "SPIRV-Tools")
    }

    fn profile(&self) -> Profile {
        Profile::SPIRV_OPT
    }

    fn spellings(&self) -> Spellings {
        Spellings::all()
    }

    fn takes_spirv(&self) -> bool {
        true
    }

    fn takes_ir(&self) -> bool {
        true
    }

    /// A list may come from a saved finding, so it must not be able to name a file for spirv-opt to read or write.
    fn accepts(&self, passes: &[String]) -> Result<()> {
        let is_pass = |pass: &str| {
            let (name, value) = pass.split_once('=').unwrap_or((pass, ""));
            let is_name =
                name.len() > 2 && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
            RECIPES.contains(&pass) || is_name && value.chars().all(|c| c.is_ascii_alphanumeric() || ".:".contains(c))
        };
        match passes.iter().find(|pass| !is_pass(bare(pass))) {
            Some(pass) => bail!("`{pass}` is not a pass of {NAME}; `{NAME} --help` lists them"),
            None => Ok(()),
        }
    }

    fn vary(&self, case: &mut Case, seed: u64) {
        let mut bytes = Purpose::Passes.bytes(seed).into_iter();
        let mut below = |limit: usize| usize::from(bytes.next().unwrap_or(0)) % limit;
        // Most producers give a signed instruction signed operands.
        let mut list = Vec::from_iter([CASTS, CASTS, CASTS, CASTS, CASTS, SIGNED, SIGNED].get(below(8)).copied());
        list.extend([LOOPS, SSA].into_iter().filter(|_| below(4) == 0));
        let plan = below(8);
        list.extend(match plan {
            0 | 1 | 3 => &RECIPES[..1],
            2 => &RECIPES[1..],
            4..=6 => OPENING,
            _ => &[],
        });
        let length = if plan < 3 { 0 } else { 1 + below(LONGEST_RANDOM_LIST) };
        list.extend((0..length).map(|_| POOL[below(POOL.len())]));
        // Older versions of SPIR-V have other forms of selects, copies and interfaces.
        let target = TARGETS.get(below(4 * TARGETS.len())).filter(|_| case.shader.language() != Language::Spirv);
        if case.shader.options().is_ok_and(|options| !options.has("fspv-target-env=")) {
            case.shader.args.extend(target.map(|target| format!("-fspv-target-env={target}")));
        }
        case.passes.get_or_insert_with(|| list.into_iter().map(String::from).collect());
    }

    fn check(&self, case: &Case, time: Duration) -> Result<Outcome> {
        if let Some(log) = case.shader.text().filter(|_| case.shader.language() == Language::Spirv).and_then(Log::parse)
        {
            return self.check_log(case, time, &log);
        }
        let input = Input::of(case, &self.tools, false)?;
        self.accepts(&input.passes)?;
        // What we emit is validated only before spirv-opt is blamed for what it made of that.
        let is_ours = case.shader.language() != Language::Spirv;
        let words = input.passes.iter().cloned().chain(is_ours.then(|| SKIP_VALIDATION.into()));
        let (ran, written) = self.tools.run(&input.binary, &flags(&Vec::from_iter(words)))?;
        let end = match self.check_end(case, time, &input, &ran, written)? {
            Some(end) if end.findings.is_empty() => return Ok(end),
            end => end,
        };
        if is_ours && let Some(objection) = self.tools.objection(&input.binary, &[])? {
            return Ok(not_accepted(&objection));
        }
        // The passes are tried on the input that shows the end result to be wrong.
        let witness = end.as_ref().and_then(|end| end.witness.as_ref());
        let narrowed = Case { inputs: witness.unwrap_or(case).inputs.clone(), ..case.clone() };
        let mut outcome =
            self.blame(&narrowed, time, &input, &ran.ending)?.or(end).unwrap_or_else(|| match &ran.ending {
                ProcessEnd::Crash(how) => Outcome::only(Finding::new(Kind::Crash, NAME, how), case.standalone()),
                _ => Outcome::unjudged("the end result is invalid, but no one pass could be shown to break it"),
            });
        if let Some(witness) = outcome
            .witness
            .as_ref()
            .filter(|_| matches!(outcome.findings[0].kind, Kind::Value | Kind::Undefined | Kind::Termination))
            && self.is_cured_by_casts(witness, time)?
        {
            for finding in &mut outcome.findings {
                finding.needs = Some(MIXED_SIGNS.into());
                finding.notes.push(format!("it needs an instruction whose sign is not its type's: {CASTS} cures it"));
            }
        }
        lines::locate(&mut outcome, |witness| {
            if witness.shader.language() != Language::Hlsl {
                return Ok(None);
            }
            let input = Input::of(witness, &self.tools, true)?;
            let (ran, written) = self.tools.run(&input.binary, &flags(&input.passes))?;
            self.check_end(witness, time, &input, &ran, written)
        })?;
        Ok(outcome)
    }
}
