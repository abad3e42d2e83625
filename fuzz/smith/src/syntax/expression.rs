//! Finds the expressions in statements, and the operands of each.

use std::iter::once;

use super::{Kind, MAX_DEPTH, Source, Span, Statement};

/// Infix operators, loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(crate) struct Expression {
    pub span: Span,
    pub operands: Vec<Span>,
    /// The position of its infix operator, if it has one.
    pub operator: Option<usize>,
}

impl Source<'_> {
    /// Every expression, each before those inside it.
    pub fn expressions(&self) -> Vec<Expression> {
        let mut found = Vec::new();
        for statement in self.statements() {
            self.roots(statement).into_iter().for_each(|root| self.collect(root, 0, &mut found));
        }
        found
    }

    /// The position of the `=`, `+=` or the like in `span`.
    pub fn assignment(&self, span: Span) -> Option<usize> {
        let assigns = |text: &str| text.ends_with('=') && !matches!(text, "==" | "!=" | "<=" | ">=");
        self.outermost(span).find(|&at| assigns(self.text(at)))
    }

    fn roots(&self, statement: &Statement) -> Vec<Span> {
        let Statement { keyword, ref span, .. } = *statement;
        let clauses = match statement.kind {
            Kind::Simple if self.text(keyword) == "return" => return once(keyword + 1..span.end - 1).collect(),
            Kind::Simple => once(keyword..span.end - 1).collect(),
            Kind::If | Kind::Headed if self.text(keyword + 1) == "(" => self.split(self.inside(keyword + 1), ";"),
            Kind::Do => self
                .find(statement.children.last().map_or(keyword, |body| body.span.end)..span.end, "(")
                .map_or(Vec::new(), |open| vec![self.inside(open)]),
            _ => Vec::new(),
        };
        let mut roots = Vec::new();
        for clause in clauses {
            // Of what is declared, assigned or called, only the indices and arguments can be replaced.
            let assignment = self.assignment(clause.clone());
            let target = assignment.or((statement.kind == Kind::Simple).then_some(clause.end));
            roots.extend(target.into_iter().flat_map(|end| self.bracketed(clause.start..end)));
            roots.push(target.map_or(clause.start, |at| at + 1)..clause.end);
        }
        roots
    }

    /// The arguments, indices and list items that `span` holds outermost.
    fn bracketed(&self, span: Span) -> Vec<Span> {
        let opens = self.outermost(span).filter(|&at| self.after(at) > at + 2);
        let opens = opens.filter(|&at| self.text(at.wrapping_sub(1)) != "register");
        opens.flat_map(|open| self.split(self.inside(open), ",")).collect()
    }

    fn collect(&self, span: Span, depth: usize, found: &mut Vec<Expression>) {
        if span.is_empty() || depth > MAX_DEPTH {
            return;
        }
        let operator = self.loosest_operator(span.clone());
        let mut operands = match operator {
            Some(at) if self.text(at) == "?" => {
                let mut parts = self.split(at + 1..span.end, ":");
                parts.push(span.start..at);
                parts
            }
            Some(at) => vec![span.start..at, at + 1..span.end],
            None => self.tight_operands(span.clone()),
        };
        operands.retain(|operand| !operand.is_empty());
        found.push(Expression { span, operands: operands.clone(), operator });
        operands.into_iter().for_each(|operand| self.collect(operand, depth + 1, found));
    }

    fn loosest_operator(&self, span: Span) -> Option<usize> {
        let ends_operand = |at: usize| {
            let token = self.tokens[at];
            token.is_name() || token.is_number() || matches!(token.text, ")" | "]" | "++" | "--")
        };
        let infix: Vec<usize> =
            self.outermost(span.clone()).filter(|&at| at > span.start && ends_operand(at - 1)).collect();
        let last_of = |level: &&[&str]| infix.iter().rev().copied().find(|&at| level.contains(&self.text(at)));
        self.find(span, "?").or_else(|| PRECEDENCE.iter().find_map(last_of))
    }

    /// The operands of a prefix operator, cast, member access, index or call.
    fn tight_operands(&self, span: Span) -> Vec<Span> {
        let (first, second) = (self.text(span.start), self.after(span.start));
        let is_cast = first == "(" && second < span.end && !matches!(self.text(second), "." | "[");
        if is_cast || matches!(first, "-" | "+" | "!" | "~") {
            return once(second..span.end).collect();
        }
        let last = self.outermost(span.clone()).last().unwrap_or(span.start);
        match self.text(last) {
            "[" => vec![span.start..last, self.inside(last)],
            _ if last > span.start + 1 && self.text(last - 1) == "." => once(span.start..last - 1).collect(),
            _ => self.bracketed(last..span.end),
        }
    }
}
