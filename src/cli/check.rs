//! `check` and `diff`.

use std::ops::ControlFlow;
use std::time::Duration;

use serde_json::{Value, json};

use super::args::{Check, Comparison, Diff};
use super::console::Console;
use super::{Context, Exit};
use crate::against::first_pipeline;
use crate::check::{Batch, Checked, OutsideSolver};
use crate::finding::{BAD, DIM, Finding, GOOD, Known, Outcome, Proof, WARN, count, plain, printable};
use crate::input::{Document, FINDING_EXTENSION, Found, Inputs, Overrides, Setup, Variant, Verdict, sources};
use crate::reduce::{Budget, reduce};
use crate::report::{self, Status, TestResult};
use crate::sys::{Result, bail, files, parallel};

/// Of one kind of thing that was left out. JSON and HTML have them all.
const MOST_LISTED: usize = 8;

pub(super) fn check(args: &Check, context: &Context) -> Result<Exit> {
    let mut batch = batch(&args.comparison, args.subject.setup(), args.subject.timeout, context)?;
    batch.overrides.passes = args.subject.own.list();
    let checkers = context.checkers(args.workers.in_process);
    // A missing tool or a misspelt pass is said once, not for each shader.
    let mut first = checkers.fork();
    let subject = first.get(&batch.overrides.setup)?.subject();
    if !args.paths.iter().any(|path| files::has_extension(path, &[FINDING_EXTENSION])) {
        batch.overrides.passes.iter().try_for_each(|passes| subject.accepts(passes))?;
    }
    let Found { sources, problems } = sources::find(&args.paths)?;
    let bar = context.console.progress(Some(sources.len() as u64).filter(|&total| total > 1), "checking");
    let new_worker = || {
        let (mut checkers, batch) = (checkers.fork(), &batch);
        move |source| batch.check_file(source, &mut checkers)
    };
    let problems = problems.into_iter().map(|(file, error)| Checked::new(file.display().to_string(), Err(error)));
    let mut checks: Vec<Checked> = problems.collect();
    let problem_count = checks.len();
    let mut passed_over = 0;
    parallel::in_order(sources.iter(), args.workers.jobs(), new_worker, |file: Vec<Checked>| {
        passed_over += u64::from(file.is_empty());
        let alone = checks.is_empty() && sources.len() == 1 && file.len() == 1;
        file.iter()
            .filter(|checked| !alone || checked.result.is_ok())
            .for_each(|checked| tell(checked, &context.console));
        checks.extend(file.into_iter().map(|checked| Checked { case: checked.case.filter(|_| alone), ..checked }));
        bar.inc(1);
        ControlFlow::<()>::Continue(())
    });
    context.console.done();
    // An error that is the only result is told as the command's own.
    if checks.len() > 1 {
        checks[..problem_count].iter().for_each(|problem| tell(problem, &context.console));
    }
    if checks.is_empty() {
        bail!("found no shader with an entry point ({} looked at)", count(sources.len() as u64, "file"));
    }
    if passed_over > 0 {
        let files = count(passed_over, "file");
        context
            .console
            .remark(format_args!("Passed over {files}: excluded, or with no entry point of a supported stage."));
    }
    conclude(&checks, &args.comparison, &context.console)
}

pub(super) fn diff(args: &Diff, context: &Context) -> Result<Exit> {
    let batch = batch(&args.comparison, Setup::default(), args.timeout, context)?;
    let mut document = Document::read(&args.before, context.extra)?;
    let mut after = Document::read(&args.after, context.extra)?.case.shader;
    if after.args.is_empty() {
        after.args.clone_from(&document.case.shader.args);
    }
    document.case.after = Some(after);
    let case = batch.overrides.configure(&document, &Variant::default())?;
    context.console.progress(None, "comparing");
    let name = format!("{} against {}", args.after.display(), args.before.display());
    let checked = batch.check_case(name, case, &batch.overrides.setup, None, &mut context.checkers(true));
    context.console.done();
    if checked.result.is_ok() {
        tell(&checked, &context.console);
    }
    conclude(&[checked], &args.comparison, &context.console)
}

