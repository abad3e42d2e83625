//! Parses a module's top level, its types and its operands.

use std::rc::Rc;

use wavecheck_ir::Scalar;

use super::lexer::{Lexer, Token, unescape};
use super::{Function, Global, Module, Name, Operand, Ty, Val};
use crate::error::{Error, Position, Result};

/// How deep types, constants and metadata may nest.
const MAX_NESTING: u32 = 64;

pub(crate) fn parse(text: &str) -> Result<Module<'_>> {
    let mut lexer = Lexer::new(text);
    let (token, at) = lexer.token()?;
    let mut parser = Parser { lexer, token, at, previous_line: 0, depth: 0 };
    let header = text.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    let mut module = Module { header: &text[..header], ..Module::default() };
    while parser.token != Token::End {
        parser.item(&mut module)?;
    }
    Ok(module)
}

pub(super) struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token, and where it is.
    pub token: Token<'a>,
    pub at: Position,
    previous_line: u32,
    depth: u32,
}

impl<'a> Parser<'a> {
    pub fn next(&mut self) -> Result<Token<'a>> {
        let taken = self.token;
        self.previous_line = self.at.line;
        (self.token, self.at) = self.lexer.token()?;
        Ok(taken)
    }

    /// Whether the next token is on the line of the last.
    pub fn line_goes_on(&self) -> bool {
        self.at.line == self.previous_line && self.token != Token::End
    }

    pub fn eat(&mut self, token: Token<'_>) -> Result<bool> {
        let found = self.token == token;
        if found {
            self.next()?;
        }
        Ok(found)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.token {
            Token::Word(text) | Token::Label(text) | Token::String(text) => format!("`{text}`"),
            Token::Local(name) => format!("`%{name}`"),
            Token::Global(name) => format!("`@{name}`"),
            Token::Meta(name) => format!("`!{name}`"),
            Token::Group(name) => format!("`#{name}`"),
            Token::Punct(punct) => format!("`{punct}`"),
            Token::End => "the end of the file".into(),
        };
        self.at.error(format!("expected {what}, found {found}"))
    }

    pub fn punct(&mut self, punct: char) -> Result<()> {
        if self.eat(Token::Punct(punct))? { Ok(()) } else { Err(self.expected(&format!("`{punct}`"))) }
    }

    pub fn keyword(&mut self, word: &str) -> Result<()> {
        if self.eat(Token::Word(word))? { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(Token<'a>) -> Option<T>) -> Result<T> {
        let taken = read(self.token).ok_or_else(|| self.expected(what))?;
        self.next().map(|_| taken)
    }

    pub fn number(&mut self) -> Result<u32> {
        self.take("a number", |token| if let Token::Word(word) = token { word.parse().ok() } else { None })
    }

    pub fn string(&mut self) -> Result<&'a str> {
        self.take("a string", |token| if let Token::String(text) = token { Some(text) } else { None })
    }

    pub fn global_name(&mut self) -> Result<&'a str> {
        self.take("a function's name", |token| if let Token::Global(name) = token { Some(name) } else { None })
    }

    /// Items with commas between them, and the closing bracket.
    pub fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(Token::Punct(close))? {
            if !items.is_empty() {
                self.punct(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.depth;
        self.deepen()?;
        let parsed = parse(self);
        self.depth = outer;
        parsed
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        match self.depth {
            ..=MAX_NESTING => Ok(()),
            _ => Err(self.at.error(format!("types, constants and metadata may nest at most {MAX_NESTING} deep"))),
        }
    }

    fn skip_line(&mut self) -> Result<()> {
        while self.line_goes_on() {
            self.next()?;
        }
        Ok(())
    }

    fn item(&mut self, module: &mut Module<'a>) -> Result<()> {
        let (at, unexpected) = (self.at, self.expected("a type, global, function or metadata"));
        match self.next()? {
            Token::Word("target") if self.eat(Token::Word("datalayout"))? => {
                self.punct('=')?;
                module.data_layout = self.string()?;
            }
            Token::Word(word) if word.starts_with('$') || ["target", "source_filename"].contains(&word) => {
                self.skip_line()?;
            }
            Token::Word(word @ ("define" | "declare")) => module.functions.push(self.function(word == "define", at)?),
            Token::Word("attributes") => {
                let group = self.take("`#0` or the like", |t| if let Token::Group(n) = t { Some(n) } else { None })?;
                module.groups.insert(group, self.attribute_group()?);
            }
            Token::Local(name) => {
                self.punct('=')?;
                self.keyword("type")?;
                module.types.insert(name, self.ty()?);
            }
            Token::Global(name) => module.globals.push(self.global(name, at)?),
            Token::Meta(name) => {
                self.punct('=')?;
                module.metadata.insert(name.into(), (self.metadata()?, at));
            }
            _ => return Err(unexpected),
        }
        Ok(())
    }

    fn attribute_group(&mut self) -> Result<Vec<(&'a str, &'a str)>> {
        let text = |token| if let Token::Word(text) | Token::String(text) = token { Some(text) } else { None };
        self.punct('=')?;
        self.punct('{')?;
        let mut attributes = Vec::new();
        while !self.eat(Token::Punct('}'))? {
            let key = self.take("an attribute", text)?;
            attributes.push((key, if self.eat(Token::Punct('='))? { self.take("a value", text)? } else { "" }));
        }
        Ok(attributes)
    }

    fn global(&mut self, name: &'a str, at: Position) -> Result<Global<'a>> {
        self.punct('=')?;
        let mut address_space = 0;
        let is_constant = loop {
            match self.take("`global` or `constant`", |t| if let Token::Word(w) = t { Some(w) } else { None })? {
                "addrspace" => address_space = self.bracketed_number()?,
                word @ ("global" | "constant") => break word == "constant",
                _ => {}
            }
        };
        let ty = self.ty()?;
        let has_initial = self.line_goes_on() && self.token != Token::Punct(',');
        let initial = if has_initial { self.value(ty)? } else { Operand { ty, val: Val::Undef } };
        self.skip_line()?;
        Ok(Global { name, address_space, is_constant, initial, at })
    }

    fn bracketed_number(&mut self) -> Result<u32> {
        self.punct('(')?;
        let number = self.number()?;
        self.punct(')').map(|()| number)
    }

    fn function(&mut self, has_body: bool, at: Position) -> Result<Function<'a>> {
        self.words()?;
        let result = self.ty()?;
        let name = self.global_name()?;
        self.punct('(')?;
        let mut unnamed = 0;
        let params = self.list(')', |parser| {
            let ty = if parser.eat(Token::Word("..."))? { Ty::Opaque } else { parser.ty()? };
            parser.parameter_attributes()?;
            let name = match parser.token {
                Token::Local(name) => parser.next().map(|_| name.into())?,
                _ => Name::Number(unnamed),
            };
            unnamed += u32::from(matches!(name, Name::Number(_)));
            Ok((ty, name))
        })?;
        let mut group = None;
        while self.line_goes_on() && self.token != Token::Punct('{') {
            if let Token::Group(name) = self.next()? {
                group = Some(name);
            }
        }
        let blocks = if has_body { self.blocks(unnamed)? } else { Vec::new() };
        Ok(Function { name, result, params, group, blocks, at })
    }

    /// The words that come before a type, on this line.
    pub fn words(&mut self) -> Result<Vec<&'a str>> {
        let mut words = Vec::new();
        loop {
            self.parameter_attributes()?;
            match self.token {
                Token::Word(word) if self.line_goes_on() && simple_type(word).is_none() => words.push(word),
                _ => return Ok(words),
            }
            self.next()?;
        }
    }

    fn parameter_attributes(&mut self) -> Result<()> {
        while let Token::Word(word) = self.token {
            match word {
                "nonnull" | "noalias" | "nocapture" | "sret" | "byval" | "inreg" | "zeroext" | "signext"
                | "readonly" | "readnone" | "returned" | "nest" | "inalloca" => self.next().map(drop)?,
                "dereferenceable" | "dereferenceable_or_null" => self.next().and(self.bracketed_number()).map(drop)?,
                "align" => self.next().and(self.number()).map(drop)?,
                _ => break,
            }
        }
        Ok(())
    }

    pub fn starts_type(&self) -> bool {
        match self.token {
            Token::Word(word) => simple_type(word).is_some(),
            token => matches!(token, Token::Local(_) | Token::Punct('[' | '<' | '{')),
        }
    }

    pub fn ty(&mut self) -> Result<Ty<'a>> {
        self.nested(|parser| {
            let mut ty = parser.base_type()?;
            loop {
                let space = if parser.eat(Token::Word("addrspace"))? { parser.bracketed_number()? } else { 0 };
                if parser.eat(Token::Punct('*'))? {
                    ty = Ty::Pointer(ty.into(), space);
                } else if parser.eat(Token::Punct('('))? {
                    parser.list(')', |p| if p.eat(Token::Word("..."))? { Ok(Ty::Opaque) } else { p.ty() })?;
                    ty = Ty::Function(ty.into());
                } else {
                    return Ok(ty);
                }
                parser.deepen()?;
            }
        })
    }

    fn base_type(&mut self) -> Result<Ty<'a>> {
        if !self.starts_type() {
            return Err(self.expected("a type"));
        }
        Ok(match self.next()? {
            Token::Word(word) => simple_type(word).unwrap_or(Ty::Opaque),
            Token::Local(name) => Ty::Named(name),
            Token::Punct('{') => Ty::Struct(self.list('}', Self::ty)?.into()),
            Token::Punct('<') if self.token == Token::Punct('{') => {
                let packed = self.base_type()?;
                self.punct('>').map(|()| packed)?
            }
            open => {
                let count = self.number()?;
                self.keyword("x")?;
                let element = Rc::new(self.ty()?);
                match open {
                    Token::Punct('<') => self.punct('>').map(|()| Ty::Vector(count, element))?,
                    _ => self.punct(']').map(|()| Ty::Array(count, element))?,
                }
            }
        })
    }

    /// A type and a value of it.
    pub fn operand(&mut self) -> Result<Operand<'a>> {
        let ty = self.ty()?;
        if ty == Ty::Metadata {
            return self.metadata().map(|_| Operand { ty, val: Val::Undef });
        }
        self.parameter_attributes()?;
        self.value(ty)
    }

    pub fn value(&mut self, ty: Ty<'a>) -> Result<Operand<'a>> {
        self.nested(Self::val).map(|val| Operand { ty, val })
    }

    fn val(&mut self) -> Result<Val<'a>> {
        if !matches!(self.token, Token::Local(_) | Token::Global(_) | Token::Word(_) | Token::Punct('[' | '{' | '<')) {
            return Err(self.expected("a value"));
        }
        let at = self.at;
        Ok(match self.next()? {
            Token::Local(name) => Val::Local(name.into()),
            Token::Global(name) => Val::Global(name),
            Token::Word("true") => Val::Int(1),
            Token::Word("false") => Val::Int(0),
            Token::Word("undef") => Val::Undef,
            Token::Word("null" | "zeroinitializer") => Val::Zero,
            Token::Word("c") => {
                let byte = |byte: u8| Operand { ty: Ty::Int(8), val: Val::Int(byte.into()) };
                Val::Members(unescape(self.string()?).into_iter().map(byte).collect())
            }
            Token::Word(word) if word.starts_with(char::is_alphabetic) => {
                Val::Expression(self.expression(word)?.into())
            }
            Token::Word(word) => literal(word).ok_or_else(|| at.error(format!("`{word}` is not a number")))?,
            Token::Punct('<') if self.token == Token::Punct('{') => {
                let packed = self.val()?;
                self.punct('>').map(|()| packed)?
            }
            Token::Punct('<') => Val::Members(self.list('>', Self::operand)?),
            Token::Punct('[') => Val::Members(self.list(']', Self::operand)?),
            _ => Val::Members(self.list('}', Self::operand)?),
        })
    }
}

fn simple_type(word: &str) -> Option<Ty<'static>> {
    Some(match word {
        "void" => Ty::Void,
        "half" => Ty::Float(16),
        "float" => Ty::Float(32),
        "double" => Ty::Float(64),
        "metadata" => Ty::Metadata,
        "opaque" | "label" => Ty::Opaque,
        _ => Ty::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}

/// A hexadecimal float is written as the bits of a double, unless it is a half.
fn literal(word: &str) -> Option<Val<'static>> {
    Some(if let Some(digits) = word.strip_prefix("0xH") {
        Val::Float(Scalar::F16.float_value(u16::from_str_radix(digits, 16).ok()?.into()))
    } else if let Some(digits) = word.strip_prefix("0x") {
        Val::Float(f64::from_bits(u64::from_str_radix(digits, 16).ok()?))
    } else if word.contains('.') {
        Val::Float(word.parse().ok()?)
    } else {
        Val::Int(word.parse::<i128>().ok()? as u64)
    })
}
