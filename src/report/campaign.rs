//! Gathers campaign folders and saved findings, and makes the page of `wavecheck report`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use maud::{Markup, html};

use super::{figures, finding, page};
use crate::against::OWN;
use crate::campaign::{STATE_FILE, State, Tally};
use crate::finding::{Cause, DIFF, Finding, count, percent};
use crate::input::{Case, Document, FINDING_EXTENSION};
use crate::sys::{Error, Result, bail, files, process};

/// One distinct bug, over all folders.
pub(crate) struct Bug {
    pub path: PathBuf,
    pub finding: Finding,
    pub cause: Cause,
    pub hits: u64,
    pub known: bool,
    /// When it was first found, from the start of its campaign.
    seconds: Option<f64>,
    case: Case,
}

#[derive(Default)]
pub(crate) struct Campaigns {
    pub tally: Tally,
    pub bugs: Vec<Bug>,
    pub folders: usize,
    /// How long the longest of them ran. Shards are taken to have started together.
    longest: f64,
}

fn size(case: &Case) -> usize {
    case.shader.text().map_or(usize::MAX, str::len)
}

impl Campaigns {
    /// Reads every campaign and every saved finding at or under `paths`.
    pub fn gather(paths: &[PathBuf]) -> Result<Self> {
        let (mut all, mut seen) = (Self::default(), HashSet::new());
        let mut is_new = |path: &Path| seen.insert(std::fs::canonicalize(path).unwrap_or_else(|_| path.into()));
        let found = files::expand(paths, &["json", FINDING_EXTENSION])?;
        for path in found.iter().filter(|path| path.ends_with(STATE_FILE)) {
            if !is_new(path) {
                continue;
            }
            let state = State::read(path)?;
            all.folders += 1;
            all.tally.merge(&state.tally);
            all.longest = all.longest.max(state.tally.seconds);
            // A finding whose file has been deleted has been dealt with.
            for (file, entry) in state.entries.iter().map(|entry| (path.with_file_name(&entry.file), entry)) {
                if file.exists() && is_new(&file) {
                    all.add(Bug {
                        hits: entry.hits,
                        known: entry.known,
                        seconds: Some(entry.seconds),
                        ..Bug::read(&file)?
                    });
                }
            }
        }
        for path in found.iter().filter(|path| !files::has_extension(path, &["json"])) {
            if is_new(path) {
                all.add(Bug::read(path)?);
            }
        }
        if all.folders == 0 && all.bugs.is_empty() {
            bail!(
                "there is no campaign and no finding in {}",
                process::command_line(paths.iter().map(|path| path.to_string_lossy()))
            );
        }
        Ok(all)
    }

    fn add(&mut self, mut bug: Bug) {
        let Some(same) = self.bugs.iter_mut().find(|same| same.cause.explains(&bug.cause)) else {
            return self.bugs.push(bug);
        };
        bug.hits += same.hits;
        bug.seconds = bug.seconds.into_iter().chain(same.seconds).reduce(f64::min);
        if size(&bug.case) < size(&same.case) {
            *same = bug;
        } else {
            (same.hits, same.seconds) = (bug.hits, bug.seconds);
        }
    }

    pub fn render(&self) -> String {
        let Self { tally, bugs, .. } = self;
        let title = format!("{} in {}", count(bugs.len() as u64, "distinct finding"), count(tally.programs, "program"));
        let body = html! {
            section {
                (figures(&[
                    ("programs", tally.programs.to_string()),
                    ("conclusive", percent(tally.conclusive_share())),
                    ("median instructions", tally.median_instructions().to_string()),
                    ("running time", duration(tally.seconds)),
                    ("campaign folders", self.folders.to_string()),
                ]))
                @if !bugs.is_empty() { (self.list()) }
                @if self.folders > 0 { h3 { "Distinct findings over time" } (self.timeline()) }
            }
            @for (bug, number) in bugs.iter().zip(1..) {
                section id=(format!("finding-{number}")) {
                    h2 { (number) ". " (bug.finding.pass) }
                    @let replay = process::command_line([process::own_name(), "check", &bug.path.to_string_lossy()]);
                    (finding::render(&bug.finding, Some(&bug.case), Some(&replay)))
                    h3 { "Line for a list of known findings" }
                    pre { (bug.cause) }
                }
            }
            @if tally.compared_passes().next().is_some() { section { (passes(tally)) } }
            @if !tally.reasons.is_empty() { section { (reasons(tally)) } }
        };
        page(&title, body)
    }

