//! A reader for YAML as LLVM accepts it, with a line on every node.
//!
//! Real pipeline files repeat commas and indent the lines of a `[ ]` list as they please, which
//! the YAML crates rightly refuse. Scalars stay text, since their type depends on `Format`.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::PipelineError;

const MAX_NESTING: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Node<'a> {
    pub line: u32,
    pub value: Value<'a>,
}

#[derive(Clone, Debug)]
pub(super) enum Value<'a> {
    /// Empty where a key has no value.
    Scalar(Cow<'a, str>),
    List(Rc<[Node<'a>]>),
    Map(Rc<[Entry<'a>]>),
}

#[derive(Debug)]
pub(super) struct Entry<'a> {
    pub line: u32,
    pub key: Cow<'a, str>,
    pub value: Node<'a>,
}

type Result<T> = std::result::Result<T, PipelineError>;

/// Reads the first document of `text`.
pub(super) fn parse(text: &str) -> Result<Node<'_>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let anchors = FxHashMap::default();
    let mut reader = Reader { text, at: 0, line: 1, line_start: 0, depth: 0, anchors };
    reader.skip_blanks();
    if reader.at_marker("---") {
        reader.at += 3;
    }
    let root = reader.block(0)?;
    match reader.next_column() {
        None => Ok(root),
        Some(_) if text[reader.line_start..reader.at].contains('\t') => {
            Err(reader.error("YAML is indented with spaces, not tabs"))
        }
        Some(_) => Err(reader.error("this line is not indented like any key or list item before it")),
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
    depth: usize,
    anchors: FxHashMap<&'a str, Node<'a>>,
}

impl<'a> Reader<'a> {
    /// A value in block style, whose first token stands at column `least` or further right.
    fn block(&mut self, least: usize) -> Result<Node<'a>> {
        let line = self.line;
        let Some(column) = self.next_column().filter(|&column| column >= least) else {
            return Ok(Node { line, value: Value::Scalar("".into()) });
        };
        self.nested(|reader| match reader.peek(0) {
            b'&' => reader.anchored(|reader| reader.block(least)),
            b'-' if reader.is_blank(1) => reader.block_list(column),
            b'[' | b'{' | b'*' => reader.flow(),
            _ => {
                let (line, text) = (reader.line, reader.scalar(false)?);
                match reader.at_colon() {
                    true => reader.block_map(column, text),
                    false => Ok(Node { line, value: Value::Scalar(text) }),
                }
            }
        })
    }

    fn block_list(&mut self, column: usize) -> Result<Node<'a>> {
        let (line, mut items) = (self.line, Vec::new());
        while self.at_item(column) {
            self.at += 1;
            items.push(self.block(column + 1)?);
        }
        Ok(Node { line, value: Value::List(items.into()) })
    }

    /// The rest of a mapping whose first key has been read.
    fn block_map(&mut self, column: usize, mut key: Cow<'a, str>) -> Result<Node<'a>> {
        let (first_line, mut entries) = (self.line, Vec::new());
        loop {
            let line = self.line;
            self.at += 1;
            let value = match self.next_column() {
                // A list may stand at the indentation of its key.
                _ if self.at_item(column) => self.block_list(column)?,
                Some(next) if next > column => self.block(column + 1)?,
                _ => Node { line, value: Value::Scalar("".into()) },
            };
            entries.push(Entry { line, key, value });
            if self.next_column() != Some(column) || self.at_item(column) {
                return Ok(Node { line: first_line, value: Value::Map(entries.into()) });
            }
            key = self.scalar(false)?;
            if !self.at_colon() {
                return Err(self.error(format!("expected `:` and a value after `{key}`")));
            }
        }
    }

    fn flow(&mut self) -> Result<Node<'a>> {
        self.skip_blanks();
        let line = self.line;
        let value = match self.peek(0) {
            b'&' => return self.nested(|reader| reader.anchored(Self::flow)),
            b'*' => {
                let name = self.anchor_name();
                let node = self.anchors.get(name).cloned();
                return node.ok_or_else(|| self.error(format!("no anchor is named `{name}`")));
            }
            b'[' => Value::List(self.flow_items(b']', Self::flow)?),
            b'{' => Value::Map(self.flow_items(b'}', Self::flow_entry)?),
            _ => Value::Scalar(self.scalar(true)?),
        };
        Ok(Node { line, value })
    }

    fn flow_items<T>(&mut self, close: u8, item: fn(&mut Self) -> Result<T>) -> Result<Rc<[T]>> {
        let (opened, mut items, mut separated) = (self.line, Vec::new(), true);
        self.at += 1;
        loop {
            self.skip_blanks();
            match self.peek(0) {
                byte if byte == close => break,
                b',' => (self.at, separated) = (self.at + 1, true),
                _ if !separated || self.at == self.text.len() => {
                    let close = char::from(close);
                    let message = format!("expected `,` or the `{close}` for line {opened}");
                    return Err(self.error(message));
                }
                _ => {
                    items.push(self.nested(item)?);
                    separated = false;
                }
            }
        }
        self.at += 1;
        Ok(items.into())
    }

    fn flow_entry(&mut self) -> Result<Entry<'a>> {
        let (line, key) = (self.line, self.scalar(true)?);
        if self.peek(0) != b':' {
            return Err(self.error(format!("expected `:` and a value after `{key}`")));
        }
        self.at += 1;
        Ok(Entry { line, key, value: self.flow()? })
    }

    /// A scalar on one line, and the spaces after it.
    fn scalar(&mut self, in_flow: bool) -> Result<Cow<'a, str>> {
        let start = self.at;
        match self.peek(0) {
            quote @ (b'"' | b'\'') => return self.quoted(char::from(quote)).map(Cow::Owned),
            b'|' | b'>' | b'!' => {
                return Err(self.error("block scalars and tags are not supported"));
            }
            _ => {}
        }
        while self.at < self.text.len() {
            match self.peek(0) {
                b'\n' | b'\r' => break,
                b',' | b'[' | b']' | b'{' | b'}' if in_flow => break,
                b':' if self.is_blank(1) || (in_flow && b"[{".contains(&self.peek(1))) => break,
                b' ' | b'\t' if self.peek(1) == b'#' => break,
                _ => self.at += 1,
            }
        }
        Ok(self.text[start..self.at].trim_end().into())
    }

    fn quoted(&mut self, quote: char) -> Result<String> {
        let mut text = String::new();
        let mut rest = self.text[self.at + 1..].chars();
        loop {
            match rest.next() {
                None | Some('\n') => {
                    return Err(self.error("this quoted text does not end on its line"));
                }
                Some('\'') if quote == '\'' && rest.as_str().starts_with('\'') => text.extend(rest.next()),
                Some('\\') if quote == '"' => text.extend(rest.next()),
                Some(other) if other != quote => text.push(other),
                Some(_) => break,
            }
        }
        self.at = self.text.len() - rest.as_str().trim_start_matches([' ', '\t']).len();
        Ok(text)
    }

    fn anchored(&mut self, value: impl FnOnce(&mut Self) -> Result<Node<'a>>) -> Result<Node<'a>> {
        let name = self.anchor_name();
        let node = value(self)?;
        self.anchors.insert(name, node.clone());
        Ok(node)
    }

    fn anchor_name(&mut self) -> &'a str {
        let rest = &self.text[self.at + 1..];
        let length = rest.find(|c: char| c.is_whitespace() || ",]}".contains(c)).unwrap_or(rest.len());
        self.at += 1 + length;
        &rest[..length]
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.error(format!("nesting exceeds the limit of {MAX_NESTING} levels")));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Moves to the next token and gives its column, or `None` at the end of the document.
    fn next_column(&mut self) -> Option<usize> {
        self.skip_blanks();
        let ended = self.at == self.text.len() || self.at_marker("...") || self.at_marker("---");
        (!ended).then(|| self.at - self.line_start)
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.peek(0) {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'#' => self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at),
                b'\n' => (self.at, self.line, self.line_start) = (self.at + 1, self.line + 1, self.at + 1),
                _ => return,
            }
        }
    }

    fn at_marker(&self, marker: &str) -> bool {
        self.at == self.line_start && self.text[self.at..].starts_with(marker) && self.is_blank(3)
    }

    fn at_item(&mut self, column: usize) -> bool {
        self.next_column() == Some(column) && self.peek(0) == b'-' && self.is_blank(1)
    }

    fn at_colon(&self) -> bool {
        self.peek(0) == b':' && self.is_blank(1)
    }

    fn is_blank(&self, ahead: usize) -> bool {
        self.text.as_bytes().get(self.at + ahead).is_none_or(u8::is_ascii_whitespace)
    }

    /// Zero past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn error(&self, message: impl Into<String>) -> PipelineError {
        PipelineError::new(self.line, message)
    }
}
