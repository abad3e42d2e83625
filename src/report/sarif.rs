//! Findings and warnings as SARIF 2.1.0, which code hosts show on a pull request.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::check::{Checked, Standing};
use crate::finding::{Concern, Finding, Outcome, plain};
use crate::input::Place;
use crate::sys::files;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A file under the working folder is named from there, which in CI is the repository's root.
fn location(file: &str, line: u32, column: u32) -> Value {
    let path = files::shortest(Path::new(file));
    let encoded = utf8_percent_encode(&files::normalise(&path.to_string_lossy()), ESCAPED).to_string();
    let uri = if path.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded };
    let region = json!({ "startLine": line.max(1), "startColumn": column.max(1) });
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": region } })
}

fn at(place: Option<&Place>, checked: &Checked) -> Value {
    place.map_or_else(|| location(&checked.path, 1, 1), |place| location(&place.file, place.line, place.column))
}

fn result(rule: String, level: &str, text: &str, location: Value) -> Value {
    // Brackets would make links, and braces placeholders.
    let text = text
        .trim_end()
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({ "ruleId": rule, "level": level, "message": { "text": text }, "locations": [location] })
}

fn of_finding(finding: &Finding, checked: &Checked) -> Value {
    let text = format!("{}: {}", checked.name, plain(&finding.story()));
    let mut result = result(format!("finding/{}", finding.kind), "error", &text, at(finding.place.as_ref(), checked));
    if checked.known {
        result["suppressions"] =
            json!([{ "kind": "external", "justification": "It is on the list of known findings." }]);
        result["level"] = "note".into();
    }
    result
}

fn of_concern(concern: &Concern, checked: &Checked) -> Value {
    let (warning, level) = (&concern.warning, if concern.is_denied { "error" } else { "warning" });
    let mut result =
        result(format!("warning/{}", warning.kind), level, &warning.message, at(warning.place.as_ref(), checked));
    let related = |(id, other): (usize, &crate::input::Warning)| {
        let mut location = at(other.place.as_ref(), checked);
        (location["id"], location["message"]) = (id.into(), json!({ "text": other.message }));
        location
    };
    result["relatedLocations"] = concern.related.iter().enumerate().map(related).collect();
    result
}

fn of_inconclusive(outcome: &Outcome, checked: &Checked) -> Value {
    let lines = outcome.omissions(4).into_iter().map(|(heading, text)| format!("\n{heading}: {text}"));
    let text = format!("{} is inconclusive.{}", checked.name, String::from_iter(lines));
    let first = outcome.uncompared.iter().find_map(|gap| Some(location(gap.file.as_ref()?, gap.line?, 1)));
    result("inconclusive".into(), "warning", &text, first.unwrap_or_else(|| at(None, checked)))
}

/// `concerns` are those of the checks, each once.
pub(crate) fn render(checks: &[Checked], concerns: &[Concern]) -> String {
    let (mut results, mut untold) = (Vec::new(), Vec::from_iter(concerns));
    for checked in checks {
        match &checked.result {
            Ok(outcome) if checked.standing() == Standing::Inconclusive => {
                results.push(of_inconclusive(outcome, checked))
            }
            Ok(outcome) => results.extend(outcome.findings.iter().map(|finding| of_finding(finding, checked))),
            Err(error) => results.push(result("error".into(), "error", &error.to_string(), at(None, checked))),
        }
        for concern in &checked.concerns {
            if let Some(at) =
                untold.iter().position(|it| (&it.warning, it.is_denied) == (&concern.warning, concern.is_denied))
            {
                results.push(of_concern(untold.remove(at), checked));
            }
        }
    }
    let ids = BTreeSet::from_iter(results.iter().filter_map(|result| result["ruleId"].as_str()));
    let rule = |id: &str| json!({ "id": id, "shortDescription": { "text": id.replace('/', ": ") } });
    let driver = json!({ "name": "wavecheck", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(ids.into_iter().map(rule)) });
    let run = json!({ "tool": { "driver": driver }, "results": results });
    format!(
        "{:#}\n",
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
    )
}
