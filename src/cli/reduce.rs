//! `reduce` and `bug-report`.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::json;

use super::args::{BugReport, Reduce, SubjectOptions};
use super::json::finding_json;
use super::{Context, Exit};
use crate::finding::{Saved, count, printable};
use crate::input::{Document, FINDING_EXTENSION, Overrides, Source, Variant};
use crate::reduce::Budget;
use crate::report::render_markdown;
use crate::sys::{About, Result, bail, cleanup, files};

/// Shows the finding of a file again. Gives it as it was, and reduced for up to `time`.
fn shrink(
    path: &Path,
    pipeline: Option<&Path>,
    subject: &SubjectOptions,
    time: Duration,
    context: &Context,
) -> Result<[Saved; 2]> {
    let (name, document) = (path.display(), Document::read(path, context.extra)?);
    let given = subject.setup();
    let setup = if given.against.is_some() { given } else { document.replay_setup(&given).about(&name)? };
    let (args, inputs, passes) = (context.args.clone(), context.inputs(pipeline)?, subject.own.list());
    let overrides = Overrides { setup, extra: context.extra, args, inputs, passes, ..Overrides::default() };
    let variant = if document.is_finding { Variant::default() } else { Source::named(path).variant(&context.args)? };
    let mut checkers = context.checkers(false);
    let checker = checkers.get(&overrides.setup)?;
    context.console.progress(None, "reducing");
    let mut outcome = checker.check(&overrides.configure(&document, &variant)?)?;
    outcome.findings.sort_by_key(|finding| !document.expected.kinds.contains(&finding.kind));
    let Some(saved) = Saved::of(&outcome, checker) else {
        bail!("{name}: the verdict is `{}`, so there is nothing to reduce", outcome.verdict)
    };
    let reduced =
        crate::reduce::reduce(&saved, checker, &Budget { time, interrupt: cleanup::wind_down_on_signals()? })?;
    context.console.done();
    Ok([saved, reduced])
}

pub(super) fn bug_report(args: &BugReport, context: &Context) -> Result<Exit> {
    let [_, reduced] = shrink(&args.finding, None, &args.subject, args.time, context)?;
    let (title, markdown) = render_markdown(&reduced);
    match args.output.as_ref() {
        Some(path) => files::write(path, &markdown)?,
        None if context.console.json => {}
        None => context.console.emit(&markdown),
    }
    context.console.document(|| json!({ "title": title, "markdown": markdown }));
    Ok(Exit::Clean)
}

pub(super) fn reduce(args: &Reduce, context: &Context) -> Result<Exit> {
    let (console, start) = (&context.console, Instant::now());
    let [saved, reduced] = shrink(&args.finding, args.pipeline.as_deref(), &args.subject, args.time, context)?;
    let seconds = start.elapsed().as_secs_f64();
    let path =
        args.output.clone().unwrap_or_else(|| args.finding.with_extension(format!("reduced.{FINDING_EXTENSION}")));
    if args.output.is_some() { reduced.write(&path) } else { reduced.replace(&path) }?;
    let (source, replay) = (reduced.case.shader.text().unwrap_or(""), reduced.replay_command(&path));
    console.say(format_args!("{}\n{}  replay: {}", printable(source), reduced.finding.story(), printable(&replay)));
    console.say(format_args!(
        "Reduced from {} to {} in {seconds:.1} s.",
        saved.lines(),
        count(reduced.lines() as u64, "line")
    ));
    let more = json!({ "file": path.to_string_lossy(), "replay": replay, "lines": reduced.lines(), "seconds": seconds, "source": source });
    console.document(|| finding_json(&reduced.finding, more));
    Ok(Exit::Clean)
}
