//! Lays a source out afresh: one statement to a line, indented by two spaces.

use std::fmt;

use super::{Kind, Source, Span, Statement};

/// A struct or constant buffer of at most this many tokens stays on one line.
const ONE_LINE_TOKENS: usize = 16;

struct Printer<'s, 'a> {
    source: &'s Source<'a>,
    text: String,
    depth: usize,
}

impl fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer { source: self, text: String::new(), depth: 0 };
        printer.list(&self.items);
        writeln!(f, "{}", printer.text.trim_start_matches('\n'))
    }
}

impl Printer<'_, '_> {
    fn new_line(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", self.depth));
    }

    /// Prints `span` after a space, unless it starts a line or is a closing `;`.
    fn tokens(&mut self, span: Span) {
        for at in span.clone() {
            let token = self.source.tokens[at];
            let last = self.text.chars().next_back().unwrap_or('\n');
            let word = |c: char| c.is_alphanumeric() || c == '_';
            let would_fuse = token.text.starts_with(|c| (word(c) && word(last)) || (c == last && "+-&|".contains(c)));
            let wanted = (token.spaced || at == span.start) && !matches!(token.text, ";" | "," | ")") && last != '(';
            if token.is_directive() && !last.is_whitespace() {
                self.text.push('\n');
            } else if (wanted || would_fuse) && !last.is_whitespace() {
                self.text.push(' ');
            }
            self.text.push_str(token.text);
            if token.is_directive() && span.len() > 1 {
                self.new_line();
            }
        }
    }

    fn list(&mut self, statements: &[Statement]) {
        let mut after_label = false;
        for statement in statements {
            if !after_label || statement.kind == Kind::Directive {
                self.new_line();
            }
            self.statement(statement);
            after_label = statement.kind == Kind::Label;
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let Statement { kind, span, children, .. } = statement;
        let is_data = matches!(self.source.text(statement.keyword), "struct" | "cbuffer");
        if children.is_empty() || (is_data && span.len() <= ONE_LINE_TOKENS) {
            return self.tokens(span.clone());
        }
        if *kind == Kind::Block {
            self.tokens(span.start..span.start + 1);
            self.depth += 1;
            self.list(children);
            self.depth -= 1;
            self.new_line();
            return self.tokens(span.end - 1..span.end);
        }
        let mut next = span.start;
        if *kind == Kind::Definition && statement.keyword > next {
            self.tokens(next..statement.keyword);
            self.new_line();
            next = statement.keyword;
        }
        for child in children {
            if self.source.text(next) == "else" && !self.text.ends_with('}') {
                self.new_line();
            }
            self.tokens(next..child.span.start);
            if child.kind == Kind::Directive {
                self.new_line();
            }
            self.statement(child);
            next = child.span.end;
        }
        self.tokens(next..span.end);
    }
}
