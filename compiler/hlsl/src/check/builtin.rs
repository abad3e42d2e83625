//! Calls of intrinsics and of the methods of built-in objects, typed from their table rows.

use smallvec::SmallVec;
use wavecheck_ir::{ImageOperands, Op, Shape as ResourceShape};

use super::Checker;
use super::call::Site;
use super::cost::Cost;
use super::prelude::RAY_DESC;
use super::template::Arg;
use crate::ast::{BinaryOp, Mods};
use crate::error::{Res, bail};
use crate::hir::{Argument, ExprKind, Node, Passing};
use crate::intrinsics::{self, Action, Class, Form, Intrinsic, Param, Rank};
use crate::types::{Object, Scalar, Shape, Type};

type Formals = SmallVec<[(Type, Passing); 4]>;

/// A row that fits a call, with its types worked out.
pub(super) struct Match {
    cost: Cost,
    intrinsic: &'static Intrinsic,
    formals: Formals,
    result: Type,
}

impl Match {
    pub fn is_refused(&self) -> bool {
        matches!(self.intrinsic.action, Action::Refused(_))
    }
}

/// The type that an integer literal has when it is passed for its bits.
fn literal_by_value(arg: Node) -> Scalar {
    match arg.as_value().map(|value| value.as_int()) {
        Some(value) if u32::try_from(value).is_ok() => Scalar::U32,
        Some(value) if i32::try_from(value).is_err() => {
            if value < 0 {
                Scalar::I64
            } else {
                Scalar::U64
            }
        }
        _ => Scalar::I32,
    }
}

/// The shape that two arguments of one generic type are both converted to.
fn common_shape(a: Shape, b: Shape) -> Option<Shape> {
    match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => Some(other),
        (Shape::Vector(a), Shape::Vector(b)) => Some(Shape::Vector(a.min(b))),
        (Shape::Matrix(rows, columns), Shape::Matrix(r, c)) => Some(Shape::Matrix(rows.min(r), columns.min(c))),
        _ => None,
    }
}

/// The shapes of the operands and result of `mul`.
fn product_shapes(left: Shape, right: Shape) -> [Shape; 3] {
    use Shape::{Matrix, Scalar, Vector};
    match (left, right) {
        (Scalar, other) | (other, Scalar) => [other; 3],
        (Vector(a), Vector(b)) => [Vector(a.min(b)), Vector(a.min(b)), Scalar],
        (Vector(width), Matrix(rows, columns)) => {
            let inner = width.min(rows.into());
            [Vector(inner), Matrix(inner as u8, columns), Vector(columns.into())]
        }
        (Matrix(rows, columns), Vector(width)) => {
            let inner = width.min(columns.into());
            [Matrix(rows, inner as u8), Vector(inner), Vector(rows.into())]
        }
        (Matrix(rows, a), Matrix(b, columns)) => {
            [Matrix(rows, a.min(b)), Matrix(a.min(b), columns), Matrix(rows, columns)]
        }
    }
}

/// Infers `T`.
fn generic(intrinsic: &Intrinsic, params: &[Param], args: &[Node]) -> Option<(Scalar, Shape)> {
    let (mut scalar, mut shape) = (None::<Scalar>, Shape::Scalar);
    for (param, arg) in params.iter().zip(args).filter(|(param, _)| param.passing != Passing::Out) {
        if matches!(param.form, Form::Generic | Form::Shaped(_)) {
            shape = common_shape(shape, arg.ty.numeric()?.1)?;
        }
        if matches!(param.form, Form::Generic | Form::Components(_)) {
            let given = match arg.ty.scalar()? {
                Scalar::LiteralInt
                    if !matches!(intrinsic.result, Form::Generic | Form::Components(_))
                        && !matches!(intrinsic.class, Class::Numeric | Class::Bits(16)) =>
                {
                    literal_by_value(arg)
                }
                given => given,
            };
            scalar = Some(scalar.map_or(given, |scalar| scalar.combine(given)));
        }
        if param.passing == Passing::Reference {
            break;
        }
    }
    let shape = match (intrinsic.rank, shape) {
        (Rank::Single, _) if shape.count() > 1 && intrinsic.result != Form::Void => return None,
        (Rank::Vector | Rank::Width(_), Shape::Matrix(..)) | (Rank::Matrix, Shape::Vector(_)) => return None,
        (Rank::Single, _) => Shape::Scalar,
        (Rank::Width(width), _) => Shape::Vector(width),
        (Rank::Vector, Shape::Scalar) => Shape::Vector(1),

        (Rank::Matrix, Shape::Scalar) => Shape::Matrix(1, 1),
        _ => shape,
    };
    Some((scalar.map_or(Some(Scalar::U32), |scalar| intrinsic.class.admit(scalar))?, shape))
}

