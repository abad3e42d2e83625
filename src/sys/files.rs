//! Reading, finding and writing files.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use walkdir::WalkDir;

use super::{About, Error, Result, bail};

/// Bytes in any one file that wavecheck reads.
pub(crate) const FILE_SIZE_LIMIT: u64 = 256 << 20;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).about(path.display())?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    let mut bytes = Vec::new();
    if size <= FILE_SIZE_LIMIT {
        file.take(FILE_SIZE_LIMIT + 1).read_to_end(&mut bytes).about(path.display())?;
    }
    if size.max(bytes.len() as u64) > FILE_SIZE_LIMIT {
        bail!("{}: the file size exceeds the limit of {} MiB", path.display(), FILE_SIZE_LIMIT >> 20);
    }
    Ok(bytes)
}

/// Text with `\n` line ends, from UTF-8 or, after a byte-order mark, UTF-16. Other bytes become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    read(path).map(|bytes| decode(&bytes))
}

/// Writes a file that the user named, which may be a link or a device. Otherwise it is as [`replace`].
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    // Renaming over a device or a pipe, such as /dev/null, would replace it.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return explain(path, fs::write(path, contents));
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    explain(path, commit(&target, contents.as_ref()))
}

/// Writes what can be made again from its source, without waiting for the disk, which takes a sixth of a compilation.
pub(crate) fn write_product(path: &Path, contents: &[u8]) -> Result<()> {
    explain(path, fs::write(path, contents))
}

/// Writes a file whose name we chose: all of it or, on an error, a kill or a power cut, none. A link of that name is
/// replaced and not followed, since the folder may have come from someone else.
pub(crate) fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    explain(path, commit(path, contents.as_ref()))
}

fn commit(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(contents)?;
    file.commit()
}

fn explain(path: &Path, written: std::io::Result<()>) -> Result<()> {
    let cause = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => Error::system("its folder does not exist"),
        kind => Error::system(kind),
    };
    written.map_err(cause).about(format_args!("cannot write {}", path.display()))
}

/// The folder that holds `path`: `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
}

/// The existing file that `path` names as Windows would read it: with either slash, in any letter case.
pub(crate) fn find_ignoring_case(path: &str) -> Option<PathBuf> {
    let path = PathBuf::from(path.replace('\\', "/"));
    if path.is_file() {
        return Some(path);
    }
    let mut found = PathBuf::new();
    for component in path.components() {
        found.push(component);
        if let (Component::Normal(name), false) = (component, found.exists()) {
            let wanted = name.to_string_lossy().to_lowercase();
            let names = fs::read_dir(folder_of(&found)).ok()?.flatten().map(|entry| entry.file_name());
            found.set_file_name(names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?);
        }
    }
    found.is_file().then_some(found)
}

/// `path` with forward slashes, and without the `.` and `name/..` steps.
pub(crate) fn normalise(path: &str) -> String {
    let mut steps: Vec<&str> = Vec::new();
    for (at, step) in path.split(['/', '\\']).enumerate() {
        match step {
            "." => {}
            "" if at > 0 => {}
            ".." if steps.last().is_some_and(|last| !matches!(*last, ".." | "")) => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

/// The same place from the root, without `.` and `..` steps.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    let normal = normalise(&std::path::absolute(path).unwrap_or_else(|_| path.into()).to_string_lossy());
    if normal.is_empty() { "/".into() } else { normal.into() }
}

/// The way from `folder` to `path`.
pub(crate) fn relative(path: &Path, folder: &Path) -> PathBuf {
    pathdiff::diff_paths(absolute(path), absolute(folder)).unwrap_or_else(|| path.into())
}

/// A path from the working folder if it lies within that, and otherwise from the root.
pub(crate) fn shortest(path: &Path) -> PathBuf {
    let path = absolute(path);
    match path.strip_prefix(absolute(Path::new("."))) {
        Ok(within) if within.as_os_str().is_empty() => ".".into(),
        Ok(within) => within.into(),
        Err(_) => path,
    }
}

pub(crate) fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    path.as_ref().extension().is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

/// The files under `folder`, by name, outside hidden folders. A link to nothing counts, so that reading it fails.
pub(crate) fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    let visible = move |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible);
    entries.filter_map(move |entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        // All that a link to a folder above it leads to is visited anyway.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) if error.path().is_some_and(|path| path.is_symlink() && !path.exists()) => {
            error.path().filter(|path| !is_hidden(path)).map(|path| Ok(path.into()))
        }
        Err(error) => Some(Err(error).about(folder.display())),
    })
}

/// Each path that is a file, and the files with one of `extensions` under each that is a folder.
pub(crate) fn expand(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        for file in walk(path) {
            found.extend(Some(file?).filter(|file| has_extension(file, extensions)));
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_the_same_however_it_was_saved() {
        let utf16: Vec<u8> = "\u{feff}a\r\né".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [&utf16[..], "\u{feff}a\né".as_bytes(), "a\r\né".as_bytes(), "a\ré".as_bytes()] {
            assert_eq!(decode(bytes), "a\né");
        }
        assert_eq!(decode(b"// caf\xe9\nx"), "// caf\u{fffd}\nx");
    }

    #[test]
    fn paths_normalise() {
        for (path, normal) in [("./a/../b\\c.h", "b/c.h"), ("../../a", "../../a"), ("/a//b/./c", "/a/b/c")] {
            assert_eq!(normalise(path), normal);
        }
    }

    #[test]
    fn a_failed_write_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let error = write(&folder.path().join("missing/out.txt"), "text").unwrap_err();
        assert!(error.to_string().contains("cannot write"), "{error}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
