//! Operators, built in and overloaded.

use smallvec::SmallVec;

use super::Checker;
use crate::Version;
use crate::ast::{self, BinaryOp, Mods, Step, UnaryOp};
use crate::error::{Pos, Res, bail};
use crate::hir::{ExprKind, Node, Storage};
use crate::types::{Role, Scalar, Shape, Type};

impl<'a> Checker<'a> {
    /// An operand as a number. A struct becomes one through its conversion operator.
    pub(super) fn operand(&mut self, node: Node<'a>, op: &str) -> Res<(Node<'a>, Scalar, Shape)> {
        let node = self.user_conversion(node, None)?.unwrap_or(node);
        match node.ty.numeric() {
            Some((scalar, shape)) => Ok((node, scalar, shape)),
            None => bail!(node.pos, "`{op}` cannot take a `{}`", self.show(node.ty)),
        }
    }

    /// The condition of a statement, or an operand of an operator that short-circuits.
    pub(super) fn truth(&mut self, node: Node<'a>) -> Res<Node<'a>> {
        if node.ty.shape().count() > 1 {
            bail!(
                node.pos,
                "a condition must be a scalar, not a `{}`; for vectors there are and(), or() and select()",
                self.show(node.ty)
            );
        }
        self.convert(node, Type::BOOL)
    }

    /// Literals are worked out at once, in 64 bits.
    fn folded(&self, node: Node<'a>, operands: &[Node<'a>]) -> Node<'a> {
        let is_literal =
            |operand: &Node| matches!(operand.kind, ExprKind::Constant(_)) && operand.ty != operand.ty.concrete();
        let values = operands.iter().all(is_literal).then(|| self.evaluate(node)).flatten();
        values.map_or(node, |values| self.node(node.pos, node.ty, ExprKind::Constant(values)))
    }

    pub(super) fn unary(&mut self, pos: Pos, op: UnaryOp, operand: &ast::Expr<'a>) -> Res<Node<'a>> {
        let operand = self.expr(operand)?;
        let method = match op {
            UnaryOp::Plus => "operator+",
            UnaryOp::Minus => "operator-",
            UnaryOp::Not => "operator!",
            UnaryOp::Complement => "operator~",
        };
        if let Some(call) = self.overloaded(pos, method, &[operand])? {
            return Ok(call);
        }
        let (operand, scalar, shape) = self.operand(operand, &method["operator".len()..])?;
        let scalar = match (op, scalar) {
            (UnaryOp::Not, _) => Scalar::Bool,
            (UnaryOp::Complement, _) if scalar.is_float() => {
                bail!(pos, "`~` cannot take a `{}`", self.show(operand.ty))
            }
            (_, Scalar::Bool) => Scalar::I32,
            _ => scalar,
        };
        let operand = self.convert(operand, Type::Num(scalar, shape))?;
        Ok(self.folded(self.node(pos, operand.ty, ExprKind::Unary(op, operand)), &[operand]))
    }

    pub(super) fn step(&mut self, pos: Pos, step: Step, operand: &ast::Expr<'a>) -> Res<Node<'a>> {
        let (target, text) = (self.expr(operand)?, if step.op == BinaryOp::Add { "++" } else { "--" });
        if target.ty.scalar().is_none_or(|scalar| scalar == Scalar::Bool) {
            bail!(pos, "`{text}` cannot take a `{}`", self.show(target.ty));
        }
        self.require_writable(target)?;
        Ok(self.node(pos, target.ty, ExprKind::Step(step, target)))
    }

    pub(super) fn chain(&mut self, mut expr: &ast::Expr<'a>) -> Res<Node<'a>> {
        let mut links = SmallVec::<[_; 4]>::new();
        while let ast::ExprKind::Binary(op, left, right) = expr.kind {
            links.push((expr.pos, op, right));
            expr = left;
        }
        let first = self.expr(expr)?;
        links.into_iter().rev().try_fold(first, |left, (pos, op, right)| {
            let right = self.expr(right)?;
            self.binary(pos, op, left, right)
        })
    }

    /// The component type that an operator works in.
    fn working_scalar(&self, pos: Pos, op: BinaryOp, left: Scalar, right: Scalar) -> Res<Scalar> {
        if (op.is_shift() || op.is_bitwise()) && (left.is_float() || right.is_float()) {
            bail!(pos, "`{}` takes only integers", op.text());
        }
        Ok(match (left, right) {
            _ if op.is_logical() => Scalar::Bool,
            (Scalar::LiteralInt, Scalar::LiteralInt | Scalar::U32) if op.is_shift() => right,
            (Scalar::LiteralInt | Scalar::Bool, _) if op.is_shift() => Scalar::I32,
            _ if op.is_shift() => left,
            (Scalar::Bool, Scalar::Bool) if !op.is_bitwise() && !matches!(op, BinaryOp::Eq | BinaryOp::Ne) => {
                Scalar::I32
            }
            _ => left.combine(right),
        })
    }

    fn binary(&mut self, pos: Pos, op: BinaryOp, left: Node<'a>, right: Node<'a>) -> Res<Node<'a>> {
        if let Some(call) = self.overloaded(pos, op.method(), &[left, right])? {
            return Ok(call);
        }
        if op.is_logical() && self.options.version >= Version::V2021 {
            let (left, right) = (self.truth(left)?, self.truth(right)?);
            return Ok(self.node(pos, Type::BOOL, ExprKind::ShortCircuit(op, left, right)));
        }
        let (left, left_scalar, left_shape) = self.operand(left, op.text())?;
        let (right, right_scalar, right_shape) = self.operand(right, op.text())?;
        let Some(shape) = left_shape.combine(right_shape) else {
            bail!(pos, "`{}` cannot combine a `{}` and a `{}`", op.text(), self.show(left.ty), self.show(right.ty));
        };
        let ty = Type::Num(self.working_scalar(pos, op, left_scalar, right_scalar)?, shape);
        let (left, right) = (self.convert(left, ty)?, self.convert(right, ty)?);
        let result = if op.is_comparison() { ty.with_scalar(Scalar::Bool) } else { ty };
        Ok(self.folded(self.node(pos, result, ExprKind::Binary(op, left, right)), &[left, right]))
    }

    pub(super) fn assign(
        &mut self,
        pos: Pos,
        op: Option<BinaryOp>,
        target: &ast::Expr<'a>,
        value: &ast::Expr<'a>,
    ) -> Res<Node<'a>> {
        let target = self.expr(target)?;
        self.require_writable(target)?;
        let value = match op {
            None => self.initialiser(value, target.ty)?,
            Some(op) => {
                let value = self.expr(value)?;
                let ((value, right, _), Some((left, shape))) = (self.operand(value, op.text())?, target.ty.numeric())
                else {
                    bail!(pos, "`{}=` cannot take a `{}`", op.text(), self.show(target.ty));
                };
                self.convert(value, Type::Num(self.working_scalar(pos, op, left, right)?, shape))?
            }
        };
        if value.ty != target.ty && op.is_none() {
            bail!(pos, "cannot assign to a `{}`", self.show(target.ty));
        }
        Ok(self.node(pos, target.ty, ExprKind::Assign(op, target, value)))
    }

    pub(super) fn conditional(&mut self, pos: Pos, operands: [&ast::Expr<'a>; 3]) -> Res<Node<'a>> {
        let (condition, then, otherwise) = (self.expr(operands[0])?, self.expr(operands[1])?, self.expr(operands[2])?);
        let short_circuits = self.options.version >= Version::V2021;
        let condition = if short_circuits { self.truth(condition)? } else { self.operand(condition, "?:")?.0 };
        let ty = match (then.ty.numeric(), otherwise.ty.numeric()) {
            (Some((a, a_shape)), Some((b, b_shape))) => {
                let shape =
                    a_shape.combine(b_shape).map(|shape| if shape.count() == 1 { condition.ty.shape() } else { shape });
                let is_one_enum = then.ty == otherwise.ty && shape == Some(Shape::Scalar);
                shape.map(|shape| if is_one_enum { then.ty } else { Type::Num(a.combine(b), shape) })
            }
            _ if self.has_role(then.ty, Role::HeapEntry) => Some(otherwise.ty),
            _ => Some(then.ty),
        };
        let Some(ty) = ty.filter(|&ty| self.converts(then.ty, ty) && self.converts(otherwise.ty, ty)) else {
            bail!(pos, "`?:` cannot choose between a `{}` and a `{}`", self.show(then.ty), self.show(otherwise.ty));
        };
        let (then, otherwise) = (self.convert(then, ty)?, self.convert(otherwise, ty)?);
        let kind = if short_circuits || ty == Type::Void {
            ExprKind::Conditional(self.truth(condition)?, then, otherwise)
        } else {
            let shape = if condition.ty.shape().count() == 1 { Shape::Scalar } else { ty.shape() };
            ExprKind::Select(self.convert(condition, Type::Num(Scalar::Bool, shape))?, then, otherwise)
        };
        Ok(self.node(pos, ty, kind))
    }

    pub(super) fn require_writable(&mut self, target: Node<'a>) -> Res<()> {
        self.effects += 1;
        match self.why_not_writable(target) {
            Some(reason) => bail!(target.pos, "cannot write to {reason}"),
            None => Ok(()),
        }
    }

    pub(super) fn why_not_writable(&self, mut target: Node<'a>) -> Option<&'static str> {
        loop {
            target = match target.kind {
                ExprKind::This | ExprKind::Pointee(_) => return None,
                ExprKind::Variable(id) => {
                    let variable = &self.program.variables[id];
                    return match variable.storage {
                        _ if variable.ty.mods.intersects(Mods::CONST) => Some("a constant"),
                        Storage::Uniform(_) | Storage::Inline(_) | Storage::SpecConstant(_) => {
                            Some("a global that is neither static nor groupshared")
                        }
                        _ => None,
                    };
                }
                ExprKind::Element { object, .. } => {
                    let is_writable =
                        self.program.types.as_object(object.ty).is_some_and(|object| object.kind.is_writable());
                    return (!is_writable).then_some("a read-only resource");
                }
                ExprKind::Contents(_) => return Some("a constant buffer"),
                ExprKind::Swizzle(_, picks) if (1..picks.len()).any(|at| picks[..at].contains(&picks[at])) => {
                    return Some("a swizzle that repeats a component");
                }
                ExprKind::Field(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => base,
                ExprKind::Convert(base)
                    if self.program.types.contents(base.ty).leaves >= self.program.types.contents(target.ty).leaves =>
                {
                    base
                }
                ExprKind::Assign(_, base, _)
                | ExprKind::Step(Step { postfix: false, .. }, base)
                | ExprKind::Comma(&[.., base]) => base,
                _ => return Some("a value that is not a variable"),
            };
        }
    }
}
