//! Splits LLVM assembly into tokens.

use crate::error::{Position, Result};

/// Names and strings keep their escapes, without sigil or quotes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword or number.
    Word(&'a str),
    /// A word or string before a colon: a block's label, or a field of a debug node.
    Label(&'a str),
    Local(&'a str),
    Global(&'a str),
    /// `!name` or `!7`.
    Meta(&'a str),
    /// `#7`.
    Group(&'a str),
    String(&'a str),
    Punct(char),
    End,
}

pub(super) struct Lexer<'a> {
    rest: &'a str,
    at: Position,
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '+' | '$' | '.' | '_')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.strip_prefix('\u{feff}').unwrap_or(text), at: Position::START }
    }

    /// The next token, and where it starts.
    pub fn token(&mut self) -> Result<(Token<'a>, Position)> {
        self.skip_blanks();
        let start = self.at;
        let Some(first) = self.rest.chars().next() else { return Ok((Token::End, start)) };
        let token = match first {
            '%' | '@' | '#' => {
                self.take(1);
                let name = self.name()?;
                match first {
                    '%' => Token::Local(name),
                    '@' => Token::Global(name),
                    _ => Token::Group(name),
                }
            }
            '!' if self.rest[1..].starts_with(is_name_char) => {
                self.take(1);
                Token::Meta(self.name()?)
            }
            _ if first == '"' || is_name_char(first) => match self.name()? {
                name if self.rest.starts_with(':') => {
                    self.take(1);
                    Token::Label(name)
                }
                name if first == '"' => Token::String(name),
                name => Token::Word(name),
            },
            _ if "!=,*|()[]{}<>".contains(first) => {
                self.take(1);
                Token::Punct(first)
            }
            _ => return Err(start.error(format!("unexpected character {first:?}"))),
        };
        Ok((token, start))
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        self.at.column = self.at.column.saturating_add(bytes as u32);
        taken
    }

    fn skip_blanks(&mut self) {
        while let Some(first) = self.rest.bytes().next() {
            match first {
                b'\n' => {
                    self.take(1);
                    self.at = Position { line: self.at.line.saturating_add(1), column: 1 };
                }
                b' ' | b'\t' | b'\r' | 0 => _ = self.take(1),
                b';' => _ = self.take(self.rest.find('\n').unwrap_or(self.rest.len())),
                _ => break,
            }
        }
    }

    fn name(&mut self) -> Result<&'a str> {
        if let Some(inside) = self.rest.strip_prefix('"') {
            let end = inside.find(['"', '\n']).filter(|&end| inside[end..].starts_with('"'));
            let end = end.ok_or_else(|| self.at.error("this string is not closed"))?;
            self.take(end + 2);
            return Ok(&inside[..end]);
        }
        match self.rest.find(|c| !is_name_char(c)).unwrap_or(self.rest.len()) {
            0 => Err(self.at.error("expected a name")),
            end => Ok(self.take(end)),
        }
    }
}

/// The bytes of a string in which `\5C` and the like stand for one byte each.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let mut pieces = text.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let escaped = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(escaped.unwrap_or(b'\\'));
        bytes.extend(&piece.as_bytes()[if escaped.is_some() { 2 } else { 0 }..]);
    }
    bytes
}
