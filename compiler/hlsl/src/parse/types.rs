//! Paths, modifiers and types, with the struct and enum definitions that may stand for a type.

use super::{List, Name, Parser};
use crate::ast::*;
use crate::error::Res;
use crate::lex::{Flags, Kind};
use crate::types::{numeric_name, object_name};

pub(super) fn builtin_name(name: &str) -> Option<Name> {
    match name {
        "vector" | "matrix" | "InputPatch" | "OutputPatch" | "BufferPointer" => Some(Name::TypeTemplate),
        "SampledTextureCUBE" | "SampledTextureCUBEArray" | "SpirvType" | "SpirvOpaqueType" => Some(Name::TypeTemplate),
        "RawBufferLoad" | "RawBufferStore" | "static_pointer_cast" | "reinterpret_pointer_cast" => {
            Some(Name::ValueTemplate)
        }
        "void" | "string" | "RayDesc" | "BuiltInTriangleIntersectionAttributes" | "auto" => Some(Name::Type),
        _ if numeric_name(name).is_some() => Some(Name::Type),
        _ => object_name(name.strip_prefix("Sampled").unwrap_or(name)).map(|_| Name::TypeTemplate),
    }
}

/// A modifier, and whether the word may also be an ordinary name.
fn modifier(word: &str) -> Option<(Mods, bool)> {
    Some(match word {
        "const" | "constexpr" => (Mods::CONST, word != "const"),
        "static" => (Mods::STATIC, false),
        "groupshared" => (Mods::GROUPSHARED, false),
        "uniform" => (Mods::UNIFORM, false),
        "in" => (Mods::IN, false),
        "out" => (Mods::OUT, false),
        "inout" => (Mods::IN | Mods::OUT, false),
        "row_major" => (Mods::ROW_MAJOR, false),
        "column_major" => (Mods::COLUMN_MAJOR, false),
        "unorm" => (Mods::UNORM, false),
        "snorm" => (Mods::SNORM, false),
        "unsigned" => (Mods::UNSIGNED, false),
        "typedef" => (Mods::TYPEDEF, false),
        "nointerpolation" => (Mods::NO_INTERPOLATION, false),
        "noperspective" => (Mods::NO_PERSPECTIVE, false),
        "centroid" => (Mods::CENTROID, false),
        "extern" | "inline" | "volatile" | "export" | "typename" => (Mods::empty(), false),
        "precise" => (Mods::PRECISE, true),
        "globallycoherent" | "reordercoherent" => (Mods::COHERENT, true),
        "sample" => (Mods::SAMPLE, true),
        "linear" | "center" => (Mods::LINEAR, true),
        "vertices" => (Mods::VERTICES, true),
        "primitives" => (Mods::PRIMITIVES, true),
        "indices" => (Mods::INDICES, true),
        "payload" => (Mods::PAYLOAD, true),
        "point" => (Mods::POINT, true),
        "line" => (Mods::LINE, true),
        "triangle" => (Mods::TRIANGLE, true),
        "lineadj" => (Mods::LINE_ADJACENCY, true),
        "triangleadj" => (Mods::TRIANGLE_ADJACENCY, true),
        "shared" | "signed" => (Mods::empty(), true),
        _ => return None,
    })
}

