//! Where the text of an `#include` comes from.

use std::path::Path;

use wavecheck_hlsl::{Includes, SourceFile};

use super::Reach;
use crate::input::cache;
use crate::sys::{Error, files};

/// The directives that make some compiler read a file.
const DIRECTIVES: [&str; 3] = ["include", "import", "embed"];

/// A text without its line continuations and spaces.
fn joined(text: &str) -> String {
    text.replace("??/", "").replace(|c: char| c == '\\' || c.is_whitespace(), "")
}

/// Whether any preprocessor could find such a directive in `source`, even one broken over lines.
pub(super) fn are_mentioned(source: &str) -> bool {
    let joined = joined(source);
    DIRECTIVES.iter().any(|name| joined.contains(name))
}

/// Whether a text without comments has such a directive, with `#` spelt in any of its three ways.
pub(super) fn has_directive(preprocessed: &str) -> bool {
    let joined = joined(preprocessed);
    ["#", "%:", "??="].iter().any(|mark| DIRECTIVES.iter().any(|name| joined.contains(&format!("{mark}{name}"))))
}

/// Finds `#include`d files as DXC on Windows does.
pub(super) struct Finder<'a> {
    pub embedded: &'a [(String, String)],
    pub reach: Reach,
    pub used: bool,
    /// The last file asked for was out of reach.
    pub refused: bool,
}

impl Finder<'_> {
    /// The compiler's error, with the reason if it is about a file that was not looked for.
    pub fn explain(&self, error: wavecheck_hlsl::Error) -> Error {
        let reason = if self.refused { "\nnote: a finding may read no other file" } else { "" };
        Error::new(format_args!("{}{reason}", error.to_string().trim_end()))
    }
}

fn from_disk(path: &str) -> Option<SourceFile> {
    let found = files::find_ignoring_case(path)?;
    // One spelling for each file, so that `#pragma once` knows it again.
    let short = files::normalise(&found.to_string_lossy());
    let path = if Path::new(&short).is_file() { short } else { found.to_string_lossy().into() };
    Some(SourceFile { text: files::read_text(&found).ok()?, path })
}

impl Includes for Finder<'_> {
    fn read(&mut self, path: &str) -> Option<SourceFile> {
        let wanted = files::normalise(path);
        let found = match self.embedded.iter().find(|(path, _)| files::normalise(path).eq_ignore_ascii_case(&wanted)) {
            Some((path, text)) => SourceFile { path: path.clone(), text: text.clone() },
            None if self.reach == Reach::OwnFile => {
                self.refused = true;
                return None;
            }
            None => {
                let found = from_disk(path);
                cache::note([(path.into(), found.as_ref().map(|file| cache::checksum(&file.text)))]);
                found?
            }
        };
        (self.used, self.refused) = (true, false);
        Some(found)
    }
}
