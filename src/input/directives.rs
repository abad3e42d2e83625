//! Tells wavecheck's directives from the comments of an ordinary shader.

use wavecheck_passes::Fault;

use super::{Directive, ExtraPasses, FINDING_FORMAT, Verdict};

const KEYS: [&str; 19] = [
    "ARGS",
    "PASSES",
    "WAVE-SIZE",
    "AGAINST",
    "FAULT",
    "MAX-ID-BOUND",
    "EXPECT",
    "FIRES",
    "UNCHANGED",
    "SAME-IR",
    "FORMAT",
    "SEED",
    "VERSION",
    "KIND",
    "PASS",
    "ERROR",
    "WARNING",
    "CAUSE",
    "SOURCE",
];

/// Whether a directive says that the file is a saved finding, of any version.
pub(super) fn is_finding_format(directive: Directive) -> bool {
    directive.key == "FORMAT" && directive.value.starts_with(FINDING_FORMAT.trim_end_matches(char::is_numeric))
}

/// Whether both its key and its value are such that no ordinary comment would have them.
pub(super) fn is_telling(directive: Directive, extra: ExtraPasses) -> bool {
    let Directive { key, value, .. } = directive;
    let words = || value.split([',', ' ']).filter(|word| !word.is_empty());
    let is_list_of = |is_item: &dyn Fn(&str) -> bool| words().next().is_some() && words().all(is_item);
    let is_pass = |name: &str| wavecheck_passes::find(name).is_some() || extra.iter().any(|pass| pass.name() == name);
    let is_word = !value.is_empty() && !value.contains(' ');
    match key {
        "ARGS" => value
            .trim_start_matches(['"', '\''])
            .strip_prefix(['-', '/'])
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic)),
        // A list as we write it still tells with a misspelt pass in it, which is then an error.
        "PASSES" | "FIRES" | "UNCHANGED" => is_list_of(&is_pass) || is_word && words().any(is_pass),
        "WAVE-SIZE" | "MAX-ID-BOUND" => is_list_of(&|word| word.parse::<u32>().is_ok()),
        "FAULT" => Fault::find(value).is_some(),
        "EXPECT" => value == "refused" || value.parse::<Verdict>().is_ok(),
        "AGAINST" | "SAME-IR" => is_word,
        _ => is_finding_format(directive),
    }
}

/// The directive that `key` is not, but nearly is.
pub(super) fn meant_by(key: &str) -> Option<&'static str> {
    let start = key.get(..4).filter(|_| !KEYS.contains(&key))?;
    KEYS.into_iter().find(|known| known.starts_with(start))
}
