//! Just enough HLSL syntax to edit any shader: tokens, brackets, statements and expressions.
//!
//! It accepts anything, macros and templates included, and may misread it. That costs only a
//! wasted edit, since the real front end judges every result.

mod expression;
mod print;
mod statement;
mod token;

use std::ops::Range;

pub(crate) use statement::{Kind, Statement};
pub(crate) use token::Token;

/// A run of tokens, by position.
pub(crate) type Span = Range<usize>;

/// Replacements for spans that do not overlap.
pub(crate) type Edit<'a> = Vec<(Span, Vec<Token<'a>>)>;

/// Anything nested more deeply is treated as plain tokens.
const MAX_DEPTH: usize = 200;

pub(crate) struct Source<'a> {
    pub tokens: Vec<Token<'a>>,
    /// For an opening bracket, the position of the closing one; for any other token, its own.
    closing: Vec<usize>,
    pub items: Vec<Statement>,
}

impl<'a> Source<'a> {
    pub fn parse(text: &'a str) -> Self {
        Self::new(token::tokenize(text))
    }

    fn new(tokens: Vec<Token<'a>>) -> Self {
        let mut closing: Vec<usize> = (0..tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match token.text {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => open.pop().into_iter().for_each(|start| closing[start] = at),
                _ => {}
            }
        }
        let mut source = Self { tokens, closing, items: Vec::new() };
        source.items = source.statement_list(0..source.tokens.len(), 0);
        source
    }

    pub fn edited(&self, edit: &Edit<'a>) -> Self {
        Self::new(self.spliced(0..self.tokens.len(), edit))
    }

    /// The tokens of `span`, with the replacements that lie inside it made.
    pub fn spliced(&self, span: Span, edit: &Edit<'a>) -> Vec<Token<'a>> {
        let mut splices: Vec<_> = edit.iter().collect();
        splices.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut tokens, mut next) = (Vec::with_capacity(span.len()), span.start);
        for (old, new) in splices {
            if old.start >= next && old.end <= span.end {
                tokens.extend_from_slice(&self.tokens[next..old.start]);
                let spaced = self.tokens.get(old.start).is_some_and(|token| token.spaced);
                tokens.extend(new.first().map(|first| Token { spaced, ..*first }));
                tokens.extend(new.iter().skip(1));
                next = old.end;
            }
        }
        tokens.extend_from_slice(&self.tokens[next..span.end]);
        tokens
    }

    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn copy(&self, span: Span) -> Vec<Token<'a>> {
        self.tokens[span].to_vec()
    }

    /// What lies between the bracket at `open` and its partner.
    pub fn inside(&self, open: usize) -> Span {
        open + 1..self.closing[open].max(open + 1)
    }

    /// The position after the token at `at`, or after its partner if it opens a bracket.
    pub fn after(&self, at: usize) -> usize {
        self.closing.get(at).unwrap_or(&at) + 1
    }

    /// The positions in `span` that no bracket inside it encloses, closing brackets left out.
    pub fn outermost(&self, span: Span) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(span.start), |&at| Some(self.after(at))).take_while(move |&at| at < span.end)
    }

    pub fn find(&self, span: Span, text: &str) -> Option<usize> {
        self.outermost(span).find(|&at| self.text(at) == text)
    }

    /// The pieces of `span` between its outermost `separator`s.
    pub fn split(&self, span: Span, separator: &str) -> Vec<Span> {
        let ends = self.outermost(span.clone()).filter(|&at| self.text(at) == separator).chain([span.end]);
        ends.scan(span.start, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect()
    }

    /// The items of the list in the brackets at `open`.
    pub fn items_in(&self, open: usize) -> Vec<Span> {
        self.split(self.inside(open), ",").into_iter().filter(|item| !item.is_empty()).collect()
    }

    /// One of those items, with a comma that would be left over without it.
    pub fn item_with_comma(&self, open: usize, index: usize) -> Option<Span> {
        let items = self.items_in(open);
        let item = items.get(index)?.clone();
        Some(match (index, items.len()) {
            (_, 1) => item,
            (0, _) => item.start..item.end + 1,
            _ => item.start - 1..item.end,
        })
    }

    /// Where `name` stands in `span`, other than as a member.
    pub fn mentions(&self, span: Span, name: &str) -> Vec<usize> {
        span.filter(|&at| self.text(at) == name && self.text(at.wrapping_sub(1)) != ".").collect()
    }

    /// Every statement, each before those inside it.
    pub fn statements(&self) -> Vec<&Statement> {
        let (mut all, mut stack) = (Vec::new(), self.items.iter().rev().collect::<Vec<_>>());
        while let Some(statement) = stack.pop() {
            all.push(statement);
            stack.extend(statement.children.iter().rev());
        }
        all
    }

    /// Every list of statements that stand side by side, outer ones first.
    pub fn lists(&self) -> Vec<&[Statement]> {
        let blocks = self.statements().into_iter().filter(|statement| statement.kind == Kind::Block);
        [&self.items[..]].into_iter().chain(blocks.map(|block| &block.children[..])).collect()
    }
}
