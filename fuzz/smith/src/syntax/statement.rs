//! Groups tokens into a tree of statements and declarations.

use super::{MAX_DEPTH, Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// It ends in `;` and holds no statements.
    Simple,
    Directive,
    /// `case …:` or `default:`.
    Label,
    /// `{ … }`; its children are its statements.
    Block,
    /// Its children are its one or two arms.
    If,
    /// `for`, `while` or `switch`; its child is its body.
    Headed,
    /// Its child is its body.
    Do,
    /// A function, struct, namespace or the like; its child is its block.
    Definition,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub kind: Kind,
    pub span: Span,
    /// Its first token after any attributes.
    pub keyword: usize,
    pub children: Vec<Statement>,
}

impl Statement {
    /// The statements of a block, or else this one alone.
    pub fn contents(&self) -> &[Statement] {
        if self.kind == Kind::Block { &self.children } else { std::slice::from_ref(self) }
    }

    /// The tokens of [`Self::contents`].
    pub fn inner(&self) -> Span {
        if self.kind == Kind::Block { self.span.start + 1..self.span.end - 1 } else { self.span.clone() }
    }
}

impl Source<'_> {
    pub(super) fn statement_list(&self, span: Span, depth: usize) -> Vec<Statement> {
        let (mut list, mut at) = (Vec::new(), span.start);
        while at < span.end {
            let statement = self.statement(at..span.end, depth);
            at = statement.span.end;
            list.push(statement);
        }
        list
    }

    /// The statement at the start of `span`, which is not empty.
    fn statement(&self, span: Span, depth: usize) -> Statement {
        let keyword = self.outermost(span.clone()).find(|&at| self.text(at) != "[").unwrap_or(span.start);
        let nested = |at: usize| (at < span.end).then(|| self.statement(at..span.end, depth + 1));
        let through = |from: usize, text| self.find(from..span.end, text).map_or(span.end, |at| at + 1);
        let end_of = |children: &[Statement]| children.last().map_or(span.end, |last| last.span.end);
        let (kind, children, end) = match self.text(keyword) {
            _ if depth > MAX_DEPTH => (Kind::Simple, Vec::new(), through(keyword, ";")),
            _ if self.tokens[keyword].is_directive() => (Kind::Directive, Vec::new(), keyword + 1),
            "case" | "default" => (Kind::Label, Vec::new(), through(keyword, ":")),
            "{" if keyword == span.start && self.after(keyword) > keyword + 1 => {
                (Kind::Block, self.statement_list(self.inside(keyword), depth + 1), self.after(keyword))
            }
            "if" => {
                let mut arms = Vec::from_iter(nested(self.after(keyword + 1)));
                if self.text(end_of(&arms)) == "else" {
                    arms.extend(nested(end_of(&arms) + 1));
                }
                let end = end_of(&arms);
                (Kind::If, arms, end)
            }
            "for" | "while" | "switch" => {
                let body = Vec::from_iter(nested(self.after(keyword + 1)));
                let end = end_of(&body);
                (Kind::Headed, body, end)
            }
            "do" => {
                let body = Vec::from_iter(nested(keyword + 1));
                let end = through(end_of(&body), ";");
                (Kind::Do, body, end)
            }
            _ => match self.body_start(keyword..span.end).and_then(nested) {
                Some(body) => {
                    let is_type = self.outermost(keyword..body.span.start).any(|at| self.opens_type(at));
                    let closed = is_type || (body.span.end < span.end && self.text(body.span.end) == ";");
                    let end = if closed { through(body.span.end, ";") } else { body.span.end };
                    (Kind::Definition, vec![body], end)
                }
                None => (Kind::Simple, Vec::new(), through(keyword, ";")),
            },
        };
        Statement { kind, span: span.start..end.min(span.end), keyword, children }
    }

    fn opens_type(&self, at: usize) -> bool {
        // `class` also introduces a template's parameter.
        matches!(self.text(at), "struct" | "class") && !matches!(self.text(at.wrapping_sub(1)), "<" | ",")
    }

    /// The `{` of a definition that starts `span`, as opposed to that of an initialiser or enum.
    fn body_start(&self, span: Span) -> Option<usize> {
        let start = span.start;
        let stop = self.outermost(span).find(|&at| matches!(self.text(at), ";" | "{" | "enum"))?;
        (stop > start && self.text(stop) == "{" && self.text(stop - 1) != "=").then_some(stop)
    }
}
