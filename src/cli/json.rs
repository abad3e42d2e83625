//! The JSON documents of findings and checks.

use serde_json::{Value, json};

use super::results::Unpaired;
use crate::check::Checked;
use crate::finding::{Concern, Finding, Outcome};
use crate::input::Verdict;

/// A finding's own keys, and those of `more`.
pub(super) fn finding_json(finding: &Finding, more: Value) -> Value {
    let mut json = json!(Finding { images: None, difference: None, ..finding.clone() });
    if let (Value::Object(keys), Value::Object(more)) = (&mut json, more) {
        keys.retain(|key, _| !["images", "difference"].contains(&key.as_str()));
        keys.extend(more);
    }
    json
}

/// The keys at the top are over all shaders: the worst verdict, and the least shares.
pub(super) fn document(checks: &[Checked], concerns: &[Concern], unpaired: Option<&Unpaired>) -> Value {
    let outcomes = || checks.iter().filter_map(|checked| Some((checked, checked.result.as_ref().ok()?)));
    let least =
        |share: fn(&Outcome) -> f64| outcomes().map(|(_, outcome)| share(outcome)).reduce(f64::min).unwrap_or(0.0);
    let verdicts =
        checks.iter().map(|checked| checked.result.as_ref().map_or(Verdict::Inconclusive, |outcome| outcome.verdict));
    let findings = outcomes().flat_map(|(checked, outcome)| {
        let file = checked.file.as_ref().and_then(|file| file.as_ref().ok()).map(|path| path.to_string_lossy());
        let more = json!({ "shader": checked.name, "file": file, "replay": checked.replay, "cause": checked.cause, "known": checked.known });
        outcome.findings.iter().map(move |finding| finding_json(finding, more.clone()))
    });
    let shader = |checked: &Checked| match &checked.result {
        Ok(outcome) => json!({
            "name": checked.name, "verdict": outcome.verdict, "compared": outcome.compared, "coverage": outcome.coverage,
            "inputs": outcome.inputs, "wave_sizes": outcome.wave_sizes, "passes": outcome.steps, "reasons": outcome.reasons,
            "uncompared": outcome.uncompared, "unreached": outcome.unreached, "searched": outcome.searched,
            "standing": checked.standing().to_string(),
            "cached": checked.is_cached,
            "warnings": checked.concerns, "advice": if outcome.verdict == Verdict::Inconclusive { &outcome.advice[..] } else { &[] },
        }),
        Err(error) => json!({ "name": checked.name, "error": error.to_string() }),
    };
    json!({
        "verdict": verdicts.max(),
        "findings": findings.collect::<Vec<_>>(),
        "compared": least(|outcome| outcome.compared),
        "coverage": least(|outcome| outcome.coverage),
        "inputs": outcomes().map(|(_, outcome)| outcome.inputs).sum::<usize>(),
        "warnings": concerns,
        "unpaired": unpaired,
        "reasons": outcomes().flat_map(|(_, outcome)| &outcome.reasons).collect::<Vec<_>>(),
        "uncompared": outcomes().flat_map(|(_, outcome)| &outcome.uncompared).collect::<Vec<_>>(),
        "unreached": outcomes().flat_map(|(_, outcome)| &outcome.unreached).collect::<Vec<_>>(),
        "shaders": checks.iter().map(shader).collect::<Vec<_>>(),
    })
}

/// Adds `proved` to a document and to each of its shaders, and to those their `proof`.
pub(super) fn with_proofs(mut document: Value, checks: &[Checked]) -> Value {
    let is_proved = |checked: &Checked| checked.result.as_ref().is_ok_and(Outcome::is_proved);
    document["proved"] = checks.iter().all(is_proved).into();
    for (at, checked) in checks.iter().enumerate() {
        let shader = &mut document["shaders"][at];
        shader["proved"] = is_proved(checked).into();
        shader["proof"] = json!(checked.result.as_ref().ok().map(|outcome| &outcome.proof));
    }
    document
}
