//! Cuts HLSL into tokens. Comments are dropped, and a preprocessor line is one token.

const OPERATORS: [&str; 21] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
    "^=", "::",
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// White space came before it. Keeping that keeps the author's style.
    pub spaced: bool,
}

impl<'a> Token<'a> {
    pub const fn spaced(text: &'a str) -> Self {
        Self { text, spaced: true }
    }

    pub const fn tight(text: &'a str) -> Self {
        Self { text, spaced: false }
    }

    /// The tokens of `text`, for use in an edit.
    pub fn all(text: &'a str) -> Vec<Self> {
        tokenize(text)
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }

    pub fn is_number(&self) -> bool {
        self.text.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_directive(&self) -> bool {
        self.text.starts_with('#')
    }
}

pub(super) fn tokenize(mut rest: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut spaced) = (Vec::new(), false);
    while let Some(first) = rest.chars().next() {
        let through = |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
        let (len, kept) = match first {
            _ if first.is_whitespace() || first == '\u{feff}' => (first.len_utf8(), false),
            '/' if rest.starts_with("//") => (through(2, "\n"), false),
            '/' if rest.starts_with("/*") => (through(2, "*/"), false),
            '#' => (directive_len(rest), true),
            '"' => (through(1, "\""), true),
            _ if Token::tight(rest).is_number() => (number_len(rest), true),
            _ if Token::tight(rest).is_name() => {
                (rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()), true)
            }
            _ => (OPERATORS.iter().find(|op| rest.starts_with(**op)).map_or(first.len_utf8(), |op| op.len()), true),
        };
        if kept {
            tokens.push(Token { text: rest[..len].trim_end(), spaced });
        }
        (rest, spaced) = (&rest[len..], !kept);
    }
    tokens
}

/// To the end of the line, and of those that a backslash joins to it.
fn directive_len(text: &str) -> usize {
    let mut ends = text.match_indices('\n').map(|(at, _)| at);
    ends.find(|&at| !text[..at].trim_end_matches('\r').ends_with('\\')).unwrap_or(text.len())
}

fn number_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let decimal = !text.starts_with("0x") && !text.starts_with("0X");
    let continues = |at: usize| match bytes[at] {
        b'+' | b'-' => decimal && matches!(bytes[at - 1], b'e' | b'E'),
        // As in `1.#INF`.
        b'#' => bytes[at - 1] == b'.',
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}
