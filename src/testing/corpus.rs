//! Checks a corpus file or a saved finding, and compares the outcome with its directives.

use std::path::Path;

use wavecheck_ir::Style;

use super::filecheck::Checks;
use super::{NotPassed, Settings, Tested};
use crate::against::Passes;
use crate::check::Checkers;
use crate::finding::{Outcome, Required, is_same_pass};
use crate::input::{Document, Expectation, Setup, Shader, Verdict};
use crate::sys::{Error, files};

fn ensure(holds: bool, why_not: impl FnOnce() -> String) -> Tested {
    if holds { Ok(()) } else { Err(NotPassed::Failed(why_not())) }
}

pub(super) fn run(path: &Path, settings: &Settings, checkers: &mut Checkers) -> Tested {
    let mut document = Document::read_test(path)?;
    document.add_args(&settings.args);
    if !settings.wave_sizes.is_empty() {
        document.case.inputs.wave_sizes.clone_from(&settings.wave_sizes);
    }
    let Document { case, expected, .. } = &document;
    let skipped = |error: Error| NotPassed::Skipped(error.to_string());
    let setup = document.replay_setup(&settings.setup).map_err(skipped)?;
    let checker =
        checkers.get(&setup).map_err(|error| if setup.against.is_some() { skipped(error) } else { error.into() })?;
    let outcome = match (checker.check_within(case, Required::ANYTHING, None), &expected.error) {
        (Err(error), Some(text)) if !error.is_internal() => {
            return ensure(error.to_string().contains(text), || {
                format!("expected an error with `{text}`, got: {error}")
            });
        }
        (Ok(_), Some(_)) => return Err(NotPassed::Failed("expected it to be refused".into())),
        (result, _) => result?,
    };
    if expected.verdict == Verdict::Differs && outcome.verdict != Verdict::Differs && document.version.is_some() {
        let version = checker.version();
        if version != document.version {
            return Err(NotPassed::Skipped(format!(
                "it does not show in {}",
                version.unwrap_or("this version".into())
            )));
        }
    }
    compare(&outcome, expected)?;
    if expected.verdict == Verdict::Differs && setup.fault.is_some() {
        let clean =
            checkers.get(&Setup { fault: None, ..setup.clone() })?.check_within(case, Required::ANYTHING, None)?;
        ensure(clean.verdict == Verdict::Equivalent, || format!("without the fault: {}", describe(&clean)))?;
    }
    if document.is_finding || case.after.is_some() {
        return Ok(());
    }
    compare_ir(&document, &files::read_text(path)?, &Passes::new(&setup, checkers.extra())?)
}

fn describe(outcome: &Outcome) -> String {
    match outcome.verdict {
        Verdict::Differs => outcome.story().trim_end().into(),
        Verdict::Inconclusive => format!("inconclusive: {}", outcome.reasons.join("; ")),
        Verdict::Equivalent => format!("equivalent on {}", outcome.extent()),
    }
}

fn compare(outcome: &Outcome, expected: &Expectation) -> Tested {
    ensure(outcome.verdict == expected.verdict, || match expected.verdict {
        Verdict::Equivalent => describe(outcome),
        verdict => format!("expected the verdict `{verdict}`, got: {}", describe(outcome)),
    })?;
    if outcome.verdict == Verdict::Differs {
        let mut findings = outcome.findings.iter();
        let in_pass =
            expected.pass.iter().all(|pass| outcome.findings.iter().any(|finding| is_same_pass(pass, &finding.pass)));
        let of_kind = expected.kinds.is_empty() || findings.any(|finding| expected.kinds.contains(&finding.kind));
        ensure(in_pass && of_kind, || format!("expected another pass or kind, got: {}", describe(outcome)))?;
    }
    for pass in &expected.fires {
        ensure(outcome.fired(pass), || format!("{pass} changed nothing"))?;
    }
    for pass in &expected.unchanged {
        ensure(outcome.steps.iter().any(|step| step.pass == *pass), || format!("{pass} did not run"))?;
        ensure(!outcome.fired(pass), || format!("{pass} changed the shader"))?;
    }
    for text in &expected.warnings {
        ensure(outcome.warnings.iter().any(|warning| warning.message.contains(text)), || {
            format!("no warning says `{text}`")
        })?;
    }
    Ok(())
}

/// The `CHECK` lines and `SAME-IR` parts, against the IR after the last pass.
fn compare_ir(document: &Document, text: &str, passes: &Passes) -> Tested {
    let checks = Checks::parse(text, &["CHECK"]);
    if checks.is_empty() && document.expected.same_ir.is_empty() {
        return Ok(());
    }
    let ir_of = |shader: &Shader| {
        passes.optimise(shader, document.case.passes.as_deref()).map(|module| module.display(Style::Bare).to_string())
    };
    let ir = ir_of(&document.case.shader)?;
    checks.verify(&ir).map_err(|why| NotPassed::Failed(format!("{why}\n{ir}")))?;
    for other in &document.expected.same_ir {
        let other_ir = ir_of(other)?;
        ensure(other_ir == ir, || {
            let diff = similar::TextDiff::from_lines(&ir, &other_ir);
            format!("{} gives other IR\n{}", other.path, diff.unified_diff())
        })?;
    }
    Ok(())
}