fn batch(args: &Comparison, setup: Setup, time: Option<Duration>, context: &Context) -> Result<Batch> {
    let inputs = Inputs { count: args.inputs, ..context.inputs(args.pipeline.as_deref())? };
    let proving = args.proving();
    // A missing solver is said once, not for each shader.
    if let Some(proving) = &proving {
        OutsideSolver::find(proving.solver.as_deref(), setup.limits)?.try_out()?;
    }
    Ok(Batch {
        proving,
        overrides: Overrides { setup, extra: context.extra, args: context.args.clone(), inputs, passes: None },
        min_compared: args.min_compared,
        min_coverage: args.min_coverage,
        time,
        known: Known::read(&args.known)?,
        out: args.out.clone(),
        shrink: args.reduce.then_some(|saved, checker| reduce(saved, checker, &Budget::default())),
    })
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

fn tell(checked: &Checked, console: &Console) {
    let (name, label) = (printable(&checked.name), checked.label());
    let outcome = match &checked.result {
        Ok(outcome) => outcome,
        Err(error) => {
            console.say(format_args!("{name}: {BAD}{label}{BAD:#}"));
            return console.error(error);
        }
    };
    outcome.warnings.iter().for_each(|warning| console.warn_about_shader(warning));
    let style = match exit(checked) {
        Exit::Finding => BAD,
        _ if outcome.verdict == Verdict::Equivalent => GOOD,
        _ => WARN,
    };
    let account = if checked.known {
        format!(" ({})", printable(checked.cause.as_deref().unwrap_or("")))
    } else {
        account(checked, outcome)
    };
    console.say(format_args!("{name}: {style}{label}{style:#}{account}"));
    if let Some(Err(error)) = &checked.file {
        console.warn(format_args!("the finding was not saved: {}", printable(error)));
    }
}

fn exit(checked: &Checked) -> Exit {
    match checked.result.as_ref().map(|outcome| outcome.verdict) {
        Ok(Verdict::Differs) if !checked.known => Exit::Finding,
        Ok(Verdict::Differs | Verdict::Equivalent) => Exit::Clean,
        Ok(Verdict::Inconclusive) => Exit::Inconclusive,
        Err(error) => Exit::of(error),
    }
}

/// Writes the reports and the summary.
fn conclude(checks: &[Checked], args: &Comparison, console: &Console) -> Result<Exit> {
    if let Some(path) = &args.html {
        files::write(path, report::render_checks(checks))?;
    }
    if let Some(path) = &args.junit {
        files::write(
            path,
            report::render_junit("wavecheck check", &checks.iter().map(test_result).collect::<Vec<_>>())?,
        )?;
    }
    if let [Checked { result: Err(error), .. }] = checks {
        return Err(error.clone());
    }
    if let Some(path) = &args.dump_pipeline {
        let [Checked { case: Some(case), result: Ok(outcome), .. }] = checks else {
            bail!("--dump-pipeline takes one shader with one entry point; pick one with -E");
        };
        files::write(path, first_pipeline(outcome.witness.as_ref().unwrap_or(case))?.to_string())?;
    }
    if checks.len() > 1 {
        let labels = ["equivalent", "differs", "known", "inconclusive", "error"];
        let counts = labels.map(|label| (checks.iter().filter(|checked| checked.label() == label).count(), label));
        let counts: Vec<String> =
            counts.iter().filter(|count| count.0 > 0).map(|(count, label)| format!("{count} {label}")).collect();
        console.say(format_args!("\n{}: {}", count(checks.len() as u64, "shader"), counts.join(", ")));
    }
    console
        .document(|| if args.proving().is_some() { with_proofs(document(checks), checks) } else { document(checks) });
    Ok(checks.iter().map(exit).max().unwrap_or(Exit::Clean))
}

fn test_result(checked: &Checked) -> TestResult {
    let status = match exit(checked) {
        Exit::Clean if !checked.known => Status::Passed,
        Exit::Clean | Exit::Inconclusive => Status::Skipped,
        Exit::Finding => Status::Failed,
        Exit::BadInput | Exit::Bug => Status::Error,
    };
    let message = match &checked.result {
        Ok(outcome) => format!("{}: {}", checked.label(), plain(&account(checked, outcome)).trim_start()),
        Err(error) => error.to_string(),
    };
    TestResult { name: checked.name.clone(), status, message, seconds: checked.seconds }
}

/// A finding's own keys, and those of `more`.
pub(super) fn finding_json(finding: &Finding, more: Value) -> Value {
    let mut json = json!(Finding { images: None, ..finding.clone() });
    if let (Value::Object(keys), Value::Object(more)) = (&mut json, more) {
        keys.remove("images");
        keys.extend(more);
    }
    json
}

/// The keys at the top are over all shaders: the worst verdict, and the least shares.
fn document(checks: &[Checked]) -> Value {
    let outcomes = || checks.iter().filter_map(|checked| Some((checked, checked.result.as_ref().ok()?)));
    let least =
        |share: fn(&Outcome) -> f64| outcomes().map(|(_, outcome)| share(outcome)).reduce(f64::min).unwrap_or(0.0);
    let verdicts =
        checks.iter().map(|checked| checked.result.as_ref().map_or(Verdict::Inconclusive, |outcome| outcome.verdict));
    let findings = outcomes().flat_map(|(checked, outcome)| {
        let file = checked.file.as_ref().and_then(|file| file.as_ref().ok()).map(|path| path.to_string_lossy());
        let more = json!({ "shader": checked.name, "file": file, "replay": checked.replay, "cause": checked.cause, "known": checked.known });
        outcome.findings.iter().map(move |finding| finding_json(finding, more.clone()))
    });
    let shader = |checked: &Checked| match &checked.result {
        Ok(outcome) => json!({
            "name": checked.name, "verdict": outcome.verdict, "compared": outcome.compared, "coverage": outcome.coverage,
            "inputs": outcome.inputs, "wave_sizes": outcome.wave_sizes, "passes": outcome.steps, "reasons": outcome.reasons,
            "uncompared": outcome.uncompared, "unreached": outcome.unreached, "searched": outcome.searched, "advice": if outcome.verdict == Verdict::Inconclusive { &outcome.advice[..] } else { &[] },
        }),
        Err(error) => json!({ "name": checked.name, "error": error.to_string() }),
    };
    json!({
        "verdict": verdicts.max(),
        "findings": findings.collect::<Vec<_>>(),
        "compared": least(|outcome| outcome.compared),
        "coverage": least(|outcome| outcome.coverage),
        "inputs": outcomes().map(|(_, outcome)| outcome.inputs).sum::<usize>(),
        "warnings": outcomes().flat_map(|(_, outcome)| &outcome.warnings).collect::<Vec<_>>(),
        "reasons": outcomes().flat_map(|(_, outcome)| &outcome.reasons).collect::<Vec<_>>(),
        "uncompared": outcomes().flat_map(|(_, outcome)| &outcome.uncompared).collect::<Vec<_>>(),
        "unreached": outcomes().flat_map(|(_, outcome)| &outcome.unreached).collect::<Vec<_>>(),
        "shaders": checks.iter().map(shader).collect::<Vec<_>>(),
    })
}

/// Adds `proved` to a document and to each of its shaders, and to those their `proof`.
fn with_proofs(mut document: Value, checks: &[Checked]) -> Value {
    let is_proved = |checked: &Checked| checked.result.as_ref().is_ok_and(Outcome::is_proved);
    document["proved"] = checks.iter().all(is_proved).into();
    for (at, checked) in checks.iter().enumerate() {
        let shader = &mut document["shaders"][at];
        shader["proved"] = is_proved(checked).into();
        shader["proof"] = json!(checked.result.as_ref().ok().map(|outcome| &outcome.proof));
    }
    document
}
