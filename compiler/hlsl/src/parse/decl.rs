//! Declarations: variables, functions, templates, namespaces and constant buffers.

use super::{List, Name, Parser};
use crate::ast::*;
use crate::error::{Res, bail};
use crate::lex::{Kind, Number};

/// Types of the effects framework. DXC passes over variables of these types.
fn is_effect_type(name: &str) -> bool {
    const TYPES: [&str; 17] = [
        "BlendState",
        "DepthStencilState",
        "DepthStencilView",
        "RasterizerState",
        "RenderTargetView",
        "ComputeShader",
        "DomainShader",
        "GeometryShader",
        "HullShader",
        "PixelShader",
        "VertexShader",
        "pixelshader",
        "vertexshader",
        "pixelfragment",
        "vertexfragment",
        "texture",
        "Texture",
    ];
    TYPES.contains(&name)
}

impl<'a> Parser<'a, '_> {
    pub(super) fn attributes(&mut self) -> Res<Attributes<'a>> {
        let mut list = Vec::new();
        while self.eat("[") {
            let doubled = self.eat("[");
            list.extend(self.separated("]", Self::attribute)?);
            if doubled {
                self.expect("]")?;
            }
        }
        Ok(self.slice(&list))
    }

    fn attribute(&mut self) -> Res<Attribute<'a>> {
        let (pos, mut namespace, mut name) = (self.pos(), "", self.name()?);
        if self.eat("::") {
            (namespace, name) = (name, self.name()?);
        }
        let args = if self.eat("(") { self.separated(")", Self::assignment)? } else { &[] };
        Ok(Attribute { pos, namespace, name, args })
    }

    pub(super) fn declaration(&mut self) -> Res<Decl<'a>> {
        let attributes = self.attributes()?;
        self.declaration_after(attributes)
    }

    pub(super) fn at_effect_variable(&self) -> bool {
        self.is_name(1) && is_effect_type(self.peek()) && self.meaning(self.peek()) == Name::Value
    }

    pub(super) fn declaration_after(&mut self, attributes: Attributes<'a>) -> Res<Decl<'a>> {
        match self.peek() {
            ";" => self.expect(";").map(|()| Decl::Empty),
            "namespace" => self.namespace(),
            "cbuffer" | "tbuffer" => self.block(attributes),
            "template" => self.template(attributes),
            "using" => self.using(),
            "static_assert" | "_Static_assert" => self.static_assert(),
            "public" | "private" | "protected" if self.ahead(1).text == ":" => {
                self.at += 2;
                Ok(Decl::Empty)
            }
            "technique" | "technique10" | "technique11" | "Technique" if self.meaning(self.peek()) == Name::Value => {
                self.skip_effect("}")
            }
            "operator" => self.conversion(attributes),
            _ if self.at_effect_variable() => self.skip_effect(";"),
            _ => self.variables_or_function(attributes),
        }
    }

    /// Skips to a `;`, or with `end` of `}` past the first block.
    fn skip_effect(&mut self, end: &str) -> Res<Decl<'a>> {
        while !self.eat(";") {
            match self.peek() {
                "" => return Err(self.expected("`;`")),
                "<" => self.skip_brackets("<", ">")?,
                "{" if end == "}" => return self.skip_brackets("{", "}").map(|()| Decl::Empty),
                "{" => self.skip_brackets("{", "}")?,
                _ => self.at += 1,
            }
        }
        Ok(Decl::Empty)
    }

    fn namespace(&mut self) -> Res<Decl<'a>> {
        let (pos, name) = (self.bump().pos, self.optional_name());
        let members = match self.peek() {
            "::" => {
                let inner = self.nested(Self::namespace)?;
                self.slice(&[inner])
            }
            _ => self.members()?,
        };
        Ok(Decl::Namespace(pos, name, members))
    }

    fn block(&mut self, attributes: Attributes<'a>) -> Res<Decl<'a>> {
        let is_texture_buffer = self.bump().text == "tbuffer";
        let (pos, name, registers) = (self.pos(), self.name()?, self.annotations()?.registers);
        let members = self.members()?;
        Ok(Decl::Block(self.alloc(Block { pos, attributes, is_texture_buffer, name, registers, members })))
    }

    fn using(&mut self) -> Res<Decl<'a>> {
        self.bump();
        let decl = if self.eat("namespace") {
            let path = self.path()?;
            Decl::UsingNamespace(self.alloc(path))
        } else if self.ahead(1).text == "=" {
            let (pos, name) = (self.pos(), self.name()?);
            self.bump();
            let TypeName { mut spec, dims } = self.type_name()?;
            spec.mods |= Mods::TYPEDEF;
            self.declare(name, Name::Type);
            let alias = Declarator {
                pos,
                owner: None,
                name,
                args: None,
                dims,
                annotations: Annotations::default(),
                init: None,
            };
            Decl::Variables(self.alloc(Variables { attributes: &[], spec, declarators: self.slice(&[alias]) }))
        } else {
            self.eat("typename");
            let path = self.path()?;
            Decl::Using(self.alloc(path))
        };
        self.expect(";").map(|()| decl)
    }

    fn static_assert(&mut self) -> Res<Decl<'a>> {
        let pos = self.bump().pos;
        self.expect("(")?;
        let decl = match *self.separated(")", Self::assignment)? {
            [test] => Decl::StaticAssert(test, ""),
            [test, &Expr { kind: ExprKind::String(message), .. }] => Decl::StaticAssert(test, message),
            _ => bail!(pos, "static_assert takes a condition and a message"),
        };
        self.expect(";").map(|()| decl)
    }

    fn template(&mut self, outer_attributes: Attributes<'a>) -> Res<Decl<'a>> {
        let pos = self.bump().pos;
        if !self.eat("<") {
            // An explicit instantiation: instances are made on use anyway.
            return self.skip_effect(";");
        }
        let outer = self.shadowed.len();
        let params = self.separated(">", Self::template_param)?;
        let param_entries = self.shadowed.len() - outer;
        let attributes = [outer_attributes, self.attributes()?].concat();
        if matches!(self.peek(), "struct" | "class") && matches!(self.ahead(2).text, "{" | ":" | ";") {
            self.declare(self.ahead(1).text, Name::TypeTemplate);
        } else if let Some(name) = self.function_name_ahead() {
            self.declare(name, Name::ValueTemplate);
        }
        let decl = self.nested(|this| this.declaration_after(this.slice(&attributes)))?;
        self.forget(outer, |at, _| at < param_entries);
        match decl {
            Decl::Variables(Variables { spec, declarators: [first], .. }) if first.owner.is_none() => {
                let kind = if spec.mods.contains(Mods::TYPEDEF) { Name::TypeTemplate } else { Name::ValueTemplate };
                self.declare(first.name, kind);
            }
            Decl::Variables(_) | Decl::Function(_) | Decl::Template(..) => {}
            _ => bail!(pos, "only a struct, function, alias or constant can be a template"),
        }
        Ok(Decl::Template(params, self.alloc(decl)))
    }

    /// The name of the function declared here, so that its own body can call it with template arguments.
    fn function_name_ahead(&self) -> Option<&'a str> {
        let head = self.tokens[self.at..].iter().take_while(|token| !matches!(token.text, "{" | ";" | "="));
        let mut angles = 0isize;
        let (open, _) = head.enumerate().find(|(_, token)| {
            angles += isize::from(token.text == "<") - isize::from(token.text == ">");
            angles == 0 && token.text == "("
        })?;
        self.is_name(open.checked_sub(1)?).then(|| self.ahead(open - 1).text)
    }

    fn template_param(&mut self) -> Res<TemplateParam<'a>> {
        let is_template = self.eat("template");
        if is_template {
            self.skip_brackets("<", ">")?;
        }
        if self.ahead(1).text == "..." {
            return Err(self.pos().unsupported("a template parameter pack"));
        }
        let is_type = matches!(self.peek(), "typename" | "class") && !matches!(self.ahead(2).text, "::" | "<");
        let value_type = if is_type {
            self.bump();
            None
        } else {
            Some(self.type_spec()?)
        };
        let name = self.optional_name();
        self.declare(
            name,
            if is_template {
                Name::TypeTemplate
            } else if is_type {
                Name::Type
            } else {
                Name::Value
            },
        );
        let default = if self.eat("=") { Some(self.type_or_value(&[",", ">"])?) } else { None };
        Ok(TemplateParam { name, value_type, default })
    }

    fn conversion(&mut self, attributes: Attributes<'a>) -> Res<Decl<'a>> {
        let pos = self.bump().pos;
        let name = Path { pos, rooted: false, qualifiers: &[], last: Segment { name: CONVERSION, args: None } };
        let spec = self.type_spec()?;
        self.function(attributes, spec, name)
    }

    fn variables_or_function(&mut self, attributes: Attributes<'a>) -> Res<Decl<'a>> {
        let spec = self.type_spec()?;
        if self.peek() == "operator" || matches!(self.ahead(1).text, "(" | "::" | "<") && self.is_name(0) {
            let name = self.attempt(|this| Ok(Some(this.path()?).filter(|_| this.peek() == "(")))?;
            if let Some(name) = name {
                return self.function(attributes, spec, name);
            }
        }
        let variables = self.variables(attributes, spec)?;
        self.expect(";").map(|()| Decl::Variables(variables))
    }

    pub(super) fn variables(&mut self, attributes: Attributes<'a>, spec: TypeSpec<'a>) -> Res<&'a Variables<'a>> {
        let kind = if spec.mods.contains(Mods::TYPEDEF) { Name::Type } else { Name::Value };
        let mut declarators = Vec::new();
        let mut more = self.peek() != ";";
        while more {
            if !self.is_name(0) && self.peek() != ":" {
                return Err(self.expected(if matches!(spec.base, BaseType::Named(_)) { "a name" } else { "`;`" }));
            }
            declarators.push(self.declarator(kind)?);
            more = self.eat(",");
        }
        Ok(self.alloc(Variables { attributes, spec, declarators: self.slice(&declarators) }))
    }

    fn declarator(&mut self, kind: Name) -> Res<Declarator<'a>> {
        let (pos, mut owner) = (self.pos(), None);
        let is_template = matches!(self.meaning(self.peek()), Name::TypeTemplate | Name::ValueTemplate);
        let Segment { name, args } = if self.ahead(1).text == "::" || self.ahead(1).text == "<" && is_template {
            let path = self.path()?;
            let class = path.qualifiers.split_last().map(|(&last, qualifiers)| Path { qualifiers, last, ..path });
            owner = class.map(|class| self.alloc(class));
            path.last
        } else {
            Segment { name: self.optional_name(), args: None }
        };
        let (dims, annotations) = (self.dims()?, self.annotations()?);
        self.declare(name, kind);
        if self.peek() == "<" {
            self.skip_brackets("<", ">")?;
        }
        if self.peek() == "=" && self.ahead(1).text == "sampler_state" {
            self.at += 2;
        }
        if self.peek() == "{" {
            self.skip_brackets("{", "}")?;
        }
        Ok(Declarator { pos, owner, name, args, dims, annotations, init: self.initialiser()? })
    }

    pub(super) fn initialiser(&mut self) -> Res<Option<&'a Expr<'a>>> {
        if self.eat("=") { self.assignment().map(Some) } else { Ok(None) }
    }

    fn annotations(&mut self) -> Res<Annotations<'a>> {
        let (mut found, mut registers) = (Annotations::default(), List::new());
        while self.eat(":") {
            let is_call = self.ahead(1).text == "(";
            match self.peek() {
                "register" => registers.push(self.register()?),
                "packoffset" => found.pack_offset = Some(self.pack_offset()?),
                // Ray payload access qualifiers.
                "read" | "write" if is_call => {
                    self.bump();
                    self.skip_brackets("(", ")")?;
                }
                _ if self.is_name(0) && matches!(self.ahead(1).text, ";" | "," | ")" | ":" | "=" | "{" | "<") => {
                    found.semantic = Some(self.bump().text);
                }
                _ => found.bit_width = Some(self.conditional()?),
            }
        }
        Ok(Annotations { registers: self.slice(&registers), ..found })
    }

    /// A word such as `t3`, as its letter and number.
    fn slot(word: &str) -> Option<(u8, u32)> {
        let number = word.get(1..)?;
        Some((word.as_bytes()[0].to_ascii_lowercase(), if number.is_empty() { 0 } else { number.parse().ok()? }))
    }

    /// The `2` of `register(t0[2])`.
    fn register_offset(mut expr: &Expr) -> Res<u32> {
        let number = |expr: &Expr| match expr.kind {
            ExprKind::Number(Number::Int { value, .. }) => Ok(value as u32),
            ExprKind::Number(Number::Float { value, .. }) => Ok(value as u32),
            _ => Err(expr.pos.unsupported("a register offset that is not a sum of numbers")),
        };
        let mut sum = 0u32;
        while let ExprKind::Binary(BinaryOp::Add, left, right) = expr.kind {
            (sum, expr) = (sum.saturating_add(number(right)?), left);
        }
        Ok(sum.saturating_add(number(expr)?))
    }

    fn register(&mut self) -> Res<Register<'a>> {
        self.bump();
        self.expect("(")?;
        let mut register = Register { profile: "", slot: None, space: None };
        self.separated(")", |this| {
            let (pos, word) = (this.pos(), this.name()?);
            if let Some(space) = word.strip_prefix("space").and_then(|number| number.parse().ok()) {
                register.space = Some(space);
            } else if let Some((letter, number)) = Self::slot(word) {
                let offset = if this.eat("[") { Self::register_offset(this.enclosed("]")?)? } else { 0 };
                register.slot = Some((letter, number.saturating_add(offset)));
            } else if word.get(1..2) == Some("s") && this.peek() == "," {
                register.profile = word;
            } else {
                bail!(pos, "`{word}` is not a register such as `t0` or a space such as `space1`");
            }
            Ok(())
        })?;
        Ok(register)
    }

    fn pack_offset(&mut self) -> Res<u32> {
        self.bump();
        self.expect("(")?;
        let (pos, word) = (self.pos(), self.name()?);
        let component = if self.eat(".") { self.name()? } else { "x" };
        let row = Self::slot(word);
        let (Some((b'c', row @ ..4096)), Some(component)) = (row, "xyzw".find(component).or("rgba".find(component)))
        else {
            bail!(pos, "packoffset takes a row below 4096 and a component, such as `c2.y`");
        };
        self.expect(")").map(|()| row * 16 + component as u32 * 4)
    }

    fn function(&mut self, attributes: Attributes<'a>, spec: TypeSpec<'a>, name: Path<'a>) -> Res<Decl<'a>> {
        self.expect("(")?;
        if self.peek() == "void" && self.ahead(1).text == ")" {
            self.bump();
        }
        self.scoped(|this| {
            let params = this.separated(")", Self::param)?;
            let result = TypeName { spec, dims: this.dims()? };
            this.eat("const");
            let semantic = this.annotations()?.semantic;
            let body = if this.eat(";") { None } else { Some(this.statements()?) };
            Ok(Decl::Function(this.alloc(Function { attributes, result, name, params, semantic, body })))
        })
    }

    fn param(&mut self) -> Res<Param<'a>> {
        let (attributes, spec) = (self.attributes()?, self.type_spec()?);
        if matches!(self.peek(), "&" | "*") && self.ahead(0).kind == Kind::Punct {
            bail!(self.pos(), "HLSL has no pointers or references");
        }
        Ok(Param { attributes, spec, declarator: self.declarator(Name::Value)? })
    }
}
