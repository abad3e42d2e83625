//! Expressions. A chain such as `a + b + c` counts as one level of nesting; later stages walk it with a loop.

use super::{List, Parser};
use crate::ast::*;
use crate::error::{Pos, Res};
use crate::lex::{Flags, Kind};

type Node<'a> = &'a Expr<'a>;

impl<'a> Parser<'a, '_> {
    pub(super) fn node(&self, pos: Pos, kind: ExprKind<'a>) -> Node<'a> {
        self.alloc(Expr { pos, kind })
    }

    pub(super) fn expression(&mut self) -> Res<Node<'a>> {
        let first = self.assignment()?;
        if self.peek() != "," {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",") {
            items.push(self.assignment()?);
        }
        Ok(self.node(first.pos, ExprKind::Comma(self.slice(&items))))
    }

    /// An expression and the bracket that closes it.
    pub(super) fn enclosed(&mut self, close: &str) -> Res<Node<'a>> {
        let outer = std::mem::replace(&mut self.in_template_args, false);
        let expr = self.nested(Self::expression)?;
        self.in_template_args = outer;
        self.expect(close).map(|()| expr)
    }

    pub(super) fn parenthesised(&mut self) -> Res<Node<'a>> {
        self.expect("(")?;
        self.enclosed(")")
    }

    pub(super) fn assignment(&mut self) -> Res<Node<'a>> {
        let target = self.conditional()?;
        let op = match self.peek().strip_suffix('=') {
            Some("") => None,
            Some(op) if BinaryOp::from_text(op).is_some_and(|op| !op.is_comparison()) => BinaryOp::from_text(op),
            _ => return Ok(target),
        };
        let (pos, value) = (self.bump().pos, self.nested(Self::assignment)?);
        Ok(self.node(pos, ExprKind::Assign(op, target, value)))
    }

    pub(super) fn conditional(&mut self) -> Res<Node<'a>> {
        let condition = self.binary(0)?;
        if self.peek() != "?" {
            return Ok(condition);
        }
        let (pos, then, otherwise) = (self.bump().pos, self.enclosed(":")?, self.nested(Self::assignment)?);
        Ok(self.node(pos, ExprKind::Conditional(condition, then, otherwise)))
    }

    fn binary_op(&self) -> Option<BinaryOp> {
        match self.peek() {
            ">" if self.in_template_args => None,
            ">" if self.ahead(0).flags.contains(Flags::HALF_SHIFT) => Some(BinaryOp::Shr),
            text => BinaryOp::from_text(text),
        }
    }

    fn binary(&mut self, above: u8) -> Res<Node<'a>> {
        let mut left = self.unary()?;
        while let Some(op) = self.binary_op().filter(|op| op.precedence() > above) {
            let pos = self.pos();
            self.at += if op == BinaryOp::Shr { 2 } else { 1 };
            let right = self.nested(|this| this.binary(op.precedence()))?;
            left = self.node(pos, ExprKind::Binary(op, left, right));
        }
        Ok(left)
    }

    fn step(text: &str, postfix: bool) -> Step {
        Step { op: if text == "++" { BinaryOp::Add } else { BinaryOp::Sub }, postfix }
    }

    fn unary(&mut self) -> Res<Node<'a>> {
        let (pos, text) = (self.pos(), self.peek());
        let op = match text {
            "+" => Some(UnaryOp::Plus),
            "-" => Some(UnaryOp::Minus),
            "!" => Some(UnaryOp::Not),
            "~" => Some(UnaryOp::Complement),
            "++" | "--" => None,
            "sizeof" => return self.size_of(),
            "(" => return self.cast_or_postfix(),
            _ => return self.postfix(),
        };
        self.bump();
        let operand = self.nested(Self::unary)?;
        Ok(self
            .node(pos, op.map_or(ExprKind::Step(Self::step(text, false), operand), |op| ExprKind::Unary(op, operand))))
    }

    fn size_of(&mut self) -> Res<Node<'a>> {
        let pos = self.bump().pos;
        let operand = if self.eat("(") {
            let outer = std::mem::replace(&mut self.in_template_args, false);
            let operand = self.nested(|this| this.type_or_value(&[")"]))?;
            self.in_template_args = outer;
            self.expect(")").map(|()| operand)?
        } else {
            TemplateArg::Value(self.nested(Self::unary)?)
        };
        Ok(self.node(pos, ExprKind::SizeOf(operand)))
    }

    fn cast_or_postfix(&mut self) -> Res<Node<'a>> {
        let pos = self.pos();
        let may_be_type = self.ahead(1).text == "::"
            || self.ahead(1).kind == Kind::Word
                && (self.ahead(2).kind == Kind::Word || matches!(self.ahead(2).text, ")" | "<" | "::" | "[" | "{"));
        let cast = |this: &mut Self| {
            this.bump();
            let spec = this.type_spec()?;
            let known = this.is_known_type(&TypeName { spec, dims: &[] });
            let name = TypeName { spec, dims: if known { this.dims()? } else { &[] } };
            let closed = this.eat(")");
            let operand_follows = this.ahead(0).kind != Kind::Punct && this.ahead(0).kind != Kind::End;
            let may_follow = matches!(this.peek(), "(" | "+" | "-" | "++" | "--" | "!" | "~" | "::" | "{");
            Ok((closed && (operand_follows || known && may_follow)).then_some(name))
        };
        match if may_be_type { self.attempt(cast)? } else { None } {
            Some(name) => {
                let operand = self.nested(Self::unary)?;
                Ok(self.node(pos, ExprKind::Cast(self.alloc(name), operand)))
            }
            None => self.postfix(),
        }
    }

    fn arguments(&mut self, close: &str) -> Res<&'a [Node<'a>]> {
        self.nested(|this| this.separated(close, Self::assignment))
    }

    fn postfix(&mut self) -> Res<Node<'a>> {
        let (mut expr, outer) = (self.primary()?, self.depth);
        while matches!(self.peek(), "(" | "[" | "." | "++" | "--") {
            self.deepen()?;
            let token = self.bump();
            expr = match token.text {
                "(" => {
                    let arguments = self.separated(")", Self::assignment)?;
                    self.node(expr.pos, ExprKind::Call(expr, arguments))
                }
                "[" => {
                    let index = self.enclosed("]")?;
                    self.node(token.pos, ExprKind::Index(expr, index))
                }
                "." => {
                    let member = self.path()?;
                    self.node(member.pos, ExprKind::Member(expr, self.alloc(member)))
                }
                step => self.node(token.pos, ExprKind::Step(Self::step(step, true), expr)),
            };
        }
        self.depth = outer;
        Ok(expr)
    }

    fn primary(&mut self) -> Res<Node<'a>> {
        let token = *self.ahead(0);
        let kind = match (token.kind, token.text) {
            (Kind::Number | Kind::Char, _) => ExprKind::Number(self.bump().number()?),
            (Kind::String, _) => {
                let mut parts = List::new();
                while self.ahead(0).kind == Kind::String {
                    let text = self.bump().text;
                    parts.push(&text[1..text.len() - 1]);
                }
                ExprKind::String(self.arena.alloc_str(&parts.concat()))
            }
            (_, "(") => return self.parenthesised(),
            (_, "{") => {
                self.bump();
                ExprKind::List(self.arguments("}")?)
            }
            (_, "true" | "false") => ExprKind::Bool(self.bump().text == "true"),
            (_, "this") => self.expect("this").map(|()| ExprKind::This)?,
            (_, "static_cast") if self.ahead(1).text == "<" => {
                self.at += 2;
                let name = self.nested(Self::type_name)?;
                self.expect(">")?;
                ExprKind::Cast(self.alloc(name), self.parenthesised()?)
            }
            (_, "unsigned" | "typename") => {
                let spec = self.nested(Self::type_spec)?;
                self.expect("(")?;
                ExprKind::Construct(self.alloc(TypeName { spec, dims: &[] }), self.arguments(")")?)
            }
            (_, "::" | "operator") => ExprKind::Path(self.path()?),
            _ if self.is_name(0) => ExprKind::Path(self.path()?),
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.node(token.pos, kind))
    }
}