/// The parameters of `GetDimensions`, which depend on the object and on how many are given.
fn dimension_formals(object: Object, count: usize) -> Option<Formals> {
    let shape = object.kind.addressed_as();
    let sizes = match shape {
        ResourceShape::Raw => 1,
        ResourceShape::Structured => 2,
        _ => usize::from(shape.size_components()) + usize::from(shape.is_multisampled()),
    };
    let with_level =
        count == sizes + 2 && shape.is_image() && shape != ResourceShape::TypedBuffer && !shape.is_multisampled();
    let passing = |at| if with_level && at == 0 { Passing::In } else { Passing::Out };
    (count == sizes || with_level).then(|| (0..count).map(|at| (Type::UINT, passing(at))).collect())
}

impl<'a> Checker<'a> {
    fn form_type(
        &self,
        form: Form,
        (scalar, shape): (Scalar, Shape),
        object: Option<Object>,
        arg: Option<Node>,
    ) -> Option<Type> {
        let addressing = object.map(|object| object.kind.addressed_as());
        Some(match form {
            Form::Void => Type::Void,
            Form::Generic => Type::Num(scalar, shape),
            Form::Components(count) => Type::vector(scalar, count),
            Form::Shaped(scalar) => Type::Num(scalar, shape),
            Form::Fixed(scalar, shape) => Type::Num(scalar, shape),
            Form::Element => object?.element,
            Form::FourChannels => Type::vector(self.program.types.channels(object?.element).0, 4),
            Form::Coordinate(scalar, more) => Type::vector(scalar, addressing?.coordinates() + more),
            Form::Dimensions(scalar) => Type::vector(scalar, addressing?.dimensions()),
            Form::Sampler => arg
                .map(|arg| arg.ty)
                .filter(|&ty| self.program.types.as_object(ty).is_some_and(|o| o.kind.shape.is_sampler()))?,
            Form::AsGiven => arg?.ty.concrete(),
            Form::Scene => self.scene,
            Form::Ray => *self.prelude_structs.get(RAY_DESC)?,
            Form::Record => Some(self.unwrapped(arg?).ty).filter(|&ty| self.is_record(ty))?,
        })
    }

