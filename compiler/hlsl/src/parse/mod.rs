//! A recursive-descent parser. This file holds the token cursor and what the parser must know about names.

mod decl;
mod expr;
mod library;
mod stmt;
mod types;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ast::Decl;
use crate::error::{ErrorKind, Pos, Problem, Res};
use crate::lex::{Kind, Token};
use crate::limits;

pub(crate) fn parse<'a>(arena: &'a Bump, tokens: &[Token<'a>]) -> Res<&'a [Decl<'a>]> {
    let tokens = library::before(tokens)?;
    let mut parser = Parser {
        arena,
        tokens: &tokens,
        at: 0,
        depth: 0,
        in_template_args: false,
        names: FxHashMap::default(),
        shadowed: Vec::new(),
        not_template_args: FxHashSet::default(),
        backtracked: 0,
    };
    parser.until("", Parser::declaration)
}

/// As much as the grammar needs to know of a name: `(a) - b` and `a < b > (c)` depend on it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Name {
    Value,
    Type,
    TypeTemplate,
    ValueTemplate,
}

struct Parser<'a, 't> {
    arena: &'a Bump,
    tokens: &'t [Token<'a>],
    at: usize,
    depth: usize,
    /// A `>` closes a template here.
    in_template_args: bool,
    /// One flat table: members of structs and namespaces stay in it, since they can be named later.
    names: FxHashMap<&'a str, Name>,
    /// What each declaration in an open scope replaced.
    shadowed: Vec<(&'a str, Option<Name>)>,
    /// Tokens `<` that are known not to open template arguments.
    not_template_args: FxHashSet<usize>,
    /// Tokens read more than once.
    backtracked: usize,
}

type List<T> = SmallVec<[T; 8]>;

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "if" | "else"
            | "for"
            | "while"
            | "do"
            | "switch"
            | "case"
            | "default"
            | "break"
            | "continue"
            | "return"
            | "discard"
            | "struct"
            | "class"
            | "enum"
            | "interface"
            | "namespace"
            | "using"
            | "template"
            | "typename"
            | "typedef"
            | "cbuffer"
            | "tbuffer"
            | "true"
            | "false"
            | "this"
            | "sizeof"
            | "operator"
            | "register"
            | "packoffset"
            | "const"
            | "static"
            | "in"
            | "out"
            | "inout"
            | "groupshared"
            | "uniform"
            | "goto"
    )
}

impl<'a> Parser<'a, '_> {
    fn ahead(&self, count: usize) -> &Token<'a> {
        &self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a str {
        self.tokens[self.at].text
    }

    fn pos(&self) -> Pos {
        self.tokens[self.at].pos
    }

    fn bump(&mut self) -> Token<'a> {
        let token = self.tokens[self.at];
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.bump();
        }
        found
    }

    #[cold]
    fn expected(&self, what: &str) -> Box<Problem> {
        let token = self.ahead(0);
        match (token.kind, self.at.checked_sub(1).map(|at| self.tokens[at])) {
            (Kind::End, last) => last.unwrap_or(*token).pos.invalid(format_args!("expected {what}, but the file ends")),
            // A missing `;` belongs to the line before.
            (_, Some(last)) if what == "`;`" && last.pos.line != token.pos.line => {
                Pos { column: last.pos.column + last.text.len() as u32, ..last.pos }.invalid("expected `;`")
            }
            _ => token.pos.invalid(format_args!("expected {what}, found `{}`", token.text)),
        }
    }

    fn expect(&mut self, text: &str) -> Res<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn is_name(&self, ahead: usize) -> bool {
        let token = self.ahead(ahead);
        token.kind == Kind::Word && !is_keyword(token.text)
    }

    fn name(&mut self) -> Res<&'a str> {
        if self.is_name(0) { Ok(self.bump().text) } else { Err(self.expected("a name")) }
    }

    /// The name that comes next, or an empty one.
    fn optional_name(&mut self) -> &'a str {
        if self.is_name(0) { self.bump().text } else { "" }
    }

    fn alloc<T: Copy>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    fn slice<T: Copy>(&self, nodes: &[T]) -> &'a [T] {
        if nodes.is_empty() { &[] } else { self.arena.alloc_slice_copy(nodes) }
    }

    /// Items up to and including `close`, which is empty for the end of the file.
    fn until<T: Copy>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Res<T>) -> Res<&'a [T]> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if self.ahead(0).kind == Kind::End {
                return Err(self.expected(&format!("`{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(self.slice(&items))
    }

    /// Comma-separated items up to and including `close`. Braces allow a trailing comma.
    fn separated<T: Copy>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Res<T>) -> Res<&'a [T]> {
        let outer = std::mem::replace(&mut self.in_template_args, close == ">");
        let mut items = Vec::new();
        let mut more = self.peek() != close;
        while more {
            items.push(item(self)?);
            more = self.eat(",") && !(close == "}" && self.peek() == close);
        }
        self.expect(close)?;
        self.in_template_args = outer;
        Ok(self.slice(&items))
    }

    fn deepen(&mut self) -> Res<()> {
        self.depth += 1;
        self.pos().within(self.depth, limits::NESTING, "the nesting depth")
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let outer = self.depth;
        self.deepen()?;
        let node = parse(self)?;
        self.depth = outer;
        Ok(node)
    }

    /// Tries one reading of the tokens, and goes back if it fails or gives nothing.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Res<Option<T>>) -> Res<Option<T>> {
        let start = (self.at, self.depth, self.in_template_args);
        match parse(self) {
            Ok(Some(node)) => return Ok(Some(node)),
            Err(problem) if problem.kind == ErrorKind::Limit => return Err(problem),
            _ => self.backtracked += self.at - start.0,
        }
        (self.at, self.depth, self.in_template_args) = start;
        self.pos().within(self.backtracked, limits::TOKENS, "the number of ambiguous tokens read twice")?;
        Ok(None)
    }

    fn declare(&mut self, name: &'a str, kind: Name) {
        let known = self.names.get(name).copied();
        let hides = known.is_some() || types::builtin_name(name).is_some();
        if kind != Name::Value || hides {
            self.shadowed.push((name, known));
            self.names.insert(name, kind);
        }
    }

    fn meaning(&self, name: &str) -> Name {
        self.names.get(name).copied().or_else(|| types::builtin_name(name)).unwrap_or(Name::Value)
    }

    /// Parses a block, whose names all go out of scope.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        let outer = self.shadowed.len();
        let node = parse(self)?;
        self.forget(outer, |_, _| true);
        Ok(node)
    }

    /// Undoes the declarations from `start` on that `goes` picks.
    fn forget(&mut self, start: usize, goes: impl Fn(usize, Name) -> bool) {
        for (at, (name, before)) in self.shadowed.split_off(start).into_iter().enumerate().rev() {
            if goes(at, self.meaning(name)) {
                match before {
                    Some(kind) => self.names.insert(name, kind),
                    None => self.names.remove(name),
                };
            }
        }
    }

    /// Skips from an opening bracket past its partner.
    fn skip_brackets(&mut self, open: &str, close: &str) -> Res<()> {
        self.expect(open)?;
        let mut depth = 1usize;
        while depth > 0 {
            if self.ahead(0).kind == Kind::End {
                return Err(self.expected(&format!("`{close}`")));
            }
            let text = self.bump().text;
            depth = depth + usize::from(text == open) - usize::from(text == close);
        }
        Ok(())
    }
}
