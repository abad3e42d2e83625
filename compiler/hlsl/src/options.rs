//! Compiler options, read from and written back to DXC's spellings.

use std::fmt;
use std::str::FromStr;

use wavecheck_ir::Stage;

/// A command-line word that is a DXC option with a wrong or missing value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("option {option}: {problem}")]
pub struct OptionError {
    /// The option as it was written.
    pub option: String,
    /// What is wrong with it.
    pub problem: String,
}

/// A stage and a shader model, such as `cs_6_6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The stage of the entry point, or [`Stage::Library`].
    pub stage: Stage,
    /// The `x` of shader model 6.x.
    pub minor: u8,
}

impl Profile {
    /// Whether it is `lib_6_x`, under which each entry point states its own stage.
    pub fn is_library(self) -> bool {
        self.stage.info().profile == Stage::Library.info().profile
    }
}

/// The newest shader model, which a shader with no `-T` is compiled for.
pub(crate) const NEWEST_MINOR: u8 = 9;

impl FromStr for Profile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (prefix, model) = text.split_once('_').unwrap_or((text, ""));
        let stage = match prefix {
            "rootsig" => return Err("root signature targets are not supported".into()),
            "lib" => Some(Stage::Library),
            _ => Stage::find(|info| info.profile == prefix),
        };
        let minor = match model {
            "6_x" if stage == Some(Stage::Library) => Some(NEWEST_MINOR),
            // DXC promotes these to 6.0.
            "4_0" | "4_1" | "5_0" | "5_1" => Some(0),
            _ => model.strip_prefix("6_").and_then(|minor| minor.parse().ok()),
        };
        match stage.zip(minor) {
            Some((_, minor)) if minor > NEWEST_MINOR => Err(format!("shader model 6.{minor} is not supported")),
            Some((stage, minor)) => Ok(Profile { stage, minor }),
            None => Err(format!("`{text}` is not a profile; write one such as cs_6_6")),
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_6_{}", self.stage.info().profile, self.minor)
    }
}

/// A version of the language (`-HV`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// HLSL 2016.
    V2016 = 2016,
    /// HLSL 2017.
    V2017 = 2017,
    /// HLSL 2018.
    V2018 = 2018,
    /// HLSL 2021.
    #[default]
    V2021 = 2021,
    /// HLSL 202x.
    V202x = 2029,
}

const VERSIONS: [(&str, Version); 5] = [
    ("2016", Version::V2016),
    ("2017", Version::V2017),
    ("2018", Version::V2018),
    ("2021", Version::V2021),
    ("202x", Version::V202x),
];

/// What happens to 32-bit denormals (`-denorm`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denorm {
    /// They may be kept or flushed.
    #[default]
    Any,
    /// They are kept.
    Preserve,
    /// They are flushed to zero.
    Flush,
}

const DENORMS: [(&str, Denorm); 3] = [("any", Denorm::Any), ("preserve", Denorm::Preserve), ("ftz", Denorm::Flush)];

/// DXC's options. Those with no field of their own are kept as written; see [`Options::has`] and [`Options::values`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// `-T`. Without it the stage is worked out from the source.
    pub profile: Option<Profile>,
    /// `-E`. Without it the entry point is `main`, or else the only one in the source.
    pub entry: Option<String>,
    /// `-D`, as name and value.
    pub defines: Vec<(String, String)>,
    /// `-I`.
    pub include_dirs: Vec<String>,
    /// `-HV`.
    pub version: Version,
    /// `-enable-16bit-types`.
    pub native_16bit: bool,
    /// `-Gis`: everything is precise.
    pub ieee_strict: bool,
    /// `-Zpr`: matrices are row-major unless they say otherwise.
    pub row_major: bool,
    /// `-O0` to `-O3`; `-Od` is 0.
    pub opt_level: u8,
    /// `-Od`, which unlike `-O0` shows in the shader flags.
    pub unoptimised: bool,
    /// `-Fo`.
    pub output: Option<String>,
    /// `-spirv`: layouts, bindings and NaN rules are those of DXC's SPIR-V.
    pub spirv: bool,
    /// `-validator-version`.
    pub validator_version: Option<(u8, u8)>,
    /// `-denorm`.
    pub denorm: Denorm,
    /// No option of DXC's: the shader is compared with DXIL, where push and specialisation constants are plain ones.
    pub for_dxil: bool,
    /// No option of DXC's: where another compiler put resources, by name. One with no `register` goes there too.
    pub chosen_registers: Vec<(String, wavecheck_ir::Register)>,
    /// Every other option, as its name without the dash and its values.
    pub others: Vec<(&'static str, Vec<String>)>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            profile: None,
            for_dxil: false,
            chosen_registers: Vec::new(),
            entry: None,
            defines: Vec::new(),
            include_dirs: Vec::new(),
            version: Version::default(),
            native_16bit: false,
            ieee_strict: false,
            row_major: false,
            opt_level: 3,
            unoptimised: false,
            output: None,
            spirv: false,
            validator_version: None,
            denorm: Denorm::Any,
            others: Vec::new(),
        }
    }
}

