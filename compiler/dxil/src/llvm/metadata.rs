//! Metadata: its syntax, and a cursor for reading it.

use super::lexer::{Token, unescape};
use super::parser::Parser;
use super::{Module, Name, Operand, Val};
use crate::error::{Position, Result};

#[derive(Debug)]
pub(crate) enum Metadata<'a> {
    Null,
    Reference(u32),
    Text(&'a str),
    Value(Operand<'a>),
    Tuple(Vec<Metadata<'a>>),
    /// A debug node, by its named fields.
    Record(Vec<(&'a str, Metadata<'a>)>),
}

impl<'a> Parser<'a> {
    pub(super) fn metadata(&mut self) -> Result<Metadata<'a>> {
        self.eat(Token::Word("distinct"))?;
        self.nested(|parser| match parser.token {
            Token::Word("null") => parser.next().map(|_| Metadata::Null),
            Token::Meta(name) => {
                parser.next()?;
                name.parse().map(Metadata::Reference).or_else(|_| parser.record())
            }
            Token::Punct('!') => {
                parser.next()?;
                match parser.eat(Token::Punct('{'))? {
                    true => parser.list('}', Self::metadata).map(Metadata::Tuple),
                    false => parser.string().map(Metadata::Text),
                }
            }
            _ => parser.operand().map(Metadata::Value),
        })
    }

    /// Keeps the first token of each field, which is all there is to a line, a file name or a reference.
    fn record(&mut self) -> Result<Metadata<'a>> {
        self.punct('(')?;
        let (mut fields, mut depth) = (Vec::new(), 1u32);
        while depth > 0 {
            match (self.next()?, self.token) {
                (Token::End, _) => return Err(self.expected("`)`")),
                (Token::Punct('('), _) => depth += 1,
                (Token::Punct(')'), _) => depth -= 1,
                (Token::Label(key), Token::Word(text) | Token::String(text)) => {
                    fields.push((key, Metadata::Text(text)));
                }
                (Token::Label(key), Token::Meta(number)) => {
                    fields.push((key, number.parse().map_or(Metadata::Null, Metadata::Reference)));
                }
                _ => {}
            }
        }
        Ok(Metadata::Record(fields))
    }
}

/// A piece of metadata, with references followed. Whatever is missing reads as null.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    module: &'a Module<'a>,
    data: &'a Metadata<'a>,
    /// Where it, or the node that holds it, is defined.
    pub at: Position,
}

impl<'a> Module<'a> {
    pub fn node(&'a self, name: Name<'a>) -> Node<'a> {
        Node { module: self, data: &Metadata::Null, at: Position::START }.lookup(name)
    }

    /// The node that a name such as `dx.shaderModel` lists first.
    pub fn named_node(&'a self, name: &'a str) -> Node<'a> {
        self.node(Name::Text(name)).get(0)
    }
}

impl<'a> Node<'a> {
    fn lookup(self, name: Name<'a>) -> Self {
        let (data, at) = self.module.metadata.get(&name).map_or((&Metadata::Null, self.at), |(data, at)| (data, *at));
        Self { data, at, ..self }
    }

    fn child(self, data: Option<&'a Metadata<'a>>) -> Self {
        match data {
            Some(&Metadata::Reference(number)) => self.lookup(Name::Number(number)),
            _ => Self { data: data.unwrap_or(&Metadata::Null), ..self },
        }
    }

    fn tuple(self) -> &'a [Metadata<'a>] {
        if let Metadata::Tuple(items) = self.data { items } else { &[] }
    }

    pub fn is_null(self) -> bool {
        matches!(self.data, Metadata::Null)
    }

    pub fn get(self, index: usize) -> Self {
        self.child(self.tuple().get(index))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.tuple().iter().map(move |item| self.child(Some(item)))
    }

    /// What follows `tag` in a list of tags and values.
    pub fn tagged(self, tag: u32) -> Self {
        let pair = self.tuple().chunks_exact(2).find(|pair| self.child(pair.first()).int() == Some(tag));
        self.child(pair.and_then(<[_]>::last))
    }

    pub fn field(self, name: &str) -> Self {
        let fields: &[_] = if let Metadata::Record(fields) = self.data { fields } else { &[] };
        self.child(fields.iter().find(|(key, _)| *key == name).map(|(_, value)| value))
    }

    pub fn operand(self) -> Option<&'a Operand<'a>> {
        if let Metadata::Value(operand) = self.data { Some(operand) } else { None }
    }

    /// The function or global that it names, through any cast.
    pub fn symbol(self) -> Option<&'a str> {
        let mut operand = self.operand()?;
        while let Val::Expression(cast) = &operand.val {
            operand = cast.operands.first()?;
        }
        if let Val::Global(name) = operand.val { Some(name) } else { None }
    }

    pub fn text(self) -> Option<String> {
        let Metadata::Text(text) = self.data else { return None };
        Some(String::from_utf8_lossy(&unescape(text)).into_owned())
    }

    pub fn int(self) -> Option<u32> {
        if let Metadata::Text(digits) = self.data { digits.parse().ok() } else { self.operand()?.int() }
    }

    /// The integer at `index`, which must be there.
    pub fn require(self, index: usize, what: &str) -> Result<u32> {
        self.get(index).int().ok_or_else(|| self.at.error(format!("item {index} of this node must be {what}")))
    }
}
