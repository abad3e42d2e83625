//! The bugs that a user has declared known.

use std::path::Path;

use super::Cause;
use crate::input::{FINDING_EXTENSION, bundle};
use crate::sys::{About, Result, files};

/// Bugs that are already known, and fail no job.
#[derive(Clone, Debug, Default)]
pub struct Known(Vec<Pattern>);

#[derive(Clone, Debug)]
enum Pattern {
    /// One bug.
    Bug(Cause),
    /// A line of a list with no `ops`, which stands for every bug that fits what it does say.
    Outline(Cause),
}

impl Pattern {
    fn of_line(line: &str) -> Result<Self> {
        let has_ops = shlex::split(line).unwrap_or_default().iter().any(|word| word.starts_with("ops="));
        line.parse().map(if has_ops { Self::Bug } else { Self::Outline })
    }
}

impl Known {
    /// Reads lists with a cause on each line, saved findings, and folders of saved findings.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut patterns = Vec::new();
        for path in files::expand(&paths, &[FINDING_EXTENSION])? {
            let text = files::read_text(&path)?;
            let at = |line: usize| format!("{}:{line}", path.display());
            if files::has_extension(&path, &[FINDING_EXTENSION]) {
                for found in bundle::directives(&text).filter(|found| found.key == "CAUSE") {
                    patterns.push(Pattern::Bug(found.value.parse().about(at(found.line))?));
                }
                continue;
            }
            for (line, number) in text.lines().map(str::trim).zip(1..) {
                if !line.is_empty() && !line.starts_with('#') {
                    patterns.push(Pattern::of_line(line).about(at(number))?);
                }
            }
        }
        Ok(Self(patterns))
    }

    /// Whether `cause` is a known bug's. When in doubt, it is not.
    pub fn covers(&self, cause: &Cause) -> bool {
        self.0.iter().any(|pattern| match pattern {
            Pattern::Bug(known) => known.explains(cause),
            Pattern::Outline(known) => known.outlines(cause),
        })
    }

    /// Whether `cause` could turn out to be a known bug's once its finding is reduced.
    pub(crate) fn may_cover(&self, cause: &Cause) -> bool {
        self.covers(cause)
            || self.0.iter().any(|pattern| matches!(pattern, Pattern::Bug(known) if known.resembles(cause)))
    }
}
