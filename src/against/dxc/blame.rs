//! Names the part of DXC that a finding comes from, by replaying its passes with `dxopt`.

use std::time::{Duration, Instant};

use super::Job;
use super::complaint::Complaint;
use super::pipeline::{self, Culprit, Showing};
use crate::finding::{Changes, DISAGREEMENT, FRONT_END, Finding, Kind, LOWERING, uses};
use crate::input::{Case, Verdict};
use crate::sys::{About, Output, ProcessEnd, Program, Result};

/// What stands for the passes of spirv-opt that DXC runs.
const SPIRV_OPTIMISER: &str = "spirv-opt";

const INPUT_FILE: &str = "input.ll";
const PASSES_FILE: &str = "passes.txt";
const OUTPUT_FILE: &str = "output.ll";

/// In the search for a pass that hangs, a list of passes gets this, and the front end's time so many times over.
const HANG_GRACE: (Duration, u32) = (Duration::from_millis(500), 30);

/// How DXC went wrong.
#[derive(Clone, Copy)]
pub(super) enum Symptom<'a> {
    /// The oracle finds something, first of this kind, in this case.
    Differs(Kind, &'a Case),
    Rejected(&'a Complaint),
    Crash {
        has_hung: bool,
    },
}

/// What to add to a finding.
#[derive(Default)]
pub(super) struct Blame {
    pass: Option<String>,
    note: Option<String>,
    changes: Option<Changes>,
    commands: Vec<String>,
    files: Vec<(String, String)>,
}

impl Blame {
    fn on(pass: &str, note: impl Into<String>) -> Self {
        Self { pass: Some(pass.into()), ..Self::nobody(note) }
    }

    fn nobody(note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..Self::default() }
    }

    pub fn record(&self, finding: &mut Finding) {
        self.pass.iter().for_each(|pass| finding.pass.clone_from(pass));
        self.changes.iter().for_each(|changes| finding.changes.clone_from(changes));
        finding.notes.extend(self.note.clone());
        finding.commands.extend_from_slice(&self.commands);
        finding.files.extend_from_slice(&self.files);
    }
}

impl Job<'_> {
    /// Whether a module from some of DXC's passes shows a finding of this kind.
    fn shows(&self, output: &Output, kind: Kind, witness: &Case) -> Showing {
        // One bug is often a wrong value after a few passes and an undefined one after all.
        let is_behaviour = |kind| matches!(kind, Kind::Value | Kind::Undefined | Kind::Termination | Kind::Convergence);
        let Some(outcome) = self.load(output).ok().and_then(|module| self.compare(witness, module).ok()) else {
            return Showing::Unclear;
        };
        let is_alike = |found: &Finding| found.kind == kind || is_behaviour(found.kind) && is_behaviour(kind);
        match outcome.verdict {
            _ if outcome.findings.iter().any(is_alike) => Showing::Symptom,
            Verdict::Inconclusive => Showing::Unclear,
            Verdict::Equivalent | Verdict::Differs => Showing::Cured,
        }
    }

    /// Whether it goes wrong in the same way at the other end of the optimisation levels.
    fn shows_at_other_level(&self, symptom: Symptom<'_>) -> Result<(&'static str, Showing)> {
        let level = if self.case.shader.options()?.opt_level == 0 { "-O3" } else { "-Od" };
        let is_level = |word: &&String| ["-Od", "-O0", "-O1", "-O2", "-O3"].contains(&word.as_str());
        let others = self.args.iter().filter(|word| !is_level(word)).map(String::as_str);
        let unchecked = matches!(symptom, Symptom::Differs(..)).then_some("-Vd");
        let output = self.tools.dxc.run([level].into_iter().chain(unchecked).chain(others), self.folder)?;
        let showing = match (symptom, Complaint::of(&output)) {
            (Symptom::Differs(kind, witness), None) => self.shows(&output, kind, witness),
            (Symptom::Rejected(_), None) => Showing::Cured,
            (Symptom::Rejected(objection), Some(other)) if other.is_like(objection) => Showing::Symptom,
            _ => Showing::Unclear,
        };
        Ok((level, showing))
    }

    /// The blame where no optional pass has it, given how the shader fares at another level.
    fn blame_without_pass(&self, symptom: Symptom<'_>, (level, showing): (&str, Showing)) -> Blame {
        let (pass, note) = match (showing, symptom) {
            (Showing::Cured, _) => (
                LOWERING,
                format!("it does not show at {level}, so a pass that DXC cannot do without at this level is to blame"),
            ),
            (Showing::Symptom, Symptom::Differs(..)) => (
                DISAGREEMENT,
                format!(
                    "the two front ends disagree: it shows at {level} too, so DXC reads or \
                     lowers the source otherwise than wavecheck does, and either may be wrong"
                ),
            ),
            _ => (DISAGREEMENT, "no optional pass is to blame, so DXC's front end or lowering is".into()),
        };
        let ops = uses::of(self.case.shader.text().unwrap_or(""));
        Blame { changes: Some(Changes { ops, ..Changes::default() }), ..Blame::on(pass, note) }
    }

    /// With `-spirv`, DXC's passes are spirv-opt's, and `-fcgl` stops before them.
    pub(super) fn blame_for_spirv(&self, symptom: Symptom<'_>) -> Result<Blame> {
        let output = self.compile(&["-fcgl", "-Vd"])?;
        let showing = match (symptom, Complaint::of(&output)) {
            (Symptom::Crash { .. }, Some(Complaint::Crash(_))) => Showing::Symptom,
            (Symptom::Crash { .. }, None) => Showing::Cured,
            (Symptom::Differs(kind, witness), None) => self.shows(&output, kind, witness),
            _ => Showing::Unclear,
        };
        let hint = "`check --against spirv-opt` on the output of -fcgl looks for the pass";
        let blame = match showing {
            Showing::Symptom if matches!(symptom, Symptom::Differs(..)) => {
                Blame::on(FRONT_END, "the two front ends disagree: it shows with -fcgl, before any pass")
            }
            Showing::Symptom => Blame::on(FRONT_END, "it shows with -fcgl, before any pass"),
            Showing::Cured => Blame::on(SPIRV_OPTIMISER, format!("it does not show with -fcgl; {hint}")),
            Showing::Unclear => Blame::nobody(hint),
        };
        Ok(Blame { commands: vec![self.command(&["-fcgl"])], ..blame })
    }
}

