//! Where the text of an `#include` comes from.

use std::path::Path;

use wavecheck_hlsl::{Includes, SourceFile};

use crate::files;

/// Finds `#include`d files as DXC on Windows does.
pub(super) struct Finder<'a> {
    pub embedded: &'a [(String, String)],
    pub used: bool,
}

impl Includes for Finder<'_> {
    fn read(&mut self, path: &str) -> Option<SourceFile> {
        let wanted = files::normalise(path);
        let found = match self.embedded.iter().find(|(path, _)| files::normalise(path).eq_ignore_ascii_case(&wanted)) {
            Some((path, text)) => SourceFile { path: path.clone(), text: text.clone() },
            None => {
                let found = files::find_ignoring_case(path)?;
                // One spelling for each file, so that `#pragma once` knows it again.
                let short = files::normalise(&found.to_string_lossy());
                let path = if Path::new(&short).is_file() { short } else { found.to_string_lossy().into() };
                SourceFile { text: files::read_text(&found).ok()?, path }
            }
        };
        self.used = true;
        Some(found)
    }
}