    /// The parameter and result types of one row for a call, if the row can take it.
    fn row_types(&self, intrinsic: &Intrinsic, object: Option<Object>, args: &[Node<'a>]) -> Option<(Formals, Type)> {
        if let Action::Dimensions = intrinsic.action {
            return Some((dimension_formals(object?, args.len())?, Type::Void));
        }
        let is_cube = object.is_some_and(|object| object.kind.shape.is_cube());
        let params: SmallVec<[Param; 8]> =
            intrinsic.params.iter().copied().filter(|p| !(is_cube && p.operand == ImageOperands::OFFSET)).collect();
        if !(intrinsic.required..=params.len()).contains(&args.len()) {
            return None;
        }
        let (scalar, mut shape) = generic(intrinsic, &params, args)?;
        match (intrinsic.name, shape) {
            ("mul", _) => {
                let [left, right, result] =
                    product_shapes(args[0].ty.shape(), args[1].ty.shape()).map(|shape| Type::Num(scalar, shape));
                return Some(([(left, Passing::In), (right, Passing::In)].into_iter().collect(), result));
            }
            ("select", _)
                if intrinsic.result == Form::AsGiven
                    && (args[1].ty != args[2].ty || args[1].ty.numeric().is_some()) =>
            {
                return None;
            }
            ("determinant", Shape::Matrix(rows, columns)) => {
                shape = Shape::Matrix(rows.min(columns), rows.min(columns))
            }
            _ => {}
        }
        let formal = |(param, &arg): (&Param, &Node)| {
            Some((self.form_type(param.form, (scalar, shape), object, Some(arg))?, param.passing))
        };
        let formals = params.iter().zip(args).map(formal).collect::<Option<Formals>>()?;
        if let ("transpose", Shape::Matrix(rows, columns)) = (intrinsic.name, shape) {
            shape = Shape::Matrix(columns, rows);
        }
        Some((formals, self.form_type(intrinsic.result, (scalar, shape), object, args.last().copied())?))
    }

    pub(super) fn best_builtin(
        &mut self,
        site: &Site<'_, 'a>,
        object: Option<Object>,
        rows: &'static [Intrinsic],
    ) -> Option<Match> {
        if rows.iter().flat_map(|row| &row.params).any(|param| param.form == Form::Ray) {
            self.prelude_struct(RAY_DESC);
        }
        let rows = rows.iter().filter(|row| object.is_none_or(|object| row.is_method_of(object.kind)));
        let matches = rows.filter_map(|intrinsic| {
            if let Action::Refused(_) = intrinsic.action {
                return Some(Match { cost: Cost::MAX, intrinsic, formals: Formals::new(), result: Type::Void });
            }
            let (formals, result) = self.row_types(intrinsic, object, site.args)?;
            let mut costs = site.args.iter().zip(&formals).map(|(&arg, &(formal, passing))| match passing {
                // An atomic takes a `uint1` for a `uint`.
                Passing::Reference => {
                    (arg.ty.scalar().map(Scalar::stored) == formal.scalar().map(Scalar::stored)).then_some(0)
                }
                _ => self.passing_cost(arg, formal, passing),
            });
            Some(Match {
                cost: costs.try_fold(0, |sum: Cost, cost| Some(sum.saturating_add(cost?)))?,
                intrinsic,
                formals,
                result,
            })
        });
        matches.min_by_key(|found| found.cost)
    }

    pub(super) fn builtin_method(&mut self, site: &Site<'_, 'a>, receiver: Node<'a>) -> Res<Node<'a>> {
        if let ("slice", Type::Num(scalar, Shape::Vector(width))) = (site.name, receiver.ty) {
            let range = match site.explicit.unwrap_or_default() {
                [Arg::Value(count)] => 0..*count,
                [Arg::Value(start), Arg::Value(count)] => *start..start.saturating_add(*count),
                _ => 0..0,
            };
            if range.is_empty() || range.start < 0 || range.end > width.into() || !site.args.is_empty() {
                bail!(site.pos, "`slice` takes an optional start and a size, within the vector");
            }
            return Ok(self.swizzle(site.pos, receiver, scalar, &range.map(|at| at as u16).collect::<Vec<_>>()));
        }
        if let ("Get", [], Some(pointer)) = (site.name, site.args, self.program.types.as_pointer(receiver.ty)) {
            return self.pointee(site.pos, receiver, pointer.pointee);
        }
        let rows = intrinsics::methods(site.name);
        let Some(mut object) =
            self.usable_object(receiver)?.filter(|object| rows.iter().any(|row| row.is_method_of(object.kind)))
        else {
            bail!(site.pos, "`{}` has no method `{}`", self.show(receiver.ty), site.name);
        };
        if object.kind.shape == ResourceShape::Raw {
            object.element = match (site.explicit.unwrap_or_default(), site.args) {
                ([Arg::Type(ty)], _) => {
                    object.row_major = ty.is_row_major() || object.row_major && !ty.mods.contains(Mods::COLUMN_MAJOR);
                    ty.ty
                }
                (_, [_, value]) if site.name == "Store" => self.unwrapped(value).ty.concrete(),
                _ => Type::UINT,
            };
            self.complete(site.pos, object.element)?;
            let contents = self.program.types.contents(object.element);
            if contents.objects || contents.unsized_arrays || contents.weight == 0 {
                bail!(site.pos, "a raw buffer cannot hold a `{}`", self.show(object.element));
            }
        }
        match self.best_builtin(site, Some(object), rows) {
            Some(found) => {
                let formal = self.program.types.object(object);
                self.builtin_call(site, Some(Argument { expr: receiver, formal, passing: Passing::In }), found)
            }
            None => Err(self.no_overload(site)),
        }
    }

    pub(super) fn builtin_call(
        &mut self,
        site: &Site<'_, 'a>,
        receiver: Option<Argument<'a>>,
        found: Match,
    ) -> Res<Node<'a>> {
        let Match { intrinsic, formals, result, .. } = found;
        let mut args: SmallVec<[Argument; 4]> = receiver.into_iter().collect();
        for (&expr, (formal, passing)) in site.args.iter().zip(formals) {
            args.push(match intrinsic.action {
                Action::Effect(Op::DispatchMesh) if passing == Passing::Reference => {
                    Argument { expr: self.unwrapped(expr), formal, passing }
                }
                _ => self.argument(expr, formal, passing)?,
            });
        }
        // A texel offset has to be a constant before any pass has run.
        if intrinsic.params.iter().any(|param| param.operand == ImageOperands::OFFSET) {
            for arg in
                args.iter_mut().filter(|arg| arg.passing == Passing::In && arg.formal.scalar() == Some(Scalar::I32))
            {
                if let Some(values) = self.evaluate(arg.expr) {
                    arg.expr = self.constant(arg.expr.pos, arg.formal, values);
                }
            }
        }
        match intrinsic.action {
            Action::Refused(feature) => return Err(site.pos.unsupported(format_args!("`{}` ({feature})", site.name))),
            Action::Effect(Op::DispatchMesh) => self.mesh_dispatchers.extend(self.here.function),
            Action::Ops([Op::CounterIncrement | Op::CounterDecrement, ..]) | Action::Consume => self.effects += 1,
            Action::AttributeAtVertex => self.program.reads_vertex_attributes = true,
            Action::FlaggedBarrier => {
                for arg in args.iter_mut().filter(|arg| arg.formal == Type::UINT) {
                    let Some(flags) = self.evaluate(arg.expr) else {
                        bail!(arg.expr.pos, "the flags of a barrier must be constant")
                    };
                    arg.expr = self.constant(site.pos, Type::UINT, flags);
                }
            }
            _ => {}
        }
        let kind = match args[..] {
            [left, right] if intrinsic.name == "mul" && site.args.iter().any(|arg| arg.ty.shape() == Shape::Scalar) => {
                ExprKind::Binary(BinaryOp::Mul, left.expr, right.expr)
            }
            _ => ExprKind::Intrinsic(intrinsic, self.slice(&args)),
        };
        Ok(self.node(site.pos, result, kind))
    }
}
