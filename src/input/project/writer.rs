//! Writes the `wavecheck.toml` that compiles each shader as a build does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use glob::Pattern;
use toml::Value;
use wavecheck_hlsl::Options;

use super::build_log::{Command, Commands};
use crate::input::shader::EXTENSIONS;
use crate::sys::files;

type Defines = BTreeMap<String, String>;

/// All of a `[[shader]]` but its paths.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    args: Vec<String>,
    /// `None` leaves a macro undefined.
    matrix: BTreeMap<String, BTreeSet<Option<String>>>,
    output: Option<String>,
}

fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    Value::Array(items.into_iter().map(Into::into).collect())
}

/// A list on one line if it is short, and otherwise with an item on each.
fn wrapped(items: &BTreeSet<String>) -> String {
    match Vec::from_iter(items.iter().map(|item| Value::from(Pattern::escape(item)))).as_slice() {
        [only] => only.to_string(),
        few if few.len() < 4 => list(few.iter().cloned()).to_string(),
        many => format!("[\n{}]", String::from_iter(many.iter().map(|item| format!("    {item},\n")))),
    }
}

/// The rules for one shader under options that differ only in their macros, each with the name of its output.
fn rules(source: &Path, options: &Options, builds: &BTreeMap<Defines, Option<String>>) -> Vec<Rule> {
    let names = BTreeSet::from_iter(builds.keys().flat_map(Defines::keys));
    let values = |name: &String| BTreeSet::from_iter(builds.keys().map(|defines| defines.get(name).cloned()));
    let matrix: BTreeMap<_, _> =
        names.into_iter().map(|name| (name.clone(), values(name))).filter(|it| it.1.len() > 1).collect();
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let rule = |defines: &Defines, output: Option<&String>, matrix: &BTreeMap<_, _>| {
        let defines = defines.clone().into_iter().filter(|(name, _)| !matrix.contains_key(name)).collect();
        let output =
            output.map(|name| name.strip_prefix(&*stem).map_or(name.clone(), |rest| format!("{{stem}}{rest}")));
        Rule { args: Options { defines, ..options.clone() }.to_args(), matrix: matrix.clone(), output }
    };
    let is_full = matrix.values().try_fold(1usize, |all, values| all.checked_mul(values.len())) == Some(builds.len());
    // A matrix has one `output`, so it has to be one whose placeholders give each build's.
    let mut outputs =
        builds.iter().map(|(defines, output)| output.as_ref().map(|name| abstracted(name, defines, &matrix)));
    let first = outputs.next().flatten();
    match builds.keys().next() {
        Some(defines) if is_full && outputs.all(|output| output == first) => {
            vec![rule(defines, first.as_ref(), &matrix)]
        }
        _ => builds.iter().map(|(defines, output)| rule(defines, output.as_ref(), &BTreeMap::new())).collect(),
    }
}

/// A file's name with placeholders for those of its words that are the values of a matrix's macros.
fn abstracted<T>(name: &str, defines: &Defines, matrix: &BTreeMap<String, T>) -> String {
    let mut macros: Vec<_> = matrix.keys().map(|name| (name, defines.get(name).map_or("0", String::as_str))).collect();
    let is_mark = |c: char| ['_', '-', '.'].contains(&c);
    let piece = |piece: &str| match macros.iter().position(|(_, value)| *value == piece.trim_end_matches(is_mark)) {
        Some(at) => format!("{{{}}}{}", macros.remove(at).0, piece.trim_start_matches(|c| !is_mark(c))),
        None => piece.to_owned(),
    };
    name.split_inclusive(is_mark).map(piece).collect()
}

fn define(value: &Option<String>, is_switch: bool) -> Value {
    match value {
        None => false.into(),
        Some(_) if is_switch => true.into(),
        Some(text) => {
            text.parse::<i64>().ok().filter(|it| it.to_string() == *text).map_or(text.as_str().into(), Into::into)
        }
    }
}

impl Commands {
    /// Those whose shaders are not under `root` become skipped. Gives the text, and how many builds it holds.
    pub fn manifest(&mut self, root: &Path) -> (String, usize) {
        let root = files::absolute(root);
        let relative = |path: &Path| files::normalise(&files::relative(path, &root).to_string_lossy());
        let (inside, outside): (Vec<_>, Vec<_>) =
            self.found.iter().partition(|command| command.source.starts_with(&root));
        self.skipped
            .extend(outside.iter().map(|command| format!("{} is outside the project", command.source.display())));
        let all = || inside.iter().map(|command| &command.options);
        let mut shared = Options::default();
        if let Some(first) = all().next() {
            shared.defines =
                first.defines.iter().filter(|it| all().all(|other| other.defines.contains(it))).cloned().collect();
            let is_shared =
                |length: &usize| all().all(|other| other.include_dirs.starts_with(&first.include_dirs[..*length]));
            shared.include_dirs =
                first.include_dirs[..(0..=first.include_dirs.len()).rfind(is_shared).unwrap_or(0)].into();
        }
        let from_root = |dirs: &[String]| {
            dirs.iter()
                .map(|dir| Some(relative(Path::new(dir))).filter(|it| !it.is_empty()).unwrap_or(".".into()))
                .collect()
        };
        let mut builds = BTreeMap::new();
        for Command { source, options } in inside.iter().copied() {
            let include_dirs = from_root(&options.include_dirs[shared.include_dirs.len()..]);
            let rest = Options { defines: Vec::new(), output: None, include_dirs, ..options.clone() };
            let defines = options.defines.iter().filter(|it| !shared.defines.contains(it)).cloned().collect();
            let output = options.output.as_ref().and_then(|path| path.rsplit(['/', '\\']).next()).map(String::from);
            builds.entry((source, rest.to_args())).or_insert((rest, BTreeMap::new())).1.insert(defines, output);
        }
        let mut tables = BTreeMap::<Rule, BTreeSet<String>>::new();
        for ((source, _), (options, builds)) in &builds {
            for rule in rules(source, options, builds) {
                tables.entry(rule).or_default().insert(relative(source));
            }
        }
        let is_unbuilt = |file: &std::path::PathBuf| {
            files::has_extension(file, &EXTENSIONS[..3]) && inside.iter().all(|command| command.source != *file)
        };
        let unbuilt: BTreeSet<String> =
            files::walk(&root).flatten().filter(is_unbuilt).map(|file| relative(&file)).collect();
        shared.include_dirs = from_root(&shared.include_dirs);
        let mut text = format!("args = {}\n", list(shared.to_args()));
        if !unbuilt.is_empty() {
            let _ = writeln!(text, "# The build does not compile these.\nexclude = {}", wrapped(&unbuilt));
        }
        for (Rule { args, matrix, output }, paths) in &tables {
            let _ = writeln!(
                text,
                "\n[[shader]]\npath = {}\nargs = {}",
                wrapped(paths),
                list(args.iter().map(String::as_str))
            );
            let axis = |(name, values): (&String, &BTreeSet<Option<String>>)| {
                let is_switch = values.iter().flatten().eq(["1"]);
                (name.clone(), list(values.iter().map(|value| define(value, is_switch))))
            };
            text.extend(
                (!matrix.is_empty()).then(|| format!("matrix = {}\n", Value::Table(matrix.iter().map(axis).collect()))),
            );
            text.extend(output.as_deref().map(|output| format!("output = {}\n", Value::from(output))));
        }
        (text, builds.values().map(|(_, builds)| builds.len()).sum())
    }
}
