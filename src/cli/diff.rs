//! `diff`.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::args::Diff;
use super::check::batch;
use super::results::{Results, Unpaired};
use super::{Context, Exit};
use crate::check::{Batch, Checked, Checkers};
use crate::input::pairs::{Paired, Side, Sides};
use crate::input::{Setup, Source};
use crate::sys::{Error, Result, bail, guard, parallel};

/// What became of one file of `before`.
struct Compared<'a> {
    path: &'a Path,
    checks: Vec<Checked>,
    counterparts: BTreeSet<PathBuf>,
}

fn compare<'a>(batch: &Batch, sides: &Sides, source: &'a Source, checkers: &mut Checkers) -> Compared<'a> {
    let path = &*source.path;
    match guard::catch(|| batch.overrides.pair(sides, source)).map_err(Error::internal).flatten() {
        Ok(Paired { entries, counterparts }) => {
            let check = |entry| batch.check_entry(entry, &batch.overrides.setup, None, checkers);
            Compared { path, checks: entries.into_iter().map(check).collect(), counterparts }
        }
        Err(error) => {
            let checks = vec![Checked::new(path.display().to_string(), Err(error))];
            Compared { path, checks, counterparts: sides.namesakes(source) }
        }
    }
}

pub(super) fn diff(args: &Diff, context: &Context) -> Result<Exit> {
    let side = |path: &PathBuf, includes: &[PathBuf]| Side { path: path.clone(), includes: includes.into() };
    let sides = Sides::new([side(&args.before, &args.before_include), side(&args.after, &args.after_include)])?;
    let batch = Batch {
        skips_unchanged: sides.are_folders(),
        ..batch(&args.comparison, Setup::default(), args.timeout, context)?
    };
    let (checkers, files) = (context.checkers(args.workers.in_process || !sides.are_folders()), sides.earlier.len());
    let bar = context.console.progress(Some(files as u64).filter(|&total| total > 1), "comparing");
    let new_worker = || {
        let (mut checkers, batch, sides) = (checkers.fork(), &batch, &sides);
        move |source| compare(batch, sides, source, &mut checkers)
    };
    let mut results = Results::new("wavecheck diff", &args.comparison, &context.console, sides.problems.clone(), files);
    let (mut unpaired, mut paired) = (Unpaired::default(), BTreeSet::new());
    parallel::in_order(sides.earlier.iter(), args.workers.jobs(), new_worker, |file: Compared| {
        unpaired.before.extend((file.counterparts.is_empty() && file.checks.is_empty()).then(|| file.path.into()));
        paired.extend(file.counterparts);
        results.add(file.checks);
        bar.inc(1);
        ControlFlow::<()>::Continue(())
    });
    context.console.done();
    if results.is_empty() {
        bail!("no shader under {} has a counterpart under {}", args.before.display(), args.after.display());
    }
    unpaired.after.extend(sides.later().filter(|path| !paired.contains(*path)).map(Into::into));
    results.unpaired = sides.are_folders().then_some(unpaired);
    results.conclude()
}
