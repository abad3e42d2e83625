//! The page of `check --html` and `diff --html`.

use maud::{Markup, html};

use super::{figures, finding, page};
use crate::check::Checked;
use crate::finding::{Outcome, count, percent};

pub(crate) fn render(checks: &[Checked]) -> String {
    let title = if let [only] = checks { only.name.clone() } else { count(checks.len() as u64, "shader") };
    let body = html! {
        @if checks.len() > 1 { section { (overview(checks)) } }
        @for (at, checked) in checks.iter().enumerate() {
            section id=(format!("shader-{at}")) {
                @if checks.len() > 1 { h2 { (checked.name) } }
                @match &checked.result {
                    Ok(outcome) => (details(checked, outcome)),
                    Err(error) => { (badge(checked)) pre { (error) } },
                }
            }
        }
    };
    page(&title, body)
}

fn badge(checked: &Checked) -> Markup {
    html! { span class=(format!("badge {}", checked.label())) { (checked.label()) } }
}

fn overview(checks: &[Checked]) -> Markup {
    html! {
        table.list {
            tr { th { "Shader" } th { "Verdict" } th { "Pass" } th.number { "Compared" } th.number { "Ran" } }
            @for (at, checked) in checks.iter().enumerate() {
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
            ("verdict", checked.label().into()),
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
        @if !outcome.warnings.is_empty() { h3 { "Warnings about the shader" } }
        @for warning in &outcome.warnings {
            p { (warning.message) @if let Some(place) = &warning.place { " " span.faint { (place) } br; code { (place.text.trim()) } } }
        }
        @if let Some(proof) = &outcome.proof {
            h3 { "Proof" }
            @for (heading, text) in proof.lines() { p.message { (heading) ": " (text) } }
        }
        @if !omissions.is_empty() { h3 { "Left out" } }
        @for (heading, text) in &omissions { p.message { (heading) ": " (text) } }
    }
}