/// How an option takes its values.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// In this many following words.
    Words(usize),
    /// In the rest of its own word.
    Joined,
    /// In the rest of its own word, or else in the next.
    Either,
}

/// Every option, by form. A word is tried against the forms in this order.
const SPELLINGS: [(Form, &str); 7] = [
    (
        Form::Words(0),
        "spirv enable-16bit-types Gis Zpr Zpc Od O0 O1 O2 O3 Zi Zs Zss Zsb Vd Vi WX Gfa Gfp Gec Ges Cc Ni No Lx H \
         nologo no-warnings all-resources-bound all_resources_bound res-may-alias res_may_alias Qunused-arguments \
         Qstrip_reflect Qstrip_debug Qembed_debug Qstrip_priv Qstrip_rootsignature Qsource_in_debug_module \
         Qpdb_in_private Qkeep_reflect_in_dxil Qstrip_reflect_from_dxil enable_unbounded_descriptor_tables \
         enable-lifetime-markers disable-lifetime-markers force-zero-store-lifetimes enable-payload-qualifiers \
         disable-payload-qualifiers export-shaders-only ignore-line-directives ignore-opt-semdefs pack-optimized \
         pack_optimized pack-prefix-stable pack_prefix_stable no-legacy-cbuf-layout not_use_legacy_cbuf_load \
         preserve-intermediate-values flegacy-macro-expansion flegacy-resource-reservation fdisable-loc-tracking \
         fnew-inlining-behavior ffinite-math-only fno-finite-math-only fdiagnostics-show-option \
         fno-diagnostics-show-option fvk-invert-y fvk-use-dx-position-w fvk-support-nonzero-base-instance \
         fvk-support-nonzero-base-vertex fvk-use-gl-layout fvk-use-dx-layout fvk-use-scalar-layout \
         fvk-auto-shift-bindings fspv-use-legacy-buffer-matrix-order fspv-reflect fspv-flatten-resource-arrays \
         fspv-reduce-load-size fspv-fix-func-call-arguments fspv-enable-maximal-reconvergence \
         fspv-use-vulkan-memory-model fspv-use-unknown-image-format fspv-use-emulated-heap fspv-preserve-bindings \
         fspv-preserve-interface fvk-use-glslang-layout fvk-use-dx-raw-layout",
    ),
    (
        Form::Words(1),
        "HV validator-version auto-binding-space rootsig-define default-linkage exports encoding precise-output \
         opt-disable opt-enable memdep-block-scan-limit ignore-semdef override-semdef binding-table-define \
         fspv-max-id Fre Frs Fsh",
    ),
    (
        Form::Words(2),
        "opt-select fvk-b-shift fvk-t-shift fvk-s-shift fvk-u-shift fvk-bind-globals fvk-bind-resource-heap \
         fvk-bind-sampler-heap fvk-bind-counter-heap",
    ),
    (Form::Words(4), "fvk-bind-register vkbr"),
    (
        Form::Joined,
        "fspv-target-env= fspv-extension= fspv-debug= fspv-entrypoint-name= fvk-stage-io-order= Oconfig= \
         fdiagnostics-format= ferror-limit= flimited-precision= fspv-spelling= W",
    ),
    (Form::Either, "denorm force-rootsig-ver force_rootsig_ver Fo Fc Fh Fe Fd Vn"),
    (Form::Either, "T E D I"),
];

/// The option that `word` spells, and what follows its name in the word.
fn spelling(word: &str) -> Option<(&'static str, Form, &str)> {
    let body = word.strip_prefix(['-', '/'])?;
    let mut names = SPELLINGS.iter().flat_map(|&(form, names)| names.split(' ').map(move |name| (name, form)));
    names.find_map(|(name, form)| {
        let rest = body.strip_prefix(name)?;
        // `/Data/a.hlsl` and `/Test.hlsl` are paths, though they start as `/D` and `/T` do.
        let stem = rest.split('=').next().unwrap_or(rest);
        let is_path = word.starts_with('/') && stem.contains(['/', '.']);
        (rest.is_empty() || !matches!(form, Form::Words(_)) && !is_path).then_some((name, form, rest))
    })
}

fn choose<T: Copy>(table: &[(&str, T)], value: &str) -> Result<T, String> {
    let found = table.iter().find(|row| row.0.eq_ignore_ascii_case(value));
    found.map(|row| row.1).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|row| row.0).collect();
        format!("`{value}` is not one of {}", names.join(", "))
    })
}

fn spelled<T: PartialEq>(table: &[(&str, T)], value: &T) -> String {
    table.iter().filter(|row| row.1 == *value).map(|row| row.0).collect()
}

