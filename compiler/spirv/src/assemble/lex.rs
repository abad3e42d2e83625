//! Cuts assembly into tokens.

use crate::error::{Error, Position, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// Without its `%`.
    Id(&'a str),
    Equals,
    Text(String),
    /// An opcode, an enumerant, a mask or a number.
    Word(&'a str),
}

/// Each token with its line.
pub(super) fn tokens(text: &str) -> Result<Vec<(Token<'_>, u32)>> {
    let (mut rest, mut line, mut list) = (text.trim_start_matches('\u{feff}'), 1, Vec::new());
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            ';' => (None, rest.find('\n').unwrap_or(rest.len())),
            '=' => (Some(Token::Equals), 1),
            '"' => {
                let unclosed = || Error::invalid("this string is never closed").at(Position::Line(line));
                let (text, length) = quoted(rest).ok_or_else(unclosed)?;
                (Some(Token::Text(text)), length)
            }
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ => {
                let length = rest.find(|c: char| c.is_whitespace() || "=;\"".contains(c)).unwrap_or(rest.len());
                let word = &rest[..length];
                (Some(word.strip_prefix('%').map_or(Token::Word(word), Token::Id)), length)
            }
        };
        list.extend(token.map(|token| (token, line)));
        line += rest[..length].matches('\n').count() as u32;
        rest = &rest[length..];
    }
    Ok(list)
}

/// The contents of the string that `text` begins with, and its length as written.
fn quoted(text: &str) -> Option<(String, usize)> {
    let (mut contents, mut chars) = (String::new(), text.char_indices().skip(1));
    loop {
        match chars.next()? {
            (at, '"') => return Some((contents, at + 1)),
            (_, '\\') => contents.push(chars.next()?.1),
            (_, other) => contents.push(other),
        }
    }
}
