//! What `diff` compares: two files, or the files of two folders, each side with its own options and include folders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use wavecheck_ir::Language;

use super::shader::EXTENSIONS;
use super::sources::{self, with_entries};
use super::{Case, Document, Entry, Found, Overrides, Source, Variant, parse_options};
use crate::sys::{Error, Result, bail, files};

/// The endings of compiled shaders. A `.cso` is read through DXC, so only `diff` takes one from a folder.
const COMPILED: [&str; 6] = ["spv", "spvasm", "dxil", "cso", "ll", "wir"];

/// One side of a comparison.
#[derive(Default)]
pub(crate) struct Side {
    pub path: PathBuf,
    /// Searched before the folders that the options name.
    pub includes: Vec<PathBuf>,
}

/// The two sides, and the files that they hold.
pub(crate) struct Sides {
    sides: [Side; 2],
    /// The folders that stand for each other: the two paths, less what they end in alike.
    roots: [PathBuf; 2],
    /// The files of `after`, by their paths within it in lower case.
    later: BTreeMap<String, Source>,
    pub earlier: Vec<Source>,
    pub problems: Vec<(PathBuf, Error)>,
}

/// What one file of `before` is compared with.
#[derive(Default)]
pub(crate) struct Paired {
    pub entries: Vec<Entry>,
    /// Empty if the file has no counterpart.
    pub counterparts: BTreeSet<PathBuf>,
}

fn key(file: &Path, folder: &Path) -> String {
    files::normalise(&files::relative(file, folder).to_string_lossy()).to_lowercase()
}

fn is_compiled(file: &Path) -> bool {
    files::has_extension(file, &COMPILED)
}

impl Sides {
    pub fn new(sides: [Side; 2]) -> Result<Self> {
        let mut roots = [0, 1].map(|at| files::absolute(&sides[at].path));
        let are_folders = roots.each_ref().map(|root| root.is_dir());
        if are_folders[0] != are_folders[1] {
            sides.iter().try_for_each(|side| {
                side.path.metadata().map(drop).map_err(|error| Error::new(format!("{}: {error}", side.path.display())))
            })?;
            bail!("`diff` takes two files or two folders, and only one of these is a folder");
        }
        let (mut earlier, mut later, mut problems) = (vec![Source::named(&sides[0].path)], BTreeMap::new(), Vec::new());
        if are_folders[0] {
            let find = |side: &Side| sources::find_with(std::slice::from_ref(&side.path), &COMPILED);
            let [Found { sources: old, problems: of_old }, Found { sources: new, problems: of_new }] =
                [find(&sides[0])?, find(&sides[1])?];
            // One folder may hold the other, or sources beside their binaries.
            let is_on = |side: usize, source: &Source| match files::absolute(&source.path).starts_with(&roots[1 - side])
            {
                _ if source.is_excluded() => false,
                true if roots[0] == roots[1] => is_compiled(&source.path) == (side == 1),
                true => roots[side].starts_with(&roots[1 - side]),
                false => true,
            };
            earlier = old.into_iter().filter(|source| is_on(0, source)).collect();
            later.extend(
                new.into_iter().filter(|it| is_on(1, it)).map(|source| (key(&source.path, &sides[1].path), source)),
            );
            // Against a build alone, it is the sources that are asked about.
            if later.values().all(|source: &Source| is_compiled(&source.path))
                && earlier.iter().any(|source| !is_compiled(&source.path))
            {
                earlier.retain(|source| !is_compiled(&source.path));
            }
            problems = [of_old, of_new].concat();
            problems.dedup();
        } else {
            roots.iter_mut().for_each(|root| _ = root.pop());
        }
        while roots[0] != roots[1] && roots[0].file_name().is_some() && roots[0].file_name() == roots[1].file_name() {
            roots.iter_mut().for_each(|root| _ = root.pop());
        }
        Ok(Self { sides, roots, later, earlier, problems })
    }

    pub fn are_folders(&self) -> bool {
        self.sides[0].path.is_dir()
    }

    /// The shaders of `after`.
    pub fn later(&self) -> impl Iterator<Item = &Path> {
        self.later.values().map(|source| &*source.path)
    }

    /// The files of `after` that a file of `before` goes with by its name alone.
    pub fn namesakes(&self, source: &Source) -> BTreeSet<PathBuf> {
        self.counterparts(source, &Variant::default()).into_iter().collect()
    }

    /// The same options, with each include folder of the other side's replaced by its counterpart on this one.
    fn args_for(&self, side: usize, args: &[String]) -> Result<Vec<String>> {
        let (own, other, mut options) = (&self.roots[side], &self.roots[1 - side], parse_options(args)?);
        for dir in &mut options.include_dirs {
            let whole = files::absolute(Path::new(dir));
            let is_others = !whole.starts_with(own) || other.starts_with(own);
            let moved = whole.strip_prefix(other).ok().filter(|_| is_others).map(|within| own.join(within));
            let within = (!whole.is_dir()).then(|| [self.sides[side].path.join(&dir), own.join(&dir)]);
            if let Some(found) = moved.into_iter().chain(within.into_iter().flatten()).find(|found| found.is_dir()) {
                *dir = files::shortest(&found).to_string_lossy().into();
            }
        }
        options.include_dirs.splice(..0, self.sides[side].includes.iter().map(|dir| dir.to_string_lossy().into()));
        Ok(options.to_args())
    }

