//! One command with placeholders, and the program that it starts.

use std::path::{Path, PathBuf};

use wavecheck_ir::Stage;

use super::options::ToolOptions;
use crate::sys::{Limits, Program, Result, bail, files, platform};

pub(super) const HLSL: &str = "{hlsl}";
pub(super) const SPIRV: &str = "{spirv}";
/// What the command before it wrote.
pub(super) const IN: &str = "{in}";
pub(super) const OUT: &str = "{out}";
/// A whole word, which becomes DXC's options.
pub(super) const ARGS: &str = "{args}";
const ENTRY: &str = "{entry}";

/// The programs that run the file after them, and the extensions of other code that a command may name.
const INTERPRETERS: [&str; 6] = ["sh", "bash", "dash", "python", "perl", "node"];
const SCRIPTS: [&str; 8] = ["sh", "py", "js", "ps1", "jar", "wasm", "so", "dll"];

/// What GLSL's tools call each stage that is not spelt as we spell it.
const GLSL_STAGES: [(Stage, &str); 8] = [
    (Stage::Compute, "comp"),
    (Stage::Vertex, "vert"),
    (Stage::Pixel, "frag"),
    (Stage::Geometry, "geom"),
    (Stage::Hull, "tesc"),
    (Stage::Domain, "tese"),
    (Stage::Mesh, "mesh"),
    (Stage::Amplification, "task"),
];

pub(super) struct Template {
    pub program: Program,
    /// The program's name, which stands for a pass.
    pub name: String,
    /// The program as the user wrote it, then its arguments.
    words: Vec<String>,
}

/// Where a command's program is looked for.
#[derive(Clone, Copy)]
pub(super) struct Whereabouts<'a> {
    /// The folder that the command runs in.
    pub folder: &'a Path,
    /// The program or its folder, if the user gave one.
    pub path: Option<&'a Path>,
    pub install: &'a str,
}

impl Template {
    /// The command must have exactly one of `inputs`.
    pub fn new(template: &str, inputs: &[&str], at: Whereabouts, limits: Limits) -> Result<Self> {
        let words = platform::split_command(template).unwrap_or_default();
        let mentions = |placeholder: &&&str| words.iter().skip(1).any(|word| word.contains(**placeholder));
        if inputs.iter().filter(mentions).count() != 1 || !mentions(&&OUT) {
            let input = if let [only] = inputs { (*only).into() } else { format!("one of {}", inputs.join(" and ")) };
            bail!("--against {template}: a command needs a program, then {input}, and {OUT}");
        }
        let written = Path::new(&words[0]);
        let own = (written.components().count() > 1).then(|| at.folder.join(written));
        let program = Program::find(&words[0], at.path.or(own.as_deref()), at.install, limits)?;
        Ok(Self { program, name: written.file_stem().unwrap_or_default().to_string_lossy().into(), words })
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.words.iter().any(|word| word.contains(text))
    }

    /// Its words, the program first.
    pub fn expand(&self, given: &ToolOptions, input: &Path, output: &Path) -> Result<Vec<String>> {
        let ToolOptions { options, entry, profile } = given;
        // SPIR-V allows any text as a name, and a word with spaces is likely to be a script.
        let is_in_script = self.words.iter().any(|word| word.contains(ENTRY) && word.contains(char::is_whitespace));
        if is_in_script && !entry.chars().all(|c| c.is_alphanumeric() || "_.{}".contains(c)) {
            bail!("the entry point `{entry}` could be read as code; make {ENTRY} a word of its own");
        }
        let glsl_stage = GLSL_STAGES.iter().find(|row| row.0 == profile.stage);
        let values = [
            (ENTRY, entry.clone()),
            ("{profile}", profile.to_string()),
            ("{stage}", profile.stage.to_string()),
            ("{glsl-stage}", glsl_stage.map_or_else(|| profile.stage.to_string(), |row| row.1.into())),
            (HLSL, input.display().to_string()),
            (SPIRV, input.display().to_string()),
            (IN, input.display().to_string()),
            (OUT, output.display().to_string()),
        ];
        let expand = |word: &String| if word == ARGS { options.to_args() } else { vec![fill(word, &values)] };
        Ok(self.words.iter().flat_map(expand).collect())
    }

    /// The scripts and other code that it names, when run in `folder`. Other files may be its logs, or its state.
    pub fn scripts(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = Vec::from_iter(self.words[1..].iter().map(|word| folder.join(word)));
        let is_code =
            |path: &&PathBuf| path.is_file() && (files::has_extension(path, &SCRIPTS) || which::which(path).is_ok());
        let is_interpreter = INTERPRETERS.contains(&self.name.trim_end_matches(char::is_numeric));
        let script = paths.first().filter(|path| is_interpreter && path.is_file());
        script.into_iter().chain(paths.iter().filter(is_code)).cloned().collect()
    }
}

/// Replaces the placeholders in `word`, but none that a value brings with it.
fn fill(word: &str, values: &[(&str, String)]) -> String {
    let places = values.iter().filter_map(|(placeholder, value)| Some((word.split_once(placeholder)?, value)));
    match places.min_by_key(|((before, _), _)| before.len()) {
        Some(((before, after), value)) => format!("{before}{value}{}", fill(after, values)),
        None => word.into(),
    }
}
