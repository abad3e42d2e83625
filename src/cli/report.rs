//! `report`.

use serde_json::json;

use super::args::Report;
use super::json::finding_json;
use super::{Context, Exit};
use crate::finding::{count, printable};
use crate::report::Campaigns;
use crate::sys::{Result, files};

pub(super) fn report(args: &Report, context: &Context) -> Result<Exit> {
    let all = Campaigns::gather(&args.paths)?;
    let folder = args.paths.iter().find(|path| path.is_dir()).cloned().unwrap_or_default();
    let path = args.html.clone().unwrap_or_else(|| folder.join("report.html"));
    if args.html.is_some() { files::write(&path, all.render()) } else { files::replace(&path, all.render()) }?;
    let (findings, programs) = (count(all.bugs.len() as u64, "distinct finding"), count(all.tally.programs, "program"));
    context.console.say(format_args!("{findings} in {programs}: {}", printable(path.display())));
    context.console.document(|| {
        let findings = all.bugs.iter().map(|bug| {
            finding_json(
                &bug.finding,
                json!({ "file": bug.path.to_string_lossy(), "cause": bug.cause, "hits": bug.hits, "known": bug.known }),
            )
        });
        json!({
            "report": path.to_string_lossy(), "campaigns": all.folders, "programs": all.tally.programs,
            "conclusive": all.tally.conclusive, "seconds": all.tally.seconds, "findings": findings.collect::<Vec<_>>(),
        })
    });
    Ok(Exit::Clean)
}
