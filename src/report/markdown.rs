//! A finding as Markdown for a tool's tracker. Whatever came from a shader or a tool stands in a code span or block.

use std::fmt::Write;

use crate::finding::{Finding, Kind, Saved, printable};
use crate::input::Shader;
use crate::sys::process;

/// What a maintainer would call each kind of finding, and what should have happened.
fn wording(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Value => ("Wrong code", "The output computes what the input does."),
        Kind::Convergence => {
            ("Wrong lanes", "Each wave op, derivative and barrier runs with the same lanes as in the input.")
        }
        Kind::Precision => ("Lost `precise`", "A precise result keeps its bits, and stays marked."),
        Kind::Duplication => ("Duplicated call", "An op that may have one call site keeps one."),
        Kind::Undefined => ("New undefined behaviour", "The output is defined wherever the input is."),
        Kind::Termination => ("Endless loop", "The output finishes where the input does."),
        Kind::Contract => ("Changed declaration", "The output declares what the input does."),
        Kind::Invalid => ("Invalid output", "The output is valid."),
        Kind::Crash => ("Crash", "It compiles the shader, or refuses it with a message."),
    }
}

/// Backticks that outnumber any run of them in `text`.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(least.max(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1))
}

fn span(text: &str) -> String {
    let (text, ticks) = (printable(text).replace('\n', " "), ticks(text, 1));
    if ticks.len() > 1 { format!("{ticks} {text} {ticks}") } else { format!("`{text}`") }
}

fn block(language: &str, text: &str) -> String {
    let fence = ticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", printable(text).trim_end())
}

fn file(name: &str, language: &str, text: &str) -> String {
    format!("{}:\n\n{}", span(name), block(language, text))
}

fn shader(stem: &str, shader: &Shader) -> String {
    let name = format!("{stem}.{}", shader.extension());
    let shader = shader.in_text_form();
    match shader.text() {
        Some(text) => file(&name, if shader.extension() == "hlsl" { "hlsl" } else { "" }, text),
        None => {
            let lines = Vec::from_iter(shader.binary().unwrap_or_default().chunks(32).map(hex::encode));
            format!("{}, for `xxd -r -p`:\n\n{}", span(&name), block("", &lines.join("\n")))
        }
    }
}

fn outcome(finding: &Finding) -> String {
    let mut actual = finding.message.clone();
    actual.extend(finding.place.iter().map(|place| format!("\nat line {}: {}", place.line, place.text.trim())));
    actual.extend(Some(finding.whereabouts()).filter(|it| !it.is_empty()).map(|it| format!("\n{it}")));
    let mut text = format!("## Expected\n\n{}", wording(finding.kind).1);
    text.extend(
        finding.values.iter().map(|[before, _]| format!(" On the inputs below, the value is {}.", span(before))),
    );
    text.push_str("\n\n## Actual\n\n");
    text.extend(finding.values.iter().map(|[_, after]| format!("It is {}.\n\n", span(after))));
    if let Some((op, [before, after])) = &finding.lanes.active {
        let _ = write!(actual, "\nlanes at {op}, lane 0 first:\n  expected {before}\n  actual   {after}");
    }
    if finding.trails.iter().any(|trail| !trail.is_empty()) {
        let _ = write!(actual, "\n\n{}", finding.trail_lines().join("\n"));
    }
    actual.extend(finding.notes.iter().map(|note| format!("\nnote: {note}")));
    text + &block("", &actual)
}

/// A title, and the text under it.
pub(crate) fn render(saved: &Saved) -> (String, String) {
    let Saved { finding, case, subject, version, .. } = saved;
    let title = format!("{} from {}", wording(finding.kind).0, span(&finding.pass));
    let version = version.as_deref().map(|version| format!(", version {}", span(version)));
    let mut text = format!("# {title}\n\nSeen in {}{}.\n\n## Shader\n\n", span(subject), version.unwrap_or_default());
    text += &shader(if case.after.is_some() { "before" } else { "shader" }, &case.shader);
    text.extend(case.after.iter().map(|after| shader("after", after)));
    if !case.shader.args.is_empty() {
        let _ = write!(text, "Its options are {}.\n\n", span(&process::command_line(&case.shader.args)));
    }
    text.push_str("## To reproduce\n\n");
    let is_needed = |(name, _): &&(String, String)| finding.commands.iter().any(|command| command.contains(name));
    text.extend(finding.files.iter().filter(is_needed).map(|(name, contents)| file(name, "", contents)));
    text += &block("sh", &if finding.commands.is_empty() { own_command(saved) } else { finding.commands.join("\n") });
    text += &outcome(finding);
    if let Some(pipeline) = case.inputs.pipeline.as_ref().filter(|_| finding.wave_size.is_some()) {
        let inputs = block("yaml", &pipeline.text);
        let _ = write!(
            text,
            "<details><summary>Inputs, in the format of LLVM's offload-test-suite</summary>\n\n{inputs}</details>\n\n"
        );
    }
    let how = if finding.wave_size.is_some() {
        " The values come from its model of GPU waves, not from a device."
    } else {
        ""
    };
    let _ = writeln!(text, "Found and reduced by wavecheck {}.{how}", env!("CARGO_PKG_VERSION"));
    (title, text)
}

/// Where no outside tool has a part.
fn own_command(Saved { finding, case, setup, .. }: &Saved) -> String {
    let name = |stem: &str, shader: &Shader| format!("{stem}.{}", shader.extension());
    let mut words = match &case.after {
        Some(after) => vec!["diff".into(), name("before", &case.shader), name("after", after)],
        None => vec!["check".into(), name("shader", &case.shader)],
    };
    words.extend(case.shader.args.iter().cloned());
    let options = [
        ("--against", setup.against.clone()),
        ("--passes", case.passes.as_ref().map(|passes| passes.join(","))),
        ("--fault", setup.fault.clone()),
        ("--wave-size", finding.wave_size.map(|size| size.to_string())),
        ("--pipeline", finding.wave_size.map(|_| "pipeline.yaml".into())),
    ];
    words.extend(options.into_iter().filter_map(|(option, value)| Some([option.into(), value?])).flatten());
    format!("{} {}", process::own_name(), process::command_line(&words))
}
