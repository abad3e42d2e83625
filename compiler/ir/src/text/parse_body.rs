//! Parses functions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lex::{Cursor, Parsed};
use super::parse_module::Scope;
use crate::{
    Function, Imm, ImmKind, Inst, InstData, Loc, MAX_NESTING, Marks, Module, Op, Opaque, Origin, Props, Region, Type,
    Value,
};

impl Cursor<'_> {
    pub fn marks(&mut self) -> Parsed<Marks> {
        let mut marks = Marks::empty();
        while self.eat('!') {
            marks |= self.flag("a mark")?;
        }
        Ok(marks)
    }

    pub fn loc(&mut self) -> Parsed<Loc> {
        if !self.eat_word("at") {
            return Ok(Loc::default());
        }
        let file = self.number()?;
        let line = self.expect(':').and_then(|()| self.number())?;
        Ok(Loc { file, line, column: self.expect(':').and_then(|()| self.number())? })
    }

    /// Whether a region opens here. A `{` with more on its line opens a struct type.
    fn at_region(&self) -> bool {
        let mut ahead = *self;
        ahead.peek_word() == "as" || ahead.eat('{') && ahead.at_line_end()
    }
}

/// Reads what follows `func`.
pub(super) fn parse_function(cursor: &mut Cursor<'_>, scope: &Scope, module: &mut Module) -> Parsed<()> {
    let function = Function::new(&cursor.symbol()?.0, &[], &[]);
    let body = function.body;
    let mut parser = Parser { scope, module, function, values: FxHashMap::default(), labels: FxHashMap::default() };
    parser.params(cursor, body)?;
    if cursor.eat(':') {
        parser.function.result_types = cursor.list('(', ')', |cursor| cursor.ty(&mut parser.module.types))?;
    }
    parser.function.marks = cursor.marks()?;
    parser.region(cursor, body, 0)?;
    parser.module.functions.push(parser.function);
    Ok(())
}

struct Parser<'a, 't> {
    scope: &'a Scope,
    module: &'a mut Module,
    function: Function,
    values: FxHashMap<&'t str, Value>,
    labels: FxHashMap<&'t str, Inst>,
}

/// A name being defined, with its type and its place in the text.
type Definition<'t> = (&'t str, Type, Cursor<'t>);

