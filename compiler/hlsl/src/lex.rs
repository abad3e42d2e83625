//! Splits text into preprocessing tokens, which the preprocessor and the parser share.

use std::borrow::Cow;

use crate::error::{Pos, Res, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    String,
    Char,
    Punct,
    /// A character that starts no token. It is an error only if it reaches the parser.
    Stray,
    /// Within the preprocessor: the expansion of the macro that `text` names ends here.
    EndOfMacro,
    End,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const LINE_START = 1;
        const SPACE_BEFORE = 2;
        /// Names a macro, but was met within that macro's own expansion.
        const NO_EXPAND = 4;
        /// The first `>` of a `>>`, which the parser gets in halves so that it can close two templates.
        const HALF_SHIFT = 8;
        /// `#pragma pack_matrix(row_major)` is in force; likewise the next.
        const ROW_MAJOR = 16;
        const COLUMN_MAJOR = 32;
        const PACKING = Self::ROW_MAJOR.bits() | Self::COLUMN_MAJOR.bits();
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    pub pos: Pos,
    pub kind: Kind,
    pub flags: Flags,
}

/// Joins lines that end in a backslash. The breaks move to the end of the joined line, so that later lines keep
/// their numbers.
pub(crate) fn splice_lines(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let (mut joined, mut owed) = (String::with_capacity(text.len()), 0);
    for line in text.split_inclusive('\n') {
        if let Some(start) = line.trim_end().strip_suffix('\\') {
            joined.push_str(start);
            owed += 1;
        } else {
            joined.push_str(line);
            joined.extend(std::iter::repeat_n('\n', std::mem::take(&mut owed)));
        }
    }
    Cow::Owned(joined)
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    file: u32,
    line: u32,
    line_start: usize,
    flags: Flags,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file: u32) -> Self {
        Lexer { text, at: 0, file, line: 1, line_start: 0, flags: Flags::LINE_START }
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    pub fn pos(&self) -> Pos {
        Pos { file: self.file, line: self.line, column: (self.at - self.line_start + 1) as u32 }
    }

    fn advance(&mut self) {
        self.at += 1;
        if self.text.as_bytes()[self.at - 1] == b'\n' {
            (self.line, self.line_start) = (self.line + 1, self.at);
        }
    }

    fn skip_blanks(&mut self) -> Res<()> {
        loop {
            match (self.byte(0), self.byte(1)) {
                (b'\n', _) => {
                    self.advance();
                    self.flags |= Flags::LINE_START;
                }
                (b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0x1a, _) => self.at += 1,
                (0, _) if self.at < self.text.len() => self.at += 1,
                // A no-break space, which editors and web pages leave behind.
                (0xc2, 0xa0) => self.at += 2,
                (b'/', b'/') => self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at),
                (b'/', b'*') => {
                    let Some(length) = self.text[self.at + 2..].find("*/") else {
                        bail!(self.pos(), "this comment is never closed");
                    };
                    (0..length + 4).for_each(|_| self.advance());
                }
                _ => return Ok(()),
            }
            self.flags |= Flags::SPACE_BEFORE;
        }
    }

    /// The next token, unless it starts a new line.
    pub fn next_on_line(&mut self) -> Res<Option<Token<'a>>> {
        self.skip_blanks()?;
        if self.flags.contains(Flags::LINE_START) || self.at == self.text.len() {
            return Ok(None);
        }
        self.next().map(Some)
    }

    pub fn next(&mut self) -> Res<Token<'a>> {
        self.skip_blanks()?;
        let (start, pos) = (self.at, self.pos());
        let rest = &self.text.as_bytes()[start..];
        let (kind, length) = match *rest {
            [] => (Kind::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [b'"', ..] => quoted_length(rest).map_or((Kind::Stray, 1), |length| (Kind::String, length)),
            [b'\'', ..] => quoted_length(rest).map_or((Kind::Stray, 1), |length| (Kind::Char, length)),
            [first, ..] if is_word_byte(first) => (Kind::Word, rest.iter().take_while(|&&b| is_word_byte(b)).count()),
            _ => punctuation_length(rest).map_or((Kind::Stray, 1), |length| (Kind::Punct, length)),
        };
        self.at += length;
        Ok(Token { text: &self.text[start..self.at], pos, kind, flags: std::mem::take(&mut self.flags) })
    }
}

