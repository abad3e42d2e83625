//! What a user can do about an inconclusive verdict.

use std::collections::BTreeSet;

use wavecheck_oracle::{Doubt, Reason};

use crate::input::Setting;
use crate::sys::process;

pub(super) const ACCEPT: &str = "--min-compared 0 --min-coverage 0 accepts what was compared";

const WAIT: &str = "--timeout gives it longer";
const SEARCH: &str = "--inputs 24 searches four times as long; --pipeline gives inputs of your own, and --dump-pipeline a file to start from";
const REACH: &str = "change the pipeline so that it reaches the rest, or leave it out to have inputs searched for";
const PIN_ROUNDING: &str = "-Gis, or `precise` on the output, makes floats compare bit for bit";
const FIX: &str = "see the warnings: what the shader itself leaves undefined cannot be compared";

/// Suggests settings for the constants that stood in the search's way.
pub(crate) fn to_set(settings: &[Setting]) -> Option<String> {
    let options = settings.iter().flat_map(|setting| ["--set".to_owned(), setting.to_string()]);
    (!settings.is_empty()).then(|| {
        format!(
            "{}, with the values that the application gives: they decide what was not reached",
            process::command_line(options)
        )
    })
}

pub(crate) fn for_reasons(reasons: &BTreeSet<Reason>, was_searched: bool) -> Vec<String> {
    let other_inputs = if was_searched { SEARCH } else { REACH };
    let of = |reason: &Reason| match reason {
        Reason::OutOfTime => Some(WAIT),
        Reason::Doubt(Doubt::Rounding | Doubt::NotFinite) => Some(PIN_ROUNDING),
        Reason::UndefinedBehaviour(_) | Reason::Doubt(Doubt::Race | Doubt::Undefined) if !was_searched => Some(FIX),
        Reason::Unsupported(_) | Reason::OtherEntry => None,
        _ => Some(other_inputs),
    };
    // With no reason given, only coverage can fall short.
    let advice: BTreeSet<&str> =
        reasons.iter().filter_map(of).chain(reasons.is_empty().then_some(other_inputs)).collect();
    advice.into_iter().map(Into::into).collect()
}
