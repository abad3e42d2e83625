//! `check`, and what it shares with `diff`.

use std::ops::ControlFlow;
use std::time::Duration;

use super::args::{Check, Comparison};
use super::results::Results;
use super::{Context, Exit};
use crate::check::{Batch, Checked, OutsideSolver};
use crate::finding::{Known, count};
use crate::input::cache::Cache;
use crate::input::{FINDING_EXTENSION, Found, Inputs, Level, Overrides, Setup, Terms, sources};
use crate::reduce::{Budget, reduce};
use crate::sys::{Result, bail, files, parallel};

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
    let mut results = Results::new("wavecheck check", &args.comparison, &context.console, problems, sources.len());
    let mut passed_over = 0;
    parallel::in_order(sources.iter(), args.workers.jobs(), new_worker, |file: Vec<Checked>| {
        passed_over += u64::from(file.is_empty());
        results.add(file);
        bar.inc(1);
        ControlFlow::<()>::Continue(())
    });
    context.console.done();
    if results.is_empty() {
        bail!("found no shader with an entry point ({} looked at)", count(sources.len() as u64, "file"));
    }
    if passed_over > 0 {
        let files = count(passed_over, "file");
        context
            .console
            .remark(format_args!("Passed over {files}: excluded, or with no entry point of a supported stage."));
    }
    results.conclude()
}

pub(super) fn batch(args: &Comparison, setup: Setup, time: Option<Duration>, context: &Context) -> Result<Batch> {
    let inputs = Inputs { count: args.inputs, settings: args.set.clone(), ..context.inputs(args.pipeline.as_deref())? };
    let mut terms = Terms { min_compared: args.min_compared, min_coverage: args.min_coverage, ..Terms::default() };
    let levels = [(&args.allow, Level::Allow), (&args.deny, Level::Deny)];
    terms.set_levels(levels.iter().flat_map(|(names, level)| names.iter().map(|name| (name.as_str(), *level))))?;
    let cache = args.cache.as_deref().map(Cache::open).transpose()?;
    let proving = args.proving();
    // A missing solver is said once, not for each shader.
    if let Some(proving) = &proving {
        OutsideSolver::find(proving.solver.as_deref(), setup.limits)?.try_out()?;
    }
    Ok(Batch {
        proving,
        overrides: Overrides {
            setup,
            extra: context.extra,
            args: context.args.clone(),
            inputs,
            passes: None,
            terms,
            cache,
        },
        skips_unchanged: false,
        time,
        known: Known::read(&args.known)?,
        out: args.out.clone(),
        shrink: args.reduce.then_some(|saved, checker| reduce(saved, checker, &Budget::default())),
    })
}
