//! What became of each source line over all the shaders of a run, as part of a page and as LCOV.

use std::collections::BTreeMap;
use std::fmt::Write;

use maud::{Markup, html};

use crate::finding::{Outcome, percent};
use crate::input::Shader;

/// Lines shown on either side of those with code.
const CONTEXT: u32 = 3;

/// In how many shaders a line ran, and in how many an output that was compared depended on it.
#[derive(Clone, Copy, Default)]
struct Hits {
    ran: u32,
    compared: u32,
}

struct File {
    text: Option<String>,
    lines: BTreeMap<u32, Hits>,
}

#[derive(Default)]
pub(crate) struct Coverage(BTreeMap<String, File>);

/// The class and the words for a line's state, from best to worst.
const STATES: [(&str, &str); 3] = [("compared", "compared"), ("ran", "only run"), ("unreached", "never reached")];

impl Hits {
    fn state(self) -> usize {
        usize::from(self.compared == 0) + usize::from(self.ran == 0)
    }
}

impl File {
    fn count(&self, state: usize) -> usize {
        self.lines.values().filter(|hits| hits.state() == state).count()
    }

    fn listing(&self) -> Markup {
        let is_near = |&(number, _): &(u32, &str)| {
            self.lines.range(number.saturating_sub(CONTEXT)..=number + CONTEXT).next().is_some()
        };
        let shown: Vec<(u32, &str)> = match &self.text {
            Some(text) => (1..).zip(text.lines()).filter(is_near).collect(),
            None => self.lines.keys().map(|&number| (number, "")).collect(),
        };
        html! {
            table.code.lines {
                @for (at, stretch) in shown.chunk_by(|a, b| a.0 + 1 == b.0).enumerate() {
                    @if at > 0 { tr { td.gap colspan="3" { "⋯" } } }
                    @for (number, text) in stretch {
                        @let state = self.lines.get(number).map(|hits| STATES[hits.state()]);
                        tr class=[state.map(|it| it.0)] { td.line { (number) } td.state { (state.map_or("", |it| it.1)) } td { (text) } }
                    }
                }
            }
        }
    }
}

impl Coverage {
    pub fn add(&mut self, shader: &Shader, outcome: &Outcome) {
        for lines in &outcome.lines {
            let new = || File { text: shader.source(&lines.file), lines: BTreeMap::new() };
            let file = self.0.entry(lines.file.clone()).or_insert_with(new);
            for (numbers, ran, compared) in [(&lines.compared, 1, 1), (&lines.ran, 1, 0), (&lines.unreached, 0, 0)] {
                for &number in numbers {
                    let hits = file.lines.entry(number).or_default();
                    *hits = Hits { ran: hits.ran + ran, compared: hits.compared + compared };
                }
            }
        }
    }

    /// A line's count is the shaders in which it ran. It has one branch, which is taken where it was compared.
    pub fn lcov(&self) -> String {
        let mut text = String::new();
        for (name, file) in &self.0 {
            let _ = writeln!(text, "TN:\nSF:{}", name.replace(['\n', '\r'], " "));
            for (number, Hits { ran, compared }) in &file.lines {
                let taken = if *ran == 0 { "-".into() } else { compared.to_string() };
                let _ = writeln!(text, "DA:{number},{ran}\nBRDA:{number},0,0,{taken}");
            }
            let (all, compared, ran) = (file.lines.len(), file.count(0), file.count(0) + file.count(1));
            let _ = writeln!(text, "BRF:{all}\nBRH:{compared}\nLF:{all}\nLH:{ran}\nend_of_record");
        }
        text
    }

    pub(super) fn render(&self) -> Markup {
        html! {
            @if !self.0.is_empty() {
                section #source {
                    h2 { "What was checked" }
                    p.faint { "A line is compared if it ran and an output that was compared depends on it. Code that cannot run has no mark." }
                    @for (name, file) in &self.0 {
                        details open[self.0.len() == 1] {
                            summary {
                                span.meter { @for (state, (class, _)) in STATES.iter().enumerate() {
                                    span class=(class) style=(format!("width: {}", percent(file.count(state) as f64 / file.lines.len() as f64))) {}
                                } }
                                strong { (name) }
                                @for (state, (_, words)) in STATES.iter().enumerate() {
                                    @if file.count(state) > 0 { " · " (file.count(state)) " " (words) }
                                }
                            }
                            div.pane { (file.listing()) }
                        }
                    }
                }
            }
        }
    }
}
