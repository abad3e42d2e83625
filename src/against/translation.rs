//! Puts DXC's options in another compiler's words. One that changes what a shader means is never just dropped.

use std::collections::BTreeMap;

use wavecheck_hlsl::Options;

use crate::sys::platform;

/// The options that change nothing that a shader does or declares, and those that reach a tool in another way.
const INERT: &str = "T E D I Fo spirv Od O0 O1 O2 Zi Zs Zss Zsb Vd Vi WX Gfa Gfp Ges Cc Ni No Lx H W nologo no-warnings \
    all-resources-bound res-may-alias Qunused-arguments Qstrip-reflect Qstrip-debug Qembed-debug Qstrip-priv \
    Qstrip-rootsignature Qsource-in-debug-module Qpdb-in-private Qkeep-reflect-in-dxil Qstrip-reflect-from-dxil \
    enable-unbounded-descriptor-tables enable-lifetime-markers disable-lifetime-markers force-zero-store-lifetimes \
    enable-payload-qualifiers disable-payload-qualifiers ignore-line-directives fdisable-loc-tracking \
    fnew-inlining-behavior fdiagnostics-show-option fno-diagnostics-show-option fdiagnostics-format= ferror-limit= \
    validator-version rootsig-define force-rootsig-ver encoding opt-disable opt-enable opt-select \
    memdep-block-scan-limit fspv-reflect fspv-reduce-load-size fspv-fix-func-call-arguments fspv-preserve-bindings \
    fspv-preserve-interface fspv-max-id fspv-target-env= fspv-extension= fspv-debug= Oconfig=";

/// In a translation, a word that becomes the option's values.
const VALUES: &str = "{values}";

/// One of DXC's options.
struct Given {
    /// Without its dash.
    name: String,
    values: Vec<String>,
}

impl Given {
    fn all(options: &Options) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        let with_fields =
            Options { others: Vec::new(), defines: Vec::new(), include_dirs: Vec::new(), ..options.clone() };
        for word in with_fields.to_args() {
            match word.strip_prefix('-') {
                Some(name) => all.push(Self { name: name.into(), values: Vec::new() }),
                None => all.last_mut().into_iter().for_each(|last| last.values.push(word.clone())),
            }
        }
        let others = options.others.iter();
        all.extend(others.map(|(name, values)| Self { name: name.replace('_', "-"), values: values.clone() }));
        all
    }

    fn spelt(&self) -> String {
        let gap = if self.values.is_empty() || self.name.ends_with('=') { "" } else { " " };
        format!("-{}{gap}{}", self.name, self.values.join(" "))
    }
}

/// What became of a shader's options.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Translated {
    pub words: Vec<String>,
    /// Those that change what the shader means, and have no translation.
    pub lacking: Vec<String>,
}

/// A key of `table` is an option with its values, or else its name alone.
pub(super) fn translate(options: &Options, table: &BTreeMap<String, String>) -> Translated {
    let mut translated = Translated::default();
    for given in Given::all(options) {
        match table.get(&given.spelt()).or_else(|| table.get(&format!("-{}", given.name))) {
            Some(words) => {
                let fill = |word: String| if word == VALUES { given.values.clone() } else { vec![word] };
                translated.words.extend(platform::split_command(words).unwrap_or_default().into_iter().flat_map(fill));
            }
            None if INERT.split(' ').any(|name| name == given.name) => {}
            None => translated.lacking.push(given.spelt()),
        }
    }
    translated
}

/// Why a tool was not judged.
pub(super) fn refusal(option: &str, tool: &str) -> String {
    format!("{option} changes what the shader means, and {tool} has no such option")
}

/// `args` after the `assumed` ones, less an assumed layout where they choose their own.
pub(super) fn with_assumed(args: &[String], assumed: &[String]) -> Vec<String> {
    let is_layout = |word: &String| word.contains("fvk-use-") && word.ends_with("-layout");
    let has_layout = args.iter().any(is_layout);
    assumed.iter().filter(|word| !(has_layout && is_layout(word))).chain(args).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::parse_options;

    #[test]
    fn an_option_is_translated_or_inert_or_named() {
        let table = [("-Zpr", "--rows"), ("-HV 2018", ""), ("-fvk-t-shift", "--shift t {values}"), ("-O1", "-O")];
        let table = BTreeMap::from(table.map(|(ours, theirs)| (ours.into(), theirs.into())));
        let cases: [(&str, &[&str], &[&str]); 4] = [
            ("-T cs_6_0 -E f -D N=-1 -Zi -Qstrip_debug -O2 -fspv-target-env=vulkan1.2", &[], &[]),
            ("-Zpr -HV 2018 -O1 -fvk-t-shift 8 all", &["--rows", "-O", "--shift", "t", "8", "all"], &[]),
            ("-HV 2016 -fvk-invert-y", &[], &["-HV 2016", "-fvk-invert-y"]),
            ("-fvk-stage-io-order=alpha -denorm ftz", &[], &["-denorm ftz", "-fvk-stage-io-order=alpha"]),
        ];
        for (line, words, lacking) in cases {
            let translated = translate(&parse_options(&shlex::split(line).unwrap()).unwrap(), &table);
            assert!(translated.words == words && translated.lacking == lacking, "{line}: {translated:?}");
        }
    }
}
