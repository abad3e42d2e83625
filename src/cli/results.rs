//! Tells the results of `check` and `diff` as they come, and then writes the reports and the summary.

use std::path::PathBuf;

use serde::Serialize;
use strum::VariantArray;

use super::args::Comparison;
use super::console::Console;
use super::{Exit, json};
use crate::against::first_pipeline;
use crate::check::{Checked, Standing};
use crate::finding::{BAD, Concern, DIM, Finding, GOOD, Outcome, Proof, WARN, count, plain, printable};
use crate::input::{Setting, Verdict};
use crate::report::{self, Coverage, Status, TestResult};
use crate::sys::{Error, Result, bail, files};

/// Of one kind of thing that was left out. JSON and HTML have them all.
const MOST_LISTED: usize = 8;

/// The files that only one of two folders has.
#[derive(Default, Serialize)]
pub(super) struct Unpaired {
    pub before: Vec<PathBuf>,
    pub after: Vec<PathBuf>,
}

pub(super) struct Results<'a> {
    command: &'static str,
    args: &'a Comparison,
    console: &'a Console,
    is_one_file: bool,
    /// What is wrong with projects comes first, and is told last.
    problems: usize,
    checks: Vec<Checked>,
    /// Each once, however many shaders include its line.
    concerns: Vec<Concern>,
    coverage: Coverage,
    /// The settings that have named nothing so far, and those that have named something.
    settings: [Vec<Setting>; 2],
    pub unpaired: Option<Unpaired>,
}

