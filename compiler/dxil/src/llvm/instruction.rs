//! Parses function bodies and constant expressions.

use super::lexer::Token;
use super::parser::Parser;
use super::{Block, Instruction, Name, Operand, Operation, Phi, Terminator, Ty, Val};
use crate::error::{Position, Result};

/// The opcodes whose second operand is written without a type.
const BINARY: &[&str] = &[
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor", "fadd", "fsub",
    "fmul", "fdiv", "frem", "icmp", "fcmp",
];

impl<'a> Parser<'a> {
    /// A function's body. `unnamed` is the number of the first value or block that has no name.
    pub(super) fn blocks(&mut self, mut unnamed: u32) -> Result<Vec<Block<'a>>> {
        self.punct('{')?;
        let mut blocks = vec![self.block(&mut unnamed)?];
        while !self.eat(Token::Punct('}'))? {
            blocks.push(self.block(&mut unnamed)?);
        }
        Ok(blocks)
    }

    fn block(&mut self, unnamed: &mut u32) -> Result<Block<'a>> {
        // The number of an unnamed block is printed only in a comment, so it has to be counted.
        let name = match self.token {
            Token::Label(label) => self.next().map(|_| label.into())?,
            _ => Name::Number(*unnamed),
        };
        let mut count = |name| {
            if let Name::Number(number) = name {
                *unnamed = number.saturating_add(1);
            }
        };
        count(name);
        let (mut phis, mut body) = (Vec::new(), Vec::new());
        loop {
            let (at, mut result) = (self.at, None);
            if let Token::Local(name) = self.token {
                self.next()?;
                self.punct('=')?;
                count(*result.insert(name.into()));
            }
            let opcode = self.take("an instruction", |t| if let Token::Word(word) = t { Some(word) } else { None })?;
            if let Some(end) = self.terminator(opcode)? {
                return Ok(Block { name, phis, body, end: self.finish(end, result, at)? });
            } else if opcode == "phi" {
                let phi = self.phi()?;
                phis.push(self.finish(phi, result, at)?);
            } else {
                let operation = self.operation(opcode)?;
                body.push(self.finish(operation, result, at)?);
            }
        }
    }

    /// Reads the rest of an instruction's line, of which only the metadata matters.
    fn finish<T>(&mut self, what: T, result: Option<Name<'a>>, at: Position) -> Result<Instruction<'a, T>> {
        let mut attached = Vec::new();
        while self.line_goes_on() {
            match self.token {
                Token::Meta(kind) => {
                    self.next()?;
                    let number = |token| if let Token::Meta(number) = token { number.parse().ok() } else { None };
                    attached.push((kind, self.take("the number of a metadata node", number)?));
                }
                Token::Word(_) | Token::Group(_) | Token::Punct(',') => _ = self.next()?,
                _ => return Err(self.expected("the end of the instruction")),
            }
        }
        Ok(Instruction { result, what, attached, at })
    }

    fn local(&mut self) -> Result<Name<'a>> {
        self.take("a block's name", |token| if let Token::Local(name) = token { Some(name.into()) } else { None })
    }

    /// `, label %name`.
    fn target(&mut self) -> Result<Name<'a>> {
        self.punct(',')?;
        self.keyword("label")?;
        self.local()
    }

    fn terminator(&mut self, opcode: &str) -> Result<Option<Terminator<'a>>> {
        Ok(Some(match opcode {
            "unreachable" => Terminator::Unreachable,
            "ret" if self.eat(Token::Word("void"))? => Terminator::Return(None),
            "ret" => Terminator::Return(Some(self.operand()?)),
            "br" if self.eat(Token::Word("label"))? => Terminator::Jump(self.local()?),
            "br" => Terminator::Branch(self.operand()?, [self.target()?, self.target()?]),
            "switch" => {
                let (selector, default, mut cases) = (self.operand()?, self.target()?, Vec::new());
                self.punct('[')?;
                while !self.eat(Token::Punct(']'))? {
                    let at = self.at;
                    let Val::Int(bits) = self.operand()?.val else {
                        return Err(at.error("a case must be a constant integer"));
                    };
                    cases.push((bits, self.target()?));
                }
                Terminator::Switch { selector, default, cases }
            }
            _ => return Ok(None),
        }))
    }

    fn phi(&mut self) -> Result<Phi<'a>> {
        let mut phi = Phi { ty: self.ty()?, incoming: Default::default() };
        while self.eat(Token::Punct('['))? {
            let value = self.value(phi.ty.clone())?;
            self.punct(',')?;
            phi.incoming.insert(self.local()?, value);
            self.punct(']')?;
            self.eat(Token::Punct(','))?;
        }
        Ok(phi)
    }

    fn operation(&mut self, opcode: &'a str) -> Result<Operation<'a>> {
        let words = self.words()?;
        let mut operation = Operation { opcode, words, ty: Ty::Void, callee: "", operands: Vec::new() };
        match opcode {
            "call" | "tail" | "musttail" => {
                operation.opcode = "call";
                operation.ty = match self.ty()? {
                    Ty::Function(result) => (*result).clone(),
                    result => result,
                };
                operation.callee = self.global_name()?;
                self.punct('(')?;
                operation.operands = self.list(')', Self::operand)?;
            }
            "fence" => {}
            _ if BINARY.contains(&opcode) => {
                let first = self.operand()?;
                self.punct(',')?;
                let second = self.value(first.ty.clone())?;
                operation.operands = vec![first, second];
            }
            _ => self.typed_operands(&mut operation)?,
        }
        Ok(operation)
    }

    /// Operands that each have a type, after or before a type that stands alone.
    fn typed_operands(&mut self, operation: &mut Operation<'a>) -> Result<()> {
        if matches!(operation.opcode, "alloca" | "load" | "getelementptr") {
            operation.ty = self.ty()?;
        } else {
            operation.operands.push(self.operand()?);
        }
        while self.eat(Token::Punct(','))? {
            operation.operands.push(match self.token {
                Token::Word(word) if word.starts_with(|c: char| c.is_ascii_digit()) => self.value(Ty::Int(32))?,
                _ if self.starts_type() => self.operand()?,
                _ => break,
            });
        }
        if self.eat(Token::Word("to"))? {
            operation.ty = self.ty()?;
        }
        Ok(())
    }

    pub(super) fn expression(&mut self, opcode: &'a str) -> Result<Operation<'a>> {
        let (words, operands): (_, Vec<Operand<'a>>) = (self.words()?, Vec::new());
        let mut operation = Operation { opcode, words, ty: Ty::Void, callee: "", operands };
        self.punct('(')?;
        self.typed_operands(&mut operation)?;
        self.punct(')').map(|()| operation)
    }
}