impl<'t> Parser<'_, 't> {
    fn definition(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Definition<'t>> {
        let start = *cursor;
        cursor.expect('%')?;
        let name = cursor.word_as("a value's name", Some)?;
        cursor.expect(':')?;
        Ok((name, cursor.ty(&mut self.module.types)?, start))
    }

    fn bind(&mut self, (name, _, place): Definition<'t>, value: Value) -> Parsed<()> {
        self.values.insert(name, value).map_or(Ok(()), |_| place.error(format!("%{name} is defined twice")))
    }

    fn params(&mut self, cursor: &mut Cursor<'t>, region: Region) -> Parsed<()> {
        for definition in cursor.list('(', ')', |cursor| self.definition(cursor))? {
            let param = self.function.add_param(region, definition.1);
            self.bind(definition, param)?;
        }
        Ok(())
    }

    fn region(&mut self, cursor: &mut Cursor<'t>, region: Region, depth: usize) -> Parsed<()> {
        if depth > MAX_NESTING {
            return cursor.error(format!("constructs nest deeper than the limit of {MAX_NESTING}"));
        }
        cursor.expect('{')?;
        cursor.end_line()?;
        while !cursor.eat('}') {
            let inst = self.head(cursor)?;
            self.function[region].insts.push(inst);
            while cursor.at_region() {
                let nested = self.function.new_region();
                self.function[inst].regions.push(nested);
                if cursor.eat_word("as") {
                    self.params(cursor, nested)?;
                }
                self.region(cursor, nested, depth + 1)?;
            }
            cursor.end_line()?;
        }
        Ok(())
    }

    /// An instruction up to its regions. Kept out of line, so that deep nesting needs little stack.
    #[inline(never)]
    fn head(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Inst> {
        let mut results = Vec::new();
        while cursor.peek() == Some('%') {
            results.push(self.definition(cursor)?);
            if !cursor.eat(',') {
                cursor.expect('=')?;
                break;
            }
        }
        let op = cursor.word_as("an op", Op::from_name)?;
        let label = op
            .has(Props::CONSTRUCT)
            .then(|| cursor.expect('^').and_then(|()| cursor.word_as("a label", Some)))
            .transpose()?;
        let mut data = InstData::new(op, self.imm(cursor, op.info().imm)?, &[]);
        let no_operands = cursor.at_line_end() || cursor.at_region() || cursor.peek() == Some('!');
        if !no_operands && !matches!(cursor.peek_word(), "at" | "from") {
            data.args.push(self.operand(cursor)?);
            while cursor.eat(',') {
                data.args.push(self.operand(cursor)?);
            }
        }
        (data.marks, data.loc) = (cursor.marks()?, cursor.loc()?);
        if cursor.eat_word("from") {
            data.origin = Origin(cursor.number()?);
        }
        let types: Vec<Type> = results.iter().map(|result| result.1).collect();
        let inst = self.function.new_inst(data, &types);
        self.labels.extend(label.map(|label| (label, inst)));
        let values = self.function[inst].results.clone();
        results.into_iter().zip(values).try_for_each(|(definition, value)| self.bind(definition, value))?;
        Ok(inst)
    }

    fn operand(&mut self, cursor: &mut Cursor<'t>) -> Parsed<Value> {
        if cursor.eat('%') {
            return cursor.word_as("a value defined earlier", |name| self.values.get(name).copied());
        }
        let types = &mut self.module.types;
        if cursor.peek() == Some('@') {
            let id = self.scope.globals.find(cursor)?;
            let global = &self.module.globals[id];
            return Ok(self.function.global(id, types.pointer(global.space, global.ty)));
        }
        let ty = cursor.ty(types)?;
        Ok(self.function.constant(ty, cursor.constant(types, ty)?))
    }

    fn imm(&self, cursor: &mut Cursor<'t>, kind: ImmKind) -> Parsed<Imm> {
        Ok(match kind {
            ImmKind::None => Imm::None,
            ImmKind::Count if cursor.peek() != Some('(') => Imm::None,
            ImmKind::Count | ImmKind::Index => {
                let index = cursor.expect('(').and_then(|()| cursor.number())?;
                cursor.expect(')').map(|()| Imm::Index(index))?
            }
            ImmKind::Label => {
                cursor.expect('^')?;
                Imm::Label(cursor.word_as("a label defined earlier", |name| self.labels.get(name).copied())?)
            }
            ImmKind::Function => Imm::Function(self.scope.functions.find(cursor)?),
            ImmKind::Resource => Imm::Resource(self.scope.resources.find(cursor)?),
            ImmKind::Components => Imm::Components(cursor.list('(', ')', Cursor::number)?.into()),
            ImmKind::Cases => {
                let case = |cursor: &mut Cursor<'t>| {
                    Ok((cursor.number()?, cursor.expect(':').and_then(|()| cursor.number())?))
                };
                Imm::Cases(cursor.list('(', ')', case)?.into())
            }
            ImmKind::Reduction => Imm::Reduction(cursor.word("a reduction")?),
            ImmKind::Atomic => Imm::Atomic(cursor.word("an atomic operation")?),
            ImmKind::Barrier => Imm::Barrier(cursor.flags("a barrier mode")?),
            ImmKind::Image => Imm::Image(cursor.flags("an image operand")?),
            ImmKind::Ray => Imm::Ray(cursor.word("a value of a ray")?),
            ImmKind::Opaque => {
                let (name, props, flags) =
                    (cursor.name()?, cursor.flags("a property")?, cursor.flags("a shader flag")?);
                Imm::Opaque(Arc::new(Opaque { name, props, flags }))
            }
        })
    }
}