impl<'a> Results<'a> {
    pub fn new(
        command: &'static str,
        args: &'a Comparison,
        console: &'a Console,
        problems: Vec<(PathBuf, Error)>,
        files: usize,
    ) -> Self {
        let problem = |(file, error): (PathBuf, Error)| Checked::new(file.display().to_string(), Err(error));
        let (concerns, coverage, settings, unpaired) = Default::default();
        let checks: Vec<Checked> = problems.into_iter().map(problem).collect();
        Self {
            command,
            args,
            console,
            is_one_file: files == 1,
            problems: checks.len(),
            checks,
            concerns,
            coverage,
            settings,
            unpaired,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    /// Takes in the checks of one file.
    pub fn add(&mut self, file: Vec<Checked>) {
        let is_alone = self.is_empty() && self.is_one_file && file.len() == 1;
        for checked in file {
            // An error that is the only result is told as the command's own.
            if !is_alone || checked.result.is_ok() {
                self.tell(&checked);
            }
            if let (Some(case), Ok(outcome)) = (&checked.case, &checked.result) {
                if self.args.html.is_some() || self.args.lcov.is_some() {
                    self.coverage.add(&case.shader, outcome);
                }
                let is_searched = outcome.searched.is_some();
                for setting in case.inputs.settings.iter().filter(|_| is_searched) {
                    let all = &mut self.settings[usize::from(!outcome.unused_settings.contains(setting))];
                    all.extend((!all.contains(setting)).then(|| setting.clone()));
                }
            }
            self.checks.push(Checked { case: checked.case.filter(|_| is_alone), ..checked });
        }
    }

    fn tell(&mut self, checked: &Checked) {
        let (console, name, standing) = (self.console, printable(&checked.name), checked.standing());
        let outcome = match &checked.result {
            Ok(outcome) => outcome,
            Err(error) => {
                console.say(format_args!("{name}: {BAD}{standing}{BAD:#}"));
                return console.error(error);
            }
        };
        for concern in &checked.concerns {
            if self.concerns.iter().all(|told| !told.repeats(concern)) {
                console.concern(concern);
                self.concerns.push(concern.clone());
            }
        }
        let (style, account) = match standing {
            Standing::Unchanged => return,
            Standing::Known => (WARN, format!(" ({})", printable(checked.cause.as_deref().unwrap_or("")))),
            Standing::Equivalent => (GOOD, account(checked, outcome)),
            Standing::Inconclusive => (WARN, account(checked, outcome)),
            Standing::Denied => (BAD, format!(" ({})", denied_kinds(checked))),
            Standing::Differs | Standing::Error => (BAD, account(checked, outcome)),
        };
        console.say(format_args!("{name}: {style}{standing}{style:#}{account}"));
        if let Some(Err(error)) = &checked.file {
            console.warn(format_args!("the finding was not saved: {}", printable(error)));
        }
    }

    fn write_reports(&self) -> Result<()> {
        let Self { args, checks, .. } = self;
        if let Some(path) = &args.html {
            files::write(path, report::render_checks(checks, &self.coverage))?;
        }
        if let Some(path) = &args.junit {
            files::write(path, report::render_junit(self.command, &Vec::from_iter(checks.iter().map(test_result)))?)?;
        }
        if let Some(path) = &args.sarif {
            files::write(path, report::render_sarif(checks, &self.concerns))?;
        }
        args.lcov.as_ref().map_or(Ok(()), |path| files::write(path, self.coverage.lcov()))
    }

    /// A setting that names nothing in any shader is misspelt. A project's may be for shaders that were not checked.
    fn ensure_settings_apply(&self) -> Result<()> {
        let [unused, used] = &self.settings;
        for setting in unused.iter().filter(|setting| !used.contains(setting)) {
            let problem =
                format!("`{setting}` names no member of a constant buffer or of the push constants that is in use");
            if self.args.set.contains(setting) {
                bail!("--set {problem}");
            }
            self.console.warn(printable(format_args!("in wavecheck.toml, {problem}")));
        }
        Ok(())
    }

    pub fn conclude(mut self) -> Result<Exit> {
        let checks = std::mem::take(&mut self.checks);
        checks[..self.problems].iter().filter(|_| checks.len() > 1).for_each(|problem| self.tell(problem));
        self.checks = checks;
        self.write_reports()?;
        let Self { args, console, checks, .. } = &self;
        if let [Checked { result: Err(error), .. }] = &checks[..] {
            return Err(error.clone());
        }
        if let Some(path) = &args.dump_pipeline {
            let [Checked { case: Some(case), result: Ok(outcome), .. }] = &checks[..] else {
                bail!("--dump-pipeline takes one shader with one entry point; pick one with -E");
            };
            let pipeline = first_pipeline(outcome.witness.as_ref().unwrap_or(case))?;
            files::write(path, crate::input::PipelineFile::of(&pipeline).text)?;
        }
        for (side, files) in self.unpaired.iter().flat_map(|only| [("BEFORE", &only.before), ("AFTER", &only.after)]) {
            let mut names = Vec::from_iter(files.iter().take(MOST_LISTED).map(|file| printable(file.display())));
            names.extend((files.len() > MOST_LISTED).then(|| format!("and {} more", files.len() - MOST_LISTED)));
            if !names.is_empty() {
                console.say(format_args!("{WARN}only in {side}{WARN:#}, so not compared: {}", names.join(", ")));
            }
        }
        if checks.len() > 1 || self.unpaired.is_some() {
            console.say(summary(checks));
        }
        let exit = checks.iter().map(exit).max().unwrap_or(Exit::Clean);
        match self.ensure_settings_apply() {
            Err(error) if exit < Exit::BadInput => return Err(error),
            Err(error) => console.error(&error),
            Ok(()) => {}
        }
        console.document(|| {
            let document = json::document(checks, &self.concerns, self.unpaired.as_ref());
            if args.proving().is_some() { json::with_proofs(document, checks) } else { document }
        });
        Ok(exit)
    }
}

fn summary(checks: &[Checked]) -> String {
    let counted = |&standing: &Standing| {
        let count = checks.iter().filter(|checked| checked.standing() == standing).count();
        (count > 0).then(|| format!("{count} {standing}"))
    };
    let counts = Vec::from_iter(Standing::VARIANTS.iter().filter_map(counted)).join(", ");
    let cached = Some(checks.iter().filter(|checked| checked.is_cached).count()).filter(|&count| count > 0);
    let cached = cached.map(|count| format!(" {DIM}({count} from the cache){DIM:#}")).unwrap_or_default();
    format!("\n{}: {counts}{cached}", count(checks.len() as u64, "shader"))
}

fn denied_kinds(checked: &Checked) -> String {
    let denied = checked.concerns.iter().filter(|concern| concern.is_denied);
    let kinds = std::collections::BTreeSet::from_iter(denied.map(|concern| concern.warning.kind.to_string()));
    Vec::from_iter(kinds).join(", ")
}

/// What happened to one shader, after its name and verdict.
fn account(checked: &Checked, outcome: &Outcome) -> String {
    if outcome.verdict == Verdict::Differs {
        let stories: String = outcome.findings.iter().map(Finding::story).collect();
        let replay =
            checked.replay.as_ref().map_or(String::new(), |replay| format!("  replay: {}\n", printable(replay)));
        return format!("\n{stories}{replay}");
    }
    let changed = outcome.steps.iter().filter(|step| step.changed).count();
    let passes = match outcome.steps.len() {
        0 | 1 => String::new(),
        all => format!("{changed} of {all} passes changed it; "),
    };
    let extent =
        if outcome.inputs > 0 { format!(" {DIM}({passes}{}){DIM:#}", outcome.extent()) } else { String::new() };
    let lines = outcome.proof.iter().flat_map(Proof::lines).chain(outcome.omissions(MOST_LISTED));
    extent + &lines.map(|(heading, text)| format!("\n  {heading}: {}", printable(&text))).collect::<String>()
}

fn exit(checked: &Checked) -> Exit {
    match checked.standing() {
        Standing::Unchanged | Standing::Equivalent | Standing::Known => Exit::Clean,
        Standing::Differs | Standing::Denied => Exit::Finding,
        Standing::Inconclusive => Exit::Inconclusive,
        Standing::Error => checked.result.as_ref().map_or_else(Exit::of, |_| Exit::BadInput),
    }
}

fn test_result(checked: &Checked) -> TestResult {
    let status = match checked.standing() {
        Standing::Unchanged | Standing::Equivalent => Status::Passed,
        Standing::Known | Standing::Inconclusive => Status::Skipped,
        Standing::Differs | Standing::Denied => Status::Failed,
        Standing::Error => Status::Error,
    };
    let mut result = TestResult::new(checked.name.clone(), status, checked.seconds);
    let outcome = match &checked.result {
        Ok(outcome) => outcome,
        Err(error) => return TestResult { message: error.to_string(), ..result },
    };
    let account =
        if checked.standing() == Standing::Denied { denied_kinds(checked) } else { account(checked, outcome) };
    result.message = format!("{}: {}", checked.standing(), plain(&account).trim_start());
    result.properties = vec![("compared", outcome.compared), ("coverage", outcome.coverage)];
    let told = |concern: &Concern| {
        let place = concern.warning.place.as_ref().map(|place| format!("{place}: "));
        format!("{}{}", place.unwrap_or_default(), concern.headline())
    };
    result.warnings = checked.concerns.iter().map(told).collect();
    result
}