    fn list(&self) -> Markup {
        html! {
            table.list {
                tr { th { "Pass" } th { "Kind" } th { "What happened" } th.number { "Hits" } th.number { "First seen" } }
                @for (bug, number) in self.bugs.iter().zip(1..) {
                    tr {
                        td { a href=(format!("#finding-{number}")) { (number) ". " (bug.finding.pass) } }
                        td { span.badge.differs { (bug.finding.kind) } @if bug.known { span.badge.known { "known" } } }
                        td { (finding::prose(bug.finding.message.lines().next().unwrap_or(""))) }
                        td.number { (bug.hits) }
                        td.number { (bug.seconds.map(duration).unwrap_or_default()) }
                    }
                }
            }
        }
    }

    fn timeline(&self) -> Markup {
        let (left, right, top, bottom) = (30.0, 740.0, 10.0, 130.0);
        let mut found: Vec<(f64, &Bug)> = self.bugs.iter().filter_map(|bug| Some((bug.seconds?, bug))).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let x = |seconds: f64| (left + (right - left) * (seconds / self.longest.max(1e-3)).min(1.0)).round();
        let y = |bugs: usize| (bottom - (bottom - top) * bugs as f64 / found.len().max(1) as f64).round();
        let steps: String = found.iter().zip(1..).map(|(first, bugs)| format!("H{}V{}", x(first.0), y(bugs))).collect();
        html! {
            svg.timeline viewBox="0 0 760 152" role="img" aria-label="Distinct findings over time" {
                path.axis d=(format!("M{left} {top}V{bottom}H{right}")) {}
                path.curve d=(format!("M{left} {bottom}{steps}H{right}")) {}
                @for ((seconds, bug), bugs) in found.iter().zip(1..) {
                    circle cx=(x(*seconds)) cy=(y(bugs)) r="4" { title { (bug.finding.pass) ", after " (duration(*seconds)) } }
                }
                text x=(left - 8.0) y=(top + 4.0) text-anchor="end" { (found.len().max(1)) }
                text x=(left - 8.0) y=(bottom + 4.0) text-anchor="end" { "0" }
                text x=(left) y=(bottom + 17.0) { "start" }
                text x=(right) y=(bottom + 17.0) text-anchor="end" { (duration(self.longest)) }
            }
        }
    }
}

impl Bug {
    fn read(path: &Path) -> Result<Self> {
        let Document { details, setup, case, .. } = Document::read(path, &[])?;
        let finding: Finding = details
            .and_then(|json| serde_json::from_str(&json).ok())
            .ok_or_else(|| Error::new(format!("{}: it is not a saved finding", path.display())))?;
        let subject = if case.after.is_some() { DIFF } else { setup.against.as_deref().unwrap_or(OWN) };
        Ok(Self {
            path: path.into(),
            cause: Cause::in_shader(subject, &finding, &case.shader),
            finding,
            hits: 1,
            known: false,
            seconds: None,
            case,
        })
    }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..60.0 => format!("{seconds:.1}s"),
        _ => humantime::format_duration(std::time::Duration::from_secs(seconds as u64)).to_string(),
    }
}

fn passes(tally: &Tally) -> Markup {
    html! {
        h2 { "How often each pass fired" }
        table.list {
            tr { th { "Pass" } th.number { "Given" } th.number { "Changed" } th.number { "Share" } th {} }
            @for (pass, count) in tally.compared_passes() {
                tr {
                    td { (pass) } td.number { (count.given) } td.number { (count.changed) } td.number { (percent(count.share())) }
                    td.bar { div style=(format!("width: {}", percent(count.share()))) {} }
                }
            }
        }
    }
}

fn reasons(tally: &Tally) -> Markup {
    html! {
        h2 { "Why programs were inconclusive" }
        table.list {
            tr { th.number { "Programs" } th { "Reason" } th.number { "Seed of one" } }
            @for reason in tally.ranked_reasons() {
                tr { td.number { (reason.programs) } td { (reason.example) } td.number { (reason.seed) } }
            }
        }
    }
}
