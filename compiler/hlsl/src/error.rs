//! Source positions and errors.

use std::fmt;

/// Where a token stands. Lines and columns count from 1, and columns count bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pos {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// Why a shader was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The source is not valid HLSL.
    Invalid,
    /// The source uses a part of HLSL that wavecheck leaves out.
    Unsupported,
    /// The source goes past one of the [`limits`](crate::limits).
    Limit,
}

/// An error that has not yet been given its file name and source line.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub kind: ErrorKind,
    pub pos: Pos,
    pub message: String,
}

pub(crate) type Res<T> = Result<T, Box<Problem>>;

impl Pos {
    pub const START: Pos = Pos { file: 0, line: 1, column: 1 };

    #[cold]
    fn problem(self, kind: ErrorKind, message: fmt::Arguments) -> Box<Problem> {
        Box::new(Problem { kind, pos: self, message: message.to_string() })
    }

    pub fn invalid(self, message: impl fmt::Display) -> Box<Problem> {
        self.problem(ErrorKind::Invalid, format_args!("{message}"))
    }

    pub fn unsupported(self, what: impl fmt::Display) -> Box<Problem> {
        self.problem(ErrorKind::Unsupported, format_args!("{what} is not supported"))
    }

    /// Fails when `count` is past `limit`.
    pub fn within<N: PartialOrd + fmt::Display>(self, count: N, limit: N, what: &str) -> Res<()> {
        if count > limit {
            return Err(self.problem(ErrorKind::Limit, format_args!("{what} exceeds the limit of {limit}")));
        }
        Ok(())
    }
}

/// Returns an [`ErrorKind::Invalid`] error at a position.
macro_rules! bail {
    ($pos:expr, $($format:tt)*) => {
        return Err($pos.invalid(format_args!($($format)*)))
    };
}
pub(crate) use bail;

/// One reading of a source file.
pub(crate) struct File<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// For the line after each `#line`: the file and the line that it goes by.
    pub renumberings: std::collections::BTreeMap<u32, (&'a str, u32)>,
}

impl<'a> File<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text, renumberings: Default::default() }
    }

    /// The file and the line that a line goes by.
    pub fn named_line(&self, line: u32) -> (&'a str, u32) {
        let latest = self.renumberings.range(..=line).next_back();
        latest.map_or((self.path, line), |(start, &(path, first))| (path, first.saturating_add(line - start)))
    }
}

/// A refused shader. `Display` shows the place, the cause and the source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Whether the source is wrong, unsupported or too large.
    pub kind: ErrorKind,
    /// The file, as it was named to the compiler.
    pub path: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The cause.
    pub message: String,
    /// The text of that line.
    pub source_line: String,
}

impl Problem {
    pub fn locate(self, files: &[File]) -> Error {
        let file = &files[self.pos.file as usize];
        let (path, number) = file.named_line(self.pos.line);
        let line = file.text.lines().nth(self.pos.line.saturating_sub(1) as usize).unwrap_or("");
        let before = line.char_indices().take_while(|&(at, _)| at + 1 < self.pos.column as usize).count();
        Error {
            kind: self.kind,
            path: path.to_owned(),
            line: number,
            column: before as u32 + 1,
            message: self.message,
            source_line: line.to_owned(),
        }
    }
}

/// Characters of a long source line shown on either side of the column.
const EXCERPT_REACH: usize = 100;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Error { path, line, column, message, .. } = self;
        write!(f, "{path}:{line}:{column}: {message}")?;
        let before = *column as usize - 1;
        let skipped = before.saturating_sub(EXCERPT_REACH);
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let excerpt: String = self.source_line.chars().skip(skipped).take(2 * EXCERPT_REACH).map(printable).collect();
        if excerpt.trim().is_empty() {
            return Ok(());
        }
        write!(f, "\n{line:>5} | {excerpt}\n{:>5} | {:>caret$}", "", "^", caret = before - skipped + 1)
    }
}

impl std::error::Error for Error {}
