//! Parses types, layouts and constants.

use super::lex::{Cursor, Parsed};
use crate::{Constant, HandleType, Layout, LayoutData, MAX_LEAVES, Scalar, Space, Type, Types};

/// The deepest that a type may nest.
const MAX_TYPE_DEPTH: usize = 256;

fn number_type(word: &str) -> Option<(Scalar, u16)> {
    let (scalar, width) = word.split_once('x').unwrap_or((word, "1"));
    Some((scalar.parse().ok()?, width.parse().ok().filter(|width| (1..=Type::MAX_WIDTH).contains(width))?))
}

fn scalar_bits(scalar: Scalar, word: &str) -> Option<u64> {
    let bits = match (scalar, word.strip_prefix("0x")) {
        (_, Some(hex)) => u64::from_str_radix(hex, 16).ok()?,
        (Scalar::Bool, _) => word.parse::<bool>().ok()?.into(),
        (Scalar::F32, _) => word.parse::<f32>().ok()?.to_bits().into(),
        (Scalar::F16 | Scalar::F64, _) => scalar.float_bits(word.parse().ok()?),
        _ if word.starts_with('-') => {
            let value: i64 = word.parse().ok()?;
            Some(value as u64 & scalar.mask()).filter(|&bits| scalar.signed(bits) == value)?
        }
        _ => word.parse().ok()?,
    };
    (bits <= scalar.mask()).then_some(bits)
}

impl Cursor<'_> {
    pub fn ty(&mut self, types: &mut Types) -> Parsed<Type> {
        self.nested_type(types, 0)
    }

    fn deeper(&self, depth: usize) -> Parsed<usize> {
        if depth < MAX_TYPE_DEPTH {
            Ok(depth + 1)
        } else {
            self.error(format!("types nest deeper than the limit of {MAX_TYPE_DEPTH}"))
        }
    }

    fn nested_type(&mut self, types: &mut Types, depth: usize) -> Parsed<Type> {
        let inner = self.deeper(depth)?;
        if self.peek() == Some('[') {
            let (len, element) = self.array(|cursor| cursor.nested_type(types, inner))?;
            Ok(types.array(element, len))
        } else if self.peek() == Some('{') {
            let members = self.list('{', '}', |cursor| cursor.nested_type(types, inner))?;
            Ok(types.structure(&members))
        } else if self.eat_word("handle") {
            self.handle(types, inner)
        } else if depth == 0 && self.eat_word("ptr") {
            self.pointer(types, inner)
        } else {
            self.word_as("a type", number_type).map(|(scalar, width)| Type::Num(scalar, width))
        }
    }

    fn array<T>(&mut self, element: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(u32, T)> {
        self.expect('[')?;
        let len = self.number()?;
        self.word_as("`x`", |word| (word == "x").then_some(()))?;
        let element = element(self)?;
        self.expect(']').map(|()| (len, element))
    }

    fn pointer(&mut self, types: &mut Types, depth: usize) -> Parsed<Type> {
        self.expect('<')?;
        let space = self.word("an address space")?;
        self.expect(',')?;
        let pointer = match space {
            Space::Buffer => self.layout(types, depth).map(|layout| types.buffer_pointer(layout))?,
            _ => self.nested_type(types, depth).map(|pointee| types.pointer(space, pointee))?,
        };
        self.expect('>').map(|()| pointer)
    }

    fn handle(&mut self, types: &mut Types, depth: usize) -> Parsed<Type> {
        self.expect('<')?;
        let shape = self.word("a resource shape")?;
        self.expect(',')?;
        let mut handle = HandleType::new(shape, self.word("`read`, `read_write` or `raster_ordered`")?);
        while self.eat(',') {
            match self.stride()? {
                Some(stride) => handle.stride = stride,
                None => handle.element = Some(self.layout(types, depth)?),
            }
        }
        self.expect('>').map(|()| types.handle(handle))
    }

    fn stride(&mut self) -> Parsed<Option<u32>> {
        self.eat_word("stride").then(|| self.number()).transpose()
    }

    fn layout(&mut self, types: &mut Types, depth: usize) -> Parsed<Layout> {
        let inner = self.deeper(depth)?;
        let data = if self.peek() == Some('[') {
            let (len, element) = self.array(|cursor| cursor.layout(types, inner))?;
            let Some(stride) = self.stride()? else { return self.expected("`stride`") };
            LayoutData::Array { element, len, stride }
        } else if self.peek() == Some('{') {
            let members = self.list('{', '}', |cursor| {
                let offset = cursor.number()?;
                cursor.expect(':')?;
                Ok((offset, cursor.layout(types, inner)?))
            })?;
            LayoutData::Struct(members.into())
        } else {
            let (scalar, width) = self.word_as("a layout", number_type)?;
            LayoutData::Num { scalar, width, stride: self.stride()?.unwrap_or(scalar.bytes()) }
        };
        Ok(types.layout(data))
    }

    /// A constant whose type is known.
    pub fn constant(&mut self, types: &Types, ty: Type) -> Parsed<Constant> {
        let read =
            |cursor: &mut Self, scalar| cursor.word_as("a constant of this type", |word| scalar_bits(scalar, word));
        if self.eat_word("undef") {
            return Ok(Constant::Undef);
        }
        if self.peek() != Some('(') {
            return read(self, ty.scalar().unwrap_or(Scalar::I64)).map(Constant::Splat);
        }
        if types.leaf_count(ty) > MAX_LEAVES {
            return self.error(format!("the constant has more than the limit of {MAX_LEAVES} scalars"));
        }
        let mut scalars = Vec::new();
        types.for_each_leaf(ty, &mut |leaf| scalars.push(leaf.scalar().unwrap_or(Scalar::I64)));
        let mut remaining = scalars.iter();
        let leaves = self.list('(', ')', |cursor| match remaining.next() {
            Some(&scalar) => read(cursor, scalar),
            None => cursor.error("the constant has too many scalars"),
        })?;
        if leaves.len() < scalars.len() {
            self.error("the constant has too few scalars")
        } else {
            Ok(Constant::from_leaves(&leaves))
        }
    }
}
