//! `gen` and `fuzz`.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use serde_json::{Value, json};
use wavecheck_ir::Language;

use super::args::{Fuzz, Gen};
use super::console::Console;
use super::{Context, Exit};
use crate::campaign::{Campaign, Ended, Entry, Event, Shard, State};
use crate::check::Generator;
use crate::finding::{DIM, Known, STRONG, count, percent, printable};
use crate::reduce::Budget;
use crate::sys::{Result, cleanup, files, process};

/// Reasons for inconclusive programs that the summary lists. The report has all.
const REASONS_SHOWN: usize = 8;

pub(super) fn generate(args: &Gen, context: &Context) -> Result<Exit> {
    let generator = args.generator.unwrap_or(match (args.ir, args.corpus.is_empty()) {
        (true, _) => Generator::Ir,
        (false, true) => Generator::Hlsl,
        (false, false) => Generator::Mutate,
    });
    let mut recipe = args.subject.recipe(generator, &args.corpus, args.features.dialect(), context);
    let (seed, mut checkers) = (context.seed.unwrap_or(0), context.checkers(true));
    let checker = checkers.get(&args.subject.setup())?;
    recipe.dialect.steer(&Known::read(&args.known)?, checker.subject(), &recipe.args)?;
    let mut case = checker.generate(&recipe, seed)?.standalone();
    if args.generator.is_none() {
        case.passes = recipe.passes;
    }
    // With its directives, the text is a corpus file on which `check` does what a campaign does.
    let mark = if matches!(case.shader.language(), Language::Hlsl | Language::Ir) { "//" } else { ";" };
    let directives = [
        ("ARGS", process::command_line(&case.shader.args)),
        ("PASSES", case.passes.iter().flatten().cloned().collect::<Vec<_>>().join(",")),
        ("SEED", case.inputs.seed.to_string()),
    ];
    let header: String = directives
        .iter()
        .filter(|line| !line.1.is_empty())
        .map(|(key, value)| format!("{mark} {key}: {value}\n"))
        .collect();
    let source = header + case.shader.text().unwrap_or("");
    context
        .console
        .document(|| json!({ "seed": seed, "args": case.shader.args, "passes": case.passes, "source": source }));
    match &context.output {
        Some(path) => files::write(path, source)?,
        None if context.console.json => {}
        None => context.console.emit(source),
    }
    Ok(Exit::Clean)
}

pub(super) fn fuzz(args: &Fuzz, context: &Context) -> Result<Exit> {
    let Context { console, .. } = context;
    let campaign = Campaign {
        setup: args.subject.setup(),
        recipe: args.subject.recipe(args.generator, &args.corpus, args.features.dialect(), context),
        seeds: args.seeds.clone().unwrap_or(context.seed.unwrap_or(0)..u64::MAX),
        shard: args.shard.unwrap_or(Shard::WHOLE),
        time: args.time,
        max_findings: args.max_findings.map(|most| most as usize),
        jobs: args.workers.jobs(),
        folder: args.out.clone(),
        known: Known::read(&args.known)?,
        budget: Budget { time: args.reduce_time, interrupt: cleanup::wind_down_on_signals()? },
        probes: !args.no_probe,
    };
    let mut progress = None;
    let Ended { state, own, failure } =
        campaign.run(&context.checkers(args.workers.in_process), |event| match event {
            Event::Probing => console.remark("Learning what the tool accepts; --no-probe skips this."),
            Event::Started(state, seeds) => progress = Some(Progress::start(&campaign, state, seeds, console)),
            Event::Checked(state) => progress.iter_mut().for_each(|progress| progress.update(state)),
            Event::Found(saved, path) => {
                console.say(format_args!(
                    "{}  replay: {}\n ",
                    saved.finding.story(),
                    printable(saved.replay_command(path))
                ));
            }
        })?;
    console.done();
    if campaign.budget.is_interrupted() {
        console.remark("Stopped. The same command resumes the campaign.");
    }
    console.say(summary(&state, &campaign));
    failure.map_or(Ok(()), Err)?;
    console.document(|| campaign_json(&state, &campaign));
    if state.entries.iter().any(|entry| !entry.known) {
        return Ok(Exit::Finding);
    }
    // Good nights in the same folder must not make up for a bad one.
    let poor = [&own, &state.tally].into_iter().find(|tally| tally.is_mostly_inconclusive());
    if let Some(tally) = poor {
        console.remark(format_args!(
            "inconclusive: only {} of {} could be judged",
            tally.conclusive,
            count(tally.programs, "program")
        ));
    }
    Ok(if poor.is_some() || state.tally.programs == 0 { Exit::Inconclusive } else { Exit::Clean })
}

