//! Constant expressions: array lengths, template arguments, labels, attributes and the initial values of statics.

use smallvec::SmallVec;

use super::Checker;
use crate::ast::{self, BinaryOp, UnaryOp};
use crate::error::{Res, bail};
use crate::hir::{Argument, Expr, ExprKind};
use crate::types::{Scalar, Type};
use crate::value::Value;
use crate::{Version, limits};

type Values = SmallVec<[Value; 4]>;

impl<'a> Checker<'a> {
    pub(super) fn constant_value(&mut self, expr: &ast::Expr<'a>) -> Res<Value> {
        let node = self.expr(expr)?;
        match self.values(node, 0).as_deref() {
            Some(&[value]) => Ok(value),
            _ => bail!(expr.pos, "this must be a constant scalar"),
        }
    }

    pub(super) fn constant_int(&mut self, expr: &ast::Expr<'a>) -> Res<i128> {
        self.constant_value(expr).map(Value::as_int)
    }

    pub(super) fn constant_u32(&mut self, expr: &ast::Expr<'a>) -> Res<u32> {
        let value = self.constant_int(expr)?;
        u32::try_from(value).map_err(|_| expr.pos.invalid(format_args!("{value} is out of range here")))
    }

    /// The scalars of an expression, if it is constant.
    pub(super) fn evaluate(&self, node: &Expr<'a>) -> Option<&'a [Value]> {
        match node.kind {
            ExprKind::Constant(values) => Some(values),
            _ => self.values(node, 0).map(|values| self.slice(&values)),
        }
    }

    /// The scalars of a part of a constant, without copying the whole of a table.
    fn stored(&self, node: &Expr<'a>, depth: usize) -> Option<&'a [Value]> {
        let types = &self.program.types;
        let size = |ty| types.contents(ty).leaves as usize;
        let (whole, start) = match node.kind {
            ExprKind::Constant(values) => return Some(values),
            ExprKind::Variable(id) => return self.program.variables[id].constant(),
            ExprKind::Field(base, index) => (
                self.stored(base, depth + 1)?,
                types.fields(base.ty)[..index as usize].iter().map(|field| size(field.ty.ty)).sum(),
            ),
            ExprKind::Index(base, index) => {
                let whole = self.stored(base, depth + 1)?;
                (whole, usize::try_from(self.values(index, depth + 1)?[0].as_int()).ok()? * size(node.ty))
            }
            _ => return self.values(node, depth).map(|values| self.slice(&values)),
        };
        whole.get(start..start + size(node.ty))
    }

    fn values(&self, node: &Expr<'a>, depth: usize) -> Option<Values> {
        let contents = self.program.types.contents(node.ty);
        if depth > limits::NESTING
            || contents.objects
            || contents.bit_fields
            || contents.weight > limits::FLATTENED_SIZE
        {
            return None;
        }
        let values = |node| self.values(node, depth + 1);
        match node.kind {
            ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::Field(..) | ExprKind::Index(..) => {
                self.stored(node, depth).map(Values::from_slice)
            }
            ExprKind::Swizzle(base, picks) => {
                values(base).map(|all| picks.iter().map(|&pick| all[usize::from(pick)]).collect())
            }
            ExprKind::Convert(operand) => {
                let all = values(operand)?;
                let (from, to) = (operand.ty.shape(), node.ty.shape());
                self.fill(node.ty, |at| match operand.ty {
                    _ if all.len() == 1 => Some(all[0]),
                    Type::Num(..) if node.ty.numeric().is_some() => {
                        all.get(usize::from(from.source_component(to, at as u16))).copied()
                    }
                    _ => all.get(at).copied(),
                })
            }
            ExprKind::Compose(items) => {
                let mut all = Values::new();
                items.iter().try_for_each(|item| values(item).map(|part| all.extend(part)))?;
                self.fill(node.ty, |at| all.get(at).copied())
            }
            ExprKind::Unary(op, operand) => {
                let apply = |value: Value| match op {
                    UnaryOp::Plus => value,
                    UnaryOp::Minus => value.negate(),
                    UnaryOp::Not | UnaryOp::Complement => value.complement(),
                };
                Some(values(operand)?.into_iter().map(apply).collect())
            }
            ExprKind::Binary(op, left, right) => {
                values(left)?.into_iter().zip(values(right)?).map(|(a, b)| a.binary(op, b)).collect()
            }
            ExprKind::ShortCircuit(op, left, right) => {
                let left = values(left)?;
                if left[0].is_true() == (op == BinaryOp::LogicalOr) { Some(left) } else { values(right) }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                values(if values(condition)?[0].is_true() { then } else { otherwise })
            }
            ExprKind::Select(condition, then, otherwise) => {
                let (condition, arms) = (values(condition)?, values(then)?.into_iter().zip(values(otherwise)?));
                Some(
                    arms.zip(condition.iter().cycle())
                        .map(|((a, b), choice)| if choice.is_true() { a } else { b })
                        .collect(),
                )
            }
            ExprKind::Intrinsic(intrinsic, args) if !args.is_empty() => {
                self.intrinsic_values(intrinsic.name, node.ty, args, depth)
            }
            _ => None,
        }
    }

    /// A value of type `ty` whose scalar number `at` is `source(at)`, converted.
    fn fill(&self, ty: Type, source: impl Fn(usize) -> Option<Value>) -> Option<Values> {
        let mut filled = Some(Values::new());
        self.program.types.for_each_leaf(ty, &mut |leaf| {
            filled = filled.take().and_then(|mut values| {
                values.push(source(values.len())?.convert_if_defined(leaf.scalar()?)?);
                Some(values)
            });
        });
        filled
    }

    fn intrinsic_values(&self, name: &str, ty: Type, args: &[Argument<'a>], depth: usize) -> Option<Values> {
        let args = args.iter().map(|arg| self.values(arg.expr, depth + 1)).collect::<Option<Vec<_>>>()?;
        let (scalar, shape) = ty.numeric()?;
        let component = |at: usize| {
            let operands = args.iter().map(|arg| arg.get(at).copied()).collect::<Option<Values>>()?;
            self.exact_intrinsic(name, scalar, &operands).or_else(|| {
                // Only literals, which have no type to compute in at run time, are worked out approximately.
                let floats: SmallVec<[f64; 4]> = operands.iter().map(|operand| operand.as_f64()).collect();
                float_intrinsic(name, &floats)
                    .filter(|_| scalar == Scalar::LiteralFloat)
                    .map(|value| Value::float(scalar, value))
            })
        };
        (0..shape.count().into()).map(component).collect()
    }

    fn exact_intrinsic(&self, name: &str, result: Scalar, operands: &[Value]) -> Option<Value> {
        let less = |a: Value, b: Value| a.compare(b).map(|order| order.is_lt());
        let rounded = |round: fn(f64) -> f64| Value::float(result, round(operands[0].as_f64()));
        Some(match (name, operands) {
            ("min", &[a, b]) => {
                if less(b, a)? {
                    b
                } else {
                    a
                }
            }
            ("max", &[a, b]) => {
                if less(a, b)? {
                    b
                } else {
                    a
                }
            }
            ("clamp", &[x, low, high]) => {
                self.exact_intrinsic("min", result, &[self.exact_intrinsic("max", result, &[x, low])?, high])?
            }
            ("abs", &[x]) => {
                if x.as_f64().is_sign_negative() {
                    x.negate()
                } else {
                    x
                }
            }
            ("select", &[condition, a, b]) => {
                if condition.is_true() {
                    a
                } else {
                    b
                }
            }
            ("asuint" | "asint" | "asfloat", &[x]) => {
                Some(Value::from_bits(result, x.bits())).filter(|value| !value.as_f64().is_nan())?
            }
            ("floor", _) => rounded(f64::floor),
            ("ceil", _) => rounded(f64::ceil),
            ("trunc", _) => rounded(f64::trunc),
            ("round", _) if self.options.version == Version::V2016 && result.is_literal() => rounded(f64::round),
            ("round", _) => rounded(f64::round_ties_even),
            _ => return None,
        })
    }
}

fn float_intrinsic(name: &str, operands: &[f64]) -> Option<f64> {
    Some(match (name, operands) {
        ("sqrt", &[x]) => x.sqrt(),
        ("rsqrt", &[x]) => x.sqrt().recip(),
        ("rcp", &[x]) => x.recip(),
        ("exp", &[x]) => x.exp(),
        ("exp2", &[x]) => x.exp2(),
        ("log", &[x]) => x.ln(),
        ("log2", &[x]) => x.log2(),
        ("log10", &[x]) => x.log10(),
        ("sin", &[x]) => x.sin(),
        ("cos", &[x]) => x.cos(),
        ("tan", &[x]) => x.tan(),
        ("asin", &[x]) => x.asin(),
        ("acos", &[x]) => x.acos(),
        ("atan", &[x]) => x.atan(),
        ("sinh", &[x]) => x.sinh(),
        ("cosh", &[x]) => x.cosh(),
        ("tanh", &[x]) => x.tanh(),
        ("frac", &[x]) => x - x.floor(),
        ("saturate", &[x]) if !x.is_nan() => x.clamp(0.0, 1.0),
        ("pow", &[x, y]) => x.powf(y),
        ("atan2", &[y, x]) => y.atan2(x),
        _ => return None,
    })
}