impl Options {
    /// Picks DXC's options out of `args`, and returns them with the remaining words in order.
    pub fn parse(args: &[String]) -> Result<(Options, Vec<String>), OptionError> {
        let (mut options, mut rest) = (Options::default(), Vec::new());
        let mut words = args.iter();
        while let Some(word) = words.next() {
            let Some((name, form, joined)) = spelling(word) else {
                rest.push(word.clone());
                continue;
            };
            let error = |problem| OptionError { option: word.clone(), problem };
            let (count, mut values) = match form {
                Form::Words(count) => (count, Vec::new()),
                Form::Either if joined.is_empty() => (1, Vec::new()),
                Form::Either | Form::Joined => (1, vec![joined.to_owned()]),
            };
            values.extend(words.by_ref().take(count - values.len()).cloned());
            if values.len() < count {
                return Err(error(if count == 1 { "needs a value".into() } else { format!("needs {count} values") }));
            }
            options.set(name, values).map_err(error)?;
        }
        Ok((options, rest))
    }

    fn set(&mut self, name: &'static str, values: Vec<String>) -> Result<(), String> {
        let value = values.first().map_or("", String::as_str);
        match name {
            "T" => self.profile = Some(value.parse()?),
            "E" => self.entry = Some(value.to_owned()),
            "D" => {
                let (name, text) = value.split_once('=').unwrap_or((value, "1"));
                self.defines.push((name.to_owned(), text.to_owned()));
            }
            "I" => self.include_dirs.push(value.to_owned()),
            "HV" => self.version = choose(&VERSIONS, value)?,
            "enable-16bit-types" => self.native_16bit = true,
            "Gis" => self.ieee_strict = true,
            "Zpr" | "Zpc" => self.row_major = name == "Zpr",
            "Od" => (self.opt_level, self.unoptimised) = (0, true),
            "O0" | "O1" | "O2" | "O3" => (self.opt_level, self.unoptimised) = (name.as_bytes()[1] - b'0', false),
            "Fo" => self.output = Some(value.to_owned()),
            "spirv" => self.spirv = true,
            "denorm" => self.denorm = choose(&DENORMS, value)?,
            "validator-version" => {
                let version = value.split_once('.').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
                self.validator_version = Some(version.ok_or(format!("`{value}` is not a version such as 1.8"))?);
            }
            _ => {
                let numeric = name.ends_with("-shift") || name.ends_with("-heap") || name.ends_with("-globals");
                let wrong = |value: &&String| value.parse::<u32>().is_err() && *value != "all";
                if let Some(value) = values.iter().find(wrong).filter(|_| numeric || name == "auto-binding-space") {
                    return Err(format!("`{value}` is not a number"));
                }
                self.others.push((name, values));
            }
        }
        Ok(())
    }

    /// Whether an option without a field was given. `name` has no leading dash; `_` and `-` are alike.
    pub fn has(&self, name: &str) -> bool {
        self.values(name).next().is_some()
    }

    /// The values of each use of an option without a field, such as `fvk-t-shift` or `fspv-target-env=`.
    pub fn values<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s [String]> {
        let dashed = |c: u8| if c == b'_' { b'-' } else { c };
        let same = move |other: &str| other.bytes().map(dashed).eq(name.bytes().map(dashed));
        self.others.iter().filter(move |other| same(other.0)).map(|other| other.1.as_slice())
    }

    /// Words that [`Options::parse`], and DXC, read as these options.
    pub fn to_args(&self) -> Vec<String> {
        let changed_version = (self.version != Version::default()).then(|| spelled(&VERSIONS, &self.version));
        let singles = [
            ("-T", self.profile.map(|profile| profile.to_string())),
            ("-E", self.entry.clone()),
            ("-HV", changed_version),
            ("-denorm", (self.denorm != Denorm::Any).then(|| spelled(&DENORMS, &self.denorm))),
            ("-validator-version", self.validator_version.map(|(major, minor)| format!("{major}.{minor}"))),
            ("-Fo", self.output.clone()),
        ];
        let pairs = (singles.into_iter().filter_map(|(name, value)| Some((name, value?))))
            .chain(self.defines.iter().map(|(name, text)| ("-D", format!("{name}={text}"))))
            .chain(self.include_dirs.iter().map(|dir| ("-I", dir.clone())));
        let mut args: Vec<String> = pairs.flat_map(|(name, value)| [name.to_owned(), value]).collect();
        let switches = [
            ("-enable-16bit-types", self.native_16bit),
            ("-Gis", self.ieee_strict),
            ("-Zpr", self.row_major),
            ("-spirv", self.spirv),
            ("-Od", self.unoptimised),
            ("-O0", self.opt_level == 0 && !self.unoptimised),
            ("-O1", self.opt_level == 1),
            ("-O2", self.opt_level == 2),
        ];
        args.extend(switches.iter().filter(|switch| switch.1).map(|switch| switch.0.to_owned()));
        for (name, values) in &self.others {
            if name.ends_with('=') || *name == "W" {
                args.push(format!("-{name}{}", values.concat()));
            } else {
                args.push(format!("-{name}"));
                args.extend(values.iter().cloned());
            }
        }
        args
    }

    /// The `x` of the target Vulkan 1.x.
    pub(crate) fn vulkan_minor(&self) -> u8 {
        let target = self.values("fspv-target-env=").last().map_or("", |values| &values[0]);
        target.strip_prefix("vulkan1.").and_then(|rest| rest.get(..1)?.parse().ok()).unwrap_or(0)
    }
}
