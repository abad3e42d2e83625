//! A cursor over IR text. Line ends are tokens; `//` starts a comment.

use std::str::FromStr;

use bitflags::Flags;

/// What is wrong with IR text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
    /// What is wrong.
    pub message: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '+')
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, rest: text };
        cursor.advance(0);
        cursor
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with("//") {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    pub fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let line = before.matches('\n').count() as u32 + 1;
        let column = before.rsplit('\n').next().map_or(0, |start| start.chars().count()) as u32 + 1;
        Err(ParseError { line, column, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match (self.peek_word(), self.peek()) {
            (_, None) => "the end of the file".into(),
            (_, Some('\n')) => "the end of the line".into(),
            ("", Some(c)) => format!("`{c}`"),
            (word, _) => format!("`{word}`"),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len())]
    }

    pub fn eat(&mut self, c: char) -> bool {
        let found = self.peek() == Some(c);
        if found {
            self.advance(c.len_utf8());
        }
        found
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.peek_word() == word;
        if found {
            self.advance(word.len());
        }
        found
    }

    pub fn expect(&mut self, c: char) -> Parsed<()> {
        if self.eat(c) { Ok(()) } else { self.expected(&format!("`{c}`")) }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), None | Some('\n'))
    }

    pub fn skip_line(&mut self) {
        self.advance(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1));
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.at_line_end() {
            return self.expected("the end of the line");
        }
        while self.eat('\n') {}
        Ok(())
    }

    /// The next word, as `read` understands it.
    pub fn word_as<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.peek_word();
        let Some(value) = Some(word).filter(|word| !word.is_empty()).and_then(read) else { return self.expected(what) };
        self.advance(word.len());
        Ok(value)
    }

    pub fn word<T: FromStr>(&mut self, what: &str) -> Parsed<T> {
        self.word_as(what, |word| word.parse().ok())
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.word("a number in range")
    }

    /// One flag, by its name in lower case.
    pub fn flag<T: Flags>(&mut self, what: &str) -> Parsed<T> {
        self.word_as(what, |word| T::from_name(&word.to_ascii_uppercase()))
    }

    pub fn flags<T: Flags>(&mut self, what: &str) -> Parsed<T> {
        Ok(self.list('(', ')', |cursor| cursor.flag::<T>(what))?.into_iter().fold(T::empty(), T::union))
    }

    /// Items with commas between them.
    pub fn list<T>(&mut self, open: char, close: char, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A word, or any text in quotes, where `\n`, `\\` and `\"` are escapes.
    pub fn name(&mut self) -> Parsed<String> {
        let Some(quoted) = self.rest.strip_prefix('"') else { return self.word("a name") };
        let mut name = String::new();
        let mut chars = quoted.char_indices();
        while let Some((at, c)) = chars.next() {
            match c {
                '"' => {
                    self.advance(at + 2);
                    return Ok(name);
                }
                '\n' => break,
                '\\' => name.extend(chars.next().map(|(_, escaped)| if escaped == 'n' { '\n' } else { escaped })),
                _ => name.push(c),
            }
        }
        self.error("the quotes are not closed")
    }

    /// `@name`, or `@name#n` for a later thing of the same name.
    pub fn symbol(&mut self) -> Parsed<(String, u32)> {
        self.expect('@')?;
        Ok((self.name()?, if self.eat('#') { self.number()? } else { 0 }))
    }
}
