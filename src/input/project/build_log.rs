//! Finds DXC's commands in a build log or a `compile_commands.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wavecheck_hlsl::Options;

use crate::sys::{About, Error, Result, bail, files};

/// Options that only name what DXC writes besides the shader.
const LISTINGS: [&str; 10] = ["Fc", "Fd", "Fe", "Fh", "Fre", "Frs", "Fsh", "Vn", "MD", "MF"];

/// What a shell, and not DXC, would read.
const ENDS: [&str; 4] = ["&&", "||", "|", ";"];

/// One run of DXC. Its paths are absolute.
pub(super) struct Command {
    pub source: PathBuf,
    pub options: Options,
}

/// The DXC commands of a build.
#[derive(Default)]
pub(crate) struct Commands {
    pub(super) found: Vec<Command>,
    /// Why each of the others could not be used.
    pub skipped: BTreeSet<String>,
}

/// An entry of `compile_commands.json`.
#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: String,
    #[serde(default)]
    command: String,
    #[serde(default)]
    arguments: Vec<String>,
}

/// Windows' tools write paths with backslashes, which are then no escapes.
fn words(line: &str) -> Vec<String> {
    let forward = line.replace("\\\"", "\0").replace('\\', "/").replace('\0', "\\\"");
    shlex::split(&forward).unwrap_or_else(|| forward.split_whitespace().map(Into::into).collect())
}

fn is_dxc(word: &str) -> bool {
    // MSBuild numbers its lines, as in `3>dxc.exe`.
    let name = word.rsplit(['/', '\\', '>']).next().unwrap_or(word).to_ascii_lowercase();
    ["dxc", "dxc.exe"].contains(&name.as_str())
}

impl Commands {
    /// `root` is the project's folder, in which a command runs unless it says otherwise.
    pub fn read(&mut self, path: &Path, root: &Path) -> Result<()> {
        let text = files::read_text(path)?;
        if files::has_extension(path, &["json"]) {
            for (entry, number) in serde_json::from_str::<Vec<Entry>>(&text).about(path.display())?.into_iter().zip(1..)
            {
                let words = if entry.arguments.is_empty() { words(&entry.command) } else { entry.arguments };
                let folder = files::folder_of(path).join(entry.directory.replace('\\', "/"));
                self.take(&words, &folder, root, &format!("{}, entry {number}", path.display()));
            }
            return Ok(());
        }
        let mut folder = root.to_owned();
        for (line, number) in text.replace(" \\\n", " ").replace(" ^\n", " ").lines().zip(1..) {
            match line.split_once("Entering directory ") {
                Some((_, quoted)) => folder = root.join(quoted.trim().trim_matches(['`', '\'', '"'])),
                None => self.take(&words(line), &folder, root, &format!("{}:{number}", path.display())),
            }
        }
        Ok(())
    }

    fn take(&mut self, line: &[String], folder: &Path, root: &Path, place: &str) {
        let mut folder = folder.to_owned();
        for words in line.split(|word| ENDS.contains(&word.as_str())) {
            if let Some((target, start)) = words.split_last()
                && start.iter().rev().take(2).any(|word| word == "cd")
            {
                folder.push(target);
            }
            let Some(start) = words.iter().position(|word| is_dxc(word)) else { continue };
            let arguments =
                words[start + 1..].iter().take_while(|word| !word.trim_start_matches(['1', '2']).starts_with('>'));
            match Command::parse(&Vec::from_iter(arguments.cloned()), &folder, root) {
                Ok(command) => self.found.extend(command),
                Err(error) => drop(self.skipped.insert(format!("{place}: {error}"))),
            }
        }
    }
}

/// Where a path of the build is here. A log may come from another machine, with the project in another folder.
fn located(path: &str, folder: &Path, root: &Path) -> Option<PathBuf> {
    let given = folder.join(path.replace('\\', "/"));
    let normal = files::normalise(&given.to_string_lossy());
    let tails = normal.match_indices('/').map(|(at, _)| root.join(&normal[at + 1..]));
    let inside = [given.clone()].into_iter().filter(|given| files::absolute(given).starts_with(files::absolute(root)));
    let found = inside.chain(tails).chain([given]).find(|candidate| candidate.exists());
    found.or_else(|| files::find_ignoring_case(&normal)).map(|found| files::absolute(&found))
}

impl Command {
    /// `None` for a mention of DXC that compiles nothing.
    fn parse(words: &[String], folder: &Path, root: &Path) -> Result<Option<Self>> {
        // A path such as /Data/blur.hlsl is not the option /D.
        let is_source = |(at, word): &(usize, &String)| {
            let is_value = *at > 0 && Options::parse(&words[at - 1..*at]).is_err();
            !is_value && !word.starts_with('-') && located(word, folder, root).is_some_and(|path| path.is_file())
        };
        let source = words.iter().enumerate().rfind(is_source).map(|(at, _)| at);
        let others = words.iter().enumerate().filter(|(at, _)| Some(*at) != source).map(|(_, word)| word.clone());
        let (mut options, rest) = Options::parse(&Vec::from_iter(others)).map_err(Error::new)?;
        if options.profile.is_none() {
            return Ok(None);
        }
        let Some(source) = source.and_then(|at| located(&words[at], folder, root)) else {
            bail!("its shader, {}, is not here", rest.last().map_or("if it names one", String::as_str));
        };
        if let Some(word) = rest.first() {
            bail!("`{word}` is not one of DXC's options that wavecheck knows");
        }
        options.others.retain(|(name, _)| !LISTINGS.contains(name));
        for dir in &mut options.include_dirs {
            let found = located(dir, folder, root).unwrap_or_else(|| files::absolute(&folder.join(&dir)));
            *dir = found.to_string_lossy().into();
        }
        Ok(Some(Self { source, options }))
    }
}