impl<'a> Parser<'a, '_> {
    /// The modifier that comes next. A word such as `sample` is one only when another word follows it.
    fn next_modifier(&self, before_type: bool) -> Option<Mods> {
        let (mods, contextual) = modifier(self.peek())?;
        let is_type = || before_type && self.meaning(self.peek()) == Name::Type && !self.starts_type(1);
        (!contextual || self.ahead(1).kind == Kind::Word && !is_type()).then_some(mods)
    }

    fn starts_type(&self, ahead: usize) -> bool {
        let word = self.ahead(ahead).text;
        modifier(word).is_some() || matches!(self.meaning(word), Name::Type | Name::TypeTemplate)
    }

    /// Whether a keyword here can only begin a type.
    pub(super) fn at_type_keyword(&self) -> bool {
        matches!(self.peek(), "struct" | "class" | "interface" | "enum" | "decltype" | "__decltype")
            || self.next_modifier(true).is_some()
    }

    fn modifiers(&mut self, before_type: bool) -> Mods {
        let mut mods = Mods::empty();
        while let Some(next) = self.next_modifier(before_type) {
            mods |= next;
            self.bump();
        }
        mods
    }

    pub(super) fn type_spec(&mut self) -> Res<TypeSpec<'a>> {
        let (mods, pos, mut packing) = (self.modifiers(true), self.pos(), Mods::empty());
        packing.set(Mods::ROW_MAJOR, self.ahead(0).flags.contains(Flags::ROW_MAJOR));
        packing.set(Mods::COLUMN_MAJOR, self.ahead(0).flags.contains(Flags::COLUMN_MAJOR));
        let base = match self.peek() {
            "struct" | "class" | "interface" => self.nested(Self::struct_type)?,
            "enum" => self.nested(Self::enum_type)?,
            "decltype" | "__decltype" if self.ahead(1).text == "(" => {
                self.bump();
                BaseType::Of(self.parenthesised()?)
            }
            _ if mods.contains(Mods::UNSIGNED) && !self.starts_type(0) => {
                BaseType::Named(Path { pos, rooted: false, qualifiers: &[], last: Segment { name: "int", args: None } })
            }
            "::" => BaseType::Named(self.path()?),
            _ if self.is_name(0) => BaseType::Named(self.path()?),
            _ => return Err(self.expected("a type")),
        };
        Ok(TypeSpec { pos, mods: mods | self.modifiers(false), packing, base })
    }

    pub(super) fn type_name(&mut self) -> Res<TypeName<'a>> {
        Ok(TypeName { spec: self.type_spec()?, dims: self.dims()? })
    }

    /// Whether what was parsed as a type is known to be one.
    pub(super) fn is_known_type(&self, name: &TypeName<'a>) -> bool {
        match name.spec.base {
            BaseType::Named(path) if name.spec.mods.is_empty() => {
                matches!(self.meaning(path.last.name), Name::Type | Name::TypeTemplate)
            }
            _ => true,
        }
    }

    pub(super) fn dims(&mut self) -> Res<Dims<'a>> {
        let mut dims = List::new();
        while self.peek() == "[" && self.ahead(1).text != "[" {
            self.bump();
            dims.push(if self.eat("]") { None } else { Some(self.enclosed("]")?) });
        }
        Ok(self.slice(&dims))
    }

    pub(super) fn path(&mut self) -> Res<Path<'a>> {
        let (pos, rooted) = (self.pos(), self.eat("::"));
        let mut qualifiers = List::new();
        loop {
            let last = self.segment()?;
            if self.peek() != "::" || self.ahead(1).kind != Kind::Word {
                return Ok(Path { pos, rooted, qualifiers: self.slice(&qualifiers), last });
            }
            self.bump();
            qualifiers.push(last);
        }
    }

    fn segment(&mut self) -> Res<Segment<'a>> {
        if self.eat("operator") {
            let name = self.operator_name()?;
            return Ok(Segment { name, args: None });
        }
        let forced = self.eat("template");
        let name = self.name()?;
        if self.peek() != "<" {
            return Ok(Segment { name, args: None });
        }
        let is_method = matches!(name, "Load" | "Store") && self.at >= 2 && self.tokens[self.at - 2].text == ".";
        // Whatever else `vk` and `dx` hold may be a template, and has to be read before it can be refused by name.
        let is_built_in = self.tokens[..self.at - 1]
            .windows(2)
            .next_back()
            .is_some_and(|pair| matches!(pair[0].text, "vk" | "dx" | "khr" | "linalg") && pair[1].text == "::");
        let args = match self.meaning(name) {
            Name::TypeTemplate => Some(self.template_args()?),
            _ if forced => Some(self.template_args()?),
            meaning
                if (meaning == Name::ValueTemplate || is_method || is_built_in)
                    && !self.not_template_args.contains(&self.at) =>
            {
                let args = self.attempt(|this| this.template_args().map(Some))?;
                if args.is_none() {
                    self.not_template_args.insert(self.at);
                }
                args
            }
            _ => None,
        };
        Ok(Segment { name, args })
    }

    fn operator_name(&mut self) -> Res<&'a str> {
        let first = self.ahead(0);
        if first.kind != Kind::Punct {
            return Err(self.expected("an operator"));
        }
        let two_tokens = matches!(first.text, "(" | "[") || first.flags.contains(Flags::HALF_SHIFT);
        let parts = ["operator", self.bump().text, if two_tokens { self.bump().text } else { "" }];
        Ok(self.arena.alloc_str(&parts.concat()))
    }

    fn template_args(&mut self) -> Res<&'a [TemplateArg<'a>]> {
        self.expect("<")?;
        self.nested(|this| this.separated(">", |this| this.type_or_value(&[",", ">"])))
    }

    /// A type if one stands here with one of `ends` after it, and otherwise an expression.
    pub(super) fn type_or_value(&mut self, ends: &[&str]) -> Res<TemplateArg<'a>> {
        let as_type = self.attempt(|this| {
            let name = this.type_name()?;
            let plausible = name.dims.is_empty() || this.is_known_type(&name);
            Ok((plausible && ends.contains(&this.peek())).then_some(name))
        })?;
        Ok(match as_type {
            Some(name) => TemplateArg::Type(self.alloc(name)),
            None => TemplateArg::Value(self.assignment()?),
        })
    }

    fn struct_type(&mut self) -> Res<BaseType<'a>> {
        let is_interface = self.bump().text == "interface";
        self.attributes()?;
        let (pos, mut name) = (self.pos(), Segment { name: "", args: None });
        if self.is_name(0) {
            let path = self.path()?;
            if !matches!(self.peek(), "{" | ":" | ";" | "final") {
                // The first mention of a struct declares it.
                if path.plain().is_none_or(|name| self.meaning(name) != Name::Value || self.names.contains_key(name)) {
                    return Ok(BaseType::Named(path));
                }
                self.declare(path.last.name, Name::Type);
                let def = StructDef { pos, name: path.last, bases: &[], is_interface, members: None };
                return Ok(BaseType::Struct(self.alloc(def)));
            }
            name = path.last;
            if self.meaning(name.name) != Name::TypeTemplate || builtin_name(name.name).is_some() {
                self.declare(name.name, Name::Type);
            }
            self.eat("final");
        }
        let mut bases = List::new();
        while self.eat(if bases.is_empty() { ":" } else { "," }) {
            let _ = self.eat("public") || self.eat("protected") || self.eat("private");
            bases.push(self.path()?);
        }
        let members = if self.peek() == ";" { None } else { Some(self.members()?) };
        Ok(BaseType::Struct(self.alloc(StructDef { pos, name, bases: self.slice(&bases), is_interface, members })))
    }

    /// The declarations in braces of a struct or namespace. Its types and templates stay known afterwards.
    pub(super) fn members(&mut self) -> Res<&'a [Decl<'a>]> {
        self.expect("{")?;
        let outer = self.shadowed.len();
        let members = self.until("}", |this| this.nested(Self::declaration))?;
        self.forget(outer, |_, kind| kind == Name::Value);
        Ok(members)
    }

    fn enum_type(&mut self) -> Res<BaseType<'a>> {
        self.bump();
        let scoped = self.eat("class") || self.eat("struct");
        if self.is_name(0) && !matches!(self.ahead(1).text, "{" | ":" | ";") {
            return Ok(BaseType::Named(self.path()?));
        }
        let name = self.optional_name();
        self.declare(name, Name::Type);
        let underlying = if self.eat(":") { Some(self.type_spec()?) } else { None };
        let value = |this: &mut Self| Ok((this.pos(), this.name()?, this.initialiser()?));
        let values = if self.eat("{") { self.separated("}", value)? } else { &[] };
        Ok(BaseType::Enum(self.alloc(EnumDef { name, scoped, underlying, values })))
    }
}