/// A campaign's progress: a bar on a terminal, and a line now and then in a log.
struct Progress<'a> {
    console: &'a Console,
    bar: &'a ProgressBar,
    start: Instant,
    shown: Instant,
    earlier_programs: u64,
    seeds: u64,
    time: Option<Duration>,
}

impl<'a> Progress<'a> {
    const STEPS: u64 = 1000;

    fn start(campaign: &Campaign, state: &State, seeds: u64, console: &'a Console) -> Self {
        let (folder, programs) = (campaign.folder.display(), state.tally.programs);
        if programs > 0 && seeds == 0 {
            console
                .remark(format_args!("{folder} has run these seeds already; to run them again, use another folder."));
        } else if programs > 0 {
            console.remark(format_args!("Resuming {folder} after {}.", count(programs, "program")));
        }
        let has_end = campaign.time.is_some() || campaign.seeds.end < u64::MAX;
        let (bar, start) = (console.progress(has_end.then_some(Self::STEPS), "starting"), Instant::now());
        Self { console, bar, start, shown: start, earlier_programs: programs, seeds, time: campaign.time }
    }

    fn update(&mut self, state: &State) {
        let interval = if self.bar.is_hidden() { Duration::from_secs(60) } else { Duration::from_millis(200) };
        if self.shown.elapsed() < interval {
            return;
        }
        self.shown = Instant::now();
        let (programs, elapsed) = ((state.tally.programs - self.earlier_programs) as f64, self.start.elapsed());
        let done = (programs / self.seeds as f64).max(self.time.map_or(0.0, |time| elapsed.div_duration_f64(time)));
        let message = format!(
            "{}, {:.0}/s, {} conclusive, {}",
            count(state.tally.programs, "program"),
            programs / elapsed.as_secs_f64(),
            percent(state.tally.conclusive_share()),
            count(state.entries.len() as u64, "finding")
        );
        self.bar.set_position((done * Self::STEPS as f64) as u64);
        if self.bar.is_hidden() { self.console.remark(message) } else { self.bar.set_message(message) }
    }
}

fn summary(State { tally, entries, refused, .. }: &State, campaign: &Campaign) -> String {
    let mut lines = vec![format!(
        "{STRONG}{} in {:.1} s{STRONG:#} ({:.0} a second), {} conclusive, median {}",
        count(tally.programs, "program"),
        tally.seconds,
        tally.programs as f64 / tally.seconds.max(1e-3),
        percent(tally.conclusive_share()),
        count(tally.median_instructions() as u64, "instruction")
    )];
    let refused = refused.as_ref().filter(|names| !names.is_empty());
    lines.extend(refused.map(|names| printable(format_args!("The probe added --without {}", names.join(",")))));
    let cells: Vec<String> = tally
        .compared_passes()
        .map(|(pass, count)| format!("{:>6} {:<30}", percent(count.share()), printable(pass)))
        .collect();
    lines.extend((!cells.is_empty()).then(|| "Programs that each pass changed:".into()));
    lines.extend(cells.chunks(3).map(|row| format!("  {}", row.concat().trim_end())));
    lines.extend((!tally.reasons.is_empty()).then(|| "Inconclusive:".into()));
    for reason in tally.ranked_reasons().iter().take(REASONS_SHOWN) {
        lines.push(format!(
            "  {:>6} {} {DIM}(such as seed {}){DIM:#}",
            reason.programs,
            printable(&reason.example),
            reason.seed
        ));
    }
    lines.push(format!("{STRONG}{}{STRONG:#}", count(entries.len() as u64, "distinct finding")));
    for entry in entries {
        let (hits, size) = (count(entry.hits, "hit"), count(entry.lines as u64, "line"));
        let (path, known) = (campaign.folder.join(&entry.file), if entry.known { ", known" } else { "" });
        lines.push(printable(format_args!(
            "  {} in {} ({hits}, {size}{known}): {}",
            entry.kind,
            entry.pass,
            path.display()
        )));
    }
    lines.join("\n")
}

fn campaign_json(State { tally, entries, refused, .. }: &State, campaign: &Campaign) -> Value {
    let listed = |known: bool| -> Vec<Value> {
        let with_path = |entry: &Entry| {
            let mut json = json!(entry);
            json["file"] = campaign.folder.join(&entry.file).to_string_lossy().into();
            json
        };
        entries.iter().filter(|entry| entry.known == known).map(with_path).collect()
    };
    json!({
        "programs": tally.programs, "conclusive": tally.conclusive, "seconds": tally.seconds, "findings": listed(false),
        "known": listed(true), "passes": tally.passes, "inconclusive": tally.ranked_reasons(),
        "median_instructions": tally.median_instructions(), "refused": refused.as_deref().unwrap_or_default(),
    })
}
