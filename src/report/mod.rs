//! Reports for people and for CI: self-contained HTML pages, Markdown, JUnit, SARIF and LCOV.
//!
//! Pages are built with `maud`, which escapes everything spliced in, and they hold no script.

mod campaign;
mod check;
mod coverage;
mod finding;
mod junit;
mod markdown;
mod sarif;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) use campaign::Campaigns;
pub(crate) use check::render as render_checks;
pub(crate) use coverage::Coverage;
pub(crate) use junit::{Status, TestResult, render as render_junit};
pub(crate) use markdown::render as render_markdown;
pub(crate) use sarif::render as render_sarif;

fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) " · wavecheck" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { span.brand { "wavecheck " (env!("CARGO_PKG_VERSION")) } h1 { (title) } }
                main { (body) }
            }
        }
    };
    page.into_string()
}

/// A row of headline numbers, each with its label.
fn figures(figures: &[(&str, String)]) -> Markup {
    html! { dl.figures { @for (label, value) in figures { div { dd { (value) } dt { (label) } } } } }
}
