//! `test`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use serde_json::json;

use super::args::Test;
use super::{Context, Exit};
use crate::finding::{BAD, GOOD, WARN, printable};
use crate::report::{self, Status, TestResult};
use crate::sys::{Result, bail, files, parallel};
use crate::testing::{self, Settings};

pub(super) fn test(args: &Test, context: &Context) -> Result<Exit> {
    let Context { console, .. } = context;
    if args.subject.own.list().is_some() {
        bail!("a test names its own passes, with a PASSES line");
    }
    let settings = Settings {
        setup: args.subject.setup(),
        args: context.args.clone(),
        wave_sizes: context.wave_sizes.clone(),
        device: args.engine,
    };
    let checkers = context.checkers(args.workers.in_process);
    checkers.fork().get(&settings.setup)?;
    let mut paths = files::expand(&args.paths, &testing::EXTENSIONS)?;
    paths.retain(|path| args.paths.contains(path) || testing::is_test(path));
    if paths.is_empty() {
        bail!("found no tests");
    }
    let bar = console.progress(Some(paths.len() as u64), "testing");
    let new_worker = || {
        let (mut checkers, settings) = (checkers.fork(), &settings);
        move |path: &PathBuf| testing::run(path, settings, &mut checkers)
    };
    let mut results = Vec::new();
    parallel::in_order(paths.iter(), args.workers.jobs(), new_worker, |result| {
        console.say(line(&result));
        results.push(result);
        bar.inc(1);
        ControlFlow::<()>::Continue(())
    });
    console.done();
    if let Some(path) = &args.junit {
        files::write(path, report::render_junit("wavecheck test", &results)?)?;
    }
    let [passed, failed, errors, skipped] = [Status::Passed, Status::Failed, Status::Error, Status::Skipped]
        .map(|status| results.iter().filter(|result| result.status == status).count());
    console.say(format_args!("\n{passed} passed, {failed} failed, {errors} could not be run, {skipped} skipped"));
    console.document(
        || json!({ "passed": passed, "failed": failed, "errors": errors, "skipped": skipped, "tests": results }),
    );
    Ok(match (failed, errors, passed) {
        (1.., ..) => Exit::Finding,
        (_, 1.., _) => Exit::BadInput,
        (.., 0) => Exit::Inconclusive,
        _ => Exit::Clean,
    })
}

fn line(result: &TestResult) -> String {
    let (style, word) = match result.status {
        Status::Passed => (GOOD, "PASS "),
        Status::Failed => (BAD, "FAIL "),
        Status::Error => (BAD, "ERROR"),
        Status::Skipped => (WARN, "SKIP "),
    };
    let why = printable(result.message.trim_end()).replace('\n', "\n    ");
    format!("{style}{word}{style:#} {}{}{why}", printable(&result.name), if why.is_empty() { "" } else { ": " })
}