fn quoted_length(rest: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *rest.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            byte if byte == rest[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// A number ends before a swizzle: `1.xxx` and `2.0.xx` are three tokens each.
fn number_length(rest: &[u8]) -> usize {
    let hex = matches!(rest, [b'0', b'x' | b'X', ..]);
    let mut at = 0;
    loop {
        at += match rest[at..] {
            [b'.', b'x' | b'r', ..] => return at,
            [b'e' | b'E', b'+' | b'-', ..] if !hex => 2,
            [b'p' | b'P', b'+' | b'-', ..] if hex => 2,
            [b'.', b'#', b'I', b'N', b'F', ..] => 5,
            [byte, ..] if byte == b'.' || byte == b'_' || byte.is_ascii_alphanumeric() => 1,
            _ => return at,
        };
    }
}

fn punctuation_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => Some(3),
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b':' | b'#'), second, ..] if first == second => Some(2),
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'<' | b'>' | b'=' | b'!' | b'&' | b'|' | b'^', b'=', ..] => Some(2),
        [first, ..] => b"+-*/%<>=!&|^~?:;,.#()[]{}".contains(first).then_some(1),
        [] => None,
    }
}

/// The value of a number token, and its suffix.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Int {
        value: u64,
        decimal: bool,
        unsigned: bool,
        longs: u8,
    },
    /// The suffix is in lower case, or 0.
    Float {
        value: f64,
        suffix: u8,
    },
}

impl Token<'_> {
    /// Reads a number or character token.
    pub fn number(&self) -> Res<Number> {
        let number = if self.kind == Kind::Char { character(self.text) } else { number(self.text) };
        number.ok_or_else(|| self.pos.invalid(format_args!("`{}` is not a valid number", self.text)))
    }
}

fn character(text: &str) -> Option<Number> {
    let value = match text.as_bytes()[1..text.len() - 1] {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&text[3..text.len() - 1], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[2..text.len() - 1], 8).ok()?,
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|&escape| escape == letter)? as u8,
        _ => return None,
    };
    Some(Number::Int { value: value.into(), decimal: true, unsigned: false, longs: 0 })
}

fn number(text: &str) -> Option<Number> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if text.contains(['p', 'P']) => return hexadecimal_float(&text[2..]),
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ if text.contains(['.', 'e', 'E', 'f', 'F', 'h', 'H']) => return float(text),
        [b'0', b'0'..=b'9', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let longs = suffix.matches(['l', 'L']).count();
    let value = u64::from_str_radix(digits, radix).ok()?;
    let valid = longs <= 2 && suffix.len() <= longs + 1;
    valid.then_some(Number::Int { value, decimal: radix == 10, unsigned: suffix.len() > longs, longs: longs as u8 })
}

/// `1.8p-3f`, after the `0x`.
fn hexadecimal_float(text: &str) -> Option<Number> {
    let (digits, rest) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = rest.strip_suffix(['f', 'F', 'h', 'H', 'l', 'L']).unwrap_or(rest);
    let suffix = rest.as_bytes().get(exponent.len()).map_or(0, u8::to_ascii_lowercase);
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64;
    let scale = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(Number::Float { value: mantissa * scale.exp2(), suffix })
}

fn float(text: &str) -> Option<Number> {
    if let Some(suffix) = text.strip_prefix("1.#INF") {
        return Some(Number::Float { value: f64::INFINITY, suffix: suffix.bytes().next().map_or(0, |b| b | 0x20) });
    }
    let digits = text.strip_suffix(['f', 'F', 'h', 'H', 'l', 'L']).unwrap_or(text);
    let suffix = text.as_bytes().get(digits.len()).map_or(0, u8::to_ascii_lowercase);
    // Read a `float` directly: going through a double would round twice.
    let value = if suffix == b'f' { digits.parse::<f32>().ok()?.into() } else { digits.parse().ok()? };
    Some(Number::Float { value, suffix })
}
