//! The page of `check --html` and `diff --html`.

use maud::{Markup, html};
use strum::VariantArray;

use super::{Coverage, figures, finding, page};
use crate::check::{Checked, Standing};
use crate::finding::{Outcome, count, percent};
use crate::input::Warning;

pub(crate) fn render(checks: &[Checked], coverage: &Coverage) -> String {
    let title = if let [only] = checks { only.name.clone() } else { count(checks.len() as u64, "shader") };
    let body = html! {
        @if checks.len() > 1 { section { (overview(checks)) } }
        @for (at, checked) in worst_first(checks) {
            section id=(format!("shader-{at}")) {
                @if checks.len() > 1 { h2 { (checked.name) } }
                @match &checked.result {
                    Ok(outcome) => (details(checked, outcome)),
                    Err(error) => { (badge(checked)) pre { (error) } },
                }
            }
        }
        (coverage.render())
    };
    page(&title, body)
}

/// With their positions. A shader that a change left alone has nothing to show.
fn worst_first(checks: &[Checked]) -> Vec<(usize, &Checked)> {
    let mut shown = Vec::from_iter(checks.iter().enumerate().filter(|it| it.1.standing() != Standing::Unchanged));
    shown.sort_by_key(|(_, checked)| match checked.standing() {
        Standing::Differs | Standing::Denied | Standing::Error => 0,
        Standing::Inconclusive | Standing::Known => 1,
        Standing::Equivalent | Standing::Unchanged => 2,
    });
    shown
}

fn badge(checked: &Checked) -> Markup {
    html! { span class=(format!("badge {}", checked.standing())) { (checked.standing()) } }
}

fn overview(checks: &[Checked]) -> Markup {
    let counted =
        |standing: &Standing| (standing.into(), checks.iter().filter(|it| it.standing() == *standing).count());
    let counts =
        Standing::VARIANTS.iter().map(counted).filter(|it| it.1 > 0).map(|(word, count)| (word, count.to_string()));
    html! {
        (figures(&Vec::from_iter(counts)))
        table.list {
            tr { th { "Shader" } th { "Verdict" } th { "Pass" } th.number { "Compared" } th.number { "Ran" } }
            @for (at, checked) in worst_first(checks) {
                tr {
                    td { a href=(format!("#shader-{at}")) { (checked.name) } }
                    td { (badge(checked)) }
                    @if let Ok(outcome) = &checked.result {
                        td { (outcome.findings.first().map_or("", |finding| &finding.pass)) }
                        td.number { (percent(outcome.compared)) }
                        td.number { (percent(outcome.coverage)) }
                    } @else { td colspan="3" {} }
                }
            }
        }
    }
}

fn details(checked: &Checked, outcome: &Outcome) -> Markup {
    let sizes: Vec<String> = outcome.wave_sizes.iter().map(u32::to_string).collect();
    let omissions = outcome.omissions(usize::MAX);
    let guilty =
        outcome.findings.first().and_then(|finding| outcome.steps.iter().rposition(|step| step.pass == finding.pass));
    html! {
        (figures(&[
            ("verdict", checked.standing().to_string()),
            ("inputs", outcome.inputs.to_string()),
            ("wave sizes", sizes.join(", ")),
            ("of the output compared", percent(outcome.compared)),
            ("of the shader ran", percent(outcome.coverage)),
        ]))
        @if !outcome.steps.is_empty() {
            h3 { "Passes in order: grey changed nothing, blue was checked" @if guilty.is_some() { ", red broke it" } }
            ol.passes {
                @for (at, step) in outcome.steps.iter().enumerate() { li.changed[step.changed].guilty[guilty == Some(at)] { (step.pass) } }
            }
        }
        @for found in &outcome.findings { (finding::render(found, outcome.witness.as_ref(), checked.replay.as_deref())) }
        @if !checked.concerns.is_empty() { h3 { "Warnings about the shader" } }
        @for concern in &checked.concerns {
            p { span.badge.denied[concern.is_denied].known[!concern.is_denied] { (concern.warning.kind) } (warning(&concern.warning)) }
            @if !concern.related.is_empty() {
                details { summary { (concern.related.len()) " more like it or from it" } @for other in &concern.related { p { (warning(other)) } } }
            }
        }
        @if let Some(proof) = &outcome.proof {
            h3 { "Proof" }
            @for (heading, text) in proof.lines() { p.message { (heading) ": " (text) } }
        }
        @if !omissions.is_empty() { h3 { "Left out" } }
        @for (heading, text) in &omissions { p.message { (heading) ": " (text) } }
    }
}

fn warning(warning: &Warning) -> Markup {
    html! { (warning.message) @if let Some(place) = &warning.place { " " span.faint { (place) } br; code { (place.text.trim()) } } }
}