    /// The files of `after` that one variant of a file of `before` is compared with.
    fn counterparts(&self, source: &Source, variant: &Variant) -> Vec<PathBuf> {
        let (before, after) = (&self.sides[0].path, &self.sides[1].path);
        let (name, twin) = (key(&source.path, before), after.join(files::relative(&source.path, before)));
        if twin.is_file() && files::absolute(&twin) != files::absolute(&source.path) {
            return vec![twin];
        }
        if let Some(output) = variant.output.as_deref().map(|output| files::normalise(output).to_lowercase()) {
            let ends = |a: &str, b: &str| Path::new(a).ends_with(b);
            let found = self.later.iter().filter(|(key, _)| ends(key, &output) || ends(&output, key));
            // Of several, the one in the folder that is most like the source's.
            let likeness = |key: &str| key.split('/').filter(|step| name.split('/').any(|own| own == *step)).count();
            return Vec::from_iter(found.max_by_key(|(key, _)| likeness(key)).map(|(_, found)| found.path.clone()));
        }
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        let endings = || BTreeSet::from_iter(COMPILED.into_iter().chain(EXTENSIONS));
        let names = [stem, &name]
            .into_iter()
            .flat_map(|start| endings().into_iter().map(move |ending| format!("{start}.{ending}")));
        names.chain([stem.to_owned()]).filter_map(|name| Some(self.later.get(&name)?.path.clone())).collect()
    }
}

impl Overrides {
    /// The comparisons that one file of `before` is in.
    pub fn pair(&self, sides: &Sides, source: &Source) -> Result<Paired> {
        let (mut paired, are_folders) = (Paired::default(), sides.are_folders());
        let only = Source::named(&sides.sides[1].path);
        let twin = are_folders.then(|| sides.counterparts(source, &Variant::default()).pop()).flatten();
        // A project that only the later side has holds for both.
        let twin = twin.filter(|_| source.project.is_none()).map(|twin| Source::named(&twin));
        let ruling = twin.as_ref().unwrap_or(if source.project.is_none() && !are_folders { &only } else { source });
        let mut variants = ruling.variants_fitting(&self.args)?;
        if !are_folders && is_compiled(&only.path) && variants.len() > 1 {
            let is_named = |variant: &Variant| {
                variant.output.as_ref().is_some_and(|output| Path::new(output).file_name() == only.path.file_name())
            };
            variants = vec![variants.into_iter().find(is_named).map_or_else(|| ruling.shared(), Ok)?];
        }
        for (at, variant) in variants.iter().enumerate() {
            for path in if are_folders { sides.counterparts(source, variant) } else { vec![only.path.clone()] } {
                if is_compiled(&path) && !is_compiled(&source.path) && variants.len() > 1 && variant.output.is_none() {
                    bail!(
                        "{}: it is compiled in {} ways, so its tables need an `output` that tells which gives {}",
                        source.path.display(),
                        variants.len(),
                        path.display()
                    );
                }
                // Where the later side has a project of its own, its options for the same variant may have changed.
                let later = Source::named(&path);
                let root = |source: &Source| source.project.clone()?.ok().map(|project| project.root().to_owned());
                let own = if root(&later) == root(ruling) { Vec::new() } else { later.variants_fitting(&self.args)? };
                let is_listed_alike = later.project.is_some() && own.len() == variants.len();
                let same = own.iter().find(|own| later.project.is_some() && own.label == variant.label);
                let later_variant = same.or(own.get(at).filter(|_| is_listed_alike)).unwrap_or(variant);
                let case = self.compared(sides, [&source.path, &path], [variant, later_variant])?;
                let name =
                    match are_folders && key(&path, &sides.sides[1].path) == key(&source.path, &sides.sides[0].path) {
                        true => path.display().to_string(),
                        false => format!("{} against {}", path.display(), source.path.display()),
                    };
                paired.entries.extend(self.entries(&name, &variants, variant, self.entry_pairs(case, are_folders)?));
                paired.counterparts.insert(path);
            }
        }
        Ok(paired)
    }

    fn compared(&self, sides: &Sides, paths: [&Path; 2], variants: [&Variant; 2]) -> Result<Case> {
        let document = Document::read(paths[0], self.extra)?;
        let mut after = Document::read(paths[1], self.extra)?.case.shader;
        let own = if after.args.is_empty() { &document.case.shader.args } else { &after.args };
        after.args = sides.args_for(1, &[&variants[1].args[..], own, &self.args].concat())?;
        let mut case = Case { after: Some(after), ..self.configure(&document, variants[0])? };
        case.shader.args = sides.args_for(0, &case.shader.args)?;
        Ok(case)
    }

    /// A compiled shader names its own entry point. In folders, two sources are compared in every one.
    fn entry_pairs(&self, mut case: Case, are_folders: bool) -> Result<Vec<(String, Case)>> {
        let Some(after) = case.after.take_if(|after| are_folders && after.language() == Language::Hlsl) else {
            let names = Some(case.shader.library_entries()?).filter(|names| !names.is_empty());
            return Ok(with_entries(case, names));
        };
        let with_after = |(label, case): (String, Case)| {
            let entry = case.shader.options()?.entry;
            Ok((
                label,
                Case { after: Some(entry.map_or_else(|| after.clone(), |name| after.with_entry(&name))), ..case },
            ))
        };
        self.entry_cases(case, true)?.into_iter().map(with_after).collect()
    }
}
