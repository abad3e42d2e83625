//! The arithmetic of `#if` and `#elif`.

use super::Preprocessor;
use crate::ast::BinaryOp;
use crate::error::{Pos, Res, bail};
use crate::lex::{Kind, Number, Token};
use crate::limits;
use crate::types::Scalar;
use crate::value::Value;

impl<'a> Preprocessor<'a, '_> {
    pub(super) fn condition(&mut self, line: &[Token<'a>], pos: Pos) -> Res<bool> {
        self.push_input(line, pos);
        let mut tokens = Vec::new();
        while tokens.last().is_none_or(|token: &Token| token.kind != Kind::End) {
            let token = self.next_expanded()?;
            let answer = match token.text {
                "defined" => self.defined_operator(token.pos)?,
                "__has_include" => {
                    let operand = self.parenthesised(token.pos)?;
                    self.find_include(&operand, token.pos)?.is_ok()
                }
                "__has_attribute" | "__has_builtin" => self.parenthesised(token.pos).map(|_| false)?,
                _ => {
                    tokens.push(token);
                    continue;
                }
            };
            tokens.push(Token { text: if answer { "1" } else { "0" }, kind: Kind::Number, ..token });
        }
        let mut reader = Reader { tokens: &tokens, depth: 0 };
        let value = reader.conditional(true)?;
        if reader.tokens[0].kind != Kind::End {
            bail!(reader.tokens[0].pos, "unexpected `{}` in a preprocessor condition", reader.tokens[0].text);
        }
        Ok(value.is_true())
    }

    fn defined_operator(&mut self, pos: Pos) -> Res<bool> {
        let first = self.next_raw()?;
        let name = if first.text == "(" { self.next_raw()? } else { first };
        if name.kind != Kind::Word || first.text == "(" && self.next_raw()?.text != ")" {
            bail!(pos, "`defined` needs one macro name");
        }
        Ok(self.is_defined(name.text) || matches!(name.text, "__has_include" | "__has_feature" | "__has_extension"))
    }

    /// Reads the operand of `__has_feature`, which may stand outside a condition too, and gives the answer.
    pub(super) fn feature_test(&mut self, token: Token<'a>) -> Res<Token<'a>> {
        let operand = self.parenthesised(token.pos)?;
        let has = self.options.spirv && matches!(operand[..], [Token { text: "hlsl_vk_buffer_pointer", .. }]);
        Ok(Token { text: if has { "1" } else { "0" }, kind: Kind::Number, ..token })
    }

    fn parenthesised(&mut self, pos: Pos) -> Res<Vec<Token<'a>>> {
        let mut operand = Vec::new();
        loop {
            let token = self.next_raw()?;
            if token.kind == Kind::End || operand.is_empty() && token.text != "(" {
                bail!(pos, "expected an operand in parentheses");
            }
            if token.text == ")" {
                return Ok(operand.split_off(1));
            }
            operand.push(token);
        }
    }
}

/// Evaluates as it parses. `live` is false in an operand that `&&`, `||` or `?:` passes over, where dividing
/// by zero is harmless.
struct Reader<'t, 'a> {
    tokens: &'t [Token<'a>],
    depth: usize,
}

fn truth(value: bool) -> Value {
    Value::int(Scalar::I64, value.into())
}

impl Reader<'_, '_> {
    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens[0].text == text;
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    fn expect(&mut self, text: &str) -> Res<()> {
        if !self.eat(text) {
            bail!(self.tokens[0].pos, "expected `{text}` in a preprocessor condition");
        }
        Ok(())
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Res<Value>) -> Res<Value> {
        self.depth += 1;
        self.tokens[0].pos.within(self.depth, limits::NESTING, "the nesting of a preprocessor condition")?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self, live: bool) -> Res<Value> {
        let condition = self.binary(0, live)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(|this| this.conditional(live && condition.is_true()))?;
        self.expect(":")?;
        let otherwise = self.nested(|this| this.conditional(live && !condition.is_true()))?;
        Ok(if condition.is_true() { then } else { otherwise })
    }

    fn binary(&mut self, above: u8, live: bool) -> Res<Value> {
        let mut left = self.unary(live)?;
        while let Some(op) = BinaryOp::from_text(self.tokens[0].text).filter(|op| op.precedence() > above) {
            let pos = self.tokens[0].pos;
            self.tokens = &self.tokens[1..];
            let decided = op == BinaryOp::LogicalAnd && !left.is_true() || op == BinaryOp::LogicalOr && left.is_true();
            let right = self.binary(op.precedence(), live && !decided)?;
            let common = if op.is_shift() { left.scalar } else { left.scalar.combine(right.scalar) };
            left = match left.convert(common).binary(op, right.convert(common)) {
                Some(value) if value.scalar == Scalar::Bool => truth(value.is_true()),
                Some(value) => value,
                None if live => bail!(pos, "division by zero in a preprocessor condition"),
                None => left,
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Res<Value> {
        let token = self.tokens[0];
        if token.kind == Kind::End {
            bail!(token.pos, "this preprocessor condition is incomplete");
        }
        self.tokens = &self.tokens[1..];
        match (token.kind, token.text) {
            (Kind::Word, word) => Ok(truth(word == "true")),
            (Kind::Number | Kind::Char, _) => match token.number()? {
                Number::Int { value, unsigned, .. } => Ok(Value::int(
                    if unsigned || value > i64::MAX as u64 { Scalar::U64 } else { Scalar::I64 },
                    value as i64,
                )),
                Number::Float { .. } => bail!(token.pos, "a preprocessor condition takes only integers"),
            },
            (_, "(") => {
                let value = self.nested(|this| this.conditional(live))?;
                self.expect(")").map(|()| value)
            }
            (_, op @ ("+" | "-" | "~" | "!")) => {
                let value = self.nested(|this| this.unary(live))?;
                Ok(match op {
                    "-" => value.negate(),
                    "~" => value.complement(),
                    "!" => truth(!value.is_true()),
                    _ => value,
                })
            }
            (_, text) => bail!(token.pos, "unexpected `{text}` in a preprocessor condition"),
        }
    }
}
