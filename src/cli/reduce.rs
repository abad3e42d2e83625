//! `reduce`.

use std::time::Instant;

use serde_json::json;

use super::args::Reduce;
use super::check::finding_json;
use super::{Context, Exit};
use crate::finding::{Saved, count, printable};
use crate::input::{Document, FINDING_EXTENSION, Overrides, Variant};
use crate::reduce::Budget;
use crate::sys::{About, Result, bail, cleanup};

pub(super) fn reduce(args: &Reduce, context: &Context) -> Result<Exit> {
    let (console, name) = (&context.console, args.finding.display());
    let document = Document::read(&args.finding, context.extra)?;
    let given = args.subject.setup();
    let setup = if given.against.is_some() { given } else { document.replay_setup(&given).about(&name)? };
    let inputs = context.inputs(args.pipeline.as_deref())?;
    let overrides =
        Overrides { setup, extra: context.extra, args: context.args.clone(), inputs, passes: args.subject.own.list() };
    let mut checkers = context.checkers(false);
    let checker = checkers.get(&overrides.setup)?;
    console.progress(None, "reducing");
    let mut outcome = checker.check(&overrides.configure(&document, &Variant::default())?)?;
    outcome.findings.sort_by_key(|finding| !document.expected.kinds.contains(&finding.kind));
    let Some(saved) = Saved::of(&outcome, checker) else {
        bail!("{name}: the verdict is `{}`, so there is nothing to reduce", outcome.verdict)
    };
    let start = Instant::now();
    let reduced = crate::reduce::reduce(
        &saved,
        checker,
        &Budget { time: args.time, interrupt: cleanup::wind_down_on_signals()? },
    )?;
    let seconds = start.elapsed().as_secs_f64();
    console.done();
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