fn passes_file(passes: &[&str]) -> String {
    format!("{}\n-print-module\n", passes.join("\n"))
}

/// Runs lists of passes on the front end's output.
pub(super) struct Replay<'a> {
    job: &'a Job<'a>,
    dxopt: Program,
    symptom: Symptom<'a>,
}

impl<'a> Replay<'a> {
    pub fn blame(job: &'a Job<'a>, symptom: Symptom<'a>) -> Result<Blame> {
        let is_crash = matches!(symptom, Symptom::Crash { .. });
        // While a disagreement is reduced, and where there is no dxopt, one more compilation settles it.
        if !is_crash && (job.tools.dxopt.is_none() || job.case.suspects.iter().any(|pass| pass == DISAGREEMENT)) {
            let other = job.shows_at_other_level(symptom)?;
            if other.1 == Showing::Symptom {
                return Ok(job.blame_without_pass(symptom, other));
            }
        }
        let start = Instant::now();
        let input = job.compile(&["-fcgl"])?;
        if input.ending != ProcessEnd::Success {
            return Ok(Blame::on(FRONT_END, "DXC fails with -fcgl too, before any pass"));
        }
        let Some(dxopt) = &job.tools.dxopt else {
            return Ok(Blame::nobody("put dxopt beside dxc to have the pass named"));
        };
        if matches!(symptom, Symptom::Rejected(_)) && job.tools.dxv.is_none() {
            return Ok(Blame::nobody("put dxv beside dxc to have the pass named"));
        }
        let dxopt = match symptom {
            Symptom::Crash { has_hung: true } => dxopt.with_time_limit(HANG_GRACE.0 + start.elapsed() * HANG_GRACE.1),
            _ => dxopt.clone(),
        };
        let replay = Self { job, dxopt, symptom };
        replay.write(INPUT_FILE, &input.stdout)?;
        let dump = job.compile(&["-Odump"])?.stdout;
        let run = |passes: &[&str]| replay.showing(passes);
        let suspect = job.case.suspects.first().map(String::as_str);
        let culprit = match symptom {
            Symptom::Crash { .. } => pipeline::search_crash(&dump, suspect, run)?,
            _ => pipeline::search(&dump, suspect, run)?,
        };
        Ok(match culprit {
            Culprit::NotShown => Blame::nobody("it does not show when dxopt runs the same passes, so none is named"),
            Culprit::Lowering => job.blame_without_pass(symptom, job.shows_at_other_level(symptom)?),
            Culprit::Pass { name, wrong, cured } => replay.convict(name, &wrong, &cured)?,
        })
    }

    fn convict(&self, name: &str, wrong: &[&str], cured: &[&str]) -> Result<Blame> {
        let finished = |passes| self.job.load(&self.run(passes).ok()?).ok();
        let changes = match self.symptom {
            Symptom::Crash { .. } => None,
            _ => finished(cured).zip(finished(wrong)).map(|(cured, wrong)| Changes::between(&cured, &wrong)),
        };
        let commands = vec![
            format!("{} > {INPUT_FILE}", self.job.command(&["-fcgl"])),
            format!("dxopt -pf {PASSES_FILE} {INPUT_FILE}"),
        ];
        let note = format!("the dxopt command goes wrong in the same way, and does not without DXC's {name}");
        Ok(Blame { changes, commands, files: vec![(PASSES_FILE.into(), passes_file(wrong))], ..Blame::on(name, note) })
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.job.folder.join(name);
        std::fs::write(&path, text).about(path.display())
    }

    fn run(&self, passes: &[&str]) -> Result<Output> {
        self.write(PASSES_FILE, &passes_file(passes))?;
        self.dxopt.run(["-pf", PASSES_FILE, INPUT_FILE], self.job.folder)
    }

    fn showing(&self, passes: &[&str]) -> Result<Showing> {
        let output = self.run(passes)?;
        match (self.symptom, &output.ending) {
            (Symptom::Crash { .. }, ProcessEnd::Success) => Ok(Showing::Cured),
            // dxopt does not say why it failed.
            (Symptom::Crash { .. }, _) => Ok(Showing::Symptom),
            (Symptom::Differs(kind, witness), ProcessEnd::Success) => Ok(self.job.shows(&output, kind, witness)),
            (Symptom::Rejected(objection), ProcessEnd::Success) => self.validate(&output.stdout, objection),
            _ => Ok(Showing::Unclear),
        }
    }

    fn validate(&self, dxil: &str, objection: &Complaint) -> Result<Showing> {
        let Some(dxv) = &self.job.tools.dxv else { return Ok(Showing::Unclear) };
        self.write(OUTPUT_FILE, dxil)?;
        Ok(match Complaint::of(&dxv.run([OUTPUT_FILE], self.job.folder)?) {
            None => Showing::Cured,
            Some(other) if other.is_like(objection) => Showing::Symptom,
            Some(_) => Showing::Unclear,
        })
    }
}
