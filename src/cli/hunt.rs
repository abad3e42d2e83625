//! `faults --hunt`: how many generated programs it takes to find each planted fault.

use serde_json::json;
use wavecheck_passes::Fault;

use super::args::Faults;
use super::{Context, Exit};
use crate::against::Passes;
use crate::campaign::{Campaign, Ended, Entry, Shard};
use crate::check::Recipe;
use crate::finding::Known;
use crate::input::Setup;
use crate::reduce::Budget;
use crate::sys::{Result, Scratch, cleanup};

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

pub(super) fn hunt(args: &Faults, context: &Context) -> Result<Exit> {
    let (console, names) = (&context.console, args.hunt.as_deref().unwrap_or_default());
    let setup = |name: &str| Setup { fault: Some(name.into()), ..Setup::default() };
    names.iter().try_for_each(|name| Passes::new(&setup(name), &[]).map(drop))?;
    let faults: Vec<Fault> = Fault::ALL
        .iter()
        .copied()
        .filter(|fault| names.is_empty() || names.iter().any(|name| name == fault.name()))
        .collect();
    let (scratch, budget) =
        (Scratch::new()?, Budget { interrupt: cleanup::wind_down_on_signals()?, ..Budget::default() });
    let bar = console.progress(Some(faults.len() as u64), "");
    console.say("| Fault | Pass | Kind | Programs | Reduced lines | Seconds to reduce |\n|---|---|---|--:|--:|--:|");
    let mut rows: Vec<(Fault, Option<Entry>)> = Vec::new();
    for &fault in &faults {
        bar.set_message(fault.name());
        let campaign = Campaign {
            setup: setup(fault.name()),
            recipe: Recipe::default(),
            seeds: args.seeds.clone(),
            shard: Shard::WHOLE,
            time: None,
            max_findings: Some(1),
            jobs: args.workers.jobs(),
            folder: args.out.as_deref().unwrap_or(scratch.path()).join(fault.name()),
            known: Known::default(),
            budget: budget.clone(),
            probes: false,
        };
        let ended = campaign.run(&context.checkers(args.workers.in_process), |_| {});
        if budget.is_interrupted() {
            return Ok(Exit::Inconclusive);
        }
        let Ended { state, failure, .. } = ended?;
        failure.map_or(Ok(()), Err)?;
        let first = state.entries.into_iter().next();
        let figures = match &first {
            Some(entry) if entry.pass != fault.pass() => {
                format!("{} | found in {} instead | | ", entry.kind, entry.pass)
            }
            Some(entry) => {
                format!("{} | {} | {} | {:.1}", entry.kind, entry.programs, entry.lines, entry.reduce_seconds)
            }
            None => " | not found | | ".into(),
        };
        console.say(format_args!("| `{}` | `{}` | {figures} |", fault.name(), fault.pass()));
        rows.push((fault, first.filter(|entry| entry.pass == fault.pass())));
        bar.inc(1);
    }
    console.done();
    let found: Vec<&Entry> = rows.iter().filter_map(|row| row.1.as_ref()).collect();
    // A fault that was not found counts against the median.
    let programs =
        median(rows.iter().map(|row| row.1.as_ref().map_or(f64::INFINITY, |entry| entry.programs as f64)).collect());
    let lines = median(found.iter().map(|entry| entry.lines as f64).collect());
    let seconds = median(found.iter().map(|entry| entry.reduce_seconds).collect());
    let cell = |value: Option<f64>, digits: usize| {
        value.filter(|value| value.is_finite()).map_or(String::new(), |value| format!("{value:.digits$}"))
    };
    let label = format!("Median; {} of {} found", found.len(), rows.len());
    console.say(format_args!("| {label} | | | {} | {} | {} |", cell(programs, 0), cell(lines, 0), cell(seconds, 1)));
    console.document(|| {
        let faults: Vec<_> = rows.iter().map(|(fault, entry)| json!({ "name": fault.name(), "finding": entry })).collect();
        json!({ "faults": faults, "median_programs": programs, "median_lines": lines, "median_reduce_seconds": seconds })
    });
    Ok(if found.len() == rows.len() { Exit::Clean } else { Exit::Finding })
}
