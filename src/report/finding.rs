//! One finding in HTML: its facts, the lanes, the images, and source and IR side by side.

use maud::{Markup, html};

use crate::finding::{Change, Finding, Image, Lanes};
use crate::input::Case;

/// Source lines shown on either side of the finding's.
const SOURCE_REACH: usize = 14;
/// Source lines shown when the finding has no line, or the shader is no longer than this.
const SOURCE_LINES: usize = 60;

pub(super) fn render(finding: &Finding, case: Option<&Case>, replay: Option<&str>) -> Markup {
    html! {
        p.message { span.badge.differs { (finding.kind) } strong { (finding.pass) } ": " (prose(&finding.message)) }
        p.faint {
            @let facts = [finding.place.as_ref().map(ToString::to_string), Some(finding.whereabouts()), finding.rule()];
            (facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · "))
        }
        @if let Some([before, after]) = &finding.values {
            p { "Before " code { (before) } ", after " code { (after) } }
        }
        @for note in &finding.notes { p.message { "Note: " (note) } }
        (lanes(&finding.lanes))
        @if let Some([before, after]) = &finding.images {
            h3 { "The output as a picture" }
            div.images {
                (image("Before", before)) (image("After", after))
                @if let Some(difference) = &finding.difference { (image("Difference", difference)) }
            }
        }
        @if finding.trails.iter().any(|trail| !trail.is_empty()) {
            h3 { "From where the two sides part" }
            (trails(finding))
        }
        div.sides {
            div { (source(finding, case)) }
            @if !finding.changes.lines.is_empty() && !finding.changes.is_translation {
                div { h3 { "Changed IR" } div.pane { (changes(finding)) } }
            }
        }
        @if !finding.changes.lines.is_empty() && finding.changes.is_translation {
            details { summary { "The IR of both sides" } div.pane { (changes(finding)) } }
        }
        @if let Some(replay) = replay { h3 { "Replay" } pre { (replay) } }
        @if !finding.commands.is_empty() { h3 { "Without wavecheck, on the parts of the saved finding" } pre { (finding.commands.join("\n")) } }
        @if let Some(pipeline) = case.and_then(|case| case.inputs.pipeline.as_ref()) {
            details { summary { "Inputs" } pre { (format!("{:.20000}", pipeline.text)) } }
        }
    }
}

/// A message, with what it has in backticks set as code.
pub(super) fn prose(message: &str) -> Markup {
    html! { @for (at, piece) in message.split('`').enumerate() { @if at % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

fn source(finding: &Finding, case: Option<&Case>) -> Markup {
    let lines: Vec<&str> = case.and_then(|case| case.shader.text()).unwrap_or("").lines().collect();
    // The case may have been preprocessed since, so the line is looked for by its text, nearest first.
    let here = finding.place.as_ref().filter(|place| !place.text.trim().is_empty()).and_then(|place| {
        let same = |at: &usize| lines[*at].split_whitespace().eq(place.text.split_whitespace());
        (0..lines.len()).filter(same).min_by_key(|at| (at + 1).abs_diff(place.line as usize))
    });
    let shown = match here {
        Some(at) if lines.len() > SOURCE_LINES => {
            at.saturating_sub(SOURCE_REACH)..lines.len().min(at + SOURCE_REACH + 1)
        }
        _ => 0..lines.len().min(SOURCE_LINES),
    };
    html! {
        h3 { "Source" }
        div.pane { table.code {
            @if let (None, Some(place)) = (here, &finding.place) { tr.here { td.line { (place.line) } td { (place.text) } } }
            @for at in shown { tr.here[here == Some(at)] { td.line { (at + 1) } td { (lines[at]) } } }
        } }
    }
}

fn trails(finding: &Finding) -> Markup {
    html! {
        table.list {
            @for (side, trail) in ["before", "after"].into_iter().zip(&finding.trails) {
                @for op in trail {
                    @if op.skipped > 0 { tr { td {} td.faint colspan="2" { (op.skipped) " more" } } }
                    tr {
                        td { (side) }
                        td { code { (op.text) } }
                        td { @if let Some(place) = &op.place { span.faint { (place) } " " code { (place.text.trim()) } } }
                    }
                }
            }
        }
    }
}

fn changes(finding: &Finding) -> Markup {
    let is_change = |line: &Change| matches!(line, Change::Removed(_) | Change::Added(_));
    let runs = finding.changes.lines.chunk_by(|a, b| is_change(a) && is_change(b));
    html! {
        table.code {
            tr { th { "before" } th { "after " (finding.pass) } }
            @for run in runs {
                @match &run[0] {
                    Change::Gap => tr { td.gap colspan="2" { "⋯" } },
                    Change::Same([before, after]) => tr { td { (before) } td { (after) } },
                    _ => (changed_rows(run)),
                }
            }
        }
    }
}

/// A run of changed lines, the removed beside the added.
fn changed_rows(run: &[Change]) -> Markup {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for line in run {
        match line {
            Change::Removed(text) => removed.push(text),
            Change::Added(text) => added.push(text),
            Change::Same(_) | Change::Gap => {}
        }
    }
    html! {
        @for row in 0..removed.len().max(added.len()) {
            tr {
                td.removed[row < removed.len()] { (removed.get(row).map_or("", |text| text)) }
                td.added[row < added.len()] { (added.get(row).map_or("", |text| text)) }
            }
        }
    }
}

fn lanes(lanes: &Lanes) -> Markup {
    const LABEL_WIDTH: usize = 104;
    const ROW: usize = 22;
    let active = lanes
        .active
        .iter()
        .flat_map(|(_, [before, after])| [("active before", before, "on"), ("active after", after, "on")]);
    let rows: Vec<_> = active.chain(lanes.differing.iter().map(|mask| ("values differ", mask, "wrong"))).collect();
    let Some(count) = rows.iter().map(|row| row.1.len()).max() else { return html!() };
    let cell = if count > 64 { 9 } else { 18 };
    let x = |lane: usize| LABEL_WIDTH + lane * (cell + 1) + lane / 4 * 5;
    html! {
        h3 { "Lanes" @if let Some((op, _)) = &lanes.active { " at " (op) } }
        div.scroll { svg.lanes width=(x(count) + 10) height=(ROW * (rows.len() + 1) - 4) role="img" aria-label="The lanes of the wave" {
            @for lane in (0..count).step_by(4) { text x=(x(lane)) y="12" { (lane) } }
            @for ((label, mask, class), y) in rows.into_iter().zip((ROW - 4..).step_by(ROW)) {
                text x="0" y=(y + 13) { (label) }
                @for (lane, bit) in mask.chars().enumerate() {
                    rect class=[(bit == '1').then_some(class)] x=(x(lane)) y=(y) width=(cell) height="18" rx="2" {
                        title { "lane " (lane) }
                    }
                }
            }
        } }
    }
}

fn image(caption: &str, image: &Image) -> Markup {
    let rows: Vec<&[u8]> = image.rgb.chunks_exact(3 * image.width.max(1)).collect();
    html! {
        figure {
            svg viewBox=(format!("0 0 {} {}", image.width, rows.len())) shape-rendering="crispEdges" role="img" aria-label=(caption) {
                @for (y, row) in rows.iter().enumerate() {
                    @for (x, pixel) in row.chunks_exact(3).enumerate() {
                        rect x=(x) y=(y) width="1" height="1" fill=(format!("#{}", hex::encode(pixel))) {}
                    }
                }
            }
            figcaption.faint { (caption) }
        }
    }
}
