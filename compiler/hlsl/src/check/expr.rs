//! Expressions: the dispatch, literals and names.

use super::Checker;
use super::scope::{Entity, Wanted};
use crate::ast::{self, Path, TemplateArg};
use crate::error::{Pos, Res, bail};
use crate::hir::{ExprKind, Node, Storage};
use crate::lex::Number;
use crate::types::{Role, Scalar, Type};
use crate::value::Value;
use crate::{Version, intrinsics, limits};

impl<'a> Checker<'a> {
    pub(super) fn expr(&mut self, expr: &ast::Expr<'a>) -> Res<Node<'a>> {
        self.expressions += 1;
        expr.pos.within(self.expressions, limits::EXPRESSIONS, "the number of expressions")?;
        self.nested(expr.pos, |this| this.expr_kind(expr))
    }

    pub(super) fn exprs(&mut self, exprs: &[&ast::Expr<'a>]) -> Res<Vec<Node<'a>>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn expr_kind(&mut self, expr: &ast::Expr<'a>) -> Res<Node<'a>> {
        use ast::ExprKind as Syntax;
        let pos = expr.pos;
        match expr.kind {
            Syntax::Number(number) => Ok(self.scalar_constant(pos, self.literal(number))),
            Syntax::Bool(value) => Ok(self.scalar_constant(pos, Value::bool(value))),
            Syntax::String(_) => Ok(self.node(pos, Type::String, ExprKind::Nothing)),
            Syntax::Path(ref path) => self.name(path),
            Syntax::This => self.this(pos),
            Syntax::Unary(op, operand) => self.unary(pos, op, operand),
            Syntax::Step(step, operand) => self.step(pos, step, operand),
            Syntax::Binary(..) => self.chain(expr),
            Syntax::Assign(op, target, value) => self.assign(pos, op, target, value),
            Syntax::Conditional(condition, then, otherwise) => self.conditional(pos, [condition, then, otherwise]),
            Syntax::Comma(items) => {
                let items = self.exprs(items)?;
                Ok(self.node(pos, items[items.len() - 1].ty, ExprKind::Comma(self.slice(&items))))
            }
            Syntax::Cast(name, operand) => self.written_cast(pos, name, operand),
            Syntax::Construct(name, args) => {
                let ty = self.type_name(name)?.ty;
                self.construct(pos, ty, args)
            }
            Syntax::Call(callee, args) => self.call(callee, args),
            Syntax::Member(base, member) => {
                let base = self.expr(base)?;
                self.member(base, member)
            }
            Syntax::Index(base, index) => self.subscript(pos, base, index),
            Syntax::SizeOf(operand) => self.size_of(pos, &operand),
            Syntax::List(_) => bail!(pos, "a list in braces can only initialise a variable"),
        }
    }

    fn literal(&self, number: Number) -> Value {
        use Scalar::{I32, I64, LiteralInt, U32, U64};
        let conforming = self.options.version >= Version::V202x;
        let (value, candidates): (u64, &[Scalar]) = match number {
            Number::Float { value, suffix } => {
                let scalar = match suffix {
                    b'h' if self.options.native_16bit => Scalar::F16,
                    b'l' => Scalar::F64,
                    0 if !conforming => Scalar::LiteralFloat,
                    _ => Scalar::F32,
                };
                return Value::float(scalar, value);
            }
            Number::Int { value, decimal, unsigned, longs } => (
                value,
                match (conforming, unsigned, longs, decimal) {
                    (false, false, 0, _) => &[LiteralInt],
                    (false, true, 0 | 1, _) | (false, false, 1, false) => &[U32],
                    (false, false, 1, true) => &[I32],
                    (true, true, 0, _) => &[U32, U64],
                    (true, false, 0, true) => &[I32, I64, U64],
                    (true, false, 0, false) => &[I32, U32, I64, U64],
                    (_, true, ..) => &[U64],
                    (_, false, ..) => &[I64, U64],
                },
            ),
        };
        let mut values = candidates.iter().map(|&scalar| Value::int(scalar, value as i64));
        values.find(|fitted| fitted.as_int() == value.into()).unwrap_or(Value::int(candidates[0], value as i64))
    }

    fn name(&mut self, path: &Path<'a>) -> Res<Node<'a>> {
        let (pos, name) = (path.pos, path.last.name);
        match self.resolve(path, Wanted::Anything)? {
            Some(Entity::Field(class, index)) => {
                let this = self.this(pos)?;
                self.field(pos, this, class, index)
            }
            Some(entity) => self.entity_value(pos, name, entity),
            None if matches!(name, "ResourceDescriptorHeap" | "SamplerDescriptorHeap") => {
                let ty = self.special_object("descriptor heap", Role::Heap);
                Ok(self.node(pos, ty, ExprKind::Nothing))
            }
            None if !intrinsics::functions(name).is_empty() => bail!(pos, "`{name}` is a function, and must be called"),
            None => bail!(pos, "unknown name `{name}`"),
        }
    }

    /// The value of a variable or constant.
    pub(super) fn entity_value(&mut self, pos: Pos, name: &str, entity: Entity) -> Res<Node<'a>> {
        match entity {
            Entity::Constant(ty, value) => Ok(self.constant(pos, ty, &[value])),
            Entity::Variable(id) => {
                let variable = &self.program.variables[id];
                let is_foreign = variable.storage == Storage::Local && self.here.function.is_none();
                // A constant of an enclosing function may be used where its variable does not exist.
                let kind = match variable.constant() {
                    Some(values) if is_foreign => ExprKind::Constant(values),
                    _ if variable.ty.ty == Type::String => ExprKind::Nothing,
                    _ => ExprKind::Variable(id),
                };
                Ok(self.node(pos, variable.ty.ty, kind))
            }
            Entity::Functions(_) => bail!(pos, "`{name}` is a function, and must be called"),
            _ => bail!(pos, "`{name}` is not a value"),
        }
    }

    pub(super) fn this(&self, pos: Pos) -> Res<Node<'a>> {
        match self.here.function.and_then(|id| self.program.functions[id].this) {
            Some(ty) => Ok(self.node(pos, ty, ExprKind::This)),
            None => bail!(pos, "this needs an object, and is not in a method that has one"),
        }
    }

    fn size_of(&mut self, pos: Pos, operand: &TemplateArg<'a>) -> Res<Node<'a>> {
        let ty = match *operand {
            TemplateArg::Value(expr) => self.expr(expr)?.ty,
            TemplateArg::Type(name) => {
                match name.bare_path().map(|path| Ok((path, self.resolve(path, Wanted::Anything)?))).transpose() {
                    Ok(Some((_, Some(Entity::Field(class, index))))) => {
                        self.program.types.structs[class].fields[index as usize].ty.ty
                    }
                    Ok(Some((path, Some(entity)))) if entity.is_value() => self.name(path)?.ty,
                    Ok(_) => self.type_name(name)?.ty,
                    Err(problem) => return Err(problem),
                }
            }
        };
        self.complete(pos, ty)?;
        let contents = self.program.types.contents(ty);
        if contents.objects || contents.unsized_arrays || contents.weight == 0 {
            bail!(pos, "`{}` has no size", self.show(ty));
        }
        // DXC counts two bytes for minimum precision, though not within a vector, a matrix or a struct.
        let is_halved = matches!(self.program.types.innermost(ty), Type::Num(scalar, crate::types::Shape::Scalar) if scalar.is_min_precision());
        let size = self.size_and_alignment(ty).0 >> u32::from(is_halved);
        Ok(self.scalar_constant(pos, Value::int(Scalar::U32, size as i64)))
    }
}
