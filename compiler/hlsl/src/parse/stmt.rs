//! Statements.

use super::Parser;
use crate::ast::*;
use crate::error::{Res, bail};

fn has_label(statement: &Stmt) -> bool {
    match statement.kind {
        StmtKind::Block(inner) => inner.iter().any(has_label),
        kind => matches!(kind, StmtKind::Label(_)),
    }
}

/// Copies the statements of a switch, dropping the braces of blocks that have labels inside.
fn open_labelled_blocks<'a>(statements: &[Stmt<'a>], body: &mut Vec<Stmt<'a>>) {
    for statement in statements {
        match statement.kind {
            StmtKind::Block(inner) if has_label(statement) => open_labelled_blocks(inner, body),
            _ => body.push(*statement),
        }
    }
}

impl<'a> Parser<'a, '_> {
    /// The statements of a block in braces.
    pub(super) fn statements(&mut self) -> Res<&'a [Stmt<'a>]> {
        self.expect("{")?;
        self.scoped(|this| this.until("}", Self::statement))
    }

    fn statement(&mut self) -> Res<Stmt<'a>> {
        self.nested(|this| {
            let attributes = this.attributes()?;
            Ok(Stmt { pos: this.pos(), attributes, kind: this.statement_kind(attributes)? })
        })
    }

    /// The body of an `if` or a loop. Braces there add no level of nesting.
    fn body(&mut self) -> Res<&'a Stmt<'a>> {
        let stmt = match self.peek() {
            "{" => Stmt { pos: self.pos(), attributes: &[], kind: StmtKind::Block(self.statements()?) },
            _ => self.scoped(Self::statement)?,
        };
        Ok(self.alloc(stmt))
    }

    fn statement_kind(&mut self, attributes: Attributes<'a>) -> Res<StmtKind<'a>> {
        let keyword = self.bump();
        let kind = match keyword.text {
            "if" => return self.scoped(Self::if_statement),
            "for" => return self.for_statement(),
            "while" => {
                let condition = Some(self.parenthesised_condition()?);
                return Ok(StmtKind::For { init: None, condition, step: None, body: self.body()? });
            }
            "switch" => return self.scoped(Self::switch_statement),
            "case" | "default" => {
                let value = if keyword.text == "case" { Some(self.conditional()?) } else { None };
                return self.expect(":").map(|()| StmtKind::Label(value));
            }
            "do" => {
                let body = self.body()?;
                self.expect("while")?;
                StmtKind::DoWhile(body, self.parenthesised()?)
            }
            "break" => StmtKind::Break,
            "continue" => StmtKind::Continue,
            "discard" => StmtKind::Discard,
            "return" => StmtKind::Return(self.optional_expression(";")?),
            "goto" => bail!(keyword.pos, "HLSL has no `goto`"),
            "" => return Err(self.expected("a statement")),
            _ => {
                self.at -= 1;
                return self.simple_statement(attributes);
            }
        };
        self.expect(";").map(|()| kind)
    }

    fn simple_statement(&mut self, attributes: Attributes<'a>) -> Res<StmtKind<'a>> {
        if self.peek() == "{" {
            return self.statements().map(StmtKind::Block);
        }
        if self.at_declaration()? {
            return self.declaration_after(attributes).map(StmtKind::Decl);
        }
        let expr = self.expression()?;
        self.expect(";").map(|()| StmtKind::Expr(expr))
    }

    /// A declaration starts with a keyword, or with a type and then a name.
    fn at_declaration(&mut self) -> Res<bool> {
        if matches!(self.peek(), ";" | "using" | "static_assert" | "_Static_assert") {
            return Ok(true);
        }
        if self.at_type_keyword() || self.is_name(0) && self.is_name(1) {
            return Ok(true);
        }
        let may_go_on = matches!(self.ahead(1).text, "<" | "::" | "const") && self.is_name(0);
        let mut found = false;
        if may_go_on || self.peek() == "::" {
            self.attempt(|this| {
                this.type_spec()?;
                found = this.is_name(0);
                Ok(None::<()>)
            })?;
        }
        Ok(found)
    }

    fn optional_expression(&mut self, end: &str) -> Res<Option<&'a Expr<'a>>> {
        if self.peek() == end { Ok(None) } else { self.expression().map(Some) }
    }

    fn condition(&mut self) -> Res<Condition<'a>> {
        if self.peek() == ";" || !self.at_declaration()? {
            return Ok(Condition { declared: None, test: self.expression()? });
        }
        let spec = self.type_spec()?;
        let declared = self.variables(&[], spec)?;
        let &[Declarator { pos, name, init: Some(_), .. }] = declared.declarators else {
            bail!(spec.pos, "a condition may declare one variable, with an initialiser");
        };
        let path = Path { pos, rooted: false, qualifiers: &[], last: Segment { name, args: None } };
        Ok(Condition { declared: Some(declared), test: self.node(pos, ExprKind::Path(path)) })
    }

    fn parenthesised_condition(&mut self) -> Res<Condition<'a>> {
        self.expect("(")?;
        let condition = self.condition()?;
        self.expect(")").map(|()| condition)
    }

    fn if_statement(&mut self) -> Res<StmtKind<'a>> {
        let (condition, then) = (self.parenthesised_condition()?, self.body()?);
        Ok(StmtKind::If(condition, then, if self.eat("else") { Some(self.body()?) } else { None }))
    }

    fn switch_statement(&mut self) -> Res<StmtKind<'a>> {
        let selector = self.parenthesised_condition()?;
        if self.peek() == "{" {
            let mut body = Vec::new();
            open_labelled_blocks(self.statements()?, &mut body);
            return Ok(StmtKind::Switch(selector, self.slice(&body)));
        }
        let mut body = vec![self.statement()?];
        while matches!(body.last(), Some(Stmt { kind: StmtKind::Label(_), .. })) {
            body.push(self.statement()?);
        }
        Ok(StmtKind::Switch(selector, self.slice(&body)))
    }

    fn for_statement(&mut self) -> Res<StmtKind<'a>> {
        self.expect("(")?;
        let init = Stmt { pos: self.pos(), attributes: &[], kind: self.simple_statement(&[])? };
        let condition = if self.peek() == ";" { None } else { Some(self.condition()?) };
        self.expect(";")?;
        let step = self.optional_expression(")")?;
        self.expect(")")?;
        Ok(StmtKind::For { init: Some(self.alloc(init)), condition, step, body: self.body()? })
    }
}
