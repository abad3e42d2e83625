//! The bugs that a user has declared known.

use std::path::Path;

use super::{Cause, uses};
use crate::input::{FINDING_EXTENSION, bundle};
use crate::sys::{About, Result, bail, files};

/// The extension of a corpus file that is an example of a bug.
const EXAMPLE_EXTENSION: &str = "hlsl";

/// Bugs that are already known, and fail no job.
#[derive(Clone, Debug, Default)]
pub struct Known(Vec<Pattern>);

#[derive(Clone, Debug)]
enum Pattern {
    /// One bug.
    Bug(Cause),
    /// A cause with no `ops`, which stands for every bug that fits what it does say.
    Outline(Cause),
}

impl Pattern {
    fn of_line(line: &str) -> Result<Self> {
        let has_ops = shlex::split(line).unwrap_or_default().iter().any(|word| word.starts_with("ops="));
        line.parse().map(if has_ops { Self::Bug } else { Self::Outline })
    }

    /// Those that a corpus file states, or else the one that its directives and its code imply.
    fn of_example(text: &str) -> Result<Vec<Self>> {
        let stated = bundle::directives(text).filter(|found| found.key == "CAUSE");
        let stated: Vec<Self> = stated.map(|found| Self::of_line(found.value)).collect::<Result<_>>()?;
        let value = |key: &str| bundle::directives(text).find(|found| found.key == key).map(|found| found.value);
        match (value("EXPECT"), value("AGAINST"), value("KIND")) {
            (Some("differs"), Some(subject), Some(kinds)) if stated.is_empty() => {
                let (pass, used) = (value("PASS"), uses::of(bundle::split(text).0));
                if used.is_empty() {
                    bail!("its code has nothing to know the bug by; give it a `CAUSE` directive");
                }
                let outline = |kind: &str| Cause::outline(subject, pass, kind.trim(), used.clone()).map(Self::Outline);
                kinds.split(',').map(outline).collect()
            }
            _ => Ok(stated),
        }
    }

    fn cause(&self) -> &Cause {
        let (Self::Bug(cause) | Self::Outline(cause)) = self;
        cause
    }
}

impl Known {
    /// Reads lists with a cause on each line, saved findings, corpus files that expect a tool to fail, and folders of
    /// the last two.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let paths: Vec<_> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut patterns = Vec::new();
        for path in files::expand(&paths, &[FINDING_EXTENSION, EXAMPLE_EXTENSION])? {
            let text = files::read_text(&path)?;
            let at = |line: usize| format!("{}:{line}", path.display());
            if files::has_extension(&path, &[FINDING_EXTENSION]) {
                for found in bundle::directives(&text).filter(|found| found.key == "CAUSE") {
                    patterns.push(Pattern::Bug(found.value.parse().about(at(found.line))?));
                }
            } else if files::has_extension(&path, &[EXAMPLE_EXTENSION]) {
                let found = Pattern::of_example(&text).about(path.display())?;
                if found.is_empty() && paths.contains(&path) {
                    bail!("{}: it has neither `CAUSE`, nor `AGAINST`, `KIND` and `EXPECT: differs`", path.display());
                }
                patterns.extend(found);
            } else {
                for (line, number) in text.lines().map(str::trim).zip(1..) {
                    if !line.is_empty() && !line.starts_with('#') {
                        patterns.push(Pattern::of_line(line).about(at(number))?);
                    }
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

    /// Of the bugs that are known by what their programs use, the one that says most about `cause`.
    pub(crate) fn by_uses(&self, cause: &Cause) -> Option<&Cause> {
        let outlines = self.0.iter().filter(|pattern| matches!(pattern, Pattern::Outline(_))).map(Pattern::cause);
        outlines
            .filter(|known| !known.uses().is_empty() && known.outlines(cause))
            .max_by_key(|known| known.uses().len())
    }

    /// The bugs of one subject.
    pub(crate) fn of_subject<'a>(&'a self, subject: &'a str) -> impl Iterator<Item = &'a Cause> {
        self.0.iter().map(Pattern::cause).filter(move |cause| cause.subject() == subject)
    }
}
