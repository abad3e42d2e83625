//! A compiler described as data: its command, how DXC's options reach it, and its dialect.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// A `[preset.NAME]` table. `docs/presets.md` says what each key means.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Preset {
    pub command: String,
    /// Compiles what `command` wrote, where wavecheck cannot read that.
    pub then: Option<String>,
    /// Where a user can get the programs.
    pub install: Option<String>,
    /// The words that make the program print its version.
    pub version: Option<String>,
    /// The words that make it keep source lines.
    pub lines: Option<String>,
    /// The tool's words for each of DXC's options that it can honour.
    #[serde(default)]
    pub options: BTreeMap<String, String>,
    /// The options under which DXC reads a source as the tool does with none.
    #[serde(default)]
    pub assumes: Vec<String>,
    /// The options to read its output with, if that is HLSL.
    #[serde(default)]
    pub output_args: Vec<String>,
    /// If empty, any.
    #[serde(default)]
    pub stages: Vec<String>,
    /// The generator's features that it lacks, or reads otherwise by design.
    #[serde(default)]
    pub without: Vec<String>,
    /// Whether the SPIR-V that it is given may ask for maximal reconvergence.
    #[serde(default = "yes")]
    pub maximal_reconvergence: bool,
    /// Whether signed instructions in that SPIR-V must have signed types.
    #[serde(default)]
    pub signed_casts: bool,
}

fn yes() -> bool {
    true
}

#[derive(Deserialize)]
struct Presets {
    preset: BTreeMap<String, Preset>,
}

static BUILT_IN: LazyLock<Presets> =
    LazyLock::new(|| toml::from_str(include_str!("presets.toml")).expect("the built-in presets are valid"));

impl Preset {
    pub fn built_in() -> &'static BTreeMap<String, Self> {
        &BUILT_IN.preset
    }

    /// A command of which nothing else is known.
    pub fn of_command(command: &str) -> Self {
        Self {
            command: command.into(),
            then: None,
            install: None,
            version: None,
            lines: None,
            options: BTreeMap::new(),
            assumes: Vec::new(),
            output_args: Vec::new(),
            stages: Vec::new(),
            without: Vec::new(),
            maximal_reconvergence: true,
            signed_casts: false,
        }
    }
}
